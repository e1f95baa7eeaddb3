"""What runs measured, and its comparison with targets."""

from dataclasses import dataclass
from statistics import median

from tools.bench.measure import Usage

MIB = 1 << 20


@dataclass(frozen=True)
class Run:
    usage: Usage
    output_bytes: int
    scan_s: float = 0


@dataclass(frozen=True)
class Figures:
    """The runs of one tool."""

    name: str
    rows: int
    runs: list[Run]

    @property
    def wall_s(self) -> float:
        return median(run.usage.wall_s for run in self.runs)

    @property
    def cpu_s(self) -> float:
        return median(run.usage.cpu_s for run in self.runs)

    @property
    def peak_bytes(self) -> int:
        return max(run.usage.peak_bytes for run in self.runs)

    @property
    def output_bytes(self) -> float:
        return median(run.output_bytes for run in self.runs)

    @property
    def scan_s(self) -> float:
        return min(run.scan_s for run in self.runs)


@dataclass(frozen=True)
class Target:
    asked: str
    measured: str
    holds: bool
    ratio: float | None = None
    # Set if `ratio` is how many times as fast as this peer skep is.
    peer: str | None = None


@dataclass(frozen=True)
class Report:
    subject: str
    table: list[str]  # Lines of Markdown.
    targets: list[Target]

    @property
    def holds(self) -> bool:
        return all(target.holds for target in self.targets)

    def markdown(self, job: str) -> str:
        lines = ["", f"### {job}: {self.subject}", "", *self.table]
        lines += ["", "| Target | Measured | Holds |", "|---|--:|---|"]
        for target in self.targets:
            verdict = "yes" if target.holds else "NO"
            lines.append(f"| {target.asked} | {target.measured} | {verdict} |")
        return "\n".join(lines)


def usage_table(*tools: Figures) -> list[str]:
    lines = [
        "| Tool | Wall time (range) | Rows/s | CPU time | Peak memory | Output |",
        "|---|--:|--:|--:|--:|--:|",
    ]
    for tool in tools:
        walls = [run.usage.wall_s for run in tool.runs]
        unit, scale, digits = ("s", 1, 2) if tool.wall_s >= 1 else ("ms", 1000, 1)
        wall, least, most, cpu = (
            f"{seconds * scale:.{digits}f}"
            for seconds in (tool.wall_s, min(walls), max(walls), tool.cpu_s)
        )
        size = tool.output_bytes
        output = f"{size / MIB:,.1f} MiB" if size >= MIB else f"{size / 1024:,.1f} KiB"
        lines.append(
            f"| {tool.name} | {wall} {unit} ({least} to {most}) | {tool.rows / tool.wall_s:,.0f}"
            f" | {cpu} {unit} | {tool.peak_bytes / MIB:,.0f} MiB | {output} |"
        )
    return lines


def at_least(limit: float, ratio: float, what: str, peer: str | None = None) -> Target:
    return Target(f"At least {limit:g}x {what}", f"{ratio:.2f}x", ratio >= limit, ratio, peer)


def at_most(limit: float, ratio: float, what: str) -> Target:
    return Target(f"At most {limit:g}x {what}", f"{ratio:.2f}x", ratio <= limit, ratio)


def faster(limit: float, skep: Figures, peer: Figures) -> Target:
    return at_least(limit, peer.wall_s / skep.wall_s, f"as fast as {peer.name}", peer.name)


def time_within(limit: float, skep: Figures, peer: Figures) -> Target:
    return at_most(limit, skep.wall_s / peer.wall_s, f"the time of {peer.name}")


def memory_within(limit: float, skep: Figures, peer: Figures) -> Target:
    return at_most(limit, skep.peak_bytes / peer.peak_bytes, f"the memory of {peer.name}")


def bytes_within(limit: float, skep: Figures, peer: Figures) -> Target:
    return at_most(limit, skep.output_bytes / peer.output_bytes, f"the bytes of {peer.name}")


def memory_under(limit_bytes: int, skep: Figures) -> Target:
    asked = f"Under {limit_bytes // MIB:,} MiB of memory"
    return Target(asked, f"{skep.peak_bytes / MIB:,.0f} MiB", skep.peak_bytes < limit_bytes)
