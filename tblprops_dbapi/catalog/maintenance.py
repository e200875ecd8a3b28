"""Checking a catalog against its files, and copying both while they are in use."""

from __future__ import annotations

import os
import re
import shutil
import sqlite3
import tempfile
from collections import deque
from contextlib import closing

from tblprops_dbapi import errors
from tblprops_dbapi.catalog import checksums
from tblprops_dbapi.catalog.file import (
    FORMAT_VERSION,
    WAREHOUSE_SUFFIX,
    format_version,
    schema_statements,
    storage_error,
)
from tblprops_dbapi.catalog.files import Segment, select_segments
from tblprops_dbapi.catalog.store import Catalog
from tblprops_dbapi.catalog.warehouse import Warehouse
from tblprops_dbapi.filesystem import create_private, sync


def find_faults(catalog: Catalog, warehouse: Warehouse) -> list[str]:
    """A sentence for each thing that is wrong. Every managed row is read."""
    with warehouse.reading():
        try:
            _verify_catalog(catalog)
        except sqlite3.DatabaseError as error:
            return [storage_error(error, catalog.path).message]
        faults = []
        names = dict(catalog.connection.execute("SELECT id, schema || '.' || name FROM tables"))
        for table_id, segment in select_segments(catalog.rows):
            try:
                _verify(warehouse, segment)
            except errors.OperationalError as error:
                faults.append(f"{names.get(table_id)}: {error.message}")
    reason = "is in no table: the catalog is older than its warehouse, or has lost its log"
    return faults + [f"{path} {reason}." for path in warehouse.orphans()]


def back_up(catalog: Catalog, warehouse: Warehouse, target: str) -> None:
    """Copy one committed state to the new file `target` and a warehouse beside it. External files are not copied."""
    target = os.path.abspath(target)
    parent = os.path.dirname(target)
    _require_vacant(target)
    if catalog.transactions.holds_lock:
        raise errors.OperationalError("Commit or roll back before making a backup.", sqlstate="25001")
    with warehouse.reading():
        _verify_catalog(catalog)
        try:
            with tempfile.TemporaryDirectory(".partial", f"{os.path.basename(target)}.", parent) as drafts:
                _copy(catalog, warehouse, draft := os.path.join(drafts, "catalog"))
                _require_vacant(target)
                # The catalog comes last, so that it is never there without its files.
                for suffix in (WAREHOUSE_SUFFIX, ""):
                    os.rename(draft + suffix, target + suffix)
                    sync(parent)
        except (OSError, sqlite3.Error) as error:
            reason = getattr(error, "strerror", None) or error
            raise errors.OperationalError(f"Cannot write the backup {target}: {reason}.", sqlstate="58030") from error


def _require_vacant(target: str) -> None:
    for suffix in ("", WAREHOUSE_SUFFIX, "-wal", "-journal"):
        if os.path.lexists(path := target + suffix):
            raise errors.OperationalError(f"A backup replaces nothing, and {path} exists.", sqlstate="58030")


def _copy(catalog: Catalog, warehouse: Warehouse, target: str) -> None:
    create_private(target)
    with closing(sqlite3.connect(target)) as copy:
        catalog.connection.backup(copy)
    warehouse.lay_out(folder := target + WAREHOUSE_SUFFIX)
    for _, segment in select_segments(catalog.rows):
        _verify(warehouse, segment)
        if segment.file is not None:
            create_private(path := os.path.join(folder, segment.file))
            sync(shutil.copyfile(warehouse.path(segment.file), path))
    for path in (folder, target):
        sync(path)


def _verify_catalog(catalog: Catalog) -> None:
    connection = catalog.connection
    # Pages that were read earlier would be verified in memory, and not on the disk.
    connection.execute("PRAGMA shrink_memory")
    checksums.verify_structure(connection)
    for table in checksums.COVERED:
        deque(catalog.rows.each(table), maxlen=0)
    catalog.properties.of_all(table_id for (table_id,) in connection.execute("SELECT id FROM tables"))
    if connection.execute("PRAGMA foreign_key_check").fetchone():
        raise checksums.Damage("a row belongs to no table or schema")
    if format_version(connection) == FORMAT_VERSION:
        stored = [_words(text) for (text,) in connection.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL")]
        if any(_words(statement) not in stored for statement in schema_statements()):
            raise checksums.Damage("its SQLite tables are not those of its format")


def _words(statement: object) -> list[str]:
    """In no order and with no quotes: SQLite chooses where ALTER TABLE puts a column, and sqlite-utils how to quote."""
    return sorted(re.findall(r'\w+|[^\s"\[\]]', str(statement)))


def _verify(warehouse: Warehouse, segment: Segment) -> None:
    if segment.file is None:
        warehouse.verified_batch(segment)
    else:
        warehouse.verified_path(segment, again=True)
