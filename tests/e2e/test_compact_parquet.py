"""Merging Parquet files, judged by Spark, DuckDB and pyarrow."""

import shutil
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import unchanged

from tools import duck

METHODS = ["auto", "copy", "rewrite"]


def compact(skep, folder, *flags, status=0):
    return skep.run("compact", folder, "--min-age", "0s", "--json", *flags, status=status)


def data_files(folder):
    return sorted(folder.glob("[!._]*"))


def numbered(ids):
    return pa.table({"id": pa.array(ids, pa.int64()), "s": pa.array(map(str, ids), pa.string())})


def write_files(folder, tables, **options):
    folder.mkdir(exist_ok=True)
    first = len(data_files(folder))
    paths = [folder / f"part-{first + i:03}.parquet" for i in range(len(tables))]
    for path, table in zip(paths, tables, strict=True):
        pq.write_table(table, path, **options)
    return paths


def copies(source, folder):
    folder.mkdir()
    for i in range(3):
        shutil.copyfile(source, folder / f"{i}.parquet")
    return folder


def merged_copy(skep, folder, method):
    copy = shutil.copytree(folder, folder.with_name(f"{folder.name}-{method}"))
    compact(skep, copy, "--method", method, "--verify")
    return copy


def chunks(path):
    footer = pq.read_metadata(path)
    groups = map(footer.row_group, range(footer.num_row_groups))
    return [group.column(i) for group in groups for i in range(group.num_columns)]


def duckdb_rows(folder, where="true"):
    """As sorted text, like the next two, so that NaN equals NaN."""
    with duck.connect() as connection:
        files = f"read_parquet({duck.quote(folder / '[!._]*')})"
        query = f"SELECT entire::VARCHAR FROM {files} entire WHERE {where}"
        return sorted(connection.sql(query).fetchall())


def spark_rows(spark, folder, where="true"):
    rows = spark.session.read.parquet(str(folder)).where(where).selectExpr("to_json(struct(*)) j")
    return sorted(rows.toArrow()["j"].to_pylist())


def pyarrow_rows(folder):
    rows = []
    for path in data_files(folder):
        options = {"coerce_int96_timestamp_unit": "us", "page_checksum_verification": True}
        table = pq.ParquetFile(path, **options).read()
        # Python's own times end at the year 9999.
        columns = (c.cast("int64") if pa.types.is_timestamp(c.type) else c for c in table.columns)
        rows += map(repr, zip(*(column.to_pylist() for column in columns), strict=True))
    return sorted(rows)


@pytest.mark.parametrize("method", METHODS)
def test_unreadable_files_are_named_and_left(skep, method):
    folder = skep.folder / "foreign"
    tables = [numbered(range(i * 10, i * 10 + 10)) for i in range(10)]
    good = write_files(folder, [*tables, numbered([])])[0].read_bytes()
    damaged = {
        "empty.parquet": b"",
        "magic.parquet": b"PAR1",
        "cut.parquet": good[:-30],
        "absurd.parquet": good[:-8] + struct.pack("<I", 4_000_000_000) + b"PAR1",
    }
    for name, content in damaged.items():
        (folder / name).write_bytes(content)

    outcome = compact(skep, folder, "--method", method, status=5)

    left = outcome.lines("left")
    assert {file["path"].split("/")[-1] for file in left} == set(damaged)
    assert all(file["unreadable"] for file in left)
    assert {name: (folder / name).read_bytes() for name in damaged} == damaged
    (merged,) = (path for path in data_files(folder) if path.name not in damaged)
    assert pq.read_table(merged) == numbered(range(100))


@pytest.mark.parametrize("flags", [["--method", "auto"], ["--method", "copy", "--verify"]])
def test_a_damaged_page_is_not_merged_with_sound_ones(skep, flags):
    folder = skep.folder / "foreign"
    tables = [numbered(range(i, i + 100)) for i in (0, 900, 100)]
    damaged = write_files(folder, tables, write_page_checksum=True, compression="none")[1]
    content = bytearray(damaged.read_bytes())
    content[200] ^= 1
    damaged.write_bytes(content)

    (left,) = compact(skep, folder, *flags, status=5).lines("left")

    assert left["path"].endswith(damaged.name)
    assert damaged.read_bytes() == content
    (merged,) = set(data_files(folder)) - {damaged}
    assert pq.read_table(merged) == numbered(range(200))


