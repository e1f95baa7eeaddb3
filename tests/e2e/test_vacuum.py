"""Vacuum frees what has expired, and other tools' leftovers only when told to."""

import os
import time

import pytest
from support import records, unchanged

LEFTOVERS = [".hive-staging_hive_2026-01-05_1", ".spark-staging-1", "_temporary", "p=p0/_temporary"]


def make_leftover(folder, days_old):
    (folder / "0").mkdir(parents=True)
    (folder / "0" / "part-00000").write_text("half a job")
    then = time.time() - days_old * 86400
    for path in [folder, *folder.rglob("*")]:
        os.utime(path, (then, then))
    return folder


def test_replaced_files_stay_until_they_expire(skep, filled):
    size = sum(path.stat().st_size for path in filled.files())
    filled.overwrite(records(range(10, 16)))
    with unchanged(skep.warehouse):
        assert filled.run("vacuum").summary["files_removed"] == 0
        assert filled.run("vacuum", "--retain", "1h").summary["files_removed"] == 0
        assert filled.run("vacuum", "--retain", "0", "--dry-run").summary["files_removed"] == 3
    with unchanged(filled.path):
        summary = filled.run("vacuum", "--retain", "0").summary
    assert (summary["files_removed"], summary["bytes_removed"]) == (3, size)
    assert filled.retired_files() == []
    assert filled.history()[0]["operation"] == "vacuum"


def test_retain_0_frees_replaced_files_at_once(filled):
    summary = filled.overwrite(records(range(10, 16)), "--retain", "0").summary
    assert (summary["files_removed"], summary["files_retained"]) == (3, 0)
    assert filled.retired_files() == []


def test_a_writing_command_frees_what_has_expired(filled):
    filled.overwrite(records([10], "p0"))
    kept = filled.retired_files()
    filled.overwrite(records([11], "p1"), "--retain", "1ms")
    time.sleep(0.01)
    filled.append(records([12]))
    assert filled.retired_files() == kept != []


def test_a_database_is_vacuumed_table_by_table(skep):
    tables = [skep.ids_table(name) for name in "ab"]
    for table in tables:
        table.append(records([0]))
        table.overwrite(records([3]))
    assert skep.run("vacuum", "db", "--retain", "0", "--json").summary["files_removed"] == 2
    assert [(table.ids(), table.retired_files()) for table in tables] == [([3], [])] * 2


def test_leftovers_are_listed_and_stay(skep, filled):
    folders = [make_leftover(filled.path / name, days_old=30) for name in LEFTOVERS]
    with unchanged(skep.warehouse):
        outcome = filled.run("vacuum")
        filled.run("vacuum", "--remove-leftovers", "--older-than", "1d", "--dry-run")
    listed = {filled.path / line["path"]: line["removed"] for line in outcome.lines("leftover")}
    assert listed == dict.fromkeys(folders, False)
    assert (outcome.summary["leftovers"], outcome.summary["leftovers_removed"]) == (4, 0)


def test_leftovers_are_removed_only_past_the_stated_age(filled):
    young = make_leftover(filled.path / ".spark-staging-young", days_old=1)
    busy = make_leftover(filled.path / ".spark-staging-busy", days_old=30)
    (busy / "0" / "part-00000").touch()
    make_leftover(filled.path / "_not_a_leftover", days_old=30)

    with unchanged(filled.path):
        old = [make_leftover(filled.path / name, days_old=30) for name in LEFTOVERS]
        outcome = filled.run("vacuum", "--remove-leftovers", "--older-than", "7d")
    listed = {filled.path / line["path"]: line["removed"] for line in outcome.lines("leftover")}
    assert listed == {**dict.fromkeys(old, True), young: False, busy: False}
    assert outcome.summary["leftovers_removed"] == 4


def test_removing_leftovers_needs_an_age(skep, filled):
    make_leftover(filled.path / "_temporary", days_old=30)
    with unchanged(skep.warehouse):
        filled.run("vacuum", "--remove-leftovers", status=2).says("--older-than")


def test_a_link_in_a_leftover_is_not_followed(filled):
    leftover = make_leftover(filled.path / "_temporary", days_old=30)
    (leftover / "link").symlink_to(filled.path / "p=p0")
    time.sleep(0.02)
    filled.run("vacuum", "--remove-leftovers", "--older-than", "1ms")
    assert len(list((filled.path / "p=p0").iterdir())) == 1


@pytest.mark.parametrize("name", ["_temporary", ".spark-staging-1"])
def test_an_overwrite_leaves_another_tools_running_job_alone(name, filled):
    job = make_leftover(filled.path / "p=p0" / name, days_old=0)
    with unchanged(job):
        filled.overwrite(records([9], "p1"), "--drop-missing")
    assert [row["id"] for row in filled.cat()] == [9]
