"""The jobs that merge small files."""

import os
import shutil
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tools import duck
from tools.bench.figures import Figures, Run, Target, at_least, at_most, report, take_turns
from tools.bench.jobs import TABLE, measure_duckdb_copy
from tools.bench.measure import Usage, measure_command, measure_work
from tools.bench.small_files import GZIP, ORC, PARQUET, Format, data_files, total_bytes
from tools.bench.stage import FOLDER, Stage
from tools.paths import SKEP

# Gets an empty folder, and leaves the merged files in its subfolder TABLE.
Merger = Callable[[Stage, Format, Path], Usage]


def measure_compact(folder: Path, *flags: str) -> Usage:
    os.sync()
    command: list[str | Path] = [SKEP, "compact", folder / TABLE, "--min-age", "0s", *flags]
    return measure_command(command, folder / "log")


def skep_compact(method: str, stage: Stage, kind: Format, folder: Path) -> Usage:
    shutil.copytree(stage.small_files(kind), folder / TABLE, copy_function=os.link)
    return measure_compact(folder, "--method", method)


def cat_and_sync(stage: Stage, kind: Format, folder: Path) -> Usage:
    (folder / TABLE).mkdir()
    script = 'cd "$1" && cat -- * > "$2" && sync "$2"'
    command: list[str | Path] = ["sh", "-c", script, "sh", stage.small_files(kind)]
    return measure_command([*command, folder / TABLE / "all"], folder / "log")


def duckdb_copy(stage: Stage, kind: Format, folder: Path) -> Usage:
    return measure_duckdb_copy(f"read_parquet({duck.quote(stage.small_files(kind) / '*')})", folder)


def spark_rewrite(stage: Stage, kind: Format, folder: Path) -> Usage:
    def rewrite() -> None:
        rows = stage.spark.session.read.load(str(stage.small_files(kind)), kind.name)
        writer = rows.coalesce(len(os.sched_getaffinity(0))).write
        writer.save(str(folder / TABLE), kind.name, compression=kind.codec)

    return measure_work(stage.spark.pid, rewrite)


def copy_targets(skep: Figures, peer: Figures, _input_bytes: int) -> list[Target]:
    return [at_most(2, skep.wall_s / peer.wall_s, "the time")]


def parquet_targets(skep: Figures, peer: Figures, _input_bytes: int) -> list[Target]:
    return [
        at_least(1.2, peer.wall_s / skep.wall_s, "as fast"),
        at_most(1.05, skep.output_bytes / peer.output_bytes, "the peer's bytes"),
        at_most(1.05, skep.scan_s / peer.scan_s, "the time to scan"),
    ]


def orc_targets(skep: Figures, peer: Figures, _input_bytes: int) -> list[Target]:
    return [at_least(2, peer.wall_s / skep.wall_s, "as fast")]


def gzip_targets(skep: Figures, peer: Figures, input_bytes: int) -> list[Target]:
    return [
        at_least(8, peer.wall_s / skep.wall_s, "as fast"),
        at_most(1.03, skep.output_bytes / input_bytes, "the input's bytes"),
    ]


@dataclass(frozen=True)
class Job:
    kind: Format
    method: str
    peer: Merger
    peer_name: str
    targets: Callable[[Figures, Figures, int], list[Target]]
    warm_ups: int = 1


JOBS = {
    "parquet-copy": Job(PARQUET, "copy", cat_and_sync, "cat and sync", copy_targets),
    "orc-copy": Job(ORC, "copy", cat_and_sync, "cat and sync", copy_targets),
    "parquet-auto": Job(PARQUET, "auto", duckdb_copy, "DuckDB COPY", parquet_targets),
    "orc-auto": Job(ORC, "auto", spark_rewrite, "Spark", orc_targets, warm_ups=2),
    "gzip-auto": Job(GZIP, "auto", spark_rewrite, "Spark", gzip_targets, warm_ups=2),
}


def run(name: str, stage: Stage, runs: int) -> bool:
    job = JOBS[name]
    inputs = data_files(stage.small_files(job.kind))
    digest = job.kind.digest(inputs)

    def run_once(merger: Merger) -> Run:
        with TemporaryDirectory(dir=FOLDER) as folder:
            os.sync()
            usage = merger(stage, job.kind, Path(folder))
            outputs = data_files(Path(folder) / TABLE)
            if {path.name for path in outputs} & {path.name for path in inputs}:
                raise RuntimeError(f"{name}: some files were not merged")
            if merger is not cat_and_sync and job.kind.digest(outputs) != digest:
                raise RuntimeError(f"{name}: the merged files have other rows")
            scan_s = 0.0
            if job.peer is duckdb_copy:
                scan_s = min(timeit.repeat(partial(job.kind.digest, outputs), number=1, repeat=5))
            return Run(usage, total_bytes(outputs), scan_s)

    sides = (partial(run_once, merger) for merger in (partial(skep_compact, job.method), job.peer))
    skep, peer = take_turns(name, job.warm_ups, runs, *sides)
    rows, input_bytes = digest[0], total_bytes(inputs)
    return report(
        f"{name}: {len(inputs):,} files of {input_bytes / len(inputs) / 1000:.0f} KB",
        [skep.table_row(f"skep {name}", rows), peer.table_row(job.peer_name, rows)],
        job.targets(skep, peer, input_bytes),
    )
