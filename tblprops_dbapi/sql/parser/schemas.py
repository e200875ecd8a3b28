"""Statements about schemas, which Spark also calls databases and namespaces, and about the catalog."""

from __future__ import annotations

from tblprops_dbapi.sql.ast import schemas as ast
from tblprops_dbapi.sql.parser.clauses import Clause, parse_clauses, parse_is_comment, parse_pattern, parse_scope
from tblprops_dbapi.sql.parser.names import at_identifier, parse_name, parse_string
from tblprops_dbapi.sql.parser.openings import opens
from tblprops_dbapi.sql.parser.properties import parse_keys, parse_properties
from tblprops_dbapi.sql.tokens import Tokens

_SCHEMA = ("SCHEMA", "DATABASE", "NAMESPACE")


def _refuse_collation(tokens: Tokens) -> None:
    raise tokens.error("UNSUPPORTED_FEATURE.SCHEMA_LEVEL_COLLATIONS", "A schema has no default collation.")


_CLAUSES: dict[str, Clause] = {
    "COMMENT": ("comment", parse_string),
    "LOCATION": ("location", parse_string),
    "WITH PROPERTIES": ("properties", parse_properties),
    "WITH DBPROPERTIES": ("dbproperties", parse_properties),
    "DEFAULT COLLATION": ("collation", _refuse_collation),
}


@opens("CREATE SCHEMA|DATABASE|NAMESPACE")
def parse_create_schema(tokens: Tokens) -> ast.CreateSchema:
    """CREATE SCHEMA [IF NOT EXISTS] name (COMMENT string | LOCATION string | WITH DBPROPERTIES properties)*"""
    tokens.expect("CREATE")
    tokens.expect_any(*_SCHEMA)
    if_not_exists = tokens.accept("IF", "NOT", "EXISTS")
    name, clauses = parse_name(tokens), parse_clauses(tokens, _CLAUSES)
    if "properties" in clauses and "dbproperties" in clauses:
        message = "A schema takes PROPERTIES or DBPROPERTIES, not both."
        raise tokens.error("UNSUPPORTED_FEATURE.SET_PROPERTIES_AND_DBPROPERTIES", message)
    properties = clauses.get("properties") or clauses.get("dbproperties", {})
    return ast.CreateSchema(name, if_not_exists, clauses.get("comment"), clauses.get("location"), properties)


@opens("ALTER SCHEMA|DATABASE|NAMESPACE")
def parse_alter_schema(tokens: Tokens) -> ast.AlterSchema:
    """ALTER SCHEMA name (SET LOCATION string | SET DBPROPERTIES properties | UNSET DBPROPERTIES keys)"""
    tokens.expect("ALTER")
    tokens.expect_any(*_SCHEMA)
    name = parse_name(tokens)
    if tokens.at("DEFAULT", "COLLATION"):
        _refuse_collation(tokens)
    if tokens.accept("SET", "LOCATION"):
        return ast.AlterSchema(name, location=parse_string(tokens))
    is_set = tokens.expect_any("SET", "UNSET") == "SET"
    tokens.expect_any("DBPROPERTIES", "PROPERTIES")
    return ast.AlterSchema(name, parse_properties(tokens) if is_set else parse_keys(tokens))


@opens("COMMENT ON SCHEMA|DATABASE|NAMESPACE")
def parse_comment_on_schema(tokens: Tokens) -> ast.AlterSchema:
    """COMMENT ON SCHEMA name IS comment"""
    tokens.expect("COMMENT", "ON")
    tokens.expect_any(*_SCHEMA)
    return ast.AlterSchema(parse_name(tokens), comment=parse_is_comment(tokens) or "")


@opens("DROP SCHEMA|DATABASE|NAMESPACE")
def parse_drop_schema(tokens: Tokens) -> ast.DropSchema:
    """DROP SCHEMA [IF EXISTS] name [RESTRICT | CASCADE]"""
    tokens.expect("DROP")
    tokens.expect_any(*_SCHEMA)
    if_exists = tokens.accept("IF", "EXISTS")
    return ast.DropSchema(parse_name(tokens), if_exists, tokens.accept_any("RESTRICT", "CASCADE") == "CASCADE")


@opens("USE")
def parse_use(tokens: Tokens) -> ast.Use:
    """USE [SCHEMA] name"""
    tokens.expect("USE")
    if at_identifier(tokens, 1):
        tokens.accept_any(*_SCHEMA)
    return ast.Use(parse_name(tokens))


@opens("SET CATALOG")
def parse_set_catalog(tokens: Tokens) -> ast.SetCatalog:
    """SET CATALOG string"""
    tokens.expect("SET", "CATALOG")
    if at_identifier(tokens):
        message = "Spark reads a bare word here as a column. Put the catalog's name in quotes."
        raise tokens.error("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", message)
    return ast.SetCatalog(parse_string(tokens))


@opens("DESC|DESCRIBE SCHEMA|DATABASE|NAMESPACE")
def parse_describe_schema(tokens: Tokens) -> ast.DescribeSchema:
    """DESCRIBE SCHEMA [EXTENDED] name"""
    tokens.expect_any("DESCRIBE", "DESC")
    tokens.expect_any(*_SCHEMA)
    extended = at_identifier(tokens, 1) and tokens.accept("EXTENDED")
    return ast.DescribeSchema(parse_name(tokens), extended)


@opens("SHOW SCHEMAS|DATABASES|NAMESPACES")
def parse_show_schemas(tokens: Tokens) -> ast.ShowSchemas:
    """SHOW SCHEMAS [(FROM | IN) name] [[LIKE] string]"""
    tokens.expect("SHOW")
    tokens.expect_any("SCHEMAS", "DATABASES", "NAMESPACES")
    return ast.ShowSchemas(parse_scope(tokens), parse_pattern(tokens))


@opens("SHOW CATALOGS")
def parse_show_catalogs(tokens: Tokens) -> ast.ShowCatalogs:
    """SHOW CATALOGS [[LIKE] string]"""
    tokens.expect("SHOW", "CATALOGS")
    return ast.ShowCatalogs(parse_pattern(tokens))


@opens("SHOW CURRENT")
def parse_show_current_schema(tokens: Tokens) -> ast.ShowCurrentSchema:
    """SHOW CURRENT SCHEMA"""
    tokens.expect("SHOW", "CURRENT")
    tokens.expect_any(*_SCHEMA)
    return ast.ShowCurrentSchema()
