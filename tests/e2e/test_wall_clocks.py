"""TIMESTAMP_NTZ is a wall clock: no zone moves it, on its way in or out."""

import json

import pytest

# In Los Angeles the second does not exist, and the third does twice.
CLOCKS = [
    "1500-03-01 00:00:00",
    "2024-03-10 02:30:00",
    "2024-11-03 01:30:00.25",
    "1969-12-31 23:59:58.999999",
]
LINES = [json.dumps({"id": i, "at": at, "all": [at]}) for i, at in enumerate(CLOCKS)]
COLUMNS = "(id INT, at TIMESTAMP_NTZ, `all` ARRAY<TIMESTAMP_NTZ>)"
AS_TEXT = "string(at) a, string(`all`[0]) b"


@pytest.mark.parametrize("kind", ["parquet", "orc"])
def test_spark_reads_what_skep_wrote(kind, skep, spark):
    table = skep.create(COLUMNS, stored_as=kind)
    for line in LINES:
        table.append([line], "--timezone", "America/Los_Angeles")
    table.run("compact", "--verify")
    found = spark.sql(f"SELECT {AS_TEXT}, typeof(at) t FROM {kind}.`{table.path}` ORDER BY id")
    assert found.to_pylist() == [{"a": at, "b": at, "t": "timestamp_ntz"} for at in CLOCKS]


@pytest.mark.parametrize("kind", ["parquet", "orc", "textfile"])
def test_it_comes_back_as_it_went_in_whatever_the_zones(kind, skep):
    table, copy = (skep.create(COLUMNS, name, stored_as=kind) for name in ("t", "copy"))
    table.append(LINES, "--timezone", "America/Los_Angeles")
    table.run("config", "timezone=Asia/Kathmandu")
    copy.append(skep.run("cat", table.name).stdout.splitlines())
    skep.sql("SET TIME ZONE 'Asia/Tokyo'; INSERT INTO copy SELECT * FROM t")
    copy.run("append", table.name)
    found = skep.select(f"SELECT {AS_TEXT} FROM copy ORDER BY id")
    assert found == [(at, at) for at in CLOCKS for _ in range(3)]


def test_an_instant_becomes_what_the_clocks_of_the_zone_show(skep):
    table = skep.create(COLUMNS)
    table.append(['{"id": 1, "at": "2024-01-05T10:00:00+08:00"}'], "--timezone", "Asia/Tokyo")
    assert table.cat()[0]["at"] == "2024-01-05T11:00:00"
