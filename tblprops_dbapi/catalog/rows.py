"""Reading the catalog's rows so that damage is an error and never another answer, at a cost that follows the read.

A checksum vouches for a row that is found. That none is missing takes a witness: each table that is searched has a
second index on the same columns, its twin, and the two must agree.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tblprops_dbapi.catalog.checksums import COVERED, Damage, verify_structure
from tblprops_dbapi.catalog.file import FORMAT_VERSION, format_version

# The index that each table is searched by. The other tables are read by id, or whole.
_SEARCHED_BY = {
    "schemas": "sqlite_autoindex_schemas_1",
    "tables": "tables_by_name",
    "partitions": "sqlite_autoindex_partitions_1",
    "segments": "segments_by_partition",
}


class _Search(NamedTuple):
    query: str
    witness: str | None
    covered_count: int
    checksum_of: Callable[..., int]


class Rows:
    """Use it inside a snapshot or a write."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self._execute = connection.execute
        self._version = -1
        self._walked: set[str] = set()
        self.follow_upgrade()

    def follow_upgrade(self) -> None:
        """A connection that cannot write reads an older format as it is, until another connection upgrades it."""
        if self._version != FORMAT_VERSION and self._version != (version := format_version(self.connection)):
            self._version = version
            self._searches: dict[tuple[str, ...], _Search] = {}
            self._older: dict[str, str] = {}
            if self._version < FORMAT_VERSION:
                from tblprops_dbapi.catalog.older_formats import in_current_shape

                self._older = in_current_shape(self.connection, self._version)

    def select(self, table: str, condition: str = "", *values: object, also: str = "", order: str = "") -> list[Any]:
        """All that meet the condition. Each has the columns that its checksum covers, followed by those in `also`."""
        return list(self.each(table, condition, *values, also=also, order=order))

    def each(self, table: str, condition: str = "", *values: object, also: str = "", order: str = "") -> Iterator[Any]:
        """The same, one at a time. A missing row is noticed only at the end."""
        key = table, condition, also, order
        query, witness, covered_count, checksum_of = self._searches.get(key) or self._prepare(*key)
        count = id_sum = 0
        for row in self._execute(query, values):
            try:
                crc = row[-1]
                is_sound = self._accepts_unchecked(table) if crc is None else crc == checksum_of(*row[:covered_count])
                id_sum += row[-2]
            except (TypeError, AttributeError):
                is_sound = False
            if not is_sound:
                raise Damage(f"a row of `{table}` does not match its checksum")
            count += 1
            yield row[:-2]
        if witness and self._execute(witness, values).fetchone() != (count, id_sum):
            raise _disagreement(table)

    def names(self, table: str, condition: str = "true", *values: object) -> list[str]:
        """In order. They are read from the two indexes alone, which is quicker than verifying whole rows."""
        sources = [self._older[table]] if self._older else [_searched(table), _twin(table)]
        names, *witnessed = (
            [name for (name,) in self._execute(f"SELECT name FROM {source} WHERE {condition} ORDER BY name", values)]
            for source in sources
        )
        if witnessed and witnessed != [names]:
            raise _disagreement(table)
        return names

    def _accepts_unchecked(self, table: str) -> bool:
        """A user may clear a checksum, but a shorter row that has strayed in from another table lacks one too."""
        if not self._older and table not in self._walked:
            verify_structure(self.connection, table)
            self._walked.add(table)
        return True

    def _prepare(self, table: str, condition: str, also: str, order: str) -> _Search:
        covered, checksum_of = COVERED[table]
        where = condition and f"WHERE {condition}"
        if self._older or table not in _SEARCHED_BY:
            source, row_id, witness = self._older.get(table, table), "0", None
        else:
            source, row_id = _searched(table) if condition else f"{table} NOT INDEXED", "rowid"
            witness = f"SELECT count(*), ifnull(sum(rowid), 0) FROM {_twin(table)} {where}"
        columns = ", ".join(filter(None, (covered, also, row_id, "crc")))
        query = f"SELECT {columns} FROM {source} {where} {order and 'ORDER BY ' + order}"
        search = self._searches[table, condition, also, order] = _Search(
            query, witness, covered.count(",") + 1, checksum_of
        )
        return search


def missing_row(table: str) -> Damage:
    """For a row that another table says there is."""
    return Damage(f"a row of `{table}` is missing")


def _searched(table: str) -> str:
    return f"{table} INDEXED BY {_SEARCHED_BY[table]}"


def _twin(table: str) -> str:
    return f"{table} INDEXED BY {table}_twin"


def _disagreement(table: str) -> Damage:
    return Damage(f"the two indexes of `{table}` do not list the same rows")
