"""Keeps the errors that Spark raises over VALUES.

Over a table, Spark and DuckDB both replace a call that has a constant NULL argument by NULL, so its other arguments
cannot fail. Over VALUES, Spark has evaluated them by then.
"""

from __future__ import annotations

from tblprops_dbapi.functions.fragments import Sql, constant, joined, sql
from tblprops_dbapi.functions.registry import Function
from tblprops_dbapi.plan import nodes
from tblprops_dbapi.plan.expressions import Call, Expression, Kind, Literal, Variable
from tblprops_dbapi.plan.walks import is_constant, rewrite
from tblprops_dbapi.records import replace

# Spark evaluates no more of an operator's operands once one is NULL. These begin with their divisor.
_DIVISIONS = ("number /", "number div", "number %")


def with_failures_kept(plan: nodes.Plan) -> nodes.Plan:
    """The node, changed only if it selects or filters rows of VALUES, and has a constant that may be NULL."""
    source = plan
    while isinstance(source, nodes.Project | nodes.Filter | nodes.Limit | nodes.SubqueryAlias):
        source = source.child
    if source is plan or not isinstance(source, nodes.LocalRelation) or plan.subqueries:
        return plan
    if not any(part.nullable and is_constant(part) for part in plan.parts):
        return plan
    return plan.map_expressions(lambda expression: rewrite(expression, _kept))


def _kept(call: Expression) -> Expression | None:
    if not isinstance(call, Call) or not call.function.strict:
        return None
    arguments = [rewrite(argument, _kept) for argument in call.arguments]
    for position, argument in enumerate(arguments):
        if isinstance(argument, Literal) and argument.value is None:
            if not call.function.name.isidentifier():
                arguments = arguments[position:] if call.function.name in _DIVISIONS else arguments[: position + 1]
            return replace(call, function=_NULL_AFTER, arguments=tuple(arguments))
    computed = [position for position, argument in enumerate(arguments) if not isinstance(argument, Literal | Variable)]
    for position in computed if len(computed) > 1 else ():
        argument = arguments[position]
        arguments[position] = replace(call, function=_UNFOLDED, arguments=(argument,), type=argument.type)
    return call.with_arguments(arguments)


def _null_after(call: Call, *values: Sql) -> Sql:
    tests = joined(sql("{value} IS NULL", value=value) for value in values)
    return sql("CASE WHEN len([{tests}]) = 0 THEN {null} END", tests=tests, null=constant(None, call.type))


def _unfolded(value: Sql) -> Sql:
    return sql("list_extract([{value}], CAST(random() < 1 AS INTEGER))", value=value)


_NULL_AFTER = Function("null after", Kind.SCALAR, _null_after)
_UNFOLDED = Function("unfolded", Kind.SCALAR, _unfolded, deterministic=False)
