"""The labelled facts about a table or a partition that DESCRIBE EXTENDED and SHOW TABLE EXTENDED print."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, TypeAlias

from tblprops_dbapi import errors
from tblprops_dbapi.catalog import formats
from tblprops_dbapi.catalog.files import UNPARTITIONED, TableData
from tblprops_dbapi.catalog.model import CATALOG_NAME, Table, TableColumn, columns_of, find_path
from tblprops_dbapi.catalog.properties import CLUSTERING, in_key_order
from tblprops_dbapi.datatypes import Field, without_lengths
from tblprops_dbapi.embedded.map_order import in_map_order
from tblprops_dbapi.embedded.session import Session
from tblprops_dbapi.embedded.type_texts import tree_flag, tree_lines
from tblprops_dbapi.partition_names import DEFAULT_PARTITION
from tblprops_dbapi.property_keys import VIEW_PREFIX
from tblprops_dbapi.quoting import quote_if_needed, quote_name
from tblprops_dbapi.redaction import redactor_for

if TYPE_CHECKING:
    from tblprops_dbapi.sql.ast.writes import PartitionSpec

# A value is text, a number, a time, a tuple of column names or a mapping. A fact that does not apply is left out.
Details: TypeAlias = dict[str, Any]

# A data source table's storage properties include `path` and `serialization.format`, which Spark does not print.
_HIDDEN_OPTIONS = 2


def table_details(session: Session, table: Table) -> Details:
    is_stored = not table.is_temporary
    details = {
        "Catalog": CATALOG_NAME if is_stored else None,
        "Database": table.schema,
        "Table": table.name,
        "Owner": table.owner or None,
        **_times(table),
        "Created By": "tblprops_dbapi",
        "Type": table.kind,
        "Provider": table.provider if is_stored else None,
        **bucket_details(table),
        "Comment": table.comment,
        **_view_details(session, table),
        "Table Properties": {key: value for key, value in shown_properties(session, table).items() if value} or None,
        "Statistics": _statistics(table.statistics or _size_noted_by_hive(session, table)),
        **storage_details(session, table),
        "Partition Provider": "Catalog" if is_stored and (table.serde or table.partition_count) else None,
        "Partition Columns": tuple(column.name for column in table.partition_columns) or None,
    }
    return _applicable(details)


def shown_properties(session: Session, table: Table) -> dict[str, str]:
    """The stored properties, redacted and in key order, without the table's options. An empty value stays empty."""
    stored = session.catalog.properties.stored(table.id)
    shown = redactor_for(session.settings).redact(stored)
    return {
        key: stored[key] and value
        for key, value in in_key_order(shown)
        if not (table.view and key.startswith(VIEW_PREFIX))
    }


def clustering_columns(session: Session, table: Table) -> dict[str, TableColumn | Field] | None:
    """By their dotted names. None unless the property is there and sound: it is the user's to overwrite."""
    try:
        names = json.loads(session.catalog.properties.stored(table.id)[CLUSTERING])
        paths = [find_path(table.columns, name) or [] for name in names]
        return {".".join(quote_if_needed(part.name) for part in path): path[-1] for path in paths}
    except (LookupError, TypeError, ValueError, AttributeError):
        return None


def evolved(session: Session, table: Table) -> Table:
    """A view that follows its query has the columns that reading it would give, or if that fails its old ones."""
    if (view := table.view) is None or shown_schema_mode(session, table) not in ("EVOLUTION", "TYPE EVOLUTION"):
        return table
    from tblprops_dbapi.embedded.planning import query_columns
    from tblprops_dbapi.sql.ast.queries import TableName

    try:
        fields = query_columns(session, TableName(table.qualified_name, 0))
    except errors.ProgrammingError:
        return table
    if view.schema_mode == "EVOLUTION":
        view = replace(view, query_columns=tuple(field.name for field in fields))
    # A column that has not changed keeps its CHAR and VARCHAR lengths, which a query's types lack.
    stored = {(column.name, without_lengths(column.type)): column.type for column in table.columns}
    fields = tuple(replace(field, type=stored.get((field.name, field.type), field.type)) for field in fields)
    return replace(table, columns=columns_of(fields), view=view)


def _times(table: Table) -> Details:
    return {"Created Time": datetime.fromtimestamp(table.created_at, UTC), "Last Access": "UNKNOWN"}


def bucket_details(table: Table) -> Details:
    return dict(zip(("Num Buckets", "Bucket Columns", "Sort Columns"), table.buckets or (), strict=False))


