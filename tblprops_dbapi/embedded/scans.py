"""Tables as the leaves of plans, and the SQL that reads their rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import pyarrow

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.analyzer.assignment import assign
from tblprops_dbapi.catalog.files import Partition, Segment
from tblprops_dbapi.catalog.formats import equivalent_source, source_of
from tblprops_dbapi.catalog.model import HIVE, Table, TableColumn
from tblprops_dbapi.embedded.changes import conflict
from tblprops_dbapi.embedded.external import is_delta
from tblprops_dbapi.embedded.locations import resolve_location
from tblprops_dbapi.embedded.partition_specs import data_of, name_of
from tblprops_dbapi.embedded.pruning import passing, split_filters, used_columns
from tblprops_dbapi.engine.expressions import column_name
from tblprops_dbapi.engine.files import stored
from tblprops_dbapi.engine.files.copies import SMALL_BYTES, SMALL_ROWS, copies_in
from tblprops_dbapi.engine.files.partitioning import repeated, typed_value, value_by_file
from tblprops_dbapi.engine.lowering import Lowering, renamed
from tblprops_dbapi.functions.fragments import Sql, constant
from tblprops_dbapi.partition_names import DEFAULT_PARTITION, Values
from tblprops_dbapi.plan.expressions import Column, Expression, literal
from tblprops_dbapi.plan.nodes import Plan, Scan

if TYPE_CHECKING:
    from tblprops_dbapi.embedded.session import Session
    from tblprops_dbapi.engine.files.listing import Listing


class Stored(NamedTuple):
    """What a managed table's scan reads: the table, or only `segments` of it."""

    table: Table
    segments: Sequence[Segment] | None = None


class External(NamedTuple):
    """What a scan of the user's files reads. There is a `listing` if the statement has had to list them already."""

    table: Table
    listing: Listing | None = None


class Part(NamedTuple):
    """Some of a scan's rows: the value of each column, and what follows FROM."""

    values: Sequence[Sql]
    source: str

    @property
    def is_as_stored(self) -> bool:
        return bool(self.values) and all(value.text == f"c{position}" for position, value in enumerate(self.values))

    def select(self, scan: Scan) -> str:
        """The source's names c0, c1... may also be those of the scan's columns, but DuckDB prefers the source's."""
        pairs = zip(self.values, scan.output, strict=True)
        items = ", ".join(f"{value.text} AS {column_name(column)}" for value, column in pairs)
        return f"SELECT {items or '1'} FROM {self.source}"


def scan_table(session: Session, table: Table, version: int | None) -> Plan:
    if is_delta(table):
        from tblprops_dbapi.embedded.delta_tables import scan_delta

        return scan_delta(session, table, version)
    if version is not None:
        raise errors.spark_error("UNSUPPORTED_FEATURE.TIME_TRAVEL", "Only Delta tables keep earlier versions.")
    return scan_of(table, Stored(table) if table.location is None else External(table))


def scan_path(session: Session, name: str, path: str, version: int | None, options: Mapping[str, str]) -> Plan:
    """``name.`path` ``, where `name` is a format."""
    from tblprops_dbapi.embedded.file_scans import with_found_columns

    table = Table(0, None, path, (), provider=name, location=resolve_location(session, path), options=options)
    if is_delta(table) or version is not None:
        return scan_table(session, table, version)
    source = with_found_columns(session, table)
    return scan_of(source.table, source)


def scan_of(table: Table, source: Stored | External) -> Scan:
    columns = []
    for column in table.columns:
        seen = types.as_nullable(types.without_lengths(column.type))
        declared = None if seen == column.type else column.type
        columns.append(Column(seen, True, column.name, comment=column.comment, declared=declared))
    return Scan(tuple(columns), table.qualified_name, file_format_of(table), source, table.partition_count)


def file_format_of(table: Table) -> str:
    """A Hive table whose files are Parquet or ORC is read and written as Spark's own tables of that format are."""
    if table.serde is None:
        return source_of(table.provider or "parquet")
    return name if (name := equivalent_source(table.serde)) == "parquet" or name == "orc" else HIVE


def values_of(table: Table, partition: Partition) -> Values:
    """Through Hive's own readers, a STRING partition column has the default partition's name in place of NULL."""
    values = partition.values
    if None not in values or file_format_of(table) != HIVE:
        return values
    pairs = zip(values, table.partition_columns, strict=True)
    return tuple(value or (DEFAULT_PARTITION if column.type is types.STRING else None) for value, column in pairs)


def stored_value(session: Session, text: str | None, column: TableColumn) -> Expression:
    """The value of a column's default, which is kept as SQL text."""
    if text is None:
        return literal(None, types.without_lengths(column.type))
    from tblprops_dbapi.embedded.planning import new_analyzer
    from tblprops_dbapi.sql.parser.expressions import parse_expression

    analyzer = new_analyzer(session)
    value = analyzer.constant(parse_expression(session.tokens(text)))
    return assign(analyzer.binder, analyzer.binder.cast(value, types.without_lengths(column.type)), column)


def batch_schema(table: Table, width: int) -> pyarrow.Schema:
    return stored.schema_of(tuple(column.type for column in table.columns[:width]))


