"""INSERT, LOAD DATA and CREATE TABLE AS SELECT."""

import shutil
import signal

import pytest
from support import Fault, Table, records, unchanged

SCRIPT = """
create database demo; use demo;
set hive.exec.dynamic.partition.mode=nonstrict;
set hive.merge.mapfiles=true; set hive.merge.size.per.task=256000000;
create table src(id int, name string) partitioned by(ct string, step string);
INSERT INTO TABLE src VALUES (1, 'one', "2020", "01"), (2, 'two', "2022", "02"), \
(3, 'three', "2023", "03");
create table dst(id int, name string) partitioned by(ct string, step string) using orc;
insert overwrite table demo.dst select * from src;
"""
ALL_TYPES = (
    "(id INT, b BOOLEAN, t TINYINT, f FLOAT, d DECIMAL(20,3), c CHAR(3), x BINARY, day DATE,"
    " ts TIMESTAMP, a ARRAY<TIMESTAMP>, m MAP<STRING,INT>, s STRUCT<u: INT, v: ARRAY<STRING>>)"
)


def test_an_overwrite_from_a_missing_source_leaves_the_rows(skep, spark):
    skep.run("sql", SCRIPT)
    folder = skep.warehouse / "demo.db"
    shutil.rmtree(folder / "src")
    with unchanged(folder / "dst"):
        skep.run("sql", "use demo;" + SCRIPT.splitlines()[-1], status=1).says("src is gone")
    definition = "(id INT, name STRING) PARTITIONED BY (ct STRING, step STRING) STORED AS ORC"
    spark.attach("dst", definition, folder / "dst")
    assert [
        tuple(row.values()) for row in spark.sql("FROM dst SELECT * ORDER BY id").to_pylist()
    ] == [
        (1, "one", "2020", "01"),
        (2, "two", "2022", "02"),
        (3, "three", "2023", "03"),
    ]


def test_an_external_source_without_its_directory_is_not_zero_rows(skep, filled):
    skep.sql(
        f"CREATE EXTERNAL TABLE e (id BIGINT) PARTITIONED BY (p STRING) LOCATION '{skep.folder}/e'"
    )
    shutil.rmtree(skep.folder / "e")
    with unchanged(filled.path):
        for where in ("", "WHERE p = 'p0'"):
            script = f"INSERT OVERWRITE t PARTITION (p='p0') SELECT id FROM e {where}"
            skep.sql(script, "--allow-empty", status=1).says(f"{skep.folder}/e")


def test_columns_match_by_position(skep):
    table = skep.create(
        "(id INT, s STRUCT<a: INT, b: INT>, n DECIMAL(4,2)) PARTITIONED BY (p INT, q STRING)"
    )
    skep.sql(
        "INSERT INTO t PARTITION (p=01, q) SELECT 1 q, (1 AS x, 2 AS y), 2/3, 'a/b' id;"
        "INSERT INTO t (q, id, p, s) VALUES (NULL, '2', 7, struct(3, 4));"
        "WITH w AS (SELECT 3) INSERT INTO t PARTITION (q='x', p=2) SELECT *, NULL, 1 FROM w"
    )
    assert table.cat() == [
        {"id": 1, "s": {"a": 1, "b": 2}, "n": 0.67, "p": 1, "q": "a/b"},
        {"id": 2, "s": {"a": 3, "b": 4}, "n": None, "p": 7, "q": None},
        {"id": 3, "s": None, "n": 1, "p": 2, "q": "x"},
    ]
    with unchanged(table.path):
        for rest, cause in [
            ("VALUES (1, NULL, 1, 1)", "gives 4 columns, but the insert takes 5"),
            ("PARTITION (q, p) VALUES (1, NULL, 1, 1, 1)", "not in the table's order"),
            ("PARTITION (r=1) VALUES (1, NULL, 1, 1, 1)", '"r" is not a partition key'),
            ("(id, p) VALUES (1, 1)", 'lacks the key "q"'),
            ("VALUES ('1.5', NULL, 1, 1, 1)", "column id"),
            ("VALUES (1, NULL, 100, 1, 1)", "decimal(4,2)"),
            ("VALUES (1, struct(1 AS z), 1, 1, 1)", "1 field for the struct"),
            ("VALUES (1, struct(1 AS a), 1, 1, 1)", "1 field for the struct"),
        ]:
            skep.sql(f"INSERT OVERWRITE t {rest}", status=1).says(cause)


