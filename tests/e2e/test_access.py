"""A new file has the readers of its neighbours, and the state directory shows no private rows."""

import os
import stat
import struct
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import Fault, records, unchanged
from test_relocate import relocating

# Only root can give a file away.
OWNER, GROUP = (4242, 4243) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
ACL = "system.posix_acl_access"
# The kernel's form of user::rw-, user:4244:r--, group::---, mask::r--, other::---.
ONE_MORE_READER = struct.pack(
    "<I" + "HHi" * 5, 2, *(1, 6, -1), *(2, 4, 4244), *(4, 0, -1), *(16, 4, -1), *(32, 0, -1)
)


def access(path):
    status = path.stat()
    acl = os.getxattr(path, ACL) if ACL in os.listxattr(path) else None
    return status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode), acl


def give(paths, mode):
    for path in paths:
        os.chown(path, OWNER, GROUP)
        path.chmod(mode)


@contextmanager
def umask(mask):
    before = os.umask(mask)
    try:
        yield
    finally:
        os.umask(before)


def public_rows(folder):
    """The files below `folder` that hold rows and that others can reach and read."""
    found = []
    for path in folder.iterdir():
        if path.is_dir() and path.stat().st_mode & stat.S_IXOTH:
            found += public_rows(path)
        elif path.is_file() and path.stat().st_mode & stat.S_IROTH:
            content = path.read_bytes()
            found += [path] if content.startswith(b"PAR1") or b"s3cret" in content else []
    return found


@pytest.fixture
def twice(table):
    """Two files in the partition p0."""
    for i in (0, 1):
        table.append(records([i], "p0"))
    return table


def job(skep, mode):
    path = skep.folder / "job" / "p=p0" / "part-0.parquet"
    path.parent.mkdir(parents=True)
    pq.write_table(pa.table({"id": [7]}), path)
    path.chmod(mode)
    return path.parents[1]


WRITES = {
    "compact": lambda table, _: table.run("compact"),
    "overwrite": lambda table, _: table.overwrite(records([7], "p0")),
    "append": lambda table, _: table.append(records([7], "p0") + records([8], "new")),
    "adopt": lambda table, mode: table.run("append", job(table.skep, mode), "--adopt"),
}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize(("mode", "mask"), [(0o600, 0o022), (0o640, 0), (0o644, 0o077)])
def test_a_new_file_is_like_its_neighbours_whatever_the_umask(mode, mask, write, twice):
    before = set(twice.files())
    give(before, mode)
    with umask(mask):
        WRITES[write](twice, 0o666 & ~mask)
    assert set(twice.files()) - before
    assert {access(path) for path in twice.files()} == {(OWNER, GROUP, mode, None)}
    assert {access(twice.path / name)[2] for name in twice.partitions()} == {0o755}


@pytest.mark.parametrize("write", WRITES)
def test_a_new_file_has_the_acl_of_its_neighbours(write, twice):
    for path in twice.files():
        os.setxattr(path, ACL, ONE_MORE_READER)
    WRITES[write](twice, 0o644)
    assert {access(path)[2:] for path in twice.files()} == {(0o640, ONE_MORE_READER)}


def test_files_with_other_readers_stay_apart_and_a_new_one_takes_the_narrowest(twice):
    give(twice.files(), 0o600)
    private = set(twice.files())
    for i in (2, 3):
        twice.append(records([i], "p0"))
    give(set(twice.files()) - private, 0o644)
    twice.run("compact").says("another set of readers")
    by_mode = {access(path)[2]: twice.ids_in([str(path)]) for path in twice.files()}
    assert by_mode == {0o600: [0, 1], 0o644: [2, 3]}
    twice.overwrite(records([7], "p0"))
    assert [access(path)[2] for path in twice.files()] == [0o600]


def test_the_first_write_under_a_strict_umask_leaves_the_table_open_to_its_users(skep):
    folder = job(skep, 0o644)
    with umask(0o077):
        skep.run("append", folder, "-", stdin='{"id": 8, "p": "p0"}')
    for path in [*folder.rglob("*"), *(folder.parent / ".skep").rglob("*")]:
        assert path.stat().st_mode & stat.S_IROTH, path


