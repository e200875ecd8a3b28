"""Measuring, cutting, trimming and padding."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BINARY, BOOLEAN, INT, STRING
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.fragments import Sql, apply, case, constant, infix, sql
from tblprops_dbapi.functions.guards import let_all
from tblprops_dbapi.functions.python_calls import python_function
from tblprops_dbapi.functions.registry import F, scalar
from tblprops_dbapi.functions.signatures import ANY, Notation, always, as_called, first_argument_type
from tblprops_dbapi.functions.text.arguments import (
    INT_MAX,
    TEXT_OR_BYTES,
    at_least_zero,
    binary_if_all_are,
    coerce_all,
    known,
)
from tblprops_dbapi.plan.expressions import Call, literal

_ONE = constant(1, INT)
_TO_THE_END = constant(INT_MAX, INT)


@scalar("length", aliases=("len", "char_length", "character_length"), takes=(TEXT_OR_BYTES,), returns=INT, strict=True)
def length(value: Sql) -> Sql:
    """The number of characters in a string, or of bytes in a binary.

    > SELECT length('naïve'), length(X'0001')
    5 | 2
    """
    return octet_length(value) if value.type is BINARY else sql("CAST(length({value}) AS INTEGER)", value=value)


@scalar("octet_length", takes=(TEXT_OR_BYTES,), returns=INT, strict=True)
def octet_length(value: Sql) -> Sql:
    """The number of bytes in a binary, or in a string as UTF-8.

    > SELECT octet_length('naïve')
    6
    """
    return sql("CAST({size} AS INTEGER)", size=apply("octet_length" if value.type is BINARY else "strlen", value))


@scalar("bit_length", takes=(TEXT_OR_BYTES,), returns=INT, strict=True)
def bit_length(value: Sql) -> Sql:
    """The number of bits in a binary, or in a string as UTF-8.

    > SELECT bit_length('ok')
    16
    """
    return sql("{size} * 8", size=octet_length(value))


@scalar(
    "substring",
    aliases=("substr",),
    takes=(TEXT_OR_BYTES, INT, INT),
    defaults=(literal(INT_MAX, INT),),
    returns=first_argument_type,
    strict=True,
)
def substring(value: Sql, start: Sql, count: Sql) -> Sql:
    """Part of a string or a binary. The first position is 1, and a negative one counts from the end.

    > SELECT substring('lighthouse', 6), substring('lighthouse', -5, 2)
    house | ho
    """
    if value.type is BINARY:
        return _substring_of_bytes(value, start, count)
    if not known(start):
        start = sql("CASE WHEN {start} = 0 THEN 1 ELSE {start} END", start=start)
    return apply("substring", value, start, at_least_zero(count))


@python_function(BINARY, INT, INT, returns=BINARY)
def _substring_of_bytes(data: bytes, start: int, count: int) -> bytes:
    offset = len(data) + start if start < 0 else max(start - 1, 0)
    return data[max(offset, 0) : max(offset + count, 0)]


@scalar("left", takes=(TEXT_OR_BYTES, INT), returns=first_argument_type, strict=True, folds_late=True)
def left(value: Sql, count: Sql) -> Sql:
    """The first characters of a string, or the first bytes of a binary.

    > SELECT left('lighthouse', 5)
    light
    """
    return substring(value, _ONE, count)


@scalar("right", takes=(STRING, INT), returns=STRING, nullable=always, strict=True, folds_late=True)
def right(text: Sql, count: Sql) -> Sql:
    """The last characters of a string.

    > SELECT right('lighthouse', 3)
    use
    """
    return apply("right", text, at_least_zero(count))


def _require_same_kind(call: Call, _: Binder) -> Call:
    value, replacement = call.arguments[:2]
    if value.type != replacement.type:
        raise errors.datatype_mismatch("DATA_DIFF_TYPES", f"overlay cannot put a {replacement.type} in a {value.type}.")
    return call


@scalar(
    "overlay",
    takes=(TEXT_OR_BYTES, TEXT_OR_BYTES, INT, INT),
    defaults=(literal(-1, INT),),
    prepare=_require_same_kind,
    returns=first_argument_type,
    strict=True,
)
def overlay(value: Sql, replacement: Sql, start: Sql, count: Sql) -> Sql:
    """A string or a binary with a stretch replaced. By default the stretch is as long as its replacement.

    > SELECT overlay('2024-01-15' PLACING '12' FROM 6)
    2024-12-15
    """

    def splice(value: Sql, replacement: Sql, start: Sql, count: Sql) -> Sql:
        end = sql(
            "CAST({start} AS BIGINT) + CASE WHEN {count} < 0 THEN {size} ELSE {count} END",
            start=start,
            count=count,
            size=length(replacement),
        )
        head = left(value, sql("CASE WHEN {start} < 1 THEN 0 ELSE {start} - 1 END", start=start))
        end = sql(
            "CAST(CASE WHEN abs({end}) > {most} THEN sign({end}) * {most} ELSE {end} END AS INTEGER)",
            end=end,
            most=INT_MAX,
        )
        return infix("||", (head, replacement, substring(value, end, _TO_THE_END)))

    return let_all((value, replacement, start, count), splice)


def _trim(function: str, text: Sql, characters: Sql | None) -> Sql:
    if characters is not None:
        return apply(function, text, characters)
    # DuckDB's default takes every kind of Unicode space. Its trim is slow, and most strings have nothing to lose.
    ends = {"ltrim": "prefix({text}, ' ')", "rtrim": "suffix({text}, ' ')"}
    padded = ends.get(function) or " OR ".join(ends.values())
    return sql(f"CASE WHEN {padded} THEN {function}({{text}}, ' ') ELSE {{text}} END", text=text)


def _as_trim(side: str) -> Notation:
    def show(call: Call, arguments: Sequence[str]) -> str:
        return as_called(call, arguments) if len(arguments) == 1 else f"TRIM({side} {' FROM '.join(arguments)})"

    return show


def _declare_trim(name: str, side: str) -> Callable[[F], F]:
    return scalar(name, takes=(STRING, STRING), optional=1, returns=STRING, strict=True, notation=_as_trim(side))


@_declare_trim("trim", "BOTH")
def trim(first: Sql, second: Sql | None = None) -> Sql:
    """A string without the spaces, or the given characters, at both ends.

    > SELECT trim('  tide '), trim(BOTH '*-' FROM '*-tide-*')
    tide | tide
    """
    return _trim("trim", second or first, second and first)


@_declare_trim("ltrim", "LEADING")
def trim_left(first: Sql, second: Sql | None = None) -> Sql:
    """A string without the spaces at its start. With two arguments, the first has the characters to remove.

    > SELECT ltrim('  tide'), ltrim('0', '00420')
    tide | 420
    """
    return _trim("ltrim", second or first, second and first)


@_declare_trim("rtrim", "TRAILING")
def trim_right(first: Sql, second: Sql | None = None) -> Sql:
    """A string without the spaces at its end. With two arguments, the first has the characters to remove.

    > SELECT rtrim('tide  '), rtrim('0', '00420')
    tide | 0042
    """
    return _trim("rtrim", second or first, second and first)


@scalar("btrim", takes=(STRING, STRING), optional=1, returns=STRING, strict=True, folds_late=True)
def trim_both(text: Sql, characters: Sql | None = None) -> Sql:
    """A string without the spaces, or the characters of the second argument, at both ends.

    > SELECT btrim('00420', '0')
    42
    """
    return _trim("trim", text, characters)


def _choose_padding(call: Call, binder: Binder) -> Call:
    value, size, *padding = call.arguments
    as_text = call.settings.flag("spark.sql.legacy.lpadRpadAlwaysReturnString")
    kind = STRING if as_text else binary_if_all_are([value, *padding])
    default = literal(b"\0" if kind is BINARY else " ", kind)
    return coerce_all(call.with_arguments([value, size, *(padding or [default])]), binder, kind, INT, kind)


@python_function(BINARY, INT, BINARY, BOOLEAN, returns=BINARY)
def _pad_bytes(data: bytes, size: int, padding: bytes, at_start: bool) -> bytes:
    missing = max(size - len(data), 0)
    filler = (padding * (missing // (len(padding) or 1) + 1))[:missing]
    return (filler + data if at_start else data + filler)[: max(size, 0)]


def _pad_with_one(text: Sql, size: Sql, character: Sql, at_start: bool) -> Sql:
    """Three times as fast as DuckDB's own padding."""
    missing = sql("{size} - length({text})", size=size, text=text)
    filler = apply("repeat", character, missing)
    padded = infix("||", (filler, text) if at_start else (text, filler))
    return case([(infix(">=", (missing, 0)), padded)], left(text, size))


