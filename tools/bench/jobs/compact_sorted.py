"""The job that sorts rows as it merges, against DuckDB's COPY with ORDER BY."""

from functools import partial
from pathlib import Path

import pyarrow.compute
import pyarrow.parquet

from tools import duck
from tools.bench.contest import Contender, take_turns
from tools.bench.figures import MIB, Report, bytes_within, faster, memory_under, usage_table
from tools.bench.merging import Merging
from tools.bench.peers.duckdb import DuckDb
from tools.bench.small_files import PARQUET
from tools.bench.stage import Stage

KEYS = ["country", "user_id"]
SHORT_MEMORY = 64 * MIB
# The program's code and libraries, which --memory does not count.
PROGRAM_BYTES = 100 * MIB


def in_order(contender: Contender) -> Contender:
    def check(files: list[Path]) -> None:
        contender.check(files)
        order = [(key, "ascending", "at_start") for key in KEYS]
        for path in files:
            rows = pyarrow.parquet.read_table(path, columns=KEYS)
            places = pyarrow.compute.sort_indices(rows, order)
            if not rows.take(places).equals(rows):
                raise RuntimeError(f"{path} is not in order")

    return Contender(contender.name, contender.work, check, contender.rows, contender.warm_ups)


def run(stage: Stage) -> Report:
    merging = Merging(stage, PARQUET)
    source = f"read_parquet({duck.quote(merging.source / '*.parquet')})"
    order = ", ".join(f"{key} NULLS FIRST" for key in KEYS)
    sort = ["--sort-by", ",".join(KEYS)]
    with DuckDb() as worker:
        contenders = [
            merging.skep("auto", *sort),
            merging.skep("auto", *sort, "--memory", str(SHORT_MEMORY), name="skep, in 64 MiB"),
            merging.contender("DuckDB", partial(worker.copy_sorted, source, order)),
        ]
        skep, short, duckdb = take_turns(stage.runs, *map(in_order, contenders))
    targets = [
        faster(1, skep, duckdb),
        bytes_within(1.05, skep, duckdb),
        memory_under(SHORT_MEMORY + PROGRAM_BYTES, short),
    ]
    return Report(merging.subject, usage_table(skep, short, duckdb), targets)
