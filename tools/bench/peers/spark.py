"""Spark's ways to stream a topic and to merge files."""

from functools import cache
from pathlib import Path
from typing import Any

from tools.bench.measure import CORES, LIMIT_S, Usage, measure_work
from tools.bench.shapes import Shaping
from tools.bench.small_files import SmallFiles
from tools.servers.s3 import Minio
from tools.spark import ZONE, Spark
from tools.topic import Topic

SETTINGS = {
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.session.timeZone": "UTC",
}


@cache
def tuned_session(spark: Spark) -> Any:
    """A session of its own, since the small files must be written with Spark's defaults."""
    session = spark.session.newSession()
    for name, value in SETTINGS.items():
        session.conf.set(name, value)
    return session


def stream(spark: Spark, topic: Topic, shaping: Shaping, table: Path) -> Usage:
    """Writes the topic's events up to its present end."""
    session = tuned_session(spark)
    records = (
        session.readStream.format("kafka")
        .option("kafka.bootstrap.servers", topic.brokers)
        .option("kafka.max.poll.records", 10_000)
        .option("subscribe", topic.name)
        .option("startingOffsets", "earliest")
        .load()
        .selectExpr(f"from_json(CAST(value AS STRING), '{shaping.input.column_list}') AS event")
        .select("event.*")
    )
    records.createOrReplaceTempView("input")
    writer = (
        session.sql(shaping.query)
        .writeStream.format("parquet")
        .option("compression", "snappy")
        .option("checkpointLocation", str(table.with_name("checkpoint")))
        .trigger(availableNow=True)
    )

    def work() -> None:
        if not writer.start(str(table)).awaitTermination(LIMIT_S):
            raise TimeoutError("Spark did not reach the end of the topic")

    return measure_work(spark.pid, work)


def load(spark: Spark, kind: SmallFiles, lines: Path, table: Path) -> Usage:
    """Writes JSON lines in `kind`'s format, with no shuffle."""

    def work() -> None:
        rows = tuned_session(spark).read.json(str(lines), kind.shape.column_list)
        kind.writable(rows).write.save(str(table), kind.format, compression=kind.codec)

    # ORC stores the wall clock of the JVM's zone, whatever the session's is.
    zones = spark.session._jvm.java.util.TimeZone
    zones.setDefault(zones.getTimeZone("UTC"))
    try:
        return measure_work(spark.pid, work)
    finally:
        zones.setDefault(zones.getTimeZone(ZONE))


def reach_s3(spark: Spark, minio: Minio) -> None:
    """Spark's committer for S3 is in a jar of its own, and this is Hadoop's quickest without it."""
    settings = minio.s3a_settings | {"mapreduce.fileoutputcommitter.algorithm.version": "2"}
    for name, value in settings.items():
        tuned_session(spark).conf.set(name, value)


def rewrite(spark: Spark, kind: SmallFiles, source: str | Path, table: str | Path) -> Usage:
    """Makes one file for each core, with no shuffle, or else for each partition.

    Text is read as whole lines.
    """

    def work() -> None:
        schema = None if kind.format == "text" else kind.shape.column_list
        rows = tuned_session(spark).read.load(str(source), kind.format, schema)
        key = kind.shape.partition_key
        rows = rows.repartition(CORES, key.name) if key else rows.coalesce(CORES)
        rows.write.save(
            str(table), kind.format, partitionBy=key and key.name, compression=kind.codec
        )

    return measure_work(spark.pid, work)
