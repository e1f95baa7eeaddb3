"""One exception for each kind of failure. After any but OutcomeUnknownError, no row has changed."""

import re

# The flags that hints name, which are keyword arguments here.
_FLAGS = re.compile(
    r"--(adopt|allow-empty|allow-missing-columns|bad-records|codec|column|decimal-format"
    r"|decimal-mark|delimiter|derive|drop-missing|encoding|envelope|escape|force|idempotency-key"
    r"|input-format|max-reject-rate|memory|metastore|min-age|no-header|not-bucketed|null-text"
    r"|older-than|partition|quote|retain|skip-lines|source-table|target-size|time-format"
    r"|timezone|truncate-times|warehouse)\b"
)


class SkepError(Exception):
    """Says what failed, where, what the table holds now, and what to do next."""

    def __init__(self, message: str, at: str = "", state: str = "", hint: str = "") -> None:
        super().__init__(message, at, state, hint)
        self.message, self.at, self.state = message, at, state
        is_command = "`skep " in hint
        self.hint = hint if is_command else _FLAGS.sub(lambda flag: flag[1].replace("-", "_"), hint)

    def __str__(self) -> str:
        parts = {"at": self.at, "state": self.state, "hint": self.hint}
        return self.message + "".join(f"\n  {name}: {text}" for name, text in parts.items() if text)


class UsageError(SkepError, ValueError):
    """The arguments make no sense, whatever the table holds."""


class BadInputError(SkepError):
    """The data cannot be read, or does not fit the table."""


class NotFoundError(SkepError):
    """A table, a file or a commit does not exist."""


class AlreadyExistsError(SkepError):
    """A name is taken."""


class RefusedError(SkepError):
    """Going on could lose or double rows, or skep cannot do it."""


class CorruptError(SkepError):
    """Stored data is damaged."""


class ConflictError(SkepError):
    """A concurrent change won. The same call may work now."""


class OutcomeUnknownError(SkepError):
    """The commit may have been made. Call `recover`, and look at `history` before a retry."""


class StorageError(SkepError):
    """The storage or the metastore has failed."""


class NoSpaceError(StorageError):
    """A disk or a quota is full."""


class DeniedError(StorageError):
    """The user lacks a permission."""


class UnavailableError(StorageError):
    """A server cannot be reached. The same call may work later."""
