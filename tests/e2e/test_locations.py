"""Tables that are given by a path, and directories that must not be written."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import Table, jsonl, records, unchanged


def at_location(skep, name="plain"):
    table = Table(skep, name, definition=None)
    table.path = skep.folder / "lake" / name
    table.name = str(table.path)
    table.path.parent.mkdir(exist_ok=True)
    return table


def write_foreign(path, ids):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"id": pa.array(ids, pa.int32())}), path)


def test_another_tools_directory_needs_no_set_up(skep):
    table = at_location(skep)
    write_foreign(table.path / "p=p0" / "a.parquet", [0, 3])
    write_foreign(table.path / "p=p1" / "a.parquet", [1, 4])
    with unchanged(table.path.parent):
        assert [row["id"] for row in table.cat()] == [0, 1, 3, 4]
        table.overwrite(records([6]), "--dry-run")

    table.append(records([2]))
    commit = table.overwrite(records([6])).summary["commit"]
    assert table.query("id, p", "ORDER BY id") == [(1, "p1"), (2, "p2"), (4, "p1"), (6, "p0")]
    assert {pq.read_schema(path).field("id").type for path in table.files()} == {pa.int32()}
    table.run("undo", commit)
    assert table.ids() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("command", ["append", "overwrite"])
def test_a_new_location_gets_the_inputs_columns(command, skep):
    table = at_location(skep)
    lines = [
        '{"id": 1, "price": 2, "ok": true, "tags": ["a"], "who": {"name": "x"}, "p": "a"}',
        '{"id": 2, "price": 2.5, "note": "late", "p": "b"}',
    ]
    table.run(command, "-", "--partition", "p", stdin=jsonl(lines))
    assert table.partitions() == ["p=a", "p=b"]
    assert table.query("id, price, ok, tags, who, note, p", "ORDER BY id") == [
        (1, 2.0, True, ["a"], {"name": "x"}, None, "a"),
        (2, 2.5, None, None, None, "late", "b"),
    ]
    table.append(['{"id": 3, "p": "c"}'])
    assert table.partitions() == ["p=a", "p=b", "p=c"]


def test_a_dry_run_makes_no_new_table(skep):
    table = at_location(skep)
    assert table.append(records(range(3)), "--dry-run").summary["rows"] == 3
    assert list(table.path.parent.iterdir()) == []


def test_a_path_inside_a_table_is_refused(skep, filled):
    with unchanged(skep.warehouse):
        skep.run("overwrite", filled.path / "p=p0", "-", stdin='{"id": 9}\n', status=1)


def test_a_partition_of_a_table_that_skep_has_not_seen_is_refused(skep):
    table = at_location(skep)
    write_foreign(table.path / "p=p0" / "a.parquet", [0])
    with unchanged(table.path.parent):
        skep.run("compact", table.path / "p=p0", status=1).says("--where")


def table_with_an_unsampled_partition(skep):
    table = at_location(skep)
    for i in range(3):
        write_foreign(table.path / f"p=p{i}" / "a.parquet", [i])
    return table, table.path / "p=p1"


def test_rewriting_a_table_from_itself_loses_no_column(skep):
    table, middle = table_with_an_unsampled_partition(skep)
    pq.write_table(pa.table({"id": pa.array([4], pa.int32()), "rare": ["x"]}), middle / "b.parquet")
    rows = skep.run("cat", table.name).stdout
    table.append(records([3]))
    with unchanged(table.path):
        table.run("overwrite", "-", stdin=rows, status=1).says("rare")


def test_an_overwrite_removes_no_file_of_another_format(skep):
    table, middle = table_with_an_unsampled_partition(skep)
    table.append(records([3]))
    (middle / "notes.txt").write_text("keep me\n")
    with unchanged(table.path):
        table.overwrite(records([4]), status=1).says("notes.txt")


def test_an_overwrite_removes_nothing_through_a_link(filled):
    (filled.path / "p=latest").symlink_to("p=p0")
    with unchanged(filled.path):
        filled.overwrite(records([9], "latest"), status=1).says("link")


SPARK_BUCKET = "part-00000-0b7e1c52-6d0a-4f6e-9a53-2f1c8d7e4b90_00003.c000.snappy.parquet"
SIGNS = [
    ("ACID", "p=p0/delta_0000001_0000001_0000/bucket_00000"),
    ("ACID", "p=p0/base_0000005/bucket_00000"),
    ("Delta", "_delta_log/00000000000000000000.json"),
    ("Hudi", ".hoodie/hoodie.properties"),
    ("Iceberg", "metadata/v1.metadata.json"),
    ("bucket", f"p=p0/{SPARK_BUCKET}"),
    ("stream", "_spark_metadata/0"),
]


def assert_all_writes_are_refused(table, kind, topic):
    source = table.skep.input_file(records([9]))
    adoptable = table.skep.folder / "scratch"
    write_foreign(adoptable / "p=p0" / "a.parquet", [9])
    commands = [
        ["append", source],
        ["overwrite", source],
        ["overwrite", adoptable, "--adopt"],
        ["ingest", *topic.flags, "--until-end"],
        ["compact"],
        ["undo", 1],
        ["vacuum", "--retain", "0"],
        ["config", "retain=1h"],
    ]
    for command in commands:
        with unchanged(table.path.parent, adoptable):
            table.run(*command, status=1).says(kind)


@pytest.mark.parametrize(("kind", "sign"), SIGNS)
def test_another_kind_of_table_is_refused_by_its_location(kind, sign, skep, topic):
    table = at_location(skep)
    write_foreign(table.path / "p=p0" / "a.parquet", [0])
    write_foreign(table.path / sign, [1])
    assert_all_writes_are_refused(table, kind, topic)


@pytest.mark.parametrize(("kind", "sign"), [SIGNS[0], SIGNS[2]])
def test_a_table_that_was_converted_since_the_last_write_is_refused(kind, sign, filled, topic):
    write_foreign(filled.path / sign, [1])
    assert_all_writes_are_refused(filled, kind, topic)


def test_files_named_like_hives_buckets_need_not_bucketed_once(skep):
    table = at_location(skep)
    write_foreign(table.path / "p=p0" / "000000_0", [0])
    with unchanged(table.path.parent):
        table.append(records([1]), status=1).says("--not-bucketed")
    table.append(records([1]), "--not-bucketed")
    table.append(records([2]))
    assert [row["id"] for row in table.cat()] == [0, 1, 2]
