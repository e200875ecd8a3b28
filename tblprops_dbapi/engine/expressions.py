"""Lowers typed expressions to DuckDB SQL."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.engine.window_frames import ends_at_own_key, frame_clause, with_room_for_offsets
from tblprops_dbapi.functions.cast_lowering import lower_cast
from tblprops_dbapi.functions.fragments import (
    Sql,
    SqlFunction,
    apply,
    case,
    constant,
    infix,
    joined,
    lambda_,
    sql,
    struct_field,
)
from tblprops_dbapi.functions.ordering import order_key
from tblprops_dbapi.functions.registry import Function
from tblprops_dbapi.functions.rows import Rows, SortKey
from tblprops_dbapi.functions.temporal.casts import moment_from_constant
from tblprops_dbapi.plan import expressions as typed
from tblprops_dbapi.plan.expressions import Column, Expression, Kind
from tblprops_dbapi.plan.nodes import LocalRelation
from tblprops_dbapi.plan.optimizer.terms import can_raise, non_null_columns
from tblprops_dbapi.plan.walks import conjuncts, is_call
from tblprops_dbapi.records import replace
from tblprops_dbapi.window_frames import FrameBound

# DuckDB's optimizer compares each term of a condition with every other, so more than this are hidden from it.
_MOST_OPEN_TERMS = 200
_SEARCHED_DEPTH = 50
# Past this many constants, IN's list goes to DuckDB faster as a table than as text.
_LONGEST_IN_LIST = 1000
_LONGEST_COPIES = 100_000


def column_name(column: Column) -> str:
    return f"c{column.id}"


class ExpressionLowering:
    """`select` lowers a subquery to a SELECT of its columns, in order."""

    def __init__(self, select: Callable[[typed.Subquery], str]) -> None:
        self._select = select
        self._variables: dict[int, Sql] = {}
        self._depth = 0

    def __call__(self, expression: Expression) -> Sql:
        if isinstance(expression, Column):
            return Sql(column_name(expression)).typed(expression.type, expression.nullable)
        if isinstance(expression, typed.Literal):
            return constant(expression.value, expression.type)
        if isinstance(expression, typed.Lambda):
            return self._lambda(expression)
        self._depth += 1
        lowered = self._lower(expression)
        self._depth -= 1
        # DuckDB's search for common subexpressions takes the cube of their depth, but it does not enter a lambda.
        if self._depth == _SEARCHED_DEPTH and isinstance(expression, typed.Call) and not lowered.outside_lambda:
            lowered = apply("invoke", lambda_(lambda _: lowered), 0)
        is_literal = lowered.literal is not None and lowered.type == expression.type
        return lowered if is_literal else lowered.typed(expression.type, expression.nullable)

    def condition(self, expression: Expression) -> str:
        """A WHERE or ON clause, as separate terms that DuckDB can push down and join on."""
        terms = [self._term(term) for term in _without_implied(conjuncts(expression))]
        if others := terms[_MOST_OPEN_TERMS:]:
            failures = " ".join(f"WHEN {term} IS NOT TRUE THEN false" for term in others)
            terms[_MOST_OPEN_TERMS:] = [f"CASE {failures} ELSE true END"]
        return " AND ".join(terms)

    def _term(self, term: Expression) -> str:
        if is_call(term, "or") and len(term.children) > _MOST_OPEN_TERMS:
            return case(((self(branch), Sql("true")) for branch in term.children), Sql("false")).text
        return self(_as_join(term)).text

    def sort_key(self, order: typed.SortOrder) -> SortKey:
        return SortKey(order_key(self(order.child)), order.descending, order.nulls_first)

    def subquery_text(self, subquery: typed.Subquery) -> str:
        for parameter, argument in zip(subquery.parameters, subquery.arguments, strict=True):
            self._variables[parameter.id] = self(argument)
        return self._select(subquery)

    def _lower(self, expression: Expression) -> Sql:
        match expression:
            case typed.Variable():
                return self._variables[expression.id]
            case typed.AggregateCall():
                return self._aggregate(expression, None)
            case typed.Call():
                return self._call(expression, *map(self, expression.arguments))
            case typed.Cast():
                cast = moment_from_constant if expression.reads_words else lower_cast
                return cast(self(expression.child), expression.type, expression.mode, expression.settings)
            case typed.GetField(over_array=True):
                pick = lambda_(lambda item: struct_field(item, expression.position))
                return apply("list_transform", self(expression.child), pick)
            case typed.GetField():
                return struct_field(self(expression.child), expression.position)
            case typed.WindowCall():
                return self._window(expression)
            case typed.Subquery():
                return self._subquery(expression)
        assert isinstance(expression, typed.Alias)
        return self(expression.child)

    def _call(self, call: typed.Call, *arguments: Sql | Rows) -> Sql:
        function = call.function
        assert isinstance(function, Function)
        lowered: Sql = function.implementation(*((call, *arguments) if function.wants_call else arguments))
        _refuse_long_copies(lowered, arguments)
        if function.deterministic:
            return lowered
        return Sql(lowered.text, volatile=True, outside_lambda=lowered.outside_lambda)

    def _lambda(self, function: typed.Lambda) -> SqlFunction:
        def body(arguments: tuple[Sql, ...]) -> Sql:
            # A lambda that the optimizer has moved into another may reuse that one's ids.
            outside = self._variables
            ids = (parameter.id for parameter in function.parameters)
            self._variables = outside | dict(zip(ids, arguments, strict=False))
            lowered = self(function.child)
            self._variables = outside
            return lowered

        return SqlFunction(body, len(function.parameters), function.type, function.nullable)

    def _aggregate(self, call: typed.AggregateCall, over: Sql | None) -> Sql:
        condition = None if call.filter is None else self(call.filter)
        arguments = [self(argument) for argument in call.arguments]
        if condition is not None:
            # DuckDB evaluates the arguments on the rows that FILTER drops too, where they may raise.
            arguments = [
                value
                if isinstance(argument, Column | typed.Literal)
                else sql("CASE WHEN {keep} THEN {value} END", keep=condition, value=value).typed(value.type)
                for argument, value in zip(call.arguments, arguments, strict=True)
            ]
        rows = Rows(call.distinct, condition, tuple(map(self.sort_key, call.order)), over)
        return self._call(call, rows, *arguments)

    def _window(self, window: typed.WindowCall) -> Sql:
        value = self._aggregate(window.call, self._over(window))
        if window.frame.unit == "RANGE" and window.frame.end.distance:
            (order,) = window.order_by
            if is_lost := ends_at_own_key(window.frame, self(order.child), descending=order.descending):
                to_peers = replace(window, frame=window.frame._replace(end=FrameBound("CURRENT ROW")))
                return case([(is_lost, self._window(to_peers))], value)
        return value

    def _over(self, window: typed.WindowCall) -> Sql:
        clauses = []
        if window.partition_by:
            clauses.append(joined((Sql("PARTITION BY"), joined(map(self, window.partition_by))), " "))
        frame, range_key = window.frame, None
        keys = [self.sort_key(order) for order in window.order_by]
        if frame.unit == "RANGE" and (frame.start.distance or frame.end.distance):
            range_key = keys[0].value
            keys = [SortKey(with_room_for_offsets(range_key), keys[0].descending, keys[0].nulls_first)]
        if keys:
            clauses.append(joined((Sql("ORDER BY"), joined(key.sql for key in keys)), " "))
        if window.call.function.kind is Kind.AGGREGATE or window.call.function.name == "nth_value":
            clauses.append(frame_clause(frame, range_key, [self(edge) for edge in window.edges]))
        return joined((Sql("("), joined(clauses, " "), Sql(")")), "")

    def _subquery(self, subquery: typed.Subquery) -> Sql:
        text = self.subquery_text(subquery)
        query = Sql(f"({text})", volatile=not subquery.plan.is_deterministic, outside_lambda=True)
        if subquery.kind == "scalar":
            return query
        if subquery.kind == "exists":
            return sql("EXISTS {query}", query=query)
        found = self._membership(subquery, query)
        if subquery.unknown is None or not subquery.nullable:
            return found
        return apply("coalesce", found, constant(subquery.unknown, types.BOOLEAN))

    def _membership(self, subquery: typed.Subquery, query: Sql) -> Sql:
        values = [self(value) for value in subquery.values]
        if len(values) == 1:
            return sql("{value} IN {query}", value=values[0], query=query)
        # DuckDB's own IN does not compare several correlated columns.
        pairs = zip(values, subquery.plan.output, strict=True)
        equal = infix("AND", (infix("=", (value, Sql(column_name(column)))) for value, column in pairs))
        found = sql("EXISTS (SELECT 1 FROM {query} WHERE {equal})", query=query, equal=equal)
        if not subquery.nullable:
            return found
        unknown = sql("EXISTS (SELECT 1 FROM {query} WHERE {equal} IS NULL)", query=query, equal=equal)
        return sql("CASE WHEN {found} THEN true WHEN {unknown} THEN NULL ELSE false END", found=found, unknown=unknown)


def _refuse_long_copies(lowered: Sql, arguments: Sequence[Sql | Rows]) -> None:
    """An aggregate may need its argument twice, and a subquery there may hold another, which doubles at each level."""
    if len(lowered.text) > _LONGEST_COPIES:
        subqueries = [each.text for each in arguments if isinstance(each, Sql) and each.outside_lambda]
        if any(len(text) > _LONGEST_COPIES // 2 and lowered.text.count(text) > 1 for text in subqueries):
            raise errors.limit_exceeded(
                "The size of the copies that nested aggregates make of a subquery", _LONGEST_COPIES
            )


def _without_implied(terms: list[Expression]) -> list[Expression]:
    """`a > 1` needs no `a IS NOT NULL` beside it, unless that keeps rows from a term that may raise."""
    others = [term for term in terms if not is_call(term, "isnotnull")]
    if len(others) == len(terms) or any(map(can_raise, terms)):
        return terms
    implied = set[Expression]().union(*map(non_null_columns, others))
    return [term for term in terms if not (is_call(term, "isnotnull") and term.children[0] in implied)]


def _as_join(term: Expression) -> Expression:
    """A filter drops unknown as it drops false, and a bare IN or NOT IN is one that DuckDB turns into a join."""
    inner = term.children[0] if is_call(term, "not") else term
    if isinstance(inner, typed.Subquery) and inner.unknown is (inner is not term):
        bare = replace(inner, unknown=None)
    elif is_call(inner, "in") and len(inner.children) > _LONGEST_IN_LIST:
        value, *items = inner.children
        if len(rows := tuple((item,) for item in items if isinstance(item, typed.Literal))) < len(items):
            return term
        table = LocalRelation((Column(value.type, True, "item"),), rows)
        bare = typed.Subquery(types.BOOLEAN, inner.nullable, "in", table, values=(value,), unknown=None)
    else:
        return term
    return bare if inner is term else term.with_children([bare])
