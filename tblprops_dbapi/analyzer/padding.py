"""CHAR(n) values are stored padded with spaces, so what they are compared with is padded too."""

from __future__ import annotations

from collections.abc import Sequence

from tblprops_dbapi.datatypes import INT, STRING, CharType
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.plan.expressions import Column, Expression, Literal, literal
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.plan.walks import is_constant


def padded_for_comparison(operands: Sequence[Expression], binder: Binder) -> Sequence[Expression]:
    """Where CHAR columns meet only each other and constant strings, all are brought to the longest length."""
    if not any(map(_char_length, operands)):
        return operands
    if not all(
        _char_length(operand) or (is_constant(operand) and operand.type is STRING) or _is_null(operand)
        for operand in operands
    ):
        return operands
    folded = [binder.fold(operand) for operand in operands]
    lengths = [
        len(operand.value or "") if isinstance(operand, Literal) else _char_length(operand) for operand in folded
    ]
    longest = literal(max(lengths), INT)
    return [
        operand
        if length == longest.value or _is_null(operand)
        else binder.fold(binder.call("rpad", operand, longest)).labelled(column_text(operand))
        for operand, length in zip(folded, lengths, strict=True)
    ]


def _is_null(operand: Expression) -> bool:
    return isinstance(operand, Literal) and operand.value is None


def _char_length(operand: Expression) -> int:
    declared = operand.declared if isinstance(operand, Column) else None
    return declared.length if isinstance(declared, CharType) and not declared.varying else 0
