"""Records in the envelopes of Kafka Connect, Debezium, Canal and Maxwell."""

import base64
import io
import json
import subprocess
from collections import defaultdict
from datetime import date, datetime
from decimal import Decimal
from hashlib import md5
from pathlib import Path
from uuid import UUID

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from registry import Registry
from support import jsonl
from test_avro import framed, record

import skep as package
from tools import jars
from tools.jars import Artifact
from tools.servers.server import java

CHANGES = ["--column", "op=@op", "--column", "changed=@change_time"]
CHANGED = datetime(2026, 1, 5, 10, 0, 0, 500_000)
CHANGED_MS = 1_767_607_200_500
STOCK = "(id BIGINT, item STRING, op STRING, changed TIMESTAMP)"
ORDER = """(id BIGINT, item STRING, note STRING, raw BINARY, price DECIMAL(10,2), due DATE,
    opens STRING, made TIMESTAMP, lines ARRAY<STRUCT<cost: DECIMAL(6,3)>>,
    fees MAP<STRING, DECIMAL(5,2)>, steps MAP<INT, DATE>)"""


@pytest.fixture(scope="module")
def converted():
    """By name, the records that ConnectRecords.java makes."""
    libraries = jars.resolve(
        "connect",
        Artifact("org.apache.kafka:connect-json:4.2.1"),
        Artifact("io.debezium:debezium-core:3.0.8.Final"),
        Artifact("org.slf4j:slf4j-nop:1.7.36"),
    )
    command = java(libraries, str(Path(__file__).with_name("ConnectRecords.java")))
    found = defaultdict(list)
    for line in subprocess.check_output(command, encoding="utf-8").splitlines():
        name, _, text = line.partition(" ")
        found[name].append(text)
    return dict(found)


@pytest.fixture(params=["append", "overwrite", "ingest"])
def load(request):
    """Gives records to a table by each command that takes them."""

    def run(table, lines, *flags, **options):
        if request.param != "ingest":
            return getattr(table, request.param)(lines, *flags, **options)
        topic = request.getfixturevalue("new_topic")()
        topic.produce(None if line == "null" else line for line in lines)
        return table.ingest(topic, *flags, **options)

    return run


pytestmark = pytest.mark.xdist_group("servers")


def canal(kind, *rows, **more):
    head = {"id": 7, "database": "shop", "table": "stock", "type": kind, "isDdl": False}
    return json.dumps(head | {"es": CHANGED_MS, "ts": 5, "data": list(rows) or None} | more)


