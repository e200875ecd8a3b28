"""Aggregates that gather the group's values into an array or a string."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BINARY, STRING, VOID, ArrayType
from tblprops_dbapi.functions.aggregates.keys import as_key
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.fragments import Sql, apply, constant
from tblprops_dbapi.functions.nested.grouping import holds_map
from tblprops_dbapi.functions.nested.operands import (
    TYPED_ARRAY,
    element_type,
    filtered,
    without_negative_zero,
)
from tblprops_dbapi.functions.nested.sets import first_occurrences
from tblprops_dbapi.functions.registry import aggregate
from tblprops_dbapi.functions.rows import Rows, is_present
from tblprops_dbapi.functions.signatures import ANY, always, as_called, first_argument_type, never, one_of
from tblprops_dbapi.plan.expressions import AggregateCall, Call, Cast, Literal, literal
from tblprops_dbapi.plan.naming import column_text


def _show_collection(call: Call, arguments: Sequence[str]) -> str:
    assert isinstance(call, AggregateCall)
    return f"{call.function.name}({arguments[0]}){'' if call.ignore_nulls else ' RESPECT NULLS'}"


_COLLECTION: dict[str, Any] = {
    "clauses": frozenset({"distinct", "ignore nulls", "ignores nulls by default"}),
    "nullable": never,
    "notation": _show_collection,
}


def _array_of_values(call: AggregateCall) -> ArrayType:
    return ArrayType(call.arguments[0].type, not call.ignore_nulls)


def _collected(call: AggregateCall, rows: Callable[..., Sql], value: Sql) -> Sql:
    items = rows("list", value, where=is_present(value) if call.ignore_nulls else None)
    return apply("coalesce", items, constant((), ArrayType(value.type)))


def _in_order(items: Sql) -> Sql:
    # Spark promises a set no order. Sorting makes ours the same on every run.
    return apply("list_sort", items, "ASC", "NULLS FIRST")


@aggregate(
    "collect_list", aliases=("array_agg",), takes=(ANY,), follows_order=True, returns=_array_of_values, **_COLLECTION
)
def collect_list(call: AggregateCall, rows: Rows, value: Sql) -> Sql:
    """An array of the values. NULLs are left out, unless the call says RESPECT NULLS.

    > SELECT collect_list(x) FROM VALUES (9), (NULL), (4), (9) t(x)
    [9, 4, 9]
    """
    items = _collected(
        call, partial(rows.with_repeats, order=rows.within_group), as_key(value) if rows.distinct else value
    )
    return first_occurrences(items) if rows.distinct else items


def _without_maps(call: Call, _: Binder) -> Call:
    if holds_map(call.arguments[0].type):
        raise errors.datatype_mismatch("UNSUPPORTED_INPUT_TYPE", f"{call.name} cannot tell maps apart.")
    return call


@aggregate("collect_set", takes=(ANY,), prepare=_without_maps, returns=_array_of_values, **_COLLECTION)
def collect_set(call: AggregateCall, rows: Rows, value: Sql) -> Sql:
    """An array of the distinct values, in an order that must not be relied on.

    > SELECT sort_array(collect_set(x)) FROM VALUES (9), (NULL), (4), (9) t(x)
    [4, 9]
    """
    items = _collected(call, rows.each_once, as_key(value))
    return items if rows.is_whole_partition else _in_order(items)


@aggregate(
    "collect_union",
    takes=(TYPED_ARRAY,),
    prepare=_without_maps,
    returns=lambda call: ArrayType(element_type(call), not call.ignore_nulls),
    **_COLLECTION,
)
def collect_union(call: AggregateCall, rows: Rows, array: Sql) -> Sql:
    """An array of the distinct elements of all the arrays, in an order that must not be relied on.

    > SELECT sort_array(collect_union(x)) FROM VALUES (array(9, 4)), (array(4, NULL, 6)) t(x)
    [4, 6, 9]
    """
    items = apply("flatten", _collected(call, rows.with_repeats, array))
    distinct = first_occurrences(filtered(items, is_present) if call.ignore_nulls else items)
    return without_negative_zero(_in_order(distinct), element_type(call))


def _prepare_listagg(call: AggregateCall, binder: Binder) -> Call:
    value, separator = call.arguments
    if separator.type is not VOID:
        separator = binder.coerce(separator, one_of(STRING, BINARY), call.name, 1)
        if separator.type != value.type:
            message = f"{call.name} cannot put a {separator.type} separator between {value.type} values."
            raise errors.datatype_mismatch("DATA_DIFF_TYPES", message)
    allowed = (value, value.child) if isinstance(value, Cast) else (value,)
    if call.distinct and call.order and (len(call.order) > 1 or call.order[0].child not in allowed):
        message = f"With DISTINCT, {call.name} can be ordered only by its own argument."
        raise errors.spark_error("INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT", message)
    return call.with_arguments((value, binder.fold(separator)))


def _show_listagg(call: Call, arguments: Sequence[str]) -> str:
    assert isinstance(call, AggregateCall)
    if not call.order:
        return as_called(call, arguments)
    return f"listagg({', '.join(arguments)}) WITHIN GROUP (ORDER BY {', '.join(map(column_text, call.order))})"


@aggregate(
    "listagg",
    aliases=("string_agg",),
    takes=(one_of(STRING, BINARY), ANY),
    defaults=(literal(None, VOID),),
    constant=(1,),
    clauses=frozenset({"distinct", "within group"}),
    follows_order=True,
    prepare=_prepare_listagg,
    returns=first_argument_type,
    nullable=always,
    notation=_show_listagg,
)
def listagg(call: Call, rows: Rows, value: Sql, _: Sql) -> Sql:
    """The strings or bytes that are not NULL, end to end or with a separator.

    > SELECT listagg(x, '/') WITHIN GROUP (ORDER BY x) FROM VALUES ('oak'), (NULL), ('ash') t(x)
    ash/oak
    """
    separator = call.arguments[1]
    assert isinstance(separator, Literal)
    if value.type is STRING:
        return _joined(rows, value, separator.value or "")
    return apply("unhex", _joined(rows, apply("hex", value), (separator.value or b"").hex()))


def _joined(rows: Rows, text: Sql, separator: str) -> Sql:
    if not rows.distinct:
        return rows("string_agg", text, separator, order=rows.within_group)
    # DuckDB's DISTINCT loses the rows' order, and allows an ORDER BY only of the very argument.
    texts = rows.with_repeats("list", text, order=rows.within_group)
    return apply("list_aggregate", first_occurrences(texts), "string_agg", separator)
