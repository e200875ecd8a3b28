"""Data frames to and from Arrow tables."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from datetime import UTC, date, time, timedelta, tzinfo
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tblprops_dbapi import errors
from tblprops_dbapi.arrow_values import column_values, spark_type
from tblprops_dbapi.datatypes import Field
from tblprops_dbapi.python_values import datetime_types, out_of_python_range

if TYPE_CHECKING:
    import pandas


def table_to_frame(table: pa.Table, zone: tzinfo = UTC) -> pandas.DataFrame:
    """Integers and booleans with NULLs get pandas' nullable types. Nested values are the ones that rows hold."""
    try:
        import pandas
    except ImportError:
        raise errors.missing_extra("fetch_df", "pandas") from None

    def to_series(name: str, column: pa.ChunkedArray) -> pandas.Series:
        # Arrow would turn the integers of a list with a NULL into floats.
        if pa.types.is_nested(column.type):
            return pandas.Series(_nested_values(name, column, zone), dtype=object)
        if column.null_count and pa.types.is_integer(column.type):
            return column.to_pandas(types_mapper=lambda _: pandas.api.types.pandas_dtype(str(column.type).title()))
        if column.null_count and pa.types.is_boolean(column.type):
            return column.to_pandas(types_mapper=lambda _: pandas.BooleanDtype())
        # As in rows, Python's time has no nanoseconds.
        if pa.types.is_time(column.type):
            column = column.cast(pa.time64("us"), safe=False)
        try:
            return column.to_pandas()
        except (OverflowError, ValueError):
            raise out_of_python_range(name) from None

    # Keyed by position, since two columns may share a name.
    frame = pandas.DataFrame(dict(enumerate(map(to_series, table.column_names, table.columns))), copy=False)
    frame.columns = table.column_names
    return frame


def _nested_values(name: str, column: pa.ChunkedArray, zone: tzinfo) -> list[Any]:
    field = Field(name, spark_type(column.type))
    return [value for chunk in column.chunks for value in column_values(field, chunk, zone)]


def frame_to_table(frame: object) -> pa.Table:
    """A pandas frame without its index, a Polars frame, or anything that speaks Arrow's C stream protocol."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    try:
        # Its stream holds text as views, which PyArrow cannot cast before version 18.
        if polars is not None and isinstance(frame, polars.DataFrame):
            return frame.to_arrow()
        if pandas is not None and isinstance(frame, pandas.DataFrame):
            arrays = [column_to_array(name, column) for name, column in frame.items()]
            return pa.Table.from_arrays(arrays, names=[str(name) for name in frame.columns])
        if hasattr(frame, "__arrow_c_stream__"):
            return pa.RecordBatchReader.from_stream(frame).read_all()
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise errors.DataError(f"The frame cannot become an Arrow table: {error}", sqlstate="22000") from None
    message = f"A pandas, Polars or Arrow table is needed, not {type(frame).__name__}."
    raise errors.ProgrammingError(message, sqlstate="22023")


def column_to_array(name: object, column: pandas.Series) -> pa.Array:
    try:
        array = pa.array(column, from_pandas=True)
        if column.dtype == object:
            _require_like_times(column, array.type)
    except (pa.ArrowException, OverflowError, ValueError) as error:
        raise errors.DataError(f"The column `{name}` has no one Spark type: {error}", sqlstate="22000") from None
    return array


def _require_like_times(values: Iterable[Any], arrow: pa.DataType) -> None:
    """Arrow goes by the first value. It would drop the time of day or the zone of others, and take 5 for a date."""
    if not _holds_times(arrow):
        return
    import pandas

    present = pandas.Series(list(values), dtype=object).dropna()
    if pa.types.is_list(arrow):
        _require_like_times((item for items in present for item in items), arrow.value_type)
    elif pa.types.is_struct(arrow):
        for field in arrow:
            _require_like_times((members.get(field.name) for members in present), field.type)
    elif pa.types.is_time(arrow) and any(getattr(value, "tzinfo", None) for value in present):
        raise ValueError("A TIME cannot have a zone.")
    else:
        kinds = {each.sql for each in datetime_types(present)}
        kinds |= {_kind_name(kind) for kind in set(map(type, present)) if not issubclass(kind, date)}
        if len(kinds) > 1:
            raise ValueError(f"It mixes {' and '.join(sorted(kinds))} values.")


def _holds_times(arrow: pa.DataType) -> bool:
    parts = (arrow.field(index).type for index in range(arrow.num_fields))
    return pa.types.is_temporal(arrow) or any(map(_holds_times, parts))


def _kind_name(kind: type) -> str:
    """pandas has its own subclass of timedelta, and this driver one of time."""
    return next((base for base in (time, timedelta) if issubclass(kind, base)), kind).__name__
