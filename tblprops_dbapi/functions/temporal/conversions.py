"""The functions that read and write dates and timestamps as text."""

from __future__ import annotations

from typing import Any

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.datatypes import BIGINT, DATE, STRING, TIMESTAMP, TIMESTAMP_NTZ, VOID, DataType
from tblprops_dbapi.functions import casts
from tblprops_dbapi.functions.binder import Binder, unexpected_input
from tblprops_dbapi.functions.fragments import Sql, sql
from tblprops_dbapi.functions.registry import rewrite, scalar
from tblprops_dbapi.functions.signatures import ANY, ANY_TIME, TypeClass, always, one_of, unless_ansi
from tblprops_dbapi.functions.temporal.clocks import micros_of, to_instant
from tblprops_dbapi.functions.temporal.formatting import lower_format
from tblprops_dbapi.functions.temporal.parsing import lower_parse
from tblprops_dbapi.functions.temporal.patterns import DEFAULT_PATTERN
from tblprops_dbapi.functions.temporal.times import format_time
from tblprops_dbapi.functions.temporal.unix_time import from_count
from tblprops_dbapi.intervals import MICROS_PER_SECOND
from tblprops_dbapi.plan.expressions import Call, Expression, Mode, literal

_USUAL_PATTERN = literal(DEFAULT_PATTERN, STRING)
_READABLE = one_of(STRING, DATE, TIMESTAMP, TIMESTAMP_NTZ)


@scalar("date_format", takes=(one_of(TIMESTAMP, ANY_TIME), STRING), folds=(1,), returns=STRING, strict=True)
def date_format(call: Call, moment: Sql, pattern: Sql) -> Sql:
    """The timestamp as text, by a Java date pattern.

    > SELECT date_format(TIMESTAMP '2024-02-29 17:45:09', "EEE d MMM yyyy 'at' h:mm a")
    Thu 29 Feb 2024 at 5:45 PM
    """
    return format_time(moment, pattern) if types.is_time(moment.type) else lower_format(moment, pattern, call.settings)


@scalar(
    "from_unixtime",
    takes=(BIGINT, STRING),
    defaults=(_USUAL_PATTERN,),
    folds=(1,),
    returns=STRING,
    nullable=always,
    strict=True,
)
def from_unix_time(call: Call, seconds: Sql, pattern: Sql) -> Sql:
    """The time so many seconds after the start of 1970 in UTC, as text.

    > SELECT from_unixtime(86461), from_unixtime(86461, 'dd/MM/yy')
    1970-01-02 00:01:01 | 02/01/70
    """
    return lower_format(from_count(seconds, MICROS_PER_SECOND), pattern, call.settings)


def _read(call: Call, value: Sql, pattern: Sql, target: DataType) -> Sql:
    """Text is parsed. Spark takes a date as its first instant, and either kind of timestamp as it is stored."""
    if value.type is DATE:
        return to_instant(sql("CAST({date} AS TIMESTAMP)", date=value), call.settings.zone)
    return value if types.is_timestamp(value.type) else lower_parse(value, pattern, target, call.mode, call.settings)


_PARSES: dict[str, Any] = {"internal": True, "takes": (_READABLE, STRING), "folds": (1,), "nullable": unless_ansi}


@scalar("parse timestamp", returns=TIMESTAMP, **_PARSES)
@scalar("parse timestamp_ntz", returns=TIMESTAMP_NTZ, **_PARSES)
def parse_timestamp(call: Call, value: Sql, pattern: Sql) -> Sql:
    return _read(call, value, pattern, call.type)


def _convert(call: Call, binder: Binder, target: DataType) -> Expression:
    value, *pattern = call.arguments
    if not (target is TIMESTAMP and types.is_numeric(value.type)):
        value = binder.coerce(value, _READABLE, call.name, 0)
    if not pattern:
        # The try_ forms cast as Spark does with ANSI off.
        return casts.cast(value, target, call.settings, mode=Mode.LEGACY if call.mode is Mode.TRY else call.mode)
    parsed = binder.call(f"parse {TIMESTAMP if target is DATE else target}", value, *pattern, mode=call.mode)
    return binder.cast(parsed, target)


_CONVERTS: dict[str, Any] = {"takes": (ANY, STRING), "optional": 1}


