"""Java libraries, resolved by Maven once and kept in the cache."""

import fcntl
import hashlib
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tools.paths import CACHE

COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"


@dataclass(frozen=True)
class Artifact:
    coordinates: str  # group:name:version[:classifier]
    without_groups: tuple[str, ...] = ()

    def xml(self) -> str:
        group, name, version, *classifiers = self.coordinates.split(":")
        classifier = "".join(f"<classifier>{each}</classifier>" for each in classifiers)
        exclusions = "".join(
            f"<exclusion><groupId>{excluded}</groupId><artifactId>*</artifactId></exclusion>"
            for excluded in self.without_groups
        )
        return (
            f"<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId>"
            f"<version>{version}</version>{classifier}"
            f"<exclusions>{exclusions}</exclusions></dependency>"
        )


def require(program: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise RuntimeError(
            f"{program} is not on the PATH; on Debian: apt-get install default-jdk-headless maven"
        )
    return path


def resolve(name: str, *artifacts: Artifact) -> Path:
    """A folder that holds the artifacts and all that they need, and nothing else."""
    pom = (
        "<project><modelVersion>4.0.0</modelVersion><groupId>skep</groupId>"
        f"<artifactId>{name}</artifactId><version>0</version>"
        f"<dependencies>{''.join(artifact.xml() for artifact in artifacts)}</dependencies>"
        "</project>"
    )
    folder = CACHE / "jars" / f"{name}-{hashlib.sha256(pom.encode()).hexdigest()[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    jars = folder / "lib"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jars.exists():
            (folder / "pom.xml").write_text(pom)
            options = ["--batch-mode", "--quiet", "-DoutputDirectory=partial"]
            subprocess.run([require("mvn"), *options, COPY_DEPENDENCIES], cwd=folder, check=True)
            (folder / "partial").rename(jars)
    return jars
