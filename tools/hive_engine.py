"""Hive 2.3.10's own query engine, in local mode, on the tables of a metastore."""

import json
import subprocess
from pathlib import Path
from typing import Self

from tools import jars
from tools.jars import Artifact
from tools.servers.server import java
from tools.servers.site import write_site

VERSION = "2.3.10"
UNWANTED = ("org.apache.hadoop", "org.pentaho", "jdk.tools", "org.apache.hbase", "co.cask.tephra")
OPENED = ("lang", "net", "util", "util.concurrent", "util.concurrent.atomic", "io", "nio")


def json_serde() -> Path:
    """The jar of Hive's JsonSerDe, which Spark does not bundle."""
    core = Artifact(f"org.apache.hive.hcatalog:hive-hcatalog-core:{VERSION}", without_groups=("*",))
    (jar,) = jars.resolve("json-serde", core).glob("*.jar")
    return jar


class HiveError(Exception):
    pass


class HiveEngine:
    """It ends when this process does. One thread at a time."""

    def __init__(self, folder: Path, metastore_uri: str) -> None:
        libraries = jars.resolve(
            "hive-engine",
            Artifact(f"org.apache.hive:hive-exec:{VERSION}", UNWANTED),
            Artifact(f"org.apache.hive:hive-metastore:{VERSION}", UNWANTED),
            Artifact(f"org.apache.hive.hcatalog:hive-hcatalog-core:{VERSION}", ("*",)),
            Artifact("org.apache.hadoop:hadoop-client:2.10.2", ("jdk.tools",)),
        )
        settings = {
            "hive.metastore.uris": metastore_uri,
            "hive.exec.scratchdir": str(folder / "scratch"),
            "hive.exec.local.scratchdir": str(folder / "local"),
            "hive.exec.dynamic.partition.mode": "nonstrict",
            "hive.exec.submit.local.task.via.child": "false",
            "hive.exec.counters.pull.interval": "20",
            "hive.jar.path": str(libraries / f"hive-exec-{VERSION}.jar"),
            "hive.mapred.mode": "nonstrict",
            "hive.stats.autogather": "false",
            "hadoop.tmp.dir": str(folder / "tmp"),
            "mapreduce.framework.name": "local",
            "mapreduce.jobtracker.staging.root.dir": str(folder / "staging"),
            "mapreduce.task.io.sort.mb": "4",
        }
        write_site(folder / "conf" / "hive-site.xml", settings)
        options = [f"--add-opens=java.base/java.{each}=ALL-UNNAMED" for each in OPENED]
        options += ["-XX:TieredStopAtLevel=1", "-Duser.timezone=UTC", f"-Djava.io.tmpdir={folder}"]
        source = str(Path(__file__).with_name("HiveShell.java"))
        self._log = folder / "hive.log"
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                java(libraries, source, first=folder / "conf", options=options),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=folder,
                encoding="utf-8",
            )

    def sql(self, statement: str) -> list[list[str]]:
        """The fields of each row, as Hive's command line prints them."""
        assert self._process.stdin and self._process.stdout
        print(" ".join(statement.split()), file=self._process.stdin, flush=True)
        reply = json.loads(self._process.stdout.readline() or '"it ended"')
        if isinstance(reply, str):
            raise HiveError(f"{statement}: {reply}\n{self._log.read_text()[-3000:]}")
        return [row.split("\t") for row in reply]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()
