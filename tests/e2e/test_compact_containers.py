"""Avro files and SequenceFiles merge by block, judged by fastavro and by Hadoop's reader."""

from contextlib import ExitStack

import fastavro
import pytest
from support import json_lines, unchanged
from test_avro import record
from test_compact_orc import compact, files_in, setting

SCHEMA = record(id="long", s="string")
SEQUENCE_TABLE = "(id BIGINT, s STRING) STORED AS SEQUENCEFILE"


def write_avro(path, ids, schema=SCHEMA, **options):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        rows = ({"id": i, "s": str(i) * 20} for i in ids)
        fastavro.writer(file, schema, rows, sync_interval=300, **options)


def ids_by_file(folder):
    found = []
    for path in files_in(folder):
        with path.open("rb") as file:
            found.append([row["id"] for row in fastavro.reader(file)])
    return sorted(found)


@pytest.mark.parametrize("codec", ["null", "deflate", "bzip2"])
def test_avro_files_become_one(codec, skep):
    folder = skep.folder / "t"
    for number, ids in enumerate([range(100), [], [100], range(101, 300)]):
        write_avro(folder / f"{number}.avro", ids, codec=codec)
    assert compact(skep, folder, "--verify").summary["rows"] == 300
    assert ids_by_file(folder) == [list(range(300))]
    assert files_in(folder)[0].suffix == ".avro"
    assert [row["id"] for row in json_lines(skep.run("cat", folder).stdout)] == list(range(300))


def test_avro_files_whose_headers_differ_stay_apart_and_inspect_says_why(skep):
    folder = skep.folder / "t"
    kinds = [
        {},
        {"codec": "deflate"},
        {"metadata": {"writer.time.zone": "Asia/Shanghai"}},
        {"schema": record(id="long", s=["null", "string"])},
    ]
    for i in range(8):
        write_avro(folder / f"{i}.avro", [i], **kinds[i % 4])
    report = skep.run("inspect", folder).stdout
    assert all(word in report for word in ("codec", "writer.time.zone", "schema")), report
    compact(skep, folder)
    assert ids_by_file(folder) == [[0, 4], [1, 5], [2, 6], [3, 7]]


@pytest.fixture(scope="module")
def sequence_files(spark, tmp_path_factory):
    """Hadoop's own, in each kind of compression: three of 3,000 rows."""
    root = tmp_path_factory.mktemp("sequences")
    try:
        for kind in ("NONE", "RECORD", "BLOCK"):
            spark.sql(f"SET hive.exec.compress.output={kind != 'NONE'}")
            spark.sql(f"SET mapreduce.output.fileoutputformat.compress.type={kind}")
            spark.attach("sequences", SEQUENCE_TABLE, root / kind)
            spark.sql(
                "INSERT INTO sequences SELECT id, sha2(string(id), 512) FROM range(0,9000,1,3)"
            )
    finally:
        spark.sql("SET hive.exec.compress.output=false")
    return root


def copied(source, folder):
    folder.mkdir()
    for number, path in enumerate(files_in(source)):
        (folder / f"part-{number}").write_bytes(path.read_bytes())
    return folder


def writables(spark):
    io = spark.session._jvm.org.apache.hadoop.io
    return io.BytesWritable().getClass(), io.Text().getClass()


@pytest.mark.parametrize("kind", ["NONE", "RECORD", "BLOCK"])
def test_sequence_files_become_one_that_hadoop_can_split(kind, sequence_files, skep, spark):
    folder = copied(sequence_files / kind, skep.folder / "t")
    assert compact(skep, folder, "--verify").summary["rows"] == 9000
    (merged,) = files_in(folder)
    assert merged.read_bytes()[:70] == files_in(sequence_files / kind)[0].read_bytes()[:70]
    spark.attach("sequences", SEQUENCE_TABLE, folder)
    found = spark.sql("SELECT id FROM sequences WHERE s = sha2(string(id), 512)")
    assert sorted(found["id"].to_pylist()) == list(range(9000))
    splits = spark.session._jsc.sequenceFile(str(merged), *writables(spark), 9)
    assert (splits.getNumPartitions() > 5, splits.count()) == (True, 9000)


def test_each_kind_of_compression_is_a_group(sequence_files, skep):
    folder = skep.folder / "t"
    folder.mkdir()
    for number, path in enumerate(sequence_files.glob("*/[!._]*")):
        (folder / f"part-{number}").write_bytes(path.read_bytes())
    assert compact(skep, folder).summary["files_added"] == 3


