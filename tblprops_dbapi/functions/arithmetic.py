"""The arithmetic operators. Each coerces its operands, then picks the operation on numbers or on dates and times."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.datatypes import BIGINT, DOUBLE, STRING, VOID, DataType, DecimalType
from tblprops_dbapi.functions import casts, coercion
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.cast_lowering import is_temporal
from tblprops_dbapi.functions.registry import Declaration, rewrite
from tblprops_dbapi.functions.signatures import ANY, NUMERIC, Notation, as_called, as_infix
from tblprops_dbapi.plan.expressions import Call, Expression, Mode
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.settings import Settings


def _has_temporal(operands: Sequence[Expression]) -> bool:
    return any(is_temporal(operand.type) for operand in operands)


def _operand_types(symbol: str, left: Expression, right: Expression, settings: Settings) -> tuple[DataType, DataType]:
    first, second = left.type, right.type
    if not settings.ansi:
        first, second = (DOUBLE if given is STRING else given for given in (first, second))
    if symbol == "/" and first is VOID and types.is_numeric(second):
        return DOUBLE, DOUBLE
    common = coercion.operand_type(first, second, settings)
    if isinstance(common, DecimalType):
        return (
            (common, common) if VOID in (first, second) else (coercion.decimal_for(left), coercion.decimal_for(right))
        )
    if common is VOID:
        common = BIGINT if symbol == "div" else DOUBLE
    if common is None or not types.is_numeric(common) or (symbol == "div" and types.is_floating(common)):
        raise coercion.unfit_operands(symbol, first, second)
    common = {"/": DOUBLE, "div": BIGINT}.get(symbol, common)
    return common, common


def numeric_operands(symbol: str) -> Callable[[Call, Binder], Call]:
    """Coerces a call's operands as the operator does, unless they are dates, times or intervals."""

    def prepare(call: Call, binder: Binder) -> Call:
        if symbol != "%" and _has_temporal(call.arguments):
            return call
        if len(call.arguments) == 1:
            return call.with_arguments([binder.coerce(call.arguments[0], NUMERIC, call.name, 0)])
        left, right = call.arguments
        operands = []
        for operand, target in zip(call.arguments, _operand_types(symbol, left, right, call.settings), strict=True):
            if operand.type is STRING and call.settings.ansi:
                # A string is read as the other operand's kind of number, even where both then become doubles.
                read_as = coercion.operand_type(left.type, right.type, call.settings) or target
                operand = binder.cast(operand, read_as, Mode.TRY if call.mode is Mode.TRY else None)
            operands.append(binder.cast(operand, target))
        return call.with_arguments(operands)

    return prepare


def _try_operands(symbol: str) -> Callable[[Call, Binder], Call]:
    """Unless both operands are numbers, Spark's try_ functions catch the operands' own errors too."""

    def prepare(call: Call, binder: Binder) -> Call:
        if not all(types.is_numeric(operand.type) for operand in call.arguments):
            call = call.with_arguments([casts.tried(operand) for operand in call.arguments])
        return numeric_operands(symbol)(call, binder)

    return prepare


def _operate(symbol: str, call: Call, binder: Binder) -> Expression:
    if not _has_temporal(call.arguments):
        return binder.call(f"number {symbol}", *call.arguments, mode=call.mode)
    from tblprops_dbapi.functions.temporal.arithmetic import temporal_operation

    if (operation := temporal_operation(symbol, call.arguments, binder, call.mode)) is not None:
        return operation
    first, last = call.arguments[0], call.arguments[-1]
    if len(call.arguments) == 1:
        return binder.coerce(first, NUMERIC, call.name, 0)
    raise coercion.unfit_operands(symbol, first.type, last.type)


def as_operator(symbol: str) -> Notation:
    """Infix, or prefix for one operand, unless it was called by a function's name."""

    def show(call: Call, operands: Sequence[str]) -> str:
        if call.name.isidentifier() and call.name != symbol:
            return as_called(call, operands)
        return f"({symbol} {operands[0]})" if len(operands) == 1 else as_infix(symbol)(call, operands)

    return show


def _operator(symbol: str) -> Declaration:
    prepare = numeric_operands(symbol)
    return Declaration(takes=(ANY, ANY), prepare=prepare, notation=as_operator(symbol), named_by_result=True)


def _named_operation(symbol: str, call: Call, binder: Binder) -> Expression:
    """An operator on numbers names itself, and one on dates is often named after what it turns into."""
    result = _operate(symbol, call, binder)
    if _has_temporal(call.arguments):
        has_name = result.label is not None and result not in call.arguments
    else:
        has_name = call.name == call.function.name
    return result if has_name else result.labelled(column_text(call))


@rewrite("+", **_operator("+"))
def plus(call: Call, binder: Binder, *_: Expression) -> Expression:
    """The sum of two numbers, or a date or time moved by an interval.

    > SELECT 40 + 2, 0.5 + 0.25
    42 | 0.75
    """
    return _named_operation("+", call, binder)


