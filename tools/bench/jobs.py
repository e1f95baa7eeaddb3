"""The jobs that load a table. To add one, write its two contenders and list it in JOBS."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tools import duck, events
from tools.bench.measure import LIMIT_S, Usage, measure_command, measure_work
from tools.bench.stage import Stage
from tools.paths import SKEP

# Gets an empty folder, leaves every event in Parquet files under its subfolder TABLE, and measures
# the part that counts.
Contender = Callable[[Stage, Path], Usage]
TABLE = "table"


@dataclass(frozen=True)
class Job:
    skep: Contender
    peer: Contender
    peer_name: str
    min_speedup: float
    max_size_ratio: float = 1.1
    max_peak_bytes: int = 1 << 30
    warm_ups: int = 1


def create_table(folder: Path, definition: str) -> list[str | Path]:
    """Returns the arguments that name it."""
    warehouse: list[str | Path] = ["--warehouse", folder / "warehouse"]
    create = (
        f"CREATE DATABASE bench; CREATE EXTERNAL TABLE bench.events {definition}"
        f" STORED AS PARQUET LOCATION '{folder / TABLE}'"
    )
    subprocess.run([SKEP, "sql", create, *warehouse], check=True, stdout=subprocess.DEVNULL)
    return ["bench.events", *warehouse]


def run_skep(folder: Path, command: str, *arguments: str | Path) -> Usage:
    table = create_table(folder, f"({events.COLUMN_LIST})")
    return measure_command([SKEP, command, *table, *arguments], folder / "log")


def skep_append(stage: Stage, folder: Path) -> Usage:
    return run_skep(folder, "append", stage.events)


def skep_append_repeated(times: int) -> Contender:
    return lambda stage, folder: run_skep(folder, "append", *[stage.events] * times)


def skep_ingest(stage: Stage, folder: Path) -> Usage:
    return run_skep(folder, "ingest", *stage.topic.flags, "--until-end")


# In a process of its own, so that the memory is DuckDB's. It prints a line when it is ready and
# after each statement.
DUCKDB_WORKER = """
import sys
from tools import duck
connection = duck.connect()
connection.execute("SET enable_progress_bar = false")
print(flush=True)
for statement in sys.stdin:
    connection.execute(statement)
    print(flush=True)
"""


def measure_duckdb_copy(source: str, folder: Path) -> Usage:
    (folder / TABLE).mkdir()
    statement = (
        f"COPY (FROM {source}) TO {duck.quote(folder / TABLE / 'events.parquet')}"
        " (FORMAT parquet, COMPRESSION snappy)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", DUCKDB_WORKER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as worker:

        def await_line() -> None:
            if not (worker.stdout and worker.stdout.readline()):
                raise RuntimeError("DuckDB failed")

        def copy() -> None:
            print(statement, file=worker.stdin, flush=True)
            await_line()

        await_line()
        return measure_work(worker.pid, copy)


def duckdb_copy(stage: Stage, folder: Path) -> Usage:
    source = f"read_ndjson({duck.quote(stage.events)}, {events.DUCKDB_TYPES})"
    return measure_duckdb_copy(source, folder)


def spark_streaming(stage: Stage, folder: Path) -> Usage:
    writer = (
        stage.spark.session.readStream.format("kafka")
        .option("kafka.bootstrap.servers", stage.topic.brokers)
        .option("subscribe", stage.topic.name)
        .option("startingOffsets", "earliest")
        .load()
        .selectExpr(f"from_json(CAST(value AS STRING), '{events.COLUMN_LIST}') AS event")
        .select("event.*")
        .writeStream.format("parquet")
        .option("compression", "snappy")
        .option("checkpointLocation", str(folder / "checkpoint"))
        .trigger(availableNow=True)
    )

    def stream() -> None:
        if not writer.start(str(folder / TABLE)).awaitTermination(LIMIT_S):
            raise TimeoutError("Spark did not reach the end of the topic")

    return measure_work(stage.spark.pid, stream)


JOBS = {
    "append": Job(skep_append, duckdb_copy, "DuckDB COPY", min_speedup=1.2),
    "ingest": Job(
        skep_ingest, spark_streaming, "Spark Structured Streaming", min_speedup=4, warm_ups=2
    ),
}