def maxwell(kind, row):
    head = {"database": "shop", "table": "stock", "type": kind, "ts": CHANGED_MS // 1000}
    return json.dumps(head | {"data": row})


def debezium(op, before=None, after=None):
    return json.dumps({"before": before, "after": after, "source": {"ts_ms": CHANGED_MS}, "op": op})


@pytest.mark.parametrize("name", ["connect", "connect-numeric"])
def test_connects_logical_types_go_by_the_schema(name, converted, skep, load):
    table = skep.create(ORDER)
    load(table, converted[name], "--envelope", "connect", "--timezone", "Asia/Shanghai")
    assert table.query("*") == [
        (
            *(1, 'clé "}{"', None, b"\0\xff", Decimal("-26588.24"), date(1969, 12, 31)),
            *("08:30:00.25", datetime(2026, 1, 5, 23, 30, 0, 125_000)),
            *([{"cost": Decimal("0.005")}], {"post": Decimal("12.34")}, {7: date(2026, 1, 6)}),
        )
    ]


def test_a_logical_type_suits_its_column(converted, skep):
    table = skep.create(
        "(id INT, price STRING, made BIGINT, lines STRING) PARTITIONED BY (due DATE)"
    )
    table.append(converted["connect"], "--envelope", "connect")
    assert table.query("price, made, lines") == [
        ("-26588.24", 1_767_655_800_125, '[{"cost":0.005}]')
    ]
    assert table.partitions() == ["due=1969-12-31"]
    coarse = skep.create("(price DECIMAL(10,1))", "coarse")
    coarse.append(converted["connect"], "--envelope", "connect", status=1).says("rounded")


def test_debeziums_changes_become_rows(converted, skep, load):
    table = skep.create(
        """(id INT, op STRING, changed TIMESTAMP, price DECIMAL(10,2), weight DECIMAL(6,3),
        due DATE, millis TIMESTAMP, micros TIMESTAMP, nanos TIMESTAMP, zoned TIMESTAMP,
        lasts STRING)"""
    )
    flags = ["--envelope", "debezium", *CHANGES, "--timezone", "Asia/Shanghai"]
    load(table, [*converted["debezium"][:4], "null"], *flags)
    assert table.query("id, op, price") == [
        (1, "insert", Decimal("12.34")),
        (2, "insert", Decimal("-26588.24")),
        (1, "update", Decimal("0.00")),
        (2, "delete", Decimal("-26588.24")),
    ]
    # Those without a zone are the wall clock in Shanghai.
    moment = datetime(2018, 6, 19, 22, 37, 3, 123_456)
    assert table.query("DISTINCT * EXCLUDE (id, op, price)") == [
        (
            *(CHANGED, Decimal("1.500"), date(2026, 1, 5), moment.replace(microsecond=0)),
            *(moment, moment, datetime(2018, 6, 20, 4, 37, 3), "-25:00:00.5"),
        )
    ]


def test_without_a_schema_flags_say_what_is_meant(converted, skep, load):
    table = skep.create("(price DECIMAL(10,2), weight DECIMAL(6,3), due DATE, micros TIMESTAMP)")
    lines = converted["debezium-bare"][:2]
    flags = ["--envelope", "debezium", "--time-format", "due=epoch_day"]
    flags += ["--time-format", "micros=epoch_us"]
    load(table, lines[1:], *flags, status=1).says('"1234"', "--decimal-format base64")
    load(table, lines, *flags, "--decimal-format", "base64")
    rest = (Decimal("1.500"), date(2026, 1, 5), datetime(2018, 6, 20, 6, 37, 3, 123_456))
    assert table.query("*") == [(Decimal("12.34"), *rest), (Decimal("-26588.24"), *rest)]


def test_decimals_need_no_envelope(converted, skep):
    table = skep.create("(price DECIMAL(10,2), lines ARRAY<STRUCT<cost: DECIMAL(6,3)>>)")
    table.append(converted["connect-bare"], "--decimal-format", "base64")
    table.append(['{"price": "1234"}'], "--envelope", "connect", "--decimal-format", "text")
    table.append(['{"price": "NULL"}'], "--decimal-format", "base64", "--null-text", "NULL")
    table.append(['{"price": "1.5"}'], "--decimal-format", "base64", status=1).says("Base64")
    table.append(['{"price": "BNI="}'], status=1).says("--decimal-format base64")
    assert table.query("*", "ORDER BY price") == [
        (Decimal("-26588.24"), [{"cost": Decimal("0.005")}]),
        (Decimal("1234.00"), None),
        (None, None),
    ]


def test_a_partition_key_may_be_in_base64_too(converted, skep):
    table = skep.create("(id INT) PARTITIONED BY (price DECIMAL(10,2))")
    lines, flags = converted["connect-bare"], ["--envelope", "connect"]
    table.append(lines, *flags, status=1).says("--decimal-format base64")
    table.append(lines, *flags, "--decimal-format", "base64")
    assert table.partitions() == ["price=-26588.24"]


def test_each_row_of_a_canal_message_is_one(skep, load):
    table = skep.create(STOCK)
    lines = [
        canal("INSERT", {"id": "1", "item": "nail"}, {"id": "2", "item": None, "op": "own"}),
        canal("ALTER", isDdl=True),
        canal("UPDATE", {"id": "1", "item": "bolt"}, old=[{"item": "nail"}]),
        canal("DELETE", {"id": "2", "item": None}),
    ]
    summary = load(table, lines, "--envelope", "canal", *CHANGES).summary
    assert summary["unknown_fields"] == {"data.op": 1}
    assert table.query("*") == [
        (1, "nail", "insert", CHANGED),
        (2, None, "insert", CHANGED),
        (1, "bolt", "update", CHANGED),
        (2, None, "delete", CHANGED),
    ]


def test_canals_bytes_are_not_base64(skep):
    table = skep.create("(raw BINARY)")
    table.append([canal("INSERT", {"raw": "abcd"}, {"raw": "\0\xff"})], "--envelope", "canal")
    assert table.query("*") == [(b"abcd",), (b"\0\xff",)]


def test_maxwells_changes_become_rows(skep, load):
    table = skep.create("(id BIGINT, changed BIGINT) PARTITIONED BY (dt DATE, op STRING)")
    notices = [maxwell(kind, {}) for kind in ("bootstrap-start", "bootstrap-complete")]
    lines = [maxwell("bootstrap-insert", {"id": 1}), *notices, maxwell("table-alter", None)]
    lines += [maxwell(kind, {"id": 2}) for kind in ("insert", "update", "delete")]
    load(
        table, lines, "--envelope", "maxwell", *CHANGES, "--derive", "dt={@change_time:yyyy-MM-dd}"
    )
    assert table.query("id, op", "ORDER BY ALL") == [
        (1, "insert"),
        (2, "delete"),
        (2, "insert"),
        (2, "update"),
    ]
    assert table.query("DISTINCT changed") == [(CHANGED_MS - 500,)]
    assert table.partitions() == ["dt=2026-01-05"]


@pytest.mark.parametrize(
    ("envelope", "line"),
    [
        ("debezium", debezium("u", after={"id": 1})),
        ("debezium", debezium("d", before={"id": 1})),
        ("canal", canal("DELETE", {"id": 1})),
        ("maxwell", maxwell("update", {"id": 1})),
    ],
)
def test_an_update_or_a_delete_needs_a_column_for_its_kind(envelope, line, skep, load):
    table = skep.create(STOCK)
    load(table, [line], "--envelope", envelope, status=1).says("cannot apply", "=@op")
    assert table.ids() == []


@pytest.mark.parametrize(
    ("envelope", "line", "cause"),
    [
        ("debezium", debezium("t"), "truncated"),
        ("canal", canal("TRUNCATE", isDdl=True), "truncated"),
        ("debezium", debezium("d"), 'no row in "before"'),
        ("debezium", debezium("x", after={"id": 1}), '"op" is "x"'),
        ("debezium", debezium("u", after={"item": "__debezium_unavailable_value"}), "REPLICA"),
        ("debezium", '{"op": "c", "after": {"id": 1}}', "@change_time"),
        ("debezium", '{"op": "c", "after": {"id": 1}, "source": {"ts_ms": 0}}', "@change_time"),
        ("canal", canal("INSERT", {"id": 1}, es=CHANGED_MS // 1000), "@change_time"),
        ("debezium", '{"id": 1, "op": "m"}', '"op" is "m"'),
        ("canal", '{"id": 1, "type": "query"}', '"type" is "query"'),
        ("maxwell", '{"id": 1, "type": "table-lamp"}', '"type" is "table-lamp"'),
        ("debezium", canal("INSERT", {"id": 1}), "--envelope canal"),
        ("debezium", debezium("c", after={"other": 1}), "none of the record's fields"),
        ("maxwell", canal("INSERT", {"id": 1}), "--envelope canal"),
        ("maxwell", '{"id": 1}', 'no "type"'),
        ("maxwell", '{"type": "insert", "ts": 1, "data": {"id": 1}, "data": {}}', "twice"),
        ("canal", canal("INSERT", {"id": 1}, 2), "array of rows"),
        ("canal", canal("INSERT", {"id": 1})[:-1], "cut off"),
    ],
)
def test_what_is_no_change_of_a_row_is_bad(envelope, line, cause, skep):
    table = skep.create(STOCK)
    table.append([line], "--envelope", envelope, *CHANGES, status=1).says(cause, "line 1")


def test_a_snapshots_row_without_a_time_is_as_of_when_it_was_read(skep):
    table = skep.create(STOCK)
    line = {"op": "r", "after": {"id": 1}, "source": {"ts_ms": 0}, "ts_ms": CHANGED_MS}
    table.append([json.dumps(line)], "--envelope", "debezium", *CHANGES)
    assert table.query("changed") == [(CHANGED,)]


UNAVAILABLE = "__debezium_unavailable_value"
COMPACT = {"separators": (",", ":")}


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("STRING", json.dumps({UNAVAILABLE: UNAVAILABLE}, **COMPACT)),
        ("STRING", {UNAVAILABLE: UNAVAILABLE}),
        ("STRING", [UNAVAILABLE]),
        ("STRING", [base64.b64encode(UNAVAILABLE.encode()).decode()]),
        ("ARRAY<BIGINT>", list(UNAVAILABLE.encode())),
        ("ARRAY<STRING>", [str(UUID(bytes=md5(UNAVAILABLE.encode()).digest(), version=3))]),
    ],
)
def test_no_placeholder_of_debeziums_is_stored_as_a_value(kind, value, skep):
    line = json.dumps({"op": "r", "after": {"v": value}}, **COMPACT)
    table = skep.create(f"(v {kind})")
    table.append([line], "--envelope", "debezium", status=1).says("REPLICA IDENTITY")


def described(value, **schema):
    fields = [{"field": "v", **schema}]
    return json.dumps({"schema": {"type": "struct", "fields": fields}, "payload": {"v": value}})


def test_bytes_that_look_like_digits_are_no_number(skep):
    line = described("1234", type="bytes", name="io.debezium.data.Bits")
    skep.create("(v BIGINT)").append([line], "--envelope", "connect", status=1).says("BINARY")


def test_null_text_holds_for_a_logical_type(skep):
    table = skep.create("(v DATE)")
    lines = [described(day, type="int32", name="io.debezium.time.Date") for day in (-999, 1)]
    table.append(lines, "--envelope", "connect", "--null-text", "-999")
    assert table.query("v") == [(None,), (date(1970, 1, 2),)]


def test_the_reject_rate_counts_records_and_not_rows(skep, load):
    table = skep.create(STOCK)
    lines = [canal("INSERT", *[{"id": 1}] * 20), canal("INSERT", {"id": "x"})] * 150
    flags = ["--envelope", "canal", "--bad-records", "reject"]
    load(table, lines, *flags, status=1).says("150 of 300 records")
    assert table.ids() == []


@pytest.mark.parametrize("envelope", [[], ["--envelope", "canal"]])
def test_the_rows_of_one_record_count_against_the_budget(envelope, skep):
    table = skep.create("(" + ", ".join(f"c{i} BIGINT" for i in range(200)) + ")")
    sizes = [1, 20_000, 2]
    lines = [canal("INSERT", *[{"c0": n}] * n) if envelope else f'{{"c0":{n}}}' * n for n in sizes]
    flags = [*envelope, "--memory", "128MiB"]
    table.append(lines, *flags, status=1).says("line 2", "more than 21 MiB", "--memory")
    table.append(lines, *flags, "--bad-records", "reject")
    assert table.query("c0") == [(1,), (2,), (2,)]


def test_a_bad_row_is_placed_at_its_record(skep, load):
    table = skep.create("(id BIGINT) PARTITIONED BY (p INT)")
    good = canal("INSERT", *({"id": i, "p": 1} for i in range(3)))
    lines = [
        good,
        canal("ALTER", isDdl=True),
        canal("INSERT", {"id": 3}, {"id": 4, "p": "x"}),
        good,
    ]
    stopped = load(table, lines, "--envelope", "canal", status=1)
    assert "line 3" in stopped.stderr or "offset 2" in stopped.stderr
    load(table, lines, "--envelope", "canal", "--bad-records", "reject")
    assert table.ids() == [0, 0, 1, 1, 2, 2]
    assert [each["value"] for each in table.rejects()] == [lines[2]]


def test_ingest_accounts_for_every_record_and_remembers_the_envelope(skep, topic):
    table = skep.create("(id BIGINT, op STRING, off BIGINT)")
    notice = canal("ALTER", isDdl=True)
    topic.produce([notice, canal("INSERT", {"id": 1}, {"id": 2}, {"id": 3}), None])
    table.ingest(topic, "--envelope", "canal", "--column", "op=@op", "--column", "off=@offset")
    topic.produce([notice])
    assert table.ingest(topic).summary["skipped_records"] == 1
    topic.produce([canal("DELETE", {"id": 4})])
    table.ingest(topic).says("--envelope canal")
    assert table.query("id, off", "ORDER BY id") == [(1, 1), (2, 1), (3, 1), (4, 4)]
    kinds = ["rows", "extra_rows", "skipped_records", "tombstones", "empty_offsets"]
    assert [sum(each[kind] for each in table.history()) for kind in kinds] == [4, 2, 2, 1, 0]


def test_a_new_table_gets_the_columns_of_the_rows(converted, skep, tmp_path):
    lines = jsonl(["null", *converted["debezium"][:4]])
    skep.run("append", tmp_path / "new", "-", "--envelope", "debezium", *CHANGES, stdin=lines)
    rows = pq.read_table(tmp_path / "new").to_pylist()
    assert [(row["id"], row["op"], row["price"], row["due"]) for row in rows[2:]] == [
        (1, "update", 0, date(2026, 1, 5)),
        (2, "delete", -26588.24, date(2026, 1, 5)),
    ]


def test_python_takes_the_same_options(converted, skep):
    table = skep.create("(id INT, price DECIMAL(10,2), op STRING)")
    options = {"envelope": "debezium", "decimal_format": "base64", "column": {"op": "@op"}}
    package.append(table.path, skep.input_file(converted["debezium-bare"][3:4]), **options)
    assert table.query("*") == [(2, Decimal("-26588.24"), "delete")]
    with pytest.raises(package.UsageError, match="--envelope"):
        package.append(table.path, pa.table({"id": [1]}), **options)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--envelope", "avro"], "connect, debezium"),
        (["--column", "op=@op"], "--envelope"),
        (["--envelope", "canal", "--column", "id=@op"], "cannot hold @op"),
        (["--envelope", "canal", "--column", "opp=@op"], 'did you mean "op"'),
        (["--envelope", "canal", "--input-format", "csv"], "--envelope"),
        (["--decimal-format", "base64"], "DECIMAL column"),
    ],
)
def test_a_flag_that_cannot_apply_is_refused(flags, cause, skep, load):
    load(skep.create(STOCK), ["id", "1"], *flags, status=2).says(cause)


