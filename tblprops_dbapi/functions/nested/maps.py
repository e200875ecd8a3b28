"""Making maps, and taking them apart."""

from __future__ import annotations

import re
from dataclasses import replace

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import (
    BOOLEAN,
    INT,
    STRING,
    VARIANT,
    VOID,
    ArrayType,
    DataType,
    Field,
    MapType,
    StructType,
    walk_type,
)
from tblprops_dbapi.functions.binder import Binder, unexpected_input
from tblprops_dbapi.functions.fragments import (
    NULL,
    Sql,
    apply,
    case,
    constant,
    fail,
    infix,
    joined,
    let,
    sql,
    struct,
    struct_field,
)
from tblprops_dbapi.functions.guards import let_all
from tblprops_dbapi.functions.nested.constructors import list_of, require_pairs
from tblprops_dbapi.functions.nested.operands import (
    array_type,
    common_member,
    holds,
    holds_null,
    map_type,
    merged_type,
    require_typed,
    to_common_type,
    transformed,
    without_implicit_casts,
    without_negative_zero,
)
from tblprops_dbapi.functions.ordering import require_orderable
from tblprops_dbapi.functions.registry import rewrite, scalar
from tblprops_dbapi.functions.signatures import ANY, ANY_ARRAY, ANY_MAP, always, never
from tblprops_dbapi.functions.text.arguments import known
from tblprops_dbapi.plan.expressions import Call, Expression, Lambda, LambdaVariable, Subquery, literal
from tblprops_dbapi.plan.walks import contains
from tblprops_dbapi.settings import Settings


def build_map(keys: Sql, values: Sql, key_type: DataType, settings: Settings) -> Sql:
    """A map from two lists of one length. A NULL key raises, and by default so does a repeated one."""
    keys = without_negative_zero(keys, key_type)
    if settings.get("spark.sql.mapKeyDedupPolicy", "EXCEPTION").strip().upper() != "LAST_WIN":
        return apply("map", keys, values)
    return sql(
        "invoke(lambda every, backwards: invoke(lambda kept: map(kept, list_transform(kept,"
        " lambda one: backwards[list_position(list_reverse(every), one)])),"
        " list_filter(every, lambda one, place: list_position(every, one) = place)),"
        " {keys}, list_slice({values}, -1, 1, -1))",
        keys=keys,
        values=values,
    )


def checked_map_type(key: DataType, value: DataType, contains_null: bool) -> MapType:
    if any(isinstance(part, MapType) or part is VARIANT for part in walk_type(key)):
        raise errors.datatype_mismatch("INVALID_MAP_KEY_TYPE", f"A map cannot have keys of type {key}.")
    return MapType(key, value, contains_null)


def _built(call: Call, keys: Sql, values: Sql) -> Sql:
    return build_map(keys, values, map_type(call).key, call.settings)


def _prepare_map(call: Call, binder: Binder) -> Call:
    require_pairs(call)
    arguments = list(call.arguments)
    for side in (0, 1):
        arguments[side::2] = to_common_type("map", arguments[side::2], binder)
    return call.with_arguments(arguments)


def _type_of_pairs(call: Call) -> MapType:
    keys, values = call.arguments[::2], call.arguments[1::2]
    return checked_map_type(merged_type(keys, call), merged_type(values, call), any(item.nullable for item in values))


@scalar("map", takes=(ANY,), optional=1, variadic=True, prepare=_prepare_map, returns=_type_of_pairs, nullable=never)
def map_of(call: Call, *pairs: Sql) -> Sql:
    """A map, from each key followed by its value.

    > SELECT map('wren', 9, 'robin', 18)
    {robin: 18, wren: 9}
    """
    keys, values = pairs[::2], pairs[1::2]
    names = [known(key) for key in keys if key.type is STRING and re.fullmatch(r"\w+", known(key) or "", re.ASCII)]
    if names and len({name.lower() for name in names}) == len(keys):
        # DuckDB's check of a new map's keys costs fifteen times the rest, and a struct's fields need none.
        fields = (joined((Sql(f'"{name}"'), value), " := ") for name, value in zip(names, values, strict=True))
        return sql("CAST({fields} AS {type})", fields=apply("struct_pack", *fields), type=call.type)
    return _built(call, list_of(keys, VOID), list_of(values, VOID))


