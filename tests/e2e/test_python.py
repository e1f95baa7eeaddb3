"""The Python package, in this process."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from datetime import UTC, date, datetime, timedelta

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import Fault, jsonl, records, unchanged

import skep as package

ROWS = {"ID": [7, 8], "p": ["a", "b"]}


@pytest.fixture(autouse=True)
def warehouse(skep, monkeypatch):
    monkeypatch.setenv("SKEP_WAREHOUSE", str(skep.warehouse))


def stream(batches):
    return pa.RecordBatchReader.from_batches(pa.table(ROWS).schema, batches)


@pytest.mark.parametrize(
    "make", [pa.table, pd.DataFrame, pl.DataFrame, lambda rows: duckdb.from_arrow(pa.table(rows))]
)
def test_append_takes_any_arrow_stream(table, make):
    result = package.append(table.name, make(ROWS))
    assert (result.rows, result.files_added, result.commit) == (2, 2, 1)
    assert table.query("id, p", "ORDER BY id") == [(7, "a"), (8, "b")]


def test_sql_runs_a_script_with_variables(table):
    script = "INSERT INTO db.t VALUES (${id}, '${hiveconf:p}'); SELECT id * 1.50 n, p FROM db.t"
    inserted, selected = package.sql(script, hivevar={"id": 7}, hiveconf={"p": "a"})
    assert (inserted.write.rows, table.ids()) == (1, [7])
    assert (selected.columns, selected.rows) == (("n", "p"), ((10.5, "a"),))
    with unchanged(table.path), pytest.raises(package.BadInputError, match="2 obstacles"):
        package.sql(f"{script}; DROP TABLE db.t")


def test_a_pandas_index_counts_only_if_it_has_a_name(table):
    package.append(table.name, pd.DataFrame(ROWS).set_index("ID"))
    shuffled = pd.DataFrame({"id": [1, 2, 3], "p": "a"}).iloc[[1, 0, 2]]
    assert package.append(table.name, shuffled).unknown_fields == {}
    assert table.ids() == [1, 2, 3, 7, 8]


def test_append_makes_a_table_at_a_location(skep):
    data = pa.table({"n": [1], "k": [2], "ts": [datetime(2026, 1, 5, 23, tzinfo=UTC)]})
    result = package.append(
        skep.folder / "new",
        data,
        partition={"day": date(2026, 1, 5), "none": None},
        partition_by=["k"],
        derive={"hour": "{ts:HH}"},
        timezone="Asia/Shanghai",
        codec="zstd",
    )
    [path] = (skep.folder / "new").rglob("*.zstd.parquet")
    assert result.created
    assert path.parts[-5:-1] == (
        "day=2026-01-05",
        "none=__HIVE_DEFAULT_PARTITION__",
        "k=2",
        "hour=07",
    )


def test_append_takes_files_and_a_key_and_warns(skep, table, caplog):
    source = skep.input_file(['{"id": 1, "p": "a", "extra": 2}'])
    assert package.append(table.name, source, dry_run=True).commit is None
    results = [package.append(table.name, [source], idempotency_key="k") for _ in range(2)]
    assert [(each.skipped, each.unknown_fields) for each in results] == [
        (False, {"extra": 1}),
        (True, {}),
    ]
    assert table.ids() == [1]
    assert "extra" in caplog.text


def test_overwrite_history_undo_and_vacuum(filled):
    package.overwrite(filled.name, pa.table({"id": [9]}), partition={"p": "p0"})
    assert filled.ids() == [1, 2, 4, 5, 9]
    result = package.overwrite(
        filled.name, pa.table(ROWS), drop_missing=True, retain=timedelta(hours=1)
    )
    assert (filled.ids(), result.files_retained) == ([7, 8], 3)
    [last] = package.history(filled.name, limit=1)
    assert (last.commit, last.operation, last.rows) == (result.commit, "overwrite", 2)
    assert abs(datetime.now(UTC) - last.time) < timedelta(minutes=10)
    package.undo(filled.name, last.commit)
    assert filled.ids() == [1, 2, 4, 5, 9]
    assert [each.files_removed for each in package.vacuum("db", retain=0)] == [3]
    assert filled.retired_files() == []


def test_inspect_and_compact(filled):
    filled.append(records(range(6, 12)))
    [report] = package.inspect("db")
    assert (report.table, report.files, report.files_after) == ("db.t", 6, 3)
    result = package.compact(filled.name, where="p != p0", method="rewrite", target_size="1MiB")
    assert (result.files_removed, result.files_added, result.left) == (4, 2, ())
    assert (len(filled.files()), filled.ids()) == (4, list(range(12)))


def test_compact_a_database(filled):
    filled.append(records(range(6, 12)))
    assert package.compact(database="*", budget=1) == []
    [result] = package.compact(database=["db", "default"], include="t")
    assert (result.table, result.files_removed, result.files_added) == ("db.t", 6, 3)
    with pytest.raises(package.UsageError, match="no table or database"):
        package.compact()


def test_recover(filled):
    filled.append(
        records([6]), fault=Fault.while_publishing(filled, "kill"), status=-signal.SIGKILL
    )
    assert package.history(filled.name)[0].status == "unfinished"
    assert [package.recover(filled.name) for _ in range(2)] == ["finished", "clean"]
    assert filled.ids() == list(range(7))


def test_failures_are_exceptions_by_kind(filled):
    def failing():
        yield pa.record_batch(ROWS)
        raise OSError("the producer broke")

    with unchanged(filled.path):
        for kind, words, table, data, options in [
            (package.NotFoundError, "db.x not found", "db.x", pa.table(ROWS), {}),
            (package.BadInputError, "row 2", "db.t", pa.table(ROWS | {"ID": ["1", "x"]}), {}),
            (package.BadInputError, "producer broke", "db.t", stream(failing()), {}),
            (package.BadInputError, "allow_empty", "db.t", stream([]), {}),
            (package.BadInputError, "by name", "db.t", pa.table({"n": [1], "p": ["p0"]}), {}),
            (package.UsageError, "target_size", "db.t", pa.table(ROWS), {"target_size": "1x"}),
            (package.RefusedError, "inside the table", filled.path / "p=p0", pa.table(ROWS), {}),
            (TypeError, "dropmissing", "db.t", pa.table(ROWS), {"dropmissing": True}),
            (TypeError, "drop_missing", "db.t", pa.table(ROWS), {"drop_missing": "no"}),
            (TypeError, "__arrow_c_stream__", "db.t", ROWS, {}),
        ]:
            with pytest.raises(kind, match=words) as caught:
                package.overwrite(table, data, **options)
            assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_an_overwrite_loses_to_rows_that_arrive_while_it_reads(filled):
    def batches():
        package.append(filled.name, pa.table({"id": [6], "p": ["p0"]}))
        yield pa.record_batch({"ID": [9], "p": ["p0"]})

    with pytest.raises(package.ConflictError):
        package.overwrite(filled.name, stream(batches()))
    assert filled.ids() == list(range(7))


def test_other_threads_run_meanwhile(skep, table):
    pipe = skep.folder / "pipe"
    os.mkfifo(pipe)
    # Opening it waits for skep, and writing needs the GIL.
    writer = threading.Thread(target=pipe.write_text, args=['{"id": 1, "p": "a"}\n'], daemon=True)
    writer.start()
    assert package.append(table.name, pipe).rows == 1


@pytest.mark.parametrize("data", ["'-'", "pa.RecordBatchReader.from_batches(SCHEMA, silent())"])
def test_ctrl_c_stops_a_write_that_waits_for_rows(filled, data):
    program = (
        "import pyarrow as pa, skep, sys\n"
        "SCHEMA = pa.schema({'id': pa.int64()})\n"
        "def silent(): yield sys.stdin.readlines()\n"
        f"skep.overwrite('db.t', {data})"
    )
    streams = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (
        unchanged(filled.path),
        subprocess.Popen([sys.executable, "-c", program], **streams) as process,
    ):
        # More than a pipe holds, so the call has begun by the time it is written.
        process.stdin.write(jsonl(records(range(10_000))))
        process.stdin.flush()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        process.wait(timeout=60)
        said = process.stderr.read()
    assert "KeyboardInterrupt" in said and "has changed nothing" in said
    assert filled.staged_files() == []
