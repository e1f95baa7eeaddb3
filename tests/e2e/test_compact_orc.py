"""Merging ORC files, judged by Spark's two readers and pyarrow."""

import shutil
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.orc
import pytest

METHODS = ["auto", "copy", "rewrite"]

# Each is NULL in some rows.
EXPRESSIONS = {
    "flag": "id % 3 = 0",
    "tiny": "tinyint(id % 256 - 128)",
    "small": "smallint(id)",
    "whole": "hash(id)",
    "big": "if(id % 100 = 0, -9223372036854775808, xxhash64(id))",
    "single": "float(id / 7)",
    "real": "if(id = 6001, double('NaN'), id / 3)",
    "narrow": "cast(id / 8 - 100 AS DECIMAL(9, 3))",
    "wide": "cast(xxhash64(id) AS DECIMAL(38, 10))",
    "word": "concat('é', id % 37)",
    "blank": "''",
    "absent": "string(NULL)",
    "text": "if(id = 4001, repeat('z', 2000), md5(string(id)))",
    "bytes": "unhex(md5(string(id)))",
    "day": "date_add(date'1960-01-01', int(id))",
    "moment": "timestamp_micros(id * 86400123457 - 100000000000000)",
    "list": "array_repeat(nullif(id % 4, 0), int(id % 3))",
    "pairs": "map(string(id % 5), array(named_struct('x', nullif(id % 2, 0))))",
    "nested": "named_struct('a', nullif(id, 9), 'b', if(id % 2 = 0, named_struct('c', 'c'), NULL))",
}
FILTERS = [
    "id = 0",
    "id BETWEEN 4998 AND 5003",
    "id > 8990",
    "word = 'é5' AND id > 7000",
    "text = md5('7777')",
    "text > 'y'",
    "real > 1e9",
    "narrow < -99",
    "day = date'1975-01-02'",
    "moment > timestamp'1991-06-01 00:00:00'",
    "nested.a = 8001",
    "whole IS NULL AND id > 8000",
]


def compact(skep, folder, *flags, status=0):
    return skep.run("compact", folder, "--min-age", "0s", "--json", *flags, status=status)


def files_in(folder):
    return sorted(folder.glob("[!._]*"))


@contextmanager
def setting(spark, name, value):
    spark.session.conf.set(name, value)
    try:
        yield
    finally:
        spark.session.conf.unset(name)


@contextmanager
def java_zone(spark, name):
    zones = spark.session._jvm.java.util.TimeZone
    before = zones.getDefault()
    zones.setDefault(zones.getTimeZone(name))
    try:
        yield
    finally:
        zones.setDefault(before)


def write(rows, folder, codec="zlib", **options):
    settings = {"orc.row.index.stride": 1000} | options
    rows.coalesce(1).write.save(str(folder), "orc", "append", compression=codec, **settings)


def summary(spark, source, where="true", reader="native"):
    query = f"SELECT count(*) n, sum(hash(to_json(struct(*)))) h FROM {source} WHERE {where}"
    return spark.sql(query, reader).to_pylist()[0]


def filtered(spark, folder):
    """What each filter finds, by way of the indexes unless pushdown is off."""
    spark.session.read.orc(str(folder)).createOrReplaceTempView("merged")
    parts = (f"SELECT {i} f, * FROM merged WHERE {where}" for i, where in enumerate(FILTERS))
    rows = spark.sql(f"SELECT f, id, to_json(struct(*)) r FROM ({' UNION ALL '.join(parts)})")
    return rows.sort_by([("f", "ascending"), ("id", "ascending")]).to_pylist()


def by_id(files):
    return pa.concat_tables(map(pyarrow.orc.read_table, files)).sort_by("id")


