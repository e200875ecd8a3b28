"""Logical plans. Every column in a plan has its own id, so names play no part after analysis."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from tblprops_dbapi.plan.expressions import Alias, Column, Expression, Literal, Named, SortOrder, Subquery, column_of
from tblprops_dbapi.plan.walks import is_deterministic, parts_of
from tblprops_dbapi.records import cached_property, entity, replace

if TYPE_CHECKING:
    import pyarrow


class Plan:
    """A plan equals only itself. `holds` names the fields with an expression, None, or a tuple of those."""

    holds: ClassVar[tuple[str, ...]] = ()

    @cached_property
    def output(self) -> tuple[Column, ...]:
        return self.derive_output()

    def derive_output(self) -> tuple[Column, ...]:
        raise NotImplementedError

    @property
    def children(self) -> tuple[Plan, ...]:
        return ()

    def with_children(self, children: Sequence[Plan]) -> Plan:
        return self

    @cached_property
    def expressions(self) -> tuple[Expression, ...]:
        found: tuple[Expression, ...] = ()
        for name in self.holds:
            if (held := getattr(self, name)) is not None:
                found += held if isinstance(held, tuple) else (held,)
        return found

    @cached_property
    def parts(self) -> Sequence[Expression]:
        """This node's own expressions, and all inside them."""
        return parts_of(self.expressions)

    def map_expressions(self, change: Callable[[Expression], Expression]) -> Plan:
        """This node with `change` applied to each of its own expressions, which must keep its class of node."""
        node: Any = self
        changed: Plan = replace(node, **{name: _mapped(getattr(self, name), change) for name in self.holds})
        return changed

    @cached_property
    def subqueries(self) -> tuple[Subquery, ...]:
        """The subqueries in this node's own expressions."""
        return tuple([part for part in self.parts if isinstance(part, Subquery)])

    @cached_property
    def is_deterministic(self) -> bool:
        return all(map(is_deterministic, self.expressions)) and all(child.is_deterministic for child in self.children)


def _mapped(held: Any, change: Callable[[Expression], Expression]) -> Any:
    if isinstance(held, tuple):
        return tuple(map(change, held))
    return None if held is None else change(held)


def walk_plan(plan: Plan, *, subqueries: bool = True) -> Iterator[Plan]:
    """The plan and every node under it, parents first."""
    pending = [plan]
    while pending:
        plan = pending.pop()
        yield plan
        pending += plan.children[::-1]
        if subqueries and plan.subqueries:
            pending += (subquery.plan for subquery in plan.subqueries)


def references(plan: Plan, definition_id: int) -> set[Plan]:
    """The nodes that read a common table expression."""
    return {node for node in walk_plan(plan) if isinstance(node, CteReference) and node.definition_id == definition_id}


def _nullable(columns: tuple[Column, ...]) -> tuple[Column, ...]:
    return tuple(column if column.nullable else replace(column, nullable=True) for column in columns)


@entity
class Leaf(Plan):
    columns: tuple[Column, ...]

    def derive_output(self) -> tuple[Column, ...]:
        return self.columns


@entity
class OneRow(Leaf):
    """The one row, with no columns, that a SELECT without FROM reads."""

    columns: tuple[Column, ...] = ()


@entity
class LocalRelation(Leaf):
    """VALUES. Each cell has its column's type."""

    rows: tuple[tuple[Literal, ...], ...]


@entity
class ArrowRelation(Leaf):
    """An Arrow table in the engine's layout, with one column for each of `columns`."""

    table: pyarrow.Table


@entity
class Range(Leaf):
    start: int
    end: int
    step: int


@entity
class Scan(Leaf):
    """A table's files. The last `partition_count` columns are its partition columns.

    `source` is whatever the session needs to find the files. `partition_filters` are conditions on partition
    columns that some Filter above still applies, so partitions that fail them need not be read. `file_column` is a
    further column, after the others, with the URI of each row's file.
    """

    name: tuple[str, ...]
    format: str
    source: Any
    partition_count: int = 0
    partition_filters: tuple[Expression, ...] = ()
    file_column: Column | None = None

    def derive_output(self) -> tuple[Column, ...]:
        return self.columns if self.file_column is None else (*self.columns, self.file_column)

    @property
    def partition_columns(self) -> tuple[Column, ...]:
        return self.columns[len(self.columns) - self.partition_count :]


@entity
class CteReference(Leaf):
    """The rows of the `CteDefinition` with this id, by position, under columns of its own."""

    definition_id: int
    name: str
    deterministic: bool = True

    @cached_property
    def is_deterministic(self) -> bool:
        return self.deterministic


@entity
class UnaryPlan(Plan):
    child: Plan

    def derive_output(self) -> tuple[Column, ...]:
        return self.child.output

    @property
    def children(self) -> tuple[Plan, ...]:
        return (self.child,)

    def with_children(self, children: Sequence[Plan]) -> Plan:
        return replace(self, child=children[0])


