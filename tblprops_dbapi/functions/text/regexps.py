"""The functions that take a regular expression. DuckDB runs a constant one where it can be exact; Python the rest."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import islice

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BOOLEAN, INT, STRING, ArrayType
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.fragments import Sql, apply, case, constant, let, sql
from tblprops_dbapi.functions.guards import computed_once, let_all
from tblprops_dbapi.functions.parameters import out_of_range
from tblprops_dbapi.functions.python_calls import PythonFunction, python_function
from tblprops_dbapi.functions.registry import scalar
from tblprops_dbapi.functions.signatures import always, as_upper_case
from tblprops_dbapi.functions.text.arguments import known
from tblprops_dbapi.functions.text.java_regex import Regex, for_duckdb
from tblprops_dbapi.functions.text.matching import as_text, matcher_for
from tblprops_dbapi.plan.expressions import Call, Literal, literal
from tblprops_dbapi.timed_patterns import Match

_STRINGS = ArrayType(STRING)
_WHOLE_MATCH = constant(0, INT)
_FIRST = literal(1, INT)
_RE2_LAST_GROUP = 9


def _lower(
    in_python: PythonFunction, in_duckdb: Callable[[Sql, Regex], Sql | None], text: Sql, pattern: Sql, *constants: Sql
) -> Sql:
    """`in_duckdb` is tried when all but the text are constants, and gives None for what it cannot do exactly."""
    is_constant = all(known(argument) is not None for argument in (pattern, *constants))
    regex = for_duckdb(known(pattern)) if is_constant else None
    if regex is None or (native := in_duckdb(text, regex)) is None:
        return in_python(text, pattern, *constants)
    if not regex.exceptions:
        return native

    def guarded(text: Sql) -> Sql:
        is_exception = apply("regexp_matches", text, "|".join(sorted(regex.exceptions)))
        return case([(is_exception, in_python(text, pattern, *constants))], in_duckdb(text, regex) or native)

    return let(text, guarded)


def _search(text: str, pattern: str) -> Match | None:
    matcher = matcher_for(pattern)
    return matcher.search(matcher.subject(text))


@python_function(STRING, STRING, returns=BOOLEAN)
def _is_found(text: str, pattern: str) -> bool:
    return _search(text, pattern) is not None


@scalar(
    "rlike",
    aliases=("regexp", "regexp_like"),
    takes=(STRING, STRING),
    folds=(1,),
    returns=BOOLEAN,
    strict=True,
    notation=as_upper_case,
)
def is_found(text: Sql, pattern: Sql) -> Sql:
    """Whether a regular expression, in Java's dialect, matches anywhere in a string.

    > SELECT 'berth 12' RLIKE '[0-9]+$'
    true
    """
    return _lower(_is_found, lambda text, regex: apply("regexp_matches", text, regex.text), text, pattern)


def _group(found: Match, index: int) -> str:
    if not 0 <= index <= found.re.groups:
        message = f"The regular expression has groups 0 to {found.re.groups}, and no group {index}."
        raise errors.spark_error("INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX", message)
    return found[index] or ""


def _has_group(regex: Regex, index: int) -> bool:
    return 0 <= index <= min(regex.groups, _RE2_LAST_GROUP)


@python_function(STRING, STRING, INT, returns=STRING)
def _extract(text: str, pattern: str, index: int) -> str:
    found = _search(text, pattern)
    return _group(found, index) if found else ""


@scalar("regexp_extract", takes=(STRING, STRING, INT), defaults=(_FIRST,), folds=(1, 2), returns=STRING, strict=True)
def extract(text: Sql, pattern: Sql, index: Sql) -> Sql:
    """A group of the first match, or an empty string. Group 0 is the whole match, and the default is group 1.

    > SELECT regexp_extract('berth 12b', '([0-9]+)([a-z])', 2)
    b
    """

    def in_duckdb(text: Sql, regex: Regex) -> Sql | None:
        return apply("regexp_extract", text, regex.text, index) if _has_group(regex, known(index)) else None

    return _lower(_extract, in_duckdb, text, pattern, index)


@python_function(STRING, STRING, INT, returns=_STRINGS)
def _extract_all(text: str, pattern: str, index: int) -> tuple[str, ...]:
    matcher = matcher_for(pattern)
    return tuple(_group(found, index) for found in matcher.find_all(matcher.subject(text)))


@scalar(
    "regexp_extract_all", takes=(STRING, STRING, INT), defaults=(_FIRST,), folds=(1, 2), returns=_STRINGS, strict=True
)
def extract_all(text: Sql, pattern: Sql, index: Sql) -> Sql:
    """A group of every match.

    > SELECT regexp_extract_all('3 kg, 14 kg', '([0-9]+) kg')
    [3, 14]
    """

    def in_duckdb(text: Sql, regex: Regex) -> Sql | None:
        if not _has_group(regex, known(index)) or (regex.can_be_empty and regex.has_anchors):
            return None
        found = apply("regexp_extract_all", text, regex.text, index)
        return sql("list_transform({found}, lambda g: coalesce(g, ''))", found=found) if known(index) else found

    return _lower(_extract_all, in_duckdb, text, pattern, index)


@scalar("regexp_count", takes=(STRING, STRING), folds=(1,), returns=INT, strict=True, folds_late=True)
def count_matches(text: Sql, pattern: Sql) -> Sql:
    """How many times a regular expression matches.

    > SELECT regexp_count('3 kg, 14 kg', '[0-9]+')
    2
    """
    return sql("CAST(len({found}) AS INTEGER)", found=extract_all(text, pattern, _WHOLE_MATCH))


@scalar(
    "regexp_substr", takes=(STRING, STRING), folds=(1,), returns=STRING, nullable=always, strict=True, folds_late=True
)
def first_match(text: Sql, pattern: Sql) -> Sql:
    """The first match, or NULL if there is none or it is empty.

    > SELECT regexp_substr('berth 12b', '[0-9]+')
    12
    """
    found = extract(text, pattern, _WHOLE_MATCH)
    return sql("invoke(lambda m: CASE WHEN m <> '' THEN m END, {found})", found=found)


@python_function(STRING, STRING, INT, returns=INT)
def _match_position(text: str, pattern: str, _: int) -> int:
    found = _search(text, pattern)
    return len(as_text(found.string[: found.start()])) + 1 if found else 0


@scalar(
    "regexp_instr", takes=(STRING, STRING, INT), defaults=(literal(0, INT),), folds=(1, 2), returns=INT, strict=True
)
def match_position(text: Sql, pattern: Sql, index: Sql) -> Sql:
    """The position of the first match, or 0.

    > SELECT regexp_instr('berth 12b', '[0-9]')
    7
    """

    def in_duckdb(text: Sql, regex: Regex) -> Sql:
        if regex.can_be_empty or regex.has_anchors:
            return sql(
                "CASE WHEN NOT regexp_matches({text}, {regex}) THEN 0"
                " ELSE CAST(length(regexp_replace({text}, {onwards}, '')) + 1 AS INTEGER) END",
                text=text,
                regex=regex.text,
                onwards=f"(?:{regex.text})(?s:.*)",
            )
        # The pattern would have matched any earlier copy of what it matches.
        template = "CASE WHEN {found} = '' THEN 0 ELSE CAST(instr({text}, {found}) AS INTEGER) END"
        return computed_once(
            apply("regexp_extract", text, regex.text), lambda found: sql(template, text=text, found=found)
        )

    return let_all((text, pattern, index), partial(_lower, _match_position, in_duckdb))


@lru_cache(maxsize=256)
def _read_replacement(replacement: str, regex: Regex) -> tuple[str | int, ...] | None:
    """A replacement's text and group numbers, or None if Java would refuse it."""
    pieces: list[str | int] = []
    for found in re.finditer(r"(?s)\\(.)|\$\{(\w+)\}|\$([0-9]+)|([^\\$]+)|.", replacement):
        escaped, name, digits, plain = found.groups()
        if escaped or plain:
            pieces.append(escaped or plain)
        elif name in regex.names:
            pieces.append(regex.names[name])
        elif digits and int(digits[0]) <= regex.groups:
            # A reference takes as many digits as still name a group.
            size = 1
            while size < len(digits) and int(digits[: size + 1]) <= regex.groups:
                size += 1
            pieces += int(digits[:size]), digits[size:]
        else:
            return None
    return tuple(pieces)


