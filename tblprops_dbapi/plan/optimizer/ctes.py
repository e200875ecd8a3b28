"""Rules for common table expressions. One that is put where it is used lets the other rules reach into it."""

from __future__ import annotations

from collections import Counter

from tblprops_dbapi.plan.expressions import OuterValue, alias_as
from tblprops_dbapi.plan.nodes import (
    CteDefinition,
    CteReference,
    Limit,
    Plan,
    Project,
    SubqueryAlias,
    With,
    references,
    walk_plan,
)
from tblprops_dbapi.plan.optimizer.context import Context
from tblprops_dbapi.plan.optimizer.traversal import map_subqueries, rebuilt
from tblprops_dbapi.records import replace


def inline_ctes(plan: Plan, context: Context) -> Plan:
    """A definition that is read once takes its reference's place, and one that is never read is dropped."""
    reads: Counter[int] = Counter()
    _count_reads(plan, reads)
    inlined: dict[int, Plan] = {}

    def inline(node: Plan) -> Plan:
        if isinstance(node, CteReference) and (source := inlined.get(node.definition_id)):
            return Project(source, tuple(map(alias_as, source.output, node.columns)))
        if not isinstance(node, With):
            node = map_subqueries(node, lambda subquery: inline(subquery.plan))
            return rebuilt(node, [inline(child) for child in node.children])
        kept = []
        for definition in node.definitions:
            if reads[definition.id] == 1 and can_move(definition):
                inlined[definition.id] = inline(definition.child)
            elif reads[definition.id]:
                kept.append(inline(definition))
        body = inline(node.body)
        return node.with_children([*kept, body]) if kept else body

    return inline(plan)


def limit_recursion(plan: Plan, context: Context) -> Plan:
    """A recursion that is only ever read under a LIMIT stops when it has that many rows, so it may be endless."""
    needs: dict[int, dict[Plan, int]] = {}
    for node in walk_plan(plan):
        if isinstance(node, Limit) and node.count is not None:
            source = node.child
            while isinstance(source, Project | SubqueryAlias | With):
                source = source.children[-1]
            if isinstance(source, CteReference):
                needs.setdefault(source.definition_id, {})[source] = node.offset + node.count

    def limited(node: Plan) -> Plan:
        node = map_subqueries(node, lambda subquery: limited(subquery.plan))
        if isinstance(node, CteDefinition) and node.level_limit is not None:
            reads = needs.get(node.id, {})
            if reads and reads.keys() == references(plan, node.id) - references(node, node.id):
                node = replace(node, rows_needed=max(reads.values()))
        return rebuilt(node, [limited(child) for child in node.children])

    return limited(plan) if needs else plan


def _count_reads(plan: Plan, reads: Counter[int]) -> None:
    if isinstance(plan, CteReference):
        reads[plan.definition_id] += 1
    elif isinstance(plan, With):
        _count_reads(plan.body, reads)
        # Last to first, so that what only an unused definition reads is unused too.
        for definition in reversed(plan.definitions):
            if reads[definition.id]:
                _count_reads(definition, reads)
    else:
        for child in (*plan.children, *(subquery.plan for subquery in plan.subqueries)):
            _count_reads(child, reads)


def can_move(definition: CteDefinition) -> bool:
    """The reference may be in a subquery, which runs many times and has outer values of its own."""
    if definition.level_limit is not None or not definition.is_deterministic:
        return False
    nodes = walk_plan(definition, subqueries=False)
    return not any(isinstance(part, OuterValue) for node in nodes for part in node.parts)
