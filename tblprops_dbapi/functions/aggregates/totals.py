"""Counts, sums and averages."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BIGINT, BOOLEAN, DOUBLE, MAX_PRECISION, DataType, DecimalType, IntervalType
from tblprops_dbapi.functions import decimals, integers
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.decimal_types import bounded, whole_digits
from tblprops_dbapi.functions.fragments import Sql, sql, struct
from tblprops_dbapi.functions.nested.grouping import with_sorted_maps
from tblprops_dbapi.functions.registry import aggregate
from tblprops_dbapi.functions.rows import Rows, is_present
from tblprops_dbapi.functions.signatures import (
    ANY,
    ANY_DAY_TIME,
    ANY_YEAR_MONTH,
    NUMERIC,
    always,
    exactly,
    never,
    one_of,
)
from tblprops_dbapi.functions.temporal.ranges import wide
from tblprops_dbapi.plan.expressions import Call, Mode

NUMBER_OR_INTERVAL = one_of(NUMERIC, ANY_YEAR_MONTH, ANY_DAY_TIME)
# Spark gives a decimal sum room for ten billion rows, and an average four more places.
_SUM_DIGITS = 10
_AVERAGE_DIGITS = 4


def _prepare_count(call: Call, _: Binder) -> Call:
    if not call.arguments and not call.settings.flag("spark.sql.legacy.allowParameterlessCount"):
        raise errors.spark_error("WRONG_NUM_ARGS.WITH_SUGGESTION", "count needs an argument. count(*) counts the rows.")
    return call


@aggregate("count", takes=(ANY,), optional=1, variadic=True, prepare=_prepare_count, returns=BIGINT, nullable=never)
def count(rows: Rows, *values: Sql) -> Sql:
    """The number of rows in which no argument is NULL. `count(*)` counts every row.

    > SELECT count(*), count(x), count(DISTINCT x) FROM VALUES (4), (4), (NULL) t(x)
    3 | 2 | 1
    """
    if rows.distinct:
        values = tuple(map(with_sorted_maps, values))
    if len(values) > 1:
        return rows("count", struct(values), where=is_present(*values))
    if not values:
        return rows("count", Sql("NULL"))
    counts_rows = values[0].literal is not None and not values[0].nullable and not rows.distinct
    return rows("count", Sql("*") if counts_rows else values[0])


@aggregate("count_if", takes=(BOOLEAN,), returns=BIGINT, nullable=never)
def count_if(rows: Rows, condition: Sql) -> Sql:
    """The number of rows for which a condition is true.

    > SELECT count_if(x > 5) FROM VALUES (4), (9), (NULL) t(x)
    1
    """
    return rows("count", sql("CASE WHEN {condition} THEN true END", condition=condition))


def _sum_type(given: DataType) -> DataType:
    if isinstance(given, DecimalType):
        return bounded(given.precision + _SUM_DIGITS, given.scale)
    return given if isinstance(given, IntervalType) else BIGINT if types.is_integral(given) else DOUBLE


def average_type(given: DataType) -> DataType:
    if isinstance(given, DecimalType):
        return bounded(given.precision + _AVERAGE_DIGITS, given.scale + _AVERAGE_DIGITS)
    return widest_interval(given) if isinstance(given, IntervalType) else DOUBLE


def widest_interval(given: IntervalType) -> IntervalType:
    return types.YEAR_MONTH_INTERVAL if given.is_year_month else types.DAY_TIME_INTERVAL


def storage_type(given: IntervalType) -> DataType:
    return types.INT if given.is_year_month else BIGINT


def _total(rows: Rows, value: Sql, mode: Mode) -> Sql:
    given, total = value.type, rows("sum", value)
    if isinstance(given, IntervalType):
        # An interval's overflow raises with ANSI mode off too.
        mode = Mode.TRY if mode is Mode.TRY else Mode.ANSI
        return integers.narrowed(total, storage_type(given), mode, "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION")
    # In ANSI mode the engine takes the failure of DuckDB's own cast for an overflow.
    if given is BIGINT and mode is not Mode.ANSI:
        return integers.narrowed(total, BIGINT, mode)
    if isinstance(given, DecimalType) and given.precision + _SUM_DIGITS > MAX_PRECISION and mode is not Mode.ANSI:
        # DuckDB's sum raises on overflow, so the rare values that could cause one are added up where TRY can reach.
        is_small = decimals.has_at_most(value, MAX_PRECISION - _SUM_DIGITS - given.scale)
        total = sql(
            "invoke(lambda small, large: TRY(list_sum(list_append(large, small))), {small}, {large})",
            small=rows("sum", value, where=is_small),
            large=rows("list", value, where=sql("NOT {is_small}", is_small=is_small)),
        )
    return decimals.converted(total, _sum_type(given))


def _timestamp_as_seconds(call: Call, binder: Binder) -> Call:
    (value,) = call.arguments
    return call.with_arguments([binder.cast(value, DOUBLE)]) if value.type is types.TIMESTAMP else call


def _declared(result: Callable[[DataType], DataType]) -> dict[str, Any]:
    return {
        "takes": (one_of(*NUMBER_OR_INTERVAL.choices, exactly(types.TIMESTAMP)),),
        "prepare": _timestamp_as_seconds,
        "returns": lambda call: result(call.arguments[0].type),
        "nullable": always,
    }


@aggregate("sum", **_declared(_sum_type))
def total(call: Call, rows: Rows, value: Sql) -> Sql:
    """The sum of the values that are not NULL.

    > SELECT sum(x) FROM VALUES (4.25), (9.5), (NULL) t(x)
    13.75
    """
    return _total(rows, value, call.mode)


@aggregate("try_sum", mode=Mode.TRY, **_declared(_sum_type))
def try_total(rows: Rows, value: Sql) -> Sql:
    """Like `sum`, but NULL on overflow.

    > SELECT try_sum(x) FROM VALUES (9000000000000000000), (8000000000000000000) t(x)
    NULL
    """
    return _total(rows, value, Mode.TRY)


def mean(rows: Rows, value: Sql, mode: Mode) -> Sql:
    given, result = value.type, average_type(value.type)
    if types.is_floating(given):
        return rows("avg", value)
    number = rows("count", value).typed(BIGINT)
    if types.is_integral(given):
        # DuckDB's avg rounds twice, by way of a long double.
        return sql("CAST({total} AS DOUBLE) / {number}", total=rows("sum", value), number=number)
    if isinstance(given, IntervalType):
        quotient = integers.rounded_quotient(wide(_total(rows, value, mode)), number)
        return decimals.converted(quotient, storage_type(given))
    assert isinstance(given, DecimalType) and isinstance(result, DecimalType)
    always_fits = whole_digits(result) >= whole_digits(given)
    return decimals.divide(_total(rows, value, mode), number, result, Mode.TRY if always_fits else mode)


@aggregate("avg", aliases=("mean",), **_declared(average_type))
def average(call: Call, rows: Rows, value: Sql) -> Sql:
    """The mean of the values that are not NULL. That of decimals has four more places.

    > SELECT avg(x) FROM VALUES (4.0), (9.0), (1.0), (NULL) t(x)
    4.66667
    """
    return mean(rows, value, call.mode)


@aggregate("try_avg", mode=Mode.TRY, **_declared(average_type))
def try_average(rows: Rows, value: Sql) -> Sql:
    """Like `avg`, but NULL on overflow.

    > SELECT try_avg(x) FROM VALUES (INTERVAL '100000000' DAY), (INTERVAL '90000000' DAY) t(x)
    NULL
    """
    return mean(rows, value, Mode.TRY)
