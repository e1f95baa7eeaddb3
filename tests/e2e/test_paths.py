"""--root and --column take values from within a record, alike in every format."""

import io
import json

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import jsonl, unchanged

DEFINITION = "(id BIGINT, user_id BIGINT, url STRING, source STRING) PARTITIONED BY (p STRING)"
FLAGS = [
    *("--root", "payload", "--column", "id=meta.id", "--column", "source=meta.from.host"),
    *("--column", "p=payload.geo.country"),
]
# The row's own `id` must not reach the column that a path fills.
RECORDS = [
    {
        "meta": {"id": 1, "from": {"host": "a"}},
        "payload": {"id": 91, "userId": 7, "url": "/", "geo": {"country": "DE"}},
    },
    {
        "payload": {"geo": {"country": "CN"}, "url": None, "userId": 8, "id": 92},
        "meta": {"from": None, "id": 2},
    },
]
ROWS = [(1, 7, "/", "a", "DE"), (2, 8, None, None, "CN")]


def avro_record(name, **types):
    fields = [{"name": field, "type": ["null", kind]} for field, kind in types.items()]
    return {"type": "record", "name": name, "fields": fields}


SCHEMA = avro_record(
    "event",
    meta=avro_record("meta", id="long", **{"from": avro_record("origin", host="string")}),
    payload=avro_record(
        "payload", id="long", userId="long", url="string", geo=avro_record("geo", country="string")
    ),
)


def write(path, records):
    if path.suffix == ".jsonl":
        path.write_text(jsonl(map(json.dumps, records)))
    elif path.suffix == ".json":
        path.write_text(json.dumps(records, indent=2))
    elif path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(records), path)
    else:
        with path.open("wb") as file:
            fastavro.writer(file, SCHEMA, records)
    return path


@pytest.fixture(params=["jsonl", "json", "parquet", "avro"])
def source(request, tmp_path):
    return tmp_path / f"events.{request.param}"


def test_each_format_gives_the_same_rows(skep, source):
    table = skep.create(DEFINITION)
    assert table.run("append", write(source, RECORDS), *FLAGS).summary["rows"] == 2
    assert table.query("*", "ORDER BY id") == ROWS
    table.run("overwrite", source, *FLAGS)
    assert table.query("*", "ORDER BY id") == ROWS


def test_a_new_table_gets_the_columns_of_the_row(skep, source):
    skep.run("append", "./new", write(source, RECORDS), *FLAGS, "--partition", "p")
    first = json.loads(skep.run("cat", "./new", "--where", "p=DE").stdout)
    assert first == {"id": 1, "userid": 7, "url": "/", "source": "a", "p": "DE"}


def test_a_record_without_its_root_is_bad_and_never_a_row_of_nulls(skep, source):
    table = skep.create(DEFINITION)
    write(source, [*RECORDS, {"meta": {"id": 3, "from": None}, "payload": None}])
    with unchanged(skep.warehouse):
        table.run("append", source, *FLAGS, "--dry-run", status=1).says('no object at "payload"')
        table.run("append", source, "--root", "Payload", "--dry-run", status=1).says("letter case")
    table.run("append", source, *FLAGS, "--bad-records", "reject", "--max-reject-rate", "50%")
    assert table.query("*", "ORDER BY id") == ROWS and len(table.rejects()) == 1


def test_a_path_that_no_record_has_is_refused(skep, source):
    table = skep.create(DEFINITION)
    flags = ["--root", "payload", "--column", "source=meta.From.host", "--partition", "p=x"]
    table.run("append", write(source, RECORDS), *flags, status=1).says('a field for "source"')
    assert table.ids() == []
    table.run("append", source, *flags, "--allow-missing-columns")
    assert table.query("id, source", "ORDER BY id") == [(91, None), (92, None)]
    table.run("append", source, "--column", "id=meta.id.x", status=1).says("not an object")


@pytest.mark.parametrize("name", ["changes.jsonl", "changes.parquet"])
@pytest.mark.parametrize("within", [True, False])
def test_a_delete_that_is_marked_in_or_beside_the_root_is_no_new_row(skep, name, within):
    table = skep.create("(id BIGINT)")
    changes = [{"payload": {"id": 0}}, {"payload": {"id": 1}}]
    for change, mark in zip(changes, ["false", "true"], strict=True):
        (change["payload"] if within else change)["__deleted"] = mark
    flags = [write(skep.folder / name, changes), "--root", "payload"]
    table.run("append", *flags, status=1).says("__deleted", "cannot apply")
    table.run("append", *flags, "--bad-records", "reject", "--max-reject-rate", "50%")
    assert table.ids() == [0]


