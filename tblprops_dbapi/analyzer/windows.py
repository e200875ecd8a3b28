"""Resolves OVER clauses, and moves window functions into a Window node."""

from __future__ import annotations

from collections.abc import Sequence

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.analyzer import checks
from tblprops_dbapi.analyzer.calendar_frames import with_edges
from tblprops_dbapi.analyzer.context import Context, resolve
from tblprops_dbapi.datatypes import DataType, IntervalType
from tblprops_dbapi.functions import casts
from tblprops_dbapi.functions.registry import Function
from tblprops_dbapi.plan.expressions import (
    AggregateCall,
    Alias,
    Expression,
    Kind,
    Literal,
    Mode,
    SortOrder,
    WindowCall,
    alias,
    literal,
    sort_order,
)
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.plan.nodes import Plan, Window
from tblprops_dbapi.plan.walks import columns_in, is_foldable, rewrite
from tblprops_dbapi.sql.ast import children_of
from tblprops_dbapi.sql.ast import expressions as ast
from tblprops_dbapi.window_frames import (
    CURRENT,
    FROM_START,
    PEERS_SO_FAR,
    ROWS_SO_FAR,
    TO_END,
    WHOLE_PARTITION,
    Frame,
    FrameBound,
)


def resolve_sort_item(item: ast.SortItem, context: Context) -> SortOrder:
    return checks.require_orderable(sort_order(resolve(item.expression, context), item.descending, item.nulls_first))


def named_windows(definitions: Sequence[tuple[str, ast.WindowSpec | str]]) -> dict[str, ast.WindowSpec]:
    specs = {name.lower(): spec for name, spec in definitions if isinstance(spec, ast.WindowSpec)}
    for name, other in definitions:
        if isinstance(other, str):
            if other.lower() not in specs:
                raise errors.spark_error(
                    "INVALID_SQL_SYNTAX.UNRESOLVED_WINDOW_REFERENCE", f"There is no window `{other}`."
                )
            specs[name.lower()] = specs[other.lower()]
    return specs


def resolve_window(call: AggregateCall, function: Function, over: ast.WindowSpec | str, context: Context) -> WindowCall:
    spec = context.windows.get(over.lower()) if isinstance(over, str) else over
    if spec is None:
        raise errors.spark_error("MISSING_WINDOW_SPECIFICATION", f"No WINDOW clause defines `{over}`.")
    if call.distinct:
        raise errors.spark_error("DISTINCT_WINDOW_FUNCTION_UNSUPPORTED", "A window function cannot take DISTINCT.")
    partition_by = tuple(resolve(key, context) for key in spec.partition_by)
    for key in partition_by:
        if not types.is_orderable(key.type):
            raise errors.spark_error(
                "EXPRESSION_TYPE_IS_NOT_ORDERABLE", f"A window cannot be partitioned by {key.type}."
            )
    order_by = tuple(resolve_sort_item(item, context) for item in spec.order_by)
    given = None if spec.frame is None else _resolve_frame(spec.frame, order_by, context)
    frame = given or (PEERS_SO_FAR if order_by else WHOLE_PARTITION)
    if function.kind is Kind.WINDOW:
        if not order_by:
            raise errors.spark_error(
                "WINDOW_FUNCTION_FRAME_NOT_ORDERED", f"{call.name} needs an ORDER BY in its window."
            )
        if (own := _own_frame(call)) is not None:
            if given not in (None, own):
                raise errors.spark_error(None, f"{call.name} takes no window frame.")
            frame = own
    is_partial = order_by or (frame.start, frame.end) != (FROM_START, TO_END)
    if is_partial and "only whole partitions" in function.clauses:
        message = f"The window of {call.name} takes neither ORDER BY nor a frame."
        raise errors.spark_error("INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC", message)
    clauses = [f"PARTITION BY {', '.join(map(column_text, partition_by))}"] if partition_by else []
    clauses += [f"ORDER BY {', '.join(map(column_text, order_by))}"] if order_by else []
    clauses.append(f"{frame.unit} BETWEEN {_bound_text(frame.start)} AND {_bound_text(frame.end)}")
    label = f"{column_text(call)} OVER ({' '.join(clauses)})"
    window = WindowCall(call.type, call.nullable, call, partition_by, order_by, frame, label=label)
    return with_edges(window, context.binder)


def _own_frame(call: AggregateCall) -> Frame[Literal] | None:
    """The frame that a window function implies, which shows in its column's name."""
    match call.function.name, call.arguments:
        case "nth_value", _:
            return None
        case "lag" | "lead" as name, (_, Literal(value=int(rows)), *_):
            bound = FrameBound("FOLLOWING", literal(-rows if name == "lag" else rows, types.INT))
            return Frame("ROWS", bound, bound)
        case "cume_dist", _:
            return PEERS_SO_FAR
    return ROWS_SO_FAR


def _bound_text(bound: FrameBound[Literal]) -> str:
    if bound.distance is None:
        return bound.direction if bound == CURRENT else f"UNBOUNDED {bound.direction}"
    return bound.distance.label or f"{column_text(bound.distance)} {bound.direction}"


