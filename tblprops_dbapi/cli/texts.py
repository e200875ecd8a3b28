"""Values as text for output. Whole columns are turned at once, which is several times faster than value by value."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.binding import MICROSECOND
from tblprops_dbapi.cli.console import inert
from tblprops_dbapi.datatypes import DataType
from tblprops_dbapi.float_text import floats_as_printed
from tblprops_dbapi.interval_text import interval_text
from tblprops_dbapi.time_text import all_nanos, time_text

json_string = json.encoder.encode_basestring
_NOT_FINITE = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}
_JSON_NOT_FINITE = {text: json_string(text) for text in _NOT_FINITE.values()}


class Column(NamedTuple):
    """Some values of one type as text, with None for NULL. Binary values are in hexadecimal, and containers JSON."""

    type: DataType
    cells: Sequence[Any]

    def texts(self, null: str = "NULL") -> Sequence[str]:
        return self.cells if all(self.cells) else [null if cell is None else cell for cell in self.cells]

    def json_texts(self) -> Sequence[str]:
        """What JSON has no exact type for, such as a decimal or NaN, is a string."""
        if types.is_floating(self.type):
            texts = self.texts("null")
            return list(map(_JSON_NOT_FINITE.get, texts, texts))
        if self.type is types.BOOLEAN or types.is_integral(self.type) or types.is_nested(self.type):
            return self.texts("null")
        return ["null" if cell is None else json_string(cell) for cell in self.cells]


def column_of(data_type: DataType, values: Sequence[Any]) -> Column:
    """For a type that is no container."""
    if data_type is types.STRING:
        return Column(data_type, values)
    if data_type is types.FLOAT:
        values = floats_as_printed(values)
    printer = _printer_for(data_type)
    return Column(data_type, [None if value is None else printer(value) for value in values])


def _printer_for(data_type: DataType) -> Callable[[Any], str]:
    match data_type:
        case types.BOOLEAN:
            return {True: "true", False: "false"}.__getitem__
        case types.FLOAT | types.DOUBLE:
            return float_text
        case types.DecimalType():
            return "{:f}".format
        case types.BINARY:
            return lambda data: data.hex().upper()
        case types.TimeType():
            return lambda value: time_text(all_nanos(value))
        case types.IntervalType() if not data_type.is_year_month:
            return lambda duration: interval_text(duration // MICROSECOND, data_type)
    return str


def float_text(number: float) -> str:
    return _NOT_FINITE.get(text := repr(number), text)


def inert_texts(texts: Sequence[str], keep: str = "") -> Sequence[str]:
    return texts if "".join(texts).isprintable() else [inert(text, keep) for text in texts]


def around_members(keys: Sequence[str]) -> list[str]:
    """What stands around the values of a JSON object."""
    return [f"{', ' if position else '{'}{json_string(key)}: " for position, key in enumerate(keys)] + ["}"]