def test_filters_find_the_same_rows_through_page_indexes_and_bloom_filters(skep, spark):
    folder = skep.folder / "indexed"
    # One file is large enough for auto to copy. Some lists are longer than a page.
    columns = [
        "id",
        "concat('k', id * 7919 % 200003) key",
        "if(id % 11 = 0, null, concat('c', id div 500 * 2)) kind",
        "if(id = 4321, double('NaN'), id / 8) score",
        "sequence(id, id + if(id % 1000 = 7, 3000, id % 3)) items",
    ]
    options = {
        "parquet.page.row.count.limit": "500",
        "parquet.bloom.filter.enabled#key": "true",
        "parquet.bloom.filter.expected.ndv#key": "100000",
        "parquet.enable.dictionary#key": "false",
    }
    for first, end, files in [(0, 6000, 4), (6000, 106_000, 1), (106_000, 109_000, 3)]:
        rows = spark.session.range(first, end, numPartitions=files).selectExpr(*columns)
        rows.write.options(**options).parquet(str(folder), mode="append")
    filters = [
        "id BETWEEN 1490 AND 2010 OR id BETWEEN 105990 AND 108010",
        f"key = 'k{108_007 * 7919 % 200_003}'",
        "kind = 'c8'",
        "kind IS NULL AND id > 108000",
        "score > 13620",
    ]

    def answers(folder):
        return [(spark_rows(spark, folder, f), duckdb_rows(folder, f)) for f in filters]

    before = answers(folder)
    assert all(by_spark and by_duckdb for by_spark, by_duckdb in before)
    for method in METHODS:
        copy = merged_copy(skep, folder, method)
        (merged,) = data_files(copy)
        assert answers(copy) == before, method
        assert all(chunk.has_offset_index for chunk in chunks(merged))
        assert all(c.has_column_index for c in chunks(merged) if c.path_in_schema != "score")
        with duck.connect() as connection:
            probe = "SELECT bloom_filter_excludes FROM parquet_bloom_probe(?, 'key', 'k5x')"
            assert set(connection.execute(probe, [str(merged)]).fetchall()) == {(True,)}
        groups = pq.read_metadata(merged).num_row_groups
        assert groups in {"auto": (2, 3), "copy": (8,), "rewrite": (1,)}[method]


def test_pages_that_are_kept_as_they_were_mix_with_rewritten_ones(skep, spark):
    folder = skep.folder / "kept"
    ids = iter(range(100_000))

    def rows(count):
        some = [next(ids) for _ in range(count)]
        text = [None if i % 7 == 0 else f"{i * 7919:020}" for i in some]
        return pa.table({"id": some, "text": text, "items": [[i, None, -i][: i % 4] for i in some]})

    # Only the files with no options, and 5,000 rows, have pages to keep.
    for count, options in [
        (5000, {}),
        (10, {}),
        (5000, {}),
        (5000, {"data_page_version": "2.0"}),
        (5000, {"data_page_size": 20_000}),
        (5000, {"compression": "zstd"}),
        (5000, {}),
        (5000, {}),
    ]:
        write_files(folder, [rows(count)], use_dictionary=False, write_page_index=True, **options)
    first = data_files(folder)[0]
    end = chunks(first)[1].data_page_offset + chunks(first)[1].total_compressed_size
    page_end = first.read_bytes()[end - 4000 : end]
    filters = ["true", "id BETWEEN 4990 AND 5020", f"text = '{30_011 * 7919:020}'", "text IS NULL"]

    def answers():
        return [(spark_rows(spark, folder, f), duckdb_rows(folder, f)) for f in filters]

    before, table = answers(), pq.read_table(folder)

    compact(skep, folder)

    (merged,) = data_files(folder)
    assert page_end in merged.read_bytes()
    assert pq.read_table(merged, page_checksum_verification=True) == table
    assert answers() == before


def test_no_bloom_filter_is_built_that_duckdb_would_misread(skep):
    folder = skep.folder / "mixed"
    folder.mkdir()
    with duck.connect() as connection:
        # DuckDB writes a filter only where values repeat.
        for name, seed in (("a", "range % 4"), ("b", "range")):
            rows = f"SELECT md5(({seed})::VARCHAR) AS s, unhex(s) AS b, unhex(s[1]) AS few"
            rows += " FROM range(500)"
            connection.execute(f"COPY ({rows}) TO {duck.quote(folder / f'{name}.parquet')}")
    before = duckdb_rows(folder, "b = unhex(md5('77'))")
    assert len(before) == 1

    compact(skep, folder)

    (merged,) = data_files(folder)
    assert duckdb_rows(folder, "b = unhex(md5('77'))") == before
    with duck.connect() as connection:
        query = "SELECT path_in_schema FROM parquet_metadata(?) WHERE bloom_filter_offset > 0"
        assert connection.execute(query, [str(merged)]).fetchall() == [("s",)]


