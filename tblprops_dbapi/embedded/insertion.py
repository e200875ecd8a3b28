"""Turns an INSERT into the plan of the rows to write, and says what they replace."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.analyzer import assignment
from tblprops_dbapi.catalog import formats
from tblprops_dbapi.catalog.files import Partition
from tblprops_dbapi.catalog.model import HIVE, Table, TableColumn
from tblprops_dbapi.embedded import partition_specs as specs
from tblprops_dbapi.embedded.locations import resolve_location
from tblprops_dbapi.embedded.planning import new_analyzer
from tblprops_dbapi.embedded.scans import External, file_format_of, scan_of, stored_value
from tblprops_dbapi.embedded.targets import require_changeable, require_distinct, require_table
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.casts import convert_literal
from tblprops_dbapi.functions.temporal.clocks import is_fixed
from tblprops_dbapi.partition_names import Values
from tblprops_dbapi.plan.expressions import Column, Expression, Literal, alias
from tblprops_dbapi.plan.nodes import LocalRelation, Plan, Project, Scan, walk_plan
from tblprops_dbapi.sql.ast.partitions import LoadData
from tblprops_dbapi.sql.ast.writes import Insert, InsertDirectory

if TYPE_CHECKING:
    from tblprops_dbapi.embedded.session import Session

_OVERWRITE_MODE = "partitionOverwriteMode"


class Write(NamedTuple):
    """`plan` gives the data columns, then the text of each partition column after those that `static` fixes.

    An overwrite replaces every partition that starts with `static`, or when `dynamic` only those that get rows.
    """

    table: Table
    plan: Plan
    static: Values = ()
    overwrite: bool = False
    dynamic: bool = False
    if_not_exists: bool = False
    reads_table: bool = False

    @property
    def key_count(self) -> int:
        return self.table.partition_count - len(self.static)


class Target:
    """The table of an INSERT. The query may fill `columns`, and does fill `listed`, in that order."""

    def __init__(self, session: Session, statement: Insert) -> None:
        self._session = session
        self._statement = statement
        try:
            self.table = table = require_changeable(session, statement.table)
        except errors.Error as error:
            raise error.at(session.statement_text, statement.offset) from None
        if table.is_view and table.location is None:
            require_table(session, statement.table)
        self.static = self._static_values() if statement.partition else ()
        self.columns = table.data_columns + table.partition_columns[len(self.static) :]
        self.listed = self._listed_columns() if statement.columns else self.columns

    def default_at(self, position: int) -> Expression:
        if position >= len(self.listed):
            raise errors.unresolved_column("DEFAULT", ())
        return self._default(self.listed[position])

    def write(self, binder: Binder, plan: Plan) -> Write:
        names = [column.name for column in plan.output]
        constants = list(zip(*plan.rows, strict=True)) if isinstance(plan, LocalRelation) else None
        if constants and (write := self.constant_write(binder, names, constants)):
            return write
        values = [
            self._default(column) if source is None else self._assign(binder, plan.output[source], column)
            for column, source in zip(self.columns, self._sources(names), strict=True)
        ]
        scans = (node for node in walk_plan(plan) if isinstance(node, Scan))
        reads_table = any(_same_rows(scan.source.table, self.table) for scan in scans)
        return self._described(projected(plan, with_text_keys(binder, self.table, values)), reads_table)

    def constant_write(self, binder: Binder, names: list[str], given: Sequence[Sequence[Expression]]) -> Write | None:
        """The write of these columns of constants, if they can all be converted without the engine."""
        stored: list[list[Literal]] = []
        for column, source in zip(self.columns, self._sources(names), strict=True):
            cells = [self._default(column)] * len(given[0]) if source is None else given[source]
            values = self._assign_constants(binder, cells, column)
            if len(stored) >= len(self.table.data_columns):
                values = (_key_text(binder, value) for value in values)
            stored.append(list(takewhile(lambda value: isinstance(value, Literal), values)))
            if len(stored[-1]) < len(cells):
                return None
        output = (Column(cells[0].type, True, f"col{position}") for position, cells in enumerate(stored, 1))
        return self._described(LocalRelation(tuple(output), tuple(zip(*stored, strict=True))), reads_table=False)

    def _assign(self, binder: Binder, value: Expression, column: TableColumn) -> Expression:
        return assignment.assign(binder, value, column, by_name=self._statement.by_name)

    def _assign_constants(self, binder: Binder, cells: Sequence[Expression], column: TableColumn) -> Iterator[Any]:
        """Whether a type may go into the column is checked once, which leaves most cells only to be converted."""
        checked: set[types.DataType] = set()
        for cell in cells:
            if cell.type == column.type:
                yield cell
            elif cell.type in checked and isinstance(cell, Literal) and (same := convert_literal(cell, column.type)):
                yield same
            else:
                checked.add(cell.type)
                yield self._assign(binder, cell, column)

    def _described(self, plan: Plan, reads_table: bool) -> Write:
        statement, table, settings = self._statement, self.table, self._session.settings
        has_keys = len(self.static) < table.partition_count
        is_hive_writer = file_format_of(table) == HIVE
        is_strict = settings.get("hive.exec.dynamic.partition.mode", "strict").lower() == "strict"
        if is_hive_writer and has_keys and not self.static and is_strict:
            message = "Give one partition column a value, or SET hive.exec.dynamic.partition.mode=nonstrict."
            raise errors.spark_error(None, message)
        dynamic = statement.overwrite and has_keys and self._overwrite_mode() == "dynamic"
        if statement.overwrite and reads_table and not dynamic and not is_hive_writer:
            message = f"INSERT OVERWRITE cannot replace {specs.label(table)} while it reads it."
            raise errors.spark_error("UNSUPPORTED_OVERWRITE.TABLE", message)
        return Write(table, plan, self.static, statement.overwrite, dynamic, statement.if_not_exists, reads_table)

    def _overwrite_mode(self) -> str:
        if self.table.serde is not None:
            return "dynamic"
        options = {key.lower(): value for key, value in self.table.options.items()}
        default = self._session.settings.get(f"spark.sql.sources.{_OVERWRITE_MODE}", "static")
        mode = options.get(_OVERWRITE_MODE.lower(), default).strip().lower()
        if mode not in ("static", "dynamic"):
            raise errors.spark_error(None, f"{_OVERWRITE_MODE} must be static or dynamic.")
        return mode

    def _static_values(self) -> Values:
        texts = specs.resolve_spec(self._session, self.table, self._statement.partition)
        if len(self._statement.partition) < self.table.partition_count:
            raise specs.incomplete_spec(self.table)
        if len(leading := specs.leading_values(texts)) < len(texts):
            raise errors.spark_error(None, "A partition column with a value cannot come after one without.")
        return leading

    def _listed_columns(self) -> tuple[TableColumn, ...]:
        known = {column.name.lower(): column for column in self.table.columns}
        listed: dict[str, TableColumn] = {}
        for name in self._statement.columns:
            if name.lower() in listed:
                raise errors.column_already_exists(name)
            if name.lower() not in known:
                raise errors.unresolved_column(name, (column.name for column in self.table.columns))
            listed[name.lower()] = known[name.lower()]
        return tuple(listed.values())

    def _sources(self, names: list[str]) -> Sequence[int | None]:
        """For each of `columns`, the position of the query's value for it."""
        wanted = [column.name for column in self.columns]
        if self._statement.columns:
            listed = [column.name for column in self.listed]
            if len(names) != len(listed):
                raise assignment.wrong_column_count(len(names), listed)
            names = listed
        is_by_name = self._statement.by_name or self._statement.columns
        if len(names) > len(wanted) or (len(names) < len(wanted) and not is_by_name):
            raise assignment.wrong_column_count(len(names), wanted, has_static=bool(self.static))
        return assignment.match_names(names, wanted) if is_by_name else range(len(names))

    def _default(self, column: TableColumn) -> Expression:
        return stored_value(self._session, column.default, column)


