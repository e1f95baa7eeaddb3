"""Every type reads back as it went in, by readers that skep did not write."""

import json
import math
import struct
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from support import Skep

from tools import duck
from tools.spark import ZONE


def same(*values):
    return [(json.dumps(value), value) for value in values]


def decimals(*texts):
    return [(text, Decimal(text)) for text in texts]


def dates(*texts):
    return [(f'"{text}"', date.fromisoformat(text)) for text in texts]


def instants(*texts):
    return [(f'"{text}"', datetime.fromisoformat(text)) for text in texts]


def single(number):
    return struct.unpack("f", struct.pack("f", number))[0]


NOT_FINITE = [('"NaN"', math.nan), ('"Infinity"', math.inf), ('"-Infinity"', -math.inf)]

# For each column: its type, and pairs of JSON text and the value that it stands for.
COLUMNS = {
    "c_boolean": ("BOOLEAN", same(True, False)),
    "c_tinyint": ("TINYINT", same(-128, 127, 0)),
    "c_smallint": ("SMALLINT", same(-32768, 32767)),
    "c_int": ("INT", same(-(2**31), 2**31 - 1)),
    "c_bigint": ("BIGINT", same(-(2**63), 2**63 - 1, 2**53 + 1)),
    "c_float": (
        "FLOAT",
        [(text, single(float(text))) for text in ("0.1", "3.4028235e38", "1.4e-45", "-0.0")]
        + NOT_FINITE,
    ),
    "c_double": ("DOUBLE", same(0.1, 1.7976931348623157e308, 5e-324, -0.0) + NOT_FINITE),
    "c_decimal9": ("DECIMAL(9,2)", decimals("9999999.99", "-9999999.99", "0.01", "-1.28")),
    "c_decimal18": ("DECIMAL(18,0)", decimals("999999999999999999", "-999999999999999999")),
    "c_decimal38": (
        "DECIMAL(38,10)",
        decimals(f"{'9' * 28}.{'9' * 10}", f"-{'9' * 28}.{'9' * 10}", "0.0000000001"),
    ),
    "c_string": (
        "STRING",
        [*same("", " a ", 'q"\\/\n\t\0', "中文🐝", "null", "x" * 100_000), ('"é🐝"', "é🐝")],
    ),
    "c_varchar": ("VARCHAR(3)", same("中文字", "a", "")),
    "c_char": ("CHAR(3)", same("abc", "中文字")),
    "c_binary": ("BINARY", [('"AP+A"', b"\x00\xff\x80"), ('""', b"")]),
    "c_date": (
        "DATE",
        dates("2024-02-29", "1970-01-01", "1969-12-31", "1582-10-15", "9999-12-31"),
    ),
    "c_timestamp": (
        "TIMESTAMP",
        [
            *instants(
                "2024-02-29T23:59:59.123456Z",
                "1970-01-01T00:00:00Z",
                "1969-12-31T23:59:59.999999Z",
                "1930-06-01T12:00:00.5-03:30",
                "2262-04-12T00:00:00Z",
                "9999-12-31T23:59:59.999999+08:00",
            ),
            # With no offset a time is in --timezone, which had summer time in 1988.
            ('"2024-01-05 03:04:05"', datetime(2024, 1, 4, 19, 4, 5)),
            ('"1988-07-01 12:00:00"', datetime(1988, 7, 1, 3)),
        ],
    ),
    "c_array": ("ARRAY<INT>", same([1, None, 3], [], [None])),
    "c_map": ("MAP<STRING, INT>", same({"a": 1, "b": None}, {}, {"": 0})),
    "c_int_keys": ("MAP<INT, STRING>", [('{"-1": "a", "2": "b"}', {-1: "a", 2: "b"})]),
    "c_struct": (
        "STRUCT<a: INT, b: STRING>",
        [*same({"a": 1, "b": "x"}, {"a": None, "b": None}), ('{"B": "y"}', {"a": None, "b": "y"})],
    ),
    "c_arrays": ("ARRAY<ARRAY<STRING>>", same([["a", None], [], None, ["b"]])),
    "c_one_field": ("ARRAY<STRUCT<x: INT>>", same([{"x": 1}, None, {"x": None}])),
    "c_deep": (
        "MAP<STRING, ARRAY<STRUCT<t: TIMESTAMP, d: DECIMAL(5,2), day: DATE>>>",
        [
            (
                '{"k": [{"t": "1969-07-20T20:17:40.5Z", "d": -1.25, "day": "1969-07-20"}],'
                ' "none": null}',
                {
                    "k": [
                        {
                            "t": datetime(1969, 7, 20, 20, 17, 40, 500000),
                            "d": Decimal("-1.25"),
                            "day": date(1969, 7, 20),
                        }
                    ],
                    "none": None,
                },
            )
        ],
    ),
}
ROWS = 1 + max(len(values) for _, values in COLUMNS.values())
DEFINITION = f"(id INT, {', '.join(f'{name} {kind}' for name, (kind, _) in COLUMNS.items())})"


def cells(name):
    """The column's pairs, and NULL in the remaining rows."""
    values = COLUMNS[name][1]
    return values + [("null", None)] * (ROWS - len(values))


