"""Lets DuckDB call the functions that are written in Python."""

from __future__ import annotations

import re
from collections.abc import Callable
from inspect import Parameter, Signature
from itertools import takewhile
from threading import Lock
from typing import Any

import duckdb
import pyarrow

from tblprops_dbapi import errors
from tblprops_dbapi.engine.failures import carried_across
from tblprops_dbapi.engine.values import from_array, to_array
from tblprops_dbapi.functions.fragments import duckdb_type
from tblprops_dbapi.functions.python_calls import PREFIX, PythonFunction, python_functions

_PYTHON_CALL = re.compile(rf"\b{PREFIX}\w+(?=\()")


class PythonBridge:
    def __init__(self, database: duckdb.DuckDBPyConnection, is_cancelled: Callable[[], bool]) -> None:
        self._database = database
        self._is_cancelled = is_cancelled
        self._registered: set[str] = set()
        # The threads that read files run statements too.
        self._registering = Lock()

    def register_calls_in(self, sql: str) -> None:
        if PREFIX in sql:
            with self._registering:
                for name in set(_PYTHON_CALL.findall(sql)) & python_functions.keys() - self._registered:
                    self._register(name, python_functions[name])
                    self._registered.add(name)

    def _register(self, name: str, function: PythonFunction) -> None:
        def call(*arrays: pyarrow.ChunkedArray) -> pyarrow.Array:
            with carried_across():
                return self._compute(function, arrays)

        *takes, returns = (self._database.sqltype(duckdb_type(t)) for t in (*function.takes, function.returns))
        # DuckDB counts the parameters of what it is given.
        signature = Signature([Parameter(f"a{n}", Parameter.POSITIONAL_ONLY) for n in range(len(takes))])
        call.__signature__ = signature  # type: ignore[attr-defined]
        options: dict[str, Any] = {"type": "arrow", "null_handling": "special"}
        self._database.create_function(name, call, [*takes], returns, **options)

    def _compute(self, function: PythonFunction, arrays: tuple[pyarrow.ChunkedArray, ...]) -> pyarrow.Array:
        if function.columnar:
            return function.compute(*(array.combine_chunks() for array in arrays))
        columns = map(from_array, arrays, function.takes)
        results = function.by_row(columns, has_nulls=any(array.null_count for array in arrays))
        # DuckDB looks for an interrupt only between calls, and each row may be slow.
        values = list(takewhile(lambda _: not self._is_cancelled(), results))
        if len(values) < len(arrays[0]):
            raise errors.cancelled()
        return to_array(values, function.returns)
