"""What can stand in FROM, other than VALUES, joins and pivots."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors, sql
from tblprops_dbapi.analyzer import checks
from tblprops_dbapi.analyzer.context import Analyzer, analyze, resolve
from tblprops_dbapi.analyzer.generators import generated_columns, is_outer
from tblprops_dbapi.analyzer.scopes import Relation, Scope
from tblprops_dbapi.analyzer.values import uneven_rows
from tblprops_dbapi.analyzer.views import view_plan
from tblprops_dbapi.functions import coercion
from tblprops_dbapi.functions.binder import wrong_argument_count
from tblprops_dbapi.functions.registry import find_function
from tblprops_dbapi.plan import nodes
from tblprops_dbapi.plan.expressions import FALSE, Column, Expression, Kind, alias, literal
from tblprops_dbapi.plan.nodes import Plan
from tblprops_dbapi.plan.walks import is_foldable
from tblprops_dbapi.records import replace
from tblprops_dbapi.sql.ast import expressions as ast
from tblprops_dbapi.sql.ast import queries as query_ast

_OTHER_TABLE_FUNCTIONS = (
    "collations",
    "variant_explode",
    "variant_explode_outer",
    "python_worker_logs",
)


@analyze.register(query_ast.TableName)
def analyze_table_name(node: query_ast.TableName, analyzer: Analyzer) -> Relation:
    if (scan := analyzer.sources.scan_path(node)) is not None:
        return Relation.of(scan)
    if node.options:
        raise errors.not_supported("WITH (options) on a table")
    if len(node.name) == 1 and (common_table := analyzer.common_tables.get(node.name[0].lower())):
        return Relation.of(common_table(), node.name)
    try:
        table = analyzer.sources.table(node.name, analyzer)
    except errors.ProgrammingError as error:
        raise error.at(analyzer.text, node.offset) from None
    if table.view is not None and node.version is not None:
        raise errors.spark_error("UNSUPPORTED_FEATURE.TIME_TRAVEL", "A view has no versions.")
    plan = analyzer.sources.scan(table, node) if table.view is None else view_plan(table, analyzer)
    return Relation.of(nodes.SubqueryAlias(plan, ".".join(table.qualified_name)), table.qualified_name)


@analyze.register(query_ast.AliasedRelation)
def analyze_aliased(node: query_ast.AliasedRelation, analyzer: Analyzer) -> Relation:
    if isinstance(node.child, query_ast.TableFunction):
        plan = _table_function(node.child.call, node.columns, analyzer)
    else:
        plan = analyze(node.child, analyzer).visible_plan
        if isinstance(node.child, query_ast.Values) and len(node.columns) not in (0, len(plan.output)):
            raise uneven_rows()
        plan = with_column_names(plan, node.columns)
    name = node.name or "__auto_generated_subquery_name"
    return Relation.of(nodes.SubqueryAlias(plan, name), (name,))


def with_column_names(plan: Plan, names: Sequence[str]) -> Plan:
    if not names:
        return plan
    if len(names) != len(plan.output):
        message = f"{len(names)} names were given for {len(plan.output)} columns."
        raise errors.spark_error("ASSIGNMENT_ARITY_MISMATCH", message)
    if isinstance(plan, nodes.LocalRelation):
        return replace(plan, columns=tuple(replace(c, name=name) for c, name in zip(plan.columns, names, strict=True)))
    return nodes.Project(plan, tuple(alias(column, name) for column, name in zip(plan.output, names, strict=True)))


@analyze.register(query_ast.TableFunction)
def analyze_table_function(node: query_ast.TableFunction, analyzer: Analyzer) -> Relation:
    return Relation.of(_table_function(node.call, (), analyzer))


def _table_function(call: ast.FunctionCall, names: Sequence[str], analyzer: Analyzer) -> Plan:
    name = ".".join(call.name).lower()
    function = find_function(name)
    if name in TABLE_FUNCTIONS:
        plan = TABLE_FUNCTIONS[name](call.arguments, analyzer)
    elif function is not None and function.kind is Kind.GENERATOR:
        plan = _generate(nodes.OneRow(), analyzer.constant(call), (), False)
    elif name in _OTHER_TABLE_FUNCTIONS:
        raise errors.not_supported(f"The table function {name}")
    else:
        condition = "UNRESOLVABLE_TABLE_VALUED_FUNCTION" if function is None else "NOT_A_TABLE_FUNCTION"
        raise errors.spark_error(condition, f"There is no table function `{name}`.").at(analyzer.text, call.offset)
    if names and len(names) != len(plan.output):
        message = f"{name} gives {len(plan.output)} columns, but {len(names)} names were given."
        raise errors.spark_error("NUM_TABLE_VALUE_ALIASES_MISMATCH", message)
    return with_column_names(plan, names)


def _range(arguments: Sequence[ast.Expression], analyzer: Analyzer) -> Plan:
    if not 1 <= len(arguments) <= 4:
        raise wrong_argument_count("range", "1 to 4", len(arguments))
    numbers = []
    for position, argument in enumerate(map(analyzer.constant, arguments), 1):
        if not is_foldable(argument):
            raise errors.spark_error("NON_FOLDABLE_ARGUMENT", f"Argument {position} of range must be a constant.")
        number = coercion.implicit_cast(argument, types.BIGINT, analyzer.settings)
        if number is None or (value := analyzer.binder.evaluate(number)) is None:
            raise errors.spark_error("UNEXPECTED_INPUT_TYPE", f"Argument {position} of range must be a number.")
        numbers.append(value)
    start, end, step = (0, numbers[0], 1) if len(numbers) == 1 else (*numbers, 1)[:3]
    if step == 0:
        raise errors.spark_error("FAILED_FUNCTION_CALL", "The step of range cannot be 0.")
    return nodes.Range((Column(types.BIGINT, False, "id"),), start, end, step)


def _keywords(arguments: Sequence[ast.Expression], _: Analyzer) -> Plan:
    """None is reserved, since spark.sql.ansi.enforceReservedKeywords cannot be turned on here."""
    if arguments:
        raise wrong_argument_count("sql_keywords", "0", len(arguments))
    words = Path(sql.__file__).with_name("keywords.txt").read_text(encoding="ascii").split()
    columns = Column(types.STRING, False, "keyword"), Column(types.BOOLEAN, False, "reserved")
    return nodes.LocalRelation(columns, tuple((literal(word, types.STRING), FALSE) for word in words))


TABLE_FUNCTIONS = {"range": _range, "sql_keywords": _keywords}


def _generate(plan: Plan, generator: Expression, names: Sequence[str], outer: bool) -> nodes.Generate:
    if not checks.is_generator(generator):
        raise errors.spark_error(
            "UNSUPPORTED_GENERATOR.NOT_GENERATOR", "LATERAL VIEW takes a generator, such as explode."
        )
    for argument in generator.children:
        checks.refuse_nested_generators([argument])
        checks.require_per_row(argument, "a generator")
    outer = outer or is_outer(generator)
    return nodes.Generate(plan, generator, generated_columns(generator, names, outer), outer)


@analyze.register(query_ast.LateralView)
def analyze_lateral_view(node: query_ast.LateralView, analyzer: Analyzer) -> Relation:
    source = Relation.of(nodes.OneRow()) if node.child is None else analyze(node.child, analyzer)
    plan = _generate(source.plan, resolve(node.call, analyzer.context(source.scope)), node.columns, node.outer)
    return Relation(plan, source.scope + Scope.of(plan.columns, (node.name,)))


@analyze.register(query_ast.Sample)
def analyze_sample(node: query_ast.Sample, analyzer: Analyzer) -> Relation:
    source = analyze(node.child, analyzer)
    return Relation(nodes.Limit(source.plan, row_count(node.rows, "TABLESAMPLE", analyzer)), source.scope)


def row_count(node: ast.Expression, clause: str, analyzer: Analyzer, scope: Scope | None = None) -> int:
    """The value of a LIMIT or the like. `scope` only serves to tell a column from a mistyped name."""

    def invalid(detail: str, fault: str) -> errors.DatabaseError:
        return errors.spark_error(f"INVALID_LIMIT_LIKE_EXPRESSION.{detail}", f"The {clause} count {fault}.")

    count = resolve(node, analyzer.context(scope or Scope()))
    if not is_foldable(count):
        raise invalid("IS_UNFOLDABLE", "must be a constant")
    if count.type is not types.INT:
        raise invalid("DATA_TYPE", f"must be an INT, not {count.type.sql}")
    if (value := analyzer.binder.evaluate(count)) is None:
        raise invalid("IS_NULL", "cannot be NULL")
    if value < 0:
        raise invalid("IS_NEGATIVE", "cannot be negative")
    return int(value)
