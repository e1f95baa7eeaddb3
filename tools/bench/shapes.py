"""The tables that jobs load and merge, so that no gain is special to one of them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from pyarrow.parquet import read_schema
from pyarrow.types import is_large_list

from tools import duck, events
from tools.bench.contents import Digest, digest, parquet

PARTITIONS = 1000


@dataclass(frozen=True)
class Column:
    name: str
    hive_type: str
    duckdb_type: str
    value: str  # In DuckDB's SQL, from an event's columns and the macros of `events.QUERY`.


def scalar(name: str, kind: str, value: str = "") -> Column:
    return Column(name, kind, kind, value or name)


@dataclass(frozen=True)
class Shape:
    name: str
    columns: tuple[Column, ...]
    # Its number of rows for each row of the plain shape. This evens out the time of a run.
    share: float = 1
    partition_key: Column | None = None

    @property
    def all_columns(self) -> tuple[Column, ...]:
        return (*self.columns, self.partition_key) if self.partition_key else self.columns

    @property
    def column_list(self) -> str:
        return declare(*self.all_columns)

    @property
    def definition(self) -> str:
        """What follows the table's name in Hive's CREATE TABLE."""
        key = self.partition_key
        partitioning = f" PARTITIONED BY ({declare(key)})" if key else ""
        return f"({declare(*self.columns)}){partitioning}"

    @property
    def version(self) -> str:
        """Changes whenever the rows do, for the names of cached files."""
        return hashlib.sha256((events.QUERY + self._projection).encode()).hexdigest()[:8]

    @property
    def _projection(self) -> str:
        if self.all_columns == EVENT:
            return ""
        return ", ".join(f"{column.value} AS {column.name}" for column in self.all_columns)

    @property
    def types(self) -> dict[str, str]:
        return {column.name: column.duckdb_type for column in self.all_columns}

    def read_json(self, path: Path) -> str:
        """A table for DuckDB's FROM."""
        return f"read_ndjson({duck.quote(path)}, columns = {self.types})"

    def read_csv(self, path: Path) -> str:
        options = f"columns = {self.types}, header = true, auto_detect = false"
        return f"read_csv({duck.quote(path)}, {options})"

    def digest_json(self, path: Path) -> Digest:
        return self.digest(self.read_json(path))

    def digest_parquet(self, files: list[Path]) -> Digest:
        source = parquet(files)
        # Polars writes a map as a list of its entries.
        if PROPERTIES in self.columns and is_large_list(
            read_schema(files[0]).field("properties").type
        ):
            source = f"(SELECT * REPLACE map_from_entries(properties) AS properties FROM {source})"
        return self.digest(source)

    def digest(self, source: str, **datasets: object) -> Digest:
        """`source` is a table for DuckDB's FROM, and may name one of Arrow's `datasets`."""
        # The casts hide which of the equivalent types a writer chose.
        row = ", ".join(f"{column.name}::{column.duckdb_type}" for column in self.all_columns)
        return digest(f"SELECT {row} FROM {source}", datasets)

    def generate(self, path: Path, rows: int) -> None:
        """Writes JSON lines, one for each event."""
        if not self._projection:
            events.generate(path, rows)
            return
        plain = path.with_suffix(".plain")
        events.generate(plain, rows)
        # As text, the time keeps its form.
        types = events.COLUMNS | {"ts": "STRING"}
        source = f"read_ndjson({duck.quote(plain)}, columns = {types})"
        with duck.connect() as connection:
            connection.execute(events.MACROS)
            connection.execute(
                f"COPY (SELECT {self._projection} FROM {source}) TO {duck.quote(path)}"
                " (FORMAT json)"
            )
        plain.unlink()


def declare(*columns: Column) -> str:
    return ", ".join(f"{column.name} {column.hive_type}" for column in columns)


