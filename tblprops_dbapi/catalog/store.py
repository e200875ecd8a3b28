"""Reading and changing schemas, tables and properties. Names arrive in lower case.

Reads run inside `with catalog.snapshot()`, and changes inside `with catalog.write()`.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, TypeVar

from tblprops_dbapi import errors
from tblprops_dbapi.catalog.checksums import with_crc
from tblprops_dbapi.catalog.codec import decode_table, encode_table, to_json
from tblprops_dbapi.catalog.connections import FileConnection
from tblprops_dbapi.catalog.file import open_catalog, protected_state
from tblprops_dbapi.catalog.model import Schema, Table
from tblprops_dbapi.catalog.properties import Listing, with_options
from tblprops_dbapi.catalog.property_store import PropertyStore
from tblprops_dbapi.catalog.rows import Rows
from tblprops_dbapi.catalog.transactions import Transactions

T = TypeVar("T")
_CACHED_TABLES = 2048
_IDENTITY = "id, version"
_TABLE_COLUMNS = "schema, name, is_view, options, definition, crc"


class Catalog:
    """`path` is absolute, or MEMORY. `rows` and `connection` are there for partitions and data files."""

    def __init__(self, path: str, *, read_only: bool, timeout: float, user: str) -> None:
        self.path = path
        self._protected_state = protected_state(path)
        is_protected = self._protected_state is not None
        self.connection = open_catalog(
            path, read_only=read_only, is_protected=is_protected, timeout=timeout, owner=user
        )
        self._tables: dict[tuple[str, str], Table] = {}
        self._schemas: dict[str, Schema] = {}
        self.rows = Rows(self.connection)
        self.properties = PropertyStore(self.rows, user)
        forget = self._tables.clear, self._schemas.clear, self.properties.forget, self.rows.follow_upgrade
        self.transactions = Transactions(self.connection, read_only=read_only, timeout=timeout, forget=forget)
        self.transactions.check_file = self._require_unchanged if is_protected else None
        if isinstance(self.connection, FileConnection):
            self.transactions.check_commit = self.connection.require_in_place
        self.write = self.transactions.write
        self.after_commit = self.transactions.after_commit
        self.after_rollback = self.transactions.after_rollback
        self._execute = self.connection.execute
        self._results: dict[Hashable, Any] = {}
        self._results_generation = 0

    def snapshot(self) -> AbstractContextManager[None]:
        return self.transactions

    @property
    def generation(self) -> int:
        """Inside a snapshot, a number that differs whenever the catalog's contents may."""
        return self.transactions.generation

    def cached(self, read: Callable[..., T], *arguments: Hashable) -> T:
        """Inside a snapshot: `read(self, *arguments)`, remembered until the catalog changes."""
        results, key = self._results, (read, arguments)
        if self._results_generation != self.transactions.generation or len(results) >= _CACHED_TABLES:
            self._results_generation = self.transactions.generation
            results.clear()
        if key not in results:
            results[key] = read(self, *arguments)
        result: T = results[key]
        return result

    def close(self) -> None:
        try:
            self.transactions.rollback()
        finally:
            self.connection.close()

    def schema_names(self) -> list[str]:
        return self.rows.names("schemas")

    def find_schema(self, name: str) -> Schema | None:
        if name not in self._schemas:
            for *fields, properties in self.rows.select("schemas", "name = ?", name):
                self._schemas[name] = Schema._make((*fields, json.loads(properties)))
        return self._schemas.get(name)

    def save_schema(self, schema: Schema) -> None:
        self._schemas.pop(schema.name, None)
        self._execute(
            """INSERT INTO schemas VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO UPDATE SET owner = excluded.owner,
            comment = excluded.comment, location = excluded.location, properties = excluded.properties,
            crc = excluded.crc""",
            with_crc(*schema[:4], to_json(schema.properties)),
        )

    def drop_schema(self, name: str) -> None:
        """The schema must be empty."""
        self._schemas.pop(name, None)
        self._execute("DELETE FROM schemas WHERE name = ?", (name,))

    def table_names(self, schema: str, *, prefix: str = "", views_only: bool = False) -> list[str]:
        # No character of a table's name comes after `~`.
        condition = f"schema = ? AND name BETWEEN ? AND ? {'AND is_view' * views_only}"
        return self.rows.names("tables", condition, schema, prefix, prefix + "~")

    def names_near(self, schema: str, name: str) -> list[str]:
        """The names on both sides of `name`, for a suggestion whose cost does not grow with the schema."""
        side = "SELECT name FROM tables WHERE schema = ? AND name {} LIMIT 100"
        queries = side.format("< ? ORDER BY name DESC"), side.format("> ? ORDER BY name")
        return [near for query in queries for (near,) in self._execute(query, (schema, name))]

    def all_tables(self, *, views_only: bool = False) -> Iterator[Table]:
        return (_decoded(*row) for row in self.rows.each("tables", also=_IDENTITY) if row[2] or not views_only)

    def find_table(self, schema: str, name: str) -> Table | None:
        if (table := self._tables.get((schema, name))) is None:
            for row in self._table_rows(schema, name):
                table = self._remember(_decoded(*row))
        return table

    def find_listing(self, schema: str, name: str) -> Listing | None:
        """Quicker than `find_table` and then its properties, since the definition is not decoded."""
        for *_, is_view, options, definition, table_id, _ in self._table_rows(schema, name):
            is_delta = '"provider":"delta"' in definition.lower()
            return Listing(bool(is_view), with_options(self.properties.stored(table_id), options), is_delta)
        return None

    def create_table(self, table: Table) -> int:
        """Returns the id that it was given. `properties.add` must follow, even with none."""
        query = f"INSERT INTO tables ({_TABLE_COLUMNS}, version) VALUES (?, ?, ?, ?, ?, ?, 0)"
        return self._execute(query, _table_row(table)).lastrowid or 0

    def update_table(self, table: Table, **changes: Any) -> Table:
        """Change fields of a table that was read in this write, and advance its version. With none, do only that."""
        changed = replace(table, version=table.version + 1, **changes)
        self._tables.pop(_key(table), None)
        if changes:
            query = f"UPDATE tables SET ({_TABLE_COLUMNS}, version) = (?, ?, ?, ?, ?, ?, ?) WHERE id = ?"
            self._execute(query, (*_table_row(changed), changed.version, table.id))
        else:
            self._execute("UPDATE tables SET version = ? WHERE id = ?", (changed.version, table.id))
        return self._remember(changed)

    def drop_table(self, table: Table) -> None:
        self._tables.pop(_key(table), None)
        row = with_crc(table.id, *_key(table), int(table.is_view))
        self._execute("INSERT INTO dropped_tables VALUES (?, ?, ?, ?, ?)", row)
        self._execute("DELETE FROM tables WHERE id = ?", (table.id,))
        self.properties.remove(table.id)

    def _table_rows(self, schema: str, name: str) -> list[Any]:
        return self.rows.select("tables", "schema = ? AND name = ?", schema, name, also=_IDENTITY)

    def _require_unchanged(self) -> None:
        if protected_state(self.path) != self._protected_state:
            message = f"The write-protected catalog {self.path} has been opened or changed by a writer. Connect again."
            raise errors.OperationalError(message, sqlstate="08006")

    def _remember(self, table: Table) -> Table:
        if len(self._tables) >= _CACHED_TABLES:
            self._tables.clear()
        self._tables[_key(table)] = table
        return table


def _key(table: Table) -> tuple[str, str]:
    return table.schema or "", table.name


def _decoded(schema: str, name: str, _: int, options: str | None, definition: str, number: int, version: int) -> Table:
    return decode_table(number, schema, name, version, options, definition)


def _table_row(table: Table) -> tuple[object, ...]:
    options = to_json(table.options) if table.options else None
    return with_crc(*_key(table), int(table.view is not None), options, encode_table(table))
