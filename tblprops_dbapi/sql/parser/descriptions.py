"""DESCRIBE of a table, a column or a query, and SHOW CREATE TABLE."""

from __future__ import annotations

from tblprops_dbapi.sql.ast import Statement
from tblprops_dbapi.sql.ast import descriptions as ast
from tblprops_dbapi.sql.lexer import END
from tblprops_dbapi.sql.parser.names import at_identifier, parse_name
from tblprops_dbapi.sql.parser.openings import opens
from tblprops_dbapi.sql.tokens import Tokens


@opens("DESC|DESCRIBE")
def parse_describe(tokens: Tokens) -> Statement:
    """DESCRIBE [QUERY] query | DESCRIBE [TABLE] [EXTENDED | FORMATTED] name [partition] [column] [AS JSON]"""
    tokens.expect_any("DESCRIBE", "DESC")
    stands_alone = tokens.peek(1).kind == END or tokens.peek(1).key in (";", ".")
    if not stands_alone and (tokens.accept("QUERY") or tokens.peek().key in ("SELECT", "WITH", "FROM", "VALUES", "(")):
        from tblprops_dbapi.sql.parser.queries import parse_query

        return ast.DescribeQuery(parse_query(tokens))
    _accept_keyword(tokens, "TABLE")
    extended = _accept_keyword(tokens, "EXTENDED", "FORMATTED")
    table, partition = parse_name(tokens), None
    if tokens.at("PARTITION", "("):
        from tblprops_dbapi.sql.parser.partitions import parse_constant_partition

        partition = parse_constant_partition(tokens)
    column = parse_name(tokens) if at_identifier(tokens) and not tokens.at("AS", "JSON") else None
    as_json = tokens.accept("AS", "JSON")
    if as_json and not extended:
        raise tokens.error("DESCRIBE_JSON_NOT_EXTENDED", "AS JSON needs DESCRIBE EXTENDED.")
    if column is None:
        return ast.DescribeTable(table, extended, partition, as_json)
    if as_json:
        raise tokens.error("UNSUPPORTED_FEATURE.DESC_TABLE_COLUMN_JSON", "A column cannot be described AS JSON.")
    if partition is not None:
        message = "A column cannot be described in one partition."
        raise tokens.error("UNSUPPORTED_FEATURE.DESC_TABLE_COLUMN_PARTITION", message)
    return ast.DescribeColumn(table, column, extended)


def _accept_keyword(tokens: Tokens, *words: str) -> bool:
    """With no name after it, the word is itself the table's name."""
    return at_identifier(tokens, 1) and tokens.accept_any(*words) is not None


@opens("SHOW CREATE")
def parse_show_create_table(tokens: Tokens) -> ast.ShowCreateTable:
    """SHOW CREATE TABLE name [AS SERDE]"""
    tokens.expect("SHOW", "CREATE", "TABLE")
    return ast.ShowCreateTable(parse_name(tokens), tokens.accept("AS", "SERDE"))
