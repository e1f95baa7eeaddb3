"""DuckDB's COPY to Parquet."""

import sys
from pathlib import Path

from tools import duck
from tools.bench.measure import Usage
from tools.bench.peers.worker import Worker
from tools.bench.shapes import PARTITIONS, Shape

PROGRAM = """
import sys
from tools import duck
connection = duck.connect()
print(flush=True)
for statement in sys.stdin:
    connection.execute(statement)
    print(flush=True)
"""
SETTINGS = {
    "enable_progress_bar": "false",
    "preserve_insertion_order": "false",
    # It costs more to fill than it saves over the page cache.
    "enable_external_file_cache": "false",
    "partitioned_write_max_open_files": PARTITIONS,
}


class DuckDb(Worker):
    def __init__(self) -> None:
        super().__init__([sys.executable, "-c", PROGRAM])
        for name, value in SETTINGS.items():
            self.execute(f"SET {name} = {value}")

    def copy(self, source: str, shape: Shape, table: Path) -> Usage:
        """`source` is a table for FROM."""
        key = shape.partition_key
        layout = f"PARTITION_BY {key.name}" if key else "PER_THREAD_OUTPUT"
        options = f"FORMAT parquet, COMPRESSION snappy, {layout}"
        return self.measure(f"COPY (FROM {source}) TO {duck.quote(table)} ({options})")

    def copy_sorted(self, source: str, order: str, table: Path) -> Usage:
        table.mkdir()
        rows, file = f"FROM {source} ORDER BY {order}", duck.quote(table / "sorted.parquet")
        return self.measure(f"COPY ({rows}) TO {file} (FORMAT parquet, COMPRESSION snappy)")
