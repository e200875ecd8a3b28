"""Pieces of DuckDB SQL, and safe ways to put them together.

In DuckDB both timestamps are TIMESTAMP (the one with a zone holds the UTC instant), a year-month interval is INTEGER
months, a day-time interval BIGINT microseconds, TIME is BIGINT nanoseconds, VOID is INTEGER, and a struct's fields are
named f0, f1 and so on.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from string import Formatter
from typing import Any, TypeAlias

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import ArrayType, CharType, DataType, DecimalType, IntervalType, MapType, StructType
from tblprops_dbapi.plan.expressions import Literal, Mode, new_id

# Repeating a short argument costs less than a lambda, and leaves predicates where the scan can use them.
_REPEATABLE_LENGTH = 150
_ATOMIC_TYPES: dict[DataType, str] = {
    types.VOID: "INTEGER", types.BOOLEAN: "BOOLEAN", types.TINYINT: "TINYINT", types.SMALLINT: "SMALLINT",
    types.INT: "INTEGER", types.BIGINT: "BIGINT", types.FLOAT: "FLOAT", types.DOUBLE: "DOUBLE", types.STRING: "VARCHAR",
    types.BINARY: "BLOB", types.DATE: "DATE", types.TIMESTAMP: "TIMESTAMP", types.TIMESTAMP_NTZ: "TIMESTAMP",
    types.CALENDAR_INTERVAL: "INTERVAL",
}  # fmt: skip


class Sql:
    """Trusted SQL text for one value, safe to use as an operand without parentheses.

    A function's arguments know their Spark `type`, and their `literal` if they are one. A `volatile` piece may
    differ each time it is evaluated. An `outside_lambda` piece holds a subquery or an aggregate.
    """

    __slots__ = ("literal", "nullable", "outside_lambda", "text", "type", "volatile")

    def __init__(self, text: str, *, volatile: bool = False, outside_lambda: bool = False) -> None:
        self.text = text
        self.volatile = volatile
        self.outside_lambda = outside_lambda
        self.type: DataType = types.VOID
        self.nullable = True
        self.literal: Literal | None = None

    def typed(self, data_type: DataType, nullable: bool = True) -> Sql:
        """The same text, known to hold this Spark type."""
        piece = Sql(self.text, volatile=self.volatile, outside_lambda=self.outside_lambda)
        piece.type, piece.nullable = data_type, nullable
        return piece

    @property
    def is_repeatable(self) -> bool:
        return self.literal is not None or (
            len(self.text) <= _REPEATABLE_LENGTH and not self.volatile and not self.outside_lambda
        )

    def __format__(self, _: str) -> str:
        raise TypeError("Put Sql together with sql(), which evaluates a repeated argument once.")


class SqlFunction(Sql):
    """A user's lambda. Calling it with a value for each of its `arity` parameters gives its body."""

    __slots__ = ("_apply", "arity")

    def __init__(self, apply: Callable[[tuple[Sql, ...]], Sql], arity: int, result: DataType, nullable: bool) -> None:
        super().__init__("")
        self._apply, self.arity, self.type, self.nullable = apply, arity, result, nullable

    def __call__(self, *arguments: Sql) -> Sql:
        return self._apply(arguments)


# A str becomes a string literal, an int a number, and a type its name in DuckDB.
Piece: TypeAlias = Sql | str | int | DataType
NULL = Sql("NULL")


def sql(template: str, /, **pieces: Piece) -> Sql:
    """Fill in a template. A long or volatile piece that it repeats is evaluated once, before any of its CASEs."""
    text, repeated = _prepare(template)
    values = {name: piece if isinstance(piece, Sql) else _as_sql(piece) for name, piece in pieces.items()}
    texts = {name: value.text for name, value in values.items()}
    bound = [name for name in repeated if not values[name].is_repeatable]
    if not bound:
        return _combined(text.format_map(texts), values.values())
    bound += [name for name, value in values.items() if value.outside_lambda and name not in bound]
    variables = {name: f"v{new_id()}" for name in bound}
    body, arguments = text.format_map(texts | variables), ", ".join(texts[name] for name in bound)
    return _combined(f"invoke(lambda {', '.join(variables.values())}: {body}, {arguments})", values.values())


@lru_cache(maxsize=4096)
def _prepare(template: str) -> tuple[str, tuple[str, ...]]:
    uses = Counter(name for _, name, _, _ in Formatter().parse(template) if name)
    outline, removed = re.sub(r"'[^']*'", "", template), 1
    while removed:
        outline, removed = re.subn(r"\([^()]*\)|\[[^][]*\]|\bCASE\b(?:(?!\bCASE\b).)*?\bEND\b", "", outline, flags=re.S)
    is_operand = re.fullmatch(r"\w*|\{\w+\}", outline.strip()) is not None
    return template if is_operand else f"({template})", tuple(name for name, count in uses.items() if count > 1)


def _as_sql(piece: Piece) -> Sql:
    if isinstance(piece, Sql):
        return piece
    if isinstance(piece, str):
        return constant(piece, types.STRING)
    if isinstance(piece, DataType):
        return Sql(duckdb_type(piece))
    return Sql(str(piece) if piece >= 0 else f"({piece})")


def _combined(text: str, parts: Iterable[Sql]) -> Sql:
    whole = Sql(text)
    for part in parts:
        whole.volatile |= part.volatile
        whole.outside_lambda |= part.outside_lambda
    return whole


def joined(pieces: Iterable[Piece], separator: str = ", ") -> Sql:
    """Pieces with a separator and no parentheses, to be used once in a template."""
    parts = [_as_sql(piece) for piece in pieces]
    return _combined(separator.join(part.text for part in parts), parts)