def _type_of_arrays(call: Call) -> MapType:
    keys, values = map(array_type, call.arguments)
    return checked_map_type(keys.element, values.element, values.contains_null)


@scalar("map_from_arrays", takes=(ANY_ARRAY, ANY_ARRAY), returns=_type_of_arrays, strict=True)
def map_from_arrays(call: Call, keys: Sql, values: Sql) -> Sql:
    """A map from an array of keys and an array of as many values.

    > SELECT map_from_arrays(array('wren', 'robin'), array(9, 18))
    {robin: 18, wren: 9}
    """
    mismatch = fail(None, "map_from_arrays needs as many values as keys.")

    def checked(keys: Sql, values: Sql) -> Sql:
        return sql(
            "CASE WHEN len({keys}) <> len({values}) THEN {mismatch} WHEN len({keys}) = len({values}) THEN {built} END",
            keys=keys,
            values=values,
            mismatch=mismatch,
            built=_built(call, keys, values),
        )

    return let_all((keys, values), checked)


def _type_of_entries(call: Call) -> MapType:
    match call.arguments[0].type:
        case ArrayType(StructType((key, value))):
            return checked_map_type(key.type, value.type, value.nullable)
    raise unexpected_input(call.name, 0, "an array of structs with two fields", call.arguments[0].type)


@scalar(
    "map_from_entries",
    takes=(ANY,),
    returns=_type_of_entries,
    nullable=lambda call: call.arguments[0].nullable or array_type(call.arguments[0]).contains_null,
    strict=True,
)
def map_from_entries(call: Call, entries: Sql) -> Sql:
    """A map from an array of (key, value) structs, or NULL if one of them is NULL.

    > SELECT map_from_entries(array(struct('wren', 9), struct('robin', 18)))
    {robin: 18, wren: 9}
    """

    def checked(entries: Sql) -> Sql:
        keys = transformed(entries, lambda entry: struct_field(entry, 0))
        values = transformed(entries, lambda entry: struct_field(entry, 1))
        built = _built(call, keys, values)
        return case([(holds_null(entries), NULL)], built)

    return let(entries, checked)


def _prepare_concat(call: Call, binder: Binder) -> Call:
    for argument in call.arguments:
        if not isinstance(argument.type, MapType):
            raise errors.datatype_mismatch("MAP_CONCAT_DIFF_TYPES", f"map_concat takes maps, not {argument.type}.")
    return call.with_arguments(to_common_type(call.name, call.arguments, binder))


@scalar(
    "map_concat",
    takes=(ANY,),
    optional=1,
    variadic=True,
    prepare=_prepare_concat,
    returns=lambda call: merged_type(call.arguments, call) if call.arguments else MapType(STRING, STRING),
    strict=True,
)
def map_concat(call: Call, *maps: Sql) -> Sql:
    """One map with the entries of all of these.

    > SELECT map_concat(map('wren', 9), map('robin', 18))
    {robin: 18, wren: 9}
    """
    if not maps:
        return constant((), call.type)
    entries = infix("||", (apply("map_entries", one) for one in maps))
    return let(entries, lambda entries: _built(call, transformed(entries, key_of), transformed(entries, value_of)))


def key_of(entry: Sql) -> Sql:
    """The key in one of DuckDB's `map_entries`."""
    return apply("struct_extract", entry, "key")


def value_of(entry: Sql) -> Sql:
    return apply("struct_extract", entry, "value")


@scalar("map_keys", takes=(ANY_MAP,), returns=lambda call: ArrayType(map_type(call.arguments[0]).key), strict=True)
def map_keys(pairs: Sql) -> Sql:
    """A map's keys.

    > SELECT map_keys(map('wren', 9, 'robin', 18))
    [wren, robin]
    """
    return apply("map_keys", pairs)


