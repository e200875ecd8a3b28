"""SELECT, with the ORDER BY and LIMIT around it.

The clauses are resolved first, and then stacked in the order they run: WHERE, GROUP BY, HAVING, generators, windows,
the list itself, QUALIFY, DISTINCT and the sort.
"""

from __future__ import annotations

from collections.abc import Sequence

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.analyzer import checks
from tblprops_dbapi.analyzer.aggregation import Aggregation, Ungrouped, grouping_of
from tblprops_dbapi.analyzer.context import Analyzer, Context, Lookup, analyze, resolve
from tblprops_dbapi.analyzer.expressions import with_fields
from tblprops_dbapi.analyzer.generators import is_outer
from tblprops_dbapi.analyzer.hints import with_hints
from tblprops_dbapi.analyzer.input_files import with_file_column
from tblprops_dbapi.analyzer.relations import row_count
from tblprops_dbapi.analyzer.scopes import Entry, Match, Relation, Scope
from tblprops_dbapi.analyzer.select_list import Item, SelectList, project_in_layers
from tblprops_dbapi.analyzer.sessions import Sessions
from tblprops_dbapi.analyzer.time_windows import with_time_windows
from tblprops_dbapi.analyzer.windows import Windows, named_windows
from tblprops_dbapi.plan import nodes
from tblprops_dbapi.plan.expressions import (
    AggregateCall,
    Alias,
    Column,
    Expression,
    Grouping,
    Named,
    SortOrder,
    WindowCall,
    alias_as,
    column_of,
    sort_order,
)
from tblprops_dbapi.plan.nodes import Plan
from tblprops_dbapi.plan.walks import columns_in, contains, parts_of, rewrite
from tblprops_dbapi.records import cached_property, replace
from tblprops_dbapi.sql.ast import Name
from tblprops_dbapi.sql.ast import expressions as ast
from tblprops_dbapi.sql.ast import queries as query_ast


@analyze.register(query_ast.Select)
def analyze_select(node: query_ast.Select, analyzer: Analyzer) -> Relation:
    return _Select(node, analyzer).build()


@analyze.register(query_ast.Organized)
def analyze_organized(node: query_ast.Organized, analyzer: Analyzer) -> Relation:
    child = node.child
    while (
        isinstance(child, query_ast.AliasedRelation) and child.name is None and isinstance(child.child, query_ast.Query)
    ):
        child = child.child
    if not isinstance(child, query_ast.Select):
        child = query_ast.Select((ast.Star(),), child)
    relation = _Select(child, analyzer).build(node)
    if node.limit is None and node.offset is None:
        return relation
    rows = None if node.limit is None else row_count(node.limit, "LIMIT", analyzer, relation.scope)
    offset = 0 if node.offset is None else row_count(node.offset, "OFFSET", analyzer, relation.scope)
    return Relation(nodes.Limit(relation.plan, rows, offset), relation.scope)