def test_a_file_has_no_offsets(skep):
    skep.create(STOCK).append(["{}"], "--column", "id=@offset", status=2).says("ingest")


def named(kind, name):
    return {"type": kind, "connect.name": name}


AVRO_ROW = record(
    "Value",
    id="int",
    price={"type": "bytes", "logicalType": "decimal", "precision": 64, "scale": 2},
    weight=record("V", scale="int", value="bytes")
    | {"connect.name": "io.debezium.data.VariableScaleDecimal"},
    due=["null", named("int", "io.debezium.time.Date")],
    made=named("long", "io.debezium.time.MicroTimestamp"),
    tags={"type": "map", "values": {"type": "array", "items": "double"}},
    raw="bytes",
)
AVRO_CHANGE = record(
    "Envelope",
    before=["null", AVRO_ROW],
    after=["null", "Value"],
    source=record("Source", ts_ms="long"),
    op="string",
)


@pytest.mark.parametrize("carrier", ["topic", "file"])
def test_debezium_in_avro(carrier, skep, new_topic, tmp_path):
    table = skep.create(
        """(id INT, price DECIMAL(10,2), weight DECIMAL(3,1), due DATE, made TIMESTAMP,
        tags MAP<STRING, ARRAY<DOUBLE>>, raw BINARY, op STRING, changed TIMESTAMP)"""
    )
    row = {"id": 1, "price": Decimal("-12.34"), "weight": {"scale": 1, "value": b"\x0f"}}
    row |= {"due": 20458, "made": 1_529_476_623_000_001, "tags": {"a": [0.1]}, "raw": b"\xff"}
    head = {"before": None, "after": None, "source": {"ts_ms": CHANGED_MS}}
    changes = [head | {"op": "c", "after": row}, head | {"op": "d", "before": row}]
    with Registry() as registry:
        if carrier == "topic":
            topic = new_topic()
            topic.produce(framed(registry, AVRO_CHANGE, changes))
            command = ["ingest", *topic.flags, "--until-end", "--schema-registry", registry.url]
        else:
            fastavro.writer(file := io.BytesIO(), AVRO_CHANGE, changes)
            (tmp_path / "changes.avro").write_bytes(file.getvalue())
            command = ["append", tmp_path / "changes.avro"]
        table.run(*command, status=1).says('seem to be in "after"', "--envelope debezium")
        table.run(*command, "--envelope", "debezium", *CHANGES)
    values = (1, Decimal("-12.34"), Decimal("1.5"), date(2026, 1, 5))
    values += (datetime(2018, 6, 20, 6, 37, 3, 1), {"a": [0.1]}, b"\xff")
    assert table.query("*") == [(*values, "insert", CHANGED), (*values, "delete", CHANGED)]


