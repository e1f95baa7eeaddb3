"""Each record lands once, however often and whenever ingest is killed."""

import itertools
import signal
import time

import pytest
from support import FAULT_NOTICE, Fault, records, scaled

from tools import duck, events

KILLS = scaled(6, 60)


def ingest_with_kills(table, topic, lines, flags, rng):
    """Produces `lines` bit by bit while ingest is started and killed, then lets it finish."""
    pieces_per_run = 8
    pieces = itertools.batched(lines, max(1, len(lines) // (KILLS * pieces_per_run + 1)))
    produced = 0
    for run in range(KILLS):
        ingest = table.start_ingest(topic, *flags, interval="20ms")
        for count in range(rng.randint(2, pieces_per_run)):
            piece = next(pieces)
            topic.produce(piece)
            produced += len(piece)
            # Most kills hit a process in full flow, on a machine of any speed; the rest hit its
            # start-up and its recovery from the kill before.
            if count == 0 and run % 3 != 2:
                ingest.wait_for_rows(1)
        time.sleep(rng.uniform(0, 0.05))
        ingest.kill()
        if table.files():
            assert table.query("count(*)")[0][0] <= produced
    topic.produce(itertools.chain.from_iterable(pieces))
    table.ingest(topic, *flags)
    assert sum(table.positions().values()) == len(lines)


def both_readers(table, spark, select):
    (by_duckdb,) = table.query(select)
    (by_spark,) = spark.sql(f"SELECT {select} FROM parquet.`{table.path}`").to_pylist()
    assert tuple(by_spark.values()) == by_duckdb
    return by_duckdb


def test_flights_survive_kills(public_data, skep, new_topic, spark, rng):
    table = skep.create(
        "(`date` TIMESTAMP, delay INT, distance INT, origin STRING, destination STRING)"
        " PARTITIONED BY (dt STRING)"
    )
    lines = (public_data / "flights.jsonl").read_bytes().splitlines()
    ingest_with_kills(table, new_topic(4), lines, ["--derive", "dt={date:yyyy-MM-dd}"], rng)

    figures = "count(*), count(DISTINCT dt), sum(delay), sum(distance)"
    assert both_readers(table, spark, figures) == (20_000, 90, 154_078, 14_476_934)
    assert table.query("count(*)", 'WHERE dt <> "date"::DATE') == [(0,)]


def test_earthquakes_survive_kills(public_data, skep, new_topic, spark, rng):
    table = skep.create(
        "(id STRING, type STRING,"
        " properties STRUCT<mag: DOUBLE, place: STRING, time: TIMESTAMP, felt: INT, sig: INT,"
        " magType: STRING>, geometry STRUCT<type: STRING, coordinates: ARRAY<DOUBLE>>)"
        " PARTITIONED BY (dt DATE)"
    )
    lines = (public_data / "earthquakes.jsonl").read_bytes().splitlines()
    flags = ["--derive", "dt={properties.time:yyyy-MM-dd}", "--time-format", "epoch_ms"]
    ingest_with_kills(table, new_topic(3), lines, flags, rng)

    figures = "count(*), count(DISTINCT id), count(DISTINCT dt), sum(properties.sig)"
    assert both_readers(table, spark, figures) == (1_707, 1_707, 8, 104_666)
    assert table.query("count(*)", "WHERE dt <> properties.time::DATE") == [(0,)]


def test_generated_events_survive_kills(skep, new_topic, spark, rng, tmp_path):
    rows = scaled(20_000, 1_000_000)
    source = tmp_path / "events.jsonl"
    events.generate(source, rows)
    table = skep.create(f"({events.COLUMN_LIST}) PARTITIONED BY (dt STRING)")
    lines = source.read_bytes().splitlines()
    ingest_with_kills(table, new_topic(4), lines, ["--derive", "dt={ts:yyyy-MM-dd}"], rng)

    figures = "count(*), count(DISTINCT event_id), count(DISTINCT dt)"
    assert both_readers(table, spark, figures) == (rows, rows, events.DAYS)
    as_produced = (
        f"SELECT *, ts::DATE FROM read_ndjson({duck.quote(source)}, {events.DUCKDB_TYPES})"
    )
    assert table.query("*", f"EXCEPT ALL {as_produced}") == []


@pytest.mark.parametrize("call", scaled(["renameat2"], ["renameat2", "fsync", "write", "mkdir"]))
def test_a_kill_at_each_step_of_the_first_ingest_loses_and_repeats_nothing(call, skep, new_topic):
    topic = new_topic(2)
    topic.produce(records(range(30)))
    for nth in range(1, 200):
        table = skep.ids_table(f"t{nth}")
        outcome = table.ingest(topic, status=None, fault=Fault(call, "/db.db/", "kill", nth))
        if FAULT_NOTICE not in outcome.stderr:
            outcome.expect(0)
            break
        outcome.expect(-signal.SIGKILL)
        table.ingest(topic)
        assert table.ids() == list(range(30)), outcome
    assert 3 < nth < 199
