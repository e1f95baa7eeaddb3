"""A field that records gain becomes a column, or else is counted and named."""

import json
import shlex
from urllib.request import urlopen

import pytest
from hive import READERS, metastore_version
from registry import Registry
from support import Fault
from test_avro import framed, record

from tools.servers.server import HOST, free_ports

ADD = ["--new-fields", "add"]


@pytest.fixture
def registry():
    with Registry() as server:
        yield server


def columns(skep):
    return [row[:2] for row in skep.select("DESCRIBE t")]


def connect(payload, *fields):
    return json.dumps({"schema": {"type": "struct", "fields": list(fields)}, "payload": payload})


def test_columns_and_a_structs_fields_are_added_and_no_value_is_lost(skep, topic, registry):
    table = skep.create("(id BIGINT, geo STRUCT<city: STRING>)")
    first = record(id="long", geo=record("geo", city="string"))
    day = {"type": "int", "logicalType": "date"}
    second = record(
        id="long", userName="string", geo=record("geo", zip="int", city="string"), day=day
    )
    topic.produce(framed(registry, first, [{"id": 1, "geo": {"city": "a"}}]))
    flags = ["--schema-registry", registry.url, *ADD]
    ingest = table.start_ingest(topic, *flags)
    ingest.wait_for_rows(1)
    row = {"id": 2, "userName": "u", "geo": {"zip": 7, "city": "b"}, "day": 1}
    topic.produce(framed(registry, second, [row]))
    ingest.wait_for_rows(2)
    assert ingest.terminate().says("ADD COLUMNS").summary["unknown_fields"] == {}
    assert columns(skep) == [
        ("id", "bigint"),
        ("geo", "struct<city:string,zip:int>"),
        ("username", "string"),
        ("day", "date"),
    ]
    assert table.cat() == [
        {"id": 1, "geo": {"city": "a", "zip": None}, "username": None, "day": None},
        {"id": 2, "geo": {"city": "b", "zip": 7}, "username": "u", "day": "1970-01-02"},
    ]


@pytest.mark.parametrize("within", ["", "geo", "geo[]"])
def test_of_two_fields_with_nearly_one_name_none_is_left_out(within, skep, topic, registry):
    fields, row = {"userId": "long", "user_id": "long"}, {"userId": 7, "user_id": 8}
    if within == "geo":
        fields, row = {"geo": record("geo", **fields)}, {"geo": row}
    elif within:
        fields, row = {"geo": {"type": "array", "items": record("geo", **fields)}}, {"geo": [row]}
    kept = {"": "", "geo": ", geo STRUCT<a: INT>", "geo[]": ", geo ARRAY<STRUCT<a: INT>>"}[within]
    table = skep.create(f"(id BIGINT{kept})")
    topic.produce(framed(registry, record(id="long", **fields), [{"id": 1, **row}]))
    flags = ["--schema-registry", registry.url, *ADD]
    table.ingest(topic, *flags, status=1).says("user_id", "ALTER TABLE")
    assert table.ids() == []
    if not within:
        skep.sql("ALTER TABLE t ADD COLUMNS (user_id BIGINT)")
        table.ingest(topic, *flags)
        assert table.cat() == [{"id": 1, "userid": 7, "user_id": 8}]


@pytest.mark.parametrize("flags", [[], ADD])
def test_a_field_named_like_a_derived_key_gets_no_column(flags, skep, topic, registry):
    table = skep.create("(id BIGINT, day STRING) PARTITIONED BY (dt STRING)")
    schema = record(id="long", day="string", dt="string")
    topic.produce(framed(registry, schema, [{"id": 1, "day": "2026-01-05", "dt": "b"}]))
    derive = ["--derive", "dt={day:yyyy}", "--timezone", "UTC"]
    done = table.ingest(topic, "--schema-registry", registry.url, *derive, *flags)
    assert "ADD COLUMNS" not in done.stderr and done.summary["unknown_fields"] == {"dt": 1}
    assert table.cat() == [{"id": 1, "day": "2026-01-05", "dt": "2026"}]


def test_a_field_whose_column_a_flag_fills_stops_nothing(skep, topic):
    table = skep.create("(id BIGINT, `offset` BIGINT)")
    fields = [{"field": name, "type": "int64"} for name in ("id", "offset")]
    topic.produce([connect({"id": 1, "offset": 9}, *fields)])
    table.ingest(topic, "--envelope", "connect", "--column", "offset=@offset", *ADD)
    assert table.cat() == [{"id": 1, "offset": 0}]


