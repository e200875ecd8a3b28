"""Which column a name means."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tblprops_dbapi import errors
from tblprops_dbapi.plan.expressions import Column, Expression
from tblprops_dbapi.plan.nodes import Plan, Project
from tblprops_dbapi.quoting import quote_qualified
from tblprops_dbapi.records import cached_property, record, replace
from tblprops_dbapi.sql.ast import Name


class Entry(NamedTuple):
    """A `hidden` column, such as one side's key in a USING join, answers only when no visible one does."""

    column: Column
    qualifier: Name = ()
    hidden: bool = False

    def is_under(self, qualifier: Name) -> bool:
        if not qualifier:
            return True
        own = self.qualifier[len(self.qualifier) - len(qualifier) :]
        return len(own) == len(qualifier) and all(a.lower() == b.lower() for a, b in zip(own, qualifier, strict=True))


class Match(NamedTuple):
    """What the start of a dotted name means. The rest of it are `fields`."""

    value: Expression
    fields: Name
    qualifier: Name = ()
    # Spark tries some aliases last of all: after bare functions such as `user`, and never from a subquery.
    is_last_resort: bool = False


class Scope:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = tuple(entries)

    @staticmethod
    def of(columns: Iterable[Column], qualifier: Name = ()) -> Scope:
        return Scope(Entry(column, qualifier) for column in columns)

    def __add__(self, other: Scope) -> Scope:
        return Scope(self.entries + other.entries)

    @cached_property
    def visible(self) -> tuple[Column, ...]:
        return tuple(entry.column for entry in self.entries if not entry.hidden)

    @cached_property
    def _by_name(self) -> dict[str, list[Entry]]:
        index: dict[str, list[Entry]] = {}
        for entry in self.entries:
            index.setdefault(entry.column.name.lower(), []).append(entry)
        return index

    def named(self, name: str) -> Sequence[Entry]:
        return self._by_name.get(name.lower(), ())

    def find(self, name: Name) -> Match | None:
        """The longest qualifier wins: `a.b` is table a's column b before it is column a's field b."""
        for hidden in (False, True):
            for split in range(min(len(name) - 1, 3), -1, -1):
                named = self.named(name[split])
                found = [entry for entry in named if entry.hidden == hidden and entry.is_under(name[:split])]
                if not found:
                    continue
                column = found[0].column
                if any(entry.column.id != column.id for entry in found):
                    raise ambiguous_reference(name[: split + 1], found)
                as_typed = column if column.name == name[split] else replace(column, name=name[split])
                return Match(as_typed, name[split + 1 :], found[0].qualifier)
        return None

    def under(self, qualifier: Name) -> list[Entry]:
        """What `qualifier.*` lists: hidden join keys first, as in Spark."""
        if not qualifier:
            return [entry for entry in self.entries if not entry.hidden]
        found = [entry for entry in self.entries if entry.is_under(qualifier)]
        return sorted(found, key=lambda entry: not entry.hidden)

    def over(self, plan: Plan) -> Scope:
        """The same names for the plan's own columns, which an outer join may have made nullable."""
        columns = {column.id: column for column in plan.output}
        return Scope(entry._replace(column=columns[entry.column.id]) for entry in self.entries)


def ambiguous_reference(name: Name, entries: Iterable[Entry]) -> errors.DatabaseError:
    choices = ", ".join(quote_qualified((*entry.qualifier, entry.column.name)) for entry in entries)
    return errors.spark_error("AMBIGUOUS_REFERENCE", f"{quote_qualified(name)} could be any of {choices}.")


@record
class Relation:
    """A plan, with the names of its columns."""

    plan: Plan
    scope: Scope

    @staticmethod
    def of(plan: Plan, qualifier: Name = ()) -> Relation:
        return Relation(plan, Scope.of(plan.output, qualifier))

    @property
    def visible_plan(self) -> Plan:
        """The plan with exactly the columns that `*` lists."""
        return self.plan if self.plan.output == self.scope.visible else Project(self.plan, self.scope.visible)
