"""SHOW TABLES, VIEWS, TABLE EXTENDED and COLUMNS."""

from __future__ import annotations

from tblprops_dbapi.sql.ast import listings as ast
from tblprops_dbapi.sql.parser.clauses import parse_pattern, parse_scope
from tblprops_dbapi.sql.parser.names import parse_name, parse_string
from tblprops_dbapi.sql.parser.openings import opens
from tblprops_dbapi.sql.tokens import Tokens


@opens("SHOW TABLES|VIEWS")
def parse_show_tables(tokens: Tokens) -> ast.ShowTables:
    """SHOW (TABLES | VIEWS) [(FROM | IN) schema] [[LIKE] string], and after TABLES [AS JSON]"""
    tokens.expect("SHOW")
    kind = tokens.expect_any("TABLES", "VIEWS")
    schema, pattern = parse_scope(tokens), parse_pattern(tokens)
    return ast.ShowTables(kind, schema, pattern, as_json=kind == "TABLES" and tokens.accept("AS", "JSON"))


@opens("SHOW TABLE")
def parse_show_table_extended(tokens: Tokens) -> ast.ShowTables:
    """SHOW TABLE EXTENDED [(FROM | IN) schema] LIKE string [partition | AS JSON]"""
    tokens.expect("SHOW", "TABLE", "EXTENDED")
    schema = parse_scope(tokens)
    tokens.expect("LIKE")
    pattern = parse_string(tokens)
    if not tokens.at("PARTITION"):
        return ast.ShowTables("EXTENDED", schema, pattern, as_json=tokens.accept("AS", "JSON"))
    from tblprops_dbapi.sql.parser.partitions import parse_constant_partition

    return ast.ShowTables("EXTENDED", schema, pattern, parse_constant_partition(tokens))


@opens("SHOW COLUMNS")
def parse_show_columns(tokens: Tokens) -> ast.ShowColumns:
    """SHOW COLUMNS (FROM | IN) table [(FROM | IN) schema]"""
    tokens.expect("SHOW", "COLUMNS")
    tokens.expect_any("FROM", "IN")
    return ast.ShowColumns(parse_name(tokens), parse_scope(tokens))