@rewrite("-", **_operator("-") | Declaration(optional=1))
def minus(call: Call, binder: Binder, *operands: Expression) -> Expression:
    """The difference of two numbers, dates, times or intervals.

    > SELECT 10 - 12, -(3 - 4)
    -2 | 1
    """
    return _named_operation("-" if len(operands) == 2 else "negative", call, binder)


@rewrite("*", **_operator("*"))
def times(call: Call, binder: Binder, *_: Expression) -> Expression:
    """The product of two numbers, or of an interval and a number.

    > SELECT 6 * 7, 1.5 * 1.5
    42 | 2.25
    """
    return _named_operation("*", call, binder)


@rewrite("/", **_operator("/"))
def divided_by(call: Call, binder: Binder, *_: Expression) -> Expression:
    """The quotient: a decimal for decimals, and a double for other numbers.

    > SELECT 9 / 2, 1.25 / 3
    4.5 | 0.416667
    """
    return _named_operation("/", call, binder)


@rewrite("div", **_operator("div"))
def whole_quotient(call: Call, binder: Binder, *_: Expression) -> Expression:
    """The quotient without its fraction, as a BIGINT.

    > SELECT 9 div 2, -9.9 div 2
    4 | -4
    """
    return _named_operation("div", call, binder)


@rewrite("%", **_operator("%") | Declaration(aliases=("mod",)))
def remainder(call: Call, binder: Binder, *_: Expression) -> Expression:
    """What is left after division, with the sign of the dividend.

    > SELECT 17 % 5, mod(-17, 5)
    2 | -2
    """
    return _named_operation("%", call, binder)


@rewrite("negative", takes=(ANY,), prepare=numeric_operands("-"))
def negative(call: Call, binder: Binder, _: Expression) -> Expression:
    """The number or interval with the other sign.

    > SELECT negative(8)
    -8
    """
    return _operate("negative", call, binder)


@rewrite("positive", takes=(ANY,), prepare=numeric_operands("+"), notation=lambda _, operands: f"(+ {operands[0]})")
def positive(call: Call, binder: Binder, value: Expression) -> Expression:
    """The number or interval as it is.

    > SELECT positive(-8)
    -8
    """
    is_interval = isinstance(value.type, types.IntervalType) or value.type is types.CALENDAR_INTERVAL
    return binder.call("number positive", value if is_interval else binder.coerce(value, NUMERIC, call.name, 0))


@rewrite("abs", takes=(ANY,), prepare=numeric_operands("abs"))
def absolute(call: Call, binder: Binder, _: Expression) -> Expression:
    """The number or interval without its sign.

    > SELECT abs(-2.5)
    2.5
    """
    return _operate("abs", call, binder)


@rewrite("try_add", takes=(ANY, ANY), mode=Mode.TRY, prepare=_try_operands("+"), folds_late=True)
def try_add(call: Call, binder: Binder, *_: Expression) -> Expression:
    """The sum, or NULL on overflow.

    > SELECT try_add(100Y, 27Y), try_add(100Y, 28Y)
    127 | NULL
    """
    return _operate("+", call, binder)


@rewrite("try_subtract", takes=(ANY, ANY), mode=Mode.TRY, prepare=_try_operands("-"), folds_late=True)
def try_subtract(call: Call, binder: Binder, *_: Expression) -> Expression:
    """The difference, or NULL on overflow.

    > SELECT try_subtract(-100Y, 28Y), try_subtract(-100Y, 29Y)
    -128 | NULL
    """
    return _operate("-", call, binder)


@rewrite("try_multiply", takes=(ANY, ANY), mode=Mode.TRY, prepare=_try_operands("*"), folds_late=True)
def try_multiply(call: Call, binder: Binder, *_: Expression) -> Expression:
    """The product, or NULL on overflow.

    > SELECT try_multiply(40000, 40000), try_multiply(50000, 50000)
    1600000000 | NULL
    """
    return _operate("*", call, binder)


@rewrite("try_divide", takes=(ANY, ANY), mode=Mode.TRY, prepare=_try_operands("/"), folds_late=True)
def try_divide(call: Call, binder: Binder, *_: Expression) -> Expression:
    """The quotient, or NULL for a divisor of zero or on overflow.

    > SELECT try_divide(7, 4), try_divide(7, 0)
    1.75 | NULL
    """
    return _operate("/", call, binder)


@rewrite("try_mod", takes=(ANY, ANY), mode=Mode.TRY, prepare=_try_operands("%"), folds_late=True)
def try_mod(call: Call, binder: Binder, *_: Expression) -> Expression:
    """The remainder, or NULL for a divisor of zero.

    > SELECT try_mod(7, 4), try_mod(7, 0)
    3 | NULL
    """
    return _operate("%", call, binder)
