"""Stores a small warehouse as today's skep writes it, for later versions to be tested against."""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import pyarrow as pa
from confluent_kafka import Producer

from skep import _native
from tools.paths import ROOT, SKEP
from tools.topic import Topic

# The log records where it was made, so this names no one's checkout.
FOLDER = Path("/tmp/skep-fixture")
WAREHOUSE = FOLDER / "warehouse"
DEFINITION = "(id BIGINT) PARTITIONED BY (p STRING) STORED AS PARQUET"


def records(ids: Iterable[int]) -> list[str]:
    return [json.dumps({"id": i, "p": f"p{i % 3}"}) for i in ids]


def skep(*arguments: str, ids: Iterable[int] = (), fault: Mapping[str, str] | None = None) -> None:
    done = subprocess.run(
        [SKEP, *arguments],
        input="\n".join(records(ids)),
        text=True,
        env={"PATH": os.defpath, "TZ": "UTC", "SKEP_WAREHOUSE": str(WAREHOUSE), **(fault or {})},
    )
    if done.returncode != (-signal.SIGKILL if fault else 0):
        sys.exit(f"skep {arguments[0]} ended with {done.returncode}")


def make_events() -> None:
    skep("sql", f"CREATE TABLE db.events {DEFINITION}")
    skep("append", "db.events", "-", ids=range(3))
    skep("append", "db.events", "-", "--idempotency-key", "batch-2", ids=range(3, 6))

    # librdkafka's mock cluster speaks Kafka's protocol on loopback for as long as its owner lives.
    owner = Producer({"test.mock.num.brokers": 1, "log_level": 2})
    (broker,) = owner.list_topics("events", timeout=10).brokers.values()
    topic = Topic(f"{broker.host}:{broker.port}", "events", partitions=2)
    topic.produce(records(range(6, 12)))
    skep("ingest", "db.events", *topic.flags, "--until-end")
    topic.disconnect()

    skep("config", "db.events", "timezone=Asia/Tokyo")
    skep("overwrite", "db.events", "-", "--retain", "36500d", ids=[99])


def make_unfinished() -> None:
    """An overwrite that was killed after its commit point, with only some of its files exposed."""
    shim = FOLDER / "fault_shim.so"
    source = ROOT / "tests" / "e2e" / "fault_shim.cc"
    subprocess.run(["g++", "-shared", "-fPIC", source, "-o", shim, "-ldl"], check=True)
    fault = {
        "LD_PRELOAD": str(shim),
        "FAULT_CALL": "renameat2",
        "FAULT_PATH": "/unfinished/",
        "FAULT_NTH": "3",
        "FAULT_ACTION": "kill",
    }
    skep("sql", f"CREATE TABLE db.unfinished {DEFINITION}")
    skep("append", "db.unfinished", "-", ids=range(3))
    skep("overwrite", "db.unfinished", "-", "--retain", "36500d", ids=range(10, 13), fault=fault)


def make_dropped() -> None:
    """A table that has got a stream's batch, and was then dropped."""
    skep("sql", f"CREATE TABLE db.dropped {DEFINITION}")
    skep("config", "db.dropped", "retain=36500d")
    batch = {"table": "db.dropped", "warehouse": str(WAREHOUSE), "query": "q", "batch": 7}
    _native.write(batch, False, pa.table({"id": [1, 2], "p": ["a", "b"]}), None)
    skep("sql", "DROP TABLE db.dropped")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.fixture", description=__doc__)
    parser.add_argument("target", type=Path, help="such as tests/fixtures/format2")
    target = parser.parse_args().target / "warehouse"
    if target.exists():
        sys.exit(f"{target} exists, and a stored warehouse is never made again")

    FOLDER.mkdir()
    try:
        skep("sql", "CREATE DATABASE db")
        make_events()
        make_unfinished()
        make_dropped()
        shutil.copytree(WAREHOUSE, target)
    finally:
        shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main()
