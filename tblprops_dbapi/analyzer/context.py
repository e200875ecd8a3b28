"""What is in force while a query or an expression is analyzed, and the dispatch to the rule for each node."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import field
from functools import singledispatch
from typing import Protocol, TypeAlias

from tblprops_dbapi import errors
from tblprops_dbapi.analyzer.scopes import Match, Relation, Scope
from tblprops_dbapi.catalog.model import Table
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.plan.expressions import Expression, OuterValue, Variable
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.plan.nodes import Plan
from tblprops_dbapi.records import record, replace
from tblprops_dbapi.settings import Settings
from tblprops_dbapi.sql.ast import Name, Statement
from tblprops_dbapi.sql.ast import expressions as ast
from tblprops_dbapi.sql.ast import queries as query_ast

Lookup: TypeAlias = Callable[[Name], Match | None]
# What DEFAULT means at each position of the row that an INSERT fills.
Defaults: TypeAlias = Callable[[int], Expression]


class Sources(Protocol):
    """The session's tables, views and files."""

    def table(self, name: Name, analyzer: Analyzer) -> Table: ...

    def scan(self, table: Table, reference: query_ast.TableName) -> Plan: ...

    def scan_path(self, reference: query_ast.TableName) -> Plan | None:
        """The files that format.`path` names, or None if the name is not of that kind."""

    def parse(self, text: str, settings: Settings) -> Statement: ...


@record
class Analyzer:
    """Where a query stands. `views` are the views being expanded around it, outermost first."""

    sources: Sources
    binder: Binder
    text: str
    current_schema: str
    # Inside a view, the only temp views that a name can mean. One that is made later hides no table from it.
    temp_views: frozenset[Name] | None = None
    views: tuple[Table, ...] = ()
    common_tables: Mapping[str, Callable[[], Plan]] = field(default_factory=dict)
    outer: Correlation | None = None
    # The VALUES or SELECT of an INSERT in which DEFAULT may stand.
    insert: tuple[query_ast.Relation, Defaults] | None = None

    @property
    def settings(self) -> Settings:
        return self.binder.settings

    def query(self, query: query_ast.Relation, default_of: Defaults | None = None) -> Plan:
        if default_of is None:
            return analyze(query, self).visible_plan
        filling = query
        while isinstance(filling, query_ast.With | query_ast.Organized | query_ast.AliasedRelation):
            filling = filling.child
        return replace(self, insert=(filling, default_of)).query(query)

    def defaults_for(self, node: query_ast.Relation) -> Defaults | None:
        return self.insert[1] if self.insert is not None and self.insert[0] is node else None

    def constant(self, expression: ast.Expression) -> Expression:
        """An expression that can see no columns."""
        return resolve(expression, Context(self, Scope(), ()))

    def context(self, scope: Scope) -> Context:
        return Context(self, scope, (scope.find,))


@record
class Context:
    """Where an expression stands. A name is tried in each of `lookups`, then in the outer query.

    `scope` is what `*` expands over. `in_aggregate` replaces the lookups inside an aggregate's arguments.
    """

    analyzer: Analyzer
    scope: Scope
    lookups: tuple[Lookup, ...]
    in_aggregate: tuple[Lookup, ...] | None = None
    windows: Mapping[str, ast.WindowSpec] = field(default_factory=dict)
    # In a SELECT, adds to its input a column with each row's file.
    file_column: Callable[[], Expression | None] | None = None
    # How many lambdas are around this place, and how many parameters they have.
    lambdas: int = 0
    lambda_parameters: int = 0
    subquery_origins: dict[query_ast.Relation, int] = field(default_factory=dict)

    @property
    def binder(self) -> Binder:
        return self.analyzer.binder

    def find(self, name: Name) -> Match | None:
        for lookup in self.lookups:
            if (found := lookup(name)) is not None:
                return found
        return None


class Correlation:
    """The values that a subquery takes from the query just around it. Spark looks no further out."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.parameters: dict[Expression, OuterValue] = {}
        self.arguments: dict[Expression, Expression] = {}

    def find(self, name: Name) -> Match | None:
        if (found := self.context.find(name)) is None or found.is_last_resort:
            return None
        text = column_text(found.value)
        label = f"outer({'.'.join((*found.qualifier, text))})"
        return found._replace(value=self.parameter_for(found.value, text).labelled(label))

    def parameter_for(self, value: Expression, name: str) -> OuterValue:
        if value not in self.parameters:
            declared = value.declared if isinstance(value, Variable) else None
            self.parameters[value] = parameter = OuterValue(value.type, value.nullable, name, declared=declared)
            self.arguments[parameter] = value
        return self.parameters[value]


@singledispatch
def analyze(node: query_ast.Relation, analyzer: Analyzer) -> Relation:
    raise errors.not_supported(type(node).__name__)


@singledispatch
def resolve(node: ast.Expression, context: Context) -> Expression:
    raise errors.not_supported(type(node).__name__)
