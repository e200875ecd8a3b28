"""GROUP BY, and rewriting what follows it in terms of its groups and aggregates."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from itertools import chain, combinations, product

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.analyzer import checks
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.nested.grouping import grouping_key
from tblprops_dbapi.plan.expressions import (
    AggregateCall,
    Alias,
    Call,
    Column,
    Expression,
    Grouping,
    Literal,
    Named,
    alias,
    column_of,
    literal,
)
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.plan.nodes import Aggregate, Plan
from tblprops_dbapi.plan.walks import rewrite
from tblprops_dbapi.records import replace
from tblprops_dbapi.sql.ast import expressions as ast
from tblprops_dbapi.sql.ast.queries import GroupBy, GroupingSets

MAX_GROUPING_SETS = 4096
_COMMUTATIVE = frozenset(("number +", "number *", "=", "<=>", "and", "or", "&", "|", "^"))


def grouping_of(
    group_by: GroupBy, resolve_key: Callable[[ast.Expression], Expression]
) -> tuple[list[Expression], list[tuple[int, ...]] | None]:
    """The distinct keys and, if there are grouping sets, each set's positions among them."""
    keys: dict[Expression, int] = {}

    def positions(nodes: Sequence[ast.Expression]) -> tuple[int, ...]:
        found = (_known_form(resolve_key(node), keys) for node in nodes)
        return tuple(keys.setdefault(key, len(keys)) for key in found)

    def expand(sets: GroupingSets) -> list[tuple[int, ...]]:
        members = [
            expand(member) if isinstance(member, GroupingSets) else [positions(member)] for member in sets.members
        ]
        flat = list(chain.from_iterable(members))
        if sets.kind == "SETS":
            return flat
        if () in flat:
            raise errors.spark_error(None, f"{sets.kind} cannot hold an empty set.")
        if sets.kind == "ROLLUP":
            return [sum(flat[:size], ()) for size in range(len(flat), -1, -1)]
        _require_few(2 ** len(flat))
        return [sum(chosen, ()) for size in range(len(flat), -1, -1) for chosen in combinations(flat, size)]

    factors = [expand(item) if isinstance(item, GroupingSets) else [positions((item,))] for item in group_by.items]
    if group_by.trailing_sets is not None:
        listed, sets = len(keys), expand(group_by.trailing_sets)
        if len(keys) > listed > 0:
            raise errors.spark_error(None, "GROUPING SETS has an expression that GROUP BY does not list.")
        return list(keys), sets
    if not any(isinstance(item, GroupingSets) for item in group_by.items):
        return list(keys), None
    total = 1
    for factor in factors:
        total = _require_few(total * len(factor))
    return list(keys), [sum(chosen, ()) for chosen in product(*factors)]


def _known_form(key: Expression, known: Container[Expression]) -> Expression:
    """`b + a` is the key `a + b`."""
    if (
        isinstance(key, Call)
        and key.function.name in _COMMUTATIVE
        and (swapped := key.with_arguments(key.arguments[::-1])) in known
    ):
        return swapped
    return key


def _require_few(sets: int) -> int:
    if sets > MAX_GROUPING_SETS:
        raise errors.limit_exceeded("The number of grouping sets", MAX_GROUPING_SETS)
    return sets


class Ungrouped(Exception):
    """A column is used outside every aggregate and group. What that is called depends on the clause."""

    def __init__(self, column: Column) -> None:
        self.column = column


class Aggregation:
    """One Aggregate node, which gains an aggregate for each that `lift` finds."""

    def __init__(self, keys: Sequence[Expression], sets: Sequence[tuple[int, ...]] | None, binder: Binder) -> None:
        if sets is not None and len(keys) > 63:
            raise errors.spark_error("GROUPING_SIZE_LIMIT_EXCEEDED", "Grouping sets take at most 63 expressions.")
        self.keys = list(keys)
        # Spark takes GROUPING SETS (()) for no GROUP BY, which gives a row even from none.
        self._is_grand_total = not keys and sets is not None and len(sets) == 1
        self._sets = None if sets is None or self._is_grand_total else tuple(sets)
        self._binder = binder
        self._groups: dict[Expression, Named] = {key: self._group_for(key) for key in keys}
        self._aggregates: dict[Expression, Alias] = {}
        self._grouping_id = None if self._sets is None else Column(types.BIGINT, False, "spark_grouping_id")

    def _group_for(self, key: Expression) -> Named:
        value = grouping_key(key, self._binder)
        if self._sets is None:
            return value.labelled(None) if isinstance(value, Column) else alias(value, column_text(key))
        group = alias(value, column_text(key))
        return replace(group, column=replace(group.column, nullable=True))

    def lift(self, expression: Expression, available: Container[Expression] = ()) -> Expression:
        """The expression over the node's output. `available` are columns that are computed above the node."""

        def lifted(part: Expression) -> Expression | None:
            if isinstance(part, AggregateCall):
                if part not in self._aggregates:
                    call = rewrite(
                        part, lambda inner: self._grouping_bits(inner) if isinstance(inner, Grouping) else None
                    )
                    self._aggregates[part] = alias(call, column_text(part))
                return self._aggregates[part].column
            if isinstance(part, Grouping):
                return self._grouping_bits(part)
            if isinstance(part, Literal) and self._sets is None:
                return part
            if (group := self._groups.get(_known_form(part, self._groups))) is not None:
                return column_of(group)
            if isinstance(part, Column) and part not in available:
                raise Ungrouped(part)
            return None

        return rewrite(expression, lifted)

    def _grouping_bits(self, grouping: Grouping) -> Expression:
        if self._is_grand_total and not grouping.columns:
            return literal(0, types.BIGINT)
        if self._grouping_id is None:
            raise checks.grouping_not_allowed()
        if grouping.name == "grouping_id":
            if grouping.columns and list(grouping.columns) != self.keys:
                message = "grouping_id takes no arguments, or all the grouping columns in order."
                raise errors.spark_error("GROUPING_ID_COLUMN_MISMATCH", message)
            return self._grouping_id
        if grouping.columns[0] not in self.keys:
            raise errors.spark_error(
                "GROUPING_COLUMN_MISMATCH", f"{column_text(grouping)} is not of a grouping column."
            )
        shift = literal(len(self.keys) - 1 - self.keys.index(grouping.columns[0]), types.INT)
        bit = self._binder.call("&", self._binder.call(">>", self._grouping_id, shift), literal(1, types.BIGINT))
        return replace(self._binder.cast(bit, types.TINYINT), nullable=False)

    def over(self, plan: Plan) -> Plan:
        return Aggregate(
            plan, tuple(self._groups.values()), tuple(self._aggregates.values()), self._sets, self._grouping_id
        )
