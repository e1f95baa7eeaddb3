"""The input and the servers of a benchmark run, each made when a job first asks for it."""

import hashlib
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from tools import events
from tools.bench.small_files import Format
from tools.paths import BUILD
from tools.servers.hdfs import Hdfs
from tools.servers.kafka import KafkaBroker
from tools.servers.s3 import Minio
from tools.spark import Spark, kafka_connector
from tools.topic import Topic

FOLDER = BUILD / "bench"
VERSION = hashlib.sha256(events.QUERY.encode()).hexdigest()[:8]


class Stage:
    def __init__(self, rows: int, files: int, scratch: Path, cleanup: ExitStack) -> None:
        self.rows = rows
        self.files = files
        self._scratch = scratch
        self._cleanup = cleanup

    @cached_property
    def events(self) -> Path:
        path = FOLDER / f"events-{self.rows}-{VERSION}.jsonl"
        if not path.exists():
            partial = self._scratch / path.name
            events.generate(partial, self.rows)
            partial.rename(path)
        return path

    def small_files(self, kind: Format) -> Path:
        """A folder with about `files` files of about 188 KB, and nothing else."""
        path = FOLDER / f"{kind.name}-{kind.codec}-{self.files}x{kind.rows_per_file}-{VERSION}"
        if not path.exists():
            partial = self._scratch / path.name
            kind.generate(self.spark, partial, self.files)
            partial.rename(path)
        return path

    @cached_property
    def topic(self) -> Topic:
        broker = self._cleanup.enter_context(KafkaBroker(self._scratch / "kafka"))
        topic = Topic(broker.address, "events", partitions=4)
        topic.create()
        with self.events.open("rb") as lines:
            topic.produce(line.rstrip() for line in lines)
        topic.disconnect()
        return topic

    @cached_property
    def hdfs(self) -> Hdfs:
        return self._cleanup.enter_context(Hdfs(self._scratch / "hdfs", for_speed=True))

    @cached_property
    def minio(self) -> Minio:
        return self._cleanup.enter_context(Minio(self._scratch / "minio"))

    @cached_property
    def spark(self) -> Spark:
        spark = Spark(self._scratch / "spark", kafka_connector(), for_speed=True)
        return self._cleanup.enter_context(spark)
