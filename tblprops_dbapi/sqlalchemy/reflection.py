"""Reflection through SHOW and DESCRIBE, which read the same on every back end."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from sqlalchemy import exc, util
from sqlalchemy import types as sqltypes
from sqlalchemy.engine import default

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import DataType
from tblprops_dbapi.dbapi.descriptions import Description, read_description
from tblprops_dbapi.property_keys import OPTION_PREFIX
from tblprops_dbapi.quoting import string_literal
from tblprops_dbapi.sql.parser.names import parse_name_text
from tblprops_dbapi.sqlalchemy.described_types import type_from_json, type_from_text
from tblprops_dbapi.sqlalchemy.types import from_spark

if TYPE_CHECKING:
    from sqlalchemy.engine import Connection

Method = TypeVar("Method", bound=Callable[..., Any])
_HIVE_FORMAT = {"serde": "Serde Library", "inputFormat": "InputFormat", "outputFormat": "OutputFormat"}
_NOT_FOUND = ("TABLE_OR_VIEW_NOT_FOUND", "SCHEMA_NOT_FOUND", "INVALID_SCHEMA_OR_RELATION_NAME")


def _cached(method: Method) -> Method:
    """Remembers answers in the inspector. SQLAlchemy 1.4's own decorator cannot wrap an annotated function."""

    @wraps(method)
    def remembering(dialect: object, connection: Connection, *names: str | None, **kw: Any) -> Any:
        if (cache := kw.get("info_cache")) is None:
            return method(dialect, connection, *names, **kw)
        key = (method.__name__, *names, *map(kw.get, ("table_name", "schema", "schema_name")))
        if key not in cache:
            cache[key] = method(dialect, connection, *names, **kw)
        return cache[key]

    return cast(Method, remembering)


