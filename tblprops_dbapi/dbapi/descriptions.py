"""Reading what DESCRIBE prints. Its rows are the one form that every Spark version and catalog has."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

_COLUMN_HEADINGS = ("# col_name", "data_type")
_DETAILS = ("# Detailed Table Information", "# Detailed View Information")


class Description(NamedTuple):
    """`columns` has each column's name, type text and comment, and `facts` such labels as `Provider`."""

    columns: list[Sequence[Any]]
    partitioning: list[str]
    defaults: dict[str, str]
    facts: dict[str, str]


def read_description(rows: Iterable[Sequence[Any]]) -> Description:
    """The rows of DESCRIBE EXTENDED. A column may be named like a heading, but only a column has a type."""
    section: list[Sequence[Any]] = []
    sections = {"columns": section}
    for label, value, remark in rows:
        if not value and label.startswith("# "):
            section = sections[label] = []
        elif label and (label, value) != _COLUMN_HEADINGS:
            section.append((label, value, remark))
    return Description(
        sections["columns"],
        [name for name, _, _ in sections.get("# Partition Information", ())],
        {name: default for name, _, default in sections.get("# Column Default Values", ())},
        {label: value for heading in _DETAILS for label, value, _ in sections.get(heading, ())},
    )
