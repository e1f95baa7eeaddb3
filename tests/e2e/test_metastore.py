"""Tables in a real metastore, shared with Spark."""

import json
import shutil
from pathlib import Path

import pytest
from hive import READERS, create_raw, set_partition_parameters
from support import Table, records, scaled, unchanged

from tools.servers.server import free_ports
from tools.servers.site import write_site

PARTITIONED = "(id BIGINT) PARTITIONED BY (p STRING) STORED AS PARQUET"
SPARKS_TABLES = {
    "stored as": PARTITIONED,
    "text": "(id BIGINT) PARTITIONED BY (p STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','",
    "using": "(id BIGINT, p STRING) USING orc PARTITIONED BY (p)",
    "using, whole": "(id BIGINT, p STRING) USING parquet",
}


def go_through_every_command(hive, table, topic):
    spark = hive.spark
    spark.sql(f"INSERT INTO {table.name} VALUES (0, 'p0')")
    table.append(records([1, 3]))
    hive.expect(table, [0, 1, 3])
    topic.produce(records([4, 5]))
    table.ingest(topic)
    hive.expect(table, [0, 1, 3, 4, 5])
    assert table.run("compact").summary["files_removed"] >= 2
    hive.expect(table, [0, 1, 3, 4, 5])
    commit = table.overwrite(records([6]), "--drop-missing").summary["commit"]
    hive.expect(table, [6])
    table.run("undo", commit)
    spark.sql(f"REFRESH TABLE {table.name}")
    spark.sql(f"INSERT INTO {table.name} VALUES (7, 'p1')")
    table.run("vacuum", "--retain", "0")
    hive.expect(table, [0, 1, 3, 4, 5, 7])
    assert all(p == f"p{i % 3}" for i, p in hive.rows(table, "id, p"))


@pytest.mark.parametrize("kind", SPARKS_TABLES)
def test_spark_sees_each_step_in_a_table_that_it_made(kind, hive, topic):
    go_through_every_command(hive, hive.create(SPARKS_TABLES[kind]), topic)


@pytest.mark.parametrize("kind", ["stored as", "using, whole"])
def test_spark_sees_each_step_when_partitions_relocate(kind, hive, topic):
    table = hive.create(SPARKS_TABLES[kind])
    table.run("config", "publish=relocate")
    go_through_every_command(hive, table, topic)
    assert list(table.path.rglob("part-*")) == []


@pytest.mark.parametrize("stored_as", scaled(["ORC"], ["PARQUET", "ORC", "TEXTFILE"]))
def test_spark_writes_to_a_table_that_skep_made(stored_as, hive, skep, topic):
    table = skep.create("(id BIGINT) PARTITIONED BY (p STRING)", stored_as=stored_as)
    go_through_every_command(hive, table, topic)


def test_a_using_table_goes_by_sparks_own_schema(hive):
    table = hive.create(
        "(id BIGINT, Who STRUCT<Name: VARCHAR(3), tags: ARRAY<STRING>>, MyKey INT)"
        " USING parquet PARTITIONED BY (MyKey)"
    )
    table.append(['{"id": 1, "who": {"name": "abc", "tags": ["x"]}, "mykey": 7}'])
    table.append(['{"id": 2, "who": {"name": "long"}, "mykey": 7}'], status=1)
    assert hive.rows(table) == [(1, {"Name": "abc", "tags": ["x"]}, 7)]
    assert table.partitions() == ["MyKey=7"]


def test_a_path_registers_partitions_as_the_name_does(hive, skep):
    table = skep.ids_table()
    skep.variables.clear()
    skep.run("append", table.path, skep.input_file(records([1])))
    assert hive.ids(table) == [1]


