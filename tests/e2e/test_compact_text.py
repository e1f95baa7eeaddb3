"""Merging text files, judged by Hive's SerDe inside Spark and by other decompressors."""

import bz2
import gzip
import hashlib
import struct
import zlib

import pyarrow as pa
import pytest
from support import unchanged
from test_text import create, data_files

from tools import duck

METHODS = ["auto", "copy", "rewrite"]
EMPTY_BLOCK = bytes(4)


def hadoop_blocks(codec):
    def compress(text):
        chunk = pa.compress(text, codec, asbytes=True)
        return struct.pack(">II", len(text), len(chunk)) + chunk if text else EMPTY_BLOCK

    return compress


COMPRESSORS = {
    "": bytes,
    ".gz": gzip.compress,
    ".deflate": zlib.compress,
    ".bz2": bz2.compress,
    ".snappy": hadoop_blocks("snappy"),
    ".lz4": hadoop_blocks("lz4_raw"),
}


def lines(ids):
    return "".join(f"{i}\x01{hashlib.sha256(b'%d' % i).hexdigest()}\n" for i in ids).encode()


def write_files(folder, extension, contents):
    folder.mkdir(parents=True)
    paths = [folder / f"{number:06}_0{extension}" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    return paths


def compact(skep, table, *flags, status=0):
    return skep.run("compact", table, "--not-bucketed", "--json", *flags, status=status)


def test_spark_reads_the_same_rows_after_every_method_in_every_codec(skep, spark):
    table = create(skep, "(id BIGINT, s STRING) PARTITIONED BY (method STRING, codec STRING)")
    texts = [
        lines(range(2500))[:-1],
        b"",
        b"\xef\xbb\xbf" + lines([2500]),
        lines([2501])[:-1] + b"\r",
        b"\n" + lines(range(2502, 5000)),
        lines([5000]),
    ]
    for extension, compress in COMPRESSORS.items():
        contents = [compress(text) for text in texts]
        if extension in (".snappy", ".lz4"):
            contents[4] += EMPTY_BLOCK
        for method in METHODS:
            write_files(table.path / f"method={method}/codec=x{extension}", extension, contents)

    for method in METHODS:
        compact(skep, table.name, "--method", method, "--where", f"method={method}", "--verify")

    assert len(data_files(table)) == len(METHODS) * len(COMPRESSORS)
    spark.attach("under_test", table.definition, table.path)
    counts = spark.sql(
        "SELECT count(*) total, count_if(s = sha2(string(id), 256)) good, sum(id) ids"
        " FROM under_test GROUP BY method, codec"
    )
    expected = {"total": 5002, "good": 5001, "ids": sum(range(5001))}
    assert counts.to_pylist() == [expected] * len(METHODS) * len(COMPRESSORS)


@pytest.mark.parametrize("method", METHODS)
def test_gzip_files_without_a_final_newline_fuse_no_rows(skep, method):
    folder = skep.folder / "foreign"
    texts = [lines(range(i * 3, i * 3 + 3)) for i in range(500)]
    texts[7] = lines(range(2000, 5000))
    write_files(
        folder, ".gz", [gzip.compress(t[: -1 if i % 3 else None]) for i, t in enumerate(texts)]
    )

    summary = compact(skep, folder, "--method", method).summary

    (merged,) = folder.glob("*.gz")
    text = b"".join(texts)
    assert summary["rows"] == text.count(b"\n")
    assert pa.input_stream(merged).read() == text
    with duck.connect() as connection:
        rows = connection.read_csv(str(merged), sep="\x01", header=False)
        assert len(rows) == summary["rows"]
    if method != "copy":
        assert zlib.decompressobj(wbits=31).decompress(merged.read_bytes()) == text


@pytest.mark.parametrize("extension", [".snappy", ".gz"])
def test_a_cut_file_is_named_and_left(skep, extension):
    folder = skep.folder / "foreign"
    contents = [COMPRESSORS[extension](lines([i])) for i in range(4)]
    contents[1] = contents[1][:-6]
    cut = write_files(folder, extension, contents)[1]

    outcome = compact(skep, folder, "--method", "copy", status=5)

    (left,) = outcome.lines("left")
    assert left["path"].endswith(cut.name) and "cut short" in left["reason"]
    assert cut.read_bytes() == contents[1]
    (merged,) = set(folder.glob(f"*{extension}")) - {cut}
    assert merged.read_bytes() == contents[0] + contents[2] + contents[3]


def test_a_codec_joins_files_of_all_codecs_and_keeps_the_inner_extension(skep):
    folder = skep.folder / "foreign"
    folder.mkdir()
    texts = [b'{"id": %d}\n' % i for i in range(len(COMPRESSORS))]
    for i, (extension, compress) in enumerate(COMPRESSORS.items()):
        (folder / f"part-{i}.json{extension}").write_bytes(compress(texts[i]))

    compact(skep, folder, "--codec", "zstd", "--verify")

    (merged,) = folder.glob("[!.]*")
    assert merged.name.endswith(".json.zst")
    assert pa.input_stream(merged).read() == b"".join(texts)


def test_a_table_that_skips_header_lines_is_left_alone(skep):
    table = create(skep, "(id BIGINT)", properties="TBLPROPERTIES ('skip.header.line.count'='1')")
    for i in range(3):
        (table.path / f"{i}.gz").write_bytes(gzip.compress(b"id\n%d\n" % i))
    with unchanged(table.path):
        compact(skep, table.name, status=1).says("skip.header.line.count")


def test_a_stated_header_is_kept_once_but_json_has_none(skep):
    folder, objects = skep.folder / "csv", skep.folder / "json"
    write_files(folder, ".csv", [b"id\r\n1\r\n", b"id\r\n2"])
    compact(skep, folder, "--header", "--verify")
    assert [path.read_bytes() for path in folder.glob("*.csv")] == [b"id\r\n1\r\n2\r\n"]
    paths = write_files(objects, ".json", [b'{"a":1}\n{"a":2}\n'] * 2)
    compact(skep, objects, "--header", status=5).says("no header")
    assert sorted(objects.glob("*.json")) == paths


def test_a_header_that_no_reader_skips_cannot_be_stated(skep):
    table = create(skep, "(id BIGINT)")
    table.run("compact", "--header", status=2).says("skip.header.line.count")
    table.run("config", "header=true", status=2).says("skip.header.line.count")
