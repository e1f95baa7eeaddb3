"""What a table holds, as an independent reader sees it."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from tools import duck


class Digest(NamedTuple):
    """The same for the same rows in any order. The digests of parts add up, field by field."""

    rows: int
    hashes: int


def data_files(table: Path) -> list[Path]:
    """The files that Hive would read, in all partitions."""
    visible = sorted(path for path in table.iterdir() if not path.name.startswith((".", "_")))
    return [file for path in visible for file in (data_files(path) if path.is_dir() else [path])]


def total_bytes(files: list[Path]) -> int:
    return sum(path.stat().st_size for path in files)


def parquet(files: list[Path]) -> str:
    """A table for DuckDB's FROM."""
    return f"read_parquet([{', '.join(map(duck.quote, files))}])"


def digest(query: str, datasets: Mapping[str, object] | None = None) -> Digest:
    with duck.connect() as connection:
        connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        for name, dataset in (datasets or {}).items():
            connection.register(name, dataset)
        hashes = "coalesce(sum(hash(*COLUMNS(*))), 0)"
        return Digest(*connection.sql(query).aggregate(f"count(*), {hashes}").fetchall()[0])


def expect(expected: Digest, found: Digest) -> None:
    if found != expected:
        raise RuntimeError(f"the output has other rows than the input: {found}, not {expected}")
