"""Finding a value in an array, adding it and taking it out."""

from __future__ import annotations

from functools import partial

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BIGINT, BOOLEAN, ArrayType, DataType, as_nullable
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.fragments import Sql, case, sql
from tblprops_dbapi.functions.guards import let_all
from tblprops_dbapi.functions.nested.elements import index_of_zero
from tblprops_dbapi.functions.nested.operands import (
    MAX_LENGTH,
    TYPED_ARRAY,
    array_type,
    as_index,
    captured,
    common_member,
    filtered,
    holds,
    holds_null,
    require_typed,
    too_long,
    with_element_type,
)
from tblprops_dbapi.functions.ordering import require_orderable
from tblprops_dbapi.functions.registry import Declaration, scalar
from tblprops_dbapi.functions.rows import is_present
from tblprops_dbapi.functions.signatures import ANY, first_argument_type, if_any_argument_is
from tblprops_dbapi.plan.expressions import Call


def _with_common_element(call: Call, binder: Binder, widens_decimals: bool = False) -> Call:
    """The call with its first argument's elements and its last argument in one type."""
    array, *between, value = call.arguments
    common = None
    if isinstance(array.type, ArrayType):
        common = common_member(array.type.element, value.type, call.settings, widens_decimals=widens_decimals)
    if common is None:
        message = f"{call.name} takes an array and a value of its elements' type, not {array.type} and {value.type}."
        raise errors.datatype_mismatch("ARRAY_FUNCTION_DIFF_TYPES", message)
    return call.with_arguments((with_element_type(array, common, binder), *between, binder.cast(value, common)))


def _prepare_search(call: Call, binder: Binder, widens_decimals: bool = False) -> Call:
    require_typed(call, 0)
    call = _with_common_element(call, binder, widens_decimals)
    require_orderable(call.arguments[1].type, call.name)
    return call


def _prepare_contains(call: Call, binder: Binder) -> Call:
    require_typed(call, 1)
    return _prepare_search(call, binder, widens_decimals=True)


@scalar(
    "array_contains",
    takes=(ANY, ANY),
    prepare=_prepare_contains,
    returns=BOOLEAN,
    nullable=lambda call: if_any_argument_is(call) or array_type(call.arguments[0]).contains_null,
    strict=True,
)
def array_contains(array: Sql, value: Sql) -> Sql:
    """Whether the array holds the value. If it does not but holds a NULL, the answer is NULL.

    > SELECT array_contains(array(4, NULL), 4), array_contains(array(4, NULL), 9)
    true | NULL
    """
    if not array_type(array).contains_null:
        return holds(array, value)

    def three_valued(items: Sql, wanted: Sql) -> Sql:
        found = holds(items, wanted)
        return sql("{found} OR ({has_null} AND NULL)", found=found, has_null=holds_null(items))

    return let_all((array, value), three_valued)


@scalar("array_position", takes=(ANY, ANY), prepare=_prepare_search, returns=BIGINT, strict=True)
def array_position(array: Sql, value: Sql) -> Sql:
    """Where the value first comes in the array, counting from 1, or 0 if it is not there.

    > SELECT array_position(array('oak', 'ash', 'ash'), 'ash')
    2
    """
    return sql(
        "CASE WHEN {array} IS NOT NULL AND {value} IS NOT NULL"
        " THEN CAST(coalesce(list_position({array}, {value}), 0) AS BIGINT) END",
        array=array,
        value=value,
    )


@scalar("array_remove", takes=(ANY, ANY), prepare=_prepare_search, returns=first_argument_type, strict=True)
def array_remove(array: Sql, value: Sql) -> Sql:
    """The array without the elements that equal the value.

    > SELECT array_remove(array(4, NULL, 9, 4), 4)
    [NULL, 9]
    """

    def without(items: Sql, unwanted: Sql) -> Sql:
        kept = filtered(items, lambda item: sql("{item} IS DISTINCT FROM {unwanted}", item=item, unwanted=unwanted))
        return case([(is_present(unwanted), kept)])

    return captured((array, value), without)


def _grown_type(call: Call) -> DataType:
    return as_nullable(call.arguments[0].type)


_ADDING: Declaration = {
    "takes": (TYPED_ARRAY, ANY),
    "prepare": _with_common_element,
    "returns": _grown_type,
    "nullable": lambda call: call.arguments[0].nullable,
}


@scalar("array_append", **_ADDING)
def array_append(array: Sql, value: Sql) -> Sql:
    """The array with a value added at its end.

    > SELECT array_append(array(4, 6), 9)
    [4, 6, 9]
    """
    return sql("{array} || [{value}]", array=array, value=value)


@scalar("array_prepend", **(_ADDING | Declaration(folds_late=True)))
def array_prepend(array: Sql, value: Sql) -> Sql:
    """The array with a value added at its start.

    > SELECT array_prepend(array(4, 6), 9)
    [9, 4, 6]
    """
    return sql("[{value}] || {array}", array=array, value=value)


def _prepare_insert(call: Call, binder: Binder) -> Call:
    array, _, value = call.arguments
    return _with_common_element(call.with_arguments((array, as_index(call, 1, binder), value)), binder)


@scalar(
    "array_insert",
    takes=(ANY, ANY, ANY),
    prepare=_prepare_insert,
    returns=_grown_type,
    nullable=lambda call: call.arguments[0].nullable or call.arguments[1].nullable,
)
def array_insert(call: Call, array: Sql, position: Sql, value: Sql) -> Sql:
    """The array with a value at a position that counts from 1 at the start or -1 at the end, padded with NULL.

    > SELECT array_insert(array(4, 6), 4, 9), array_insert(array(4, 6), -2, 9)
    [4, 6, NULL, 9] | [4, 9, 6]
    """
    return let_all((array, position, value), partial(_inserted, call))


def _inserted(call: Call, array: Sql, position: Sql, value: Sql) -> Sql:
    # The limit guards the length and not the call, which DuckDB would make for constants whatever the guard said.
    depth = sql(
        "CASE WHEN {array} IS NULL THEN NULL WHEN {position} = 0 THEN {zero}"
        " WHEN abs({position}::BIGINT) > {limit} THEN {too_long}"
        " WHEN {position} > 0 THEN {position} ELSE {shift} - {position} END",
        array=array,
        position=position,
        shift=int(call.settings.flag("spark.sql.legacy.negativeIndexInArrayInsert")),
        limit=MAX_LENGTH,
        zero=index_of_zero(),
        too_long=too_long("FUNCTION"),
    )
    return sql(
        "CASE WHEN {array} IS NULL THEN NULL"
        " WHEN {position} >= 0 THEN list_resize({array}, {depth} - 1) || [{value}] || {array}[{depth}:]"
        " WHEN {position} < 0 THEN list_reverse("
        "list_resize(list_reverse({array}), {depth} - 1) || [{value}] || list_reverse({array})[{depth}:]) END",
        array=array,
        position=position,
        depth=depth,
        value=value,
    )
