"""The jobs that load a file, against DuckDB and Polars or, for what those cannot write, Spark."""

from functools import partial

from tools.bench import floor
from tools.bench.contest import JVM_WARM_UPS, take_turns
from tools.bench.figures import Report, faster, usage_table
from tools.bench.loading import Loading, size_targets
from tools.bench.peers import polars, spark
from tools.bench.peers.duckdb import DuckDb
from tools.bench.shapes import PLAIN, Shape
from tools.bench.small_files import SmallFiles
from tools.bench.stage import Stage


def race(stage: Stage, loading: Loading, for_duckdb: str, for_polars: str, least: float) -> Report:
    shape = loading.shape
    with DuckDb() as duckdb_worker, polars.Polars() as polars_worker:
        by_skep = loading.contender("skep append", loading.skep("append", loading.source))
        skep, least_work, duckdb, other = take_turns(
            stage.runs,
            *floor.beside(by_skep, floor.reading(loading.source)),
            loading.contender("DuckDB", partial(duckdb_worker.copy, for_duckdb, shape)),
            loading.contender("Polars", partial(polars_worker.copy, for_polars, shape)),
        )
    targets = [faster(least, skep, duckdb), faster(least, skep, other), *size_targets(skep, duckdb)]
    return Report(loading.subject, usage_table(skep, duckdb, other, least_work), targets)


def run(shape: Shape, stage: Stage) -> Report:
    loading = Loading(stage, shape)
    source = loading.source
    return race(stage, loading, shape.read_json(source), polars.read_json(source, shape), 2)


def run_csv(stage: Stage) -> Report:
    loading = Loading(stage)
    loading.source = source = stage.csv
    return race(stage, loading, PLAIN.read_csv(source), polars.read_csv(source, PLAIN), 1.5)


def run_other_format(kind: SmallFiles, stage: Stage) -> Report:
    loading = Loading(stage, kind=kind)
    by_skep = loading.skep("append", loading.source, "--codec", kind.codec, "--timezone", "UTC")
    by_spark = partial(spark.load, stage.spark, kind, loading.source)
    skep, least_work, peer = take_turns(
        stage.runs,
        *floor.beside(loading.contender("skep append", by_skep), floor.reading(loading.source)),
        loading.contender("Spark", by_spark, JVM_WARM_UPS),
    )
    targets = [faster(6, skep, peer), *size_targets(skep, peer)]
    return Report(loading.subject, usage_table(skep, peer, least_work), targets)
