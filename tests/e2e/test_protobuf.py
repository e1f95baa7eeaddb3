"""Protobuf as protoc's classes and Confluent's serializer give it."""

import importlib
import json
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient, topic_subject_name_strategy
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf.json_format import ParseDict
from registry import Registry

SHARED = 'syntax = "proto3"; package shop; message Point { float x = 1; }'
EVENTS = """syntax = "proto3";
package shop;
import "shop_shared.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
message Ping { int64 id = 1; message Pong { sint32 id = 1; } }
message Event {
  enum Suit { NONE = 0; HEARTS = 1; }
  message Tree { string name = 1; repeated Tree kids = 2; }
  int64 id = 1;
  uint64 huge = 2;
  fixed32 wide = 3;
  optional int32 maybe = 4;
  string name = 5;
  bytes raw = 6;
  Suit suit = 7;
  repeated Point points = 8;
  map<int32, string> names = 9;
  google.protobuf.Timestamp at = 10;
  google.protobuf.DoubleValue ratio = 11;
  google.protobuf.Struct extra = 12;
  Tree tree = 13;
  oneof choice { bool yes = 14; string text = 15; }
}"""
DEFINITION = """(id BIGINT, huge DECIMAL(20,0), wide BIGINT, maybe INT, name STRING, raw BINARY,
    suit STRING, points ARRAY<STRUCT<x: FLOAT>>, names MAP<INT, STRING>, at TIMESTAMP, ratio DOUBLE,
    extra STRING, tree STRUCT<name: STRING, kids: ARRAY<STRING>>, yes BOOLEAN, text STRING)"""
