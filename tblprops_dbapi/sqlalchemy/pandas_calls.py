"""Where `DataFrame.to_sql` would fail or lose data. pandas has no hooks there, so its call is found on the stack."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import FrameType
from typing import TYPE_CHECKING, Any

from sqlalchemy.types import BigInteger, TypeDecorator

from tblprops_dbapi import datatypes, errors
from tblprops_dbapi.datatypes import DataType, DecimalType
from tblprops_dbapi.python_values import datetime_types
from tblprops_dbapi.sqlalchemy.types import UNSIZED_DECIMAL, from_spark

if TYPE_CHECKING:
    import pandas
    from sqlalchemy.types import TypeEngine

_MODULE = "pandas.io.sql"
_TAKEN_FOR_TEXT = ("bytes", "categorical", "decimal", "mixed", "mixed-integer", "timedelta", "unknown-array")
_NOT_A_TIME = -(2**63)


def is_failing() -> bool:
    """Whether pandas is tidying up after an error. It commits even then, which would keep the DROP of a `replace`."""
    handling = sys.exc_info()[2]
    return handling is not None and handling.tb_frame.f_globals.get("__name__") == _MODULE


def is_emptying_a_table() -> bool:
    """Whether pandas is serving `if_exists="delete_rows"`, with a DELETE that Spark's own tables lack."""
    return any(frame.f_code.co_name == "delete_rows" for frame in _pandas_frames())


def _pandas_frames() -> Iterator[FrameType]:
    return (frame for frame, _ in traceback.walk_stack(sys._getframe(1)) if frame.f_globals.get("__name__") == _MODULE)


def _writer_of(table: Any) -> Any:
    """pandas' object that is writing a frame to this table, if there is one."""
    writers = (frame.f_locals.get("self") for frame in _pandas_frames())
    return next((writer for writer in writers if getattr(writer, "table", None) is table), None)


def correct_column_types(table: Any) -> None:
    """If pandas is creating this table, retype the columns for which its guess would lose something."""
    if (writer := _writer_of(table)) is not None:
        chosen = writer.dtype if isinstance(writer.dtype, Mapping) else {}
        for name, column_type in column_types(writer.frame).items():
            if name not in chosen:
                table.c[str(name)].type = column_type


def keep_missing_durations(table: Any) -> None:
    """pandas sends timedeltas as integers, and NaT as the lowest of them."""
    if (writer := _writer_of(table)) is not None:
        for name, column in writer.frame.items():
            if column.dtype.kind == "m" and isinstance(table.c[str(name)].type, BigInteger):
                table.c[str(name)].type = _Duration()


class _Duration(TypeDecorator):  # type: ignore[type-arg]
    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: int | None, dialect: object) -> int | None:
        return None if value == _NOT_A_TIME else value


def column_types(frame: pandas.DataFrame) -> dict[Any, TypeEngine[Any]]:
    """A `dtype` for `to_sql`, with the columns whose type pandas would guess wrongly or take for text."""
    from pandas.api.types import infer_dtype

    from tblprops_dbapi.arrow_values import spark_type
    from tblprops_dbapi.dbapi.frames import column_to_array

    found = {}
    for name, column in frame.items():
        kind = infer_dtype(column, skipna=True)
        if kind in ("date", "datetime"):
            # pandas would drop the zones of these objects, or their times of day if one of them is a date.
            held = datetime_types(column.dropna())
            if widest := next((each for each in (datatypes.TIMESTAMP, datatypes.TIMESTAMP_NTZ) if each in held), None):
                found[name] = from_spark(widest)
        elif kind in _TAKEN_FOR_TEXT and (column.dtype.kind != "m"):
            # A column with no one type stays text, and a value that text cannot hold is refused when it is inserted.
            with suppress(errors.Error):
                data_type = spark_type(column_to_array(name, column).type)
                found[name] = from_spark(datatypes.map_type(data_type, _with_room))
    return found


def _with_room(data_type: DataType) -> DataType:
    """Later rows may have more digits than the first ones. Where no value shows a type, it is text."""
    if not isinstance(data_type, DecimalType):
        return datatypes.STRING if data_type is datatypes.VOID else data_type
    spare = datatypes.MAX_PRECISION - data_type.precision
    return DecimalType(
        datatypes.MAX_PRECISION, max(data_type.scale, min(UNSIZED_DECIMAL.scale, data_type.scale + spare))
    )
