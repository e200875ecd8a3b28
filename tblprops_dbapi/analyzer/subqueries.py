"""Resolves subqueries, and ties them to the query around them."""

from __future__ import annotations

from collections.abc import Sequence

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.analyzer import checks
from tblprops_dbapi.analyzer.context import Context, Correlation, analyze, resolve
from tblprops_dbapi.analyzer.scopes import Relation
from tblprops_dbapi.functions import coercion
from tblprops_dbapi.functions.nested.grouping import holds_map
from tblprops_dbapi.plan.expressions import (
    AggregateCall,
    Column,
    Expression,
    GetField,
    OuterValue,
    Subquery,
    alias,
    literal,
    new_id,
)
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.plan.nodes import Aggregate, Filter, OneRow, Plan, Project, walk_plan
from tblprops_dbapi.plan.walks import conjuncts, contains, is_call, is_constant, rewrite, walk
from tblprops_dbapi.records import replace
from tblprops_dbapi.sql.ast import expressions as ast
from tblprops_dbapi.sql.ast import queries as query_ast


def correlated(kind: str, node: query_ast.Relation, context: Context) -> tuple[Subquery, Relation]:
    """The subquery, whose label lists the outer values it uses, and the names of its columns."""
    correlation = Correlation(context)
    relation = analyze(node, replace(context.analyzer, outer=correlation))
    plan = relation.plan if kind == "lateral" else relation.visible_plan
    used = _outer_values(plan, correlation) if correlation.parameters else []
    if any(holds_map(value.type) for value in used):
        _refuse_joins_on_maps(plan, is_projected=kind != "exists")
    parameters = tuple(value.labelled(None) for value in dict.fromkeys(used))
    arguments = tuple(correlation.arguments[parameter] for parameter in parameters)
    label = ", ".join(value.name for value in used)
    origin = context.subquery_origins.setdefault(node, new_id())
    return Subquery(types.BOOLEAN, False, kind, plan, parameters, arguments, origin=origin, label=label), relation


def _outer_values(plan: Plan, correlation: Correlation) -> list[OuterValue]:
    used = []
    for node in walk_plan(plan, subqueries=False):
        for part in (part for held in node.expressions for part in walk(held)):
            if isinstance(part, OuterValue) and part in correlation.arguments:
                if not isinstance(node, Filter) and contains(correlation.arguments[part], AggregateCall):
                    checks.refuse_outer_values([part], "an aggregate outside WHERE and HAVING")
                used.append(part)
    return used


def _refuse_joins_on_maps(plan: Plan, *, is_projected: bool, is_aggregated: bool = False) -> None:
    """Spark runs a subquery as a join on the outer values that it cannot move out of it, and cannot join on a map."""
    if isinstance(plan, Filter):
        staying = [term for term in conjuncts(plan.condition) if is_aggregated and not _is_join_key(term)]
    else:
        staying = list(plan.expressions) if is_projected and _reads_table(plan) else []
    if any(map(_uses_whole_outer_map, staying)):
        message = "A subquery can use a map of the outer query here only by a constant key."
        raise checks.unsupported_subquery("UNSUPPORTED_CORRELATED_REFERENCE_DATA_TYPE", message)
    is_aggregated |= isinstance(plan, Aggregate)
    for child in plan.children:
        _refuse_joins_on_maps(child, is_projected=is_projected or is_aggregated, is_aggregated=is_aggregated)


def _reads_table(plan: Plan) -> bool:
    return any(not node.children and not isinstance(node, OneRow) for node in walk_plan(plan))


def _is_join_key(term: Expression) -> bool:
    is_equality = is_call(term, "=") or is_call(term, "<=>")
    return is_equality and not any(contains(side, OuterValue) and contains(side, Column) for side in term.children)


def _uses_whole_outer_map(expression: Expression) -> bool:
    is_extraction = isinstance(expression, GetField) or is_call(expression, "subscript")
    if is_extraction and not contains(expression, Column) and not holds_map(expression.type):
        return False
    if isinstance(expression, OuterValue):
        return holds_map(expression.type)
    return any(map(_uses_whole_outer_map, expression.children))


