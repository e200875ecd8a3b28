"""The PEP 249 exceptions, and the Spark error conditions that they carry."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cache
from typing import Self

_EXCERPT_WIDTH = 100


class Warning(Exception):
    """A remark on a statement that ran, found in `cursor.messages`."""

    condition: str | None = None
    sqlstate: str | None = "01000"


class Error(Exception):
    """The base of every error. `condition` and `sqlstate` are None where Spark names none."""

    def __init__(self, message: str, condition: str | None = None, sqlstate: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.condition = condition
        self.sqlstate = sqlstate
        self.line: int | None = None
        self.column: int | None = None
        self._excerpt = ""

    def __str__(self) -> str:
        return (f"[{self.condition}] " if self.condition else "") + self.message + self._excerpt

    def at(self, text: str, offset: int) -> Self:
        """Point at a place in the statement, unless the error already points somewhere."""
        if self.line is None:
            from tblprops_dbapi.redaction import starred

            line_start = text.rfind("\n", 0, offset) + 1
            self.line, self.column = text.count("\n", 0, offset) + 1, offset - line_start + 1
            start = max(line_start, offset - _EXCERPT_WIDTH // 2)
            shown = starred(text)[start : start + _EXCERPT_WIDTH].partition("\n")[0]
            shown = "".join(character if character.isprintable() else " " for character in shown)
            self._excerpt = f"\nLine {self.line}, column {self.column}:\n{shown}\n{' ' * (offset - start)}^"
        return self


class InterfaceError(Error):
    """The driver was misused, as with a closed cursor."""


class DatabaseError(Error):
    """The statement failed."""


class DataError(DatabaseError):
    """A value is out of range, malformed or divided by zero."""


class OperationalError(DatabaseError):
    """A file, a lock, a connection or a limit stopped the statement."""


class IntegrityError(DatabaseError):
    """A constraint was broken."""


class InternalError(DatabaseError):
    """A fault in the driver or the server."""


class ProgrammingError(DatabaseError):
    """The statement is wrong: its syntax, its names, its types or its parameters."""


class NotSupportedError(DatabaseError):
    """Spark, or this driver, lacks the feature."""


_CLASS_BY_STATE_PREFIX: dict[str, type[DatabaseError]] = {
    "0A": NotSupportedError,
    "23": IntegrityError,
    "XX": InternalError,
    **dict.fromkeys(("21", "22", "P0"), DataError),
    **dict.fromkeys(("08", "25", "28", "40", "53", "54", "55", "57", "58", "HY"), OperationalError),
}


@cache
def _sqlstates() -> dict[str, str]:
    with open(os.path.join(os.path.dirname(__file__), "sqlstates.txt"), encoding="ascii") as file:
        lines = [line.split() for line in file if not line.startswith("#")]
    return {condition: state for state, *conditions in lines for condition in conditions}


def sqlstate_of(condition: str) -> str | None:
    return _sqlstates().get(condition.partition(".")[0])


def spark_error(condition: str | None, message: str, *, sqlstate: str | None = None) -> DatabaseError:
    """The error for one of Spark's conditions, or for None where Spark names none. Its SQLSTATE picks the class."""
    if sqlstate is None and condition:
        sqlstate = sqlstate_of(condition)
    # KD holds unrelated states, of which only this one is about files.
    default = OperationalError if sqlstate == "KD001" else ProgrammingError
    return _CLASS_BY_STATE_PREFIX.get((sqlstate or "")[:2], default)(message, condition, sqlstate)


def not_supported(feature: str) -> DatabaseError:
    """Spark has the feature and this driver does not."""
    return NotSupportedError(f"{feature} is not supported.", sqlstate="0A000")


def missing_extra(feature: str, extra: str) -> DatabaseError:
    message = f'{feature} needs the {extra} extra. In a clone of tblprops_dbapi, run: pip install ".[{extra}]"'
    return NotSupportedError(message, sqlstate="0A000")


def unforeseen(failure: Exception, message: str) -> DatabaseError:
    """A fault of ours, unless the system has refused a thread, which Python reports as it would any other."""
    if isinstance(failure, RuntimeError) and "can't start new thread" in str(failure):
        return OperationalError("The process has run out of memory or of threads.", sqlstate="53000")
    return InternalError(message, "INTERNAL_ERROR", "XX000")


def limit_exceeded(what: str, limit: int) -> DatabaseError:
    return OperationalError(f"{what} is over the limit of {limit:,}.", sqlstate="54001")


def cancelled() -> DatabaseError:
    return OperationalError("The statement was cancelled.", sqlstate="57014")


def suggestion(name: str, candidates: Iterable[str]) -> str:
    """A sentence with the nearest names to a mistyped one, or nothing."""
    from difflib import get_close_matches

    spelled = {candidate.lower(): candidate for candidate in candidates}
    nearest = get_close_matches(name.lower(), spelled, n=3, cutoff=0.5)
    return f" Did you mean {' or '.join(f'`{spelled[match]}`' for match in nearest)}?" if nearest else ""


def schema_not_found(name: str, known: Iterable[str] = ()) -> DatabaseError:
    return spark_error("SCHEMA_NOT_FOUND", f"There is no schema `{name}`.{suggestion(name, known)}")


def table_not_found(parts: tuple[str, ...], known: Iterable[str] = ()) -> DatabaseError:
    name = ".".join(f"`{part}`" for part in parts)
    return spark_error("TABLE_OR_VIEW_NOT_FOUND", f"There is no table or view {name}.{suggestion(parts[-1], known)}")


def unresolved_column(name: str, known: Iterable[str]) -> DatabaseError:
    nearest = suggestion(name, known)
    detail = "WITH_SUGGESTION" if nearest else "WITHOUT_SUGGESTION"
    return spark_error(f"UNRESOLVED_COLUMN.{detail}", f"There is no column `{name}`.{nearest}")


def column_already_exists(name: str) -> DatabaseError:
    return spark_error("COLUMN_ALREADY_EXISTS", f"The column `{name}` is there twice.")


def datatype_mismatch(detail: str, message: str) -> DatabaseError:
    return spark_error(f"DATATYPE_MISMATCH.{detail}", message)


def unreadable_file(path: str, reason: str, detail: str = "NO_HINT") -> DatabaseError:
    return OperationalError(f"Cannot read {path}: {reason}.", f"FAILED_READ_FILE.{detail}", "KD001")
