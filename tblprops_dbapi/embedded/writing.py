"""Carries out writes: the rows are stored first, with no lock held, and then committed in one short step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

import pyarrow

from tblprops_dbapi import errors
from tblprops_dbapi.catalog.files import Segment
from tblprops_dbapi.catalog.model import Table
from tblprops_dbapi.embedded.changes import advance, current_table
from tblprops_dbapi.embedded.insertion import Write
from tblprops_dbapi.embedded.partition_specs import data_of, name_of
from tblprops_dbapi.embedded.planning import prepare
from tblprops_dbapi.embedded.segments import SegmentWriter, is_crowded, merge_small_segments
from tblprops_dbapi.engine.statement import Statement
from tblprops_dbapi.engine.values import to_array
from tblprops_dbapi.partition_names import Values
from tblprops_dbapi.plan.nodes import ArrowRelation, LocalRelation, Plan, Range, Scan, walk_plan
from tblprops_dbapi.result import Result

if TYPE_CHECKING:
    from tblprops_dbapi.embedded.file_writes import FolderWrite
    from tblprops_dbapi.embedded.session import Session

Segments = dict[str, list[Segment]]
# More rows than this are worth a file of their own.
_FEW_ROWS = 500


class Writer:
    """The writes of one statement."""

    def __init__(self, session: Session, files: list[str], clean_up: ExitStack) -> None:
        self._clean_up = clean_up
        self._session = session
        self._files = files
        self._rows = 0
        self.messages: list[errors.Warning] = []
        self.crowded: list[tuple[Table, list[int]]] = []

    @property
    def result(self) -> Result:
        return Result(rowcount=self._rows, messages=self.messages)

    def run(self, writes: Sequence[Write]) -> None:
        session = self._session
        staged = [(write, self.stage(write)) for write in writes if not self._is_skipped(write)]
        with session.catalog.write():
            # Rows computed from the table itself are stale if it has changed. Any others can simply come later.
            for write, _ in staged:
                if not write.table.is_temporary:
                    current_table(session, write.table, unchanged=write.reads_table, replaces_rows=write.overwrite)
            # What cannot be undone comes last.
            for write, rows in sorted(staged, key=lambda each: each[0].table.location is not None):
                if not self._is_skipped(write):
                    self.commit(write, rows)

    def stage(self, write: Write) -> Segments | FolderWrite:
        """Store the rows where no reader sees them yet."""
        if write.table.location is None:
            return self._stage_segments(write)
        from tblprops_dbapi.embedded.file_writes import FolderWrite

        folder = self._clean_up.enter_context(closing(FolderWrite(self._session, write)))
        with self._prepared(write.plan) as statement, _naming(write.table.location):
            folder.stage(statement)
        return folder

    def commit(self, write: Write, staged: Segments | FolderWrite) -> None:
        if isinstance(staged, dict):
            self._commit_segments(write, staged)
        else:
            with _naming(write.table.location):
                self._rows += staged.commit(write)

    @contextmanager
    def _prepared(self, plan: Plan) -> Iterator[Statement]:
        with closing(prepare(self._session, plan)) as prepared:
            yield prepared.statement
        self.messages += prepared.messages

    def _stage_segments(self, write: Write) -> Segments:
        """By the name of their partition."""
        segments = SegmentWriter(self._session, write.table, self._files)
        if isinstance(write.plan, LocalRelation):
            segments.write_runs(_constant_runs(write.plan, segments.schema))
        else:
            with self._prepared(write.plan) as statement:
                segments.write_query(statement, write.key_count, is_small=_is_small(write.plan))
        staged: Segments = {} if write.key_count else {name_of(write.table, write.static): []}
        for values, written in segments.written.items():
            staged.setdefault(name_of(write.table, write.static + values), []).extend(written)
        return staged

    def _commit_segments(self, write: Write, staged: Segments) -> None:
        table = advance(self._session, current_table(self._session, write.table))
        data = data_of(self._session, table)
        if write.overwrite and write.key_count and not write.dynamic:
            for partition in data.partitions(name_of(table, write.static)):
                data.drop_partition(partition)
        crowded = []
        for name, segments in staged.items():
            partition = data.ensure_partition(name)
            if write.overwrite:
                data.empty(partition)
            for segment in segments:
                data.add_segment(partition.id, segment)
                self._rows += segment.rows
            if segments and is_crowded(data, partition.id, segments[-1]):
                crowded.append(partition.id)
        if crowded:
            self.crowded.append((table, crowded))

    def _is_skipped(self, write: Write) -> bool:
        if not write.if_not_exists:
            return False
        return data_of(self._session, write.table).find_partition(name_of(write.table, write.static)) is not None


@contextmanager
def writing(session: Session) -> Iterator[Writer]:
    """Analyze and run a statement's writes inside this. A user's transaction takes the write lock at once."""
    catalog = session.catalog
    with nullcontext() if catalog.transactions.autocommit else catalog.write():
        with session.warehouse.writing() as files, ExitStack() as clean_up:
            yield (writer := Writer(session, files, clean_up))
        for table, partition_ids in writer.crowded:
            merge_small_segments(session, table, partition_ids)


@contextmanager
def _naming(folder: str | None) -> Iterator[None]:
    """The error of a write to a file that is already open says nothing about where it is."""
    try:
        yield
    except OSError as error:
        raise errors.OperationalError(f"Cannot write to {folder}: {error}.", sqlstate="58030") from error


def _constant_runs(plan: LocalRelation, schema: pyarrow.Schema) -> Iterator[tuple[Values, pyarrow.RecordBatch]]:
    width = len(schema)
    groups: dict[Values, list[list[Any]]] = {}
    rows: Any = plan.rows
    for row in rows:
        values = [cell.value for cell in row]
        groups.setdefault(tuple(values[width:]), []).append(values)
    for key, group in groups.items():
        columns = zip(zip(*group, strict=True), plan.columns[:width], strict=False)
        yield key, pyarrow.RecordBatch.from_arrays([to_array(v, column.type) for v, column in columns], schema=schema)


def _is_small(plan: Plan) -> bool:
    """A guess, which decides only how the rows travel."""
    return not any(
        isinstance(node, Scan | Range) or (isinstance(node, ArrowRelation) and len(node.table) > _FEW_ROWS)
        for node in walk_plan(plan)
    )
