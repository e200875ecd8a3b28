"""Resolves function calls: their arguments, lambdas and clauses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.analyzer import checks
from tblprops_dbapi.analyzer.context import Context, resolve
from tblprops_dbapi.analyzer.expressions import named_struct, resolve_all, struct_members
from tblprops_dbapi.analyzer.relations import TABLE_FUNCTIONS
from tblprops_dbapi.analyzer.scopes import Match
from tblprops_dbapi.analyzer.subqueries import move_outward
from tblprops_dbapi.analyzer.windows import resolve_sort_item, resolve_window
from tblprops_dbapi.functions.binder import require_arity, unexpected_input, wrong_argument_count
from tblprops_dbapi.functions.registry import Function, declared_functions, find_function, spark_function_names
from tblprops_dbapi.functions.signatures import LAMBDA
from tblprops_dbapi.plan.expressions import (
    AggregateCall,
    Call,
    Expression,
    Grouping,
    Kind,
    Lambda,
    LambdaVariable,
    Subquery,
    WindowCall,
)
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.plan.walks import contains, is_deterministic, walk
from tblprops_dbapi.records import replace
from tblprops_dbapi.sql.ast import Name
from tblprops_dbapi.sql.ast import expressions as ast

E = TypeVar("E", bound=Expression)
# DuckDB's time to bind a lambda doubles with each one around it, and cannot be cancelled.
MAX_LAMBDA_NESTING = 10
_BUILTIN_QUALIFIERS = ((), ("builtin",), ("system", "builtin"))


@resolve.register(ast.FunctionCall)
def resolve_call(node: ast.FunctionCall, context: Context) -> Expression:
    try:
        return _resolve_call(node, context)
    except errors.ProgrammingError as error:
        raise error.at(context.analyzer.text, node.offset) from None


def _resolve_call(node: ast.FunctionCall, context: Context) -> Expression:
    name = node.name[-1].lower()
    if node.name[:-1] == () and name in ("struct", "grouping", "grouping_id"):
        _refuse_clauses(node, frozenset())
        return _resolve_struct(node, context) if name == "struct" else _resolve_grouping(name, node, context)
    function = require_function(node.name)
    if function.kind in (Kind.AGGREGATE, Kind.WINDOW):
        return _resolve_aggregate(function, name, node, context)
    _refuse_clauses(node, frozenset())
    call = context.binder.bind(function, name, _arguments(function, name, node, context))
    if node.over is not None:
        raise errors.spark_error("UNSUPPORTED_EXPR_FOR_WINDOW", f"{name} is not an aggregate or a window function.")
    if function.takes_file:
        if context.file_column is None:
            raise errors.not_supported(f"{name}() outside the clauses of a SELECT")
        if (uri := context.file_column()) is not None:
            assert isinstance(call, Call)
            return call.with_arguments([uri])
    return replace(call, folds_late=True) if function.folds_late else call


def require_function(name: Name) -> Function:
    own = name[-1].lower()
    if tuple(map(str.lower, name[:-1])) in _BUILTIN_QUALIFIERS:
        if (function := find_function(own)) is not None and not function.internal:
            return function
        if own in TABLE_FUNCTIONS:
            raise errors.spark_error("NOT_A_SCALAR_FUNCTION", f"{own} gives a table, so it belongs in FROM.")
        if own in spark_function_names():
            raise errors.not_supported(f"The function {own}")
    nearest = errors.suggestion(own, declared_functions())
    raise errors.spark_error("UNRESOLVED_ROUTINE", f"There is no function `{'.'.join(name)}`.{nearest}")


def _refuse_clauses(node: ast.FunctionCall, allowed: frozenset[str]) -> None:
    if not (node.distinct or node.within_group or node.filter or node.ignore_nulls is not None):
        return
    given = {
        "distinct": node.distinct,
        "within group": bool(node.within_group),
        "filter": node.filter is not None,
        "ignore nulls": node.ignore_nulls is not None,
    }
    for clause, is_given in given.items():
        if is_given and clause not in allowed:
            message = f"{node.name[-1]} does not take {clause.upper()}."
            raise errors.spark_error("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", message)


def _resolve_struct(node: ast.FunctionCall, context: Context) -> Expression:
    members = struct_members(node.arguments, context)
    label = f"struct({', '.join(column_text(value) for _, value in members)})"
    return named_struct(members, context.binder).labelled(label)


def _resolve_grouping(name: str, node: ast.FunctionCall, context: Context) -> Expression:
    if name == "grouping" and len(node.arguments) != 1:
        raise wrong_argument_count(name, "1", len(node.arguments))
    columns = tuple(resolve(argument, _inside_aggregate(context)) for argument in node.arguments)
    return Grouping(types.TINYINT if name == "grouping" else types.BIGINT, False, name, columns)


def _inside_aggregate(context: Context) -> Context:
    return context if context.in_aggregate is None else replace(context, lookups=context.in_aggregate)


def _resolve_aggregate(function: Function, name: str, node: ast.FunctionCall, context: Context) -> Expression:
    is_aggregate = function.kind is Kind.AGGREGATE
    _refuse_clauses(node, function.clauses | {"filter"} if is_aggregate else function.clauses - {"distinct"})
    inner = context if node.over is not None else _inside_aggregate(context)
    clauses: dict[str, Any] = {
        "distinct": node.distinct,
        "ignore_nulls": "ignores nulls by default" in function.clauses
        if node.ignore_nulls is None
        else node.ignore_nulls,
        "order": tuple(resolve_sort_item(item, inner) for item in node.within_group),
        "filter": None if node.filter is None else _resolve_filter(node.filter, inner),
    }
    if name == "count" and len(node.arguments) == 1 and isinstance(star := node.arguments[0], ast.Star):
        is_allowed = context.binder.settings.flag("spark.sql.legacy.allowStarWithSingleTableIdentifierInCount")
        if star.qualifier and context.scope.under(star.qualifier) and not is_allowed:
            raise errors.spark_error(
                "INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT", "Write count(*), or list columns."
            )
        if star == ast.Star() and not node.distinct:
            node = replace(node, arguments=(ast.Literal(1, types.INT),))
    # Spark makes the call anew for IGNORE or RESPECT NULLS, and then forgets which alias it was called by.
    called = name if node.ignore_nulls is None else function.name
    call = context.binder.bind(function, called, _arguments(function, name, node, inner), **clauses)
    assert isinstance(call, AggregateCall)
    if node.over is not None:
        return _outside_lambdas(resolve_window(call, function, node.over, context), name, context)
    if not is_aggregate:
        raise errors.spark_error("WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", f"{name} needs an OVER clause.")
    _check_aggregate_arguments(call)
    return move_outward(_outside_lambdas(call, name, context), context)


def _outside_lambdas(call: E, name: str, context: Context) -> E:
    """An aggregate or a window is computed before any lambda around it is called."""
    for part in walk(call) if context.lambda_parameters else ():
        if isinstance(part, LambdaVariable) and part.id < context.lambda_parameters:
            raise errors.spark_error(None, f"{name} is over rows, so it cannot use the lambda's `{part.name}`.")
    return call


def _check_aggregate_arguments(call: Call) -> None:
    for argument in call.children:
        if contains(argument, AggregateCall):
            raise errors.spark_error("NESTED_AGGREGATE_FUNCTION", f"{call.name} has another aggregate inside it.")
        if contains(argument, WindowCall):
            raise errors.spark_error(None, f"{call.name} has a window function inside it. Use a subquery.")
        if not is_deterministic(argument):
            message = f"{call.name} has a random value inside it. Compute that in a subquery."
            raise errors.spark_error("AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION", message)


def _resolve_filter(node: ast.Expression, context: Context) -> Expression:
    condition = resolve(node, context)
    faults = (
        ("NON_DETERMINISTIC", "is random", not is_deterministic(condition)),
        ("NOT_BOOLEAN", "is not BOOLEAN", condition.type is not types.BOOLEAN),
        ("CONTAINS_AGGREGATE", "has an aggregate in it", contains(condition, AggregateCall)),
        ("CONTAINS_WINDOW_FUNCTION", "has a window function in it", contains(condition, WindowCall)),
    )
    for detail, fault, is_found in faults:
        if is_found:
            raise errors.spark_error(f"INVALID_AGGREGATE_FILTER.{detail}", f"The FILTER condition {fault}.")
    return condition


def _arguments(function: Function, name: str, node: ast.FunctionCall, context: Context) -> list[Expression]:
    if any(isinstance(argument, ast.NamedArgument) for argument in node.arguments):
        return _named_arguments(function, name, node.arguments, context)
    if function.lambda_parameters is not None:
        return _higher_order_arguments(function, name, node.arguments, context)
    return resolve_all(node.arguments, context)


def _named_arguments(
    function: Function, name: str, nodes: Sequence[ast.Expression], context: Context
) -> list[Expression]:
    names = [parameter.lower() for parameter in function.parameter_names]
    if not names:
        raise errors.spark_error("NAMED_PARAMETERS_NOT_SUPPORTED", f"{name} takes its arguments by position.")
    given: dict[int, Expression] = {}
    for position, node in enumerate(nodes):
        if isinstance(node, ast.NamedArgument):
            if node.name.lower() not in names:
                message = (
                    f"{name} has no parameter `{node.name}`.{errors.suggestion(node.name, function.parameter_names)}"
                )
                raise errors.spark_error("UNRECOGNIZED_PARAMETER_NAME", message)
            position, node = names.index(node.name.lower()), node.value
        elif position and isinstance(nodes[position - 1], ast.NamedArgument):
            raise errors.spark_error(
                "UNEXPECTED_POSITIONAL_ARGUMENT", f"{name} has a positional argument after a named one."
            )
        if position in given:
            raise errors.spark_error(
                "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", f"{name} is given `{names[position]}` twice."
            )
        given[position] = resolve(node, context)
    values = dict(enumerate(function.defaults, len(function.takes) - len(function.defaults))) | given
    for position in range(max(max(values) + 1, len(function.takes) - function.optional)):
        if position not in values:
            raise errors.spark_error("REQUIRED_PARAMETER_NOT_FOUND", f"{name} needs a value for `{names[position]}`.")
    return [values[position] for position in sorted(values)]


def _higher_order_arguments(
    function: Function, name: str, nodes: Sequence[ast.Expression], context: Context
) -> list[Expression]:
    """A lambda's parameters take their types from the arguments before it."""
    assert function.lambda_parameters is not None
    require_arity(function, name, len(nodes))
    arguments: list[Expression] = []
    for position, (node, expected) in enumerate(zip(nodes, function.takes, strict=False)):
        if expected is not LAMBDA:
            if isinstance(node, ast.Lambda):
                raise unexpected_input(name, position, expected, types.VOID)
            arguments.append(context.binder.coerce_argument(function, name, position, resolve(node, context)))
            continue
        # A plain expression stands for a lambda that ignores its parameters.
        names, body = (node.parameters, node.body) if isinstance(node, ast.Lambda) else (None, node)
        parameters = function.lambda_parameters(arguments, 1 if names is None else len(names), context.binder)
        if names is not None and len(names) != len(parameters):
            message = f"The lambda of {name} takes {len(parameters)} parameters, not {len(names)}."
            raise errors.spark_error("INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH", message)
        spelled = names or ("",) * len(parameters)
        # Numbering them by place makes lambdas that are written alike equal, as GROUP BY needs.
        numbered = enumerate(zip(parameters, spelled, strict=True), context.lambda_parameters)
        variables = tuple(LambdaVariable(*typing, own, number) for number, (typing, own) in numbered)
        arguments.append(_resolve_lambda(variables if names else (), variables, body, context))
    if any(contains(argument, Subquery) for argument in arguments):
        raise checks.unsupported_subquery("HIGHER_ORDER_FUNCTION", f"The arguments of {name} cannot hold a subquery.")
    return arguments


def _resolve_lambda(
    named: tuple[LambdaVariable, ...], variables: tuple[LambdaVariable, ...], node: ast.Expression, context: Context
) -> Lambda:
    by_name = {variable.name.lower(): variable for variable in named}
    if len(by_name) < len(named):
        raise errors.spark_error(
            "INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES", "A lambda names a parameter twice."
        )

    def find_parameter(name: Name) -> Match | None:
        variable = by_name.get(name[0].lower())
        return None if variable is None else Match(variable, name[1:])

    if context.lambdas == MAX_LAMBDA_NESTING:
        raise errors.limit_exceeded("The nesting of lambdas", MAX_LAMBDA_NESTING)
    lookups, in_scope = (find_parameter, *context.lookups), context.lambda_parameters + len(variables)
    body = resolve(node, replace(context, lookups=lookups, lambdas=context.lambdas + 1, lambda_parameters=in_scope))
    return Lambda(body.type, body.nullable, body, variables)


@resolve.register(ast.NamedArgument)
def refuse_named_argument(node: ast.NamedArgument, context: Context) -> Expression:
    raise errors.spark_error("NAMED_PARAMETERS_NOT_SUPPORTED", f"The argument `{node.name}` cannot be named here.")
