"""The parser's entry point, and the statements that hand on to another rule."""

from __future__ import annotations

from tblprops_dbapi.sql.ast import Statement
from tblprops_dbapi.sql.parser.names import parse_name
from tblprops_dbapi.sql.parser.openings import START, TABLE, TABLE_OR_VIEW, find_rule, opens, unknown_opening
from tblprops_dbapi.sql.tokens import Tokens


def parse_statement(tokens: Tokens) -> Statement:
    """statement ';'*"""
    if tokens.at_end():
        raise tokens.error("PARSE_EMPTY_STATEMENT", "The statement is empty.")
    statement = _parse_by_opening(tokens)
    tokens.expect_end()
    return statement


def _parse_by_opening(tokens: Tokens) -> Statement:
    if (rule := find_rule(tokens)) is None:
        raise unknown_opening(tokens, "a statement", START)
    return rule(tokens)


@opens("ALTER TABLE|VIEW")
def parse_alter(tokens: Tokens) -> Statement:
    """ALTER (TABLE | VIEW) name action"""
    tokens.expect("ALTER")
    is_view = tokens.expect_any("TABLE", "VIEW") == "VIEW"
    name = parse_name(tokens)
    if rule := find_rule(tokens, TABLE_OR_VIEW):
        return rule(tokens, name, is_view)
    if is_view:
        from tblprops_dbapi.sql.parser.views import parse_alter_view

        return parse_alter_view(tokens, name)
    if rule := find_rule(tokens, TABLE):
        return rule(tokens, name)
    raise unknown_opening(tokens, "a change to the table", TABLE_OR_VIEW, TABLE)


@opens("EXPLAIN")
def parse_explain(tokens: Tokens) -> Statement:
    """EXPLAIN [EXTENDED | FORMATTED | COST | CODEGEN] statement"""
    from tblprops_dbapi.sql.ast.explain import Explain

    tokens.expect("EXPLAIN")
    if tokens.at("LOGICAL"):
        raise tokens.error("INVALID_STATEMENT_OR_CLAUSE", "There is no EXPLAIN LOGICAL. Use EXPLAIN EXTENDED.")
    mode = tokens.accept_any("EXTENDED", "FORMATTED", "COST", "CODEGEN") or "SIMPLE"
    return Explain(tokens.nested(_parse_by_opening), mode)
