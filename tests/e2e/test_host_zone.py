"""On a host outside UTC, no result depends on a zone that nobody gave."""

import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pytest
from support import Table, unchanged

from tools.paths import ROOT

TIMED = "(id BIGINT, ts TIMESTAMP) PARTITIONED BY (dt STRING)"
DERIVE = ["--derive", "dt={ts:yyyy-MM-dd}"]
WALL_CLOCK, INSTANT = "2026-01-05 20:00:00", "2026-01-05T20:00:00Z"
REMEDY = "`skep config db.t timezone=Asia/Shanghai`"


def row(ts):
    return [json.dumps({"id": 1, "ts": ts, "dt": "a"})]


@pytest.fixture(autouse=True)
def in_shanghai(skep):
    skep.variables["TZ"] = "Asia/Shanghai"


@pytest.mark.parametrize(
    ("stored_as", "ts", "flags"),
    [
        ("PARQUET", WALL_CLOCK, []),
        ("PARQUET", WALL_CLOCK, ["--bad-records", "reject"]),
        ("PARQUET", WALL_CLOCK, ["--dry-run"]),
        ("PARQUET", INSTANT, DERIVE),
        ("ORC", INSTANT, []),
        ("TEXTFILE", INSTANT, []),
    ],
)
def test_a_write_that_needs_a_zone_is_refused(stored_as, ts, flags, skep):
    table = skep.create(TIMED, stored_as=stored_as)
    # The first write by this skep does not make it a table that keeps UTC.
    table.append(row(ts), "--timezone", "UTC")
    with unchanged(table.path):
        table.append(row(ts), *flags, status=1).says(REMEDY)
        table.overwrite(row(ts), *flags, status=1).says(REMEDY)


def test_the_command_in_the_hint_settles_it(skep):
    table = skep.create(TIMED)
    skep.run(*REMEDY.strip("`").split()[1:])
    table.append(row(WALL_CLOCK))
    assert table.query("ts") == [(datetime(2026, 1, 5, 12),)]


@pytest.mark.parametrize("stored_as", ["PARQUET", "ORC", "TEXTFILE"])
def test_writes_that_need_no_zone_go_on(stored_as, skep):
    table = skep.create("(id BIGINT, day DATE) PARTITIONED BY (dt STRING)", stored_as=stored_as)
    lines = [json.dumps({"id": 1, "day": "2026-01-05"})]
    assert table.append(lines, "--derive", "dt={day:yyyy}").stderr == ""
    table.run("append", table.name)
    skep.sql("INSERT INTO t SELECT id + 1, day + 1, dt FROM t")
    assert [each["day"] for each in table.cat()] == ["2026-01-05"] * 2 + ["2026-01-06"] * 2


def test_instants_go_into_parquet_without_a_zone(skep):
    table = skep.create(TIMED)
    table.append(row(INSTANT))
    table.run("overwrite", table.name)
    assert table.query("ts") == [(datetime(2026, 1, 5, 20),)]


def test_a_new_table_is_not_made(skep):
    source, path = skep.input_file(row(WALL_CLOCK)), skep.folder / "new"
    skep.run("append", path, source, status=1).says("--timezone Asia/Shanghai")
    assert not path.exists()


@pytest.mark.parametrize(
    "statement",
    [
        f"INSERT INTO t VALUES (2, '{WALL_CLOCK}', 'a')",
        "INSERT INTO t SELECT 2, NULL, CAST(current_date AS STRING)",
        "INSERT INTO t SELECT 2, NULL, from_unixtime(0, 'HH')",
        "INSERT INTO t SELECT hour(ts), NULL, dt FROM t",
        "CREATE TABLE u STORED AS PARQUET AS SELECT hour(ts) h FROM t",
        f"CREATE TABLE u STORED AS PARQUET AS SELECT TIMESTAMP '{WALL_CLOCK}' ts",
    ],
)
def test_sql_that_touches_a_time_is_refused(statement, skep):
    table = skep.create(TIMED)
    table.append(row(INSTANT))
    with unchanged(table.path):
        skep.sql(statement, status=1).says(REMEDY if "INTO" in statement else "--timezone Asia")
    skep.sql("INSERT INTO t SELECT id, NULL, dt FROM t; SELECT hour(ts) FROM t")
    skep.sql(f"SET TIME ZONE 'Asia/Shanghai'; {statement}")


