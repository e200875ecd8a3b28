"""Hive's delimited text: fields, then the items of collections, each level with its own separator and no quotes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import pyarrow

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import ArrayType, DataType, Field, MapType, StructType
from tblprops_dbapi.engine.files.blocks import Block
from tblprops_dbapi.engine.files.formats import FileOptions, Request, Rows
from tblprops_dbapi.engine.files.lines import Lines
from tblprops_dbapi.engine.files.plain_blocks import Spellings, delimited_fields
from tblprops_dbapi.engine.statement import Statement
from tblprops_dbapi.functions.cast_lowering import lower_cast
from tblprops_dbapi.functions.fragments import Sql, apply, case, fail, infix, lambda_, let, sql, struct, struct_field
from tblprops_dbapi.plan.expressions import Mode
from tblprops_dbapi.settings import DEFAULT_SETTINGS, Settings

_DAY = r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}"
# Hive reads fewer spellings than CAST does.
_SPELLINGS: dict[DataType, str] = {
    **dict.fromkeys(types.INTEGRAL_BITS, r"[+-]?[0-9]+(\.[0-9]*)?"),
    **dict.fromkeys((types.FLOAT, types.DOUBLE), r"\s*[+-]?([0-9.].*|NaN|Infinity)"),
    types.BOOLEAN: "(?i)true|false",
    types.DATE: _DAY,
    types.TIMESTAMP: rf"\s*{_DAY} [0-9]{{1,2}}:[0-9]{{1,2}}:[0-9]{{1,2}}(\.[0-9]+)?\s*",
}


class HiveText(Lines):
    def __init__(self, options: FileOptions, settings: Settings) -> None:
        # Hive reads and writes timestamps in the JVM's zone, taken to be UTC, whatever the session's is.
        super().__init__(options, DEFAULT_SETTINGS, "")
        if options.take("line.delim") not in (None, "\n", "10"):
            raise errors.not_supported("LINES TERMINATED BY anything but a newline")
        given = (
            options.take("field.delim", "serialization.format"),
            options.take("colelction.delim", "collection.delim"),
            options.take("mapkey.delim"),
        )
        self._separators = [_separator(text, level) for level, text in enumerate((*given, *[None] * 5))]
        null = options.take("serialization.null.format")
        self._null = "\\N" if null is None else null

    def read(self, request: Request) -> Iterator[Rows]:
        columns = {at: request.fields[at].type for at in request.wanted}
        values = [self._parsed(Sql(f"parts[{at + 1}]"), target, 1).text for at, target in columns.items()]
        source = f"(SELECT {self._split(Sql('line'), 0).text} AS parts, file_index FROM block)"
        query = f"SELECT {', '.join((*values, 'file_index'))} FROM {source}"
        spellings = Spellings(is_utc=True, is_iso=False)

        def read(block: Block) -> Sequence[pyarrow.Array]:
            try:
                texts = delimited_fields(block, len(request.fields), request.wanted, self._separator(0), [self._null])
                return [*map(spellings.convert, texts, columns.values()), block.file_indices(block.count)]
            except ValueError:
                return list(request.engine.fetch(Statement(query, {"block": block.as_table()})).columns)

        yield self.scan(request, columns, read)

    def line_of(self, fields: Sequence[Field], values: Sequence[Sql]) -> Sql:
        return apply("concat_ws", self._separator(0), *(self._printed(value, 1) for value in values))

    def _separator(self, level: int) -> str:
        if level >= len(self._separators):
            raise errors.not_supported("Nesting this deep in Hive's text format")
        return self._separators[level]

    def _split(self, text: Sql, level: int) -> Sql:
        return apply("string_split", text, self._separator(level))

    def _parsed(self, given: Sql, target: DataType, level: int) -> Sql:
        def parse(text: Sql) -> Sql:
            value = self._value(text.typed(types.STRING), target, level)
            return sql("CASE WHEN {text} <> {null} THEN {value} END", text=text, null=self._null, value=value)

        return let(given, parse)

    def _value(self, text: Sql, target: DataType, level: int) -> Sql:
        if types.is_nested(target):
            parts = sql("CASE WHEN {text} = '' THEN [] ELSE {parts} END", text=text, parts=self._split(text, level))
        match target:
            case ArrayType(element):
                return apply("list_transform", parts, lambda_(lambda item: self._parsed(item, element, level + 1)))
            case MapType():
                entries = apply("list_transform", parts, lambda_(lambda item: self._entry(item, target, level + 1)))
                return sql("map_from_entries(list_filter({all}, lambda e: e.f0 IS NOT NULL))", all=entries)
            case StructType(fields):
                return let(
                    self._split(text, level),
                    lambda members: struct(
                        self._parsed(apply("list_extract", members, position), field.type, level + 1)
                        for position, field in enumerate(fields, 1)
                    ),
                )
            case types.BINARY:
                return sql("coalesce(TRY(from_base64({text})), encode({text}))", text=text)
        value = lower_cast(text, target, Mode.LEGACY, self.settings)
        if target not in _SPELLINGS:
            return value
        template = "CASE WHEN regexp_full_match({text}, {spelling}) THEN {value} END"
        return sql(template, text=text, spelling=_SPELLINGS[target], value=value)

    def _entry(self, text: Sql, target: MapType, level: int) -> Sql:
        template = "CASE WHEN contains({text}, {separator}) THEN {text}[strpos({text}, {separator}) + 1:] END"
        key = apply("split_part", text, self._separator(level), 1)
        item = sql(template, text=text, separator=self._separator(level))
        return struct((self._parsed(key, target.key, level + 1), self._parsed(item, target.value, level + 1)))

    def _printed(self, value: Sql, level: int) -> Sql:
        template = "CASE WHEN {value} IS NULL THEN {null} ELSE {text} END"
        return let(value, lambda whole: sql(template, value=whole, null=self._null, text=self._text(whole, level)))

    def _text(self, value: Sql, level: int) -> Sql:
        match value.type:
            case ArrayType(element):
                items = apply("list_transform", value, lambda_(lambda item: self._printed(item, level + 1), element))
            case MapType(key, item):

                def entry_text(entry: Sql) -> Sql:
                    sides = (
                        apply("struct_extract", entry, "key").typed(key),
                        apply("struct_extract", entry, "value").typed(item),
                    )
                    return apply(
                        "concat_ws", self._separator(level + 1), *(self._printed(side, level + 2) for side in sides)
                    )

                items = apply("list_transform", apply("map_entries", value), lambda_(entry_text))
            case StructType(fields):
                members = (self._printed(struct_field(value, at), level + 1) for at in range(len(fields)))
                return apply("concat_ws", self._separator(level), *members)
            case types.BINARY:
                return apply("to_base64", value)
            case types.STRING:
                return self._unbroken(value, level)
            case _:
                return lower_cast(value, types.STRING, Mode.ANSI, self.settings)
        return sql(
            "coalesce(list_aggregate({items}, 'string_agg', {separator}), '')",
            items=items,
            separator=self._separator(level),
        )

    def _unbroken(self, text: Sql, level: int) -> Sql:
        """Hive would write such a string as it is, and read back other rows."""
        marks = ("\n", "\r", *self._separators[:level])
        failure = fail(None, "A string holds a newline or a separator, which Hive's text format cannot keep.")
        return case([(infix("OR", (apply("contains", text, mark) for mark in marks)), failure)], text)


def _separator(text: str | None, level: int) -> str:
    """Hive takes a number for a character's code."""
    if not text:
        return chr(level + 1)
    separator = chr(int(text)) if text.isdecimal() and int(text) < 128 else text[0]
    if not separator.isascii():
        raise errors.not_supported("A separator outside ASCII in Hive's text format")
    return separator
