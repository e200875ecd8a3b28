"""Partition values, kept as text apart from the rows: putting them beside rows, and splitting rows by them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from struct import pack

import pyarrow

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.engine.statement import Statement
from tblprops_dbapi.functions.cast_lowering import lower_cast
from tblprops_dbapi.functions.fragments import Sql, apply, case, constant, lambda_, sql
from tblprops_dbapi.partition_names import Values
from tblprops_dbapi.plan.expressions import Mode
from tblprops_dbapi.settings import Settings

# DuckDB goes through the whole of a constant list for each file.
_LONGEST_LIST = 256


def typed_value(text: Sql, data_type: types.DataType, settings: Settings) -> Sql:
    if data_type is types.STRING:
        return text
    return lower_cast(text.typed(types.STRING), data_type, Mode.of(settings), settings)


def value_by_file(texts: Sequence[str | None], data_type: types.DataType, settings: Settings, first: int = 0) -> Sql:
    """A partition column in a scan of several files, given its text for each from the `first` on."""
    if len(set(texts)) == 1:
        return typed_value(constant(texts[0], types.STRING), data_type, settings)
    if len(texts) > _LONGEST_LIST:
        half = len(texts) // 2
        before = value_by_file(texts[:half], data_type, settings, first)
        after = value_by_file(texts[half:], data_type, settings, first + half)
        return case([(Sql(f"(file_index < {first + half})"), before)], after)
    values = constant(texts, types.ArrayType(types.STRING))
    if data_type is not types.STRING:
        values = apply("list_transform", values, lambda_(lambda text: typed_value(text, data_type, settings)))
    return sql("list_extract({values}, CAST(file_index AS BIGINT) + {start})", values=values, start=1 - first)


def repeated(texts: Sequence[str | None], counts: Sequence[int]) -> pyarrow.Array:
    """Each text as many times as its count."""
    indices = b"".join(pack("=i", index) * count for index, count in enumerate(counts))
    positions = pyarrow.Array.from_buffers(pyarrow.int32(), sum(counts), [None, pyarrow.py_buffer(indices)])
    return pyarrow.array(texts, pyarrow.string()).take(positions)


def clustered(statement: Statement, width: int, key_count: int) -> Statement:
    """The statement's rows with each partition's together, and otherwise in their order. The keys come last."""
    keys = ", ".join(f"c{width + position}" for position in range(key_count))
    numbered = f"SELECT *, row_number() OVER () AS position FROM ({statement.sql})"
    return replace(statement, sql=f"SELECT * EXCLUDE (position) FROM ({numbered}) ORDER BY {keys}, position")


def runs(batches: Iterable[pyarrow.RecordBatch], width: int) -> Iterator[tuple[Values, pyarrow.RecordBatch]]:
    """Each stretch of rows that agree in the columns after the first `width`, with those columns split off."""
    import pyarrow.compute as compute

    for batch in filter(len, batches):
        keys, rows = batch.columns[width:], batch.select(range(width))
        ends = {end for key in keys for end in compute.run_end_encode(key).run_ends.to_pylist()}
        for start, end in pairwise(sorted(ends | {0, len(batch)})):
            yield tuple(key[start].as_py() for key in keys), rows.slice(start, end - start)
