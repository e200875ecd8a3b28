"""Spark's data types. `str(a_type)` is Spark's short text for it, such as `array<int>`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import field

from tblprops_dbapi.records import record, replace

MAX_PRECISION = 38
MAX_TIME_PRECISION = 9
# Each step of a short query can double its columns, or the fields of a struct.
MAX_COLUMNS = 20_000
YEAR_MONTH_FIELDS = ("year", "month")
DAY_TIME_FIELDS = ("day", "hour", "minute", "second")


class DataType:
    """Two types are equal when they differ at most in nullability and comments."""

    __slots__ = ()

    @property
    def sql(self) -> str:
        """The type as SQL spells it, such as `ARRAY<INT>`."""
        return str(self).upper()

    def __repr__(self) -> str:
        return str(self)


class AtomicType(DataType):
    """A type with no parameters. There is one instance of each."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        return next(key for key, value in globals().items() if value is self)


VOID = AtomicType("void")
BOOLEAN = AtomicType("boolean")
TINYINT = AtomicType("tinyint")
SMALLINT = AtomicType("smallint")
INT = AtomicType("int")
BIGINT = AtomicType("bigint")
FLOAT = AtomicType("float")
DOUBLE = AtomicType("double")
STRING = AtomicType("string")
BINARY = AtomicType("binary")
DATE = AtomicType("date")
TIMESTAMP = AtomicType("timestamp")
TIMESTAMP_NTZ = AtomicType("timestamp_ntz")
CALENDAR_INTERVAL = AtomicType("interval")
VARIANT = AtomicType("variant")

INTEGRAL_BITS: dict[DataType, int] = {TINYINT: 8, SMALLINT: 16, INT: 32, BIGINT: 64}


@record
class DecimalType(DataType):
    """A number of `precision` digits, `scale` of them after the point."""

    precision: int = 10
    scale: int = 0

    def __str__(self) -> str:
        return f"decimal({self.precision},{self.scale})"


@record
class CharType(DataType):
    """CHAR(n), or VARCHAR(n) when `varying`. Only tables have these: queries see STRING."""

    length: int
    varying: bool

    def __str__(self) -> str:
        return f"{'varchar' if self.varying else 'char'}({self.length})"


@record
class TimeType(DataType):
    """A time of day, with `precision` digits after the second's point."""

    precision: int

    @property
    def step(self) -> int:
        """The nanoseconds from one value to the next."""
        return int(10 ** (MAX_TIME_PRECISION - self.precision))

    def __str__(self) -> str:
        return f"time({self.precision})"


TIME = TimeType(6)


@record
class IntervalType(DataType):
    """An ANSI interval from one field to another, both of YEAR_MONTH_FIELDS or both of DAY_TIME_FIELDS."""

    start: str
    end: str

    @property
    def is_year_month(self) -> bool:
        return self.start in YEAR_MONTH_FIELDS

    def __str__(self) -> str:
        return f"interval {self.start}" + ("" if self.end == self.start else f" to {self.end}")


YEAR_MONTH_INTERVAL = IntervalType("year", "month")
DAY_TIME_INTERVAL = IntervalType("day", "second")


@record
class ArrayType(DataType):
    """A list of values of one type."""

    element: DataType
    contains_null: bool = field(default=True, compare=False)

    @property
    def sql(self) -> str:
        return f"ARRAY<{self.element.sql}>"

    def __str__(self) -> str:
        return f"array<{self.element}>"


@record
class MapType(DataType):
    """Keys, which are never NULL, and their values."""

    key: DataType
    value: DataType
    contains_null: bool = field(default=True, compare=False)

    @property
    def sql(self) -> str:
        return f"MAP<{self.key.sql}, {self.value.sql}>"

    def __str__(self) -> str:
        return f"map<{self.key},{self.value}>"


@record
class Field:
    """A struct's field, or a result's column."""

    name: str
    type: DataType
    nullable: bool = field(default=True, compare=False)
    comment: str | None = field(default=None, compare=False)


@record
class StructType(DataType):
    """Named fields, in order."""

    fields: tuple[Field, ...]

    @property
    def sql(self) -> str:
        from tblprops_dbapi.quoting import quote_if_needed, quote_string

        parts = (
            f"{quote_if_needed(member.name)}: {member.type.sql}"
            + ("" if member.nullable else " NOT NULL")
            + ("" if member.comment is None else f" COMMENT {quote_string(member.comment)}")
            for member in self.fields
        )
        return f"STRUCT<{', '.join(parts)}>"

    def __str__(self) -> str:
        return f"struct<{','.join(f'{member.name}:{member.type}' for member in self.fields)}>"


def is_integral(data_type: DataType) -> bool:
    return data_type in INTEGRAL_BITS


def is_floating(data_type: DataType) -> bool:
    return data_type is DOUBLE or data_type is FLOAT


def is_numeric(data_type: DataType) -> bool:
    return isinstance(data_type, DecimalType) or is_floating(data_type) or is_integral(data_type)


def is_timestamp(data_type: DataType) -> bool:
    return data_type is TIMESTAMP or data_type is TIMESTAMP_NTZ


def is_time(data_type: DataType) -> bool:
    return isinstance(data_type, TimeType)


def holds_time(data_type: DataType) -> bool:
    return any(map(is_time, walk_type(data_type)))


def is_year_month(data_type: DataType) -> bool:
    return isinstance(data_type, IntervalType) and data_type.is_year_month


def is_day_time(data_type: DataType) -> bool:
    return isinstance(data_type, IntervalType) and not data_type.is_year_month


def is_nested(data_type: DataType) -> bool:
    return isinstance(data_type, ArrayType | MapType | StructType)


def is_orderable(data_type: DataType) -> bool:
    return not any(isinstance(part, MapType) or part in (CALENDAR_INTERVAL, VARIANT) for part in walk_type(data_type))


def walk_type(data_type: DataType) -> Iterator[DataType]:
    """The type and every type inside it."""
    yield data_type
    match data_type:
        case ArrayType(element):
            yield from walk_type(element)
        case MapType(key, value):
            yield from walk_type(key)
            yield from walk_type(value)
        case StructType(fields):
            for member in fields:
                yield from walk_type(member.type)


def map_type(data_type: DataType, change: Callable[[DataType], DataType]) -> DataType:
    """Rebuild a type from the inside out."""
    match data_type:
        case ArrayType(element, contains_null):
            data_type = ArrayType(map_type(element, change), contains_null)
        case MapType(key, value, contains_null):
            data_type = MapType(map_type(key, change), map_type(value, change), contains_null)
        case StructType(fields):
            data_type = StructType(tuple(replace(member, type=map_type(member.type, change)) for member in fields))
    return change(data_type)


def without_lengths(data_type: DataType) -> DataType:
    """The type that a query sees: CHAR and VARCHAR become STRING."""
    return map_type(data_type, lambda part: STRING if isinstance(part, CharType) else part)


def as_nullable(data_type: DataType) -> DataType:
    """The same type with NULL allowed at every level, as in a table."""

    def allow_null(part: DataType) -> DataType:
        if isinstance(part, StructType):
            return StructType(tuple(replace(member, nullable=True) for member in part.fields))
        return replace(part, contains_null=True) if isinstance(part, ArrayType | MapType) else part

    return map_type(data_type, allow_null)
