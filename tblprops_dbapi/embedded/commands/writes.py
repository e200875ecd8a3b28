"""INSERT in all its forms, and the rows of CREATE TABLE AS."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tblprops_dbapi import errors
from tblprops_dbapi.analyzer.assignment import assign
from tblprops_dbapi.binding import Parameters
from tblprops_dbapi.catalog.model import Table
from tblprops_dbapi.datatypes import without_lengths
from tblprops_dbapi.embedded.commands import command
from tblprops_dbapi.embedded.insertion import Target, Write, plan_directory, plan_insert, projected, with_text_keys
from tblprops_dbapi.embedded.planning import new_analyzer
from tblprops_dbapi.embedded.writing import writing
from tblprops_dbapi.functions.padding import padded_to
from tblprops_dbapi.plan.expressions import Expression
from tblprops_dbapi.plan.nodes import Plan
from tblprops_dbapi.result import Result
from tblprops_dbapi.sql.ast import Statement, expressions, queries
from tblprops_dbapi.sql.ast.writes import Insert, InsertDirectory, MultiInsert
from tblprops_dbapi.sql.lexer import MARKER, read_tokens

if TYPE_CHECKING:
    from tblprops_dbapi.analyzer.context import Analyzer
    from tblprops_dbapi.embedded.session import Session


@command(Insert)
@command(InsertDirectory)
@command(MultiInsert)
def insert(statement: Insert | InsertDirectory | MultiInsert, session: Session) -> Result:
    parts = statement.inserts if isinstance(statement, MultiInsert) else (statement,)
    with writing(session) as writer:
        writer.run([plan_write(session, part) for part in parts])
    return writer.result


def plan_write(session: Session, statement: Insert | InsertDirectory) -> Write:
    if isinstance(statement, InsertDirectory):
        return plan_directory(session, statement)
    return plan_insert(session, statement)


def fill_new_table(
    session: Session, table: Table, plan: Plan, analyzer: Analyzer, create: Callable[[], int | None]
) -> Result:
    """Store the plan's rows, which are in the order of `table`, and commit them together with what `create` does."""
    binder, values = analyzer.binder, []
    for value, column in zip(plan.output, table.columns, strict=True):
        # A UNION has its first operand's lengths, and Spark stores the longer values of the others too.
        stored = assign(binder, value, replace(column, type=without_lengths(column.type)))
        values.append(stored if value.declared is None else padded_to(stored, column.type, binder))
    write = Write(table, projected(plan, with_text_keys(binder, table, values)))
    if table.location is not None and os.path.isdir(table.location) and os.listdir(table.location):
        raise errors.spark_error(None, f"CREATE TABLE AS needs an empty folder, and {table.location} is not.")
    with writing(session) as writer:
        staged = writer.stage(write)
        with session.catalog.write():
            if (table_id := create()) is not None:
                writer.commit(write._replace(table=replace(table, id=table_id)), staged)
    return writer.result


def insert_many(
    session: Session, parse: Callable[[Parameters], Statement], parameter_sets: Sequence[Parameters]
) -> Result | None:
    """One write for all the sets, or None if the statement is more than one row of markers and constants."""
    from tblprops_dbapi.embedded.bulk_rows import write_of_sets

    first: Any = parameter_sets[0]
    statement = parse(first)
    if not isinstance(statement, Insert) or (cells := _bare_cells(session, statement)) is None:
        return None
    keys = [getattr(cell, "marker", None) for cell in cells]
    needed = {key for key in keys if key is not None}
    sets: Any = parameter_sets
    is_uniform = set(map(type, sets)) == {tuple} and set(map(len, sets)) == {len(needed)}
    for parameters in () if is_uniform else sets:
        if not (needed <= parameters.keys() if isinstance(parameters, Mapping) else len(parameters) == len(needed)):
            parse(parameters)
        if isinstance(parameters, Mapping) != isinstance(first, Mapping):
            return None
    with writing(session) as writer:
        target, analyzer = Target(session, statement), new_analyzer(session)
        if len(cells) != len(target.listed):
            return None
        columns: list[Expression | list[object]] = []
        for position, (cell, key) in enumerate(zip(cells, keys, strict=True)):
            if key is not None:
                columns.append([parameters[key] for parameters in sets])
            else:
                is_default = isinstance(cell, expressions.Reference)
                columns.append(target.default_at(position) if is_default else analyzer.constant(cell))
        writer.run([write_of_sets(target, analyzer.binder, columns, len(sets))])
    return writer.result


def _bare_cells(session: Session, statement: Insert) -> Sequence[expressions.Expression] | None:
    """The cells of a plain append of one row, if each is a literal or DEFAULT and no marker is anywhere else."""
    query = statement.query
    if statement.overwrite or statement.by_name or not isinstance(query, queries.Values) or len(query.rows) > 1:
        return None
    cells = query.rows[0].items if isinstance(query.rows[0], expressions.Row) else query.rows
    for cell in cells:
        is_default = isinstance(cell, expressions.Reference) and ".".join(cell.name).upper() == "DEFAULT"
        if not is_default and not isinstance(cell, expressions.Literal | expressions.TypedLiteral):
            return None
    markers = sum(token.kind == MARKER or token.key == ":" for token in read_tokens(session.statement_text))
    return cells if markers == sum(getattr(cell, "marker", None) is not None for cell in cells) else None
