"""Typed expressions. Two are equal when they compute the same thing, however they were spelled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field
from enum import Enum
from itertools import count
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias

from tblprops_dbapi.datatypes import BOOLEAN, ArrayType, DataType
from tblprops_dbapi.records import entity, record, replace
from tblprops_dbapi.settings import Settings
from tblprops_dbapi.window_frames import Frame

if TYPE_CHECKING:
    from tblprops_dbapi.plan.nodes import Plan

# Lowering names a column c<id> and a result's columns c<position>, so ids start above any position.
new_id = count(100_000).__next__


class Mode(Enum):
    """What an operation does with a bad value: raise, do as Spark does with ANSI off, or give NULL."""

    ANSI = "ansi"
    LEGACY = "legacy"
    TRY = "try"

    @staticmethod
    def of(settings: Settings) -> Mode:
        return Mode.ANSI if settings.ansi else Mode.LEGACY


@record
class Expression:
    """`label` is the text that names the expression, where that is not its own: the call it was rewritten from.

    One that `folds_late` is not taken where a constant is required, even if it is one.
    """

    type: DataType
    nullable: bool = field(compare=False)
    label: str | None = field(default=None, kw_only=True, compare=False, repr=False)
    folds_late: bool = field(default=False, kw_only=True, compare=False, repr=False)

    @property
    def children(self) -> tuple[Expression, ...]:
        return ()

    def with_children(self, children: Sequence[Expression]) -> Expression:
        return self

    def labelled(self, label: str | None) -> Self:
        return replace(self, label=label)


@entity
class Literal(Expression):
    """A constant, in the form that `binding` describes."""

    value: Any

    def __eq__(self, other: object) -> bool:
        # Python's own equality takes 0.0 for -0.0, and no NaN for another.
        return isinstance(other, Literal) and self.type == other.type and repr(self.value) == repr(other.value)

    def __hash__(self) -> int:
        return hash(repr(self.value))


def literal(value: Any, data_type: DataType) -> Literal:
    return Literal(data_type, value is None, value)


TRUE = literal(True, BOOLEAN)
FALSE = literal(False, BOOLEAN)


@entity
class Variable(Expression):
    """Something with a value for each row, known by its id alone."""

    name: str
    id: int = field(default_factory=new_id)
    # A table's own type for it, where that has CHAR or VARCHAR.
    declared: DataType | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variable) and self.id == other.id

    def __hash__(self) -> int:
        return self.id


@entity
class Column(Variable):
    """A column of a plan's output."""

    comment: str | None = None
    # Whether the name is only the text of the expression behind it.
    is_unnamed: bool = False

    def renewed(self) -> Column:
        """Another column like this one."""
        return replace(self, id=new_id(), label=None)


@entity
class OuterValue(Variable):
    """Inside a subquery, a value from the query around it. See `Subquery.parameters`."""


@entity
class LambdaVariable(Variable):
    pass


@record
class Unary(Expression):
    child: Expression

    @property
    def children(self) -> tuple[Expression, ...]:
        return (self.child,)

    def with_children(self, children: Sequence[Expression]) -> Expression:
        return replace(self, child=children[0], nullable=self.nullable or children[0].nullable)


@record
class Alias(Unary):
    """Computes `child` as the new column `column`."""

    column: Column


def alias(child: Expression, name: str) -> Alias:
    if isinstance(child, Column):
        column = Column(child.type, child.nullable, name, new_id(), child.declared, child.comment)
    else:
        column = Column(child.type, child.nullable, name)
    return Alias(child.type, child.nullable, child, column)


def alias_as(child: Expression, column: Column) -> Alias:
    return Alias(child.type, child.nullable, child, column)


Named: TypeAlias = Column | Alias


def column_of(item: Named) -> Column:
    return item.column if isinstance(item, Alias) else item


@record
class Cast(Unary):
    """A cast that the user wrote is `explicit`, and only such a cast shows in a column's name.

    Text that was a constant as written may be a word such as 'today', and then the cast `reads_words`.
    """

    mode: Mode
    settings: Settings = field(compare=False, repr=False)
    explicit: bool = field(default=False, compare=False)
    reads_words: bool = False


@record
class GetField(Unary):
    """A struct's field, or that field of each struct in an array."""

    position: int
    name: str = field(compare=False)

    @property
    def over_array(self) -> bool:
        return isinstance(self.child.type, ArrayType)


@record
class Lambda(Unary):
    """Has the type of its body, `child`."""

    parameters: tuple[LambdaVariable, ...]


class Kind(Enum):
    SCALAR = "scalar"
    AGGREGATE = "aggregate"
    WINDOW = "window"
    GENERATOR = "generator"


