"""Finds the cartesian products that a query has without saying CROSS JOIN."""

from __future__ import annotations

from tblprops_dbapi import errors
from tblprops_dbapi.plan.expressions import Column, Expression, Literal
from tblprops_dbapi.plan.nodes import Join, Plan, Project
from tblprops_dbapi.plan.optimizer.terms import column_uses, output_ids
from tblprops_dbapi.plan.walks import conjuncts

_INNER_KINDS = ("INNER", "CROSS")


def refuse_implicit_products(plan: Plan) -> None:
    """For an optimized plan, whose conditions have been moved into its joins."""
    children = plan.children
    if isinstance(plan, Join) and plan.kind not in ("SEMI", "ANTI"):
        inputs, terms = _flattened(plan)
        if not _is_connected(inputs, terms):
            message = "A join has no condition between its sides, and spark.sql.crossJoin.enabled is false."
            raise errors.spark_error(None, f"{message} Write CROSS JOIN if that is meant.")
        children = tuple(child for child, _ in inputs)
    for child in (*children, *(subquery.plan for subquery in plan.subqueries)):
        refuse_implicit_products(child)


def _flattened(join: Join) -> tuple[list[tuple[Plan, str]], list[Expression]]:
    """A run of inner joins, which may be taken in any order: each input with its join's kind, and all conditions."""
    left = join.left
    while isinstance(left, Project) and all(isinstance(item, Column) for item in left.items):
        left = left.child
    if join.kind in _INNER_KINDS and isinstance(left, Join) and left.kind in _INNER_KINDS:
        inputs, terms = _flattened(left)
    else:
        inputs, terms = [(join.left, "INNER")], []
    return [*inputs, (join.right, join.kind)], terms + conjuncts(join.condition)


def _is_connected(inputs: list[tuple[Plan, str]], terms: list[Expression]) -> bool:
    if any(isinstance(term, Literal) and not term.value for term in terms):
        return True
    uses = [set(column_uses([term])) for term in terms]
    joined = output_ids(inputs[0][0])
    pending = [(output_ids(child), kind) for child, kind in inputs[1:]]
    while pending:
        later = set().union(*(ids for ids, _ in pending))
        linked = (
            (ids, kind)
            for ids, kind in pending
            if any(used & joined and used & ids and not used & (later - ids) for used in uses)
        )
        if (following := next(linked, None)) is None and pending[0][1] != "CROSS":
            return False
        joined |= pending.pop(pending.index(following) if following else 0)[0]
    return True
