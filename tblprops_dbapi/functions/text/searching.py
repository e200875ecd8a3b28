"""Finding and replacing plain text."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BINARY, BOOLEAN, INT, STRING
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.fragments import Sql, apply, fail, sql
from tblprops_dbapi.functions.python_calls import python_function
from tblprops_dbapi.functions.registry import F, scalar
from tblprops_dbapi.functions.signatures import ANY, always, if_any_argument_is
from tblprops_dbapi.functions.text.arguments import binary_if_all_are, coerce_all, known
from tblprops_dbapi.plan.expressions import Call, literal

_ONE = literal(1, INT)
_MOST_REPLACEMENTS = 32


def _declare_search(name: str) -> Callable[[F], F]:
    return scalar(
        name,
        takes=(ANY, ANY),
        prepare=lambda call, binder: coerce_all(call, binder, binary_if_all_are(call.arguments)),
        returns=BOOLEAN,
        nullable=lambda call: call.arguments[0].type is BINARY or if_any_argument_is(call),
        strict=True,
    )


def _search(function: str, value: Sql, part: Sql) -> Sql:
    if value.type is BINARY:
        # A mark before each byte's digits keeps a match from starting in the middle of one.
        value, part = (sql(r"regexp_replace(hex({data}), '..', ':\0', 'g')", data=data) for data in (value, part))
    return apply(function, value, part)


@_declare_search("contains")
def contains(value: Sql, part: Sql) -> Sql:
    """Whether a string or a binary has another inside it.

    > SELECT contains('harbour', 'arb')
    true
    """
    return _search("contains", value, part)


@_declare_search("startswith")
def starts_with(value: Sql, part: Sql) -> Sql:
    """Whether a string or a binary begins with another.

    > SELECT startswith('harbour', 'har')
    true
    """
    return _search("prefix", value, part)


@_declare_search("endswith")
def ends_with(value: Sql, part: Sql) -> Sql:
    """Whether a string or a binary ends with another.

    > SELECT endswith('harbour', 'or')
    false
    """
    return _search("suffix", value, part)


def _find_occurrence(text: str, part: str, offset: int, occurrence: int, backwards: bool) -> int:
    """Where a part starts for the so-manyth time from `offset` on, overlaps included, or -1."""
    for _ in range(occurrence):
        if offset < 0:
            return -1
        found = text.rfind(part, 0, offset + len(part)) if backwards else text.find(part, offset)
        if found < 0:
            return -1
        offset = found - 1 if backwards else found + 1
    return found


@python_function(STRING, STRING, INT, INT, returns=INT)
def _instr(text: str, part: str, start: int, occurrence: int) -> int:
    if occurrence < 1:
        raise errors.spark_error("INVALID_PARAMETER_VALUE.OCCURRENCE", "The occurrence in instr must be at least 1.")
    if not part or not start:
        return int(not part)
    return _find_occurrence(text, part, len(text) + start if start < 0 else start - 1, occurrence, start < 0) + 1


def _default_occurrence(call: Call, _: Binder) -> Call:
    return call.with_arguments([*call.arguments, _ONE]) if len(call.arguments) == 3 else call


@scalar("instr", takes=(STRING, STRING, INT, INT), optional=2, prepare=_default_occurrence, returns=INT, strict=True)
def instr(text: Sql, part: Sql, *start_and_occurrence: Sql) -> Sql:
    """The position of a part in a string, or 0. A start (negative to search backwards) and an occurrence may follow.

    > SELECT instr('banana', 'an'), instr('banana', 'an', 1, 2)
    2 | 4
    """
    if start_and_occurrence:
        return _instr(text, part, *start_and_occurrence)
    return sql("CAST(instr({text}, {part}) AS INTEGER)", text=text, part=part)


@scalar(
    "locate",
    aliases=("position",),
    takes=(STRING, STRING, INT),
    defaults=(_ONE,),
    returns=INT,
    nullable=lambda call: any(argument.nullable for argument in call.arguments[:2]),
)
def locate(part: Sql, text: Sql, start: Sql) -> Sql:
    """The position of the first argument in the second, at or after a start, or 0.

    > SELECT locate('an', 'banana', 3)
    4
    """
    if known(start) == 1:
        return instr(text, part)
    return sql(
        "CAST(CASE WHEN {start} IS NULL THEN 0 WHEN {text} IS NULL OR {part} IS NULL THEN NULL WHEN {start} < 1 THEN 0"
        " WHEN {part} = '' THEN 1 WHEN NOT contains(substring({text}, {start}), {part}) THEN 0"
        " ELSE instr(substring({text}, {start}), {part}) + {start} - 1 END AS INTEGER)",
        text=text,
        part=part,
        start=start,
    )


@scalar("find_in_set", takes=(STRING, STRING), returns=INT, strict=True)
def find_in_set(item: Sql, items: Sql) -> Sql:
    """The position of an item in a comma-separated list, or 0.

    > SELECT find_in_set('tue', 'mon,tue,wed')
    2
    """
    return sql(
        "CASE WHEN {item} IS NOT NULL AND {items} IS NOT NULL"
        " THEN coalesce(list_position(string_split({items}, ','), {item}), 0) END",
        item=item,
        items=items,
    )


@scalar("replace", takes=(STRING, STRING, STRING), defaults=(literal("", STRING),), returns=STRING, strict=True)
def replace(text: Sql, old: Sql, new: Sql) -> Sql:
    """A string with every occurrence of a part replaced, or removed.

    > SELECT replace('1,250,000', ',', '_'), replace('1,250,000', ',')
    1_250_000 | 1250000
    """
    return apply("replace", text, old, new)


@scalar("translate", takes=(STRING, STRING, STRING), returns=STRING, strict=True)
def translate(text: Sql, old: Sql, new: Sql) -> Sql:
    """A string with each character of one list changed to its partner in another, or removed if it has none.

    > SELECT translate('(12) 34', '() ', '[]')
    [12]34
    """
    if known(old) is not None and known(new) is not None and len(known(old)) <= _MOST_REPLACEMENTS:
        partners = {letter: known(new)[known(old).index(letter) :][:1] for letter in known(old)}
        changes = {letter: partner for letter, partner in partners.items() if letter != partner}
        # DuckDB builds its table again for each row. Replacing in turn is the same if no result is replaced again.
        if changes.keys().isdisjoint(changes.values()):
            return reduce(lambda text, change: apply("replace", text, *change), changes.items(), text)
    return apply("translate", text, old, new)


@scalar("split_part", takes=(STRING, STRING, INT), returns=STRING, nullable=always, strict=True, folds_late=True)
def split_part(text: Sql, delimiter: Sql, number: Sql) -> Sql:
    """One field of a delimited string, or an empty string. A negative number counts from the end.

    > SELECT split_part('eu/west/2', '/', 2), split_part('eu/west/2', '/', -1)
    west | 2
    """
    if known(delimiter) and known(number):
        return apply("split_part", text, delimiter, number)
    return sql(
        "CASE WHEN {text} IS NULL OR {delimiter} IS NULL OR {number} IS NULL THEN NULL WHEN {number} = 0 THEN {zero}"
        " WHEN {delimiter} <> '' THEN split_part({text}, {delimiter}, {number})"
        " WHEN {number} IN (1, -1) THEN {text} ELSE '' END",
        text=text,
        delimiter=delimiter,
        number=number,
        zero=fail("INVALID_INDEX_OF_ZERO", "split_part counts fields from 1, or from -1 at the end."),
    )


@python_function(STRING, STRING, INT, returns=STRING)
def _substring_index(text: str, delimiter: str, count: int) -> str:
    if not delimiter or not count:
        return ""
    found = _find_occurrence(text, delimiter, len(text) if count < 0 else 0, abs(count), count < 0)
    if found < 0:
        return text
    return text[found + len(delimiter) :] if count < 0 else text[:found]


@scalar("substring_index", takes=(STRING, STRING, INT), returns=STRING, strict=True)
def substring_index(text: Sql, delimiter: Sql, count: Sql) -> Sql:
    """What comes before so many delimiters or, for a negative count, after so many from the end.

    > SELECT substring_index('eu/west/2', '/', 2), substring_index('eu/west/2', '/', -1)
    eu/west | 2
    """
    mark, fields = known(delimiter), known(count)
    # Spark counts delimiters that overlap, and splitting does not.
    if not mark or not fields or any(mark.startswith(mark[offset:]) for offset in range(1, len(mark))):
        return _substring_index(text, delimiter, count)
    if abs(fields) == 1:
        return apply("split_part", text, delimiter, count)
    return sql(
        "CASE WHEN {text} IS NOT NULL THEN concat_ws({mark}, string_split({text}, {mark})[{first}:{last}]) END",
        text=text,
        mark=mark,
        first=min(fields, 1),
        last=max(fields, -1),
    )