def test_partition_values_are_raw_in_the_metastore_and_escaped_on_disk(hive):
    values = ["a b", "a+b", "a/b", "100%", "x=y", "10:02", "..", "中文", "", None]
    ours, sparks = hive.create(PARTITIONED), hive.create(PARTITIONED, "sparks")
    lines = [json.dumps({"id": i, "p": value}) for i, value in enumerate(values)]
    ours.append(lines)
    ours.overwrite(lines)
    hive.spark.sql(f"INSERT INTO {sparks.name} SELECT * FROM {ours.name}")

    assert hive.rows(ours) == [(i, value or None) for i, value in enumerate(values)]
    assert ours.partitions() == sparks.partitions()
    raw = {(value or "__HIVE_DEFAULT_PARTITION__",) for value in values}
    assert set(hive.partitions(ours)) == raw
    ours.overwrite(records([0]), "--drop-missing")
    assert set(hive.partitions(ours)) == {("p0",)}


def test_an_overwrite_with_no_rows(hive):
    table, whole = hive.create(PARTITIONED), hive.create(SPARKS_TABLES["using, whole"], "whole")
    for each in (table, whole):
        each.append(records(range(3)))
        each.overwrite([], "--allow-empty")
    assert (hive.ids(table), hive.ids(whole)) == ([0, 1, 2], [])
    for name in ("p0", "new"):
        table.overwrite([], "--allow-empty", "--partition", f"p={name}")
    hive.expect(table, [1, 2])
    assert set(hive.partitions(table)) == {("p0",), ("p1",), ("p2",), ("new",)}


@pytest.mark.parametrize("publish", ["in-place", "relocate"])
def test_an_unregistered_directory_and_a_custom_location_are_overwritten(publish, hive, skep):
    table = hive.create(PARTITIONED, external=True)
    custom = skep.folder / "elsewhere"
    hive.spark.sql(f"ALTER TABLE {table.name} ADD PARTITION (p='p1') LOCATION '{custom}'")
    table.append(records([0, 1]))
    hive.spark.sql(f"ALTER TABLE {table.name} DROP PARTITION (p='p0')")
    assert len(list(custom.iterdir())) == 1
    hive.expect(table, [1])

    table.run("config", f"publish={publish}")
    commit = table.overwrite(records([3, 4])).summary["commit"]
    hive.expect(table, [3, 4])
    table.run("undo", commit)
    hive.expect(table, [1])


@pytest.mark.parametrize("is_merged", [False, True])
def test_an_undo_never_shows_files_that_were_not_registered(is_merged, hive):
    table = hive.create(PARTITIONED, external=True)
    table.append(records([0], "a"))
    hive.spark.sql(f"ALTER TABLE {table.name} DROP PARTITION (p='a')")
    commit = table.overwrite(records([1], "a")).summary["commit"]
    table.append(records([2], "a"))
    if is_merged:
        table.run("compact")
    table.run("undo", commit, status=3).says("p=a has later")
    hive.expect(table, [1, 2])
    table.run("undo", "--since", commit, "--force")
    hive.expect(table, [])
    assert table.stored_ids() == [0]


def test_a_partition_that_lies_in_another_table_is_not_overwritten(hive):
    table, other = hive.create(PARTITIONED, external=True), hive.create(PARTITIONED, "other")
    other.append(records([0]))
    hive.spark.sql(f"ALTER TABLE {table.name} ADD PARTITION (p='p0') LOCATION '{other.path}/p=p0'")
    with unchanged(other.path):
        table.overwrite(records([3]), status=1).says("another table")


def test_the_directory_of_a_renamed_partition_is_not_taken(hive, skep):
    table = hive.create(PARTITIONED, external=True)
    table.append(records([0], "a"))
    hive.spark.sql(f"ALTER TABLE {table.name} PARTITION (p='a') RENAME TO PARTITION (p='z')")
    skep.run("sql", f"MSCK REPAIR TABLE {table.name}")
    table.overwrite(records([1], "a"), "--retain", "0")
    assert hive.rows(table) == [(0, "z"), (1, "a")]


