"""Making intervals, and arithmetic that gives one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.datatypes import BIGINT, CALENDAR_INTERVAL, INT, DataType, DecimalType, IntervalType
from tblprops_dbapi.functions.coercion import wider_type
from tblprops_dbapi.functions.fragments import NULL, Sql, apply, constant, fail, fail_or_null, infix, sql
from tblprops_dbapi.functions.guards import let_all
from tblprops_dbapi.functions.integers import rounded_quotient
from tblprops_dbapi.functions.registry import scalar
from tblprops_dbapi.functions.signatures import (
    ANY,
    always,
    as_infix,
    as_name,
    first_argument_type,
    if_any_argument_is,
    unless_ansi,
)
from tblprops_dbapi.functions.temporal.ranges import attempt, narrowed, raising, strict_mode, wide
from tblprops_dbapi.intervals import FIELD_SIZES, MICROS_PER_DAY, fits
from tblprops_dbapi.plan.expressions import Call, Mode, literal

_SECONDS = DecimalType(18, 6)
_ZERO, _NO_SECONDS = literal(0, INT), literal(Decimal("0.000000"), _SECONDS)


def if_tried(call: Call) -> bool:
    """For an operation that raises with ANSI on or off, and so gives NULL only in its try_ form."""
    return call.mode is Mode.TRY or if_any_argument_is(call)


def calendar_parts(interval: Sql) -> tuple[Sql, Sql, Sql]:
    """A calendar interval's months, days and microseconds."""
    return (
        sql("CAST(year({interval}) * 12 + month({interval}) AS INTEGER)", interval=interval),
        sql("CAST(day({interval}) AS INTEGER)", interval=interval),
        sql(
            "hour({interval}) * 3600000000 + minute({interval}) * 60000000 + microsecond({interval})", interval=interval
        ),
    )


def _calendar(months: Sql, days: Sql, micros: Sql) -> Sql:
    template = (
        "to_months(CAST({months} AS INTEGER)) + to_days(CAST({days} AS INTEGER)) + "
        "to_microseconds(CAST({micros} AS BIGINT))"
    )
    return sql(template, months=months, days=days, micros=micros)


