"""A small statement's result as Python values, without Arrow, which would cost more to set up than it saves."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, tzinfo
from typing import TYPE_CHECKING, Any

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.datatypes import DataType, Field
from tblprops_dbapi.engine.statement import FEW_ROWS, Statement
from tblprops_dbapi.result import Row

if TYPE_CHECKING:
    from tblprops_dbapi.engine.engine import Engine

_MOMENTS = (types.DATE, types.TIMESTAMP, types.TIMESTAMP_NTZ)
_FLAT = (types.STRING, types.BOOLEAN, types.BINARY, types.VOID, *_MOMENTS)


def fetch_few_rows(engine: Engine, statement: Statement, columns: Sequence[Field], zone: tzinfo) -> list[Row] | None:
    """None if the statement has to be streamed after all: its rows are many, or only Arrow can hold their values."""
    if not (statement.is_small and columns and all(types.is_numeric(c.type) or c.type in _FLAT for c in columns)):
        return None
    rows = engine.fetch_rows(statement, FEW_ROWS)
    if not rows or not any(column.type in _MOMENTS for column in columns):
        return rows
    by_column = zip(columns, zip(*rows, strict=True), strict=True)
    try:
        return list(zip(*(_values(column.type, values, zone) for column, values in by_column), strict=True))
    except OverflowError:
        return None


def _values(data_type: DataType, values: Sequence[Any], zone: tzinfo) -> Sequence[Any]:
    # DuckDB gives text for a year that Python does not have.
    if data_type in _MOMENTS and str in map(type, values):
        raise OverflowError
    if data_type is types.TIMESTAMP:
        return [moment and moment.replace(tzinfo=UTC).astimezone(zone) for moment in values]
    return values
