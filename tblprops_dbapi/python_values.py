"""The rules for Python values that every back end shares."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import DATE, TIMESTAMP, TIMESTAMP_NTZ, DataType, StructType, is_nested


def map_from(key_type: DataType, keys: Sequence[Any], values: Iterable[Any]) -> dict[Any, Any]:
    """A MAP as a dict. In a key, an ARRAY is a tuple and a STRUCT a dict that can be hashed."""
    entries = dict(zip(map(_hashable, keys) if is_nested(key_type) else keys, values, strict=True))
    # Such as times a nanosecond apart, or the two instants that a change of clocks gives one name.
    if len(entries) < len(keys):
        message = "A map has keys that are equal in Python, so a dict would lose entries. Select its map_entries."
        raise errors.DataError(message, sqlstate="22000")
    return entries


class _StructKey(dict[str, Any]):
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.values()))


def _hashable(key: Any) -> Any:
    if isinstance(key, dict):
        return _StructKey(zip(key, map(_hashable, key.values()), strict=True))
    return tuple(map(_hashable, key)) if isinstance(key, list) else key


def struct_keys(data_type: StructType) -> list[str]:
    """The keys of a STRUCT's dict. Fields that share a name get `_0`, `_1`... after it, so that none is lost."""
    names = [field.name for field in data_type.fields]
    if len(taken := set(names)) == len(names):
        return names
    keys = []
    for name in names:
        key, number = name, 0
        while key in taken and names.count(name) > 1:
            key, number = f"{name}_{number}", number + 1
        taken.add(key)
        keys.append(key)
    return keys


def datetime_types(values: Iterable[object]) -> set[DataType]:
    """The types of the dates and datetimes among the values."""
    return {
        DATE if not isinstance(value, datetime) else TIMESTAMP_NTZ if value.utcoffset() is None else TIMESTAMP
        for value in values
        if isinstance(value, date)
    }


def out_of_python_range(column: str) -> errors.DatabaseError:
    message = f"The column `{column}` holds a date or time outside Python's years 1 to 9999. Cast it to STRING."
    return errors.DataError(message, sqlstate="22008")