@entity
class Project(UnaryPlan):
    """A column may be listed twice, or none at all."""

    items: tuple[Named, ...]
    holds = ("items",)

    def derive_output(self) -> tuple[Column, ...]:
        return tuple(map(column_of, self.items))


@entity
class Filter(UnaryPlan):
    condition: Expression
    holds = ("condition",)


@entity
class SubqueryAlias(UnaryPlan):
    """Changes nothing: it shows in the analyzed plan where a name was given."""

    name: str


@entity
class Aggregate(UnaryPlan):
    """The groups, then the aggregates (each an Alias of an AggregateCall), then any grouping id.

    Each of `grouping_sets` lists positions in `groups`, which are then all Aliases. `grouping_id` has a bit for
    each group, the last lowest, that is set where the row's set leaves the group out.
    """

    groups: tuple[Named, ...]
    aggregates: tuple[Alias, ...]
    grouping_sets: tuple[tuple[int, ...], ...] | None = None
    grouping_id: Column | None = None
    holds = ("groups", "aggregates")

    def derive_output(self) -> tuple[Column, ...]:
        columns = tuple(map(column_of, self.groups + self.aggregates))
        return columns if self.grouping_id is None else (*columns, self.grouping_id)


@entity
class Window(UnaryPlan):
    """The child's columns, then `items`, each an Alias of a WindowCall."""

    items: tuple[Alias, ...]
    holds = ("items",)

    def derive_output(self) -> tuple[Column, ...]:
        return self.child.output + tuple(item.column for item in self.items)


@entity
class Generate(UnaryPlan):
    """Each row of the child once for each struct in the array `generator`, whose fields are `columns`."""

    generator: Expression
    columns: tuple[Column, ...]
    outer: bool
    holds = ("generator",)

    def derive_output(self) -> tuple[Column, ...]:
        return self.child.output + self.columns


@entity
class Sort(UnaryPlan):
    """ORDER BY, or when not `is_global` SORT BY, which is the same where there is one partition."""

    orders: tuple[SortOrder, ...]
    is_global: bool = True
    holds = ("orders",)


@entity
class Limit(UnaryPlan):
    """At most `count` rows of `child`, after the first `offset`."""

    count: int | None
    offset: int = 0


@entity
class Distinct(UnaryPlan):
    pass


@entity
class Repartition(UnaryPlan):
    """DISTRIBUTE BY or a partitioning hint. It changes no rows."""

    count: int | None
    shuffle: bool = True
    by: tuple[Expression, ...] = ()
    holds = ("by",)


@entity
class Join(Plan):
    """`kind` is INNER, CROSS, LEFT, RIGHT, FULL, SEMI or ANTI. The last two give only the left side's columns."""

    left: Plan
    right: Plan
    kind: str
    condition: Expression | None
    holds = ("condition",)

    def derive_output(self) -> tuple[Column, ...]:
        left, right = self.left.output, self.right.output
        if self.kind in ("SEMI", "ANTI"):
            return left
        left = _nullable(left) if self.kind in ("RIGHT", "FULL") else left
        return left + (_nullable(right) if self.kind in ("LEFT", "FULL") else right)

    @property
    def children(self) -> tuple[Plan, ...]:
        return (self.left, self.right)

    def with_children(self, children: Sequence[Plan]) -> Plan:
        return replace(self, left=children[0], right=children[1])


@entity
class LateralJoin(UnaryPlan):
    """Each row of `child` with the rows that `right` gives for it. `kind` is INNER, CROSS or LEFT."""

    right: Subquery
    kind: str
    condition: Expression | None
    holds = ("right", "condition")

    def derive_output(self) -> tuple[Column, ...]:
        right = self.right.plan.output
        return self.child.output + (_nullable(right) if self.kind == "LEFT" else right)


@entity
class SetOperation(Plan):
    """UNION, INTERSECT or EXCEPT, by position, of operands that have the types of the new `columns`."""

    kind: str
    operands: tuple[Plan, ...]
    distinct: bool
    columns: tuple[Column, ...]

    def derive_output(self) -> tuple[Column, ...]:
        return self.columns

    @property
    def children(self) -> tuple[Plan, ...]:
        return self.operands

    def with_children(self, children: Sequence[Plan]) -> Plan:
        return replace(self, operands=tuple(children))


@entity
class CteDefinition(UnaryPlan):
    """With a `level_limit` it is recursive: `child` is a UNION ALL whose second operand refers to this id.

    The recursion may stop once it has given `rows_needed` rows.
    """

    id: int
    name: str
    level_limit: int | None = None
    rows_needed: int | None = None


@entity
class With(Plan):
    """Each definition may be referred to by later ones and by `body`, in subqueries too."""

    definitions: tuple[CteDefinition, ...]
    body: Plan

    def derive_output(self) -> tuple[Column, ...]:
        return self.body.output

    @property
    def children(self) -> tuple[Plan, ...]:
        return (*self.definitions, self.body)

    def with_children(self, children: Sequence[Plan]) -> Plan:
        return With(tuple(child for child in children[:-1] if isinstance(child, CteDefinition)), children[-1])
