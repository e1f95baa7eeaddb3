"""A full disk, a quota or a kill leaves the old table or the new one, and the exit says which."""

import errno
import itertools
import re
import signal

import pytest
from support import FAULT_NOTICE, LONG, Fault, records

OLD = list(range(0, 30, 3))  # All in one partition, so that the new rows need new directories.
NEW = list(range(100, 130))

FAULTS = [
    pytest.param("write", errno.ENOSPC, id="no-space-at-write"),
    pytest.param("fsync", errno.ENOSPC, id="no-space-at-sync"),
    pytest.param("close", errno.ENOSPC, id="no-space-at-close"),
    pytest.param("open", errno.EDQUOT, id="quota-at-create"),
    pytest.param("mkdir", errno.EDQUOT, id="quota-at-mkdir"),
    pytest.param("renameat2", errno.EDQUOT, id="quota-at-rename"),
]


def sweep(skep, call, action, write):
    """Yields a table of the old rows and how `write` ended there, for a fault at each call."""
    for nth in range(1, 200):
        table = skep.ids_table(f"t{nth}")
        table.append(records(OLD))
        outcome = write(table, status=None, fault=Fault(call, "/db.db/", action, nth))
        if FAULT_NOTICE not in outcome.stderr:
            outcome.expect(0)
            assert nth > 1, f"skep never calls {call}"
            return
        yield table, outcome
    pytest.fail(f"no end to the calls of {call}")


def append_new(table, **options):
    return table.append(records(NEW), **options)


def check_sweep(skep, call, error, write):
    statuses = set()
    for table, outcome in sweep(skep, call, error, write):
        statuses.add(outcome.status)
        visible = table.ids()
        if outcome.status == 1:
            assert visible == OLD, outcome
            write(table)
        elif outcome.status == 4:
            outcome.says("recover")
            assert set(OLD) <= set(visible) <= set(OLD + NEW), outcome
            table.recover()
        else:
            # Some calls, such as closing a file that was only read, may fail to no effect.
            outcome.expect(0)
        yield table, outcome
    assert 1 in statuses
    assert 4 in statuses or call not in ("fsync", "renameat2")


@pytest.mark.parametrize(("call", "error"), FAULTS)
def test_append_ends_cleanly_wherever_storage_fails(call, error, skep):
    for table, outcome in check_sweep(skep, call, error, append_new):
        assert table.ids() == OLD + NEW, outcome


@pytest.mark.parametrize(("call", "error"), FAULTS if LONG else FAULTS[-1:])
def test_ingest_ends_cleanly_wherever_storage_fails(call, error, skep, topic):
    topic.produce(records(NEW))

    def ingest(table, **options):
        return table.ingest(topic, **options)

    for table, outcome in check_sweep(skep, call, error, ingest):
        # The commit that `recover` finished may have held only the starting offsets.
        ingest(table)
        assert table.ids() == OLD + NEW, outcome


def test_a_killed_append_recovers_to_all_of_its_rows_or_none(skep):
    endings = set()
    for table, outcome in sweep(skep, "renameat2", "kill", append_new):
        outcome.expect(-signal.SIGKILL)
        table.recover()
        assert table.ids() in (OLD, OLD + NEW), outcome
        endings.add(len(table.ids()))
    assert len(endings) == 2


def test_a_failure_at_the_commit_point_exits_1_and_leaves_no_staged_file(table):
    append_new(table, status=1, fault=Fault.before_commit(errno.ENOSPC)).says("No space left")
    assert table.files() == []
    assert table.staged_files() == []


def test_the_next_write_finishes_an_interrupted_commit(table):
    append_new(table, status=4, fault=Fault.while_publishing(table, errno.EDQUOT, nth=2))
    assert len(table.staged_files()) > 0
    table.append(records(OLD))
    assert table.ids() == OLD + NEW
    assert table.staged_files() == []


def test_a_sync_that_fails_while_a_large_file_is_written_fails_the_append(skep):
    table = skep.create("(id BIGINT, s STRING)", "large", stored_as="PARQUET")
    rows = [f'{{"id": {i}, "s": "{i:01000}"}}' for i in range(20_000)]
    syncs_of_the_file = 0

    for nth in itertools.count(1):
        fault = Fault("fsync", "/txn/", errno.EIO, nth)
        outcome = table.append(rows, "--codec", "none", status=None, fault=fault)
        if FAULT_NOTICE not in outcome.stderr:
            break
        outcome.expect(1)
        outcome.says("cannot sync")
        assert table.files() == []
        syncs_of_the_file += bool(re.search(f"{FAULT_NOTICE}: .*/0$", outcome.stderr, re.MULTILINE))

    outcome.expect(0)
    assert syncs_of_the_file == 2, "one while it is written, and one as it is closed"
