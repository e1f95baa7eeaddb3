"""A local Spark session with an in-memory Hive metastore, as a reader, a writer and a peer."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import pyarrow as pa
from pyspark.sql import SparkSession

from tools import jars
from tools.jars import Artifact
from tools.servers.server import HOST

# Far from UTC and with odd offsets in its past, so that a mistake about zones shows.
ZONE = "Asia/Shanghai"

# For a JVM that is measured. This collector has the highest throughput.
FAST_JVM = ["-XX:+UseParallelGC"]
FAST_JVM_HEAP = "2g"

# "native" is Spark's own reader; "hive" is Hive 2.3's SerDe, which Spark bundles.
Reader = Literal["native", "hive"]


def kafka_connector() -> list[Path]:
    connector = Artifact(
        "org.apache.spark:spark-sql-kafka-0-10_2.13:4.1.1",
        without_groups=("org.apache.hadoop", "org.scala-lang", "org.slf4j"),
    )
    return sorted(jars.resolve("spark-kafka", connector).glob("*.jar"))


class Spark:
    """Make one a process: starting takes long, and the JVM's settings are fixed for its life.

    The JVM ends when this process does.
    """

    def __init__(
        self,
        folder: Path,
        extra_jars: Sequence[Path] = (),
        for_speed: bool = False,
        extra_settings: Mapping[str, str] | None = None,
    ) -> None:
        """By default the JVM is set up to start quickly rather than to run at its best."""
        folder.mkdir(parents=True, exist_ok=True)
        # The JVM takes the encoding of file names from the locale.
        os.environ.update(SPARK_LOCAL_IP=HOST, LC_ALL="C.UTF-8")
        java_options = [
            f"-Duser.timezone={ZONE}",
            "-Djava.net.preferIPv4Stack=true",
            f'"-Dderby.stream.error.file={folder}/derby.log"',
        ]
        quick_start = ["-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256m"]
        java_options += FAST_JVM if for_speed else quick_start
        settings = {
            "spark.master": "local[*]",
            "spark.driver.host": HOST,
            "spark.driver.bindAddress": HOST,
            "spark.driver.memory": FAST_JVM_HEAP if for_speed else "1g",
            "spark.driver.extraJavaOptions": " ".join(java_options),
            "spark.jars": ",".join(jar.as_uri() for jar in extra_jars),
            "spark.local.dir": str(folder / "local"),
            "spark.log.level": "ERROR",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.catalogImplementation": "hive",
            "spark.sql.session.timeZone": ZONE,
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.sources.parallelPartitionDiscovery.threshold": "10000",
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
            "spark.hadoop.hive.exec.scratchdir": str(folder / "scratch"),
            "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
            "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:spark;create=true",
            **(extra_settings or {}),
        }
        self.session: Any = SparkSession.builder.config(map=settings).getOrCreate()

    @property
    def pid(self) -> int:
        return int(self.session._jvm.ProcessHandle.current().pid())

    def sql(self, statement: str, reader: Reader = "native") -> pa.Table:
        for name in ("Parquet", "Orc"):
            self.session.conf.set(f"spark.sql.hive.convertMetastore{name}", reader == "native")
        return self.session.sql(statement).toArrow()

    def attach(self, name: str, definition: str, location: Path) -> None:
        """Makes the directory known as `name`. `definition` is what follows a table's name."""
        self.sql(f"DROP TABLE IF EXISTS {name}")
        self.sql(f"CREATE EXTERNAL TABLE {name} {definition} LOCATION '{location}'")
        if "PARTITIONED BY" in definition:
            self.sql(f"MSCK REPAIR TABLE {name}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.session.stop()
