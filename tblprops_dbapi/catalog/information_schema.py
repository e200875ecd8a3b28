"""The catalog as read-only tables. Each is built whole from what SHOW would print, so no filter sees a secret."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from itertools import chain, compress, starmap
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tblprops_dbapi.arrow_values import engine_type
from tblprops_dbapi.catalog.checksums import verify_structure
from tblprops_dbapi.catalog.codec import from_each_json
from tblprops_dbapi.catalog.formats import DELTA
from tblprops_dbapi.catalog.model import CATALOG_NAME, INFORMATION_SCHEMA, Table, TableColumn
from tblprops_dbapi.catalog.properties import with_options
from tblprops_dbapi.catalog.rows import missing_row
from tblprops_dbapi.catalog.store import Catalog
from tblprops_dbapi.collector import collector_paused
from tblprops_dbapi.datatypes import INT, STRING, TIMESTAMP
from tblprops_dbapi.property_keys import VIEW_PREFIX
from tblprops_dbapi.records import replace
from tblprops_dbapi.redaction import MASK, Redactor, redactor_for, without_password
from tblprops_dbapi.settings import Settings

Columns = Sequence[Any]

_TYPES = {"ordinal_position": INT, "partition_index": INT, "created_at": TIMESTAMP, "changed_at": TIMESTAMP}
_TABLE = "table_catalog table_schema table_name"


def find_information_table(catalog: Catalog, name: str, settings: Settings) -> Table | None:
    return catalog.cached(_build, name, redactor_for(settings)) if name in _TABLES else None


@collector_paused()
def _build(catalog: Catalog, name: str, redactor: Redactor) -> Table:
    read, heading = _TABLES[name]
    columns = tuple(
        TableColumn(number, word.rstrip("?"), _TYPES.get(word.rstrip("?"), STRING), nullable=word.endswith("?"))
        for number, word in enumerate(heading.split(), 1)
    )
    data = read(catalog, redactor) or [[]] * len(columns)
    schema = pa.schema((column.name, engine_type(column.type)) for column in columns)
    frame = pa.table(dict(zip(schema.names, data, strict=True)), schema=schema)
    return Table(0, INFORMATION_SCHEMA, name, columns, catalog.generation, frame=frame)


def _repeated(groups: Sequence[Sized], *columns: Sequence[Any]) -> list[pa.Array]:
    """Columns that have a value for each group, with that value once for each of the group's members."""
    sizes = pa.array([0, *map(len, groups)], pa.int64())
    members = pa.LargeListArray.from_arrays(pc.cumulative_sum(sizes), pa.nulls(pc.sum(sizes).as_py()))
    return [pa.array(column).take(pc.list_parent_indices(members)) for column in columns]


def _texts(groups: Iterable[Iterable[str | None]]) -> pa.Array:
    return pa.array(list(chain.from_iterable(groups)), pa.string())


def _listed(pairs: dict[str, str], is_view: bool) -> dict[str, str]:
    return {key: value for key, value in pairs.items() if not key.startswith(VIEW_PREFIX)} if is_view else pairs


def _transposed(rows: Iterable[Sequence[Any]]) -> Columns:
    return list(zip(*rows, strict=True))


def _schemata(catalog: Catalog, _: Redactor) -> Columns:
    schemas = filter(None, map(catalog.find_schema, catalog.schema_names()))
    return _transposed((CATALOG_NAME, *each[:3], each.location and without_password(each.location)) for each in schemas)


def _stored_tables(catalog: Catalog) -> Columns:
    """Their schemas, names, whether they are views, options, ids and facts."""
    # With several paths the result is JSON. With one it would be text that ends at a NUL.
    facts = "json_extract(definition, '$.provider', '$.location', '$.comment', '$.owner', '$.created_at')"
    rows = catalog.rows.each("tables", also=f"id, {facts}")
    return _transposed(map(itemgetter(0, 1, 2, 3, 5, 6), rows)) or [()] * 6


def delta_tables(catalog: Catalog) -> list[Table]:
    schemas, names, *_, facts = catalog.cached(_stored_tables)
    places = compress(zip(schemas, names, strict=True), (fact.lower().startswith(f'["{DELTA}"') for fact in facts))
    return list(filter(None, starmap(catalog.find_table, places)))


