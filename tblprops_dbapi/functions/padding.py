"""CHAR(n) values are stored padded with spaces, so in some comparisons Spark pads the other side too."""

from __future__ import annotations

from collections.abc import Sequence

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import INT, STRING, ArrayType, CharType, DataType, StructType
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.fragments import Sql, sql
from tblprops_dbapi.functions.rebuilding import rebuilt
from tblprops_dbapi.functions.registry import scalar
from tblprops_dbapi.functions.signatures import ANY
from tblprops_dbapi.plan.expressions import Call, Column, Expression, Literal, Variable, literal
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.plan.walks import is_constant
from tblprops_dbapi.records import replace


def comparison(symbol: str, operands: Sequence[Expression], binder: Binder) -> Expression:
    """A comparison or an IN list. Where CHAR columns meet only each other or only constants, all get one length."""
    declared = [operand.declared for operand in operands if isinstance(operand, Variable) and operand.declared]
    if len(declared) == len(operands):
        # Spark leaves out a list that has an outer query's column.
        if symbol != "in" or all(isinstance(item, Column) for item in operands[1:]):
            operands = [_widened(*pair, declared, binder) for pair in zip(operands, declared, strict=True)]
    elif len(declared) == 1 and (length := _char_length(declared[0])):
        others = operands[1:] if symbol == "in" else [one for one in operands if not isinstance(one, Variable)]
        if others and all(other.type is STRING and is_constant(other) for other in others):
            operands = _beside_constants([binder.fold(operand) for operand in operands], length, binder)
    return binder.call(symbol, *operands)


def _beside_constants(operands: Sequence[Expression], length: int, binder: Binder) -> list[Expression]:
    texts = [operand.value for operand in operands if isinstance(operand, Literal)]
    if None in texts and any(text is not None for text in texts[texts.index(None) :]):
        raise errors.not_supported("A NULL before a string in a CHAR column's IN list, from which Spark drops items,")
    lengths = [len(operand.value or "") if isinstance(operand, Literal) else length for operand in operands]
    longest = max(lengths)
    return [
        one if own == longest else _filled(one, longest, binder) for one, own in zip(operands, lengths, strict=True)
    ]


def _filled(text: Expression, length: int, binder: Binder) -> Expression:
    return binder.fold(binder.call("rpad", text, literal(length, INT))).labelled(column_text(text))


def _widened(column: Expression, own: DataType, declared: Sequence[DataType], binder: Binder) -> Expression:
    if (target := _widest(own, declared)) == own:
        return column
    if length := _char_length(target):
        return _filled(column, length, binder)
    return padded_to(column, target, binder)


def padded_to(value: Expression, declared: DataType, binder: Binder) -> Expression:
    return binder.call("padded as", value, literal(None, declared)).labelled(column_text(value))


def _widest(own: DataType, declared: Sequence[DataType]) -> DataType:
    """`own`, with each CHAR that the other types have in the same place at the longest of their lengths."""
    if all(lengths := [_char_length(one) for one in declared]):
        return declared[lengths.index(max(lengths))]
    elements = [one.element for one in declared if isinstance(one, ArrayType)]
    if isinstance(own, ArrayType) and len(elements) == len(declared):
        return replace(own, element=_widest(own.element, elements))
    structs = [one.fields for one in declared if isinstance(one, StructType)]
    if isinstance(own, StructType) and len(structs) == len(declared) and len(set(map(len, structs))) == 1:
        stacks = zip(own.fields, zip(*structs, strict=True), strict=True)
        widest = (replace(one, type=_widest(one.type, [other.type for other in stack])) for one, stack in stacks)
        return StructType(tuple(widest))
    return own


def _char_length(data_type: DataType) -> int:
    return data_type.length if isinstance(data_type, CharType) and not data_type.varying else 0


@scalar("padded as", internal=True, takes=(ANY, ANY), returns=lambda call: call.arguments[0].type)
def padded_as(call: Call, value: Sql, _: Sql) -> Sql:
    """The second argument is a NULL of the type that has the lengths."""
    return padded(value, call.arguments[1].type)


def padded(value: Sql, declared: DataType) -> Sql:
    """The value with its CHARs filled up to their lengths."""
    if not any(map(_char_length, types.walk_type(declared))):
        return value
    if isinstance(declared, CharType):
        return sql("{text} || repeat(' ', {length} - length({text}))", text=value, length=declared.length)
    return rebuilt(value.typed(types.without_lengths(declared)), declared, padded)
