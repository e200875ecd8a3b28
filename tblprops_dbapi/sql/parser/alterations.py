"""What may follow ALTER TABLE name, besides properties and partitions, and the statements that change rows in place."""

from __future__ import annotations

from tblprops_dbapi.sql.ast import Name, Statement
from tblprops_dbapi.sql.ast import alterations as ast
from tblprops_dbapi.sql.ast.tables import ColumnDefinition
from tblprops_dbapi.sql.parser.clauses import parse_comment, parse_is_comment, skip_statement
from tblprops_dbapi.sql.parser.datatypes import parse_data_type
from tblprops_dbapi.sql.parser.names import parse_identifier, parse_name, parse_string
from tblprops_dbapi.sql.parser.openings import TABLE, opens
from tblprops_dbapi.sql.parser.properties import parse_properties
from tblprops_dbapi.sql.parser.tables import parse_column_rest, parse_default, parse_serde_properties
from tblprops_dbapi.sql.tokens import Tokens

_COLUMN_ACTIONS = ("TYPE", "COMMENT", "FIRST", "AFTER", "SET", "DROP")


@opens("ADD COLUMN|COLUMNS", after=TABLE)
def parse_add_columns(tokens: Tokens, table: Name) -> Statement:
    """ADD (COLUMN | COLUMNS) (columns | '(' columns ')')"""
    tokens.expect("ADD")
    tokens.expect_any("COLUMN", "COLUMNS")
    added = (tokens.parenthesized_list if tokens.at("(") else tokens.separated)(_parse_added_column)
    if any(len(name) > 1 for name, _, _ in added):
        return ast.RefusedOperation(table, "adding a field to a struct")
    return ast.AddColumns(table, tuple(column for _, column, _ in added), tuple(place for _, _, place in added))


def _parse_added_column(tokens: Tokens) -> tuple[Name, ColumnDefinition, Name | None]:
    name = parse_name(tokens)
    column = parse_column_rest(tokens, name[-1], "ALTER_TABLE_COLUMN_DESCRIPTOR_DUPLICATE")
    return name, column, _accept_position(tokens)


def _accept_position(tokens: Tokens) -> Name | None:
    """[FIRST | AFTER name]. Returns the name, which for FIRST is empty."""
    if tokens.accept("AFTER"):
        return (parse_identifier(tokens),)
    return () if tokens.accept("FIRST") else None


@opens("ALTER|CHANGE", after=TABLE)
def parse_alter_column(tokens: Tokens, table: Name) -> Statement:
    """(ALTER | CHANGE) [COLUMN] name action | CHANGE [COLUMN] name new_name type [COMMENT string] [position]"""
    is_change = tokens.expect_any("ALTER", "CHANGE") == "CHANGE"
    tokens.accept("COLUMN")
    column = parse_name(tokens)
    if tokens.at_end():
        raise tokens.error(None, "Say what to change: the column's TYPE, COMMENT or DEFAULT.")
    repeats_name = tokens.peek().text.lower() == column[-1].lower() and tokens.peek(1).key not in ("", "DEFAULT")
    if is_change and (tokens.peek().key not in _COLUMN_ACTIONS or (repeats_name and tokens.peek().key != "TYPE")):
        return _parse_redefinition(tokens, table, column)
    statement = _parse_column_action(tokens, table, column)
    if tokens.at(","):
        return _refused(tokens, table, "changing several columns at once", column)
    return statement


def _parse_redefinition(tokens: Tokens, table: Name, column: Name) -> Statement:
    new_name, data_type = parse_identifier(tokens), parse_data_type(tokens)
    if tokens.at("NOT", "NULL"):
        raise tokens.error(None, "CHANGE COLUMN cannot make a column NOT NULL.")
    comment = parse_comment(tokens)
    if (after := _accept_position(tokens)) is not None:
        return _moved(table, column, after)
    return ast.AlterColumn(table, column, {} if comment is None else {"comment": comment}, data_type, new_name)


def _moved(table: Name, column: Name, after: Name) -> Statement:
    return ast.RefusedOperation(table, "moving a column", (column, (*column[:-1], *after)) if after else (column,))


