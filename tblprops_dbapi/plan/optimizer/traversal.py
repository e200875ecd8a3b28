"""The orders in which rules meet a plan's nodes. A node that no rule changes is not rebuilt, and leaves meet none."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import is_
from typing import TypeAlias

from tblprops_dbapi.plan.expressions import Expression, Subquery
from tblprops_dbapi.plan.nodes import Plan
from tblprops_dbapi.plan.optimizer.context import Context
from tblprops_dbapi.plan.walks import rewrite
from tblprops_dbapi.records import replace

Rule: TypeAlias = Callable[[Plan, Context], Plan]
Traversal: TypeAlias = Callable[[Plan, Sequence[Rule], Context], Plan]


def at_root(plan: Plan, rules: Sequence[Rule], context: Context) -> Plan:
    for rule in rules:
        plan = rule(plan, context)
    return plan


def top_down(plan: Plan, rules: Sequence[Rule], context: Context) -> Plan:
    if plan.children:
        plan = at_root(plan, rules, context)
    children = plan.children
    return rebuilt(plan, [top_down(child, rules, context) for child in children]) if children else plan


def bottom_up(plan: Plan, rules: Sequence[Rule], context: Context) -> Plan:
    if not (children := plan.children):
        return plan
    return at_root(rebuilt(plan, [bottom_up(child, rules, context) for child in children]), rules, context)


def rebuilt(plan: Plan, children: Sequence[Plan]) -> Plan:
    return plan if all(map(is_, children, plan.children)) else plan.with_children(children)


def map_subqueries(plan: Plan, change: Callable[[Subquery], Plan]) -> Plan:
    """The node with a new plan for each subquery in its own expressions."""

    def replanned(part: Expression) -> Expression | None:
        if not isinstance(part, Subquery):
            return None
        return replace(part, plan=change(part)).with_children([rewrite(child, replanned) for child in part.children])

    return plan.map_expressions(lambda held: rewrite(held, replanned)) if plan.subqueries else plan
