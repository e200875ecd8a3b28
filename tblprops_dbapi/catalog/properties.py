"""Table properties: the keys that Spark keeps for itself, and how it lists the others."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from tblprops_dbapi import errors
from tblprops_dbapi.catalog.formats import HIVE_FORMATS
from tblprops_dbapi.catalog.model import Table
from tblprops_dbapi.property_keys import OPTION_PREFIX
from tblprops_dbapi.quoting import utf16_order

V = TypeVar("V")
Value = TypeVar("Value", str, str | None)

COMMENT = "comment"
CLUSTERING = "clusteringColumns"
_TRANSACTIONAL = "transactional"

RESERVED_KEYS = {
    "provider": "use the USING clause",
    "location": "use the LOCATION clause",
    "owner": "it is the user who created the table",
    "external": "use CREATE EXTERNAL TABLE",
    "is_managed_location": "it follows from the LOCATION clause",
    "table_type": "it follows from how the table was created",
    "collation": "use the DEFAULT COLLATION clause",
}
# Hive overwrites these with its own figures, and Spark never shows them.
STATISTICS_KEYS = frozenset(
    ("numFiles", "numPartitions", "numRows", "rawDataSize", "totalSize", "COLUMN_STATS_ACCURATE", "DO_NOT_UPDATE_STATS")
)


def as_hive_stores(table: Table, given: Mapping[str, Value], *, is_new: bool) -> dict[str, Value]:
    """The properties that are set or unset, once past the checks of Spark's Hive catalog and of Hive's metastore."""
    stored: dict[str, Value] = {}
    for key, value in given.items():
        if value is not None and (key.startswith("spark.sql.") or key == "EXTERNAL"):
            raise errors.spark_error(
                None, f"The property `{key}` cannot be set: Spark and Hive keep it for themselves."
            )
        if value is None or key.lower() != _TRANSACTIONAL:
            stored[key] = value
        elif value.lower() == "true" and table.buckets and table.serde == HIVE_FORMATS["orc"] and not table.location:
            stored[_TRANSACTIONAL] = "true"
        elif value.lower() != "false" or not is_new:
            message = f"The property `{key}` can only be `true`, and only on a managed, bucketed table STORED AS orc."
            raise errors.spark_error(None, message)
    return stored


def in_key_order(pairs: Mapping[str, V]) -> list[tuple[str, V]]:
    if "".join(pairs).isascii():
        return sorted(pairs.items())
    return sorted(pairs.items(), key=lambda pair: utf16_order(pair[0]))


def with_options(properties: dict[str, str], options_json: str | None) -> dict[str, str]:
    """A table lists its options among its properties, where they win over a property of the same key."""
    if options_json:
        properties.update((OPTION_PREFIX + key, value) for key, value in json.loads(options_json).items())
    return properties


class Listing(NamedTuple):
    """A table's properties with its options, in clear and in no order."""

    is_view: bool
    properties: Mapping[str, str]
    is_delta: bool
