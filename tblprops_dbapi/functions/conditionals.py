"""Functions that choose one of their arguments."""

from __future__ import annotations

from collections.abc import Sequence

from tblprops_dbapi.datatypes import BOOLEAN, DOUBLE, FLOAT, INT, VOID, DataType
from tblprops_dbapi.functions import coercion
from tblprops_dbapi.functions.binder import Binder, unexpected_input
from tblprops_dbapi.functions.fragments import Sql, apply, case, constant, joined, lambda_, sql, struct
from tblprops_dbapi.functions.guards import let_all
from tblprops_dbapi.functions.ordering import order_key, require_orderable
from tblprops_dbapi.functions.predicates import beside_decimal, coerce_and_compare, compared_as
from tblprops_dbapi.functions.registry import Declaration, rewrite, scalar
from tblprops_dbapi.functions.signatures import ANY, always, exactly, first_argument_type, if_all_arguments_are, one_of
from tblprops_dbapi.plan.expressions import Call, Expression, literal


def _merged_type(values: Sequence[Expression], call: Call) -> DataType:
    """The values have one type already, but may differ in which nested members can be NULL."""
    return coercion.wider_type([value.type for value in values], call.settings) or values[0].type


def _type_of_all(call: Call) -> DataType:
    return _merged_type(call.arguments, call)


def _outcome_positions(call: Call) -> list[int]:
    count = len(call.arguments)
    return [*range(1, count, 2), *([count - 1] if count % 2 else [])]


def _outcomes(call: Call) -> list[Expression]:
    return [call.arguments[position] for position in _outcome_positions(call)]


def _branches(call: Call, _: Binder) -> Call:
    arguments = list(call.arguments)
    if call.name == "if" and arguments[0].type is VOID:
        arguments[0] = coercion.coerce(arguments[0], BOOLEAN, call.settings)
    for position in range(0, len(arguments) - 1, 2):
        if arguments[position].type is not BOOLEAN:
            raise unexpected_input(call.name, position, BOOLEAN, arguments[position].type)
    unified = coercion.unify(_outcomes(call), "IF" if call.name == "if" else "CASE", call.settings)
    for position, outcome in zip(_outcome_positions(call), unified, strict=True):
        arguments[position] = outcome
    return call.with_arguments(arguments)


_BRANCHING = Declaration(
    prepare=_branches,
    returns=lambda call: _merged_type(_outcomes(call), call),
    nullable=lambda call: len(call.arguments) % 2 == 0 or any(outcome.nullable for outcome in _outcomes(call)),
)


def _as_case(_: Call, texts: Sequence[str]) -> str:
    branches = "".join(f" WHEN {test} THEN {outcome}" for test, outcome in zip(texts[::2], texts[1::2], strict=False))
    return f"CASE{branches}{f' ELSE {texts[-1]}' if len(texts) % 2 else ''} END"


@scalar("when", **_BRANCHING | Declaration(takes=(ANY, ANY), variadic=True, notation=_as_case))
def case_when(*parts: Sql) -> Sql:
    """The value after the first condition that is true, or else the ELSE value, or else NULL.

    > SELECT CASE WHEN 7 < 5 THEN 'small' WHEN 7 < 10 THEN 'medium' ELSE 'large' END
    medium
    """
    branches = zip(parts[::2], parts[1::2], strict=False)
    return case(branches, parts[-1]) if len(parts) % 2 else case(branches)


@scalar("if", **_BRANCHING | Declaration(takes=(ANY, ANY, ANY), notation=lambda _, texts: f"(IF({', '.join(texts)}))"))
def if_else(condition: Sql, if_true: Sql, otherwise: Sql) -> Sql:
    """The second argument if the condition is true, and the third if it is false or NULL.

    > SELECT if(3 > 2, 'yes', 'no'), if(3 > NULL, 'yes', 'no')
    yes | no
    """
    return case([(condition, if_true)], otherwise)


def _of_one_type(call: Call, _: Binder) -> Call:
    return call.with_arguments(coercion.unify(call.arguments, call.name, call.settings))


@scalar(
    "coalesce", takes=(ANY,), variadic=True, prepare=_of_one_type, returns=_type_of_all, nullable=if_all_arguments_are
)
def coalesce(*values: Sql) -> Sql:
    """The first argument that is not NULL.

    > SELECT coalesce(NULL, 'spare', 'last')
    spare
    """
    return apply("coalesce", *values)