@pytest.mark.parametrize("values", ["array(struct(1 AS b)), NULL", "NULL, map(1, struct(1 AS b))"])
def test_an_inner_struct_that_lacks_a_field_is_refused(skep, values):
    table = skep.create("(l ARRAY<STRUCT<a: INT, b: INT>>, m MAP<INT, STRUCT<a: INT, b: INT>>)")
    skep.sql(f"INSERT INTO t SELECT {values}", status=1).says("1 field for the struct")
    assert table.files() == []


def test_a_list_may_mix_types_that_have_no_common_one(skep):
    skep.create("(b BIGINT, d DECIMAL(38,18), s STRING, a ARRAY<INT>)")
    skep.sql(
        "INSERT INTO t VALUES (9007199254740993, 1.123456789012345678, '01', array(1, 2)),"
        " ('1000', 1, 2.50, NULL), (coalesce(NULL, 1), 1.1, true, array());"
        "INSERT INTO t SELECT 2, 11 / 10, 'x', NULL"
    )
    assert skep.select("SELECT b, d::STRING, s, a FROM t ORDER BY b") == [
        (1, "1.100000000000000000", "true", []),
        (2, "1.100000000000000000", "x", None),
        (1000, "1.000000000000000000", "2.50", None),
        (9007199254740993, "1.123456789012345678", "01", [1, 2]),
    ]


def test_an_overwrite_replaces_only_the_partitions_that_it_has_rows_for(skep, filled):
    skep.sql("INSERT OVERWRITE TABLE t SELECT id + 10, p FROM t WHERE p = 'p1'")
    assert filled.ids() == [0, 2, 3, 5, 11, 14]
    with unchanged(filled.path):
        skep.sql("INSERT OVERWRITE t SELECT * FROM t WHERE false")
        nothing = "INSERT OVERWRITE t PARTITION (p='p0') SELECT 1 WHERE false"
        skep.sql(nothing, status=1).says("--allow-empty")
        skep.sql(
            "INSERT OVERWRITE t SELECT * FROM t; ALTER TABLE t DROP PARTITION (p='p0');"
            "DROP TABLE t; CREATE TABLE t AS SELECT 1 a",
            "--dry-run",
        )
    skep.sql(nothing, "--allow-empty")
    assert filled.ids() == [2, 5, 11, 14]


@pytest.mark.parametrize("threads", [1, 2])
def test_a_query_that_fails_after_many_rows_changes_nothing(skep, filled, threads):
    late = "SELECT if(id < 900000, id, raise_error('late')), 'p0' FROM range(1000000)"
    with unchanged(filled.path):
        skep.sql(f"INSERT OVERWRITE t {late}", "--threads", threads, status=1).says("late")
    source = skep.create("(id BIGINT) PARTITIONED BY (p STRING)", "s")
    skep.sql("INSERT INTO s SELECT id, concat('p', id % 3) FROM range(900000)")
    source.files()[-1].write_bytes(b"PAR1")
    with unchanged(filled.path):
        outcome = skep.sql("INSERT OVERWRITE t SELECT * FROM s", "--threads", threads, status=1)
    outcome.says(source.files()[-1].name)
    assert filled.staged_files() == []


def test_an_overwrite_from_itself_keeps_rows_that_arrive_meanwhile(skep, filled):
    script = "INSERT OVERWRITE db.t SELECT id + 10, p FROM db.t"
    running = skep.start("sql", script, fault=Fault.before_commit("stop"))
    running.wait_until_stopped()
    filled.append(records([6]))
    running.resume()
    running.wait(3)
    assert filled.ids() == list(range(7))