@pytest.mark.parametrize(
    ("columns", "lacking"),
    [
        ("item_id INT, lines ARRAY<STRUCT<n: INT>>", None),
        ("item_id INT, gmv DOUBLE", '"gmv"'),
        ("item_id INT, lines ARRAY<STRUCT<n: INT, m: INT>>", '"lines.element.m"'),
    ],
)
def test_an_overwrite_from_wrapped_avro_must_have_every_column(columns, lacking, skep, tmp_path):
    row = record("Value", itemId="int", lines={"type": "array", "items": record("Line", n="int")})
    schema = record("Envelope", before=["null", row], after=["null", "Value"], op="string")
    change = {"before": None, "after": {"itemId": 1, "lines": [{"n": 2}]}, "op": "r"}
    with (tmp_path / "changes.avro").open("wb") as file:
        fastavro.writer(file, schema, [change])
    table = skep.create(f"({columns}, kind STRING)")
    flags = [tmp_path / "changes.avro", "--envelope", "debezium", "--column", "kind=@op"]
    table.run("append", *flags)
    if lacking:
        table.run("overwrite", *flags, status=1).says(lacking, "--allow-missing-columns")
        flags.append("--allow-missing-columns")
    table.run("overwrite", *flags)
    assert table.query("item_id, kind") == [(1, "insert")]


