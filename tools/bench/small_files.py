"""Events in many small files, as Spark leaves them, and independent readers for them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.dataset

from tools import duck
from tools.bench.contents import Digest, data_files, digest
from tools.bench.shapes import NESTED, PARTITIONED, PLAIN, WIDE, Shape
from tools.spark import Spark

HIVE_TEXT = r"sep = chr(1), nullstr = '\N', quote = '', header = false, auto_detect = false"
WHOLE_LINES = "columns = {line: 'VARCHAR'}, sep = '\t', header = false, auto_detect = false"
FILES_PER_PARTITION = 4


@dataclass(frozen=True)
class SmallFiles:
    format: str  # Spark's name for it.
    codec: str
    rows_per_file: int
    shape: Shape = PLAIN

    def generate(self, spark: Spark, folder: Path, count: int) -> None:
        """Makes `count` files, or that many partitions if the shape has them, and nothing else."""
        key = self.shape.partition_key
        lines = folder.with_name("events.jsonl")
        self.shape.generate(lines, count * self.rows_per_file * (FILES_PER_PARTITION if key else 1))
        rows = spark.session.read.schema(self.shape.column_list).json(str(lines))
        if key:
            rows = rows.withColumn(key.name, (rows.event_id % count).cast(key.hive_type))
        self.writable(rows).coalesce(1).write.save(
            str(folder),
            self.format,
            partitionBy=key and key.name,
            compression=self.codec,
            maxRecordsPerFile=self.rows_per_file,
        )
        lines.unlink()
        for path in set(filter(Path.is_file, folder.rglob("*"))) - set(data_files(folder)):
            path.unlink()

    @property
    def stored_as(self) -> str:
        return "TEXTFILE" if self.format == "text" else self.format.upper()

    def writable(self, rows: Any) -> Any:
        """A DataFrame of Spark's, as this format's writer takes it."""
        if self.format != "text":
            return rows
        fields = (f"coalesce(string({column.name}), r'\\N')" for column in self.shape.columns)
        return rows.selectExpr(f"concat_ws(chr(1), {', '.join(fields)})")

    def digest(self, files: list[Path]) -> Digest:
        if self.format == "orc":
            return self.shape.digest("orc", orc=pyarrow.dataset.dataset(files, format="orc"))
        if self.format == "parquet":
            return self.shape.digest_parquet(files)
        paths = ", ".join(map(duck.quote, files))
        return self.shape.digest(f"read_csv([{paths}], columns = {self.shape.types}, {HIVE_TEXT})")

    def exact_digest(self, files: list[Path]) -> Digest:
        """For merging, which must also keep the spelling of text."""
        if self.format != "text":
            return self.digest(files)
        return digest(f"FROM read_csv([{', '.join(map(duck.quote, files))}], {WHOLE_LINES})")


# Files of about 188 KB, but for the partitioned ones.
PARQUET = SmallFiles("parquet", "snappy", 3700)
ORC = SmallFiles("orc", "snappy", 4950)
GZIP = SmallFiles("text", "gzip", 5650)
WIDE_PARQUET = SmallFiles("parquet", "snappy", 400, WIDE)
NESTED_PARQUET = SmallFiles("parquet", "snappy", 2000, NESTED)
PARTITIONED_PARQUET = SmallFiles("parquet", "snappy", 250, PARTITIONED)
