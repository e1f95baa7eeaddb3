"""DuckDB as an independent reader."""

from pathlib import Path

import duckdb

OFFLINE = {"autoinstall_known_extensions": "false"}


def connect() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={**OFFLINE})


def quote(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def scan(table: Path) -> str:
    """A table for FROM. The glob enters hidden directories too, so it exposes stray files."""
    return f"read_parquet({quote(table / '**' / '*.parquet')}, hive_partitioning = true)"
