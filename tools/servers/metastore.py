"""A Hive metastore on Derby, of version 2.3.10 or 4.0.1."""

import socket
import subprocess
from collections.abc import Mapping
from pathlib import Path

import pyspark

from tools import jars
from tools.jars import Artifact
from tools.servers.server import HOST, Server, free_ports, java
from tools.servers.site import write_site

VERSIONS = ["2.3.10", "4.0.1"]
# The server refuses partitions that have this in a value, so that tests can see a real refusal.
FORBIDDEN = "!"

SPARK_JARS = Path(pyspark.__file__).parent / "jars"
HADOOP = [
    Artifact("org.apache.hadoop:hadoop-client-api:3.4.2"),
    Artifact("org.apache.hadoop:hadoop-client-runtime:3.4.2"),
    Artifact("org.apache.hadoop:hadoop-hdfs:3.4.2", without_groups=("*",)),
]
UNWANTED = ("org.apache.hadoop", "jdk.tools")

# Version 2.3 has no setting for its address. This stands in for the class that opens its socket.
LOOPBACK_ONLY = f"""package org.apache.hadoop.hive.common.auth;

import org.apache.thrift.transport.TServerSocket;
import org.apache.thrift.transport.TTransportException;

public class HiveAuthUtils {{
  public static TServerSocket getServerSocket(String host, int port) throws TTransportException {{
    return new TServerSocket(new java.net.InetSocketAddress("{HOST}", port));
  }}
}}
"""


class Metastore(Server):
    """Its database is in memory, so it does not outlive `stop`."""

    def __init__(
        self,
        folder: Path,
        version: str,
        storage_jars: Path | None = None,
        storage_settings: Mapping[str, str] | None = None,
    ) -> None:
        """A metastore touches the tables' storage itself. Local disk and HDFS are built in."""
        super().__init__(folder)
        self._storage_jars = storage_jars
        self._storage_settings = storage_settings or {}
        self.version = version
        (self.port,) = free_ports(1)
        self.uri = f"thrift://{HOST}:{self.port}"
        self._settings = folder / "conf"
        package = "org.apache.hadoop.hive.metastore"
        settings = {
            "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
            "datanucleus.schema.autoCreateAll": "true",
            "datanucleus.connectionPoolingType": "HikariCP",
            "hive.metastore.schema.verification": "false",
            "hive.metastore.warehouse.dir": str(folder / "warehouse"),
            "hive.metastore.partition.name.whitelist.pattern": f"[^{FORBIDDEN}]*",
            "hive.async.log.enabled": "false",
            "metastore.thrift.bind.host": HOST,
            "metastore.expression.proxy": f"{package}.DefaultPartitionExpressionProxy",
            "metastore.task.threads.always": f"{package}.events.EventCleanerTask",
            "metastore.housekeeping.threads.on": "false",
            **self._storage_settings,
        }
        write_site(self._settings / "hive-site.xml", settings)
        if version == "2.3.10":
            self._jars = SPARK_JARS
            self._keep_on_loopback()
        else:
            self._jars = jars.resolve(
                "metastore",
                Artifact(f"org.apache.hive:hive-standalone-metastore-server:{version}", UNWANTED),
                Artifact("commons-cli:commons-cli:1.5.0"),
                *HADOOP,
            )

    def _keep_on_loopback(self) -> None:
        source = self.folder / "HiveAuthUtils.java"
        source.write_text(LOOPBACK_ONLY)
        (thrift,) = SPARK_JARS.glob("libthrift-*.jar")
        options = ["-proc:none", "-cp", str(thrift), "-d", str(self._settings)]
        subprocess.run([jars.require("javac"), *options, source], check=True)

    def spark_settings(self) -> dict[str, str]:
        settings = {"spark.hadoop.hive.metastore.uris": self.uri}
        settings |= {f"spark.hadoop.{key}": value for key, value in self._storage_settings.items()}
        if self._storage_jars:
            settings["spark.driver.extraClassPath"] = f"{self._storage_jars}/*"
        if self.version == "2.3.10":
            return settings
        # Spark's own client calls get_table, which is gone.
        client = jars.resolve(
            "metastore-client",
            Artifact(f"org.apache.hive:hive-exec:{self.version}", without_groups=("*",)),
            Artifact(f"org.apache.hive:hive-metastore:{self.version}", UNWANTED),
            *HADOOP,
        )
        return settings | {
            "spark.sql.hive.metastore.version": self.version,
            "spark.sql.hive.metastore.jars": "path",
            "spark.sql.hive.metastore.jars.path": f"file://{client}/*",
        }

    def command(self) -> list[str | Path]:
        return java(
            self._jars,
            "org.apache.hadoop.hive.metastore.HiveMetaStore",
            *("-p", str(self.port)),
            first=self._settings,
            last=self._storage_jars,
            options=[
                "--add-opens=java.base/java.net=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                f"-Dderby.stream.error.file={self.folder}/derby.log",
                f"-Djava.io.tmpdir={self.folder}",
            ],
        )

    def is_ready(self, log: str) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0
