"""PIVOT, which becomes filtered aggregates, and UNPIVOT, which becomes a generator."""

from __future__ import annotations

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.analyzer.aggregation import Aggregation, Ungrouped
from tblprops_dbapi.analyzer.context import Analyzer, Context, analyze, resolve
from tblprops_dbapi.analyzer.expressions import named_struct, output_name
from tblprops_dbapi.analyzer.generators import generated_columns
from tblprops_dbapi.analyzer.scopes import Relation, Scope
from tblprops_dbapi.functions import casts, coercion
from tblprops_dbapi.plan.expressions import AggregateCall, Column, Expression, Mode, Named, alias, literal
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.plan.nodes import Filter, Generate, Plan, Project
from tblprops_dbapi.plan.walks import columns_in, is_constant, rewrite
from tblprops_dbapi.records import replace
from tblprops_dbapi.sql.ast import expressions as ast
from tblprops_dbapi.sql.ast import queries as query_ast

_SKIP_NULLS = ("count", "sum", "avg", "min", "max")


def _alias_of(node: ast.Expression) -> str | None:
    return node.names[0] if isinstance(node, ast.Aliased) else None


@analyze.register(query_ast.Pivot)
def analyze_pivot(node: query_ast.Pivot, analyzer: Analyzer) -> Relation:
    source, binder = analyze(node.child, analyzer), analyzer.binder
    context = analyzer.context(source.scope)
    key = resolve(node.columns[0] if len(node.columns) == 1 else ast.Row(node.columns), context)
    if not types.is_orderable(key.type):
        raise errors.spark_error("INCOMPARABLE_PIVOT_COLUMN", f"PIVOT cannot compare values of type {key.type}.")
    measures = [resolve(aggregate, context) for aggregate in node.aggregates]
    try:
        for measure in measures:
            Aggregation((), None, binder).lift(measure)
    except Ungrouped as ungrouped:
        raise errors.spark_error(None, f"PIVOT takes aggregates, and `{ungrouped.column.name}` is in none.") from None
    used = {column for value in (key, *measures) for column in columns_in(value)}
    groups = [column for column in source.scope.visible if column not in used]
    aggregation = Aggregation(groups, None, binder)
    items: list[Named] = list(groups)
    for value_node in node.values:
        name, matches = _pivot_value(value_node, key, context)
        for aggregate, measure in zip(node.aggregates, measures, strict=True):
            suffix = f"_{_alias_of(aggregate) or column_text(measure)}" if len(measures) > 1 else ""
            cell = _filtered(measure, matches, context)
            # With only fixed-width results, Spark leaves a cell with no rows NULL, where count would give 0.
            if all(types.is_numeric(other.type) or other.type is types.BOOLEAN for other in measures):
                rows = _filtered(binder.call("count", literal(1, types.INT)), matches, context)
                cell = binder.call("when", binder.call(">", rows, literal(0, types.BIGINT)), cell)
            items.append(alias(aggregation.lift(cell), name + suffix))
    return Relation.of(Project(aggregation.over(source.plan), tuple(items)))


def _pivot_value(node: ast.Expression, key: Expression, context: Context) -> tuple[str, Expression]:
    """The column's name for one of the IN values, and the condition for its rows."""
    value, binder = resolve(node, context), context.binder
    if not is_constant(value):
        raise errors.spark_error("NON_LITERAL_PIVOT_VALUES", f"The PIVOT value {column_text(value)} is not a constant.")
    if not casts.can_cast(value.type, key.type, Mode.LEGACY):
        message = f"The PIVOT value {column_text(value)} is {value.type}, and its column is {key.type}."
        raise errors.spark_error("PIVOT_VALUE_DATA_TYPE_MISMATCH", message)
    name = _alias_of(node) or binder.evaluate(binder.cast(value, types.STRING))
    return "null" if name is None else name, binder.call("<=>", key, binder.cast(value, key.type))


def _filtered(measure: Expression, condition: Expression, context: Context) -> Expression:
    def with_filter(part: Expression) -> Expression | None:
        if not isinstance(part, AggregateCall):
            return None
        # DuckDB's time grows with the square of the number of FILTER clauses.
        if part.function.name in _SKIP_NULLS and len(part.arguments) == 1:
            return part.with_arguments([context.binder.call("when", condition, *part.arguments)])
        return replace(
            part, filter=condition if part.filter is None else context.binder.call("and", part.filter, condition)
        )

    return rewrite(measure, with_filter)


@analyze.register(query_ast.Unpivot)
def analyze_unpivot(node: query_ast.Unpivot, analyzer: Analyzer) -> Relation:
    source, binder = analyze(node.child, analyzer), analyzer.binder
    context = analyzer.context(source.scope)
    groups = [[resolve(column, context) for column in group.columns] for group in node.groups]
    if any(len(values) != len(node.value_columns) for values in groups):
        raise errors.spark_error(
            "UNPIVOT_VALUE_SIZE_MISMATCH", "Each UNPIVOT group needs a column for each value name."
        )
    if not all(isinstance(value, Column) for values in groups for value in values):
        raise errors.spark_error("UNPIVOT_REQUIRES_ATTRIBUTES", "UNPIVOT takes columns, not fields or expressions.")
    shared = []
    for stacked in zip(*groups, strict=True):
        given = [value.type for value in stacked]
        if (wider := coercion.wider_type(given, analyzer.settings, promote_strings=False)) is None:
            message = f"UNPIVOT cannot put {' and '.join(map(str, dict.fromkeys(given)))} in one column."
            raise errors.spark_error("UNPIVOT_VALUE_DATA_TYPE_MISMATCH", message)
        shared.append(wider)
    rows = []
    for group, values in zip(node.groups, groups, strict=True):
        name = group.alias or "_".join(map(output_name, group.columns, values))
        cells = zip(node.value_columns, map(binder.cast, values, shared), strict=True)
        rows.append(named_struct([(node.name_column, literal(name, types.STRING)), *cells], binder))
    generator = binder.call("inline", binder.call("array", *rows))
    columns = generated_columns(generator, (), False)
    plan: Plan = Generate(source.plan, generator, columns, False)
    if not node.include_nulls:
        present = [binder.call("isnotnull", column) for column in columns[1:]]
        plan = Filter(plan, binder.call("or", *present) if len(present) > 1 else present[0])
    used = {value for values in groups for value in values}
    return Relation(
        plan, Scope(entry for entry in source.scope.under(()) if entry.column not in used) + Scope.of(columns)
    )
