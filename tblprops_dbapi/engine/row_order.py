"""Gives the order of rows to the functions that depend on it, since DuckDB shares rows out among threads."""

from __future__ import annotations

from collections.abc import Container

from tblprops_dbapi.datatypes import INT
from tblprops_dbapi.functions.randomness import follows_sequence
from tblprops_dbapi.functions.registry import Function, find_function
from tblprops_dbapi.plan import nodes
from tblprops_dbapi.plan.expressions import (
    AggregateCall,
    Alias,
    Call,
    Column,
    Expression,
    Kind,
    Mode,
    SortOrder,
    WindowCall,
    alias,
    sort_order,
)
from tblprops_dbapi.plan.nodes import Plan
from tblprops_dbapi.records import replace
from tblprops_dbapi.settings import DEFAULT_SETTINGS
from tblprops_dbapi.window_frames import ROWS_SO_FAR, WHOLE_PARTITION

# DuckDB passes rows through so large a LIMIT in their order, on one thread.
_ALL_ROWS = 2**61
_KEEP_ORDER = (nodes.Project, nodes.Filter, nodes.Limit, nodes.Generate, nodes.Repartition, nodes.SubqueryAlias)


def is_sorted(plan: Plan, sorted_ctes: Container[int]) -> bool:
    while isinstance(plan, _KEEP_ORDER):
        plan = plan.child
    return isinstance(plan, nodes.Sort) or (isinstance(plan, nodes.CteReference) and plan.definition_id in sorted_ctes)


def in_row_order(plan: Plan, sorted_ctes: Container[int]) -> Plan:
    if isinstance(plan, nodes.Aggregate | nodes.Window) and is_sorted(plan.child, sorted_ctes):
        plan = _following_sort(plan)
    # `rand(seed)` and its kin give each row the same value on every run.
    if len(plan.children) == 1 and any(isinstance(part, Call) and follows_sequence(part) for part in plan.parts):
        return plan.with_children([nodes.Limit(plan.children[0], _ALL_ROWS)])
    return plan


def _following_sort(plan: nodes.Aggregate | nodes.Window) -> Plan:
    """Users sort in a subquery to give `collect_list`, `first` and the like their order."""
    calls = plan.aggregates if isinstance(plan, nodes.Aggregate) else plan.items
    if not any(_needs_order(call.child) for call in calls):
        return plan
    child, position = _numbered(plan.child)
    ordered = tuple(_ordered(call, sort_order(position)) if _needs_order(call.child) else call for call in calls)
    if isinstance(plan, nodes.Aggregate):
        return replace(plan, child=child, aggregates=ordered)
    return replace(plan, child=child, items=ordered)


def _needs_order(call: Expression) -> bool:
    if isinstance(call, AggregateCall):
        return isinstance(call.function, Function) and call.function.follows_order and not call.order
    # Another key would part the peers of a RANGE frame.
    if not isinstance(call, WindowCall) or call.frame.unit == "RANGE":
        return False
    if call.call.function.kind is Kind.AGGREGATE:
        return call.frame != WHOLE_PARTITION or _needs_order(call.call)
    # A window function with no key is a numbering of our own.
    return bool(call.order_by) and _needs_order(call.call)


def _ordered(item: Alias, order: SortOrder) -> Alias:
    if isinstance(call := item.child, WindowCall):
        return replace(item, child=replace(call, order_by=(*call.order_by, order)))
    assert isinstance(call, AggregateCall)
    return replace(item, child=replace(call, order=(order,)))


def _numbered(plan: Plan) -> tuple[Plan, Column]:
    """The same sorted rows with one more column, their position."""
    if isinstance(plan, nodes.Sort):
        return _with_position(plan.child, plan.orders)
    if isinstance(plan, nodes.Limit | nodes.Generate | nodes.CteReference):
        # With no key, DuckDB numbers rows as they come.
        return _with_position(plan, ())
    child, position = _numbered(plan.children[0])
    if isinstance(plan, nodes.Project):
        return nodes.Project(child, (*plan.items, position)), position
    return plan.with_children([child]), position


def _with_position(plan: Plan, orders: tuple[SortOrder, ...]) -> tuple[Plan, Column]:
    function = find_function("row_number")
    assert function is not None
    call = AggregateCall(INT, False, function, (), Mode.ANSI, DEFAULT_SETTINGS, function.name)
    position = alias(WindowCall(INT, False, call, (), orders, ROWS_SO_FAR), "position")
    return nodes.Window(plan, (position,)), position.column
