"""Reshaping, sorting and joining arrays."""

from __future__ import annotations

from dataclasses import replace

from tblprops_dbapi.datatypes import BOOLEAN, INT, STRING, ArrayType, DataType, Field, StructType, is_nested
from tblprops_dbapi.functions.binder import Binder, unexpected_input
from tblprops_dbapi.functions.fragments import NULL, Sql, apply, case, constant, fail, infix, let, sql
from tblprops_dbapi.functions.guards import let_all
from tblprops_dbapi.functions.nested.operands import (
    MAX_LENGTH,
    array_type,
    captured,
    element_type,
    filtered,
    holds_null,
    too_long,
    transformed,
    without_implicit_casts,
)
from tblprops_dbapi.functions.ordering import order_key, require_orderable
from tblprops_dbapi.functions.registry import scalar
from tblprops_dbapi.functions.rows import is_present
from tblprops_dbapi.functions.signatures import ANY, ANY_ARRAY, always, first_argument_type
from tblprops_dbapi.functions.text.arguments import known
from tblprops_dbapi.plan.expressions import TRUE, Call, GetField, Literal, Variable


def has_orderable_elements(call: Call, _: Binder) -> Call:
    require_orderable(element_type(call), call.name)
    return call


def sorted_array(array: Sql, direction: str, nulls: str) -> Sql:
    if not is_nested(array_type(array).element):
        return apply("list_sort", array, direction, nulls)

    def by_keys(items: Sql) -> Sql:
        return apply("list_select", items, apply("list_grade_up", transformed(items, order_key), direction, nulls))

    return let(array, by_keys)


@scalar(
    "sort_array",
    takes=(ANY_ARRAY, ANY),
    defaults=(TRUE,),
    constant=(1,),
    prepare=lambda call, binder: has_orderable_elements(without_implicit_casts(None, BOOLEAN)(call, binder), binder),
    returns=first_argument_type,
    strict=True,
)
def sort_array(array: Sql, ascending: Sql) -> Sql:
    """The array in ascending order with NULLs first or, given false, in descending order with NULLs last.

    > SELECT sort_array(array(9, NULL, 4))
    [NULL, 4, 9]
    """
    if known(ascending) is None:
        return constant(None, array.type)
    return sorted_array(array, *(("ASC", "NULLS FIRST") if known(ascending) else ("DESC", "NULLS LAST")))


def _extreme(array: Sql, function: str, direction: str) -> Sql:
    if is_nested(array_type(array).element):
        return apply("list_extract", sorted_array(array, direction, "NULLS LAST"), 1)
    return apply(function, array)


@scalar(
    "array_min", takes=(ANY_ARRAY,), prepare=has_orderable_elements, returns=element_type, nullable=always, strict=True
)
def array_min(array: Sql) -> Sql:
    """The smallest element that is not NULL.

    > SELECT array_min(array(9, NULL, 4))
    4
    """
    return _extreme(array, "list_min", "ASC")


@scalar(
    "array_max", takes=(ANY_ARRAY,), prepare=has_orderable_elements, returns=element_type, nullable=always, strict=True
)
def array_max(array: Sql) -> Sql:
    """The largest element that is not NULL.

    > SELECT array_max(array(9, NULL, 4))
    9
    """
    return _extreme(array, "list_max", "DESC")


@scalar("slice", takes=(ANY_ARRAY, INT, INT), returns=first_argument_type, strict=True)
def slice_of(array: Sql, start: Sql, length: Sql) -> Sql:
    """Up to `length` elements from `start`, which counts from 1 at the beginning or from -1 at the end.

    > SELECT slice(array('oak', 'ash', 'elm', 'yew'), -3, 2)
    [ash, elm]
    """
    match start.literal, length.literal:
        case Literal(value=int(first)), Literal(value=int(count)) if first > 0 and count >= 0:
            return apply("list_slice", array, first, first + count - 1)
    return sql(
        "CASE WHEN {array} IS NULL OR {start} IS NULL OR {length} IS NULL THEN NULL"
        " WHEN {start} = 0 THEN {bad_start} WHEN {length} < 0 THEN {bad_length}"
        " WHEN {start} > 0 THEN {array}[{start} : {start}::BIGINT + {length} - 1]"
        " WHEN len({array}) + {start} < 0 THEN []"
        " ELSE {array}[{start} : len({array}) + {start} + {length}] END",
        array=array,
        start=start,
        length=length,
        bad_start=fail("INVALID_PARAMETER_VALUE.START", "A slice starts at 1 or later, or at -1 or earlier."),
        bad_length=fail("INVALID_PARAMETER_VALUE.LENGTH", "A slice's length cannot be negative."),
    )


