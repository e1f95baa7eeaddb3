"""What the jobs that merge small files share."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from tools.bench.contents import data_files, expect, total_bytes
from tools.bench.contest import JVM_WARM_UPS, Contender
from tools.bench.measure import Usage, measure_command
from tools.bench.peers import spark
from tools.bench.small_files import SmallFiles
from tools.bench.stage import Stage
from tools.paths import SKEP


def measure_compact(table: Path, *flags: str) -> Usage:
    # The table has just been laid out, which must not be flushed at skep's expense.
    os.sync()
    command: list[str | Path] = [SKEP, "compact", table, "--min-age", "0s", *flags]
    return measure_command(command, table.with_name("log"))


class Merging:
    """Makes contenders that must put the rows of the small files into new files."""

    def __init__(self, stage: Stage, kind: SmallFiles) -> None:
        self.source = stage.small_files(kind)
        self.inputs = data_files(self.source)
        self.input_bytes = total_bytes(self.inputs)
        self.digest = kind.exact_digest(self.inputs)
        self._stage = stage
        self._kind = kind

    @property
    def subject(self) -> str:
        return f"{len(self.inputs):,} files of {self.input_bytes / len(self.inputs) / 1000:.0f} KB"

    def contender(self, name: str, work: Callable[[Path], Usage], warm_ups: int = 1) -> Contender:
        input_names = {path.name for path in self.inputs}

        def check(files: list[Path]) -> None:
            if any(path.name in input_names for path in files):
                raise RuntimeError("some files were not merged")
            expect(self.digest, self._kind.exact_digest(files))

        return Contender(name, work, check, self.digest.rows, warm_ups)

    def skep(self, method: str, *flags: str, name: str = "skep compact") -> Contender:
        def work(table: Path) -> Usage:
            shutil.copytree(self.source, table, copy_function=os.link)
            return measure_compact(table, "--method", method, *flags)

        return self.contender(name, work)

    def spark(self) -> Contender:
        def work(table: Path) -> Usage:
            return spark.rewrite(self._stage.spark, self._kind, self.source, table)

        return self.contender("Spark", work, JVM_WARM_UPS)