@scalar("map_values", takes=(ANY_MAP,), returns=lambda call: ArrayType(map_type(call.arguments[0]).value), strict=True)
def map_values(pairs: Sql) -> Sql:
    """A map's values, in the order of its keys.

    > SELECT map_values(map('wren', 9, 'robin', 18))
    [9, 18]
    """
    return apply("map_values", pairs)


def entry_fields(pairs: MapType) -> tuple[Field, ...]:
    return Field("key", pairs.key, False), Field("value", pairs.value, pairs.contains_null)


@scalar(
    "map_entries",
    takes=(ANY_MAP,),
    returns=lambda call: ArrayType(StructType(entry_fields(map_type(call.arguments[0]))), False),
    strict=True,
)
def map_entries(pairs: Sql) -> Sql:
    """A map's entries, as structs with the fields `key` and `value`.

    > SELECT map_entries(map('wren', 9))
    [{key: wren, value: 9}]
    """
    return transformed(apply("map_entries", pairs), lambda entry: struct((key_of(entry), value_of(entry))))


def with_key_type(pairs: Expression, key: DataType, binder: Binder) -> Expression:
    return binder.cast(pairs, replace(map_type(pairs), key=key))


def with_common_key(call: Call, binder: Binder, widens_decimals: bool = False) -> Call:
    """A call on a map and a key, with the key and the map's keys in one type."""
    pairs, key = call.arguments
    common = None
    if isinstance(pairs.type, MapType):
        common = common_member(pairs.type.key, key.type, call.settings, widens_decimals=widens_decimals)
    if common is None:
        message = f"{call.name} cannot look for {key.type} among the keys of {pairs.type}."
        raise errors.datatype_mismatch("MAP_FUNCTION_DIFF_TYPES", message)
    require_orderable(common, call.name)
    return call.with_arguments((with_key_type(pairs, common, binder), binder.cast(key, common)))


def _prepare_contains_key(call: Call, binder: Binder) -> Call:
    require_typed(call, 1)
    return with_common_key(call, binder, widens_decimals=True)


@scalar(
    "map_contains_key",
    takes=(ANY, ANY),
    prepare=_prepare_contains_key,
    returns=BOOLEAN,
    nullable=always,
    strict=True,
)
def map_contains_key(pairs: Sql, key: Sql) -> Sql:
    """Whether a map has this key.

    > SELECT map_contains_key(map('wren', NULL), 'wren')
    true
    """
    return holds(map_keys(pairs), key)


@scalar("map_from_splits", internal=True, takes=(ANY,), returns=MapType(STRING, STRING), strict=True)
def map_from_splits(call: Call, splits: Sql) -> Sql:
    def part(splits: Sql, position: int) -> Sql:
        return transformed(splits, lambda split: apply("list_extract", split, position))

    return let(splits, lambda splits: _built(call, part(splits, 1), part(splits, 2)))


@rewrite(
    "str_to_map",
    takes=(ANY, ANY, ANY),
    defaults=(literal(",", STRING), literal(":", STRING)),
    prepare=without_implicit_casts(STRING, STRING, STRING),
)
def string_to_map(binder: Binder, text: Expression, between_entries: Expression, after_key: Expression) -> Expression:
    """A map from text, split into entries by one regular expression and into key and value by another.

    > SELECT str_to_map('wren=9;robin', ';', '=')
    {robin: NULL, wren: 9}
    """
    if contains(after_key, Subquery):
        raise errors.not_supported("A subquery as the third argument of str_to_map")
    entry = LambdaVariable(STRING, False, "entry")
    split = binder.call("split", entry, after_key, literal(2, INT))
    entries = binder.call("split", text, between_entries)
    if after_key.nullable:
        given = binder.call("isnotnull", after_key)
        entries = binder.call("if", given, entries, literal(None, entries.type))
    splits = binder.call("transform", entries, Lambda(split.type, split.nullable, split, (entry,)))
    return binder.call("map_from_splits", splits)
