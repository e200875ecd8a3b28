"""Which casts Spark allows, and which of them can turn a value into NULL."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Any

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import ArrayType, DataType, DecimalType, IntervalType, MapType, StructType
from tblprops_dbapi.functions import decimal_types, integers
from tblprops_dbapi.plan.expressions import Cast, Expression, Literal, Mode
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.plan.walks import is_constant
from tblprops_dbapi.records import replace
from tblprops_dbapi.settings import Settings

NUMERIC_PRECEDENCE: tuple[DataType, ...] = (*types.INTEGRAL_BITS, types.FLOAT, types.DOUBLE)
DATETIME_PRECEDENCE: tuple[DataType, ...] = (types.DATE, types.TIMESTAMP_NTZ, types.TIMESTAMP)


def cast(
    value: Expression, target: DataType, settings: Settings, *, mode: Mode | None = None, explicit: bool = False
) -> Expression:
    """The value as `target`. Only an `explicit` cast shows in a column's name."""
    source, mode = value.type, mode or Mode.of(settings)
    # Nested types that are equal may still differ in which members can be NULL.
    is_nested = types.is_nested(source) or types.is_nested(target)
    target, gains_nulls = (_cast_result if is_nested else _simple_cast_result)(source, target, mode)
    if types.holds_time(target):
        settings.require_time_type()
    nullable = value.nullable or gains_nulls
    if isinstance(value, Literal) and not explicit and (converted := convert_literal(value, target)) is not None:
        return Literal(target, nullable, converted.value, label=column_text(value), folds_late=value.folds_late)
    if target is types.BINARY and isinstance(value, Cast) and value.child.type is types.BINARY:
        # Spark's strings hold any bytes and DuckDB's do not, so the way there and back is left out.
        value = value.child.labelled(column_text(value))
    reads_words = source is types.STRING and target in DATETIME_PRECEDENCE and is_constant(value)
    return Cast(target, nullable, value, mode, settings, explicit, reads_words)


def _cast_result(source: DataType, target: DataType, mode: Mode) -> tuple[DataType, bool]:
    """The type that a cast gives, and whether it can turn a value into NULL."""
    target = types.without_lengths(target)
    if not can_cast(source, target, mode):
        raise _cannot_cast(source, target, mode)
    if mode is not Mode.TRY:
        return target, can_become_null(source, target)
    target = types.as_nullable(target)
    never_fails = can_up_cast(source, target) or (source, target) == (types.STRING, types.BINARY)
    return target, not never_fails


_simple_cast_result = lru_cache(maxsize=1024)(_cast_result)


def tried(value: Expression) -> Expression:
    """The value, with NULL in place of the errors of the casts that it ends in."""
    if not isinstance(value, Cast) or value.mode is not Mode.ANSI or types.is_nested(value.type):
        return value
    return replace(value, child=tried(value.child), mode=Mode.TRY, nullable=True, label=column_text(value))


def _cannot_cast(source: DataType, target: DataType, mode: Mode) -> errors.DatabaseError:
    message = f"{source.sql} cannot be cast to {target.sql}"
    if mode is Mode.ANSI and can_cast(source, target, Mode.LEGACY):
        return errors.datatype_mismatch("CAST_WITH_CONF_SUGGESTION", f"{message} while spark.sql.ansi.enabled is true.")
    return errors.datatype_mismatch("CAST_WITHOUT_SUGGESTION", f"{message}.")


def convert_literal(value: Literal, target: DataType) -> Literal | None:
    """The literal as `target`, where that loses nothing and means the same in every mode."""
    if value.value is None:
        return Literal(target, True, None)
    converted = value.value if value.type == target else _same_number(value, target)
    return None if converted is None else Literal(target, False, converted)


def _same_number(value: Literal, target: DataType) -> Any:
    number = value.value
    if value.type is types.STRING and re.fullmatch(r"-?[1-9][0-9]{0,18}|0", number):
        number = int(number)
    elif not types.is_integral(value.type) and not isinstance(value.type, DecimalType):
        return None
    if target is types.DOUBLE:
        return float(number)
    if isinstance(target, DecimalType):
        rescaled = decimal_types.fit(Decimal(number), target)
        return rescaled if rescaled == number else None
    if not isinstance(number, int):
        return None
    if types.is_integral(target):
        return number if number in integers.value_range(target) else None
    return str(number) if target is types.STRING else None


def can_cast(source: DataType, target: DataType, mode: Mode) -> bool:
    if source is types.VOID or target is types.STRING:
        return True
    if types.is_nested(source):
        if mode is Mode.ANSI:
            return _members_allow(source, target, lambda old, new: can_cast(old, new, mode))
        return _members_allow(source, target, lambda old, new: can_cast(old, new, Mode.LEGACY), can_become_null)
    if source == target or _same_family(source, target):
        return True
    if source is types.STRING:
        return not types.is_nested(target) and target is not types.VOID
    if types.is_time(source) or types.is_time(target):
        is_exact = types.is_integral(target) or isinstance(target, DecimalType)
        return is_exact or _both_show_time(source, target)
    if mode is Mode.LEGACY and _is_legacy_cast(source, target):
        return True
    return _converts_number(source, target) or _converts_number(target, source)


