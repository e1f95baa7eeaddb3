"""Table definitions, as other tools print them."""

import json
import shutil
from decimal import Decimal

import pytest
from support import jsonl

from tools.paths import ROOT


@pytest.mark.parametrize(
    "clauses",
    [
        "STORED AS PARQUET PARTITIONED BY (dt STRING COMMENT 'day')",
        "USING parquet PARTITIONED BY (dt STRING COMMENT 'day')",
    ],
    ids=["hive", "datasource"],
)
@pytest.mark.parametrize("external", [False, True], ids=["managed", "external"])
def test_what_spark_shows_as_create_table_pastes_in(clauses, external, skep, spark, tmp_path):
    location = tmp_path / "external" if external else skep.warehouse / "shown.db" / "t"
    spark.sql("CREATE DATABASE IF NOT EXISTS shown")
    spark.sql("DROP TABLE IF EXISTS shown.t")
    spark.sql(
        r"CREATE TABLE shown.t (Id BIGINT COMMENT 'it\'s; the key', `order total` DECIMAL(10,2),"
        " tags MAP<STRING, ARRAY<VARCHAR(5)>>, who STRUCT<`name`: STRING, born: DATE>)"
        f" {clauses} COMMENT 'Orders' TBLPROPERTIES ('team' = 'a=b')"
        + (f" LOCATION '{location}'" if external else "")
    )
    shows = ["SHOW CREATE TABLE shown.t"]
    if "STORED AS" in clauses:
        shows.append("SHOW CREATE TABLE shown.t AS SERDE")
    for number, show in enumerate(shows):
        statement = spark.sql(show)[0][0].as_py()
        print(statement)
        shutil.rmtree(skep.warehouse, ignore_errors=True)
        shutil.rmtree(location, ignore_errors=True)
        skep.run("sql", f"CREATE DATABASE shown; {statement}")
        row = {"id": number, "order total": 1.5, "who": {"name": "x"}, "dt": "d1"}
        skep.run("append", "shown.t", "-", stdin=jsonl([json.dumps(row)]))
        found = spark.sql(f"SELECT Id, `order total`, who.name, dt FROM parquet.`{location}`")
        assert [column[0].as_py() for column in found.columns] == [
            number,
            Decimal("1.5"),
            "x",
            "d1",
        ]


def test_use_sets_the_database_and_the_catalog_is_named(skep):
    outcome = skep.run("sql", "CREATE DATABASE a; USE a; CREATE TABLE t (x INT) STORED AS PARQUET")
    assert str(skep.warehouse) in outcome.stdout + outcome.stderr
    assert (skep.warehouse / "a.db" / "t").is_dir()


def test_creating_a_table_again_keeps_its_rows(skep, table):
    table.append(['{"id": 1, "p": "a"}'])
    skep.run("sql", "CREATE TABLE db.t (other INT) STORED AS PARQUET", status=1).says("exists")
    skep.run("sql", "CREATE TABLE IF NOT EXISTS db.t (other INT) STORED AS PARQUET")
    table.append(['{"id": 2, "p": "a"}'])
    assert table.ids() == [1, 2]


def test_a_script_with_a_syntax_error_runs_no_statement(skep):
    outcome = skep.run("sql", "CREATE DATABASE a;\nCREATE TABLE a.t (x INTT)", status=1)
    outcome.says("line 2", "INTT")
    assert not (skep.warehouse / "a.db").exists()


def test_the_example_runs(skep):
    examples = ROOT / "examples"
    skep.run("sql", "-f", examples / "events.sql")
    skep.run("append", "shop.events", examples / "events.jsonl", "--derive", "dt={ts:yyyy-MM-dd}")
    assert len(skep.run("cat", "shop.events").stdout.splitlines()) == 12
