"""What the catalog holds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from tblprops_dbapi.backend import GLOBAL_TEMP
from tblprops_dbapi.datatypes import DataType, Field, StructType
from tblprops_dbapi.records import record

if TYPE_CHECKING:
    import pyarrow

CATALOG_NAME = "spark_catalog"
# What ANALYZE finds for a column.
COLUMN_FIGURES = ("min", "max", "num_nulls", "distinct_count", "avg_col_len", "max_col_len")
DEFAULT_SCHEMA = "default"
HIVE = "hive"
INFORMATION_SCHEMA = "information_schema"
INFORMATION_TABLES = ("columns", "schemata", "table_properties", "table_property_history", "tables", "views")


class Schema(NamedTuple):
    name: str
    owner: str
    comment: str = ""
    location: str | None = None
    properties: Mapping[str, str] = {}


class Serde(NamedTuple):
    """The Java classes that Hive reads and writes a table's files with."""

    library: str
    input_format: str
    output_format: str


class Buckets(NamedTuple):
    number: int
    columns: tuple[str, ...]
    sort_columns: tuple[str, ...]


@record
class TableColumn:
    """`id` never changes and is never reused in its table. `default` and `fill` are SQL text.

    `fill` is the value that its default had when the column was made, which rows written without it read as.
    `declared_not_null` is a NOT NULL that Spark prints back and never enforces.
    """

    id: int
    name: str
    type: DataType
    nullable: bool = True
    comment: str | None = None
    default: str | None = None
    fill: str | None = None
    declared_not_null: bool = False

    @property
    def fill_sql(self) -> str:
        """What the column reads as in a user's file that lacks it. Older catalogs kept no `fill` at CREATE TABLE."""
        return self.fill or self.default or "NULL"

    @property
    def shown_nullable(self) -> bool:
        return self.nullable and not self.declared_not_null


@record
class ViewDefinition:
    """A view's query, with the current schema and the settings that it was defined under.

    `query_columns` are the query's own names for the view's columns. `schema_mode` is BINDING, COMPENSATION,
    TYPE EVOLUTION or EVOLUTION. `temp_views` are those that the query named when it was defined, in lower case.
    """

    text: str
    current_schema: str
    settings: Mapping[str, str]
    query_columns: tuple[str, ...]
    schema_mode: str
    temp_views: frozenset[tuple[str, ...]] = frozenset()


@record
class Table:
    """A table, or with `view` a view. The last `partition_count` columns are the partition columns.

    A temp view has the schema None and a global one GLOBAL_TEMP. A registered frame is a temp view with `frame`.
    Only an external table has a `location`. `version` grows with every change to the definition or the data.
    A Hive table has the provider HIVE and a `serde`, and its `options` are its serde properties. `statistics` are
    what ANALYZE found. Properties are kept apart, in `Catalog.properties`.
    """

    id: int
    schema: str | None
    name: str
    columns: tuple[TableColumn, ...]
    version: int = 0
    partition_count: int = 0
    provider: str | None = None
    location: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)
    comment: str | None = None
    view: ViewDefinition | None = None
    frame: pyarrow.Table | None = None
    serde: Serde | None = None
    buckets: Buckets | None = None
    statistics: Mapping[str, Any] = field(default_factory=dict)
    owner: str = ""
    created_at: float = 0
    created_from_query: bool = False

    @property
    def is_temporary(self) -> bool:
        return self.schema is None or self.schema == GLOBAL_TEMP

    @property
    def is_view(self) -> bool:
        return self.view is not None or self.frame is not None or self.is_temporary

    @property
    def kind(self) -> str:
        return "VIEW" if self.is_view else "MANAGED" if self.location is None else "EXTERNAL"

    @property
    def qualified_name(self) -> tuple[str, ...]:
        if self.schema is None:
            return (self.name,)
        return (self.schema, self.name) if self.is_temporary else (CATALOG_NAME, self.schema, self.name)

    @property
    def data_columns(self) -> tuple[TableColumn, ...]:
        return self.columns[: len(self.columns) - self.partition_count]

    @property
    def partition_columns(self) -> tuple[TableColumn, ...]:
        return self.columns[len(self.columns) - self.partition_count :]


def columns_of(fields: Iterable[Field]) -> tuple[TableColumn, ...]:
    return tuple(
        TableColumn(number, field.name, field.type, field.nullable, field.comment)
        for number, field in enumerate(fields, 1)
    )


Named = TypeVar("Named", bound=TableColumn | Field)


def find_named(candidates: Iterable[Named], name: str) -> Named | None:
    lowered = name.lower()
    return next((candidate for candidate in candidates if candidate.name.lower() == lowered), None)


def find_path(columns: Sequence[TableColumn], name: Sequence[str]) -> list[TableColumn | Field] | None:
    """The column and the struct fields that a dotted name leads through."""
    path: list[TableColumn | Field] = []
    candidates: Sequence[TableColumn | Field] = columns
    for part in name:
        if (found := find_named(candidates, part)) is None:
            return None
        path.append(found)
        candidates = found.type.fields if isinstance(found.type, StructType) else ()
    return path
