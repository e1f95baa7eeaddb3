"""What the jobs that load a table share."""

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from tools.bench.contents import Digest, expect
from tools.bench.contest import Contender
from tools.bench.figures import MIB, Figures, Target, bytes_within, memory_under
from tools.bench.measure import Usage, measure_command
from tools.bench.shapes import PLAIN, Shape, Shaping
from tools.bench.small_files import PARQUET, SmallFiles
from tools.bench.stage import Stage
from tools.paths import SKEP


def create_table(table: Path, definition: str, stored_as: str = "PARQUET") -> list[str | Path]:
    """Returns the arguments that name it."""
    warehouse: list[str | Path] = ["--warehouse", table.with_name("warehouse")]
    create = (
        f"CREATE DATABASE bench; CREATE EXTERNAL TABLE bench.events {definition}"
        f" STORED AS {stored_as} LOCATION '{table}'"
    )
    subprocess.run([SKEP, "sql", create, *warehouse], check=True, stdout=subprocess.DEVNULL)
    return ["bench.events", *warehouse]


def size_targets(skep: Figures, *peers: Figures) -> list[Target]:
    """Speed must not come at the price of large files or much memory."""
    return [*(bytes_within(1.1, skep, peer) for peer in peers), memory_under(1024 * MIB, skep)]


class Loading:
    """Makes contenders that must turn the shape's JSON lines into files of `kind`'s format."""

    def __init__(
        self,
        stage: Stage,
        shape: Shape = PLAIN,
        shaping: Shaping | None = None,
        kind: SmallFiles = PARQUET,
    ) -> None:
        """With `shaping`, the lines are its input, and `shape` is its output."""
        self.source = stage.json_lines(shaping.input if shaping else shape)
        self.shape = shape
        self._kind = replace(kind, shape=shape)
        self._digest = shaping.digest(self.source) if shaping else shape.digest_json(self.source)

    @property
    def subject(self) -> str:
        size, form = self.source.stat().st_size, "CSV" if self.source.suffix == ".csv" else "JSON"
        return f"{self._digest.rows:,} rows, {size / 1e6:,.0f} MB of {form}"

    def contender(
        self, name: str, work: Callable[[Path], Usage], warm_ups: int = 1, times: int = 1
    ) -> Contender:
        """Its output must have each row `times` times."""
        digest = Digest(*(times * field for field in self._digest))

        def check(files: list[Path]) -> None:
            expect(digest, self._kind.digest(files))

        return Contender(name, work, check, digest.rows, warm_ups)

    def skep(
        self, command: str, *arguments: str | Path, wrapper: Sequence[str] = ()
    ) -> Callable[[Path], Usage]:
        """The work of one process, on a new table."""

        def work(table: Path) -> Usage:
            target = create_table(table, self.shape.definition, self._kind.stored_as)
            line = [*wrapper, SKEP, command, *target, *arguments]
            return measure_command(line, table.with_name("log"))

        return work