def test_each_partition_keeps_its_own_format(hive):
    table = hive.create(
        "(id BIGINT, s STRING) PARTITIONED BY (p STRING) "
        "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','"
    )
    table.append(records([0]))
    hive.spark.sql(f"ALTER TABLE {table.name} SET SERDEPROPERTIES ('field.delim'='|')")
    table.append([json.dumps({"id": i, "s": "a|b" * (i == 3), "p": f"p{i % 3}"}) for i in (1, 3)])
    table.run("compact")
    commit = table.overwrite(records([2]), "--drop-missing").summary["commit"]
    table.run("undo", commit)
    assert hive.rows(table, "id, s") == [(0, None), (1, ""), (3, "a|b")]
    assert [row["s"] for row in table.cat()] == [None, "", "a|b"]
    table.append([json.dumps({"id": 6, "s": "a,b", "p": "p0"})], status=1)


def test_statistics_go_and_all_else_stays(hive):
    table = hive.create(PARTITIONED)
    hive.spark.sql(f"INSERT INTO {table.name} VALUES (0, 'p0'), (1, 'p1')")
    hive.spark.sql(f"ANALYZE TABLE {table.name} COMPUTE STATISTICS")
    hive.spark.sql(f"ALTER TABLE {table.name} SET TBLPROPERTIES ('team'='web')")
    accurate = {"COLUMN_STATS_ACCURATE": '{"BASIC_STATS":"true"}', "numRows": "1", "mine": "kept"}
    for name in ("p=p0", "p=p1"):
        hive.spark.call(set_partition_parameters, table.name, name, accurate)
    before = hive.partitions(table)
    assert accurate.items() <= before["p0",]["parameters"].items()

    table.append(records([2]))
    described = str(hive.spark.sql(f"DESCRIBE EXTENDED {table.name}").to_pylist())
    assert "team=web" in described and "2 rows" not in described
    table.append(records([3]))

    after = hive.partitions(table)
    assert after["p1",] == before["p1",]
    assert accurate.keys() & after["p0",]["parameters"].keys() == {"mine"}
    assert after["p0",]["created"] == before["p0",]["created"]
    hive.proxy.reset()
    table.append(records([6]))
    assert len([call for call in hive.proxy.calls if call.startswith("alter")]) == 1


def test_a_new_column_is_readable_in_an_old_partition(hive):
    table = hive.create(PARTITIONED)
    table.append(records([0]))
    hive.spark.sql(f"ALTER TABLE {table.name} ADD COLUMNS (b INT)")
    table.append(['{"id": 3, "b": 7, "p": "p0"}'])
    assert hive.partitions(table)["p0",]["columns"] == ["id", "b"]
    for reader in READERS:
        assert hive.rows(table, "id, b", reader) == [(0, None), (3, 7)]


def test_tables_that_must_not_be_touched_are_refused_from_their_metadata(hive, skep):
    database, sql = skep.database, hive.spark.sql
    hive.create("(id BIGINT) CLUSTERED BY (id) INTO 4 BUCKETS STORED AS ORC", "bucket_hive")
    hive.create("(id BIGINT) USING orc CLUSTERED BY (id) INTO 4 BUCKETS", "bucket_spark")
    hive.create("(id BIGINT) USING json", "json")
    sql(f"CREATE VIEW {database}.view AS SELECT 1 AS id")
    raw = {
        "iceberg": [{"table_type": "ICEBERG"}],
        "delta": [{"spark.sql.sources.provider": "delta"}],
        "hudi": [None, "org.apache.hudi.hadoop.HoodieParquetInputFormat"],
        "skewed": [None, None, True],
        "acid": [{"transactional": "true"}],
    }
    for name, arguments in raw.items():
        hive.spark.call(create_raw, f"{database}.{name}", *arguments)
    source = skep.input_file(records([1]))
    for name in ["bucket_hive", "bucket_spark", "json", "view", *raw]:
        table = Table(skep, name, None)
        for command in (["append", source], ["overwrite", source], ["compact"]):
            if command == ["compact"] and name in ("bucket_hive", "bucket_spark", "json"):
                continue
            with unchanged(skep.warehouse):
                message = table.run(*command, status=1).lines("error")[0]["message"]
            assert name.split("_")[0] in message.replace(table.name, "").lower()
    skep.run("inspect", database).says("passed over", "view")


