"""Running statements and printing what they give."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat

from tblprops_dbapi import Cursor, errors
from tblprops_dbapi.cli.console import report
from tblprops_dbapi.cli.output import Page, write_pages
from tblprops_dbapi.cli.texts import column_of
from tblprops_dbapi.datatypes import Field, is_nested
from tblprops_dbapi.sql.lexer import statement_spans

# A short result is printed from its rows, since PyArrow takes longer than that to import.
_FEW_ROWS = 1000
_PAGE_ROWS = 8192


def run_statement(cursor: Cursor, statement: str, format_name: str | None) -> int:
    """Returns the number of rows printed or written, or -1."""
    cursor.execute(statement)
    if fields := cursor.columns:
        count = write_pages(format_name, [field.name for field in fields], _pages(cursor, fields))
    else:
        count = cursor.rowcount
    for _, warning in cursor.messages:
        report(f"warning: {warning}")
    return count


def _pages(cursor: Cursor, fields: Sequence[Field]) -> Iterator[Page]:
    """Some rows at a time, so that a long result starts at once and needs little memory."""
    if not any(is_nested(field.type) for field in fields):
        if rows := cursor.fetchmany(_FEW_ROWS):
            yield list(map(column_of, (field.type for field in fields), zip(*rows, strict=True)))
        if len(rows) < _FEW_ROWS:
            return
    from tblprops_dbapi.cli.arrow_columns import arrow_column

    while table := cursor.fetch_arrow_batch():
        for batch in filter(len, table.to_batches(_PAGE_ROWS)):
            yield list(map(arrow_column, fields, batch.columns, repeat(cursor.zone)))


def split_script(script: str, name: str | None) -> list[tuple[int, str]]:
    """Each statement with the line that it starts on."""
    statements, line, position = [], 1, 0
    with _placing_errors(name, line):
        for start, end in statement_spans(script):
            line, position = line + script.count("\n", position, start), start
            statements.append((line, script[start:end]))
    return statements


def run_script(cursor: Cursor, statements: list[tuple[int, str]], name: str | None, format_name: str | None) -> None:
    """Stops at the first error."""
    for line, statement in statements:
        with _placing_errors(name, line):
            run_statement(cursor, statement, format_name)


@contextmanager
def _placing_errors(name: str | None, first_line: int) -> Iterator[None]:
    """An error counts lines from the start of its statement. In a file, they are counted from the file's."""
    try:
        yield
    except errors.Error as error:
        if name is None:
            raise
        line = first_line + (error.line or 1) - 1
        text = str(error).replace(f"\nLine {error.line}, column", f"\nLine {line}, column")
        raise type(error)(f"{name}, line {line}: {text}", None, error.sqlstate) from error
