"""Finds out which statements call Python for their rows, by running them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar
from unittest.mock import patch

import tblprops_dbapi
from tblprops_dbapi.engine import tuning
from tblprops_dbapi.engine.python_bridge import PythonBridge
from tblprops_dbapi.functions.python_calls import PythonFunction

K = TypeVar("K")


def calling_python(statements: Iterable[tuple[K, str]], set_up: Iterable[str]) -> set[K]:
    """The keys of the statements that reach Python, in a new session that has run `set_up`."""
    calls: list[PythonFunction] = []
    compute = PythonBridge._compute

    def watched(bridge: PythonBridge, function: PythonFunction, arrays: Any) -> Any:
        calls.append(function)
        return compute(bridge, function, arrays)

    # DuckDB would fold constants in the branches that it never takes as well.
    unfolded = "SET GLOBAL disabled_optimizers = 'expression_rewriter, statistics_propagation'"
    without_folding = patch.multiple(tuning, _FOR_SMALL=unfolded, _FOR_LARGE=unfolded)
    with without_folding, patch.object(PythonBridge, "_compute", watched), tblprops_dbapi.connect() as connection:

        def reaches_python(statement: str) -> bool:
            calls.clear()
            connection.execute(statement).fetchall()
            return bool(calls)

        for statement in set_up:
            connection.execute(statement)
        return {key for key, statement in statements if reaches_python(statement)}
