"""The types that Spark guesses for JSON and CSV. VOID stands for a value that says nothing of its type."""

from __future__ import annotations

import re
from contextlib import suppress
from decimal import Decimal
from functools import cache, reduce
from typing import Any

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BIGINT, DOUBLE, STRING, VOID, ArrayType, DataType, DecimalType, Field, StructType
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.formats.arguments import options_of, with_options, with_text, without_setup
from tblprops_dbapi.functions.formats.csv_reading import token_reader, tokenizer
from tblprops_dbapi.functions.formats.json_reading import dialect_of
from tblprops_dbapi.functions.formats.json_syntax import JSON_SPACES, parser
from tblprops_dbapi.functions.formats.options import Options
from tblprops_dbapi.functions.formats.records import Malformed, Reader, read_decimal
from tblprops_dbapi.functions.parameters import constant_value
from tblprops_dbapi.functions.registry import Declaration, rewrite
from tblprops_dbapi.functions.signatures import ANY
from tblprops_dbapi.intervals import fits
from tblprops_dbapi.plan.expressions import Call, Expression, literal
from tblprops_dbapi.plan.walks import is_foldable

_WIDENING = ((types.INT, BIGINT, DOUBLE), (types.DATE, types.TIMESTAMP_NTZ, types.TIMESTAMP))
_INTEGERS_AS_DECIMALS: dict[DataType, DataType] = {types.INT: DecimalType(10, 0), BIGINT: DecimalType(20, 0)}


def _decimal_type(whole_digits: int, scale: int) -> DataType:
    return DecimalType(whole_digits + scale, scale) if whole_digits + scale <= types.MAX_PRECISION else DOUBLE


def _type_of_decimal(number: Decimal) -> DataType:
    _, digits, exponent = number.as_tuple()
    if (scale := -int(exponent)) < 0:
        raise errors.spark_error("NEGATIVE_SCALE_DISALLOWED", "With prefersDecimal, no exponent may add zeros.")
    return _decimal_type(max(len(digits) - scale, 0), scale)


def merged(left: DataType, right: DataType) -> DataType:
    """The type that holds the values of both."""
    if left == right or VOID in (left, right):
        return left if right is VOID else right
    for order in _WIDENING:
        if left in order and right in order:
            return max(left, right, key=order.index)
    match _INTEGERS_AS_DECIMALS.get(left, left), _INTEGERS_AS_DECIMALS.get(right, right):
        case DecimalType() as one, DecimalType() as other:
            whole_digits = max(one.precision - one.scale, other.precision - other.scale)
            return _decimal_type(whole_digits, max(one.scale, other.scale))
        case (DecimalType(), types.DOUBLE) | (types.DOUBLE, DecimalType()):
            return DOUBLE
        case ArrayType(one_element), ArrayType(other_element):
            return ArrayType(merged(one_element, other_element))
        case StructType(one_fields), StructType(other_fields):
            fields = {member.name: member.type for member in one_fields}
            fields |= {member.name: merged(fields.get(member.name, VOID), member.type) for member in other_fields}
            return StructType(tuple(Field(name, fields[name]) for name in sorted(fields)))
    return STRING


def json_type(value: Any, options: Options) -> DataType:
    """The type of a parsed JSON value."""
    match value:
        case None | "":
            return VOID
        case tuple():
            members = sorted(value, key=lambda member: member[0])
            return StructType(tuple(Field(key, json_type(item, options)) for key, item in members))
        case list():
            return ArrayType(reduce(merged, [json_type(item, options) for item in value]) if value else VOID)
        case str():
            number = read_decimal(value) if options.flag("prefersDecimal") else None
            if number is None or int(number.as_tuple().exponent) > 0:
                return STRING
            return STRING if (found := _type_of_decimal(number)) is DOUBLE else found
        case _ if options.flag("primitivesAsString"):
            return STRING
        case bool():
            return types.BOOLEAN
        case int():
            return BIGINT if fits(value, 64) else _type_of_decimal(Decimal(value))
    return _type_of_decimal(value) if isinstance(value, Decimal) and options.flag("prefersDecimal") else DOUBLE