def test_a_misspelt_path_does_not_replace_values_with_null(skep, source):
    table = skep.create(DEFINITION)
    table.run("append", write(source, RECORDS), *FLAGS)
    flags = [flag.replace("meta.from", "meta.From") for flag in FLAGS]
    table.run("overwrite", source, *flags, status=1).says('"source"', "--allow-missing-columns")
    assert table.query("*", "ORDER BY id") == ROWS
    table.run("overwrite", source, *flags, "--allow-missing-columns")
    assert table.query("id, source", "ORDER BY id") == [(1, None), (2, None)]


@pytest.mark.parametrize("kind", ["json", "avro"])
def test_a_stream_follows_paths_and_remembers_them(skep, topic, kind):
    def spell(record):
        if kind == "json":
            return json.dumps(record)
        fastavro.schemaless_writer(file := io.BytesIO(), SCHEMA, record)
        return file.getvalue()

    (skep.folder / "event.avsc").write_text(json.dumps(SCHEMA))
    schema = ["--avro-schema", "event.avsc"] if kind == "avro" else []
    table = skep.create(DEFINITION)
    topic.produce([spell(RECORDS[0])])
    table.ingest(topic, *FLAGS, *schema)
    topic.produce([spell(RECORDS[1])])
    table.ingest(topic, *schema).says("--root payload")
    assert table.query("*", "ORDER BY id") == ROWS


def test_a_dry_run_warns_of_the_path_that_its_stream_would_refuse(skep, topic):
    table = skep.create(DEFINITION)
    topic.produce([json.dumps(record) for record in RECORDS])
    misspelt = [flag.replace("meta.from", "meta.From") for flag in FLAGS]
    warning = 'has a field for "source"'
    table.ingest(topic, *misspelt, "--dry-run").says(warning)
    for flags in (FLAGS, [*misspelt, "--allow-missing-columns"]):
        assert warning not in table.ingest(topic, *flags, "--dry-run").stderr
    table.ingest(topic, *misspelt, status=1).says(warning)


def test_one_value_can_fill_several_columns_and_letter_case_tells_keys_apart(skep):
    table = skep.create("(id BIGINT, payload STRING, price DOUBLE, change DOUBLE, at STRING)")
    line = '{"P": 2.5, "payload": {"id": 1, "a.b": "x"}, "p": 1.5, "id": "not this"}'
    rules = ["id=payload.id", "price=p", "change=P", "at=payload.`a.b`"]
    outcome = table.append([line], *(word for rule in rules for word in ("--column", rule)))
    assert table.query("*") == [(1, '{"id": 1, "a.b": "x"}', 1.5, 2.5, "x")]
    assert outcome.summary["unknown_fields"] == {"id": 1}
    table.append(['{"p": 1, "p": 2}'], "--column", "price=p", status=1).says("occurs twice")
    table.append(['{"q": 1}'], "--column", "price=p", status=1).says("no data column")


def test_in_an_envelope_a_path_begins_at_the_row_and_keeps_its_schema(skep):
    table = skep.create("(id BIGINT, amount DECIMAL(9,2))")
    price = {"type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "field": "net"}
    fields = [
        {"type": "int64", "field": "orderId"},
        {"type": "struct", "field": "price", "fields": [price | {"parameters": {"scale": "2"}}]},
    ]
    record = {
        "schema": {"type": "struct", "fields": fields},
        "payload": {"orderId": 1, "price": {"net": "BNI="}},
    }
    flags = ["--envelope", "connect", "--column", "id=orderId", "--column", "amount=price.net"]
    assert table.append([json.dumps(record)], *flags).summary["unknown_fields"] == {}
    assert table.query("id, amount::VARCHAR") == [(1, "12.34")]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--column", "id=items[0].id"], "--query"),
        (["--column", "id=a..b"], "keys with dots"),
        (["--column", "nothing=a"], "no column"),
        (["--root", "a", "--input-format", "csv"], "not for CSV"),
    ],
)
def test_a_path_that_cannot_work_is_refused(table, flags, complaint):
    table.append(["id", "1"], *flags, status=2).says(complaint)
