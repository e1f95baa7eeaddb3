"""Where things are in a checkout."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CACHE = (BUILD / "cache").resolve()
RELEASE = BUILD / "release"
SKEP = RELEASE / "skep"
