"""The catalog's SQLite schema, as the steps from each format version to the next.

Importing sqlite-utils takes longer than a hundred commits, so only upgrades come here. New catalogs are made from
`schema.sql`, which is these steps' result: `python -m devtools.generate` writes it.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Callable

from sqlite_utils import Database

from tblprops_dbapi.catalog.checksums import COVERED
from tblprops_dbapi.catalog.older_formats import COVERED_IN_FORMAT_2, in_current_shape


def _create_format_1(database: Database) -> None:
    database.create_table(
        "schemas",
        {"name": str, "owner": str, "comment": str, "location": str, "properties": str},
        pk="name",
        not_null={"name", "owner", "comment", "properties"},
    )
    # sqlite-utils has no way to ask for AUTOINCREMENT or WITHOUT ROWID. History refers to ids, so none is used twice.
    database.execute(
        """CREATE TABLE tables (
   id INTEGER PRIMARY KEY AUTOINCREMENT,
   schema TEXT NOT NULL REFERENCES schemas,
   name TEXT NOT NULL,
   is_view INTEGER NOT NULL,
   version INTEGER NOT NULL,
   options TEXT,
   definition TEXT NOT NULL
)"""
    )
    database.table("tables").create_index(["schema", "name"], "tables_by_name", unique=True)
    database.execute(
        """CREATE TABLE properties (
   table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE,
   key TEXT NOT NULL,
   value TEXT NOT NULL,
   PRIMARY KEY (table_id, key)
) WITHOUT ROWID"""
    )
    # History outlives its table: `dropped_tables` keeps the last name of one that is gone.
    database.create_table(
        "property_history",
        {"id": int, "table_id": int, "key": str, "old_value": str, "new_value": str}
        | {"changed_at": int, "changed_by": str},
        pk="id",
        not_null={"table_id", "key", "changed_at", "changed_by"},
    )
    database.create_table(
        "dropped_tables",
        {"id": int, "schema": str, "name": str, "is_view": int},
        pk="id",
        not_null={"schema", "name", "is_view"},
    )
    _create_data_tables(database)


def _create_data_tables(database: Database) -> None:
    database.execute(
        """CREATE TABLE partitions (
   id INTEGER PRIMARY KEY AUTOINCREMENT,
   table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE,
   name TEXT NOT NULL,
   location TEXT,
   statistics TEXT,
   UNIQUE (table_id, name)
)"""
    )
    database.execute(
        """CREATE TABLE segments (
   id INTEGER PRIMARY KEY AUTOINCREMENT,
   table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE,
   partition_id INTEGER NOT NULL,
   width INTEGER NOT NULL,
   rows INTEGER NOT NULL,
   size INTEGER NOT NULL,
   checksum INTEGER NOT NULL,
   file TEXT,
   modified INTEGER,
   batch BLOB
)"""
    )
    database.execute("CREATE INDEX segments_by_partition ON segments (table_id, partition_id, file IS NULL)")
    database.execute("CREATE INDEX segments_by_file ON segments (file) WHERE file IS NOT NULL")
    database.execute("CREATE TABLE dead_files (file TEXT PRIMARY KEY) WITHOUT ROWID")
    database.execute(
        """CREATE TRIGGER bury_file AFTER DELETE ON segments WHEN old.file IS NOT NULL
BEGIN INSERT INTO dead_files VALUES (old.file); END"""
    )


def _add_checksums(database: Database) -> None:
    """From this format on, `segments.modified` is left empty."""
    for table, (columns, checksum_of) in COVERED_IN_FORMAT_2.items():
        database.execute(f"ALTER TABLE {table} ADD COLUMN crc INTEGER")
        _fill_checksums(database, table, columns, checksum_of)


def _fill_checksums(database: Database, table: str, columns: str, checksum_of: Callable[..., int]) -> None:
    database.conn.create_function("checksum_of", -1, checksum_of)
    database.execute(f"UPDATE {table} SET crc = checksum_of({columns}) WHERE crc IS NULL")


def _add_witnesses(database: Database) -> None:
    """Make a missing row noticeable: by twin indexes, and by rows of properties that say how many they are."""
    database.table("schemas").create_index(["name"], "schemas_twin")
    database.table("tables").create_index(["schema", "name", "is_view"], "tables_twin")
    database.table("partitions").create_index(["table_id", "name"], "partitions_twin")
    database.table("segments").create_index(["table_id", "partition_id"], "segments_twin")
    reshaped = {
        "properties": {"part_count": int, "pairs": str},
        "property_history": {"table_id": int, "old_and_new": str, "changed_at": int, "changed_by": str},
    }
    sources = in_current_shape(database.conn, 2)
    for table, columns in reshaped.items():
        database.create_table("reshaped", {"id": int, **columns, "crc": int}, pk="id", not_null=set(columns))
        database.execute(f"INSERT INTO reshaped SELECT * FROM {sources[table]}")
        database.execute(f"DROP TABLE {table}")
        database.execute(f"ALTER TABLE reshaped RENAME TO {table}")
        _fill_checksums(database, table, *COVERED[table])


MIGRATIONS: tuple[Callable[[Database], None], ...] = (_create_format_1, _add_checksums, _add_witnesses)


def migrate(connection: sqlite3.Connection, version: int) -> None:
    """Bring a catalog from `version` to the newest format, inside the caller's transaction."""
    database = Database(connection, recursive_triggers=False, execute_plugins=False)
    for migration in MIGRATIONS[version:]:
        migration(database)
    connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def schema_script() -> str:
    connection = sqlite3.connect(":memory:", isolation_level=None)
    migrate(connection, 0)
    rows = connection.execute("SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY rowid").fetchall()
    connection.close()
    return "-- Generated by: python -m devtools.generate\n" + "".join(f"{sql};\n" for (sql,) in rows)
