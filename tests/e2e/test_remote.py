"""Every command works on HDFS and on S3 as it does on a local disk."""

import gzip
import json
import os
import subprocess
import threading
import time
from collections import Counter

import pytest
from http_proxy import only
from remote import HDFS_KIND
from remote_table import parquet
from support import jsonl, records

from tools.paths import RELEASE
from tools.servers.hdfs_cluster import PAGE_SIZE

OLD, NEW = list(range(6)), list(range(10, 16))


def test_the_storage_keeps_the_contract(remote, skep):
    remote.client.write(remote.root / "existing", b"")
    variables = {"PATH": os.defpath, "SKEP_TEST_STORE": remote.client.uri(remote.root)}
    variables["GTEST_FILTER"] = "Stores/*"
    if HDFS_KIND == "httpfs":
        # It makes missing parents. test_sites.py shows that this loses nothing.
        variables["GTEST_FILTER"] += "-*NothingMakesAMissingParent/remote"
    done = subprocess.run(
        [RELEASE / "tests" / "unit" / "storage_test", "--gtest_brief=1"],
        env=skep.variables | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-2000:]
    assert any(map(remote.changes, remote.proxy.requests)), "the suite left this storage out"


def test_a_table_lives_through_every_command(remote, skep):
    table = remote.filled()
    assert (table.ids(), table.partitions()) == (OLD, ["p=p0", "p=p1", "p=p2"])
    table.run("config", "retain=1h")

    overwrite = table.overwrite(records(NEW, "new"), "--drop-missing").summary
    assert (overwrite["files_removed"], overwrite["files_retained"]) == (3, 3)
    assert (table.ids(), table.partitions()) == (NEW, ["p=new"])
    (line,) = table.run("inspect").lines("table")
    assert (line["files"], line["partitions"], line["retired_files"]) == (1, 1, 3)

    table.run("undo", overwrite["commit"])
    table.append(records(NEW), "--idempotency-key", "k")
    assert table.append(records(NEW), "--idempotency-key", "k").summary["skipped"] is True
    assert table.run("compact").summary["files_added"] == 3
    assert [row["id"] for row in table.cat()] == table.ids() == OLD + NEW

    assert skep.run("vacuum", "db", "--retain", "0", "--json").summary["files_removed"] == 7
    assert (table.data_in_state(), remote.staged(table)) == ([], [])
    assert table.recover().summary["outcome"] == "clean"
    by_location = remote.at("db.db/t").history()
    assert [commit["operation"] for commit in by_location[:2]] == ["vacuum", "compact"]


def test_a_file_of_many_parts_arrives_whole(remote, rng):
    table = remote.create("(id BIGINT, noise STRING)")
    rows = [{"id": i, "noise": rng.randbytes(50_000).hex()} for i in range(400)]
    table.append(map(json.dumps, rows), "--codec", "none")
    assert len(table.files()) == 1
    assert table.query("id, noise", "ORDER BY id") == [tuple(row.values()) for row in rows]
    assert table.cat() == rows


def test_inputs_come_from_either_storage(on_hdfs, on_s3, skep):
    inputs = []
    for first, source in ((0, on_hdfs), (10, on_s3)):
        folder = source.root / "inputs"
        lines = [jsonl([json.dumps({"id": first + i})]).encode() for i in range(2)]
        source.client.write(folder / "lines" / "a+b c.jsonl", lines[0])
        source.client.write(folder / "lines" / "deep" / "100%.jsonl.gz", gzip.compress(lines[1]))
        source.client.write(folder / "lines" / "_SUCCESS", b"")
        source.client.write(folder / "rows.parquet", parquet([first + 2]))
        inputs += [source.client.uri(folder / name) for name in ("lines", "rows.parquet")]

    tables = [skep.create("(id BIGINT)"), on_hdfs.at("t"), on_s3.at("t")]
    for table, location in zip(
        tables, [tables[0].path, *(t.location for t in tables[1:])], strict=True
    ):
        skep.run("append", location, *inputs)
        assert table.ids() == [0, 1, 2, 10, 11, 12]