class _Select:
    def __init__(self, node: query_ast.Select, analyzer: Analyzer) -> None:
        default_of = analyzer.defaults_for(node)
        node, session_call = with_time_windows(node)
        self.node, self.analyzer, self.binder = node, analyzer, analyzer.binder
        source = Relation.of(nodes.OneRow()) if node.source is None else analyze(node.source, analyzer)
        self.plan, self.input = source.plan, source.scope
        self.context = Context(
            analyzer, self.input, (self.input.find,), windows=named_windows(node.windows), file_column=self._file_column
        )
        filters = [] if node.where is None else [node.where]
        if (
            node.having
            and not node.group_by
            and analyzer.settings.flag("spark.sql.legacy.parser.havingWithoutGroupByAsWhere")
        ):
            filters.append(node.having)
            self.node = node = replace(node, having=None)
        for where in filters:
            condition = checks.require_per_row(resolve(where, self.context), "WHERE")
            self.plan = nodes.Filter(self.plan, checks.require_condition(condition, "WHERE"))
        sessions = None if session_call is None else Sessions(session_call, self.context)
        if sessions is not None:
            self.input += sessions.scope
            self.context = replace(self.context, scope=self.input, lookups=(self.input.find,))
        self.list = SelectList(node.items, self.context, default_of)
        self.output = self.list.scope
        self.values = [item.value for item in self.list.items if item.is_computed]
        parts = parts_of([*self.values, *(generator for generator, _ in self.list.generators)])
        self.kinds = set(map(type, parts))
        self.has_generators = any(map(checks.is_generator, parts))
        is_aggregate = node.group_by is not None or node.having is not None or AggregateCall in self.kinds
        self.aggregation = self._group_by() if is_aggregate else None
        if sessions is not None and self.aggregation is not None:
            self.plan = sessions.over(self.plan, self.aggregation.keys)
        self.windows = Windows()
        # Spark lets ORDER BY add to the aggregation only while nothing has been projected on top of that.
        self.is_aggregation_open = is_aggregate and WindowCall not in self.kinds and not node.distinct
        # The columns that are computed after aggregation, each with its final nullability.
        self.computed: dict[Expression, Column] = {}

    def _file_column(self) -> Column | None:
        self.plan, column = with_file_column(self.plan)
        return column

    def _group_by(self) -> Aggregation:
        group_by, sets = self.node.group_by, None
        if group_by is None:
            keys = []
        elif len(group_by.items) == 1 and _is_all(group_by.items[0], self.input.find, self.output.find):
            keys = self._all_keys()
        else:
            keys, sets = grouping_of(group_by, self._group_key)
        if self.list.generators and sets is None:
            keys = [part for key in keys for part in self.list.keys_behind(key)]
        for key in keys:
            if contains(key, AggregateCall):
                raise errors.spark_error("GROUP_BY_AGGREGATE", "GROUP BY cannot hold an aggregate.")
            self.list.refuse_aliases(checks.require_per_row(key, "GROUP BY"), "GROUP_BY", "GROUP BY")
        checks.refuse_outer_values((*keys, *self.values), "a SELECT with aggregates")
        return Aggregation(keys, sets, self.binder)

    def _all_keys(self) -> list[Expression]:
        values = [item.value for item in self.list.items]
        keys = [value for value in values if not contains(self.list.inlined(value), (AggregateCall, WindowCall))]
        if not keys:
            try:
                for value in values:
                    Aggregation((), None, self.binder).lift(value, self.list.definitions)
            except Ungrouped:
                raise errors.spark_error(
                    "UNRESOLVED_ALL_IN_GROUP_BY", "GROUP BY ALL finds no column to group by."
                ) from None
        return keys

    def _group_key(self, node: ast.Expression) -> Expression:
        settings = self.analyzer.settings
        if (position := _ordinal(node)) is not None and settings.flag("spark.sql.groupByOrdinal", True):
            value = self.list.at(position, "GROUP BY").value
            if contains(value, AggregateCall):
                raise errors.spark_error("GROUP_BY_POS_AGGREGATE", f"GROUP BY {position} is an aggregate.")
            return value
        lookups = (
            (self.input.find, self._find_item)
            if settings.flag("spark.sql.groupByAliases", True)
            else (self.input.find,)
        )
        return resolve(node, replace(self.context, lookups=lookups))

    def _find_item(self, name: Name) -> Match | None:
        if len(name) > 1 or not (named := self.output.named(name[0])) or named[0].column in self.list.generated:
            return None
        return Match(self.list.definitions.get(named[0].column, named[0].column), (), is_last_resort=True)

    def _resolve_filter(self, node: ast.Expression, clause: str, selected: Sequence[Named]) -> Expression:
        """In HAVING and QUALIFY a name is the input's column where that is grouped, and otherwise the list's."""
        keys = None if self.aggregation is None else self.aggregation.keys
        usable = set(self.plan.output) if keys is None else columns_in(*keys)

        def find_input(name: Name) -> Match | None:
            found = _unless_it_fails(self.input.find, self.context)(name)
            return found if found is not None and found.value in usable else None

        def find_listed(name: Name) -> Match | None:
            found = self.output.find(name)
            return found._replace(is_last_resort=True) if found and clause == "QUALIFY" else found

        lookups = (find_input, find_listed, self.input.find)
        context = replace(self.context, lookups=lookups, in_aggregate=(self.input.find, self.output.find))
        while True:
            condition = self.binder.cast(resolve(node, context), types.BOOLEAN)
            checks.refuse_nested_generators([condition])
            try:
                if clause == "QUALIFY":
                    return self._after_aggregation(self._inlined_early_parts(condition))
                if contains(inlined := self.list.inlined(condition), WindowCall):
                    raise checks.window_not_allowed(clause)
                lifted = self._after_aggregation(inlined)
                if not columns_in(self._late_keys([condition], selected)[0]) <= set(map(column_of, selected)):
                    self.is_aggregation_open = False
                return lifted
            except Ungrouped as ungrouped:
                if ungrouped.column not in usable:
                    raise self._unresolved(ungrouped.column) from None
                usable.remove(ungrouped.column)

    def _sort_orders(self, items: Sequence[ast.SortItem]) -> list[SortOrder]:
        if len(items) == 1 and _is_all(items[0].expression, self.output.find, self.input.find):
            keyed = [(item.column, items[0]) for item in self.list.items]
            return [checks.require_orderable(sort_order(key, item.descending, item.nulls_first)) for key, item in keyed]
        return [
            checks.require_orderable(sort_order(self._sort_key(item.expression), item.descending, item.nulls_first))
            for item in items
        ]

    def _sort_key(self, node: ast.Expression) -> Expression:
        if (position := _ordinal(node)) is not None and self.analyzer.settings.flag("spark.sql.orderByOrdinal", True):
            return self.list.at(position, "ORDER BY").column
        context = self._sort_context
        try:
            key = resolve(node, context)
        except errors.ProgrammingError as error:
            # In `SELECT 'a' AS items ... ORDER BY items[0]`, Spark goes on to the input's column.
            if error.condition != "INVALID_EXTRACT_BASE_FIELD_TYPE":
                raise
            key = resolve(node, replace(context, lookups=context.lookups[::-1]))
        if self.aggregation is None or key not in self.aggregation.keys:
            checks.require_sort_key(key)
        if contains(key, WindowCall) or (contains(key, AggregateCall) and not self.is_aggregation_open):
            checks.require_per_row(key, "this ORDER BY. Select it, and sort by its alias")
        return key

    @cached_property
    def _sort_context(self) -> Context:
        below = self._sortable_input()
        lookups = (_unless_it_fails(self.output.find, self.context), below.find)
        in_aggregate = (self._refuse_aggregated_alias, below.find, self.output.find)
        return replace(self.context, scope=self.output + below, lookups=lookups, in_aggregate=in_aggregate)

    def _refuse_aggregated_alias(self, name: Name) -> None:
        """In `sum(x) AS x ... ORDER BY sum(x)` Spark takes the last x for the alias, and then cannot compute it."""
        found = _unless_it_fails(self.output.find, self.context)(name) if self.is_aggregation_open else None
        if found is not None and found.value not in (*self.plan.output, *self.list.generated):
            message = (
                f"`{name[0]}` is an alias here, which ORDER BY cannot aggregate. Name the table, or sort by an alias."
            )
            raise errors.spark_error(None, message)

    def _sortable_input(self) -> Scope:
        """The input's columns that a sort key may name although they are not selected."""
        if self.node.distinct:
            return Scope()
        if self.aggregation is None or self.is_aggregation_open:
            return self.input
        return Scope(entry for entry in self.input.entries if entry.column in self.aggregation.keys)

    def _inlined_early_parts(self, expression: Expression) -> Expression:
        """Aggregates and windows are computed before the list, so they cannot wait for its aliases."""
        return rewrite(
            expression, lambda part: self.list.inlined(part) if isinstance(part, AggregateCall | WindowCall) else None
        )

    def _after_aggregation(self, expression: Expression, may_use_list: bool = True) -> Expression:
        if self.aggregation is not None:
            checks.refuse_aggregates_of_aggregates(expression)
            expression = self.aggregation.lift(expression, self.computed)
        elif contains(expression, Grouping):
            raise checks.grouping_not_allowed()
        if not self.computed or not may_use_list:
            return expression
        return rewrite(expression, lambda part: self.computed.get(part) if isinstance(part, Column) else None)

    def _unresolved(self, column: Column) -> errors.DatabaseError:
        return errors.unresolved_column(column.name, (selected.name for selected in self.output.visible))

    def _listed(self, value: Expression) -> Expression:
        try:
            return self._after_aggregation(value, self.list.uses_own_aliases)
        except Ungrouped as ungrouped:
            name = ungrouped.column.name
            if self.aggregation is not None and not self.aggregation.keys:
                raise errors.spark_error(
                    "MISSING_GROUP_BY", f"`{name}` stands beside aggregates, with no GROUP BY."
                ) from None
            raise errors.spark_error("MISSING_AGGREGATION", f"`{name}` is neither grouped by nor aggregated.") from None

    def _named(self, item: Item) -> Named:
        if not item.is_computed and self.aggregation is None:
            return item.column
        if self.has_generators:
            checks.refuse_nested_generators([item.value])
        value = self._listed(item.value)
        if value == item.column:
            return item.column
        if self.aggregation is not None:
            checks.refuse_ungrouped_subqueries(value)
        if WindowCall in self.kinds:
            value = self.windows.extract(value)
        column = item.column if item.is_computed else item.column.renewed()
        if (column.nullable, column.type) != (value.nullable, value.type):
            column = replace(column, type=value.type, nullable=value.nullable)
        if item.is_computed:
            self.computed[item.column] = column
        return alias_as(value, column)

    def _late_keys(self, keys: Sequence[Expression], selected: Sequence[Named]) -> list[Expression]:
        """Sort or distribution keys, over the list's columns where they can be and the columns under it otherwise."""
        by_value = {item.child: item.column for item in reversed(selected) if isinstance(item, Alias)}
        return [rewrite(self._after_aggregation(self._inlined_early_parts(key)), by_value.get) for key in keys]

    def _organization(
        self, organized: query_ast.Organized, selected: Sequence[Named]
    ) -> tuple[list[SortOrder], list[Expression]]:
        """The keys to sort by, and those to distribute by."""
        orders = self._sort_orders(organized.order_by or organized.sort_by)
        try:
            keys = self._late_keys([order.child for order in orders], selected)
            spread = self._late_keys([self._sort_key(key) for key in organized.distribute_by], selected)
        except Ungrouped as ungrouped:
            raise self._unresolved(ungrouped.column) from None
        return [replace(order, child=key) for order, key in zip(orders, keys, strict=True)], spread

    def build(self, organized: query_ast.Organized | None = None) -> Relation:
        node = self.node
        generators = [(self._listed(generator), columns) for generator, columns in self.list.generators]
        if self.aggregation is not None and generators:
            for column in columns_in(*self.values) & self.list.generated:
                raise errors.unresolved_column(column.name, ())
        self.computed.update((column, column) for column in self.list.generated)
        selected = [self._named(item) for item in self.list.items]
        having = None if node.having is None else self._resolve_filter(node.having, "HAVING", selected)
        qualify = None if node.qualify is None else self._qualify(node.qualify, selected)
        orders, spread = ([], []) if organized is None else self._organization(organized, selected)

        plan = self.plan if self.aggregation is None else self.aggregation.over(self.plan)
        plan = self.windows.over(self._generated(plan, generators, having))
        output = tuple(map(column_of, selected))
        late = (*orders, *spread, *(() if qualify is None else (qualify,)))
        carried = sorted(columns_in(*late).difference(output), key=lambda column: column.id) if late else []
        items = (*selected, *carried)
        plan = project_in_layers(plan, items) if self.list.uses_own_aliases else nodes.Project(plan, items)
        if qualify is not None:
            plan = nodes.Filter(plan, qualify)
        if node.distinct:
            checks.refuse_maps(output, "DISTINCT")
            plan = nodes.Distinct(nodes.Project(plan, output) if carried else plan)
        scope = Scope(Entry(column, item.qualifier) for column, item in zip(output, self.list.items, strict=True))
        if node.hints:
            plan = with_hints(plan, node.hints, self.analyzer.context(scope))
        if spread:
            plan = nodes.Repartition(plan, None, by=tuple(spread))
        if organized is not None and orders:
            plan = nodes.Sort(plan, tuple(orders), is_global=bool(organized.order_by))
        return Relation(plan if plan.output == output else nodes.Project(plan, output), scope)

    def _generated(
        self, plan: Plan, generators: Sequence[tuple[Expression, tuple[Column, ...]]], having: Expression | None
    ) -> Plan:
        """HAVING comes before the generators, unless it uses their columns."""
        if generators and not self.list.generated.isdisjoint(plan.parts):
            message = "A generator's column cannot be aggregated in its own SELECT. Use a subquery."
            raise errors.spark_error("UNSUPPORTED_EXPR_FOR_OPERATOR", message)
        if having is not None and self.list.generated.isdisjoint(columns_in(having)):
            plan, having = nodes.Filter(plan, having), None
        for generator, columns in generators:
            plan = nodes.Generate(plan, generator, columns, is_outer(generator))
        return plan if having is None else nodes.Filter(plan, having)

    def _qualify(self, node: ast.Expression, selected: Sequence[Named]) -> Expression:
        condition = self._resolve_filter(node, "QUALIFY", selected)
        if contains(condition, AggregateCall):
            raise errors.spark_error("MISSING_GROUP_BY", "QUALIFY has an aggregate, but its SELECT does not aggregate.")
        if WindowCall not in self.kinds and not contains(condition, WindowCall):
            raise errors.spark_error("QUALIFY_REQUIRES_WINDOW_FUNCTION", "QUALIFY needs a window function.")
        return self.windows.extract(condition)


def _ordinal(node: ast.Expression) -> int | None:
    return int(node.value) if isinstance(node, ast.Literal) and node.type is types.INT else None


def _is_all(node: object, *lookups: Lookup) -> bool:
    """Whether this is the keyword ALL, and not a column of that name."""
    is_word = isinstance(node, ast.Reference) and len(node.name) == 1 and node.name[0].lower() == "all"
    return is_word and not any(lookup(("all",)) for lookup in lookups)


def _unless_it_fails(lookup: Lookup, context: Context) -> Lookup:
    """Passes over a name that is ambiguous here or lacks its fields, so that the next lookup is tried."""

    def find(name: Name) -> Match | None:
        try:
            if (found := lookup(name)) is not None:
                with_fields(found, context.binder)
        except errors.ProgrammingError:
            return None
        return found

    return find