def shown_schema_mode(session: Session, table: Table) -> str | None:
    if not table.is_view or not session.settings.flag("spark.sql.legacy.viewSchemaBindingMode", True):
        return None
    return table.view.schema_mode if table.view else "BINDING"


def _view_details(session: Session, table: Table) -> Details:
    mode = {"View Schema Mode": shown_schema_mode(session, table)}
    if (view := table.view) is None:
        return mode
    return {
        "View Text": view.text,
        "View Original Text": None if table.is_temporary else view.text,
        **mode,
        "View Catalog and Namespace": f"{CATALOG_NAME}.{quote_if_needed(view.current_schema)}",
        "View Query Output Columns": view.query_columns,
    }


def _statistics(statistics: Mapping[str, Any]) -> str | None:
    return ", ".join(f"{statistics[unit]} {unit}" for unit in ("bytes", "rows") if unit in statistics) or None


def _size_noted_by_hive(session: Session, table: Table) -> Mapping[str, int]:
    """Hive measures a table that is created with rows, or that it writes itself. Spark writes Parquet and ORC."""
    if table.partition_count or table.is_view:
        return {}
    if table.serde is None:
        return (_size(session, table, UNPARTITIONED) or {"bytes": 0}) if table.created_from_query else {}
    return {} if formats.equivalent_source(table.serde) in ("parquet", "orc") else _size(session, table, UNPARTITIONED)


def _size(session: Session, table: Table, partition_id: int) -> Mapping[str, int]:
    segments = TableData(session.catalog.rows, table.id).segments(partition_id)
    return {"bytes": sum(segment.size for segment in segments)} if segments else {}


def location_text(session: Session, location: str | None) -> str:
    return session.warehouse.uri if location is None else "file:" + location.replace("\\", "/")


def storage_details(session: Session, table: Table, options: Mapping[str, str] | None = None) -> Details:
    if table.is_temporary or table.frame is not None:
        return {}
    hidden = 0
    if options is None:
        options = formats.DEFAULT_SERDE_PROPERTIES if table.view else table.options
        hidden = 0 if table.view or table.serde else _HIDDEN_OPTIONS
    shown = redactor_for(session.settings).redact(options)
    details = {
        "Location": None if table.view else location_text(session, table.location),
        **dict(zip(("Serde Library", "InputFormat", "OutputFormat"), formats.serde_shown(table), strict=True)),
        "Storage Properties": {key: shown[key] for key in in_map_order(shown, hidden)} or None,
    }
    return _applicable(details)


def partition_details(session: Session, table: Table, spec: PartitionSpec) -> Details:
    from tblprops_dbapi.embedded.partition_specs import require_partition

    partition = require_partition(session, table, spec)
    names = (column.name for column in table.partition_columns)
    values = (DEFAULT_PARTITION if value is None else value for value in partition.values)
    root = location_text(session, table.location)
    options = table.options if table.serde else {**formats.DEFAULT_SERDE_PROPERTIES, **table.options, "path": root}
    own_folder = root if table.location is None else f"{root}/{partition.name}"
    details = {
        "Partition Values": dict(zip(names, values, strict=True)),
        **storage_details(session, table, options),
        "Location": location_text(session, partition.location) if partition.location else own_folder,
        "Partition Parameters": "{}",
        **_times(table),
        "Partition Statistics": _statistics(partition.statistics or _size(session, table, partition.id)),
    }
    return _applicable(details)


def _applicable(details: Details) -> Details:
    return {label: value for label, value in details.items() if value is not None}


def detail_text(value: object) -> str:
    match value:
        case tuple():
            return f"[{', '.join(map(quote_name, value))}]"
        case dict():
            return f"[{', '.join(f'{key}={item}' for key, item in value.items())}]"
        case datetime():
            return value.strftime("%a %b %d %H:%M:%S UTC %Y")
    return str(value)


def table_information(session: Session, table: Table) -> str:
    """The `information` column of SHOW TABLE EXTENDED."""
    table = evolved(session, table)
    tree = [
        line
        for column in table.columns
        for line in tree_lines(column.name, column.type, tree_flag("nullable", column.shown_nullable))
    ]
    return _as_lines({**table_details(session, table), "Schema": "\n".join(["root", *tree, ""])})


def partition_information(session: Session, table: Table, spec: PartitionSpec) -> str:
    return _as_lines(partition_details(session, table, spec))


def _as_lines(details: Details) -> str:
    texts = ((label, detail_text(value)) for label, value in details.items())
    return "".join(f"{label}: {text}\n" if text else f"{label}\n" for label, text in texts)
