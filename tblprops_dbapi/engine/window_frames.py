"""Lowers the frame of a window."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.functions.fragments import Sql, apply, constant, sql
from tblprops_dbapi.plan.expressions import Literal
from tblprops_dbapi.window_frames import Frame, FrameBound

_CURRENT = "CURRENT ROW"
_OTHER_WAY = {"PRECEDING": "FOLLOWING", "FOLLOWING": "PRECEDING"}


def frame_clause(frame: Frame[Literal], key: Sql | None, edges: Sequence[Sql]) -> Sql:
    """`key` is that of a RANGE frame with a distance, and `edges` are as in `WindowCall`."""
    remaining = iter(edges)
    start, end = (_bound(bound, key, next(remaining, None) if bound.distance else None) for bound in frame[1:])
    # A frame may be empty, but DuckDB's grammar does not let CURRENT ROW be the bound that makes it so.
    if end == _CURRENT and start.endswith("FOLLOWING") and frame.start.distance:
        end = f"{_amount(0, frame.start.distance.type, key).text} FOLLOWING"
    elif start == _CURRENT and end.endswith("PRECEDING") and frame.end.distance:
        start = f"{_amount(0, frame.end.distance.type, key).text} PRECEDING"
    return Sql(f"{frame.unit} BETWEEN {start} AND {end}")


def with_room_for_offsets(key: Sql) -> Sql:
    """A RANGE frame adds to its key, which would overflow near the type's limits."""
    if types.is_integral(key.type):
        return sql("CAST({key} AS HUGEINT)" if key.type is types.BIGINT else "CAST({key} AS BIGINT)", key=key)
    if isinstance(key.type, types.DecimalType):
        return sql("CAST({key} AS {wide})", key=key, wide=types.DecimalType(types.MAX_PRECISION, key.type.scale))
    return key


def ends_at_own_key(frame: Frame[Literal], key: Sql, *, descending: bool) -> Sql | None:
    """Where the end may lie before the row: whether its key is so large, or infinite, that the distance is lost."""
    distance = frame.end.distance
    if distance is None or not types.is_floating(distance.type) or _direction(frame.end) != "PRECEDING":
        return None
    template = "{key} + {amount} = {key}" if descending else "{key} - {amount} = {key}"
    return sql(template, key=key, amount=constant(abs(distance.value), distance.type))


def _direction(bound: FrameBound[Literal]) -> str:
    assert bound.distance is not None
    amount = max(bound.distance.value) if bound.distance.type is types.CALENDAR_INTERVAL else bound.distance.value
    # DuckDB ends a RANGE frame too soon at 0 PRECEDING, among equal keys.
    if amount == 0:
        return _CURRENT
    # It refuses a negative distance, which in Spark goes the other way.
    return _OTHER_WAY[bound.direction] if amount < 0 else bound.direction


def _bound(bound: FrameBound[Literal], key: Sql | None, edge: Sql | None) -> str:
    if (distance := bound.distance) is None:
        return _CURRENT if bound.direction == _CURRENT else f"UNBOUNDED {bound.direction}"
    if (direction := _direction(bound)) == _CURRENT:
        return _CURRENT
    if edge is None or key is None:
        return f"{_amount(abs(distance.value), distance.type, key).text} {direction}"
    length = sql("to_microseconds(coalesce(abs(epoch_us({edge}) - epoch_us({key})), 0))", edge=edge, key=key)
    return f"{length.text} {direction}"


def _amount(amount: Any, data_type: types.DataType, key: Sql | None) -> Sql:
    if key is None or isinstance(key.type, types.IntervalType) or types.is_numeric(data_type):
        return constant(amount, data_type)
    if types.is_year_month(data_type):
        return apply("to_months", constant(amount, types.INT))
    return apply("to_microseconds", constant(amount, types.BIGINT))
