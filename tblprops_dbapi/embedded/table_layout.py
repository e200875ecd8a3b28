"""From the clauses of CREATE TABLE to a table's columns, partitions, buckets and format, with Spark's checks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.catalog import formats
from tblprops_dbapi.catalog.codec import to_json
from tblprops_dbapi.catalog.model import HIVE, Buckets, Serde, TableColumn, find_named, find_path
from tblprops_dbapi.embedded.session import Session
from tblprops_dbapi.embedded.targets import require_distinct
from tblprops_dbapi.sql.ast import Name
from tblprops_dbapi.sql.ast import tables as ast

if TYPE_CHECKING:
    from tblprops_dbapi.sql.ast.expressions import Expression

_MAX_BUCKETS = 100_000
_SOURCES_WITH_DEFAULTS = ("csv", "json", "orc", "parquet", HIVE)
# The OPTIONS that stand for a ROW FORMAT DELIMITED clause after USING hive.
_DELIMITER_OPTIONS = {
    "fielddelim": "field.delim", "escapedelim": "escape.delim", "collectiondelim": "colelction.delim",
    "mapkeydelim": "mapkey.delim", "linedelim": "line.delim",
}  # fmt: skip


def storage_of(session: Session, clauses: ast.TableClauses, extra_options: Mapping[str, str]) -> dict[str, Any]:
    """The fields `provider`, `serde`, `options` and `location` of a table."""
    options = {**extra_options, **{key: _option_text(session, key, value) for key, value in clauses.options.items()}}
    location = clauses.location
    if (path := _pop(options, "path")) is not None:
        if location is not None:
            raise errors.spark_error(None, "A table takes LOCATION or the option `path`, not both.")
        location = path
    storage = {"location": None if location is None else table_location(session, location)}
    provider = clauses.provider
    if provider is None and not (clauses.row_format or clauses.stored_as):
        is_hive = session.settings.flag("spark.sql.legacy.createHiveTableByDefault")
        provider = HIVE if is_hive else session.settings.get("spark.sql.sources.default", "parquet")
    if provider is not None and provider.lower() != HIVE:
        formats.require_source(provider)
        if location is None and formats.source_of(provider) == formats.DELTA:
            raise errors.not_supported("A Delta table with no LOCATION")
        options.pop("serialization.format", None)
        return {**storage, "provider": provider, "serde": None, "options": options}
    serde = _serde_of(session, clauses, options)
    options = {
        **formats.DEFAULT_SERDE_PROPERTIES,
        **options,
        **(clauses.row_format.properties if clauses.row_format else {}),
    }
    return {**storage, "provider": HIVE, "serde": serde, "options": options}


def table_location(session: Session, text: str) -> str:
    from tblprops_dbapi.embedded.locations import resolve_location

    if not text:
        raise errors.spark_error(None, "A location cannot be empty.")
    return resolve_location(session, text)


def _serde_of(session: Session, clauses: ast.TableClauses, options: dict[str, str]) -> Serde:
    """Takes the options that choose a format out of `options`."""
    stored_as, library = clauses.stored_as, clauses.row_format and clauses.row_format.library
    if clauses.provider is not None:
        classes = _pop(options, "inputformat"), _pop(options, "outputformat")
        if (classes[0] is None) != (classes[1] is None):
            raise errors.spark_error(None, "The options inputFormat and outputFormat go together.")
        stored_as = _pop(options, "fileformat") or ((classes[0], classes[1]) if classes[0] and classes[1] else None)
        library = _pop(options, "serde")
        options.update({key: value for name, key in _DELIMITER_OPTIONS.items() if (value := _pop(options, name))})
    if isinstance(stored_as, tuple):
        serde = Serde(formats.HIVE_FORMATS["textfile"].library, *stored_as)
    else:
        serde = formats.hive_format(stored_as or session.settings.get("hive.default.fileformat", "textfile"))
    return formats.require_known_classes(serde._replace(library=library) if library else serde)


def _pop(options: dict[str, str], lower_key: str) -> str | None:
    return next((options.pop(key) for key in options if key.lower() == lower_key), None)


def _option_text(session: Session, key: str, value: str | Expression) -> str:
    if isinstance(value, str):
        return value
    from tblprops_dbapi.sql.ast.expressions import Cast

    if not isinstance(text := session.evaluate(Cast(value, types.STRING)), str):
        raise errors.spark_error(None, f"The option `{key}` cannot be NULL.")
    return text


def defined_column(session: Session, definition: ast.ColumnDefinition, provider: str) -> TableColumn:
    if types.holds_time(definition.type):
        session.settings.require_time_type()
    default = default_text(session, definition.default, definition.type, provider)
    column = TableColumn(0, definition.name, definition.type, not definition.not_null, definition.comment, default)
    if default is None:
        return column
    from tblprops_dbapi.embedded.fills import filled

    return filled(session, column)


def default_text(session: Session, default: ast.Default | None, data_type: types.DataType, provider: str) -> str | None:
    if default is None:
        return None
    from tblprops_dbapi.embedded.planning import check_default

    if formats.source_of(provider) not in _SOURCES_WITH_DEFAULTS:
        raise errors.spark_error("DEFAULT_UNSUPPORTED", f"The columns of a {provider} table take no DEFAULT.")
    check_default(session, default.expression, data_type)
    return default.text


def stored_columns(
    columns: Sequence[TableColumn], *, first_id: int = 1, keep_not_null: bool
) -> tuple[TableColumn, ...]:
    """Any column of a table can hold NULL. Hive tables remember a NOT NULL, though nothing enforces it."""
    require_distinct(column.name for column in columns)
    for part in (part for column in columns for part in types.walk_type(column.type)):
        if isinstance(part, types.StructType):
            require_distinct(member.name for member in part.fields)
    return tuple(
        TableColumn(
            number,
            column.name,
            types.as_nullable(column.type),
            comment=column.comment,
            default=column.default,
            fill=column.fill,
            declared_not_null=keep_not_null and (column.declared_not_null or not column.nullable),
        )
        for number, column in enumerate(columns, first_id)
    )


def partitioned(columns: Sequence[TableColumn], names: Sequence[str]) -> list[TableColumn]:
    """The columns with the partition columns moved to the end, in the order of `names`."""
    if not names:
        return list(columns)
    require_distinct(column.name for column in columns)
    require_distinct(names)
    partitions = [_column_named(columns, name, "partition") for name in names]
    if len(partitions) == len(columns):
        raise errors.spark_error(
            "ALL_PARTITION_COLUMNS_NOT_ALLOWED", "A table needs a column that is not a partition column."
        )
    for column in partitions:
        if types.is_time(column.type):
            raise errors.not_supported("A partition column of type TIME")
        if types.is_nested(column.type) or column.type in (types.VOID, types.VARIANT, types.CALENDAR_INTERVAL):
            message = f"The column `{column.name}` of type {column.type.sql} cannot be a partition column."
            raise errors.spark_error("INVALID_PARTITION_COLUMN_DATA_TYPE", message)
    return [column for column in columns if column not in partitions] + partitions


def buckets_of(bucketing: ast.Bucketing, columns: Sequence[TableColumn], partition_names: Iterable[str]) -> Buckets:
    if not 0 < bucketing.number <= _MAX_BUCKETS:
        raise errors.spark_error("INVALID_BUCKET_COUNT", f"A table has from 1 to {_MAX_BUCKETS:,} buckets.")
    partitions = set(map(str.lower, partition_names))

    def resolve(names: Sequence[str], role: str) -> tuple[str, ...]:
        require_distinct(names)
        found = [_column_named(columns, name, role) for name in names]
        for column in found:
            if column.name.lower() in partitions or (role == "sort" and not types.is_orderable(column.type)):
                raise errors.spark_error(
                    None, f"`{column.name}` cannot be a {role} column: it is a map or a partition column."
                )
        return tuple(column.name for column in found)

    return Buckets(bucketing.number, resolve(bucketing.columns, "bucket"), resolve(bucketing.sort_columns, "sort"))


def _column_named(columns: Sequence[TableColumn], name: str, role: str) -> TableColumn:
    if (column := find_named(columns, name)) is None:
        nearest = errors.suggestion(name, (column.name for column in columns))
        raise errors.spark_error(
            "COLUMN_NOT_DEFINED_IN_TABLE", f"The {role} column `{name}` is not in the table.{nearest}"
        )
    return column


def clustering_text(columns: Sequence[TableColumn], names: Sequence[Name]) -> str:
    """CLUSTER BY as the JSON that Spark keeps in a property."""
    paths = []
    for name in names:
        if (path := find_path(columns, name)) is None:
            raise errors.spark_error(None, f"The clustering column `{'.'.join(name)}` is not in the table.")
        paths.append([part.name for part in path])
    require_distinct(".".join(path) for path in paths)
    return to_json(paths)
