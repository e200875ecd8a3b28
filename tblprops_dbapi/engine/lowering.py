"""Lowers a plan to one DuckDB statement. Every name in it is generated, and every column is named by its id."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import pyarrow

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.engine.expressions import ExpressionLowering, column_name
from tblprops_dbapi.engine.local_rows import with_failures_kept
from tblprops_dbapi.engine.row_order import in_row_order, is_sorted
from tblprops_dbapi.engine.statement import FEW_ROWS, Statement
from tblprops_dbapi.engine.values import to_array
from tblprops_dbapi.functions.aggregates.keys import as_key, holds_floats
from tblprops_dbapi.functions.fragments import Sql, constant, fail, let, sql, struct_field
from tblprops_dbapi.plan import nodes
from tblprops_dbapi.plan.expressions import (
    Alias,
    Column,
    Expression,
    Literal,
    Named,
    Subquery,
    Variable,
    WindowCall,
    alias,
    column_of,
    new_id,
)
from tblprops_dbapi.plan.nodes import Plan
from tblprops_dbapi.records import replace

# Past this many rows, VALUES go to DuckDB faster as Arrow than as text.
_MOST_ROWS_AS_TEXT = 50
_JOINS_ORDERED_TOGETHER = 48
# DuckDB's time grows with the square or the cube of these, and it cannot be cancelled while it plans.
MAX_UNION_OPERANDS = 5000
MAX_SUBQUERIES = 500
_BARE_CONSTANT = re.compile(r"\(*(?:[0-9]+|true|false|NULL|'(?:[^']|'')*+')\)*")
_JOINS = {"INNER": "JOIN", "CROSS": "JOIN", "LEFT": "LEFT JOIN", "RIGHT": "RIGHT JOIN", "FULL": "FULL JOIN",
          "SEMI": "SEMI JOIN", "ANTI": "ANTI JOIN"}  # fmt: skip


@dataclass(slots=True)
class _Block:
    """A SELECT being built. DuckDB's cost for a small query grows with their number, so nodes share one if they can."""

    source: str
    where: str = ""
    tail: str = ""
    # The expression behind each computed column, by its id.
    computed: dict[int, str] = field(default_factory=dict)
    is_join: bool = False

    def select(self, columns: Sequence[Column], names: Iterable[str]) -> str:
        items = []
        for column, name in zip(columns, names, strict=True):
            value = self.computed.get(column.id) or column_name(column)
            items.append(name if value == name else f"{value} AS {name}")
        source = f" FROM {self.source}" if self.source else ""
        return f"SELECT {', '.join(items) or '1'}{source}{' WHERE ' + self.where if self.where else ''}{self.tail}"


def lower_plan(plan: Plan, read: Callable[[nodes.Scan, Lowering], str] | None = None) -> Statement:
    """`read` gives what follows FROM, with a scan's columns."""
    lowering = Lowering(read)
    select = lowering.select_by_position(plan)
    hoisted = f"WITH {', '.join(lowering.hoisted)} " if lowering.hoisted else ""
    return Statement(hoisted + select, lowering.tables, lowering.input_rows, lowering.joins)


