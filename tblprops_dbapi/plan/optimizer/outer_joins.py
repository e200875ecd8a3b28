"""Outer joins whose NULL-extended rows a filter throws away, and the warning when those were the rows it wanted."""

from __future__ import annotations

from collections.abc import Sequence

from tblprops_dbapi.plan.expressions import Column, Expression, Literal
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.plan.nodes import Filter, Join, Plan, SubqueryAlias, walk_plan
from tblprops_dbapi.plan.optimizer.context import Context
from tblprops_dbapi.plan.optimizer.terms import Term, non_null_columns, operator_of, output_ids, rejected_nulls
from tblprops_dbapi.plan.walks import conjuncts, rewrite
from tblprops_dbapi.quoting import quote_string
from tblprops_dbapi.records import replace

# The sides that each kind of join fills with NULLs.
_PADDED_SIDES = {"INNER": (), "LEFT": ("right",), "RIGHT": ("left",), "FULL": ("left", "right")}
_KIND_THAT_PADS = {sides: kind for kind, sides in _PADDED_SIDES.items()}


def eliminate_outer_join(plan: Plan, context: Context) -> Plan:
    """`a LEFT JOIN b WHERE b.x > 0` is an inner join: no row that has NULLs for `b` gets through."""
    if not (isinstance(plan, Filter) and isinstance(join := plan.child, Join) and _PADDED_SIDES.get(join.kind)):
        return plan
    terms, left = context.terms(plan.condition), output_ids(join.left)
    rejecting: dict[str, Term] = {}
    # The first of the query's own predicates gets the blame, ahead of any that were inferred.
    for term in sorted(terms, key=lambda term: term.inferred):
        for side in rejected_nulls(term.expression, lambda column: "left" if column.id in left else "right"):
            rejecting.setdefault(side, term)
    kind = _KIND_THAT_PADS[tuple(side for side in _PADDED_SIDES[join.kind] if side not in rejecting)]
    for side in _PADDED_SIDES[join.kind]:
        if side in rejecting and (wanting := _test_for_no_match(join, side, terms)):
            predicate, null_test = (_as_written(term.origin, context.analyzed) for term in (rejecting[side], wanting))
            context.warn(_lost_rows_message(join.kind, kind, side, predicate, null_test))
    return plan if kind == join.kind else Filter(replace(join, kind=kind), plan.condition)


def _test_for_no_match(join: Join, side: str, terms: Sequence[Term]) -> Term | None:
    """A term that asks for NULL in a column of `side` that no matched row has NULL in."""
    keys = set() if join.condition is None else non_null_columns(join.condition)
    columns = (join.left if side == "left" else join.right).output
    never_null = {column for column in columns if column in keys or not column.nullable}
    return next((term for term in terms if not term.inferred and _needs_null(term.expression, never_null)), None)


def _needs_null(condition: Expression, columns: set[Column]) -> bool:
    match operator_of(condition):
        case "isnull":
            return condition.children[0] in columns
        case "and":
            return any(_needs_null(operand, columns) for operand in condition.children)
        case "or":
            return all(_needs_null(operand, columns) for operand in condition.children)
        case _:
            return False


def _lost_rows_message(kind: str, new_kind: str, side: str, predicate: str, null_test: str) -> str:
    result = "an inner join" if new_kind == "INNER" else f"a {new_kind} JOIN"
    return (
        f"This {kind} JOIN loses the unmatched rows that {null_test} looks for. Their {side} side is all NULL, so "
        f"{predicate} rejects them, which makes it {result}, and {null_test} holds for no row that matched. "
        f"Move {predicate} into the ON clause or into a subquery on the {side} side, or use LEFT ANTI JOIN."
    )


def _as_written(predicate: Expression, analyzed: Plan) -> str:
    """The predicate's text, with its strings in quotes and each column under the nearest name of its relation."""
    holders = (node for node in walk_plan(analyzed) if isinstance(node, Filter | Join))
    holder = next((node for node in holders if predicate in conjuncts(node.condition)), analyzed)
    relations = [node for node in walk_plan(holder, subqueries=False) if isinstance(node, SubqueryAlias)]

    def spelled(part: Expression) -> Expression | None:
        if isinstance(part, Literal) and isinstance(part.value, str):
            return part.labelled(quote_string(part.value))
        if isinstance(part, Column) and (relation := next((node for node in relations if part in node.output), None)):
            return part.labelled(f"{relation.name.rpartition('.')[2]}.{part.name}")
        return None

    return column_text(rewrite(predicate, spelled))
