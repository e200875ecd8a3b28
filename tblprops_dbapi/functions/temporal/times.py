"""The functions and operators of the TIME type."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Unpack

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BIGINT, DATE, INT, STRING, TIME, DataType, DecimalType, IntervalType, TimeType
from tblprops_dbapi.functions import casts
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.fragments import Sql, apply, case, constant, fail, sql
from tblprops_dbapi.functions.guards import or_fail
from tblprops_dbapi.functions.python_calls import python_function
from tblprops_dbapi.functions.registry import Declaration, F, rewrite, scalar
from tblprops_dbapi.functions.signatures import (
    ANY,
    ANY_DAY_TIME,
    ANY_TIME,
    INTEGRAL,
    TypeClass,
    always,
    as_name,
    one_of,
)
from tblprops_dbapi.functions.temporal.casts import truncated_product
from tblprops_dbapi.functions.temporal.formatting import lower_format
from tblprops_dbapi.functions.temporal.moments import offset_at
from tblprops_dbapi.functions.temporal.parsing import parse_local_time
from tblprops_dbapi.functions.temporal.patterns import local_pattern_parts
from tblprops_dbapi.functions.temporal.ranges import strict_mode, wide
from tblprops_dbapi.functions.temporal.time_casts import on_date, seconds_of, time_in_text, truncated
from tblprops_dbapi.functions.text.arguments import TEXT
from tblprops_dbapi.intervals import MICROS_PER_DAY
from tblprops_dbapi.plan.expressions import Call, Expression, Literal, Mode, literal
from tblprops_dbapi.settings import DEFAULT_SETTINGS
from tblprops_dbapi.time_text import NANOS_PER_DAY, NANOS_PER_SECOND

_TIME_OR_TEXT = one_of(ANY_TIME, TIME)
_NANOS_PER = {
    "hour": 3600 * NANOS_PER_SECOND, "minute": 60 * NANOS_PER_SECOND, "second": NANOS_PER_SECOND,
    "millisecond": 10**6, "microsecond": 1000,
}  # fmt: skip
_CLOCK_LETTERS = frozenset(("", *"[]HhKkmsSa"))
_OUT_OF_BOUNDS = "DATETIME_FIELD_OUT_OF_BOUNDS.WITHOUT_SUGGESTION"


def _require_enabled(call: Call, _: Binder) -> Call:
    call.settings.require_time_type()
    return call


def _time_function(name: str, **declaration: Unpack[Declaration]) -> Callable[[F], F]:
    """Declares a function that needs the setting. Spark calls the result of each nullable."""
    shared: Declaration = {"prepare": _require_enabled, "nullable": always}
    return scalar(name, **(shared | declaration))


def _precision(time: Expression) -> int:
    assert isinstance(time.type, TimeType)
    return time.type.precision


def _within_day(nanos: Sql) -> Sql:
    return sql(
        "CAST(CASE WHEN {nanos} >= 0 AND {nanos} < {day} THEN {nanos} END AS BIGINT)", nanos=nanos, day=NANOS_PER_DAY
    )


@rewrite(
    "current_time",
    aliases=("localtime",),
    takes=(INT,),
    defaults=(literal(TIME.precision, INT),),
    constant=(0,),
    notation=as_name("current_time"),
)
def current_time(binder: Binder, precision: Expression) -> Expression:
    """The time of day in the session's zone when the statement started, with 6 digits of fraction or those given.

    > SELECT typeof(current_time(3))
    time(3)
    """
    assert isinstance(precision, Literal)
    if precision.value not in range(types.MAX_TIME_PRECISION + 1):
        raise errors.datatype_mismatch("VALUE_OUT_OF_RANGE", "The precision of current_time must be from 0 to 9.")
    target = TimeType(precision.value)
    nanos = (binder.now + offset_at(binder.now, binder.settings.zone)) % MICROS_PER_DAY * 1000
    return literal(nanos - nanos % target.step, target)


@rewrite("time", takes=(ANY,), notation=lambda _, arguments: arguments[0])
def as_time(binder: Binder, value: Expression) -> Expression:
    """The value cast to TIME. It needs spark.sql.timeType.enabled.

    > SELECT time('8:30')
    08:30:00
    """
    return casts.cast(value, TIME, binder.settings, explicit=True)


@_time_function("make_time", takes=(INT, INT, DecimalType(16, 6)), returns=TIME, strict=True, folds_late=True)
def make_time(*fields: Sql) -> Sql:
    """The TIME with this hour, minute and second. It needs spark.sql.timeType.enabled.

    > SELECT make_time(17, 45, 9.5)
    17:45:09.500000
    """

    def make(hour: Sql, minute: Sql, seconds: Sql) -> Sql:
        template = (
            "CASE WHEN {hour} BETWEEN 0 AND 23 AND {minute} BETWEEN 0 AND 59 AND {seconds} >= 0 AND {seconds} < 60 "
            "THEN ({hour} * 60 + {minute}) * 60000000000 + "
            "CAST(CAST({seconds} AS DECIMAL(8,6)) * 1000000 AS BIGINT) * 1000 END"
        )
        return sql(template, hour=hour, minute=minute, seconds=seconds)

    def refuse(*values: Sql) -> Sql:
        return fail(_OUT_OF_BOUNDS, "There is no time (", apply("concat_ws", ", ", *values), ").")

    return or_fail(make, fields, Mode.ANSI, refuse)


@python_function(STRING, STRING, STRING, returns=TIME)
def _parse_by_pattern(text: str, pattern: str, mode: str) -> int | None:
    try:
        local_pattern_parts(pattern, parsing=True)
        parsed = parse_local_time(text, pattern)
    except errors.DatabaseError as error:
        if Mode(mode) is Mode.TRY and not isinstance(error, errors.NotSupportedError):
            return None
        raise
    if "S" * (TIME.precision + 1) in pattern and re.search(r"\d{6}0*[1-9]", text):
        raise errors.not_supported("Reading the nanoseconds of a TIME by a pattern")
    return None if parsed is None else parsed[0] % MICROS_PER_DAY * 1000


@_time_function("to_time", takes=(TEXT, TEXT), optional=1, returns=TIME, strict=True, folds_late=True)
def to_time(call: Call, *arguments: Sql) -> Sql:
    """The time in the text, read by a Java date pattern or as a cast would. It needs spark.sql.timeType.enabled.

    > SELECT to_time('5.45 PM', 'h.mm a')
    17:45:00
    """

    def read(text: Sql, *pattern: Sql) -> Sql:
        return _parse_by_pattern(text, *pattern, call.mode.value) if pattern else time_in_text(text)

    return or_fail(
        read,
        arguments,
        strict_mode(call.mode),
        lambda text, *_: fail("CANNOT_PARSE_TIME", "'", text, "' is not a time."),
    )


def _show_tried(_: Call, arguments: Sequence[str]) -> str:
    return f"try_to_time(to_time({', '.join(arguments)}))"


@rewrite("try_to_time", takes=(TEXT, TEXT), optional=1, notation=_show_tried, folds_late=True)
def try_to_time(binder: Binder, *arguments: Expression) -> Expression:
    """As `to_time`, but NULL for text that is not a time. It needs spark.sql.timeType.enabled.

    > SELECT try_to_time('25:00')
    NULL
    """
    return binder.call("to_time", *arguments, mode=Mode.TRY)


def _by_unit(unit: Sql, compute: Callable[..., Sql], *times: Sql) -> Sql:
    """`compute(nanoseconds in the unit, *times)`. An unknown unit is an error for the rows that have times."""

    def in_unit(unit: Sql, *times: Sql) -> Sql:
        sizes = (
            (sql("lower({unit}) = {name}", unit=unit, name=name), constant(size, BIGINT))
            for name, size in _NANOS_PER.items()
        )
        return compute(case(sizes), *times)

    def refuse(unit: Sql, *_: Sql) -> Sql:
        return fail("INVALID_PARAMETER_VALUE.TIME_UNIT", "'", unit, f"' is not one of {', '.join(_NANOS_PER)}.")

    return or_fail(in_unit, (unit, *times), Mode.ANSI, refuse)


@_time_function("time_diff", takes=(STRING, _TIME_OR_TEXT, _TIME_OR_TEXT), returns=BIGINT, strict=True)
def time_diff(unit: Sql, start: Sql, end: Sql) -> Sql:
    """The whole units, from HOUR to MICROSECOND, from one time to another. It needs spark.sql.timeType.enabled.

    > SELECT time_diff('MINUTE', TIME '08:30', TIME '10:00:59')
    90
    """
    template = "({end} - {start}) // {size}"
    return _by_unit(unit, lambda size, start, end: sql(template, start=start, end=end, size=size), start, end)


@_time_function("time_trunc", takes=(STRING, _TIME_OR_TEXT), returns=lambda call: call.arguments[1].type, strict=True)
def time_trunc(unit: Sql, time: Sql) -> Sql:
    """The time cut to a unit from HOUR to MICROSECOND. It needs spark.sql.timeType.enabled.

    > SELECT time_trunc('MINUTE', TIME '17:45:09')
    17:45:00
    """
    return _by_unit(unit, lambda size, time: truncated(time, size), time)


def _from_count(count: Sql, unit: str) -> Sql:
    def convert(count: Sql) -> Sql:
        size = _NANOS_PER[unit]
        if types.is_floating(count.type):
            nanos = sql("trunc(CAST({count} AS DOUBLE) * {size})", count=count, size=size)
        else:
            nanos = truncated_product(count, size)
        # Spark keeps the nanoseconds of a fraction, although it calls the result a TIME(6). It refuses any less.
        template = "{count} >= 0" + " AND {count} = trunc({count}, 9)" * isinstance(count.type, DecimalType)
        return case([(sql(template, count=count), _within_day(nanos))])

    return or_fail(
        convert, (count,), Mode.ANSI, lambda count: fail(_OUT_OF_BOUNDS, f"A day has no {unit} ", count, ".")
    )


@_time_function("time_from_seconds", takes=(TypeClass("a number", types.is_numeric, INT),), returns=TIME, strict=True)
def time_from_seconds(seconds: Sql) -> Sql:
    """The time so many seconds after midnight. It needs spark.sql.timeType.enabled.

    > SELECT time_from_seconds(3661.5)
    01:01:01.500000
    """
    return _from_count(seconds, "second")


@_time_function("time_from_millis", takes=(INTEGRAL,), returns=TIME, strict=True)
def time_from_millis(millis: Sql) -> Sql:
    """The time so many milliseconds after midnight. It needs spark.sql.timeType.enabled.

    > SELECT time_from_millis(61500)
    00:01:01.500000
    """
    return _from_count(millis, "millisecond")


@_time_function("time_from_micros", takes=(INTEGRAL,), returns=TIME, strict=True)
def time_from_micros(micros: Sql) -> Sql:
    """The time so many microseconds after midnight. It needs spark.sql.timeType.enabled.

    > SELECT time_from_micros(2000007)
    00:00:02.000007
    """
    return _from_count(micros, "microsecond")


@_time_function("time_to_seconds", takes=(ANY_TIME,), returns=DecimalType(14, 6), strict=True)
def time_to_seconds(call: Call, time: Sql) -> Sql:
    """The seconds since midnight, with their fraction. It needs spark.sql.timeType.enabled.

    > SELECT time_to_seconds(TIME '01:01:01.5')
    3661.500000
    """
    return sql("CAST({seconds} AS {type})", seconds=seconds_of(time), type=call.type)


@_time_function("time_to_millis", takes=(ANY_TIME,), returns=BIGINT, strict=True)
def time_to_millis(time: Sql) -> Sql:
    """The whole milliseconds since midnight. It needs spark.sql.timeType.enabled.

    > SELECT time_to_millis(TIME '00:01:01.5')
    61500
    """
    return sql("{time} // 1000000", time=time)


@_time_function("time_to_micros", takes=(ANY_TIME,), returns=BIGINT, strict=True)
def time_to_micros(time: Sql) -> Sql:
    """The whole microseconds since midnight. It needs spark.sql.timeType.enabled.

    > SELECT time_to_micros(TIME '00:00:02.000007')
    2000007
    """
    return sql("{time} // 1000", time=time)


def time_field(time: Sql, name: str) -> Sql:
    """The hour, the minute or the whole second."""
    return sql("CAST({time} // {size} % 60 AS INTEGER)", time=time, size=_NANOS_PER[name])


def _exact_second_type(call: Call) -> DataType:
    return DecimalType(2 + _precision(call.arguments[0]), _precision(call.arguments[0]))


@_time_function("exact second of time", internal=True, takes=(ANY_TIME,), returns=_exact_second_type, strict=True)
def exact_second(call: Call, time: Sql) -> Sql:
    within_minute = sql("{time} % {minute}", time=time, minute=_NANOS_PER["minute"])
    return sql("CAST({seconds} AS {type})", seconds=seconds_of(within_minute), type=call.type)


def _moved_type(call: Call) -> DataType:
    time, interval = call.arguments
    assert isinstance(interval.type, IntervalType)
    return TimeType(max(_precision(time), TIME.precision if interval.type.end == "second" else 0))


@_time_function("time moved by", internal=True, takes=(ANY_TIME, ANY_DAY_TIME), returns=_moved_type, strict=True)
def moved_by(call: Call, *operands: Sql) -> Sql:
    def move(time: Sql, micros: Sql) -> Sql:
        return _within_day(sql("{time} + {micros} * 1000", time=time, micros=wide(micros)))

    overflow = fail("DATETIME_OVERFLOW", "The interval moves a TIME past midnight.")
    return or_fail(move, operands, strict_mode(call.mode), lambda *_: overflow)


@_time_function(
    "time difference", internal=True, takes=(_TIME_OR_TEXT,) * 2, returns=IntervalType("hour", "second"), strict=True
)
def time_difference(end: Sql, start: Sql) -> Sql:
    return sql("({end} - {start}) // 1000", end=end, start=start)


@scalar("time on date", internal=True, takes=(DATE, ANY_TIME), returns=types.TIMESTAMP_NTZ, strict=True)
def time_on_date(date: Sql, time: Sql) -> Sql:
    return on_date(date, time)


def format_time(time: Sql, pattern: Sql) -> Sql:
    if pattern.literal is None:
        raise errors.not_supported("Formatting a TIME by a pattern that is not a constant")
    assert isinstance(time.type, TimeType)
    for letter, run in local_pattern_parts(pattern.literal.value or "", parsing=False):
        if letter not in _CLOCK_LETTERS:
            raise errors.spark_error("INVALID_PARAMETER_VALUE.PATTERN", f"A TIME has no field {run}.")
        if letter == "S" and min(len(run), time.type.precision) > TIME.precision:
            raise errors.not_supported("Formatting the nanoseconds of a TIME")
    return lower_format(on_date(constant(0, DATE), time), pattern, DEFAULT_SETTINGS)