def test_a_missing_input_is_named(remote, skep):
    table, missing = skep.ids_table(), remote.client.uri(remote.root / "missing.jsonl")
    table.run("append", missing, status=1).says(missing)


def test_compact_fetches_each_small_file_once_and_several_at_a_time(remote):
    table, ids = remote.at("t"), list(range(2 * PAGE_SIZE + 3))
    inputs = table.add_foreign_files("a", ids)
    waiting, company = set(), []

    def dawdle(request, forward):
        waiting.add(threading.get_ident())
        time.sleep(0.03)
        company.append(len(waiting))
        waiting.remove(threading.get_ident())
        return forward(request)

    with remote.proxy.acting(only(lambda each: remote.fetched(each) in inputs, dawdle)) as requests:
        assert table.run("compact").summary["files_removed"] == len(inputs)
    assert (table.ids(), len(table.files())) == (ids, 1)
    fetches = Counter(map(remote.fetched, requests))
    assert {path.name: fetches[path] for path in inputs if fetches[path] != 1} == {}
    assert max(company) > 2


def test_a_commit_moves_no_data(remote):
    table = remote.filled()
    with remote.proxy.recording() as requests:
        assert table.overwrite(records(NEW)).summary["files_retained"] == 3
    (commit_point,) = (index for index, each in enumerate(requests) if remote.commits(each))
    before, after = requests[:commit_point], requests[commit_point:]
    assert sum(b"PAR1" in each.body for each in before) >= 3
    assert sum(remote.publishes(table, each) for each in after) == 3
    assert [each for each in after if b"PAR1" in each.body] == []
    assert [each for each in after if "x-amz-copy-source" in each.headers] == []
    assert [path for path in map(remote.fetched, after) if path and path.suffix == ".parquet"] == []


def test_a_file_that_another_tool_rewrites_during_a_compaction_stays(remote):
    table = remote.at("t")
    rewritten, *_ = table.add_foreign_files("a", range(3))
    with remote.held_at(remote.commits, "compact", table.name) as compact:
        remote.client.write(rewritten, parquet([9]))
    compact.wait(3)
    assert table.ids() == [1, 2, 9]


@pytest.mark.parametrize("retain", ["1h", "0s"])
def test_a_file_that_is_rewritten_just_before_it_would_be_retired_stays(remote, retain):
    table = remote.at("t")
    rewritten, *_ = table.add_foreign_files("a", range(3))
    with remote.held_at(remote.marks_visible, "compact", table.name, "--retain", retain) as compact:
        remote.client.write(rewritten, parquet([9]))
    compact.wait(0).says(rewritten.name, "stays in the table")
    assert table.ids() == [0, 1, 2, 9]


def test_of_two_writers_at_the_commit_point_one_goes_first(remote, skep):
    table = remote.filled()
    with remote.held_at(
        remote.commits, "append", table.name, skep.input_file(records([6]))
    ) as slow:
        table.append(records([7]))
    slow.wait(0)
    assert table.ids() == list(range(8))


def test_a_dry_run_changes_nothing(remote, skep):
    table = remote.filled()
    with remote.proxy.recording() as requests:
        summary = table.run("overwrite", skep.input_file(records(NEW)), "--dry-run").summary
    assert summary["rows"] == len(NEW)
    assert list(filter(remote.changes, requests)) == []


def test_the_state_cannot_move_to_another_storage(remote, skep):
    table = remote.filled()
    with table.unchanged():
        table.run("config", f"state-dir={skep.folder}", status=1)
    table.append(records(NEW))
    assert table.ids() == OLD + NEW


def test_a_table_is_truncated_and_renamed_where_its_directory_can_move(remote, skep):
    table = remote.filled()
    truncated = skep.sql("TRUNCATE TABLE t").lines("statement")[-1]["commit"]
    assert len(skep.select("SHOW PARTITIONS t")) == 3
    script = "CREATE TABLE u (id INT); DROP TABLE u; ALTER TABLE t RENAME TO u"
    if table.location.startswith("s3"):
        skep.sql(script, status=1).says("object store", "no statement has run")
    else:
        skep.sql(script)
        table = remote.at("db.db/u")
    table.run("undo", truncated)
    assert table.ids() == OLD
