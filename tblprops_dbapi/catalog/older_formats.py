"""Formats 1 and 2 in the shape of the current one, for the upgrade and for connections that cannot make it."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from zlib import crc32

from tblprops_dbapi.catalog.checksums import COVERED
from tblprops_dbapi.catalog.codec import PART_BITS, to_json


def _of_property(table_id: int, key: str, value: str) -> int:
    return table_id << 32 | crc32("\0".join((key, value)).encode())


def _of_change(table_id: int, key: str, old: str | None, new: str | None, changed_at: int, changed_by: str) -> int:
    text = "\0".join((key, "\1" if old is None else old, "\1" if new is None else new, changed_by))
    return crc32(text.encode(), table_id) + changed_at


# Both formats have a row for each key, in these two tables.
COVERED_IN_FORMAT_2: dict[str, tuple[str, Callable[..., int]]] = {
    **COVERED,
    "properties": ("table_id, key, value", _of_property),
    "property_history": ("table_id, key, old_value, new_value, changed_at, changed_by", _of_change),
}


class _Pairs(dict[str, str]):
    """An SQLite aggregate. Its own json_group_object ends a key at a NUL."""

    step = dict.__setitem__

    def finalize(self) -> str:
        return to_json(self)


def _old_and_new(key: str, *values: str | None) -> str:
    return to_json([{} if value is None else {key: value} for value in values])


def in_current_shape(connection: sqlite3.Connection, version: int) -> dict[str, str]:
    """For each table, what to select from. A row that is made from a damaged one gets a checksum that cannot match."""
    sources = {table: table if version > 1 else f"(SELECT NULL AS crc, * FROM {table})" for table in COVERED}
    connection.create_aggregate("pairs_of", 2, _Pairs)  # type: ignore[arg-type]
    connection.create_function("old_and_new_of", 3, _old_and_new)

    def damage_in(table: str) -> str:
        columns, checksum_of = COVERED_IN_FORMAT_2[table]
        connection.create_function(f"crc_of_{table}", -1, checksum_of)
        return f"CASE WHEN crc NOT NULL AND crc != crc_of_{table}({columns}) THEN -1 END"

    own_properties = f"FROM {sources['properties']} WHERE table_id = tables.id"
    return sources | {
        "properties": f"""(SELECT id << {PART_BITS} AS id, 1 AS part_count,
            ifnull((SELECT pairs_of(key, value) {own_properties}), '{{}}') AS pairs,
            (SELECT max({damage_in("properties")}) {own_properties}) AS crc FROM tables)""",
        "property_history": f"""(SELECT id, table_id, old_and_new_of(key, old_value, new_value) AS old_and_new,
            changed_at, changed_by, {damage_in("property_history")} AS crc
            FROM {sources["property_history"]})""",
    }
