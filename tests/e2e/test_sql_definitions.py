"""Views, RENAME TO, CHANGE COLUMN, TRUNCATE and ANALYZE in the embedded catalog."""

import json
import shutil

import pytest
from support import Fault, records, unchanged

SWAP = """CREATE TABLE fresh STORED AS PARQUET AS SELECT {0}L id;
    DROP TABLE IF EXISTS report; ALTER TABLE fresh RENAME TO report"""


def test_a_view_keeps_its_database_columns_and_settings(skep, filled):
    skep.sql(
        "SET spark.sql.ansi.enabled=false; SET TIME ZONE 'Asia/Tokyo';"
        "CREATE VIEW v (n COMMENT 'key', bad, hour) COMMENT 'why' AS "
        "SELECT id, CAST(p AS INT), hour(timestamp_seconds(id)) FROM t WHERE id = 1 -- end\n;"
        "CREATE VIEW everything AS SELECT * FROM t; ALTER TABLE t ADD COLUMNS (later INT)"
    )
    assert skep.select("USE default; SELECT * FROM db.v") == [(1, None, 9)]
    assert skep.select("SELECT * FROM everything WHERE id = 4") == [(4, "p1")]
    assert skep.select("DESCRIBE v")[0] == ("n", "bigint", "key")
    assert ("Type", "VIEW", "") in skep.select("DESCRIBE FORMATTED v")
    assert skep.select("SHOW TBLPROPERTIES v") == [("comment", "why")]
    assert skep.select("SHOW VIEWS") == [("everything",), ("v",)]
    assert skep.select("SHOW TABLES") == [("everything",), ("t",), ("v",)]
    [(statement,)] = skep.select("SHOW CREATE TABLE everything")
    assert skep.select(
        f"DROP VIEW everything; {statement.replace('*', 'id, p')}; DESC everything"
    ) == [
        ("id", "bigint", ""),
        ("p", "string", ""),
    ]


