"""A window's frame. Its distances are expressions in the syntax tree, and constants in a plan."""

from __future__ import annotations

from typing import Any, Generic, NamedTuple, TypeVar

Distance = TypeVar("Distance")


class FrameBound(NamedTuple, Generic[Distance]):
    """`direction` is PRECEDING, FOLLOWING or CURRENT ROW. With no `distance`, the first two are UNBOUNDED."""

    direction: str
    distance: Distance | None = None


class Frame(NamedTuple, Generic[Distance]):
    """`unit` is ROWS or RANGE."""

    unit: str
    start: FrameBound[Distance]
    end: FrameBound[Distance]


FROM_START, CURRENT, TO_END = map(FrameBound[Any], ("PRECEDING", "CURRENT ROW", "FOLLOWING"))
WHOLE_PARTITION = Frame("ROWS", FROM_START, TO_END)
ROWS_SO_FAR = Frame("ROWS", FROM_START, CURRENT)
PEERS_SO_FAR = Frame("RANGE", FROM_START, CURRENT)
