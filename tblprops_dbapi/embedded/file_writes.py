"""Writes to the user's own folders, in the format and layout that Spark would give them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.catalog.files import Partition
from tblprops_dbapi.embedded.changes import advance, current_table
from tblprops_dbapi.embedded.external import folder_of, has_partition_folders, is_delta, lists_partitions
from tblprops_dbapi.embedded.file_scans import access_to, require_session_zone
from tblprops_dbapi.embedded.insertion import Write
from tblprops_dbapi.embedded.locations import require_writable_folder
from tblprops_dbapi.embedded.partition_specs import data_of, name_of
from tblprops_dbapi.engine.files.parallel import FILES_AT_ONCE, for_each, take_bytes
from tblprops_dbapi.engine.files.partitioning import clustered, runs
from tblprops_dbapi.engine.files.publishing import Staging
from tblprops_dbapi.engine.statement import Statement
from tblprops_dbapi.functions.fragments import Sql
from tblprops_dbapi.partition_names import Values

if TYPE_CHECKING:
    from pyarrow import RecordBatch

    from tblprops_dbapi.embedded.session import Session


class FolderWrite:
    def __init__(self, session: Session, write: Write) -> None:
        table = write.table
        assert table.location is not None
        if session.catalog.transactions.holds_lock:
            message = "A write to files outside the warehouse cannot be undone, so it cannot be part of a transaction."
            raise errors.spark_error(None, message, sqlstate="25001")
        if is_delta(table) or table.buckets:
            raise errors.not_supported(f"Writing the files of a {'bucketed' if table.buckets else 'Delta'} table")
        require_writable_folder(session, table.location)
        if not (table.partition_count or write.overwrite) and has_partition_folders(table):
            raise errors.not_supported(
                "Adding rows beside partition folders, to a table that is not PARTITIONED BY them,"
            )
        require_session_zone(session, table, (column.name for column in table.partition_columns))
        self._session = session
        self._write = write
        self._format = access_to(session, table)[0]
        self._staging = Staging(table.location)
        self._folders: dict[str, str] = {}
        self._unlisted: list[str] = []
        self._listed_early = False
        self._rows = 0

    def stage(self, statement: Statement) -> None:
        write, engine = self._write, self._session.engine
        fields = [types.Field(column.name, types.without_lengths(column.type)) for column in write.table.data_columns]
        values = [Sql(f"c{position}").typed(field.type) for position, field in enumerate(fields)]
        encoded = [value.text for value in self._format.encode(fields, values)]
        keys = [f"c{len(fields) + position}" for position in range(write.key_count)]
        items = ", ".join(f"{item} AS c{position}" for position, item in enumerate((*encoded, *keys)))
        statement = replace(statement, sql=f"SELECT {items} FROM ({statement.sql})")
        write_file = self._format.writer(fields, engine)
        with closing(engine.stream(clustered(statement, len(encoded), len(keys)) if keys else statement)) as batches:
            files = self._files(runs(batches, len(encoded)))
            if self._format.file_bytes is None:
                for path, rows in files:
                    write_file(path, rows)
            else:
                for_each(lambda file: write_file(*file), files, FILES_AT_ONCE)
        if not keys and not self._folders:
            # A file with no rows still tells a reader the columns.
            write_file(self._staging.new_file(self._folder(()), self._format.extension), ())
        if lists_partitions(write.table) and not write.if_not_exists and self._unlisted:
            self._list_partitions()

    def _list_partitions(self) -> None:
        """A kill may come between moving the files in and the commit. Listed beforehand, none of them is missed."""
        table, catalog = self._write.table, self._session.catalog
        with catalog.write():
            if (current := catalog.find_table(table.schema or "", table.name)) is not None and current.id == table.id:
                for name in self._unlisted:
                    data_of(self._session, table).ensure_partition(name)
                self._listed_early = True

    def commit(self, write: Write) -> int:
        """Inside the catalog's write, which keeps other connections from publishing at the same time."""
        table, prefix = write.table, name_of(write.table, write.static)
        replaces_all = write.overwrite and not write.dynamic
        replaced = list(self._folders.values()) if write.overwrite else []
        if replaces_all and write.key_count:
            replaced = [folder_of(table, Partition(prefix))]
        if not table.is_temporary:
            data = data_of(self._session, advance(self._session, current_table(self._session, table)))
            for partition in data.partitions(prefix) if replaces_all and write.key_count else ():
                if partition.location is not None:
                    replaced.append(partition.location)
                if partition.name not in self._folders:
                    data.drop_partition(partition)
            for name in self._folders:
                data.ensure_partition(name)
        self._staging.publish(replaced)
        self._listed_early = False
        return self._rows

    def close(self) -> None:
        self._staging.close()
        if self._listed_early:
            # The failure that brought us here is the one to report.
            with suppress(errors.Error), self._session.catalog.write():
                data = data_of(self._session, self._write.table)
                for name in self._unlisted:
                    if not os.path.exists(self._folders[name]) and (partition := data.find_partition(name)):
                        data.drop_partition(partition)

    def _files(self, parts: Iterable[tuple[Values, RecordBatch]]) -> Iterator[tuple[str, Iterable[RecordBatch]]]:
        """The path and the rows of each file to write."""
        size = self._format.file_bytes
        for key, run in groupby(parts, itemgetter(0)):
            folder, batches = self._folder(key), (self._counted(batch) for _, batch in run)
            for rows in [batches] if size is None else iter(partial(take_bytes, batches, size), []):
                yield self._staging.new_file(folder, self._format.extension), rows

    def _counted(self, batch: RecordBatch) -> RecordBatch:
        self._rows += len(batch)
        return batch

    def _folder(self, key: Values) -> str:
        table = self._write.table
        name = name_of(table, self._write.static + key)
        known = data_of(self._session, table).find_partition(name) if lists_partitions(table) else None
        if known is None:
            self._unlisted.append(name)
        self._folders[name] = folder_of(table, known or Partition(name))
        return self._folders[name]