def test_a_wrapped_record_never_becomes_a_row_of_nulls(converted, skep, load):
    table = skep.create("(id BIGINT, item STRING, op STRING) PARTITIONED BY (dt DATE)")
    wrapped = {
        converted["connect"][0]: ('"payload"', "--envelope connect"),
        converted["debezium"][0]: ('"payload.after"', "--envelope debezium"),
        # These two have a key of their own that is named as a column is.
        converted["debezium-bare"][3]: ('"before"', "--envelope debezium"),
        canal("INSERT", {"id": 1, "item": "a"}): ('"data[]"', "--envelope canal"),
        maxwell("insert", {"id": 1}): ('"data"', "--envelope maxwell"),
        '{"ts": "2026-01-05", "event": {"body": {"ID": 1}}}': ('"event.body"',),
        '{"ts": "2026-01-05", "dt": "2026-01-05"}': ('"ts", "dt"', "belong together"),
    }
    plain = '{"id": 0, "ts": "2026-01-05"}'
    derive = ["--derive", "dt={ts:yyyy-MM-dd}"]
    for line, phrases in wrapped.items():
        load(table, [plain, line], *derive, status=1).says(*phrases)
    load(table, [plain, *wrapped], *derive, "--bad-records", "reject")
    assert (table.ids(), [each["value"] for each in table.rejects()]) == ([0], list(wrapped))


