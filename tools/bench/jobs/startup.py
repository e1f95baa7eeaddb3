"""The job that shows that starting, and a small write, cost no more than starting DuckDB."""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.bench.contents import Digest, data_files, expect, total_bytes
from tools.bench.figures import Figures, Report, Run, time_within, usage_table
from tools.bench.floor import FLOOR, NAME
from tools.bench.loading import create_table
from tools.bench.measure import measure_command, time_brief_command
from tools.bench.shapes import PLAIN
from tools.bench.stage import FOLDER, Stage
from tools.paths import SKEP

ROUNDS_PER_RUN = 33


def run(stage: Stage) -> Report:
    rounds = ROUNDS_PER_RUN * stage.runs
    with TemporaryDirectory(dir=FOLDER) as name:
        folder = Path(name)
        table, row = folder / "table", folder / "row.jsonl"
        PLAIN.generate(row, 1)
        commands: list[list[str | Path]] = [
            [shutil.which("duckdb") or "duckdb", "-c", "SELECT 1"],
            [SKEP, "--version"],
            [SKEP, "append", *create_table(table, PLAIN.definition), row],
            [FLOOR],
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

    duckdb = figures(0, "DuckDB's SELECT 1")
    version = figures(1, "skep --version")
    append = figures(2, "skep append", rows=1)
    targets = [time_within(1, version, duckdb), time_within(2, append, duckdb)]
    return Report(
        f"median of {rounds} runs", usage_table(duckdb, version, append, figures(3, NAME)), targets
    )