def test_a_half_float_nan_is_still_found_above_every_number(skep):
    folder = skep.folder / "halves"
    one_nan_two = pa.array([0x3C00, 0x7E00, 0x4000], pa.uint16()).view(pa.float16())
    write_files(folder, [pa.table({"x": one_nan_two})] * 2, write_statistics=False)
    before = duckdb_rows(folder, "x > 5")
    assert len(before) == 2

    compact(skep, folder)

    assert len(data_files(folder)) == 1
    assert duckdb_rows(folder, "x > 5") == before


def test_int96_times_of_different_writers_and_zones_stay_as_each_reader_saw_them(skep, spark):
    folder = skep.folder / "times"
    times = ["0001-01-01 00:00:00", "1582-10-04 12:00:00", "1899-12-31 23:59:59.999999"]
    times += ["1988-07-01 00:00:00", "9999-12-31 23:59:59.999999"]
    select = "SELECT timestamp(t) t FROM VALUES " + ", ".join(f"('{t}')" for t in times) + " v(t)"
    writers = [("Asia/Shanghai", "LEGACY"), ("America/Los_Angeles", "LEGACY"), ("UTC", "CORRECTED")]
    for zone, calendar in writers:
        session = spark.session.newSession()
        session.conf.set("spark.sql.session.timeZone", zone)
        session.conf.set("spark.sql.parquet.outputTimestampType", "INT96")
        session.conf.set("spark.sql.parquet.int96RebaseModeInWrite", calendar)
        session.sql(select).coalesce(1).write.parquet(str(folder), "append")
        session.sql(select).coalesce(1).write.parquet(str(folder), "append")
    by_arrow = pa.table({"t": pa.array(times).cast(pa.timestamp("us"))})
    write_files(folder, [by_arrow] * 2, use_deprecated_int96_timestamps=True, store_schema=False)

    def answers(folder):
        spark.attach("under_test", "(t TIMESTAMP) STORED AS PARQUET", folder)
        by_hive = spark.sql("SELECT string(t) FROM under_test ORDER BY 1", reader="hive")
        return by_hive, spark_rows(spark, folder), duckdb_rows(folder), pyarrow_rows(folder)

    before = answers(folder)
    assert [len(rows) for rows in before] == [8 * len(times)] * 4
    for method in METHODS:
        copy = merged_copy(skep, folder, method)
        assert len(data_files(copy)) == len(writers) + 1
        assert answers(copy) == before, method


def test_rewriting_keeps_the_bits_of_every_float(skep):
    folder = skep.folder / "foreign"
    patterns = [0, 1 << 63, 0x7FF8 << 48, (0x7FF8 << 48) + 1, 0xFFF8 << 48, 0x7FF0 << 48, 1] * 500
    write_files(folder, [pa.table({"x": pa.array(patterns, pa.uint64()).view(pa.float64())})] * 2)

    compact(skep, folder, "--method", "rewrite")

    (merged,) = data_files(folder)
    assert chunks(merged)[0].has_dictionary_page
    assert pq.read_table(merged)["x"].combine_chunks().view(pa.uint64()).to_pylist() == patterns * 2


def test_files_of_different_schemas_are_merged_apart(skep):
    folder = skep.folder / "foreign"
    old = numbered(range(5))
    variants = [old, old.select(["s", "id"]), old.append_column("extra", old["id"])]
    write_files(folder, variants * 2)

    compact(skep, folder)

    merged = {tuple(t.column_names): t for t in map(pq.read_table, data_files(folder))}
    assert merged == {tuple(t.column_names): pa.concat_tables([t, t]) for t in variants}


def test_a_codec_recompresses_once_and_every_reader_follows(skep, spark):
    folder = skep.folder / "foreign"
    for i, codec in enumerate(["none", "snappy", "gzip", "zstd"]):
        write_files(folder, [numbered(range(i * 50, i * 50 + 50))], compression=codec)
    before = spark_rows(spark, folder), duckdb_rows(folder)

    names = {"zstd": "ZSTD", "gzip": "GZIP", "lz4": "LZ4_RAW", "none": "UNCOMPRESSED"}
    for codec, name in {**names, "snappy": "SNAPPY"}.items():
        compact(skep, folder, "--codec", codec, "--verify")

        (merged,) = data_files(folder)
        with duck.connect() as connection:
            query = "SELECT DISTINCT compression FROM parquet_metadata(?)"
            assert connection.execute(query, [str(merged)]).fetchall() == [(name,)]
        assert pq.read_table(merged) == numbered(range(200))
        assert (spark_rows(spark, folder), duckdb_rows(folder)) == before
        with unchanged(folder):
            compact(skep, folder, "--codec", codec)