def test_msck_registers_what_a_job_wrote_into_the_directories(hive, skep):
    table = hive.create("(id BIGINT) PARTITIONED BY (p INT) STORED AS TEXTFILE", external=True)
    for name in ("p=1", "p=2", "p=oops"):
        (table.path / name).mkdir(parents=True)
        (table.path / name / "part-0").write_text(f"{len(name) + ord(name[2])}\n")
    repair = f"MSCK REPAIR TABLE {table.name}"
    skep.run("sql", repair, "--dry-run")
    assert hive.partitions(table) == {}
    skep.run("sql", repair).says("p=oops")
    hive.expect(table, [52, 53])
    shutil.rmtree(table.path / "p=1")
    (done,) = skep.run("sql", f"{repair} SYNC PARTITIONS", "--json").lines("statement")
    assert (done["partitions_added"], done["partitions_dropped"]) == (0, 1)
    assert set(hive.partitions(table)) == {("2",)}


def test_the_metastore_comes_from_hive_site_and_fails_over(hive, skep):
    table = skep.ids_table()
    uris = f"thrift://127.0.0.1:{free_ports(1)[0]}, {hive.proxy.uri}"
    write_site(skep.folder / "conf" / "hive-site.xml", {"hive.metastore.uris": uris})
    for i, variable in enumerate(["HIVE_CONF_DIR", "SPARK_CONF_DIR"]):
        skep.variables = {"SKEP_WAREHOUSE": "", variable: str(skep.folder / "conf")}
        table.append(records([i]))
    assert hive.ids(table) == [0, 1]
    skep.run("cat", f"{table.name}t", status=1).says(hive.proxy.uri, "did you mean")


CHANGES = {
    "renamed and overwritten": [
        "ALTER TABLE {t} RENAME TO {t}2",
        "INSERT OVERWRITE {t}2 VALUES (9, 'p0')",
    ],
    "overwritten": ["INSERT OVERWRITE {t} VALUES (9, 'p0')"],
    "re-created": ["DROP TABLE {t}", "CREATE TABLE {t} {definition}"],
    "re-created, external": ["DROP TABLE {t}", "CREATE TABLE {t} {definition} LOCATION '{path}'"],
}


@pytest.mark.parametrize("change", CHANGES)
def test_ingest_asks_after_spark_has_replaced_the_table(change, hive, topic):
    table = hive.create(SPARKS_TABLES["using"], external="external" in change)
    topic.produce(records(range(3)))
    table.ingest(topic)
    for statement in CHANGES[change]:
        hive.spark.sql(statement.format(t=table.name, definition=table.definition, path=table.path))
    if "renamed" in change:
        table = table.sibling("t2")
    before = hive.ids(table)
    topic.produce(records([3]))
    table.ingest(topic, status=1).says("--offsets")
    assert hive.ids(table) == before


def test_ingest_goes_on_after_a_rename_and_asks_about_a_copy(hive, topic):
    table = hive.create(PARTITIONED)
    topic.produce(records(range(3)))
    table.ingest(topic)
    renamed, copy = table.sibling("renamed"), table.sibling("copy")
    hive.spark.sql(f"ALTER TABLE {table.name} RENAME TO {renamed.name}")
    topic.produce(records([3]))
    renamed.ingest(topic)
    hive.expect(renamed, range(4))

    location = Path(hive.partitions(renamed)["p0",]["location"]).parent
    shutil.copytree(location, copy.path)
    hive.create(PARTITIONED, "copy", external=True)
    copy.ingest(topic, status=1).says("--offsets")
