"""The job at full size: 37,946 gzip files into 100, against a tenth of that."""

import itertools
import os
import shutil
import sys
from pathlib import Path

from tools.bench.contents import Digest, data_files, expect, total_bytes
from tools.bench.contest import Contender, take_turns
from tools.bench.figures import MIB, Report, memory_under, time_within, usage_table
from tools.bench.measure import Usage
from tools.bench.merging import measure_compact
from tools.bench.small_files import GZIP
from tools.bench.stage import FOLDER, Stage

INPUTS_PER_THOUSAND = 37_946
OUTPUTS = 100
# The inputs stay as retired files, and so does the run on a tenth.
DISK_PER_INPUT_BYTE = 2.4


def uncache(path: Path) -> None:
    """Both runs must read from the disk. Else the page cache would hold only the smaller input."""
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def merge_copies(name: str, originals: list[Path], inputs: int, outputs: int) -> Contender:
    times, rest = divmod(inputs, len(originals))
    of_all = GZIP.exact_digest(originals)
    of_rest = GZIP.exact_digest(originals[:rest]) if rest else Digest(0, 0)
    digest = Digest(*(times * whole + part for whole, part in zip(of_all, of_rest, strict=True)))

    def work(table: Path) -> Usage:
        table.mkdir()
        for number, original in zip(range(inputs), itertools.cycle(originals)):
            shutil.copyfile(original, table / f"{number:06}_0.gz")
        os.sync()
        for path in table.iterdir():
            uncache(path)
        return measure_compact(table, "--files", str(outputs), "--not-bucketed")

    def check(files: list[Path]) -> None:
        if len(files) != outputs:
            raise RuntimeError(f"expected {outputs} files, found {len(files)}")
        expect(digest, GZIP.exact_digest(files))

    return Contender(name, work, check, digest.rows, warm_ups=0)


def run(stage: Stage) -> Report:
    originals = data_files(stage.small_files(GZIP))
    inputs = max(stage.files * INPUTS_PER_THOUSAND // 1000, 2 * OUTPUTS)
    input_gb = total_bytes(originals) / len(originals) * inputs / 1e9
    needed_gb, free_gb = DISK_PER_INPUT_BYTE * input_gb, shutil.disk_usage(FOLDER).free / 1e9
    if free_gb < needed_gb:
        sys.exit(f"error: the job needs {needed_gb:.1f} GB in {FOLDER}; {free_gb:.1f} GB are free")

    tenth, whole = take_turns(
        1,
        merge_copies("skep on a tenth", originals, inputs // 10, OUTPUTS // 10),
        merge_copies("skep", originals, inputs, OUTPUTS),
    )
    targets = [memory_under(512 * MIB, whole), time_within(12, whole, tenth)]
    return Report(f"{inputs:,} files, {input_gb:.1f} GB", usage_table(tenth, whole), targets)