def test_ingest_is_refused_and_keeps_its_offsets(skep, topic):
    table = skep.create(TIMED)
    table.ingest(topic, *DERIVE, status=1).says(REMEDY)
    table.ingest(topic, "--start", WALL_CLOCK, status=1).says(REMEDY)
    topic.produce(row(WALL_CLOCK))
    table.ingest(topic, "--bad-records", "reject", status=1).says(REMEDY)
    table.ingest(topic, "--timezone", "Asia/Shanghai")
    assert table.query("ts") == [(datetime(2026, 1, 5, 12),)]


def test_python_is_refused(skep):
    table = skep.create(TIMED)
    rows = "pyarrow.table({'id': [1], 'ts': [datetime.datetime(2026, 1, 5)], 'dt': ['a']})"
    script = f"import datetime, pyarrow, skep; skep.append({str(table.path)!r}, {rows})"
    variables = os.environ | skep.variables
    done = subprocess.run(
        [sys.executable, "-c", script], env=variables, capture_output=True, text=True
    )
    assert "RefusedError" in done.stderr and REMEDY in done.stderr
    assert table.files() == []


@pytest.mark.parametrize("zone", ["CST-8", "GMT-8", "a copy of its file"])
def test_a_host_whose_zone_has_no_name_is_known_by_its_offset(zone, skep):
    if " " in zone:
        rules = Path(sys.prefix) / "share" / "zoneinfo" / "Asia" / "Shanghai"
        zone = f":{shutil.copy(rules, skep.folder / 'localtime')}"
    skep.variables["TZ"] = zone
    skep.create(TIMED).append(row(WALL_CLOCK), status=1).says("timezone=+08:00")


def test_a_table_that_an_older_skep_has_written_keeps_utc(skep):
    shutil.copytree(ROOT / "tests" / "fixtures" / "format1" / "warehouse", skep.warehouse)
    table = Table(skep, "streamed", definition=None)
    for i in (8, 9):
        table.append([json.dumps({"id": i, "ts": INSTANT})], *DERIVE).says("taken as UTC")
    assert [each["dt"] for each in table.cat()[-2:]] == ["2026-01-05"] * 2


def test_one_that_it_has_only_created_does_not(skep):
    table = skep.create(TIMED)
    table.forget_what_older_skep_lacks()
    table.append(row(INSTANT))
    table.append(row(WALL_CLOCK), status=1).says(REMEDY)


def test_no_partition_is_named_current_date(table):
    table.append(['{"id": 1}'], "--partition", "p=current_date-1", status=2).says("very text")


@pytest.mark.parametrize(("kind", "spelling"), [("STRING", "%Y-%m-%d"), ("INT", "%Y%m%d")])
def test_current_date_is_the_day_in_the_tables_zone(kind, spelling, skep):
    # A zone in which it is another day than in UTC, and hours from midnight.
    hours = -14 if datetime.now(UTC).hour < 12 else 14
    today = datetime.now(timezone(timedelta(hours=hours)))
    table = skep.create(f"(id BIGINT) PARTITIONED BY (dt {kind})")
    lines = [
        json.dumps({"id": i, "dt": (today + timedelta(days=i)).strftime(spelling)})
        for i in (-2, -1, 0, 1)
    ]
    for _ in range(2):
        table.append(lines)
    table.run("compact", "--where", "dt<current_date", status=1).says(REMEDY)
    table.run("config", f"timezone={hours:+03}:00")

    def chosen(where):
        rows = skep.run("cat", table.name, "--where", where).stdout.splitlines()
        return sorted({json.loads(each)["id"] for each in rows})

    assert chosen("dt<current_date") == [-2, -1]
    assert chosen("dt >= current_date - 1 and dt != CURRENT_DATE") == [-1, 1]
    assert table.run("inspect", "--where", "dt=current_date").summary["files"] == 2
    assert table.run("compact", "--where", "dt<current_date").summary["files_removed"] == 4