def plan_insert(session: Session, statement: Insert) -> Write:
    target, analyzer = Target(session, statement), new_analyzer(session)
    return target.write(analyzer.binder, analyzer.query(statement.query, default_of=target.default_at))


def plan_directory(session: Session, statement: InsertDirectory) -> Write:
    analyzer = new_analyzer(session)
    plan = analyzer.query(statement.query)
    serde = formats.hive_format(statement.format) if statement.is_hive else None
    provider = HIVE if serde else statement.format
    if serde is None:
        formats.require_source(provider)
    columns = tuple(TableColumn(number, out.name, out.type) for number, out in enumerate(plan.output))
    location = resolve_location(session, statement.path)
    table = Table(0, None, location, columns, 0, 0, provider, location, dict(statement.options), serde=serde)
    if file_format_of(table) not in (HIVE, "csv"):
        require_distinct(column.name for column in columns)
    if file_format_of(table) != HIVE:
        formats.require_storable_types(file_format_of(table), columns)
    return Write(table, projected(plan, plan.output), overwrite=True)


def plan_load(session: Session, statement: LoadData) -> Write:
    from tblprops_dbapi.embedded.file_scans import access_to, discover

    table = require_table(session, statement.table)
    if table.serde is None:
        raise errors.spark_error(None, f"LOAD DATA needs a Hive table, and {specs.label(table)} has USING.")
    is_partitioned = statement.partition or table.partition_count
    partition = Partition(specs.whole_name(session, table, statement.partition) if is_partitioned else "")
    path = resolve_location(session, statement.path)
    files = replace(table, schema=None, columns=table.data_columns, partition_count=0, location=path)
    try:
        listing = discover(session, files, access_to(session, files)[1])
    except errors.Error as error:
        if error.condition != "PATH_NOT_FOUND":
            raise
        raise errors.spark_error("LOAD_DATA_PATH_NOT_EXISTS", error.message) from None
    scan, binder = scan_of(files, External(files, listing)), new_analyzer(session).binder
    values = [assignment.assign(binder, *pair) for pair in zip(scan.output, files.columns, strict=True)]
    return Write(table, projected(scan, values), partition.values, statement.overwrite)


def _same_rows(read: Table, written: Table) -> bool:
    return read.id == written.id if written.location is None else read.location == written.location


def with_text_keys(binder: Binder, table: Table, values: Sequence[Expression]) -> list[Expression]:
    width = len(table.columns) - table.partition_count
    return [*values[:width], *(_key_text(binder, key) for key in values[width:])]


def _key_text(binder: Binder, key: Expression) -> Expression:
    if key.type is types.TIMESTAMP and not is_fixed(binder.settings.zone):
        return binder.call("partition_text", key)
    return binder.cast(key, types.STRING)


def projected(plan: Plan, values: Sequence[Expression]) -> Plan:
    return Project(plan, tuple(alias(value, f"col{position}") for position, value in enumerate(values, 1)))