def with_properties(listing: Table, added: Iterable[tuple[Table, Mapping[str, str]]]) -> Table:
    """`table_properties` with more rows, each in place of any that its table has for that key."""
    assert listing.frame is not None
    rows = [(table.schema, table.name, *pair) for table, pairs in added for pair in pairs.items()]
    more = pa.table(list(zip(*rows, strict=True)), schema=listing.frame.schema)
    others = listing.frame.join(more, more.column_names[:3], join_type="left anti")
    return replace(listing, frame=pa.concat_tables([others, more]))


def _tables(catalog: Catalog, _: Redactor) -> Columns:
    schemas, names, are_views, _options, _ids, facts = catalog.cached(_stored_tables)
    if not names:
        return []
    providers, locations, comments, owners, times = _transposed(from_each_json(facts))
    kinds = [
        "VIEW" if is_view else "MANAGED" if location is None else "EXTERNAL"
        for is_view, location in zip(are_views, locations, strict=True)
    ]
    microseconds = [int(seconds * 1e6) for seconds in times]
    return [CATALOG_NAME] * len(names), schemas, names, kinds, providers, locations, comments, owners, microseconds


def _columns(catalog: Catalog, _: Redactor) -> Columns:
    return _transposed(
        (
            *table.qualified_name,
            column.name,
            position,
            str(column.type),
            "YES" if column.nullable else "NO",
            column.default,
            column.comment,
            index if (index := position + table.partition_count - len(table.columns)) > 0 else None,
        )
        for table in catalog.all_tables()
        for position, column in enumerate(table.columns, 1)
    )


def _views(catalog: Catalog, _: Redactor) -> Columns:
    views = catalog.all_tables(views_only=True)
    return _transposed(
        (*table.qualified_name, table.view.text, table.view.schema_mode) for table in views if table.view
    )


def _table_properties(catalog: Catalog, redactor: Redactor) -> Columns:
    schemas, names, are_views, options, table_ids, _ = catalog.cached(_stored_tables)
    listed = list(map(_listed, map(with_options, catalog.properties.of_all(table_ids), options), are_views))
    keys, values = _texts(listed), _texts(map(dict.values, listed))
    return *_repeated(listed, schemas, names), keys, _redacted(redactor, keys, values)


def _table_property_history(catalog: Catalog, redactor: Redactor) -> Columns:
    # No other row says which changes there were.
    verify_structure(catalog.connection, "property_history")
    *naming, _, stored_ids, _ = catalog.cached(_stored_tables)
    named = dict(zip(stored_ids, zip(*naming, strict=True), strict=True))
    named.update((row[0], row[1:]) for row in catalog.rows.each("dropped_tables"))
    if not (changes := catalog.rows.select("property_history")):
        return []
    table_ids, texts, times, users = _transposed(changes)
    if not named.keys() >= set(table_ids):
        raise missing_row("dropped_tables")
    schemas, names, are_views = _transposed(named[each] for each in table_ids)
    old_pairs, new_pairs = _transposed(from_each_json(texts))
    changed = list(map(_listed, map(dict.__or__, old_pairs, new_pairs), are_views))
    keys = _texts(changed)
    old, new = (
        _redacted(redactor, keys, _texts(map(pairs.get, own) for pairs, own in zip(side, changed, strict=True)))
        for side in (old_pairs, new_pairs)
    )
    return *_repeated(changed, schemas, names), keys, old, new, *_repeated(changed, times, users)


def _redacted(redactor: Redactor, keys: pa.Array, values: pa.Array) -> pa.Array:
    def matches(texts: pa.Array) -> pa.Array:
        secrets = redactor.matching(texts.unique().drop_null().to_pylist())
        return pc.is_in(texts, pa.array(secrets, pa.string()))

    return pc.if_else(pc.and_(pc.or_(matches(keys), matches(values)), values.is_valid()), MASK, values)


# How each table is read, and its columns. A `?` marks one that can be NULL.
_TABLES: dict[str, tuple[Callable[[Catalog, Redactor], Columns], str]] = {
    "schemata": (_schemata, "catalog_name schema_name schema_owner comment location?"),
    "tables": (_tables, f"{_TABLE} table_type provider? location? comment? table_owner created_at"),
    "columns": (
        _columns,
        f"{_TABLE} column_name ordinal_position data_type is_nullable column_default? comment? partition_index?",
    ),
    "views": (_views, f"{_TABLE} view_definition schema_mode"),
    "table_properties": (_table_properties, "table_schema table_name key value"),
    "table_property_history": (
        _table_property_history,
        "table_schema table_name key old_value? new_value? changed_at changed_by",
    ),
}
