"""Which directories and files a write makes."""

import json

import pyarrow.parquet as pq
import pytest
from support import jsonl, records, scaled

from tools import events
from tools.spark import ZONE

AWKWARD_VALUES = [
    *["a b", "a+b", "a/b", "100%", "x=y", "10:02", "..", "中文", "", None],
    *[" edges ", "a%2Fb", "\"#'*?\\\x7f{[]^\n\t", "}!$&(),;<>@~|`", "🐝"],
]


def directories(root):
    return sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.is_dir())


def test_awkward_partition_values_get_sparks_directory_names(skep, spark, tmp_path):
    table = skep.ids_table()
    rows = [{"id": i, "p": value} for i, value in enumerate(AWKWARD_VALUES)]
    table.append(map(json.dumps, rows))

    source = tmp_path / "rows.jsonl"
    source.write_text(jsonl(map(json.dumps, rows)))
    frame = spark.session.read.schema("id BIGINT, p STRING").json(str(source))
    frame.write.partitionBy("p").parquet(str(tmp_path / "by_spark"))
    assert directories(table.path) == directories(tmp_path / "by_spark")

    # Hive has one directory for the empty string and NULL.
    expected = [{**row, "p": row["p"] or None} for row in rows]
    assert spark.sql(f"FROM parquet.`{table.path}` SELECT * ORDER BY id").to_pylist() == expected
    printed = map(json.loads, skep.run("cat", table.name).stdout.split("\n")[:-1])
    assert sorted((row["id"], row.get("p")) for row in printed) == [
        (row["id"], row["p"]) for row in expected
    ]


def test_typed_partition_values_get_sparks_directory_names(skep, spark, tmp_path):
    keys = "i INT, b BOOLEAN, d DATE, t TIMESTAMP, m DECIMAL(10,2), f DOUBLE"
    table = skep.create(f"(id INT) PARTITIONED BY ({keys})")
    line = (
        '{"id": 1, "i": -7, "b": true, "d": "2024-01-05", "t": "2024-01-05 03:04:05.120",'
        ' "m": 1.5, "f": 1e10}'
    )
    table.append([line], "--timezone", ZONE)

    source = tmp_path / "row.jsonl"
    source.write_text(line)
    frame = spark.session.read.schema(f"id INT, {keys}").json(str(source))
    frame.write.partitionBy(*"ibdtmf").parquet(str(tmp_path / "by_spark"))
    assert directories(table.path) == directories(tmp_path / "by_spark")


def test_fixed_dynamic_and_derived_keys_combine(skep):
    table = skep.create("(ts TIMESTAMP) PARTITIONED BY (site STRING, kind STRING, dt DATE)")
    table.append(
        [
            '{"ts": "2024-01-05T15:59:59Z", "kind": "a"}',
            '{"ts": "2024-01-05T16:00:00Z", "kind": "a"}',
            '{"ts": "2024-01-05 23:00:00", "kind": "b"}',
        ],
        *["--partition", "site=x", "--derive", "dt={ts:yyyy-MM-dd}", "--timezone", ZONE],
    )
    assert [str(path.parent.relative_to(table.path)) for path in table.files()] == [
        "site=x/kind=a/dt=2024-01-05",
        "site=x/kind=a/dt=2024-01-06",
        "site=x/kind=b/dt=2024-01-05",
    ]


@pytest.mark.parametrize("threads", [1, 8])
def test_append_makes_one_file_a_partition_from_many_inputs(threads, skep, table, tmp_path):
    rows = scaled(200_000, 2_000_000)
    inputs = [tmp_path / f"{number}.jsonl" for number in range(4)]
    for number, path in enumerate(inputs):
        path.write_text(jsonl(records(range(number, rows, 4))))
    summary = skep.run("append", table.name, *inputs, "--threads", threads, "--json").summary
    assert (summary["rows"], summary["files_added"]) == (rows, 3)
    assert [path.parent.name for path in table.files()] == ["p=p0", "p=p1", "p=p2"]
    assert table.query("count(*), count(DISTINCT id)") == [(rows, rows)]


def test_ingest_makes_one_file_a_partition_a_commit_from_many_kafka_partitions(table, new_topic):
    topic = new_topic(8)
    rows = scaled(30_000, 600_000)
    for commit in (1, 2):
        topic.produce(records(range((commit - 1) * rows, commit * rows)))
        assert table.ingest(topic, "--threads", 8).summary["files_added"] == 3
        assert len(table.files()) == 3 * commit
    assert table.query("count(*), count(DISTINCT id)") == [(2 * rows, 2 * rows)]


def test_files_roll_at_the_target_size(skep, tmp_path):
    rows, target = scaled((400_000, 4 << 20), (3_000_000, 32 << 20))
    source = tmp_path / "events.jsonl"
    events.generate(source, rows)
    table = skep.create(f"({events.COLUMN_LIST})")
    skep.run("append", table.name, source, "--target-size", f"{target >> 20}MiB")

    sizes = sorted(path.stat().st_size for path in table.files())
    assert len(sizes) >= 3
    assert all(0.75 * target <= size <= 1.25 * target for size in sizes[1:]), sizes
    assert table.query("count(*), count(DISTINCT event_id)") == [(rows, rows)]


@pytest.mark.parametrize(
    ("flags", "codec"), [([], "SNAPPY"), (["--codec", "zstd"], "ZSTD")], ids=["default", "zstd"]
)
def test_the_codec_is_snappy_unless_another_is_chosen(flags, codec, skep):
    table = skep.create("(text STRING)")
    table.append((json.dumps({"text": f"{i:0200}"}) for i in range(1000)), *flags)
    (path,) = table.files()
    assert pq.read_metadata(path).row_group(0).column(0).compression == codec
