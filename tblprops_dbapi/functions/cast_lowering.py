"""Casts as DuckDB SQL: the choice of conversion, and casts of nested values."""

from __future__ import annotations

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import ArrayType, DataType, IntervalType, MapType, StructType, TimeType
from tblprops_dbapi.functions import number_casts, text_casts
from tblprops_dbapi.functions.casts import DATETIME_PRECEDENCE, convert_literal
from tblprops_dbapi.functions.fragments import (
    Sql,
    apply,
    constant,
    infix,
    lambda_,
    let,
    sql,
    struct_field,
)
from tblprops_dbapi.functions.rebuilding import rebuilt
from tblprops_dbapi.plan.expressions import Mode
from tblprops_dbapi.settings import Settings


def is_temporal(data_type: DataType) -> bool:
    return isinstance(data_type, IntervalType | TimeType) or data_type in (
        *DATETIME_PRECEDENCE,
        types.CALENDAR_INTERVAL,
    )


def lower_cast(value: Sql, target: DataType, mode: Mode, settings: Settings) -> Sql:
    """The value, of `value.type`, as `target`. The cast must be one that Spark allows."""
    if value.type == target:
        return value
    if value.literal is not None and (converted := convert_literal(value.literal, target)) is not None:
        return constant(converted.value, target)
    return _convert(value, target, mode, settings).typed(target)


def _convert(value: Sql, target: DataType, mode: Mode, settings: Settings) -> Sql:
    source = value.type
    if types.VARIANT in (source, target):
        raise errors.not_supported("The type VARIANT")
    if source is types.VOID:
        # The value is still evaluated, since it may be a call of raise_error.
        return sql("CASE WHEN {value} IS NULL THEN {null} END", value=value, null=constant(None, target))
    if types.is_nested(source):
        if target is types.STRING:
            return _nested_text(value, mode, settings)
        return rebuilt(value, target, lambda member, wanted: lower_cast(member, wanted, mode, settings))
    if is_temporal(source) or is_temporal(target):
        from tblprops_dbapi.functions.temporal.casts import lower_temporal_cast

        return lower_temporal_cast(value, source, target, mode, settings)
    if target is types.STRING:
        return text_casts.to_text(value, mode)
    if source is types.STRING:
        return text_casts.from_text(value, target, mode)
    return number_casts.convert(value, target, mode)


def _nested_text(value: Sql, mode: Mode, settings: Settings) -> Sql:
    def text(member: Sql) -> Sql:
        return apply("coalesce", lower_cast(member, types.STRING, mode, settings), "null")

    def listed(opening: str, texts: Sql, closing: str) -> Sql:
        # DuckDB's array_to_string evaluates its list twice. The empty first item keeps an empty list from being NULL.
        items = sql("substring(list_aggregate([''] || {texts}, 'string_agg', ', '), 3)", texts=texts)
        return infix("||", (opening, items, closing))

    def entry_text(entry: Sql, key: DataType, item: DataType) -> Sql:
        key_text = text(apply("struct_extract", entry, "key").typed(key))
        return infix("||", (key_text, " -> ", text(apply("struct_extract", entry, "value").typed(item))))

    def struct_text(whole: Sql, count: int) -> Sql:
        fields = (
            apply("concat_ws", ", ", *(text(struct_field(whole, index)) for index in range(count))) if count else ""
        )
        template = "CASE WHEN {whole} IS NOT NULL THEN '{{' || {fields} || '}}' END"
        return sql(template, whole=whole, fields=fields)

    match value.type:
        case ArrayType(element):
            return listed("[", apply("list_transform", value, lambda_(text, element)), "]")
        case MapType(key, item):
            entries = lambda_(lambda entry: entry_text(entry, key, item))
            return listed("{", apply("list_transform", apply("map_entries", value), entries), "}")
    assert isinstance(value.type, StructType)
    field_count = len(value.type.fields)
    return let(value, lambda whole: struct_text(whole, field_count))
