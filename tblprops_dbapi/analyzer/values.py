"""VALUES, whose cells are computed at once, as in Spark."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.analyzer import checks
from tblprops_dbapi.analyzer.context import Analyzer, Context, Defaults, analyze, resolve
from tblprops_dbapi.analyzer.expressions import named_struct, struct_members
from tblprops_dbapi.analyzer.scopes import Relation, Scope
from tblprops_dbapi.analyzer.select_list import is_default
from tblprops_dbapi.functions import casts, coercion
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.plan import nodes
from tblprops_dbapi.plan.expressions import (
    AggregateCall,
    Column,
    Expression,
    Grouping,
    Lambda,
    Literal,
    OuterValue,
    Subquery,
    WindowCall,
    literal,
)
from tblprops_dbapi.plan.walks import contains, is_deterministic, walk
from tblprops_dbapi.sql.ast import children_of
from tblprops_dbapi.sql.ast import expressions as ast
from tblprops_dbapi.sql.ast import queries as query_ast


@analyze.register(query_ast.Values)
def analyze_values(node: query_ast.Values, analyzer: Analyzer) -> Relation:
    context, default_of = analyzer.context(Scope()), analyzer.defaults_for(node)
    rows = [_cells(row, context, default_of) for row in node.rows]
    if any(len(row) != len(rows[0]) for row in rows):
        raise uneven_rows()
    columns, cells_by_column = [], []
    for number, cells in enumerate(zip(*rows, strict=True), 1):
        given = [cell.type for cell in cells]
        # Nested types that are equal may still differ in where they allow NULL.
        distinct = given if types.is_nested(given[0]) else list(dict.fromkeys(given))
        if (shared := coercion.wider_type(distinct, analyzer.settings, promote_strings=False)) is None:
            message = f"Column {number} of VALUES mixes {' and '.join(map(str, dict.fromkeys(given)))}."
            raise errors.spark_error("INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE", message)
        columns.append(Column(shared, any(cell.nullable for cell in cells), f"col{number}"))
        cells_by_column.append([_widened(cell, shared, analyzer.binder) for cell in cells])
    computed = zip(*_computed(cells_by_column, analyzer.binder), strict=True)
    return Relation.of(nodes.LocalRelation(tuple(columns), tuple(computed)))


def _widened(cell: Expression, target: types.DataType, binder: Binder) -> Expression:
    """A cast would also spell out each literal, to name a column after it."""
    if isinstance(cell, Literal) and cell.type != target and (converted := casts.convert_literal(cell, target)):
        return converted
    return binder.cast(cell, target)


def _computed(columns: Sequence[Sequence[Expression]], binder: Binder) -> list[list[Literal]]:
    """The cells as literals, with one call of the engine for all those that are not."""
    pending = [[cell for cell in cells if not isinstance(cell, Literal)] for cells in columns]
    arrays = [("cells", binder.call("array", *cells)) for cells in pending if cells]
    try:
        values = chain.from_iterable(binder.evaluate(named_struct(arrays, binder)) if arrays else ())
    except (errors.DataError, errors.ProgrammingError) as error:
        condition = "INVALID_INLINE_TABLE.FAILED_SQL_EXPRESSION_EVALUATION"
        raise errors.spark_error(condition, f"A cell of VALUES cannot be computed: {error}") from None
    return [
        [cell if isinstance(cell, Literal) else literal(next(values), cell.type) for cell in cells] for cells in columns
    ]


def _cells(row: ast.Expression, context: Context, default_of: Defaults | None) -> list[Expression]:
    items = row.items if isinstance(row, ast.Row) else (row,)
    if isinstance(row, ast.FunctionCall) and row.name[-1].lower() == "struct":
        cells = [value for _, value in struct_members(row.arguments, context)]
    else:
        cells = [
            default_of(n) if default_of and is_default(item) else resolve(item, context) for n, item in enumerate(items)
        ]
    for cell in cells:
        if isinstance(cell, Literal):
            continue
        if contains(cell, Subquery):
            raise checks.unsupported_subquery("SCALAR_SUBQUERY_IN_VALUES", "VALUES cannot hold a subquery.")
        if (
            contains(cell, (AggregateCall, WindowCall, OuterValue, Grouping))
            or not is_deterministic(cell)
            or (contains(cell, Lambda) and _has_written_lambda(row))
            or any(map(checks.is_generator, walk(cell)))
        ):
            condition = "INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE"
            raise errors.spark_error(condition, "VALUES takes only constants, with no lambda.")
    return cells


def _has_written_lambda(node: object) -> bool:
    """Some functions, such as str_to_map, are made of lambdas here but not in Spark."""
    return isinstance(node, ast.Lambda) or any(map(_has_written_lambda, children_of(node)))


def uneven_rows() -> errors.DatabaseError:
    return errors.spark_error(
        "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH", "The rows of VALUES differ in their number of columns."
    )