def attribute(number: int) -> Column:
    """Six kinds of column take turns. No two columns have the same values."""
    seed = f"event_id * 100 + {number}"
    name, kind, value = [
        ("count", "INT", f"skewed({seed}, 10, 1000)"),
        ("id", "BIGINT", f"1000000000 + skewed({seed}, 10, 50000000)"),
        ("score", "DOUBLE", f"round(uniform({seed}, 10) * 100, 2)"),
        ("label", "STRING", f"'label-' || skewed({seed}, 10, 50)"),
        ("flag", "BOOLEAN", f"uniform({seed}, 10) < 0.2"),
        ("note", "STRING", f"if(uniform({seed}, 10) < 0.1, left(md5(({seed})::STRING), 12), NULL)"),
    ][number % 6]
    return scalar(f"{name}_{number}", kind, value)


EVENT = tuple(scalar(name, kind) for name, kind in events.COLUMNS.items())
SHOPPER = Column(
    "shopper",
    "STRUCT<id: BIGINT, is_member: BOOLEAN, client: STRUCT<country: STRING, device: STRING>>",
    "STRUCT(id BIGINT, is_member BOOLEAN, client STRUCT(country STRING, device STRING))",
    "{id: user_id, is_member: is_member, client: {country: country, device: device}}",
)
CART = Column(
    "cart",
    "ARRAY<STRUCT<product: BIGINT, price: DOUBLE, quantity: INT>>",
    "STRUCT(product BIGINT, price DOUBLE, quantity INT)[]",
    "[{product: skewed(event_id * 8 + n, 10, 100000), price: round(price + n, 2),"
    " quantity: quantity} FOR n IN range(floor(uniform(event_id, 11) * 5)::INT)]",
)
TAGS = Column(
    "tags",
    "ARRAY<STRING>",
    "STRING[]",
    "['tag-' || skewed(event_id * 8 + n, 12, 200) FOR n IN range(skewed(event_id, 13, 6))]",
)
PROPERTIES = Column(
    "properties",
    "MAP<STRING, STRING>",
    "MAP(STRING, STRING)",
    "if(uniform(event_id, 14) < 0.9, MAP {'session': session_id, 'url': url}, NULL)",
)

PLAIN = Shape("events", EVENT)
WIDE = Shape("wide", (*EVENT, *map(attribute, range(len(EVENT), 100))), share=0.1)
NESTED = Shape(
    "nested",
    (
        *(column for column in EVENT if column.name in ("event_id", "ts", "event_type")),
        *(SHOPPER, CART, TAGS, PROPERTIES),
    ),
    share=0.4,
)
# Neighbouring rows go to different partitions, which is the hard case for a writer.
PARTITIONED = Shape(
    "partitioned",
    EVENT,
    share=0.3,
    partition_key=scalar("shop", "INT", f"event_id % {PARTITIONS}"),
)


@dataclass(frozen=True)
class Shaping:
    """A query of `input` that skep, Spark, Flink and DuckDB all take alike."""

    input: Shape
    query: str
    output: Shape

    def digest(self, path: Path) -> Digest:
        return self.output.digest(
            f"(WITH input AS (FROM {self.input.read_json(path)}) {self.query})"
        )


AS_IT_IS = Shaping(PLAIN, "SELECT * FROM input", PLAIN)
ENVELOPE = Shape(
    "envelope",
    (
        scalar("v", "INT", "1"),
        Column(
            "payload",
            f"STRUCT<{', '.join(f'{column.name}: {column.hive_type}' for column in EVENT)}>",
            f"STRUCT({', '.join(f'{column.name} {column.duckdb_type}' for column in EVENT)})",
            f"struct_pack({', '.join(f'{column.name} := {column.name}' for column in EVENT)})",
        ),
    ),
)
FLATTENING = Shaping(
    ENVELOPE,
    f"SELECT {', '.join(f'payload.{column.name}' for column in EVENT)},"
    " payload.price * payload.quantity AS revenue,"
    " concat(payload.country, '/', upper(payload.device)) AS segment"
    " FROM input WHERE payload.event_id % 10 <> 0",
    Shape("flattened", (*EVENT, scalar("revenue", "DOUBLE"), scalar("segment", "STRING"))),
)
