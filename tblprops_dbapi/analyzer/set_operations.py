"""UNION, INTERSECT and EXCEPT."""

from __future__ import annotations

from collections.abc import Sequence

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.analyzer import checks
from tblprops_dbapi.analyzer.context import Analyzer, analyze
from tblprops_dbapi.analyzer.scopes import Entry, Relation, Scope
from tblprops_dbapi.datatypes import DataType
from tblprops_dbapi.functions import coercion
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.plan.expressions import Column, Expression, alias, column_of
from tblprops_dbapi.plan.nodes import Plan, Project, SetOperation
from tblprops_dbapi.records import replace
from tblprops_dbapi.sql.ast import queries as query_ast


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
    columns = []
    for number, stacked in enumerate(zip(*(operand.output for operand in operands), strict=True), 1):
        if (shared := _shared_type(kind, [column.type for column in stacked], binder)) is None:
            given = " and ".join(dict.fromkeys(str(column.type) for column in stacked))
            raise errors.spark_error("INCOMPATIBLE_COLUMN_TYPE", f"Column {number} of {kind} mixes {given}.")
        first = stacked[0]
        # As in Spark, the first operand's comment and CHAR length stand for all, unless it is widened.
        kept = first if first.type == shared else Column(shared, True, first.name)
        columns.append(Column(shared, True, first.name, declared=kept.declared, comment=kept.comment))
    if distinct or kind != "UNION":
        checks.refuse_maps(columns, kind)
    widened = tuple(cast_columns(operand, columns, binder) for operand in operands)
    deciding, rule = (widened[:1], any) if kind == "EXCEPT" else (widened, any if kind == "UNION" else all)
    output = (
        replace(column, nullable=rule(side.output[n].nullable for side in deciding)) for n, column in enumerate(columns)
    )
    return SetOperation(kind, widened, distinct, tuple(output))


def _shared_type(kind: str, given: Sequence[DataType], binder: Binder) -> DataType | None:
    wider = coercion.wider_type(given, binder.settings)
    if wider is not None or kind != "UNION":
        return wider
    # A UNION also matches the fields of structs by position, if only their names differ.
    first, *others = (data_type for data_type in given if data_type is not types.VOID)
    return types.as_nullable(first) if all(coercion.same_structure(first, other) for other in others) else None


def cast_columns(plan: Plan, wanted: Sequence[Expression], binder: Binder) -> Plan:
    items = tuple(
        column if column.type == like.type else alias(binder.cast(column, like.type), column.name)
        for column, like in zip(plan.output, wanted, strict=True)
    )
    return plan if tuple(map(column_of, items)) == plan.output else Project(plan, items)