def _flattened_type(call: Call) -> ArrayType:
    if isinstance(inner := element_type(call), ArrayType):
        return inner
    raise unexpected_input(call.name, 0, "an array of arrays", call.arguments[0].type)


@scalar(
    "flatten",
    takes=(ANY_ARRAY,),
    returns=_flattened_type,
    nullable=lambda call: call.arguments[0].nullable or array_type(call.arguments[0]).contains_null,
    strict=True,
)
def flatten(arrays: Sql) -> Sql:
    """The arrays in an array, end to end, or NULL if one of them is NULL.

    > SELECT flatten(array(array(4, 6), array(9)))
    [4, 6, 9]
    """
    return let(arrays, lambda arrays: case([(holds_null(arrays), NULL)], apply("flatten", arrays)))


@scalar(
    "array_compact",
    takes=(ANY_ARRAY,),
    returns=lambda call: ArrayType(element_type(call), False),
    strict=True,
    folds_late=True,
)
def array_compact(array: Sql) -> Sql:
    """The array without its NULLs.

    > SELECT array_compact(array(9, NULL, 4))
    [9, 4]
    """
    return filtered(array, is_present)


@scalar(
    "array_repeat",
    takes=(ANY, ANY),
    prepare=without_implicit_casts(None, INT),
    returns=lambda call: ArrayType(call.arguments[0].type, call.arguments[0].nullable),
    nullable=lambda call: call.arguments[1].nullable,
)
def array_repeat(item: Sql, times: Sql) -> Sql:
    """An array that holds one value this many times.

    > SELECT array_repeat('oak', 2)
    [oak, oak]
    """

    def repeated(item: Sql, times: Sql) -> Sql:
        template = "range(CASE WHEN {times} > {limit} THEN {error} ELSE {times} END)"
        return transformed(sql(template, times=times, limit=MAX_LENGTH, error=too_long("PARAMETER")), lambda _: item)

    return captured((item, times), repeated)


def _zipped_type(call: Call) -> ArrayType:
    fields = (
        Field(array.name if isinstance(array, Variable | GetField) else str(position), array_type(array).element)
        for position, array in enumerate(call.arguments)
    )
    return ArrayType(StructType(tuple(fields)), False)


@scalar("arrays_zip", takes=(ANY_ARRAY,), optional=1, variadic=True, returns=_zipped_type, strict=True, folds_late=True)
def arrays_zip(call: Call, *arrays: Sql) -> Sql:
    """An array whose nth struct holds the nth element of each array. Shorter arrays are padded with NULL.

    > SELECT arrays_zip(tree, age) FROM VALUES (array('oak', 'ash'), array(40)) t(tree, age)
    [{age: 40, tree: oak}, {age: NULL, tree: ash}]
    """
    return zipped(arrays, call.type) if arrays else constant((), call.type)


def zipped(arrays: tuple[Sql, ...], result: DataType) -> Sql:
    def unless_null(*lists: Sql) -> Sql:
        rows = sql("CAST({rows} AS {type})", rows=apply("list_zip", *lists), type=result)
        return case([(is_present(*lists), rows)])

    return let_all(arrays, unless_null).typed(result)


def _prepare_join(call: Call, binder: Binder) -> Call:
    array, *texts = without_implicit_casts(None, STRING, STRING)(call, binder).arguments
    if is_nested(element_type(call)):
        raise unexpected_input(call.name, 0, ArrayType(STRING), array.type)
    return call.with_arguments((binder.cast(array, replace(array_type(array), element=STRING)), *texts))


@scalar("array_join", takes=(ANY_ARRAY, ANY, ANY), optional=1, prepare=_prepare_join, returns=STRING, strict=True)
def array_join(array: Sql, separator: Sql, for_null: Sql | None = None) -> Sql:
    """The elements as one string with a separator. NULLs are left out, or replaced by the third argument.

    > SELECT array_join(array('oak', NULL, 'ash'), '/')
    oak/ash
    """
    fixed = known(separator)

    def joined_text(items: Sql, separator: Sql, *filler: Sql) -> Sql:
        texts = transformed(items, lambda item: apply("coalesce", item, *filler)) if filler else items
        if fixed is not None:
            text = apply("list_aggregate", texts, "string_agg", fixed)
        else:
            # DuckDB's string_agg takes only a constant separator.
            prefixed = transformed(texts, lambda item: infix("||", (separator, item)))
            template = "substring(list_aggregate({prefixed}, 'string_agg', ''), length({separator}) + 1)"
            text = sql(template, prefixed=prefixed, separator=separator)
        return case([(is_present(items, separator, *filler), apply("coalesce", text, ""))])

    return captured((array, separator) if for_null is None else (array, separator, for_null), joined_text)
