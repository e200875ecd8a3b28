"""Statements that are refused at their first words."""

from __future__ import annotations

from tblprops_dbapi import errors
from tblprops_dbapi.sql.ast import Name, Statement
from tblprops_dbapi.sql.parser.clauses import not_allowed
from tblprops_dbapi.sql.parser.openings import TABLE, opening, opens
from tblprops_dbapi.sql.tokens import Tokens


@opens("DECLARE|BEGIN|CALL|LIST", "EXECUTE IMMEDIATE", "SET VAR|VARIABLE|PATH", "DESC|DESCRIBE PROCEDURE")
@opens("CREATE|DROP|REFRESH FUNCTION", "CREATE OR REPLACE FUNCTION", "CREATE|DROP TEMP|TEMPORARY FUNCTION|VARIABLE")
@opens("CREATE|DROP INDEX", "CREATE MATERIALIZED|STREAMING|FLOW", "SHOW PROCEDURES|COLLATIONS|CACHED")
@opens("ADD JAR|JARS|FILE|FILES|ARCHIVE|ARCHIVES")
def refuse_missing_statement(tokens: Tokens) -> Statement:
    """Spark has these."""
    raise errors.not_supported(f"The statement {' '.join(opening(tokens))}")


@opens("GRANT|REVOKE|COMMIT|ROLLBACK|LOCK|UNLOCK|DFS", "START TRANSACTION", "CREATE|DROP|SET ROLE", "ALTER INDEX")
@opens("SHOW GRANT|ROLE|ROLES|PRINCIPALS|COMPACTIONS|TRANSACTIONS|INDEXES|LOCKS", "SHOW CURRENT ROLES")
@opens("EXPORT|IMPORT TABLE", "CREATE|DROP TEMPORARY MACRO")
def refuse_hive_statement(tokens: Tokens) -> Statement:
    """Spark refuses these too."""
    raise not_allowed(tokens, " ".join(opening(tokens)))


@opens("CLUSTERED|SKEWED|NOT|EXCHANGE|ARCHIVE|UNARCHIVE|TOUCH|COMPACT|CONCATENATE", after=TABLE)
@opens("SET FILEFORMAT|SKEWED", after=TABLE)
def refuse_hive_alteration(tokens: Tokens, _table: Name) -> Statement:
    """Spark refuses these too."""
    raise not_allowed(tokens, " ".join(opening(tokens, TABLE)))
