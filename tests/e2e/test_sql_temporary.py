"""Temporary views and tables, and inserts that share a FROM."""

import stat

import pytest
from support import Fault, unchanged

COPY = "CREATE TEMPORARY TABLE copy AS SELECT * FROM db.t"


@pytest.fixture
def scratch(skep):
    folder = skep.folder / "tmp"
    folder.mkdir()
    skep.variables["TMPDIR"] = str(folder)
    return folder


def test_a_temporary_view_keeps_what_it_meant(skep, filled):
    script = """
        SET spark.sql.ansi.enabled=false;
        CREATE TEMPORARY VIEW v AS SELECT *, CAST(p AS INT) n FROM t WHERE id = ${id} -- one row
        ;
        SET spark.sql.ansi.enabled=true; SET hivevar:id=2;
        ALTER TABLE t ADD COLUMNS (extra INT);
        CREATE TEMP VIEW t (a, nothing) AS SELECT id + 10, NULL FROM t WHERE id = 3;
        USE default; SELECT * FROM v; SELECT a, coalesce(nothing, 5) FROM t;
        CREATE OR REPLACE TEMP VIEW t AS SELECT count(*) FROM v; SELECT * FROM t;
        CREATE GLOBAL TEMP VIEW g AS SELECT 4; CACHE TABLE c AS TABLE global_temp.g; TABLE c;
        USE db; DROP VIEW t; DROP TABLE c; SELECT count(*) FROM t; SHOW TABLES; DESCRIBE v
    """
    assert skep.select(script, "--hivevar", "id=1") == [
        *[(1, "p1", None), (13, 5), (1,), (4,), (6,), ("t",), ("v",)],
        *[("id", "bigint", ""), ("p", "string", ""), ("n", "int", "")],
    ]
    assert skep.select("SHOW TABLES") == [("t",)]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("CREATE TEMP VIEW v AS SELECT 2", "OR REPLACE"),
        ("CREATE TEMP VIEW w AS TABLE v; CREATE OR REPLACE TEMP VIEW v AS TABLE w", "itself"),
        ("CREATE TEMP VIEW w AS SELECT a FROM v, t; CREATE TEMP VIEW t AS SELECT 1", "would hide"),
        ("CREATE TEMP VIEW w AS SELECT 1 a, 2 A", "two columns"),
        ("CREATE TEMP VIEW t AS SELECT 1; INSERT OVERWRITE t VALUES (1, 'p0')", "temporary view"),
        ("CREATE TEMP VIEW t AS SELECT 1; TRUNCATE TABLE t", "temporary view"),
        ("CREATE TEMPORARY TABLE u (a INT) LOCATION 'dir'", "EXTERNAL"),
        (f"{COPY}; LOAD DATA INPATH 'file' INTO TABLE copy", "deleted with it"),
        (
            "CREATE TEMPORARY EXTERNAL TABLE u (a INT) LOCATION 'dir'; INSERT INTO u VALUES (1)",
            "only be read",
        ),
    ],
)
def test_what_temporaries_cannot_do(skep, filled, script, cause):
    with unchanged(skep.warehouse):
        skep.sql(f"CREATE TEMP VIEW v AS SELECT 1 a; {script}", status=1).says(cause)


def test_a_temporary_table_hides_a_table_and_leaves_it_alone(skep, filled, scratch):
    script = f"""
        CREATE TEMPORARY TABLE t LIKE t; INSERT INTO t VALUES (7, 'a'), (8, 'b'), (9, 'c');
        INSERT OVERWRITE db.t SELECT id + 10, p FROM t WHERE p = 'a';
        ALTER TABLE t DROP PARTITION (p='b'); ALTER TABLE t ADD COLUMNS (s STRING);
        SELECT id, s FROM t ORDER BY id; TRUNCATE TABLE t; DROP TABLE t; SELECT count(*) FROM t;
        CREATE TEMPORARY TABLE lines AS SELECT 'a\\nb' s; TABLE lines;
        CREATE TEMPORARY EXTERNAL TABLE e {filled.definition} LOCATION '{filled.path}';
        SELECT max(id) FROM e; DROP TABLE e
    """
    with unchanged(skep.warehouse):
        assert skep.select(script) == [(9, None), (17, None), (6,), ("a\nb",), (5,)]
    assert list(scratch.iterdir()) == []


