"""Copying a source's definitions and properties into a local catalog."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from functools import partial

from tblprops_dbapi import Connection, connect, errors
from tblprops_dbapi.audit.definitions import Definition, read_definition
from tblprops_dbapi.audit.inventory import EVERYTHING, Names, Relation, list_relations, list_schemas, require_matches
from tblprops_dbapi.audit.mirror_writer import MirrorReport, MirrorWriter
from tblprops_dbapi.audit.sessions import (
    DEFAULT_CONNECTIONS,
    Target,
    attempt,
    cause_of,
    open_sessions,
)
from tblprops_dbapi.quoting import quote_name

# The source's view texts and defaults are run as they stand, so they must not reach this machine's variables or files.
_LOCAL_SETTINGS = {"spark.sql.variable.substitute": False}


def mirror(
    source: Target,
    catalog: str | os.PathLike[str],
    *,
    tables: Collection[str] = EVERYTHING,
    connections: int = DEFAULT_CONNECTIONS,
    progress: Callable[[int, int], object] | None = None,
) -> MirrorReport:
    """Bring the catalog file up to date with the source, in one commit. `progress` is called with (read, total)."""
    if "://" in os.fspath(catalog):
        raise errors.InterfaceError("A mirror is written to a catalog file, not to a cluster.", None, "08001")
    report = MirrorReport()
    with open_sessions(source, connections) as sessions:
        names = list_schemas(sessions.connection, tables)
        schemas: dict[str, str] = {}
        listed: list[Relation] = []
        for schema, found in zip(names, sessions.map(partial(attempt, _read_schema), names), strict=True):
            if isinstance(found, errors.Error):
                report.skipped[schema] = f"Cannot list the schema: {cause_of(found)}"
            else:
                schemas[schema] = found[0]
                listed += found[1]
        if not report.skipped:
            require_matches(tables, listed)
        relations = Names(listed).matching_any(tables)
        with (
            connect(catalog, conf=_LOCAL_SETTINGS, autocommit=False, sandbox=True) as local,
            connect(conf=_LOCAL_SETTINGS, sandbox=True) as scratch,
        ):
            definitions: list[Definition] = []
            readings = sessions.map(partial(attempt, read_definition), relations)
            for done, (relation, read) in enumerate(zip(relations, readings, strict=True), 1):
                if isinstance(read, errors.Error):
                    report.skipped[str(relation)] = f"Cannot read it: {cause_of(read)}"
                else:
                    definitions.append(read)
                if progress is not None:
                    progress(done, len(relations))
            writer = MirrorWriter(local, scratch, report)
            writer.drop_departed(tables, relations, unlisted_schemas=set(names) - schemas.keys())
            writer.write(schemas, definitions)
    return report


def _read_schema(connection: Connection, schema: str) -> tuple[str, list[Relation]]:
    """Its comment, and what it holds."""
    facts: dict[str, str] = dict(connection.execute(f"DESCRIBE SCHEMA {quote_name(schema)}").fetchall())
    return facts.get("Comment") or "", list_relations(connection, schema)
