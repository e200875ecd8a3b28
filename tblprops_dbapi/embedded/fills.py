"""What a column reads as in rows that were written without it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.catalog.model import TableColumn
from tblprops_dbapi.embedded.planning import new_analyzer
from tblprops_dbapi.embedded.scans import stored_value
from tblprops_dbapi.plan.expressions import literal
from tblprops_dbapi.quoting import string_literal

if TYPE_CHECKING:
    from tblprops_dbapi.embedded.session import Session
    from tblprops_dbapi.functions.binder import Binder


def filled(session: Session, column: TableColumn) -> TableColumn:
    """The column with its default's present value as its fill, so that `DEFAULT now()` stays put in older rows."""
    data_type = types.without_lengths(column.type)
    if types.VARIANT in types.walk_type(data_type):
        return replace(column, fill=column.default)
    value = session.engine.evaluate(stored_value(session, column.default, replace(column, type=data_type)))
    return replace(column, fill=_constant_sql(new_analyzer(session).binder, value, data_type))


def _constant_sql(binder: Binder, value: Any, data_type: types.DataType) -> str:
    """As in Spark, a TIMESTAMP is kept as what the session's clocks show, with no zone."""
    if value is None:
        return "NULL"
    match data_type:
        case types.BINARY:
            return f"X'{value.hex()}'"
        case types.ArrayType(element):
            function, parts = "array", [(item, element) for item in value]
        case types.MapType(key, item):
            function, parts = "map", [part for entry in value for part in zip(entry, (key, item), strict=True)]
        case types.StructType(fields):
            function, parts = "struct", [(item, field.type) for item, field in zip(value, fields, strict=True)]
        case _:
            text = binder.evaluate(binder.cast(literal(value, data_type), types.STRING))
            return f"CAST({string_literal(text)} AS {data_type.sql})"
    return f"{function}({', '.join(_constant_sql(binder, *part) for part in parts)})"
