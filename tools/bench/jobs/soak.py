"""The job that shows that ingest does not wear down: one process, and a long stream."""

import json
import math
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from tools import duck, events
from tools.bench.figures import MIB, Report, Target, at_most
from tools.bench.loading import create_table
from tools.bench.stage import FOLDER, Stage
from tools.paths import SKEP
from tools.processes import spawn, wait_until
from tools.servers.kafka import KafkaBroker
from tools.topic import Topic

PIECES = 1000
PIECES_PER_INPUT = 30
START = datetime(2026, 1, 5, tzinfo=UTC)
TARGET_BYTES = 64 * MIB
MAX_GROWTH = 1.25
DEFINITION = f"({events.COLUMN_LIST}, part INT, off BIGINT) PARTITIONED BY (dt STRING, hr STRING)"
FLAGS = [
    *("--derive", "dt={@timestamp:yyyy-MM-dd}", "--derive", "hr={@timestamp:HH}"),
    *("--column", "part=@partition", "--column", "off=@offset", "--timezone", "UTC"),
    *("--commit-interval", "100ms", "--complete-after", "5m", "--retain", "0"),
    *("--target-size", str(TARGET_BYTES), "--json"),
]


@dataclass(frozen=True)
class Commit:
    rows: int
    ms: float
    resident_bytes: int


def stream(topic: Topic, piece: list[bytes], table: Path) -> list[Commit]:
    """Each piece is a minute of record time, sent once all but the one before have landed."""
    output, log = table.with_name("output"), table.with_name("log")
    command: list[str | Path] = [
        SKEP,
        "ingest",
        *create_table(table, DEFINITION),
        *topic.flags,
        *FLAGS,
    ]
    process = spawn(command, output, log)
    commits: list[Commit] = []

    def wait_for(pieces: int) -> None:
        def landed() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"ingest ended:\n{log.read_text()[-4000:]}")
            for line in output.read_text().split("\n")[len(commits) : -1]:
                commit, resident = json.loads(line), psutil.Process(process.pid).memory_info().rss
                commits.append(Commit(commit["rows"], commit["commit_ms"], resident))
            return sum(commit.rows for commit in commits) >= pieces * len(piece)

        wait_until(landed, f"{pieces} pieces to land")

    try:
        for number in range(PIECES):
            topic.produce(piece, at=START + timedelta(minutes=number))
            wait_for(number)
            if number % 100 == 99:
                print(f"  piece {number + 1} of {PIECES}", file=sys.stderr)
        wait_for(PIECES)
    finally:
        process.terminate()
        process.wait()
    return [commit for commit in commits if commit.rows]


def verify(table: Path, topic: Topic, rows: int) -> None:
    with duck.connect() as connection:
        counts = "count(*), count(DISTINCT off), max(off) + 1"
        for partition in range(topic.partitions):
            query = f"SELECT {counts} FROM {duck.scan(table)} WHERE part = {partition}"
            (found,) = connection.sql(query).fetchall()
            if set(found) != {rows // topic.partitions}:
                raise RuntimeError(f"Kafka partition {partition} has the counts {found}")


def fewest_files(table: Path) -> Target:
    hours = [marker.parent for marker in table.rglob("_SUCCESS")]
    sizes = [[path.stat().st_size for path in hour.glob("*.parquet")] for hour in hours]
    fewest = sum(len(each) <= math.ceil(sum(each) / TARGET_BYTES) for each in sizes)
    whole = PIECES // 60
    return Target(
        "Each past hour is complete, in the fewest files",
        f"{fewest} of {whole}",
        fewest == whole,
    )


def run(stage: Stage) -> Report:
    with stage.json_lines().open("rb") as lines:
        piece = [next(lines).rstrip() for _ in range(stage.rows // PIECES_PER_INPUT // 4 * 4)]
    with TemporaryDirectory(dir=FOLDER) as name, KafkaBroker(Path(name) / "kafka") as broker:
        table, topic = Path(name) / "table", Topic(broker.address, "soak", partitions=4)
        topic.create()
        commits = stream(topic, piece, table)
        topic.disconnect()
        verify(table, topic, PIECES * len(piece))
        files = fewest_files(table)

    tenths = [commits[: len(commits) // 10], commits[-len(commits) // 10 :]]
    ms = [max(median(commit.ms for commit in tenth), 1) for tenth in tenths]
    memory = [max(commit.resident_bytes for commit in tenth) / MIB for tenth in tenths]
    table_rows = ["| Commits | Median `commit_ms` | Peak memory |", "|---|--:|--:|"]
    for tenth, time, peak in zip(("First", "Last"), ms, memory, strict=True):
        table_rows.append(f"| {tenth} tenth | {time:,.0f} ms | {peak:,.0f} MiB |")
    targets = [
        Target(f"At least {PIECES:,} commits", f"{len(commits):,}", len(commits) >= PIECES),
        at_most(MAX_GROWTH, ms[1] / ms[0], "the commit time"),
        at_most(MAX_GROWTH, memory[1] / memory[0], "the memory"),
        files,
    ]
    return Report(f"{PIECES * len(piece):,} records", table_rows, targets)