class ReflectingDialect(default.DefaultDialect):
    def _get_default_schema_name(self, connection: Connection) -> str:
        return _unquoted(_rows(connection, "SHOW CURRENT NAMESPACE")[0][1])

    @_cached
    def get_schema_names(self, connection: Connection, **kw: Any) -> list[str]:
        return [_unquoted(name) for (name,) in _rows(connection, "SHOW SCHEMAS")]

    @_cached
    def has_schema(self, connection: Connection, schema_name: str, **kw: Any) -> bool:
        return schema_name.lower() in map(str.lower, self.get_schema_names(connection, **kw))

    @_cached
    def get_table_names(self, connection: Connection, schema: str | None = None, **kw: Any) -> list[str]:
        views = set(self.get_view_names(connection, schema, **kw))
        return [name for name, is_local in self._list(connection, "TABLES", schema) if not (is_local or name in views)]

    @_cached
    def get_view_names(self, connection: Connection, schema: str | None = None, **kw: Any) -> list[str]:
        try:
            return [name for name, is_local in self._list(connection, "VIEWS", schema) if not is_local]
        except exc.DBAPIError as error:
            if _condition(error) != "MISSING_CATALOG_ABILITY":
                raise
        return []

    @_cached
    def get_temp_view_names(self, connection: Connection, schema: str | None = None, **kw: Any) -> list[str]:
        return [] if schema else [name for name, is_local in self._list(connection, "TABLES", None) if is_local]

    def get_temp_table_names(self, connection: Connection, schema: str | None = None, **kw: Any) -> list[str]:
        return []

    @_cached
    def has_table(self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any) -> bool:
        """pandas asks this of whole queries, so the name is looked for in a listing and never sent."""
        self._ensure_has_table_connection(connection)
        pattern = re.split(r"\W", table_name, maxsplit=1, flags=re.ASCII)[0][:100] + "*"
        try:
            listed = self._list(connection, "TABLES", schema, f" LIKE {string_literal(pattern)}")
        except exc.DBAPIError as error:
            if _condition(error) not in _NOT_FOUND:
                raise
            return False
        return any(name.lower() == table_name.lower() and not (is_local and schema) for name, is_local in listed)

    @_cached
    def get_columns(self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any) -> list[Any]:
        described = self._describe(connection, table_name, schema, **kw)
        # DESCRIBE cuts a wide struct short, and does not quote the names of its fields.
        has_struct = any("struct<" in text for _, text, _ in described.columns)
        exact = self._exact_types(connection, self._qualified(table_name, schema)) if has_struct else {}
        return [
            {
                "name": name,
                "type": _column_type(name, text, exact.get(name) if "struct<" in text else type_from_text(text)),
                "nullable": True,
                "default": described.defaults.get(name),
                "autoincrement": False,
                "comment": comment or None,
            }
            for name, text, comment in described.columns
        ]

    def get_table_comment(self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any) -> Any:
        return {"text": self._describe(connection, table_name, schema, **kw).facts.get("Comment") or None}

    def is_bucketed(self, connection: Connection, table_name: str, schema: str | None) -> bool:
        return "Num Buckets" in self._describe(connection, table_name, schema).facts

    def get_view_definition(self, connection: Connection, view_name: str, schema: str | None = None, **kw: Any) -> str:
        facts = self._describe(connection, view_name, schema, **kw).facts
        name = self._qualified(view_name, schema)
        # For a temp view, only the JSON form has the text.
        if (text := facts.get("View Text") if facts else _described_json(connection, name).get("view_text")) is None:
            raise exc.NoSuchTableError(f"{name} is not a view that SQL defines")
        return str(text)

    @_cached
    def get_table_options(
        self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> dict[str, Any]:
        described = self._describe(connection, table_name, schema, **kw)
        properties, options = {}, {}
        for key, value in _rows(connection, f"SHOW TBLPROPERTIES {self._qualified(table_name, schema)}"):
            if key.startswith(OPTION_PREFIX):
                options[key.removeprefix(OPTION_PREFIX)] = value
            else:
                properties[key] = value
        if described.facts.get("Provider") == "hive":
            # Without these, a table made from the reflected one would be in Hive's text format.
            options |= {key: described.facts[label] for key, label in _HIVE_FORMAT.items() if label in described.facts}
        found = {
            "using": described.facts.get("Provider"),
            "options": options,
            "partitioned_by": described.partitioning,
            "location": described.facts.get("Type") == "EXTERNAL" and described.facts.get("Location"),
        }
        return {"tblprops_properties": properties} | {f"tblprops_{key}": item for key, item in found.items() if item}

    def get_pk_constraint(self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any) -> Any:
        self._describe(connection, table_name, schema, **kw)
        return {"constrained_columns": [], "name": None}

    def get_indexes(self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any) -> list[Any]:
        """Spark's tables have none. A missing table is still an error."""
        self._describe(connection, table_name, schema, **kw)
        return []

    get_foreign_keys = get_unique_constraints = get_check_constraints = get_indexes

    def _list(self, connection: Connection, kind: str, schema: str | None, like: str = "") -> list[tuple[str, bool]]:
        """Each name, and whether it is a temp view of this session. A catalog's root holds tables with no schema."""
        place = f" IN {self.identifier_preparer.quote_schema(schema)}" if schema else ""
        listed = _rows(connection, f"SHOW {kind}{place}{like}")
        return [(name, is_temporary and not namespace) for namespace, name, is_temporary in listed]

    def _qualified(self, table_name: str, schema: str | None) -> str:
        name = self.identifier_preparer.quote_identifier(table_name)
        return f"{self.identifier_preparer.quote_schema(schema)}.{name}" if schema else name

    @_cached
    def _describe(self, connection: Connection, table_name: str, schema: str | None, **kw: Any) -> Description:
        """One statement serves all that an inspector asks about a table."""
        try:
            return read_description(_rows(connection, f"DESCRIBE EXTENDED {self._qualified(table_name, schema)}"))
        except exc.DBAPIError as error:
            if _condition(error) not in _NOT_FOUND:
                raise
            raise exc.NoSuchTableError(f"{schema}.{table_name}" if schema else table_name) from error

    def _exact_types(self, connection: Connection, table: str) -> dict[str, DataType | None]:
        try:
            columns = _described_json(connection, table)["columns"]
        except (exc.ProgrammingError, exc.NotSupportedError):
            # Spark 3 and some catalogs have no JSON form.
            with closing(connection.exec_driver_sql(f"SELECT * FROM {table} LIMIT 0")) as result:
                return {name: type_from_text(str(code)) for name, code, *_ in result.cursor.description}
        types: dict[str, DataType | None] = {}
        for column in columns:
            with suppress(errors.Error):
                types[column["name"]] = type_from_json(column["type"])
        return types


def _rows(connection: Connection, statement: str) -> Sequence[Any]:
    return connection.exec_driver_sql(statement).fetchall()


def _described_json(connection: Connection, table: str) -> Any:
    return json.loads(_rows(connection, f"DESCRIBE EXTENDED {table} AS JSON")[0][0])


def _condition(error: exc.DBAPIError) -> str:
    return (getattr(error.orig, "condition", None) or "").partition(".")[0]


def _unquoted(name: str) -> str:
    return ".".join(parse_name_text(name)) if "`" in name else name


def _column_type(name: str, text: str, data_type: DataType | None) -> sqltypes.TypeEngine[Any]:
    column_type = sqltypes.NullType() if data_type is None else from_spark(data_type)
    if isinstance(column_type, sqltypes.NullType):
        util.warn(f"Did not recognize type '{text}' of column '{name}'")
    return column_type