def _parse_column_action(tokens: Tokens, table: Name, column: Name) -> Statement:
    """TYPE type | COMMENT string | SET DEFAULT expression | DROP DEFAULT | (SET | DROP) NOT NULL | position"""
    if tokens.accept("TYPE"):
        return ast.AlterColumn(table, column, {}, parse_data_type(tokens))
    if tokens.accept("COMMENT"):
        return ast.AlterColumn(table, column, {"comment": parse_string(tokens)})
    if (after := _accept_position(tokens)) is not None:
        return _moved(table, column, after)
    is_set = tokens.expect_any("SET", "DROP") == "SET"
    if tokens.accept("DEFAULT"):
        return ast.AlterColumn(table, column, {"default": parse_default(tokens) if is_set else None})
    tokens.expect("NOT", "NULL")
    return ast.RefusedOperation(table, "changing whether a column can be NULL", (column,))


@opens("RENAME COLUMN", after=TABLE)
def parse_rename_column(tokens: Tokens, table: Name) -> Statement:
    """RENAME COLUMN name TO new_name"""
    tokens.expect("RENAME", "COLUMN")
    column = parse_name(tokens)
    tokens.expect("TO")
    parse_identifier(tokens)
    return ast.RefusedOperation(table, "RENAME COLUMN", (column,))


@opens("DROP COLUMN|COLUMNS", after=TABLE)
def parse_drop_columns(tokens: Tokens, table: Name) -> Statement:
    """DROP (COLUMN | COLUMNS) [IF EXISTS] (names | '(' names ')')"""
    tokens.expect("DROP")
    tokens.expect_any("COLUMN", "COLUMNS")
    if_exists = tokens.accept("IF", "EXISTS")
    columns = (tokens.parenthesized_list if tokens.at("(") else tokens.separated)(parse_name)
    return ast.RefusedOperation(table, "DROP COLUMN", () if if_exists else columns)


@opens("REPLACE COLUMNS", "ADD|DROP CONSTRAINT|PRIMARY|FOREIGN|UNIQUE|CHECK", after=TABLE)
def parse_refused_alteration(tokens: Tokens, table: Name) -> Statement:
    """REPLACE COLUMNS ... | (ADD | DROP) constraint"""
    return _refused(tokens, table, "REPLACE COLUMNS" if tokens.at("REPLACE") else "constraints")


@opens("UPDATE|DELETE|MERGE")
def parse_row_change(tokens: Tokens) -> Statement:
    """(UPDATE | DELETE FROM | MERGE [WITH SCHEMA EVOLUTION] INTO) name ..."""
    operation = tokens.expect_any("UPDATE", "DELETE", "MERGE")
    if operation != "UPDATE":
        tokens.accept("WITH", "SCHEMA", "EVOLUTION")
        tokens.expect("FROM" if operation == "DELETE" else "INTO")
    return _refused(tokens, parse_name(tokens), f"{operation}; use INSERT OVERWRITE")


def _refused(tokens: Tokens, table: Name, operation: str, *columns: Name) -> Statement:
    skip_statement(tokens)
    return ast.RefusedOperation(table, operation, columns)


@opens("SET SERDE|SERDEPROPERTIES", after=TABLE)
def parse_set_serde(tokens: Tokens, table: Name) -> Statement:
    """SET SERDE string [WITH SERDEPROPERTIES properties] | SET SERDEPROPERTIES properties"""
    if tokens.accept("SET", "SERDEPROPERTIES"):
        return ast.SetSerde(table, None, parse_properties(tokens))
    tokens.expect("SET", "SERDE")
    return ast.SetSerde(table, parse_string(tokens), parse_serde_properties(tokens))


@opens("SET LOCATION", after=TABLE)
def parse_set_location(tokens: Tokens, table: Name) -> Statement:
    """SET LOCATION string"""
    tokens.expect("SET", "LOCATION")
    return ast.SetTableLocation(table, parse_string(tokens))


@opens("CLUSTER", after=TABLE)
def parse_cluster_by(tokens: Tokens, table: Name) -> Statement:
    """CLUSTER BY ('(' names ')' | NONE)"""
    tokens.expect("CLUSTER", "BY")
    return ast.ClusterTable(table, () if tokens.accept("NONE") else tokens.parenthesized_list(parse_name))


@opens("COMMENT ON")
def parse_comment_on_table(tokens: Tokens) -> Statement:
    """COMMENT ON TABLE name IS comment | COMMENT ON COLUMN table '.' column IS comment"""
    tokens.expect("COMMENT", "ON")
    is_table = tokens.expect_any("TABLE", "COLUMN") == "TABLE"
    name = parse_name(tokens)
    if is_table:
        return ast.CommentOnTable(name, parse_is_comment(tokens) or "")
    if len(name) < 2:
        raise tokens.unexpected("'.' and a column's name")
    return ast.AlterColumn(name[:-1], name[-1:], {"comment": parse_is_comment(tokens)})
