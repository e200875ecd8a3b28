"""How table properties and their history are stored.

A table's properties are one row of JSON, which it has even when they are none, so that a missing row is noticed.
Hundreds of them are spread over several rows by their keys' hashes, so that changing one does not rewrite them all.
"""

from __future__ import annotations

import json
import time
from collections.abc import Iterable, Mapping
from zlib import crc32

from tblprops_dbapi.catalog.checksums import of_change, of_properties
from tblprops_dbapi.catalog.codec import PART_BITS, from_each_json, to_json
from tblprops_dbapi.catalog.rows import Rows, missing_row
from tblprops_dbapi.property_keys import DDL_TIME
from tblprops_dbapi.redaction import MASK, Redactor

_USUAL_KEYS_IN_A_PART = 50
_MOST_KEYS_IN_A_PART = 200
_CACHED_PARTS = 256
_LONGEST_CACHED_PART = 10_000


class PropertyStore:
    def __init__(self, rows: Rows, user: str) -> None:
        self._rows = rows
        self._execute = rows.connection.cursor().execute
        self._user = user
        self._changed_at = 0
        # The parts that this connection has lately changed, by id.
        self._changed_parts: dict[int, tuple[int, dict[str, str]]] = {}
        self.forget = self._changed_parts.clear

    def stored(self, table_id: int) -> dict[str, str]:
        parts = self._rows.select("properties", "id BETWEEN ? AND ?", *_id_range(table_id))
        # A table that was never stored has no id above zero, and one may be dropped under a statement that writes.
        if not parts and (table_id <= 0 or self._rows.select("dropped_tables", "id = ?", table_id)):
            return {}
        stored: dict[str, str] = json.loads(_joined(table_id, parts))
        return stored

    def of_all(self, table_ids: Iterable[int]) -> list[dict[str, str]]:
        """The same for each of these tables, by reading every table's."""
        parts: dict[int, list[tuple[int, int, str]]] = {}
        for part in self._rows.each("properties"):
            parts.setdefault(part[0] >> PART_BITS, []).append(part)
        return from_each_json(_joined(table_id, parts.get(table_id, [])) for table_id in table_ids)

    def add(self, table_id: int, properties: Mapping[str, str], redactor: Redactor) -> None:
        """Give a new table its properties."""
        self._spread(table_id, properties)
        if properties:
            self._record(table_id, {}, redactor.redact(properties))

    def change(self, table_id: int, changes: Mapping[str, str | None], redactor: Redactor) -> None:
        """Set each key, or with the value None unset it."""
        old_pairs, new_pairs = {}, {}
        for key, old in self._exchange(table_id, changes).items():
            if (new := changes[key]) is not None:
                shown = redactor.shown(key, new)
                # Setting a secret is always recorded, or the lack of a row would confirm a guess.
                if old == new and shown != MASK:
                    continue
                new_pairs[key] = shown
            if old is not None:
                old_pairs[key] = redactor.shown(key, old)
        if old_pairs or new_pairs:
            self._record(table_id, old_pairs, new_pairs)

    def stamp(self, table_id: int) -> None:
        """Note that a Hive table or a view has just been changed."""
        self._exchange(table_id, {DDL_TIME: str(int(time.time()))})

    def remove(self, table_id: int) -> None:
        self.forget()
        self._execute("DELETE FROM properties WHERE id BETWEEN ? AND ?", _id_range(table_id))

    def _exchange(self, table_id: int, changes: Mapping[str, str | None]) -> dict[str, str | None]:
        """Returns the values that these keys had."""
        first_id = table_id << PART_BITS
        part_count, first = self._part(first_id)
        parts: dict[int, dict[str, str]] = {}
        replaced = {}
        for key, new in changes.items():
            part_id = first_id + _part_number(key, part_count)
            if (part := parts.get(part_id)) is None:
                part = parts[part_id] = first if part_id == first_id else self._part(part_id)[1]
            replaced[key] = part.get(key)
            if new is None:
                part.pop(key, None)
            else:
                part[key] = new
        is_crowded = False
        for part_id, part in parts.items():
            if self._save(part_id, part_count, part) <= _LONGEST_CACHED_PART:
                self._changed_parts[part_id] = part_count, part
            is_crowded |= len(part) > _MOST_KEYS_IN_A_PART
        if is_crowded:
            properties = self.stored(table_id)
            self.remove(table_id)
            self._spread(table_id, properties)
        return replaced

    def _part(self, part_id: int) -> tuple[int, dict[str, str]]:
        if cached := self._changed_parts.pop(part_id, None):
            return cached
        if len(self._changed_parts) >= _CACHED_PARTS:
            self.forget()
        for _, part_count, pairs in self._rows.select("properties", "id = ?", part_id):
            return part_count, json.loads(pairs)
        raise missing_row("properties")

    def _spread(self, table_id: int, properties: Mapping[str, str]) -> None:
        if len(properties) <= _MOST_KEYS_IN_A_PART:
            self._save(table_id << PART_BITS, 1, properties)
            return
        part_count = min(len(properties) // _USUAL_KEYS_IN_A_PART, 1 << PART_BITS)
        parts: list[dict[str, str]] = [{} for _ in range(part_count)]
        for key, value in properties.items():
            parts[_part_number(key, part_count)][key] = value
        for part_id, part in enumerate(parts, table_id << PART_BITS):
            self._save(part_id, part_count, part)

    def _save(self, part_id: int, part_count: int, properties: Mapping[str, str]) -> int:
        """Returns the length of the JSON."""
        pairs = to_json(properties)
        self._execute(
            "INSERT INTO properties VALUES (?1, ?2, ?3, ?4) ON CONFLICT (id) DO UPDATE SET pairs = ?3, crc = ?4",
            (part_id, part_count, pairs, of_properties(part_id, part_count, pairs)),
        )
        return len(pairs)

    def _record(self, table_id: int, old_pairs: Mapping[str, str], new_pairs: Mapping[str, str]) -> None:
        # Changes sort by their time, even where the clock ticks more slowly than they come.
        self._changed_at = max(time.time_ns() // 1000, self._changed_at + 1)
        row = table_id, to_json((old_pairs, new_pairs)), self._changed_at, self._user
        self._execute("INSERT INTO property_history VALUES (NULL, ?, ?, ?, ?, ?)", (*row, of_change(*row)))


def _id_range(table_id: int) -> tuple[int, int]:
    return table_id << PART_BITS, ((table_id + 1) << PART_BITS) - 1


def _part_number(key: str, part_count: int) -> int:
    return crc32(key.encode()) % part_count


def _joined(table_id: int, parts: list[tuple[int, int, str]]) -> str:
    """One JSON object from all of a table's parts."""
    first_id = table_id << PART_BITS
    if len(parts) == 1 and parts[0][:2] == (first_id, 1):
        return parts[0][2]
    if not parts or [part[0] - first_id for part in parts] != list(range(parts[0][1])):
        raise missing_row("properties")
    return f"{{{','.join(pairs[1:-1] for _, _, pairs in parts if pairs != '{}')}}}"