@pytest.mark.parametrize("kind", ["avro", "NONE", "BLOCK"])
@pytest.mark.parametrize("damage", ["cut", "marker", "tail"])
def test_a_damaged_file_is_named_and_left(kind, damage, sequence_files, skep):
    folder = skep.folder / "t"
    if kind == "avro":
        for number in range(3):
            write_avro(folder / f"part-{number}.avro", range(100))
    else:
        copied(sequence_files / kind, folder)
    path = files_in(folder)[1]
    whole = path.read_bytes()
    marker = whole[-16:] if kind == "avro" else whole.split(4 * b"\xff")[1][:16]
    damaged = {
        "cut": whole[:-5],
        "marker": bytes(16).join(whole.rsplit(marker, 1)),
        "tail": whole + b"junk",
    }[damage]
    path.write_bytes(damaged)
    compact(skep, folder, status=5).says(path.name)
    assert len(files_in(folder)) == 2
    assert path.read_bytes() == damaged


@pytest.mark.parametrize("kind", ["avro", "RECORD", "BLOCK"])
def test_no_sound_block_is_put_behind_one_that_cannot_be_decompressed(kind, sequence_files, skep):
    folder = skep.folder / "t"
    if kind == "avro":
        for number in range(3):
            write_avro(folder / f"part-{number}.avro", range(10), codec="bzip2")
    else:
        copied(sequence_files / kind, folder)
    path = files_in(folder)[1]
    whole = path.read_bytes()
    path.write_bytes(whole[:-50] + bytes(10) + whole[-40:])
    compact(skep, folder, status=5).says(path.name)
    assert (len(files_in(folder)), path.exists()) == (2, True)


@pytest.mark.parametrize("codec", ["Gzip", "BZip2", "Snappy", "Lz4"])
def test_hadoops_other_codecs_are_checked_and_merged(codec, skep, spark):
    source, key = skep.folder / "source", "mapreduce.output.fileoutputformat.compress"
    settings = {
        "hive.exec.compress.output": "true",
        f"{key}.type": "BLOCK",
        f"{key}.codec": f"org.apache.hadoop.io.compress.{codec}Codec",
    }
    spark.attach("sequences", SEQUENCE_TABLE, source)
    with ExitStack() as stack:
        for name, value in settings.items():
            stack.enter_context(setting(spark, name, value))
        spark.sql("INSERT INTO sequences SELECT id, sha2(string(id), 512) FROM range(0,30000,1,2)")
    folder = copied(source, skep.folder / "t")
    compact(skep, folder)
    (merged,) = files_in(folder)
    assert f"{codec}Codec".encode() in merged.read_bytes()[:200]
    spark.attach("sequences", SEQUENCE_TABLE, folder)
    assert sorted(spark.sql("SELECT id FROM sequences")["id"].to_pylist()) == list(range(30000))


def test_files_whose_blocks_cannot_be_checked_are_left(sequence_files, skep):
    sequences, avro = copied(sequence_files / "BLOCK", skep.folder / "t"), skep.folder / "avro"
    for path in files_in(sequences):
        path.write_bytes(path.read_bytes().replace(b"DefaultCodec", b"UnknownCodec"))
    for i in range(2):
        write_avro(avro / f"{i}.avro", [i], codec="xz")
    with unchanged(sequences, avro):
        compact(skep, sequences, status=5).says("UnknownCodec")
        compact(skep, avro, status=5).says("xz")


def test_a_block_that_counts_none_of_its_records_is_not_dropped(skep):
    folder = skep.folder / "t"
    for number in range(3):
        write_avro(folder / f"{number}.avro", range(3))
    whole = (folder / "1.avro").read_bytes()
    (folder / "1.avro").write_bytes(whole.replace(whole[-16:] + b"\x06", whole[-16:] + b"\0"))
    compact(skep, folder, status=5).says("1.avro", "count")
    assert (folder / "1.avro").exists()


def test_verify_counts_the_records_of_a_block(skep):
    folder = skep.folder / "t"
    for number in range(3):
        write_avro(folder / f"{number}.avro", range(3))
    whole = (folder / "1.avro").read_bytes()
    marker = whole[-16:]
    (folder / "1.avro").write_bytes(whole.replace(marker + b"\x06", marker + b"\x08"))
    compact(skep, folder, "--verify", status=5).says("1.avro", "count")


def test_what_needs_decoding_is_refused(skep):
    folder = skep.folder / "t"
    for i in range(2):
        write_avro(folder / f"{i}.avro", [i])
    with unchanged(folder):
        compact(skep, folder, "--codec", "zstd", status=2).says("keeps its codec")
        compact(skep, folder, "--sort-by", "id", status=1).says("only by block")
        skep.run("append", folder, "-", stdin='{"id": 1}', status=1).says("stored as avro")
