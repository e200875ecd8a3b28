"""Scans of the user's own files: which files, in what format, with which columns."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import quote

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.catalog.files import Partition
from tblprops_dbapi.catalog.formats import equivalent_source
from tblprops_dbapi.catalog.model import HIVE, Table, TableColumn, find_named
from tblprops_dbapi.embedded.external import folder_of, lists_partitions
from tblprops_dbapi.embedded.locations import is_allowed, is_catalog_file, require_access, resolve_location
from tblprops_dbapi.embedded.pruning import passing, split_filters
from tblprops_dbapi.embedded.scans import External, Part, Reader, file_format_of, stored_value, values_of
from tblprops_dbapi.embedded.table_layout import stored_columns
from tblprops_dbapi.engine.files.formats import DataFile, FileFormat, FileOptions, Request, open_format
from tblprops_dbapi.engine.files.listing import Lister, Listing, key_type
from tblprops_dbapi.engine.files.partitioning import value_by_file
from tblprops_dbapi.engine.files.publishing import finish_writes
from tblprops_dbapi.functions.fragments import Sql, constant
from tblprops_dbapi.functions.padding import padded
from tblprops_dbapi.partition_names import column_in
from tblprops_dbapi.plan.nodes import Scan
from tblprops_dbapi.settings import Settings
from tblprops_dbapi.zones import find_zone

if TYPE_CHECKING:
    from tblprops_dbapi.embedded.session import Session
    from tblprops_dbapi.engine.lowering import Lowering

# Hive looks for these among a table's properties as well as its serde's.
_SERDE_KEYS = (
    "field.delim", "colelction.delim", "collection.delim", "mapkey.delim", "line.delim", "escape.delim",
    "serialization.null.format", "serialization.encoding", "skip.header.line.count", "skip.footer.line.count",
)  # fmt: skip
_UNSAFE_IN_URI = re.compile(r'[\s\x00-\x1f\x7f-\x9f"#%<>?[\\\]^`{|}]')


def access_to(session: Session, table: Table) -> tuple[FileFormat, Lister]:
    name, given = file_format_of(table), dict(table.options)
    if any(types.holds_time(column.type) for column in table.columns):
        raise errors.not_supported("The type TIME in files outside the warehouse")
    if table.serde is not None and equivalent_source(table.serde) not in ("text", "parquet", "orc"):
        raise errors.not_supported(f"A file of {table.serde.library} and {table.serde.input_format}")
    if name == HIVE:
        properties = session.catalog.properties.stored(table.id)
        given |= {key: properties[key] for key in _SERDE_KEYS if key in properties}
    options = FileOptions(given)
    options.take("partitionOverwriteMode")
    if name != HIVE:
        options.take("serialization.format")
    base_path = options.take("basePath")
    lister = Lister(
        partial(require_access, session),
        base_path and resolve_location(session, base_path),
        options.take("pathGlobFilter"),
        options.flag("recursiveFileLookup"),
    )
    return open_format(name, options, session.settings), lister


def require_session_zone(session: Session, table: Table, key_names: Iterable[str]) -> None:
    """Spark applies the option `timeZone` to the names of partition folders too."""
    zone = FileOptions(table.options).take("timeZone")
    keys = (find_named(table.columns, name) for name in key_names)
    if zone and find_zone(zone) != session.settings.zone and any(key and key.type is types.TIMESTAMP for key in keys):
        raise errors.not_supported("A TIMESTAMP partition column beside an option `timeZone` that is not the session's")


def discover(session: Session, table: Table, lister: Lister) -> Listing:
    """A stored table's folder is empty until something is written there, but any other path must exist."""
    location = readable_location(session, table)
    try:
        listing = lister.discover(location)
    except errors.Error as error:
        if error.condition != "PATH_NOT_FOUND" or table.is_temporary:
            raise
        return Listing(())
    for file in listing.files:
        if is_catalog_file(session, file.path):
            require_access(session, file.path)
    return listing


def readable_location(session: Session, table: Table) -> str:
    """Once any write is finished that was killed there, or in the folder that it is a partition or a pattern of."""
    assert table.location is not None
    path = require_access(session, table.location)
    finish_writes(path, may_write=not session.options.read_only)
    while re.search(r"[=*?[{]", os.path.basename(path)) and is_allowed(session, path := os.path.dirname(path)):
        finish_writes(path, may_write=not session.options.read_only)
    return table.location


