"""What is asked of both sides, and the files that list it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

FOLDER = Path(__file__).parent
# The others have summer time, odd offsets in their past, and an offset that is no whole hour.
ZONES = ("UTC", "America/Los_Angeles", "Asia/Shanghai", "Asia/Kathmandu")
QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`"""
MARKER = re.compile(r"(refused|approx|ansi|legacy): +")
QUERY = re.compile(r"(?i)[( ]*(select|with|values|from|table)\b")
DEPENDS_ON_ZONE = re.compile(r"(?i)timestamp|unixtime|zone|date_format|date_trunc|hour|\bseen\b")


@dataclass(frozen=True)
class Case:
    """An expression or a query. In an expression, col(x) is a column that holds x, NULL and x."""

    sql: str
    markers: frozenset[str] = frozenset()
    ansi: bool = True
    zone: str = "UTC"

    @classmethod
    def parse(cls, line):
        markers = set()
        while found := MARKER.match(line):
            markers.add(found[1])
            line = line[found.end() :]
        return cls(line.removesuffix(";"), frozenset(markers))

    @cached_property
    def is_query(self):
        starts_as_one = QUERY.match(self.sql)
        if not starts_as_one or not self.sql.startswith("("):
            return bool(starts_as_one)
        rest = self.sql[closing(self.sql, 1) :]
        return bool(re.match(r"(?i)\s*(union|except|intersect|minus|order|limit)\b", rest))

    @property
    def modes(self):
        excluded = {True: "legacy", False: "ansi"}
        return [ansi for ansi, marker in excluded.items() if marker not in self.markers]

    def variants(self):
        zones = ZONES[:3] if DEPENDS_ON_ZONE.search(self.sql) else ZONES[1:2]
        return [replace(self, ansi=ansi, zone=zone) for ansi in self.modes for zone in zones]

    def with_wall_clocks(self):
        """With TIMESTAMP_NTZ for its first TIMESTAMP, and for all."""
        changed = {re.sub(r"\bTIMESTAMP\b", "TIMESTAMP_NTZ", self.sql, count=n) for n in (1, 0)}
        markers = self.markers - {"refused"}
        return [replace(self, sql=sql, markers=markers) for sql in sorted(changed - {self.sql})]

    @cached_property
    def pieces(self):
        """The text around each col(), and what it holds, by turns."""
        pieces, start = [], 0
        for found in re.finditer(rf"{QUOTED}|\bcol\(", self.sql):
            if found[0] == "col(" and found.start() >= start:
                end = closing(self.sql, found.end())
                pieces += [self.sql[start : found.start()], self.sql[found.end() : end - 1]]
                start = end
        return [*pieces, self.sql[start:]]


def closing(text, start):
    """Where the parenthesis ends that is open at `start`."""
    depth = 1
    for found in re.compile(rf"{QUOTED}|[()]").finditer(text, start):
        depth += {"(": 1, ")": -1}.get(found[0], 0)
        if depth == 0:
            return found.end()
    return len(text)


def over_columns(cases):
    """The SQL of each expression, and the FROM that has their columns."""
    names = {}
    expressions = [
        "".join(
            names.setdefault(piece, f"leaf{len(names)}") if i % 2 else piece
            for i, piece in enumerate(case.pieces)
        )
        for case in cases
    ]
    names = names or {"0": "leaf0"}
    values, nulls = ", ".join(names), ", ".join(["NULL"] * len(names))
    columns = ", ".join(names.values())
    return expressions, f"FROM VALUES ({values}), ({nulls}), ({values}) AS leaves({columns})"


def lines_of(path):
    lines = (line.strip() for line in Path(path).read_text().split("\n"))
    return [line for line in lines if line and not line.startswith("--")]


def read_cases(path):
    """Each line, in each mode and zone that it is run in."""
    return [variant for line in lines_of(path) for variant in Case.parse(line).variants()]
