"""ALTER TABLE, DROP TABLE, SHOW and DESCRIBE."""

import pytest
from support import Table, records, unchanged


def test_added_columns_are_null_in_old_files(skep):
    for format_ in ("parquet", "orc", "textfile"):
        skep.create("(id INT)", format_, format_)
        script = (
            "INSERT INTO {0} VALUES (1); ALTER TABLE {0} ADD COLUMNS (s STRING, a ARRAY<INT>);"
            "INSERT INTO {0} VALUES (2, 'x', array(3)); SELECT s, a FROM {0} ORDER BY s"
        )
        assert skep.select(script.format(format_)) == [(None, None), ("x", [3])]
    skep.sql("ALTER TABLE orc ADD COLUMNS (S STRING)", status=1).says("two columns")


def test_adding_and_dropping_partitions(skep, filled):
    skep.sql("ALTER TABLE t ADD PARTITION (p='p0')", status=1).says("IF NOT EXISTS")
    skep.sql("ALTER TABLE t ADD IF NOT EXISTS PARTITION (p='p0') PARTITION (p='a/b')")
    assert skep.select("SHOW PARTITIONS t PARTITION (p<'p1')") == [("p=a%2Fb",), ("p=p0",)]
    with unchanged(filled.path):
        skep.sql("ALTER TABLE t DROP PARTITION (p='p0'), PARTITION (p='x')", status=1).says(
            "IF EXISTS"
        )
        skep.sql("ALTER TABLE t DROP IF EXISTS PARTITION (p=NULL)")
    dropped = skep.sql("ALTER TABLE t DROP PARTITION (p>'p0'), PARTITION (p='a/b')").lines(
        "statement"
    )[-1]
    assert (dropped["partitions_dropped"], filled.partitions(), filled.ids()) == (
        3,
        ["p=p0"],
        [0, 3],
    )
    filled.run("undo", dropped["commit"])
    assert filled.ids() == list(range(6))


def test_concatenate_merges_the_named_partition(skep, filled):
    filled.append(records(range(6, 12)))
    skep.sql("ALTER TABLE t PARTITION (p='p1') CONCATENATE")
    assert [path.parent.name for path in filled.files()] == ["p=p0", "p=p0", "p=p1", "p=p2", "p=p2"]
    assert filled.ids() == list(range(12))


def test_a_managed_table_is_retired_and_can_come_back(skep, filled):
    (filled.path / "_SUCCESS").touch()
    skep.sql("DROP TABLE t; DROP TABLE IF EXISTS t")
    assert not filled.path.exists()
    filled.append(records([9]), status=1).says("not found")
    skep.sql("CREATE TABLE t AS SELECT 'other' a")
    skep.sql("UNDROP TABLE t", status=1).says("exists")
    skep.sql("DROP TABLE t PURGE; UNDROP TABLE t")
    assert filled.ids() == list(range(6))
    skep.sql("DROP TABLE t")
    assert skep.run("vacuum", "db", "--retain", "0", "--json").summary["files_removed"] == 3
    assert list((filled.path.parent / ".skep").iterdir()) == []
    skep.sql("UNDROP TABLE t", status=1).says("keeps no dropped table")


def test_dropped_partitions_do_not_come_back_with_the_table(skep, filled):
    skep.sql("ALTER TABLE t DROP PARTITION (p>'a'); DROP TABLE t; UNDROP TABLE t")
    assert (filled.partitions(), skep.select("SELECT * FROM t")) == ([], [])


def test_a_second_name_cannot_drop_the_files(skep, filled):
    skep.sql(f"CREATE TABLE twin LIKE t LOCATION '{filled.path}'")
    skep.sql("DROP TABLE twin", status=1).says("also those of db.t")
    skep.sql("INSERT INTO twin VALUES (6, 'p0')")
    skep.sql("DROP TABLE twin", status=1).says("also those of db.t")
    assert filled.ids() == list(range(7))
    skep.sql(f"CREATE TABLE above LIKE t LOCATION '{filled.path.parent}'", status=1).says(
        "has tables"
    )


def test_an_external_table_keeps_its_files(skep, filled):
    skep.sql("ALTER TABLE t SET TBLPROPERTIES ('external'='true')")
    with unchanged(filled.path):
        skep.sql("ALTER TABLE t DROP PARTITION (p='p0')", status=1).says("keeps its files")
        skep.sql("DROP TABLE t PURGE")
        filled.append(records([9]), status=1).says("not found")
    skep.sql(f"CREATE EXTERNAL TABLE t {filled.definition}")
    assert skep.select("SELECT count(*) FROM t") == [(6,)]


