"""Variables, and the settings that a script cannot have."""

import pytest


def test_a_variable_is_replaced_as_text_from_its_set_on(skep):
    skep.variables["REGION"] = "eu"
    script = """
        SELECT ${n} * 2, '${hivevar:n}', "${hiveconf:day}", '${day}', '${env:REGION}';
        SET hivevar:n=7; SET day='x;y'; -- ${not_set}; it's a comment
        SET hivevar:list='a',
          'b';
        SET hivevar:name=n; SET hivevar:both=${n}${n}; SET hivevar:n=8; SET who=it's;
        SELECT ${hivevar:${name}} /* ${not_set} */, ${day}, array(${list}), ${both}, "${who}";
        RESET; SELECT '${day}', ${n}, '$\\173n}', '${ n}', '${late}';
        SET hive.variable.substitute=false; SELECT '${n}'
    """
    flags = ["--hivevar", "n=1 + 2", "--hiveconf", "day=a=b", "-d", "late=[${day}]"]
    outcome = skep.sql(script, *flags)
    assert [tuple(row["values"].values()) for row in outcome.lines("row")] == [
        (5, "1 + 2", "a=b", "a=b", "eu"),
        (8, "x;y", ["a", "b"], 77, "it's"),
        ("a=b", 8, "${n}", "${ n}", "[a=b]"),
        ("${n}",),
    ]
    assert outcome.stderr == ""


def test_hives_flags(skep):
    header = "hive.cli.print.header=true"
    outcome = skep.run("sql", "--define", "a=1", "--hiveconf", header, "-e", "SELECT ${a} one")
    assert outcome.stdout == "one\n1\n"
    skep.run("sql", "-e", "SELECT 1", "SELECT 2", status=2).says("either")
    skep.run("sql", "-e", "SELECT 1", "--hivevar", "a", status=2).says("NAME=VALUE")


@pytest.mark.parametrize(
    ("script", "causes"),
    [
        ("SELECT '${a}',\n ${b}", ['line 1, column 50: the variable "a"', "line 2, column 2: "]),
        ("SELECT '${hiveconf:v}'", ["--hiveconf v=VALUE"]),
        ("SET c=1; SELECT '${hivevar:c}'", ["--hivevar c=VALUE"]),
        ("SELECT '${env:NOT_SET}', '${system:user.name}'", ["export NOT_SET", "no JVM"]),
        ("SELECT ${later}; SET later=1", ['"later" is not set']),
        ("SET env:HOME=/", ["cannot be set"]),
        ("SELECT ${self}", ["names itself"]),
        ("SELECT ${v}", ["semicolon from a variable"]),
        ("SET x=ab;" + "SET x=${x}${x};" * 40, ["add more than"]),
        ("SET x=1\nDROP TABLE t", ['expected ";"']),
    ],
)
def test_a_bad_variable_stops_the_script_before_it_begins(skep, script, causes):
    flags = ["--hivevar", "self=${self}", "--hivevar", "v=1; DROP TABLE t"]
    skep.sql(script, *flags, status=1).says(*causes)
    assert not skep.warehouse.exists()


def test_places_are_those_of_the_file(skep):
    script = "SELECT ${many},\n  ${many} + nope(1);\nSELECT ${many}, ${bad};\nSHOW TABLEZ"
    outcome = skep.run("sql", script, "-d", "many=1\n+\n2", "-d", "bad=1 +\nnope(2)", status=1)
    outcome.says(
        "line 2, column 13: ",
        "      ${many} + nope(1);\n                ^",
        "line 3, column 17: ",
        "line 4, column 6: ",
    )


@pytest.mark.parametrize(
    ("key", "default", "other"),
    [
        ("spark.sql.legacy.timeParserPolicy", "corrected", "LEGACY"),
        ("spark.sql.legacy.allowHashOnMapType", "false", "true"),
        ("spark.sql.legacy.sizeOfNull", "true", "false"),
        ("spark.sql.caseSensitive", "false", "true"),
        ("spark.sql.ansi.doubleQuotedIdentifiers", "false", "true"),
        ("hiveconf:spark.sql.storeAssignmentPolicy", "'ANSI'", "LEGACY"),
        ("hive.support.quoted.identifiers", "column", "none"),
    ],
)
def test_a_setting_that_would_change_a_meaning_is_refused(skep, key, default, other):
    assert skep.sql(f"SET {key}={default}").stderr == ""
    skep.sql(f"SET {key}={other}", status=1).says(key, "changes what")
    pair = f"{key.removeprefix('hiveconf:')}={other}"
    skep.sql("", "--hiveconf", pair, status=2).says("changes what")


def test_ansi_mode_holds_from_its_set_to_its_reset(skep):
    key, cast = "spark.sql.ansi.enabled", "SELECT CAST(s AS INT) FROM VALUES ('x') v(s)"
    assert skep.select(f"SET {key}=false; {cast}") == [(None,)]
    assert skep.select(f"SET {key}=true; RESET; {cast}", "--hiveconf", f"{key}=false") == [(None,)]
    skep.sql(f"SET {key}=false; RESET {key}; {cast}", status=1).says(key)


def test_a_key_that_nothing_reads_is_named(skep):
    outcome = skep.sql("SET hvie.merge.mapfiles=true; SET day=1; SELECT ${day}")
    assert outcome.stderr == "these settings have no effect in skep: hvie.merge.mapfiles\n"
