"""What an overwrite replaces, and that one which fails replaces nothing."""

import json
import shlex

import pytest
from support import Fault, jsonl, records, scaled, unchanged


def visit(number, site, day):
    return json.dumps({"id": number, "site": site, "day": day})


@pytest.fixture
def visits(skep):
    table = skep.create("(id BIGINT) PARTITIONED BY (site STRING, day INT)")
    table.append([visit(1, "a", 1), visit(2, "a", 2), visit(3, "b", 1), visit(4, "b", 2)])
    return table


@pytest.fixture
def unpartitioned(skep):
    table = skep.create("(id BIGINT)", "flat")
    table.append(['{"id": 1}'])
    table.append(['{"id": 2}'])
    return table


@pytest.mark.parametrize(
    ("lines", "flags", "expected"),
    [
        pytest.param(
            ['{"id": 9}'],
            "--partition site=a --partition day=2",
            [(1, "a", 1), (3, "b", 1), (4, "b", 2), (9, "a", 2)],
            id="fixed",
        ),
        pytest.param(
            [visit(8, "a", 1), visit(9, "c", 1)],
            "",
            [(2, "a", 2), (3, "b", 1), (4, "b", 2), (8, "a", 1), (9, "c", 1)],
            id="dynamic",
        ),
        pytest.param(
            ['{"id": 8, "day": 2}', '{"id": 9, "day": 3}'],
            "--partition site=a",
            [(1, "a", 1), (3, "b", 1), (4, "b", 2), (8, "a", 2), (9, "a", 3)],
            id="mixed",
        ),
        pytest.param([visit(9, "a", 1)], "--drop-missing", [(9, "a", 1)], id="dynamic, dropping"),
        pytest.param(
            ['{"id": 9, "day": 2}'],
            "--partition site=a --drop-missing",
            [(3, "b", 1), (4, "b", 2), (9, "a", 2)],
            id="mixed, dropping",
        ),
    ],
)
def test_an_overwrite_replaces_its_partitions_and_no_others(lines, flags, expected, visits):
    summary = visits.overwrite(lines, *flags.split()).summary
    assert visits.query("id, site, day", "ORDER BY id") == expected
    directories = {str(path.relative_to(visits.path)) for path in visits.path.glob("*/*")}
    assert directories == {f"site={site}/day={day}" for _, site, day in expected}

    replaced = 4 + len(lines) - len(expected)
    counts = [summary[key] for key in ("rows", "files_added", "files_removed", "files_retained")]
    assert counts == [len(lines), len(lines), replaced, replaced]
    assert len(visits.retired_files()) == replaced


def test_a_fixed_value_does_not_reach_partitions_that_it_is_a_prefix_of(table):
    table.append(records([1], "a") + records([2], "ab"))
    table.overwrite(['{"id": 9}'], "--partition", "p=a", "--drop-missing")
    assert table.ids() == [2, 9]


def test_an_unpartitioned_table_is_replaced_whole(unpartitioned):
    assert unpartitioned.overwrite(['{"id": 9}']).summary["files_removed"] == 2
    assert unpartitioned.ids() == [9]


@pytest.mark.parametrize("flags", [[], ["--partition", "p=p0"], ["--drop-missing"]], ids=str)
def test_input_without_rows_is_refused(flags, skep, filled):
    with unchanged(skep.warehouse):
        filled.overwrite([], *flags, status=1).says("--allow-empty")


def test_allow_empty_empties_a_fixed_partition_and_keeps_its_directory(filled):
    filled.overwrite([], "--allow-empty", "--partition", "p=p0")
    assert filled.ids() == [1, 2, 4, 5]
    assert filled.partitions() == ["p=p0", "p=p1", "p=p2"]


def test_allow_empty_leaves_dynamic_partitions_alone(filled):
    with unchanged(filled.path):
        assert filled.overwrite([], "--allow-empty").summary["files_removed"] == 0


def test_allow_empty_empties_an_unpartitioned_table(unpartitioned):
    unpartitioned.overwrite([], "--allow-empty")
    assert unpartitioned.ids() == []
    unpartitioned.append(['{"id": 9}'])
    assert unpartitioned.ids() == [9]


def test_a_missing_source_changes_nothing(skep, filled):
    present = skep.input_file(records(range(10, 20)))
    with unchanged(skep.warehouse):
        filled.run("overwrite", "absent.jsonl", "--allow-empty", status=1).says("absent.jsonl")
        filled.run("overwrite", present, "absent.jsonl", status=1).says("absent.jsonl")


def test_a_source_that_fails_halfway_changes_nothing(skep, filled):
    half = records(range(scaled(50_000, 1_000_000)))
    source = skep.input_file([*half, '{"id": 1, "p": "p', *half])
    with unchanged(skep.warehouse):
        outcome = filled.run("overwrite", source, "--target-size", "64KiB", status=1)
    outcome.says(source.name)


