"""Joins."""

from __future__ import annotations

from collections.abc import Sequence

from tblprops_dbapi import errors
from tblprops_dbapi.analyzer import checks
from tblprops_dbapi.analyzer.context import Analyzer, analyze, resolve
from tblprops_dbapi.analyzer.scopes import Entry, Relation, Scope
from tblprops_dbapi.analyzer.subqueries import correlated
from tblprops_dbapi.functions.padding import comparison
from tblprops_dbapi.plan.expressions import Alias, Column, Expression, Subquery, alias
from tblprops_dbapi.plan.nodes import (
    Filter,
    Generate,
    Join,
    LateralJoin,
    LocalRelation,
    OneRow,
    Plan,
    Project,
    SubqueryAlias,
)
from tblprops_dbapi.plan.optimizer.pushdown import ON_FILTERS_LEFT, ON_FILTERS_RIGHT
from tblprops_dbapi.plan.walks import columns_in, conjuncts, contains, is_constant, is_deterministic, rewrite, walk
from tblprops_dbapi.records import replace
from tblprops_dbapi.sql.ast import queries as query_ast


@analyze.register(query_ast.Join)
def analyze_join(node: query_ast.Join, analyzer: Analyzer) -> Relation:
    left = analyze(node.left, analyzer)
    if node.lateral:
        return _join_laterally(node, left, analyzer)
    right = analyze(node.right, analyzer)
    if node.natural:
        theirs = {column.name.lower() for column in right.scope.visible}
        shared = [column.name.lower() for column in left.scope.visible if column.name.lower() in theirs]
        return _join_using(left, right, node.kind, list(dict.fromkeys(shared)), analyzer)
    if node.using:
        return _join_using(left, right, node.kind, node.using, analyzer)
    plan = Join(left.plan, right.plan, node.kind, _condition(node, left, right, analyzer))
    scope = left.scope if node.kind in ("SEMI", "ANTI") else left.scope + right.scope
    return Relation(plan, scope if node.kind in ("INNER", "CROSS") else scope.over(plan))


def _join_laterally(node: query_ast.Join, left: Relation, analyzer: Analyzer) -> Relation:
    subquery, right = correlated("lateral", node.right, analyzer.context(left.scope))
    # An aggregate of outer values alone would be the outer query's, which has not grouped its rows yet.
    for argument in subquery.arguments:
        checks.require_per_row(argument, "WHERE")
    if not subquery.plan.is_deterministic:
        raise checks.unsupported_subquery(
            "NON_DETERMINISTIC_LATERAL_SUBQUERIES", "A LATERAL subquery cannot be random."
        )
    if node.kind == "LEFT" and node.condition is None and _only_generates(subquery.plan):
        message = (
            "With no ON, Spark's LEFT JOIN LATERAL of a generator drops the rows that generate nothing. "
            "Add ON true to keep them, or leave out LEFT."
        )
        raise errors.NotSupportedError(message, sqlstate="0A000")
    plan = LateralJoin(left.plan, subquery, node.kind, _condition(node, left, right, analyzer))
    return Relation(plan, (left.scope + right.scope).over(plan))


def _only_generates(plan: Plan) -> bool:
    """Whether it is a generator with no FROM that may give no rows. Spark inlines one, and forgets the join's kind."""
    steps = []
    while isinstance(plan, Project | SubqueryAlias | Generate):
        steps.append(plan)
        plan = plan.child
    return isinstance(plan, OneRow) and any(isinstance(step, Generate) and not step.outer for step in steps)


def _condition(node: query_ast.Join, left: Relation, right: Relation, analyzer: Analyzer) -> Expression | None:
    if node.condition is None:
        return None
    condition = checks.require_per_row(resolve(node.condition, analyzer.context(left.scope + right.scope)), "ON")
    if not is_deterministic(condition):
        raise errors.spark_error("INVALID_NON_DETERMINISTIC_EXPRESSIONS", "A join's condition cannot be random.")
    condition = checks.require_condition(condition, "ON")
    checks.refuse_correlated_scalars(condition, "ON")
    return (
        _with_subqueries_placed(condition, node.kind, left.plan, right.plan)
        if contains(condition, Subquery)
        else condition
    )


