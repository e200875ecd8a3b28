"""The most frequent value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BIGINT, BOOLEAN, IntervalType, is_day_time, is_integral
from tblprops_dbapi.functions.aggregates.keys import as_key
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.fragments import Sql, sql
from tblprops_dbapi.functions.parameters import constant_value, sole_ordering, wrong_orderings
from tblprops_dbapi.functions.registry import aggregate
from tblprops_dbapi.functions.rows import Rows, SortKey
from tblprops_dbapi.functions.signatures import ANY, always, first_argument_type
from tblprops_dbapi.plan.expressions import AggregateCall, Call, Expression, Literal, sort_order
from tblprops_dbapi.plan.walks import is_constant

_MURMUR3_STEPS = (
    "{word} * 3432918353",
    "({word} << 15) | ({word} >> 17)",
    "{word} * 461845907",
    "xor((({word} << 13) | ({word} >> 19)) * 5 + 3864292196, 4)",
    "xor({word}, {word} >> 16) * 2246822507",
    "xor({word}, {word} >> 13) * 3266489909",
    "xor({word}, {word} >> 16)",
)


def _prepare_mode(call: AggregateCall, binder: Binder) -> Call:
    """Leaves the value as the only argument, and an order only where ties are to be broken by it."""
    if call.distinct or call.order or not call.arguments:
        order = sole_ordering(call)
        if call.arguments:
            raise wrong_orderings(call, 0)
        return call.with_arguments((order.child,))
    value, *rest = call.arguments
    if not rest or not _breaks_ties(call, binder.fold(rest[0])):
        return call.with_arguments((value,))
    return replace(call, arguments=(value,), order=(sort_order(value),))


def _breaks_ties(call: Call, flag: Expression) -> bool:
    if not isinstance(flag, Literal) or flag.folds_late:
        raise errors.spark_error("NON_FOLDABLE_ARGUMENT", "The second argument of mode must be a constant.")
    if flag.value is not None and flag.type is not BOOLEAN:
        raise errors.spark_error("UNEXPECTED_INPUT_TYPE", f"The second argument of mode is {flag.type}, not boolean.")
    return bool(constant_value(call.with_arguments((call.arguments[0], flag)), 1))


def _show_mode(call: Call, arguments: Sequence[str]) -> str:
    assert isinstance(call, AggregateCall)
    if not call.order:
        return f"mode({arguments[0]})"
    # Spark's name has the direction the wrong way round.
    return f"mode() WITHIN GROUP (ORDER BY {arguments[0]}{'' if call.order[0].descending else ' DESC'})"


@aggregate(
    "mode",
    takes=(ANY, ANY),
    optional=2,
    clauses=frozenset({"distinct", "within group"}),
    prepare=_prepare_mode,
    returns=first_argument_type,
    nullable=always,
    notation=_show_mode,
)
def mode(call: Call, rows: Rows, value: Sql) -> Sql:
    """The most frequent value. Of several, it is the first in the WITHIN GROUP order, the lowest given true, or any.

    > SELECT mode(x), mode() WITHIN GROUP (ORDER BY y DESC) FROM VALUES (4, 1), (9, 3), (9, 2) t(x, y)
    9 | 3
    """
    if is_constant(call.arguments[0]):
        # DuckDB would take a constant before ORDER BY for a percentile's fraction.
        return rows("max", value)
    order = rows.within_group
    # Over a moving frame, an order would make DuckDB take quadratic time.
    is_moving = rows.over is not None and not rows.is_whole_partition
    if not order and not is_moving and (is_integral(value.type) or isinstance(value.type, IntervalType)):
        order = (SortKey(_hash_slot(value)),)
    # DuckDB settles a tie for the value that it saw first.
    return rows("mode", as_key(value), order=order)


def _hash_slot(integer: Sql) -> Sql:
    """Where Spark's table of counts keeps an integer while the table is small. Of tied values, it picks the first."""
    is_long = integer.type is BIGINT or is_day_time(integer.type)
    word = sql("xor({long}, {long} >> 32)" if is_long else "CAST({long} AS BIGINT)", long=integer)
    word = sql("CAST({word} & 4294967295 AS UBIGINT)", word=word)
    for step in _MURMUR3_STEPS:
        word = sql(f"({step}) & 4294967295", word=word)
    return sql("{word} & 63", word=word)
