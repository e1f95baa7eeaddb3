"""The job that merges small Parquet files on HDFS, against Spark and its native client."""

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from tools.bench.figures import Run, at_least, report, take_turns
from tools.bench.measure import Usage, measure_command, measure_work
from tools.bench.small_files import PARQUET, data_files, total_bytes
from tools.bench.stage import FOLDER, Stage
from tools.paths import SKEP
from tools.servers.hdfs_cluster import SUPERUSER

JOB = "hdfs-compact"
MIN_SPEEDUP = 1.5
WARM_UPS = 2

HOME = PurePosixPath("/", JOB)
INPUT = HOME / "table"
SPARK_OUTPUT = HOME / "by-spark"


def run_skep(stage: Stage, scratch: Path, command: str, *arguments: str) -> Usage:
    variables = stage.hdfs.variables(scratch / "hadoop", SUPERUSER)
    location = stage.hdfs.client.uri(INPUT)
    return measure_command(
        [SKEP, command, location, *arguments], scratch / "log", os.environ | variables
    )


def skep_compact(stage: Stage, scratch: Path) -> Usage:
    usage = run_skep(stage, scratch, "compact", "--min-age", "0s", "--json")
    stage.hdfs.client.download(INPUT, scratch / "merged")
    # Far quicker than uploading the small files again.
    lines = map(json.loads, (scratch / "log").read_text().splitlines())
    for line in reversed([line for line in lines if line["type"] == "output"]):
        run_skep(stage, scratch, "undo", str(line["commit"]), "--retain", "0")
    return usage


def spark_rewrite(stage: Stage, scratch: Path) -> Usage:
    client = stage.hdfs.client

    def rewrite() -> None:
        rows = stage.spark.session.read.parquet(client.uri(INPUT))
        writer = rows.coalesce(len(os.sched_getaffinity(0))).write
        writer.parquet(client.uri(SPARK_OUTPUT), compression=PARQUET.codec)

    usage = measure_work(stage.spark.pid, rewrite)
    client.download(SPARK_OUTPUT, scratch / "merged")
    client.remove_tree(SPARK_OUTPUT)
    return usage


def run(stage: Stage, runs: int) -> bool:
    inputs = data_files(stage.small_files(PARQUET))
    digest, client = PARQUET.digest(inputs), stage.hdfs.client
    client.upload(stage.small_files(PARQUET), INPUT)

    def run_once(merger: Callable[[Stage, Path], Usage]) -> Run:
        found = [path for path in client.files(INPUT) if path.suffix == ".parquet"]
        if len(found) != len(inputs):
            raise RuntimeError(f"{JOB}: expected {len(inputs)} small files, found {len(found)}")
        with TemporaryDirectory(dir=FOLDER) as scratch:
            os.sync()
            usage = merger(stage, Path(scratch))
            outputs = data_files(Path(scratch) / "merged")
            if {path.name for path in outputs} & {path.name for path in found}:
                raise RuntimeError(f"{JOB}: some files were not merged")
            if PARQUET.digest(outputs) != digest:
                raise RuntimeError(f"{JOB}: the merged files have other rows")
            return Run(usage, total_bytes(outputs))

    sides = (partial(run_once, merger) for merger in (skep_compact, spark_rewrite))
    skep, peer = take_turns(JOB, WARM_UPS, runs, *sides)
    client.remove_tree(HOME)
    return report(
        f"{JOB}: {len(inputs):,} files of {total_bytes(inputs) / len(inputs) / 1000:.0f} KB",
        [skep.table_row(f"skep {JOB}", digest[0]), peer.table_row("Spark", digest[0])],
        [at_least(MIN_SPEEDUP, peer.wall_s / skep.wall_s, "as fast")],
    )