def move_outward(call: AggregateCall, context: Context) -> Expression:
    """An aggregate of the outer query's columns alone belongs to the outer query."""
    outer = context.analyzer.outer
    if outer is None or not contains(call, OuterValue):
        return call
    if contains(call, Column):
        message = f"{column_text(call)} mixes the outer query's columns with the subquery's."
        raise checks.unsupported_subquery("AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_REFERENCES", message)
    moved = rewrite(call, lambda part: outer.arguments.get(part) if isinstance(part, OuterValue) else None)
    return outer.parameter_for(moved, column_text(moved))


@resolve.register(ast.ScalarSubquery)
def resolve_scalar_subquery(node: ast.ScalarSubquery, context: Context) -> Expression:
    subquery, _ = correlated("scalar", node.query, context)
    if len(columns := subquery.plan.output) != 1:
        condition = "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN"
        raise errors.spark_error(condition, f"A scalar subquery has one column, not {len(columns)}.")
    if not subquery.plan.is_deterministic and not _reads_table(subquery.plan):
        # Spark draws it once or for each row, by whether its optimizer can take the subquery for an expression.
        raise errors.not_supported("A random value in a scalar subquery that reads no table")
    return replace(subquery, type=columns[0].type, nullable=True, label=f"scalarsubquery({subquery.label})")


@resolve.register(ast.Exists)
def resolve_exists(node: ast.Exists, context: Context) -> Expression:
    subquery, _ = correlated("exists", node.query, context)
    return subquery.labelled(f"exists({subquery.label})")


@resolve.register(ast.InSubquery)
def resolve_in_subquery(node: ast.InSubquery, context: Context) -> Expression:
    values = [resolve(item, context) for item in _compared_items(node.value)]
    subquery, _ = correlated("in", node.query, context)
    columns, binder = subquery.plan.output, context.binder
    if len(values) != len(columns):
        message = f"IN has {len(values)} values on its left, and its subquery has {len(columns)} columns."
        raise errors.datatype_mismatch("IN_SUBQUERY_LENGTH_MISMATCH", message)
    left, right = [], []
    for value, column in zip(values, columns, strict=True):
        given = [value.type] if coercion.same_structure(value.type, column.type) else [value.type, column.type]
        if (shared := coercion.wider_type(given, binder.settings)) is None:
            raise errors.datatype_mismatch(
                "IN_SUBQUERY_DATA_TYPE_MISMATCH", f"IN cannot compare {value.type} with {column.type}."
            )
        if not types.is_orderable(shared):
            raise errors.datatype_mismatch("INVALID_ORDERING_TYPE", f"IN cannot compare values of type {shared}.")
        left.append(binder.cast(value, shared))
        right.append(alias(column if len(given) == 1 else binder.cast(column, shared), column.name))
    label = f"({_compared_text(node.value, values)} IN (listquery({subquery.label})))"
    is_null = len(left) == 1 and is_constant(left[0]) and binder.evaluate(left[0]) is None
    if is_null and binder.settings.flag("spark.sql.legacy.nullInEmptyListBehavior", not binder.settings.ansi):
        return literal(None, types.BOOLEAN).labelled(label)
    return replace(
        subquery,
        unknown=None if is_null else False,
        plan=Project(subquery.plan, tuple(right)),
        values=tuple(left),
        nullable=any(side.nullable for side in (*left, *right)),
        label=label,
    )


def _compared_items(node: ast.Expression) -> tuple[ast.Expression, ...]:
    """`(a, b)` and `struct(a, b)` are compared with the subquery's columns one by one."""
    if isinstance(node, ast.FunctionCall) and [part.lower() for part in node.name] == ["struct"] and node.arguments:
        return node.arguments
    return node.items if isinstance(node, ast.Row) else (node,)


def _compared_text(node: ast.Expression, values: Sequence[Expression]) -> str:
    if len(values) == 1:
        return column_text(values[0])
    members = []
    for position, value in enumerate(values):
        is_named = isinstance(value, Column) or not isinstance(node, ast.Row)
        members.append(f"'{column_text(value) if is_named else f'_{position}'}', {column_text(value)}")
    return f"named_struct({', '.join(members)})"


def negated(condition: Expression) -> Expression:
    """The operand of a NOT. Spark runs IN and NOT IN as joins, so both are false where SQL would say unknown."""
    if isinstance(condition, Subquery) and condition.kind == "in" and condition.unknown is not None:
        return replace(condition, unknown=not condition.unknown)
    if any(is_call(condition, name) for name in ("and", "or", "not")) and contains(condition, Subquery):
        return condition.with_children([negated(term) for term in condition.children])
    return condition
