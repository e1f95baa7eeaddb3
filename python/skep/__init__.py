"""Writes plain Hive tables, fast and without losing them.

A table is `db.table`, or a location if it has a slash. Keyword arguments are the command line's
flags. Every call releases the GIL and stops at Ctrl-C. Warnings go to the logger `skep`.
"""

import os
import sys
from collections.abc import Sequence
from typing import Any, Literal, Unpack, overload

from skep import _native, _options
from skep._options import ArrowStream, Table
from skep.errors import (
    AlreadyExistsError,
    BadInputError,
    ConflictError,
    CorruptError,
    DeniedError,
    NoSpaceError,
    NotFoundError,
    OutcomeUnknownError,
    RefusedError,
    SkepError,
    StorageError,
    UnavailableError,
    UsageError,
)
from skep.results import (
    Commit,
    CompactResult,
    StatementResult,
    TableReport,
    VacuumResult,
    WriteResult,
)

__version__ = _native.version
__all__ = [
    "AlreadyExistsError",
    "BadInputError",
    "Commit",
    "CompactResult",
    "ConflictError",
    "CorruptError",
    "DeniedError",
    "NoSpaceError",
    "NotFoundError",
    "OutcomeUnknownError",
    "RefusedError",
    "SkepError",
    "StatementResult",
    "StorageError",
    "TableReport",
    "UnavailableError",
    "UsageError",
    "VacuumResult",
    "WriteResult",
    "append",
    "compact",
    "history",
    "inspect",
    "overwrite",
    "recover",
    "sql",
    "undo",
    "vacuum",
]

type Data = ArrowStream | Table | Sequence[Table]


def _with_index_as_columns(frame: Any) -> Any:
    """pandas would leave out an evenly spaced index, and make a column of a nameless one."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return (frame.reset_index(named) if named else frame).reset_index(drop=True)


def _write(options: dict[str, object], data: Data | None, overwrite: bool) -> WriteResult:
    if data is None:
        if "run" not in options:
            raise TypeError("pass data, or a command in run=")
        return _native.write(options, overwrite, None, None)
    if isinstance(data, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        data = _with_index_as_columns(data)
    if isinstance(data, ArrowStream):
        return _native.write(options, overwrite, data, None)
    inputs = [data] if isinstance(data, str) or not isinstance(data, Sequence) else data
    if not all(isinstance(each, str | os.PathLike) for each in inputs):
        raise TypeError(
            f"data must have __arrow_c_stream__, or name files; not {type(data).__name__}. "
            "For a Spark DataFrame, use skep.spark"
        )
    paths = [_options.spell_path(each) for each in inputs]
    return _native.write(options | {"inputs": paths}, overwrite, None, None)


def append(
    table: Table, data: Data | None = None, **options: Unpack[_options.LocalAppend]
) -> WriteResult:
    """Adds the rows in one commit. Columns match by name.

    `data` is a table or frame of pyarrow, pandas, Polars or DuckDB, or names files or tables.
    A command in `run` can stand in for it.
    """
    return _write(_options.spell(table, options, _options.LocalAppend), data, overwrite=False)


def overwrite(
    table: Table, data: Data | None = None, **options: Unpack[_options.LocalOverwrite]
) -> WriteResult:
    """Replaces the partitions that `data` has rows for, or all of a table that has none."""
    return _write(_options.spell(table, options, _options.LocalOverwrite), data, overwrite=True)


def sql(script: str, **options: Unpack[_options.Sql]) -> list[StatementResult]:
    """Checks a HiveQL script whole, then runs its statements until one fails."""
    return _native.sql(_options.spell("", options, _options.Sql), script)


@overload
def compact(table: Table, **options: Unpack[_options.Compact]) -> CompactResult: ...
@overload
def compact(**options: Unpack[_options.LocalCompactDatabase]) -> list[CompactResult]: ...
def compact(table: Table | None = None, **options: Any) -> CompactResult | list[CompactResult]:
    """Merges small files. The rows stay the same, whatever fails.

    With `database`, there is a result for each table that had files to merge. The first table's
    failure is raised once all the others are done.
    """
    if table is None:
        return _native.compact_tables(_options.spell("", options, _options.LocalCompactDatabase))
    return _native.compact(_options.spell(table, options, _options.Compact))


def inspect(target: Table, **options: Unpack[_options.Inspect]) -> list[TableReport]:
    """Reports on a table, or on each table of a database. Changes nothing."""
    return _native.inspect(_options.spell(target, options, _options.Inspect))


def history(table: Table, limit: int = 0, **options: Unpack[_options.History]) -> list[Commit]:
    """The commits that the log still holds, or the last `limit` of them, newest first."""
    return _native.history(_options.spell(table, options, _options.History) | {"limit": limit})


def undo(table: Table, commit: int = 0, **options: Unpack[_options.Undo]) -> WriteResult:
    """Reverts `commit`, or all from the commit or the time in `since` on, by a new commit."""
    return _native.undo(_options.spell(table, options, _options.Undo) | {"commit": commit})


def vacuum(target: Table, **options: Unpack[_options.Vacuum]) -> list[VacuumResult]:
    """Deletes the expired files and those of dead writers, in a table or a database."""
    return _native.vacuum(_options.spell(target, options, _options.Vacuum))


def recover(
    table: Table, **options: Unpack[_options.Recover]
) -> Literal["clean", "finished", "abandoned"]:
    """Finishes an interrupted commit, or gives it up. Every write does the first by itself."""
    return _native.recover(_options.spell(table, options, _options.Recover))
