"""What the commands print, and how they exit."""

import subprocess
import sys

import pytest
from support import json_lines, records, snapshot

from tools.paths import ROOT


def test_a_write_ends_with_a_summary(table):
    summary = table.append(records(range(10))).summary
    counts = [summary[key] for key in ("rows", "files_added", "files_removed", "files_retained")]
    assert counts == [10, 3, 0, 0]
    assert summary["commit"] == table.history()[0]["commit"]
    assert summary["commit_ms"] >= 0


def test_history_lists_commits_newest_first(table, topic):
    table.append(records(range(10)))
    topic.produce(records(range(10, 15)))
    table.ingest(topic)

    history = table.history()
    numbers = [commit["commit"] for commit in history]
    assert numbers == list(range(numbers[0], numbers[-1] - 1, -1))
    assert history[-1]["operation"] == "create"
    with_rows = [(commit["operation"], commit["rows"]) for commit in history if commit["rows"]]
    assert with_rows == [("ingest", 5), ("append", 10)]
    (position,) = history[0]["offsets"]
    assert (position["topic"], position["partition"], position["offset"]) == (topic.name, 0, 5)


def test_cat_prints_only_rows_with_their_partition_keys(skep, table):
    assert skep.run("cat", table.name).stdout == ""
    table.append(records(range(6)))
    rows = json_lines(skep.run("cat", table.name).stdout)
    assert sorted(rows, key=lambda row: row["id"]) == [
        {"id": i, "p": f"p{i % 3}"} for i in range(6)
    ]
    chosen = json_lines(skep.run("cat", table.path, "--where", "p>=p2").stdout)
    assert [row["id"] for row in chosen] == [2, 5]


def test_a_dry_run_changes_nothing(skep, table):
    before = snapshot(skep.warehouse)
    table.append(records(range(10)), "--dry-run")
    assert snapshot(skep.warehouse) == before


def test_recover_leaves_a_sound_table_alone(skep, table):
    table.append(records(range(10)))
    before, history = snapshot(table.path), table.history()
    table.recover()
    assert (snapshot(table.path), table.history()) == (before, history)


@pytest.mark.parametrize(
    "arguments",
    [
        ["frobnicate"],
        ["append"],
        ["append", "db.t", "-", "--no-such-flag"],
        ["append", "db.t", "-", "--target-size", "12parsecs"],
        ["append", "db.t", "-", "--timezone", "Mars/Olympus"],
        ["append", "db.t", "-", "--partition", "no_such_key=1"],
        ["append", "db.t", "-", "--derive", "p={id"],
        ["ingest", "db.t", "--topic", "without-brokers"],
    ],
    ids=" ".join,
)
def test_wrong_usage_exits_2(arguments, skep, table):
    outcome = skep.run(*arguments, stdin='{"id": 1, "p": "a"}\n', status=2)
    assert outcome.stderr and not outcome.stdout
    assert table.files() == []


def test_a_missing_table_exits_1_and_names_the_catalog(skep, table):
    skep.run("cat", "db.absent", status=1).says("db.absent", str(skep.warehouse))


def test_help_lists_the_commands(skep):
    text = skep.run("--help").stdout
    commands = "sql append overwrite ingest cat history undo vacuum recover config"
    assert all(name in text for name in commands.split())


def test_the_demo_shows_each_event_once():
    output = subprocess.check_output(
        [sys.executable, "-m", "tools.demo"], cwd=ROOT, text=True, timeout=120
    )
    (total,) = (line for line in output.splitlines() if line.startswith("│ all"))
    assert total.count(" 100000 ") == 2
