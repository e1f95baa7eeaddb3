"""A peer in a process of its own, which stays warm between runs and whose memory is its own."""

import select
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from tools.bench.measure import LIMIT_S, Usage, measure_work


class Worker:
    """The program prints an empty line when it is ready, and after each line that it has run."""

    def __init__(self, command: Sequence[str | Path]) -> None:
        self._process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._await_line()

    def execute(self, statement: str) -> None:
        print(statement, file=self._process.stdin, flush=True)
        self._await_line()

    def measure(self, statement: str) -> Usage:
        return measure_work(self._process.pid, lambda: self.execute(statement))

    def _await_line(self) -> None:
        output = self._process.stdout
        assert output
        if not select.select([output], [], [], LIMIT_S)[0]:
            raise TimeoutError(f"{type(self).__name__} gave no answer in {LIMIT_S} s")
        if output.readline() != "\n":
            raise RuntimeError(f"{type(self).__name__} failed")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()
