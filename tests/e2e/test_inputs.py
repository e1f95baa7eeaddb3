"""Every kind of source gives the same rows, and one that is incomplete gives none."""

import bz2
import gzip
import io
import json
import os
import signal
from datetime import UTC, date, datetime
from decimal import Decimal

import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from support import json_lines, jsonl, records, snapshot

from tools.processes import wait_until

COUNT = 5000
ROWS = pa.table({"id": range(COUNT), "p": [f"p{i % 3}" for i in range(COUNT)]})
EXPECTED = [(i, f"p{i % 3}") for i in range(COUNT)]


def write_ipc(new_writer):
    def write(rows, sink):
        with new_writer(sink, rows.schema) as writer:
            writer.write_table(rows, max_chunksize=700)

    return write


WRITERS = {
    "jsonl": lambda rows, sink: sink.write(jsonl(map(json.dumps, rows.to_pylist())).encode()),
    "json": lambda rows, sink: sink.write(json.dumps(rows.to_pylist(), indent=2).encode()),
    "csv": pyarrow.csv.write_csv,
    "tsv": lambda rows, sink: pyarrow.csv.write_csv(
        rows, sink, pyarrow.csv.WriteOptions(delimiter="\t")
    ),
    "parquet": lambda rows, sink: pq.write_table(rows, sink, row_group_size=700),
    "orc": pyarrow.orc.write_table,
    "arrow": write_ipc(pa.ipc.new_file),
    "arrows": write_ipc(pa.ipc.new_stream),
}
COMPRESSORS = {
    "": bytes,
    ".gz": gzip.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    ".bz2": bz2.compress,
}


def encode(rows, extension):
    sink = io.BytesIO()
    WRITERS[extension](rows, sink)
    return sink.getvalue()


def save(skep, name, content):
    path = skep.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def rows_of(table):
    return table.query("id, p", "ORDER BY id")


def refused(table, *arguments, **options):
    """Overwrites a table that has rows, and checks that this fails and leaves it as it was."""
    table.append(records(range(3)))
    before = snapshot(table.path)
    outcome = table.skep.run("overwrite", table.name, *arguments, status=1, **options)
    assert snapshot(table.path) == before
    assert table.staged_files() == []
    return outcome


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("extension", WRITERS)
def test_a_format_reads_the_same_however_it_is_compressed_or_delivered(extension, skep, table):
    named = ["--input-format", extension] if extension in ("csv", "tsv") else []
    for suffix, compress in COMPRESSORS.items():
        path = save(skep, f"in.{extension}{suffix}", compress(encode(ROWS, extension)))
        for source in [path], ["-", *named], ["--run", f"cat {path.name}", *named]:
            outcome = skep.run("overwrite", table.name, *source, "--json", stdin=path.read_bytes())
            assert outcome.summary["rows"] == COUNT
            assert rows_of(table) == EXPECTED, outcome


@pytest.mark.parametrize("extension", WRITERS)
@pytest.mark.parametrize("source", ["file", "pipe"])
def test_a_new_location_gets_the_columns_and_every_row(extension, source, skep):
    path = save(skep, f"in.{extension}", encode(ROWS, extension))
    arguments = [path] if source == "file" else ["-", "--input-format", extension]
    skep.run("append", "out/new", *arguments, stdin=path.read_bytes())
    written = pq.read_table(skep.folder / "out/new")
    assert written.schema.types == ROWS.schema.types
    assert written.sort_by("id").to_pydict() == ROWS.to_pydict()


@pytest.mark.parametrize(
    "name", ["json", "parquet", "orc", "arrow", "arrows", "jsonl.gz", "csv.zst", "tsv.bz2"]
)
@pytest.mark.parametrize("lost", [1, 8, 1000])
def test_a_file_that_was_cut_off_is_refused(name, lost, skep, table):
    extension = name.split(".")[0]
    whole = COMPRESSORS[name.removeprefix(extension)](encode(ROWS, extension))
    refused(table, save(skep, f"in.{name}", whole[:-lost])).says(f"in.{name}")


def test_two_arrow_streams_in_a_row_are_not_taken_for_the_first(table):
    refused(table, "-", stdin=encode(ROWS, "arrows") * 2).says("end marker")


