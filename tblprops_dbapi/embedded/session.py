"""What one connection knows: its catalog, settings, current schema and temp views, and how names resolve."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from itertools import count
from threading import Event
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from tblprops_dbapi import errors
from tblprops_dbapi.backend import GLOBAL_TEMP, MEMORY, Options
from tblprops_dbapi.binding import Parameters
from tblprops_dbapi.catalog.model import (
    CATALOG_NAME,
    DEFAULT_SCHEMA,
    INFORMATION_SCHEMA,
    INFORMATION_TABLES,
    Schema,
    Table,
)
from tblprops_dbapi.catalog.store import Catalog
from tblprops_dbapi.quoting import quote_qualified
from tblprops_dbapi.settings import DEFAULT_SETTINGS, Settings
from tblprops_dbapi.sql.ast import Name, Statement
from tblprops_dbapi.sql.parser.statements import parse_statement
from tblprops_dbapi.sql.tokens import Tokens

if TYPE_CHECKING:
    from tblprops_dbapi.catalog.warehouse import Warehouse
    from tblprops_dbapi.engine.engine import Engine
    from tblprops_dbapi.sql.ast.expressions import Expression

DEFAULT_TIMEOUT = 30.0


class TempViews(dict[str, Table]):
    """Temp views by their names in lower case. Each definition gets an id of its own, below zero."""

    _ids = count(-1, -1)

    def define(self, view: Table) -> None:
        self[view.name.lower()] = replace(view, id=next(self._ids))

    def drop(self, view: Table) -> None:
        self.pop(view.name.lower(), None)


# Global temp views last while any connection of this process has their catalog open.
_GLOBAL_VIEWS: WeakValueDictionary[str, TempViews] = WeakValueDictionary()


class Session:
    """`statement_text` is the running statement after `${...}` substitution, which the AST's offsets point into."""

    def __init__(self, path: str, options: Options) -> None:
        self.options = options
        self.user = options.conf.get("tblprops.user") or _user_name()
        self.settings = self.initial_settings = _initial_settings(options.conf)
        self.current_schema = DEFAULT_SCHEMA
        self.statement_text = ""
        self.cancelled = Event()
        self.temp_views = TempViews()
        self.global_views = TempViews() if path == MEMORY else _GLOBAL_VIEWS.setdefault(path, TempViews())
        self._closers = ExitStack()
        timeout = DEFAULT_TIMEOUT if options.timeout is None else options.timeout
        self.catalog = Catalog(path, read_only=options.read_only, timeout=timeout, user=self.user)

    @cached_property
    def engine(self) -> Engine:
        from tblprops_dbapi.engine.engine import Engine

        engine = Engine(self.cancelled, self.settings.values.get("tblprops.memory.limit"))
        self.on_close(engine.close)
        return engine

    @cached_property
    def warehouse(self) -> Warehouse:
        from tblprops_dbapi.catalog.warehouse import Warehouse

        warehouse = Warehouse(self.catalog)
        self.on_close(warehouse.close)
        return warehouse

    def on_close(self, closer: Callable[[], object]) -> None:
        """Closers run last to first, after the open transaction is undone and before the catalog is closed."""
        self._closers.callback(closer)

    def interrupt(self) -> None:
        self.cancelled.set()
        self.catalog.transactions.cancel_wait()
        if "engine" in vars(self):
            self.engine.interrupt()

    def close(self) -> None:
        self.temp_views, self.global_views = TempViews(), TempViews()
        try:
            with self._closers:
                self.catalog.transactions.rollback()
        finally:
            self.catalog.close()

    def tokens(self, text: str, parameters: Parameters | None = None, settings: Settings | None = None) -> Tokens:
        return Tokens(text, parameters, settings or self.settings, self.evaluate)

    def parse(self, text: str, settings: Settings | None = None) -> Statement:
        """Parse stored text, such as a view's: it has no markers, and its variables were substituted long ago."""
        return parse_statement(self.tokens(text, None, settings))

    def evaluate(self, expression: Expression) -> object:
        from tblprops_dbapi.embedded.planning import evaluate

        return evaluate(self, expression)

    def use(self, name: Name) -> None:
        """Spark reports the current schema as it was typed. Naming only the catalog changes nothing."""
        if parts := _without_catalog(name):
            self.schema(".".join(parts).lower())
            self.current_schema = parts[0]

    def schema_name(self, name: Name | None) -> str:
        """What `[catalog.]schema` means, in lower case, whether or not it exists. None is the current schema."""
        if name is None:
            return self.current_schema.lower()
        if not _without_catalog(name):
            raise errors.spark_error("MISSING_DATABASE_FOR_V1_SESSION_CATALOG", f"A schema must follow {CATALOG_NAME}.")
        return _single_schema(name)

    def top_schema_name(self, name: Name | None) -> str:
        """Like `schema_name`, for the statements in which Spark takes `a.b` for a schema inside another."""
        if name is not None and len(_without_catalog(name)) > 1:
            raise errors.spark_error("NESTED_DATABASE_UNSUPPORTED_BY_V1_SESSION_CATALOG", "A schema holds no schemas.")
        return self.schema_name(name)

    def schema(self, name: str) -> Schema:
        with self.catalog.snapshot():
            if (schema := self.catalog.find_schema(name)) is None:
                raise errors.schema_not_found(name, self.catalog.schema_names())
        return schema

    def qualify(self, name: Name, current_schema: str | None = None) -> tuple[str, str]:
        """The schema and name, in lower case, of the permanent table that `name` means."""
        if len(name) == 1:
            return (current_schema or self.current_schema).lower(), name[0].lower()
        return _single_schema(name[:-1]), name[-1].lower()

    def views_like(self, temp_view: Table) -> TempViews:
        return self.temp_views if temp_view.schema is None else self.global_views

    def find_temp_view(self, name: Name) -> Table | None:
        if len(name) == 2 and name[0].lower() == GLOBAL_TEMP:
            return self.global_views.get(name[1].lower())
        view = self.temp_views.get(name[-1].lower())
        return view if view is None or len(name) == 1 or is_temp_qualifier(name[:-1]) else None

    def find_table(self, name: Name, *, current_schema: str | None = None, temporary: bool = True) -> Table | None:
        """The table or view of that name. Temp views come first, and are not looked at without `temporary`."""
        if temporary and (view := self.find_temp_view(name)):
            return view
        schema, table_name = self.qualify(name, current_schema)
        with self.catalog.snapshot():
            if schema == INFORMATION_SCHEMA:
                return self._find_information_table(table_name)
            return self.catalog.find_table(schema, table_name)

    def _find_information_table(self, name: str) -> Table | None:
        from tblprops_dbapi.catalog import information_schema

        table = information_schema.find_information_table(self.catalog, name, self.settings)
        if table and name == "table_properties" and (in_delta := self.catalog.cached(information_schema.delta_tables)):
            from tblprops_dbapi.embedded.delta_tables import delta_properties

            return information_schema.with_properties(
                table, ((each, delta_properties(self, each)) for each in in_delta)
            )
        return table

    def table(self, name: Name, *, current_schema: str | None = None, temporary: bool = True) -> Table:
        if (table := self.find_table(name, current_schema=current_schema, temporary=temporary)) is None:
            raise self.table_not_found(name, current_schema)
        return table

    def table_not_found(self, name: Name, current_schema: str | None = None) -> errors.DatabaseError:
        schema, table_name = self.qualify(name, current_schema)
        with self.catalog.snapshot():
            known = INFORMATION_TABLES if schema == INFORMATION_SCHEMA else self.catalog.names_near(schema, table_name)
        temp_views = self.temp_views if len(name) == 1 else self.global_views if schema == GLOBAL_TEMP else ()
        return errors.table_not_found(name, [*known, *temp_views])


def is_temp_qualifier(parts: Name) -> bool:
    """A temp view `v` is also `session.v` and `system.session.v`."""
    return [part.lower() for part in parts] in (["session"], ["system", "session"])


def _without_catalog(name: Name) -> Name:
    return name[1:] if name[0].lower() == CATALOG_NAME else name


def _single_schema(name: Name) -> str:
    if len(parts := _without_catalog(name)) != 1:
        message = f"{quote_qualified(name)} is not a schema. Names have the form {CATALOG_NAME}.schema.table."
        raise errors.spark_error("REQUIRES_SINGLE_PART_NAMESPACE", message)
    return parts[0].lower()


def _initial_settings(conf: Mapping[str, str]) -> Settings:
    if not conf:
        return DEFAULT_SETTINGS
    from tblprops_dbapi.known_settings import require_valid

    for key, value in conf.items():
        require_valid(key, value)
    return Settings(conf)


def _user_name() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):
        # A container may run under a user id that has no name.
        return "unknown"
