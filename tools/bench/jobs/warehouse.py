"""The job that merges 200 tables with one command, against a loop in Spark."""

import itertools
import os
import shutil
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tools.bench.contents import data_files, expect
from tools.bench.figures import MIB, Report, Target, at_least, at_most
from tools.bench.measure import Usage, measure_command
from tools.bench.peers import spark
from tools.bench.small_files import PARTITIONED_PARQUET as KIND
from tools.bench.stage import FOLDER, Stage
from tools.paths import SKEP

PARTITIONS = 50
FILES_PER_PARTITION = 10
MOST_MEMORY_BYTES = 512 * MIB
SPARK_WARM_UPS = 3


class Warehouse:
    """A database of the embedded catalog. Its files are links to the same few thousand."""

    def __init__(self, folder: Path, originals: list[Path], tables: int) -> None:
        self.folder = folder
        self.tables = [folder / "db.db" / f"t{number}" for number in range(tables)]
        key = KIND.shape.partition_key
        assert key is not None
        columns = KIND.shape.definition
        creates = [
            f"CREATE TABLE db.{each.name} {columns} STORED AS PARQUET" for each in self.tables
        ]
        folder.mkdir()
        script = folder.with_name("tables.sql")
        script.write_text(";\n".join(["CREATE DATABASE db", *creates]))
        self.run("sql", "-f", script)
        sources = itertools.cycle(originals)
        for table, value in itertools.product(self.tables, range(PARTITIONS)):
            partition = table / f"{key.name}={value}"
            partition.mkdir()
            for number in range(FILES_PER_PARTITION):
                os.link(next(sources), partition / f"part-{number:05}.snappy.parquet")
        os.sync()

    def run(self, *arguments: str | Path) -> Usage:
        command = [SKEP, *arguments, "--warehouse", self.folder]
        return measure_command(command, self.folder.with_name("log"))

    def compact(self, *flags: str) -> Usage:
        return self.run("compact", "--all", "--min-age", "0s", *flags)


def spark_seconds(stage: Stage, tables: list[Path], output: Path) -> float:
    seconds = []
    for table in tables[:1] * SPARK_WARM_UPS + tables:
        seconds.append(spark.rewrite(stage.spark, KIND, table, output).wall_s)
        shutil.rmtree(output)
    return sum(seconds[SPARK_WARM_UPS:])


def run(stage: Stage) -> Report:
    originals = data_files(stage.small_files(KIND))
    count = max(stage.files // 5, 10)
    with TemporaryDirectory(dir=FOLDER) as name:
        tenth = Warehouse(Path(name, "tenth"), originals, count // 10)
        whole = Warehouse(Path(name, "whole"), originals, count)
        print("  planning", file=sys.stderr)
        plans = [[each.compact("--dry-run").wall_s for each in (tenth, whole)] for _ in range(3)]
        tenth_plan_s, plan_s = map(median, zip(*plans, strict=True))
        before = [KIND.digest(data_files(table)) for table in whole.tables]
        print("  merging", file=sys.stderr)
        first, second = whole.compact(), whole.compact()
        for table, digest in zip(whole.tables, before, strict=True):
            if len(files := data_files(table)) != PARTITIONS:
                raise RuntimeError(f"{table} has {len(files)} files")
            expect(digest, KIND.digest(files))
        print("  Spark, on a tenth", file=sys.stderr)
        spark_s = spark_seconds(stage, tenth.tables, Path(name, "output")) * count / (count // 10)

    times = {
        "skep compact": first.wall_s,
        "A second run": second.wall_s,
        "Its dry run": plan_s,
        "A dry run on a tenth of the tables": tenth_plan_s,
        "Spark, ten times its time on a tenth": spark_s,
    }
    lines = ["| Run | Wall time |", "|---|--:|"]
    lines += [f"| {what} | {seconds:,.2f} s |" for what, seconds in times.items()]
    targets = [
        at_least(10, spark_s / first.wall_s, "as fast as Spark"),
        Target(
            f"Under {MOST_MEMORY_BYTES // MIB} MiB of memory",
            f"{first.peak_bytes / MIB:,.0f} MiB",
            first.peak_bytes < MOST_MEMORY_BYTES,
        ),
        at_most(0.05, second.wall_s / first.wall_s, "the time, with nothing to do"),
        at_most(12, plan_s / tenth_plan_s, "the time to plan a tenth"),
    ]
    partitions = count * PARTITIONS
    subject = (
        f"{count} tables, {partitions:,} partitions, {partitions * FILES_PER_PARTITION:,} files"
    )
    return Report(subject, lines, targets)
