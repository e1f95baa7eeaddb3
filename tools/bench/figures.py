"""What runs measured, and its comparison with targets."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from tools.bench.measure import Usage

MIB = 1 << 20

# What is asked, what was measured, and whether it holds.
Target = tuple[str, str, bool]


@dataclass(frozen=True)
class Run:
    usage: Usage
    output_bytes: int
    scan_s: float = 0


@dataclass(frozen=True)
class Figures:
    runs: list[Run]

    @property
    def wall_s(self) -> float:
        return median(run.usage.wall_s for run in self.runs)

    @property
    def peak_bytes(self) -> int:
        return max(run.usage.peak_bytes for run in self.runs)

    @property
    def output_bytes(self) -> float:
        return median(run.output_bytes for run in self.runs)

    @property
    def scan_s(self) -> float:
        return median(run.scan_s for run in self.runs)

    def table_row(self, name: str, rows: int) -> str:
        walls = [run.usage.wall_s for run in self.runs]
        cpu_s = median(run.usage.cpu_s for run in self.runs)
        return (
            f"| {name} | {self.wall_s:.2f} s ({min(walls):.2f} to {max(walls):.2f})"
            f" | {rows / self.wall_s:,.0f} | {cpu_s:.2f} s | {self.peak_bytes / MIB:,.0f} MiB"
            f" | {self.output_bytes / MIB:.1f} MiB |"
        )


def report(name: str, table_rows: list[str], targets: list[Target]) -> bool:
    """Prints Markdown tables, and returns whether every target holds."""
    print(f"\n### {name}\n")
    print("| Tool | Wall time (range) | Rows/s | CPU time | Peak memory | Output |")
    print("|---|--:|--:|--:|--:|--:|")
    print(*table_rows, sep="\n")
    return report_targets(targets)


def report_targets(targets: list[Target]) -> bool:
    print("\n| Target | Measured | Holds |\n|---|--:|---|")
    for target, measured, holds in targets:
        print(f"| {target} | {measured} | {'yes' if holds else 'NO'} |", flush=True)
    return all(holds for _, _, holds in targets)


def take_turns(name: str, warm_ups: int, runs: int, *sides: Callable[[], Run]) -> list[Figures]:
    rounds = []
    for number in range(warm_ups + runs):
        print(f"{name}: round {number + 1} of {warm_ups + runs}", file=sys.stderr)
        rounds.append([side() for side in sides])
    return [Figures(list(side)) for side in zip(*rounds[warm_ups:], strict=True)]


def at_least(limit: float, ratio: float, what: str) -> Target:
    return f"At least {limit:g}x {what}", f"{ratio:.2f}x", ratio >= limit


def at_most(limit: float, ratio: float, what: str) -> Target:
    return f"At most {limit:g}x {what}", f"{ratio:.2f}x", ratio <= limit


def memory_under(limit_bytes: int, figures: Figures) -> Target:
    measured = f"{figures.peak_bytes / MIB:,.0f} MiB"
    return f"Under {limit_bytes // MIB:,} MiB of memory", measured, figures.peak_bytes < limit_bytes
