"""What tests and benchmarks do on any storage."""

from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

IN_FLIGHT = 8


class Client(ABC):
    """Safe to call from any thread. Paths are absolute; on S3 they begin with the bucket."""

    @abstractmethod
    def uri(self, path: PurePosixPath) -> str:
        """The location that skep takes."""

    @abstractmethod
    def files(self, folder: PurePosixPath) -> dict[PurePosixPath, int]:
        """The size of every file at any depth, by path. Empty if the folder is missing."""

    @abstractmethod
    def read(self, path: PurePosixPath) -> bytes: ...

    @abstractmethod
    def write(self, path: PurePosixPath, content: bytes) -> None:
        """Replaces the file, and makes its parents."""

    @abstractmethod
    def remove_tree(self, folder: PurePosixPath) -> None: ...

    def copy(self, source: PurePosixPath, destination: PurePosixPath) -> None:
        self.write(destination, self.read(source))

    def upload(self, local: Path, folder: PurePosixPath) -> None:
        def put(path: Path) -> None:
            self.write(folder / path.relative_to(local), path.read_bytes())

        with ThreadPoolExecutor(IN_FLIGHT) as pool:
            list(pool.map(put, filter(Path.is_file, local.rglob("*"))))

    def download(self, folder: PurePosixPath, local: Path) -> None:
        def get(path: PurePosixPath) -> None:
            copy = local / path.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(self.read(path))

        with ThreadPoolExecutor(IN_FLIGHT) as pool:
            list(pool.map(get, self.files(folder)))