def _both_show_time(source: DataType, target: DataType) -> bool:
    return all(types.is_time(given) or types.is_timestamp(given) for given in (source, target))


def _converts_number(number: DataType, other: DataType) -> bool:
    if isinstance(other, IntervalType):
        return types.is_numeric(number) and not types.is_floating(number)
    return types.is_numeric(number) and other in (types.BOOLEAN, types.TIMESTAMP)


def _is_legacy_cast(source: DataType, target: DataType) -> bool:
    if source is types.DATE:
        return target is types.BOOLEAN or types.is_numeric(target)
    return {source, target} == {types.BOOLEAN, types.TIMESTAMP} or (
        types.is_integral(source) and target is types.BINARY
    )


def _same_family(source: DataType, target: DataType) -> bool:
    families = (types.is_numeric, DATETIME_PRECEDENCE.__contains__, types.is_year_month, types.is_day_time)
    return any(belongs(source) and belongs(target) for belongs in families)


def can_up_cast(source: DataType, target: DataType) -> bool:
    """Whether Spark takes the cast to lose nothing."""
    if types.is_nested(source):
        return _members_allow(source, target, can_up_cast)
    if source == target or source is types.VOID or target is types.STRING:
        return True
    if isinstance(source, types.TimeType):
        return isinstance(target, types.TimeType) and source.precision <= target.precision
    if isinstance(source, DecimalType) or isinstance(target, DecimalType):
        return decimal_types.holds(target, source)
    if source in NUMERIC_PRECEDENCE and target in NUMERIC_PRECEDENCE:
        return NUMERIC_PRECEDENCE.index(source) < NUMERIC_PRECEDENCE.index(target)
    return {source, target} == {types.BIGINT, types.TIMESTAMP} or (
        _same_family(source, target) and target is not types.DATE
    )


def can_store_assign(source: DataType, target: DataType) -> bool:
    """Whether a column of type `target` takes the value under the ANSI store assignment policy."""
    target = types.without_lengths(target)
    if types.is_nested(source):
        return _members_allow(source, target, can_store_assign)
    if types.is_time(source) and types.is_time(target):
        return can_up_cast(source, target)
    is_alike = source == target or _same_family(source, target) or _both_show_time(source, target)
    return is_alike or source is types.VOID or target is types.STRING


def can_become_null(source: DataType, target: DataType) -> bool:
    """Whether Spark calls the cast of a value nullable. It does so in ANSI mode too."""
    if source is types.VOID or source == target or target is types.STRING:
        return False
    if source is types.STRING:
        return target is not types.BINARY
    if types.is_time(source):
        return target in (types.TINYINT, types.SMALLINT) or isinstance(target, DecimalType)
    if types.DATE in (source, target):
        return types.TIMESTAMP not in (source, target)
    if isinstance(target, DecimalType):
        if isinstance(source, DecimalType) and decimal_types.whole_digits(target) > decimal_types.whole_digits(source):
            return False
        return not decimal_types.holds(target, DecimalType(1, 0) if source is types.BOOLEAN else source)
    if source is types.TIMESTAMP:
        return target in (types.TINYINT, types.SMALLINT, types.INT)
    if types.is_floating(source) and target is types.TIMESTAMP:
        return True
    return types.is_integral(target) and (types.is_floating(source) or isinstance(source, DecimalType))


def members(data_type: DataType) -> list[tuple[DataType, bool]]:
    """The types directly inside a nested type, each with whether it can be NULL."""
    match data_type:
        case ArrayType(element, contains_null):
            return [(element, contains_null)]
        case MapType(key, value, contains_null):
            return [(key, False), (value, contains_null)]
        case StructType(fields):
            return [(member.type, member.nullable) for member in fields]
    return []


def paired_members(left: DataType, right: DataType) -> list[tuple[tuple[DataType, bool], tuple[DataType, bool]]] | None:
    """The members of two nested types side by side, or None if the types differ in shape."""
    if not types.is_nested(left) or type(left) is not type(right) or len(members(left)) != len(members(right)):
        return None
    return list(zip(members(left), members(right), strict=True))


def _members_allow(
    source: DataType,
    target: DataType,
    allows: Callable[[DataType, DataType], bool],
    gains_nulls: Callable[[DataType, DataType], bool] = lambda *_: False,
) -> bool:
    pairs = paired_members(source, target)
    return pairs is not None and all(
        allows(old, new) and (takes_nulls or not (has_nulls or gains_nulls(old, new)))
        for (old, has_nulls), (new, takes_nulls) in pairs
    )
