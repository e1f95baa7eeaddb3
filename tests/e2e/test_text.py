"""Text tables, judged by Hive's own SerDe inside Spark."""

import bz2
import gzip
import json
import zlib
from datetime import date, timedelta

import pyarrow as pa
import pytest
from support import Table, json_lines, jsonl, scaled, snapshot
from test_values import COLUMNS, comparable

from tools.bench.measure import measure_command
from tools.paths import SKEP
from tools.spark import ZONE

COMMAS = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','"
ESCAPED = rf"{COMMAS} ESCAPED BY '\\' COLLECTION ITEMS TERMINATED BY '|' MAP KEYS TERMINATED BY ':'"
CRLF = "TBLPROPERTIES ('serialization.escape.crlf'='true')"
EXTENSIONS = {
    "none": ".txt",
    "gzip": ".txt.gz",
    "deflate": ".txt.deflate",
    "bzip2": ".txt.bz2",
    "snappy": ".txt.snappy",
    "lz4": ".txt.lz4",
    "zstd": ".txt.zst",
}
# Spark has no zstd for text without Hadoop's native library.
HADOOP_CODECS = {
    "gzip": "GzipCodec",
    "deflate": "DefaultCodec",
    "bzip2": "BZip2Codec",
    "snappy": "SnappyCodec",
    "lz4": "Lz4Codec",
}


def create(skep, columns, row_format="", properties=""):
    table = Table(skep, "t", f"{columns} {row_format} STORED AS TEXTFILE {properties}")
    skep.run("sql", f"CREATE DATABASE db; CREATE TABLE db.t {table.definition}")
    return table


def data_files(table):
    return sorted(path for path in table.path.rglob("[!._]*") if path.is_file())


def cat(table, *flags):
    return json_lines(table.skep.run("cat", table.name, *flags).stdout)


def by_spark(table, spark):
    spark.attach("under_test", table.definition, table.path)
    rows = spark.sql("SELECT * FROM under_test").sort_by("id")
    return comparable(rows.to_pylist(maps_as_pydicts="strict"))


def test_every_type_reads_as_it_was_appended(skep, spark):
    # Text holds no array of only a NULL.
    cells = {
        name: [pair for pair in pairs if pair[1] != [None]] for name, (_, pairs) in COLUMNS.items()
    }
    cells["c_one_field"] = [('[{"x": 1}, null]', [{"x": 1}, None])]
    count = 1 + max(map(len, cells.values()))
    cells = {name: (pairs + [("null", None)] * count)[:count] for name, pairs in cells.items()}
    columns = ", ".join(f"{name} {kind}" for name, (kind, _) in COLUMNS.items())
    table = create(skep, f"(id INT, {columns})", rf"{COMMAS} ESCAPED BY '\\'", CRLF)
    table.append(
        (
            f'{{"id": {row}, {", ".join(f'"{name}": {cells[name][row][0]}' for name in cells)}}}'
            for row in range(count)
        ),
        *["--timezone", ZONE],
    )
    rows = by_spark(table, spark)
    for name, pairs in cells.items():
        assert [row[name] for row in rows] == comparable([value for _, value in pairs]), name

    # Spark's copy of these rows must read as skep's own file does.
    ours = cat(table, "--timezone", ZONE)
    (path,) = data_files(table)
    spark.sql("INSERT INTO under_test SELECT * FROM under_test")
    path.unlink()
    assert sorted(cat(table, "--timezone", ZONE), key=lambda row: row["id"]) == ours


def test_old_dates_clock_changes_and_padding_are_spelt_as_spark_spells_them(skep, spark):
    table = create(skep, "(id INT, d DATE, t TIMESTAMP, c CHAR(4), n DECIMAL(10,3))", COMMAS)
    # In 1988, Shanghai's clocks skipped 02:30 on 17 April and showed 01:30 twice on 11 September.
    times = [f"{day} 12:00:00" for day in ("0001-01-05", "1500-01-01", "1582-10-04", "1899-12-31")]
    times += ["1988-04-17 03:00:00", "1988-09-11 01:30:00"]
    rows = [{"id": i, "d": t[:10], "t": t, "c": "ab"[:i], "n": i / 2} for i, t in enumerate(times)]
    table.append(map(json.dumps, rows), "--timezone", ZONE)
    (path,) = data_files(table)
    ours = path.read_text()
    path.unlink()

    spark.attach("under_test", table.definition, table.path)
    values = ("({id}, DATE '{d}', TIMESTAMP '{t}', '{c}', {n})".format(**row) for row in rows)
    spark.sql(f"INSERT INTO under_test VALUES {', '.join(values)}")
    assert ours == "".join(path.read_text() for path in data_files(table))


