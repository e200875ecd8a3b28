"""The two forms of a managed table's rows: Parquet files and Arrow batches, both in the engine's layout."""

from __future__ import annotations

import glob
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import pyarrow

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.arrow_values import engine_type
from tblprops_dbapi.engine.statement import Statement
from tblprops_dbapi.functions.fragments import constant, joined


@lru_cache(maxsize=256)
def schema_of(column_types: tuple[types.DataType, ...]) -> pyarrow.Schema:
    return pyarrow.schema([(f"c{position}", engine_type(column)) for position, column in enumerate(column_types)])


def encode(batches: Sequence[pyarrow.RecordBatch], schema: pyarrow.Schema) -> bytes:
    """The rows as one Arrow message. It does not carry its schema, so it must have exactly the table's."""
    batch = batches[0]
    if len(batches) > 1 or batch.schema != schema:
        table = pyarrow.Table.from_batches(batches)
        (batch,) = (table if table.schema == schema else table.cast(schema)).combine_chunks().to_batches()
    return bytes(batch.serialize().to_pybytes())


def decode(message: bytes, schema: pyarrow.Schema) -> pyarrow.RecordBatch:
    return pyarrow.ipc.read_record_batch(pyarrow.py_buffer(message), schema)


def select_all(table: pyarrow.Table) -> Statement:
    return Statement("SELECT * FROM batches", {"batches": table})


def copy_to(statement: Statement, path: str, options: str = "FORMAT parquet") -> Statement:
    """A statement that writes the rows to `path`, and returns their number."""
    target = constant(path, types.STRING).text
    return replace(statement, sql=f"COPY ({statement.sql}) TO {target} ({options}, USE_TMP_FILE false)")


def path_list(paths: Iterable[str]) -> str:
    """DuckDB takes every path for a pattern."""
    return f"[{joined(map(glob.escape, paths)).text}]"


def read_files(paths: Iterable[str]) -> str:
    return f"read_parquet({path_list(paths)}, hive_partitioning = false)"
