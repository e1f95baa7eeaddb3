"""Trino with its Hive connector alone, as a reader of a metastore's tables."""

import json
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

from tools.paths import CACHE
from tools.servers.server import HOST, Server, free_ports, java

HOME = CACHE / "trino" / "opt" / "trino-server"  # ./dev test --long installs it.


class TrinoError(Exception):
    pass


def write_properties(path: Path, settings: dict[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))


class Trino(Server):
    def __init__(self, folder: Path, metastore_uri: str) -> None:
        super().__init__(folder)
        (port,) = free_ports(1)
        self._url = f"http://{HOST}:{port}"
        (folder / "plugin").mkdir()
        (folder / "plugin" / "hive").symlink_to(HOME / "plugin" / "hive")
        write_properties(
            folder / "config.properties",
            {
                "node.environment": "test",
                "node.bind-ip": HOST,
                "node.internal-address": HOST,
                "http-server.http.port": port,
                "http-server.log.enabled": "false",
                "discovery.uri": self._url,
                "plugin.dir": folder / "plugin",
                "catalog.config-dir": folder / "catalog",
            },
        )
        write_properties(
            folder / "catalog" / "hive.properties",
            {
                "connector.name": "hive",
                "hive.metastore.uri": metastore_uri,
                "hive.parquet.time-zone": "UTC",
            },
        )

    def command(self) -> list[str | Path]:
        options = [
            f"-Dconfig={self.folder}/config.properties",
            f"-Djava.io.tmpdir={self.folder}",
            "-Djdk.attach.allowAttachSelf=true",
            "-XX:TieredStopAtLevel=1",
        ]
        return java(HOME / "lib", "io.trino.server.TrinoServer", options=options)

    def is_ready(self, log: str) -> bool:
        return "SERVER STARTED" in log

    def sql(self, statement: str) -> list[list[Any]]:
        headers = {"X-Trino-User": "tests", "X-Trino-Catalog": "hive"}
        url, body = f"{self._url}/v1/statement", statement.encode() or None
        rows = []
        while url:
            with urlopen(Request(url, body, headers), timeout=120) as response:
                reply = json.load(response)
            if "error" in reply:
                raise TrinoError(f"{statement}: {reply['error']['message']}")
            rows += reply.get("data", [])
            url, body = reply.get("nextUri"), None
        return rows