def with_found_columns(session: Session, table: Table) -> External:
    """The files' columns unless the table has its own, then those that their folders' names give."""
    file_format, lister = access_to(session, table)
    listing = discover(session, table, lister)
    columns = list(table.columns)
    if not columns:
        if table.serde or (fields := file_format.infer(listing.files, session.engine)) is None:
            advice = f" Those in {listing.skipped} need the option `recursiveFileLookup`." if listing.skipped else ""
            message = f"{table.location} has no data to tell the columns by.{advice}"
            raise errors.spark_error("UNABLE_TO_INFER_SCHEMA", message)
        columns = [TableColumn(0, field.name, field.type, comment=field.comment) for field in fields]
    keys = []
    for position, name in enumerate(listing.key_names):
        known = find_named(columns, name)
        if known is None or not table.columns:
            texts = {file.keys[position] for file in listing.files}
            key = TableColumn(0, name, key_type(texts, session.settings.timestamp_type))
        else:
            key = known
        if known is not None and not table.columns and table.is_temporary:
            # A column that the files have too keeps its place, and takes its values from the folders.
            columns[columns.index(known)] = key
        else:
            columns = [column for column in columns if column is not known]
            keys.append(key)
    stored = stored_columns([*columns, *keys], keep_not_null=False)
    return External(replace(table, columns=stored, partition_count=len(keys)), listing)


def parts(reader: Reader, scan: Scan, source: External, lowering: Lowering) -> Iterator[Part]:
    session, table = reader.session, source.table
    file_format, lister = access_to(session, table)
    if source.listing is None and lists_partitions(table):
        readable_location(session, table)
        files = [file for each in reader.partitions(scan, table) for file in partition_files(table, each, lister)]
        listing = Listing(files, tuple(column.name for column in table.partition_columns))
        key_settings = session.settings
    else:
        listing = _pruned(session, scan, source.listing or discover(session, table, lister))
        # A folder's name that does not fit its column is an error even with ANSI off.
        key_settings = Settings({**session.settings.values, "spark.sql.ansi.enabled": "true"})
    require_session_zone(session, table, listing.key_names)
    # A listing made during another process's overwrite may have both old files and new. This removes the old.
    readable_location(session, table)
    if listing.skipped:
        remark = f"As in Spark, the files in {listing.skipped} were not read. See the option `recursiveFileLookup`."
        reader.messages.append(errors.Warning(remark))
    if not listing.files:
        return
    keys = {name.lower(): position for position, name in enumerate(listing.key_names)}
    columns = [column for column in table.columns if column.name.lower() not in keys]
    if not file_format.tells_missing_columns and any(column.fill_sql != "NULL" for column in columns):
        raise errors.not_supported("A column with a DEFAULT in a table over files of text")
    positions = {column.name: position for position, column in enumerate(columns)}
    fields = [types.Field(column.name, types.without_lengths(column.type)) for column in columns]
    wanted = [positions[column.name] for column in scan.columns if column.name in positions and reader.needs(column)]
    for rows in file_format.read(Request(listing.files, fields, wanted, lowering, session.engine, reader.messages)):
        values: list[Sql] = []
        for output in scan.columns:
            if not reader.needs(output):
                value = constant(None, output.type)
            elif (position := positions.get(output.name)) is None:
                texts = [file.keys[keys[output.name.lower()]] for file in rows.files]
                value = value_by_file(texts, output.type, key_settings)
            elif (found := rows.values.get(position)) is None:
                column = columns[position]
                value = lowering.expression(stored_value(session, column.fill_sql, column))
            else:
                value = found
            values.append(value if output.declared is None else padded(value, output.declared))
        if scan.file_column is not None:
            paths = [_uri(file.path) for file in rows.files] if reader.needs(scan.file_column) else [""]
            values.append(value_by_file(paths, types.STRING, session.settings))
        yield Part(values, rows.source)


def _uri(path: str) -> str:
    """Java escapes fewer characters than `Path.as_uri` does."""
    return "file:///" + _UNSAFE_IN_URI.sub(lambda found: quote(found[0]), path.replace(os.sep, "/").lstrip("/"))


def partition_files(table: Table, partition: Partition, lister: Lister) -> list[DataFile]:
    folder = folder_of(table, partition)
    lister.check(folder)
    files, values = lister.entries(folder)[0], values_of(table, partition)
    for file in files if partition.location else ():
        lister.check(file.path)
    return [DataFile(*file[:3], values) for file in files]


def _pruned(session: Session, scan: Scan, listing: Listing) -> Listing:
    spelled = {column.name.lower(): column.name for column in scan.partition_columns}
    names = [spelled.get(name.lower(), name) for name in listing.key_names]
    if not scan.partition_filters or not spelled.keys() <= set(map(str.lower, names)):
        return listing
    leading, filters = split_filters(scan, names, canonical=False)
    keys = list({file.keys for file in listing.files if file.keys[: len(leading)] == leading})
    kept = {keys[position] for position in passing(session, scan, names, filters, keys)} if filters else set(keys)
    return listing._replace(files=[file for file in listing.files if file.keys in kept])


def found_partitions(session: Session, table: Table) -> Iterator[tuple[list[str], str]]:
    """The folders under the table's location that are named as its partitions are, each with those names."""
    lister = Lister(partial(require_access, session))

    def below(folder: str, names: list[str]) -> Iterator[tuple[list[str], str]]:
        if len(names) == table.partition_count:
            yield names, folder
            return
        for child in lister.entries(folder)[1]:
            name = os.path.basename(child)
            if name.partition("=")[2] and column_in(name).lower() == table.partition_columns[len(names)].name.lower():
                yield from below(child, [*names, name])

    return below(readable_location(session, table), [])
