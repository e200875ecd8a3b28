"""INSERT, and the statements that may turn out to be either it or a query."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tblprops_dbapi.sql.ast.expressions import Literal, TypedLiteral
from tblprops_dbapi.sql.ast.queries import Query, With
from tblprops_dbapi.sql.ast.writes import Insert, InsertDirectory, MultiInsert, PartitionSpec
from tblprops_dbapi.sql.parser import queries, relations, selects
from tblprops_dbapi.sql.parser.aliases import parse_identifier_list
from tblprops_dbapi.sql.parser.literals import accept_literal
from tblprops_dbapi.sql.parser.names import (
    at_identifier,
    at_string,
    parse_identifier,
    parse_name,
    parse_string,
)
from tblprops_dbapi.sql.parser.openings import opens
from tblprops_dbapi.sql.parser.properties import parse_properties
from tblprops_dbapi.sql.tokens import Tokens

# An INSERT that waits for its query.
_Target = Callable[..., Insert | InsertDirectory]


@opens("SELECT|WITH|FROM|(|VALUES|TABLE|INSERT|MAP|REDUCE")
def parse_query_or_insert(tokens: Tokens) -> Query | Insert | InsertDirectory | MultiInsert:
    """[WITH ...] (query | INSERT ... query | FROM ... (INSERT ... select)+)"""
    if not tokens.at("WITH"):
        return _parse_body(tokens)
    tables, recursive = queries.parse_common_tables(tokens)
    body = _parse_body(tokens)
    if isinstance(body, Query):
        return With(tables, body, recursive)

    def with_tables(insert: Insert | InsertDirectory) -> Insert | InsertDirectory:
        return replace(insert, query=With(tables, insert.query, recursive))

    return MultiInsert(tuple(map(with_tables, body.inserts))) if isinstance(body, MultiInsert) else with_tables(body)


def _parse_body(tokens: Tokens) -> Query | Insert | InsertDirectory | MultiInsert:
    if tokens.at("INSERT"):
        target = _parse_target(tokens)
        return target(query=queries.parse_query(tokens))
    if (key := tokens.peek().key) in ("MERGE", "UPDATE", "DELETE"):
        raise tokens.not_supported(f"WITH before {key}")
    if key != "FROM":
        return queries.parse_query_body(tokens)
    source = relations.parse_from(tokens)
    inserts = []
    while tokens.at("INSERT"):
        target = _parse_target(tokens)
        inserts.append(target(query=queries.parse_organization(tokens, selects.parse_select(tokens, source))))
    if not inserts:
        return queries.parse_query_body(tokens, queries.parse_selects_from(tokens, source))
    return inserts[0] if len(inserts) == 1 else MultiInsert(tuple(inserts))


def _parse_target(tokens: Tokens) -> _Target:
    """INSERT (INTO | OVERWRITE) [TABLE] name [partition] [IF NOT EXISTS] [BY NAME | '(' columns ')']"""
    tokens.expect("INSERT")
    if tokens.at("WITH", "SCHEMA"):
        raise tokens.not_supported("INSERT WITH SCHEMA EVOLUTION")
    overwrite = tokens.expect_any("INTO", "OVERWRITE") == "OVERWRITE"
    if overwrite and (tokens.at("LOCAL", "DIRECTORY") or _at_directory(tokens)):
        return _parse_directory(tokens)
    if at_identifier(tokens, 1) and tokens.peek(1).key not in ("VALUES", "SELECT"):
        tokens.accept("TABLE")
    offset = tokens.peek().start
    table = parse_name(tokens)
    if tokens.at("WITH", "("):
        raise tokens.not_supported("WITH (options) on a table")
    partition = parse_partition_spec(tokens) if tokens.at("PARTITION") else ()
    condition = tokens.peek()
    if_not_exists = bool(partition or not overwrite) and tokens.accept("IF", "NOT", "EXISTS")
    if if_not_exists and (not overwrite or any(value is None for _, value in partition)):
        message = "IF NOT EXISTS needs INSERT OVERWRITE, and a value for every partition column."
        raise tokens.error(None, message, condition)
    by_name = tokens.accept("BY", "NAME")
    has_columns = not by_name and tokens.at("(") and tokens.peek(1).key != "(" and not queries.at_subquery(tokens)
    columns = parse_identifier_list(tokens) if has_columns else ()
    if tokens.at("REPLACE"):
        raise tokens.not_supported("INSERT ... REPLACE")
    return partial(
        Insert,
        table,
        offset,
        overwrite=overwrite,
        partition=partition,
        if_not_exists=if_not_exists,
        columns=columns,
        by_name=by_name,
    )


def _at_directory(tokens: Tokens) -> bool:
    return tokens.at("DIRECTORY", "USING") or (tokens.at("DIRECTORY") and at_string(tokens, 1))


def _parse_directory(tokens: Tokens) -> _Target:
    """[LOCAL] DIRECTORY [path] (USING format [OPTIONS '(' ... ')'] | hive_format)"""
    local = tokens.accept("LOCAL")
    start = tokens.advance()
    paths = [parse_string(tokens)] if at_string(tokens) else []
    if is_hive := not tokens.accept("USING"):
        file_format, options = _parse_hive_format(tokens)
    else:
        file_format = ".".join(parse_name(tokens))
        options = parse_properties(tokens) if tokens.accept("OPTIONS") else {}
    paths += (value for key, value in options.items() if key.lower() == "path")
    if len(paths) != 1:
        raise tokens.error(None, "Give the directory once: after DIRECTORY, or as the option `path`.", start)
    others = tuple((key, value) for key, value in options.items() if key.lower() != "path")
    return partial(InsertDirectory, paths[0], format=file_format, options=others, is_hive=is_hive, local=local)


def _parse_hive_format(tokens: Tokens) -> tuple[str, dict[str, str]]:
    """[ROW FORMAT DELIMITED ...] [STORED AS format]"""
    from tblprops_dbapi.sql.parser.tables import parse_row_format

    rows = parse_row_format(tokens) if tokens.accept("ROW", "FORMAT") else None
    file_format = parse_identifier(tokens) if tokens.accept("STORED", "AS") else "textfile"
    if rows is None:
        return file_format, {}
    if rows.library is not None or rows.defines_null:
        raise tokens.not_supported("ROW FORMAT SERDE or NULL DEFINED AS for a directory")
    if file_format.lower() != "textfile":
        raise tokens.error(None, "ROW FORMAT DELIMITED goes only with STORED AS TEXTFILE.")
    return file_format, dict(rows.properties)


def parse_partition_spec(tokens: Tokens) -> PartitionSpec:
    """PARTITION '(' column ['=' constant] (',' column ['=' constant])* ')'"""
    start = tokens.peek()
    tokens.expect("PARTITION")
    spec = tokens.parenthesized_list(_parse_partition_value)
    if len({name.lower() for name, _ in spec}) < len(spec):
        raise tokens.error("DUPLICATE_KEY", "PARTITION names a column twice.", start)
    return spec


def _parse_partition_value(tokens: Tokens) -> tuple[str, Literal | TypedLiteral | None]:
    name = parse_identifier(tokens)
    if not tokens.accept_any("=", "=="):
        return name, None
    if tokens.at("DEFAULT"):
        raise tokens.error("REF_DEFAULT_VALUE_IS_NOT_ALLOWED_IN_PARTITION", "A partition's value cannot be DEFAULT.")
    if (value := accept_literal(tokens)) is None:
        raise tokens.unexpected("a constant")
    return name, value
