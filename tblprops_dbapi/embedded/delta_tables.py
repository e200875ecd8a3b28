"""Delta tables, read-only. Their columns and properties are their log's, whatever the catalog last saw."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from tblprops_dbapi import errors
from tblprops_dbapi.catalog.model import Table, TableColumn
from tblprops_dbapi.embedded.locations import require_access
from tblprops_dbapi.embedded.scans import External, scan_of
from tblprops_dbapi.embedded.table_layout import partitioned, stored_columns
from tblprops_dbapi.engine.files.delta import Snapshot
from tblprops_dbapi.engine.files.formats import FileOptions
from tblprops_dbapi.engine.files.listing import Listing
from tblprops_dbapi.plan.nodes import Plan, Project
from tblprops_dbapi.redaction import redactor_for

if TYPE_CHECKING:
    from tblprops_dbapi.embedded.session import Session


def _snapshot(session: Session, table: Table, version: int | None = None) -> Snapshot:
    assert table.location is not None
    options = FileOptions(table.options)
    if (text := options.take("versionAsOf")) is not None:
        if not text.isdecimal() or version is not None:
            raise errors.spark_error(None, "Give one version of a Delta table, as a whole number.")
        version = int(text)
    options.refuse_rest("Delta")
    require_access(session, os.path.join(table.location, "_delta_log"))
    return Snapshot(table.location, version)


def _columns(snapshot: Snapshot) -> tuple[TableColumn, ...]:
    columns = [TableColumn(0, field.name, field.type, comment=field.comment) for field in snapshot.fields]
    return stored_columns(columns, keep_not_null=False)


def with_delta_columns(session: Session, table: Table) -> Table:
    if table.columns:
        raise errors.not_supported("A list of columns for a Delta table, which has its own,")
    return replace(table, columns=_columns(_snapshot(session, table)))


def delta_properties(session: Session, table: Table) -> Mapping[str, str]:
    """After redaction. Other programs change the log, so it is read each time."""
    return redactor_for(session.settings).redact(_snapshot(session, table).properties)


def scan_delta(session: Session, table: Table, version: int | None) -> Plan:
    snapshot = _snapshot(session, table, version)
    columns, keys, files = _columns(snapshot), snapshot.key_names, list(snapshot.files())
    for file in files:
        require_access(session, file.path)
    as_parquet = replace(
        table, columns=tuple(partitioned(columns, keys)), partition_count=len(keys), provider="parquet", options={}
    )
    scan = scan_of(as_parquet, External(as_parquet, Listing(files, keys)))
    by_name = {column.name: column for column in scan.columns}
    return Project(scan, tuple(by_name[column.name] for column in columns))
