"""The jobs that merge small Parquet files on HDFS and on S3, against Spark and its own clients."""

import json
import os
from pathlib import Path
from tempfile import mkdtemp

from tools.bench import floor
from tools.bench.contest import JVM_WARM_UPS, take_turns
from tools.bench.figures import Report, faster, usage_table
from tools.bench.measure import Usage, measure_command
from tools.bench.merging import Merging
from tools.bench.peers import spark
from tools.bench.small_files import SmallFiles
from tools.bench.stage import Stage
from tools.bench.storages import Storage, on_hdfs, on_s3
from tools.paths import SKEP


def run_hdfs(kind: SmallFiles, least_ratio: float, stage: Stage) -> Report:
    return run(kind, least_ratio, stage, on_hdfs(stage, Path(mkdtemp(dir=stage.scratch))))


def run_s3(kind: SmallFiles, least_ratio: float, stage: Stage) -> Report:
    spark.reach_s3(stage.spark, stage.minio)
    return run(kind, least_ratio, stage, on_s3(stage))


def run(kind: SmallFiles, least_ratio: float, stage: Stage, storage: Storage) -> Report:
    merging, client = Merging(stage, kind), storage.client
    table, output = storage.folder / "table", storage.folder / "by-spark"
    client.upload(merging.source, table)

    def by_skep(download: Path) -> Usage:
        log = download.with_name("log")
        env = os.environ | storage.variables

        def run_skep(command: str, *arguments: str) -> Usage:
            return measure_command([SKEP, command, client.uri(table), *arguments], log, env)

        usage = run_skep("compact", "--min-age", "0s", "--json")
        client.download(table, download)
        # Far quicker than uploading the small files again.
        lines = map(json.loads, log.read_text().splitlines())
        for commit in {line["commit"] for line in lines if line["type"] == "output"}:
            run_skep("undo", str(commit), "--retain", "0")
        restored = sum(path.suffix == ".parquet" for path in client.files(table))
        if restored != len(merging.inputs):
            raise RuntimeError(f"expected {len(merging.inputs)} small files, found {restored}")
        return usage

    def by_spark(download: Path) -> Usage:
        source, target = (client.uri(each).replace("s3:", "s3a:") for each in (table, output))
        usage = spark.rewrite(stage.spark, kind, source, target)
        client.download(output, download)
        client.remove_tree(output)
        return usage

    def by_floor(download: Path) -> Usage:
        download.mkdir()
        client.upload(merging.source, output / "in")
        files = list(client.files(output / "in"))
        steps = floor.merging_remotely(client, files, output, merging.input_bytes)
        usage = floor.run(steps, download.parent)
        client.remove_tree(output)
        return usage

    # skep warms up HDFS's JVMs.
    ours = merging.contender("skep compact", by_skep, JVM_WARM_UPS)
    skep, *others = take_turns(
        stage.runs,
        ours,
        merging.contender("Spark", by_spark, JVM_WARM_UPS),
        *([] if kind.shape.partition_key else [floor.contender(ours, by_floor)]),
    )
    client.remove_tree(storage.folder)
    return Report(
        merging.subject, usage_table(skep, *others), [faster(least_ratio, skep, others[0])]
    )
