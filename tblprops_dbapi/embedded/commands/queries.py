"""Running a query."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeVar

from tblprops_dbapi.embedded.commands import command
from tblprops_dbapi.embedded.planning import Prepared, fields_of, plan_query
from tblprops_dbapi.engine.few_rows import fetch_few_rows
from tblprops_dbapi.result import BatchResult, Result
from tblprops_dbapi.sql.ast import queries as ast

if TYPE_CHECKING:
    from tblprops_dbapi.embedded.session import Session

T = TypeVar("T")


@command(ast.Query)
def run_query(query: ast.Query, session: Session) -> Result:
    plan, prepared = plan_query(session, query)
    columns, statement, zone = fields_of(plan), prepared.statement, session.settings.zone
    try:
        rows = fetch_few_rows(session.engine, statement, columns, zone)
    except BaseException:
        prepared.close()
        raise
    if rows is not None:
        prepared.close()
        return Result(columns, iter(rows), zone=zone, messages=prepared.messages)
    batches = _released(session.engine.stream(statement), prepared)
    return BatchResult(columns, _read_ahead(batches), zone=zone, release=batches.close, messages=prepared.messages)


def _released(batches: Generator[T, None, None], prepared: Prepared) -> Generator[T, None, None]:
    with closing(prepared):
        yield from batches


def _read_ahead(batches: Iterator[T]) -> Iterator[T]:
    """Makes `execute` itself raise for a small result, and frees its files at once."""
    return chain(list(islice(batches, 2)), batches)
