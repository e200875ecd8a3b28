"""Statements about a table's partitions, files and statistics."""

from __future__ import annotations

from tblprops_dbapi import errors
from tblprops_dbapi.sql.ast import Name, Statement
from tblprops_dbapi.sql.ast import partitions as ast
from tblprops_dbapi.sql.ast.statistics import AnalyzeTable, AnalyzeTables
from tblprops_dbapi.sql.ast.writes import PartitionSpec
from tblprops_dbapi.sql.parser.inserts import parse_partition_spec
from tblprops_dbapi.sql.parser.names import at_identifier, at_string, parse_identifier, parse_name, parse_string
from tblprops_dbapi.sql.parser.openings import TABLE, opens
from tblprops_dbapi.sql.tokens import Tokens


def parse_constant_partition(tokens: Tokens) -> PartitionSpec:
    """PARTITION '(' column '=' constant (',' column '=' constant)* ')'"""
    start = tokens.peek()
    spec = parse_partition_spec(tokens)
    for column, value in spec:
        if value is None:
            raise tokens.error("INVALID_SQL_SYNTAX.EMPTY_PARTITION_VALUE", f"`{column}` needs a value here.", start)
    return spec


def _parse_optional_partition(tokens: Tokens) -> PartitionSpec:
    return parse_constant_partition(tokens) if tokens.at("PARTITION") else ()


@opens("SHOW PARTITIONS")
def parse_show_partitions(tokens: Tokens) -> ast.ShowPartitions:
    """SHOW PARTITIONS table [partition]"""
    tokens.expect("SHOW", "PARTITIONS")
    statement = ast.ShowPartitions(parse_name(tokens), _parse_optional_partition(tokens))
    if tokens.at("AS", "JSON"):
        raise errors.not_supported("SHOW PARTITIONS AS JSON")
    return statement


@opens("PARTITION", after=TABLE)
def parse_partition_change(tokens: Tokens, table: Name) -> Statement:
    """partition (RENAME TO partition | SET LOCATION path)"""
    partition = parse_constant_partition(tokens)
    if tokens.accept("RENAME", "TO"):
        return ast.RenamePartition(table, partition, parse_constant_partition(tokens))
    if tokens.accept("SET", "LOCATION"):
        return ast.SetPartitionLocation(table, partition, parse_string(tokens))
    if tokens.at("SET"):
        raise errors.not_supported("Setting the serde or format of one partition")
    raise tokens.unexpected("RENAME TO or SET LOCATION")


@opens("RECOVER", after=TABLE)
def parse_recover_partitions(tokens: Tokens, table: Name) -> ast.RepairTable:
    """RECOVER PARTITIONS"""
    tokens.expect("RECOVER", "PARTITIONS")
    return ast.RepairTable(table)


@opens("ADD PARTITION|IF", after=TABLE)
def parse_add_partitions(tokens: Tokens, table: Name) -> ast.AddPartitions:
    """ADD [IF NOT EXISTS] (partition [LOCATION path])+"""
    tokens.expect("ADD")
    if_not_exists = tokens.accept("IF", "NOT", "EXISTS")
    partitions: list[tuple[PartitionSpec, str | None]] = []
    while not partitions or tokens.at("PARTITION"):
        partitions.append(
            (parse_constant_partition(tokens), parse_string(tokens) if tokens.accept("LOCATION") else None)
        )
    return ast.AddPartitions(table, tuple(partitions), if_not_exists)


@opens("DROP PARTITION|IF", after=TABLE)
def parse_drop_partitions(tokens: Tokens, table: Name) -> ast.DropPartitions:
    """DROP [IF EXISTS] partition (',' partition)* [PURGE]"""
    tokens.expect("DROP")
    if_exists = tokens.accept("IF", "EXISTS")
    partitions = tokens.separated(parse_constant_partition)
    # There is no trash to keep files in, so every drop purges.
    tokens.accept("PURGE")
    return ast.DropPartitions(table, partitions, if_exists)


@opens("MSCK|REPAIR")
def parse_repair(tokens: Tokens) -> ast.RepairTable:
    """[MSCK] REPAIR TABLE table [(ADD | DROP | SYNC) PARTITIONS]"""
    tokens.accept("MSCK")
    tokens.expect("REPAIR", "TABLE")
    table = parse_name(tokens)
    if action := tokens.accept_any("ADD", "DROP", "SYNC"):
        tokens.expect("PARTITIONS")
    return ast.RepairTable(table, add=action != "DROP", drop=action in ("DROP", "SYNC"))


@opens("TRUNCATE")
def parse_truncate(tokens: Tokens) -> ast.Truncate:
    """TRUNCATE TABLE table [partition]"""
    tokens.expect("TRUNCATE", "TABLE")
    return ast.Truncate(parse_name(tokens), _parse_optional_partition(tokens))


@opens("LOAD")
def parse_load_data(tokens: Tokens) -> ast.LoadData:
    """LOAD DATA [LOCAL] INPATH path [OVERWRITE] INTO TABLE table [partition]"""
    tokens.expect("LOAD", "DATA")
    local = tokens.accept("LOCAL")
    tokens.expect("INPATH")
    path = parse_string(tokens)
    overwrite = tokens.accept("OVERWRITE")
    tokens.expect("INTO", "TABLE")
    return ast.LoadData(path, local, overwrite, parse_name(tokens), _parse_optional_partition(tokens))


@opens("REFRESH")
def parse_refresh(tokens: Tokens) -> ast.Refresh:
    """REFRESH (TABLE table | path)"""
    tokens.expect("REFRESH")
    if tokens.accept("TABLE"):
        return ast.Refresh(parse_name(tokens))
    start = tokens.position
    if at_string(tokens):
        is_path = bool(parse_string(tokens))
    else:
        while not tokens.at_end():
            tokens.advance()
        is_path = len(tokens.text_since(start).split()) == 1
    if not is_path:
        raise tokens.error(None, "REFRESH takes TABLE and a name, or a path in quotes.", tokens.items[start])
    return ast.Refresh(None)


@opens("ANALYZE")
def parse_analyze(tokens: Tokens) -> AnalyzeTable | AnalyzeTables:
    """ANALYZE TABLES [(FROM | IN) schema] COMPUTE STATISTICS [NOSCAN]
    | ANALYZE TABLE table [partition] COMPUTE STATISTICS [NOSCAN | FOR COLUMNS names | FOR ALL COLUMNS]
    """
    tokens.expect("ANALYZE")
    if tokens.accept("TABLES"):
        schema = parse_name(tokens) if tokens.accept_any("FROM", "IN") else None
        tokens.expect("COMPUTE", "STATISTICS")
        return AnalyzeTables(schema, _parse_no_scan(tokens))
    tokens.expect("TABLE")
    table = parse_name(tokens)
    partition = parse_partition_spec(tokens) if tokens.at("PARTITION") else ()
    tokens.expect("COMPUTE", "STATISTICS")
    if tokens.accept("FOR", "ALL", "COLUMNS"):
        return AnalyzeTable(table, partition, False, ())
    if tokens.accept("FOR", "COLUMNS"):
        return AnalyzeTable(table, partition, False, tokens.separated(parse_identifier))
    return AnalyzeTable(table, partition, _parse_no_scan(tokens), None)


def _parse_no_scan(tokens: Tokens) -> bool:
    if at_identifier(tokens) and not tokens.at("NOSCAN"):
        raise tokens.error("INVALID_SQL_SYNTAX.ANALYZE_TABLE_UNEXPECTED_NOSCAN", "Only NOSCAN or FOR can follow here.")
    return tokens.accept("NOSCAN")
