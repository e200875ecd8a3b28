"""Runs lowered statements in DuckDB."""

from __future__ import annotations

import tempfile
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import duckdb
import pyarrow

from tblprops_dbapi import errors
from tblprops_dbapi.engine.failures import translate
from tblprops_dbapi.engine.lambda_nesting import require_shallow_lambdas
from tblprops_dbapi.engine.lowering import lower_plan
from tblprops_dbapi.engine.python_bridge import PythonBridge
from tblprops_dbapi.engine.statement import Statement
from tblprops_dbapi.engine.tuning import Tuning
from tblprops_dbapi.engine.values import from_array
from tblprops_dbapi.plan.expressions import Expression, Literal, alias
from tblprops_dbapi.plan.nodes import OneRow, Project
from tblprops_dbapi.result import Row

T = TypeVar("T")
BATCH_ROWS = 65_536
_INTERRUPT_TRIES = 200
_CONFIGURATION: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "max_expression_depth": 5000,
}


class _ArrowStream:
    """A table that DuckDB can only read. It would hand a Table's filters to PyArrow, which compares NaN differently."""

    def __init__(self, table: pyarrow.Table) -> None:
        self.schema = table.schema
        self._table = table

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.__arrow_c_stream__(requested_schema)


class Engine:
    """One session's DuckDB. Each running statement has a cursor to itself, so several results can be open at once."""

    def __init__(self, cancelled: threading.Event, memory_limit: str | None = None) -> None:
        """`cancelled` stays set for the rest of a statement that was cancelled, whatever step it had reached."""
        self._statement_cancelled = cancelled
        # DuckDB would spill to the working directory, readable by everyone.
        self._spill_folder = tempfile.TemporaryDirectory(prefix="tblprops-", ignore_cleanup_errors=True)
        limits = {} if memory_limit is None else {"memory_limit": memory_limit}
        self._database = duckdb.connect(config={**_CONFIGURATION, **limits, "temp_directory": self._spill_folder.name})
        self._database.execute("SET GLOBAL TimeZone = 'UTC'")
        self._tuning = Tuning(self._database)
        # A new cursor's first statement is slower than its later ones.
        self._idle: list[duckdb.DuckDBPyConnection] = []
        self._worker = ThreadPoolExecutor(1, "tblprops-engine")
        self._running: set[duckdb.DuckDBPyConnection] = set()
        self._cancelled: set[duckdb.DuckDBPyConnection] = set()
        self._python = PythonBridge(self._database, partial(bool, self._cancelled))

    def fetch(self, statement: Statement) -> pyarrow.Table:
        """The whole result of a statement that is known to be small, such as a COPY's."""
        with self._cursor(statement, is_errand=True) as cursor:
            relation = self._step(statement, cursor, lambda: cursor.sql(statement.sql))
            return pyarrow.table({}) if relation is None else self._step(statement, cursor, relation.to_arrow_table)

    def fetch_rows(self, statement: Statement, most: int) -> list[Row] | None:
        """A small statement's result as DuckDB's own tuples, which start sooner than Arrow. None if it has more."""
        with self._cursor(statement) as cursor:
            rows = self._step(statement, cursor, lambda: cursor.execute(statement.sql).fetchmany(most + 1))
            if len(rows) <= most:
                return rows
            # Closing the cursor frees the rest.
            self._cancelled.add(cursor)
            return None

    def stream(self, statement: Statement) -> Generator[pyarrow.RecordBatch, None, None]:
        """The result, computed as it is read. Closing the iterator frees it."""
        with self._cursor(statement) as cursor:
            batches = self._step(statement, cursor, lambda: iter(cursor.sql(statement.sql).to_arrow_reader(BATCH_ROWS)))
            while (batch := self._step(statement, cursor, lambda: next(batches, None))) is not None:
                yield batch
                # An interrupt that comes between two batches may find nothing running.
                if cursor in self._cancelled:
                    raise errors.cancelled()

    def _step(self, statement: Statement, cursor: duckdb.DuckDBPyConnection, step: Callable[[], T]) -> T:
        """DuckDB does not always look for Ctrl-C while it works, so the main thread only waits for a long step."""
        if statement.is_brief or threading.current_thread() is not threading.main_thread():
            return step()
        future = self._worker.submit(step)
        try:
            # On Windows, only a wait with a timeout lets Ctrl-C in.
            while not wait([future], timeout=0.1).done:
                pass
        finally:
            while not future.done():
                self._cancelled.add(cursor)
                cursor.interrupt()
                wait([future], timeout=0.05)
        return future.result()

    def evaluate(self, expression: Expression) -> Any:
        """The value of a constant."""
        if isinstance(expression, Literal):
            return expression.value
        table = self.fetch(lower_plan(Project(OneRow(), (alias(expression, "value"),))))
        return from_array(table.column(0), expression.type)[0]

    def interrupt(self) -> None:
        self._cancelled.update(self._running)
        threading.Thread(target=self._keep_interrupting, daemon=True).start()

    def _keep_interrupting(self) -> None:
        """DuckDB forgets an interrupt that comes just before it starts a query."""
        for _ in range(_INTERRUPT_TRIES):
            if not (cursors := self._cancelled & self._running):
                return
            for cursor in cursors:
                # The statement's own thread may have closed it meanwhile.
                with suppress(duckdb.Error):
                    cursor.interrupt()
            time.sleep(0.05)

    def close(self) -> None:
        self._worker.shutdown(wait=False)
        self._database.close()
        self._spill_folder.cleanup()

    @contextmanager
    def _cursor(self, statement: Statement, *, is_errand: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
        """An errand is run on the way to another statement, which may be large."""
        require_shallow_lambdas(statement.sql)
        self._python.register_calls_in(statement.sql)
        # A table stays registered until its cursor is closed.
        is_reusable = statement.is_small and not statement.tables
        cursor = self._idle.pop() if is_reusable and self._idle else self._database.cursor()
        self._running.add(cursor)
        is_finished = False
        try:
            if self._statement_cancelled.is_set():
                raise errors.cancelled()
            # A large statement that is still open keeps its settings, and constants gain too little from a change.
            if not statement.is_small or (len(self._running) == 1 and statement.input_rows and not is_errand):
                self._tuning.suit(small=statement.is_small)
            for name, table in statement.tables.items():
                cursor.register(name, _ArrowStream(table) if isinstance(table, pyarrow.Table) else table)
            yield cursor
            is_finished = True
        except (duckdb.Error, OSError, RuntimeError, pyarrow.ArrowException) as failure:
            if isinstance(failure, RecursionError):
                raise
            error = translate(failure)
            # DuckDB takes Ctrl-C for itself, and reports it just as it does an interrupt of ours.
            if error.sqlstate == errors.cancelled().sqlstate and cursor not in self._cancelled:
                raise KeyboardInterrupt from None
            raise error from None
        finally:
            self._running.discard(cursor)
            if is_reusable and is_finished and cursor not in self._cancelled and not self._idle:
                self._idle.append(cursor)
            else:
                self._cancelled.discard(cursor)
                cursor.close()
