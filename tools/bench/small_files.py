"""Events in many small files, as Spark leaves them, and independent readers for them."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow.dataset

from tools import duck, events
from tools.spark import Spark

WHOLE_LINES = "columns = {line: 'VARCHAR'}, sep = '\t', header = false, auto_detect = false"


def data_files(table: Path) -> list[Path]:
    return sorted(path for path in table.iterdir() if not path.name.startswith((".", "_")))


def total_bytes(files: list[Path]) -> int:
    return sum(path.stat().st_size for path in files)


@dataclass(frozen=True)
class Format:
    name: str  # Spark's.
    codec: str
    rows_per_file: int  # For about 188 KB.

    def generate(self, spark: Spark, folder: Path, files: int) -> None:
        lines = folder.with_name("events.jsonl")
        events.generate(lines, files * self.rows_per_file)
        rows = spark.session.read.schema(events.COLUMN_LIST).json(str(lines))
        if self.name == "text":
            fields = (f"coalesce(string({name}), r'\\N')" for name in events.COLUMNS)
            rows = rows.selectExpr(f"concat_ws(chr(1), {', '.join(fields)})")
        rows.coalesce(1).write.save(
            str(folder), self.name, compression=self.codec, maxRecordsPerFile=self.rows_per_file
        )
        lines.unlink()
        for path in set(folder.iterdir()) - set(data_files(folder)):
            path.unlink()

    def digest(self, files: list[Path]) -> tuple[int, int]:
        """The number of rows, and the sum of their hashes."""
        paths = [str(path) for path in files]
        with duck.connect() as connection:
            connection.execute("SET enable_progress_bar = false")
            if self.name == "orc":
                rows = connection.from_arrow(pyarrow.dataset.dataset(paths, format="orc"))
            elif self.name == "parquet":
                rows = connection.read_parquet(paths)
            else:
                names = ", ".join(map(duck.quote, files))
                rows = connection.sql(f"FROM read_csv([{names}], {WHOLE_LINES})")
            count, hashes = rows.aggregate("count(*), sum(hash(*COLUMNS(*)))").fetchall()[0]
        return count, hashes


PARQUET = Format("parquet", "snappy", 3700)
ORC = Format("orc", "snappy", 4950)
GZIP = Format("text", "gzip", 5650)
