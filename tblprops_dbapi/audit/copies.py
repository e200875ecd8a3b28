"""The local copy of a definition: the same where the engine can hold it, and otherwise a stand-in that says so."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tblprops_dbapi import Connection, errors
from tblprops_dbapi.audit.definitions import Column, Definition
from tblprops_dbapi.audit.keys import MIRROR_PREFIX, without_masks
from tblprops_dbapi.audit.sessions import cause_of
from tblprops_dbapi.audit.statements import comment_clause, names_text, pairs_text
from tblprops_dbapi.property_keys import DDL_TIME
from tblprops_dbapi.quoting import quote_name, string_literal

_STAND_IN_STORAGE = "USING parquet"


class Copy(NamedTuple):
    """`remark` says how it falls short of the original."""

    definition: Definition
    remark: str | None = None


def with_facts(definition: Definition, facts: Mapping[str, str | None]) -> Definition:
    """Keep, as properties, what the copy itself cannot show."""
    properties = {key: value for key, value in definition.properties.items() if key != DDL_TIME}
    properties.update((MIRROR_PREFIX + key, value) for key, value in facts.items() if value)
    return definition._replace(properties=properties)


def table_copy(definition: Definition, scratch: Connection) -> Copy:
    """`scratch` is an empty catalog to try definitions in, so that a copy is never dropped for one that fails."""
    definition = with_facts(definition, {"location": definition.location})
    reason = _refusal(definition, scratch) if definition.storage else f"The format is {definition.provider}."
    if reason is None:
        return Copy(definition)
    plain = with_facts(definition, {"provider": definition.provider})._replace(storage=_STAND_IN_STORAGE)
    remark = f"Kept as a Parquet table. {reason}"
    if _refusal(plain, scratch) is None:
        return Copy(plain, remark)
    bare, changes = _with_plain_columns(plain, scratch)
    for attempt, lost in ((bare, "defaults"), (bare._replace(partitions=()), "defaults or partitioning")):
        if _refusal(attempt, scratch) is None:
            return Copy(attempt, f"{remark} It has no {lost}.{changes}")
    raise errors.NotSupportedError(_refusal(bare, scratch) or reason, sqlstate="0A000")


def view_stand_in(definition: Definition, error: errors.Error, scratch: Connection) -> Copy:
    """It has the view's columns and properties. Reading it fails, since any rows that it gave would be wrong."""
    bare, changes = _with_plain_columns(with_facts(definition, {"view_text": definition.query}), scratch)
    values = ", ".join(f"CAST(NULL AS {column.type}) AS {quote_name(column.name)}" for column in bare.columns)
    failure = string_literal(f"{definition.relation} is a stand-in: the mirror could not copy its query.")
    query = f"SELECT {values} WHERE CAST(raise_error({failure}) AS BOOLEAN)"
    stand_in = bare._replace(query=query, query_schema=definition.relation.schema, schema_mode="", settings={})
    return Copy(stand_in, f"Kept as a view that cannot be read. {cause_of(error)}{changes}")


def _with_plain_columns(definition: Definition, scratch: Connection) -> tuple[Definition, str]:
    """Without defaults, and with STRING for each type that the engine lacks; and a sentence that names those."""
    alone = definition._replace(storage=_STAND_IN_STORAGE, partitions=())
    lacking = [
        column.name
        for column in definition.columns
        if _refusal(alone._replace(columns=(Column("c", column.type),)), scratch)
    ]
    columns = (
        Column(name, "STRING" if name in lacking else kind, comment) for name, kind, comment, _ in definition.columns
    )
    changes = f" STRING stands in for the type of: {', '.join(lacking)}." if lacking else ""
    return definition._replace(columns=tuple(columns)), changes


def _refusal(definition: Definition, scratch: Connection) -> str | None:
    try:
        scratch.execute(f"CREATE TABLE trial {table_layout(definition)}")
    except errors.DatabaseError as error:
        return cause_of(error)
    scratch.execute("DROP TABLE trial")
    return None


def table_layout(definition: Definition) -> str:
    partitioning = f" PARTITIONED BY {names_text(definition.partitions)}" if definition.partitions else ""
    return f"{columns_text(definition.columns)} {definition.storage}{partitioning}"


def columns_text(columns: Iterable[Column]) -> str:
    texts = (
        f"{quote_name(name)} {kind}{f' DEFAULT {default}' if default else ''}{comment_clause(comment)}"
        for name, kind, comment, default in columns
    )
    return f"({', '.join(texts)})"


def view_statement(view: Definition) -> str:
    names = ", ".join(quote_name(column.name) + comment_clause(column.comment) for column in view.columns)
    # A list of names would pin the columns of a view that follows its query's.
    columns = "" if view.schema_mode == "EVOLUTION" else f" ({names})"
    mode = f" WITH SCHEMA {view.schema_mode}" if view.schema_mode else ""
    properties = f" TBLPROPERTIES {pairs_text(without_masks(view.properties))}" if view.properties else ""
    clauses = f"{columns}{comment_clause(view.comment)}{properties}{mode}"
    return f"CREATE OR REPLACE VIEW {view.relation.sql}{clauses} AS {view.query}"
