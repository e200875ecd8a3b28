"""Types as DESCRIBE gives them, in text and in JSON."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import ArrayType, DataType, Field, MapType, StructType
from tblprops_dbapi.sql.parser.datatypes import parse_type_text


@lru_cache(maxsize=1024)
def type_from_text(text: str) -> DataType | None:
    """None for a type that this driver does not know."""
    try:
        return parse_type_text(text)
    except errors.Error:
        return None


def type_from_json(described: Mapping[str, Any]) -> DataType:
    """A type in DESCRIBE ... AS JSON. Raises the parser's error for one that this driver does not know."""
    match described["name"]:
        case "struct":
            return StructType(tuple(Field(part["name"], type_from_json(part["type"])) for part in described["fields"]))
        case "array":
            return ArrayType(type_from_json(described["element_type"]))
        case "map":
            return MapType(type_from_json(described["key_type"]), type_from_json(described["value_type"]))
        case "decimal":
            text = "decimal({precision},{scale})"
        case "char" | "varchar":
            text = "{name}({length})"
        case "interval" if "start_unit" in described:
            is_one_field = described["start_unit"] == described["end_unit"]
            text = "interval {start_unit}" if is_one_field else "interval {start_unit} to {end_unit}"
        case _:
            text = "{name}"
    return parse_type_text(text.format_map(described))