@python_function(STRING, STRING, STRING, INT, returns=STRING)
def _replace(text: str, pattern: str, replacement: str, start: int) -> str:
    matcher = matcher_for(pattern)
    pieces = _read_replacement(replacement, matcher.regex)
    if start > max(len(text), 1):
        return text
    parts, rest, offset = [text[: start - 1]], matcher.subject(text[start - 1 :]), 0
    for found in matcher.find_all(rest):
        if pieces is None:
            message = f"In the replacement '{replacement}', each $ must name a group and each \\ must escape something."
            raise errors.spark_error("INVALID_REGEXP_REPLACE", message)
        parts.append(rest[offset : found.start()])
        parts += (piece if isinstance(piece, str) else found[piece] or "" for piece in pieces)
        offset = found.end()
    return as_text("".join(parts) + rest[offset:])


def _check_start(call: Call, _: Binder) -> Call:
    start = call.arguments[3]
    if isinstance(start, Literal) and start.value is not None and start.value < 1:
        raise out_of_range(call, 3, "at least 1")
    return call


@scalar(
    "regexp_replace",
    takes=(STRING, STRING, STRING, INT),
    defaults=(_FIRST,),
    folds=(1, 2),
    constant=(3,),
    prepare=_check_start,
    returns=STRING,
    strict=True,
)
def replace_matches(text: Sql, pattern: Sql, replacement: Sql, start: Sql) -> Sql:
    """A string with every match replaced, from a position on. `$1` in the replacement is the first group.

    > SELECT regexp_replace('3 kg, 14 kg', '([0-9]+) kg', '$1000 g')
    3000 g, 14000 g
    """

    def in_duckdb(text: Sql, regex: Regex) -> Sql | None:
        pieces = _read_replacement(known(replacement), regex)
        if pieces is None or known(start) != 1:
            return None
        groups = [piece for piece in pieces if isinstance(piece, int)]
        if regex.plain and not groups:
            return apply("replace", text, regex.plain, "".join(map(str, pieces)))
        # RE2 skips an empty match that follows another match, and Java replaces it.
        if (regex.can_be_empty and pieces and not regex.only_at_start) or max(groups, default=0) > _RE2_LAST_GROUP:
            return None
        rewrite = "".join(piece.replace("\\", "\\\\") if isinstance(piece, str) else f"\\{piece}" for piece in pieces)
        return apply("regexp_replace", text, regex.text, rewrite, "g")

    return _lower(_replace, in_duckdb, text, pattern, replacement, start)