class Lowering:
    def __init__(self, read: Callable[[nodes.Scan, Lowering], str] | None) -> None:
        self._read = read
        self.tables: dict[str, pyarrow.Table] = {}
        # How many rows the leaves give. It is infinite where that is not known beforehand.
        self.input_rows = 0.0
        # Definitions for a WITH around the whole statement.
        self.hoisted: list[str] = []
        self._is_correlated = False
        self._sorted_ctes: set[int] = set()
        self.joins = 0
        self.expression = ExpressionLowering(self._subquery)

    def register(self, table: pyarrow.Table) -> str:
        """The name under which the statement can read an Arrow table."""
        name = f"arrow{new_id()}"
        self.tables[name] = table
        return name

    def select(self, plan: Plan) -> str:
        columns = list(dict.fromkeys(plan.output))
        return self._block(plan).select(columns, map(column_name, columns))

    def select_by_position(self, plan: Plan) -> str:
        columns = plan.output
        # A computed column that is listed twice must still be computed once.
        block = self._block(plan) if len(set(columns)) == len(columns) else self._nested(plan)
        return block.select(columns, (f"c{position}" for position in range(len(columns))))

    def _subquery(self, subquery: Subquery) -> str:
        outside, self._is_correlated = self._is_correlated, self._is_correlated or bool(subquery.parameters)
        select = self.select(subquery.plan)
        self._is_correlated = outside
        return select

    def _hoisted(self, plan: Plan) -> _Block:
        """A part of a correlated subquery that needs nothing from around it.

        DuckDB takes a lambda that may raise for volatile, and then runs the subquery for each row, not each key.
        """
        self._is_correlated = False
        block = self._block(plan)
        self._is_correlated = True
        select = self._enclosed(block, plan).source
        if "lambda " not in select or "error(" not in select:
            return block
        name = f"hoisted{new_id()}"
        self.hoisted.append(f"{name} AS NOT MATERIALIZED {select}")
        return _Block(name)

    def _nested(self, plan: Plan) -> _Block:
        return _Block(f"({self.select(plan)})")

    def _open(self, plan: Plan) -> _Block:
        """A block that has only FROM and WHERE so far."""
        block = self._block(plan)
        return self._enclosed(block, plan) if block.computed or block.tail else block

    def _enclosed(self, block: _Block, plan: Plan) -> _Block:
        columns = list(dict.fromkeys(plan.output))
        return _Block(f"({block.select(columns, map(column_name, columns))})")

    def _operand(self, plan: Plan) -> str:
        block = self._block(plan)
        if not block.source or block.computed or block.tail or block.is_join:
            return self._enclosed(block, plan).source
        return f"(FROM {block.source} WHERE {block.where})" if block.where else block.source

    def _computing(self, block: _Block, items: Iterable[Named]) -> _Block:
        block.computed = {item.column.id: self.expression(item.child).text for item in items if isinstance(item, Alias)}
        return block

    def _keys(self, columns: Iterable[Column]) -> dict[int, str]:
        """What has to be computed for columns that rows were grouped by."""
        return {column.id: as_key(self.expression(column)).text for column in columns if holds_floats(column.type)}

    def _block(self, plan: Plan) -> _Block:
        if len(plan.subqueries) > MAX_SUBQUERIES:
            raise errors.limit_exceeded("The number of subqueries in one clause", MAX_SUBQUERIES)
        if self._is_correlated and _stands_alone(plan):
            return self._hoisted(plan)
        plan = in_row_order(with_failures_kept(plan), self._sorted_ctes)
        match plan:
            case nodes.OneRow():
                return _Block("")
            case nodes.Project():
                return self._project(plan)
            case nodes.Filter():
                block = self._open(plan.child)
                block.where += (" AND " if block.where else "") + self.expression.condition(plan.condition)
                return block
            case nodes.Scan():
                assert self._read is not None
                return _Block(self._read(plan, self))
            case nodes.Leaf():
                return _Block(self._leaf(plan))
            case nodes.Join():
                return self._join(plan)
            case nodes.LateralJoin():
                return self._lateral_join(plan)
            case nodes.Aggregate():
                return self._aggregate(plan)
            case nodes.Window():
                return self._window(plan)
            case nodes.Generate():
                return self._generate(plan)
            case nodes.Sort():
                return self._sort(plan)
            case nodes.Limit():
                block = self._block(plan.child)
                if " LIMIT " in block.tail:
                    block = self._enclosed(block, plan.child)
                block.tail += f" LIMIT {'ALL' if plan.count is None else plan.count} OFFSET {plan.offset}"
                return block
            case nodes.Distinct():
                return _Block(f"(SELECT DISTINCT * FROM ({self.select(plan.child)}))", computed=self._keys(plan.output))
            case nodes.SetOperation():
                return self._set_operation(plan)
            case nodes.With():
                return self._with(plan)
        assert isinstance(plan, nodes.SubqueryAlias | nodes.Repartition)
        return self._block(plan.child)

    def _project(self, plan: nodes.Project) -> _Block:
        block = self._block(plan.child)
        if not any(isinstance(item, Alias) for item in plan.items):
            return block
        if not block.computed and not block.tail:
            return self._computing(block, plan.items)
        sources = [item.child if isinstance(item, Alias) else item for item in plan.items]
        columns = [source for source in sources if isinstance(source, Column)]
        if len(set(columns)) < len(sources):
            return self._computing(self._enclosed(block, plan.child), plan.items)
        # Each item only renames a column of its own, so nothing is computed twice.
        values = [block.computed.get(column.id) or column_name(column) for column in columns]
        block.computed = {column.id: value for column, value in zip(plan.output, values, strict=True)}
        return block

    def _leaf(self, plan: nodes.Leaf) -> str:
        match plan:
            case nodes.Range():
                source = f"range({plan.start}, {plan.end}, {plan.step})"
                self.input_rows += abs((plan.end - plan.start) / plan.step)
            case nodes.ArrowRelation():
                source = self.register(plan.table)
                self.input_rows += len(plan.table)
            case nodes.CteReference():
                source = f"cte{plan.definition_id}"
            case _:
                assert isinstance(plan, nodes.LocalRelation)
                source = self._values(plan)
                self.input_rows += len(plan.rows)
        return renamed(source, plan.columns)

    def _values(self, plan: nodes.LocalRelation) -> str:
        rows = plan.rows
        if not rows:
            nulls = ", ".join(constant(None, column.type).text for column in plan.columns)
            return f"(SELECT {nulls or '1'} WHERE false)"
        if not plan.columns:
            return f"range({len(rows)})"
        if len(rows) > _MOST_ROWS_AS_TEXT:
            by_column = zip(zip(*rows, strict=True), plan.columns, strict=True)
            arrays = {column_name(c): to_array([cell.value for cell in cells], c.type) for cells, c in by_column}
            return self.register(pyarrow.table(arrays))
        return (
            f"(VALUES {', '.join('(' + ', '.join(self.expression(cell).text for cell in row) + ')' for row in rows)})"
        )

    def _set_operation(self, plan: nodes.SetOperation) -> _Block:
        operator = f" {plan.kind}{'' if plan.distinct else ' ALL'} "
        selects: list[str] = []
        for are_rows, run in groupby(plan.operands, lambda operand: plan.kind == "UNION" and _is_row(operand)):
            operands = list(run)
            selects += [self._rows(operands)] if are_rows else map(self.select_by_position, operands)
        if len(selects) > MAX_UNION_OPERANDS:
            raise errors.limit_exceeded("The number of queries with a FROM in one UNION", MAX_UNION_OPERANDS)
        text = operator.join(f"({select})" for select in selects)
        if plan.distinct and len(selects) == 1:
            text = f"SELECT DISTINCT * FROM {text}"
        # DuckDB runs the operands side by side. Gathering their rows first lets sorts, windows and aggregates meet
        # them in order, as Spark's do. Over many rows Spark has no fixed order either.
        keeps_all = plan.kind == "UNION" and not plan.distinct
        if keeps_all and self.input_rows <= FEW_ROWS:
            text += " OFFSET 0"
        return _Block(renamed(f"({text})", plan.columns), computed={} if keeps_all else self._keys(plan.columns))

    def _rows(self, selects: Iterable[Plan]) -> str:
        rows = (", ".join(self.expression(item).text for item in select.expressions) or "1" for select in selects)
        return f"FROM (VALUES ({'), ('.join(rows)}))"

    def _join(self, plan: nodes.Join) -> _Block:
        condition = "true" if plan.condition is None else self.expression.condition(plan.condition)
        source = f"{self._operand(plan.left)} {_JOINS[plan.kind]} {self._operand(plan.right)} ON {condition}"
        self.joins += 1
        # DuckDB's search for a join order grows far faster than the joins do, but it does not look past an OFFSET.
        return _Block(source, tail="" if self.joins % _JOINS_ORDERED_TOGETHER else " LIMIT ALL OFFSET 0", is_join=True)

    def _lateral_join(self, plan: nodes.LateralJoin) -> _Block:
        left, right = self._operand(plan.child), self.expression.subquery_text(plan.right)
        self.joins += 1
        # DuckDB's lateral LEFT JOIN takes only simple conditions, so the condition filters the right side instead.
        if plan.condition is not None:
            right = f"SELECT * FROM ({right}) WHERE {self.expression.condition(plan.condition)}"
        return _Block(f"{left} {_JOINS[plan.kind]} LATERAL ({right}) ON true", is_join=True)

    def _aggregate(self, plan: nodes.Aggregate) -> _Block:
        block = self._open(plan.child)
        keys = [column_name(column_of(group)) for group in plan.groups]
        if any(isinstance(group, Alias) for group in plan.groups) or plan.grouping_sets is not None:
            self._computing(block, plan.groups)
            columns = list(dict.fromkeys((*plan.child.output, *map(column_of, plan.groups))))
            block = _Block(f"({block.select(columns, map(column_name, columns))})")
        if plan.grouping_sets is not None:
            block, keys = _expanded(block, plan, keys)
        self._computing(block, plan.aggregates)
        block.computed |= self._keys(map(column_of, plan.groups))
        # With no keys and no aggregates left, this still makes the result one row.
        block.tail = f" GROUP BY {', '.join(keys) or '()'}"
        return block

    def _window(self, plan: nodes.Window) -> _Block:
        """Keys are computed first, since DuckDB refuses one that may raise or is random."""
        keys: dict[Expression, Alias] = {}

        def as_column(key: Expression) -> Expression:
            return key if isinstance(key, Column | Literal) else keys.setdefault(key, alias(key, "key")).column

        items = []
        for item in plan.items:
            window = item.child
            assert isinstance(window, WindowCall)
            order_by = tuple(replace(order, child=as_column(order.child)) for order in window.order_by)
            window = replace(window, partition_by=tuple(map(as_column, window.partition_by)), order_by=order_by)
            items.append(replace(item, child=window))
        return self._computing(self._open(nodes.Project(plan.child, (*plan.child.output, *keys.values()))), items)

    def _generate(self, plan: nodes.Generate) -> _Block:
        rows = self.expression(plan.generator)
        self.input_rows = math.inf
        if plan.outer:
            rows = let(rows, lambda items: sql("CASE WHEN len({items}) > 0 THEN {items} ELSE [NULL] END", items=items))
        row = Column(types.VOID, True, "row")
        block = self._open(plan.child)
        block.computed = {row.id: f"unnest({rows.text})"}
        columns = [*dict.fromkeys(plan.child.output), row]
        fields = {column.id: struct_field(Sql(column_name(row)), n).text for n, column in enumerate(plan.columns)}
        return _Block(f"({block.select(columns, map(column_name, columns))})", computed=fields)

    def _sort(self, plan: nodes.Sort) -> _Block:
        block = self._open(plan.child)
        # DuckDB reads a constant key as a position in the select list.
        keys = [
            key.sql.text
            for key in map(self.expression.sort_key, plan.orders)
            if not _BARE_CONSTANT.fullmatch(key.value.text)
        ]
        block.tail = f" ORDER BY {', '.join(keys)}" if keys else ""
        return block

    def _with(self, plan: nodes.With) -> _Block:
        definitions = ", ".join(map(self._definition, plan.definitions))
        recursive = "RECURSIVE " if any(definition.level_limit is not None for definition in plan.definitions) else ""
        return _Block(f"(WITH {recursive}{definitions} {self.select(plan.body)})")

    def _definition(self, definition: nodes.CteDefinition) -> str:
        name = f"cte{definition.id}"
        if is_sorted(definition.child, self._sorted_ctes):
            self._sorted_ctes.add(definition.id)
        if definition.level_limit is None:
            how = "" if definition.is_deterministic else "MATERIALIZED "
            return f"{name} AS {how}({self.select_by_position(definition.child)})"
        anchor, step = (self.select_by_position(operand) for operand in definition.child.children)
        too_deep = fail("RECURSION_LEVEL_LIMIT_EXCEEDED", f"The recursion went past {definition.level_limit} levels.")
        level = f"(SELECT max(level) FROM {name})"
        if definition.level_limit >= 0:
            level = f"CASE WHEN {level} >= {definition.level_limit} THEN {too_deep.text} ELSE {level} END"
        first, later = f"*, 1 AS level FROM ({anchor})", f"*, {level} + 1 FROM ({step})"
        if definition.rows_needed is not None:
            # Each row also carries the number of rows in the levels before its own.
            so_far = f"(SELECT max(earlier) + count(*) FROM {name})"
            first = f"*, 1 AS level, CAST(0 AS BIGINT) AS earlier FROM ({anchor})"
            later = f"*, {level} + 1, {so_far} FROM ({step}) WHERE {so_far} < {definition.rows_needed}"
        return f"{name} AS (SELECT {first} UNION ALL SELECT {later})"