@pytest.fixture(scope="module")
def every_type(tmp_path_factory, spark):
    """ZLIB with two buffer sizes, Snappy, and a file without rows."""
    folder = tmp_path_factory.mktemp("every_type")
    columns = [
        f"if(id % 23 = {i} AND id > 2000, NULL, {expression}) {name}"
        for i, (name, expression) in enumerate(EXPRESSIONS.items())
    ]
    for ids, codec, buffer in [
        ((0, 3000), "zlib", 4096),
        ((3000, 7500), "zlib", 262144),
        ((7500, 9000), "snappy", 262144),
        ((0, 0), "zlib", 262144),
    ]:
        options = {"orc.compress.size": buffer, "orc.bloom.filter.columns": "id,text,word"}
        rows = spark.session.range(*ids).selectExpr("id", *columns)
        write(rows, folder, codec, maxRecordsPerFile=1301, **options)
    return folder


@pytest.fixture(scope="module")
def before(every_type, spark):
    with setting(spark, "spark.sql.orc.filterPushdown", False):
        found = filtered(spark, every_type)
    assert {row["f"] for row in found} == set(range(len(FILTERS)))
    return {"filtered": found, "all": summary(spark, f"orc.`{every_type}`")}


def copy_of(folder, skep):
    return shutil.copytree(folder, skep.folder / "foreign")


@pytest.mark.parametrize(
    ("flags", "outputs"),
    [("--method auto", 2), ("--method copy", 2), ("--method rewrite --codec none", 1)],
)
def test_readers_find_the_same_rows_with_and_without_indexes(
    skep, spark, every_type, before, flags, outputs
):
    folder = copy_of(every_type, skep)

    compact(skep, folder, *flags.split(), "--verify")

    merged = [path for path in files_in(folder) if pyarrow.orc.ORCFile(path).nrows]
    assert len(merged) == outputs
    stripes = sum(pyarrow.orc.ORCFile(path).nstripes for path in merged)
    assert stripes == (9 if "copy" in flags else outputs)
    assert filtered(spark, folder) == before["filtered"]
    assert summary(spark, f"orc.`{folder}`") == before["all"]
    # NaN is not equal to itself.
    assert by_id(merged).drop("real") == by_id(files_in(every_type)).drop("real")


def test_hive_reads_a_rewritten_file(skep, spark, every_type):
    folder = copy_of(every_type, skep)
    columns = spark.session.read.orc(str(folder)).schema.toDDL()
    spark.attach("under_test", f"({columns}) STORED AS ORC", folder)
    expected = summary(spark, "under_test", reader="hive")

    compact(skep, folder, "--codec", "snappy")

    assert len(files_in(folder)) == 1
    spark.sql("REFRESH TABLE under_test")
    assert summary(spark, "under_test", reader="hive") == expected


def test_a_file_that_is_merged_again_still_shows_its_nan(skep, spark):
    folder = skep.folder / "foreign"
    write(spark.session.range(20).selectExpr("double(id) x"), folder, maxRecordsPerFile=10)
    compact(skep, folder)
    write(spark.session.sql("VALUES (1d), (double('NaN')) t(x)"), folder)

    compact(skep, folder)

    assert len(files_in(folder)) == 1
    assert summary(spark, f"orc.`{folder}`", "x > 100")["n"] == 1


@pytest.mark.parametrize("method", ["copy", "rewrite"])
def test_the_merged_statistics_answer_queries(skep, spark, every_type, method):
    folder = copy_of(every_type, skep)
    names = ["id", "flag", "tiny", "big", "single", "day"]
    totals = ["count(*)", "count(text)"]
    totals += [f"{function}({name})" for name in names for function in ("min", "max", "count")]
    expected = spark.session.read.orc(str(folder)).selectExpr(*totals).collect()

    compact(skep, folder, "--method", method)

    with (
        setting(spark, "spark.sql.sources.useV1SourceList", ""),
        setting(spark, "spark.sql.orc.aggregatePushdown", True),
    ):
        answer = spark.session.read.orc(str(folder)).selectExpr(*totals)
        assert "PushedAggregation: [COUNT(*)" in answer._jdf.queryExecution().toString()
        assert answer.collect() == expected