def test_connects_schema_gives_the_types_and_another_source_table_gives_none(skep, topic):
    def change(source, row, *fields):
        after = {
            "type": "struct",
            "field": "after",
            "fields": [{"type": "int64", "field": "id"}, *fields],
        }
        return connect({"op": "c", "source": {"db": "shop", "table": source}, "after": row}, after)

    price = {"type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "field": "price"}
    table = skep.create("(id BIGINT)")
    topic.produce(
        [
            change("users", {"id": 9, "secret": "x"}, {"type": "string", "field": "secret"}),
            change(
                "orders",
                {"id": 1, "price": "BNI=", "count": None},
                price | {"parameters": {"scale": "2"}},
                {"type": "int16", "field": "count"},
            ),
        ]
    )
    table.ingest(topic, "--envelope", "debezium", "--source-table", "orders", *ADD)
    assert columns(skep) == [("id", "bigint"), ("price", "decimal(38,2)"), ("count", "smallint")]
    assert table.query("id, price::VARCHAR") == [(1, "12.34")]


def with_field(number, name):
    fields = [{"type": "int64", "field": "id"}, {"type": "string", "field": name}]
    return connect({"id": number, name: name}, *fields)


def test_workers_that_race_agree_on_the_order_of_columns(hive, skep, new_topic):
    """Text is read by position, so a column that moved would show another's values."""
    table = skep.create("(id BIGINT)", stored_as="TEXTFILE")
    topics = [new_topic() for _ in range(3)]
    flags = ["--envelope", "connect", *ADD]
    workers = [table.start_ingest(each, *flags, "--group", each.name) for each in topics]
    names = [f"f{number}" for number in range(12)]
    for number, name in enumerate(names):
        topics[number % 3].produce([with_field(number, name)])
    for worker in workers:
        worker.wait_for_rows(4)
    for reader in READERS:
        assert hive.rows(table, f"id, concat_ws('', {', '.join(names)})", reader) == list(
            enumerate(names)
        )
        for number, name in enumerate(names):
            assert hive.rows(table, f"id, {name}", reader)[number] == (number, name)


def test_a_catalog_that_has_lost_a_change_gets_it_back_from_the_log(skep, topic):
    table = skep.create("(id BIGINT)", stored_as="TEXTFILE")
    flags = ["--envelope", "connect", *ADD]
    versions = skep.warehouse / ".skep-catalog" / "db" / "t"
    stale = (versions / "1.json").read_bytes()
    topic.produce([with_field(1, "a")])
    table.ingest(topic, *flags)
    (versions / "2.json").write_bytes(stale)
    topic.produce([with_field(2, "b")])
    table.ingest(topic, *flags)
    assert table.cat() == [{"id": 1, "a": "a", "b": None}, {"id": 2, "a": None, "b": "b"}]


def test_a_kill_at_any_step_leaves_the_field_to_the_next_run(skep, topic):
    topic.produce([with_field(1, "a")])
    flags = ["--envelope", "connect", *ADD]
    for nth in range(1, 100):
        table = skep.create("(id BIGINT)", f"t{nth}")
        killed = table.ingest(
            topic, *flags, status=None, fault=Fault("renameat2", "/", "kill", nth)
        )
        table.ingest(topic, *flags)
        assert table.cat() == [{"id": 1, "a": "a"}], killed
        if killed.status == 0:
            break
    assert 5 < nth < 99


def test_a_metastore_that_refuses_a_struct_stops_the_stream(hive, skep, topic):
    table = skep.create("(id BIGINT, s STRUCT<x: INT>)")
    inner = [{"type": "int32", "field": name} for name in "xy"]
    topic.produce(
        [connect({"s": {"x": 1, "y": 2}}, {"type": "struct", "field": "s", "fields": inner})]
    )
    flags = ["--envelope", "connect", *ADD]
    if hive.spark.call(metastore_version) < "3":
        table.ingest(topic, *flags, status=1).says("disallow.incompatible.col.type.changes")
        assert table.ids() == []
    else:
        table.ingest(topic, *flags)
        assert hive.rows(table, "id, s.y") == [(None, 2)]


def test_plain_json_gets_a_metric_and_the_statement_to_run(skep, topic):
    table, (port,) = skep.create("(id BIGINT, s STRUCT<x: INT>)"), free_ports(1)
    table.ingest(topic, *ADD, status=2).says("needs records with a schema")
    line = json.dumps({"id": 1, "it's": 1.5, "s": {"x": 1, "y": ["a"]}})
    ingest = table.start_ingest(topic, "--metrics", f"{HOST}:{port}")
    topic.produce([line, line])
    ingest.wait_for_rows(2)
    with urlopen(f"http://{HOST}:{port}/metrics") as reply:
        assert b'skep_unknown_fields_total{table="db.t",field="s.y"} 2' in reply.read()
    assert len(columns(skep)) == 2

    skep.run(*shlex.split(ingest.outcome.stderr.split("run: skep ")[1].splitlines()[0]))
    topic.produce([line])
    ingest.wait_for_rows(3)
    ingest.terminate()
    assert {"id": 1, "s": {"x": 1, "y": ["a"]}, "it_s": 1.5} in table.cat()


def test_a_querys_input_follows_the_records_schemas(skep, topic, registry):
    table = skep.create("(id BIGINT, c STRING)")
    topic.produce(framed(registry, record(id="long", c="string"), [{"id": 1, "c": "kept"}]))
    topic.produce(framed(registry, record("beat", at="long"), [{"at": 5}]))
    latest = {"schema": json.dumps(record(id="long"))}
    registry.linked.append(
        {"id": 9, "subject": f"{topic.name}-value", "version": "latest"} | latest
    )
    flags = ["--schema-registry", registry.url, "--query", "SELECT * FROM input WHERE id > 0"]
    (shown,) = table.ingest(topic, *flags, "--dry-run").lines("row")
    table.ingest(topic, *flags)
    assert table.cat() == [shown["values"]] == [{"id": 1, "c": "kept"}]


def test_a_time_that_is_left_out_needs_no_zone(skep, table, topic):
    skep.variables["TZ"] = "Asia/Shanghai"
    topic.produce(['{"id": 1, "p": "a", "seen": "2024-03-01 10:00:00"}'])
    table.ingest(topic).says("ADD COLUMNS (seen timestamp)")
    assert table.ids() == [1]