def test_ctrl_c_ends_a_query(skep, filled):
    endless = "SELECT sum(hash(id) % 2), 'p0' FROM range(100000000000)"
    with unchanged(filled.path):
        running = skep.start("sql", f"SELECT 'begun'; INSERT OVERWRITE db.t {endless}")
        running.wait_until(lambda: "begun" in running.outcome.stdout, "it began")
        running.process.send_signal(signal.SIGINT)
        running.wait(130)


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
def test_every_type_survives_a_query_in_every_format(skep, zone):
    source = skep.create(ALL_TYPES, "s")
    full = (
        '{"id":1,"b":true,"t":-128,"f":0.1,"d":12345678901234567.891,"c":"é","x":"AP8=",'
        '"day":"0001-01-01","ts":"2024-11-03T06:30:00.000001Z","a":["1900-01-01T00:00:00Z",null],'
        '"m":{"k":null},"s":{"u":1,"v":["a long text that is stored apart",null]}}'
    )
    source.append([full, '{"id":2}'] * 3000)
    expected = skep.run("cat", source.name).stdout
    skep.sql("CREATE TABLE copy LIKE s; INSERT INTO copy SELECT * FROM s", "--timezone", zone)
    assert skep.run("cat", "db.copy").stdout == expected
    for format_ in ("orc", "textfile"):
        skep.sql(f"CREATE TABLE {format_} STORED AS {format_} AS SELECT * FROM s")
        assert skep.select(f"SELECT * FROM {format_}") == skep.select("SELECT * FROM s")


def test_create_table_as_select(skep, filled):
    skep.sql(
        "CREATE TABLE c USING parquet PARTITIONED BY (p)"
        " AS SELECT p, count(*), max(id) id FROM t GROUP BY p"
    )
    assert Table(skep, "c", "").query("p, _c1, id", "ORDER BY p") == [
        ("p0", 2, 3),
        ("p1", 2, 4),
        ("p2", 2, 5),
    ]
    assert skep.sql("CREATE TABLE IF NOT EXISTS c AS SELECT 1 a").lines("statement")[-1]["skipped"]
    skep.sql(
        "CREATE TABLE d AS SELECT if(id < 5, id, raise_error('late')) a FROM t", status=1
    ).says("was not created")
    assert skep.select("SHOW TABLES") == [("c",), ("t",)]
    assert not (filled.path.parent / "d").exists()
    (skep.folder / "used").mkdir()
    (skep.folder / "used" / "rows").write_text("1\n")
    with unchanged(skep.folder / "used"):
        skep.sql("CREATE TABLE d LOCATION 'used' AS SELECT 2 a", status=1).says("not empty")


def test_load_data_moves_files_and_copies_local_ones(skep):
    table = skep.create(
        "(id INT, s STRING) PARTITIONED BY (p INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','",
        stored_as="TEXTFILE",
    )
    kept, moved = skep.folder / "kept.txt", skep.folder / "moved.txt"
    kept.write_text("1,a\n2,\\N\n")
    moved.write_text("3,c\n")
    skep.sql("LOAD DATA LOCAL INPATH 'kept.txt' INTO TABLE t PARTITION (p=1);" * 2)
    assert [path.read_text() for path in table.path.glob("p=1/*")] == [kept.read_text()] * 2
    load = f"LOAD DATA INPATH '{moved}' OVERWRITE INTO TABLE t PARTITION (p=1)"
    skep.sql(load)
    assert (table.cat(), moved.exists()) == ([{"id": 3, "s": "c", "p": 1}], False)
    with unchanged(table.path):
        skep.sql(load, status=1).says("moved.txt")


def test_sql_works_on_remote_storage(remote, skep):
    table = remote.filled()
    skep.sql("INSERT OVERWRITE t SELECT id + 10, p FROM t WHERE p <> 'p0'")
    skep.sql("ALTER TABLE t DROP PARTITION (p='p2')")
    assert table.ids() == [0, 3, 11, 14]
    skep.sql(f"CREATE TABLE c USING orc AS SELECT * FROM {table.name}; DROP TABLE t")
    assert remote.client.files(table.path) == {}
    skep.sql("UNDROP TABLE t")
    assert table.ids() == [row[0] for row in skep.select("SELECT id FROM c ORDER BY id")]
    assert table.ids() == [0, 3, 11, 14]
