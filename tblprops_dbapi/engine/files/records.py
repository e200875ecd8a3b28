"""What CSV and JSON files share. Three readers give Spark's values, each for what the one before cannot be sure of.

PyArrow reads a block that has nothing odd in it. In any other, DuckDB reads the plain records, and Python the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cache, partial, reduce
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import pyarrow

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import DataType, Field, StructType
from tblprops_dbapi.engine.files.blocks import Block
from tblprops_dbapi.engine.files.formats import DataFile, FileOptions, Request, Rows
from tblprops_dbapi.engine.files.lines import Lines
from tblprops_dbapi.engine.files.odd_records import Advise, OddRecords, Parse
from tblprops_dbapi.engine.files.parallel import in_parallel
from tblprops_dbapi.engine.files.plain_blocks import Spellings
from tblprops_dbapi.engine.files.plain_values import all_read, names_numbers
from tblprops_dbapi.engine.statement import Statement
from tblprops_dbapi.functions.formats.csv_reading import CONTROLS_AND_SPACE
from tblprops_dbapi.functions.formats.options import Options
from tblprops_dbapi.functions.formats.records import PATTERN_OPTIONS
from tblprops_dbapi.functions.fragments import Sql, constant
from tblprops_dbapi.settings import Settings

if TYPE_CHECKING:
    from tblprops_dbapi.engine.engine import Engine

_MODES = {mode.lower(): mode for mode in ("PERMISSIVE", "DROPMALFORMED", "FAILFAST")}
_SAMPLE = 200


class Plain(NamedTuple):
    """How DuckDB reads `line`: into `parts`, NULL for an odd line, then each column's text, and its value from that."""

    parts: Sql
    texts: Sequence[Sql]
    convert: Callable[[Sql, DataType], Sql]
    is_whole: Sql