def test_times_of_other_zones_and_calendars_stay_the_same(skep, spark):
    source = skep.folder / "source"
    years = "VALUES ('0001'), ('1500'), ('1900'), ('1986'), ('2024'), ('9999') t(y)"
    rows = spark.session.sql(years).selectExpr(
        "date(y || '-07-01') d", "timestamp(y || '-07-01 02:30:00.123456') t"
    )
    for zone in ["America/Los_Angeles", "Asia/Kolkata"]:
        for proleptic in [False, True]:
            with java_zone(spark, zone):
                write(rows, source, maxRecordsPerFile=3, **{"orc.proleptic.gregorian": proleptic})

    def shown(folder):
        query = f"SELECT string(d) d, string(t) t FROM orc.`{folder}`"
        return spark.sql(f"{query} UNION ALL {query} WHERE t < '1950-01-01' ORDER BY d, t")

    expected = shown(source)
    for method in METHODS:
        folder = shutil.copytree(source, skep.folder / method)
        compact(skep, folder, "--method", method, "--verify")
        assert len(files_in(folder)) == 2, "one for each calendar"
        assert shown(folder) == expected


@pytest.mark.parametrize("codec", ["zlib", "snappy", "lz4", "zstd"])
def test_a_codec_recompresses_all_files(skep, spark, every_type, before, codec):
    folder = copy_of(every_type, skep)

    compact(skep, folder, "--codec", codec, "--verify")

    (merged,) = files_in(folder)
    assert merged.name.endswith(f".{codec}.orc")
    assert pyarrow.orc.ORCFile(merged).compression == codec.upper()
    assert summary(spark, f"orc.`{folder}`") == before["all"]


def write_ids(folder, count):
    folder.mkdir()
    paths = [folder / f"part-{i}.orc" for i in range(count)]
    for i, path in enumerate(paths):
        ids = pa.table({"id": range(i * 1000, (i + 1) * 1000), "s": [f"file {i}"] * 1000})
        pyarrow.orc.write_table(ids, path, compression="zlib")
    return paths


@pytest.mark.parametrize("method", METHODS)
def test_unreadable_files_are_named_and_left(skep, method):
    folder = skep.folder / "foreign"
    good = write_ids(folder, 10)
    expected = by_id(good)
    pyarrow.orc.write_table(expected[:0], folder / "no_rows.orc", compression="zlib")
    bad = {"empty.orc": b"", "magic.orc": b"ORC", "cut.orc": good[0].read_bytes()[:-20]}
    for name, content in bad.items():
        (folder / name).write_bytes(content)

    outcome = compact(skep, folder, "--method", method, status=5)

    assert {left["path"].rpartition("/")[2] for left in outcome.lines("left")} == set(bad)
    assert {name: (folder / name).read_bytes() for name in bad} == bad
    (merged,) = (path for path in files_in(folder) if path.name not in bad)
    assert by_id([merged]) == expected


@pytest.mark.parametrize("flags", ["--method auto", "--method copy --verify"])
def test_damage_within_a_stripe_is_found_by_decoding(skep, flags):
    folder = skep.folder / "foreign"
    first, damaged, last = write_ids(folder, 3)
    expected = by_id([first, last])
    content = b"ORC" + b"\xfe" * 100 + damaged.read_bytes()[103:]
    damaged.write_bytes(content)

    (left,) = compact(skep, folder, *flags.split(), status=5).lines("left")

    assert left["path"].endswith(damaged.name) and damaged.read_bytes() == content
    assert by_id(set(files_in(folder)) - {damaged}) == expected


@pytest.mark.parametrize("method", METHODS)
def test_copies_of_public_files_become_one_with_the_same_values(skep, public_data, method):
    sources = [path for path in sorted((public_data / "orc").glob("*.orc")) if path.stat().st_size]
    assert sources
    for source in sources:
        folder = skep.folder / source.stem
        folder.mkdir()
        for i in range(3):
            shutil.copy(source, folder / f"{i}.orc")

        compact(skep, folder, "--method", method, "--verify")

        (merged,) = files_in(folder)
        assert pyarrow.orc.ORCFile(merged).nrows == 3 * pyarrow.orc.ORCFile(source).nrows
        # pyarrow cannot read this one, whose rows are not structs.
        if source.name != "TestOrcFile.testTimestamp.orc":
            expected = pa.concat_tables([pyarrow.orc.read_table(source)] * 3)
            assert pyarrow.orc.read_table(merged).equals(expected), source.name
