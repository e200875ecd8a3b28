"""Which partitions and columns a scan has to read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pyarrow

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.engine.lowering import lower_plan
from tblprops_dbapi.functions import casts
from tblprops_dbapi.partition_names import Values
from tblprops_dbapi.plan.expressions import Column, Expression, Literal, alias_as
from tblprops_dbapi.plan.nodes import (
    ArrowRelation,
    CteDefinition,
    Distinct,
    Filter,
    Plan,
    Project,
    Scan,
    SetOperation,
    walk_plan,
)
from tblprops_dbapi.plan.walks import columns_in, is_call

if TYPE_CHECKING:
    from tblprops_dbapi.embedded.session import Session


def split_filters(scan: Scan, names: Sequence[str], *, canonical: bool) -> tuple[Values, list[Expression]]:
    """The values that the scan's filters fix for the first of the partition columns `names`, and the other filters.

    Text compares as its value does only for strings, and for integers if the text is `canonical`, never `07`.
    """
    columns: dict[Expression, str] = {column: column.name for column in scan.partition_columns}
    fixed: dict[str, tuple[str, Expression]] = {}
    for condition in scan.partition_filters:
        if is_call(condition, "="):
            for column, value in (condition.children, condition.children[::-1]):
                is_plain = column.type is types.STRING or (canonical and types.is_integral(column.type))
                if is_plain and column in columns and isinstance(value, Literal) and value.value is not None:
                    fixed[columns[column]] = str(value.value), condition
    count = next((position for position, name in enumerate(names) if name not in fixed), len(names))
    leading = [fixed[name] for name in names[:count]]
    used = {condition for _, condition in leading}
    settled = {(column,) for column, name in columns.items() if name in names[:count]}
    return tuple(text for text, _ in leading), [
        each
        for each in scan.partition_filters
        if each not in used and not (is_call(each, "isnotnull") and each.children in settled)
    ]


def used_columns(plan: Plan) -> set[Column]:
    """The columns whose values matter: those that are named in an expression, or taken by position."""
    used = set(plan.output)
    for node in walk_plan(plan):
        used.update(*map(columns_in, node.expressions), *(subquery.plan.output for subquery in node.subqueries))
        if isinstance(node, SetOperation | CteDefinition | Distinct):
            used.update(*(child.output for child in node.children))
    return used


def passing(
    session: Session, scan: Scan, names: Sequence[str], filters: Sequence[Expression], values: Sequence[Values]
) -> list[int]:
    """The positions of the partitions, given by their `values` for the columns `names`, that pass every filter."""
    if not values:
        return []
    texts = dict(zip(names, zip(*values, strict=True), strict=True))
    position = Column(types.BIGINT, False, "position")
    sources = tuple(Column(types.STRING, True, column.name) for column in scan.partition_columns)
    arrays = [pyarrow.array(texts[source.name], pyarrow.string()) for source in sources]
    arrays.append(pyarrow.array(range(len(values)), pyarrow.int64()))
    table = pyarrow.table(arrays, [f"c{index}" for index in range(len(arrays))])
    typed = (
        alias_as(casts.cast(source, column.type, session.settings), column)
        for source, column in zip(sources, scan.partition_columns, strict=True)
    )
    plan: Plan = Project(ArrowRelation((*sources, position), table), (*typed, position))
    for condition in filters:
        plan = Filter(plan, condition)
    return sorted(session.engine.fetch(lower_plan(Project(plan, (position,)))).column(0).to_pylist())
