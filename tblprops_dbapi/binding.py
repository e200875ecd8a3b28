"""Python values as typed Spark values, for parameters.

A value inside the driver is None, a bool, int, float, Decimal, str or bytes, or else: for DATE, days since 1970;
for both timestamps, microseconds since 1970; for TIME, nanoseconds since midnight; for a year-month interval, months;
for a day-time interval, microseconds; for a calendar interval, (months, days, microseconds); for ARRAY and STRUCT, a
tuple; for MAP, a tuple of pairs.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, TypeAlias

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import ArrayType, DataType, DecimalType, Field, MapType, StructType
from tblprops_dbapi.time_text import all_nanos

Parameters: TypeAlias = Sequence[Any] | Mapping[str, Any]

EPOCH = datetime(1970, 1, 1)
EPOCH_UTC = EPOCH.replace(tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
_MAX_DEPTH = 100


class Struct(dict[str, Any]):
    """A parameter that binds as a STRUCT, with its fields in order. A plain dict binds as a MAP."""


def bind_value(value: object, depth: int = 0) -> tuple[Any, DataType]:
    """The driver's form of a parameter, and its Spark type."""
    if depth > _MAX_DEPTH:
        raise errors.limit_exceeded("The nesting of a parameter", _MAX_DEPTH)
    match value:
        case None:
            return None, types.VOID
        case str():
            return require_unicode(str.__str__(value)), types.STRING
        case bool():
            return value, types.BOOLEAN
        case int():
            if -(2**63) <= value < 2**63:
                return int(value), types.INT if -(2**31) <= value < 2**31 else types.BIGINT
            return bind_value(Decimal(value))
        case float():
            return float(value), types.DOUBLE
        case Decimal():
            return value, decimal_type_of(value)
        case bytes() | bytearray() | memoryview():
            return bytes(value), types.BINARY
        case datetime():
            # pandas' NaT is a datetime that equals nothing.
            if value != value:
                return None, types.VOID
            if value.utcoffset() is None:
                return (value - EPOCH) // MICROSECOND, types.TIMESTAMP_NTZ
            return (value - EPOCH_UTC) // MICROSECOND, types.TIMESTAMP
        case date():
            return (value - EPOCH.date()).days, types.DATE
        case time():
            nanos = all_nanos(value)
            return nanos, types.TimeType(types.MAX_TIME_PRECISION) if nanos % 1000 else types.TIME
        case timedelta():
            if not -(2**63) <= value // MICROSECOND < 2**63:
                raise errors.spark_error("INTERVAL_ARITHMETIC_OVERFLOW", "A timedelta is too long for an interval.")
            return value // MICROSECOND, types.DAY_TIME_INTERVAL
        case list() | tuple():
            items, element = _bind_alike(value, depth)
            return items, ArrayType(element, None in items)
        case Struct():
            members = [bind_value(member, depth + 1) for member in value.values()]
            fields = (Field(name, data_type) for name, (_, data_type) in zip(value, members, strict=True))
            return tuple(member for member, _ in members), StructType(tuple(fields))
        case Mapping():
            (keys, key_type), (items, item_type) = _bind_alike(value, depth), _bind_alike(value.values(), depth)
            if None in keys:
                raise errors.spark_error("NULL_MAP_KEY", "A dict parameter has None for a key.")
            return tuple(zip(keys, items, strict=True)), MapType(key_type, item_type, None in items)
    if type(value).__name__ == "NAType":
        return None, types.VOID
    # NumPy's scalars and arrays. Its times are left out, since they turn into bare integers.
    if hasattr(value, "tolist") and getattr(getattr(value, "dtype", None), "kind", "M") not in "Mm":
        return bind_value(value.tolist(), depth + 1)
    raise errors.spark_error("INVALID_SQL_ARG", f"A parameter of type {type(value).__name__} cannot be bound.")


def require_unicode(text: str) -> str:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            message = f"The text has a lone surrogate at position {error.start}, which UTF-8 cannot hold."
            raise errors.DataError(message, sqlstate="22021") from None
    return text


def decimal_type_of(value: Decimal) -> DecimalType:
    """The narrowest DECIMAL that holds the value with all its digits."""
    _, digits, exponent = value.as_tuple()
    if not isinstance(exponent, int):
        raise errors.DataError(f"DECIMAL cannot hold {value}.", sqlstate="22003")
    scale = max(-exponent, 0)
    precision = max(len(digits) + max(exponent, 0), scale)
    if precision > types.MAX_PRECISION:
        message = f"A number has {precision} digits, and DECIMAL holds {types.MAX_PRECISION}."
        raise errors.spark_error("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", message)
    return DecimalType(precision, scale)


def _bind_alike(values: Iterable[object], depth: int) -> tuple[tuple[Any, ...], DataType]:
    bound = [bind_value(value, depth + 1) for value in values]
    shared: DataType = types.VOID
    for _, data_type in bound:
        shared = shared_type(shared, data_type)
    return tuple(value for value, _ in bound), shared


def shared_type(left: DataType, right: DataType) -> DataType:
    """A type that holds parameters of both types with no change to their values."""
    match left, right:
        case (types.VOID, other) | (other, types.VOID):
            return other
        case ArrayType(), ArrayType():
            return ArrayType(shared_type(left.element, right.element))
        case MapType(), MapType():
            return MapType(shared_type(left.key, right.key), shared_type(left.value, right.value))
        case StructType(), StructType() if [f.name for f in left.fields] == [f.name for f in right.fields]:
            pairs = zip(left.fields, right.fields, strict=True)
            return StructType(tuple(Field(one.name, shared_type(one.type, other.type)) for one, other in pairs))
        case DecimalType(), DecimalType():
            scale = max(left.scale, right.scale)
            whole = max(left.precision - left.scale, right.precision - right.scale)
            if whole + scale <= types.MAX_PRECISION:
                return DecimalType(whole + scale, scale)
        case (types.INT, types.BIGINT) | (types.BIGINT, types.INT):
            return types.BIGINT
        case (types.INT, types.DOUBLE) | (types.DOUBLE, types.INT):
            return types.DOUBLE
        case _ if left == right:
            return left
    raise errors.spark_error("INVALID_SQL_ARG", f"A list or dict parameter mixes {left.sql} and {right.sql} values.")


def marker_value(parameters: Parameters | None, key: int | str) -> object:
    """The parameter for a marker: the `key`th `?`, counted from 0, or `:key`."""
    if isinstance(key, str):
        if isinstance(parameters, Mapping) and key in parameters:
            return parameters[key]
        raise errors.spark_error("UNBOUND_SQL_PARAMETER", f"The marker :{key} needs a mapping with the key '{key}'.")
    if isinstance(parameters, Mapping) or key >= len(parameters or ()):
        raise errors.spark_error("UNBOUND_SQL_PARAMETER", f"No sequence item was given for ? number {key + 1}.")
    return (parameters or ())[key]


def require_all_used(parameters: Parameters | None, positional_markers: int) -> None:
    if parameters and not isinstance(parameters, Mapping) and len(parameters) > positional_markers:
        message = f"The statement has {positional_markers} ? markers, but {len(parameters)} parameters were given."
        raise errors.ProgrammingError(message, sqlstate="07001")
