"""What the rules share while they work on one statement."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from tblprops_dbapi import errors
from tblprops_dbapi.plan.expressions import Expression
from tblprops_dbapi.plan.nodes import Filter, Plan
from tblprops_dbapi.plan.optimizer.terms import Term
from tblprops_dbapi.plan.walks import conjuncts

Build: TypeAlias = Callable[..., Expression]


class Context:
    """`present` has the classes of the `analyzed` plan's nodes, and `excluded` the names of rules that are off."""

    def __init__(self, analyzed: Plan, build: Build, present: set[type], excluded: frozenset[str]) -> None:
        self.analyzed = analyzed
        self.build = build
        self.present = present
        self.excluded = excluded
        self.messages: list[errors.Warning] = []
        # By the condition's identity, since hashing one walks it. Holding on to it keeps that identity its own.
        self._terms: dict[int, tuple[Expression, Sequence[Term]]] = {}

    def terms(self, condition: Expression | None) -> Sequence[Term]:
        if condition is None:
            return ()
        if id(condition) not in self._terms:
            self._terms[id(condition)] = condition, [Term(term) for term in conjuncts(condition)]
        return self._terms[id(condition)][1]

    def conjunction(self, terms: Sequence[Term]) -> Expression | None:
        if not terms:
            return None
        condition = terms[0].expression if len(terms) == 1 else self.build("and", *(term.expression for term in terms))
        self._terms[id(condition)] = condition, terms
        return condition

    def filtered(self, plan: Plan, terms: Sequence[Term]) -> Plan:
        condition = self.conjunction(terms)
        return plan if condition is None else Filter(plan, condition)

    def warn(self, message: str) -> None:
        # A view that is read twice has the same fault twice.
        if all(str(earlier) != message for earlier in self.messages):
            self.messages.append(errors.Warning(message))
