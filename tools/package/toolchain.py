"""Which of the toolchain's conda packages a program needs, and what those packages say."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tools.package.programs import MICROMAMBA, TOOLS, run
from tools.paths import CACHE

PREFIX = CACHE / "env"
# skep opens it by name, so it is in no list of needed libraries.
DUCKDB = Path("lib/libduckdb.so")
# Their code is compiled into skep, so their licences go wherever it goes.
COMPILED_IN = (
    "cli11",
    "cpp-httplib",
    "gperftools",
    "libboost-headers",
    "nlohmann_json",
    "tomlplusplus",
)
# The paths that conda builds into libraries lead here in the archive. On another host, anybody
# might own the toolchain's path and put a plug-in there.
NEUTRAL_PREFIX = "/opt/skep"


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    build: str
    license: str
    url: str
    files: frozenset[Path]
    # In the package manager's cache, which may have been cleaned since. `fetch` fills it again.
    unpacked: Path

    def run_exports(self) -> list[str]:
        """What a program that links the package must depend on."""
        path = self.unpacked / "info/run_exports.json"
        exports = json.loads(path.read_text()) if path.exists() else {}
        specs = [*exports.get("weak", []), *exports.get("strong", [])]
        # Abseil's "=*=cxx17*" is a form that rattler-build does not take.
        specs = [spec.replace(" =*=", " * ") for spec in specs]
        return specs or [f"{self.name} >={self.version}"]

    def copy_licenses(self, folder: Path) -> None:
        for texts in (self.unpacked / "info/licenses", self.unpacked / "share/licenses"):
            if texts.is_dir():
                shutil.copytree(texts, folder / self.name, dirs_exist_ok=True)
        if not (folder / self.name).exists():
            sys.exit(f"error: the package {self.name} has no licence text to pass on")


@cache
def installed(prefix: Path = PREFIX) -> dict[str, Package]:
    records = (json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json"))
    return {
        record["name"]: Package(
            name=record["name"],
            version=record["version"],
            build=record["build"],
            license=record.get("license", ""),
            url=record["url"],
            files=frozenset(map(Path, record["files"])),
            unpacked=Path(record["extracted_package_dir"]),
        )
        for record in records
    }


def owners(files: Iterable[Path]) -> set[str]:
    """The names of the packages that hold these paths, which are relative to the prefix."""
    wanted = set(files)
    return {name for name, package in installed().items() if package.files & wanted}


def linked_libraries(binary: Path) -> set[Path]:
    """The toolchain's libraries that the binary itself names."""
    names = run(TOOLS / "patchelf", "--print-needed", binary).split()
    return {Path("lib", name) for name in names if (PREFIX / "lib" / name).exists()}


def loaded_libraries(binary: Path) -> set[Path]:
    """Those, and all that they load in turn."""
    paths = re.findall(r"=> (/.*) \(0x", run("ldd", binary))
    return {Path("lib", Path(path).name) for path in paths if Path(path).is_relative_to(PREFIX)}


def fetch(names: Iterable[str], prefix: Path) -> dict[str, Package]:
    """Installs the toolchain's builds of these packages, and no others, for NEUTRAL_PREFIX."""
    listing = prefix.with_suffix(".txt")
    listing.write_text("\n".join(["@EXPLICIT", *(installed()[name].url for name in names), ""]))
    run(
        *(MICROMAMBA, "create", "--yes", "--no-pyc", "--prefix", prefix),
        *("--relocate-prefix", NEUTRAL_PREFIX, "--file", listing),
        env=os.environ | {"MAMBA_REGISTER_ENVS": "false"},
    )
    return installed(prefix)
