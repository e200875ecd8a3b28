"""Takes out of an OR what all its branches share. A join key left inside would make the join a nested loop."""

from __future__ import annotations

from tblprops_dbapi.plan.expressions import Expression
from tblprops_dbapi.plan.nodes import Filter, Join, Plan
from tblprops_dbapi.plan.optimizer.context import Context
from tblprops_dbapi.plan.optimizer.terms import Term, operator_of
from tblprops_dbapi.plan.walks import conjuncts
from tblprops_dbapi.records import replace


def factor_conditions(plan: Plan, context: Context) -> Plan:
    """`(a AND b) OR (a AND c)` becomes `a AND (b OR c)`."""
    if not isinstance(plan, Filter | Join):
        return plan
    terms = context.terms(plan.condition)
    factors = [factor for term in terms for factor in _factors(term, context)]
    if factors == list(terms) or (condition := context.conjunction(factors)) is None:
        return plan
    return replace(plan, condition=condition)


def _factors(term: Term, context: Context) -> list[Term]:
    if operator_of(term.expression) != "or" or not term.deterministic:
        return [term]
    branches = [conjuncts(branch) for branch in _disjuncts(term.expression)]
    shared = dict.fromkeys(branches[0])
    for branch in branches[1:]:
        present = set(branch)
        if not (shared := {part: None for part in shared if part in present}):
            return [term]
    factors = list(shared)
    rests = [[part for part in branch if part not in shared] for branch in branches]
    # A branch with nothing left is true whenever the shared terms are, and so is the OR.
    if all(rests):
        factors.append(context.build("or", *(context.build("and", *rest) if rest[1:] else rest[0] for rest in rests)))
    return [Term(factor) for factor in factors]


def _disjuncts(condition: Expression) -> list[Expression]:
    if operator_of(condition) != "or":
        return [condition]
    return [branch for operand in condition.children for branch in _disjuncts(operand)]
