"""Arrow arrays as columns of text. The common types get the texts of `column_of` without becoming Python values."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import tzinfo

import pyarrow as pa

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.arrow_texts import plain_texts
from tblprops_dbapi.arrow_values import column_values, items_and_spans, with_nulls
from tblprops_dbapi.cli.texts import Column, around_members, column_of, float_text, json_string
from tblprops_dbapi.datatypes import ArrayType, DataType, Field, MapType, StructType
from tblprops_dbapi.python_values import struct_keys


def arrow_column(field: Field, array: pa.Array, zone: tzinfo) -> Column:
    data_type = field.type
    if array.null_count == len(array):
        return Column(data_type, [None] * len(array))
    if types.is_nested(data_type):
        return Column(data_type, with_nulls(array, _containers(field, array, zone)))
    if (cells := _printed_by_arrow(data_type, array, zone)) is not None:
        return Column(data_type, cells)
    return column_of(data_type, column_values(field, array, zone))


def _containers(field: Field, array: pa.Array, zone: tzinfo) -> list[str]:
    def part(data_type: DataType, values: pa.Array) -> Column:
        return arrow_column(Field(field.name, data_type), values, zone)

    if isinstance(data_type := field.type, StructType):
        if not data_type.fields:
            return ["{}"] * len(array)
        members = map(part, (member.type for member in data_type.fields), array.flatten())
        template = "%s".join(piece.replace("%", "%%") for piece in around_members(struct_keys(data_type)))
        return [template % row for row in zip(*map(Column.json_texts, members), strict=True)]
    items, spans = items_and_spans(array)
    if isinstance(data_type, ArrayType):
        elements = part(data_type.element, items).json_texts()
        return [f"[{', '.join(elements[start:end])}]" for start, end in spans]
    assert isinstance(data_type, MapType)
    keys, values = part(data_type.key, items.field(0)).texts(), part(data_type.value, items.field(1)).json_texts()
    entries = [f"{json_string(key)}: {value}" for key, value in zip(keys, values, strict=True)]
    return [f"{{{', '.join(entries[start:end])}}}" for start, end in spans]


def _printed_by_arrow(data_type: DataType, array: pa.Array, zone: tzinfo) -> Sequence[str | None] | None:
    cells: list[str | None]
    if types.is_integral(data_type):
        cells = array.cast(pa.string()).to_pylist()
    elif data_type is types.DOUBLE:
        # Arrow finds Python's digits sooner. It lays out whole, huge and tiny numbers in its own way.
        cells = [
            text
            if text is None or ("." in text and "e" not in text and "0.0000" not in text)
            else float_text(float(text))
            for text in array.cast(pa.string()).to_pylist()
        ]
    elif (texts := plain_texts(data_type, array, zone)) is None:
        return None
    elif types.is_timestamp(data_type):
        offset = "+00:00" if data_type is types.TIMESTAMP else ""
        cells = [text and text.removesuffix(".000000") + offset for text in texts.to_pylist()]
    else:
        cells = texts.to_pylist()
    return cells
