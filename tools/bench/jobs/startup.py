"""The job that shows that a small write costs little more than starting, and that no more than
loading the libraries."""

import re
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.bench.contents import Digest, data_files, expect, total_bytes
from tools.bench.figures import Figures, Report, Run, time_within, usage_table
from tools.bench.loading import create_table
from tools.bench.measure import measure_command, time_brief_command
from tools.bench.shapes import PLAIN
from tools.bench.stage import FOLDER, Stage
from tools.paths import SKEP

ROUNDS_PER_RUN = 33
NOISE = 1.05


def link_empty_program(folder: Path) -> Path:
    """It does nothing, and needs the same shared libraries as skep, in the same order."""
    dynamic = subprocess.check_output(["readelf", "--dynamic", SKEP], text=True)
    loaded = subprocess.check_output(["ldd", SKEP], text=True)
    paths = dict(re.findall(r"(\S+) => (/.*) \(0x", loaded))
    libraries = [paths[name] for name in re.findall(r"NEEDED.*\[(.*)\]", dynamic) if name in paths]
    source, program = folder / "empty.cc", folder / "empty"
    source.write_text("int main() {}\n")
    # The compiler is the one that built skep, and gives both the same search path.
    options = ["-O2", "-Wl,--no-as-needed", "-Wl,--allow-shlib-undefined"]
    subprocess.run(["g++", source, "-o", program, *options, *libraries], check=True)
    return program


def run(stage: Stage) -> Report:
    rounds = ROUNDS_PER_RUN * stage.runs
    with TemporaryDirectory(dir=FOLDER) as name:
        folder = Path(name)
        table, row = folder / "table", folder / "row.jsonl"
        PLAIN.generate(row, 1)
        commands: list[list[str | Path]] = [
            [link_empty_program(folder)],
            [SKEP, "--version"],
            [SKEP, "append", *create_table(table, PLAIN.definition), row],
        ]
        # Watching the memory slows a run, so one that warms up and is not timed does that.
        watched = [measure_command(each, folder / "log", poll_s=0.0002) for each in commands]
        times = [[time_brief_command(each) for each in commands] for _ in range(rounds)]

        files = data_files(table)
        digest = Digest(*((rounds + 1) * field for field in PLAIN.digest_json(row)))
        expect(digest, PLAIN.digest_parquet(files))
        bytes_per_row = total_bytes(files) // digest.rows

    def figures(index: int, name: str, rows: int = 0) -> Figures:
        timed = (each[index] for each in times)
        usages = (replace(watched[index], wall_s=wall, cpu_s=cpu) for wall, cpu in timed)
        return Figures(name, rows, [Run(usage, rows * bytes_per_row) for usage in usages])

    empty = figures(0, "an empty program")
    version = figures(1, "skep --version")
    append = figures(2, "skep append", rows=1)
    targets = [time_within(2, append, version), time_within(NOISE, version, empty)]
    return Report(f"median of {rounds} runs", usage_table(empty, version, append), targets)
