"""The jobs that merge files with the default method, against DuckDB and Spark."""

from functools import partial

from tools import duck
from tools.bench import floor
from tools.bench.contest import take_turns
from tools.bench.figures import Report, at_most, bytes_within, faster, usage_table
from tools.bench.merging import Merging
from tools.bench.peers import polars
from tools.bench.peers.duckdb import DuckDb
from tools.bench.shapes import PLAIN
from tools.bench.small_files import GZIP, ORC, SmallFiles
from tools.bench.stage import Stage

SCANS_PER_RUN = 2


def run_parquet(kind: SmallFiles, stage: Stage) -> Report:
    merging = Merging(stage, kind)
    source = f"read_parquet({duck.quote(merging.source / '**' / '*.parquet')})"
    by_polars = polars.read_parquet(merging.source)
    with DuckDb() as worker, polars.Polars() as polars_worker:
        skep, least_work, duckdb, other, *spark = take_turns(
            stage.runs,
            *floor.beside(merging.skep("auto"), floor.decompressing(merging.inputs)),
            merging.contender("DuckDB", partial(worker.copy, source, kind.shape)),
            merging.contender("Polars", partial(polars_worker.copy, by_polars, kind.shape)),
            # The other shapes meet only the faster peers.
            *([merging.spark()] if kind.shape is PLAIN else []),
            checks=SCANS_PER_RUN,
        )
    targets = [
        *(faster(1.5 if kind.shape.partition_key else 1.8, skep, peer) for peer in (duckdb, other)),
        *(faster(6, skep, peer) for peer in spark),
        bytes_within(1.05, skep, duckdb),
        at_most(1.05, skep.scan_s / duckdb.scan_s, "the time to scan DuckDB's output"),
    ]
    return Report(merging.subject, usage_table(skep, duckdb, other, *spark, least_work), targets)


def run_orc(stage: Stage) -> Report:
    merging = Merging(stage, ORC)
    skep, spark = take_turns(stage.runs, merging.skep("auto"), merging.spark())
    return Report(merging.subject, usage_table(skep, spark), [faster(2, skep, spark)])


def run_gzip(stage: Stage) -> Report:
    merging = Merging(stage, GZIP)
    skep, spark = take_turns(stage.runs, merging.skep("auto"), merging.spark())
    targets = [
        faster(10, skep, spark),
        at_most(1.03, skep.output_bytes / merging.input_bytes, "the bytes of the input"),
    ]
    return Report(merging.subject, usage_table(skep, spark), targets)
