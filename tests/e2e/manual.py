"""Reads the README and the pages under docs/, and runs their examples."""

import os
import re
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from tools.paths import ROOT
from tools.processes import spawn

FENCE = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
ADDRESS = re.compile(r"\b\w+://[^\s\"']*|\b(?:[a-z][\w.-]*|\d+(?:\.\d+){3}):\d{2,5}\b")
# The shell is one for the whole page, so that its variables last.
RUNNERS = {"sh": "source", "sql": "skep sql -f", "python": "python"}
OUTPUT = "text output"
NOT_COMMANDS = ("text", "properties")
# What differs between runs: a commit's time, its user and host, a size, and a duration.
VARYING = re.compile(r"\S+T[\d:]+\.\d{3}Z|[\w.-]+@[\w.-]+|\b[\d.]+ (?:B|KiB|ms|s)\b")
DOCS = ROOT / "docs"


@dataclass(frozen=True)
class Block:
    line: int
    mark: str
    text: str

    @property
    def is_exempt(self):
        return self.mark.endswith(" not-run")


@dataclass(frozen=True)
class Page:
    path: Path

    def __str__(self):
        return str(self.path.relative_to(DOCS)) if DOCS in self.path.parents else self.path.name

    @property
    def text(self):
        return self.path.read_text()

    @property
    def prose(self):
        return FENCE.sub("", self.text)

    @property
    def blocks(self):
        return [
            Block(found.string.count("\n", 0, found.start()) + 1, found[1], found[2])
            for found in FENCE.finditer(self.text)
        ]

    @property
    def examples(self):
        return [block for block in self.blocks if block.mark in RUNNERS]

    @property
    def links(self):
        """The file and the anchor of each relative link or image."""
        targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", self.prose))
        parts = [target.partition("#") for target in targets if "://" not in target]
        return [
            ((self.path.parent / name).resolve() if name else self.path, anchor)
            for name, _, anchor in parts
        ]

    @property
    def anchors(self):
        """As GitHub makes them."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    @property
    def ragged_rows(self):
        """The rows of tables that have more or fewer cells than their header."""
        ragged = []
        for table in re.findall(r"(?:^ *\|.*\n?)+", self.prose, re.MULTILINE):
            rows = table.splitlines()
            # As on GitHub, only a backslash keeps a bar from ending a cell, even within code.
            cells = [len(re.findall(r"(?<!\\)\|", row)) for row in rows]
            ragged += [row for row, count in zip(rows, cells, strict=True) if count != cells[0]]
        return ragged

    @property
    def uses_the_sample(self):
        return self != README and any(path == SAMPLE.path for path, _ in self.links)

    def shows(self, text):
        return any(text in block.text for block in self.examples)

    def run(self, folder, variables, addresses):
        """Runs the examples in `folder`, and checks the output that the page shows.

        A page that links to the sample warehouse starts with that.
        `addresses` maps the start of each address that they may use to what takes its place.
        """
        scripts = folder.with_name(f"{folder.name}-scripts")
        folder.mkdir()
        scripts.mkdir()
        steps = ["set -euo pipefail", f"cd '{folder}'"]
        if self.uses_the_sample:
            steps += [block.text for block in SAMPLE.examples]
        for block in self.examples:
            script = scripts / f"line_{block.line}.{block.mark}"
            script.write_text(readdressed(block.text, addresses))
            steps += [
                f"echo '{self}, line {block.line}' >&2",
                f"{RUNNERS[block.mark]} '{script}' > '{scripts}/{block.line}.out'",
            ]
        log = scripts / "log"
        status = run_shell("\n".join(steps), log, variables)
        assert status == 0, f"exit {status}\n{log.read_text()[-4000:]}"

        for before, block in pairwise(self.blocks):
            if block.mark == OUTPUT:
                shown = steady_lines(block.text)
                printed = (scripts / f"{before.line}.out").read_text()
                ending = steady_lines(printed)[-len(shown) :]
                assert ending == shown, f"{self}, line {block.line}:\n{printed}"


def steady_lines(output):
    """Without what varies, or the padding that depends on it."""
    return [re.sub(" +", " ", VARYING.sub("*", line)) for line in output.splitlines()]


def readdressed(text, addresses):
    def replace(found):
        for shown, real in addresses.items():
            if found[0] == shown or found[0].startswith(f"{shown}/"):
                return real + found[0].removeprefix(shown)
        raise AssertionError(f"no test server stands for {found[0]}")

    return ADDRESS.sub(replace, text)


def run_shell(script, log, variables):
    """Returns the exit status, and ends whatever the script has left running."""
    shell = spawn(["setsid", "bash", "-c", script], log, log, variables)
    try:
        with suppress(subprocess.TimeoutExpired):
            shell.wait(timeout=300)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    return shell.wait()


README = Page(ROOT / "README.md")
COMMANDS = Page(DOCS / "commands.md")
SAMPLE = Page(DOCS / "tasks" / "sample.md")
PAGES = [README, *map(Page, sorted(DOCS.rglob("*.md")))]
TASKS = [page for page in PAGES if page.path.parent == DOCS / "tasks"]
# The packaging tests and the benchmark run the commands of the other two.
GUIDES = [page for page in PAGES if str(page) not in ("install.md", "performance.md")]