class FunctionTraits(Protocol):
    """What a plan needs to know of a function. `functions.registry` declares them."""

    @property
    def name(self) -> str: ...

    @property
    def kind(self) -> Kind: ...

    @property
    def strict(self) -> bool:
        """Whether any NULL argument always makes the result NULL."""

    @property
    def deterministic(self) -> bool: ...

    @property
    def takes_file(self) -> bool: ...

    def typed(self, call: Call) -> Call:
        """The call with its type and nullability worked out from its arguments."""

    def show(self, call: Call, arguments: Sequence[str]) -> str:
        """The call as a column's name spells it."""


@record
class Call(Expression):
    """A function or operator over coerced arguments. `name` is what it was called by, which may be an alias."""

    function: FunctionTraits
    arguments: tuple[Expression, ...]
    mode: Mode
    settings: Settings = field(compare=False, repr=False)
    name: str = field(compare=False)

    @property
    def children(self) -> tuple[Expression, ...]:
        return self.arguments

    def with_children(self, children: Sequence[Expression]) -> Expression:
        call = self.with_arguments(children)
        gained_nulls = any(new.nullable > old.nullable for new, old in zip(children, self.arguments, strict=True))
        return self.function.typed(call) if gained_nulls else call

    def with_arguments(self, arguments: Sequence[Expression]) -> Self:
        return replace(self, arguments=tuple(arguments))


@record
class SortOrder(Unary):
    descending: bool
    nulls_first: bool


def sort_order(child: Expression, descending: bool = False, nulls_first: bool | None = None) -> SortOrder:
    return SortOrder(
        child.type, child.nullable, child, descending, not descending if nulls_first is None else nulls_first
    )


@record
class AggregateCall(Call):
    """A call of an aggregate or a window function. `order` is its WITHIN GROUP clause."""

    distinct: bool = False
    ignore_nulls: bool = False
    order: tuple[SortOrder, ...] = ()
    filter: Expression | None = None

    @property
    def children(self) -> tuple[Expression, ...]:
        return (*self.arguments, *self.order, *(() if self.filter is None else (self.filter,)))

    def with_children(self, children: Sequence[Expression]) -> Expression:
        count = len(self.arguments)
        order = _sort_orders(children[count : count + len(self.order)])
        condition = None if self.filter is None else children[-1]
        return replace(self, arguments=tuple(children[:count]), order=order, filter=condition)


@record
class WindowCall(Expression):
    """`call OVER (...)`. The call is not a child, so a search for aggregates finds only those in its arguments.

    Where a RANGE frame's distances differ from row to row, `edges` has the sort key's value at each of them.
    """

    call: AggregateCall
    partition_by: tuple[Expression, ...]
    order_by: tuple[SortOrder, ...]
    frame: Frame[Literal]
    edges: tuple[Expression, ...] = ()

    @property
    def children(self) -> tuple[Expression, ...]:
        return (*self.call.children, *self.partition_by, *self.order_by, *self.edges)

    def with_children(self, children: Sequence[Expression]) -> Expression:
        first, third = len(self.call.children), len(children) - len(self.edges)
        second = third - len(self.order_by)
        call = self.call.with_children(children[:first])
        assert isinstance(call, AggregateCall)
        partition_by, order_by = tuple(children[first:second]), _sort_orders(children[second:third])
        return replace(self, call=call, partition_by=partition_by, order_by=order_by, edges=tuple(children[third:]))


def _sort_orders(expressions: Sequence[Expression]) -> tuple[SortOrder, ...]:
    return tuple(expression for expression in expressions if isinstance(expression, SortOrder))


@record
class Subquery(Expression):
    """`kind` is scalar, exists, in or lateral. `values` are the left side of IN.

    The plan sees the outer query only through `parameters`, which take the values of `arguments`. Subqueries
    that are written alike in one SELECT share an `origin`. `unknown` is what IN gives when a NULL leaves it undecided.
    """

    kind: str
    plan: Plan = field(compare=False)
    origin: int = field(default_factory=new_id, kw_only=True)
    unknown: bool | None = field(default=False, kw_only=True)
    parameters: tuple[OuterValue, ...] = field(default=(), compare=False)
    arguments: tuple[Expression, ...] = ()
    values: tuple[Expression, ...] = ()

    @property
    def children(self) -> tuple[Expression, ...]:
        return (*self.arguments, *self.values)

    def with_children(self, children: Sequence[Expression]) -> Expression:
        count = len(self.arguments)
        nullable = self.nullable or any(value.nullable for value in children[count:])
        return replace(self, arguments=tuple(children[:count]), values=tuple(children[count:]), nullable=nullable)


@record
class Grouping(Expression):
    """`grouping(a)` or `grouping_id(a, b)`. The analyzer replaces it with bits of its aggregate's grouping id."""

    name: str
    columns: tuple[Expression, ...]