@pytest.fixture
def private(twice):
    """Its one partition is closed to others, though its files are not."""
    (twice.path / "p=p0").chmod(0o700)
    assert public_rows(twice.skep.warehouse) == []
    return twice


def test_retired_staged_and_rejected_rows_of_a_private_partition_stay_private(private):
    warehouse = private.skep.warehouse
    private.run("compact")
    private.append(
        [*records([2], "p0"), "s3cret"], "--bad-records", "reject", "--max-reject-rate", "100%"
    )
    private.overwrite(records([7], "p0"), status=-9, fault=Fault.before_commit("kill"))
    assert private.retired_files() and private.staged_files() and private.rejects()
    assert public_rows(warehouse) == []


@pytest.mark.parametrize("dropped", ["PARTITION", "TABLE"])
def test_a_private_partition_comes_back_private(dropped, skep, private):
    if dropped == "TABLE":
        skep.sql("DROP TABLE t")
    else:
        skep.sql("ALTER TABLE t DROP PARTITION (p='p0')")
    assert public_rows(skep.warehouse) == []
    if dropped == "TABLE":
        skep.sql("UNDROP TABLE t")
    else:
        private.run("undo", private.history()[0]["commit"])
    assert private.ids() == [0, 1]
    assert public_rows(skep.warehouse) == []


def test_private_rows_do_not_come_back_into_a_directory_that_is_now_open(skep, private):
    skep.sql("ALTER TABLE t DROP PARTITION (p='p0')")
    dropped = private.history()[0]["commit"]
    private.append(records([7], "p0"))
    with unchanged(private.path):
        private.run("undo", dropped, status=1).says("made again", "mode 700")
    (private.path / "p=p0").chmod(0o700)
    private.run("undo", dropped)
    assert private.ids() == [0, 1, 7]
    assert public_rows(skep.warehouse) == []


def test_an_undo_leaves_alone_a_directory_that_someone_has_made_again(skep, twice):
    """It may be another user's, and then changing it would fail after the commit point."""
    skep.sql("ALTER TABLE t DROP PARTITION (p='p0')")
    (twice.path / "p=p0").mkdir(0o750)
    twice.run("undo", twice.history()[0]["commit"])
    assert twice.ids() == [0, 1]
    assert access(twice.path / "p=p0")[2] == 0o750


def test_adopting_into_a_private_partition_opens_no_file_where_it_waits(skep, private):
    folder = job(skep, 0o600)
    private.run("append", folder, "--adopt", status=1).says("close its directory")
    assert public_rows(folder) == []
    folder.chmod(0o700)
    private.run("append", folder, "--adopt")
    assert {access(path)[2] for path in private.files()} == {0o644}


def test_a_private_partition_that_relocates_stays_private(hive, skep):
    table = relocating(hive)
    for i in (0, 1):
        table.append(records([i], "p0"))
    (table.path / "p=p0").chmod(0o700)
    table.run("compact")
    table.overwrite(records([7], "p0"))
    assert hive.ids(table) == [7]
    assert public_rows(skep.warehouse) == []


@pytest.mark.parametrize("command", ["compact", "overwrite"])
def test_others_files_in_a_sticky_directory_stop_a_commit_before_it_is_made(command, skep, twice):
    (twice.path / "p=p0").chmod(0o1777)
    inputs = [skep.input_file(records([7], "p0"))] if command == "overwrite" else []
    history = twice.history()
    status = 5 if command == "compact" else 1
    with unchanged(twice.path):
        twice.run(command, *inputs, status=status, fault=Fault("geteuid", "", 65534)).says("sticky")
    assert twice.history() == history


def test_a_retired_file_that_has_been_written_to_is_kept_and_reported(skep):
    table = skep.create("(line STRING)", stored_as="TEXTFILE")
    for line in "ab":
        table.append([f'{{"line": "{line}"}}'])
    table.run("compact")
    late = table.retired_files()[0]
    with late.open("a") as file:
        file.write("late\n")
    for _ in range(2):
        table.run("vacuum", "--retain", "0").says(str(late), "was written to")
    assert table.retired_files() == [late]
    assert late.read_text().endswith("late\n")