def test_show_and_describe(skep):
    skep.sql(
        r"""CREATE TABLE t (`a b` INT COMMENT "it's") PARTITIONED BY (p DATE)
        ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' ESCAPED BY '\\'; CREATE TABLE u LIKE t;
        ALTER TABLE t SET TBLPROPERTIES ('k'='v')"""
    )
    assert skep.select("SHOW DATABASES LIKE 'x|d_*|DB'") == [("db",)]
    assert skep.select("SHOW TABLES IN db; SHOW COLUMNS IN u") == [("t",), ("u",), ("a b",), ("p",)]
    assert skep.select("SHOW TBLPROPERTIES t") == [("k", "v")]
    assert skep.select("DESC u")[:2] == [("a b", "int", "it's"), ("p", "date", "")]
    assert ("Location", f"{skep.warehouse}/db.db/t", "") in skep.select("DESCRIBE FORMATTED t")
    [(statement,)] = skep.select("SHOW CREATE TABLE t")
    assert skep.select(f"DROP TABLE t; {statement}; SHOW CREATE TABLE t") == [(statement,)]


@pytest.mark.parametrize(
    "definition",
    [
        "(id BIGINT) PARTITIONED BY (p STRING) STORED AS ORC",
        "(id BIGINT, P STRING) USING parquet PARTITIONED BY (P)",
    ],
)
def test_spark_sees_each_statement_through_the_metastore(skep, hive, definition):
    table = hive.create(definition)
    skep.sql(
        "INSERT INTO t VALUES (0, 'a'), (1, 'b');"
        "ALTER TABLE t ADD COLUMNS (s STRUCT<n: INT, m: MAP<STRING, ARRAY<BIGINT>>>,"
        " v VARCHAR(3)) CASCADE;"
        "ALTER TABLE t SET TBLPROPERTIES ('k'='v');"
        f"ALTER TABLE t ADD PARTITION (p='c') LOCATION '{skep.folder}/elsewhere';"
        "INSERT INTO t VALUES (2, struct(5, NULL), 'x', 'c');"
        "ALTER TABLE t DROP PARTITION (p='b')"
    )
    rows = [(0, None, None, "a"), (2, 5, "x", "c")]
    assert (
        hive.rows(table, "id, s.n, v, p")
        == rows
        == skep.select("SELECT id, s.n, v, p FROM t ORDER BY id")
    )
    assert hive.partitions(table)[("c",)]["location"] == f"{skep.folder}/elsewhere"
    assert hive.spark.sql(f"SHOW TBLPROPERTIES {table.name} ('k')")["value"].to_pylist() == ["v"]
    assert (skep.database,) in skep.select("SHOW DATABASES")

    skep.sql("CREATE TABLE c USING parquet AS SELECT id FROM t; DROP TABLE t")
    assert hive.spark.sql(f"SHOW TABLES IN {skep.database}")["tableName"].to_pylist() == ["c"]
    assert hive.ids(Table(skep, "c", "")) == [0, 2]
    skep.sql("UNDROP TABLE t")
    assert hive.rows(table, "id, s.n, v, p") == rows


def test_a_metastores_external_table_keeps_its_files(skep, hive):
    table = hive.create("(id BIGINT) PARTITIONED BY (p STRING) STORED AS PARQUET")
    table.append(records(range(6)))
    skep.sql("ALTER TABLE t SET TBLPROPERTIES ('EXTERNAL'='TRUE')")
    with unchanged(table.path):
        skep.sql("ALTER TABLE t DROP PARTITION (p='p0')")
        hive.expect(table, [1, 2, 4, 5])
        (table.path / "p=p1").rename(skep.folder / "away")
        skep.sql("SELECT * FROM t", status=1).says("p=p1", "missing")
        assert skep.select("SELECT count(*) FROM t WHERE p = 'p2'") == [(2,)]
        (skep.folder / "away").rename(table.path / "p=p1")
        skep.sql("DROP TABLE t")
    assert skep.select("SHOW TABLES") == []


def test_a_relocated_table_is_dropped_whole(skep, hive):
    table = hive.create("(id BIGINT) STORED AS PARQUET")
    table.run("config", "publish=relocate")
    skep.sql("INSERT INTO t VALUES (1); INSERT OVERWRITE t SELECT id + 1 FROM t; DROP TABLE t")
    assert not table.path.exists() and not list(table.path.parent.glob("+skep-data/*"))
    skep.sql("UNDROP TABLE t")
    hive.expect(table, [2])
