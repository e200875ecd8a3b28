"""The parameter sets of an `executemany` of INSERT ... VALUES, as one write."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import pyarrow

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.analyzer.assignment import assign
from tblprops_dbapi.arrow_values import engine_type
from tblprops_dbapi.binding import bind_value
from tblprops_dbapi.catalog.model import TableColumn
from tblprops_dbapi.datatypes import DataType, DecimalType
from tblprops_dbapi.embedded.insertion import Target, Write, projected
from tblprops_dbapi.engine.values import to_array
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.plan.expressions import Column, Expression, literal
from tblprops_dbapi.plan.nodes import ArrowRelation
from tblprops_dbapi.python_values import datetime_types

# Up to this many, converting the values one by one costs less than sending them through the engine.
_FEW_SETS = 100
# Arrow converts these classes just as `bind_value` does, many times faster.
_PLAIN_CLASSES: dict[type, tuple[DataType, ...]] = {
    str: (types.STRING,),
    int: (types.INT, types.BIGINT),
    float: (types.DOUBLE,),
    bool: (types.BOOLEAN,),
    bytes: (types.BINARY,),
    date: (types.DATE,),
}


def write_of_sets(target: Target, binder: Binder, columns: Sequence[Expression | list[object]], count: int) -> Write:
    """Each of the target's listed columns has a constant, or a marker's value in each of `count` sets.

    A value is converted from its own type, as in a statement of its own.
    """
    if count <= _FEW_SETS:
        constants = [
            [literal(*bind_value(value)) for value in given] if isinstance(given, list) else [given] * count
            for given in columns
        ]
        if write := target.constant_write(binder, [column.name for column in target.listed], constants):
            return write
    arrays: dict[Column, pyarrow.Array] = {}

    def read(values: Sequence[object], column: TableColumn) -> Expression:
        typed = {Column(data_type, True, column.name): array for data_type, array in _arrays_by_type(values).items()}
        arrays.update(typed)
        converted = [assign(binder, source, column) for source in typed]
        return converted[0] if len(converted) == 1 else binder.call("coalesce", *converted)

    pairs = zip(columns, target.listed, strict=True)
    values = [read(given, column) if isinstance(given, list) else given for given, column in pairs]
    if not arrays:
        arrays[Column(types.VOID, True, "nothing")] = to_array([None] * count, types.VOID)
    table = pyarrow.table(list(arrays.values()), [f"c{position}" for position in range(len(arrays))])
    return target.write(binder, projected(ArrowRelation(tuple(arrays), table), values))


def _plain_types(values: Sequence[Any]) -> tuple[DataType, ...]:
    """The types to try, narrowest first, if the values are all of one kind."""
    classes = set(map(type, values)) - {type(None)}
    if classes == {datetime} and len(found := datetime_types(values)) == 1:
        return tuple(found)
    return _PLAIN_CLASSES.get(classes.pop(), ()) if len(classes) == 1 else ()


def _arrays_by_type(values: Sequence[object]) -> dict[DataType, pyarrow.Array]:
    """For each type among the values, an array that has those of that type, and NULL elsewhere."""
    for data_type in _plain_types(values):
        try:
            return {data_type: pyarrow.array(values, engine_type(data_type))}
        except (OverflowError, ValueError):
            continue
    typed: dict[DataType, list[Any]] = {}
    for position, parameter in enumerate(values):
        value, data_type = bind_value(parameter)
        if value is not None:
            if data_type not in typed:
                typed[data_type] = [None] * len(values)
            typed[data_type][position] = value
    return {
        key: to_array(items, key)
        for key, items in (_widest_decimals(typed) or {types.VOID: [None] * len(values)}).items()
    }


def _widest_decimals(typed: dict[DataType, list[Any]]) -> dict[DataType, list[Any]]:
    """Decimals of one scale convert alike whatever their precision, so they share an array."""
    merged: dict[DataType, list[Any]] = {}
    widest: dict[int, DecimalType] = {}
    for data_type in sorted(typed, key=lambda each: -getattr(each, "precision", 0)):
        items: list[Decimal | None] = typed[data_type]
        if isinstance(data_type, DecimalType):
            data_type = widest.setdefault(data_type.scale, data_type)
        if data_type in merged:
            items = [old if new is None else new for old, new in zip(merged[data_type], items, strict=True)]
        merged[data_type] = items
    return merged
