"""Searching, rewriting and asking about all the parts of an expression."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from operator import is_

from tblprops_dbapi.plan.expressions import (
    Call,
    Column,
    Expression,
    Grouping,
    Kind,
    Lambda,
    Subquery,
    Variable,
    WindowCall,
)


def walk(expression: Expression) -> Iterator[Expression]:
    """The expression and all inside it, parents first. The plans of subqueries are not entered."""
    pending = [expression]
    while pending:
        expression = pending.pop()
        yield expression
        pending += expression.children[::-1]


def parts_of(expressions: Iterable[Expression]) -> list[Expression]:
    """The expressions and all inside them, level by level. This is quicker than `walk`, where order is no matter."""
    parts = list(expressions)
    for part in parts:
        parts += part.children
    return parts


def rewrite(expression: Expression, change: Callable[[Expression], Expression | None]) -> Expression:
    """Replace, from the top down, each part for which `change` returns something. Replacements are not entered."""
    if (changed := change(expression)) is not None:
        return changed
    if not (children := expression.children):
        return expression
    rewritten = [rewrite(child, change) for child in children]
    if all(map(is_, rewritten, children)):
        return expression
    return expression.with_children(rewritten)


def contains(expression: Expression, kind: type[Expression] | tuple[type[Expression], ...]) -> bool:
    parts = [expression]
    for part in parts:
        if isinstance(part, kind):
            return True
        parts += part.children
    return False


def columns_in(*expressions: Expression) -> set[Column]:
    return {part for part in parts_of(expressions) if isinstance(part, Column)}


def is_deterministic(expression: Expression) -> bool:
    for part in parts_of((expression,)):
        if isinstance(part, Call) and not part.function.deterministic:
            return False
        if isinstance(part, Subquery) and not part.plan.is_deterministic:
            return False
    return True


def is_constant(expression: Expression) -> bool:
    """Whether the expression has one value, known before any row is read."""
    bound: set[Expression] = set()
    for part in walk(expression):
        if isinstance(part, Lambda):
            bound.update(part.parameters)
        elif isinstance(part, Call):
            if part.function.kind is not Kind.SCALAR or not part.function.deterministic:
                return False
        elif isinstance(part, WindowCall | Subquery | Grouping) or (isinstance(part, Variable) and part not in bound):
            return False
    return True


def is_foldable(expression: Expression) -> bool:
    """Whether Spark takes the expression where it requires a constant."""
    return is_constant(expression) and not has_late_part(expression)


def has_late_part(expression: Expression) -> bool:
    return any(part.folds_late for part in walk(expression))


def is_call(expression: Expression, name: str) -> bool:
    return isinstance(expression, Call) and expression.function.name == name


def conjuncts(condition: Expression | None) -> list[Expression]:
    """The terms of an AND, however it is nested."""
    if condition is None:
        return []
    if is_call(condition, "and"):
        return [term for child in condition.children for term in conjuncts(child)]
    return [condition]
