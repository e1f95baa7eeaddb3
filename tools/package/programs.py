"""Runs the programs that packaging needs."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from tools.paths import CACHE, RELEASE

TOOLS = CACHE / "packaging" / "bin"
# The user's own comes first: it has the package cache, and trusts the site's mirror.
MICROMAMBA = shutil.which("micromamba") or TOOLS / "micromamba"


def run(*command: str | Path, env: Mapping[str, str] | None = None) -> str:
    """Returns standard output. A failure ends the process, and shows all output."""
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    if done.returncode != 0:
        sys.exit(
            f"{done.stdout}{done.stderr}"
            f"error: `{shlex.join(map(str, command))}` exited with {done.returncode}"
        )
    return done.stdout


def install(component: str, prefix: Path) -> None:
    run("cmake", "--install", RELEASE, "--strip", "--component", component, "--prefix", prefix)
