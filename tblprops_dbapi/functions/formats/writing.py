"""`to_json` and `to_csv`, in DuckDB's own operations."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import STRING, ArrayType, DataType, IntervalType, MapType, StructType
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.cast_lowering import lower_cast
from tblprops_dbapi.functions.formats.arguments import options_of, with_options, without_setup
from tblprops_dbapi.functions.formats.json_syntax import written
from tblprops_dbapi.functions.formats.options import Options
from tblprops_dbapi.functions.formats.records import PATTERN_OPTIONS
from tblprops_dbapi.functions.fragments import Sql, apply, case, constant, infix, let, sql, struct_field
from tblprops_dbapi.functions.nested.maps import key_of, value_of
from tblprops_dbapi.functions.nested.operands import map_type, transformed
from tblprops_dbapi.functions.python_calls import python_function
from tblprops_dbapi.functions.registry import F, scalar
from tblprops_dbapi.functions.signatures import ANY, always
from tblprops_dbapi.functions.temporal.formatting import lower_format
from tblprops_dbapi.plan.expressions import Call, Mode
from tblprops_dbapi.settings import Settings

_USUAL_PATTERNS: dict[DataType, str] = {
    types.DATE: "yyyy-MM-dd",
    types.TIMESTAMP: "yyyy-MM-dd'T'HH:mm:ss.SSSXXXXX",
    types.TIMESTAMP_NTZ: "yyyy-MM-dd'T'HH:mm:ss.SSS",
}
_PADDING = {"ignoreLeadingWhiteSpace": r"^[\x00- ]+", "ignoreTrailingWhiteSpace": r"[\x00- ]+$"}


def _as_java_text(value: Sql) -> Sql:
    # With ANSI off a cast writes small decimals as Java does.
    return lower_cast(value, STRING, Mode.LEGACY, Settings())


def _is_number_or_flag(data_type: DataType) -> bool:
    return data_type is types.BOOLEAN or types.is_numeric(data_type)


def _has_pattern(data_type: DataType, options: Options) -> bool:
    usual = _USUAL_PATTERNS[data_type]
    return options.get(PATTERN_OPTIONS[data_type], usual) != usual


def _atom_text(value: Sql, options: Options) -> Sql:
    if types.is_time(value.type):
        raise errors.not_supported("The type TIME in JSON and CSV")
    if value.type not in _USUAL_PATTERNS or (value.type is types.DATE and not _has_pattern(value.type, options)):
        return _as_java_text(value)
    pattern = constant(options.get(PATTERN_OPTIONS[value.type], _USUAL_PATTERNS[value.type]), STRING)
    zone_name = options.zone_name if value.type is types.TIMESTAMP else "UTC"
    instant = sql("CAST({value} AS TIMESTAMP)", value=value).typed(types.TIMESTAMP)
    return lower_format(instant, pattern, Settings({"spark.sql.session.timeZone": zone_name}))


def _enclosed(value: Sql, brackets: str, separator: str, parts: Callable[[Sql], Sequence[Sql]]) -> Sql:
    """The parts of a nested value, each a text or a list of them, between brackets. NULL parts are left out."""

    def enclose(value: Sql) -> Sql:
        inside = apply("concat_ws", separator, *(parts(value) or ("",)))
        return case([(sql("{value} IS NOT NULL", value=value), apply("concat", brackets[0], inside, brackets[1]))])

    return let(value, enclose)


def _fields(value: Sql) -> list[Sql]:
    assert isinstance(value.type, StructType)
    return [struct_field(value, position) for position in range(len(value.type.fields))]


def _each_entry(pairs: Sql, write: Callable[[Sql, Sql], Sql]) -> Sql:
    kind = map_type(pairs)

    def write_entry(entry: Sql) -> Sql:
        return write(key_of(entry).typed(kind.key), value_of(entry).typed(kind.value))

    return transformed(apply("map_entries", pairs), write_entry)


def _key_text(key: Sql) -> Sql:
    """Spark writes a key as its own form of the value would print, so a date is a number of days."""

    def part(value: Sql) -> Sql:
        return apply("coalesce", _key_text(value), "null")

    match key.type:
        case StructType():
            return _enclosed(key, "[]", ",", lambda key: [part(member) for member in _fields(key)])
        case ArrayType():
            return _enclosed(key, "[]", ",", lambda key: [transformed(key, part)])
        case types.BINARY:
            raise errors.not_supported("A map with BINARY keys in to_json")
        case types.DATE:
            return sql("CAST({key} - DATE '1970-01-01' AS VARCHAR)", key=key)
        case types.TIMESTAMP | types.TIMESTAMP_NTZ:
            return sql("CAST(epoch_us({key}) AS VARCHAR)", key=key)
        case IntervalType() | types.TimeType():
            return sql("CAST({key} AS VARCHAR)", key=key)
    return _as_java_text(key)


def _quoted(text: Sql) -> Sql:
    return sql("CAST(to_json({text}) AS VARCHAR)", text=text)


def json_text(value: Sql, options: Options) -> Sql:
    """A value as JSON, or NULL for NULL."""
    sorts = options.flag("sortKeys")

    def or_null(item: Sql) -> Sql:
        return apply("coalesce", json_text(item, options), "null")

    def members(whole: Sql) -> list[Sql]:
        assert isinstance(whole.type, StructType)
        named = list(zip((member.name for member in whole.type.fields), _fields(whole), strict=True))
        write = (lambda item: json_text(item, options)) if options.flag("ignoreNullFields", True) else or_null
        named = sorted(named, key=lambda member: member[0]) if sorts else named
        return [infix("||", (f"{written(name)}:", write(item))) for name, item in named]

    def entry(key: Sql, item: Sql) -> Sql:
        text = infix("||", (_quoted(_key_text(key)), ":", or_null(item)))
        return apply("list_value", _key_text(key), text) if sorts else text

    def entries(pairs: Sql) -> list[Sql]:
        texts = _each_entry(pairs, entry)
        return [sql("list_transform(list_sort({texts}), lambda pair: pair[2])", texts=texts) if sorts else texts]

    match value.type:
        case StructType():
            return _enclosed(value, "{}", ",", members)
        case ArrayType():
            return _enclosed(value, "[]", ",", lambda array: [transformed(array, or_null)])
        case MapType():
            return _enclosed(value, "{}", ",", entries)
        case types.BINARY:
            return _quoted(apply("to_base64", value))
        case types.FLOAT | types.DOUBLE:
            template = "CASE WHEN isfinite({number}) THEN {text} ELSE '\"' || {text} || '\"' END"
            return let(value, lambda number: sql(template, number=number, text=_as_java_text(number)))
    return _as_java_text(value) if _is_number_or_flag(value.type) else _quoted(_atom_text(value, options))


@python_function(STRING, returns=STRING)
def _indented(compact: str) -> str:
    """Jackson's layout: a line for each key, and arrays on one line."""
    open_brackets: list[str] = []

    def lay_out(found: re.Match[str]) -> str:
        token = found[0]
        if token in ("{", "["):
            open_brackets.append(token)
        closed = open_brackets.pop() if token in ("}", "]") else None
        gap = "\n" + "  " * open_brackets.count("{") if (closed or "".join(open_brackets[-1:])) == "{" else " "
        if token in ("{", "[", ","):
            return token + gap
        return gap + token if closed else {"{}": "{ }", "[]": "[ ]", ":": " : "}.get(token, token)

    return re.sub(r'"(?:[^"\\]|\\.)*"|\{\}|\[\]|[][{},:]', lay_out, compact)