def test_a_table_may_keep_the_envelope_itself(skep):
    table = skep.create("(id BIGINT, type STRING, item STRING, data STRING)")
    table.append([canal("INSERT", {"item": "a"}), "{}"])
    assert table.query("*") == [(7, "INSERT", None, '[{"item": "a"}]'), (None,) * 4]


def test_a_file_with_only_partition_keys_is_refused(skep, tmp_path):
    table = skep.create("(id BIGINT) PARTITIONED BY (p STRING)")
    pq.write_table(pa.table({"p": ["a"], "row": [{"id": 1}]}), tmp_path / "in.parquet")
    (tmp_path / "in.csv").write_text("p,other\na,1\n")
    good = skep.input_file(['{"id": 1, "p": "a"}'])
    table.run("append", good, tmp_path / "in.parquet", status=1).says('seem to be in "row"')
    table.run("append", good, tmp_path / "in.csv", status=1).says("in.csv", "data column")
    assert table.ids() == []


@pytest.mark.parametrize(
    ("key", "insert", "change"),
    [("__deleted", "false", "true"), ("__deleted", False, True), ("__op", "c", "u")],
)
def test_a_flattened_change_needs_a_column_for_its_mark(key, insert, change, skep, load):
    lines = [json.dumps({"id": 1, key: insert}), json.dumps({"id": 2, key: change})]
    table = skep.create("(id BIGINT)")
    load(table, lines, status=1).says(key, "cannot apply")
    assert table.ids() == []

    marked = skep.create(f"(id BIGINT, `{key}` STRING)", "marked")
    load(marked, lines)
    marks = [(str(mark).lower(),) for mark in (insert, change)]
    assert marked.query(key, "ORDER BY id") == marks


