"""The local disk, for comparison with the others."""

import os
import shutil
from pathlib import Path, PurePosixPath

from tools.clients.client import Client


class LocalClient(Client):
    def uri(self, path: PurePosixPath) -> str:
        return str(path)

    def files(self, folder: PurePosixPath) -> dict[PurePosixPath, int]:
        found = sorted(filter(Path.is_file, Path(folder).rglob("*")))
        return {PurePosixPath(path): path.stat().st_size for path in found}

    def read(self, path: PurePosixPath) -> bytes:
        return Path(path).read_bytes()

    def write(self, path: PurePosixPath, content: bytes) -> None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with Path(path).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def remove_tree(self, folder: PurePosixPath) -> None:
        shutil.rmtree(folder)
