"""Runs skep and its peers side by side, and exits 1 if skep misses a target."""

import argparse
import os
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tools import duck, events
from tools.bench.jobs import JOBS, TABLE, Contender, Job, skep_append_repeated
from tools.bench.measure import Usage
from tools.bench.stage import FOLDER, Stage

MIB = 1 << 20

# The job that compares skep with itself, on SCALE times the input.
SCALE_JOB = "scale"
SCALE = 10
SCALE_MAX_TIME_RATIO = 12
SCALE_MAX_MEMORY_RATIO = 1.25
JOB_NAMES = [*JOBS, SCALE_JOB]


@dataclass(frozen=True)
class Run:
    usage: Usage
    output_bytes: int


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


@dataclass(frozen=True)
class Figures:
    runs: list[Run]

    @property
    def wall_s(self) -> float:
        return median(run.usage.wall_s for run in self.runs)

    @property
    def peak_bytes(self) -> int:
        return max(run.usage.peak_bytes for run in self.runs)

    @property
    def output_bytes(self) -> float:
        return median(run.output_bytes for run in self.runs)

    def table_row(self, name: str, rows: int) -> str:
        walls = [run.usage.wall_s for run in self.runs]
        cpu_s = median(run.usage.cpu_s for run in self.runs)
        return (
            f"| {name} | {self.wall_s:.2f} s ({min(walls):.2f} to {max(walls):.2f})"
            f" | {rows / self.wall_s:,.0f} | {cpu_s:.2f} s | {self.peak_bytes / MIB:,.0f} MiB"
            f" | {self.output_bytes / MIB:.1f} MiB |"
        )


def report(name: str, table_rows: list[str], targets: list[tuple[str, str, bool]]) -> bool:
    """Prints Markdown tables, and returns whether every target holds."""
    print(f"\n### {name}\n")
    print("| Tool | Wall time (range) | Rows/s | CPU time | Peak memory | Output |")
    print("|---|--:|--:|--:|--:|--:|")
    print(*table_rows, sep="\n")
    print("\n| Target | Measured | Holds |\n|---|--:|---|")
    for target, measured, holds in targets:
        print(f"| {target} | {measured} | {'yes' if holds else 'NO'} |", flush=True)
    return all(holds for _, _, holds in targets)


def compare_with_peer(name: str, job: Job, rows: int, skep: Figures, peer: Figures) -> bool:
    speedup = peer.wall_s / skep.wall_s
    size_ratio = skep.output_bytes / peer.output_bytes
    targets = [
        (f"At least {job.min_speedup:g}x as fast", f"{speedup:.2f}x", speedup >= job.min_speedup),
        (
            f"Files at most {job.max_size_ratio:g}x as large",
            f"{size_ratio:.2f}x",
            size_ratio <= job.max_size_ratio,
        ),
        (
            f"Under {job.max_peak_bytes // MIB:,} MiB of memory",
            f"{skep.peak_bytes / MIB:,.0f} MiB",
            skep.peak_bytes < job.max_peak_bytes,
        ),
    ]
    table_rows = [skep.table_row(f"skep {name}", rows), peer.table_row(job.peer_name, rows)]
    return report(name, table_rows, targets)


def run_scale(stage: Stage, runs: int) -> bool:
    run_once(skep_append_repeated(1), stage)  # Warms the page cache.
    rounds = []
    for number in range(runs):
        print(f"{SCALE_JOB}: round {number + 1} of {runs}", file=sys.stderr)
        rounds.append([run_once(skep_append_repeated(n), stage, n) for n in (1, SCALE)])
    small, large = (Figures(list(side)) for side in zip(*rounds, strict=True))
    time_ratio = large.wall_s / small.wall_s
    memory_ratio = large.peak_bytes / small.peak_bytes
    targets = [
        (
            f"At most {SCALE_MAX_TIME_RATIO}x the time",
            f"{time_ratio:.2f}x",
            time_ratio <= SCALE_MAX_TIME_RATIO,
        ),
        (
            f"At most {SCALE_MAX_MEMORY_RATIO}x the memory",
            f"{memory_ratio:.2f}x",
            memory_ratio <= SCALE_MAX_MEMORY_RATIO,
        ),
    ]
    table_rows = [
        figures.table_row(f"skep append, {rows:,} rows", rows)
        for figures, rows in ((small, stage.rows), (large, stage.rows * SCALE))
    ]
    return report(SCALE_JOB, table_rows, targets)


def run_job(name: str, stage: Stage, runs: int) -> bool:
    if name == SCALE_JOB:
        return run_scale(stage, runs)
    job = JOBS[name]
    rounds = []
    for number in range(job.warm_ups + runs):
        print(f"{name}: round {number + 1} of {job.warm_ups + runs}", file=sys.stderr)
        rounds.append((run_once(job.skep, stage), run_once(job.peer, stage)))
    skep, peer = (Figures(list(side)) for side in zip(*rounds[job.warm_ups :], strict=True))
    return compare_with_peer(name, job, stage.rows, skep, peer)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "jobs", nargs="*", metavar="JOB", help=f"{', '.join(JOB_NAMES)}; default: all"
    )
    parser.add_argument("--rows", type=positive, default=3_000_000, help="default: %(default)s")
    parser.add_argument("--runs", type=positive, default=3, help="default: %(default)s")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOB_NAMES):
        parser.error(f"no job {', '.join(sorted(unknown))}; choose from {', '.join(JOB_NAMES)}")

    os.environ.pop("SKEP_METASTORE", None)
    FOLDER.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=FOLDER) as scratch, ExitStack() as cleanup:
        stage = Stage(options.rows, Path(scratch), cleanup)
        print(
            f"{stage.rows:,} events of {stage.events.stat().st_size / stage.rows:.0f} bytes,"
            f" {len(os.sched_getaffinity(0))} cores, median of {options.runs} runs"
        )
        verdicts = [run_job(name, stage, options.runs) for name in options.jobs or JOB_NAMES]
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
