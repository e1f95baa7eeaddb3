"""Wall time, CPU time and peak memory of one piece of work."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from threading import Timer

import psutil

from tools.processes import spawn

CORES = len(os.sched_getaffinity(0))
LIMIT_S = 1800
BRIEF_LIMIT_S = 60


@dataclass(frozen=True)
class Usage:
    wall_s: float
    cpu_s: float
    peak_bytes: int


def peak_bytes(pid: int) -> int:
    """The process's highest resident size so far; 0 once it has ended."""
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


def measure_command(
    command: Sequence[str | Path],
    log: Path,
    env: Mapping[str, str] | None = None,
    poll_s: float = 0.01,
) -> Usage:
    """From the start of the process to its exit. Its memory is read every `poll_s`."""
    start = time.perf_counter()
    process = spawn(command, log, log, env)
    # The peak that wait4 reports would include this process's, which the child had before exec.
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        exited = pool.submit(os.waitid, os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        while not wait([exited], timeout=poll_s).done:
            peak = max(peak, peak_bytes(process.pid))
            if time.perf_counter() - start > LIMIT_S:
                os.kill(process.pid, signal.SIGKILL)
    wall_s = time.perf_counter() - start
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise RuntimeError(f"{subprocess.list2cmdline(command)} failed:\n{log.read_text()}")
    return Usage(wall_s, usage.ru_utime + usage.ru_stime, peak)


def time_brief_command(command: Sequence[str | Path]) -> tuple[float, float]:
    """Wall and CPU seconds, with no wrapper and no polling to add to a run of milliseconds."""
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    watchdog = Timer(BRIEF_LIMIT_S, lambda: os.kill(pid, signal.SIGKILL))
    watchdog.start()
    try:
        start = time.perf_counter()
        pid = os.posix_spawn(command[0], tuple(command), os.environ, file_actions=silence)
        _, status, usage = os.wait4(pid, 0)
        wall_s = time.perf_counter() - start
    finally:
        watchdog.cancel()
    if status != 0:
        raise RuntimeError(f"{subprocess.list2cmdline(command)} failed")
    return wall_s, usage.ru_utime + usage.ru_stime


def measure_work(pid: int, work: Callable[[], object]) -> Usage:
    """What a process that is running already spends during `work`. The peak is its lifetime's."""
    process = psutil.Process(pid)
    cpu_before = sum(process.cpu_times()[:4])
    start = time.perf_counter()
    work()
    wall_s = time.perf_counter() - start
    return Usage(wall_s, sum(process.cpu_times()[:4]) - cpu_before, peak_bytes(pid))
