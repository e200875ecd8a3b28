"""What Spark does with a key or a value. A scratch table in memory is asked, so that the rules stay the engine's."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from tblprops_dbapi import connect, errors
from tblprops_dbapi.audit.inventory import Relation
from tblprops_dbapi.audit.statements import set_statement
from tblprops_dbapi.property_keys import DDL_TIME
from tblprops_dbapi.redaction import MASK, redactor_for
from tblprops_dbapi.settings import DEFAULT_SETTINGS

# Where a mirror keeps the facts that its stand-in for a table or a view cannot have.
MIRROR_PREFIX = "tblprops.mirror."
# Stored for a value that the source masks. Its last word gets it masked in turn.
_UNKNOWN_VALUE = "an unknown secret"
_SCRATCH = Relation("default", "scratch")


def without_masks(pairs: Mapping[str, str]) -> dict[str, str]:
    return {key: _UNKNOWN_VALUE if value == MASK else value for key, value in pairs.items()}


def is_bookkeeping(key: str) -> bool:
    """Whether a key says when or how a table was stored, and so differs between two copies of it."""
    return key == DDL_TIME or key.startswith(MIRROR_PREFIX)


def unlisted_keys(keys: Collection[str]) -> dict[str, str]:
    """Those that Spark refuses to set, or does not list as set, each with the reason."""
    reasons = {}
    with connect() as connection:
        # This kind of table takes the most keys: only it can be `transactional`.
        connection.execute(f"CREATE TABLE {_SCRATCH.sql} (id INT) CLUSTERED BY (id) INTO 1 BUCKETS STORED AS orc")
        for key in keys:
            try:
                connection.execute(set_statement(_SCRATCH, {key: "true"}))
            except errors.DatabaseError as error:
                reasons[key] = error.message
        listed = connection.table_properties(_SCRATCH.name)
    never = "Spark keeps the key `{}` for itself, and never lists it as it was set."
    return {key: reasons.get(key, never.format(key)) for key in keys if listed.get(key) not in ("true", MASK)}


def is_secret(*texts: str) -> bool:
    """Whether Spark's default patterns mask a property that has one of these as its key or value."""
    return any(map(redactor_for(DEFAULT_SETTINGS).matches, texts))
