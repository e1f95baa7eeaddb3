"""Spark and a metastore share tables on HDFS and S3 with skep."""

import gzip
import itertools
import json

import pytest
from hive import Hive
from remote_table import IDS_TABLE, RemoteTable
from support import records
from test_layout import AWKWARD_VALUES

from tools.servers.hdfs_cluster import USER
from tools.servers.metastore import FORBIDDEN, VERSIONS, Metastore
from tools.servers.s3 import s3a_jars
from tools.spark_process import SparkProcess

DATABASE_NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def lake_metastore(minio, tmp_path_factory):
    folder = tmp_path_factory.mktemp("metastore")
    with Metastore(folder, VERSIONS[0], s3a_jars(), minio.s3a_settings) as server:
        yield server


@pytest.fixture(scope="module")
def lake_spark(lake_metastore, tmp_path_factory):
    # Spark fails on an idle connection that has outlived a restart of the NameNode.
    idle = {"spark.hadoop.ipc.client.connection.maxidletime": "500"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HADOOP_USER_NAME", USER)
        settings = lake_metastore.spark_settings() | idle
        process = SparkProcess(tmp_path_factory.mktemp("spark"), settings)
    with process:
        yield process


@pytest.fixture
def lake(skep, lake_metastore, lake_spark):
    skep.variables["SKEP_METASTORE"] = lake_metastore.uri
    return Hive(skep, lake_spark, proxy=None)


def create(lake, remote, definition):
    """Spark makes the table."""
    database, folder = f"db{next(DATABASE_NUMBERS)}", remote.root / "db.db"
    lake.spark.sql(f"CREATE DATABASE {database} LOCATION '{remote.hadoop_uri(folder)}'")
    lake.spark.sql(f"CREATE TABLE {database}.t {definition}")
    return RemoteTable(remote.skep, remote.client, folder / "t", f"{database}.t")


def write_gzip_text(spark, location):
    lines = spark.session.sql("SELECT concat(id, chr(1), 'n', id) FROM range(10, 40, 1, 3)")
    lines.write.text(location, compression="gzip")


def write_partitioned(spark, rows, location):
    frame = spark.session.createDataFrame(rows, "id BIGINT, p STRING")
    frame.coalesce(1).write.partitionBy("p").parquet(location)


def test_ingest_feeds_spark_through_a_restart_of_the_name_node(
    lake, on_hdfs, hdfs, skep, new_topic
):
    # Without the proxy, so that skep meets refused connections itself.
    skep.variables |= hdfs.variables(skep.folder / "hadoop", USER)
    table, topic = create(lake, on_hdfs, f"{IDS_TABLE} STORED AS PARQUET"), new_topic(2)
    ingest = table.start_ingest(topic)
    topic.produce(records(range(100)))
    ingest.wait_for_rows(100)

    topic.produce(records(range(100, 200)))
    hdfs.name_node.kill()
    try:
        topic.produce(records(range(200, 300), "late"))
    finally:
        hdfs.name_node.start()
        hdfs.wait_until_writable()
    topic.produce(records(range(300, 400)))
    ingest.wait_for_rows(400)
    assert ingest.terminate().summary["rows"] == 400

    lake.expect(table, range(400))
    assert set(lake.partitions(table)) == {("p0",), ("p1",), ("p2",), ("late",)}


@pytest.mark.parametrize(
    ("flags", "files"), [([], 1), (["--target-size", "1"], 3)], ids=["merged", "moved"]
)
def test_sparks_gzip_text_replaces_a_partition(flags, files, lake, remote):
    table = create(
        lake, remote, "(id BIGINT, name STRING) PARTITIONED BY (p STRING) STORED AS TEXTFILE"
    )
    table.append(records(range(6)))
    scratch = remote.root / "scratch"
    lake.spark.call(write_gzip_text, remote.hadoop_uri(scratch))

    outcome = table.run(
        "overwrite", remote.hadoop_uri(scratch), "--adopt", "--partition", "p=p0", *flags
    )
    assert (outcome.summary["files_added"], outcome.summary["files_removed"]) == (files, 1)
    adopted = [(i, f"n{i}", "p0") for i in range(10, 40)]
    assert lake.rows(table) == [(i, None, f"p{i % 3}") for i in (1, 2, 4, 5)] + adopted
    contents = map(remote.client.read, remote.client.files(table.path / "p=p0"))
    assert sum(gzip.decompress(content).count(b"\n") for content in contents) == len(adopted)
    assert [path.name for path in remote.client.files(scratch)] == ["_SUCCESS"]

    table.run("undo", outcome.summary["commit"])
    assert lake.ids(table) == list(range(6))


def test_awkward_partition_values_get_sparks_directory_names(lake, remote):
    values = [value and value.replace(FORBIDDEN, "") for value in AWKWARD_VALUES]
    rows = list(enumerate(values))
    lines = [json.dumps({"id": i, "p": value}) for i, value in rows]
    table = create(lake, remote, f"{IDS_TABLE} STORED AS PARQUET")
    table.append(lines)
    table.run("undo", table.overwrite(lines).summary["commit"])

    sparks = remote.root / "sparks"
    lake.spark.call(write_partitioned, rows, remote.hadoop_uri(sparks))
    names = {path.parent.name for path in remote.client.files(sparks)} - {sparks.name}
    assert table.partitions() == sorted(names)
    # Hive has one directory for the empty string and NULL.
    expected = [(i, value or None) for i, value in rows]
    assert lake.rows(table) == expected == [(row["id"], row.get("p")) for row in table.cat()]
    raw = {(value or "__HIVE_DEFAULT_PARTITION__",) for _, value in rows}
    assert set(lake.partitions(table)) == raw


def test_a_table_that_spark_filled_is_compacted_and_relocated(lake, remote):
    table = create(lake, remote, f"{IDS_TABLE} STORED AS PARQUET")
    lake.spark.sql(f"INSERT INTO {table.name} PARTITION (p='a') SELECT id FROM range(0, 8, 1, 4)")
    assert table.run("compact").summary["files_removed"] == 4
    assert lake.ids(table) == list(range(8))

    table.run("config", "publish=relocate")
    table.overwrite(records([9], "a"))
    lake.expect(table, [9])
    relocated = remote.hadoop_uri(table.path.parent / "+skep-data" / "t")
    assert lake.partitions(table)["a",]["location"].startswith(relocated)
