"""Reading what a table or a view is, in as few statements as give exact answers."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from tblprops_dbapi import Connection, errors
from tblprops_dbapi.audit.inventory import Relation, read_properties
from tblprops_dbapi.audit.keys import without_masks
from tblprops_dbapi.audit.sessions import attempt, is_disconnection
from tblprops_dbapi.audit.statements import names_text, pairs_text
from tblprops_dbapi.dbapi.descriptions import read_description
from tblprops_dbapi.property_keys import DDL_TIME, OPTION_PREFIX
from tblprops_dbapi.quoting import quote_name, string_literal
from tblprops_dbapi.redaction import MASK, OPTIONS_REGEX
from tblprops_dbapi.sql.ast import tables as ast
from tblprops_dbapi.sql.parser.names import parse_name_text
from tblprops_dbapi.sql.parser.statements import parse_statement
from tblprops_dbapi.sql.tokens import Tokens

_BUILT_IN_SOURCES = ("parquet", "orc", "json", "csv", "text", "xml")
_JSON_SETTINGS = "view_creation_spark_configuration"
_COMMONEST_SETTINGS = ("spark.sql.ansi.enabled", "spark.sql.session.timeZone")
# A view records these too. Spark's Thrift server sets the first in every session, and a mirror keeps its own others.
_WITHOUT_EFFECT_ON_ROWS = ("spark.sql.binaryOutputStyle", "spark.sql.variable.substitute", OPTIONS_REGEX)
_CUT_SHORT = " more field"


class Column(NamedTuple):
    """`type` and `default` are SQL."""

    name: str
    type: str
    comment: str | None = None
    default: str | None = None


class Definition(NamedTuple):
    """`storage` is the clauses that say how a table is kept, or None where the engine has no such way.

    The fields from `query` on are a view's.
    """

    relation: Relation
    properties: Mapping[str, str]
    columns: tuple[Column, ...]
    comment: str | None
    partitions: tuple[str, ...] = ()
    provider: str = ""
    storage: str | None = None
    location: str | None = None
    query: str = ""
    query_schema: str = ""
    schema_mode: str = ""
    settings: Mapping[str, str] = {}


def read_definition(connection: Connection, relation: Relation) -> Definition:
    if relation.is_view:
        return _described(connection, relation)
    text, created = _show_create(connection, relation, "")
    # Spark shows a Hive table as the nearest data source table, or not at all, unless it is asked for the serde.
    if created is None or DDL_TIME in created.clauses.properties:
        created = _show_create(connection, relation, " AS SERDE")[1] or created
    if created is None:
        return _described(connection, relation)
    clauses = created.clauses
    is_built_in = (clauses.provider or "").lower() in _BUILT_IN_SOURCES
    # Spark's versions differ in how they escape this text, and other sources list properties of their own.
    if is_built_in and "\\" not in text and DDL_TIME not in clauses.properties:
        options = {OPTION_PREFIX + key: str(value) for key, value in clauses.options.items()}
        properties = {**clauses.properties, **options}
    else:
        properties = read_properties(connection, relation)
    columns = tuple(
        Column(column.name, column.type.sql, column.comment, column.default and column.default.text)
        for column in (*created.columns, *clauses.partitioning.columns)
    )
    partitions = clauses.partitioning.names or tuple(column.name for column in clauses.partitioning.columns)
    provider = clauses.provider or f"hive: {clauses.row_format and clauses.row_format.library}"
    storage = _storage_clauses(clauses) if is_built_in or clauses.provider is None else None
    return Definition(relation, properties, columns, clauses.comment, partitions, provider, storage, clauses.location)


def _show_create(connection: Connection, relation: Relation, form: str) -> tuple[str, ast.CreateTable | None]:
    """None where Spark cannot show the table, or shows it with clauses that only the cluster knows."""
    try:
        ((text,),) = connection.execute(f"SHOW CREATE TABLE {relation.sql}{form}").fetchall()
        statement = parse_statement(Tokens(text))
    except errors.Error as error:
        if is_disconnection(error):
            raise
        return "", None
    return text, statement if isinstance(statement, ast.CreateTable) else None


def _storage_clauses(clauses: ast.TableClauses) -> str:
    """Never the location: a job under test must not write to the real table's files."""
    parts = [f"USING {clauses.provider}"] if clauses.provider else []
    if options := {key: str(value) for key, value in clauses.options.items() if key.lower() != "path"}:
        parts.append(f"OPTIONS {pairs_text(without_masks(options))}")
    if buckets := clauses.bucketing or clauses.partitioning.bucketing:
        order = f" SORTED BY {names_text(buckets.sort_columns)}" if buckets.sort_columns else ""
        parts.append(f"CLUSTERED BY {names_text(buckets.columns)}{order} INTO {buckets.number} BUCKETS")
    if (row_format := clauses.row_format) and row_format.library:
        parts.append(f"ROW FORMAT SERDE {string_literal(row_format.library)}")
        if serde_properties := {key: value for key, value in row_format.properties.items() if key.lower() != "path"}:
            parts.append(f"WITH SERDEPROPERTIES {pairs_text(without_masks(serde_properties))}")
    if isinstance(clauses.stored_as, tuple):
        parts.append("STORED AS INPUTFORMAT {} OUTPUTFORMAT {}".format(*map(string_literal, clauses.stored_as)))
    return " ".join(parts)


def _described(connection: Connection, relation: Relation) -> Definition:
    described = read_description(connection.execute(f"DESCRIBE TABLE EXTENDED {relation.sql}").fetchall())
    columns, facts = tuple(Column(*row) for row in described.columns), described.facts
    if any(_CUT_SHORT in column.type for column in columns):
        whole = connection.execute(f"SELECT * FROM {relation.sql} LIMIT 0").description or ()
        columns = tuple(column._replace(type=found.type_code) for column, found in zip(columns, whole, strict=True))
    definition = Definition(relation, read_properties(connection, relation), columns, facts.get("Comment"))
    if not relation.is_view:
        return definition._replace(
            partitions=tuple(described.partitioning),
            provider=facts.get("Provider", "unknown"),
            location=facts.get("Location") if facts.get("Type") == "EXTERNAL" else None,
        )
    settings = sorted(_view_settings(connection, relation).items())
    return definition._replace(
        query=facts.get("View Text", ""),
        query_schema=parse_name_text(facts.get("View Catalog and Namespace") or quote_name(relation.schema))[-1],
        schema_mode=facts.get("View Schema Mode", ""),
        settings={key: value for key, value in settings if key not in _WITHOUT_EFFECT_ON_ROWS and value != MASK},
    )


def _view_settings(connection: Connection, view: Relation) -> dict[str, str]:
    """Those that it was made under. Where Spark has no way to list them, the two commonest are asked for by name."""
    described = attempt(_described_as_json, connection, view)
    if isinstance(described, dict) and _JSON_SETTINGS in described:
        return dict(described[_JSON_SETTINGS])
    settings = {}
    for name in _COMMONEST_SETTINGS:
        for *_, value in connection.execute(f"SHOW TBLPROPERTIES {view.sql} ('view.sqlConfig.{name}')").fetchall():
            # An absent key is answered with a sentence that ends in it.
            if not value.endswith(name):
                settings[name] = value
    return settings


def _described_as_json(connection: Connection, relation: Relation) -> Any:
    ((text,),) = connection.execute(f"DESCRIBE EXTENDED {relation.sql} AS JSON").fetchall()
    return json.loads(text)
