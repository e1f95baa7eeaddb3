"""No message shows a value that may be a secret."""

import pytest

SECRET = "Wv3invented8Qp"
KEY = "fs.s3a.secret.key"
# For each script, what its failure must still say; None if it succeeds.
SCRIPTS = {
    f"SET {KEY}={SECRET};\nSHOW DATABASES": None,
    f"SET {KEY}={SECRET}; SET {KEY}": None,
    f"SET {KEY}={SECRET};\nSELEC 1": "SELEC is not",
    f"SET {KEY}={SECRET}; SELEC 1": "line 1",
    f"SET {KEY}={SECRET}; SELECT nvl9(1)": "SELECT nvl9(1)\n",
    f"SET {KEY}={SECRET}; SELECT * FROM nowhere": "nowhere",
    f"SET {KEY}=\n{SECRET}; SHOW TABLEZ": "line 2, column",
    f"SET {KEY}='a\n{SECRET}'; SHOW TABLEZ": "line 2, column",
    f"SELEC 1; SET {KEY}={SECRET}": "SELEC is not",
    f"SHOW TABLEZ -- set password {SECRET}": "TABLEZ",
    f"USE db\nSET {KEY}={SECRET}": 'expected ";"',
    f"SELECT 1\nSET {KEY}=a${SECRET}": 'expected ";"',
    f"SELECT 'a; SET {KEY}='{SECRET}'": "SET",
    f"SET javax.jdo.option.ConnectionPassword={SECRET}": "ConnectionPassword",
    f"SET hivevar:password={SECRET}; SET hivevar:password": None,
    f"SET x={SECRET}; SET x": None,
    f"SET x={SECRET};\nSELECT ${{x}}": '"${x}"',
    f"SET spark.sql.caseSensitive={SECRET}": "caseSensitive=false",
    f"USE db\nSET {KEY}=a;{SECRET}": 'expected ";"',
    f"SET {KEY}=a;b;{SECRET}": "semicolon",
    f"SET {KEY}='{SECRET};": "never closed",
    f"SET {KEY}='a'{SECRET}": KEY,
    f"SET {KEY}=a\n{SECRET}": KEY,
    f"SET {KEY} {SECRET}": KEY,
    f"SET {KEY}:{SECRET}==": "key=value",
    f"SET fs.azure.connection=Account=a;AccountKey={SECRET}": "semicolon",
    f"SET {KEY}=a;{SECRET}": "semicolon",
    f"SET hive.merge.mapfiles={SECRET}": "hive.merge.mapfiles is neither true nor false",
    f"SET hive.merge.size.per.task={SECRET}": "not a size",
    f"SET mapred.output.compression.codec={SECRET}": "GzipCodec",
    f"SET TIME ZONE '{SECRET}'": "not a time zone",
}


@pytest.mark.parametrize("script", SCRIPTS)
def test_sql_never_shows_the_value_of_a_set(script, skep):
    cause = SCRIPTS[script]
    outcome = skep.run("sql", "-f", "-", "--json", stdin=script, status=1 if cause else 0)
    assert SECRET not in outcome.says(cause or "").stderr + outcome.stdout


@pytest.mark.parametrize("value", [SECRET, f"a {SECRET}-b", SECRET * 20, f"1 '{SECRET}"])
def test_sql_never_shows_the_value_of_a_variable(value, skep, filled):
    skep.variables["FROM_SHELL"] = value
    for script in [
        "SELECT ${x}; SELECT '${x}' FROM FROM; SHOW ${x}; SELECT ${x}(1); SELECT `pre${x}`",
        "SELECT * FROM ${x}; USE ${hiveconf:y}; DROP TABLE tmp_${env:FROM_SHELL}",
        "SET ${x}; SET hive.merge.mapfiles=${x}; SELECT '${${x}}'",
        "SET hivevar:z=${x}; LOAD DATA LOCAL INPATH '/${z}' INTO TABLE t",
        'SELECT CAST(concat(p, "${x}") AS INT) FROM t',
        'CREATE TEMP VIEW v AS SELECT "${x}", id FROM t; DROP TABLE t; SELECT * FROM v',
    ]:
        outcome = skep.sql(script, "--hivevar", f"x={value}", "--hiveconf", f"y={value}", status=1)
        assert SECRET.lower() not in (outcome.stderr + outcome.stdout).lower()


def test_alter_table_set_keeps_its_caret(skep):
    skep.run("sql", "ALTER TABLE t SET TBLPROPERTIES (5)", status=1).says("TBLPROPERTIES (5)\n")


@pytest.mark.parametrize(
    "words",
    [
        ["sql", "SET", f"{KEY}={SECRET}"],
        ["sql", "SELECT 1", "--hivevar", f"password:{SECRET}"],
        ["sql", "SELECT 1", "--hivevar", f"password:{SECRET}=="],
        ["sql", "SELECT 1", f"--hivevars=password={SECRET}"],
        ["sql", "SELECT 1", "--hiveconf", f"hive.merge.mapfiles={SECRET}"],
        ["ingest", "db.t", f"--schema-registy=http://me:{SECRET}@127.0.0.1:1"],
        ["ingest", "db.t", f"http://me:{SECRET}@127.0.0.1:1"],
        ["ingest", "db.t", "--topic=t", "--brokers=127.0.0.1:1", "-X", f"sasl.password:{SECRET}="],
    ],
)
def test_a_slip_on_the_command_line_shows_no_secret(words, skep, table):
    outcome = skep.run(*words, "--json", status=2)
    assert SECRET not in outcome.stderr + outcome.stdout
