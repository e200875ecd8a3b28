"""DESCRIBE of a table, a column or a query, and SHOW CREATE TABLE."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from tblprops_dbapi import errors
from tblprops_dbapi.catalog.codec import to_json
from tblprops_dbapi.catalog.model import CATALOG_NAME, COLUMN_FIGURES, Table, TableColumn, find_path
from tblprops_dbapi.datatypes import STRING, TIMESTAMP, TIMESTAMP_NTZ, DataType, Field
from tblprops_dbapi.embedded import table_details as details
from tblprops_dbapi.embedded.commands import command, string_columns
from tblprops_dbapi.embedded.create_statements import create_statement
from tblprops_dbapi.embedded.session import Session
from tblprops_dbapi.embedded.targets import column_not_found, require_changeable, require_permanent
from tblprops_dbapi.embedded.type_texts import COLLATION, abridged, field_json
from tblprops_dbapi.redaction import redactor_for
from tblprops_dbapi.result import Result, Row
from tblprops_dbapi.sql.ast import descriptions as ast

_COLUMNS = (*string_columns("col_name", "data_type"), Field("comment", STRING))
_COLUMN_HEADINGS = ("# col_name", "data_type", "comment")
_JSON_NAMES = {"InputFormat": "input_format", "OutputFormat": "output_format"}


@command(ast.DescribeTable, "read")
def describe_table(statement: ast.DescribeTable, session: Session) -> Result:
    table, partition = details.evolved(session, session.table(statement.table)), None
    if statement.partition is not None:
        if table.is_view:
            raise errors.spark_error("FORBIDDEN_OPERATION", "A view has no partitions to describe.")
        partition = details.partition_details(session, table, statement.partition)
    if statement.as_json:
        return Result(string_columns("json_metadata"), [(to_json(_as_json(session, table, partition or {})),)])
    rows = _column_rows(session, table.columns)
    if table.is_temporary:
        return Result(_COLUMNS, rows)
    if table.partition_count:
        rows += [("# Partition Information", "", ""), _COLUMN_HEADINGS, *rows[-table.partition_count :]]
    rows += _clustering_rows(session, table)
    if statement.extended and partition is not None:
        rows += _section("Detailed Partition Information", {"Database": table.schema, "Table": table.name, **partition})
        rows += _section("Storage Information", details.bucket_details(table) | details.storage_details(session, table))
    elif statement.extended:
        facts = details.table_details(session, table)
        rows += _section("Detailed Table Information", {k: v for k, v in facts.items() if k != "Partition Columns"})
    if defaults := [
        (column.name, _type_text(session, column), column.default) for column in table.columns if column.default
    ]:
        rows += [*_section("Column Default Values", {}), *defaults]
    return Result(_COLUMNS, rows)


def _type_text(session: Session, column: TableColumn | Field) -> str:
    return abridged(column.type, max(0, int(session.settings.get("spark.sql.debug.maxToStringFields", "25"))))


def _column_rows(session: Session, columns: Sequence[TableColumn | Field]) -> list[Row]:
    return [(column.name, _type_text(session, column), column.comment) for column in columns]


def _section(title: str, facts: details.Details) -> list[Row]:
    return [
        ("", "", ""),
        (f"# {title}", "", ""),
        *((label, details.detail_text(value), "") for label, value in facts.items()),
    ]


def _clustering_rows(session: Session, table: Table) -> list[Row]:
    if (clustering := details.clustering_columns(session, table)) is None:
        return []
    rows = [(name, _type_text(session, field), field.comment) for name, field in clustering.items()]
    return [("# Clustering Information", "", ""), _COLUMN_HEADINGS, *rows]


def _as_json(session: Session, table: Table, partition: details.Details) -> dict[str, Any]:
    schema = table.schema or "session"
    described: dict[str, Any] = {
        "table_name": table.name,
        "catalog_name": CATALOG_NAME if table.schema else "system",
        "namespace": [schema],
        "schema_name": schema,
        "columns": [field_json(column, column.shown_nullable) for column in table.columns],
    }
    # Where a label comes twice, the first place and the first value stand.
    for facts in (
        partition,
        details.bucket_details(table),
        details.storage_details(session, table),
        details.table_details(session, table),
    ):
        for label, value in facts.items():
            if label not in ("Catalog", "Database", "Table"):
                plain = value.strftime("%Y-%m-%dT%H:%M:%SZ") if isinstance(value, datetime) else value
                described.setdefault(_JSON_NAMES.get(label) or label.lower().replace(" ", "_"), plain)
    if table.statistics:
        names = {"bytes": "size_in_bytes", "rows": "num_rows"}
        described["statistics"] = {names[unit]: figure for unit, figure in table.statistics.items() if unit in names}
    if table.view and not table.is_temporary:
        described["view_creation_spark_configuration"] = redactor_for(session.settings).redact(table.view.settings)
    return described | {"collation": COLLATION}


@command(ast.DescribeColumn, "read")
def describe_column(statement: ast.DescribeColumn, session: Session) -> Result:
    table = details.evolved(session, session.table(statement.table))
    name, qualifiers = statement.column, [part.lower() for part in table.qualified_name]
    if [part.lower() for part in name[:-1]] == qualifiers[len(qualifiers) - len(name) + 1 :]:
        name = name[-1:]
    if (path := find_path(table.columns, name)) is None:
        raise column_not_found(table, name)
    if len(path) > 1:
        raise errors.spark_error(None, "DESCRIBE takes a whole column, not a field of one.")
    column = path[0]
    facts = {"col_name": name[0], "data_type": str(column.type), "comment": column.comment}
    if statement.extended:
        statistics = table.statistics.get("columns", {}).get(column.name, {})
        facts |= {label: statistics.get(label) for label in (*COLUMN_FIGURES, "histogram")}
        facts |= {
            label: _shown_extreme(text, column.type, session) for label in ("min", "max") if (text := facts[label])
        }
    rows = [(label, "NULL" if value is None else value) for label, value in facts.items()]
    return Result(string_columns("info_name", "info_value"), rows)


def _shown_extreme(text: str, data_type: DataType, session: Session) -> str:
    """A TIMESTAMP is kept as microseconds, or in older catalogs as the text to show."""
    if data_type is TIMESTAMP and text.lstrip("-").isdigit():
        from tblprops_dbapi.functions.temporal.clocks import session_zone_name
        from tblprops_dbapi.functions.temporal.formatting import format_instant

        return format_instant(int(text), "yyyy-MM-dd HH:mm:ss.SSSSSS Z", session_zone_name(session.settings))
    if data_type is TIMESTAMP_NTZ:
        seconds, _, fraction = text.partition(".")
        return f"{seconds}.{fraction.ljust(6, '0')}"
    return text


@command(ast.DescribeQuery, "read")
def describe_query(statement: ast.DescribeQuery, session: Session) -> Result:
    from tblprops_dbapi.embedded.planning import query_columns

    return Result(_COLUMNS, _column_rows(session, query_columns(session, statement.query)))


@command(ast.ShowCreateTable, "read")
def show_create_table(statement: ast.ShowCreateTable, session: Session) -> Result:
    table = details.evolved(session, require_permanent(require_changeable(session, statement.table)))
    return Result(string_columns("createtab_stmt"), [(create_statement(session, table, as_serde=statement.as_serde),)])
