"""CREATE, RENAME and DROP for tables."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tblprops_dbapi import errors
from tblprops_dbapi.sql.ast import Name, Statement
from tblprops_dbapi.sql.ast import tables as ast
from tblprops_dbapi.sql.parser.clauses import (
    Clause,
    not_allowed,
    parse_clauses,
    parse_default_collation,
    require_no_markers,
    table_operation_refused,
)
from tblprops_dbapi.sql.parser.datatypes import parse_data_type
from tblprops_dbapi.sql.parser.names import at_identifier, parse_identifier, parse_integer, parse_name, parse_string
from tblprops_dbapi.sql.parser.openings import TABLE_OR_VIEW, opens
from tblprops_dbapi.sql.parser.properties import parse_pairs, parse_properties, parse_value
from tblprops_dbapi.sql.tokens import Tokens

if TYPE_CHECKING:
    from tblprops_dbapi.sql.ast.expressions import Expression

_QUERY_STARTS = ("SELECT", "WITH", "FROM", "VALUES", "TABLE", "(")
_DELIMITERS = (
    (("FIELDS", "TERMINATED"), "field.delim"),
    (("ESCAPED",), "escape.delim"),
    # The misspelling is Hive's.
    (("COLLECTION", "ITEMS", "TERMINATED"), "colelction.delim"),
    (("MAP", "KEYS", "TERMINATED"), "mapkey.delim"),
    (("LINES", "TERMINATED"), "line.delim"),
)


@opens("CREATE TABLE|EXTERNAL")
def parse_create_table(tokens: Tokens) -> Statement:
    """CREATE [EXTERNAL] TABLE [IF NOT EXISTS] name
    (LIKE source clause* | ['(' columns ')'] [USING provider] clause* [[AS] query])
    """
    tokens.expect("CREATE")
    external = tokens.accept("EXTERNAL")
    tokens.expect("TABLE")
    if_not_exists = tokens.accept("IF", "NOT", "EXISTS")
    name = parse_name(tokens)
    if not external and tokens.accept("LIKE"):
        source = parse_name(tokens)
        return ast.CreateTableLike(name, if_not_exists, source, _checked(tokens, parse_clauses(tokens, _LIKE_CLAUSES)))
    columns = tokens.parenthesized_list(parse_column) if tokens.at("(") and not _at_query(tokens) else ()
    provider = parse_provider(tokens) if tokens.accept("USING") else None
    clauses = _checked(tokens, {**parse_clauses(tokens, _CLAUSES), "provider": provider})
    if external and clauses.location is None and "path" not in map(str.lower, clauses.options):
        raise tokens.error("CREATE_EXTERNAL_TABLE_WITHOUT_LOCATION", "An EXTERNAL table needs a LOCATION.")
    if not tokens.accept("AS") and tokens.peek().key not in _QUERY_STARTS:
        return ast.CreateTable(name, if_not_exists, columns, clauses, None)
    from tblprops_dbapi.sql.parser.queries import parse_query

    query = parse_query(tokens)
    if columns or clauses.partitioning.columns:
        raise tokens.error(None, "CREATE TABLE AS takes its columns and their types from the query.")
    return ast.CreateTable(name, if_not_exists, (), clauses, query)


@opens("REPLACE TABLE", "CREATE OR REPLACE TABLE")
def parse_replace_table(tokens: Tokens) -> Statement:
    """[CREATE OR] REPLACE TABLE ..."""
    raise table_operation_refused("REPLACE TABLE; use DROP TABLE and CREATE TABLE")


def _at_query(tokens: Tokens) -> bool:
    """Whether the parenthesis opens a query, and not the columns, the first of which may be named `from`."""
    if tokens.peek(1).key not in _QUERY_STARTS:
        return False
    start = tokens.position
    try:
        tokens.parenthesized_list(parse_column)
    except errors.DatabaseError:
        return True
    finally:
        tokens.position = start
    return False


def _checked(tokens: Tokens, found: dict[str, Any]) -> ast.TableClauses:
    found.pop("collation", None)
    clauses = ast.TableClauses(**found)
    row_format, stored_as = clauses.row_format, clauses.stored_as
    if clauses.provider and (row_format or stored_as):
        raise not_allowed(tokens, "USING together with ROW FORMAT or STORED AS")
    if row_format and isinstance(stored_as, str):
        allowed = ("textfile",) if row_format.library is None else ("textfile", "sequencefile", "rcfile")
        if stored_as.lower() not in allowed:
            raise tokens.error(None, f"This ROW FORMAT goes only with STORED AS {' or '.join(allowed)}.")
    if clauses.clustering and "partitioning" in found:
        message = "A table takes CLUSTER BY or PARTITIONED BY, not both."
        raise tokens.error("SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED", message)
    if clauses.clustering and clauses.bucketing:
        message = "A table takes CLUSTER BY or CLUSTERED BY, not both."
        raise tokens.error("SPECIFY_CLUSTER_BY_WITH_BUCKETING_IS_NOT_ALLOWED", message)
    if clauses.bucketing and clauses.partitioning.bucketing:
        raise tokens.error("UNSUPPORTED_FEATURE.MULTIPLE_BUCKET_TRANSFORMS", "A table is bucketed only once.")
    return clauses


def parse_provider(tokens: Tokens) -> str:
    return ".".join(parse_name(tokens))


def parse_column(tokens: Tokens) -> ast.ColumnDefinition:
    """name type column_option*"""
    if tokens.at("CONSTRAINT") and tokens.peek(2).key in ("CHECK", "PRIMARY", "UNIQUE", "FOREIGN"):
        raise table_operation_refused("constraints")
    if (
        tokens.at("PRIMARY", "KEY")
        or tokens.at("FOREIGN", "KEY")
        or tokens.at("CHECK", "(")
        or tokens.at("UNIQUE", "(")
    ):
        raise table_operation_refused("constraints")
    # `parse_name` is what explains a hyphen.
    name = ".".join(parse_name(tokens)) if tokens.peek(1).key == "-" else parse_identifier(tokens)
    return parse_column_rest(tokens, name, "CREATE_TABLE_COLUMN_DESCRIPTOR_DUPLICATE")


def parse_column_rest(tokens: Tokens, name: str, duplicate_condition: str) -> ast.ColumnDefinition:
    """type (NOT NULL | COMMENT string | DEFAULT expression)*"""
    data_type = parse_data_type(tokens)
    found: dict[str, Any] = {}
    while (start := tokens.peek()).key not in (",", ")"):
        option: tuple[str, object]
        if tokens.accept("NOT", "NULL"):
            option = "not_null", True
        elif tokens.accept("COMMENT"):
            option = "comment", parse_string(tokens)
        elif tokens.accept("DEFAULT"):
            option = "default", parse_default(tokens)
        elif start.key in ("GENERATED", "CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES"):
            raise table_operation_refused("generated columns" if start.key == "GENERATED" else "constraints")
        else:
            break
        if option[0] in found:
            raise tokens.error(duplicate_condition, f"The column `{name}` has {start.key} twice.", start)
        found[option[0]] = option[1]
    return ast.ColumnDefinition(name, data_type, **found)


def parse_default(tokens: Tokens) -> ast.Default:
    from tblprops_dbapi.sql.parser.expressions import parse_expression

    start = tokens.position
    expression = parse_expression(tokens)
    require_no_markers(tokens, start, "A default")
    return ast.Default(expression, tokens.text_since(start))


def _parse_option_value(tokens: Tokens) -> str | Expression:
    """value | constant expression"""
    if tokens.peek(2 if tokens.at(":") else 1).key in (",", ")") and not tokens.at("NULL"):
        start = tokens.position
        try:
            return parse_value(tokens)
        except errors.ProgrammingError:
            tokens.position = start
    from tblprops_dbapi.sql.parser.expressions import parse_expression

    return parse_expression(tokens)


def _parse_partitioning(tokens: Tokens) -> ast.Partitioning:
    """'(' partition_field (',' partition_field)* ')' | '(' CLUSTER_BY '(' names ')' ')'"""
    if tokens.accept("(", "CLUSTER_BY", "("):
        clustering = tokens.separated(parse_name)
        tokens.expect(")", ")")
        return ast.Partitioning(clustering=clustering)
    fields = tokens.parenthesized_list(_parse_partition_field)
    names = tuple(field for field in fields if isinstance(field, str))
    columns = tuple(field for field in fields if isinstance(field, ast.ColumnDefinition))
    buckets = [field for field in fields if isinstance(field, ast.Bucketing)]
    if columns and len(columns) < len(fields):
        raise tokens.error(None, "In PARTITIONED BY, either every column has a type or none has.")
    if len(buckets) > 1:
        raise tokens.error("UNSUPPORTED_FEATURE.MULTIPLE_BUCKET_TRANSFORMS", "A table is bucketed only once.")
    return ast.Partitioning(names, columns, buckets[0] if buckets else None)


def _parse_partition_field(tokens: Tokens) -> str | ast.ColumnDefinition | ast.Bucketing:
    """name | column | BUCKET '(' number (',' name)+ ')'"""
    if tokens.accept("BUCKET", "("):
        number = parse_integer(tokens)
        tokens.expect(",")
        columns = tokens.separated(parse_identifier)
        tokens.expect(")")
        return ast.Bucketing(number, columns)
    if tokens.peek(1).key in ("(", ".") and not tokens.at("IDENTIFIER"):
        message = "Tables of Spark's own catalog are partitioned by whole columns, not by fields or functions."
        raise tokens.error("UNSUPPORTED_PARTITION_TRANSFORM", message)
    if not at_identifier(tokens, 1):
        return parse_identifier(tokens)
    start, column = tokens.peek(), parse_column(tokens)
    if column.default is not None:
        raise tokens.error("PARSE_SYNTAX_ERROR", "A column in PARTITIONED BY takes no DEFAULT.", start)
    return column


def _parse_bucketing(tokens: Tokens) -> ast.Bucketing:
    """'(' names ')' [SORTED BY '(' name [ASC] (',' name [ASC])* ')'] INTO number BUCKETS"""
    columns = tokens.parenthesized_list(parse_identifier)
    sort_columns = tokens.parenthesized_list(_parse_sort_column) if tokens.accept("SORTED", "BY") else ()
    tokens.expect("INTO")
    number = parse_integer(tokens)
    tokens.expect("BUCKETS")
    return ast.Bucketing(number, columns, sort_columns)


def _parse_sort_column(tokens: Tokens) -> str:
    name = parse_identifier(tokens)
    if tokens.accept_any("ASC", "DESC") == "DESC":
        raise tokens.error(None, "Buckets are sorted in ascending order only.")
    return name


def parse_row_format(tokens: Tokens) -> ast.RowFormat:
    """SERDE string [WITH SERDEPROPERTIES properties] | DELIMITED (delimiter BY string)* [NULL DEFINED AS string]"""
    if tokens.accept("SERDE"):
        return ast.RowFormat(parse_string(tokens), parse_serde_properties(tokens))
    tokens.expect("DELIMITED")
    properties = {key: parse_string(tokens) for words, key in _DELIMITERS if tokens.accept(*words, "BY")}
    if "field.delim" in properties:
        properties["serialization.format"] = properties["field.delim"]
    if properties.get("line.delim", "\n") != "\n":
        message = "Lines end only with '\\n'."
        raise tokens.error("INVALID_SQL_SYNTAX.UNSUPPORTED_ROW_FORMAT_LINES_TERMINATED_BY", message)
    if defines_null := tokens.accept("NULL", "DEFINED", "AS"):
        parse_string(tokens)
    return ast.RowFormat(None, properties, defines_null)


def parse_serde_properties(tokens: Tokens) -> dict[str, str]:
    """[WITH SERDEPROPERTIES properties]"""
    return parse_properties(tokens) if tokens.accept("WITH", "SERDEPROPERTIES") else {}


def _parse_file_format(tokens: Tokens) -> str | tuple[str, str]:
    """INPUTFORMAT string OUTPUTFORMAT string | name"""
    if not tokens.accept("INPUTFORMAT"):
        return parse_identifier(tokens)
    input_format = parse_string(tokens)
    tokens.expect("OUTPUTFORMAT")
    return input_format, parse_string(tokens)


def _refuse_hive_clause(tokens: Tokens) -> None:
    raise not_allowed(tokens, tokens.text_since(tokens.position - 2).upper())


_STORAGE_CLAUSES: dict[str, Clause] = {
    "ROW FORMAT": ("row_format", parse_row_format),
    "STORED AS": ("stored_as", _parse_file_format),
    "STORED BY": ("handler", _refuse_hive_clause),
    "LOCATION": ("location", parse_string),
    "TBLPROPERTIES": ("properties", parse_properties),
}
_LIKE_CLAUSES: dict[str, Clause] = {**_STORAGE_CLAUSES, "USING": ("provider", parse_provider)}
_CLAUSES: dict[str, Clause] = {
    **_STORAGE_CLAUSES,
    "OPTIONS": ("options", lambda tokens: parse_pairs(tokens, _parse_option_value)),
    "PARTITIONED BY": ("partitioning", _parse_partitioning),
    "CLUSTERED BY": ("bucketing", _parse_bucketing),
    "CLUSTER BY": ("clustering", lambda tokens: tokens.parenthesized_list(parse_name)),
    "SKEWED BY": ("skew", _refuse_hive_clause),
    "COMMENT": ("comment", parse_string),
    "DEFAULT COLLATION": ("collation", parse_default_collation),
}


@opens("RENAME TO", after=TABLE_OR_VIEW)
def parse_rename(tokens: Tokens, name: Name, is_view: bool) -> ast.RenameTable:
    """RENAME TO name"""
    tokens.expect("RENAME", "TO")
    return ast.RenameTable(name, is_view, parse_name(tokens))


@opens("DROP TABLE|VIEW")
def parse_drop_table(tokens: Tokens) -> ast.DropTable:
    """DROP TABLE [IF EXISTS] name [PURGE] | DROP VIEW [IF EXISTS] name"""
    tokens.expect("DROP")
    is_view = tokens.expect_any("TABLE", "VIEW") == "VIEW"
    if_exists = tokens.accept("IF", "EXISTS")
    name = parse_name(tokens)
    # PURGE means skipping the trash, and there is none.
    if not is_view:
        tokens.accept("PURGE")
    return ast.DropTable(name, is_view, if_exists)
