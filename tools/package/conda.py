"""The conda package: the program, the library and the Python package."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

from tools.package import toolchain
from tools.package.programs import TOOLS, install, run
from tools.paths import RELEASE, ROOT, SKEP

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


def make(version: str, scratch: Path, folder: Path) -> Path:
    """Makes `folder`/conda a channel that holds the package alone."""
    files = scratch / "files"
    install("program", files)
    install("library", files)
    install("python", files / f"lib/python{PYTHON}/site-packages")

    binaries = [SKEP, RELEASE / "libskep.so", *RELEASE.glob("python/skep/_native*.so")]
    linked = toolchain.owners({toolchain.DUCKDB}.union(*map(toolchain.linked_libraries, binaries)))
    compiled_in = {*toolchain.COMPILED_IN, "nanobind"}
    packages = toolchain.fetch(linked | compiled_in, scratch / "packages")
    for name in compiled_in:
        packages[name].copy_licenses(files / "share/licenses/skep")
    requirements = {spec for name in linked for spec in packages[name].run_exports()}
    requirements |= {
        f"__glibc >={toolchain.installed()['sysroot_linux-64'].version}",
        f"python {PYTHON}.*",
        f"python_abi {PYTHON}.* *_cp{PYTHON.replace('.', '')}",
        "tzdata",
    }

    recipe, output = scratch / "recipe/recipe.yaml", scratch / "output"
    recipe.parent.mkdir()
    shutil.copy(ROOT / "LICENSE", recipe.parent)
    recipe.write_text(json.dumps(recipe_for(version, files, requirements)))
    run(
        *(TOOLS / "rattler-build", "build", "--recipe", recipe, "--output-dir", output),
        *("--no-include-recipe", "--package-format", "conda:9"),
        env=os.environ | {"PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}"},
    )
    channel = folder / "conda"
    for platform in ("linux-64", "noarch"):
        shutil.rmtree(channel / platform, ignore_errors=True)
        shutil.copytree(output / platform, channel / platform, copy_function=shutil.copyfile)
    (package,) = channel.glob("linux-64/*.conda")
    return package


def recipe_for(version: str, files: Path, requirements: set[str]) -> dict[str, object]:
    """Packs what the release build has installed, so nothing is compiled twice."""
    return {
        "package": {"name": "skep", "version": version},
        "build": {"script": [f'cp -a {shlex.quote(str(files))}/. "$PREFIX"']},
        "requirements": {"run": sorted(requirements)},
        "about": {
            "summary": "Writes plain Hive tables, fast and without losing them",
            "license": "Apache-2.0",
            "license_file": "LICENSE",
        },
    }
