"""SQLAlchemy's expressions as Spark SQL."""

# SQLAlchemy's own compiler is largely untyped.
# mypy: allow-untyped-calls

from __future__ import annotations

from datetime import datetime
from typing import Any

from sqlalchemy import exc
from sqlalchemy import types as sqltypes
from sqlalchemy.sql import compiler

from tblprops_dbapi import errors
from tblprops_dbapi.literals import sql_literal
from tblprops_dbapi.quoting import quote_name
from tblprops_dbapi.sqlalchemy import pandas_calls

# Words that Spark reserves in ANSI mode, and those that it would read as a clause, a join or a function.
_KEYWORDS = """all and anti any as authorization both call case cast check cluster collate collation column constraint
    create cross current_date current_time current_timestamp current_user default distinct distribute div else end
    escape except exists false fetch filter for foreign from full grant group having ilike in inner insert intersect
    interval into is join lateral leading left like limit minus natural not null offset on only or order outer overlaps
    pivot primary qualify recursive references regexp right rlike select semi session_user some sort sql stream table
    tablesample then time to trailing true union unique unknown unpivot user using values when where window with within
"""


class SparkIdentifierPreparer(compiler.IdentifierPreparer):
    reserved_words = compiler.RESERVED_WORDS | set(_KEYWORDS.split())

    def __init__(self, dialect: Any) -> None:
        super().__init__(dialect, initial_quote="`", escape_quote="`")

    def quote_identifier(self, value: str) -> str:
        if "${" in value:
            raise exc.CompileError(f"The name {value!r} cannot be used: Spark would expand the ${{...}} in it.")
        return quote_name(value)

    def quote_schema(self, schema: str, *args: Any, **kw: Any) -> str:
        """A dot parts a catalog from its schema, unless the name is marked as one to quote."""
        if getattr(schema, "quote", None) is not None:
            return self.quote(schema)
        return ".".join(map(self.quote, schema.split(".")))

    def _requires_quotes(self, value: str) -> bool:
        return not (value.isascii() and value.isidentifier()) or super()._requires_quotes(value)


