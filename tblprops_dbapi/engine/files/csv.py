"""CSV files, with the quotes and escapes of Spark's parser, which are not quite PyArrow's or DuckDB's."""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import reduce
from itertools import islice, zip_longest
from typing import TYPE_CHECKING, Any

import numpy
import pyarrow

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import STRING, VOID, Field, StructType
from tblprops_dbapi.engine.files import plain_values
from tblprops_dbapi.engine.files.blocks import Block
from tblprops_dbapi.engine.files.formats import DataFile, FileOptions, Request, Rows
from tblprops_dbapi.engine.files.odd_records import Advise, Parse, Parsed
from tblprops_dbapi.engine.files.plain_blocks import delimited_fields, require
from tblprops_dbapi.engine.files.records import Plain, Records
from tblprops_dbapi.engine.statement import Statement
from tblprops_dbapi.functions.formats.csv_reading import CONTROLS_AND_SPACE, token_reader, tokenizer
from tblprops_dbapi.functions.formats.inference import csv_type, merged
from tblprops_dbapi.functions.formats.records import Malformed
from tblprops_dbapi.functions.formats.writing import csv_line
from tblprops_dbapi.functions.fragments import Sql, apply, case, constant, lambda_, sql
from tblprops_dbapi.settings import Settings

if TYPE_CHECKING:
    from tblprops_dbapi.engine.engine import Engine

_USUAL_SEPARATORS = {",": ",", ";": ";", "\t": "\\t", "|": "|"}
_HEAD = 20


