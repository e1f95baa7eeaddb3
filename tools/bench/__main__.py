"""Runs skep and its peers side by side, and exits 1 if skep misses a target."""

import argparse
import os
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tools import duck, events
from tools.bench import commit, compaction, dataframe, hdfs_compaction, reference, soak
from tools.bench.figures import Run, at_least, at_most, memory_under, report, take_turns
from tools.bench.jobs import JOBS, TABLE, Contender, skep_append_repeated
from tools.bench.stage import FOLDER, Stage

# The job that compares skep with itself, on SCALE times the input.
SCALE_JOB = "scale"
SCALE = 10
SCALE_MAX_TIME_RATIO = 12
SCALE_MAX_MEMORY_RATIO = 1.25
REFERENCE_JOB = "reference"
DEFAULT_JOBS = [*JOBS, SCALE_JOB, dataframe.JOB, *compaction.JOBS, commit.JOB, hdfs_compaction.JOB]
JOB_NAMES = [*DEFAULT_JOBS, REFERENCE_JOB, soak.JOB]


def verify(table: Path, rows: int, times: int) -> None:
    """Every event is there `times` times, with no NULL in a column that has none in the input."""
    filled = ", ".join(f"count({name})" for name in events.COLUMNS if name != "quantity")
    with duck.connect() as connection:
        counts = connection.sql(f"SELECT count(*), {filled} FROM {duck.scan(table)}").fetchall()[0]
        repeats = connection.sql(
            f"SELECT DISTINCT count(*) FROM {duck.scan(table)} GROUP BY event_id"
        ).fetchall()
    if set(counts) != {rows * times}:
        raise RuntimeError(f"expected {rows * times} for every count in {table}, found {counts}")
    if repeats != [(times,)]:
        raise RuntimeError(f"expected each event {times} times in {table}, found {repeats}")


def run_once(contender: Contender, stage: Stage, times: int = 1) -> Run:
    with TemporaryDirectory(dir=FOLDER) as name:
        # Earlier writes must not be flushed at this run's expense.
        os.sync()
        usage = contender(stage, Path(name))
        table = Path(name) / TABLE
        verify(table, stage.rows, times)
        return Run(usage, sum(path.stat().st_size for path in table.rglob("*.parquet")))


def run_against_peer(name: str, stage: Stage, runs: int) -> bool:
    job = JOBS[name]
    sides = (partial(run_once, contender, stage) for contender in (job.skep, job.peer))
    skep, peer = take_turns(name, job.warm_ups, runs, *sides)
    targets = [
        at_least(job.min_speedup, peer.wall_s / skep.wall_s, "as fast"),
        at_most(job.max_size_ratio, skep.output_bytes / peer.output_bytes, "the peer's bytes"),
        memory_under(job.max_peak_bytes, skep),
    ]
    rows = stage.rows
    table_rows = [skep.table_row(f"skep {name}", rows), peer.table_row(job.peer_name, rows)]
    return report(f"{name}: {rows:,} events", table_rows, targets)


def run_scale(stage: Stage, runs: int) -> bool:
    run_once(skep_append_repeated(1), stage)  # Warms the page cache.
    sides = (partial(run_once, skep_append_repeated(n), stage, n) for n in (1, SCALE))
    small, large = take_turns(SCALE_JOB, 0, runs, *sides)
    targets = [
        at_most(SCALE_MAX_TIME_RATIO, large.wall_s / small.wall_s, "the time"),
        at_most(SCALE_MAX_MEMORY_RATIO, large.peak_bytes / small.peak_bytes, "the memory"),
    ]
    table_rows = [
        figures.table_row(f"skep append, {rows:,} rows", rows)
        for figures, rows in ((small, stage.rows), (large, stage.rows * SCALE))
    ]
    return report(SCALE_JOB, table_rows, targets)


def run_job(name: str, stage: Stage, runs: int) -> bool:
    if name == SCALE_JOB:
        return run_scale(stage, runs)
    if name == REFERENCE_JOB:
        return reference.run(name, stage)
    if name == soak.JOB:
        return soak.run(stage)
    if name == dataframe.JOB:
        return dataframe.run(stage, runs)
    if name == commit.JOB:
        return commit.run(stage)
    if name == hdfs_compaction.JOB:
        return hdfs_compaction.run(stage, runs)
    if name in compaction.JOBS:
        return compaction.run(name, stage, runs)
    return run_against_peer(name, stage, runs)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "jobs",
        nargs="*",
        metavar="JOB",
        help=f"{', '.join(JOB_NAMES)}; default: all but the last two",
    )
    parser.add_argument(
        "--rows", type=positive, default=3_000_000, help="to load; default: %(default)s"
    )
    parser.add_argument(
        "--files", type=positive, default=1000, help="to merge; default: %(default)s"
    )
    parser.add_argument("--runs", type=positive, default=3, help="default: %(default)s")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOB_NAMES):
        parser.error(f"no job {', '.join(sorted(unknown))}; choose from {', '.join(JOB_NAMES)}")

    os.environ.pop("SKEP_METASTORE", None)
    FOLDER.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=FOLDER) as scratch, ExitStack() as cleanup:
        stage = Stage(options.rows, options.files, Path(scratch), cleanup)
        print(f"{len(os.sched_getaffinity(0))} cores, median of {options.runs} runs")
        verdicts = [run_job(name, stage, options.runs) for name in options.jobs or DEFAULT_JOBS]
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
