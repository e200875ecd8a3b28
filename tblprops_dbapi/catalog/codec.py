"""Table definitions as the JSON that the catalog stores. Changing a spelling here changes the file format."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.catalog.model import Buckets, Serde, Table, TableColumn, ViewDefinition

_ATOMIC_TYPES = {str(value): value for value in vars(types).values() if isinstance(value, types.AtomicType)}
_PLAIN_FIELDS = (
    "partition_count",
    "provider",
    "location",
    "comment",
    "statistics",
    "owner",
    "created_at",
    "created_from_query",
)
# The id of a row of properties is its table's, followed by this many bits for the number of the part.
PART_BITS = 20
_COLUMN_TEXTS = ("comment", "default", "fill")

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def from_each_json(texts: Iterable[str]) -> list[Any]:
    """One call for them all is several times quicker than one each."""
    return list(json.loads(f"[{','.join(texts)}]"))


def encode_table(table: Table) -> str:
    """Everything but the id, schema, name, version and options, which have columns of their own."""
    stored: dict[str, Any] = {
        name: value for name in (*_PLAIN_FIELDS, "serde", "buckets") if (value := getattr(table, name)) or value == ""
    }
    stored["columns"] = [_encode_column(column) for column in table.columns]
    if view := table.view:
        stored["view"] = [view.text, view.current_schema, dict(view.settings), view.query_columns, view.schema_mode]
    return to_json(stored)


def decode_table(table_id: int, schema: str, name: str, version: int, options: str | None, definition: str) -> Table:
    stored = json.loads(definition)
    fields = {key: stored[key] for key in _PLAIN_FIELDS if key in stored}
    if "view" in stored:
        text, current_schema, settings, query_columns, schema_mode = stored["view"]
        fields["view"] = ViewDefinition(text, current_schema, settings, tuple(query_columns), schema_mode)
    if "serde" in stored:
        fields["serde"] = Serde(*stored["serde"])
    if "buckets" in stored:
        number, bucket_columns, sort_columns = stored["buckets"]
        fields["buckets"] = Buckets(number, tuple(bucket_columns), tuple(sort_columns))
    columns = tuple(TableColumn(**{**column, "type": decode_type(column["type"])}) for column in stored["columns"])
    return Table(table_id, schema, name, columns, version, options=json.loads(options) if options else {}, **fields)


def _encode_column(column: TableColumn) -> dict[str, Any]:
    stored = {"id": column.id, "name": column.name, "type": encode_type(column.type)}
    if not column.nullable:
        stored["nullable"] = False
    if column.declared_not_null:
        stored["declared_not_null"] = True
    return stored | {name: text for name in _COLUMN_TEXTS if (text := getattr(column, name)) is not None}


def encode_type(data_type: types.DataType) -> Any:
    match data_type:
        case types.AtomicType():
            return data_type.name
        case types.DecimalType(precision, scale):
            return ["decimal", precision, scale]
        case types.TimeType(precision):
            return ["time", precision]
        case types.CharType(length, varying):
            return ["varchar" if varying else "char", length]
        case types.IntervalType(start, end):
            return ["interval", start, end]
        case types.ArrayType(element, contains_null):
            return ["array", encode_type(element), contains_null]
        case types.MapType(key, value, contains_null):
            return ["map", encode_type(key), encode_type(value), contains_null]
        case types.StructType(fields):
            return ["struct", *([f.name, encode_type(f.type), f.nullable, f.comment] for f in fields)]
    raise TypeError(f"The catalog cannot store the type {data_type}.")


def decode_type(stored: Any) -> types.DataType:
    match stored:
        case str():
            return _ATOMIC_TYPES[stored]
        case ["decimal", precision, scale]:
            return types.DecimalType(precision, scale)
        case ["char" | "varchar" as name, length]:
            return types.CharType(length, name == "varchar")
        case ["time", precision]:
            return types.TimeType(precision)
        case ["interval", start, end]:
            return types.IntervalType(start, end)
        case ["array", element, contains_null]:
            return types.ArrayType(decode_type(element), contains_null)
        case ["map", key, value, contains_null]:
            return types.MapType(decode_type(key), decode_type(value), contains_null)
        case ["struct", *fields]:
            return types.StructType(tuple(types.Field(name, decode_type(kind), *rest) for name, kind, *rest in fields))
    raise ValueError(f"The catalog holds an unknown type: {stored}.")
