"""UNION, INTERSECT and EXCEPT."""

from __future__ import annotations

from collections.abc import Sequence

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.analyzer import checks
from tblprops_dbapi.analyzer.context import Analyzer, analyze
from tblprops_dbapi.analyzer.scopes import Entry, Relation, Scope
from tblprops_dbapi.datatypes import DataType
from tblprops_dbapi.functions import casts, coercion
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.plan.expressions import Column, Expression, alias, column_of
from tblprops_dbapi.plan.nodes import Plan, Project, SetOperation
from tblprops_dbapi.records import replace
from tblprops_dbapi.sql.ast import queries as query_ast

# Each type that a column has in turn, with the position of the last operand that is cast to it.
Steps = list[tuple[int, DataType]]


@analyze.register(query_ast.SetOperation)
def analyze_set_operation(node: query_ast.SetOperation, analyzer: Analyzer) -> Relation:
    operands = [analyze(operand, analyzer) for operand in node.operands]
    plan = combine(node.kind, [operand.visible_plan for operand in operands], node.distinct, analyzer.binder)
    entries = zip(plan.output, operands[0].scope.under(()), strict=True)
    return Relation(plan, Scope(Entry(column, entry.qualifier) for column, entry in entries))


def combine(kind: str, operands: Sequence[Plan], distinct: bool, binder: Binder) -> SetOperation:
    """The operation, with each column widened to a type that holds it in every operand."""
    width = len(operands[0].output)
    for operand in operands:
        if len(operand.output) != width:
            raise errors.spark_error(
                "NUM_COLUMNS_MISMATCH", f"{kind} has {width} columns on one side and {len(operand.output)} on another."
            )
    columns, values = [], []
    for number, stacked in enumerate(zip(*(operand.output for operand in operands), strict=True), 1):
        steps = _widening_steps(kind, stacked, number, binder)
        first, shared = stacked[0], steps[-1][1]
        # As in Spark, the first operand's comment and CHAR length stand for all, unless it is widened.
        kept = first if first.type == shared else Column(shared, True, first.name)
        columns.append(Column(shared, True, first.name, declared=kept.declared, comment=kept.comment))
        values.append([_widened(column, position, steps, binder) for position, column in enumerate(stacked)])
    if distinct or kind != "UNION":
        checks.refuse_maps(columns, kind)
    widened = tuple(_projected(operand, [stack[n] for stack in values]) for n, operand in enumerate(operands))
    deciding, rule = (widened[:1], any) if kind == "EXCEPT" else (widened, any if kind == "UNION" else all)
    output = (
        replace(column, nullable=rule(side.output[n].nullable for side in deciding)) for n, column in enumerate(columns)
    )
    return SetOperation(kind, widened, distinct, tuple(output))


def _widening_steps(kind: str, stacked: Sequence[Column], number: int, binder: Binder) -> Steps:
    """Spark takes a chain of unions two at a time, so a value can pass through several types."""
    steps: Steps = []
    shared = stacked[0].type
    for position, column in enumerate(stacked[1:], 1):
        if (wider := _shared_type(kind, shared, column.type, binder)) is None:
            message = f"Column {number} of {kind} mixes {shared} and {column.type}."
            raise errors.spark_error("INCOMPATIBLE_COLUMN_TYPE", message)
        if steps and _only_adds_nulls(shared, wider):
            steps.pop()
        steps.append((position, shared := wider))
    return steps


def _only_adds_nulls(narrow: DataType, wide: DataType) -> bool:
    """Whether the types differ only in where NULL may stand, so that no value changes on its way through `narrow`."""
    if narrow == wide or narrow is types.VOID:
        return True
    pairs = casts.paired_members(narrow, wide)
    return pairs is not None and all(_only_adds_nulls(first, second) for (first, _), (second, _) in pairs)


def _shared_type(kind: str, left: DataType, right: DataType, binder: Binder) -> DataType | None:
    wider = coercion.wider_type([left, right], binder.settings)
    # A UNION also matches the fields of structs by position, if only their names differ.
    if wider is None and kind == "UNION" and coercion.same_structure(left, right):
        return types.as_nullable(left)
    return wider


def _widened(value: Expression, position: int, steps: Steps, binder: Binder) -> Expression:
    for last_position, data_type in steps:
        if position <= last_position and value.type != data_type:
            value = binder.cast(value, data_type)
    return value


def cast_columns(plan: Plan, wanted: Sequence[Expression], binder: Binder) -> Plan:
    pairs = zip(plan.output, wanted, strict=True)
    return _projected(
        plan, [column if column.type == like.type else binder.cast(column, like.type) for column, like in pairs]
    )


def _projected(plan: Plan, values: Sequence[Expression]) -> Plan:
    pairs = zip(plan.output, values, strict=True)
    items = tuple(column if value is column else alias(value, column.name) for column, value in pairs)
    return plan if tuple(map(column_of, items)) == plan.output else Project(plan, items)