def _resolve_frame(frame: Frame[ast.Expression], order_by: Sequence[SortOrder], context: Context) -> Frame[Literal]:
    if not all(_is_written_out(bound.distance) for bound in (frame.start, frame.end)):
        raise _invalid_bound()
    distances = [
        None if bound.distance is None else resolve(bound.distance, context) for bound in (frame.start, frame.end)
    ]
    if not all(distance is None or is_foldable(distance) for distance in distances):
        raise _invalid_bound()
    if frame.start == TO_END or frame.end == FROM_START:
        raise errors.datatype_mismatch("SPECIFIED_WINDOW_FRAME_INVALID_BOUND", "A window frame ends before it starts.")
    if frame.unit == "RANGE":
        if not order_by and (frame.start, frame.end) != (FROM_START, TO_END):
            raise errors.datatype_mismatch("RANGE_FRAME_WITHOUT_ORDER", "A RANGE frame needs an ORDER BY.")
        if len(order_by) > 1 and any(distances):
            raise errors.datatype_mismatch(
                "RANGE_FRAME_MULTI_ORDER", "A RANGE frame with an offset takes one sort key."
            )
    key_type = order_by[0].type if frame.unit == "RANGE" and order_by else None
    start, end = (
        FrameBound(
            bound.direction, _resolve_distance(distance, bound.direction, key_type, context) if distance else None
        )
        for bound, distance in zip((frame.start, frame.end), distances, strict=True)
    )
    steps = [
        bound.distance.value
        for bound in (start, end)
        if bound.distance and bound.distance.type is types.CALENDAR_INTERVAL
    ]
    if steps and (min(map(min, steps)) < 0 or (start.direction, end.direction) == ("FOLLOWING", "PRECEDING")):
        raise errors.not_supported("A window frame that goes backwards by a calendar interval")
    if start.distance and end.distance and not steps:
        if start.distance.type != end.distance.type:
            raise errors.datatype_mismatch("SPECIFIED_WINDOW_FRAME_DIFF_TYPES", "A frame's bounds differ in type.")
        if _signed(start) > _signed(end):
            raise errors.datatype_mismatch(
                "SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON", "A window frame ends before it starts."
            )
    return Frame(frame.unit, start, end)


def _is_written_out(node: object) -> bool:
    return not isinstance(node, ast.FunctionCall | ast.Reference | ast.ScalarSubquery) and all(
        map(_is_written_out, children_of(node))
    )


def _invalid_bound() -> errors.DatabaseError:
    message = "A window frame's bound is a constant, with no column, subquery or function call."
    return errors.spark_error("INVALID_SQL_SYNTAX.INVALID_WINDOW_FRAME_BOUND", message)


def _signed(bound: FrameBound[Literal]) -> float:
    assert bound.distance is not None
    return float(bound.distance.value) * (-1 if bound.direction == "PRECEDING" else 1)


def _resolve_distance(distance: Expression, direction: str, key_type: DataType | None, context: Context) -> Literal:
    """`key_type` is that of a RANGE frame's sort key. The result's label is the whole bound's text."""
    binder, text = context.binder, f"{column_text(distance)} {direction}"
    is_interval = isinstance(distance.type, IntervalType) or distance.type is types.CALENDAR_INTERVAL
    takes_own_type = key_type is not None and key_type is not types.DATE and not types.is_timestamp(key_type)
    if (
        key_type is not None
        and takes_own_type
        and not is_interval
        and casts.can_cast(distance.type, key_type, Mode.LEGACY)
    ):
        if distance.type != key_type and direction == "PRECEDING":
            text = f"(- {column_text(distance)}) FOLLOWING"
        distance = binder.cast(distance, key_type)
    if not (is_interval or types.is_numeric(distance.type)) or (key_type is None and distance.type is not types.INT):
        message = f"A frame's bound cannot be {distance.type.sql}."
        raise errors.datatype_mismatch("SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE", message)
    if key_type is not None and not _steps(key_type, distance.type):
        message = f"A RANGE over {key_type.sql} cannot have a bound of {distance.type.sql}."
        raise errors.datatype_mismatch("RANGE_FRAME_INVALID_TYPE", message)
    if (value := binder.evaluate(distance)) is None:
        raise errors.spark_error(None, "A window frame's bound cannot be NULL.")
    return literal(value, distance.type).labelled(text)


def _steps(key: DataType, distance: DataType) -> bool:
    if key is types.DATE:
        return distance is types.INT or types.is_year_month(distance) or distance == IntervalType("day", "day")
    if types.is_timestamp(key):
        return isinstance(distance, IntervalType) or distance is types.CALENDAR_INTERVAL
    if isinstance(key, IntervalType) and isinstance(distance, IntervalType):
        return key.is_year_month == distance.is_year_month
    return key == distance


class Windows:
    """Collects the window functions of one SELECT."""

    def __init__(self) -> None:
        self._items: dict[Expression, Alias] = {}

    def extract(self, expression: Expression) -> Expression:
        """The expression, with a column in place of each window function."""
        return rewrite(expression, self._column_for)

    def _column_for(self, part: Expression) -> Expression | None:
        if not isinstance(part, WindowCall):
            return None
        checks.refuse_outer_values(part.call.children, "a window function's arguments")
        window = part.with_children([self.extract(child) for child in part.children])
        return self._items.setdefault(window, alias(window, f"_we{len(self._items)}")).column

    def over(self, plan: Plan) -> Plan:
        """A window function of another's result goes in a later node."""
        pending = list(self._items.values())
        while pending:
            missing = {item.column for item in pending}
            ready = tuple(item for item in pending if missing.isdisjoint(columns_in(item)))
            plan, pending = Window(plan, ready), [item for item in pending if not missing.isdisjoint(columns_in(item))]
        return plan