def test_one_command_mixes_formats_and_pipes(skep, table):
    names = [
        save(skep, f"in.{extension}", encode(ROWS.slice(i * 500, 500), extension))
        for i, extension in enumerate(WRITERS)
    ]
    skep.run("append", table.name, *names, "-", stdin=encode(ROWS.slice(4000), "jsonl"))
    assert rows_of(table) == EXPECTED


def test_csv_on_a_pipe_needs_its_format_named(table):
    refused(table, "-", stdin="id,p\n1,a\n").says("--input-format csv")


def test_a_named_pipe_is_read_when_its_writer_comes(skep, table):
    os.mkfifo(skep.folder / "pipe")
    running = skep.start("append", table.name, skep.folder / "pipe")
    save(skep, "pipe", encode(ROWS, "jsonl"))
    running.wait(0)
    assert rows_of(table) == EXPECTED


@pytest.mark.parametrize("extension", ["jsonl", "csv", "parquet", "arrows"])
@pytest.mark.parametrize(
    ("command", "phrase"),
    [
        ("cat in; exit 7", "status 7"),
        ("(cat in; exit 7) | cat", "status 7"),
        ("cat in; exec >&-; sleep 0.1; exit 7", "status 7"),
        ("cat in; kill -9 $$", "signal 9"),
        ("gzip <in; exit 7", "status 7"),
    ],
)
def test_whole_output_of_a_failed_command_is_not_committed(command, phrase, extension, skep, table):
    save(skep, "in", encode(ROWS, extension))
    refused(table, "--run", command, "--input-format", extension).says(phrase)


def test_a_failed_command_makes_no_new_table(skep):
    skep.run("append", "out/new", "--run", """echo '{"id": 1}'; exit 7""", status=1)
    assert not (skep.folder / "out/new").exists()


def test_a_bad_record_ends_the_command(skep, table):
    save(skep, "in", jsonl(['{"id": "x"}', *records(range(400_000))]))
    refused(table, "--run", "sleep 300 & echo $! >pid; cat in; wait").says("line 1")
    pid = int((skep.folder / "pid").read_text())
    wait_until(lambda: not is_running(pid), "the command ended")


def test_an_interrupt_ends_the_command_and_commits_nothing(skep, table):
    pid_file = skep.folder / "pid"
    command = f"""echo '{{"id": 1, "p": "a"}}'; sleep 300 & echo $! >'{pid_file}'; wait"""
    running = skep.start("append", table.name, "--run", command)
    running.wait_until(lambda: pid_file.exists() and pid_file.read_text(), "the command started")
    running.process.send_signal(signal.SIGINT)
    running.wait(130)
    wait_until(lambda: not is_running(int(pid_file.read_text())), "the command ended")
    assert table.ids() == []


def test_directories_give_their_keys_and_hide_what_hive_hides(skep, table):
    save(skep, "in/p=a%2Fb/x.csv", "id\n1\n")
    save(skep, "in/p=c/deeper/x.json", '{"id": 2, "p": "own"}')
    save(skep, "in/p=__HIVE_DEFAULT_PARTITION__/x", encode(pa.table({"id": [3]}), "parquet"))
    save(skep, "in/p=c/empty.parquet", "")
    for hidden in "_SUCCESS", ".x.crc", "_logs/x.json":
        save(skep, f"in/{hidden}", '{"id": 9}')
    skep.run("append", table.name, "in")
    assert rows_of(table) == [(1, "a/b"), (2, "c"), (3, None)]


def test_a_key_in_the_named_path_only_fills_gaps(skep, table):
    skep.run("append", table.name, save(skep, "p=a/x.json", '{"id": 1}\n{"id": 2, "p": "b"}'))
    assert rows_of(table) == [(1, "a"), (2, "b")]


def test_a_partitioned_directory_makes_a_partitioned_table(skep):
    pq.write_to_dataset(ROWS, skep.folder / "in", partition_cols=["p"])
    skep.run("append", "out/new", "in")
    written = skep.folder / "out/new"
    assert sorted(path.name for path in written.glob("p=*")) == ["p=p0", "p=p1", "p=p2"]
    assert pq.read_table(written).sort_by("id").to_pydict() == ROWS.to_pydict()


@pytest.mark.parametrize(
    "sign", ["_temporary", "_delta_log", ".hoodie", "_spark_metadata", "delta_0000001_0000001"]
)
def test_a_directory_whose_files_are_not_its_rows_is_refused(sign, skep, table):
    save(skep, "in/x.parquet", encode(ROWS, "parquet"))
    (skep.folder / "in" / sign).mkdir()
    refused(table, "in").says(sign)


