"""SHOW FUNCTIONS and DESCRIBE FUNCTION."""

from __future__ import annotations

from tblprops_dbapi.sql.ast import functions as ast
from tblprops_dbapi.sql.parser.names import at_string, parse_name, parse_string
from tblprops_dbapi.sql.parser.openings import opens
from tblprops_dbapi.sql.tokens import Tokens

_OPERATORS = (
    "=",
    "==",
    "<=>",
    "<>",
    "!=",
    "<",
    "<=",
    ">",
    ">=",
    "+",
    "-",
    "*",
    "/",
    "%",
    "~",
    "&",
    "|",
    "||",
    "^",
    "!",
)
_SHIFTS = ("<<", ">>", ">>>")


@opens("SHOW FUNCTIONS", "SHOW USER|SYSTEM|ALL FUNCTIONS")
def parse_show_functions(tokens: Tokens) -> ast.ShowFunctions:
    """SHOW [USER | SYSTEM | ALL] FUNCTIONS [(FROM | IN) schema] [[LIKE] (pattern | name)]"""
    tokens.expect("SHOW")
    scope = tokens.accept_any("USER", "SYSTEM", "ALL") or "ALL"
    tokens.expect("FUNCTIONS")
    schema = parse_name(tokens) if tokens.accept_any("FROM", "IN") else None
    if not tokens.accept("LIKE") and tokens.at_end():
        return ast.ShowFunctions(scope, schema, None)
    if at_string(tokens):
        return ast.ShowFunctions(scope, schema, parse_string(tokens))
    if schema:
        raise tokens.error("INVALID_SQL_SYNTAX.SHOW_FUNCTIONS_INVALID_PATTERN", "Put the pattern in quotes.")
    *qualifier, name = parse_name(tokens)
    return ast.ShowFunctions(scope, tuple(qualifier) or None, name)


@opens("DESC|DESCRIBE FUNCTION")
def parse_describe_function(tokens: Tokens) -> ast.DescribeFunction:
    """(DESC | DESCRIBE) FUNCTION [EXTENDED] (name | string | operator)"""
    tokens.expect_any("DESC", "DESCRIBE")
    tokens.expect("FUNCTION")
    extended = tokens.accept("EXTENDED")
    if operator := tokens.accept_any(*_OPERATORS, *_SHIFTS):
        return ast.DescribeFunction((operator,), extended)
    return ast.DescribeFunction((parse_string(tokens),) if at_string(tokens) else parse_name(tokens), extended)
