"""Exact values over Thrift: how a query encodes each type, and how the columns that arrive become Python values.

Thrift's own text for a nested value cannot be parsed, and its text for a TIMESTAMP names no instant in the hour
that a change of clocks repeats. So those travel as JSON and as microseconds.
"""

from __future__ import annotations

import json
from array import array
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from typing import Any

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.binding import EPOCH_UTC, MICROSECOND
from tblprops_dbapi.datatypes import ArrayType, DataType, DecimalType, Field, MapType, StructType
from tblprops_dbapi.python_values import map_from, out_of_python_range, struct_keys
from tblprops_dbapi.remote.failures import broken_result
from tblprops_dbapi.remote.rewriting import cast_for_transfer, is_shown_as_text
from tblprops_dbapi.time_text import read_time, to_python_time

Decoder = Callable[[Any], Any]

_WIRE_FIELDS: dict[DataType, str] = {
    types.BOOLEAN: "boolVal", types.TINYINT: "byteVal", types.SMALLINT: "i16Val", types.INT: "i32Val",
    types.BIGINT: "i64Val", types.FLOAT: "doubleVal", types.DOUBLE: "doubleVal", types.BINARY: "binaryVal",
    types.TIMESTAMP: "i64Val",
}  # fmt: skip


def encode_column(name: str, data_type: DataType) -> str:
    if is_shown_as_text(data_type):
        return cast_for_transfer(name, data_type)
    if not types.is_nested(data_type):
        return _encode_atom(name, data_type)
    return f"to_json({_encode_inner(f'array({cast_for_transfer(name, data_type)})', ArrayType(data_type), 0)})"


def _encode_atom(sql: str, data_type: DataType) -> str:
    if data_type is types.TIMESTAMP:
        return f"unix_micros({sql})"
    if types.is_day_time(data_type):
        return f"CAST(CAST({sql} AS INTERVAL SECOND) AS STRING)"
    return f"CAST({sql} AS STRING)" if data_type is types.TIMESTAMP_NTZ or types.is_time(data_type) else sql


def _encode_inner(sql: str, data_type: DataType, depth: int) -> str:
    """An expression whose JSON loses nothing. A map becomes a list of pairs, since JSON's keys are only text."""
    item = f"item{depth}"
    match data_type:
        case ArrayType(element):
            return f"transform({sql}, {item} -> {_encode_inner(item, element, depth + 1)})"
        case MapType(key, value):
            pair = (_encode_inner(f"{item}.key", key, depth + 1), _encode_inner(f"{item}.value", value, depth + 1))
            return f"transform(map_entries({sql}), {item} -> {_struct(pair)})"
        case StructType(fields):
            members = [_encode_inner(f"{sql}.f{index}", field.type, depth) for index, field in enumerate(fields)]
            return f"if({sql} IS NULL, NULL, {_struct(members)})"
        case types.BINARY:
            return f"hex({sql})"
        case types.DATE | DecimalType():
            return f"CAST({sql} AS STRING)"
    return _encode_atom(sql, data_type)


def _struct(members: Sequence[str]) -> str:
    return f"""named_struct({", ".join(f"'{index}', {sql}" for index, sql in enumerate(members))})"""


def _atom_decoder(data_type: DataType, zone: tzinfo) -> Decoder | None:
    """None for a value that arrives as it should be."""
    if data_type is types.TIMESTAMP:
        if zone is UTC:
            return lambda microseconds: EPOCH_UTC + MICROSECOND * microseconds
        return lambda microseconds: (EPOCH_UTC + MICROSECOND * microseconds).astimezone(zone)
    if types.is_day_time(data_type):
        return _duration
    match data_type:
        case DecimalType():
            return Decimal
        case types.DATE:
            return date.fromisoformat
        case types.TimeType():
            return _time
        case types.TIMESTAMP_NTZ:
            return datetime.fromisoformat
        case types.FLOAT:
            # The server sends the double nearest to the float's shortest text.
            return lambda number: array("f", (float(number),))[0]
    return None


def _time(text: str) -> time:
    if (nanos := read_time(text)) is None:
        raise ValueError(text)
    return to_python_time(nanos)


def _duration(text: str) -> timedelta:
    """Reads INTERVAL '-1.5' SECOND."""
    seconds, _, fraction = text.removeprefix("INTERVAL '").removesuffix("' SECOND").partition(".")
    return MICROSECOND * int(seconds + fraction.ljust(6, "0"))


def _inner_decoder(data_type: DataType, zone: tzinfo) -> Decoder:
    """For a value inside JSON, which may be None. `to_json` leaves NULL fields out."""
    decode: Decoder | None
    match data_type:
        case ArrayType(element):
            decode_element = _inner_decoder(element, zone)
            return _or_none(lambda items: list(map(decode_element, items)))
        case MapType(key, value):
            decode_key, decode_value = _inner_decoder(key, zone), _inner_decoder(value, zone)
            return _or_none(
                lambda pairs: map_from(
                    key, [decode_key(pair["0"]) for pair in pairs], (decode_value(pair.get("1")) for pair in pairs)
                )
            )
        case StructType(fields):
            members = [
                (name, str(index), _inner_decoder(fields[index].type, zone))
                for index, name in enumerate(struct_keys(data_type))
            ]
            return _or_none(lambda found: {name: member(found.get(index)) for name, index, member in members})
        case types.BINARY:
            decode = bytes.fromhex
        case types.DOUBLE:
            # NaN and the infinities come as strings.
            decode = float
        case _:
            decode = _atom_decoder(data_type, zone)
    return _or_none(decode) if decode else lambda item: item


def _or_none(decode: Decoder) -> Decoder:
    return lambda item: None if item is None else decode(item)


def column_decoder(data_type: DataType, zone: tzinfo) -> Decoder | None:
    if not types.is_nested(data_type):
        return _atom_decoder(data_type, zone)
    decode = _inner_decoder(data_type, zone)
    return lambda text: decode(json.loads(text)[0])


def row_count(sent: Any) -> int:
    return next((len(member.values) for member in vars(sent).values() if member is not None), 0)


def column_values(column: Field, decode: Decoder | None, sent: Any) -> list[Any]:
    """The Python values of one column of a batch."""
    if column.type is types.VOID:
        return [None] * row_count(sent)
    field = _WIRE_FIELDS.get(column.type, "stringVal")
    if (member := getattr(sent, field)) is None:
        raise broken_result(f"the column `{column.name}` is not of the type {column.type} that it announced")
    try:
        values: list[Any] = list(map(bytes.decode, member.values)) if field == "stringVal" else member.values
        if not any(member.nulls):
            return list(map(decode, values)) if decode else values
        flags = f"{int.from_bytes(member.nulls, 'little'):0{len(values)}b}"[::-1]
        flagged = zip(values, flags, strict=False)
        return [None if flag == "1" else decode(value) if decode else value for value, flag in flagged]
    except (ArithmeticError, ValueError) as error:
        has_dates = any(part is types.DATE or types.is_timestamp(part) for part in types.walk_type(column.type))
        if has_dates and not isinstance(error, UnicodeError | json.JSONDecodeError):
            raise out_of_python_range(column.name) from None
        raise broken_result(f"a value of the column `{column.name}` is not a {column.type}") from None


def refuse_ambiguous(column: Field) -> Decoder:
    def refuse(_: object) -> None:
        message = (
            f"The statement ran, but Thrift sends its {column.type} column `{column.name}` as ambiguous text. "
            "Use a plain query or an sc:// URL, or add ambiguous=text to the URL to get that text."
        )
        raise errors.NotSupportedError(message, sqlstate="0A000")

    return refuse
