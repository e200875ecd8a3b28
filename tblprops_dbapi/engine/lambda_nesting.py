"""Refuses SQL whose lambdas are so deep that DuckDB would not finish planning it."""

from __future__ import annotations

import re

from tblprops_dbapi import errors

# DuckDB's time and memory for an expression double with each lambda around it, and it cannot be cancelled while it
# plans. A sort, a comparison or a cast needs a lambda or two for each level of arrays, maps and structs.
MAX_COST = 50_000
_FREE_DEPTH = 4
_STRUCTURE = re.compile(r"'[^']*'|\blambda [^:]*:|[(\[,\])]")


def require_shallow_lambdas(sql: str) -> None:
    """The cost is the number of brackets, each doubled for every lambda around it, in all but the outer few."""
    if sql.count("lambda ") <= _FREE_DEPTH:
        return
    brackets = cost = 0
    # How many brackets are around each open lambda. It ends with the argument that it is.
    lambdas: list[int] = []
    for found in _STRUCTURE.finditer(sql):
        mark = sql[found.start()]
        if mark in "([":
            brackets += 1
            cost += 1 << len(lambdas) if len(lambdas) > _FREE_DEPTH else 0
        elif mark == "l":
            lambdas.append(brackets)
        elif mark != "'":
            if lambdas and lambdas[-1] == brackets:
                lambdas.pop()
            brackets -= mark != ","
    if cost > MAX_COST:
        raise errors.limit_exceeded("The cost of the statement's deeply nested values and lambdas", MAX_COST)
