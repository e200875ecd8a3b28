"""The edge of the embedded engine: text and parameters come in, and results or PEP 249 errors go out."""

from __future__ import annotations

import os
import sqlite3
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar

from tblprops_dbapi import errors
from tblprops_dbapi.backend import MEMORY, Options
from tblprops_dbapi.binding import Parameters, require_all_used, require_unicode
from tblprops_dbapi.catalog.file import storage_error
from tblprops_dbapi.collector import collector_paused
from tblprops_dbapi.embedded.commands import run
from tblprops_dbapi.embedded.session import Session
from tblprops_dbapi.result import Result
from tblprops_dbapi.sql.ast import Statement
from tblprops_dbapi.sql.lexer import read_tokens
from tblprops_dbapi.sql.parser.names import parse_name_text
from tblprops_dbapi.sql.parser.statements import parse_statement

if TYPE_CHECKING:
    import pyarrow

T = TypeVar("T")
_CACHED_STATEMENTS = 1024
_LONGEST_CACHED_TEXT = 2000
_LONG_TEXT = 100_000
_RAISED_RECURSION_LIMIT = 10_000
_recursion_limit_lock = RLock()


class EmbeddedBackend:
    def __init__(self, target: str, options: Options) -> None:
        if not target or "\0" in target:
            raise errors.InterfaceError(
                f"{target!r} is not a path. For a catalog in memory, use ':memory:'.", None, "08001"
            )
        self._path = target if target == MEMORY else os.path.realpath(os.path.expanduser(target))
        self.session = self._guarded(Session, self._path, options)
        self._transactions = self.session.catalog.transactions
        self._statements: dict[str, Statement] = {}
        self._parsed_under = self.session.settings
        try:
            if options.schema is not None:
                self._guarded(self.session.use, parse_name_text(options.schema))
        except errors.Error:
            self.close()
            raise

    @property
    def autocommit(self) -> bool:
        return self._transactions.autocommit

    def set_autocommit(self, enabled: bool) -> None:
        if bool(enabled) != self.autocommit:
            self.commit()
            self._transactions.autocommit = bool(enabled)

    def execute(self, sql: str, parameters: Parameters | None) -> Result:
        self._forget_cancel()
        return self._guarded(self._execute, sql, parameters)

    def execute_many(self, sql: str, parameter_sets: Iterable[Parameters]) -> Result:
        self._forget_cancel()
        # The sets are read first, so that an error of the caller's iterator stays the caller's, with no lock held.
        return self._guarded(self._execute_many, sql, [_copy(parameters) for parameters in parameter_sets])

    def register(self, name: str, table: pyarrow.Table) -> None:
        from tblprops_dbapi.embedded.commands.views import register_frame

        self._guarded(register_frame, self.session, parse_name_text(name), table)

    def check(self) -> list[str]:
        from tblprops_dbapi.catalog.maintenance import find_faults

        return self._guarded(find_faults, self.session.catalog, self.session.warehouse)

    def backup(self, target: str) -> None:
        from tblprops_dbapi.catalog.maintenance import back_up

        self._guarded(back_up, self.session.catalog, self.session.warehouse, os.path.expanduser(target))

    def commit(self) -> None:
        self._guarded(self._transactions.commit)

    def rollback(self) -> None:
        too_late = self._transactions.has_autocommitted
        self._guarded(self._transactions.rollback)
        if too_late:
            message = (
                "Autocommit is on, so the writes are committed already. Connect with autocommit=False to undo writes."
            )
            raise errors.NotSupportedError(message, sqlstate="0A000")

    def cancel(self) -> None:
        self._guarded(self.session.interrupt)

    def close(self) -> None:
        with suppress(Exception):
            self.session.close()

    def _forget_cancel(self) -> None:
        if self.session.cancelled.is_set():
            self.session.cancelled.clear()

    def _execute(self, sql: str, parameters: Parameters | None) -> Result:
        if len(sql) < _LONG_TEXT:
            return run(self._parse(sql, parameters), self.session)
        with collector_paused():
            return run(self._parse(sql, parameters), self.session)

    def _execute_many(self, sql: str, parameter_sets: list[Parameters]) -> Result:
        if not parameter_sets:
            return Result(rowcount=0)
        if next(read_tokens(sql)).key == "INSERT":
            from tblprops_dbapi.embedded.commands.writes import insert_many

            if bulk := insert_many(self.session, lambda parameters: self._parse(sql, parameters), parameter_sets):
                return bulk
        rowcounts, messages = [], {}
        with self.session.catalog.write():
            for parameters in parameter_sets:
                result = self._execute(sql, parameters)
                result.close()
                if result.columns is not None:
                    raise errors.ProgrammingError(
                        "executemany cannot run a statement that returns rows.", sqlstate="07003"
                    )
                rowcounts.append(result.rowcount)
                messages.update({str(message): message for message in result.messages})
        return Result(rowcount=-1 if -1 in rowcounts else sum(rowcounts), messages=list(messages.values()))

    def _parse(self, sql: str, parameters: Parameters | None) -> Statement:
        session = self.session
        if self._parsed_under is not session.settings or len(self._statements) >= _CACHED_STATEMENTS:
            self._statements.clear()
            self._parsed_under = session.settings
        text = sql
        if "${" in text:
            from tblprops_dbapi.embedded.variables import substitute

            text = substitute(session, text)
        session.statement_text = text
        if not parameters and (statement := self._statements.get(text)) is not None:
            return statement
        tokens = session.tokens(require_unicode(text), parameters)
        statement = parse_statement(tokens)
        require_all_used(parameters, len(tokens.markers))
        if tokens.repeatable and len(text) <= _LONGEST_CACHED_TEXT:
            self._statements[text] = statement
        return statement

    def _guarded(self, action: Callable[..., T], *arguments: Any) -> T:
        try:
            try:
                return action(*arguments)
            except RecursionError:
                pass
            return _with_deep_stack(action, *arguments)
        except errors.Error:
            raise
        except (sqlite3.Error, OSError) as error:
            raise storage_error(error, self._path) from error
        except MemoryError as error:
            raise errors.OperationalError("The statement ran out of memory.", sqlstate="53200") from error
        except Exception as error:
            raise errors.unforeseen(error, f"The driver failed with {type(error).__name__}: {error}") from error


def _with_deep_stack(action: Callable[..., T], *arguments: Any) -> T:
    """Try again with room for deep statements. The limit is the whole process's, so it is put back."""
    with _recursion_limit_lock:
        usual_limit = sys.getrecursionlimit()
        sys.setrecursionlimit(max(usual_limit, _RAISED_RECURSION_LIMIT))
        try:
            return action(*arguments)
        except RecursionError:
            raise errors.limit_exceeded("The statement's depth in Python frames", sys.getrecursionlimit()) from None
        finally:
            sys.setrecursionlimit(usual_limit)


def _copy(parameters: Parameters) -> Parameters:
    """A generator may yield one list or dict again and again, changing it in between."""
    return dict(parameters) if isinstance(parameters, Mapping) else tuple(parameters)
