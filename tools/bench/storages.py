"""Local disk, HDFS and S3, for the jobs that run on each."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tools.bench.stage import Stage
from tools.clients.client import Client
from tools.clients.local import LocalClient
from tools.servers.hdfs_cluster import SUPERUSER


@dataclass(frozen=True)
class Storage:
    name: str
    client: Client
    folder: PurePosixPath
    variables: dict[str, str]


def on_hdfs(stage: Stage, scratch: Path) -> Storage:
    variables = stage.hdfs.variables(scratch / "hadoop", SUPERUSER)
    return Storage("HDFS", stage.hdfs.client, PurePosixPath("/", scratch.name), variables)


def on_s3(stage: Stage) -> Storage:
    bucket = stage.minio.client.make_bucket(f"bench-{time.time_ns()}")
    return Storage("S3", stage.minio.client, bucket / "lake", stage.minio.variables)


def storages(stage: Stage, scratch: Path) -> Iterator[Storage]:
    yield Storage("local disk", LocalClient(), PurePosixPath(scratch / "local"), {})
    yield on_hdfs(stage, scratch)
    yield on_s3(stage)
