"""Aggregates that give one of the group's own values."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import INT, ArrayType, is_nested
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.fragments import Sql, case, struct, struct_field
from tblprops_dbapi.functions.nested.operands import transformed
from tblprops_dbapi.functions.ordering import order_key, require_orderable
from tblprops_dbapi.functions.parameters import positive_constant
from tblprops_dbapi.functions.registry import Declaration, aggregate
from tblprops_dbapi.functions.rows import Rows, is_present
from tblprops_dbapi.functions.signatures import ANY, always, first_argument_type
from tblprops_dbapi.plan.expressions import AggregateCall, Call, Literal

_MOST_PICKED = 100_000


def _prepare_extreme(call: Call, _: Binder) -> Call:
    require_orderable(call.arguments[0].type, call.name)
    return call


def _extreme(function: str, rows: Rows, value: Sql) -> Sql:
    rows = rows.with_repeats
    return rows(f"arg_{function}", value, order_key(value)) if is_nested(value.type) else rows(function, value)


@aggregate("min", takes=(ANY,), prepare=_prepare_extreme, returns=first_argument_type, nullable=always)
def minimum(rows: Rows, value: Sql) -> Sql:
    """The smallest value.

    > SELECT min(x) FROM VALUES ('oak'), (NULL), ('ash') t(x)
    ash
    """
    return _extreme("min", rows, value)


@aggregate("max", takes=(ANY,), prepare=_prepare_extreme, returns=first_argument_type, nullable=always)
def maximum(rows: Rows, value: Sql) -> Sql:
    """The largest value.

    > SELECT max(x) FROM VALUES ('oak'), (NULL), ('ash') t(x)
    oak
    """
    return _extreme("max", rows, value)


def _prepare_pick(call: AggregateCall, _: Binder) -> Call:
    """The second argument is another way to say IGNORE NULLS."""
    match call.arguments:
        case (_,):
            return call
        case (value, Literal(value=bool() as ignore_nulls)):
            return replace(call, arguments=(value,), ignore_nulls=call.ignore_nulls or ignore_nulls)
    raise errors.spark_error(None, f"The second argument of {call.name} must be the literal true or false.")


_PICK: dict[str, Any] = {
    "takes": (ANY, ANY),
    "optional": 1,
    "clauses": frozenset({"distinct", "ignore nulls"}),
    "follows_order": True,
    "prepare": _prepare_pick,
    "returns": first_argument_type,
    "nullable": always,
}


def _pick(end: str, call: AggregateCall, rows: Rows, value: Sql) -> Sql:
    if rows.over is None:
        present = is_present(value) if call.ignore_nulls else None
        return rows.with_repeats(end, value, where=present, order=rows.within_group)
    if rows.filter is None:
        return rows(f"{end}_value", value, ignore_nulls=call.ignore_nulls)
    # DuckDB's first_value takes no FILTER, so the rows left out become NULL, and a struct shields the NULLs that count.
    kept = case([(rows.filter, value if call.ignore_nulls else struct([value]))])
    found = replace(rows, filter=None)(f"{end}_value", kept, ignore_nulls=True)
    return found if call.ignore_nulls else struct_field(found, 0)


@aggregate("first", aliases=("first_value",), **_PICK)
def first(call: AggregateCall, rows: Rows, value: Sql) -> Sql:
    """The value in the first row, or with IGNORE NULLS the first that is not NULL.

    > SELECT first(x), first(x) IGNORE NULLS FROM VALUES (NULL), (4), (9) t(x)
    NULL | 4
    """
    return _pick("first", call, rows, value)


@aggregate("last", aliases=("last_value",), **_PICK)
def last(call: AggregateCall, rows: Rows, value: Sql) -> Sql:
    """The value in the last row, or with IGNORE NULLS the last that is not NULL.

    > SELECT last(x), last(x) IGNORE NULLS FROM VALUES (4), (9), (NULL) t(x)
    NULL | 9
    """
    return _pick("last", call, rows, value)


@aggregate("any_value", **_PICK)
def any_value(call: AggregateCall, rows: Rows, value: Sql) -> Sql:
    """The value in some row, or with IGNORE NULLS some value that is not NULL.

    > SELECT any_value(x) IGNORE NULLS FROM VALUES (NULL), (4) t(x)
    4
    """
    return _pick("first", call, rows, value)


def _prepare_by(call: Call, _: Binder) -> Call:
    require_orderable(call.arguments[1].type, call.name)
    if len(call.arguments) > 2:
        positive_constant(call, 2, highest=_MOST_PICKED)
    return call


_BY: Declaration = {
    "takes": (ANY, ANY, INT),
    "optional": 1,
    "constant": (2,),
    "prepare": _prepare_by,
    "returns": lambda call: call.arguments[0].type if len(call.arguments) == 2 else ArrayType(call.arguments[0].type),
    "nullable": always,
}


def _by(function: str, rows: Rows, value: Sql, key: Sql, how_many: Sql | None) -> Sql:
    if how_many is None:
        return rows.with_repeats(f"{function}_null", value, order_key(key))
    # DuckDB would leave out the NULL values, but not a struct that holds one.
    return transformed(rows(function, struct([value]), order_key(key), how_many), lambda held: struct_field(held, 0))


@aggregate("min_by", **_BY)
def min_by(rows: Rows, value: Sql, key: Sql, how_many: Sql | None = None) -> Sql:
    """The value in a row with the smallest key, or an array of the values in that many rows with the smallest keys.

    > SELECT min_by(bird, grams) FROM VALUES ('robin', 18), ('wren', 9), ('crow', NULL) t(bird, grams)
    wren
    """
    return _by("arg_min", rows, value, key, how_many)


@aggregate("max_by", **_BY)
def max_by(rows: Rows, value: Sql, key: Sql, how_many: Sql | None = None) -> Sql:
    """The value in a row with the largest key, or an array of the values in that many rows with the largest keys.

    > SELECT max_by(bird, grams, 2) FROM VALUES ('robin', 18), ('wren', 9), ('crow', 500) t(bird, grams)
    [crow, robin]
    """
    return _by("arg_max", rows, value, key, how_many)