LINES = [
    f'{{"id": {row}, {", ".join(f'"{name}": {cells(name)[row][0]}' for name in COLUMNS)}}}'
    for row in range(ROWS)
]


def comparable(value):
    """Makes NaN equal NaN, tells the zeros apart, and puts all times in UTC."""
    match value:
        case float():
            return repr(value)
        case datetime() if value.tzinfo:
            return value.astimezone(UTC).replace(tzinfo=None)
        case list():
            return [comparable(item) for item in value]
        case dict():
            return {key: comparable(item) for key, item in value.items()}
    return value


def read(reader, table, spark):
    """The table's columns, with the rows in the order of `id`."""
    if reader == "duckdb":
        with duck.connect() as connection:
            rows = connection.sql(f"FROM {duck.scan(table.path)}").to_arrow_table()
    else:
        spark.attach("under_test", table.definition, table.path)
        plan = spark.sql("EXPLAIN SELECT * FROM under_test", reader)[0][0].as_py()
        assert ("Scan hive" in plan) == (reader == "hive"), plan
        rows = spark.sql("SELECT * FROM under_test", reader)
    return comparable(rows.sort_by("id").to_pydict(maps_as_pydicts="strict"))


def assert_holds_the_input(columns):
    for name in COLUMNS:
        assert columns[name] == comparable([value for _, value in cells(name)]), name


@pytest.fixture(scope="module")
def all_types(tmp_path_factory, fault_shim):
    table = Skep(tmp_path_factory.mktemp("types"), fault_shim).create(DEFINITION)
    table.append(LINES, "--timezone", ZONE)
    return table


@pytest.mark.parametrize("reader", ["duckdb", "native", "hive"])
def test_every_type_reads_as_it_was_appended(reader, all_types, spark):
    assert_holds_the_input(read(reader, all_types, spark))


def test_every_type_reads_as_it_was_ingested(skep, topic):
    table = skep.create(DEFINITION)
    topic.produce(LINES)
    table.ingest(topic, "--timezone", ZONE)
    assert_holds_the_input(read("duckdb", table, None))


def test_what_cat_prints_appends_to_the_same_values(skep, all_types):
    printed = all_types.skep.run("cat", all_types.name).stdout
    assert len(printed.split("\n")) == ROWS + 1
    copy = skep.create(DEFINITION)
    skep.run("append", copy.name, "-", stdin=printed)
    assert_holds_the_input(read("duckdb", copy, None))


def test_old_dates_and_padded_text_read_as_if_spark_had_written_them(skep, spark, tmp_path):
    """Readers disagree on these, so the measure is each one's reading of Spark's own file."""
    table = skep.create("(id INT, d DATE, t TIMESTAMP, c CHAR(4))")
    days = ["0001-01-05", "1500-01-01", "1582-10-04", "1899-12-31"]
    lines = [
        json.dumps({"id": i, "d": day, "t": f"{day} 12:00:00", "c": "ab"[:i]})
        for i, day in enumerate(days)
    ]
    table.append(lines, "--timezone", ZONE)

    by_spark = table.sibling("by_spark")
    by_spark.path = tmp_path / "by_spark"
    by_spark.path.mkdir()
    spark.attach("by_spark", by_spark.definition, by_spark.path)
    values = ", ".join(
        f"({i}, DATE '{day}', TIMESTAMP '{day} 12:00:00', '{'ab'[:i]}')"
        for i, day in enumerate(days)
    )
    spark.sql(f"INSERT INTO by_spark VALUES {values}")
    for reader in ("duckdb", "native", "hive"):
        assert read(reader, table, spark) == read(reader, by_spark, spark), reader


@pytest.mark.parametrize("reader", ["native", "hive"])
def test_many_rows_read_the_same_whichever_encoding_a_column_gets(reader, skep, spark):
    rows = 60_000
    table = skep.create("(id BIGINT, few STRING, many STRING, late STRING, holes INT, t TIMESTAMP)")
    table.append(
        json.dumps(
            {
                "id": i,
                "few": f"v{i % 5}",
                "many": f"{i * 2654435761 % 2**32:08x}",
                "late": "same" if i < rows // 2 else f"{i:0100}",
                "holes": i if i % 7 == 0 else None,
                "t": datetime.fromtimestamp(i * 1000, UTC).isoformat(),
            }
        )
        for i in range(rows)
    )
    spark.attach("under_test", table.definition, table.path)
    right = (
        "few = concat('v', id % 5) AND many = format_string('%08x', id * 2654435761 % 4294967296)"
        f" AND late = if(id < {rows // 2}, 'same', format_string('%0100d', id))"
        " AND holes <=> if(id % 7 = 0, id, NULL) AND unix_seconds(t) = id * 1000"
    )
    counts = spark.sql(f"SELECT count(*) a, count_if({right}) b FROM under_test", reader)
    assert counts.to_pylist() == [{"a": rows, "b": rows}]
    found = spark.sql("SELECT id FROM under_test WHERE holes = 49000 AND few = 'v0'", reader)
    assert found.to_pylist() == [{"id": 49000}]