def _declare_writer(name: str, check: Callable[[Call, Binder], Call]) -> Callable[[F], F]:
    return scalar(
        name, takes=(ANY, ANY), optional=1, prepare=check, returns=STRING, nullable=always, notation=without_setup
    )


def _check_json_input(call: Call, binder: Binder) -> Call:
    given, call = call.arguments[0].type, with_options(call, binder, 1)
    if given is not types.VOID and not types.is_nested(given):
        raise errors.datatype_mismatch("INVALID_JSON_SCHEMA", f"to_json takes a struct, array or map, not {given}.")
    return call


@_declare_writer("to_json", _check_json_input)
def to_json(call: Call, value: Sql, _: Sql) -> Sql:
    """A struct, an array or a map as JSON. A map of options may follow.

    > SELECT to_json(named_struct('port', 'Hull', 'berths', array(4, 9), 'depth', NULL))
    {"port":"Hull","berths":[4,9]}
    """
    options = options_of(call)
    text = json_text(value, options)
    return _indented(text) if options.flag("pretty") else text


def _cell_text(value: Sql, options: Options) -> Sql:
    null = options.get("nullValue")

    def spaced(item: Sql) -> Sql:
        return apply("coalesce", infix("||", (" ", _cell_text(item, options))), null and f" {null}")

    def listed(value: Sql, brackets: str, first: Callable[[Sql], Sql], items: Callable[[Sql], Sequence[Sql]]) -> Sql:
        # Every item follows a space, except a first one that is not NULL.
        template = "CASE WHEN {first} IS NULL THEN {text} ELSE {opening} || substring({text}, 3) END"
        return let(
            value,
            lambda value: sql(
                template, first=first(value), text=_enclosed(value, brackets, ",", items), opening=brackets[0]
            ),
        )

    def entry(key: Sql, item: Sql) -> Sql:
        return infix("||", (_cell_text(key, options), " ->", spaced(item)))

    match value.type:
        case StructType((_, *_)):
            return listed(value, "{}", lambda whole: _fields(whole)[0], lambda whole: list(map(spaced, _fields(whole))))
        case ArrayType():
            return listed(
                value, "[]", lambda array: sql("{array}[1]", array=array), lambda array: [transformed(array, spaced)]
            )
        case MapType():
            return _enclosed(value, "{}", ", ", lambda pairs: [_each_entry(pairs, entry)])
        case types.BINARY:
            return sql(r"'[' || rtrim(regexp_replace(hex({value}), '..', '\0 ', 'g')) || ']'", value=value)
    return _atom_text(value, options)


