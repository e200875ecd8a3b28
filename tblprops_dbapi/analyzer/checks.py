"""Where aggregates, windows, generators and subqueries may stand."""

from __future__ import annotations

from collections.abc import Iterable

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.functions.nested.grouping import holds_map
from tblprops_dbapi.plan.expressions import (
    AggregateCall,
    Call,
    Expression,
    Grouping,
    Kind,
    OuterValue,
    SortOrder,
    Subquery,
    WindowCall,
)
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.plan.walks import contains, walk


def is_generator(expression: Expression) -> bool:
    return isinstance(expression, Call) and expression.function.kind is Kind.GENERATOR


def require_per_row(expression: Expression, clause: str) -> Expression:
    """An expression of one row's values, with no aggregate, window or generator in it."""
    for part in walk(expression):
        if isinstance(part, WindowCall):
            raise window_not_allowed(clause)
        if isinstance(part, Grouping):
            raise grouping_not_allowed()
        if isinstance(part, AggregateCall):
            condition = "INVALID_WHERE_CONDITION" if clause == "WHERE" else "UNSUPPORTED_EXPR_FOR_OPERATOR"
            raise errors.spark_error(condition, f"The aggregate {column_text(part)} cannot stand in {clause}.")
        if is_generator(part):
            raise generator_not_allowed(part, f"in {clause}")
    return expression


def refuse_aggregates_of_aggregates(expression: Expression) -> None:
    """An alias can hide the inner one until it has been inlined, as in `SELECT sum(n) AS s ... ORDER BY max(s)`."""
    for part in walk(expression):
        if isinstance(part, AggregateCall) and any(contains(child, AggregateCall) for child in part.children):
            raise errors.spark_error("NESTED_AGGREGATE_FUNCTION", f"{part.name} cannot take another aggregate's alias.")


def window_not_allowed(clause: str) -> errors.DatabaseError:
    condition = (
        "WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE" if clause in ("WHERE", "HAVING") else "UNSUPPORTED_EXPR_FOR_OPERATOR"
    )
    return errors.spark_error(condition, f"A window function cannot stand in {clause}.")


def grouping_not_allowed() -> errors.DatabaseError:
    return errors.spark_error("UNSUPPORTED_GROUPING_EXPRESSION", "grouping needs GROUPING SETS, ROLLUP or CUBE.")


def generator_not_allowed(generator: Expression, place: str) -> errors.DatabaseError:
    return errors.spark_error(
        "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS", f"{column_text(generator)} cannot stand {place}."
    )


def refuse_nested_generators(expressions: Iterable[Expression]) -> None:
    for expression in expressions:
        for part in filter(is_generator, walk(expression)):
            raise generator_not_allowed(part, "inside another expression")


def require_condition(condition: Expression, clause: str) -> Expression:
    if condition.type is not types.BOOLEAN:
        message = f"The {clause} condition is {condition.type.sql}, not BOOLEAN."
        if clause == "ON":
            raise errors.spark_error("JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE", message)
        raise errors.datatype_mismatch("FILTER_NOT_BOOLEAN", message)
    return condition


def require_orderable(order: SortOrder) -> SortOrder:
    if not types.is_orderable(order.type):
        raise errors.datatype_mismatch("INVALID_ORDERING_TYPE", f"Values of type {order.type.sql} have no order.")
    return order


def unsupported_subquery(detail: str, message: str) -> errors.DatabaseError:
    return errors.spark_error(f"UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.{detail}", message)


def refuse_outer_values(expressions: Iterable[Expression], place: str) -> None:
    if any(contains(expression, OuterValue) for expression in expressions):
        raise unsupported_subquery(
            "CORRELATED_REFERENCE", f"A subquery cannot use the outer query's columns in {place}."
        )


def require_sort_key(key: Expression) -> None:
    """Spark sorts by no subquery but an uncorrelated scalar one."""
    refuse_outer_values([key], "ORDER BY")
    refuse_nested_generators([key])
    for part in walk(key):
        if isinstance(part, Subquery) and part.kind != "scalar":
            raise unsupported_subquery(
                "UNSUPPORTED_IN_EXISTS_SUBQUERY", "IN and EXISTS subqueries cannot stand in ORDER BY."
            )
    refuse_correlated_scalars(key, "ORDER BY")


def refuse_correlated_scalars(expression: Expression, clause: str) -> None:
    if any(isinstance(part, Subquery) and part.kind == "scalar" and part.arguments for part in walk(expression)):
        message = f"{clause} takes no correlated scalar subquery."
        raise unsupported_subquery("UNSUPPORTED_CORRELATED_SCALAR_SUBQUERY", message)


def refuse_maps(columns: Iterable[Expression], operation: str) -> None:
    for column in columns:
        if holds_map(column.type):
            message = f"{operation} cannot compare {column_text(column)}, which holds a map."
            raise errors.spark_error("UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE", message)


def refuse_ungrouped_subqueries(item: Expression) -> None:
    """`item` is over an aggregation's output. Spark computes it there, unless it waits for a window."""
    is_correlated = (isinstance(part, Subquery) and part.kind == "scalar" and part.arguments for part in walk(item))
    if any(is_correlated) and not contains(item, WindowCall):
        message = "Beside aggregates, a correlated scalar subquery must be grouped by, or inside one such as `first`."
        raise errors.spark_error("SCALAR_SUBQUERY_IS_IN_GROUP_BY_OR_AGGREGATE_FUNCTION", message)
