"""WITH and WITH RECURSIVE."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count

from tblprops_dbapi import errors
from tblprops_dbapi.analyzer.context import Analyzer, analyze
from tblprops_dbapi.analyzer.relations import with_column_names
from tblprops_dbapi.analyzer.scopes import Relation
from tblprops_dbapi.analyzer.set_operations import cast_columns, combine
from tblprops_dbapi.plan import nodes
from tblprops_dbapi.plan.expressions import Alias, new_id
from tblprops_dbapi.plan.nodes import CteDefinition, CteReference, Plan, references, walk_plan
from tblprops_dbapi.plan.optimizer.ctes import can_move
from tblprops_dbapi.plan.optimizer.terms import can_raise
from tblprops_dbapi.records import replace
from tblprops_dbapi.sql.ast import queries as query_ast

# In nodes. Copies of CTEs that hold copies of others multiply.
_LARGEST_COPY = 60


@analyze.register(query_ast.With)
def analyze_with(node: query_ast.With, analyzer: Analyzer) -> Relation:
    definitions, analyzer = _define_all(node, analyzer)
    body = analyze(node.child, analyzer)
    return Relation(nodes.With(tuple(definitions), body.plan), body.scope)


def _define_all(node: query_ast.With, analyzer: Analyzer) -> tuple[list[CteDefinition], Analyzer]:
    definitions: list[CteDefinition] = []
    for table in node.tables:
        definitions += _define_recursive(table, analyzer) if node.recursive else [_define(table, analyzer)]
        analyzer = _knowing(analyzer, table.name, _uses_of(definitions[-1], table, analyzer))
    return definitions, analyzer


def _uses_of(definition: CteDefinition, table: query_ast.CommonTable, analyzer: Analyzer) -> Callable[[], Plan]:
    """Spark puts a copy at each use, so a value that the use filters out or does not read cannot fail.

    Where that may matter, each use after the first gets a copy here too. Otherwise they share the work.
    """
    refer = _references_to(definition.id, table.name, definition.child)
    uses = count()

    def use() -> Plan:
        if next(uses) and _is_worth_copying(definition):
            return _define(table, analyzer).child
        return refer()

    return use


def _is_worth_copying(definition: CteDefinition) -> bool:
    if not can_move(definition):
        return False
    return _computes_after_grouping(definition) and sum(1 for _ in walk_plan(definition)) <= _LARGEST_COPY


def _computes_after_grouping(plan: Plan) -> bool:
    """Whether a column that may raise is computed after the last grouping, if there is any."""
    if isinstance(plan, nodes.Project) and any(isinstance(i, Alias) and can_raise(i.child) for i in plan.items):
        return True
    return not isinstance(plan, nodes.Aggregate) and any(map(_computes_after_grouping, plan.children))


def _knowing(analyzer: Analyzer, name: str, refer: Callable[[], Plan]) -> Analyzer:
    return replace(analyzer, common_tables={**analyzer.common_tables, name.lower(): refer})


def _references_to(definition_id: int, name: str, plan: Plan) -> Callable[[], Plan]:
    return lambda: CteReference(
        tuple(column.renewed() for column in plan.output), definition_id, name, plan.is_deterministic
    )


def _define(table: query_ast.CommonTable, analyzer: Analyzer) -> CteDefinition:
    return CteDefinition(with_column_names(analyzer.query(table.query), table.columns), new_id(), table.name)


def _define_recursive(table: query_ast.CommonTable, analyzer: Analyzer) -> list[CteDefinition]:
    """The definition, after those of a WITH that stands directly inside it. It need not use itself."""

    def refer_too_early() -> Plan:
        message = f"`{table.name}` must be a query that does not use it, UNION ALL one that does."
        raise errors.spark_error("INVALID_RECURSIVE_CTE", message)

    query, inner = table.query, list[CteDefinition]()
    analyzer = _knowing(analyzer, table.name, refer_too_early)
    if isinstance(query, query_ast.With):
        (inner, analyzer), query = _define_all(query, analyzer), query.child
    is_hidden = analyzer.common_tables[table.name.lower()] is not refer_too_early
    if is_hidden or not isinstance(query, query_ast.SetOperation) or query.kind != "UNION":
        return [*inner, _define(replace(table, query=query), analyzer)]
    return [*inner, _define_union(table, query, analyzer)]


def _define_union(table: query_ast.CommonTable, query: query_ast.SetOperation, analyzer: Analyzer) -> CteDefinition:
    binder, definition_id = analyzer.binder, new_id()
    anchors = [analyzer.query(operand) for operand in query.operands[:-1]]
    anchor = anchors[0] if len(anchors) == 1 else combine("UNION", anchors, False, binder)
    anchor = with_column_names(anchor, table.columns)
    # A later round may put NULL in any column.
    previous = nodes.LocalRelation(tuple(replace(column, nullable=True) for column in anchor.output), ())
    step = _knowing(analyzer, table.name, _references_to(definition_id, table.name, previous)).query(query.operands[-1])
    if not references(step, definition_id):
        return CteDefinition(combine("UNION", [anchor, step], query.distinct, binder), definition_id, table.name)
    if query.distinct:
        raise errors.spark_error("UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", "A recursive CTE takes UNION ALL, not UNION.")
    _check_references(step, definition_id, table.name)
    union = combine("UNION", [anchor, step], False, binder)
    if any(wide.type != narrow.type for wide, narrow in zip(union.output, anchor.output, strict=True)):
        message = f"The recursive part of `{table.name}` gives wider types than its first part. Cast the first."
        raise errors.spark_error("CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE", message)
    limit = table.max_recursion or int(analyzer.settings.get("spark.sql.cteRecursionLevelLimit", "100"))
    rounds = union.with_children([anchor, cast_columns(step, anchor.output, binder)])
    return CteDefinition(rounds, definition_id, table.name, limit)


def _check_references(step: Plan, definition_id: int, name: str) -> None:
    for node in walk_plan(step):
        barred = [subquery.plan for subquery in node.subqueries]
        if isinstance(node, nodes.Join):
            barred += [node.left] if node.kind in ("RIGHT", "FULL") else []
            barred += [node.right] if node.kind in ("LEFT", "FULL", "SEMI", "ANTI") else []
        elif isinstance(node, nodes.Aggregate | nodes.Window | nodes.Sort):
            barred.append(node.child)
        if any(references(plan, definition_id) for plan in barred):
            message = f"`{name}` is used in its own aggregate, window, sort or subquery, or on a join's optional side."
            raise errors.spark_error("INVALID_RECURSIVE_REFERENCE.PLACE", message)