def _with_subqueries_placed(condition: Expression, kind: str, left: Plan, right: Plan) -> Expression:
    """Spark joins each IN or EXISTS to one side. An IN that reads neither stays in the condition, and can be NULL."""
    varying = [set(side.output) - _constant_columns(side) for side in (left, right)]

    def sides_read(expression: Expression) -> list[bool]:
        return [not side.isdisjoint(columns_in(expression)) for side in varying]

    staying = set()
    for term in conjuncts(condition):
        reads_left, reads_right = sides_read(term)
        filters_a_side = (not reads_left and kind in ON_FILTERS_RIGHT) if reads_right else kind in ON_FILTERS_LEFT
        for part in walk(term):
            if not isinstance(part, Subquery) or part.kind == "scalar":
                continue
            if all(sides_read(part)):
                message = "A subquery in a join's condition cannot refer to both sides."
                raise checks.unsupported_subquery("UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION", message)
            if not filters_a_side and not any(sides_read(part)):
                staying.add(part)
    return rewrite(
        condition, lambda part: replace(part, unknown=None) if isinstance(part, Subquery) and part in staying else None
    )


def _constant_columns(plan: Plan) -> set[Column]:
    """Those that Spark replaces by their constants. It has computed a projection of VALUES before it looks for them."""
    aliases: list[Alias] = []
    while isinstance(plan, Project | SubqueryAlias | Filter):
        aliases += (item for item in plan.expressions if isinstance(item, Alias))
        plan = plan.child
    constants: set[Column] = set()
    for item in reversed(aliases):
        if item.child in constants or is_constant(item):
            constants.add(item.column)
    return set() if isinstance(plan, LocalRelation) else constants


def _join_using(left: Relation, right: Relation, kind: str, names: Sequence[str], analyzer: Analyzer) -> Relation:
    """The keys come first and once. Each side's own key can still be reached by its qualified name."""
    binder = analyzer.binder
    pairs = [(_key(name, left, "left"), _key(name, right, "right")) for name in names]
    equalities = [comparison("=", pair, binder) for pair in pairs]
    condition = binder.call("and", *equalities) if len(equalities) > 1 else next(iter(equalities), None)
    join = Join(left.plan, right.plan, kind, condition)
    scope = (left.scope if kind in ("SEMI", "ANTI") else left.scope + right.scope).over(join)
    entry_of = {entry.column: entry for entry in reversed(scope.entries)}
    if kind == "FULL":
        merged = [
            alias(binder.call("coalesce", *(entry_of[key].column for key in pair)), pair[0].name) for pair in pairs
        ]
        plan: Join | Project = Project(join, (*join.output, *merged))
        keys = [Entry(item.column) for item in merged]
    else:
        plan, keys = join, [entry_of[pair[kind == "RIGHT"]] for pair in pairs]
    used = {key for pair in pairs for key in pair}
    listed = set(keys)
    others = (
        entry._replace(hidden=entry.hidden or entry.column in used) for entry in scope.entries if entry not in listed
    )
    return Relation(plan, Scope((*keys, *others)))


def _key(name: str, side: Relation, which: str) -> Column:
    """The first column of that name: Spark does not call a second one ambiguous here."""
    found = next((entry.column for entry in side.scope.named(name) if not entry.hidden), None)
    if found is None:
        nearest = errors.suggestion(name, (column.name for column in side.scope.visible))
        raise errors.spark_error(
            "UNRESOLVED_USING_COLUMN_FOR_JOIN", f"The join's {which} side has no `{name}`.{nearest}"
        )
    return found