def test_views_are_kept_replaced_renamed_and_dropped(skep, table):
    skep.sql("CREATE VIEW v AS SELECT 1 a; CREATE VIEW w AS SELECT * FROM v")
    assert skep.select("CREATE VIEW IF NOT EXISTS v AS SELECT 2 a; SELECT a FROM w") == [(1,)]
    assert skep.select("CREATE OR REPLACE VIEW v AS SELECT 3 a; SELECT a FROM w") == [(3,)]
    assert skep.select("ALTER VIEW w RENAME TO x; SELECT a FROM x") == [(3,)]
    assert skep.select("DROP VIEW v; DROP VIEW IF EXISTS v; SHOW VIEWS") == [("x",)]
    # Without a definition, the record is a dropped table's to a skep that has no views.
    stored = json.loads((skep.warehouse / ".skep-catalog/db/x/1.json").read_text())
    assert (stored["version"], "definition" in stored) == (1, False)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("CREATE VIEW v AS SELECT 2 a", "OR REPLACE"),
        ("CREATE OR REPLACE VIEW t AS SELECT 2 a", "is a table"),
        ("CREATE VIEW w AS SELECT * FROM v; CREATE OR REPLACE VIEW v AS TABLE w", "itself"),
        ("CREATE VIEW w (a, b) AS SELECT 1", "lists 2 columns"),
        ("CREATE VIEW w AS SELECT 1 a, 2 A", "two columns"),
        ("CREATE TEMPORARY VIEW x AS SELECT 1 a; CREATE VIEW w AS TABLE x", "temporary"),
        ("CREATE TABLE v (a INT)", "already exists"),
        ("DROP VIEW IF EXISTS t", "is a table"),
        ("DROP TABLE IF EXISTS v", "DROP VIEW"),
        ("INSERT INTO v VALUES (1)", "is a view"),
        ("TRUNCATE TABLE v", "is a view"),
        ("ALTER TABLE v ADD COLUMNS (b INT)", "is a view"),
        ("ALTER TABLE t RENAME TO v", "already exists"),
        ("ALTER TABLE t RENAME TO nowhere.t", "not found"),
        ("ALTER TABLE t RENAME TO _t", "hidden"),
        ("ALTER VIEW t RENAME TO u", "is a table"),
        ("ALTER TABLE t CHANGE id n BIGINT", "cannot be renamed"),
        ("ALTER TABLE t RENAME COLUMN id TO n", "cannot be renamed"),
        ("ALTER TABLE t CHANGE id id BIGINT FIRST", "cannot move"),
        ("ALTER TABLE t ALTER COLUMN id TYPE STRING", "hold bigint"),
        ("ALTER TABLE t CHANGE p p STRING COMMENT 'x'", "partition key"),
        ("ALTER TABLE t CHANGE x x INT", "no column"),
        ("ALTER TABLE n CHANGE c c VARCHAR(2)", "hold varchar(3)"),
        ("ALTER TABLE n CHANGE s s STRUCT<y: INT, x: INT>", "its name and its place"),
        ("ALTER TABLE n CHANGE s s STRUCT<x: BIGINT>", "hold int"),
        ("ALTER TABLE n CHANGE m m MAP<STRING, INT>", "keys"),
        ("TRUNCATE TABLE t PARTITION (id=1)", "no partition key"),
        ("TRUNCATE TABLE t PARTITION (p)", "needs a value"),
        ("ALTER TABLE t SET TBLPROPERTIES ('EXTERNAL'='TRUE'); TRUNCATE TABLE t", "external"),
        ("ANALYZE TABLE t PARTITION (x) COMPUTE STATISTICS", "no partition key"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_runs(skep, filled, statement, cause):
    skep.sql(
        "CREATE VIEW v AS SELECT 1 a; CREATE TABLE gone (a INT);"
        "CREATE TABLE n (c VARCHAR(3), s STRUCT<x: INT>, m MAP<VARCHAR(3), INT>)"
    )
    with unchanged(skep.warehouse):
        skep.sql(f"DROP TABLE gone; {statement}", status=1).says(cause, "no statement has run")


def test_a_report_is_swapped_night_after_night(skep):
    skep.sql("CREATE TABLE report (id BIGINT)")
    for night in range(3):
        with unchanged(skep.warehouse):
            skep.sql(SWAP.format(night), "--dry-run")
        assert not skep.sql(SWAP.format(night)).stderr.count("warning")
        assert skep.select("SELECT * FROM report; SHOW TABLES") == [(night,), ("report",)]
    assert sorted(path.name for path in (skep.warehouse / "db.db").iterdir()) == [".skep", "report"]
    script = "ALTER TABLE report RENAME TO bad; UNDROP TABLE report; SELECT * FROM report"
    assert skep.select(script) == [(1,)]


def test_a_renamed_table_takes_its_history_to_another_database(skep, filled):
    replaced = filled.overwrite(records([9])).summary["commit"]
    skep.sql("CREATE DATABASE other; ALTER TABLE t RENAME TO other.u")
    fresh = skep.ids_table()
    fresh.append(records([100]))
    assert [commit["operation"] for commit in fresh.history()] == ["append", "create"]
    shutil.rmtree(skep.warehouse / "db.db")
    skep.run("undo", "other.u", replaced)
    assert skep.select("SELECT id FROM other.u ORDER BY id") == [(i,) for i in range(6)]


def test_an_external_table_keeps_its_directory_to_itself(skep, filled):
    rename = "ALTER TABLE t SET TBLPROPERTIES ('EXTERNAL'='TRUE'); ALTER TABLE t RENAME TO u;"
    skep.sql(rename + "CREATE TABLE t (id BIGINT)", status=1).says("no statement has run")
    skep.sql(rename)
    assert ("Location", str(filled.path), "") in skep.select("DESCRIBE FORMATTED u")
    with unchanged(skep.warehouse):
        filled.append(records([9]), status=1).says("not found")
        skep.sql("CREATE TABLE t (id BIGINT)", status=1).says("the directory of db.u")
        script = "CREATE TABLE x (id INT); DROP TABLE u; ALTER TABLE x RENAME TO t"
        skep.sql(script, status=1).says("which has files", "no statement has run")


def test_a_writer_that_has_not_committed_loses_to_a_rename(skep, filled):
    running = filled.start_overwrite(records([9]), fault=Fault.before_commit("stop"))
    running.wait_until_stopped()
    skep.sql("ALTER TABLE t RENAME TO u")
    fresh = skep.ids_table()
    running.resume()
    running.wait(3)
    assert (filled.sibling("u").ids(), fresh.cat()) == (list(range(6)), [])


def test_a_temporary_table_is_renamed_and_truncated(skep, filled):
    script = (
        "CREATE TEMPORARY TABLE t AS SELECT 7 id; ALTER TABLE t RENAME TO u; SELECT * FROM u;"
        "TRUNCATE TABLE u; SELECT count(*) FROM u; SELECT count(*) FROM t"
    )
    assert skep.select(script) == [(7,), (0,), (6,)]


@pytest.mark.parametrize("format_", ["parquet", "orc", "textfile"])
def test_old_files_read_rightly_under_wider_columns(skep, format_):
    table = skep.create("(id INT, c VARCHAR(2), a ARRAY<STRUCT<x: INT>>)", stored_as=format_)
    skep.sql(
        "INSERT INTO t SELECT 1, 'ab', array(named_struct('x', 1));"
        "ALTER TABLE t CHANGE COLUMN c c VARCHAR(4) COMMENT 'code';"
        "ALTER TABLE t ALTER COLUMN a TYPE ARRAY<STRUCT<x: INT, y: STRING>>;"
        "ALTER TABLE t ALTER id COMMENT 'key'; ALTER TABLE t CHANGE id id INT;"
        "INSERT INTO t SELECT 2, 'abcd', array(named_struct('x', 2, 'y', 'new'))"
    )
    expected = [(1, "ab", [{"x": 1, "y": None}]), (2, "abcd", [{"x": 2, "y": "new"}])]
    assert skep.select("SELECT * FROM t ORDER BY id") == expected
    table.run("compact", "--min-age", "0s")
    assert [tuple(row.values()) for row in table.cat()] == expected
    assert skep.select("INSERT OVERWRITE t TABLE t; SELECT * FROM t ORDER BY id") == expected
    assert skep.select("DESCRIBE t")[:2] == [("id", "int", "key"), ("c", "varchar(4)", "code")]


def test_truncate_keeps_the_partitions_and_is_undone(skep, filled):
    skep.sql("TRUNCATE TABLE t PARTITION (p='x')", status=1).says("no partition with")
    first = skep.sql("TRUNCATE TABLE t PARTITION (p='p1')").lines("statement")[-1]
    assert filled.ids() == [0, 2, 3, 5]
    second = skep.sql("TRUNCATE TABLE t").lines("statement")[-1]
    assert (filled.cat(), len(skep.select("SHOW PARTITIONS t"))) == ([], 3)
    for truncation in (second, first):
        filled.run("undo", truncation["commit"])
    assert filled.ids() == list(range(6))


def test_analyze_is_passed_over_without_a_metastore(skep, filled):
    with unchanged(skep.warehouse):
        skep.sql("ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS id, p").says("only a metastore")
