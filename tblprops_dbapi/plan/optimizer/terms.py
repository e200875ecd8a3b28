"""What can be told of an expression without running it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from tblprops_dbapi.plan.expressions import (
    Alias,
    Call,
    Cast,
    Column,
    Expression,
    GetField,
    Literal,
    Named,
    OuterValue,
    Subquery,
)
from tblprops_dbapi.plan.nodes import Plan
from tblprops_dbapi.plan.walks import is_constant, parts_of, rewrite

T = TypeVar("T")

# Substitution stops at this many nodes. Otherwise a stack of views that each use a column twice doubles at each step.
LARGEST_SUBSTITUTED = 100
COLUMN_TESTS = frozenset({"=", "<=>", "<", "<=", ">", ">=", "in", "isnull", "isnotnull"})
_NEVER_RAISE = COLUMN_TESTS | {"and", "or", "not"}


class Term:
    """An expression, most often one term of an AND, with what the rules ask about it.

    `origin` is the predicate as the query has it, which this one was rewritten or `inferred` from. A term is
    `standalone` when it has neither a subquery nor a value from an outer query.
    """

    __slots__ = ("columns", "deterministic", "expression", "inferred", "origin", "size", "standalone")

    def __init__(self, expression: Expression, origin: Expression | None = None, inferred: bool = False) -> None:
        self.expression = expression
        self.origin = origin or expression
        self.inferred = inferred
        self.columns: set[int] = set()
        self.deterministic = self.standalone = True
        parts = [expression]
        for part in parts:
            if isinstance(part, Column):
                self.columns.add(part.id)
                continue
            if isinstance(part, Call):
                self.deterministic &= part.function.deterministic
            elif isinstance(part, Subquery):
                self.deterministic &= part.plan.is_deterministic
                self.standalone = False
            elif isinstance(part, OuterValue):
                self.standalone = False
            parts += part.children
        self.size = len(parts)

    @property
    def movable(self) -> bool:
        return self.deterministic and self.standalone


def output_ids(plan: Plan) -> set[int]:
    return {column.id for column in plan.output}


def column_uses(expressions: Iterable[Expression]) -> list[int]:
    """The id of each column that the expressions read, once for each time that they do."""
    return [part.id for part in parts_of(expressions) if isinstance(part, Column)]


def definitions(items: Iterable[Named]) -> dict[int, Expression]:
    """What each new column among `items` is computed from, by its id."""
    return {item.column.id: item.child for item in items if isinstance(item, Alias)}


def substitute(expression: Expression, values: Mapping[int, Expression]) -> Expression:
    return rewrite(expression, lambda part: values.get(part.id, part) if isinstance(part, Column) else None)


def operator_of(expression: Expression) -> str | None:
    return expression.function.name if isinstance(expression, Call) else None


def can_raise(expression: Expression) -> bool:
    """False only for comparisons of columns and constants. A constant that raises does so wherever it stands."""
    if operator_of(expression) in _NEVER_RAISE:
        return any(map(can_raise, expression.children))
    return not (isinstance(expression, Column | Literal) or is_constant(expression))


def rejected_nulls(condition: Expression, group: Callable[[Column], T], outcome: bool = True) -> set[T]:
    """The groups of columns that cannot be all NULL in a row for which `condition` has this outcome."""
    operands = condition.children
    match operator_of(condition), outcome:
        case ("and", True) | ("or", False):
            return set().union(*(rejected_nulls(operand, group, outcome) for operand in operands))
        case ("or", True) | ("and", False):
            return set.intersection(*(rejected_nulls(operand, group, outcome) for operand in operands))
        case "not", _:
            return rejected_nulls(operands[0], group, not outcome)
        case ("isnotnull", True) | ("isnull", False):
            return set(map(group, _null_sources(operands)))
        case "<=>", True if any(isinstance(side, Literal) and side.value is not None for side in operands):
            return set(map(group, _null_sources(operands)))
        case _:
            return set(map(group, _null_sources([condition])))


def non_null_columns(condition: Expression) -> set[Column]:
    """The columns that are not NULL in any row that meets `condition`."""
    return rejected_nulls(condition, lambda column: column)


def _null_sources(expressions: Iterable[Expression]) -> list[Column]:
    """The columns whose NULL makes one of the expressions NULL."""
    parts = list(expressions)
    for part in parts:
        if isinstance(part, Call):
            if part.function.strict:
                parts += part.arguments
            elif part.function.name == "in":
                parts.append(part.arguments[0])
        elif isinstance(part, Cast | GetField):
            parts.append(part.child)
    return [part for part in parts if isinstance(part, Column)]