def _needs_quotes(is_first: bool, trims_start: bool, options: Options) -> str:
    """A pattern for the texts that are quoted. It sees them untrimmed, since a trimmed line end still counts."""
    quote = re.escape(options.character("quote", '"'))
    marks = [options.separator, "\n", "\r"]
    anywhere = [*map(re.escape, marks), *[quote] * options.flag("escapeQuotes", True)]
    skipped = r"^[\x00- ]*" if trims_start else "^"
    if trims_start:
        anywhere = [re.escape(mark) for mark in marks if mark[0] > " "] + [rf"[^\x00- ](?s:.*)(?:{'|'.join(anywhere)})"]
    return "|".join([*anywhere, skipped + quote, *["^#"] * is_first])


def _csv_field(value: Sql, is_first: bool, options: Options) -> Sql:
    quote, escape = options.character("quote", '"'), options.character("escape", "\\")
    if quote == "\0":
        raise errors.not_supported("Writing CSV with no quote character")
    quotes_all, null = options.flag("quoteAll"), constant(options.get("nullValue"), STRING)
    needs_quotes = _needs_quotes(is_first, options.flag("ignoreLeadingWhiteSpace", True), options)

    def guarded(text: Sql, untrimmed: Sql) -> Sql:
        inside = text if escape == quote else apply("replace", text, escape, escape * 2)
        quoted = infix("||", (quote, apply("replace", inside, quote, escape + quote), quote))
        return quoted if quotes_all else case([(apply("regexp_matches", untrimmed, needs_quotes), quoted)], text)

    def finished(untrimmed: Sql) -> Sql:
        trimmed = untrimmed
        for option, padding in _PADDING.items():
            trimmed = apply("regexp_replace", trimmed, padding, "") if options.flag(option, True) else trimmed
        empty = constant(options.get("emptyValue", '""'), STRING)
        odd = let(trimmed, lambda text: case([(sql("{text} = ''", text=text), empty)], guarded(text, untrimmed)))
        # These quick tests find every text that may need quotes or trimming, and some that do not.
        holds_mark = (apply("contains", untrimmed, mark) for mark in (options.separator, quote, "\n", "\r"))
        has_odd_end = sql("{text} < '$' OR encode({text})[-1:] <= CAST(' ' AS BLOB)", text=untrimmed)
        return odd if quotes_all else case([(infix("OR", (*holds_mark, has_odd_end)), odd)], untrimmed)

    text = _cell_text(value, options)
    is_word = not _has_pattern(value.type, options) if value.type in _USUAL_PATTERNS else _is_number_or_flag(value.type)
    is_bare = is_word and not quotes_all and not re.search("[A-Za-z0-9+.:-]", options.separator + quote)
    if_null = guarded(null, null) if options.get("nullValue") or quotes_all else null
    return apply("coalesce", text if is_bare else let(text, finished), if_null)


def csv_line(values: Sequence[Sql], options: Options) -> Sql:
    """Values as one line of CSV, with no line end."""
    fields = [_csv_field(value, position == 0, options) for position, value in enumerate(values)]
    return apply("concat_ws", options.separator, *(fields or ("",)))


def _check_csv_input(call: Call, binder: Binder) -> Call:
    given, call = call.arguments[0].type, with_options(call, binder, 1)
    if given is not types.VOID and not isinstance(given, StructType):
        raise errors.datatype_mismatch("UNSUPPORTED_INPUT_TYPE", f"to_csv takes a struct, not {given}.")
    return call


@_declare_writer("to_csv", _check_csv_input)
def to_csv(call: Call, value: Sql, _: Sql) -> Sql:
    """A struct as a line of CSV. A map of options may follow.

    > SELECT to_csv(named_struct('port', 'Hull, East', 'depth', 11))
    "Hull, East",11
    """
    if not isinstance(value.type, StructType):
        return value
    template = "invoke(lambda line: CASE WHEN line <> '' THEN line END, CASE WHEN {row} IS NOT NULL THEN {line} END)"
    return let(value, lambda row: sql(template, row=row, line=csv_line(_fields(row), options_of(call))))
