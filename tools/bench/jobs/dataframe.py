"""The job that lands a DataFrame of many tasks, against a repartition and Spark's own writer."""

import math
from functools import partial
from pathlib import Path

import skep.spark
from tools.bench.contents import Digest, digest, expect, parquet
from tools.bench.contest import JVM_WARM_UPS, Contender, take_turns
from tools.bench.figures import MIB, Report, at_most, faster, usage_table
from tools.bench.measure import CORES, Usage, measure_work
from tools.bench.stage import Stage

TASKS = 1000
TARGET_BYTES = 64 * MIB
COLUMNS = [
    "id AS event_id",
    "timestamp_millis(1767571200000 + id * 80) AS ts",
    "pmod(hash(id), 2000000) AS user_id",
    "hex(xxhash64(id div 20)) AS session_id",
    "concat('/item-', pmod(hash(id, 1), 100000)) AS url",
    "elt(1 + pmod(hash(id, 2), 4), 'android', 'ios', 'desktop', 'tablet') AS device",
    "pmod(hash(id, 3), 30000) / 100 AS price",
]


def digest_of(files: list[Path]) -> Digest:
    row = "event_id, epoch_us(ts), user_id, session_id, url, device, price"
    return digest(f"SELECT {row} FROM {parquet(files)}")


def run(stage: Stage) -> Report:
    frame = stage.spark.session.range(0, stage.rows, 1, TASKS).selectExpr(*COLUMNS)
    measure = partial(measure_work, stage.spark.pid)
    file_counts: list[int] = []
    digests: list[Digest] = []

    def by_skep(table: Path) -> Usage:
        append = partial(skep.spark.append, frame, table, target_size=TARGET_BYTES)
        return measure(lambda: file_counts.append(append().files_added))

    def by_spark(table: Path) -> Usage:
        # It is told the right number, or gets every core if that is more.
        tasks = max(file_counts[-1], CORES)
        return measure(lambda: frame.repartition(tasks).write.parquet(str(table)))

    def check(files: list[Path]) -> None:
        digests.append(digest_of(files))
        expect(digests[0], digests[-1])

    ours, peer = take_turns(
        stage.runs,
        Contender("skep.spark.append", by_skep, check, stage.rows, JVM_WARM_UPS),
        Contender("Spark", by_spark, check, stage.rows, JVM_WARM_UPS),
    )
    fewest = math.ceil(ours.output_bytes / TARGET_BYTES)
    targets = [faster(1, ours, peer), at_most(1, max(file_counts) / fewest, "the fewest files")]
    return Report(f"{stage.rows:,} rows in {TASKS:,} tasks", usage_table(ours, peer), targets)