def within_reach(interval: Sql) -> Sql:
    """The calendar interval, or a refusal if its time would wrap around in the nanoseconds of an Arrow result."""
    refusal = fail(
        "UNSUPPORTED_FEATURE",
        "A calendar interval with more than 292 years of hours, minutes and seconds is not supported.",
    )
    template = "CASE WHEN abs(hour({interval})) >= {most} THEN {refusal} ELSE {interval} END"
    return sql(template, interval=interval, most=2**63 // 1000 // FIELD_SIZES["hour"], refusal=refusal)


def _attempt_calendar(compute: Callable[..., Sql], operands: Sequence[Sql], mode: Mode) -> Sql:
    too_long = fail_or_null(mode, "ARITHMETIC_OVERFLOW", "An interval is too long.")
    return within_reach(attempt(compute, *operands, otherwise=too_long))


def _fitted(call: Call, total: Sql) -> Sql:
    too_long = raising(call.mode, "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "An interval is too long.")
    return narrowed(total, call.type, too_long)


def _total(*amounts: tuple[Sql, int]) -> Sql:
    return infix("+", (sql("{amount} * {size}", amount=wide(amount), size=size) for amount, size in amounts))


def _time_micros(hours: Sql, minutes: Sql, seconds: Sql) -> Sql:
    micros = sql("CAST({seconds} AS DECIMAL(28,6)) * 1000000", seconds=seconds)
    return _total((hours, FIELD_SIZES["hour"]), (minutes, FIELD_SIZES["minute"]), (micros, 1))


@scalar("make_ym_interval", takes=(INT, INT), defaults=(_ZERO, _ZERO), returns=types.YEAR_MONTH_INTERVAL, strict=True)
def make_year_month_interval(call: Call, years: Sql, months: Sql) -> Sql:
    """A year-month interval from years and months.

    > SELECT make_ym_interval(3, 14)
    INTERVAL '4-2' YEAR TO MONTH
    """
    return _fitted(call, _total((years, 12), (months, 1)))


@scalar(
    "make_dt_interval",
    takes=(INT, INT, INT, _SECONDS),
    defaults=(_ZERO, _ZERO, _ZERO, _NO_SECONDS),
    returns=types.DAY_TIME_INTERVAL,
    strict=True,
)
def make_day_time_interval(call: Call, days: Sql, hours: Sql, minutes: Sql, seconds: Sql) -> Sql:
    """A day-time interval from days, hours, minutes and seconds.

    > SELECT CAST(make_dt_interval(2, 25, 0, 1.5) AS STRING)
    INTERVAL '3 01:00:01.5' DAY TO SECOND
    """
    return _fitted(call, _total((days, MICROS_PER_DAY), (_time_micros(hours, minutes, seconds), 1)))


_MAKES_CALENDAR: dict[str, Any] = {
    "takes": (*[INT] * 6, _SECONDS),
    "defaults": (*[_ZERO] * 6, _NO_SECONDS),
    "returns": CALENDAR_INTERVAL,
    "nullable": unless_ansi,
    "strict": True,
}


@scalar("make_interval", **_MAKES_CALENDAR)
def make_interval(call: Call, *amounts: Sql) -> Sql:
    """A calendar interval from years, months, weeks, days, hours, minutes and seconds.

    > SELECT make_interval(0, 2, 1, 3)
    2 months 10 days
    """

    def make(years: Sql, months: Sql, weeks: Sql, days: Sql, *time: Sql) -> Sql:
        return _calendar(_total((years, 12), (months, 1)), _total((weeks, 7), (days, 1)), _time_micros(*time))

    return _attempt_calendar(make, amounts, call.mode)


@scalar("try_make_interval", mode=Mode.TRY, **_MAKES_CALENDAR, folds_late=True)
def try_make_interval(call: Call, *amounts: Sql) -> Sql:
    """As `make_interval`, but NULL on overflow.

    > SELECT try_make_interval(1), try_make_interval(200000000)
    1 years | NULL
    """
    return make_interval(call, *amounts)


def _spanning_type(call: Call) -> DataType:
    """The interval type that has the fields of every operand."""
    return wider_type([operand.type for operand in call.arguments], call.settings) or CALENDAR_INTERVAL


def _combine(call: Call, template: str, *operands: Sql) -> Sql:
    def compute(*values: Sql) -> Sql:
        return sql(template, **dict(zip("ab", values, strict=False)))

    if call.type is not CALENDAR_INTERVAL:
        return _fitted(call, compute(*map(wide, operands)))
    return _attempt_calendar(compute, operands, strict_mode(call.mode))


_OPERATOR: dict[str, Any] = {"internal": True, "nullable": if_tried, "strict": True}


@scalar("interval +", takes=(ANY, ANY), returns=_spanning_type, notation=as_infix("+"), **_OPERATOR)
def interval_sum(call: Call, left: Sql, right: Sql) -> Sql:
    return _combine(call, "{a} + {b}", left, right)


@scalar("interval -", takes=(ANY, ANY), returns=_spanning_type, notation=as_infix("-"), **_OPERATOR)
def interval_difference(call: Call, left: Sql, right: Sql) -> Sql:
    return _combine(call, "{a} - {b}", left, right)


@scalar(
    "interval negative",
    takes=(ANY,),
    returns=first_argument_type,
    notation=lambda _, operands: f"(- {operands[0]})",
    **_OPERATOR,
)
def negative_interval(call: Call, interval: Sql) -> Sql:
    known = interval.literal.value if interval.literal else None
    if isinstance(known, int) and fits(-known, 32 if types.is_year_month(call.type) else 64):
        return constant(-known, call.type)
    return _combine(call, "-{a}", interval)


@scalar("interval abs", takes=(ANY,), returns=first_argument_type, notation=as_name("abs"), **_OPERATOR)
def absolute_interval(call: Call, interval: Sql) -> Sql:
    return _combine(call, "abs({a})", interval)


@scalar(
    "interval div",
    internal=True,
    takes=(ANY, ANY),
    returns=BIGINT,
    nullable=always,
    strict=True,
    notation=as_infix("div"),
)
def interval_quotient(call: Call, dividend: Sql, divisor: Sql) -> Sql:
    return sql(
        "CASE WHEN {divisor} = 0 AND {dividend} IS NOT NULL THEN {refusal} "
        "ELSE CAST({dividend} AS BIGINT) // {divisor} END",
        dividend=dividend,
        divisor=divisor,
        refusal=fail_or_null(call.mode, "DIVIDE_BY_ZERO", "An interval is divided by an empty one."),
    )


def _scaled_type(call: Call) -> DataType:
    given = call.arguments[0].type
    if not isinstance(given, IntervalType):
        return given
    return types.YEAR_MONTH_INTERVAL if given.is_year_month else types.DAY_TIME_INTERVAL


def _if_scaled_to_null(call: Call) -> bool:
    return call.arguments[0].type is CALENDAR_INTERVAL or if_tried(call)


def _scale(call: Call, symbol: str, interval: Sql, number: Sql) -> Sql:
    """The interval times or over the number, rounded half up to a month or a microsecond."""
    template = f"CAST({{amount}} AS DOUBLE) {symbol} CAST({{number}} AS DOUBLE)"
    if call.type is CALENDAR_INTERVAL:

        def scale_parts(interval: Sql, number: Sql) -> Sql:
            months, days, micros = (sql(template, amount=part, number=number) for part in calendar_parts(interval))
            # The fraction of a month is dropped, and that of a day becomes time.
            time = "floor({micros} + {day} * ({days} - trunc({days})) + 0.5)"
            micros = sql(time, micros=micros, days=days, day=MICROS_PER_DAY)
            return _calendar(apply("trunc", months), apply("trunc", days), micros)

        return _attempt_calendar(scale_parts, (interval, number), strict_mode(call.mode))
    if types.is_floating(number.type):
        return _fitted(call, apply("round", sql(template, amount=interval, number=number)))
    unit = Sql(f"CAST({10**number.type.scale if isinstance(number.type, DecimalType) else 1} AS HUGEINT)")
    digits = wide(
        sql("replace(CAST({number} AS VARCHAR), '.', '')", number=number)
        if isinstance(number.type, DecimalType)
        else number
    )
    factor, divisor = (digits, unit) if symbol == "*" else (unit, digits)
    return _fitted(call, rounded_quotient(infix("*", (wide(interval), factor)), divisor))


@scalar(
    "interval *",
    takes=(ANY, ANY),
    internal=True,
    returns=_scaled_type,
    nullable=_if_scaled_to_null,
    strict=True,
    notation=as_infix("*"),
)
def interval_product(call: Call, interval: Sql, number: Sql) -> Sql:
    return _scale(call, "*", interval, number)


@scalar(
    "interval /",
    internal=True,
    takes=(ANY, ANY),
    returns=_scaled_type,
    nullable=_if_scaled_to_null,
    strict=True,
    notation=as_infix("/"),
)
def divided_interval(call: Call, interval: Sql, number: Sql) -> Sql:
    def divide(interval: Sql, number: Sql) -> Sql:
        is_lenient = call.type is CALENDAR_INTERVAL and call.mode is Mode.LEGACY
        refusal = (
            NULL if is_lenient else raising(call.mode, "INTERVAL_DIVIDED_BY_ZERO", "An interval is divided by zero.")
        )
        template = "CASE WHEN {number} = 0 AND {interval} IS NOT NULL THEN {refusal} ELSE {quotient} END"
        return sql(
            template, number=number, interval=interval, refusal=refusal, quotient=_scale(call, "/", interval, number)
        )

    return let_all((interval, number), divide)
