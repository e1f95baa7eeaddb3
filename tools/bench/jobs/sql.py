"""The job that runs one HiveQL script in skep and in a warm Spark."""

import os
import subprocess
from functools import partial
from pathlib import Path

from tools import duck
from tools.bench.contents import Digest, digest, expect, parquet
from tools.bench.contest import JVM_WARM_UPS, Contender, take_turns
from tools.bench.figures import Report, faster, usage_table
from tools.bench.measure import Usage, measure_command, measure_work
from tools.bench.peers.spark import tuned_session
from tools.bench.stage import Stage
from tools.paths import SKEP

SCRIPT = Path(__file__).with_name("nightly.hql")
DAY = "2026-01-05"
FILES = 8
SPEEDUP = 3
LINE = """json_object(
    'user', hash(i) % 2000000,
    'action', ['view', 'view', 'click', 'buy', 'ping'][1 + (hash(i, 1) % 5)::INT],
    'labels', ['new', 'new,mobile', 'sale,mobile,app', 'back'][1 + (hash(i, 2) % 4)::INT],
    'page', format('https://shop{}.example.com/item-{}?from=list', i % 7, hash(i, 3) % 100000),
    'cart', CASE WHEN i % 3 = 0 THEN json_object('total', hash(i, 4) % 30000 / 100) END,
    'at', 1767571200 + i % 86400)"""


def generate(folder: Path, rows: int) -> str:
    """Writes the log, and gives the statements that make it a table."""
    (day := folder / f"dt={DAY}").mkdir(parents=True)
    with duck.connect() as connection:
        for part in range(FILES):
            lines = f"SELECT {LINE}::TEXT AS line FROM range({part}, {rows}, {FILES}) AS numbers(i)"
            connection.sql(lines).write_parquet(str(day / f"part-{part}.parquet"))
    return (
        "CREATE EXTERNAL TABLE raw_log (line STRING) PARTITIONED BY (dt STRING)"
        f" STORED AS PARQUET LOCATION '{folder}'; MSCK REPAIR TABLE raw_log"
    )


def run(stage: Stage) -> Report:
    setup = generate(stage.scratch / "raw_log", stage.rows)
    session = tuned_session(stage.spark)
    for statement in setup.split(";"):
        session.sql(statement)
    digests: list[Digest] = []

    def variables(table: Path) -> dict[str, str]:
        return {"target": "visits", "location": str(table), "dt": DAY}

    def by_skep(table: Path) -> Usage:
        command = [str(SKEP), "sql", "--warehouse", str(table.with_name("warehouse"))]
        subprocess.run([*command, setup], check=True, capture_output=True)
        command += ["--timezone", "UTC", "-f", str(SCRIPT)]
        for name, value in variables(table).items():
            command += ["--hivevar", f"{name}={value}"]
        return measure_command(command, table.with_name("log"), os.environ)

    def by_spark(table: Path) -> Usage:
        session.sql("DROP TABLE IF EXISTS visits")
        for name, value in variables(table).items():
            session.conf.set(name, value)
        statements = SCRIPT.read_text().split(";")[:-1]
        return measure_work(stage.spark.pid, partial(list, map(session.sql, statements)))

    def check(files: list[Path]) -> None:
        digests.append(digest(f"FROM {parquet(files)}"))
        if digests[-1].rows == 0:
            raise RuntimeError("the script left no rows")
        expect(digests[0], digests[-1])

    ours, peer = take_turns(
        stage.runs,
        Contender("skep sql", by_skep, check, stage.rows),
        Contender("Spark", by_spark, check, stage.rows, JVM_WARM_UPS),
    )
    subject = f"a nightly script on {stage.rows:,} lines of JSON"
    return Report(subject, usage_table(ours, peer), [faster(SPEEDUP, ours, peer)])
