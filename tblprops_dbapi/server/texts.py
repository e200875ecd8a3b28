"""The text that Spark's server sends for values that Thrift has no type for. It is Hive's, not that of a cast."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.arrow_texts import plain_texts
from tblprops_dbapi.datatypes import ArrayType, DataType, DecimalType, IntervalType, MapType, StructType
from tblprops_dbapi.float_text import java_double_text
from tblprops_dbapi.intervals import parse_ansi_interval
from tblprops_dbapi.quoting import utf16_order
from tblprops_dbapi.time_text import all_nanos, time_text

Printer = Callable[[Any], str]
_TWO_DIGITS = [f"{number:02}" for number in range(60)]
_day_text = lru_cache(maxsize=4096)(date.isoformat)


def arrow_texts(data_type: DataType, values: pa.Array, zone: tzinfo) -> pa.Array | None:
    """The texts of `printer_for`, many times faster. None where Arrow's own would differ."""
    from pyarrow import compute

    texts = values if data_type is types.STRING else plain_texts(data_type, values, zone)
    if texts is not None and types.is_timestamp(data_type):
        return compute.ascii_rtrim(compute.ascii_rtrim(texts, "0"), ".")
    return texts


def printer_for(data_type: DataType) -> Printer:
    """For values that are not NULL."""
    match data_type:
        case types.BOOLEAN:
            return lambda flag: "true" if flag else "false"
        case types.FLOAT | types.DOUBLE:
            return partial(java_double_text, is_float=data_type is types.FLOAT)
        case DecimalType():
            return "{:f}".format
        case types.BINARY:
            return lambda data: data.decode(errors="replace")
        case types.DATE:
            return _day_text
        case types.TimeType():
            return lambda value: time_text(all_nanos(value))
        case types.TIMESTAMP | types.TIMESTAMP_NTZ:
            return _timestamp_text
        case IntervalType():
            return partial(_year_month_text, data_type) if data_type.is_year_month else _day_time_text
        case ArrayType(element):
            print_element = _member_printer(element)
            return lambda items: f"[{','.join(map(print_element, items))}]"
        case MapType(key, value):
            return partial(_map_text, _member_printer(key), _member_printer(value))
        case StructType(fields):
            return partial(_struct_text, [(field.name, _member_printer(field.type)) for field in fields])
    return str


def _member_printer(data_type: DataType) -> Printer:
    # Spark escapes nothing between the quotes.
    print_value = '"{}"'.format if data_type is types.STRING else printer_for(data_type)
    return lambda value: "null" if value is None else print_value(value)


def _map_text(print_key: Printer, print_value: Printer, entries: dict[Any, Any]) -> str:
    pairs = (f"{print_key(key)}:{print_value(value)}" for key, value in entries.items())
    return f"{{{','.join(sorted(pairs, key=utf16_order))}}}"


def _struct_text(fields: list[tuple[str, Printer]], struct: dict[str, Any]) -> str:
    members = zip(fields, struct.values(), strict=True)
    return "{" + ",".join(f'"{name}":{print_value(value)}' for (name, print_value), value in members) + "}"


def _timestamp_text(moment: datetime) -> str:
    """The clock time alone, with no offset and no trailing zeros."""
    # Looking the parts up is twice as quick as `isoformat`.
    digits = _TWO_DIGITS
    text = f"{_day_text(moment.date())} {digits[moment.hour]}:{digits[moment.minute]}:{digits[moment.second]}"
    return f"{text}.{moment.microsecond:06}".rstrip("0") if moment.microsecond else text


def _year_month_text(data_type: IntervalType, literal: str) -> str:
    months = parse_ansi_interval(literal.split("'")[1], data_type)
    return f"{'-' * (months < 0)}{abs(months) // 12}-{abs(months) % 12}"


def _day_time_text(duration: timedelta) -> str:
    size = abs(duration)
    clock = f"{size.seconds // 3600:02}:{size.seconds // 60 % 60:02}:{size.seconds % 60:02}.{size.microseconds:06}000"
    return f"{'-' * (duration.days < 0)}{size.days} {clock}"
