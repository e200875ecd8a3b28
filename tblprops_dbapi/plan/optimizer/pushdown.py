"""Moves filters towards the scans, to the places where Spark evaluates them. Terms keep their order."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from tblprops_dbapi.plan import nodes
from tblprops_dbapi.plan.expressions import Column, Expression, WindowCall, column_of
from tblprops_dbapi.plan.nodes import Filter, Join, Plan
from tblprops_dbapi.plan.optimizer.context import Context
from tblprops_dbapi.plan.optimizer.terms import (
    LARGEST_SUBSTITUTED,
    Term,
    can_raise,
    definitions,
    output_ids,
    substitute,
)
from tblprops_dbapi.plan.walks import is_deterministic

# The kinds of join for which a term of WHERE, or of ON, that reads one side alone can filter that side first.
_WHERE_FILTERS_LEFT = frozenset({"INNER", "CROSS", "LEFT", "SEMI", "ANTI"})
_WHERE_FILTERS_RIGHT = frozenset({"INNER", "CROSS", "RIGHT"})
ON_FILTERS_LEFT = frozenset({"INNER", "CROSS", "RIGHT", "SEMI"})
ON_FILTERS_RIGHT = frozenset({"INNER", "CROSS", "LEFT", "SEMI", "ANTI"})


def combine_filters(plan: Plan, context: Context) -> Plan:
    """Filter(Filter(x, a), b) becomes Filter(x, a AND b)."""
    if not isinstance(plan, Filter):
        return plan
    child, layers = plan.child, [context.terms(plan.condition)]
    while isinstance(child, Filter) and all(term.deterministic for term in context.terms(child.condition)):
        layers.append(context.terms(child.condition))
        child = child.child
    if child is plan.child:
        return plan
    return context.filtered(child, [term for layer in reversed(layers) for term in layer])


def push_down_predicates(plan: Plan, context: Context) -> Plan:
    """Moves what it can of a filter, or of a join's condition, one node down."""
    if isinstance(plan, Join):
        return _push_into_join(plan, (), context) or plan
    if not isinstance(plan, Filter):
        return plan
    child, terms = plan.child, context.terms(plan.condition)
    match child:
        case nodes.Leaf():
            return plan
        case Join():
            return _push_into_join(child, terms, context) or plan
        case nodes.SetOperation(kind="UNION"):
            return _push_into_union(child, terms, context) or plan
        case _:
            return _push_through(child, terms, context) or plan


def _split(terms: Sequence[Term], move: Callable[[Term], Term | None]) -> tuple[list[Term], list[Term]]:
    """The terms that `move` takes, as it rewrote them, and those that stay."""
    moved: list[Term] = []
    staying: list[Term] = []
    guarded: set[int] = set()
    for term in terms:
        # In `x > (SELECT ...) AND 1 / x > 0`, the second term must not get ahead of the first.
        overtakes = not guarded.isdisjoint(term.columns) and can_raise(term.expression)
        if term.movable and term.columns and not overtakes and (rewritten := move(term)):
            moved.append(rewritten)
        else:
            staying.append(term)
            guarded |= term.columns
    return moved, staying


def _over(columns: set[int]) -> Callable[[Term], Term | None]:
    return lambda term: term if term.columns <= columns else None


def _push_into_join(join: Join, where: Sequence[Term], context: Context) -> Plan | None:
    on = context.terms(join.condition)
    count_before = len(on), len(where)
    sides = []
    for side, from_on, from_where in (
        (join.left, ON_FILTERS_LEFT, _WHERE_FILTERS_LEFT),
        (join.right, ON_FILTERS_RIGHT, _WHERE_FILTERS_RIGHT),
    ):
        move = _over(output_ids(side))
        # As in Spark, WHERE comes first, and so guards a term of ON that could raise.
        first, where = _split(where, move) if join.kind in from_where else ([], where)
        second, on = _split(on, move) if join.kind in from_on else ([], on)
        sides.append(context.filtered(side, first + second))
    kind = join.kind
    if kind in ("INNER", "CROSS"):
        joining, where = _split(where, lambda term: term)
        on = [*on, *joining]
        kind = "INNER" if on else kind
    if (len(on), len(where)) == count_before:
        return None
    return context.filtered(Join(sides[0], sides[1], kind, context.conjunction(on)), where)


def _push_into_union(union: nodes.SetOperation, terms: Sequence[Term], context: Context) -> Plan | None:
    moved, staying = _split(terms, lambda term: term if term.size <= LARGEST_SUBSTITUTED else None)
    if not moved:
        return None
    operands = []
    for operand in union.operands:
        values = {column.id: value for column, value in zip(union.columns, operand.output, strict=True)}
        operands.append(context.filtered(operand, [_rewritten(term, values) for term in moved]))
    return context.filtered(union.with_children(operands), staying)


def _push_through(plan: Plan, terms: Sequence[Term], context: Context) -> Plan | None:
    if not (passing := _passing_columns(plan)):
        return None
    items = plan.items if isinstance(plan, nodes.Project) else plan.groups if isinstance(plan, nodes.Aggregate) else ()
    values = definitions(items)
    computed = {column for column, value in values.items() if not isinstance(value, Column)}

    def move(term: Term) -> Term | None:
        if not term.columns <= passing:
            return None
        if term.columns.isdisjoint(computed):
            return term if term.columns.isdisjoint(values) else _rewritten(term, values)
        # An inferred term is not worth computing a column twice, or on rows where that might raise.
        if term.inferred or term.size > LARGEST_SUBSTITUTED:
            return None
        rewritten = _rewritten(term, values)
        return rewritten if rewritten.movable and rewritten.size <= LARGEST_SUBSTITUTED else None

    moved, staying = _split(terms, move)
    if not moved:
        return None
    *others, source = plan.children
    return context.filtered(plan.with_children([*others, context.filtered(source, moved)]), staying)


def _passing_columns(plan: Plan) -> set[int]:
    """The columns on which filtering the rows of the node's last child is the same as filtering its own."""
    match plan:
        case nodes.Project() | nodes.Sort() | nodes.Repartition() | nodes.Distinct() | nodes.SubqueryAlias():
            columns = output_ids(plan)
        case nodes.With():
            columns = output_ids(plan.body)
        case nodes.Generate() | nodes.LateralJoin():
            columns = output_ids(plan.child)
        case nodes.Aggregate(grouping_sets=None):
            columns = {column_of(group).id for group in plan.groups}
        case nodes.Window():
            columns = output_ids(plan.child)
            for item in plan.items:
                assert isinstance(item.child, WindowCall)
                columns &= {key.id for key in item.child.partition_by if isinstance(key, Column)}
        case _:
            return set()
    computed = (held for held in plan.expressions if not isinstance(held, Column))
    return columns if all(map(is_deterministic, computed)) else set()


def _rewritten(term: Term, values: Mapping[int, Expression]) -> Term:
    return Term(substitute(term.expression, values), term.origin, term.inferred)
