"""One element of an array or a map, and how many there are."""

from __future__ import annotations

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import INT, VOID, ArrayType, DataType, MapType, is_integral
from tblprops_dbapi.functions.binder import Binder, unexpected_input
from tblprops_dbapi.functions.fragments import NULL, Sql, apply, constant, fail, sql
from tblprops_dbapi.functions.nested.maps import with_common_key
from tblprops_dbapi.functions.nested.operands import TYPED_ARRAY, as_index, element_type
from tblprops_dbapi.functions.ordering import require_orderable
from tblprops_dbapi.functions.registry import scalar
from tblprops_dbapi.functions.signatures import ANY, ANY_ARRAY, ANY_MAP, INTEGRAL, always, one_of
from tblprops_dbapi.functions.text.arguments import known
from tblprops_dbapi.plan.expressions import Call, Literal, Mode
from tblprops_dbapi.plan.walks import is_call


def _found_type(call: Call) -> DataType:
    match call.arguments[0].type:
        case ArrayType(found) | MapType(_, found):
            return found
    return VOID


def _may_be_missing(call: Call, first_index: int = 0) -> bool:
    array, index = call.arguments
    if is_call(array, "array") and isinstance(index, Literal) and index.value is not None:
        position: int = index.value - first_index
        if 0 <= position < len(array.children):
            return array.children[position].nullable
    return True


def _prepare_subscript(call: Call, binder: Binder) -> Call:
    base, index = call.arguments
    if isinstance(base.type, MapType):
        require_orderable(base.type.key, "A map lookup")
        return call.with_arguments((base, binder.coerce(index, base.type.key, "[]", 1)))
    if isinstance(base.type, ArrayType):
        if not is_integral(index.type) and index.type is not VOID:
            raise unexpected_input("[]", 1, INTEGRAL, index.type)
        # Spark keeps the low 32 bits of a wider index.
        return call.with_arguments((base, binder.cast(index, INT, Mode.LEGACY)))
    if base.type is not VOID:
        message = f"Only an array, a map or a struct has parts to take out, not {base.type}."
        raise errors.spark_error("INVALID_EXTRACT_BASE_FIELD_TYPE", message)
    return call


def _from_zero(array: Sql, index: Sql, raises: bool) -> Sql:
    if known(index) is not None and known(index) >= 0 and not raises:
        return apply("list_extract", array, known(index) + 1)
    if not raises:
        return sql(
            "list_extract({array}, CASE WHEN {index} >= 0 THEN {index} + 1::BIGINT END)", array=array, index=index
        )
    # The two comparisons agree only outside the array, and unlike an OR they are NULL for a NULL array.
    return sql(
        "CASE WHEN ({index} < 0) = ({index} < len({array})) THEN {error} ELSE {array}[{index} + 1::BIGINT] END",
        array=array,
        index=index,
        error=_out_of_bounds("INVALID_ARRAY_INDEX", index, "get"),
    )


def _out_of_bounds(condition: str, index: Sql, lenient: str) -> Sql:
    shown = ("The index ", index) if index.is_repeatable else ("An index",)
    return fail(condition, *shown, f" is outside the array. {lenient} gives NULL instead.")


@scalar(
    "subscript",
    internal=True,
    takes=(ANY, ANY),
    prepare=_prepare_subscript,
    returns=_found_type,
    nullable=_may_be_missing,
    strict=True,
    notation=lambda _, texts: f"{texts[0]}[{texts[1]}]",
)
def subscript(call: Call, base: Sql, index: Sql) -> Sql:
    if isinstance(base.type, MapType):
        return apply("map_extract_value", base, index)
    return constant(None, VOID) if base.type is VOID else _from_zero(base, index, call.mode is Mode.ANSI)


@scalar(
    "get",
    takes=(TYPED_ARRAY, INT),
    mode=Mode.TRY,
    returns=element_type,
    nullable=_may_be_missing,
    strict=True,
)
def get(array: Sql, index: Sql) -> Sql:
    """The element at an index that counts from 0, or NULL outside the array.

    > SELECT get(array('oak', 'ash'), 1), get(array('oak', 'ash'), 2)
    ash | NULL
    """
    return _from_zero(array, index, raises=False)


def _prepare_element_at(call: Call, binder: Binder) -> Call:
    base = call.arguments[0]
    if isinstance(base.type, MapType):
        return with_common_key(call, binder)
    if not isinstance(base.type, ArrayType):
        raise unexpected_input(call.name, 0, "an array or a map", base.type)
    return call.with_arguments((base, as_index(call, 1, binder)))


def index_of_zero() -> Sql:
    return fail("INVALID_INDEX_OF_ZERO", "The first element has the index 1, and the last -1. None has the index 0.")


@scalar(
    "element_at",
    takes=(ANY, ANY),
    prepare=_prepare_element_at,
    returns=_found_type,
    nullable=lambda call: _may_be_missing(call, first_index=1),
    strict=True,
)
def element_at(call: Call, base: Sql, index: Sql) -> Sql:
    """A map's value for a key, or an array's element, counting from 1 at the start or from -1 at the end.

    > SELECT element_at(array('oak', 'ash', 'elm'), -1), element_at(map('oak', 4), 'oak')
    elm | 4
    """
    if isinstance(base.type, MapType):
        return apply("map_extract_value", base, index)
    if call.mode is not Mode.ANSI and known(index):
        return apply("list_extract", base, index)
    raises = call.mode is Mode.ANSI
    return sql(
        "CASE WHEN abs({index}::BIGINT) > len({array}) THEN {outside}"
        " WHEN {index} = 0 AND {array} IS NOT NULL THEN {zero} ELSE {array}[{index}] END",
        array=base,
        index=index,
        outside=_out_of_bounds("INVALID_ARRAY_INDEX_IN_ELEMENT_AT", index, "try_element_at") if raises else NULL,
        zero=index_of_zero(),
    )


@scalar(
    "try_element_at",
    takes=(ANY, ANY),
    mode=Mode.TRY,
    prepare=_prepare_element_at,
    returns=_found_type,
    nullable=always,
    strict=True,
)
def try_element_at(call: Call, base: Sql, index: Sql) -> Sql:
    """Like `element_at`, but NULL for an index outside the array.

    > SELECT try_element_at(array('oak'), 2)
    NULL
    """
    return element_at(call, base, index)


def _null_has_a_size(call: Call) -> bool:
    return call.mode is Mode.LEGACY and call.settings.flag("spark.sql.legacy.sizeOfNull", True)


@scalar(
    "size",
    aliases=("cardinality",),
    takes=(one_of(ANY_ARRAY, ANY_MAP),),
    returns=INT,
    nullable=lambda call: call.arguments[0].nullable and not _null_has_a_size(call),
)
def size(call: Call, collection: Sql) -> Sql:
    """How many elements an array or a map has. With ANSI mode off, the size of NULL is -1.

    > SELECT size(array(4, NULL)), size(map())
    2 | 0
    """
    length = apply("cardinality" if isinstance(collection.type, MapType) else "len", collection)
    return sql("CAST({length} AS INTEGER)", length=apply("coalesce", length, -1) if _null_has_a_size(call) else length)


@scalar("array_size", takes=(ANY_ARRAY,), returns=INT, strict=True, folds_late=True)
def array_size(array: Sql) -> Sql:
    """How many elements an array has, or NULL for NULL.

    > SELECT array_size(array(4, NULL, 4))
    3
    """
    return sql("CAST(len({array}) AS INTEGER)", array=array)
