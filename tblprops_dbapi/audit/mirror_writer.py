"""Changing a catalog as little as makes it a mirror, so that its history shows only what changed at the source."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from tblprops_dbapi import Connection, errors
from tblprops_dbapi.audit import copies, ledger
from tblprops_dbapi.audit.copies import Copy
from tblprops_dbapi.audit.definitions import Definition
from tblprops_dbapi.audit.inventory import Names, Relation, read_properties
from tblprops_dbapi.audit.keys import is_secret, without_masks
from tblprops_dbapi.audit.sessions import cause_of
from tblprops_dbapi.audit.statements import comment_clause, set_statement, unset_statement
from tblprops_dbapi.property_keys import DDL_TIME
from tblprops_dbapi.quoting import quote_name, string_literal
from tblprops_dbapi.redaction import MASK

# The engine's refusal of one definition, as against a failure of the catalog, which stops the whole mirror.
_REFUSALS = (errors.ProgrammingError, errors.NotSupportedError, errors.DataError, errors.InternalError)
_FORBIDDEN = "42501"


@dataclass(frozen=True, slots=True)
class MirrorReport:
    """By `schema.table`. `stand_ins` and `skipped` give a reason for each, and `masked` the keys of unknown value."""

    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    stand_ins: dict[str, str] = field(default_factory=dict)
    masked: dict[str, list[str]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)


class MirrorWriter:
    """Works inside the transaction of `local`, which the caller commits."""

    def __init__(self, local: Connection, scratch: Connection, report: MirrorReport) -> None:
        self._local, self._scratch, self._report = local, scratch, report
        self._run = local.execute
        self._changes = 0
        # A write takes the lock, so that what is read next stays true.
        self._run("CREATE SCHEMA IF NOT EXISTS default")
        self._existing = ledger.read_locals(local)
        self._ledgers = {schema: ledger.read_ledger(local, schema) for schema in {place[0] for place in self._existing}}
        self._made_from = {
            place: made_from
            for place, found in self._existing.items()
            if (made_from := self._ledgers[place[0]].get(found.identity))
        }

    def drop_departed(self, patterns: Iterable[str], present: Iterable[Relation], unlisted_schemas: set[str]) -> None:
        places = set(map(_place, present))
        for relation in Names(self._existing[place].relation for place in self._made_from).matching_any(patterns):
            is_gone = _place(relation) not in places and relation.schema not in unlisted_schemas
            if is_gone and self._drop(relation, "It is gone from the source"):
                self._report.dropped.append(str(relation))

    def write(self, schemas: Mapping[str, str], definitions: Collection[Definition]) -> None:
        for schema, comment in schemas.items():
            try:
                self._run(f"CREATE SCHEMA IF NOT EXISTS {quote_name(schema)}{comment_clause(comment)}")
            except _REFUSALS as error:
                self._report.skipped[schema] = cause_of(error)
        views = []
        for definition in definitions:
            relation = definition.relation
            if _place(relation) in self._existing and _place(relation) not in self._made_from:
                self._report.skipped[str(relation)] = "Left alone: the catalog has its own table or view of this name."
            elif relation.is_view:
                views.append(copies.with_facts(definition, {}))
            else:
                try:
                    self._write(copies.table_copy(definition, self._scratch))
                except _REFUSALS as error:
                    self._report.skipped[str(relation)] = cause_of(error)
        self._write_views(views)
        self._save_ledgers()

    def _write_views(self, waiting: Sequence[Definition]) -> None:
        """A view may read others, so those that fail are tried again while any succeeds."""
        while waiting:
            failed = [(view, error) for view in waiting if (error := self._try_view(Copy(view)))]
            if len(failed) == len(waiting):
                # Those that lack a table come last: it may be one of the others, whose stand-in will do.
                hopeless = [item for item in failed if item[1].condition != "TABLE_OR_VIEW_NOT_FOUND"] or failed
                for view, error in hopeless:
                    if refusal := self._try_view(copies.view_stand_in(view, error, self._scratch)):
                        self._report.skipped[str(view.relation)] = cause_of(refusal)
                settled = {view.relation for view, _ in hopeless}
                failed = [item for item in failed if item[0].relation not in settled]
            waiting = [view for view, _ in failed]

    def _try_view(self, copy: Copy) -> errors.Error | None:
        try:
            self._write(copy)
        except errors.DatabaseError as error:
            if not isinstance(error, _REFUSALS) and error.sqlstate != _FORBIDDEN:
                raise
            return error
        return None

    def _write(self, copy: Copy) -> None:
        definition, changes_before = copy.definition, self._changes
        relation, place, name = definition.relation, _place(definition.relation), str(definition.relation)
        old = self._existing.get(place)
        if old and old.relation.is_view != relation.is_view:
            if not self._drop(old.relation, "It has become a view"):
                return
            old = None
        if relation.is_view:
            self._define_view(definition)
        else:
            self._define_table(definition, old)
        self._copy_properties(definition)
        if copy.remark:
            self._report.stand_ins[name] = copy.remark
        if masked := [key for key, value in definition.properties.items() if value == MASK]:
            self._report.masked[name] = masked
        if old is None:
            self._report.created.append(name)
        elif self._changes > changes_before:
            self._report.updated.append(name)
        else:
            self._report.unchanged.append(name)

    def _define_view(self, view: Definition) -> None:
        made_from = ledger.digest(copies.view_statement(view._replace(properties={})), view.query_schema, view.settings)
        if self._made_from.get(_place(view.relation)) == made_from:
            return
        is_here = self._run("SHOW SCHEMAS LIKE " + string_literal(view.query_schema)).fetchall()
        # The schema that was current when the view was made may be gone, or not mirrored. No name resolves in it then.
        self._run(f"USE {quote_name(view.query_schema if is_here else 'information_schema')}")
        with ExitStack() as undo:
            undo.callback(self._run, "USE default")
            for key, value in view.settings.items():
                self._run(f"SET {quote_name(key)} = {quote_name(value)}")
                undo.callback(self._run, f"RESET {quote_name(key)}")
            self._change(copies.view_statement(view))
        self._made_from[_place(view.relation)] = made_from

    def _define_table(self, table: Definition, old: ledger.Local | None) -> None:
        relation, place = table.relation, _place(table.relation)
        if old is not None:
            comments = {column.name: column.comment for column in old.columns}
            shared = table._replace(columns=tuple(column for column in table.columns if column.name in comments))
            data = [column for column in table.columns if column.name not in table.partitions]
            added = data[len(shared.columns) - len(table.partitions) :]
            if self._made_from[place] == _shape(shared) and not any(column.name in comments for column in added):
                if added:
                    self._change(f"ALTER TABLE {relation.sql} ADD COLUMNS {copies.columns_text(added)}")
                self._copy_comments(shared, old.comment, comments)
                self._made_from[place] = _shape(table)
                return
            if not self._drop(relation, "Its definition has changed"):
                return
        self._change(f"CREATE TABLE {relation.sql} {copies.table_layout(table)}{comment_clause(table.comment)}")
        self._made_from[place] = _shape(table)

    def _copy_comments(self, table: Definition, comment: str | None, comments: Mapping[str, str | None]) -> None:
        relation = table.relation
        if table.comment is None and comment is not None:
            self._change(unset_statement(relation, ["comment"]))
        elif table.comment is not None and table.comment != comment:
            self._change(set_statement(relation, {"comment": table.comment}))
        for column in table.columns:
            if column.name not in table.partitions and (column.comment or "") != (comments[column.name] or ""):
                clause = comment_clause(column.comment or "")
                self._change(f"ALTER TABLE {relation.sql} ALTER COLUMN {quote_name(column.name)}{clause}")

    def _copy_properties(self, definition: Definition) -> None:
        relation, wanted = definition.relation, definition.properties
        actual = read_properties(self._local, relation)
        changed = without_masks({key: value for key, value in wanted.items() if actual.get(key) != value})
        # A text that is masked only here cannot be compared, and setting it at each mirror would fill the history.
        changed = {key: text for key, text in changed.items() if actual.get(key) != MASK or not is_secret(key, text)}
        if gone := sorted(actual.keys() - wanted.keys() - {DDL_TIME}):
            self._change(unset_statement(relation, gone))
        if not changed or self._accepts(set_statement(relation, changed)):
            return
        if refused := [key for key in changed if not self._accepts(set_statement(relation, {key: changed[key]}))]:
            self._report.skipped[str(relation)] = f"Copied without these properties: {', '.join(refused)}."

    def _accepts(self, statement: str) -> bool:
        try:
            self._change(statement)
        except _REFUSALS:
            return False
        return True

    def _drop(self, relation: Relation, why: str) -> bool:
        """Rows can only be the user's, so a table that has any stays."""
        if not relation.is_view and self._run(f"SELECT 1 FROM {relation.sql} LIMIT 1").fetchall():
            self._report.skipped[str(relation)] = f"{why}, but the copy holds rows. TRUNCATE it, and mirror again."
            return False
        self._change(f"DROP {relation.kind} {relation.sql}")
        del self._made_from[_place(relation)], self._existing[_place(relation)]
        return True

    def _change(self, statement: str) -> None:
        self._run(statement)
        self._changes += 1

    def _save_ledgers(self) -> None:
        if not self._changes:
            return
        now = ledger.read_locals(self._local)
        entries: dict[str, dict[str, str]] = {schema: {} for schema in self._ledgers}
        for place, made_from in self._made_from.items():
            entries.setdefault(place[0], {})[now[place].identity] = made_from
        for schema, record in entries.items():
            if record != self._ledgers.get(schema):
                ledger.write_ledger(self._local, schema, record)


def _place(relation: Relation) -> tuple[str, str]:
    return relation.schema.lower(), relation.name.lower()


def _shape(table: Definition) -> str:
    """A digest of what only making the table again can change."""
    columns = tuple(
        column if column.name in table.partitions else column._replace(comment=None) for column in table.columns
    )
    return ledger.digest(copies.table_layout(table._replace(columns=columns)))
