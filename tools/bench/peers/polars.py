"""Polars' streaming engine, to Parquet."""

import sys
from pathlib import Path

import polars as pl

from tools import duck
from tools.bench.measure import Usage
from tools.bench.peers.worker import Worker
from tools.bench.shapes import Shape

PROGRAM = """
import sys
from polars import *
print(flush=True)
for statement in sys.stdin:
    eval(statement)
    print(flush=True)
"""
# Polars has no map. From JSON it reads a struct of the keys that the generated maps have, and from
# Parquet a list of entries.
MAP_AS_STRUCT = ("MAP(STRING, STRING)", "STRUCT(session STRING, url STRING)")


def read_text(scan: str, path: Path, shape: Shape, time_format: str) -> str:
    """Times are parsed afterwards, by their format: the readers take far longer over them."""
    nulls = (f"NULL::{kind} AS {name}" for name, kind in (shape.types | {"ts": "STRING"}).items())
    with duck.connect() as connection:
        row = connection.sql(f"SELECT {', '.join(nulls)}".replace(*MAP_AS_STRUCT))
        schema = dict(pl.DataFrame(row).schema)
    times = f"col('ts').str.to_datetime({time_format!r}, time_unit='us', cache=False)"
    return f"{scan}({str(path)!r}, schema={schema}).with_columns({times})"


def read_json(path: Path, shape: Shape) -> str:
    return read_text("scan_ndjson", path, shape, "%Y-%m-%dT%H:%M:%S%.3fZ")


def read_csv(path: Path, shape: Shape) -> str:
    return read_text("scan_csv", path, shape, "%Y-%m-%d %H:%M:%S%.f")


def read_parquet(folder: Path) -> str:
    return f"scan_parquet({str(folder)!r})"


class Polars(Worker):
    def __init__(self) -> None:
        super().__init__([sys.executable, "-c", PROGRAM])

    def copy(self, source: str, shape: Shape, table: Path) -> Usage:
        """`source` is an expression for a LazyFrame."""
        key = shape.partition_key
        target = (
            f"PartitionBy({str(table)!r}, key={key.name!r}, include_key=False)"
            if key
            else repr(str(table / "all.parquet"))
        )
        options = "compression='snappy', maintain_order=False, mkdir=True, engine='streaming'"
        return self.measure(f"{source}.sink_parquet({target}, {options})")
