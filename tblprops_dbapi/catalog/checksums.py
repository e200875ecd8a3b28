"""Checksums of the catalog's own rows. SQLite keeps none, so a flipped bit in a value would read as another value.

Each row ends with `crc`. One that is NULL is not verified: that is how format 1 reads, and how a user gets at a
damaged row. Changing how a checksum is computed changes the file format.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from zlib import crc32


class Damage(sqlite3.DatabaseError):
    """Damage that SQLite did not notice, reported as if it had."""

    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


def of_row(*values: str | int | None) -> int:
    return crc32("\0".join([value if isinstance(value, str) else repr(value) for value in values]).encode())


def of_table(schema: str, name: str, is_view: int, options: str | None, definition: str) -> int:
    """The same as `of_row`, in half the time."""
    return crc32(f"{schema}\0{name}\0{is_view}\0{options}\0{definition}".encode())


def of_properties(part_id: int, part_count: int, pairs: str) -> int:
    return crc32(pairs.encode(), part_count) + part_id


def of_change(table_id: int, old_and_new: str, changed_at: int, changed_by: str) -> int:
    """As good as `of_row`, and quicker for the many rows of history."""
    return crc32((old_and_new + changed_by).encode(), table_id) + changed_at


# For each table, what its checksum covers. An id that is left out is vouched for by a twin index.
COVERED: dict[str, tuple[str, Callable[..., int]]] = {
    "schemas": ("name, owner, comment, location, properties", of_row),
    "tables": ("schema, name, is_view, options, definition", of_table),
    "dropped_tables": ("id, schema, name, is_view", of_row),
    "properties": ("id, part_count, pairs", of_properties),
    "property_history": ("table_id, old_and_new, changed_at, changed_by", of_change),
    "partitions": ("table_id, name, location, statistics", of_row),
    "segments": ("table_id, partition_id, width, rows, size, checksum, file", of_row),
}


def with_crc(*values: str | int | None) -> tuple[str | int | None, ...]:
    return (*values, of_row(*values))


def verify_structure(connection: sqlite3.Connection, table: str | None = None) -> None:
    """Have SQLite walk every page, of the whole file or of one table."""
    (verdict, *_) = connection.execute(f"PRAGMA integrity_check({table or 1})").fetchall()[0]
    if verdict != "ok":
        raise Damage(verdict.splitlines()[-1])
