"""The catalog's lists of each table's partitions, and of the segments that hold a managed table's rows."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tblprops_dbapi.catalog.checksums import COVERED, with_crc
from tblprops_dbapi.catalog.codec import to_json
from tblprops_dbapi.catalog.rows import Rows
from tblprops_dbapi.partition_names import Values, value_in

# The partition id of an unpartitioned table's segments.
UNPARTITIONED = 0


class Partition(NamedTuple):
    """`name` is Hive's relative path, such as `day=1/hour=2`. Only one that was given a LOCATION has its own."""

    name: str
    id: int = UNPARTITIONED
    location: str | None = None
    stored_statistics: str | None = None

    @property
    def values(self) -> Values:
        return tuple(value_in(part) for part in self.name.split("/")) if self.name else ()

    @property
    def statistics(self) -> Mapping[str, Any]:
        return dict(json.loads(self.stored_statistics or "{}"))


class Segment(NamedTuple):
    """Rows of one partition that never change: a Parquet `file` in the warehouse, or an Arrow `batch` kept right here.

    It has the table's first `width` columns, since later ones may be added.
    """

    width: int
    rows: int
    size: int
    checksum: int
    file: str | None = None
    batch: bytes | None = None
    partition_id: int = UNPARTITIONED
    id: int = 0


def select_segments(rows: Rows, condition: str = "", *values: object, order: str = "") -> Iterator[tuple[int, Segment]]:
    """With the id of each one's table."""
    for table_id, partition_id, *contents, segment_id in rows.each(
        "segments", condition, *values, also="batch, id", order=order
    ):
        yield table_id, Segment._make((*contents, partition_id, segment_id))


class TableData:
    """One table's partitions and segments. Read them inside a snapshot, and change them inside a write."""

    def __init__(self, rows: Rows, table_id: int) -> None:
        self._rows = rows
        self._execute = rows.connection.execute
        self._id = table_id

    def partitions(self, prefix: str = "") -> list[Partition]:
        """Those whose names start with these whole `column=value` parts, in order of name."""
        if not prefix:
            return self._partitions("")
        # '0' is the character after '/'.
        return self._partitions(
            "AND name >= ? AND name < ? AND (name = ? OR name > ?)", prefix, prefix + "0", prefix, prefix + "/"
        )

    def find_partition(self, name: str) -> Partition | None:
        return next(iter(self._partitions("AND name = ?", name)), None)

    def _partitions(self, condition: str, *values: str) -> list[Partition]:
        rows = self._rows.each("partitions", f"table_id = ? {condition}", self._id, *values, also="id", order="name")
        return [Partition(name, number, location, statistics) for _, name, location, statistics, number in rows]

    def ensure_partition(self, name: str, location: str | None = None) -> Partition:
        if not name:
            return Partition(name)
        if (partition := self.find_partition(name)) is not None:
            return partition
        added = self._execute(
            "INSERT INTO partitions VALUES (NULL, ?, ?, ?, ?, ?)", with_crc(self._id, name, location, None)
        )
        return Partition(name, added.lastrowid or 0, location)

    def save_partition(self, partition: Partition) -> None:
        row = with_crc(self._id, partition.name, partition.location, partition.stored_statistics)
        query = "UPDATE partitions SET (name, location, statistics, crc) = (?, ?, ?, ?) WHERE id = ?"
        self._execute(query, (*row[1:], partition.id))

    def set_statistics(self, partition: Partition, statistics: Mapping[str, int]) -> None:
        self.save_partition(partition._replace(stored_statistics=to_json(statistics)))

    def empty(self, partition: Partition) -> None:
        self._execute("DELETE FROM segments WHERE table_id = ? AND partition_id = ?", (self._id, partition.id))

    def drop_partition(self, partition: Partition) -> None:
        self.empty(partition)
        self._execute("DELETE FROM partitions WHERE id = ?", (partition.id,))

    def segments(self, partition_id: int) -> list[Segment]:
        """Files first, then batches, each from oldest to newest."""
        condition, order = "table_id = ? AND partition_id = ?", "file IS NULL, id"
        return [segment for _, segment in select_segments(self._rows, condition, self._id, partition_id, order=order)]

    def count_segments(self, partition_id: int, *, batches: bool) -> int:
        query = "SELECT count(*) FROM segments WHERE table_id = ? AND partition_id = ? AND (file IS NULL) = ?"
        return int(self._execute(query, (self._id, partition_id, batches)).fetchone()[0])

    def add_segment(self, partition_id: int, segment: Segment) -> None:
        query = f"INSERT INTO segments ({COVERED['segments'][0]}, crc, batch) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._execute(query, (*with_crc(self._id, partition_id, *segment[:5]), segment.batch))

    def replace_segments(self, old: Sequence[Segment], new: Segment) -> bool:
        """Does nothing, and says so, if another connection has removed one of `old`."""
        if not all(self._execute("SELECT 1 FROM segments WHERE id = ?", (segment.id,)).fetchone() for segment in old):
            return False
        for segment in old:
            self._execute("DELETE FROM segments WHERE id = ?", (segment.id,))
        self.add_segment(old[0].partition_id, new)
        return True
