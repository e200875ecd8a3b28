"""Alembic on Spark's tables, which have no UPDATE, DELETE, keys or indexes."""

from __future__ import annotations

from typing import Any

from alembic.autogenerate import comparators
from alembic.ddl import base
from alembic.ddl.impl import DefaultImpl
from alembic.util import CommandError
from sqlalchemy import String, select, text
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import Delete, Insert, Update

from tblprops_dbapi.sqlalchemy import types

_DIALECT = "tblprops"


class SparkImpl(DefaultImpl):
    __dialect__ = _DIALECT

    def __init__(self, dialect: Any, *args: Any, **kw: Any) -> None:
        self.transactional_ddl = dialect.driver == "embedded"
        super().__init__(dialect, *args, **kw)
        self._scripted_heads: list[str] | None = None

    def emit_begin(self) -> None:
        """A script cannot hold a transaction: Spark has no BEGIN or COMMIT."""

    emit_commit = emit_begin

    def _exec(self, construct: Any, *args: Any, **kw: Any) -> Any:
        if isinstance(construct, Insert | Update | Delete) and self._is_version_table(construct.table):
            construct = self._rewritten_versions(construct)
        return super()._exec(construct, *args, **kw)

    def _is_version_table(self, table: Any) -> bool:
        options = self.context_opts
        wanted = options.get("version_table_schema"), options.get("version_table", "alembic_version")
        return (table.schema, table.name) == wanted

    def _rewritten_versions(self, change: Any) -> Any:
        """One statement that leaves the version table as `change` would. Spark cannot overwrite what it is reading."""
        heads = self._heads(change.table)
        if not isinstance(change, Insert):
            heads = [] if change.whereclause is None else [h for h in heads if h != _revision(change.whereclause.right)]
        if not isinstance(change, Delete):
            heads = [*heads, *map(_revision, change._values.values())]
        self._scripted_heads = heads
        compiler = self.dialect.statement_compiler(self.dialect, None)
        rows = ", ".join(f"({compiler.render_literal_value(head, String())})" for head in heads)
        table = compiler.preparer.format_table(change.table)
        statement = f"INSERT OVERWRITE {table} VALUES {rows}" if heads else f"TRUNCATE TABLE {table}"
        return text(statement.replace(":", "\\:"))

    def _heads(self, table: Any) -> list[str]:
        if not self.as_sql and self.connection is not None:
            return list(self.connection.execute(select(table.c.version_num)).scalars())
        if self._scripted_heads is not None:
            return self._scripted_heads
        start = self.context_opts.get("starting_rev") or ()
        return [script.revision for script in self.context_opts["script"].get_revisions(start) if script]

    def requires_recreate_in_batch(self, batch_op: Any) -> bool:
        """Spark's own tables cannot drop, rename or retype a column."""
        return any(
            name == "drop_column" or (name == "alter_column" and (changes.get("name") or changes.get("type_")))
            for name, _, changes in batch_op.batch
        )

    def prep_table_for_batch(self, batch_impl: Any, table: Any) -> None:
        """Alembic copies the table's options. The copy also needs its comment, and partitioning by the new names."""
        if table.dialect_options[_DIALECT]["location"]:
            raise CommandError(f"The external table {table.name} cannot be rebuilt: its copy would need other files.")
        dialect: Any = self.dialect
        if not self.as_sql and dialect.is_bucketed(self.connection, table.name, table.schema):
            raise CommandError(f"The bucketed table {table.name} cannot be rebuilt: its copy would have no buckets.")
        copy = batch_impl.new_table
        options, columns = copy.dialect_options[_DIALECT], batch_impl.columns
        if options["partitioned_by"] == (partitioning := table.dialect_options[_DIALECT]["partitioned_by"]):
            options["partitioned_by"] = [columns[name].name for name in partitioning or () if name in columns]
        copy.comment = copy.comment or table.comment

    def compare_type(self, inspector_column: Any, metadata_column: Any) -> bool:
        """Several of SQLAlchemy's types share one of Spark's, so their SQL is compared."""
        stored, wanted = (column.type.compile(self.dialect) for column in (inspector_column, metadata_column))
        return bool(stored.lower() != wanted.lower())

    def correct_for_autogen_constraints(
        self, conn_uniques: Any, conn_indexes: Any, metadata_unique_constraints: Any, metadata_indexes: Any
    ) -> None:
        metadata_unique_constraints.clear()
        metadata_indexes.clear()

    def correct_for_autogen_foreignkeys(self, conn_fks: Any, metadata_fks: Any) -> None:
        metadata_fks.clear()

    def render_type(self, type_obj: Any, autogen_context: Any) -> Any:
        if type(type_obj).__module__ != types.__name__:
            return False
        autogen_context.imports.add("from tblprops_dbapi import sqlalchemy as tblprops")
        return _python_source(type_obj, autogen_context.opts["sqlalchemy_module_prefix"] or "")


def _revision(literal: Any) -> str:
    """Alembic writes a revision as the text of a literal, between bare quotes."""
    return str(literal.name[1:-1])


def _python_source(column_type: Any, prefix: str) -> str:
    match column_type:
        case types.ARRAY():
            return f"tblprops.ARRAY({_python_source(column_type.item_type, prefix)})"
        case types.MAP():
            key, value = (_python_source(part, prefix) for part in (column_type.key_type, column_type.value_type))
            return f"tblprops.MAP({key}, {value})"
        case types.STRUCT():
            fields = ", ".join(f"{name!r}: {_python_source(part, prefix)}" for name, part in column_type.fields)
            return f"tblprops.STRUCT({{{fields}}})"
    return ("tblprops." if type(column_type).__module__ == types.__name__ else prefix) + repr(column_type)


@comparators.dispatch_for("column")
def _ignore_nullability(context: Any, change: Any, schema: Any, table: Any, name: Any, stored: Any, wanted: Any) -> Any:
    """Spark forgets NOT NULL, so each new migration would ask for it again."""
    # Alembic's older releases never call a comparator that is registered for one dialect.
    if context.dialect.name == _DIALECT:
        stored.nullable, change.modify_nullable = wanted.nullable, None


def _alter_table(element: Any, compiler: Any) -> str:
    return base.alter_table(compiler, element.table_name, element.schema)


@compiles(base.ColumnName, _DIALECT)
def _rename_column(element: Any, compiler: Any, **kw: Any) -> str:
    old, new = map(compiler.preparer.quote, (element.column_name, element.newname))
    return f"{_alter_table(element, compiler)} RENAME COLUMN {old} TO {new}"


@compiles(base.ColumnComment, _DIALECT)
def _comment_column(element: Any, compiler: Any, **kw: Any) -> str:
    comment = compiler.sql_compiler.render_literal_value(element.comment or "", String())
    return f"{_alter_table(element, compiler)} {base.alter_column(compiler, element.column_name)} COMMENT {comment}"
