"""The jobs that merge files with `--method copy`, against merely moving their bytes."""

from pathlib import Path

from tools.bench.contents import total_bytes
from tools.bench.contest import Contender, take_turns
from tools.bench.figures import Report, time_within, usage_table
from tools.bench.measure import Usage, measure_command
from tools.bench.merging import Merging
from tools.bench.small_files import SmallFiles
from tools.bench.stage import Stage

# These runs are short, and much of each is the disk's sync, which varies.
ROUNDS_PER_RUN = 3


def run(kind: SmallFiles, stage: Stage) -> Report:
    merging = Merging(stage, kind)

    def cat_and_sync(table: Path) -> Usage:
        table.mkdir()
        script = 'cd "$1" && cat -- * > "$2" && sync "$2"'
        command: list[str | Path] = ["sh", "-c", script, "sh", merging.source, table / "all"]
        return measure_command(command, table.with_name("log"))

    def check_size(files: list[Path]) -> None:
        if total_bytes(files) != merging.input_bytes:
            raise RuntimeError("the copy has another size than the input")

    cat = Contender("cat and sync", cat_and_sync, check_size, merging.digest.rows)
    skep, peer = take_turns(ROUNDS_PER_RUN * stage.runs, merging.skep("copy"), cat)
    return Report(merging.subject, usage_table(skep, peer), [time_within(1.5, skep, peer)])
