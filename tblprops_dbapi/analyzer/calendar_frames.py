"""RANGE frames over timestamps whose distance is no fixed length: months, or days in a zone that changes its clocks."""

from __future__ import annotations

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.temporal.clocks import is_fixed
from tblprops_dbapi.intervals import MICROS_PER_DAY
from tblprops_dbapi.plan.expressions import AggregateCall, Expression, Literal, WindowCall
from tblprops_dbapi.records import replace
from tblprops_dbapi.window_frames import ROWS_SO_FAR, FrameBound


def with_edges(window: WindowCall, binder: Binder) -> WindowCall:
    bounds = [bound for bound in (window.frame.start, window.frame.end) if bound.distance is not None]
    if window.frame.unit != "RANGE" or not any(_varies(bound, window.order_by[0].type, binder) for bound in bounds):
        return window
    return replace(window, edges=tuple(_edge(window, bound, binder) for bound in bounds))


def _varies(bound: FrameBound[Literal], key_type: types.DataType, binder: Binder) -> bool:
    assert bound.distance is not None
    if not types.is_day_time(bound.distance.type):
        return types.is_timestamp(key_type)
    has_days = abs(bound.distance.value) >= MICROS_PER_DAY
    return has_days and key_type is types.TIMESTAMP and not is_fixed(binder.settings.zone)


def _edge(window: WindowCall, bound: FrameBound[Literal], binder: Binder) -> Expression:
    """Spark's frames never move back, though a month before March 31 at 8:00 is earlier than for the 30th at 9:00."""
    (order,) = window.order_by
    assert bound.distance is not None
    moved = binder.call(
        "+" if (bound.direction == "PRECEDING") == order.descending else "-", order.child, bound.distance
    )
    furthest = binder.call("min" if order.descending else "max", moved)
    assert isinstance(furthest, AggregateCall)
    return WindowCall(moved.type, True, furthest, window.partition_by, window.order_by, ROWS_SO_FAR)
