"""Arrow data as Python values and as the tables that users see, and users' tables as the engine's.

In the engine's layout, columns and struct fields go by position, under the names c0, c1... and f0, f1...
TIMESTAMP is a naive timestamp that holds the UTC instant, a year-month interval is int32 months, a day-time
interval is int64 microseconds, a calendar interval is month_day_nano, VARIANT is text and VOID is an int32 NULL.
TIME is int64 nanoseconds. Batches may also have Arrow's own types: a timestamp with a zone, duration, time, null.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Context, Decimal
from functools import partial
from itertools import pairwise, repeat
from typing import Any

import pyarrow as pa

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.binding import EPOCH, EPOCH_UTC, MICROSECOND
from tblprops_dbapi.datatypes import ArrayType, DataType, DecimalType, Field, IntervalType, MapType, StructType
from tblprops_dbapi.interval_text import interval_text
from tblprops_dbapi.python_values import map_from, out_of_python_range, struct_keys
from tblprops_dbapi.time_text import all_nanos, to_python_time

# Below this many values, Arrow's compute functions cost more to import and call than they save.
_MANY = 1000
_EXACT = Context(prec=types.MAX_PRECISION)
_EPOCH_ORDINAL = EPOCH.toordinal()
_INT32, _INT64 = pa.int32(), pa.int64()
_SAME_IN_BOTH: dict[DataType, pa.DataType] = {
    types.BOOLEAN: pa.bool_(), types.TINYINT: pa.int8(), types.SMALLINT: pa.int16(), types.INT: _INT32,
    types.BIGINT: _INT64, types.FLOAT: pa.float32(), types.DOUBLE: pa.float64(), types.STRING: pa.string(),
    types.BINARY: pa.binary(), types.DATE: pa.date32(), types.TIMESTAMP_NTZ: pa.timestamp("us"),
}  # fmt: skip
_SPARK_TYPES: dict[pa.DataType, DataType] = {
    **{arrow: spark for spark, arrow in _SAME_IN_BOTH.items()},
    pa.null(): types.VOID, pa.uint8(): types.SMALLINT, pa.uint16(): types.INT, pa.uint32(): types.BIGINT,
    pa.uint64(): DecimalType(20, 0), pa.float16(): types.FLOAT, pa.large_string(): types.STRING,
    pa.string_view(): types.STRING, pa.large_binary(): types.BINARY, pa.binary_view(): types.BINARY,
    pa.date64(): types.DATE, pa.month_day_nano_interval(): types.CALENDAR_INTERVAL,
}  # fmt: skip
_LIST_TYPES = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)


def batch_to_rows(columns: Sequence[Field], batch: pa.RecordBatch, zone: tzinfo) -> Iterable[tuple[Any, ...]]:
    if not columns:
        return repeat((), len(batch))
    return zip(*map(column_values, columns, batch.columns, repeat(zone)), strict=True)


def column_values(column: Field, array: pa.Array, zone: tzinfo) -> list[Any]:
    try:
        return _values(column.type, array, zone)
    except UnicodeError:
        message = f"The column `{column.name}` holds text that is not UTF-8. Cast it to BINARY."
        raise errors.DataError(message, sqlstate="22021") from None
    except (OverflowError, ValueError):
        raise out_of_python_range(column.name) from None
    except MemoryError:
        raise errors.OperationalError(f"Memory ran out fetching `{column.name}`.", sqlstate="53200") from None


def _values(data_type: DataType, array: pa.Array, zone: tzinfo) -> list[Any]:
    """Arrow's own `to_pylist` is quickest for numbers and text, and several times too slow for the rest."""
    if array.null_count == len(array):
        return [None] * len(array)
    if data_type is types.DATE:
        days = array.view(_INT32).to_pylist()
        dates = {day: date.fromordinal(day + _EPOCH_ORDINAL) for day in set(days) if day is not None}
        return list(map(dates.get, days))
    if types.is_timestamp(data_type):
        return _timestamps(array, zone if data_type is types.TIMESTAMP else None)
    if data_type is types.CALENDAR_INTERVAL and not pa.types.is_string(array.type):
        return _each(lambda parts: interval_text((*parts[:2], parts[2] // 1000), data_type), array)
    match data_type:
        case DecimalType():
            return _decimals(array)
        case types.TimeType():
            return _each(to_python_time, array.view(_INT64))
        case IntervalType() if not data_type.is_year_month:
            return _each(MICROSECOND.__mul__, array.view(_INT64))
        case IntervalType() if not pa.types.is_string(array.type):
            return _each(partial(interval_text, data_type=data_type), array)
        case ArrayType(element):
            items, spans = items_and_spans(array)
            elements = _values(element, items, zone)
            return with_nulls(array, [elements[start:end] for start, end in spans])
        case MapType(key, value):
            items, spans = items_and_spans(array)
            keys, values = _values(key, items.field(0), zone), _values(value, items.field(1), zone)
            return with_nulls(array, [map_from(key, keys[start:end], values[start:end]) for start, end in spans])
        case StructType(fields):
            names = struct_keys(data_type)
            members = [_values(field.type, child, zone) for field, child in zip(fields, array.flatten(), strict=False)]
            rows = zip(*members, strict=True) if members else repeat((), len(array))
            return with_nulls(array, list(map(dict, map(zip, repeat(names), rows))))
    plain: list[Any] = array.to_pylist()
    return plain


def _each(convert: Callable[[Any], Any], array: pa.Array) -> list[Any]:
    if array.null_count:
        return [None if item is None else convert(item) for item in array.to_pylist()]
    return list(map(convert, array.to_pylist()))


def with_nulls(array: pa.Array, values: list[Any]) -> list[Any]:
    if not array.null_count:
        return values
    validity = pa.Array.from_buffers(pa.bool_(), len(array), [None, array.buffers()[0]], offset=array.offset)
    return [value if is_valid else None for value, is_valid in zip(values, validity.to_pylist(), strict=True)]


def items_and_spans(lists: pa.Array) -> tuple[pa.Array, Iterable[tuple[int, int]]]:
    offsets = lists.offsets.to_pylist()
    first = offsets[0]
    return lists.values[first : offsets[-1]], pairwise([offset - first for offset in offsets] if first else offsets)


def _decimals(array: pa.Array) -> list[Any]:
    if len(array) < _MANY:
        return list(array.to_pylist())
    if not pa.types.is_decimal128(array.type) or array.type.precision > 18:
        return _each(Decimal, array.cast(pa.string()))
    # Eighteen digits fit in the low word of each value.
    words = memoryview(array.buffers()[1])[16 * array.offset : 16 * (array.offset + len(array))].cast("q")
    unit = Decimal(f"1e{-array.type.scale}")
    return with_nulls(array, list(map(_EXACT.multiply, repeat(unit), words[::2].tolist())))


def _timestamps(array: pa.Array, zone: tzinfo | None) -> list[Any]:
    if len(array) < _MANY:
        epoch = EPOCH if zone is None else EPOCH_UTC
        moments = _each(lambda microseconds: epoch + MICROSECOND * microseconds, array.view(_INT64))
    else:
        import pyarrow.compute as compute

        # Parsing ISO text is Python's quickest way to make a datetime.
        texts = array.view(pa.timestamp("us")).cast(pa.string())
        if zone is not None:
            texts = compute.ascii_rpad(texts, width=len("2000-01-01 00:00:00.000000Z"), padding="Z")
        moments = _each(datetime.fromisoformat, texts)
    if zone is None or zone is UTC:
        return moments
    return [moment and moment.astimezone(zone) for moment in moments]


def arrow_type(data_type: DataType, zone: tzinfo = UTC) -> pa.DataType:
    """The type of a column in the tables that users see."""
    match data_type:
        case types.VOID:
            return pa.null()
        case types.TIMESTAMP:
            return pa.timestamp("us", _zone_name(zone))
        case DecimalType(0):
            raise errors.not_supported(f"The type {data_type.sql}")
        case DecimalType(precision, scale):
            return pa.decimal128(precision, scale)
        case types.TimeType():
            return pa.time64("ns")
        case IntervalType() if not data_type.is_year_month:
            return pa.duration("us")
        case ArrayType(element):
            return pa.list_(arrow_type(element, zone))
        case MapType(key, value):
            # Arrow has no map with keys of the null type. Such a map is always empty.
            return pa.map_(_INT32 if key is types.VOID else arrow_type(key, zone), arrow_type(value, zone))
        case StructType(fields):
            members = (arrow_type(field.type, zone) for field in fields)
            return pa.struct(list(zip(struct_keys(data_type), members, strict=True)))
    return _SAME_IN_BOTH.get(data_type, pa.string())


def engine_type(data_type: DataType) -> pa.DataType:
    """The type of a column in the engine's layout."""
    match data_type:
        case types.VOID:
            return _INT32
        case types.TIMESTAMP:
            return pa.timestamp("us")
        case types.CALENDAR_INTERVAL:
            return pa.month_day_nano_interval()
        case types.TimeType():
            return _INT64
        case IntervalType():
            return _INT32 if data_type.is_year_month else _INT64
        case ArrayType(element):
            return pa.list_(engine_type(element))
        case MapType(key, value):
            return pa.map_(engine_type(key), engine_type(value))
        case StructType(fields):
            return pa.struct([(f"f{index}", engine_type(field.type)) for index, field in enumerate(fields)])
    return arrow_type(data_type)


def _zone_name(zone: tzinfo) -> str:
    if (offset := zone.utcoffset(None)) is None or hasattr(zone, "key"):
        return str(zone)
    minutes, seconds = divmod(abs(offset).seconds, 60)
    # Arrow's offsets have no seconds. The instants are the same in any zone.
    if seconds or not minutes:
        return "UTC"
    return f"{'-' if offset < timedelta() else '+'}{minutes // 60:02}:{minutes % 60:02}"


def spark_type(arrow: pa.DataType) -> DataType:
    """The Spark type that holds every value of an Arrow type."""
    if pa.types.is_dictionary(arrow) or pa.types.is_run_end_encoded(arrow):
        return spark_type(arrow.value_type)
    if pa.types.is_map(arrow):
        return MapType(spark_type(arrow.key_type), spark_type(arrow.item_type))
    if isinstance(arrow, _LIST_TYPES):
        return ArrayType(spark_type(arrow.value_type))
    if pa.types.is_struct(arrow):
        return StructType(tuple(Field(field.name, spark_type(field.type)) for field in arrow))
    if pa.types.is_timestamp(arrow):
        return types.TIMESTAMP_NTZ if arrow.tz is None else types.TIMESTAMP
    if pa.types.is_time(arrow):
        return types.TIME
    if pa.types.is_duration(arrow):
        return types.DAY_TIME_INTERVAL
    if pa.types.is_fixed_size_binary(arrow):
        return types.BINARY
    if pa.types.is_decimal(arrow) and 0 <= arrow.scale <= arrow.precision <= types.MAX_PRECISION:
        return DecimalType(arrow.precision, arrow.scale)
    if isinstance(arrow, pa.BaseExtensionType) or arrow not in _SPARK_TYPES:
        raise errors.spark_error("UNSUPPORTED_ARROWTYPE", f"Spark has no type for Arrow's {arrow}.", sqlstate="0A000")
    return _SPARK_TYPES[arrow]


def rows_to_table(columns: Sequence[Field], rows: Sequence[tuple[Any, ...]], zone: tzinfo) -> pa.Table:
    arrays = []
    for index, column in enumerate(columns):
        values = [row[index] for row in rows]
        if any(map(types.is_time, types.walk_type(column.type))):
            values = _with_times_as_nanos(values)
        arrays.append(pa.array(values, arrow_type(column.type, zone)))
    return pa.Table.from_arrays(arrays, names=[column.name for column in columns])


def _with_times_as_nanos(value: Any) -> Any:
    """Arrow would take only the microseconds of a time. It takes a map or a struct as a list of pairs."""
    if isinstance(value, dict):
        return [(_with_times_as_nanos(key), _with_times_as_nanos(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return list(map(_with_times_as_nanos, value))
    return all_nanos(value) if isinstance(value, time) else value


def batches_to_table(columns: Sequence[Field], batches: Iterable[pa.RecordBatch], zone: tzinfo) -> pa.Table:
    batches, arrays = list(batches), []
    for index, column in enumerate(columns):
        target = arrow_type(column.type, zone)
        chunks = [_rebuilt(batch.column(index), column.type, target, _for_users) for batch in batches]
        arrays.append(pa.chunked_array(chunks, target))
    return pa.Table.from_arrays(arrays, names=[column.name for column in columns])


def to_engine_layout(table: pa.Table) -> pa.Table:
    """A user's table in the engine's layout. Only nanoseconds are dropped, as Spark drops them."""
    arrays = []
    for field, column in zip(table.schema, table.columns, strict=True):
        data_type = spark_type(field.type)
        target = engine_type(data_type)
        try:
            chunks = [_rebuilt(chunk, data_type, target, _for_engine) for chunk in column.chunks]
        except pa.ArrowException as error:
            message = f"The column `{field.name}` does not fit Spark's {data_type.sql}: {error}"
            raise errors.DataError(message, sqlstate="22000") from None
        arrays.append(pa.chunked_array(chunks, target))
    return pa.Table.from_arrays(arrays, names=[f"c{index}" for index in range(len(arrays))])


def _for_users(array: pa.Array, data_type: DataType, target: pa.DataType) -> pa.Array:
    if types.is_year_month(data_type) or data_type is types.CALENDAR_INTERVAL:
        return pa.array(_values(data_type, array, UTC), target)
    return array.view(target) if data_type is types.TIMESTAMP or types.is_day_time(data_type) else array.cast(target)


def _for_engine(array: pa.Array, data_type: DataType, target: pa.DataType) -> pa.Array:
    import pyarrow.compute as compute

    if types.is_time(data_type):
        return array.cast(pa.time64("us"), safe=False).cast(pa.time64("ns")).view(target)
    if types.is_timestamp(data_type):
        array = array.view(pa.timestamp(array.type.unit))
        if array.type.unit == "ns":
            array = compute.floor_temporal(array, unit="microsecond")
    return array.cast(pa.duration("us")).view(target) if types.is_day_time(data_type) else array.cast(target)


def _rebuilt(
    array: pa.Array,
    data_type: DataType,
    target: pa.DataType,
    convert: Callable[[pa.Array, DataType, pa.DataType], pa.Array],
) -> pa.Array:
    """The array as `target`, with `convert` applied to the values that are not containers."""
    if array.type == target:
        return array
    if data_type is types.VOID:
        return pa.nulls(len(array), target)
    import pyarrow.compute as compute

    if pa.types.is_dictionary(array.type):
        return _rebuilt(array.dictionary, data_type, target, convert).take(array.indices)
    if pa.types.is_run_end_encoded(array.type):
        return _rebuilt(compute.run_end_decode(array), data_type, target, convert)
    if not types.is_nested(data_type):
        return convert(array, data_type, target)
    validity = compute.invert(array.is_null()).buffers()[1] if array.null_count else None
    if isinstance(data_type, StructType):
        members = zip(array.flatten(), data_type.fields, target, strict=False)
        children = [_rebuilt(child, field.type, member.type, convert) for child, field, member in members]
        return pa.Array.from_buffers(target, len(array), [validity], children=children)
    if isinstance(data_type, ArrayType):
        item_type = data_type.element
    else:
        assert isinstance(data_type, MapType)
        item_type = StructType((Field("key", data_type.key), Field("value", data_type.value)))
        # Arrow's list functions take no maps.
        as_list, buffers = pa.list_(array.values.type), array.buffers()[:2]
        array = pa.Array.from_buffers(as_list, len(array), buffers, offset=array.offset, children=[array.values])
    ends = compute.cumulative_sum_checked(array.value_lengths().fill_null(0).cast(_INT32))
    offsets = pa.concat_arrays([pa.array([0], _INT32), ends]).buffers()[1]
    items = _rebuilt(array.flatten(), item_type, target.field(0).type, convert)
    return pa.Array.from_buffers(target, len(array), [validity, offsets], children=[items])