def test_a_change_of_another_table_is_a_bad_record(skep, load):
    def change(table, row):
        return json.dumps({"type": "INSERT", "isDdl": False, "table": table, "data": [row]})

    lines = [
        change(
            "orders_0", {"id": "1", "item": "nail", "cost": "2", "a": "", "b": "", "c": "", "d": ""}
        ),
        change("users", {"id": "2", "name": "n", "email": "e"}),
        change("orders_1", {"id": "3"}),
    ]
    table = skep.create("(id BIGINT, item STRING, cost INT)")
    flags = ["--envelope", "canal", "--source-table", "*"]
    load(table, lines, *flags, status=1).says("another table's", "email")
    load(table, lines, *flags, "--bad-records", "reject")
    assert table.ids() == [1, 3]
    assert [reject["value"] for reject in table.rejects()] == [lines[1]]


@pytest.mark.parametrize(
    "kind", ["avro", "parquet", "csv", "avro-topic", "csv-topic", "text-topic"]
)
@pytest.mark.parametrize(
    ("key", "insert", "change"),
    [("__deleted", "false", "true"), ("__deleted", False, True), ("__op", "c", "u")],
)
def test_so_does_one_in_any_format(kind, key, insert, change, skep, new_topic, tmp_path):
    rows = [{"id": 1, key: insert}, {"id": 2, key: change}]
    schema = record(id="long", **{key: ["null", "boolean" if change is True else "string"]})
    lines = [f"{row['id']},{row[key]}" for row in rows]
    command = ["append", path := tmp_path / f"in.{kind}"]
    if kind == "avro":
        with path.open("wb") as file:
            fastavro.writer(file, schema, rows)
    elif kind == "parquet":
        plain = pa.Table.from_pylist(rows)
        pq.write_table(
            plain.set_column(1, key, plain[key].dictionary_encode()) if key == "__op" else plain,
            path,
        )
    elif kind == "csv":
        path.write_text("\n".join([f"id,{key}", *lines]))
    else:
        topic = new_topic()
        command = ["ingest", *topic.flags, "--until-end", "--input-format", kind.split("-")[0]]
        if kind == "avro-topic":
            path.write_text(json.dumps(schema))
            for row in rows:
                fastavro.schemaless_writer(message := io.BytesIO(), schema, row)
                topic.produce([message.getvalue()])
            command += ["--avro-schema", path]
        else:
            topic.produce(lines)
            command += ["--fields", f"id,{key}", "--delimiter", ","]

    table = skep.create("(id BIGINT)")
    table.run(*command, status=1).says(key, "cannot apply")
    table.run(*command, "--bad-records", "reject", "--max-reject-rate", "50%")
    assert table.ids() == [1]
    marked = skep.create(f"(id BIGINT, `{key}` STRING)", "marked")
    marked.run(*command)
    assert marked.ids() == [1, 2]


