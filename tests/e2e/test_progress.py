"""Long work shows its progress on a terminal, and nowhere else."""

import os
import pty
import re
import select
import time
from contextlib import ExitStack
from subprocess import PIPE

from support import json_lines, jsonl, records


def test_progress_shows_on_a_terminal_and_not_on_a_pipe(skep):
    piece = jsonl(records(range(20_000))).encode()
    screen, terminal = pty.openpty()
    with ExitStack() as cleanup:
        for descriptor in (screen, terminal):
            cleanup.callback(os.close, descriptor)
        writers = []
        for name, stderr in (("piped", PIPE), ("watched", terminal)):
            arguments = ["append", skep.ids_table(name).name, "-", "--json"]
            writers.append(skep.popen(*arguments, stdin=PIPE, stdout=PIPE, stderr=stderr))
            cleanup.enter_context(writers[-1])
            cleanup.callback(writers[-1].kill)

        # Both get the same input, until the terminal has been updated twice.
        shown, pieces, deadline = b"", 0, time.monotonic() + 30
        while len(re.findall(rb"[1-9][\d,.]* ?\w? rows", shown)) < 2:
            assert time.monotonic() < deadline, shown
            for writer in writers:
                writer.stdin.write(piece)
                writer.stdin.flush()
            pieces += 1
            if select.select([screen], [], [], 0.1)[0]:
                shown += os.read(screen, 1 << 16)
        outputs = [writer.communicate(timeout=60) for writer in writers]

    assert re.search(rb"\d ?[KM]i?B", shown) and b"/s" in shown, shown
    assert outputs[0][1] == b""
    for stdout, _ in outputs:
        assert [line["rows"] for line in json_lines(stdout.decode())] == [pieces * 20_000]
