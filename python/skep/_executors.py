"""The part of skep.spark that runs as Spark jobs."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import to_arrow_schema

from skep import _native

TASK_MEMORY = "512MiB"
# With more tasks than this, each one's file for each partition would add up to too many.
MOST_TASKS_WITHOUT_SHUFFLE = 16


def task_options(spark: SparkSession, options: dict[str, object]) -> dict[str, object]:
    """`memory` and `threads` are each task's."""
    defaults = {"memory": TASK_MEMORY, "threads": int(spark.conf.get("spark.task.cpus", "1"))}
    return {name: options.get(name, default) for name, default in defaults.items()}


def run_each[T, R](spark: SparkSession, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    context = spark.sparkContext
    slices = min(len(items), max(4 * context.defaultParallelism, 64))
    results: list[R] = context.parallelize(items, slices).map(work).collect()
    return results


def _stage(
    options: dict[str, object], ticket: str, names: list[str], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    batches = (batch.rename_columns(names) for batch in batches)
    if (first := next(batches, None)) is not None:
        rows = pa.RecordBatchReader.from_batches(first.schema, itertools.chain([first], batches))
        yield pa.record_batch({"receipt": [_native.stage(options, ticket, rows)]})


def _merge(options: dict[str, object], order: str) -> str:
    return _native.merge(options, order)


class Workers:
    """Spark returns the result of exactly one attempt of each task, as the commit needs it."""

    def __init__(self, frame: DataFrame, options: dict[str, object], tasks: int | None) -> None:
        self._frame, self._tasks = frame, tasks
        self._options = task_options(frame.sparkSession, options)

    def _spread(self, keys: list[str]) -> DataFrame:
        """Few, long tasks write large files, and spare most of the merging."""
        # mapInArrow trips over names with dots, and over two of a kind.
        plain = {f"c{index}": name.lower() for index, name in enumerate(self._frame.columns)}
        frame, spark = self._frame.toDF(*plain), self._frame.sparkSession
        if self._tasks is not None:
            return frame.coalesce(self._tasks)
        columns = [column for column, name in plain.items() if name in map(str.lower, keys)]
        cores = spark.sparkContext.defaultParallelism
        # The cores of the moment say nothing about those that the job will get.
        may_grow = spark.conf.get("spark.dynamicAllocation.enabled", "false").lower() == "true"
        if may_grow or (columns and cores > MOST_TASKS_WITHOUT_SHUFFLE):
            return frame.hint("rebalance", *columns)
        return frame.coalesce(cores)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The columns, for a new table."""
        return to_arrow_schema(self._frame.schema).empty_table().__arrow_c_stream__()

    def stage(self, ticket: str, keys: list[str]) -> list[str]:
        work = partial(_stage, self._options, ticket, self._frame.columns)
        return [row[0] for row in self._spread(keys).mapInArrow(work, "receipt string").collect()]

    def merge(self, orders: list[str]) -> list[str]:
        return run_each(self._frame.sparkSession, partial(_merge, self._options), orders)
