"""CREATE VIEW, ALTER VIEW and the cache statements."""

from __future__ import annotations

from tblprops_dbapi import errors
from tblprops_dbapi.sql.ast import Name, Statement
from tblprops_dbapi.sql.ast import views as ast
from tblprops_dbapi.sql.parser.clauses import (
    Clause,
    not_allowed,
    parse_clauses,
    parse_comment,
    parse_default_collation,
    require_no_markers,
)
from tblprops_dbapi.sql.parser.names import at_identifier, parse_identifier, parse_name, parse_string
from tblprops_dbapi.sql.parser.openings import opens
from tblprops_dbapi.sql.parser.properties import parse_properties
from tblprops_dbapi.sql.parser.queries import parse_query
from tblprops_dbapi.sql.parser.tables import parse_column, parse_provider
from tblprops_dbapi.sql.tokens import Tokens

_STORAGE_LEVELS = (
    "NONE",
    "OFF_HEAP",
    "DISK_ONLY_3",
    *(
        level + copies
        for level in ("DISK_ONLY", "MEMORY_ONLY", "MEMORY_ONLY_SER", "MEMORY_AND_DISK", "MEMORY_AND_DISK_SER")
        for copies in ("", "_2")
    ),
)


@opens("CREATE VIEW|TEMP|TEMPORARY|GLOBAL", "CREATE OR REPLACE VIEW|TEMP|TEMPORARY|GLOBAL")
def parse_create_view(tokens: Tokens) -> Statement:
    """CREATE [OR REPLACE] [[GLOBAL] TEMPORARY] VIEW [IF NOT EXISTS] name ['(' columns ')'] clause* AS query"""
    tokens.expect("CREATE")
    replace = tokens.accept("OR", "REPLACE")
    scope = "GLOBAL" if tokens.accept("GLOBAL") else "TEMPORARY" if tokens.peek().key != "VIEW" else "PERMANENT"
    if scope != "PERMANENT":
        tokens.expect_any("TEMPORARY", "TEMP")
    if tokens.at("FUNCTION"):
        raise errors.not_supported("The statement CREATE FUNCTION")
    is_table = tokens.expect_any("VIEW", "TABLE") == "TABLE"
    if_not_exists = tokens.accept("IF", "NOT", "EXISTS")
    if if_not_exists and replace:
        message = "A view takes OR REPLACE or IF NOT EXISTS, not both."
        raise tokens.error("CREATE_VIEW_WITH_IF_NOT_EXISTS_AND_REPLACE", message)
    if if_not_exists and scope != "PERMANENT":
        raise tokens.error(None, "A temporary view takes no IF NOT EXISTS.")
    name = parse_name(tokens)
    is_typed = tokens.at("(") and at_identifier(tokens, 2) and tokens.peek(2).key != "COMMENT"
    if scope != "PERMANENT" and (is_typed or tokens.at("USING")):
        return _parse_source_view(tokens, name, scope, replace, is_table)
    if is_table:
        raise tokens.error(None, "There are no temporary tables. Use CREATE TEMPORARY VIEW.")
    columns = tokens.parenthesized_list(_parse_view_column) if tokens.at("(") else ()
    clauses = parse_clauses(tokens, _CLAUSES)
    clauses.pop("collation", None)
    if scope != "PERMANENT" and "properties" in clauses:
        raise tokens.error(None, "A temporary view has no TBLPROPERTIES.")
    tokens.expect("AS")
    return ast.CreateView(name, _parse_body(tokens), scope, replace, if_not_exists, columns, **clauses)


def _parse_source_view(tokens: Tokens, name: Name, scope: str, replace: bool, is_table: bool) -> Statement:
    """['(' typed_columns ')'] USING provider [OPTIONS properties]"""
    columns = tokens.parenthesized_list(parse_column) if tokens.at("(") else ()
    if is_table and not tokens.at("USING"):
        raise tokens.error(None, "A temporary table is a view of files, so it needs USING.")
    tokens.expect("USING")
    provider = parse_provider(tokens)
    options = parse_properties(tokens) if tokens.accept("OPTIONS") else {}
    return ast.CreateSourceView(name, scope, replace, columns, provider, options)


def _parse_view_column(tokens: Tokens) -> ast.ViewColumn:
    return ast.ViewColumn(parse_identifier(tokens), parse_comment(tokens))


def _parse_body(tokens: Tokens) -> ast.ViewQuery:
    start = tokens.position
    query = parse_query(tokens)
    require_no_markers(tokens, start, "A view's query")
    return ast.ViewQuery(query, tokens.text_since(start))


def _parse_schema_mode(tokens: Tokens) -> str:
    """BINDING | COMPENSATION | [TYPE] EVOLUTION"""
    if tokens.accept("TYPE", "EVOLUTION"):
        return "TYPE EVOLUTION"
    return tokens.expect_any("BINDING", "COMPENSATION", "EVOLUTION")


def _refuse_partitions(tokens: Tokens) -> None:
    raise not_allowed(tokens, "PARTITIONED ON")


_CLAUSES: dict[str, Clause] = {
    "COMMENT": ("comment", parse_string),
    "TBLPROPERTIES": ("properties", parse_properties),
    "WITH SCHEMA": ("schema_mode", _parse_schema_mode),
    "PARTITIONED ON": ("partitions", _refuse_partitions),
    "DEFAULT COLLATION": ("collation", parse_default_collation),
}


def parse_alter_view(tokens: Tokens, name: Name) -> Statement:
    """WITH SCHEMA mode | [AS] query"""
    if tokens.accept("WITH", "SCHEMA"):
        return ast.AlterViewSchemaMode(name, _parse_schema_mode(tokens))
    tokens.accept("AS")
    return ast.AlterViewQuery(name, _parse_body(tokens))


@opens("CACHE")
def parse_cache(tokens: Tokens) -> Statement:
    """CACHE [LAZY] TABLE name [OPTIONS properties] [[AS] query]"""
    tokens.expect("CACHE")
    tokens.accept("LAZY")
    tokens.expect("TABLE")
    name = parse_name(tokens)
    for key, level in (parse_properties(tokens) if tokens.accept("OPTIONS") else {}).items():
        if key.lower() == "storagelevel" and level.upper() not in _STORAGE_LEVELS:
            raise tokens.error(None, f"There is no storage level {level}.")
    if tokens.at_end():
        return ast.CacheTable(name)
    if len(name) > 1:
        raise tokens.error(None, "CACHE TABLE AS makes a temporary view, whose name has no schema.")
    tokens.accept("AS")
    return ast.CreateView(name, _parse_body(tokens), "TEMPORARY")


@opens("UNCACHE", "CLEAR CACHE")
def parse_uncache(tokens: Tokens) -> Statement:
    """UNCACHE TABLE [IF EXISTS] name | CLEAR CACHE"""
    if tokens.accept("CLEAR", "CACHE"):
        return ast.CacheTable(None)
    tokens.expect("UNCACHE", "TABLE")
    if_exists = tokens.accept("IF", "EXISTS")
    return ast.CacheTable(parse_name(tokens), if_exists)
