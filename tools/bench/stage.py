"""The input and the servers of a benchmark run, each made when a job first asks for it."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tools import duck
from tools.bench.shapes import PLAIN, Shape
from tools.bench.small_files import SmallFiles
from tools.paths import BUILD
from tools.servers.hdfs import Hdfs
from tools.servers.kafka import KafkaBroker
from tools.servers.s3 import Minio, s3a_jars
from tools.spark import Spark, kafka_connector
from tools.topic import Topic

FOLDER = BUILD / "bench"


@dataclass
class Stage:
    rows: int
    files: int
    runs: int
    scratch: Path
    cleanup: ExitStack

    def json_lines(self, shape: Shape = PLAIN) -> Path:
        rows = max(round(self.rows * shape.share), 1)
        name = f"{shape.name}-{rows}-{shape.version}.jsonl"
        return self._cached(name, lambda path: shape.generate(path, rows))

    @property
    def csv(self) -> Path:
        """The plain shape's rows, with a header."""
        lines = self.json_lines()

        def generate(path: Path) -> None:
            with duck.connect() as connection:
                connection.execute(f"COPY (FROM {PLAIN.read_json(lines)}) TO {duck.quote(path)}")

        return self._cached(lines.with_suffix(".csv").name, generate)

    def small_files(self, kind: SmallFiles) -> Path:
        name = f"{kind.format}-{kind.codec}-{self.files}x{kind.rows_per_file}-{kind.shape.version}"
        return self._cached(name, lambda path: kind.generate(self.spark, path, self.files))

    def _cached(self, name: str, generate: Callable[[Path], None]) -> Path:
        if not (FOLDER / name).exists():
            generate(self.scratch / name)
            (self.scratch / name).rename(FOLDER / name)
        return FOLDER / name

    @cached_property
    def _kafka(self) -> KafkaBroker:
        return self.cleanup.enter_context(KafkaBroker(self.scratch / "kafka"))

    @cached_property
    def topic(self) -> Topic:
        return self.new_topic(PLAIN)

    def new_topic(self, shape: Shape) -> Topic:
        topic = Topic(self._kafka.address, shape.name, partitions=4)
        topic.create()
        with self.json_lines(shape).open("rb") as lines:
            topic.produce(line.rstrip() for line in lines)
        topic.disconnect()
        return topic

    @cached_property
    def hdfs(self) -> Hdfs:
        return self.cleanup.enter_context(Hdfs(self.scratch / "hdfs", for_speed=True))

    @cached_property
    def minio(self) -> Minio:
        return self.cleanup.enter_context(Minio(self.scratch / "minio"))

    @cached_property
    def spark(self) -> Spark:
        jars = [*kafka_connector(), *sorted(s3a_jars().glob("*.jar"))]
        spark = Spark(self.scratch / "spark", jars, for_speed=True)
        return self.cleanup.enter_context(spark)