def test_a_dry_run_reports_the_real_runs_figures_and_changes_nothing(skep, filled):
    arguments = (records([9], "p0") + records([8], "new"), "--drop-missing")
    with unchanged(skep.warehouse):
        planned = filled.overwrite(*arguments, "--dry-run", "--idempotency-key", "k").summary
    done = filled.overwrite(*arguments, "--idempotency-key", "k").summary
    assert (planned["dry_run"], planned["commit"]) == (True, None)
    for key, count in {"rows": 2, "files_added": 2, "files_removed": 3}.items():
        assert planned[key] == done[key] == count


def test_the_table_can_be_its_own_input(filled):
    filled.append(records(range(6, 12)))
    rows = filled.cat()
    summary = filled.run("overwrite", filled.path).summary
    assert (summary["files_added"], summary["files_removed"]) == (3, 6)
    assert filled.cat() == rows
    assert filled.ids() == list(range(12))


def test_a_producer_can_read_the_table_that_it_overwrites(skep, filled):
    cat = shlex.join(skep.run("cat", filled.name).command)
    filled.run("overwrite", "--run", f"{cat} | grep p1", "--drop-missing")
    assert filled.ids() == [1, 4]


@pytest.mark.parametrize(
    ("command", "expected"), [("append", [*range(6), 9]), ("overwrite", [1, 2, 4, 5, 9])]
)
def test_a_producers_rows_are_committed_when_it_succeeds(command, expected, skep, filled):
    filled.run(command, "--run", f"cat {skep.input_file(records([9])).name}")
    assert filled.ids() == expected


@pytest.mark.parametrize("command", ["append", "overwrite"])
@pytest.mark.parametrize(
    ("ending", "phrase"),
    [("exit 7", "7"), ("kill -9 $$", "signal"), ("exec >&-; sleep 0.2; exit 7", "7")],
    ids=["fails", "is killed", "fails after closing its output"],
)
def test_a_producer_that_does_not_succeed_changes_nothing(command, ending, phrase, skep, filled):
    script = skep.folder / "producer"
    script.write_text(f"cat {skep.input_file(records(range(10, 5000))).name}; {ending}")
    with unchanged(skep.warehouse):
        outcome = filled.run(command, "--run", ". ./producer", status=1)
    assert phrase in outcome.lines("error")[0]["message"]


def test_an_overwrite_loses_to_rows_that_arrive_in_its_partitions(filled):
    frozen = filled.start_overwrite(records([9], "p0"), fault=Fault.before_commit("stop"))
    frozen.wait_until_stopped()
    filled.append(records([6], "p0"))
    frozen.resume()
    frozen.wait(3)
    assert filled.ids() == list(range(7))
    assert filled.staged_files() == []


@pytest.mark.parametrize("command", ["append", "overwrite"])
class TestIdempotencyKey:
    @pytest.fixture
    def write(self, command, filled):
        def write(key="k", **options):
            rows = jsonl(records([9], "new"))
            return filled.run(command, "-", "--idempotency-key", key, stdin=rows, **options)

        return write

    def test_a_retry_is_skipped(self, write, skep, filled):
        assert not write().summary.get("skipped")
        filled.append(records([10], "new"))
        with unchanged(skep.warehouse):
            assert write().summary["skipped"] is True
        assert not write("another").summary.get("skipped")

    def test_a_retry_after_a_kill_lands_once(self, write, filled):
        write(status=-9, fault=Fault.before_commit("kill"))
        write(status=-9, fault=Fault.while_publishing(filled, "kill"))
        assert write().summary["skipped"] is True
        assert filled.ids() == [*range(6), 9]

    def test_undo_releases_it(self, write, filled):
        filled.run("undo", write().summary["commit"])
        assert not write().summary.get("skipped")
        assert filled.ids() == [*range(6), 9]

    def test_abandon_releases_it(self, write, filled):
        write(status=-9, fault=Fault.while_publishing(filled, "kill"))
        filled.recover("--abandon")
        assert not write().summary.get("skipped")
        assert filled.ids() == [*range(6), 9]


def test_input_that_has_none_of_the_columns_is_refused(filled):
    with unchanged(filled.path):
        filled.overwrite(['{"error": "timeout"}'], "--partition", "p=p0", status=1).says("error")


def test_input_without_partition_values_drops_no_partition(filled):
    with unchanged(filled.path):
        filled.overwrite(['{"id": 9}'], "--drop-missing", status=1).says("partition key")


@pytest.mark.parametrize("sign", ["_temporary", ".spark-staging-1", ".hive-staging_1"])
def test_the_output_of_an_unfinished_job_is_refused(sign, skep, filled):
    scratch = skep.folder / "scratch"
    (scratch / sign).mkdir(parents=True)
    skep.input_file(records([9])).rename(scratch / "part-0.json")
    with unchanged(filled.path):
        filled.run("overwrite", scratch, status=1).says(sign)