def settled(guess: DataType, options: Options) -> DataType | None:
    """The guess with STRING for what is still unknown. None stands for nothing at all, such as an empty struct."""
    match guess:
        case ArrayType(element):
            return (known := settled(element, options)) and ArrayType(known)
        case StructType(fields):
            kept = tuple(Field(member.name, known) for member in fields if (known := settled(member.type, options)))
            return StructType(kept) if kept else None
        case types.VOID:
            return None if options.flag("dropFieldIfAllNull") else STRING
    return guess


@cache
def _csv_candidates(options: Options) -> list[tuple[DataType, Reader]]:
    candidates = [types.INT, BIGINT, DOUBLE]
    if options.flag("preferDate", True):
        candidates.append(types.DATE)
    if options.timestamp_type is types.TIMESTAMP_NTZ:
        candidates.append(types.TIMESTAMP_NTZ)
    return [(each, token_reader(each, options)) for each in (*candidates, types.TIMESTAMP, types.BOOLEAN)]


def csv_type(token: str | None, options: Options) -> DataType:
    """The type of one field of CSV."""
    if not token or token == options.get("nullValue"):
        return VOID
    for candidate, read in _csv_candidates(options):
        if (
            candidate is DOUBLE
            and "," not in token
            and (number := read_decimal(token)) is not None
            and number.as_tuple().exponent == 0
        ):
            return _type_of_decimal(number)
        # With no pattern, only a date in full is taken for one.
        if candidate is types.DATE and not options.get("dateFormat") and not re.fullmatch(r"\d{4}-\d\d-\d\d", token):
            continue
        with suppress(Malformed):
            read(token)
            return candidate
    return STRING


def _prepare(call: Call, binder: Binder) -> Call:
    text, options = with_text(with_options(call, binder, 1), binder).arguments
    if not is_foldable(text):
        raise errors.datatype_mismatch("NON_FOLDABLE_INPUT", f"Argument 1 of {call.name} must be a constant.")
    return call.with_arguments([binder.fold(text), options])


_SCHEMA_OF: Declaration = {"takes": (ANY, ANY), "optional": 1, "prepare": _prepare, "notation": without_setup}


@rewrite("schema_of_json", **_SCHEMA_OF)
def schema_of_json(call: Call, *_: Binder | Expression) -> Expression:
    """The schema that a constant JSON text suggests.

    > SELECT schema_of_json('{"port": "Hull", "berths": [4, 9]}')
    STRUCT<berths: ARRAY<BIGINT>, port: STRING>
    """
    text, options = constant_value(call, 0), options_of(call)
    try:
        guess = json_type(parser(dialect_of(options))(text), options) if text.strip(JSON_SPACES) else VOID
    except Malformed:
        raise errors.spark_error(None, "The argument of schema_of_json is not JSON.", sqlstate="22023") from None
    if isinstance(guess, ArrayType) and isinstance(guess.element, StructType):
        return literal(ArrayType(settled(guess.element, options) or StructType(())).sql, STRING)
    otherwise = StructType(()) if isinstance(guess, StructType) else STRING
    return literal((settled(guess, options) or otherwise).sql, STRING)


@rewrite("schema_of_csv", **_SCHEMA_OF)
def schema_of_csv(call: Call, *_: Binder | Expression) -> Expression:
    """The schema that a constant line of CSV suggests.

    > SELECT schema_of_csv('Hull,11.5')
    STRUCT<_c0: STRING, _c1: DOUBLE>
    """
    line, options = constant_value(call, 0), options_of(call)
    if not line.strip():
        raise errors.spark_error(None, "The argument of schema_of_csv is blank.", sqlstate="22023")
    guesses = (csv_type(token, options) for token in tokenizer(options)(line))
    fields = tuple(Field(f"_c{index}", settled(guess, options) or STRING) for index, guess in enumerate(guesses))
    return literal(StructType(fields).sql, STRING)
