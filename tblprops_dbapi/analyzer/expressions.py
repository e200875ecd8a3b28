"""Resolves names, literals, operators and field access."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.analyzer.context import Context, resolve
from tblprops_dbapi.analyzer.scopes import Entry, Match, Scope
from tblprops_dbapi.analyzer.subqueries import negated
from tblprops_dbapi.datatypes import ArrayType, MapType, StructType
from tblprops_dbapi.functions import casts
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.padding import comparison
from tblprops_dbapi.plan.expressions import (
    FALSE,
    Cast,
    Column,
    Expression,
    GetField,
    Mode,
    OuterValue,
    Variable,
    literal,
)
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.quoting import quote_qualified
from tblprops_dbapi.records import replace
from tblprops_dbapi.sql.ast import Name
from tblprops_dbapi.sql.ast import expressions as ast

# These may be called with no parentheses, unless a column has the name.
_BARE_FUNCTIONS = {
    "current_date": "current_date", "current_timestamp": "current_timestamp", "current_time": "current_time",
    "current_user": "current_user", "user": "current_user", "session_user": "current_user",
    "localtime": "current_time", "grouping__id": "grouping_id",
}  # fmt: skip
_COMPARISONS = frozenset(("=", "<=>", "<", "<=", ">", ">=", "in"))


@resolve.register(ast.Literal)
def resolve_literal(node: ast.Literal, context: Context) -> Expression:
    return literal(node.value, node.type)


@resolve.register(ast.TypedLiteral)
def resolve_typed_literal(node: ast.TypedLiteral, context: Context) -> Expression:
    from tblprops_dbapi.functions.temporal.literals import typed_literal

    return typed_literal(node.keyword, node.text, context.binder.settings)


@resolve.register(ast.Reference)
def resolve_reference(node: ast.Reference, context: Context) -> Expression:
    try:
        found = context.find(node.name)
        is_open = found is None or found.is_last_resort
        if is_open and len(node.name) == 1 and (function := _BARE_FUNCTIONS.get(node.name[0].lower())):
            call = resolve(ast.FunctionCall((function,), (), node.offset), context)
            return call.labelled(node.name[0]) if function == "grouping_id" else call
        if found is None and context.analyzer.outer is not None:
            found = context.analyzer.outer.find(node.name)
        if found is None and node.name[0].lower() == "_metadata":
            raise errors.not_supported("The hidden column _metadata of files")
        if found is None:
            raise errors.unresolved_column(".".join(node.name), _known_names(node.name, context))
        return with_fields(found, context.binder)
    except errors.Error as error:
        raise error.at(context.analyzer.text, node.offset) from None


def _known_names(like: Name, context: Context) -> list[str]:
    return [".".join((*entry.qualifier, entry.column.name)[-len(like) :]) for entry in context.scope.entries]


def with_fields(found: Match, binder: Binder) -> Expression:
    value = found.value
    for name in found.fields:
        value = get_field(value, name, binder)
    return value


def get_field(value: Expression, name: str, binder: Binder) -> Expression:
    """`value.name`: a struct's field, that field of each struct in an array, or a map's value."""
    match value.type:
        case StructType() as struct:
            position = field_position(struct, name)
            member = struct.fields[position]
            return GetField(member.type, value.nullable or member.nullable, value, position, name)
        case ArrayType(StructType() as struct, contains_null):
            position = field_position(struct, name)
            member = struct.fields[position]
            return GetField(
                ArrayType(member.type, contains_null or member.nullable), value.nullable, value, position, name
            )
        case ArrayType() | MapType():
            return binder.call("subscript", value, literal(name, types.STRING))
    raise _not_nested(value)


def _not_nested(value: Expression) -> errors.DatabaseError:
    message = f"{column_text(value)} is {value.type.sql}, which has no fields or items."
    return errors.spark_error("INVALID_EXTRACT_BASE_FIELD_TYPE", message)


def field_position(struct: StructType, name: str) -> int:
    positions = [position for position, member in enumerate(struct.fields) if member.name.lower() == name.lower()]
    if not positions:
        nearest = errors.suggestion(name, (member.name for member in struct.fields))
        raise errors.spark_error("FIELD_NOT_FOUND", f"The struct has no field `{name}`.{nearest}")
    if len(positions) > 1:
        raise errors.spark_error("AMBIGUOUS_REFERENCE_TO_FIELDS", f"The struct has several fields named `{name}`.")
    return positions[0]


@resolve.register(ast.FieldAccess)
def resolve_field_access(node: ast.FieldAccess, context: Context) -> Expression:
    return get_field(resolve(node.child, context), node.name, context.binder)


@resolve.register(ast.Subscript)
def resolve_subscript(node: ast.Subscript, context: Context) -> Expression:
    value = resolve(node.child, context)
    name = node.index.value if isinstance(node.index, ast.Literal) and node.index.type is types.STRING else None
    holder = value.type.element if isinstance(value.type, ArrayType) else value.type
    if isinstance(holder, StructType) and name is not None:
        return get_field(value, name, context.binder)
    if isinstance(value.type, StructType):
        raise errors.spark_error("INVALID_EXTRACT_FIELD_TYPE", "A struct's field is chosen by a string literal.")
    if not types.is_nested(value.type) and value.type is not types.VOID:
        raise _not_nested(value)
    return context.binder.call("subscript", value, resolve(node.index, context))


@resolve.register(ast.Operation)
def resolve_operation(node: ast.Operation, context: Context) -> Expression:
    operands: Sequence[Expression] = (
        resolve_all(node.operands, context)
        if node.name == "in"
        else [resolve(operand, context) for operand in node.operands]
    )
    if node.name == "not" or (node.name == "=" and FALSE in operands):
        operands = [negated(operand) for operand in operands]
    if node.name in _COMPARISONS:
        return comparison(node.name, operands, context.binder)
    return context.binder.call(node.name, *operands)


def resolve_all(nodes: Sequence[ast.Expression], context: Context) -> list[Expression]:
    """A list of arguments, in which `*` stands for its columns."""
    values: list[Expression] = []
    for node in nodes:
        if isinstance(node, ast.Star):
            values += (value for _, value in _star_arguments(node, context))
        else:
            values.append(resolve(node, context))
    return values


@resolve.register(ast.Cast)
def resolve_cast(node: ast.Cast, context: Context) -> Expression:
    value, settings = resolve(node.child, context), context.binder.settings
    target = types.without_lengths(node.type)
    cast = casts.cast(value, target, settings, mode=Mode.TRY if node.is_try else None, explicit=True)
    if isinstance(cast, Cast):
        return cast
    return cast.labelled(column_text(Cast(target, True, value, Mode.TRY if node.is_try else Mode.ANSI, settings, True)))


@resolve.register(ast.Row)
def resolve_row(node: ast.Row, context: Context) -> Expression:
    return named_struct(struct_members(node.items, context), context.binder)


def struct_members(items: Sequence[ast.Expression], context: Context) -> list[tuple[str, Expression]]:
    """Each field of `struct(...)` or `(a, b)`: named after its alias or column, or else its position."""
    members: list[tuple[str, Expression]] = []
    for item in items:
        if isinstance(item, ast.Star):
            members += _star_arguments(item, context)
        elif isinstance(item, ast.Aliased):
            members.append(_shown_with_alias(item.names[0], resolve(item.child, context)))
        else:
            value = resolve(item, context)
            is_named = isinstance(item, ast.Reference | ast.FieldAccess) or isinstance(value, GetField)
            name = value.name if isinstance(value, GetField | Variable) else column_text(value)
            members.append((name if is_named else f"col{len(members) + 1}", value))
    return members


def _star_arguments(star: ast.Star, context: Context) -> list[tuple[str, Expression]]:
    """Spark gives each field of a struct an alias, which shows in the name of the call."""
    return [
        _shown_with_alias(name, value) if isinstance(value, GetField) else (name, value)
        for name, value, _ in expand_star(star, context)
    ]


def _shown_with_alias(name: str, value: Expression) -> tuple[str, Expression]:
    return name, value.labelled(f"{column_text(value)} AS {name}")


def named_struct(members: Sequence[tuple[str, Expression]], binder: Binder) -> Expression:
    return binder.call(
        "named_struct", *(part for name, value in members for part in (literal(name, types.STRING), value))
    )


def expand_star(star: ast.Star, context: Context) -> list[tuple[str, Expression, Name]]:
    """The name, value and qualifier of each column that `*` stands for."""
    expanded = _star_columns(star.qualifier, context)
    if not star.excepted:
        return expanded
    # A stand-in's id is its position.
    stand_ins = Scope(
        Entry(Column(value.type, value.nullable, name, position), qualifier)
        for position, (name, value, qualifier) in enumerate(expanded)
    )
    paths = [_excepted_path(name, stand_ins) for name in star.excepted]
    if any(later[: len(path)] == path for path, later in pairwise(sorted(paths))):
        raise errors.spark_error("EXCEPT_OVERLAPPING_COLUMNS", "EXCEPT names a column or field twice.")
    kept = _without([(name, value) for name, value, _ in expanded], paths, context.binder)
    return [(name, value, expanded[position][2]) for position, name, value in kept]


def _star_columns(qualifier: Name, context: Context) -> list[tuple[str, Expression, Name]]:
    outer = context.analyzer.outer
    if (entries := context.scope.under(qualifier)) or not qualifier:
        return [(entry.column.name, entry.column, entry.qualifier) for entry in entries]
    found = context.scope.find(qualifier)
    if found is None and outer is not None:
        if entries := outer.context.scope.under(qualifier):
            return [(entry.column.name, outer.parameter_for(entry.column, entry.column.name), ()) for entry in entries]
        found = outer.find(qualifier)
    if found is None:
        raise errors.spark_error(
            "CANNOT_RESOLVE_STAR_EXPAND", f"There is no table or struct {quote_qualified(qualifier)}."
        )
    value = with_fields(found, context.binder)
    if not isinstance(value.type, StructType):
        raise errors.spark_error(None, f"{quote_qualified(qualifier)} is not a struct, so .* cannot expand it.")
    return [(name, member, ()) for name, member in _members(value)]


def _members(value: Expression) -> list[tuple[str, Expression]]:
    assert isinstance(value.type, StructType)
    return [
        (member.name, GetField(member.type, value.nullable or member.nullable, value, position, member.name))
        for position, member in enumerate(value.type.fields)
    ]


def _excepted_path(name: Name, stand_ins: Scope) -> tuple[int, ...]:
    """The position of the column that EXCEPT names, then of each field in it."""
    if (found := stand_ins.find(name)) is None:
        raise errors.unresolved_column(".".join(name), (column.name for column in stand_ins.visible))
    assert isinstance(found.value, Column)
    path, holder = [found.value.id], found.value.type
    for field_name in found.fields:
        if not isinstance(holder, StructType):
            raise errors.spark_error(
                "EXCEPT_NESTED_COLUMN_INVALID_TYPE", f"{quote_qualified(name)} is not in a struct."
            )
        path.append(field_position(holder, field_name))
        holder = holder.fields[path[-1]].type
    return tuple(path)


def _without(
    members: Sequence[tuple[str, Expression]], paths: Sequence[tuple[int, ...]], binder: Binder
) -> list[tuple[int, str, Expression]]:
    paths_within: dict[int, list[tuple[int, ...]]] = {}
    for path in paths:
        paths_within.setdefault(path[0], []).append(path[1:])
    kept = []
    for position, (name, value) in enumerate(members):
        inner = paths_within.get(position, [])
        if () in inner:
            continue
        if inner:
            value = named_struct([member[1:] for member in _without(_members(value), inner, binder)], binder)
        kept.append((position, name, value))
    return kept


def output_name(node: ast.Expression, value: Expression) -> str:
    """The name of a select item that has no alias."""
    if isinstance(node, ast.Reference) and (len(node.name) > 1 or isinstance(value, Variable)):
        return node.name[-1]
    # A cast of a column keeps the column's name.
    if isinstance(node, ast.Cast) and isinstance(node.child, ast.Reference):
        cast_value = value.child if isinstance(value, Cast) else value
        if isinstance(cast_value, Variable):
            return cast_value.name
    if isinstance(value, Cast) and value.explicit and isinstance(value.child, Variable) and value.child.label is None:
        return value.child.name
    return column_text(replace(value, label=None) if isinstance(value, OuterValue) else value)


@resolve.register(ast.Star)
def refuse_star(node: ast.Star, context: Context) -> Expression:
    raise errors.spark_error("INVALID_USAGE_OF_STAR_OR_REGEX", "* cannot stand here.")


@resolve.register(ast.Aliased)
def resolve_aliased(node: ast.Aliased, context: Context) -> Expression:
    return resolve(node.child, context)


@resolve.register(ast.Lambda)
def refuse_lambda(node: ast.Lambda, context: Context) -> Expression:
    raise errors.spark_error("INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION", "A lambda cannot stand here.")
