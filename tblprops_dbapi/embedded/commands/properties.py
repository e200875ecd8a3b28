"""SHOW TBLPROPERTIES, and SET and UNSET TBLPROPERTIES."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tblprops_dbapi import errors
from tblprops_dbapi.catalog.formats import DELTA
from tblprops_dbapi.catalog.model import CATALOG_NAME, Table, ViewDefinition
from tblprops_dbapi.catalog.properties import COMMENT, in_key_order
from tblprops_dbapi.catalog.store import Catalog
from tblprops_dbapi.embedded.commands import command
from tblprops_dbapi.embedded.locations import resolve_location
from tblprops_dbapi.embedded.session import Session
from tblprops_dbapi.embedded.table_properties import (
    GivenProperties,
    alter_table,
    change_properties,
    note_properties_read,
)
from tblprops_dbapi.embedded.targets import require_permanent, require_table, require_view
from tblprops_dbapi.property_keys import OPTION_PREFIX, VIEW_PREFIX
from tblprops_dbapi.quoting import quote_if_needed
from tblprops_dbapi.redaction import Redactor, redactor_for
from tblprops_dbapi.result import KEY_AND_VALUE, Result, Row
from tblprops_dbapi.sql.ast import Name
from tblprops_dbapi.sql.ast import properties as ast


class _Shown(NamedTuple):
    """A table's properties after redaction: all of them, and the listed ones in order."""

    is_view: bool
    by_key: Mapping[str, str]
    rows: list[Row]
    is_delta: bool = False


@command(ast.ShowTableProperties, "read")
def show_table_properties(statement: ast.ShowTableProperties, session: Session) -> Result:
    """List a table's properties in key order, or look up one of them."""
    shown = _shown_properties(session, statement.table)
    if (key := statement.key) is None:
        return Result(KEY_AND_VALUE, [] if shown is None else shown.rows)
    rows = [] if shown is None else [(key, _value_of(session, statement.table, shown, key))]
    if session.settings.keeps_legacy_output:
        return Result(KEY_AND_VALUE[1:], [row[1:] for row in rows])
    return Result(KEY_AND_VALUE, rows)


def _shown_properties(session: Session, name: Name) -> _Shown | None:
    """None for a view that is not stored, and so has no properties."""
    if session.find_temp_view(name):
        return None
    shown = session.catalog.cached(_read_properties, *session.qualify(name), redactor_for(session.settings))
    if shown is None and len(name) == 2 and name[0].lower() == DELTA and not session.find_table(name):
        return _with_delta_properties(
            session, Table(0, None, name[1], (), location=resolve_location(session, name[1])), {}
        )
    if shown is None:
        session.table(name)
        return None
    transactions = session.catalog.transactions
    if not (transactions.autocommit or transactions.holds_lock):
        note_properties_read(session, session.table(name))
    return _with_delta_properties(session, session.table(name), shown.by_key) if shown.is_delta else shown


def _with_delta_properties(session: Session, table: Table, stored: Mapping[str, str]) -> _Shown:
    from tblprops_dbapi.embedded.delta_tables import delta_properties

    by_key = {**stored, **delta_properties(session, table)}
    return _Shown(False, by_key, list(in_key_order(by_key)))


def _read_properties(catalog: Catalog, schema: str, name: str, redactor: Redactor) -> _Shown | None:
    if (listing := catalog.find_listing(schema, name)) is None:
        return None
    by_key = redactor.redact(listing.properties)
    rows: list[Row] = list(in_key_order(by_key))
    return _Shown(
        listing.is_view,
        by_key,
        [row for row in rows if not row[0].startswith(VIEW_PREFIX)] if listing.is_view else rows,
        listing.is_delta,
    )


def _value_of(session: Session, name: Name, shown: _Shown, key: str) -> str:
    view = session.table(name).view if shown.is_view else None
    if view and (value := _view_properties(view).get(key)) is not None:
        return redactor_for(session.settings).shown(key, value)
    if key in shown.by_key:
        return shown.by_key[key]
    # Spark answers an unknown key with a row, not an error. It spells a table's name as the statement did.
    parts = session.qualify(name) if shown.is_view else (session.current_schema, *name)[-2:]
    return f"Table {CATALOG_NAME}.{'.'.join(map(quote_if_needed, parts))} does not have property: {key}"


def _view_properties(view: ViewDefinition) -> dict[str, str]:
    """The properties that Spark keeps a view's definition in."""
    return {
        "view.catalogAndNamespace.numParts": "2",
        "view.catalogAndNamespace.part.0": CATALOG_NAME,
        "view.catalogAndNamespace.part.1": view.current_schema,
        "view.query.out.numCols": str(len(view.query_columns)),
        "view.schemaMode": view.schema_mode,
        **{f"view.referredTemp{kind}Names": "[]" for kind in ("View", "Functions", "Variables")},
        **{f"view.query.out.col.{index}": name for index, name in enumerate(view.query_columns)},
        **{f"view.sqlConfig.{key}": value for key, value in view.settings.items()},
    }


@command(ast.ChangeTableProperties, "write")
def change_table_properties(statement: ast.ChangeTableProperties, session: Session) -> Result:
    given = GivenProperties(session, statement.changes)
    if statement.is_view:
        table = require_permanent(require_view(session, statement.table, alter_table_works=True))
    else:
        table = require_table(session, statement.table, alter_view_works=True)
    change_properties(session, table, given.kept)
    if COMMENT in statement.changes:
        alter_table(session, table, comment=statement.changes[COMMENT])
    else:
        alter_table(session, table)
    shadowed = [
        errors.Warning(f"As in Spark, the option `{option}` is unchanged. SET SERDEPROPERTIES changes options.")
        for option in table.options
        if OPTION_PREFIX + option in given.kept
    ]
    return Result(messages=given.warnings + shadowed)
