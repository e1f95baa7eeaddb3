"""Streams generated events into a partitioned table and queries it, with no server to set up."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from confluent_kafka import Producer

from tools import duck, events
from tools.paths import BUILD, ROOT, SKEP
from tools.topic import Topic

# The stand-in broker keeps only the last few megabytes of a partition.
ROWS = 100_000
PARTITIONS = 4
FOLDER = BUILD / "demo"
WAREHOUSE = FOLDER / "warehouse"
TABLE = WAREHOUSE / "shop.db" / "events"
# The variables that could lead to the user's own cluster.
CLUSTER = ("SKEP_METASTORE", "HIVE_CONF_DIR", "SPARK_CONF_DIR", "HADOOP_CONF_DIR")


def heading(text: str) -> None:
    print(f"\n# {text}", flush=True)


def skep(*arguments: str) -> None:
    print("$", shlex.join(["skep", *arguments]), flush=True)
    environment = {name: value for name, value in os.environ.items() if name not in CLUSTER}
    environment["SKEP_WAREHOUSE"] = str(WAREHOUSE)
    if status := subprocess.run([SKEP, *arguments], cwd=ROOT, env=environment).returncode:
        sys.exit(status)


def show_files(table: Path) -> None:
    print(f"{table.relative_to(ROOT)}/")
    for path in sorted(table.rglob("*")):
        if path.is_file():
            print(f"  {path.stat().st_size:>9,}  {path.relative_to(table)}")


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    source = FOLDER / "events.jsonl"
    events.generate(source, ROWS)
    lines = source.read_text().splitlines()

    # librdkafka's mock cluster speaks Kafka's protocol on loopback for as long as its owner lives.
    owner = Producer({"test.mock.num.brokers": 1, "log_level": 2})
    (broker,) = owner.list_topics("events", timeout=10).brokers.values()
    topic = Topic(f"{broker.host}:{broker.port}", "events", PARTITIONS)
    ingest = ["ingest", "shop.events", *topic.flags, "--until-end"]
    ingest += ["--derive", "dt={ts:yyyy-MM-dd}", "--timezone", "UTC"]

    heading("Create a table")
    skep("sql", "-f", "examples/events.sql")

    first = ROWS * 9 // 10
    heading(f"Stream {first:,} events from {PARTITIONS} Kafka partitions into it. They look like:")
    print(lines[0])
    topic.produce(lines[:first])
    skep(*ingest)

    heading(f"{ROWS - first:,} more arrive. The same command goes on where it stopped")
    topic.produce(lines[first:])
    skep(*ingest)

    heading("The table is plain Parquet: one file a day from each commit")
    show_files(TABLE)

    heading("Every commit is on record")
    skep("history", "shop.events")

    heading("DuckDB reads it with no plug-in, and finds each event once")
    with duck.connect() as connection:
        connection.sql(
            "SELECT dt, count(*) AS events, count(DISTINCT event_id) AS distinct_ids,"
            " sum(price * quantity) FILTER (event_type = 'purchase')::BIGINT AS revenue"
            f" FROM {duck.scan(TABLE)} GROUP BY ROLLUP (dt) ORDER BY dt"
        ).show(null_value="all")


if __name__ == "__main__":
    main()
