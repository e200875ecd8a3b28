"""The text of the ALTER statements that an audit sends, and of the clauses that its CREATE statements share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from tblprops_dbapi.audit.inventory import Relation
from tblprops_dbapi.quoting import quote_name, string_literal


def set_statement(relation: Relation, properties: Mapping[str, str]) -> str:
    return f"ALTER {relation.kind} {relation.sql} SET TBLPROPERTIES {pairs_text(properties)}"


def unset_statement(relation: Relation, keys: Iterable[str]) -> str:
    return (
        f"ALTER {relation.kind} {relation.sql} UNSET TBLPROPERTIES IF EXISTS ({', '.join(map(string_literal, keys))})"
    )


def pairs_text(pairs: Mapping[str, str]) -> str:
    return f"({', '.join(f'{string_literal(key)} = {string_literal(value)}' for key, value in pairs.items())})"


def names_text(names: tuple[str, ...]) -> str:
    return f"({', '.join(map(quote_name, names))})"


def comment_clause(comment: str | None) -> str:
    return "" if comment is None else f" COMMENT {string_literal(comment)}"
