"""The value that stands for a group of equal values."""

from __future__ import annotations

from tblprops_dbapi.datatypes import ArrayType, DataType, MapType, StructType, is_floating, walk_type
from tblprops_dbapi.functions.fragments import Sql, apply, let
from tblprops_dbapi.functions.nested.operands import transformed, without_sign_of_zero
from tblprops_dbapi.functions.rebuilding import rebuilt


def holds_floats(data_type: DataType) -> bool:
    return any(map(is_floating, walk_type(data_type)))


def as_key(value: Sql) -> Sql:
    """Spark gives 0.0 for -0.0 at any depth. DuckDB takes them for equal too, but gives whichever it met first."""
    if not holds_floats(value.type):
        return value
    match value.type:
        case ArrayType():
            key = transformed(value, as_key)
        case StructType():
            key = rebuilt(value, value.type, lambda member, _: as_key(member))
        case MapType(_, item):

            def with_new_values(whole: Sql) -> Sql:
                return apply("map", apply("map_keys", whole), as_key(apply("map_values", whole).typed(ArrayType(item))))

            key = let(value, with_new_values)
        case _:
            key = without_sign_of_zero(value)
    return key.typed(value.type)
