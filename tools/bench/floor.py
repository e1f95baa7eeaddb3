"""The least that a job can take: tests/floor reads, decompresses and writes, and does no more."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from tools.bench.contents import data_files
from tools.bench.contest import Contender
from tools.bench.measure import Usage, measure_command
from tools.clients.client import Client
from tools.clients.hdfs import HdfsClient
from tools.clients.s3 import S3Client, address
from tools.paths import RELEASE
from tools.topic import Topic

FLOOR = RELEASE / "floor"
NAME = "The floor"
PIECE_BYTES = 16 << 20

Step = tuple[object, ...]
WAIT: Step = ()


def reading(path: Path) -> list[Step]:
    return [("read", path, at, PIECE_BYTES) for at in range(0, path.stat().st_size, PIECE_BYTES)]


def decompressing(files: list[Path]) -> list[Step]:
    return [("pages", file) for file in files]


def consuming(topic: Topic) -> list[Step]:
    return [("consume", topic.brokers, topic.name, topic.partitions)]


def run(steps: Iterable[Step], folder: Path) -> Usage:
    quoted = (" ".join(f'"{word}"' if n else str(word) for n, word in enumerate(s)) for s in steps)
    (folder / "steps").write_text("\n".join(quoted) + "\n")
    return measure_command([FLOOR, folder / "steps"], folder / "log")


def beside(skep: Contender, inputs: list[Step]) -> tuple[Contender, Contender]:
    """skep, and a floor that writes files as large as those of skep's last run."""
    sizes: dict[Path, int] = {}

    def by_skep(table: Path) -> Usage:
        usage = skep.work(table)
        sizes.clear()
        sizes.update({file.relative_to(table): file.stat().st_size for file in data_files(table)})
        return usage

    def by_floor(table: Path) -> Usage:
        outputs: list[Step] = [("write", table / name, size) for name, size in sizes.items()]
        # One file is written while the input is read. Many mostly wait, and get more threads.
        steps = [*outputs, *inputs] if len(outputs) == 1 else [*inputs, WAIT, *outputs]
        return run(steps, table.parent)

    return replace(skep, work=by_skep), contender(skep, by_floor)


def contender(skep: Contender, work: Callable[[Path], Usage]) -> Contender:
    return Contender(NAME, work, lambda _: None, skep.rows, warm_ups=0)


def merging_remotely(
    client: Client, files: list[PurePosixPath], folder: PurePosixPath, size: int
) -> list[Step]:
    """Reads each file, writes one of `size` into `folder`, and moves each there."""
    output = folder / "output"
    if isinstance(client, HdfsClient):
        url = client.url_of
        return [
            *(("request", "GET", url("OPEN", file), 0) for file in files),
            WAIT,
            ("request", "PUT", url("CREATE", output), size),
            WAIT,
            *(
                ("request", "PUT", url("RENAME", file, destination=folder / file.name), 0)
                for file in files
            ),
        ]
    assert isinstance(client, S3Client)

    def signed(action: str, path: PurePosixPath, **more: str) -> str:
        return str(client.api.generate_presigned_url(action, address(path) | more))

    def copy(file: PurePosixPath) -> Step:
        source = str(file).removeprefix("/")
        url = signed("copy_object", folder / file.name, CopySource=source)
        return ("request", "PUT", url, 0, f"x-amz-copy-source: {source}")

    return [
        *(("request", "GET", signed("get_object", file), 0) for file in files),
        WAIT,
        ("request", "PUT", signed("put_object", output), size),
        *map(copy, files),
        WAIT,
        *(("request", "DELETE", signed("delete_object", file), 0) for file in files),
    ]