class SparkCompiler(compiler.SQLCompiler):
    def render_literal_value(self, value: Any, type_: Any) -> str:
        """The value as a literal of the type that it would have as a parameter."""
        dialect = self.dialect
        if isinstance(type_, sqltypes.TypeDecorator) and type_._has_literal_processor:
            value = type_.process_literal_param(value, dialect)
            return self.render_literal_value(value, type_.load_dialect_impl(dialect))
        if isinstance(type_, sqltypes.UserDefinedType) and (render := type_.literal_processor(dialect)):
            return render(value)
        if isinstance(type_, sqltypes.Date) and isinstance(value, datetime):
            value = value.date()
        convert = type_.dialect_impl(dialect).bind_processor(dialect)
        try:
            literal = sql_literal(value if convert is None else convert(value))
        except errors.Error as error:
            raise exc.CompileError(str(error)) from error
        # SQLAlchemy looks for its own markers in the finished statement, between quotes too.
        return literal.replace("%(", "%\\u0028").replace("__[", "__\\u005B")

    def visit_insert(self, insert_stmt: Any, *args: Any, **kw: Any) -> str:
        pandas_calls.keep_missing_durations(insert_stmt.table)
        text: str = super().visit_insert(insert_stmt, *args, **kw)
        # With no keys, the statement is being printed and not run.
        if self.column_keys is not None:
            self._require_key(insert_stmt)
        return text

    def _require_key(self, insert: Any) -> None:
        """Left to itself, SQLAlchemy would count on the database to number the row, and NULL would be stored."""
        key = getattr(insert.table, "_autoincrement_column", None)
        if key is None or key.default is not None or key.server_default is not None:
            return
        if insert.select is not None:
            given = list(insert._select_names)
        elif insert._multi_values:
            first = insert._multi_values[0][0]
            given = list(first if isinstance(first, dict) else insert.table.columns[: len(first)])
        else:
            given = [*(insert._values or ()), *(self.column_keys or ())]
        if key.key not in (getattr(column, "key", column) for column in given):
            raise exc.CompileError(f"Spark has no autoincrement, so {key} needs a value or a default.")

    def visit_delete(self, delete_stmt: Any, *args: Any, **kw: Any) -> str:
        if pandas_calls.is_emptying_a_table():
            return f"TRUNCATE TABLE {self.preparer.format_table(delete_stmt.table)}"
        text: str = super().visit_delete(delete_stmt, *args, **kw)
        return text

    def get_select_precolumns(self, select: Any, **kw: Any) -> str:
        # SQLAlchemy would send a plain DISTINCT, which keeps other rows.
        if select._distinct_on:
            raise exc.CompileError("Spark has no DISTINCT ON. Filter on row_number() instead.")
        return super().get_select_precolumns(select, **kw)

    def get_select_hint_text(self, byfroms: Any) -> str:
        return f"/*+ {', '.join(byfroms.values())} */"

    def visit_savepoint(self, savepoint_stmt: Any, **kw: Any) -> str:
        raise exc.CompileError("Spark has no savepoints.")

    def visit_try_cast(self, element: Any, **kw: Any) -> str:
        return f"TRY_{self.visit_cast(element, **kw)}"

    def limit_clause(self, select: Any, **kw: Any) -> str:
        return self._row_limits(select._limit_clause, select._offset_clause, **kw)

    def fetch_clause(self, select: Any, *args: Any, **kw: Any) -> str:
        if any(select._fetch_clause_options.values()):
            raise exc.CompileError("Spark has no FETCH with PERCENT or WITH TIES.")
        return self._row_limits(select._fetch_clause, select._offset_clause, **kw)

    def _row_limits(self, limit: Any, offset: Any, **kw: Any) -> str:
        clauses = (("LIMIT", limit), ("OFFSET", offset))
        return "".join(f"\n {word} {self.process(count, **kw)}" for word, count in clauses if count is not None)

    def visit_empty_set_expr(self, element_types: Any, **kw: Any) -> str:
        return f"SELECT {', '.join('NULL' for _ in element_types or [None])} WHERE false"

    def visit_empty_set_op_expr(self, type_: Any, expand_op: Any, **kw: Any) -> str:
        # A row of NULLs is a struct with other field names, which Spark will not compare.
        if len(type_) > 1:
            return self.visit_empty_set_expr(type_)
        return str(super().visit_empty_set_op_expr(type_, expand_op, **kw))

    def visit_getitem_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        container, index = self.process(binary.left, **kw), self.process(binary.right, **kw)
        # SQLAlchemy's own ARRAY counts from 1, and for zero_indexes it has added 1 already.
        is_from_one = isinstance(binary.left.type, sqltypes.ARRAY)
        return f"element_at({container}, {index})" if is_from_one else f"{container}[{index}]"

    def visit_floordiv_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        # Dividing with / would pass through DOUBLE, which drops the last digits of a BIGINT.
        if all(isinstance(side.type, sqltypes.Integer) for side in (binary.left, binary.right)):
            return self._generate_generic_binary(binary, " DIV ", **kw)
        return str(super().visit_floordiv_binary(binary, operator, **kw))

    def visit_bitwise_xor_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return self._generate_generic_binary(binary, " ^ ", **kw)

    def visit_regexp_match_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return f"{self.process(binary.left, **kw)} RLIKE {self._regexp_arguments(binary, **kw)}"

    def visit_not_regexp_match_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return f"{self.process(binary.left, **kw)} NOT RLIKE {self._regexp_arguments(binary, **kw)}"

    def visit_regexp_replace_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return f"regexp_replace({self.process(binary.left, **kw)}, {self._regexp_arguments(binary, **kw)})"

    def _regexp_arguments(self, binary: Any, **kw: Any) -> str:
        """The pattern, which carries its flags as Java's do, and any replacement."""
        flags = binary.modifiers["flags"]
        prefix = f"{sql_literal(f'(?{flags})')} || " if flags else ""
        return prefix + self.process(binary.right, **kw)

    def visit_localtimestamp_func(self, function: Any, **kw: Any) -> str:
        return "localtimestamp()"

    def visit_aggregate_strings_func(self, fn: Any, **kw: Any) -> str:
        value, separator, *order = fn.clauses
        text = f"listagg({self.process(value, **kw)}, {self.process(separator, **kw)})"
        keys = ", ".join(self.process(key, **kw) for key in order)
        return f"{text} WITHIN GROUP (ORDER BY {keys})" if order else text
