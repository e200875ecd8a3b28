"""A TIME, which is a count of nanoseconds since midnight, as text and as Python's `time`."""

from __future__ import annotations

import re
from datetime import time

from tblprops_dbapi import errors
from tblprops_dbapi.intervals import BLANKS

NANOS_PER_SECOND = 10**9
NANOS_PER_DAY = 86_400 * NANOS_PER_SECOND
_TIME = r"(?a)(?:T|[\x00-\x20\x7f]*(?=\d+:))(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d*))?)?)?"


def read_time(text: str) -> int | None:
    """`[T]hour:minute[:second[.fraction]][ AM | PM]`, or None for any other text."""
    text = text.rstrip(BLANKS)
    half = text[-2:].upper() if text[-2:].upper() in ("AM", "PM") else ""
    if (found := re.fullmatch(_TIME, text[:-2].rstrip(BLANKS) if half else text)) is None:
        return None
    hour, minute, second = map(int, found.groups("0")[:3])
    if hour not in (range(1, 13) if half else range(24)) or minute > 59 or second > 59:
        return None
    if half:
        hour = hour % 12 + 12 * (half == "PM")
    return _nanos(hour, minute, second) + int((found[4] or "")[:9].ljust(9, "0"))


def time_text(nanos: int) -> str:
    seconds, fraction = divmod(nanos, NANOS_PER_SECOND)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}" + f".{fraction:09}".rstrip("0").rstrip(".")


def from_python_time(value: time) -> int:
    if value.tzinfo is not None:
        raise errors.spark_error("INVALID_SQL_ARG", "A time parameter cannot have a zone, since TIME has none.")
    return _nanos(value.hour, value.minute, value.second) + value.microsecond * 1000


class FineTime(time):
    """A time with digits past the microsecond. It compares as the `time` that lacks them, which PySpark gives."""

    nanosecond = 0


def to_python_time(nanos: int) -> time:
    seconds, fraction = divmod(nanos, NANOS_PER_SECOND)
    parts = seconds // 3600, seconds // 60 % 60, seconds % 60, fraction // 1000
    if not fraction % 1000:
        return time(*parts)
    fine = FineTime(*parts)
    fine.nanosecond = fraction % 1000
    return fine


def all_nanos(value: time) -> int:
    """The inverse of `to_python_time`."""
    return from_python_time(value) + (value.nanosecond if isinstance(value, FineTime) else 0)


def _nanos(hour: int, minute: int, second: int) -> int:
    return ((hour * 60 + minute) * 60 + second) * NANOS_PER_SECOND
