"""Defining views. A view is kept as text, and analyzed afresh wherever it is used."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tblprops_dbapi import errors
from tblprops_dbapi.analyzer.views import SCHEMA_MODES
from tblprops_dbapi.arrow_values import to_engine_layout
from tblprops_dbapi.backend import GLOBAL_TEMP
from tblprops_dbapi.catalog import formats
from tblprops_dbapi.catalog.model import Table, TableColumn, ViewDefinition, columns_of
from tblprops_dbapi.catalog.properties import COMMENT
from tblprops_dbapi.datatypes import Field, without_lengths
from tblprops_dbapi.embedded import planning, table_properties, targets
from tblprops_dbapi.embedded import table_layout as layout
from tblprops_dbapi.embedded.commands import command
from tblprops_dbapi.embedded.session import Session, is_temp_qualifier
from tblprops_dbapi.known_settings import captured_by_views
from tblprops_dbapi.quoting import quote_qualified
from tblprops_dbapi.result import Result
from tblprops_dbapi.sql.ast import Name
from tblprops_dbapi.sql.ast import views as ast
from tblprops_dbapi.sql.ast.tables import TableClauses

if TYPE_CHECKING:
    import pyarrow


@command(ast.CreateView)
def create_view(statement: ast.CreateView, session: Session) -> Result:
    if statement.schema_mode is not None:
        _require_schema_modes(session)
    if statement.scope == "PERMANENT":
        with session.catalog.write():
            return _create_permanent_view(statement, session)
    if statement.schema_mode is not None:
        raise _temp_view_has_no_mode()
    view = _temp_view(statement.name, statement.scope)
    _define_temp_view(session, _defined(session, view, statement.body, statement.columns, "BINDING"), statement.replace)
    return Result()


def _create_permanent_view(statement: ast.CreateView, session: Session) -> Result:
    properties = statement.properties or {}
    given = table_properties.GivenProperties(session, properties, reserves=False)
    schema, name = targets.place_for(session, statement.name)
    comment = properties.get(COMMENT) if statement.comment is None else statement.comment
    view = Table(0, schema, name, (), comment=comment, owner=session.user, created_at=time.time())
    # Names that the view gives its columns must outlast a change in the query's.
    mode = "TYPE EVOLUTION" if statement.schema_mode == "EVOLUTION" and statement.columns else statement.schema_mode
    existing = session.catalog.find_table(schema, name)
    if existing is not None and not statement.replace:
        planning.query_columns(session, statement.body.query)
        if statement.if_not_exists:
            return Result()
        raise targets.already_exists(existing)
    if existing is not None and not existing.is_view:
        raise targets.expected_view(existing)
    compensates = all(
        session.settings.flag(key, True) for key in (SCHEMA_MODES, "spark.sql.legacy.viewSchemaCompensation")
    )
    view = _defined(
        session, view, statement.body, statement.columns, mode or ("COMPENSATION" if compensates else "BINDING")
    )
    if existing is None:
        table_properties.create_table(session, view, given.kept)
    else:
        # The view starts afresh but keeps its id, so that its history shows only the properties that differ.
        table_properties.replace_properties(session, existing, given.kept)
        fields = {field: getattr(view, field) for field in ("columns", "view", "comment", "owner", "created_at")}
        table_properties.alter_table(session, existing, **fields)
    return Result(messages=given.warnings)


def _defined(
    session: Session, view: Table, body: ast.ViewQuery, declared: Sequence[ast.ViewColumn], mode: str
) -> Table:
    """The view with this query, and the columns that come of it."""
    found, temp_views = planning.analyze_view(session, body.query, name=view.qualified_name)
    if declared and len(declared) != len(found):
        detail = "NOT_ENOUGH_DATA_COLUMNS" if len(found) < len(declared) else "TOO_MANY_DATA_COLUMNS"
        message = f"The view names {len(declared)} columns, but its query has {len(found)}."
        raise errors.spark_error(f"CREATE_VIEW_COLUMN_ARITY_MISMATCH.{detail}", message)
    named = [
        replace(field, name=name, comment=field.comment if comment is None else comment)
        for field, (name, comment) in zip(found, declared, strict=False)
    ]
    settings, query_columns = captured_by_views(session.settings), tuple(field.name for field in found)
    definition = ViewDefinition(body.text, session.current_schema, settings, query_columns, mode, temp_views)
    return replace(view, columns=_distinct_columns(named or found), view=definition)


def _distinct_columns(fields: Sequence[Field]) -> tuple[TableColumn, ...]:
    targets.require_distinct(field.name for field in fields)
    return columns_of(fields)


def _temp_view(name: Name, scope: str) -> Table:
    """A temp view that has only its name so far."""
    if len(name) > 1 and (scope == "GLOBAL" or not is_temp_qualifier(name[:-1])):
        raise errors.spark_error(
            "INVALID_TEMP_OBJ_QUALIFIER", f"A temporary view has no schema, but {quote_qualified(name)} has."
        )
    return Table(0, GLOBAL_TEMP if scope == "GLOBAL" else None, name[-1], (), created_at=time.time())


def _define_temp_view(session: Session, view: Table, may_replace: bool) -> None:
    views = session.views_like(view)
    if view.name.lower() in views and not may_replace:
        message = f"There is a temporary view `{view.name}` already. Use CREATE OR REPLACE."
        raise errors.spark_error("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", message)
    views.define(view)


def _temp_view_has_no_mode() -> errors.DatabaseError:
    message = "A temporary view takes no WITH SCHEMA."
    return errors.spark_error("UNSUPPORTED_FEATURE.TEMPORARY_VIEW_WITH_SCHEMA_BINDING_MODE", message)


def register_frame(session: Session, name: Name, frame: pyarrow.Table) -> None:
    columns = _distinct_columns(planning.frame_columns(frame))
    view = replace(_temp_view(name, "TEMPORARY"), columns=columns, frame=to_engine_layout(frame))
    _define_temp_view(session, view, may_replace=True)


@command(ast.CreateSourceView)
def create_source_view(statement: ast.CreateSourceView, session: Session) -> Result:
    formats.require_source(statement.provider)
    storage = layout.storage_of(session, TableClauses(statement.provider, statement.options), {})
    defined = [layout.defined_column(session, column, statement.provider) for column in statement.columns]
    view = replace(
        _temp_view(statement.name, statement.scope), columns=layout.stored_columns(defined, keep_not_null=False)
    )
    if storage["location"] is not None:
        from tblprops_dbapi.embedded.external import complete_table

        view = complete_table(session, replace(view, **storage))
    elif view.columns:
        no_rows = Result(tuple(Field(column.name, without_lengths(column.type)) for column in view.columns))
        view = replace(view, frame=to_engine_layout(no_rows.to_arrow()))
    else:
        raise errors.spark_error("UNABLE_TO_INFER_SCHEMA", "The view needs a list of columns, or the option `path`.")
    _define_temp_view(session, view, statement.replace)
    return Result()


@command(ast.AlterViewQuery)
def alter_view_query(statement: ast.AlterViewQuery, session: Session) -> Result:
    if view := session.find_temp_view(statement.name):
        fresh = Table(0, view.schema, view.name, (), created_at=view.created_at)
        _define_temp_view(session, _defined(session, fresh, statement.body, (), "BINDING"), may_replace=True)
        return Result()
    with session.catalog.write():
        view = targets.require_view(session, statement.name)
        changed = _defined(session, view, statement.body, (), _definition(view).schema_mode)
        table_properties.alter_table(session, view, columns=changed.columns, view=changed.view)
    return Result()


@command(ast.AlterViewSchemaMode, "write")
def alter_view_schema_mode(statement: ast.AlterViewSchemaMode, session: Session) -> Result:
    _require_schema_modes(session)
    view = targets.require_view(session, statement.name)
    if view.is_temporary:
        raise _temp_view_has_no_mode()
    table_properties.alter_table(session, view, view=replace(_definition(view), schema_mode=statement.schema_mode))
    return Result()


def _require_schema_modes(session: Session) -> None:
    if not session.settings.flag(SCHEMA_MODES, True):
        raise errors.spark_error("FEATURE_NOT_ENABLED", f"WITH SCHEMA needs the setting {SCHEMA_MODES}.")


def _definition(stored_view: Table) -> ViewDefinition:
    assert stored_view.view is not None
    return stored_view.view


@command(ast.CacheTable)
def cache_table(statement: ast.CacheTable, session: Session) -> Result:
    """Spark keeps a cached table up to date, so caching changes no answer. Here there is nothing to gain by it."""
    if statement.name is not None and not statement.if_exists:
        session.table(statement.name)
    return Result()
