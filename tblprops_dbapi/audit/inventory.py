"""Finding a target's tables and views by pattern, and reading their properties."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple, TypeAlias

from tblprops_dbapi import Connection, errors
from tblprops_dbapi.audit.sessions import Sessions, is_disconnection
from tblprops_dbapi.quoting import quote_name, quote_qualified
from tblprops_dbapi.sql.parser.names import parse_name_text

EVERYTHING = ("*",)
_WILDCARD = re.compile(r"[*?[]")


class Relation(NamedTuple):
    """A table or a permanent view."""

    schema: str
    name: str
    is_view: bool = False

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"

    @property
    def sql(self) -> str:
        return quote_qualified((self.schema, self.name))

    @property
    def kind(self) -> str:
        return "VIEW" if self.is_view else "TABLE"


Inventory: TypeAlias = dict[Relation, dict[str, str]]


class Names:
    """Matches shell patterns against `schema.table`, ignoring case, without trying each on every name."""

    def __init__(self, relations: Iterable[Relation]) -> None:
        self._relations = {str(relation).lower(): relation for relation in relations}
        self._names = sorted(self._relations)

    def matching(self, pattern: str) -> list[Relation]:
        pattern, prefix = pattern.lower(), _fixed_start(pattern)
        if prefix == pattern:
            return [self._relations[pattern]] if pattern in self._relations else []
        near = self._names[bisect_left(self._names, prefix) : bisect_left(self._names, prefix + "\U0010ffff")]
        return [self._relations[name] for name in near if fnmatchcase(name, pattern)]

    def matching_any(self, patterns: Iterable[str]) -> list[Relation]:
        return sorted({relation for pattern in patterns for relation in self.matching(pattern)})


def no_match(pattern: str) -> str:
    advice = "" if "." in pattern else " A pattern is matched against schema.table."
    return f'"{pattern}" matches no table or view.{advice}'


def require_matches(patterns: Iterable[str], relations: Iterable[Relation]) -> None:
    names = Names(relations)
    for pattern in patterns:
        if pattern not in EVERYTHING and not names.matching(pattern):
            raise errors.ProgrammingError(no_match(pattern), sqlstate="42P01")


def _fixed_start(pattern: str) -> str:
    return _WILDCARD.split(pattern.lower(), maxsplit=1)[0]


def list_schemas(connection: Connection, patterns: Iterable[str]) -> list[str]:
    """The schemas that may hold a match. The others are never opened, since the account may have no right to."""
    starts = {_fixed_start(pattern).partition(".")[:2] for pattern in patterns}
    listed = (parse_name_text(name)[-1] if "`" in name else name for (name,) in connection.execute("SHOW SCHEMAS"))
    return [
        schema
        for schema in listed
        if any(schema.lower() == start if dot else schema.lower().startswith(start) for start, dot in starts)
    ]


def list_relations(connection: Connection, schema: str) -> list[Relation]:
    tables = connection.execute(f"SHOW TABLES IN {quote_name(schema)}").fetchall()
    try:
        views = connection.execute(f"SHOW VIEWS IN {quote_name(schema)}").fetchall() if tables else []
    except errors.Error as error:
        if not (error.condition or "").startswith("MISSING_CATALOG_ABILITY"):
            raise
        views = []
    # Spark's own catalog lists views among the tables too.
    is_view = {name: kind for kind, rows in ((False, tables), (True, views)) for _, name, temp in rows if not temp}
    return [Relation(schema, *item) for item in is_view.items()]


def read_properties(connection: Connection, relation: Relation) -> dict[str, str]:
    return dict(connection.execute(f"SHOW TBLPROPERTIES {relation.sql}").fetchall())


def read_inventory(sessions: Sessions, patterns: Collection[str], keys: Collection[str] | None = None) -> Inventory:
    """The matching tables and views, in order, with their properties. Those not in `keys` may be left out."""
    if _has_information_schema(sessions.connection):
        try:
            found = _query_inventory(sessions.connection, keys)
            return {relation: found[relation] for relation in Names(found).matching_any(patterns)}
        except errors.DatabaseError as error:
            # The table that cannot be read, such as a Delta table whose folder is gone, may not be among those wanted.
            if is_disconnection(error) or error.sqlstate == errors.cancelled().sqlstate:
                raise
    listings = sessions.map(list_relations, list_schemas(sessions.connection, patterns))
    relations = Names(relation for listing in listings for relation in listing).matching_any(patterns)
    return dict(zip(relations, sessions.map(_read_named_properties, relations), strict=True))


def _read_named_properties(connection: Connection, relation: Relation) -> dict[str, str]:
    try:
        return read_properties(connection, relation)
    except errors.Error as error:
        error.message = f"Cannot read {relation}: {error.message}"
        raise


def _has_information_schema(connection: Connection) -> bool:
    try:
        return bool(connection.execute("SHOW TABLES IN information_schema LIKE 'table_property_history'").fetchall())
    except errors.Error as error:
        if is_disconnection(error):
            raise
        return False


def _query_inventory(connection: Connection, keys: Collection[str] | None) -> Inventory:
    """One query, so that the tables and their properties are of one moment."""
    query = f"""
        SELECT table_schema, table_name, CAST(NULL AS STRING), table_type FROM information_schema.tables UNION ALL
        SELECT * FROM information_schema.table_properties {"" if keys is None else "WHERE key IN (?)"}"""
    properties: dict[tuple[str, str], dict[str | None, str]] = {}
    for schema, name, key, value in connection.execute(query, None if keys is None else [list(keys)]).fetchall():
        properties.setdefault((schema, name), {})[key] = value
    return {
        Relation(*name, pairs.pop(None) == "VIEW"): pairs  # type: ignore[misc]
        for name, pairs in properties.items()
    }