def _stands_alone(plan: Plan) -> bool:
    return plan.is_deterministic and not any(
        isinstance(node, nodes.CteReference) or any(isinstance(part, Variable) for part in node.parts)
        for node in nodes.walk_plan(plan)
    )


def _is_row(plan: Plan) -> bool:
    return isinstance(plan, nodes.Project) and isinstance(plan.child, nodes.OneRow) and not plan.subqueries


def renamed(source: str, columns: Sequence[Column]) -> str:
    return f"{source} AS t{new_id()}({', '.join(map(column_name, columns))})" if columns else source


def _expanded(block: _Block, plan: nodes.Aggregate, keys: list[str]) -> tuple[_Block, list[str]]:
    """Each row once for each grouping set, as in Spark. DuckDB's own GROUPING SETS gives a total for no rows."""
    assert plan.grouping_sets is not None and plan.grouping_id is not None
    bits = [1 << shift for shift in reversed(range(len(keys)))]
    masks = [sum(bit for position, bit in enumerate(bits) if position not in kept) for kept in plan.grouping_sets]
    mask = column_name(plan.grouping_id)
    sets = ", ".join(f"({number}, CAST({value} AS BIGINT))" for number, value in enumerate(masks))
    blanked = ", ".join(
        f"CASE WHEN {mask} & {bit} = 0 THEN {key} END AS {key}" for key, bit in zip(keys, bits, strict=True)
    )
    items = f"* REPLACE ({blanked})" if keys else "*"
    source = f"(SELECT {items} FROM {block.source}, (VALUES {sets}) AS sets(set_number, {mask}))"
    return _Block(source), [*keys, mask, "set_number"]
