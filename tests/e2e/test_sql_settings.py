"""Every SET that skep honours has its effect."""

import gzip
import tempfile
import zlib
from pathlib import Path

import pytest
from support import Fault, unchanged

INSERT = "INSERT INTO t VALUES (9, 'p0')"


@pytest.mark.parametrize("key", ["hive.merge.mapfiles", "hive.merge.mapredfiles"])
def test_merging_after_an_insert(skep, filled, key):
    def files_after(settings):
        skep.sql(f"{settings}; {INSERT}")
        return [len(list(filled.path.glob(f"p={p}/*"))) for p in ("p0", "p1")]

    skep.sql("INSERT INTO t VALUES (7, 'p1')")
    assert files_after(f"SET {key}=false") == [2, 2]
    assert files_after(f"SET {key}=true; SET hive.merge.smallfiles.avgsize=10") == [3, 2]
    assert files_after(f"SET {key}=true") == [1, 2]
    assert filled.ids() == [*range(6), 7, 9, 9, 9]


def test_size_per_task_is_the_size_of_files(skep, table):
    many = "INSERT OVERWRITE t SELECT xxhash64(id), 'a' FROM range(500000)"
    skep.sql(f"SET hive.merge.size.per.task=1000000; {many}")
    sizes = [path.stat().st_size for path in table.files()]
    assert len(sizes) in (4, 5) and max(sizes) < 1_300_000
    skep.sql("SET hive.merge.size.per.task=256000000; ALTER TABLE t CONCATENATE")
    assert len(table.files()) == 1


@pytest.mark.parametrize(
    "key", ["mapred.output.compression.codec", "mapreduce.output.fileoutputformat.compress.codec"]
)
def test_compression_of_text(skep, key):
    table = skep.create("(id INT)", stored_as="TEXTFILE")
    codec = f"SET {key}=org.apache.hadoop.io.compress.GzipCodec"
    for settings, suffix, decode in [
        (codec, ".txt", bytes),
        ("SET hive.exec.compress.output=true", ".deflate", zlib.decompress),
        (f"SET hive.exec.compress.output=true; {codec}", ".gz", gzip.decompress),
        (f"SET hive.exec.compress.output=false; {codec}", ".txt", bytes),
    ]:
        skep.sql(f"{settings}; INSERT OVERWRITE t VALUES (1)")
        [path] = table.path.glob("part-*")
        assert (path.suffix, decode(path.read_bytes())) == (suffix, b"1\n")


@pytest.mark.parametrize(
    "setting", ["hive.exec.dynamic.partition.mode=strict", "hive.exec.dynamic.partition=false"]
)
def test_dynamic_partitions_can_be_forbidden(skep, filled, setting):
    with unchanged(filled.path):
        skep.sql(f"SET {setting}; {INSERT}", status=1).says(setting.split("=")[0])
    skep.sql(f"SET {setting}; INSERT INTO t PARTITION (p='p0') VALUES (9)")
    assert filled.ids() == [*range(6), 9]


def test_static_overwrite_mode_drops_the_other_partitions(skep, filled):
    mode = "SET spark.sql.sources.partitionOverwriteMode"
    skep.sql(f"{mode}=DYNAMIC; INSERT OVERWRITE t VALUES (9, 'p0')")
    assert filled.ids() == [1, 2, 4, 5, 9]
    with unchanged(filled.path):
        skep.sql(f"{mode}=static; INSERT OVERWRITE t SELECT * FROM t WHERE false", status=1)
    skep.sql(f"{mode}=static; INSERT OVERWRITE t VALUES (8, 'p0')")
    assert (filled.ids(), filled.partitions()) == ([8], ["p=p0"])


def test_files_are_written_in_the_staging_directory_and_the_log_stays(skep, filled):
    staging, state = skep.folder / "a" / "b", filled.state
    script = f"USE db; SET hive.exec.stagingdir={staging}; {INSERT}"
    skep.run("sql", f"SET hive.insert.into.multilevel.dirs=false; {script}", status=1).says(
        "multilevel"
    )
    running = skep.start("sql", script, fault=Fault("renameat2", "/txn/", "stop"))
    running.wait_until_stopped()
    assert [path.read_bytes()[:4] for path in staging.glob("*/*")] == [b"PAR1"]
    running.kill()
    skep.run("sql", f"SET hive.insert.into.multilevel.dirs=true; {script}")
    assert (filled.ids(), filled.state) == ([*range(6), 9], state)
    assert (list(staging.iterdir()), list(state.glob("txn/*"))) == ([], [])


def test_a_staging_directory_that_needs_a_copy_or_lies_in_a_table_is_refused(skep, filled):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other_device, unchanged(filled.path):
        skep.sql(f"SET hive.exec.stagingdir={other_device}; {INSERT}", status=1).says(
            "hive.exec.stagingdir"
        )
        assert list(Path(other_device).iterdir()) == []
        skep.sql(f"SET hive.exec.stagingdir={filled.path}/x; {INSERT}", status=1).says("inside")


def test_the_time_zone(skep):
    table = skep.create("(id INT, ts TIMESTAMP)")
    skep.sql("SET TIME ZONE 'Asia/Shanghai'; INSERT INTO t VALUES (1, '2026-01-05 08:00:00')")
    assert table.cat() == [{"id": 1, "ts": "2026-01-05T00:00:00Z"}]
    query = "SELECT hour(ts), ts FROM t WHERE ts > '2026-01-05 01:00:00'"
    assert skep.select(query) == []
    for zone in ("Asia/Shanghai", "GMT+08:00"):
        shown = skep.select(f"SET spark.sql.session.timeZone={zone}; {query}")
        assert shown == [(8, "2026-01-05T08:00:00+08:00")]


@pytest.mark.parametrize("key", ["hive.metastore.uris", "spark.hadoop.metastore.catalog.default"])
def test_a_script_that_names_another_metastore_does_not_write_to_this_one(key, skep, filled):
    with unchanged(filled.path):
        skep.sql(f"SET {key}=other; {INSERT}", status=1).says(key, "--metastore")


def test_engine_settings_get_one_notice(skep, filled):
    idle = ["hive.exec.parallel", "hive.groupby.skewindata", "mapred.max.split.size"]
    outcome = skep.sql("".join(f"set {key} = true;\n" for key in idle) + f"{INSERT}; set {idle[0]}")
    assert outcome.stderr == f"these settings have no effect in skep: {', '.join(idle)}\n"
    assert outcome.lines("row")[0]["values"] == {"key": idle[0], "value": "true"}
