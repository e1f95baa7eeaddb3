"""The job at full size: 37,946 gzip files into 100, against a tenth of that."""

import itertools
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.bench.compaction import measure_compact
from tools.bench.figures import MIB, Figures, Run, at_most, memory_under, report
from tools.bench.jobs import TABLE
from tools.bench.small_files import GZIP, data_files, total_bytes
from tools.bench.stage import FOLDER, Stage

INPUTS_PER_THOUSAND = 37_946
OUTPUTS = 100
# The inputs stay as retired files.
DISK_PER_INPUT_BYTE = 2.2


def merge_copies(originals: list[Path], inputs: int, outputs: int) -> tuple[Figures, int]:
    """Also returns the number of rows."""
    print(f"reference: {inputs:,} files into {outputs}", file=sys.stderr)
    times, rest = divmod(inputs, len(originals))
    of_all = GZIP.digest(originals)
    of_rest = GZIP.digest(originals[:rest]) if rest else (0, 0)
    digest = tuple(times * whole + part for whole, part in zip(of_all, of_rest, strict=True))
    with TemporaryDirectory(dir=FOLDER) as folder:
        table = Path(folder) / TABLE
        table.mkdir()
        for number, original in zip(range(inputs), itertools.cycle(originals)):
            shutil.copyfile(original, table / f"{number:06}_0.gz")
        usage = measure_compact(Path(folder), "--files", str(outputs), "--not-bucketed")
        merged = data_files(table)
        if len(merged) != outputs:
            raise RuntimeError(f"expected {outputs} files, found {len(merged)}")
        if GZIP.digest(merged) != digest:
            raise RuntimeError("the merged files have other lines")
        return Figures([Run(usage, total_bytes(merged))]), digest[0]


def run(name: str, stage: Stage) -> bool:
    originals = data_files(stage.small_files(GZIP))
    inputs = max(stage.files * INPUTS_PER_THOUSAND // 1000, 2 * OUTPUTS)
    input_gb = total_bytes(originals) / len(originals) * inputs / 1e9
    needed_gb, free_gb = DISK_PER_INPUT_BYTE * input_gb, shutil.disk_usage(FOLDER).free / 1e9
    if free_gb < needed_gb:
        sys.exit(f"error: {name} needs {needed_gb:.1f} GB in {FOLDER}; {free_gb:.1f} GB are free")

    tenth, tenth_rows = merge_copies(originals, inputs // 10, OUTPUTS // 10)
    whole, rows = merge_copies(originals, inputs, OUTPUTS)
    return report(
        f"{name}: {inputs:,} files, {input_gb:.1f} GB",
        [tenth.table_row("skep, a tenth", tenth_rows), whole.table_row("skep", rows)],
        [memory_under(512 * MIB, whole), at_most(12, whole.wall_s / tenth.wall_s, "the time")],
    )
