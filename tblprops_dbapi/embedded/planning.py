"""Takes a query through the analyzer, the optimizer and the lowering, for the commands that have one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.analyzer.context import Analyzer
from tblprops_dbapi.analyzer.views import lowered, refuse_recursion
from tblprops_dbapi.arrow_values import spark_type
from tblprops_dbapi.catalog.model import Table
from tblprops_dbapi.datatypes import DataType, Field
from tblprops_dbapi.embedded import scans
from tblprops_dbapi.engine.lowering import lower_plan
from tblprops_dbapi.engine.statement import Statement
from tblprops_dbapi.functions import casts
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.temporal.clocks import session_zone_name
from tblprops_dbapi.plan.expressions import Column, Mode, Subquery
from tblprops_dbapi.plan.nodes import ArrowRelation, Plan
from tblprops_dbapi.plan.optimizer import optimize
from tblprops_dbapi.plan.walks import contains, is_constant
from tblprops_dbapi.quoting import quote_qualified
from tblprops_dbapi.settings import Settings
from tblprops_dbapi.sql import ast
from tblprops_dbapi.sql.ast import expressions as expression_ast
from tblprops_dbapi.sql.ast import queries as query_ast
from tblprops_dbapi.sql.parser.datatypes import parse_schema_text

if TYPE_CHECKING:
    import pyarrow

    from tblprops_dbapi.embedded.session import Session

_FILE_FORMATS = frozenset(("parquet", "orc", "csv", "json", "text", "delta", "avro", "xml", "binaryfile"))


class _Sources:
    """The session as the analyzer sees it. With a `snapshot`, the first look at the catalog starts one there."""

    def __init__(self, session: Session, snapshot: ExitStack | None = None) -> None:
        self._session = session
        self._snapshot = snapshot
        self.temp_views_named: set[ast.Name] = set()

    def _start_reading(self) -> None:
        if (snapshot := self._snapshot) is not None:
            self._snapshot = None
            snapshot.enter_context(self._session.warehouse.reading())

    def table(self, name: ast.Name, analyzer: Analyzer) -> Table:
        self._start_reading()
        table = self._session.find_temp_view(name)
        if table is None or (
            analyzer.temp_views is not None and lowered(table.qualified_name) not in analyzer.temp_views
        ):
            table = self._session.table(name, current_schema=analyzer.current_schema, temporary=False)
        if table.view is not None:
            refuse_recursion(table.qualified_name, analyzer)
        if table.is_temporary and analyzer.temp_views is None:
            self.temp_views_named.add(lowered(table.qualified_name))
        return table

    def scan(self, table: Table, reference: query_ast.TableName) -> Plan:
        if table.frame is None:
            return scans.scan_table(self._session, table, reference.version)
        columns = tuple(Column(column.type, column.nullable, column.name) for column in table.columns)
        return ArrowRelation(columns, table.frame)

    def scan_path(self, reference: query_ast.TableName) -> Plan | None:
        self._start_reading()
        name = reference.name
        if len(name) != 2 or name[0].lower() not in _FILE_FORMATS or self._session.find_table(name) is not None:
            return None
        return scans.scan_path(self._session, name[0].lower(), name[1], reference.version, dict(reference.options))

    def parse(self, text: str, settings: Settings) -> ast.Statement:
        return self._session.parse(text, settings)


def _new_binder(session: Session) -> Binder:
    return Binder(
        session.settings,
        lambda constant: session.engine.evaluate(constant),
        parse_schema_text,
        session.current_schema,
        session.user,
        session_zone_name(session.settings),
    )


def new_analyzer(session: Session, sources: _Sources | None = None) -> Analyzer:
    return Analyzer(sources or _Sources(session), _new_binder(session), session.statement_text, session.current_schema)


@dataclass(frozen=True, slots=True)
class Prepared:
    """An optimized plan and its SQL. `close` lets the files that it reads be cleaned up."""

    plan: Plan
    statement: Statement
    messages: Sequence[errors.Warning]
    close: Callable[[], None]


def prepare(session: Session, plan: Plan) -> Prepared:
    plan, messages = optimize(plan, _new_binder(session).call, session.settings)
    reader = scans.Reader(session, plan)
    try:
        statement = lower_plan(plan, reader)
    except BaseException:
        reader.close()
        raise
    # The reader goes on adding to this list while the query runs.
    reader.messages[:0] = messages
    return Prepared(plan, statement, reader.messages, reader.close)


def plan_query(session: Session, query: query_ast.Query) -> tuple[Plan, Prepared]:
    """The query as analyzed and as prepared, in one snapshot of the catalog if it reads a table."""
    with ExitStack() as snapshot:
        plan = new_analyzer(session, _Sources(session, snapshot)).query(query)
        return plan, prepare(session, plan)


def fields_of(plan: Plan) -> tuple[Field, ...]:
    return tuple(Field(column.name, column.type, column.nullable, column.comment) for column in plan.output)


def evaluate(session: Session, expression: expression_ast.Expression) -> object:
    """The value of the constant inside IDENTIFIER(...)."""
    constant = new_analyzer(session).constant(expression)
    if not is_constant(constant):
        raise errors.spark_error("NOT_A_CONSTANT_STRING.NOT_CONSTANT", "IDENTIFIER takes a constant string.")
    return session.engine.evaluate(constant)


def query_columns(session: Session, query: query_ast.Query) -> tuple[Field, ...]:
    with session.warehouse.reading():
        return fields_of(new_analyzer(session).query(query))


def analyze_view(
    session: Session, query: query_ast.Query, *, name: ast.Name
) -> tuple[list[Field], frozenset[ast.Name]]:
    """The columns of a query and the temp views that it names, if a view of this qualified name may have it."""
    sources = _Sources(session)
    defined = Table(0, name[-2] if len(name) > 1 else None, name[-1], ())
    with session.warehouse.reading():
        plan = replace(new_analyzer(session, sources), views=(defined,)).query(query)
    if not defined.is_temporary:
        for used in sorted(sources.temp_views_named):
            message = f"A permanent view cannot use the temp view {quote_qualified(used)}."
            raise errors.spark_error("INVALID_TEMP_OBJ_REFERENCE", message)
        for column in plan.output:
            if column.is_unnamed:
                message = f"A permanent view needs an alias for its column {column.name}."
                raise errors.spark_error("CREATE_PERMANENT_VIEW_WITHOUT_ALIAS", message)
    pairs = zip(fields_of(plan), plan.output, strict=True)
    fields = [replace(field, type=column.declared or field.type) for field, column in pairs]
    return fields, frozenset(sources.temp_views_named)


def check_default(session: Session, expression: expression_ast.Expression, data_type: DataType) -> None:
    def invalid(detail: str, fault: str) -> errors.DatabaseError:
        return errors.spark_error(f"INVALID_DEFAULT_VALUE.{detail}", f"A column's DEFAULT {fault}")

    analyzer, target = new_analyzer(session), types.without_lengths(data_type)
    try:
        value = analyzer.constant(expression)
    except errors.ProgrammingError as error:
        is_column = (error.condition or "").startswith("UNRESOLVED_COLUMN")
        raise invalid(
            "NOT_CONSTANT" if is_column else "UNRESOLVED_EXPRESSION", f"is not valid: {error.message}"
        ) from None
    if not is_constant(value):
        raise invalid("SUBQUERY_EXPRESSION" if contains(value, Subquery) else "NOT_CONSTANT", "must be a constant.")
    mismatch = invalid("DATA_TYPE", f"of type {value.type.sql} does not fit {data_type.sql}.")
    is_castable = casts.can_store_assign(value.type, target) or (
        value.type is types.STRING and not types.is_nested(target)
    )
    if not is_castable:
        raise mismatch
    try:
        session.engine.evaluate(analyzer.binder.cast(value, target, Mode.ANSI))
    except (errors.DataError, errors.ProgrammingError):
        raise mismatch from None


def frame_columns(table: pyarrow.Table) -> tuple[Field, ...]:
    return tuple(Field(field.name, spark_type(field.type)) for field in table.schema)