class Reader:
    """Lowers the scans of one statement, and keeps their files from being deleted until it is closed."""

    def __init__(self, session: Session, plan: Plan | None = None) -> None:
        self._plan = plan
        self.session = session
        self.messages: list[errors.Warning] = []
        self._holds_files = False
        self._copies = copies_in(session.engine)
        self._copies.trim()

    def __call__(self, scan: Scan, lowering: Lowering) -> str:
        if isinstance(scan.source, Stored):
            parts = list(self._parts(scan, scan.source, lowering))
            if len(parts) == 1 and parts[0].is_as_stored:
                return renamed(parts[0].source, scan.output)
        else:
            from tblprops_dbapi.embedded import file_scans

            lowering.input_rows = math.inf
            parts = list(file_scans.parts(self, scan, scan.source, lowering))
        parts = parts or [Part([constant(None, column.type) for column in scan.output], "(SELECT 1 WHERE false)")]
        return f"({' UNION ALL '.join(part.select(scan) for part in parts)})"

    def close(self) -> None:
        if self._holds_files:
            self._holds_files = False
            self.session.warehouse.release()

    def needs(self, column: Column) -> bool:
        """DuckDB drops an unused column by itself, but not from what is read or worked out for it beforehand."""
        return self._used is None or column in self._used

    @cached_property
    def _used(self) -> set[Column] | None:
        return None if self._plan is None else used_columns(self._plan)

    def partitions(self, scan: Scan, table: Table) -> list[Partition]:
        """Those of the table's partitions in the catalog that the scan has to read."""
        if not table.partition_count:
            return [Partition("")]
        names = [column.name for column in table.partition_columns]
        leading, filters = split_filters(scan, names, canonical=table.location is None)
        partitions = data_of(self.session, table).partitions(name_of(table, leading))
        if not filters:
            return partitions
        values = [values_of(table, partition) for partition in partitions]
        return [partitions[position] for position in passing(self.session, scan, names, filters, values)]

    def _parts(self, scan: Scan, source: Stored, lowering: Lowering) -> Iterator[Part]:
        if scan.file_column is not None:
            raise errors.not_supported("input_file_name() of a managed table")
        table, transactions = source.table, self.session.catalog.transactions
        if source.segments is not None:
            found = [(Values(), source.segments)]
        else:
            if not transactions.autocommit and not transactions.holds_lock:
                transactions.read_versions.setdefault(table.id, table.version)
            data = data_of(self.session, table)
            found = [(values_of(table, each), data.segments(each.id)) for each in self.partitions(scan, table)]
        alike: dict[tuple[int, bool], list[tuple[Segment, Values]]] = {}
        for values, segments in found:
            for segment in segments:
                alike.setdefault((segment.width, segment.file is None), []).append((segment, values))
        for _, group in sorted(alike.items()):
            yield self._part(scan, table, [segment for segment, _ in group], [key for _, key in group], lowering)

    def _part(self, scan: Scan, table: Table, segments: list[Segment], keys: list[Values], lowering: Lowering) -> Part:
        """Reads segments that have the same columns, and are all files or all batches."""
        settings = self.session.settings
        width, data_width = segments[0].width, len(table.data_columns)
        if width > data_width:
            raise conflict(table, "changed")
        lowering.input_rows += sum(segment.rows for segment in segments)
        varying: dict[str, list[str | None]] = {}
        positions = {column.name: position for position, column in enumerate(table.columns)}
        values = []
        for column in scan.columns:
            position = positions[column.name]
            if position < width:
                values.append(Sql(f"c{position}"))
            elif not self.needs(column):
                values.append(constant(None, column.type))
            elif position < data_width:
                added = table.columns[position]
                values.append(lowering.expression(stored_value(self.session, added.fill, added)))
            else:
                texts = [key[position - data_width] for key in keys]
                if len(set(texts)) > 1:
                    varying[f"c{position}"] = texts
                if segments[0].file is None and f"c{position}" in varying:
                    values.append(typed_value(Sql(f"c{position}"), column.type, settings))
                else:
                    values.append(value_by_file(texts, column.type, settings))
        source = partial(self._source, table, segments, varying)
        copy = None if varying else self._copy_of(table, segments, source)
        return Part(values, copy or source(lowering))

    def _source(
        self, table: Table, segments: list[Segment], varying: Mapping[str, list[str | None]], lowering: Lowering
    ) -> str:
        """Batches get the text of the `varying` partition columns beside their own."""
        warehouse = self.session.warehouse
        if segments[0].file is not None:
            if not self._holds_files:
                warehouse.hold()
                self._holds_files = True
            return stored.read_files(map(warehouse.verified_path, segments))
        schema = batch_schema(table, segments[0].width)
        batches = [stored.decode(warehouse.verified_batch(segment), schema) for segment in segments]
        rows = pyarrow.Table.from_batches(batches, schema).combine_chunks()
        for name, texts in varying.items():
            rows = rows.append_column(name, repeated(texts, [segment.rows for segment in segments]))
        return lowering.register(rows)

    def _copy_of(self, table: Table, segments: list[Segment], source: Callable[[Lowering], str]) -> str | None:
        if sum(each.size for each in segments) > SMALL_BYTES or sum(each.rows for each in segments) > SMALL_ROWS:
            return None
        # A rollback frees ids for other rows.
        key = (
            tuple(column.type for column in table.data_columns),
            tuple((each.id, each.checksum, each.file) for each in segments),
        )
        # Damage is reported whether or not there is a copy.
        for segment in segments:
            (self.session.warehouse.verified_path if segment.file else self.session.warehouse.verified_batch)(segment)
        return self._copies.find(key, source)