@pytest.mark.parametrize("method", METHODS)
def test_copies_of_public_files_become_one_with_the_same_values(skep, public_data, method):
    sources = sorted((public_data / "parquet").glob("*.parquet"))
    assert sources
    for source in sources:
        folder = copies(source, skep.folder / source.stem)
        # DuckDB lacks Hadoop's LZ4.
        readers = [pyarrow_rows] if "hadoop_lz4" in source.name else [pyarrow_rows, duckdb_rows]
        before = [read(folder) for read in readers]

        compact(skep, folder, "--method", method, "--verify")

        assert len(data_files(folder)) == 1, source.name
        assert [read(folder) for read in readers] == before, source.name


@pytest.mark.parametrize(
    ("name", "where"),
    [
        ("alltypes_tiny_pages", "id BETWEEN 100 AND 120 AND string_col = '3'"),
        ("dict-page-offset-zero", "l_partkey = 1552"),
        ("alltypes_dictionary", "int_col = 1"),
        ("data_index_bloom_encoding_stats", "String = 'dog'"),
    ],
)
def test_filters_agree_however_a_writer_points_at_its_dictionary(
    skep, spark, public_data, name, where
):
    folder = copies(public_data / "parquet" / f"{name}.parquet", skep.folder / name)
    before = spark_rows(spark, folder, where), duckdb_rows(folder, where)
    assert len(before[0]) == len(before[1]) > 0
    for method in ["copy", "rewrite"]:
        copy = merged_copy(skep, folder, method)
        assert len(data_files(copy)) == 1
        assert (spark_rows(spark, copy, where), duckdb_rows(copy, where)) == before, method


def test_encrypted_files_are_left_alone(skep, public_data):
    source = public_data / "parquet" / "encrypt_columns_plaintext_footer.parquet.encrypted"
    folder = copies(source, skep.folder / "foreign")
    with unchanged(folder):
        left = compact(skep, folder, status=5).lines("left")
    assert len(left) == 3 and all("encrypted" in file["reason"] for file in left)


def write_as(path, writer, columns, **options):
    """A file of pyarrow's that names another writer."""
    table = pa.table(columns)
    pq.write_table(table, path, store_schema=False, **options)
    data = path.read_bytes()
    own = pq.read_metadata(path).created_by.encode()
    before, _, after = data[:-8].rpartition(bytes([len(own)]) + own)
    length = int.from_bytes(data[-8:-4], "little") + len(writer) - len(own)
    footer_end = length.to_bytes(4, "little") + b"PAR1"
    path.write_bytes(before + bytes([len(writer)]) + writer.encode() + after + footer_end)


@pytest.mark.parametrize(
    ("first", "second", "has_int96", "files"),
    [
        ("parquet-mr version 1.10.1 (build a)", "parquet-mr version 1.15.2 (build b)", True, 1),
        ("parquet-mr version 1.12.2 (build a)", "parquet-cpp-arrow version 14.0.1", False, 1),
        # Hive shifts the times of parquet-mr alone.
        ("parquet-mr version 1.12.2 (build a)", "parquet-cpp-arrow version 14.0.1", True, 2),
        # Readers distrust the statistics of the first.
        ("parquet-mr version 1.6.0 (build a)", "parquet-mr version 1.12.2 (build b)", False, 2),
        ("parquet-mr version 1.8.1 (build a)", "parquet-mr version 1.12.2 (build b)", False, 2),
        ("parquet-mr version 1.10.99.7.1.7 (build a)", "parquet-mr version 1.10.1", False, 2),
        ("impala version 3.4.0", "impala version 4.0.0", False, 2),
    ],
)
def test_writers_go_together_only_where_no_reader_tells_them_apart(
    first, second, has_int96, files, skep
):
    folder = skep.folder / "t"
    folder.mkdir()
    for i, writer in enumerate([first, second] * 2):
        columns = {"id": [i], "at": pa.array([i], pa.timestamp("us"))}
        write_as(
            folder / f"{i}.parquet", writer, columns, use_deprecated_int96_timestamps=has_int96
        )
    report = skep.run("inspect", folder, "--json")
    assert ["writer" in line["reason"] for line in report.lines("apart")] == [True] * (files - 1)
    skep.run("compact", folder, "--verify")
    merged = sorted(folder.glob("*.parquet"))
    assert {pq.read_metadata(path).created_by for path in merged} == set([first, second][:files])
    assert sorted(pq.read_table(merged)["id"].to_pylist()) == [0, 1, 2, 3]


def test_files_of_duckdb_and_of_arrow_become_one(skep):
    folder = skep.folder / "t"
    folder.mkdir()
    rows = pa.table({"id": [1], "n": pa.array([2], pa.int32()), "s": ["é"]})
    pq.write_table(rows, folder / "b.parquet", store_schema=False)
    with duck.connect() as connection:
        connection.from_arrow(rows).write_parquet(str(folder / "a.parquet"))
    compact(skep, folder, "--verify")
    assert pq.read_table(*data_files(folder)).to_pylist() == 2 * rows.to_pylist()
