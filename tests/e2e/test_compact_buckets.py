"""A bucket is in a file's name, and every merge, undo and relocation keeps it there."""

import re
from pathlib import Path

import pytest
from hive import client
from support import Fault, unchanged
from test_compact_orc import files_in
from test_locations import write_foreign

from tools.servers.metastore import VERSIONS
from tools.spark_process import SparkError

pytestmark = pytest.mark.parametrize("metastore", VERSIONS[:1], indirect=True)

HIVES = "(id INT) STORED AS PARQUET CLUSTERED BY (id) INTO 4 BUCKETS"


def filled(hive, names, definition=HIVES):
    """Each file has one row, its place among `names`."""
    table = hive.create(definition)
    for i, name in enumerate(names):
        write_foreign(table.path / name, [i])
    return table


def buckets(table, folder=None):
    """Each file's bucket by the rule of Hive and Trino, with its ids."""
    found = []
    for path in files_in(folder or table.path):
        if match := re.match(r"(\d+)_\d", path.name):
            found.append((int(match[1]), table.ids_in([str(path)])))
    return sorted(found)


def test_files_merge_within_their_buckets_under_a_name_for_all_readers(hive):
    names = ["000000_0", "000000_0_copy_1", "000002_0", "000002_1", "000002_0_copy_7", "000003_0"]
    table = filled(hive, names)
    table.run("compact")
    assert buckets(table) == [(0, [0, 1]), (2, [2, 3, 4]), (3, [5])]
    first, second, _ = files_in(table.path)
    assert re.fullmatch(r"000000_0_[^_]+_00000\.snappy\.parquet", first.name)
    assert re.fullmatch(r"000002_0_[^_]+_00002\.snappy\.parquet", second.name)


@pytest.mark.parametrize("stray", ["data.parquet", "000004_0", "part-00001-x_00001.c000.parquet"])
def test_a_file_whose_name_shows_no_bucket_is_left(stray, hive):
    table = filled(hive, ["000001_0", "000001_0_copy_1", stray])
    table.run("compact", status=5).says(stray, "bucket")
    assert (table.path / stray).exists()
    assert buckets(table)[0] == (1, [0, 1])


def test_a_merge_never_makes_the_count_that_hive_would_misread(hive):
    """With just four files, Hive would take data.parquet for the last bucket."""
    table = filled(hive, ["000000_0", "000001_0", "000002_0", "000002_0_copy_1", "data.parquet"])
    table.run("compact", status=5)
    assert len(files_in(table.path)) == 5


def test_a_partition_with_other_buckets_is_left(hive):
    names = [f"p={p}/000001_0{copy}" for p in "ab" for copy in ("", "_copy_1")]
    table = filled(hive, names, HIVES.replace("STORED", "PARTITIONED BY (p STRING) STORED"))
    for partition in "ab":
        hive.spark.sql(f"ALTER TABLE {table.name} ADD PARTITION (p='{partition}')")
    hive.spark.call(rebucket, table.name, "p=a")
    table.run("compact", status=5).says("p=a", "other buckets")
    assert [len(files_in(table.path / f"p={p}")) for p in "ab"] == [2, 1]


def rebucket(spark, name, partition):
    stored = client(spark).getPartition(*name.split("."), partition)
    stored.getSd().setNumBuckets(2)
    client(spark).alter_partition(*name.split("."), stored, None)


@pytest.mark.parametrize("publish", ["in-place", "relocate"])
def test_undo_and_relocation_keep_each_bucket(publish, hive):
    table = filled(hive, ["000000_0", "000001_0", "000001_0_copy_1"])
    table.run("config", f"publish={publish}")

    def current():
        rows = hive.spark.sql(f"DESCRIBE EXTENDED {table.name}").to_pylist()
        (place,) = (row["data_type"] for row in rows if row["col_name"] == "Location")
        return buckets(table, Path(place.removeprefix("file:")))

    table.run("compact")
    assert current() == [(0, [0]), (1, [1, 2])]
    table.run("undo", table.history()[0]["commit"])
    assert current() == [(0, [0]), (1, [1]), (1, [2])]
    table.run("undo", table.history()[0]["commit"])
    assert current() == [(0, [0]), (1, [1, 2])]


def test_a_killed_merge_stops_readers_until_it_is_recovered(hive):
    table = hive.create("(id INT) USING parquet CLUSTERED BY (id) INTO 2 BUCKETS")
    for start in (0, 10):
        hive.spark.sql(f"INSERT INTO {table.name} SELECT id FROM range({start}, {start + 10})")
    table.run("compact", fault=Fault.while_retiring("kill"), status=None)
    assert table.guards()
    with pytest.raises(SparkError):
        hive.ids(table)
    table.recover()
    assert len(files_in(table.path)) == 2
    hive.expect(table, range(20))


def test_by_location_the_buckets_are_unknown_and_nothing_is_merged(hive):
    table = filled(hive, ["000000_0", "000001_0"])
    del hive.skep.variables["SKEP_METASTORE"]
    with unchanged(table.path):
        hive.skep.run("compact", table.path, status=1).says("bucket")
