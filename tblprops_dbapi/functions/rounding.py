"""Rounding to a number of decimal places."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BIGINT, DOUBLE, INT, MAX_PRECISION, STRING, DataType, DecimalType
from tblprops_dbapi.float_text import java_digits
from tblprops_dbapi.functions import decimals, integers, number_casts
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.decimal_types import EXACT, as_decimal, bounded, fitted_text, whole_digits
from tblprops_dbapi.functions.decimals import converted, power_of_ten
from tblprops_dbapi.functions.fragments import Sql, apply, case, constant, infix, let, sql
from tblprops_dbapi.functions.guards import or_fail
from tblprops_dbapi.functions.python_calls import python_function
from tblprops_dbapi.functions.registry import Declaration, scalar
from tblprops_dbapi.functions.signatures import ANY, ANY_DECIMAL, NUMERIC, always, as_called, as_upper_case, one_of
from tblprops_dbapi.plan.expressions import Call, Literal, Mode, literal
from tblprops_dbapi.plan.walks import is_foldable

# The largest power of ten that a double holds exactly.
_EXACT_POWER = 22
# For each way to round: whether to step away from zero, after truncation has dropped `rest` from `value`.
_STEPS_AWAY = {
    ROUND_HALF_UP: "abs({rest}) >= {unit} - abs({rest})",
    ROUND_HALF_EVEN: "abs({rest}) > {unit} - abs({rest})"
    " OR (abs({rest}) = {unit} - abs({rest}) AND abs({value} % ({unit} + {unit})) >= {unit})",
    ROUND_CEILING: "{rest} > 0",
    ROUND_FLOOR: "{rest} < 0",
}


def rounded_type(source: DecimalType, places: int) -> DecimalType:
    whole = whole_digits(source) + 1
    if places < 0:
        return bounded(max(whole, 1 - places), 0)
    return bounded(whole + min(source.scale, places), min(source.scale, places))


def _quantize(number: Decimal, places: int, rounding: str) -> Decimal:
    if -places <= int(number.as_tuple().exponent):
        return number
    # Any unit far beyond the largest double gives the same result.
    return number.quantize(Decimal(1).scaleb(min(-places, 400)), rounding, EXACT)


@python_function(STRING, INT, STRING, INT, returns=STRING)
def _round_digits(digits: str, places: int, rounding: str, scale: int) -> str | None:
    return fitted_text(_quantize(Decimal(digits), places, rounding), DecimalType(MAX_PRECISION, scale))


def round_decimal(value: Sql, places: int, rounding: str) -> Sql:
    """A decimal or an integer, rounded, as its `rounded_type`."""
    source = as_decimal(value.type)
    result = rounded_type(source, places)
    if places >= source.scale or (places >= 0 and rounding == ROUND_HALF_UP):
        return converted(value, result)
    if places == 0 and rounding in (ROUND_CEILING, ROUND_FLOOR):
        return converted(apply("ceil" if rounding == ROUND_CEILING else "floor", value), result)
    if source.scale + 1 - places >= MAX_PRECISION:
        return or_fail(
            lambda text: converted(_round_digits(text, places, rounding, result.scale), result),
            (converted(value, STRING),),
            Mode.ANSI,
            lambda text: decimals.out_of_range(result, text, " rounded"),
        ).typed(result)

    def stepped(number: Sql) -> Sql:
        unit = power_of_ten(-places)
        rest = infix("%", (number, unit))
        steps_away = sql(_STEPS_AWAY[rounding], value=number, rest=rest, unit=unit)
        template = "CAST({value} - {rest} AS {type}) + CASE WHEN {steps_away} THEN sign({value}) ELSE 0 END * {unit}"
        return sql(template, value=number, rest=rest, type=result, steps_away=steps_away, unit=unit)

    return converted(let(converted(value, source), stepped), result)


@python_function(DOUBLE, INT, STRING, returns=DOUBLE)
def _round_printed(number: float, places: int, rounding: str) -> float:
    return float(_quantize(java_digits(number), places, rounding)) + 0.0 if math.isfinite(number) else number


def _round_double(value: Sql, places: int, rounding: str) -> Sql:
    """Spark rounds the digits that a double prints as. So a tie is the double that is nearest to the midpoint."""
    in_python = _round_printed(value, places, rounding)
    if abs(places) > _EXACT_POWER:
        return in_python
    power = constant(10.0 ** abs(places), DOUBLE)
    to_units, from_units = ("*", "/") if places >= 0 else ("/", "*")
    size = sql("abs({value})", value=value)
    units = apply("floor", infix(to_units, (size, power)))
    midpoint = infix(from_units, (sql("{units} + 0.5", units=units), power))
    template = "{size} >= {midpoint}"
    if rounding == ROUND_HALF_EVEN:
        template = "{size} > {midpoint} OR ({size} = {midpoint} AND {units} % 2 = 1)"
    step = converted(sql(template, size=size, midpoint=midpoint, units=units), DOUBLE)
    rounded = infix(from_units, (infix("+", (units, step)), power))
    # Subtracting from zero, unlike negating, never gives -0.0.
    signed = sql("CASE WHEN {value} < 0 THEN 0 - {rounded} ELSE {rounded} END", value=value, rounded=rounded)
    return case([(sql("{units} >= 1e14", units=units), in_python)], signed)


def _places(call: Call) -> int | None:
    argument = call.arguments[-1]
    return 0 if len(call.arguments) == 1 or not isinstance(argument, Literal) else argument.value


def _rounded_or_same_type(call: Call) -> DataType:
    source = call.arguments[0].type
    return rounded_type(source, _places(call) or 0) if isinstance(source, DecimalType) else source


def _round(call: Call, value: Sql, rounding: str) -> Sql:
    if (places := _places(call)) is None:
        return constant(None, call.type)
    if isinstance(call.type, DecimalType):
        return round_decimal(value, places, rounding)
    if types.is_floating(call.type):
        rounded = let(converted(value, DOUBLE), lambda number: _round_double(number, places, rounding))
        return number_casts.convert(rounded.typed(DOUBLE), call.type, call.mode)
    if places >= 0:
        return value
    whole = sql("CAST({rounded} AS HUGEINT)", rounded=round_decimal(value, max(places, -30), rounding))
    return integers.narrowed(whole, call.type, call.mode)


_TO_NEAREST = Declaration(
    takes=(NUMERIC, INT),
    defaults=(literal(0, INT),),
    constant=(1,),
    returns=_rounded_or_same_type,
    nullable=always,
    strict=True,
)


@scalar("round", **_TO_NEAREST)
def round_half_up(call: Call, value: Sql, _: Sql) -> Sql:
    """The number rounded to some decimal places, with a tie going away from zero.

    > SELECT round(2.675D, 2), round(-0.5), round(1250, -2)
    2.68 | -1 | 1300
    """
    return _round(call, value, ROUND_HALF_UP)


@scalar("bround", **_TO_NEAREST)
def round_half_even(call: Call, value: Sql, _: Sql) -> Sql:
    """The number rounded to some decimal places, with a tie going to the even digit.

    > SELECT bround(0.125, 2), bround(1350, -2)
    0.12 | 1400
    """
    return _round(call, value, ROUND_HALF_EVEN)


@scalar("rint", takes=(DOUBLE,), returns=DOUBLE, nullable=always, strict=True)
def nearest_whole_double(x: Sql) -> Sql:
    """The nearest whole number as a double, with a tie going to the even one.

    > SELECT rint(6.5), rint(7.5)
    6.0 | 8.0
    """
    return sql("CASE WHEN abs({x} - trunc({x})) = 0.5 THEN 2 * round({x} / 2) ELSE round({x}) END", x=x)


def _directed(call: Call, binder: Binder) -> Call:
    value, *rest = call.arguments
    if not rest:
        return call.with_arguments([binder.coerce(value, one_of(DOUBLE, ANY_DECIMAL, BIGINT), call.name, 0)])
    places = binder.fold(rest[0]) if rest[0].type is INT and is_foldable(rest[0]) else None
    if not isinstance(places, Literal) or places.value is None:
        raise errors.spark_error("NON_FOLDABLE_ARGUMENT", f"The scale of {call.name} must be a constant INT.")
    return call.with_arguments([binder.coerce(value, ANY_DECIMAL, call.name, 0), places])


def _directed_type(call: Call) -> DataType:
    source = call.arguments[0].type
    if not isinstance(source, DecimalType):
        return BIGINT
    return source if len(call.arguments) == 1 and source.scale == 0 else _rounded_or_same_type(call)


def _directed_notation(call: Call, arguments: Sequence[str]) -> str:
    return (as_upper_case if len(arguments) == 1 and call.name != "ceiling" else as_called)(call, arguments)


def _round_towards(call: Call, value: Sql, rounding: str) -> Sql:
    if isinstance(call.type, DecimalType):
        return value if value.type == call.type and len(call.arguments) == 1 else _round(call, value, rounding)
    if value.type is BIGINT:
        return value
    whole = apply("ceil" if rounding == ROUND_CEILING else "floor", value)
    if call.mode is not Mode.ANSI:
        return number_casts.saturated(whole, BIGINT)
    return or_fail(
        lambda x: sql("coalesce(TRY_CAST({x} AS BIGINT), CASE WHEN isnan({x}) THEN 0 END)", x=x),
        (whole,),
        call.mode,
        lambda _: integers.overflow("ARITHMETIC_OVERFLOW", BIGINT),
    )


_DIRECTED = Declaration(
    takes=(ANY, ANY),
    optional=1,
    prepare=_directed,
    returns=_directed_type,
    nullable=always,
    strict=True,
    notation=_directed_notation,
)


@scalar("ceil", **_DIRECTED | Declaration(aliases=("ceiling",)))
def ceiling(call: Call, value: Sql, *_: Sql) -> Sql:
    """The number rounded up, to a whole number or to some decimal places.

    > SELECT ceil(-7.9), ceiling(7.123, 2)
    -7 | 7.13
    """
    return _round_towards(call, value, ROUND_CEILING)


@scalar("floor", **_DIRECTED)
def floor(call: Call, value: Sql, *_: Sql) -> Sql:
    """The number rounded down, to a whole number or to some decimal places.

    > SELECT floor(-7.1), floor(789, -2)
    -8 | 700
    """
    return _round_towards(call, value, ROUND_FLOOR)
