"""Copies in DuckDB's memory of small segments that are read often, and cost more to open than to read."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, proxy

from tblprops_dbapi.engine.lowering import Lowering
from tblprops_dbapi.engine.statement import Statement
from tblprops_dbapi.plan.expressions import new_id

if TYPE_CHECKING:
    from tblprops_dbapi.engine.engine import Engine

SMALL_BYTES = 256 << 10
SMALL_ROWS = 20_000
_READS_BEFORE_COPYING = 4
_MOST_COPIES = 32
_MOST_COUNTS = 1000
_copies: WeakKeyDictionary[Engine, Copies] = WeakKeyDictionary()


def copies_in(engine: Engine) -> Copies:
    return _copies.get(engine) or _copies.setdefault(engine, Copies(engine))


class Copies:
    """A key stands for rows that never change."""

    def __init__(self, engine: Engine) -> None:
        self._engine: Engine = proxy(engine)
        self._reads: dict[Hashable, int] = {}
        self._names: dict[Hashable, str] = {}

    def find(self, key: Hashable, source: Callable[[Lowering], str]) -> str | None:
        """The name of the rows' copy, once they have earned one."""
        if (name := self._names.pop(key, None)) is None:
            self._reads[key] = reads = self._reads.get(key, 0) + 1
            if reads <= _READS_BEFORE_COPYING or len(self._names) > _MOST_COPIES:
                return None
            name, lowering = f"copy{new_id()}", Lowering(None)
            self._engine.fetch(
                Statement(f"CREATE TABLE {name} AS FROM {source(lowering)}", lowering.tables, input_rows=0)
            )
            del self._reads[key]
        self._names[key] = name
        return name

    def trim(self) -> None:
        """Between statements, make room by dropping the copy that has gone unused longest."""
        if len(self._reads) > _MOST_COUNTS:
            self._reads.clear()
        if len(self._names) > _MOST_COPIES:
            self._engine.fetch(Statement(f"DROP TABLE {self._names.pop(next(iter(self._names)))}", input_rows=0))