def test_spark_reads_every_codec(skep, spark):
    """The rows span several compressed blocks, and one is larger than Hadoop's buffer."""
    rows = 40_000
    table = create(skep, "(id BIGINT, s STRING) PARTITIONED BY (codec STRING)")
    texts = [f"{i * 2654435761 % 2**32:0100}" if i != 7 else "x" * 300_000 for i in range(rows)]
    lines = [json.dumps({"id": i, "s": text}) for i, text in enumerate(texts)]
    plain = jsonl(f"{i}\x01{text}" for i, text in enumerate(texts)).encode()
    paths = {}
    for codec, extension in EXTENSIONS.items():
        table.append(lines, "--codec", codec, "--partition", f"codec={codec}")
        (paths[codec],) = (table.path / f"codec={codec}").iterdir()
        assert paths[codec].name.endswith(extension)

    assert paths["none"].read_bytes() == plain
    assert gzip.decompress(paths["gzip"].read_bytes()) == plain
    assert zlib.decompressobj(wbits=31).decompress(paths["gzip"].read_bytes()) == plain
    assert zlib.decompress(paths["deflate"].read_bytes()) == plain
    assert bz2.decompress(paths["bzip2"].read_bytes()) == plain
    assert pa.input_stream(paths["zstd"], compression="zstd").read() == plain

    spark.attach("under_test", table.definition, table.path)
    right = (
        "s = if(id = 7, repeat('x', 300000), format_string('%0100d', id * 2654435761 % 4294967296))"
    )
    counts = spark.sql(
        f"SELECT codec, count(*) total, count_if({right}) good, sum(id) ids"
        " FROM under_test WHERE codec != 'zstd' GROUP BY codec"
    )
    assert counts.sort_by("codec").to_pylist() == [
        {"codec": codec, "total": rows, "good": rows, "ids": sum(range(rows))}
        for codec in sorted(["none", *HADOOP_CODECS])
    ]


def test_cat_reads_every_codec_that_spark_writes(skep, spark):
    rows = 5_000
    table = create(skep, "(id BIGINT, s STRING) PARTITIONED BY (codec STRING)")
    spark.attach("under_test", table.definition, table.path)
    setting = "mapreduce.output.fileoutputformat.compress.codec"
    try:
        spark.sql("SET hive.exec.compress.output=true")
        for codec, name in HADOOP_CODECS.items():
            spark.sql(f"SET {setting}=org.apache.hadoop.io.compress.{name}")
            spark.sql(
                f"INSERT INTO under_test PARTITION (codec='{codec}')"
                f" SELECT id, lpad(id, 100, '0') FROM range(0, {rows}, 1, 1)"
            )
    finally:
        spark.sql("SET hive.exec.compress.output=false")
        spark.sql(f"RESET {setting}")
    assert {f".txt{path.suffix}" for path in data_files(table)} == {
        EXTENSIONS[codec] for codec in HADOOP_CODECS
    }
    assert sorted(cat(table), key=lambda row: (row["codec"], row["id"])) == [
        {"id": i, "s": f"{i:0100}", "codec": codec}
        for codec in sorted(HADOOP_CODECS)
        for i in range(rows)
    ]


AWKWARD_TEXTS = ["", " ", "a,b", "a|b", "a:b", "a\nb", "a\rb", "\x01", "\x02", "\x03", "\\", "\\N"]
AWKWARD_TEXTS += ["\\n", "þ§", "\ufeffa"]
AWKWARD = [
    *({"s": text} for text in AWKWARD_TEXTS),
    *({"a": [text, text]} for text in AWKWARD_TEXTS),
    *({"m": {text: "v"}} for text in AWKWARD_TEXTS),
    *({"m": {"k": text}} for text in AWKWARD_TEXTS),
    *({"r": {"x": text, "y": text}} for text in AWKWARD_TEXTS),
    *({"a": items} for items in ([], [""], [None], [None, None])),
    *({"m": entries} for entries in ({}, {"": ""}, {"k": None})),
    {"r": {"x": None, "y": None}},
]


