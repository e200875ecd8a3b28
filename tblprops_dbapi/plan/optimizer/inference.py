"""Filters that a query implies: that a compared column is not NULL, and that equal keys pass the same tests."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from tblprops_dbapi.plan import nodes
from tblprops_dbapi.plan.expressions import Alias, Column, Named
from tblprops_dbapi.plan.nodes import Filter, Join, Plan
from tblprops_dbapi.plan.optimizer.context import Context
from tblprops_dbapi.plan.optimizer.pushdown import ON_FILTERS_LEFT, ON_FILTERS_RIGHT
from tblprops_dbapi.plan.optimizer.terms import (
    COLUMN_TESTS,
    LARGEST_SUBSTITUTED,
    Term,
    non_null_columns,
    operator_of,
    output_ids,
    substitute,
)
from tblprops_dbapi.plan.optimizer.traversal import rebuilt
from tblprops_dbapi.plan.walks import is_constant

# A test of one column against constants: the operator, then the operands with None for the column. It cannot raise.
Test: TypeAlias = tuple[object, ...]
_NOT_NULL: Test = ("isnotnull", None)


class _Peers:
    """Columns that are equal in every row, and the tests that they all pass."""

    def __init__(self, column: Column) -> None:
        self.columns = [column]
        self.tests: dict[Test, Term] = {}


class _Facts(dict[Column, _Peers]):
    """What is known of a plan's rows. It may speak of columns that the plan no longer gives."""

    def __missing__(self, column: Column) -> _Peers:
        return self.setdefault(column, _Peers(column))

    def unite(self, first: Column, second: Column) -> None:
        kept, other = self[first], self[second]
        if kept is not other:
            kept.columns += other.columns
            kept.tests = other.tests | kept.tests
            self.update(dict.fromkeys(other.columns, kept))


def infer_filters(plan: Plan, context: Context) -> Plan:
    """`a JOIN b ON a.day = b.day WHERE a.day = 7` also filters `b` on `day = 7`, and both on `day IS NOT NULL`."""
    return _infer(plan, context)[0]


def _infer(plan: Plan, context: Context) -> tuple[Plan, _Facts]:
    if isinstance(plan, Join):
        return _infer_for_join(plan, context)
    children = [_infer(child, context) for child in plan.children]
    if isinstance(plan, Filter):
        (child, facts), terms = children[0], context.terms(plan.condition)
        for term in terms:
            _record_test(term, facts)
        if implied := list(_not_null_terms(terms, None, facts, context)):
            return context.filtered(child, [*implied, *terms]), facts
    plan = rebuilt(plan, [child for child, _ in children])
    if not isinstance(plan, nodes.UnaryPlan | nodes.With):
        return plan, _Facts()
    facts = children[-1][1]
    if isinstance(plan, nodes.Project):
        _record_renames(plan.items, facts)
    elif isinstance(plan, nodes.Aggregate) and plan.grouping_sets is None:
        _record_renames(plan.groups, facts)
    return plan, facts


def _infer_for_join(join: Join, context: Context) -> tuple[Plan, _Facts]:
    (left, left_facts), (right, right_facts) = _infer(join.left, context), _infer(join.right, context)
    terms = context.terms(join.condition)
    left_ids, right_ids = output_ids(left), output_ids(right)
    keys = list(_equal_keys(terms, left_ids, right_ids))
    if join.kind in ON_FILTERS_LEFT:
        implied = [term for own, other in keys for term in _copy_tests(right_facts[other], left_facts[own], left_ids)]
        left = context.filtered(left, [*_not_null_terms(terms, left_ids, left_facts, context), *implied])
    if join.kind in ON_FILTERS_RIGHT:
        implied = [term for other, own in keys for term in _copy_tests(left_facts[other], right_facts[own], right_ids)]
        right = context.filtered(right, [*_not_null_terms(terms, right_ids, right_facts, context), *implied])
    if join.kind in ("INNER", "CROSS"):
        left_facts.update(right_facts)
        for key in keys:
            left_facts.unite(*key)
    # Nothing is known of a side that the join fills with NULLs.
    facts = _Facts() if join.kind == "FULL" else right_facts if join.kind == "RIGHT" else left_facts
    return rebuilt(join, [left, right]), facts


def _equal_keys(terms: Sequence[Term], left: set[int], right: set[int]) -> Iterator[tuple[Column, Column]]:
    for term in terms:
        if operator_of(term.expression) == "=":
            first, second = term.expression.children
            if isinstance(first, Column) and isinstance(second, Column) and first.type == second.type:
                if first.id in left and second.id in right:
                    yield first, second
                elif second.id in left and first.id in right:
                    yield second, first


def _record_test(term: Term, facts: _Facts) -> None:
    operator, operands = operator_of(term.expression), term.expression.children
    if operator not in COLUMN_TESTS or len(term.columns) != 1 or term.size > LARGEST_SUBSTITUTED:
        return
    varying = [operand for operand in operands if isinstance(operand, Column) or not is_constant(operand)]
    if len(varying) == 1 and isinstance(column := varying[0], Column):
        facts[column].tests[(operator, *(None if operand is column else operand for operand in operands))] = term


def _record_renames(items: Sequence[Named], facts: _Facts) -> None:
    for item in items:
        if isinstance(item, Alias) and isinstance(item.child, Column):
            facts.unite(item.child, item.column)


def _copy_tests(source: _Peers, target: _Peers, available: set[int]) -> Iterator[Term]:
    for test, term in source.tests.items():
        if test != _NOT_NULL and test not in target.tests:
            target.tests[test] = term
            for column in target.columns:
                if column.id in available:
                    yield Term(substitute(term.expression, dict.fromkeys(term.columns, column)), term.origin, True)


def _not_null_terms(terms: Sequence[Term], among: set[int] | None, facts: _Facts, context: Context) -> Iterator[Term]:
    """An IS NOT NULL for each column that the terms need a value in, and that is not yet known to have one."""
    for term in terms:
        if not term.deterministic:
            continue
        for column in sorted(non_null_columns(term.expression), key=lambda column: column.id):
            if column.nullable and (among is None or column.id in among) and _NOT_NULL not in facts[column].tests:
                implied = facts[column].tests[_NOT_NULL] = Term(context.build("isnotnull", column), term.origin, True)
                yield implied