@python_function(STRING, STRING, INT, returns=_STRINGS)
def _split(text: str, pattern: str, limit: int) -> tuple[str, ...]:
    if text and not pattern:
        last = min(limit, len(text)) - 1 if limit > 0 else len(text) - 1
        return (*text[:last], text[last:])
    matcher = matcher_for(pattern)
    subject, fields, offset = matcher.subject(text), [], 0
    # An empty match at the very start makes no field.
    for found in islice(
        (found for found in matcher.find_all(subject) if found.end()), limit - 1 if limit > 0 else None
    ):
        fields.append(subject[offset : found.start()])
        offset = found.end()
    return tuple(map(as_text, (*fields, subject[offset:])))


@scalar(
    "split",
    takes=(STRING, STRING, INT),
    defaults=(literal(-1, INT),),
    folds=(1, 2),
    returns=ArrayType(STRING, contains_null=False),
    strict=True,
)
def split(text: Sql, pattern: Sql, limit: Sql) -> Sql:
    """The pieces of a string between the matches of a regular expression, at most `limit` of them if it is positive.

    > SELECT split('fore, aft;port', '[,;] *'), split('k=v=w', '=', 2)
    [fore, aft, port] | [k, v=w]
    """

    def in_duckdb(text: Sql, regex: Regex) -> Sql | None:
        if known(limit) > 0:
            return _split_at_most(text, regex.plain, known(limit)) if regex.plain else None
        if regex.plain:
            return apply("string_split", text, regex.plain)
        if not known(pattern):
            return sql("CASE WHEN {text} = '' THEN [''] ELSE string_split({text}, '') END", text=text)
        return None if regex.can_be_empty or regex.has_anchors else apply("regexp_split_to_array", text, regex.text)

    return _lower(_split, in_duckdb, text, pattern, limit)


def _split_at_most(text: Sql, delimiter: str, limit: int) -> Sql:
    return sql(
        "invoke(lambda p: CASE WHEN len(p) > {limit} THEN p[1:{limit} - 1] || [concat_ws({delimiter}, p[{limit}:])]"
        " ELSE p END, string_split({text}, {delimiter}))",
        text=text,
        delimiter=delimiter,
        limit=limit,
    )