def change_of(envelope, name, number, truncates=False):
    database, _, table = name.partition(".")
    if envelope == "debezium":
        source = {"db": database, "schema": "public", "table": table}
        return json.dumps(
            {"op": "t" if truncates else "c", "after": {"id": number}, "source": source}
        )
    head = {"database": database, "table": table, "type": "truncate" if truncates else "insert"}
    return json.dumps(head | {"data": [{"id": number}] if envelope == "canal" else {"id": number}})


@pytest.mark.parametrize("envelope", ["debezium", "canal", "maxwell"])
def test_changes_of_several_tables_need_a_choice(envelope, skep, load):
    names = ["shop.orders_0", "shop.old_orders_0", "shop.Orders_1", "test.orders_0"]
    lines = [change_of(envelope, name, i) for i, name in enumerate(names)]
    table = skep.create("(id BIGINT)")
    for more in [], ["--bad-records", "reject"]:
        load(table, lines, "--envelope", envelope, *more, status=1).says(
            "several tables", "old_orders_0", "--source-table"
        )
    assert table.ids() == []

    lines.append(change_of(envelope, "shop.users", 9, truncates=True))
    shop = "shop.public" if envelope == "debezium" else "shop"
    chosen = ["--source-table", f"{shop}.orders_0, orders_[1-9]*"]
    load(table, lines, "--envelope", envelope, *chosen).says("skipping", "users")
    assert table.ids() == [0, 2]


def test_a_restart_remembers_whose_changes_a_topic_had(skep, topic):
    table = skep.create("(id BIGINT)")
    topic.produce([change_of("maxwell", "shop.orders", 1)])
    table.ingest(topic, "--envelope", "maxwell")
    table.ingest(topic)
    topic.produce([change_of("maxwell", "shop.refunds", 2)])
    table.ingest(topic, status=1).says("shop.orders", "shop.refunds", "--source-table")
    table.ingest(topic, "--source-table", "orders")
    topic.produce([change_of("maxwell", "shop.refunds", 3), change_of("maxwell", "shop.orders", 4)])
    table.ingest(topic)
    assert table.ids() == [1, 4]


def test_a_choice_of_tables_needs_their_names(skep):
    table = skep.create("(id BIGINT)")
    lines = [debezium("c", after={"id": 1})]
    table.append(lines, "--source-table", "t", status=2).says("--envelope")
    table.append(lines, "--envelope", "debezium", "--source-table", "t,", status=2).says("empty")
    table.append(lines, "--envelope", "debezium", "--source-table", "t", status=1).says("name its")
