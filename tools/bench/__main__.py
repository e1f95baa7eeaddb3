"""Runs skep and its peers side by side, and exits 1 if skep misses a target."""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.bench import chart, results, shapes, small_files
from tools.bench.figures import Report
from tools.bench.jobs import (
    append,
    commit,
    compact_auto,
    compact_copy,
    compact_remote,
    compact_sorted,
    dataframe,
    guards,
    ingest,
    ingest_query,
    reference,
    scale,
    soak,
    sql,
    startup,
    threads,
    warehouse,
)
from tools.bench.measure import CORES
from tools.bench.stage import FOLDER, Stage

ROWS = 3_000_000
FILES = 1000

Jobs = dict[str, Callable[[Stage], Report]]
# Jobs that need no JVM come first, since an idle one is not quite still. `ingest` is the first to
# use Spark, so that the peak of Spark's memory is that job's own.
SPEED_JOBS: Jobs = {
    "startup": startup.run,
    "threads": threads.run,
    "append": partial(append.run, shapes.PLAIN),
    "append-wide": partial(append.run, shapes.WIDE),
    "append-nested": partial(append.run, shapes.NESTED),
    "append-partitioned": partial(append.run, shapes.PARTITIONED),
    "append-csv": append.run_csv,
    "ingest": ingest.run,
    "ingest-query": ingest_query.run,
    "append-orc": partial(append.run_other_format, small_files.ORC),
    "append-gzip": partial(append.run_other_format, small_files.GZIP),
    "parquet-copy": partial(compact_copy.run, small_files.PARQUET),
    "orc-copy": partial(compact_copy.run, small_files.ORC),
    "parquet-auto": partial(compact_auto.run_parquet, small_files.PARQUET),
    "parquet-wide": partial(compact_auto.run_parquet, small_files.WIDE_PARQUET),
    "parquet-nested": partial(compact_auto.run_parquet, small_files.NESTED_PARQUET),
    "parquet-partitioned": partial(compact_auto.run_parquet, small_files.PARTITIONED_PARQUET),
    "parquet-sorted": compact_sorted.run,
    "gzip-auto": compact_auto.run_gzip,
    "s3-compact": partial(compact_remote.run_s3, small_files.PARQUET, 3),
    "hdfs-compact": partial(compact_remote.run_hdfs, small_files.PARQUET, 3),
}
DEFAULT_JOBS: Jobs = SPEED_JOBS | {
    "orc-auto": compact_auto.run_orc,
    "scale": scale.run,
    "dataframe": dataframe.run,
    "sql": sql.run,
    "commit": commit.run,
    "guards": guards.run,
    "warehouse": warehouse.run,
    "hdfs-compact-partitioned": partial(
        compact_remote.run_hdfs, small_files.PARTITIONED_PARQUET, 2
    ),
}
JOBS: Jobs = DEFAULT_JOBS | {"reference": reference.run, "soak": soak.run}
GROUPS = {"speed": list(SPEED_JOBS)}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "jobs",
        nargs="*",
        metavar="JOB",
        help=f"{', '.join(JOBS)}; speed stands for those up to {GROUPS['speed'][-1]};"
        " default: all but the last two",
    )
    parser.add_argument("--rows", type=positive, default=ROWS, help="to load; default: %(default)s")
    parser.add_argument(
        "--files", type=positive, default=FILES, help="to merge; default: %(default)s"
    )
    parser.add_argument("--runs", type=positive, default=3, help="default: %(default)s")
    parser.add_argument(
        "--chart",
        action="store_true",
        help="run only the jobs named, then draw docs/speed.svg from the saved results",
    )
    options = parser.parse_args()
    names = options.jobs or ([] if options.chart else DEFAULT_JOBS)
    options.jobs = list(dict.fromkeys(job for name in names for job in GROUPS.get(name, [name])))
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"no job {', '.join(sorted(unknown))}; choose from {', '.join(JOBS)}")
    return options


def run_jobs(names: list[str], rows: int, files: int, runs: int) -> bool:
    """Returns whether every target holds. Only results at the default sizes are saved."""
    os.environ.pop("SKEP_METASTORE", None)
    FOLDER.mkdir(parents=True, exist_ok=True)
    print(f"{CORES} cores, median of {runs} runs")
    holds = True
    with TemporaryDirectory(dir=FOLDER) as scratch, ExitStack() as cleanup:
        stage = Stage(rows, files, runs, Path(scratch), cleanup)
        for name in names:
            print(name, file=sys.stderr)
            report = JOBS[name](stage)
            print(report.markdown(name), flush=True)
            if (rows, files) == (ROWS, FILES):
                results.save(name, report)
            holds &= report.holds
    return holds


def write_chart() -> None:
    saved = results.load()
    if missing := [job for job in chart.HEADLINES if job not in saved]:
        sys.exit(
            f"error: {results.FILE} lacks jobs that the chart shows\n"
            f"  hint: run ./dev bench {' '.join(missing)} --chart, without --rows or --files"
        )
    chart.FILE.write_text(chart.draw(saved))
    print(f"Wrote {chart.FILE}", file=sys.stderr)


def main() -> None:
    options = parse_options()
    holds = not options.jobs or run_jobs(options.jobs, options.rows, options.files, options.runs)
    if options.chart:
        write_chart()
    sys.exit(0 if holds else 1)


if __name__ == "__main__":
    main()
