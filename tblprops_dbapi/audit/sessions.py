"""The connections that an audit works through."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from queue import Empty, SimpleQueue
from statistics import median
from typing import TypeAlias, TypeVar

from tblprops_dbapi import Connection, connect, errors
from tblprops_dbapi.dbapi.targets import is_read_only

T = TypeVar("T")
R = TypeVar("R")
Target: TypeAlias = str | os.PathLike[str] | Connection | Callable[[], Connection]
DEFAULT_CONNECTIONS = 4
# A new session costs Spark as much as many statements do.
_READS_WORTH_A_CONNECTION = 20
# Spark's metastore client serves one connection at a time, and each change of turn costs it about half a quick read.
# So several pay only where reads mostly wait: on a distant server, or for a format that runs a job.
_SLOW_READ_SECONDS = 0.04


class Sessions:
    """`connection` is the first. More are opened on demand, unless the caller lent that one."""

    def __init__(self, connection: Connection, open_more: Callable[[], Connection] | None, limit: int) -> None:
        self.connection = connection
        self._open_more = open_more
        self._limit = limit
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        self._idle.put(connection)

    def map(self, read: Callable[[Connection, T], R], items: Sequence[T]) -> Iterator[R]:
        """`read` of each item, in order. The first few show whether the rest should go over several connections."""
        seconds = []
        for item in items[:_READS_WORTH_A_CONNECTION]:
            started = time.monotonic()
            found = read(self.connection, item)
            seconds.append(time.monotonic() - started)
            yield found
        rest = items[_READS_WORTH_A_CONNECTION:]
        count = min(self._limit, len(rest) // _READS_WORTH_A_CONNECTION)
        if (open_more := self._open_more) is not None and count > 1 and median(seconds) >= _SLOW_READ_SECONDS:
            trial, rest = rest[: count * _READS_WORTH_A_CONNECTION], rest[count * _READS_WORTH_A_CONNECTION :]
            started = time.monotonic()
            yield from self._map_at_once(read, trial, open_more, count)
            # A server that is slow because it is busy only gets slower.
            if time.monotonic() - started < median(seconds) * len(trial):
                yield from self._map_at_once(read, rest, open_more, count)
                return
        yield from (read(self.connection, item) for item in rest)

    def _map_at_once(
        self, read: Callable[[Connection, T], R], items: Sequence[T], open_more: Callable[[], Connection], count: int
    ) -> Iterator[R]:
        from concurrent.futures import ThreadPoolExecutor

        def read_when_idle(item: T) -> R:
            try:
                connection = self._idle.get_nowait()
            except Empty:
                connection = open_more()
            try:
                return read(connection, item)
            finally:
                self._idle.put(connection)

        with ThreadPoolExecutor(count) as threads:
            yield from threads.map(read_when_idle, items)


@contextmanager
def open_sessions(target: Target, limit: int = DEFAULT_CONNECTIONS, *, writes: bool = False) -> Iterator[Sessions]:
    if limit < 1:
        raise errors.InterfaceError(f"The number of connections is at least 1, not {limit}.", None, "08001")
    if isinstance(target, Connection):
        yield Sessions(target, None, 1)
        return
    open_one = target if callable(target) else lambda: connect(target, read_only=is_read_only(target, writes=writes))
    with ExitStack() as opened:

        def open_until_the_end() -> Connection:
            return opened.enter_context(open_one())

        yield Sessions(open_until_the_end(), open_until_the_end, limit)


def attempt(read: Callable[[Connection, T], R], connection: Connection, item: T) -> R | errors.Error:
    """What is read, or the reason that it cannot be. Only a lost connection is raised."""
    try:
        return read(connection, item)
    except errors.Error as error:
        if is_disconnection(error):
            raise
        return error


def is_disconnection(error: errors.Error) -> bool:
    return (error.sqlstate or "").startswith("08")


def cause_of(error: errors.Error) -> str:
    return str(error).partition("\n")[0]
