"""The internal function that fits a value to a table's column: its type, its order of fields and its lengths."""

from __future__ import annotations

from functools import lru_cache

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import ArrayType, CharType, DataType, MapType, StructType
from tblprops_dbapi.functions.cast_lowering import lower_cast
from tblprops_dbapi.functions.casts import can_up_cast
from tblprops_dbapi.functions.fragments import Sql, fail, let, sql
from tblprops_dbapi.functions.rebuilding import rebuilt
from tblprops_dbapi.functions.registry import scalar
from tblprops_dbapi.functions.signatures import ANY, always
from tblprops_dbapi.plan.expressions import Call, Mode

_TOO_LONG = "EXCEED_LIMIT_LENGTH"


@scalar(
    "store_as",
    internal=True,
    takes=(ANY, ANY, types.STRING, types.BOOLEAN),
    returns=lambda call: types.as_nullable(types.without_lengths(call.arguments[1].type)),
    nullable=always,
    notation=lambda call, arguments: f"cast({arguments[0]} as {call.arguments[1].type})",
)
def store_as(call: Call, value: Sql, column: Sql, name: Sql, by_name: Sql) -> Sql:
    """The value as the column `name` holds it. `column` is a NULL of the declared type."""
    assert name.literal is not None and by_name.literal is not None
    column_name, matches_names = name.literal.value, by_name.literal.value

    def fit(value: Sql, target: DataType) -> Sql:
        match value.type, target:
            case source, _ if source == target:
                return value
            case StructType() as source, StructType():
                return rebuilt(value, target, fit, field_positions(source, target, matches_names))
            case (ArrayType(), ArrayType()) | (MapType(), MapType()):
                return rebuilt(value, target, fit)
            case _, CharType():
                return _within_length(fit(value, types.STRING), target, column_name)
            case source, _ if call.mode is Mode.ANSI and can_overflow(source, target):
                message = f"A {source.sql} value does not fit the {target.sql} column `{column_name}`."
                # NaN and the infinities are NULL as decimals.
                drops_some = types.is_floating(source) and isinstance(target, types.DecimalType)
                is_number = "isfinite({whole})" if drops_some else "{whole} IS NOT NULL"
                return let(
                    value,
                    lambda whole: sql(
                        "CASE WHEN " + is_number + " THEN coalesce({narrowed}, {overflow}) END",
                        whole=whole,
                        narrowed=lower_cast(whole, target, Mode.TRY, call.settings),
                        overflow=fail("CAST_OVERFLOW_IN_TABLE_INSERT", message),
                    ),
                )
        return lower_cast(value, types.without_lengths(target), call.mode, call.settings)

    return fit(value, call.arguments[1].type)


@lru_cache(maxsize=1024)
def can_overflow(source: DataType, target: DataType) -> bool:
    is_exact = types.is_numeric(target) and not types.is_floating(target)
    return is_exact and types.is_numeric(source) and not can_up_cast(source, target)


def field_positions(source: StructType, target: StructType, by_name: bool) -> list[int]:
    """Where each of the target's fields is in the source, which has them all."""
    if not by_name:
        return list(range(len(target.fields)))
    names = [member.name.lower() for member in source.fields]
    return [names.index(member.name.lower()) for member in target.fields]


def _within_length(text: Sql, target: CharType, column: str) -> Sql:
    return sql(
        "CASE WHEN length(rtrim({text}, ' ')) > {length} THEN {too_long} ELSE "
        + ("{text}[:{length}]" if target.varying else "rpad({text}, {length}, ' ')")
        + " END",
        text=text,
        length=target.length,
        too_long=fail(_TOO_LONG, _too_long(target, column)),
    )


def within_length(text: str, target: CharType, column: str) -> str:
    """Only spaces may be cut off, and CHAR is filled up with them."""
    if len(text.rstrip(" ")) > target.length:
        raise errors.spark_error(_TOO_LONG, _too_long(target, column))
    return text[: target.length].ljust(0 if target.varying else target.length)


def _too_long(target: CharType, column: str) -> str:
    return f"A value is too long for the {target.sql} column `{column}`."