FULL = {
    "id": -(2**63),
    "huge": 2**64 - 1,
    "wide": 2**32 - 1,
    "maybe": 0,
    "name": "中文",
    "raw": "AP8=",
    "suit": "HEARTS",
    "points": [{"x": 1.5}, {}],
    "names": {"-1": "a"},
    "at": "1969-12-31T23:59:59.000123Z",
    "ratio": 0.0,
    "extra": {"a": [True]},
    "tree": {"name": "top", "kids": [{"name": "kid"}]},
    "yes": False,
}
ROWS = [
    (
        *(-(2**63), Decimal(2**64 - 1), 2**32 - 1, 0, "中文", b"\0\xff", "HEARTS"),
        *([{"x": 1.5}, {"x": 0.0}], {-1: "a"}, datetime(1969, 12, 31, 23, 59, 59, 123), 0.0),
        *('{"a":[true]}', {"name": "top", "kids": ['{"name":"kid"}']}, False, None),
    ),
    (0, Decimal(0), 0, None, "", b"", "NONE", [], {}, *[None] * 6),
]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The classes, beside the descriptor set `events.desc`."""
    folder = tmp_path_factory.mktemp("shop")
    (folder / "shop_shared.proto").write_text(SHARED)
    (folder / "shop_events.proto").write_text(EVENTS)
    outputs = ["--python_out=.", "--include_imports", "--descriptor_set_out=events.desc"]
    files = ["shop_shared.proto", "shop_events.proto"]
    subprocess.run(["protoc", *outputs, *files], cwd=folder, check=True)
    sys.path.append(str(folder))
    return importlib.import_module("shop_events_pb2")


@pytest.fixture
def registry():
    with Registry() as server:
        yield server


def described(shop, message="Event"):
    descriptor = Path(shop.__file__).with_name("events.desc")
    return ["--protobuf-descriptor", descriptor, "--protobuf-message", message]


def register(registry, topic, text=EVENTS):
    """As a registry answers: with the text, and without the files that it has built in."""
    shared = {"subject": "shared", "version": 1}
    registry.linked += [
        {"id": 90, "schemaType": "PROTOBUF", "schema": SHARED, **shared},
        {
            **{"id": 7, "subject": f"{topic.name}-value", "version": "latest"},
            **{"schemaType": "PROTOBUF", "schema": text},
            "references": [{"name": "shop_shared.proto", **shared}],
        },
    ]
    return ["--schema-registry", registry.url]


def framed(registry, message):
    settings = {"subject.name.strategy": topic_subject_name_strategy}
    serialize = ProtobufSerializer(
        type(message), SchemaRegistryClient({"url": registry.url}), settings
    )
    spelled = serialize(message, SerializationContext("t", MessageField.VALUE))
    return b"\0\0\0\0\7" + spelled[5:]


def test_a_descriptor_file_gives_every_kind_of_value(skep, topic, shop):
    table = skep.create(DEFINITION)
    topic.produce([ParseDict(FULL, shop.Event()).SerializeToString(), b""])
    assert table.ingest(topic, *described(shop)).summary["unknown_fields"] == {}
    assert table.query("*", "ORDER BY id") == ROWS
    table.ingest(topic, status=2).says("--protobuf-descriptor")
    table.ingest(topic, *described(shop, "Evnt"), status=2).says("shop.Event")


def test_the_registry_gives_the_same_and_each_record_names_its_type(skep, topic, shop, registry):
    table = skep.create(DEFINITION)
    others = [shop.Ping(id=1), shop.Ping.Pong(id=2)]
    topic.produce(
        framed(registry, each) for each in [ParseDict(FULL, shop.Event()), shop.Event(), *others]
    )
    table.ingest(topic, *register(registry, topic))
    assert table.query("*", "ORDER BY id") == [*ROWS, (1, *[None] * 14), (2, *[None] * 14)]


def test_the_registrys_own_types_need_no_reference(skep, topic, registry):
    text = """syntax = "proto3"; import "confluent/meta.proto"; import "google/type/date.proto";
        import "confluent/type/decimal.proto";
        message Row { confluent.type.Decimal price = 1 [(confluent.field_meta) = { doc: "net" }];
                      google.type.Date day = 2; }"""
    price, day = b"\x0a\x02\xfb\x2e\x18\x02", b"\x08\xe8\x0f\x10\x02\x18\x1d"
    topic.produce([b"\0\0\0\0\7\0" + b"\x0a\x06" + price + b"\x12\x07" + day])
    table = skep.create("(price DECIMAL(9,2), day DATE)")
    table.ingest(topic, *register(registry, topic, text))
    assert table.query("*") == [(Decimal("-12.34"), date(2024, 2, 29))]


def test_a_query_takes_its_input_from_the_registry(table, topic, shop, registry):
    topic.produce([framed(registry, ParseDict(FULL, shop.Event()))])
    flags = [*register(registry, topic), "--protobuf-message", "Event"]
    table.ingest(topic, *flags, "--query", "SELECT size(points) AS id, tree.name AS p FROM input")
    assert table.query("*") == [(2, "top")]


def test_what_is_not_of_the_type_is_bad_and_never_a_row_of_defaults(skep, topic, shop):
    table = skep.create(DEFINITION)
    fine = shop.Event(id=1).SerializeToString()
    nanos = ParseDict({"at": "2024-01-01T00:00:00.000000001Z"}, shop.Event()).SerializeToString()
    bad = [
        b"\x0a\x01x",
        b"\xa0\x06\x01",
        json.dumps({"id": 1}).encode(),
        b"\0\0\0\0\7\0" + fine,
        nanos,
    ]
    topic.produce([fine, *bad, fine + b"\xa0\x06\x01"])
    lenient = ["--bad-records", "reject", "--max-reject-rate", "100%"]
    table.ingest(topic, *described(shop), *lenient).says("field number 100 in shop.Event")
    assert table.ids() == [1]
    assert [each["offset"] for each in table.rejects()] == [1, 2, 3, 4, 5, 6]


def test_a_dry_run_proposes_the_table(skep, topic, shop):
    topic.produce([ParseDict(FULL, shop.Event()).SerializeToString(), b""])
    flags = ["db.t", *topic.flags, *described(shop)]
    skep.sql(skep.run("ingest", *flags, "--dry-run").stdout)
    assert skep.run("ingest", *flags, "--until-end", "--json").summary["unknown_fields"] == {}
    assert skep.select("SELECT max(huge), max(names['-1']) FROM t") == [(2**64 - 1, "a")]


def test_an_old_schema_reads_new_enum_values_and_the_last_of_two_keys(skep, topic, registry):
    text = """syntax = "proto2"; message Row { enum Kind { A = 0; } optional Kind kind = 1;
              map<string, int32> counts = 2; optional int32 size = 3 [default = 5]; }"""
    entries = b"".join(b"\x12\x05\x0a\x01k\x10" + value for value in (b"\1", b"\2"))
    topic.produce([b"\0\0\0\0\7\0\x08\x02" + entries])
    table = skep.create("(kind STRING, counts MAP<STRING, INT>, size INT)")
    table.ingest(topic, *register(registry, topic, text))
    assert table.query("*") == [("2", {"k": 2}, 5)]