@rewrite("nvl", aliases=("ifnull",), takes=(ANY, ANY), folds_late=True)
def nvl(binder: Binder, value: Expression, fallback: Expression) -> Expression:
    """The first argument, or the second if the first is NULL.

    > SELECT nvl(NULL, 9), ifnull(4, 9)
    9 | 4
    """
    return binder.call("coalesce", value, fallback)


@rewrite("nvl2", takes=(ANY, ANY, ANY), folds_late=True)
def nvl2(binder: Binder, value: Expression, if_present: Expression, if_null: Expression) -> Expression:
    """The second argument, or the third if the first is NULL.

    > SELECT nvl2('x', 'present', 'absent'), nvl2(NULL, 'present', 'absent')
    present | absent
    """
    return binder.call("if", binder.call("isnotnull", value), if_present, if_null)


def _comparable_pair(call: Call, binder: Binder) -> Call:
    value, unwanted = call.arguments
    compared_as("=", value.type, unwanted.type, call.settings)
    return call.with_arguments((value, beside_decimal(unwanted, value, binder)))


@scalar(
    "nullif", takes=(ANY, ANY), prepare=_comparable_pair, returns=first_argument_type, nullable=always, folds_late=True
)
def null_if(call: Call, *operands: Sql) -> Sql:
    """The first argument, or NULL if it equals the second.

    > SELECT nullif('n/a', 'n/a'), nullif('red', 'n/a')
    NULL | red
    """

    def unless_equal(value: Sql, unwanted: Sql) -> Sql:
        return case([(coerce_and_compare(call, "=", value, unwanted), constant(None, call.type))], value)

    return let_all(operands, unless_equal)


@rewrite("nullifzero", takes=(ANY,), folds_late=True)
def null_if_zero(binder: Binder, value: Expression) -> Expression:
    """The value, or NULL if it is zero.

    > SELECT nullifzero(0.0), nullifzero(0.5)
    NULL | 0.5
    """
    return binder.call("nullif", value, literal(0, INT))


@rewrite("zeroifnull", takes=(ANY,), folds_late=True)
def zero_if_null(binder: Binder, value: Expression) -> Expression:
    """The value, or zero if it is NULL.

    > SELECT zeroifnull(NULL), zeroifnull(6)
    0 | 6
    """
    return binder.call("coalesce", value, literal(0, INT))


@scalar(
    "nanvl",
    takes=(one_of(DOUBLE, FLOAT), one_of(DOUBLE, FLOAT, exactly(VOID))),
    prepare=_of_one_type,
    returns=first_argument_type,
)
def unless_nan(value: Sql, fallback: Sql) -> Sql:
    """The first argument, or the second if the first is NaN.

    > SELECT nanvl(sqrt(-4), 0), nanvl(sqrt(4), 0)
    0.0 | 2.0
    """
    return sql("CASE WHEN isnan({value}) THEN {fallback} ELSE {value} END", value=value, fallback=fallback)


def _ordered(call: Call, _: Binder) -> Call:
    values = coercion.unify(call.arguments, call.name, call.settings, promote_strings=False)
    require_orderable(values[0].type, call.name)
    return call.with_arguments(values)


_EXTREME = Declaration(
    takes=(ANY, ANY), variadic=True, prepare=_ordered, returns=_type_of_all, nullable=if_all_arguments_are
)


def _extreme(function: str, values: Sequence[Sql]) -> Sql:
    if order_key(values[0]) is values[0]:
        return apply(function, *values)
    present = sql("list_filter([{values}], lambda item: item IS NOT NULL)", values=joined(values))
    keyed = apply("list_transform", present, lambda_(lambda item: struct((order_key(item), item)), values[0].type))
    return apply("struct_extract", apply("list_max" if function == "greatest" else "list_min", keyed), "f1")


@scalar("greatest", **_EXTREME)
def greatest(*values: Sql) -> Sql:
    """The largest argument. NULLs are skipped.

    > SELECT greatest(4, NULL, 11, 7)
    11
    """
    return _extreme("greatest", values)


@scalar("least", **_EXTREME)
def least(*values: Sql) -> Sql:
    """The smallest argument. NULLs are skipped.

    > SELECT least('pear', NULL, 'fig')
    fig
    """
    return _extreme("least", values)
