"""The jobs that load a file of JSON lines, against DuckDB."""

from functools import partial

from tools.bench.contest import take_turns
from tools.bench.figures import Report, faster, usage_table
from tools.bench.loading import Loading, size_targets
from tools.bench.peers.duckdb import DuckDb
from tools.bench.shapes import Shape
from tools.bench.stage import Stage


def run(shape: Shape, stage: Stage) -> Report:
    loading = Loading(stage, shape)
    source = loading.source
    with DuckDb() as duckdb:
        skep, peer = take_turns(
            stage.runs,
            loading.contender("skep append", loading.skep("append", source)),
            loading.contender("DuckDB", partial(duckdb.copy, shape.read_json(source), shape)),
        )
    targets = [faster(1.6, skep, peer), *size_targets(skep, peer)]
    return Report(loading.subject, usage_table(skep, peer), targets)
