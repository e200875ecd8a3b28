"""ALTER TABLE and COMMENT ON, for columns, comments and storage."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.catalog import formats
from tblprops_dbapi.catalog.model import Table, TableColumn, find_path
from tblprops_dbapi.catalog.properties import CLUSTERING
from tblprops_dbapi.embedded import table_layout as layout
from tblprops_dbapi.embedded.commands import command
from tblprops_dbapi.embedded.session import Session
from tblprops_dbapi.embedded.table_properties import alter_table, change_properties
from tblprops_dbapi.embedded.targets import require_distinct, require_table
from tblprops_dbapi.result import Result
from tblprops_dbapi.sql.ast import Name
from tblprops_dbapi.sql.ast import alterations as ast
from tblprops_dbapi.sql.ast.tables import Default
from tblprops_dbapi.sql.parser.clauses import table_operation_refused

# The formats whose columns Spark tells Hive's catalog about.
_HIVE_SOURCES = ("hive", "parquet", "orc")


@command(ast.AddColumns, "write")
def add_columns(statement: ast.AddColumns, session: Session) -> Result:
    table = require_table(session, statement.table)
    provider = table.provider or ""
    _require_positions(statement, table)
    if any(column.not_null for column in statement.columns):
        raise errors.spark_error(None, "A new column cannot be NOT NULL: the rows that are there have no value for it.")
    if formats.source_of(provider) == "text":
        raise errors.spark_error(None, "A text table takes no more columns.")
    defined = [layout.defined_column(session, column, provider) for column in statement.columns]
    added = layout.stored_columns(defined, first_id=max(column.id for column in table.columns) + 1, keep_not_null=False)
    require_distinct(column.name for column in (*table.columns, *added))
    is_hives = formats.source_of(provider) in _HIVE_SOURCES and all(map(_has_hive_type, table.columns))
    if is_hives and not all(map(_has_hive_type, added)):
        raise errors.spark_error(None, "Hive's catalog cannot add an interval or a VOID to a table that has neither.")
    alter_table(session, table, columns=(*table.data_columns, *added, *table.partition_columns))
    notice = errors.Warning("As in Spark, FIRST and AFTER have no effect: new columns follow the last data column.")
    return Result(messages=[notice] if any(after is not None for after in statement.positions) else ())


def _require_positions(statement: ast.AddColumns, table: Table) -> None:
    names = {column.name.lower() for column in table.columns}
    for column, after in zip(statement.columns, statement.positions, strict=True):
        if after and after[0].lower() not in names:
            nearest = errors.suggestion(after[0], names)
            raise errors.spark_error("FIELD_NOT_FOUND", f"There is no column `{after[0]}` to come after.{nearest}")
        names.add(column.name.lower())


def _has_hive_type(column: TableColumn) -> bool:
    return not any(isinstance(part, types.IntervalType) or part is types.VOID for part in types.walk_type(column.type))


@command(ast.AlterColumn, "write")
def alter_column(statement: ast.AlterColumn, session: Session) -> Result:
    table = require_table(session, statement.table)
    column = _require_column(table, statement.column)
    if len(statement.column) > 1:
        raise table_operation_refused("changing a field of a struct")
    if column in table.partition_columns:
        raise errors.spark_error(
            "CANNOT_ALTER_PARTITION_COLUMN", f"The partition column `{column.name}` cannot change."
        )
    if statement.new_name is not None and statement.new_name.lower() != column.name.lower():
        raise errors.spark_error(None, f"The column `{column.name}` cannot be renamed.")
    if statement.type is not None and statement.type != column.type:
        message = f"The column `{column.name}` cannot change from {column.type.sql} to {statement.type.sql}."
        raise errors.spark_error("NOT_SUPPORTED_CHANGE_COLUMN", message)
    changes: dict[str, Any] = dict(statement.changes)
    if isinstance(default := changes.get("default"), Default):
        changes["default"] = layout.default_text(session, default, column.type, table.provider or "")
    if "default" in changes and table.location is not None:
        changes["fill"] = column.fill_sql
    columns = tuple(replace(column, **changes) if other is column else other for other in table.columns)
    alter_table(session, table, columns=columns)
    return Result()


def _require_column(table: Table, name: Name) -> TableColumn:
    """The column that is, or holds, the field of that name."""
    if (path := find_path(table.columns, name)) is None:
        raise errors.unresolved_column(".".join(name), (column.name for column in table.columns))
    return next(column for column in table.columns if column is path[0])


@command(ast.RefusedOperation, "read")
def refuse_operation(statement: ast.RefusedOperation, session: Session) -> Result:
    table = require_table(session, statement.table)
    for name in statement.columns:
        _require_column(table, name)
    raise table_operation_refused(statement.operation)


@command(ast.CommentOnTable, "write")
def comment_on_table(statement: ast.CommentOnTable, session: Session) -> Result:
    alter_table(session, require_table(session, statement.table), comment=statement.comment)
    return Result()


@command(ast.SetSerde, "write")
def set_serde(statement: ast.SetSerde, session: Session) -> Result:
    table = require_table(session, statement.table, alter_view_works=True)
    serde = table.serde
    if statement.library is not None:
        if serde is None:
            message = "Only a Hive table has a serde to set."
            raise errors.spark_error("UNSUPPORTED_FEATURE.ALTER_TABLE_SERDE_FOR_DATASOURCE_TABLE", message)
        serde = formats.require_known_classes(serde._replace(library=statement.library))
    if "path" in map(str.lower, statement.properties):
        raise errors.not_supported("Moving a table by its option `path`, in place of SET LOCATION,")
    alter_table(session, table, serde=serde, options={**table.options, **statement.properties})
    return Result()


@command(ast.SetTableLocation, "write")
def set_table_location(statement: ast.SetTableLocation, session: Session) -> Result:
    table = require_table(session, statement.table)
    location = layout.table_location(session, statement.location)
    if table.location is None or table.partition_count:
        raise errors.not_supported("SET LOCATION of a managed or partitioned table")
    alter_table(session, table, location=location, statistics={})
    return Result()


@command(ast.ClusterTable, "write")
def cluster_table(statement: ast.ClusterTable, session: Session) -> Result:
    table = require_table(session, statement.table)
    clustering = layout.clustering_text(table.columns, statement.columns)
    change_properties(session, table, {CLUSTERING: clustering})
    alter_table(session, table)
    return Result()
