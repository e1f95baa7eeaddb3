"""Spark in a process of its own, since a JVM can have only one metastore."""

import multiprocessing
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from tools.spark import Reader, Spark


def serve(pipe: Connection, folder: Path, settings: Mapping[str, str]) -> None:
    with Spark(folder, extra_settings=settings) as spark:
        while True:
            try:
                function, arguments = pipe.recv()
            except EOFError:
                return
            try:
                pipe.send((function(spark, *arguments), None))
            except Exception as error:
                pipe.send((None, str(error)))


class SparkError(Exception):
    pass


class SparkProcess:
    """It ends when this process does. One thread at a time."""

    def __init__(self, folder: Path, settings: Mapping[str, str]) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=serve, args=(far_end, folder, settings))
        self._process.start()
        far_end.close()

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Runs `function(spark, *arguments)` there. The function must be importable."""
        self._pipe.send((function, arguments))
        result, error = self._pipe.recv()
        if error is not None:
            raise SparkError(error[:3000])
        return result

    def sql(self, statement: str, reader: Reader = "native") -> pa.Table:
        return self.call(Spark.sql, statement, reader)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pipe.close()
        self._process.join(60)
        self._process.kill()
