"""ANALYZE. The figures are for DESCRIBE to show: the engine plans from the files' own."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.catalog.files import Partition
from tblprops_dbapi.catalog.model import COLUMN_FIGURES, Table, TableColumn, find_named
from tblprops_dbapi.embedded import partition_specs as specs
from tblprops_dbapi.embedded.changes import current_table
from tblprops_dbapi.embedded.commands import command
from tblprops_dbapi.embedded.targets import column_not_found, require_table
from tblprops_dbapi.quoting import quote_name
from tblprops_dbapi.result import Result
from tblprops_dbapi.sql.ast.statistics import AnalyzeTable, AnalyzeTables

if TYPE_CHECKING:
    from tblprops_dbapi.embedded.session import Session

# DuckDB takes time and memory in the square of the number of DISTINCT aggregates in one query.
_COLUMNS_IN_A_QUERY = 40
_FIXED_SIZES: dict[types.DataType, int] = {
    types.BOOLEAN: 1,
    types.TINYINT: 1,
    types.SMALLINT: 2,
    types.INT: 4,
    types.FLOAT: 4,
    types.DATE: 4,
}
# What Spark takes a value's size to be when there is none to measure.
_DEFAULT_SIZES: dict[types.DataType, int] = {types.STRING: 20, types.BINARY: 100}


@command(AnalyzeTable)
def analyze_table(statement: AnalyzeTable, session: Session) -> Result:
    with session.warehouse.reading():
        table = session.table(statement.table)
        if table.is_view:
            if table.is_temporary or statement.partition or statement.columns is not None:
                require_table(session, statement.table)
        elif statement.columns is None and (spec := statement.partition):
            _analyze_partitions(session, table, specs.resolve_spec(session, table, spec), statement.no_scan)
        else:
            _analyze(session, table, statement.no_scan, statement.columns)
    return Result()


@command(AnalyzeTables, "write")
def analyze_tables(statement: AnalyzeTables, session: Session) -> Result:
    schema = session.schema(session.schema_name(statement.schema)).name
    for name in session.catalog.table_names(schema):
        if (table := session.table((schema, name), temporary=False)).view is None:
            _analyze(session, table, statement.no_scan, None)
    return Result()


def _analyze(session: Session, table: Table, no_scan: bool, names: Sequence[str] | None) -> None:
    partitions = specs.data_of(session, table).partitions() if table.partition_count else [Partition("")]
    measured = [_measure(session, table, partition, no_scan) for partition in partitions]
    statistics: dict[str, Any] = {key: sum(each[key] for each in measured) for key in ("bytes", "rows")[: 2 - no_scan]}
    if table.statistics.get("bytes") == statistics["bytes"]:
        statistics = {**table.statistics, **statistics}
    if names is not None:
        columns = [_column(table, name) for name in names] or table.columns
        statistics["columns"] = dict(statistics.get("columns", {}))
        for start in range(0, len(columns), _COLUMNS_IN_A_QUERY):
            statistics["columns"] |= _column_figures(session, table, columns[start : start + _COLUMNS_IN_A_QUERY])
    with session.catalog.write():
        session.catalog.update_table(current_table(session, table, unchanged=True), statistics=statistics)


def _analyze_partitions(session: Session, table: Table, texts: dict[int, str | None], no_scan: bool) -> None:
    if len(specs.leading_values(texts)) < len(texts):
        raise errors.spark_error(None, "A partition column with a value cannot come after one without.")
    partitions = specs.matching_partitions(session, table, texts)
    if texts and not partitions:
        raise specs.partition_not_found(table, texts)
    measured = [(partition, _measure(session, table, partition, no_scan)) for partition in partitions]
    with session.catalog.write():
        data = specs.data_of(session, current_table(session, table, unchanged=True))
        for partition, statistics in measured:
            data.set_statistics(partition, statistics)


def _measure(session: Session, table: Table, partition: Partition, no_scan: bool) -> dict[str, int]:
    if table.location is not None:
        return _measure_files(session, table, partition, no_scan)
    segments = specs.data_of(session, table).segments(partition.id)
    size = {"bytes": sum(segment.size for segment in segments)}
    return size if no_scan else size | {"rows": sum(segment.rows for segment in segments)}


def _measure_files(session: Session, table: Table, partition: Partition, no_scan: bool) -> dict[str, int]:
    from tblprops_dbapi.embedded import file_scans
    from tblprops_dbapi.embedded.scans import External, Reader, scan_of
    from tblprops_dbapi.engine.files.listing import Listing
    from tblprops_dbapi.engine.lowering import lower_plan

    lister = file_scans.access_to(session, table)[1]
    if table.partition_count:
        names = tuple(column.name for column in table.partition_columns)
        listing = Listing(file_scans.partition_files(table, partition, lister), names)
    else:
        listing = file_scans.discover(session, table, lister)
    size = {"bytes": sum(file.size for file in listing.files)}
    if no_scan:
        return size
    reader = Reader(session)
    rows = lower_plan(replace(scan_of(table, External(table, listing)), columns=(), partition_count=0), reader)
    return size | {"rows": session.engine.fetch(replace(rows, sql=f"SELECT count(*) FROM ({rows.sql})"))[0][0].as_py()}


def _column(table: Table, name: str) -> TableColumn:
    if (column := find_named(table.columns, name)) is None:
        raise column_not_found(table, (name,))
    return column


def _column_figures(session: Session, table: Table, columns: Sequence[TableColumn]) -> dict[str, dict[str, str | None]]:
    from tblprops_dbapi.embedded.commands import run

    items = ", ".join(f"CAST({figure} AS STRING)" for column in columns for figure in _figures_of(column))
    with closing(run(session.parse(f"SELECT {items} FROM {specs.label(table)}"), session)) as result:
        values = iter(next(result.rows))
    return {column.name: dict(zip(COLUMN_FIGURES, values, strict=False)) for column in columns}


def _figures_of(column: TableColumn) -> tuple[str, ...]:
    """The SQL for each of COLUMN_FIGURES."""
    name, data_type = quote_name(column.name), types.without_lengths(column.type)
    if not (types.is_numeric(data_type) or types.is_timestamp(data_type) or data_type in _FIXED_SIZES | _DEFAULT_SIZES):
        message = f"Statistics cannot be computed for the {data_type.sql} column {name}."
        raise errors.spark_error("UNSUPPORTED_FEATURE.ANALYZE_UNSUPPORTED_COLUMN_TYPE", message)
    counts = f"count(*) - count({name})", "NULL" if data_type is types.BINARY else f"count(DISTINCT {name})"
    if default := _DEFAULT_SIZES.get(data_type):
        lengths = f"ceil(avg(length({name})))", f"max(length({name}))"
        return "NULL", "NULL", *counts, *(f"coalesce({length}, {default})" for length in lengths)
    size = str(_FIXED_SIZES.get(data_type, 16 if getattr(data_type, "precision", 0) > 18 else 8))
    # DESCRIBE shows an instant in its own session's zone.
    value = f"unix_micros({name})" if data_type is types.TIMESTAMP else name
    return f"min({value})", f"max({value})", *counts, size, size
