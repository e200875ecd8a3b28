"""Comparisons, logic and tests for NULL."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import islice

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.datatypes import BIGINT, BOOLEAN, DOUBLE, FLOAT, STRING, VOID, DataType, DecimalType
from tblprops_dbapi.functions import coercion, integers
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.cast_lowering import lower_cast
from tblprops_dbapi.functions.fragments import NULL, Sql, apply, infix, joined, sql
from tblprops_dbapi.functions.guards import can_raise, let_all
from tblprops_dbapi.functions.ordering import order_key, require_orderable
from tblprops_dbapi.functions.padding import comparison
from tblprops_dbapi.functions.registry import Declaration, rewrite, scalar
from tblprops_dbapi.functions.signatures import ANY, Notation, always, as_infix, as_name, exactly, never, one_of
from tblprops_dbapi.plan.expressions import Call, Expression, Literal, literal
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.plan.walks import is_deterministic, walk
from tblprops_dbapi.settings import Settings

_MOST_REPEATED_PARTS = 40
_MOST_CONNECTED = 200
_EQUALITIES = {"=": "=", "<=>": "IS NOT DISTINCT FROM"}


def compared_as(symbol: str, left: DataType, right: DataType, settings: Settings) -> DataType:
    """The type that both sides of a comparison are brought to."""
    common = coercion.operand_type(left, right, settings)
    if common is None and coercion.same_structure(left, right):
        common = left
    if common is None and symbol in _EQUALITIES and not settings.ansi and BOOLEAN in (left, right):
        common = next(filter(types.is_numeric, (left, right)), None)
    if common is None:
        raise coercion.unfit_operands(symbol, left, right)
    require_orderable(common, symbol)
    return common


def _comparable(call: Call, binder: Binder) -> Call:
    left, right = call.arguments
    symbol = call.function.name
    if symbol == "=" and not call.settings.ansi:
        call = call.labelled(_as_condition(left, right) or _as_condition(right, left))
    if symbol not in _EQUALITIES:
        left, right = _bound_for(left, right, symbol in (">", "<=")), _bound_for(right, left, symbol in ("<", ">="))
    left, right = beside_decimal(left, right, binder), beside_decimal(right, left, binder)
    common = compared_as(symbol, left.type, right.type, call.settings)
    return call.with_arguments((binder.cast(left, common), binder.cast(right, common)))


def _as_condition(condition: Expression, number: Expression) -> str | None:
    """Spark names `condition = 1` and `condition = 0` after the conditions that they come to."""
    if condition.type is not BOOLEAN or not types.is_numeric(number.type) or not isinstance(number, Literal):
        return None
    return {1: column_text(condition), 0: f"(NOT {column_text(condition)})"}.get(number.value)


def _bound_for(operand: Expression, other: Expression, rounds_up: bool) -> Expression:
    """A decimal literal that bounds an integer, as the integer that bounds it in the same way."""
    is_written_out = isinstance(operand.type, DecimalType) and operand.label is None
    if is_written_out and isinstance(operand, Literal) and operand.value is not None and types.is_integral(other.type):
        bound = math.ceil(operand.value) if rounds_up else math.floor(operand.value)
        if bound in integers.value_range(BIGINT):
            return literal(bound, BIGINT)
    return operand


def beside_decimal(operand: Expression, other: Expression, binder: Binder) -> Expression:
    if isinstance(other.type, DecimalType) and types.is_integral(operand.type):
        return binder.cast(operand, coercion.decimal_for(operand))
    return operand


def compare(symbol: str, left: Sql, right: Sql) -> Sql:
    """`left symbol right`, for two values of one type."""
    if symbol in _EQUALITIES:
        return infix(_EQUALITIES[symbol], (left, right))
    return infix(symbol, (order_key(left), order_key(right)))


def coerce_and_compare(call: Call, symbol: str, left: Sql, right: Sql) -> Sql:
    common = compared_as(symbol, left.type, right.type, call.settings)
    return compare(symbol, *(lower_cast(side, common, call.mode, call.settings) for side in (left, right)))


def _comparison(symbol: str) -> Declaration:
    return Declaration(takes=(ANY, ANY), prepare=_comparable, returns=BOOLEAN, notation=as_infix(symbol))


@scalar("=", **_comparison("=") | Declaration(aliases=("==",), strict=True))
def equal(left: Sql, right: Sql) -> Sql:
    """Whether two values are equal, or NULL if either is NULL. NaN equals NaN.

    > SELECT 2 = 2.0, 'a' = 'A', 2 = NULL
    true | false | NULL
    """
    return compare("=", left, right)


@scalar("<=>", **_comparison("<=>") | Declaration(nullable=never))
def null_safe_equal(left: Sql, right: Sql) -> Sql:
    """Whether two values are equal, taking NULL as a value.

    > SELECT NULL <=> NULL, 2 <=> NULL
    true | false
    """
    return compare("<=>", left, right)


@rewrite("equal_null", takes=(ANY, ANY), folds_late=True)
def equal_null(binder: Binder, left: Expression, right: Expression) -> Expression:
    """The same as `<=>`.

    > SELECT equal_null(NULL, NULL), equal_null('x', NULL)
    true | false
    """
    return comparison("<=>", (left, right), binder)


@scalar("<", **_comparison("<") | Declaration(strict=True))
def less(left: Sql, right: Sql) -> Sql:
    """Whether the first value comes before the second.

    > SELECT 'Z' < 'a', array(1, NULL) < array(1, 0)
    true | true
    """
    return compare("<", left, right)


@scalar("<=", **_comparison("<=") | Declaration(strict=True))
def at_most(left: Sql, right: Sql) -> Sql:
    """Whether the first value comes before the second or equals it.

    > SELECT 3 <= 3, 4 <= 3
    true | false
    """
    return compare("<=", left, right)


@scalar(">", **_comparison(">") | Declaration(strict=True))
def greater(left: Sql, right: Sql) -> Sql:
    """Whether the first value comes after the second. NaN comes after every other number.

    > SELECT 10 > 9, double('NaN') > double('Infinity')
    true | true
    """
    return compare(">", left, right)


@scalar(">=", **_comparison(">=") | Declaration(strict=True))
def at_least(left: Sql, right: Sql) -> Sql:
    """Whether the first value comes after the second or equals it.

    > SELECT 3 >= 3, 3 >= 4
    true | false
    """
    return compare(">=", left, right)


def _candidates(call: Call, binder: Binder) -> Call:
    first = call.arguments[0].type
    if not all(item.type is first or coercion.same_structure(first, item.type) for item in call.arguments):
        call = call.with_arguments(coercion.unify(call.arguments, "IN", call.settings))
    require_orderable(call.arguments[0].type, "IN")
    return call


@scalar(
    "in",
    takes=(ANY, ANY),
    optional=1,
    variadic=True,
    prepare=_candidates,
    returns=BOOLEAN,
    notation=lambda _, operands: f"({operands[0]} IN ({', '.join(operands[1:])}))",
)
def is_in(call: Call, value: Sql, *items: Sql) -> Sql:
    """Whether the value equals one of the items, or NULL if only a NULL could make it so.

    > SELECT 5 IN (4, 5), 5 IN (4, 6), 5 IN (4, NULL)
    true | false | NULL
    """
    if items:
        return sql("{value} IN ({items})", value=value, items=joined(items))
    if call.settings.flag("spark.sql.legacy.nullInEmptyListBehavior", not call.settings.ansi):
        return sql("CASE WHEN {value} IS NOT NULL THEN false END", value=value)
    return Sql("false")


@rewrite("between", takes=(ANY, ANY, ANY), folds_late=True)
def between(binder: Binder, value: Expression, low: Expression, high: Expression) -> Expression:
    """Whether the value lies in a range, both ends included.

    > SELECT 5 BETWEEN 5 AND 9, 5 BETWEEN 9 AND 1
    true | false
    """
    if isinstance(value, Literal):
        # Spark compares a reference to the value, so the rules for written-out numbers do not apply to it.
        value = value.labelled(column_text(value))
    both = binder.call("and", binder.call(">=", value, low), binder.call("<=", value, high))
    # The optimizer can use two comparisons, but they repeat the value.
    is_short = next(islice(walk(value), _MOST_REPEATED_PARTS, None), None) is None
    if is_short and is_deterministic(value):
        return both
    return binder.call("between once", value, *(beside_decimal(bound, value, binder) for bound in (low, high)))


@scalar(
    "between once",
    internal=True,
    takes=(ANY, ANY, ANY),
    returns=BOOLEAN,
    nullable=always,
    notation=as_name("between"),
)
def between_once(call: Call, *operands: Sql) -> Sql:
    def within(value: Sql, low: Sql, high: Sql) -> Sql:
        return infix("AND", (coerce_and_compare(call, ">=", value, low), coerce_and_compare(call, "<=", value, high)))

    return let_all(operands, within)


def _conditions(call: Call, binder: Binder) -> Call:
    """Checks the operands in pairs, from the left."""
    left = call.arguments[0].type
    for operand in call.arguments[1:]:
        right = operand.type
        is_converted = {left, right} <= {BOOLEAN, VOID} or ({left, right} == {BOOLEAN, STRING} and call.settings.ansi)
        if not is_converted:
            raise coercion.unfit_operands(call.name.upper(), left, right)
        left = BOOLEAN
    return call.with_arguments([binder.cast(operand, BOOLEAN) for operand in call.arguments])


def _connect(operator: str, decisive: str, operands: Sequence[Sql]) -> Sql:
    """DuckDB evaluates every operand, so one that can raise goes behind a test of those before it."""
    if not any(map(can_raise, operands[1:])):
        if len(operands) <= _MOST_CONNECTED:
            return infix(operator, operands)
        # DuckDB takes quadratic time over one long list, and would flatten plain parentheses.
        groups = (operands[start : start + _MOST_CONNECTED] for start in range(0, len(operands), _MOST_CONNECTED))
        return infix(operator, (apply("coalesce", infix(operator, group), NULL) for group in groups))
    middle = len(operands) // 2
    left, right = _connect(operator, decisive, operands[:middle]), _connect(operator, decisive, operands[middle:])
    template = f"CASE WHEN {{left}} IS {decisive} THEN {decisive} ELSE {{left}} {operator} {{right}} END"
    return sql(template, left=left, right=right)


@scalar("and", takes=(ANY, ANY), variadic=True, prepare=_conditions, returns=BOOLEAN, notation=as_infix("AND"))
def all_of(*conditions: Sql) -> Sql:
    """False if any condition is false, and otherwise NULL if any is NULL.

    > SELECT true AND NULL, false AND NULL
    NULL | false
    """
    return _connect("AND", "false", conditions)


@scalar("or", takes=(ANY, ANY), variadic=True, prepare=_conditions, returns=BOOLEAN, notation=as_infix("OR"))
def any_of(*conditions: Sql) -> Sql:
    """True if any condition is true, and otherwise NULL if any is NULL.

    > SELECT true OR NULL, false OR NULL
    true | NULL
    """
    return _connect("OR", "true", conditions)


@scalar(
    "not",
    aliases=("!",),
    takes=(BOOLEAN,),
    returns=BOOLEAN,
    strict=True,
    notation=lambda _, operands: f"(NOT {operands[0]})",
)
def negation(condition: Sql) -> Sql:
    """The opposite of a condition.

    > SELECT NOT 1 > 2, NOT NULL
    true | NULL
    """
    return sql("NOT {condition}", condition=condition)


@scalar("isnull", takes=(ANY,), returns=BOOLEAN, nullable=never, notation=lambda _, texts: f"({texts[0]} IS NULL)")
def is_null(value: Sql) -> Sql:
    """Whether the value is NULL.

    > SELECT isnull(NULL), '' IS NULL
    true | false
    """
    return sql("{value} IS NULL", value=value)


@scalar(
    "isnotnull", takes=(ANY,), returns=BOOLEAN, nullable=never, notation=lambda _, texts: f"({texts[0]} IS NOT NULL)"
)
def is_not_null(value: Sql) -> Sql:
    """Whether the value is anything but NULL.

    > SELECT isnotnull(NULL), '' IS NOT NULL
    false | true
    """
    return sql("{value} IS NOT NULL", value=value)


_TRUTH_TEST = Declaration(
    internal=True, takes=(one_of(exactly(BOOLEAN), exactly(VOID)),), returns=BOOLEAN, nullable=never
)


def _as_truth_test(words: str) -> Notation:
    """Spark keeps the word UNKNOWN only where its analyzer had nothing to resolve."""

    def show(call: Call, texts: Sequence[str]) -> str:
        is_resolved = all(
            isinstance(part, Literal | Call) and part.label is None and part.type is not VOID for part in walk(call)
        )
        return f"({texts[0]} {words} {'UNKNOWN' if is_resolved else 'NULL'})"

    return show


scalar("isunknown", **_TRUTH_TEST | Declaration(notation=_as_truth_test("IS")))(is_null)
scalar("isnotunknown", **_TRUTH_TEST | Declaration(notation=_as_truth_test("IS NOT")))(is_not_null)


@scalar("isnan", takes=(one_of(DOUBLE, FLOAT),), returns=BOOLEAN, nullable=never)
def is_nan(value: Sql) -> Sql:
    """Whether the value is NaN. NULL is not.

    > SELECT isnan(sqrt(-1)), isnan(NULL)
    true | false
    """
    return apply("coalesce", apply("isnan", value), Sql("false"))