def test_a_broken_link_in_a_directory_is_not_skipped(skep, table):
    save(skep, "in/a.parquet", encode(ROWS, "parquet"))
    (skep.folder / "in/b.parquet").symlink_to("unmounted")
    refused(table, "in").says("b.parquet")


def test_a_table_is_an_input_by_name_by_path_and_to_itself(skep, table):
    table.append(records(range(COUNT)))
    copy = skep.ids_table("copy")
    for source in table.name, table.path, copy.name:
        assert skep.run("overwrite", copy.name, source, "--json").summary["rows"] == COUNT
        assert rows_of(copy) == EXPECTED
    skep.run("append", copy.name, copy.path / "p=p1")
    assert rows_of(copy) == sorted(EXPECTED + EXPECTED[1::3])


@pytest.mark.parametrize("extension", ["parquet", "orc", "arrow"])
def test_typed_values_arrive_unchanged(extension, skep):
    values = {
        "flag": (True, pa.bool_()),
        "small": (-128, pa.int8()),
        "big": (2**63 - 1, pa.int64()),
        "ratio": (0.1, pa.float64()),
        "price": (Decimal("-12345678901234567890.12"), pa.decimal128(22, 2)),
        "note": ("é\0中", pa.string()),
        "blob": (b"\xff\0", pa.binary()),
        "born": (date(1900, 1, 1), pa.date32()),
        "seen": (datetime(2024, 1, 5, 3, 4, 5, 678901, UTC), pa.timestamp("us", "UTC")),
        "tags": ([1, None], pa.list_(pa.int32())),
        "attrs": ([("k", 1)], pa.map_(pa.string(), pa.int32())),
        "owner": ({"age": 3}, pa.struct({"age": pa.int32()})),
    }
    rows = pa.table({name: pa.array([value, None], kind) for name, (value, kind) in values.items()})
    skep.run("append", "out/new", save(skep, f"in.{extension}", encode(rows, extension)))
    written = pq.read_table(skep.folder / "out/new", coerce_int96_timestamp_unit="us")
    assert written.cast(rows.schema).to_pylist() == rows.to_pylist()


def test_a_time_without_a_zone_is_a_wall_clock_but_a_table_holds_instants(skep):
    table = skep.create("(seen TIMESTAMP)")
    path = save(skep, "in", encode(pa.table({"seen": [datetime(2024, 1, 5, 8)]}), "parquet"))
    skep.run("append", table.name, path, "--timezone", "Asia/Shanghai")
    skep.run("append", table.name, table.name, "--timezone", "America/New_York")
    assert table.query("epoch(seen)") == [(datetime(2024, 1, 5, tzinfo=UTC).timestamp(),)] * 2


@pytest.mark.parametrize("extension", ["parquet", "orc", "arrow"])
def test_a_value_that_does_not_fit_names_its_row(extension, skep, table):
    rows = pa.table({"ID": [*range(20_000), 0.5], "p": ["a"] * 20_001})
    path = save(skep, f"in.{extension}", encode(rows, extension))
    refused(table, path).says(path.name, "row 20001", "0.5", "id")


def test_a_file_with_none_of_the_columns_is_refused(skep, table):
    refused(table, save(skep, "in", encode(pa.table({"other": [1]}), "parquet"))).says("other")


@pytest.mark.parametrize(
    "name",
    [
        "parquet/alltypes_plain.parquet",
        "parquet/datapage_v2.snappy.parquet",
        "parquet/hadoop_lz4_compressed.parquet",
        "parquet/nullable.impala.parquet",
        "parquet/old_list_structure.parquet",
        "orc/TestOrcFile.test1.orc",
        "orc/TestOrcFile.testSnappy.orc",
        "orc/decimal.orc",
    ],
)
def test_files_of_other_writers_keep_their_rows(name, skep, public_data):
    reader = pq if name.endswith("parquet") else pyarrow.orc
    original = reader.read_table(public_data / name)
    skep.run("append", "out/new", public_data / name)
    written = pq.read_table(skep.folder / "out/new")
    assert len(json_lines(skep.run("cat", "out/new").stdout)) == original.num_rows
    for ours, theirs in zip(written.columns, original.columns, strict=True):
        if not pa.types.is_nested(theirs.type):
            assert ours.cast(theirs.type) == theirs
