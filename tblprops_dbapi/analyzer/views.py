"""Expands a view: its text is analyzed anew at each use, and fitted to the columns it was created with."""

from __future__ import annotations

from collections import Counter

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.analyzer.context import Analyzer
from tblprops_dbapi.catalog.model import Table, TableColumn
from tblprops_dbapi.functions import casts
from tblprops_dbapi.plan.expressions import Alias, Column, Expression, Mode, alias
from tblprops_dbapi.plan.nodes import Plan, Project
from tblprops_dbapi.quoting import quote_qualified
from tblprops_dbapi.records import replace
from tblprops_dbapi.settings import Settings
from tblprops_dbapi.sql.ast import Name
from tblprops_dbapi.sql.ast.queries import Query

MAX_VIEW_DEPTH = 100
SCHEMA_MODES = "spark.sql.legacy.viewSchemaBindingMode"


def lowered(name: Name) -> Name:
    return tuple(part.lower() for part in name)


def refuse_recursion(name: Name, analyzer: Analyzer) -> None:
    if any(lowered(view.qualified_name) == lowered(name) for view in analyzer.views):
        raise errors.spark_error("RECURSIVE_VIEW", f"The view {quote_qualified(name)} would depend on itself.")


def view_plan(view: Table, analyzer: Analyzer) -> Plan:
    definition = view.view
    assert definition is not None
    if len(analyzer.views) >= MAX_VIEW_DEPTH:
        raise errors.spark_error("VIEW_EXCEED_MAX_NESTED_DEPTH", f"Views are nested over {MAX_VIEW_DEPTH} deep.")
    settings = Settings(definition.settings)
    inner = Analyzer(
        analyzer.sources,
        replace(analyzer.binder, settings=settings),
        definition.text,
        definition.current_schema,
        temp_views=definition.temp_views,
        views=(*analyzer.views, view),
    )
    query = analyzer.sources.parse(definition.text, settings)
    assert isinstance(query, Query)
    plan = inner.query(query)
    mode = definition.schema_mode if analyzer.settings.flag(SCHEMA_MODES, True) else "BINDING"
    if mode == "EVOLUTION":
        return plan
    available: dict[str, list[Column]] = {}
    for column in plan.output:
        available.setdefault(column.name.lower(), []).append(column)
    for name, count in Counter(name.lower() for name in definition.query_columns).items():
        if len(available.get(name, ())) != count:
            message = f"The query of the view {quote_qualified(view.qualified_name)} no longer has its column `{name}`."
            raise errors.spark_error("INCOMPATIBLE_VIEW_SCHEMA_CHANGE", message)
    pairs = zip(definition.query_columns, view.columns, strict=True)
    return Project(
        plan, tuple(_fitted(available[name.lower()].pop(0), column, view, mode, inner) for name, column in pairs)
    )


def _fitted(source: Column, column: TableColumn, view: Table, mode: str, analyzer: Analyzer) -> Alias:
    value: Expression = source
    wanted = types.without_lengths(column.type)
    if source.type != wanted and mode != "TYPE EVOLUTION":
        if mode == "BINDING" and not casts.can_up_cast(source.type, wanted):
            message = (
                f"`{column.name}` of {quote_qualified(view.qualified_name)} was {wanted}, and is now {source.type}."
            )
            raise errors.spark_error("CANNOT_UP_CAST_DATATYPE", message)
        value = analyzer.binder.cast(source, wanted, Mode.ANSI)
    item = alias(value, column.name)
    return replace(item, column=replace(item.column, comment=column.comment))