class Csv(Records):
    def __init__(self, options: FileOptions, settings: Settings) -> None:
        self.comment = options.take("comment")
        if self.comment and len(self.comment) > 1:
            raise errors.spark_error(None, "The option `comment` is one character.")
        if not options.flag("enforceSchema", True):
            raise errors.not_supported("The option `enforceSchema` set to false")
        super().__init__("csv", options, settings)
        self._has_header = self.options.flag("header")
        self._split = tokenizer(self.options)
        self._quote, self._escape = self.options.character("quote", '"'), self.options.character("escape", "\\")
        s, q, e = map(re.escape, (self.options.separator, self._quote, self._escape))
        inside = rf"(?:{e}[{q}{e}]|{q}{q}|[^{q}])*+"
        blanks = " *" * self.options.flag("ignoreLeadingWhiteSpace")
        closed = rf"(?>{blanks}{q}{inside}{q}.*?{s}|(?!{blanks}{q}).*?{s})*+"
        self._ends_inside_quotes = re.compile(rf"(?s){closed}{blanks}{q}{inside}").fullmatch
        self._doubles_a_quote = re.compile(rf"(?:^|{s}){q}(?:[^{q}{e}]+{q}{q}|{q}{q}(?!{s}|$))").search

    def records(self, file: io.TextIOBase) -> Iterator[str]:
        lines = super().records(file)
        for line in lines:
            if self.spans_lines and self._quote in line and self.is_data(line) and self._ends_inside_quotes(line):
                parts = [line]
                for more in lines:
                    parts.append(more)
                    if self._quote in more and not self._ends_inside_quotes(f"{self._quote} {more}"):
                        break
                line = "\n".join(parts)
            yield line

    def leading_records(self, file: DataFile) -> int:
        if not self._has_header:
            return 0
        with closing(self.records_of(file)) as records:
            return next((count for count, record in enumerate(records, 1) if self.is_data(record)), 0)

    def infer(self, files: Sequence[DataFile], engine: Engine) -> Sequence[Field] | None:
        # Spark starts with the largest file.
        ordered = files if self.spans_lines else sorted(files, key=lambda file: -file.size)
        if (first := next((line for file in ordered for line in self._head(file, 1)), None)) is None:
            return None
        names = self._names(self._split(first))
        if not self.options.flag("inferSchema"):
            return [Field(name, STRING) for name in names]

        # Unless records span lines, Spark tells headers from data by their text alone at this stage.
        goes_by_text = self._has_header and not self.spans_lines

        def widen(guess: StructType, record: str) -> StructType:
            if goes_by_text and record == first:
                return guess
            pairs = zip_longest(guess.fields, self._split(record)[: len(names)])
            return StructType(tuple(self._widened_field(field, token) for field, token in pairs))

        headers = (line for file in files if goes_by_text for line in self._head(file, 1))
        guess = reduce(widen, headers, StructType(tuple(Field(name, VOID) for name in names)))
        guess = self.widened(files, engine, guess, widen)
        return [Field(field.name, STRING if field.type is VOID else field.type) for field in guess.fields]

    def read(self, request: Request) -> Iterator[Rows]:
        if advice := self._misfit(request.files[0]):
            request.messages.append(errors.Warning(advice))
        return super().read(request)

    def plain_block(
        self, block: Block, fields: Sequence[Field], wanted: Sequence[int], *, exhaustive: bool
    ) -> list[pyarrow.Array]:
        options = self.options
        require(not options.flag("ignoreLeadingWhiteSpace") and not options.flag("ignoreTrailingWhiteSpace"))
        if has_quotes := self._quote.encode() in block.text:
            self._require_plain_quotes(block)
        nulls, quote = ["", options.get("nullValue")], self._quote if has_quotes else None
        texts = delimited_fields(block, len(fields), wanted, options.separator, nulls, quote)
        # Only here could a comment or a blank line pass for a row.
        if self.comment or len(fields) == 1 or options.separator <= " ":
            codes = block.first_codes
            if (suspects := (codes <= ord(" ")) | (codes == (self.comment or " ").encode()[0])).any():
                require(all(map(self.is_data, block.lines.filter(pyarrow.array(suspects)).to_pylist())))
        return [self.spellings.convert(text, fields[at].type) for text, at in zip(texts, wanted, strict=True)]

    def _require_plain_quotes(self, block: Block) -> None:
        """Quotes only enclose whole fields, which have no escapes but perhaps doubled quotes."""
        doubles = self._escape == self._quote
        marks = (self.options.separator + "\n" + self._quote * doubles).encode()
        require(self._quote.isascii() and (doubles or self._escape.encode() not in block.text))
        quotes = block.positions(self._quote.encode())
        opening, closing = quotes[::2], quotes[1::2]
        require(len(opening) == len(closing))
        is_mark = numpy.isin(numpy.arange(256), list(marks))
        require(is_mark[block.codes[opening - 1]].all() and is_mark[block.codes[closing + 1]].all())
        # By default an empty value is NULL whether or not it has quotes.
        if self.options.get("nullValue") or self.options.get("emptyValue"):
            require((closing - opening > 1).all())

    def plain(self, fields: Sequence[Field], wanted: Sequence[int], *, exhaustive: bool) -> Plain:
        null = self.options.get("nullValue")
        template = "nullif(nullif(parts[{at}], ''), {null})" if null else "nullif(parts[{at}], '')"
        texts = [sql(template, at=position + 1, null=null) for position in wanted]
        return Plain(
            self._tokens(Sql("line")),
            texts,
            lambda text, target: plain_values.from_text(text, target, self.options),
            Sql(f"len(parts) = {len(fields)}" if wanted else "true"),
        )

    def parser(self, fields: Sequence[Field], wanted: Sequence[int], advise: Advise) -> Parse:
        readers = [(position, token_reader(fields[position].type, self.options)) for position in wanted]
        null = self.options.get("nullValue")
        # Spark counts a line's fields only when it has to split off all of them.
        counts_fields = len(wanted) == len(fields)

        def parse(record: str) -> Iterable[Parsed]:
            if self._quote in record:
                if not self.spans_lines and self._ends_inside_quotes(record):
                    advise(
                        "A line ends inside quotes. If quoted values hold newlines, set the option `multiLine` to true."
                    )
                if self._escape != self._quote and self._doubles_a_quote(record):
                    advise(f"If a doubled quote in a value stands for one, set the option `escape` to '{self._quote}'.")
            tokens, fault = self._split(record), None
            values: list[Any] = []
            for position, read in readers:
                token = tokens[position] if position < len(tokens) else None
                try:
                    values.append(None if token is None or token == null else read(token))
                except Malformed:
                    values.append(None)
                    fault = f"{token!r:.40} is no {fields[position].type.sql} for `{fields[position].name}`"
            if fault is None and len(tokens) != len(fields):
                return [Parsed(values, f"it has {len(tokens)} fields, not {len(fields)}", counts_fields)]
            return [Parsed(values, fault)]

        return parse

    def line_of(self, fields: Sequence[Field], values: Sequence[Sql]) -> Sql:
        if self.comment not in (None, "", "#"):
            raise errors.not_supported("Writing CSV with the option `comment`")
        return csv_line(values, self.options)

    def heading(self, fields: Sequence[Field], engine: Engine) -> str | None:
        if not self._has_header:
            return None
        line = csv_line([constant(field.name, STRING) for field in fields], self.options)
        return str(engine.fetch(Statement(f"SELECT {line.text}")).column(0)[0].as_py())

    def _tokens(self, line: Sql) -> Sql:
        """The fields of a line whose quotes, if it has any, only enclose whole fields and hold no escapes."""
        separator, quote, flag = self.options.separator, self._quote, self.options.flag
        tokens = apply("string_split", line, separator)
        trims = {"ltrim": flag("ignoreLeadingWhiteSpace"), "rtrim": flag("ignoreTrailingWhiteSpace")}
        for trim in (name for name, is_on in trims.items() if is_on):
            tokens = apply(
                "list_transform", tokens, lambda_(lambda token, trim=trim: apply(trim, token, CONTROLS_AND_SPACE))
            )
        branches = [(sql("NOT contains({line}, {quote})", line=line, quote=quote), tokens)]
        if len(separator) == 1 and not any(trims.values()):
            s, q, e = (f"\\x{{{ord(character):x}}}" for character in (separator, quote, self._escape))
            # By default an empty value is NULL whether or not it has quotes.
            length = "+" if self.options.get("nullValue") or self.options.get("emptyValue") else "*"
            simple, quoted = (f"({q}[^{q}{e}{also}]{length}{q}|[^{q}{s}]*)" for also in (s, ""))
            found = apply("regexp_extract_all", apply("concat", line, separator), quoted + s, 1)
            branches += [
                (
                    apply("regexp_full_match", line, f"{simple}(?:{s}{simple})*"),
                    apply("string_split", apply("replace", line, quote, ""), separator),
                ),
                (
                    apply("regexp_full_match", line, f"{quoted}(?:{s}{quoted})*"),
                    apply("list_transform", found, lambda_(lambda token: apply("trim", token, quote))),
                ),
            ]
        return case(branches)

    def _widened_field(self, field: Field, token: str | None) -> Field:
        if field.type is STRING:
            return field
        return Field(field.name, merged(field.type, csv_type(token, self.options)))

    def _names(self, tokens: list[str | None]) -> list[str]:
        counts, null = Counter(token.lower() for token in tokens if token), self.options.get("nullValue")
        return [
            f"_c{position}"
            if not self._has_header or not token or token == null
            else token + str(position) * (counts[token.lower()] > 1)
            for position, token in enumerate(tokens)
        ]

    def _head(self, file: DataFile, count: int) -> list[str]:
        with closing(self.records_of(file)) as records:
            return list(islice(filter(self.is_data, records), count))

    def _misfit(self, file: DataFile) -> str | None:
        """What the file's first lines say is wrong with the options."""
        if not (head := self._head(file, _HEAD)):
            return None
        if "\0" in head[0]:
            return f"{file.path} has NUL characters. If it is UTF-16, set the option `encoding`."
        first, *rest = map(self._split, head)
        for separator, spelled in _USUAL_SEPARATORS.items():
            is_everywhere = all(separator in line for line in head) and separator not in self.options.separator
            if len(first) == 1 and is_everywhere and separator in (first[0] or ""):
                return f"{file.path} seems to have '{spelled}' between its fields. If so, set the option `sep` to that."
        is_spaced = len(first) > 1 and all((token or "").startswith(" ") for token in first[1:])
        if is_spaced and not self.options.get("ignoreLeadingWhiteSpace"):
            return f"{file.path} has a space before its fields. To drop it, set the option `ignoreLeadingWhiteSpace`."
        filled = [sum(token is not None for token in tokens) for tokens in (first, *rest)]
        is_narrow = len(first) < max(map(len, rest), default=0) or self._has_header
        if filled[0] == 1 and is_narrow and max(filled) > 1 + (len(first) > 1):
            return (
                f"{file.path} seems to start with a title, which is taken for its first row. Remove it, or start it"
                " with # and set the option `comment` to '#'."
            )
        return None
