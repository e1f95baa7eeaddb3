"""--time-format for all columns and for one, and epoch numbers in the wrong unit."""

import json
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SECONDS = 1_767_607_200
MOMENT = "2026-01-05T10:00:00Z"
UNITS = {"epoch_s": 1, "epoch_ms": 10**3, "epoch_us": 10**6, "epoch_ns": 10**9}

DEFINITION = "(id INT, made TIMESTAMP, seen TIMESTAMP, due DATE, paid DATE) PARTITIONED BY (d DATE)"
RECORD = {
    "id": 1,
    "made": SECONDS * 1000,
    "seen": SECONDS,
    "due": 20458,
    "paid": "05.01.26",
    "d": -1,
}
FORMATS = ["epoch_s", "made=epoch_ms", "DUE=epoch_day", "paid=dd.MM.yy", "d=epoch_day"]
ROW = {"id": 1, "made": MOMENT, "seen": MOMENT, "due": "2026-01-05", "paid": "2026-01-05"}
ROW["d"] = "1969-12-31"


def flags(*formats):
    return [word for each in formats for word in ("--time-format", each)]


@pytest.fixture
def table(skep):
    return skep.create("(id INT, ts TIMESTAMP)")


@pytest.mark.parametrize("extension", ["json", "csv", "parquet"])
def test_each_column_has_its_format(extension, skep):
    source = skep.folder / f"in.{extension}"
    if extension == "parquet":
        pq.write_table(pa.Table.from_pylist([RECORD]), source)
    else:
        lines = f"{','.join(RECORD)}\n{','.join(map(str, RECORD.values()))}"
        source.write_text(lines if extension == "csv" else json.dumps(RECORD))
    table = skep.create(DEFINITION)
    table.run("append", source, *flags(*FORMATS), "--timezone", "America/Lima")
    assert table.cat() == [ROW]
    assert table.query("epoch(made), due") == [(SECONDS, date(2026, 1, 5))]


@pytest.mark.parametrize("kind", ["json", "text"])
def test_ingest_remembers_each_columns_format(kind, skep, topic):
    def produce(**changes):
        record = RECORD | changes
        topic.produce(
            [json.dumps(record) if kind == "json" else "\1".join(map(str, record.values()))]
        )

    table = skep.create(DEFINITION)
    produce()
    table.ingest(topic, "--input-format", kind, *flags(*FORMATS))
    produce(id=2, made=SECONDS * 10**6)
    table.ingest(topic, *flags("made=epoch_us")).says("--time-format due=epoch_day")
    assert table.cat() == [ROW, ROW | {"id": 2}]


def test_formats_reach_into_columns_and_the_sources_of_keys(skep):
    table = skep.create(
        "(id INT, s STRUCT<a: TIMESTAMP, b: DATE>, l ARRAY<DATE>) PARTITIONED BY (dt STRING)"
    )
    record = {"id": 1, "s": {"a": SECONDS, "b": 1}, "l": [2], "day": 20458}
    formats = flags("s=epoch_s", "s.b=epoch_day", "l=epoch_day", "day=epoch_day")
    table.append(
        [json.dumps(record)], *formats, "--derive", "dt={day:yyyyMMdd}", "--timezone=-08:00"
    )
    assert table.cat() == [
        {"id": 1, "s": {"a": MOMENT, "b": "1970-01-02"}, "l": ["1970-01-03"], "dt": "20260105"}
    ]


def test_a_columns_format_gives_a_new_table_its_type(skep):
    formats = flags("made=epoch_ms", "due=epoch_day", "paid=dd.MM.yy")
    assert skep.run("append", "out/new", "-", *formats, stdin=json.dumps(RECORD)).stderr == ""
    assert json.loads(skep.run("cat", "out/new").stdout) == ROW | {"seen": SECONDS, "d": -1}


@pytest.mark.parametrize(
    ("formats", "phrase"),
    [
        (["tz=epoch_s"], 'did you mean "ts"'),
        (["id=epoch_s"], "no DATE or TIMESTAMP"),
        (["ts=epoch_s", "TS=epoch_ms"], "twice"),
        (["epoch_s", "epoch_ms"], "twice"),
        (["ts=epoch_days"], "epoch_day"),
    ],
)
def test_a_format_that_cannot_apply_is_refused(formats, phrase, table):
    table.append(['{"id": 1}'], *flags(*formats), status=2).says(phrase)


@pytest.mark.parametrize("meant", UNITS)
def test_a_number_in_another_unit_is_bad_and_the_hint_names_it(meant, table):
    lines = [json.dumps({"id": 1, "ts": SECONDS * UNITS[meant]})]
    for given in [*UNITS.keys() - {meant}, "epoch_day"]:
        table.append(lines, *flags(given), status=1).says(f"--time-format {meant};", f"ts={meant}")
    table.append(lines, *flags(meant))
    assert table.cat() == [{"id": 1, "ts": MOMENT}]


@pytest.mark.parametrize(
    ("number", "given", "meant"),
    [
        (-157_770_001, "epoch_ms", "epoch_s"),
        (20 * 86_400_000, "epoch_ms", "epoch_s"),
        (20 * 86_400_000_000, "epoch_us", "epoch_ms"),
        (189_302_400_000, "epoch_s", "epoch_ms"),
        (20458, "epoch_ms", "epoch_day"),
    ],
)
def test_so_is_one_that_a_key_is_derived_from(number, given, meant, skep):
    table = skep.create("(id INT, n BIGINT) PARTITIONED BY (dt STRING)")
    derive = ["--derive", "dt={n:yyyy}", *flags(f"n={given}")]
    table.append([json.dumps({"id": 1, "n": number})], *derive, status=1).says(f"n={meant}")


def test_real_early_and_late_times_load(table):
    day = 86_400_000
    numbers = [-62_135_596_800_000, -14_182_940_000, -day, -1, 0, 1000, day, 60 * day + 1]
    numbers += [4_102_444_800_000, 253_402_300_799_000]
    lines = [json.dumps({"id": i, "ts": number}) for i, number in enumerate(numbers)]
    table.append(lines, *flags("epoch_ms"))
    assert table.query("epoch_ms(ts)", "ORDER BY id") == [(number,) for number in numbers]

    table.overwrite([json.dumps({"id": 1, "ts": SECONDS})], *flags("ts=epoch_ms:any"))
    assert table.cat() == [{"id": 1, "ts": "1970-01-21T11:00:07.2Z"}]
