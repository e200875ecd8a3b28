"""Rows as a table, CSV, JSON or Markdown. In each, a value stays text: nothing in it is run, styled or computed."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat, zip_longest

from tblprops_dbapi.cli.console import inert
from tblprops_dbapi.cli.texts import Column, around_members, inert_texts
from tblprops_dbapi.datatypes import STRING, is_numeric

# One row or more, as a list of their columns.
Page = list[Column]

_ROWS_UNDER_A_HEADING = 1000
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_NEED_QUOTES = frozenset('",;\t\n')
# An underscore inside a word is no markup.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$@]|:(?=\S)|(?<=www)\.|(?<![^\W_])_|_(?![^\W_])")


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=_WRITERS, help="by default, table on a terminal and csv elsewhere")


def write_pages(format_name: str | None, names: Sequence[str], pages: Iterable[Page]) -> int:
    """Returns the number of rows."""
    count = 0

    def counted() -> Iterator[Page]:
        nonlocal count
        for page in pages:
            count += len(page[0].cells)
            yield page

    rest = counted()
    # A query that fails at once prints no heading.
    first = list(islice(rest, 1))
    _WRITERS[format_name or ("table" if sys.stdout.isatty() else "csv")](names, chain(first, rest))
    return count


def _joined(columns: Sequence[Sequence[str]], around: Sequence[str]) -> str:
    """Row after row, with one of `around` before each cell, and the last of them after the row."""
    row = [part for piece in around for part in (piece, "")][:-1]
    parts = row * len(columns[0])
    for position, column in enumerate(columns):
        parts[2 * position + 1 :: len(row)] = column
    return "".join(parts)


def _print_lines(columns: Sequence[Sequence[str]], start: str, separator: str, end: str) -> None:
    sys.stdout.write(_joined(columns, [start, *[separator] * (len(columns) - 1), end + "\n"]))


def _write_table(names: Sequence[str], pages: Iterator[Page]) -> None:
    sections = _sections(pages)
    for page in chain([next(sections, [Column(STRING, ())] * len(names))], sections):
        cells = [[inert(name), *inert_texts(column.texts(), "\n")] for name, column in zip(names, page, strict=True)]
        columns = list(map(_padded, _one_line_a_cell(cells), page))
        rule = f"+-{'-+-'.join('-' * _width(column[0]) for column in columns)}-+"
        print(rule)
        _print_lines([column[:1] for column in columns], "| ", " | ", " |")
        print(rule)
        if page[0].cells:
            _print_lines([column[1:] for column in columns], "| ", " | ", " |")
            print(rule)


def _sections(pages: Iterator[Page]) -> Iterator[Page]:
    """The same rows, in pages of one length."""
    left: Page = []
    for page in pages:
        if left:
            page = [Column(new.type, [*old.cells, *new.cells]) for old, new in zip(left, page, strict=True)]
        for start in range(0, len(page[0].cells), _ROWS_UNDER_A_HEADING):
            left = [Column(column.type, column.cells[start : start + _ROWS_UNDER_A_HEADING]) for column in page]
            if len(left[0].cells) == _ROWS_UNDER_A_HEADING:
                yield left
                left = []
    if left:
        yield left


def _one_line_a_cell(columns: list[list[str]]) -> Iterable[Sequence[str]]:
    """A row with line breaks in it becomes several rows."""
    if not any("\n" in "".join(column) for column in columns):
        return columns
    rows = zip(*columns, strict=True)
    lines = (line for row in rows for line in zip_longest(*(cell.split("\n") for cell in row), fillvalue=""))
    return zip(*lines, strict=True)


def _padded(cells: Sequence[str], column: Column) -> list[str]:
    pad = str.rjust if is_numeric(column.type) and any(column.cells) else str.ljust
    if "".join(cells).isascii():
        return list(map(pad, cells, repeat(max(map(len, cells)))))
    widths = list(map(_width, cells))
    widest = max(widths)
    return [pad(cell, len(cell) + widest - width) for cell, width in zip(cells, widths, strict=True)]


def _width(text: str) -> int:
    """The columns of a terminal that the text takes."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return int(wcswidth(text))


def _write_csv(names: Sequence[str], pages: Iterator[Page]) -> None:
    for page in chain([[Column(STRING, [name]) for name in names]], pages):
        _print_lines(list(map(_csv_fields, page)), "", ",", "")


def _csv_fields(column: Column) -> Sequence[str]:
    """NULL is an empty field and the empty string is quoted, which the csv module can do only from Python 3.12."""
    fields = column.texts(null="")
    whole = "".join(fields)
    if is_numeric(column.type) and "-Infinity" not in whole:
        return fields
    if any(start.isspace() or _FORMULA.match(start) for start in {field[:1] for field in fields}):
        fields = ["'" + field if _FORMULA.match(field) and not _NUMBER.fullmatch(field) else field for field in fields]
    fields = inert_texts(fields, keep="\t\n")
    if not any(map(whole.__contains__, _NEED_QUOTES)) and "" not in column.cells:
        return fields
    return [
        field if cell is None or (field and _NEED_QUOTES.isdisjoint(field)) else '"' + field.replace('"', '""') + '"'
        for field, cell in zip(fields, column.cells, strict=True)
    ]


def _write_json(names: Sequence[str], pages: Iterator[Page]) -> None:
    keys: list[str] = []
    for name in names:
        while name in keys:
            name += "_"
        keys.append(name)
    opening, *rest = map(inert, around_members(keys))
    separator = "["
    for page in pages:
        columns = [inert_texts(column.json_texts()) for column in page]
        sys.stdout.write(separator + _joined(columns, [",\n" + opening, *rest])[1:])
        separator = ","
    print("[]" if separator == "[" else "\n]")


def _write_markdown(names: Sequence[str], pages: Iterator[Page]) -> None:
    for page in chain([[Column(STRING, [name, "---"]) for name in names]], pages):
        _print_lines(list(map(_markdown_cells, page)), "| ", " | ", " |")


def _markdown_cells(column: Column) -> Sequence[str]:
    if is_numeric(column.type):
        return column.texts()
    return _MARKUP.sub(lambda found: "\\" + found[0], "\n".join(inert_texts(column.texts()))).split("\n")


_WRITERS: dict[str, Callable[[Sequence[str], Iterator[Page]], None]] = {
    "table": _write_table,
    "csv": _write_csv,
    "json": _write_json,
    "markdown": _write_markdown,
}
