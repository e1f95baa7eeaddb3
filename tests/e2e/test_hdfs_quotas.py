"""Real name and space quotas: skep shows them, stops cleanly at them, and compacts under them."""

import re

import pytest
from support import LONG, records

OLD, MANY = list(range(6)), list(range(24))
FEW_NAMES = 16
MIB = 1 << 20
# A file that is being written counts with a whole block.
BLOCK_BYTES = 128 * MIB


def leave_names(on_hdfs, folder, free):
    on_hdfs.superuser.set_quota(folder, names=on_hdfs.client.usage(folder)[0] + free)


def expect_quota_error(outcome):
    outcome.says("quota", "--retain 0")
    assert re.search(r"need.*\d|\d.*need", outcome.stderr), f"names no amount of room\n{outcome}"


def test_inspect_shows_quota_use_with_retired_files_apart(on_hdfs):
    table = on_hdfs.filled()
    retired_bytes = sum(on_hdfs.client.files(table.path)[path] for path in table.files())
    table.overwrite(records(range(10, 16)))
    assert "quota" not in table.run("inspect").lines("table")[0]

    names, space = on_hdfs.client.usage(on_hdfs.root)
    for bytes_limit in (None, 500 * MIB):
        on_hdfs.superuser.set_quota(on_hdfs.root, names=1000, space=bytes_limit or -1)
        (line,) = table.run("inspect").lines("table")
        assert line["quota"].pop("path").endswith(str(on_hdfs.root))
        assert line["quota"] == {
            "names_used": names,
            "names_limit": 1000,
            "bytes_used": space,
            "bytes_limit": bytes_limit,
        }
        assert (line["retired_files"], line["retired_bytes"]) == (3, retired_bytes)
    assert "quota" in table.skep.run("inspect", table.name).stdout.lower()


def test_an_append_ends_cleanly_wherever_it_meets_a_name_quota(on_hdfs):
    table, ids, statuses = on_hdfs.filled(), OLD, set()
    # The state directory is under the first quota, and only the table under the second.
    limits = [(on_hdfs.root, free) for free in (range(12) if LONG else [0, 3])]
    limits += [(table.path, free) for free in (range(5) if LONG else [3])]
    for folder, free in limits:
        new = [ids[-1] + 1, ids[-1] + 2]
        lines = [line for i in new for line in records([i], f"new{i}")]
        leave_names(on_hdfs, folder, free)
        outcome = table.append(lines, status=None)
        on_hdfs.superuser.set_quota(folder)
        statuses.add(outcome.status)
        if outcome.status == 1:
            expect_quota_error(outcome)
            assert table.ids() == ids, outcome
            table.append(lines)
        elif outcome.status == 4:
            outcome.says("quota", "recover")
            assert set(ids) <= set(table.ids()) <= {*ids, *new}, outcome
            table.recover()
        ids = ids + new
        assert table.ids() == ids, outcome
    assert statuses - {0} == {1, 4}


def test_a_space_quota_stops_a_write_before_its_commit_point(on_hdfs):
    table = on_hdfs.filled()
    on_hdfs.superuser.set_quota(on_hdfs.root, space=BLOCK_BYTES // 2)
    with table.unchanged():
        expect_quota_error(table.overwrite(records([9], "p0"), status=1))
    assert table.staged_files() == []
    on_hdfs.superuser.set_quota(on_hdfs.root)
    table.overwrite(records([9], "p0"))
    assert table.ids() == [1, 2, 4, 5, 9]


@pytest.fixture
def crowded(on_hdfs):
    """Four partitions of small files, and a name quota that leaves `FEW_NAMES` free."""
    table = on_hdfs.at("t")
    for first in range(0, len(MANY), 6):
        table.add_foreign_files(f"from{first}", MANY[first : first + 6])
    leave_names(on_hdfs, on_hdfs.root, FEW_NAMES)
    return table


def test_a_table_at_its_name_quota_is_compacted_with_retain_0(crowded, on_hdfs):
    names_before, _ = on_hdfs.client.usage(on_hdfs.root)
    assert crowded.run("compact", "--retain", "0").summary["files_retained"] == 0
    assert (crowded.ids(), len(crowded.files())) == (MANY, 4)
    assert on_hdfs.client.usage(on_hdfs.root)[0] < names_before


def test_the_hint_leads_out_of_a_quota_that_retired_files_have_filled(crowded):
    outcome = crowded.run("compact", status=1)
    expect_quota_error(outcome.says("vacuum --retain 0"))
    crowded.run("vacuum", "--retain", "0")
    crowded.run("compact", "--retain", "0")
    assert (crowded.ids(), len(crowded.files())) == (MANY, 4)


def test_a_run_over_many_tables_stops_short_of_a_name_quota(on_hdfs):
    table, other = on_hdfs.filled(), on_hdfs.filled("other")
    for each in (table, other):
        each.append(records(range(6, 12)))
    command = ["compact", table.name, other.name, "--json"]
    leave_names(on_hdfs, on_hdfs.root, 3)
    (shortage,) = table.skep.run(*command, status=5).says("--retain 0").lines("shortage")
    assert (shortage["partitions"], shortage["files_saved"]) == (6, 6)
    assert len(table.files()) == len(other.files()) == 6

    leave_names(on_hdfs, on_hdfs.root, 4 * FEW_NAMES)
    table.skep.run(*command, "--retain", "0")
    assert len(table.files()) == len(other.files()) == 3
    assert table.ids() == other.ids() == list(range(12))
