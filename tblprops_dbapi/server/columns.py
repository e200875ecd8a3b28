"""A result's schema and rows in Thrift's columnar form."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import tzinfo
from operator import itemgetter
from typing import Any

import pyarrow

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.arrow_values import column_values
from tblprops_dbapi.datatypes import ArrayType, DataType, DecimalType, Field, IntervalType, MapType, StructType
from tblprops_dbapi.float_text import floats_as_printed
from tblprops_dbapi.hiveserver2.stubs import wire
from tblprops_dbapi.result import Row
from tblprops_dbapi.server.texts import arrow_texts, printer_for

_ID = wire.TTypeId
# The stubs are older than Hive's interval types.
_YEAR_MONTH_ID, _DAY_TIME_ID = 20, 21
_TYPE_IDS: dict[object, int] = {
    types.BOOLEAN: _ID.BOOLEAN_TYPE, types.TINYINT: _ID.TINYINT_TYPE, types.SMALLINT: _ID.SMALLINT_TYPE,
    types.INT: _ID.INT_TYPE, types.BIGINT: _ID.BIGINT_TYPE, types.FLOAT: _ID.FLOAT_TYPE, types.DOUBLE: _ID.DOUBLE_TYPE,
    types.TIMESTAMP: _ID.TIMESTAMP_TYPE, types.TIMESTAMP_NTZ: _ID.TIMESTAMP_TYPE, types.BINARY: _ID.BINARY_TYPE,
    types.VOID: _ID.NULL_TYPE, types.DATE: _ID.DATE_TYPE, DecimalType: _ID.DECIMAL_TYPE, ArrayType: _ID.ARRAY_TYPE,
    MapType: _ID.MAP_TYPE, StructType: _ID.STRUCT_TYPE,
}  # fmt: skip
# The member of TColumn, its class, and what stands in the place of a NULL.
_TEXT_FORM = ("stringVal", wire.TStringColumn, b"")
_NATIVE_FORMS: dict[DataType, tuple[str, Any, object]] = {
    types.BOOLEAN: ("boolVal", wire.TBoolColumn, False),
    types.TINYINT: ("byteVal", wire.TByteColumn, 0),
    types.SMALLINT: ("i16Val", wire.TI16Column, 0),
    types.INT: ("i32Val", wire.TI32Column, 0),
    types.BIGINT: ("i64Val", wire.TI64Column, 0),
    types.FLOAT: ("doubleVal", wire.TDoubleColumn, 0.0),
    types.DOUBLE: ("doubleVal", wire.TDoubleColumn, 0.0),
    types.BINARY: ("binaryVal", wire.TBinaryColumn, b""),
}


def table_schema(columns: Sequence[Field]) -> Any:
    return wire.TTableSchema(
        [
            wire.TColumnDesc(column.name, _type_description(column.type), position, column.comment or "")
            for position, column in enumerate(columns)
        ]
    )


def _type_description(data_type: DataType) -> Any:
    qualifiers = {}
    if isinstance(data_type, DecimalType):
        qualifiers["precision"] = wire.TTypeQualifierValue(data_type.precision)
        qualifiers["scale"] = wire.TTypeQualifierValue(data_type.scale)
    if isinstance(data_type, IntervalType):
        type_id = _YEAR_MONTH_ID if data_type.is_year_month else _DAY_TIME_ID
    else:
        type_id = _TYPE_IDS.get(data_type, _TYPE_IDS.get(type(data_type), _ID.STRING_TYPE))
    return wire.TTypeDesc([wire.TTypeEntry(wire.TPrimitiveTypeEntry(type_id, wire.TTypeQualifiers(qualifiers)))])


class Outbox:
    """Rows that wait to be sent, kept by column with each value in its form on the wire."""

    def __init__(self, columns: Sequence[Field], rows: Sequence[Row] = ()) -> None:
        self.columns = columns
        self.rows_sent = 0
        self._waiting = [_wire_values(item.type, list(map(itemgetter(n), rows))) for n, item in enumerate(columns)]

    def __len__(self) -> int:
        return len(self._waiting[0])

    def add(self, table: pyarrow.Table, zone: tzinfo) -> None:
        for batch in table.to_batches():
            for column, array, waiting in zip(self.columns, batch.columns, self._waiting, strict=True):
                if (texts := arrow_texts(column.type, array, zone)) is not None:
                    waiting += texts.cast(pyarrow.binary()).to_pylist()
                else:
                    waiting += _wire_values(column.type, column_values(column, array, zone))

    def take(self, most: int) -> Any:
        """The next rows, as Thrift's row set."""
        offset, self.rows_sent = self.rows_sent, self.rows_sent + min(most, len(self))
        taken = [_column(item.type, waiting[:most]) for item, waiting in zip(self.columns, self._waiting, strict=True)]
        for waiting in self._waiting:
            del waiting[:most]
        return wire.TRowSet(offset, [], taken)


def _column(data_type: DataType, values: list[Any]) -> Any:
    member, column_class, filler = _NATIVE_FORMS.get(data_type, _TEXT_FORM)
    nulls = 0
    if None in values:
        nulls = int("".join(["1" if value is None else "0" for value in reversed(values)]), 2)
        values = [filler if value is None else value for value in values]
    return wire.TColumn(**{member: column_class(values, nulls.to_bytes((nulls.bit_length() + 7) // 8, "little"))})


def _wire_values(data_type: DataType, values: list[Any]) -> list[Any]:
    if data_type is types.FLOAT:
        return floats_as_printed(values)
    if data_type in _NATIVE_FORMS:
        return values
    print_value = printer_for(data_type)
    return [None if value is None else print_value(value).encode() for value in values]
