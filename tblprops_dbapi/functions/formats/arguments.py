"""The schemas and options that the JSON and CSV functions are given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import STRING, ArrayType, CharType, DataType, Field, MapType, StructType
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.formats.options import Options
from tblprops_dbapi.functions.registry import F, scalar
from tblprops_dbapi.functions.signatures import ANY, Notation
from tblprops_dbapi.functions.text.arguments import TEXT
from tblprops_dbapi.plan.expressions import Call, Expression, Literal, literal
from tblprops_dbapi.plan.walks import is_foldable


def without_setup(call: Call, arguments: Sequence[str]) -> str:
    """A column's name leaves out the schema and the options."""
    return f"{call.name}({arguments[0]})"


def declare_reader(
    name: str,
    check: Callable[[Call, Binder], Call],
    nullable: Callable[[Call], bool],
    notation: Notation = without_setup,
) -> Callable[[F], F]:
    """Declares a function of a text, a schema and perhaps options."""
    return scalar(
        name, takes=(ANY, ANY, ANY), optional=1, prepare=check, returns=schema_of, nullable=nullable, notation=notation
    )


def with_options(call: Call, binder: Binder, position: int) -> Call:
    """The call with its options, at `position`, as a literal map. Its first argument is typed if it is NULL."""
    first, *rest = call.arguments[:position]
    given = call.arguments[position] if len(call.arguments) > position else literal((), MapType(STRING, STRING))
    if not isinstance(given.type, MapType) or not isinstance(folded := binder.fold(given), Literal):
        raise errors.spark_error("INVALID_OPTIONS.NON_MAP_FUNCTION", f"The options of {call.name} must be a map().")
    if given.type != MapType(STRING, STRING) or folded.value is None or any(None in pair for pair in folded.value):
        raise errors.spark_error("INVALID_OPTIONS.NON_STRING_TYPE", f"The options of {call.name} must be strings.")
    call = call.with_arguments([binder.cast(first, STRING) if first.type is types.VOID else first, *rest, folded])
    options_of(call)
    return call


def with_text(call: Call, binder: Binder) -> Call:
    """Spark looks at the type of the first argument only after the schema and the options."""
    text, *rest = call.arguments
    return call.with_arguments([binder.coerce(text, TEXT, call.name, 0), *rest])


def options_of(call: Call) -> Options:
    given = call.arguments[-1]
    assert isinstance(given, Literal)
    return Options(call.function.name.rpartition("_")[2], given.value, call.settings)


def with_schema(call: Call, binder: Binder) -> Call:
    """A call of from_json or from_csv, with a NULL of the schema's type in place of the schema."""
    text, schema, *options = call.arguments
    call = with_options(call.with_arguments([text, literal(None, _read_schema(schema, binder)), *options]), binder, 2)
    call = with_text(call, binder)
    if options_of(call).mode == "DROPMALFORMED":
        raise errors.spark_error("PARSE_MODE_UNSUPPORTED", f"{call.name} takes the mode PERMISSIVE or FAILFAST.")
    return call


def schema_of(call: Call) -> DataType:
    return call.arguments[1].type


def _read_schema(given: Expression, binder: Binder) -> DataType:
    text = binder.evaluate(given) if given.type is STRING and is_foldable(given) else None
    if text is None:
        raise errors.spark_error("INVALID_SCHEMA.NON_STRING_LITERAL", "A schema must be a constant string.")
    schema = _from_json_schema(text, binder) if text.lstrip().startswith("{") else binder.parse_schema(text)
    if any(isinstance(part, CharType) for part in types.walk_type(schema)):
        raise errors.spark_error("UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING", "Use STRING for CHAR or VARCHAR here.")
    if types.holds_time(schema):
        raise errors.not_supported("The type TIME in JSON and CSV")
    return types.as_nullable(schema)


def _from_json_schema(text: str, binder: Binder) -> DataType:
    """A schema as `StructType.json` writes it."""
    import json

    def read(node: Any) -> DataType:
        match node:
            case str():
                return binder.parse_schema(node)
            case {"type": "array", "elementType": element}:
                return ArrayType(read(element))
            case {"type": "map", "keyType": key, "valueType": value}:
                return MapType(read(key), read(value))
            case {"type": "struct", "fields": fields}:
                return StructType(tuple(Field(str(member["name"]), read(member["type"])) for member in fields))
        raise ValueError

    try:
        return read(json.loads(text))
    except (ValueError, KeyError, TypeError):
        raise errors.spark_error("PARSE_SYNTAX_ERROR", "The schema is neither SQL nor Spark's JSON form.") from None