def _pad(function: str, value: Sql, size: Sql, padding: Sql) -> Sql:
    if value.type is BINARY:
        return _pad_bytes(value, size, padding, constant(function == "lpad", BOOLEAN))
    if len(known(padding) or "") == 1:
        return let_all((value, size), lambda text, size: _pad_with_one(text, size, padding, function == "lpad"))
    if known(padding):
        return apply(function, value, size, padding)
    return let_all(
        (value, size, padding),
        lambda value, size, padding: case(
            [(sql("{padding} = ''", padding=padding), left(value, size))], apply(function, value, size, padding)
        ),
    )


@scalar("lpad", takes=(ANY, INT, ANY), optional=1, prepare=_choose_padding, returns=first_argument_type, strict=True)
def pad_left(value: Sql, size: Sql, padding: Sql) -> Sql:
    """A string or a binary cut to a length, or filled to it at the start.

    > SELECT lpad('42', 5, '0')
    00042
    """
    return _pad("lpad", value, size, padding)


@scalar("rpad", takes=(ANY, INT, ANY), optional=1, prepare=_choose_padding, returns=first_argument_type, strict=True)
def pad_right(value: Sql, size: Sql, padding: Sql) -> Sql:
    """A string or a binary cut to a length, or filled to it at the end.

    > SELECT rpad('wait', 7, '.')
    wait...
    """
    return _pad("rpad", value, size, padding)
