"""Writing a managed table's rows as segments, and merging small ones."""

from __future__ import annotations

import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import pyarrow

from tblprops_dbapi import errors
from tblprops_dbapi.catalog.files import Segment, TableData
from tblprops_dbapi.catalog.model import Table
from tblprops_dbapi.embedded.partition_specs import data_of
from tblprops_dbapi.embedded.scans import Reader, Stored, batch_schema, scan_of
from tblprops_dbapi.engine.files import stored
from tblprops_dbapi.engine.files.partitioning import clustered, runs
from tblprops_dbapi.engine.lowering import lower_plan
from tblprops_dbapi.engine.statement import Statement
from tblprops_dbapi.partition_names import Values

if TYPE_CHECKING:
    from tblprops_dbapi.embedded.session import Session

# Up to this size, rows go into the catalog's own commit, which saves a file and two flushes of the disk.
_BATCH_BYTES = 64 << 10
# A statement keeps its batches in memory until it commits, and the rows of one file until that is written.
_ALL_BATCHES_BYTES = 64 << 20
_BUFFERED_BYTES = 64 << 20
_MOST_BATCHES = 16
_MERGES_IN_A_COMMIT = 200
_MOST_SMALL_FILES = 4
_TINY_FILE_BYTES = 256 << 10
_SMALL_FILE_BYTES = 16 << 20
# Each of DuckDB's threads holds a whole row group while it writes, so a wide table's are shorter.
_ROW_GROUP_ROWS = 245_760
_ROW_GROUP_VALUES = 8 << 20


class SegmentWriter:
    """Makes the segments of one write. `files` is the list that `Warehouse.writing` gave."""

    def __init__(self, session: Session, table: Table, files: list[str]) -> None:
        self.written: dict[Values, list[Segment]] = {}
        self._session = session
        self._table = table
        self._width = len(table.data_columns)
        self.schema = batch_schema(table, self._width)
        self._files = files
        self._batch_bytes = 0

    def write_query(self, statement: Statement, key_count: int, *, is_small: bool) -> None:
        """The statement gives the data columns, then the text of `key_count` partition columns."""
        if key_count or is_small:
            statement = clustered(statement, self._width, key_count) if key_count else statement
            with closing(self._session.engine.stream(statement)) as batches:
                self.write_runs(runs(batches, self._width))
        elif (segment := self.file_of(statement)).rows:
            self.written[()] = [segment]

    def write_runs(self, parts: Iterable[tuple[Values, pyarrow.RecordBatch]]) -> None:
        current: Values = ()
        buffer: list[pyarrow.RecordBatch] = []
        size = 0
        for values, batch in parts:
            if buffer and (values != current or size > _BUFFERED_BYTES):
                self.written.setdefault(current, []).append(self.segment_of(buffer, size))
                buffer, size = [], 0
            current = values
            buffer.append(batch)
            size += batch.nbytes
        if buffer:
            self.written.setdefault(current, []).append(self.segment_of(buffer, size))

    def merged(self, segments: Sequence[Segment]) -> Segment:
        table = self._table
        if all(segment.file is None and segment.width == self._width for segment in segments):
            messages = map(self._session.warehouse.verified_batch, segments)
            batches = [stored.decode(message, self.schema) for message in messages]
            return self.segment_of(batches, sum(segment.size for segment in segments))
        scan = scan_of(replace(table, columns=table.data_columns, partition_count=0), Stored(table, segments))
        with closing(Reader(self._session)) as reader:
            return self.file_of(lower_plan(scan, reader))

    def segment_of(self, batches: Sequence[pyarrow.RecordBatch], size: int) -> Segment:
        if size > _BATCH_BYTES or self._batch_bytes > _ALL_BATCHES_BYTES:
            return self.file_of(stored.select_all(pyarrow.Table.from_batches(batches)))
        message = stored.encode(batches, self.schema)
        self._batch_bytes += len(message)
        return Segment(self._width, sum(map(len, batches)), len(message), zlib.crc32(message), batch=message)

    def file_of(self, statement: Statement) -> Segment:
        warehouse = self._session.warehouse
        file = warehouse.new_file(self._files)
        group_rows = min(_ROW_GROUP_ROWS, _ROW_GROUP_VALUES // self._width)
        options = f"FORMAT parquet, COMPRESSION lz4, PARQUET_VERSION v2, ROW_GROUP_SIZE {group_rows}"
        rows = self._session.engine.fetch(stored.copy_to(statement, warehouse.path(file), options))[0][0].as_py()
        return Segment(self._width, rows, *warehouse.seal(file), file)


def is_crowded(data: TableData, partition_id: int, added: Segment) -> bool:
    """Whether a partition that has just gained this segment may be worth merging."""
    is_batch = added.file is None
    return data.count_segments(partition_id, batches=is_batch) >= (_MOST_BATCHES if is_batch else _MOST_SMALL_FILES)


def merge_small_segments(session: Session, table: Table, partition_ids: Sequence[int]) -> None:
    """Changes no rows, so it conflicts with nothing, and if it fails the next write tries again."""
    with suppress(OSError, MemoryError, sqlite3.Error, errors.Error):
        for start in range(0, len(partition_ids), _MERGES_IN_A_COMMIT):
            crowded = partition_ids[start : start + _MERGES_IN_A_COMMIT]
            while crowded:
                crowded = _merge_once(session, table, crowded)


def _merge_once(session: Session, table: Table, partition_ids: Sequence[int]) -> list[int]:
    """Returns the partitions that have gained a file, which may call for another merge."""
    data, merges, grown = data_of(session, table), [], []
    with session.warehouse.writing() as files:
        writer = SegmentWriter(session, table, files)
        for partition_id in partition_ids:
            old = _worth_merging(data.segments(partition_id))
            # A wider segment has a column that was added after the table was read.
            if old and all(segment.width <= len(table.data_columns) for segment in old):
                merges.append((old, writer.merged(old)))
        with session.catalog.write() if merges else nullcontext():
            for old, new in merges:
                if data.replace_segments(old, new) and new.file is not None:
                    grown.append(old[0].partition_id)
    return grown


def _worth_merging(segments: list[Segment]) -> list[Segment]:
    """A file joins newer ones once they have caught up with its size, so each row is rewritten only a few times."""
    batches = [segment for segment in segments if segment.file is None]
    if len(batches) >= _MOST_BATCHES:
        return batches
    chosen: list[Segment] = []
    total = 0
    for segment in reversed(segments):
        if segment.file is not None and segment.size < _SMALL_FILE_BYTES:
            if chosen and segment.size > max(total * 2, _TINY_FILE_BYTES):
                break
            chosen.append(segment)
            total += segment.size
    return chosen[::-1] if len(chosen) >= _MOST_SMALL_FILES else []
