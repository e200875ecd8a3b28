"""`GROUP BY session_window(time, gap)`: rows whose times are no more than the gap apart share a window."""

from __future__ import annotations

from collections.abc import Sequence

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.analyzer import checks
from tblprops_dbapi.analyzer.context import Context, resolve
from tblprops_dbapi.analyzer.expressions import named_struct
from tblprops_dbapi.analyzer.scopes import Entry, Scope
from tblprops_dbapi.analyzer.time_windows import SESSION_COLUMN
from tblprops_dbapi.analyzer.windows import Windows
from tblprops_dbapi.functions.binder import wrong_argument_count
from tblprops_dbapi.functions.signatures import ANY_TIMESTAMP
from tblprops_dbapi.plan.expressions import (
    AggregateCall,
    Column,
    Expression,
    Literal,
    WindowCall,
    alias_as,
    literal,
    sort_order,
)
from tblprops_dbapi.plan.nodes import Filter, Plan, Project
from tblprops_dbapi.plan.walks import columns_in, is_deterministic
from tblprops_dbapi.sql.ast.expressions import FunctionCall
from tblprops_dbapi.window_frames import PEERS_SO_FAR, WHOLE_PARTITION, Frame, FrameBound

_EARLIER_ROWS = Frame[Literal]("ROWS", FrameBound("PRECEDING"), FrameBound("PRECEDING", literal(1, types.INT)))


class Sessions:
    """The column of a SELECT's session window. It can be computed only once the other grouping keys are known."""

    def __init__(self, call: FunctionCall, context: Context) -> None:
        if len(call.arguments) != 2:
            raise wrong_argument_count("session_window", "2", len(call.arguments))
        binder = self._binder = context.binder
        moment, gap = (checks.require_per_row(resolve(node, context), "GROUP BY") for node in call.arguments)
        if gap.type not in (types.STRING, types.CALENDAR_INTERVAL):
            raise errors.spark_error(None, f"The gap of session_window is text such as '5 minutes', not {gap.type}.")
        self._start = binder.coerce(moment, ANY_TIMESTAMP, "session_window", 0)
        self._end = binder.call("+", self._start, binder.cast(gap, types.CALENDAR_INTERVAL))
        bounds = tuple(types.Field(name, self._start.type) for name in ("start", "end"))
        self._column = Column(types.StructType(bounds), False, SESSION_COLUMN[1])
        self.scope = Scope([Entry(self._column, SESSION_COLUMN[:1], hidden=True)])

    def over(self, plan: Plan, group_keys: Sequence[Expression]) -> Plan:
        """The rows that fall in a session, each with the window of its own."""
        call, start, end = self._binder.call, self._start, self._end
        keys = tuple(key for key in group_keys if self._column not in columns_in(key))
        if len(keys) != len(group_keys) - 1 or not all(map(is_deterministic, (end, *keys))):
            raise errors.not_supported("Grouping by session_window beside a random value or a part of the window")

        def latest(value: Expression, partition: tuple[Expression, ...], frame: Frame[Literal]) -> Expression:
            highest = call("max", value)
            assert isinstance(highest, AggregateCall)
            order = () if frame is WHOLE_PARTITION else (sort_order(start),)
            return WindowCall(value.type, True, highest, partition, order, frame)

        continues = call("<=", start, latest(end, keys, _EARLIER_ROWS))
        first = latest(call("if", continues, literal(None, start.type), start), keys, PEERS_SO_FAR)
        last = latest(end, (*keys, first), WHOLE_PARTITION)
        windows = Windows()
        session = windows.extract(named_struct((("start", first), ("end", last)), self._binder))
        rows = windows.over(Filter(plan, call(">", end, start)))
        return Project(rows, (*plan.output, alias_as(session, self._column)))