def test_temporary_tables_go_after_a_failure_and_after_a_kill(skep, filled, scratch):
    failing = f"{COPY}; INSERT INTO t SELECT 1 DIV (id - id), p FROM copy"
    skep.sql(failing, status=1).says("3 earlier statements ran")
    assert list(scratch.iterdir()) == []

    script = f"{COPY}; INSERT INTO db.t SELECT * FROM copy"
    running = skep.start("sql", script, fault=Fault.while_publishing(filled, "stop"))
    running.wait_until_stopped()
    [private] = scratch.glob("skep-temporary-*")
    assert stat.S_IMODE(private.stat().st_mode) == 0o700
    with unchanged(private):
        skep.sql(COPY)
    running.kill()
    assert skep.select("SHOW TABLES IN default; SHOW TABLES") == [("t",)]
    skep.sql(COPY)
    assert not list(scratch.glob("skep-temporary-*"))


def test_every_insert_reads_the_source_as_it_was(skep, filled):
    other = skep.ids_table("u")
    skep.sql(
        "CREATE VIEW v AS SELECT * FROM t; FROM v"
        " INSERT OVERWRITE t SELECT id + 10, p"
        " INSERT INTO u PARTITION (p='a') SELECT 99"
        " INSERT OVERWRITE u PARTITION (p='a') SELECT id WHERE id < 2"
        " INSERT INTO u SELECT sum(id), p GROUP BY p"
    )
    assert (filled.ids(), other.ids()) == ([10, 11, 12, 13, 14, 15], [0, 1, 3, 5, 7])
    twice = "FROM t INSERT INTO t SELECT id, 'x' INSERT INTO t SELECT id, 'y'"
    with unchanged(filled.path):
        skep.sql(twice, status=1).says("TEMPORARY TABLE", "no statement has run")
    skep.sql(f"{COPY}; {twice.replace('FROM t', 'FROM copy')}")
    assert len(filled.ids()) == 18


def test_inserts_do_not_split_rows_by_a_chance_that_each_draws_anew(skep):
    parts = [skep.ids_table(name) for name in "ab"]
    drawn = "SELECT id, rand() r FROM range(200)"
    split = "INSERT INTO a SELECT id, 'x' WHERE r < 0.5 INSERT INTO b SELECT id, 'x' WHERE r >= 0.5"
    for source in (
        f"FROM ({drawn}) s",
        f"WITH s AS ({drawn}) FROM s",
        f"CREATE TEMPORARY VIEW s AS {drawn}; FROM s",
    ):
        skep.sql(f"{source} {split}", status=1).says("TEMPORARY TABLE", "no statement has run")
    skep.sql(f"CREATE TEMPORARY TABLE s AS {drawn}; FROM s {split}")
    assert sorted(parts[0].ids() + parts[1].ids()) == list(range(200))
    skep.sql("FROM range(1) INSERT INTO a SELECT id, uuid() INSERT INTO b SELECT id, uuid()")


def test_the_inserts_of_a_statement_agree_on_the_time(skep):
    # Otherwise `ts < now()` in one and `ts >= now()` in the next would lose the rows between.
    tables = [skep.ids_table(name) for name in "ab"]
    inserts = " ".join(f"INSERT INTO {name} SELECT unix_micros(now()), 'x'" for name in "ab")
    skep.sql(f"FROM range(1) {inserts}")
    assert len(tables[0].ids()) == 1
    assert tables[0].ids() == tables[1].ids()


def test_a_failure_says_which_inserts_are_committed(skep, filled):
    tables = [skep.ids_table(name) for name in "abc"]
    script = """FROM t
        INSERT INTO a SELECT *
        INSERT INTO b SELECT 1 DIV (id - 5), p
        INSERT INTO c SELECT *"""
    skep.sql(script, status=1).says("line 3", "committed: db.a (line 2); not begun: db.c (line 4)")
    assert [len(table.cat()) for table in tables] == [6, 0, 0]
