"""The archive: the program with all that it loads, but for glibc.

storage/bundle.cc finds the data in it at run time.
"""

import shutil
import tarfile
from collections.abc import Sequence
from pathlib import Path

from tools.package import toolchain
from tools.package.programs import TOOLS, install, run
from tools.package.toolchain import Package
from tools.paths import SKEP

# For Kafka's Kerberos, and for a metastore's tokens. The other mechanisms need no plug-in.
SASL_PLUGINS = (Path("lib/sasl2/libgssapiv2.so"), Path("lib/sasl2/libdigestmd5.so"))
AUTHORITIES = Path("ssl/cacert.pem")
ZONES = Path("share/zoneinfo")
# GCC's libraries come with their exception to the GPL, but without its text, which this one has.
GPL_DONOR = "readline"
NOTICE = """\
skep is under the Apache License 2.0; see skep/LICENSE.

It comes with these conda-forge packages' libraries, data or header code. Each has its licence in
the folder of its name. The libraries are unchanged but for the installation prefix and,
in the wheel, their names and the binding of their unique symbols. They can be replaced in lib/.
Each package's recipe, in its info/recipe, names its source code.

"""


def make(version: str, scratch: Path, folder: Path) -> Path:
    root = scratch / f"skep-{version}"
    assemble(root, scratch)
    packed = scratch / f"{root.name}.tar.gz"
    with tarfile.open(packed, "w:gz", compresslevel=6) as tar:
        tar.add(root, root.name, filter=for_any_user)
    return Path(shutil.move(packed, folder / packed.name))


def assemble(root: Path, scratch: Path, also_for: Sequence[Path] = ()) -> None:
    """`also_for` are Python modules that are to find their libraries there."""
    source = scratch / "packages"
    install("program", root)
    # An RPATH, unlike a RUNPATH, comes before the LD_LIBRARY_PATH that Hadoop hosts often set.
    run(TOOLS / "patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", root / "bin/skep")

    opened = {toolchain.DUCKDB, *SASL_PLUGINS}
    binaries = [SKEP, *also_for, *(toolchain.PREFIX / path for path in opened)]
    libraries = opened.union(*map(toolchain.loaded_libraries, binaries))
    names = toolchain.owners({*libraries, AUTHORITIES, ZONES / "UTC"})
    names.update(toolchain.COMPILED_IN, ["nanobind"] if also_for else [])
    packages = toolchain.fetch({*names, GPL_DONOR}, source)

    for path in libraries:
        copy(source / path, root / path)
    copy(source / AUTHORITIES, root / "share/skep/cacert.pem")
    shutil.copytree(source / ZONES, root / ZONES)
    write_licenses([packages[name] for name in sorted(names)], root / "share/licenses")
    copy(packages[GPL_DONOR].unpacked / "info/licenses/COPYING", root / "share/licenses/GPL-3.0")


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def write_licenses(packages: list[Package], folder: Path) -> None:
    for package in packages:
        package.copy_licenses(folder)
    lines = [f"{each.name} {each.version} {each.build}: {each.license}\n" for each in packages]
    (folder / "README").write_text(NOTICE + "".join(lines))


def for_any_user(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    mode = 0o755 if entry.mode & 0o100 else 0o644
    return entry.replace(mode=mode, uid=0, gid=0, uname="", gname="", deep=False)