@pytest.mark.parametrize(
    ("row_format", "properties", "refusals"),
    [
        ("", "", 28),
        (ESCAPED, "", 13),
        (ESCAPED, CRLF, 3),
        # Spark's parser drops NULL DEFINED AS.
        (COMMAS, "TBLPROPERTIES ('serialization.null.format'='')", 31),
    ],
    ids=["default", "escaped", "escaped-line-ends", "empty-null"],
)
def test_a_value_reads_back_as_itself_or_is_refused(row_format, properties, refusals, skep, spark):
    columns = (
        "(s STRING, a ARRAY<STRING>, m MAP<STRING,STRING>, r STRUCT<x:STRING,y:STRING>, id INT)"
    )
    table = create(skep, columns, row_format, properties)
    rows = [dict.fromkeys("samr") | cell | {"id": i} for i, cell in enumerate(AWKWARD)]
    accepted = []
    for row in rows:
        outcome = table.append([json.dumps(row)], "--dry-run", status=None)
        if outcome.status == 0:
            accepted.append(row)
        else:
            outcome.expect(1).says("of a text table", "line 1")
    table.append(map(json.dumps, accepted))
    assert by_spark(table, spark) == accepted
    assert cat(table) == accepted
    assert len(rows) - len(accepted) == refusals


def test_a_value_that_would_shift_a_row_stops_the_whole_append(skep):
    table = create(skep, "(s STRING, id INT)", COMMAS)
    table.append(['{"s": "old", "id": 0}'])
    before = snapshot(table.path)
    lines = [json.dumps({"s": "fine", "id": i}) for i in range(100_000)]
    table.append([*lines, '{"s": "a,b"}'], status=1).says("a,b", "line 100001", "ESCAPED BY")
    assert snapshot(table.path) == before


@pytest.mark.parametrize("end", ["header", "footer"])
def test_a_table_that_skips_lines_is_read_but_not_written(end, skep):
    table = create(skep, "(id INT)", properties=f"TBLPROPERTIES ('skip.{end}.line.count'='1')")
    (table.path / "data.txt").write_text("id\n1\n" if end == "header" else "1\ntotal\n")
    before = snapshot(table.path)
    table.append(['{"id": 2}'], status=1).says(f"skip.{end}.line.count")
    assert snapshot(table.path) == before
    assert cat(table) == [{"id": 1}]


def test_thousands_of_partitions_need_little_memory_and_few_open_files(skep, tmp_path):
    rows, days = scaled((80_000, 1_000), (400_000, 5_000))
    table = create(skep, "(id BIGINT, s STRING) PARTITIONED BY (dt DATE)")
    dates = [str(date(2010, 1, 1) + timedelta(day)) for day in range(days)]
    source = tmp_path / "rows.jsonl"
    source.write_text(
        jsonl(json.dumps({"id": i, "s": f"{i:0200}", "dt": dates[i % days]}) for i in range(rows))
    )
    append = [SKEP, "append", table.name, source, "--warehouse", skep.warehouse]
    usage = measure_command(
        ["prlimit", "--nofile=256", *append, "--memory", "256MiB", "--codec", "gzip"],
        tmp_path / "log",
    )
    # Only the full count needs the documented overhead on top of the budget.
    assert usage.peak_bytes < scaled(256, 256 + 100) << 20
    assert {path.parent.name: gzip.decompress(path.read_bytes()) for path in data_files(table)} == {
        f"dt={dates[day]}": jsonl(f"{i}\x01{i:0200}" for i in range(day, rows, days)).encode()
        for day in range(days)
    }


def test_more_partitions_than_one_commit_takes_are_refused(skep):
    table = create(skep, "(id BIGINT) PARTITIONED BY (p BIGINT)")
    before = snapshot(table.path)
    lines = (json.dumps({"id": i, "p": i}) for i in range(100_001))
    table.append(lines, status=1).says("100,000 partitions", "p=100000", "fewer values")
    assert snapshot(table.path) == before