class Records(Lines):
    comment: str | None = None

    def __init__(self, name: str, options: FileOptions, settings: Settings) -> None:
        super().__init__(options, settings, f".{name}")
        self.spans_lines = options.flag("multiLine")
        self.mode = options.choice(_MODES, "permissive", "mode")
        if options.take("samplingRatio") not in (None, "1", "1.0"):
            raise errors.not_supported("A `samplingRatio` other than 1")
        self.options = Options(name, options.rest().items(), settings)
        special = {target for target, option in PATTERN_OPTIONS.items() if self.options.get(option)}
        if names_numbers(self.options):
            special |= {types.FLOAT, types.DOUBLE}
        self.spellings = Spellings(self.options.zone_name == "UTC", frozenset(special))

    def plain_block(
        self, block: Block, fields: Sequence[Field], wanted: Sequence[int], *, exhaustive: bool
    ) -> list[pyarrow.Array]:
        """The wanted columns, with a row for each record. Raises ValueError if anything is odd."""
        raise NotImplementedError

    def plain(self, fields: Sequence[Field], wanted: Sequence[int], *, exhaustive: bool) -> Plain:
        raise NotImplementedError

    def parser(self, fields: Sequence[Field], wanted: Sequence[int], advise: Advise) -> Parse:
        raise NotImplementedError

    def is_data(self, record: str) -> bool:
        return bool(record.strip(CONTROLS_AND_SPACE)) and not (self.comment and record.startswith(self.comment))

    def read(self, request: Request) -> Iterator[Rows]:
        names = [field.name for field in request.fields]
        corrupt = names.index(self.options.corrupt_column) if self.options.corrupt_column in names else None
        if corrupt is not None and request.fields[corrupt].type is not types.STRING:
            raise errors.spark_error("INVALID_CORRUPT_RECORD_TYPE", f"`{names[corrupt]}` must be a STRING.")
        if list(request.wanted) == [corrupt]:
            message = (
                f"A query cannot use `{names[request.wanted[0]]}` alone. If a record spans lines, set `multiLine`."
            )
            raise errors.spark_error("UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN", message)
        stored = [position for position in range(len(names)) if position != corrupt]
        fields = [request.fields[position] for position in stored]
        needed = set(request.wanted)
        wanted = [index for index, position in enumerate(stored) if position in needed]
        columns = {stored[at]: fields[at].type for at in wanted}
        columns |= {corrupt: types.STRING} if corrupt in needed else {}
        odd = OddRecords(self.mode, request, list(columns.values()), partial(self.parser, fields, wanted))
        query = cache(lambda: self._query(fields, wanted, exhaustive=False))

        def read(block: Block) -> Sequence[pyarrow.Array]:
            with suppress(ValueError):
                values = self.plain_block(block, fields, wanted, exhaustive=False)
                corrupt_texts = [pyarrow.nulls(block.count, pyarrow.string())] * (corrupt in needed)
                return [*values, *corrupt_texts, block.file_indices(block.count)]
            table = request.engine.fetch(Statement(query(), {"block": block.as_table()}))
            return odd.completed(table)

        yield self.scan(request, columns, read)

    def widened(
        self,
        files: Sequence[DataFile],
        engine: Engine,
        guess: StructType,
        widen: Callable[[StructType, str], StructType],
    ) -> StructType:
        """The guess, widened by every record. Python sees only those that are not plainly of the types so far."""
        with closing(self.records_of(files[0])) as records:
            sample = list(islice(records, self.leading_records(files[0]), _SAMPLE))
        guess = reduce(widen, filter(self.is_data, sample), guess)

        def odd_records(block: Block) -> tuple[Block, StructType, list[str]]:
            tried = guess
            # A decimal would be rounded to fit, which says nothing of its type.
            fields = [Field(each.name, types.VOID) if _has_decimal(each.type) else each for each in tried.fields]
            with suppress(ValueError):
                self.plain_block(block, fields, range(len(fields)), exhaustive=True)
                return block, tried, []
            query = f"SELECT odd FROM ({self._query(fields, range(len(fields)), exhaustive=True)}) WHERE odd NOT NULL"
            return block, tried, engine.fetch(Statement(query, {"block": block.as_table()})).column(0).to_pylist()

        for block, tried, odd in in_parallel(odd_records, self.blocks_of(files)):
            guess = reduce(widen, odd[:_SAMPLE], guess)
            # A few records usually teach what made all the others odd.
            rest = odd_records(block)[2] if guess != tried and len(odd) > 10 * _SAMPLE else odd[_SAMPLE:]
            guess = reduce(widen, rest, guess)
        return guess

    def _query(self, fields: Sequence[Field], wanted: Sequence[int], *, exhaustive: bool) -> str:
        """For each data record of `block`: its wanted values, `file_index`, and if it is `odd`, its text."""
        plain = self.plain(fields, wanted, exhaustive=exhaustive)
        texts, values = ([Sql(f"{letter}{n}") for n in range(len(wanted))] for letter in "tv")
        split = "".join(f", {text.text} AS t{n}" for n, text in enumerate(plain.texts))
        converted = "".join(f", {plain.convert(texts[n], fields[at].type).text} AS v{n}" for n, at in enumerate(wanted))
        is_data = r"CASE WHEN line >= '!' THEN true ELSE regexp_matches(line, '[^\x00- ]') END"
        if self.comment:
            is_data += f" AND NOT prefix(line, {constant(self.comment, types.STRING).text})"
        source = f"(SELECT line, file_index, {plain.parts.text} AS parts FROM block WHERE {is_data})"
        source = f"(SELECT line, file_index, {plain.is_whole.text} AS whole{split} FROM {source})"
        odd = f"CASE WHEN whole AND {all_read(texts, values).text} THEN NULL ELSE line END AS odd"
        items = ", ".join((*(value.text for value in values), "file_index", odd))
        return f"SELECT {items} FROM (SELECT *{converted} FROM {source})"


def _has_decimal(data_type: DataType) -> bool:
    return any(isinstance(part, types.DecimalType) for part in types.walk_type(data_type))