def infix(operator: str, operands: Iterable[Piece]) -> Sql:
    inner = joined(operands, f" {operator} ")
    return _combined(f"({inner.text})", (inner,))


def apply(function: str, *arguments: Piece) -> Sql:
    inner = joined(arguments)
    return _combined(f"{function}({inner.text})", (inner,))


def case(branches: Iterable[tuple[Sql, Sql]], otherwise: Sql = NULL) -> Sql:
    inner = joined((joined(branch, " THEN ") for branch in branches), " WHEN ")
    return _combined(f"CASE WHEN {inner.text} ELSE {otherwise.text} END", (inner, otherwise))


def lambda_(body: Callable[..., Sql], *parameter_types: DataType) -> Sql:
    """A DuckDB lambda, with a parameter of each type (one by default), to be used once in a template."""
    variables = [Sql(f"v{new_id()}").typed(data_type) for data_type in parameter_types or (types.VOID,)]
    result = body(*variables)
    return _combined(f"lambda {joined(variables).text}: {result.text}", (result,))


def let(value: Sql, body: Callable[[Sql], Sql]) -> Sql:
    """`body(value)`, with the value evaluated once however often the body uses it."""
    if value.is_repeatable:
        return body(value)
    function = lambda_(lambda variable: body(variable.typed(value.type, value.nullable)), value.type)
    if not function.outside_lambda:
        return apply("invoke", function, value)
    if value.volatile:
        raise errors.not_supported("A random value and a subquery as arguments of this function")
    return body(value)


def struct(fields: Iterable[Sql]) -> Sql:
    return apply("struct_pack", *(joined((Sql(f"f{index}"), value), " := ") for index, value in enumerate(fields)))


def struct_field(value: Sql, position: int) -> Sql:
    found = apply("struct_extract", value, f"f{position}")
    return found.typed(value.type.fields[position].type) if isinstance(value.type, StructType) else found


def fail(condition: str | None, *message: Piece) -> Sql:
    """Raise one of Spark's conditions when evaluated. The message is made of sentences and values."""
    if len(message) == 1 and isinstance(message[0], str):
        return apply("error", f"[{condition or ''}] {message[0]}")
    parts = (
        part if isinstance(part, str) else sql("coalesce(CAST({part} AS VARCHAR), 'NULL')", part=part)
        for part in message
    )
    return apply("error", apply("concat", f"[{condition or ''}] ", *parts))


def fail_or_null(mode: Mode, condition: str | None, *message: Piece) -> Sql:
    """What a bad value becomes where only ANSI mode raises."""
    return fail(condition, *message) if mode is Mode.ANSI else NULL


def duckdb_type(data_type: DataType) -> str:
    match data_type:
        case DecimalType(precision, scale) if precision:
            return f"DECIMAL({precision},{scale})"
        case IntervalType():
            return "INTEGER" if data_type.is_year_month else "BIGINT"
        case types.TimeType():
            return "BIGINT"
        case CharType():
            return "VARCHAR"
        case ArrayType(element):
            return f"{duckdb_type(element)}[]"
        case MapType(key, value):
            return f"MAP({duckdb_type(key)}, {duckdb_type(value)})"
        case StructType(()):
            return "STRUCT"
        case StructType(fields):
            return f"STRUCT({', '.join(f'f{index} {duckdb_type(member.type)}' for index, member in enumerate(fields))})"
    if data_type not in _ATOMIC_TYPES:
        raise errors.not_supported(f"The type {data_type.sql}")
    return _ATOMIC_TYPES[data_type]


def constant(value: Any, data_type: DataType) -> Sql:
    """A value, in the form that `binding` describes, with exactly its type."""
    piece = Sql(_constant_text(value, data_type))
    piece.type, piece.nullable, piece.literal = data_type, value is None, Literal(data_type, value is None, value)
    return piece


def _constant_text(value: Any, data_type: DataType) -> str:
    if isinstance(value, str):
        quoted = "'" + value.replace("'", "''") + "'"
        return "(" + quoted.replace("\0", "' || chr(0) || '") + ")" if "\0" in value else quoted
    if isinstance(value, bool):
        return "true" if value else "false"
    if data_type is types.INT and value is not None and value >= 0:
        return str(value)
    name = duckdb_type(data_type)
    if value is None:
        return f"CAST(NULL AS {name})"
    match data_type:
        case types.BINARY:
            return f"unhex('{value.hex()}')"
        case types.DATE:
            return f"(DATE '1970-01-01' + {int(value)})"
        case types.TIMESTAMP | types.TIMESTAMP_NTZ:
            return f"make_timestamp(CAST({int(value)} AS BIGINT))"
        case types.CALENDAR_INTERVAL:
            return f"(to_months({value[0]}) + to_days({value[1]}) + to_microseconds({value[2]}))"
        case DecimalType():
            return f"CAST('{value:f}' AS {name})" if not isinstance(value, int) else f"CAST({value} AS {name})"
        case ArrayType(element):
            return f"CAST([{', '.join(_constant_text(item, element) for item in value)}] AS {name})"
        case MapType(key, item):
            keys, items = (tuple(pair[side] for pair in value) for side in (0, 1))
            return f"map({_constant_text(keys, ArrayType(key))}, {_constant_text(items, ArrayType(item))})"
        case StructType(fields):
            return struct(constant(item, member.type) for item, member in zip(value, fields, strict=True)).text
    return f"CAST('{value!r}' AS {name})"
