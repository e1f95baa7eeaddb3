"""Undo reverts one commit, or refuses and changes nothing."""

import time

import pytest
from support import Fault, records, unchanged

OLD, NEW = list(range(6)), list(range(10, 16))


def test_an_overwrite_is_undone_and_then_that_undo(filled):
    names = set(filled.files())
    overwrite = filled.overwrite(records(NEW)).summary["commit"]
    undo = filled.run("undo", overwrite).summary["commit"]
    assert filled.ids() == OLD
    assert names.isdisjoint(filled.files())
    assert (filled.history()[0]["operation"], filled.history()[0]["reverts"]) == ("undo", overwrite)

    filled.run("undo", undo)
    assert filled.ids() == NEW


def test_undo_brings_back_dropped_partitions_and_drops_new_ones(filled):
    commit = filled.overwrite(records([9], "new"), "--drop-missing").summary["commit"]
    assert filled.partitions() == ["p=new"]
    filled.run("undo", commit)
    assert (filled.ids(), filled.partitions()) == (OLD, ["p=p0", "p=p1", "p=p2"])


def test_undo_leaves_later_rows_alone(filled):
    commit = filled.overwrite(records(NEW)).summary["commit"]
    filled.append(records([20, 21]))
    filled.run("undo", commit)
    assert filled.ids() == [*OLD, 20, 21]


@pytest.mark.parametrize("command", ["append", "overwrite"])
def test_a_commit_that_was_since_overwritten_is_undone_only_after_the_later_one(
    command, skep, filled
):
    earlier = filled.run(command, skep.input_file(records(NEW))).summary["commit"]
    later = filled.overwrite(records([20], "p0")).summary["commit"]
    with unchanged(skep.warehouse):
        filled.run("undo", earlier, status=3).says(f"commit {later}")

    filled.run("undo", later)
    filled.run("undo", earlier)
    assert filled.ids() == OLD


def test_a_commit_is_not_undone_twice(skep, filled):
    commit = filled.overwrite(records(NEW)).summary["commit"]
    filled.run("undo", commit)
    with unchanged(skep.warehouse):
        filled.run("undo", commit, status=3)


@pytest.mark.parametrize("retain", ["0", "1ms"])
def test_an_expired_overwrite_is_not_undone(retain, skep, filled):
    commit = filled.overwrite(records(NEW), "--retain", retain).summary["commit"]
    time.sleep(0.01)
    filled.run("vacuum")
    with unchanged(skep.warehouse):
        filled.run("undo", commit, status=3)


def test_undo_does_not_remove_a_file_that_another_tool_has_rewritten(skep, filled):
    commit = filled.overwrite(records(NEW)).summary["commit"]
    first, second, _ = filled.files()
    first.unlink()
    first.write_bytes(second.read_bytes())
    with unchanged(skep.warehouse):
        filled.run("undo", commit, status=3).says(first.name)


def test_undoing_an_ingest_needs_force_and_keeps_the_offsets(skep, table, topic):
    topic.produce(records(OLD))
    commit = table.ingest(topic).summary["commit"]
    with unchanged(skep.warehouse):
        table.run("undo", commit, status=1).says("--force")
    table.run("undo", commit, "--force")
    topic.produce(records(NEW))
    table.ingest(topic)
    assert table.ids() == NEW


@pytest.mark.parametrize(("flags", "expected"), [([], OLD), (["--abandon"], NEW)])
def test_a_killed_undo_is_finished_or_abandoned(flags, expected, filled):
    commit = filled.overwrite(records(NEW)).summary["commit"]
    filled.run("undo", commit, status=-9, fault=Fault.while_publishing(filled, "kill", 2))
    filled.recover(*flags)
    assert filled.ids() == expected
    if flags:
        filled.run("undo", commit)
        assert filled.ids() == OLD


def test_a_dry_run_and_an_unknown_commit_change_nothing(skep, filled):
    commit = filled.overwrite(records(NEW)).summary["commit"]
    with unchanged(skep.warehouse):
        assert filled.run("undo", commit, "--dry-run").summary["files_added"] == 3
        filled.run("undo", 999, status=1).says("999")


def test_undo_asks_before_it_joins_rows_that_another_tool_has_written_since(filled):
    (dropped,) = (filled.path / "p=p1").iterdir()
    content = dropped.read_bytes()
    commit = filled.overwrite(records([6]), "--drop-missing").summary["commit"]
    dropped.parent.mkdir()
    (dropped.parent / "backfill.parquet").write_bytes(content)
    filled.run("undo", commit, status=3).says("backfill.parquet", "--force")
    filled.run("undo", commit, "--force")
    assert filled.ids() == [0, 1, 1, 2, 3, 4, 4, 5]