@rewrite("to_date", **_CONVERTS, folds_late=True)
def to_date(call: Call, binder: Binder, *_: Expression) -> Expression:
    """The date in the text, read by a Java date pattern or else as a cast reads it.

    > SELECT to_date('29.02.2024', 'dd.MM.yyyy'), to_date('2024-2-9 late')
    2024-02-29 | 2024-02-09
    """
    return _convert(call, binder, DATE)


@rewrite("try_to_date", mode=Mode.TRY, **_CONVERTS, folds_late=True)
def try_to_date(call: Call, binder: Binder, *_: Expression) -> Expression:
    """As `to_date`, but NULL for text that is not a date.

    > SELECT try_to_date('30.02.2024', 'dd.MM.yyyy')
    NULL
    """
    return _convert(call, binder, DATE)


@rewrite("to_timestamp", **_CONVERTS, folds_late=True)
def to_timestamp(call: Call, binder: Binder, *_: Expression) -> Expression:
    """The timestamp in the text, read by a Java date pattern or else as a cast reads it.

    > SELECT to_timestamp('29 Feb 2024 5:45 PM', 'd MMM yyyy h:mm a')
    2024-02-29 17:45:00
    """
    return _convert(call, binder, call.settings.timestamp_type)


@rewrite("try_to_timestamp", mode=Mode.TRY, **_CONVERTS, folds_late=True)
def try_to_timestamp(call: Call, binder: Binder, *_: Expression) -> Expression:
    """As `to_timestamp`, but NULL for text that is not a timestamp.

    > SELECT try_to_timestamp('teatime')
    NULL
    """
    return to_timestamp(call, binder)


@rewrite("to_timestamp_ltz", **_CONVERTS, folds_late=True)
def to_timestamp_with_zone(call: Call, binder: Binder, *_: Expression) -> Expression:
    """As `to_timestamp`, but always a timestamp with a zone.

    > SELECT to_timestamp_ltz('2024-02-29 17:45:00+02:00')
    2024-02-29 15:45:00
    """
    return _convert(call, binder, TIMESTAMP)


@rewrite("to_timestamp_ntz", **_CONVERTS, folds_late=True)
def to_timestamp_without_zone(call: Call, binder: Binder, *_: Expression) -> Expression:
    """As `to_timestamp`, but a TIMESTAMP_NTZ. A zone in the text is left out.

    > SELECT to_timestamp_ntz('2024-02-29 17:45:00+02:00')
    2024-02-29 17:45:00
    """
    return _convert(call, binder, TIMESTAMP_NTZ)


def _take_time_and_pattern(call: Call, binder: Binder) -> Call:
    value = call.arguments[0] if call.arguments else binder.call("current_timestamp")
    if value.type not in (*_READABLE.choices, VOID):
        raise unexpected_input(call.name, 0, _READABLE, value.type)
    pattern = call.arguments[1] if len(call.arguments) > 1 else _USUAL_PATTERN
    return call.with_arguments((binder.cast(value, STRING) if value.type is VOID else value, pattern))


_COUNTS_SECONDS: dict[str, Any] = {
    "takes": (ANY, TypeClass("string", lambda given: given is STRING, STRING)),
    "folds": (1,),
    "prepare": _take_time_and_pattern,
    "returns": BIGINT,
    "nullable": unless_ansi,
}


@scalar("to_unix_timestamp", optional=1, **_COUNTS_SECONDS)
def to_unix_timestamp(call: Call, value: Sql, pattern: Sql) -> Sql:
    """The seconds since the start of 1970 in UTC, for a date, a timestamp, or text read by a Java date pattern.

    > SELECT to_unix_timestamp('02/01/1970', 'dd/MM/yyyy')
    86400
    """
    # Unlike unix_seconds, this rounds towards 1970.
    return sql("{micros} // {size}", micros=micros_of(_read(call, value, pattern, TIMESTAMP)), size=MICROS_PER_SECOND)


@scalar("unix_timestamp", optional=2, **_COUNTS_SECONDS)
def unix_timestamp(call: Call, value: Sql, pattern: Sql) -> Sql:
    """As `to_unix_timestamp`. With no argument, it counts to now.

    > SELECT unix_timestamp('1970-01-01 00:01:40')
    100
    """
    return to_unix_timestamp(call, value, pattern)
