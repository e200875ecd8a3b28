"""DuckDB's exceptions as PEP 249 errors."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from tblprops_dbapi import errors

# What `fragments.fail` raises, after DuckDB's own prefix.
_RAISED = re.compile(r"Invalid Input Error: \[([A-Z0-9_.]*)\] (.*)", re.DOTALL)
# Only text crosses DuckDB. No value that a message quotes can pass for an error that is marked with this.
_MARK = os.urandom(16).hex()
_CARRIED = re.compile(rf"{_MARK}([0-9a-f]+)")
# Checks that DuckDB makes just as Spark does, so the lowering leaves them to it.
_SHARED_CHECKS = (
    (
        r"More than one row returned by a subquery",
        "SCALAR_SUBQUERY_TOO_MANY_ROWS",
        "A scalar subquery gave several rows.",
    ),
    (
        r"Overflow in SUM|Type INT128 .* destination type INT64",
        "ARITHMETIC_OVERFLOW",
        "A sum is too large for its type.",
    ),
    (r"Overflow in \w+ of DECIMAL", "NUMERIC_VALUE_OUT_OF_RANGE", "A decimal result is too large for its type."),
    (r"Out of Range Error: Overflow", "ARITHMETIC_OVERFLOW", "An integer result is too large for its type."),
    (r"Map keys must be unique", "DUPLICATED_MAP_KEY", "A map has the same key twice."),
    (r"Map keys can ?not be NULL", "NULL_MAP_KEY", "A map's key cannot be NULL."),
)


@contextmanager
def carried_across() -> Iterator[None]:
    """For Python code that DuckDB calls: spells out its error, for `translate` to put together again."""
    try:
        yield
    except (errors.Error, KeyboardInterrupt) as failure:
        error = failure if isinstance(failure, errors.Error) else errors.cancelled()
        fields = json.dumps([type(error).__name__, error.message, error.condition, error.sqlstate])
        raise RuntimeError(_MARK + fields.encode().hex()) from None


def translate(failure: Exception) -> errors.Error:
    """Reads the message, not the class, because an error late in a stream comes as a plain OSError."""
    if found := _CARRIED.search(str(failure)):
        class_name, *fields = json.loads(bytes.fromhex(found[1]))
        carried: errors.Error = getattr(errors, class_name)(*fields)
        return carried
    # What follows is an excerpt of the generated SQL, which may hold the user's values.
    text = str(failure).partition("\n\nLINE ")[0]
    if found := _RAISED.search(text):
        return errors.spark_error(found[1] or None, found[2], sqlstate=None if found[1] else "22000")
    for pattern, condition, message in _SHARED_CHECKS:
        if re.search(pattern, text):
            return errors.spark_error(condition, message)
    kind, _, detail = text.partition(" Error: ")
    if "INTERRUPT" in kind.upper() or "Query interrupted" in text:
        return errors.cancelled()
    if "Max expression depth" in detail:
        return errors.OperationalError("The statement is nested too deeply to run.", sqlstate="54001")
    if kind.endswith("Out of Memory"):
        return errors.OperationalError(f"The statement ran out of memory: {detail.splitlines()[0]}", sqlstate="53200")
    if kind.endswith(("IO", "Permission")) or "arquet" in text or "TProtocolException" in text:
        return errors.OperationalError(f"A file could not be read or written: {detail or text}", sqlstate="58030")
    if kind.endswith(("Conversion", "Out of Range", "Invalid Input")):
        return errors.DataError(f"A value is outside what the engine can hold: {detail}", sqlstate="22000")
    if kind.endswith("Not implemented"):
        return errors.NotSupportedError(f"The engine cannot run this statement: {detail}", sqlstate="0A000")
    return errors.unforeseen(failure, f"The engine failed: {text}")
