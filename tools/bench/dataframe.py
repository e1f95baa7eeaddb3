"""The job that lands a DataFrame of many tasks, against a repartition and Spark's own writer."""

import math
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import skep.spark
from tools import duck
from tools.bench.figures import MIB, Run, at_least, at_most, report, take_turns
from tools.bench.measure import measure_work
from tools.bench.stage import FOLDER, Stage

JOB = "dataframe"
TASKS = 1000
TARGET_BYTES = 64 * MIB
WARM_UPS = 2
COLUMNS = [
    "id AS event_id",
    "timestamp_millis(1767571200000 + id * 80) AS ts",
    "pmod(hash(id), 2000000) AS user_id",
    "hex(xxhash64(id div 20)) AS session_id",
    "concat('/item-', pmod(hash(id, 1), 100000)) AS url",
    "elt(1 + pmod(hash(id, 2), 4), 'android', 'ios', 'desktop', 'tablet') AS device",
    "pmod(hash(id, 3), 30000) / 100 AS price",
]


def digest(table: Path) -> Any:
    with duck.connect() as connection:
        row = "event_id, epoch_us(ts), user_id, session_id, url, device, price"
        return connection.sql(
            f"SELECT count(*), sum(hash({row})) FROM {duck.scan(table)}"
        ).fetchone()


def run(stage: Stage, runs: int) -> bool:
    frame = stage.spark.session.range(0, stage.rows, 1, TASKS).selectExpr(*COLUMNS)
    files = []
    digests = set()

    def by_skep(table: Path) -> None:
        files.append(skep.spark.append(frame, table, target_size=TARGET_BYTES).files_added)

    def by_spark(table: Path) -> None:
        # It is told the right number, or gets every core if that is more.
        frame.repartition(max(files[-1], len(os.sched_getaffinity(0)))).write.parquet(str(table))

    def run_once(write: Callable[[Path], None]) -> Run:
        with TemporaryDirectory(dir=FOLDER) as scratch:
            table = Path(scratch) / "table"
            os.sync()
            usage = measure_work(stage.spark.pid, partial(write, table))
            digests.add(digest(table))
            return Run(usage, sum(path.stat().st_size for path in table.glob("*.parquet")))

    ours, peer = take_turns(
        JOB, WARM_UPS, runs, *(partial(run_once, w) for w in (by_skep, by_spark))
    )
    if len(digests) != 1:
        raise RuntimeError(f"{JOB}: the tables have different rows")
    fewest = math.ceil(ours.output_bytes / TARGET_BYTES)
    return report(
        f"{JOB}: {stage.rows:,} rows in {TASKS:,} tasks",
        [ours.table_row("skep.spark.append", stage.rows), peer.table_row("Spark", stage.rows)],
        [
            at_least(1, peer.wall_s / ours.wall_s, "as fast"),
            at_most(1, max(files) / fewest, "the fewest files"),
        ],
    )
