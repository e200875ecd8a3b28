"""Functions of a row's place in its window."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import DOUBLE, INT, VOID, is_numeric, is_timestamp
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.fragments import NULL, Sql, case, fail, sql, struct, struct_field
from tblprops_dbapi.functions.guards import computed_once
from tblprops_dbapi.functions.integers import value_range
from tblprops_dbapi.functions.nested.operands import merged_type
from tblprops_dbapi.functions.parameters import constant_value, positive_constant
from tblprops_dbapi.functions.registry import Declaration, window
from tblprops_dbapi.functions.rows import Rows, is_present
from tblprops_dbapi.functions.signatures import (
    ANY,
    TypeClass,
    always,
    as_called,
    exactly,
    first_argument_type,
    never,
    one_of,
)
from tblprops_dbapi.plan.expressions import AggregateCall, Call, literal

# Spark takes arguments to its ranking functions and pays them no heed: the window's ORDER BY ranks the rows.
_RANKING: dict[str, Any] = {
    "takes": (ANY,),
    "optional": 1,
    "variadic": True,
    "clauses": frozenset(),
    "prepare": lambda call, _: call.with_arguments(()),
    "nullable": never,
    "notation": lambda call, _: f"{call.name.upper()}()",
}


def _as_int(number: Sql) -> Sql:
    return sql("CAST({number} AS INTEGER)", number=number)


@window("row_number", clauses=frozenset(), follows_order=True, returns=INT, nullable=never)
def row_number(rows: Rows) -> Sql:
    """The row's position in its partition, from 1.

    > SELECT x, row_number() OVER (ORDER BY x DESC) FROM VALUES (4), (9) t(x) ORDER BY x
    4 | 2
    9 | 1
    """
    return _as_int(rows("row_number"))


@window("rank", returns=INT, **_RANKING)
def rank(rows: Rows) -> Sql:
    """One more than the number of rows that sort before this one.

    > SELECT rank() OVER (ORDER BY x) FROM VALUES (4), (4), (9) t(x) ORDER BY x
    1
    1
    3
    """
    return _as_int(rows("rank"))


@window("dense_rank", returns=INT, **_RANKING)
def dense_rank(rows: Rows) -> Sql:
    """Like `rank`, with no gap after a tie.

    > SELECT dense_rank() OVER (ORDER BY x) FROM VALUES (4), (4), (9) t(x) ORDER BY x
    1
    1
    2
    """
    return _as_int(rows("dense_rank"))


@window("percent_rank", returns=DOUBLE, **_RANKING)
def percent_rank(rows: Rows) -> Sql:
    """The row's rank, scaled to run from 0 to 1.

    > SELECT percent_rank() OVER (ORDER BY x) FROM VALUES (4), (6), (9) t(x) ORDER BY x
    0.0
    0.5
    1.0
    """
    return rows("percent_rank")


@window("cume_dist", clauses=frozenset(), returns=DOUBLE, nullable=never)
def cumulative_distribution(rows: Rows) -> Sql:
    """The share of the partition's rows that do not sort after this one.

    > SELECT cume_dist() OVER (ORDER BY x) FROM VALUES (4), (9) t(x) ORDER BY x
    0.5
    1.0
    """
    return rows("cume_dist")


def _last_argument_is_positive(call: Call, _: Binder) -> Call:
    positive_constant(call, len(call.arguments) - 1)
    return call


@window(
    "ntile",
    takes=(exactly(INT),),
    defaults=(literal(1, INT),),
    constant=(0,),
    clauses=frozenset(),
    follows_order=True,
    prepare=_last_argument_is_positive,
    returns=INT,
    nullable=never,
)
def ntile(rows: Rows, buckets: Sql) -> Sql:
    """The row's bucket, from 1, when the partition is cut into this many of nearly one size.

    > SELECT ntile(2) OVER (ORDER BY x) FROM VALUES (4), (6), (9) t(x) ORDER BY x
    1
    1
    2
    """
    return _as_int(rows("ntile", buckets))


def _with_null_treatment(call: Call, arguments: Sequence[str]) -> str:
    assert isinstance(call, AggregateCall)
    return as_called(call, arguments) + " ignore nulls" * call.ignore_nulls


@window(
    "nth_value",
    takes=(ANY, INT),
    constant=(1,),
    clauses=frozenset({"ignore nulls"}),
    follows_order=True,
    prepare=_last_argument_is_positive,
    returns=first_argument_type,
    nullable=always,
    notation=_with_null_treatment,
)
def nth_value(call: AggregateCall, rows: Rows, value: Sql, position: Sql) -> Sql:
    """The value in the frame's row at this position, from 1.

    > SELECT nth_value(x, 2) OVER (ORDER BY x) FROM VALUES (4), (6), (9) t(x) ORDER BY x
    NULL
    6
    6
    """
    return rows("nth_value", value, position, ignore_nulls=call.ignore_nulls)


def _prepare_offset(call: Call, binder: Binder) -> Call:
    value, offset, default = call.arguments
    if constant_value(call, 1) == value_range(INT)[0] and call.name == "lag":
        raise errors.spark_error("ARITHMETIC_OVERFLOW", "The offset of lag is too far below zero.")
    return call.with_arguments((value, offset, binder.coerce(default, value.type, call.name, 2)))


_OFFSET: Declaration = {
    "takes": (ANY, exactly(INT), ANY),
    "defaults": (literal(1, INT), literal(None, VOID)),
    "constant": (1,),
    "clauses": frozenset({"ignore nulls"}),
    "follows_order": True,
    "prepare": _prepare_offset,
    "returns": lambda call: merged_type(call.arguments[::2], call),
}


def _shifted(call: AggregateCall, rows: Rows, value: Sql, forward: int, default: Sql) -> Sql:
    function = "lead" if forward > 0 else "lag"
    return rows(function, value, abs(forward), default, ignore_nulls=call.ignore_nulls and forward != 0)


@window("lag", **_OFFSET)
def lag(call: AggregateCall, rows: Rows, value: Sql, offset: Sql, default: Sql) -> Sql:
    """The value this many rows earlier, or the default where there is no such row.

    > SELECT lag(x, 1, 0) OVER (ORDER BY x) FROM VALUES (4), (9) t(x) ORDER BY x
    0
    4
    """
    return _shifted(call, rows, value, -constant_value(call, 1), default)


@window("lead", **_OFFSET)
def lead(call: AggregateCall, rows: Rows, value: Sql, offset: Sql, default: Sql) -> Sql:
    """The value this many rows later, or the default where there is no such row.

    > SELECT lead(x) OVER (ORDER BY x) FROM VALUES (4), (9) t(x) ORDER BY x
    9
    NULL
    """
    return _shifted(call, rows, value, constant_value(call, 1), default)


@window(
    "counter_diff",
    takes=(TypeClass("a number", is_numeric), one_of(TypeClass("a timestamp", is_timestamp), exactly(VOID))),
    optional=1,
    clauses=frozenset(),
    returns=first_argument_type,
    nullable=always,
)
def counter_diff(rows: Rows, counter: Sql, started: Sql = NULL) -> Sql:
    """How much a counter has grown since its last reading, or NULL if it was reset: it fell, or its start moved on.

    > SELECT counter_diff(x) OVER (ORDER BY i) FROM VALUES (1, 4), (2, 9), (3, 2) t(i, x) ORDER BY i
    NULL
    5
    NULL
    """
    reading = computed_once(struct((counter, started)), lambda both: case([(is_present(struct_field(both, 0)), both)]))
    return sql(
        "invoke(lambda new, old: CASE WHEN new.f0 < 0 THEN {negative} WHEN new.f1 < old.f1 THEN {backwards}"
        " WHEN new.f1 > old.f1 OR new.f0 < old.f0 THEN NULL ELSE CAST(new.f0 - old.f0 AS {type}) END, {new}, {old})",
        new=reading,
        old=rows("lag", reading, ignore_nulls=True),
        type=counter.type,
        negative=fail("COUNTER_DIFF_NEGATIVE_COUNTER_VALUE", "A counter cannot be negative."),
        backwards=fail("COUNTER_DIFF_START_TIME_DECREASED", "A counter's start time is earlier than the one before."),
    )
