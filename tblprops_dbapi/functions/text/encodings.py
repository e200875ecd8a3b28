"""Between strings and binaries: character sets, Base64 and UTF-8 checks."""

from __future__ import annotations

import re
from collections.abc import Callable

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BINARY, BOOLEAN, STRING, DataType
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.fragments import NULL, Sql, apply, constant, fail, let, sql
from tblprops_dbapi.functions.padding import comparison
from tblprops_dbapi.functions.python_calls import python_function
from tblprops_dbapi.functions.registry import F, rewrite, scalar
from tblprops_dbapi.functions.signatures import ANY, always, if_any_argument_is
from tblprops_dbapi.functions.text.arguments import TEXT_OR_BYTES, known
from tblprops_dbapi.plan.expressions import Call, Cast, Expression, Literal, Mode, literal
from tblprops_dbapi.plan.naming import column_text

_CHARSETS = ("us-ascii", "iso-8859-1", "utf-8", "utf-16be", "utf-16le", "utf-16", "utf-32")
# With spark.sql.legacy.javaCharsets: those of Java's others that Python maps in just the same way.
_LEGACY_CHARSETS = r"utf8|ascii|latin1|utf-32[bl]e|iso-8859-(?:[2459]|1[35])|(?:windows-|cp)125[0-47]|koi8-[ru]"
_BASE64_DIGIT = "[A-Za-z0-9+/]"


def _codec(charset: str, any_charset: bool) -> str:
    name = charset.lower()
    if name in _CHARSETS or (any_charset and re.fullmatch(_LEGACY_CHARSETS, name)):
        return name
    if any_charset:
        raise errors.not_supported(f"The character set {charset}")
    message = f"The character set must be one of {', '.join(_CHARSETS)}, not {charset}."
    raise errors.spark_error("INVALID_PARAMETER_VALUE.CHARSET", message)


def _malformed(charset: str) -> errors.DatabaseError:
    return errors.spark_error("MALFORMED_CHARACTER_CODING", f"A value does not fit the character set {charset}.")


@python_function(STRING, STRING, BOOLEAN, BOOLEAN, returns=BINARY)
def _encode(text: str, charset: str, any_charset: bool, replaces: bool) -> bytes:
    codec = _codec(charset, any_charset)
    # Java writes the high byte first, and says so only in UTF-16.
    mark = "\ufeff" if codec == "utf-16" and text else ""
    try:
        return (mark + text).encode(codec + "be" * (codec in ("utf-16", "utf-32")), "replace" if replaces else "strict")
    except UnicodeError:
        raise _malformed(charset) from None


def decode_leniently(data: bytes) -> str:
    """UTF-8 as Java reads it, with U+FFFD for what is invalid: one for a whole surrogate, where Python has three."""
    return re.sub(rb"\xed[\xa0-\xbf][\x80-\xbf]?", b"\xff", data).decode(errors="replace")


@python_function(BINARY, STRING, BOOLEAN, BOOLEAN, returns=STRING)
def _decode(data: bytes, charset: str, any_charset: bool, replaces: bool) -> str:
    codec = _codec(charset, any_charset)
    if replaces and codec in ("utf-8", "utf8"):
        return decode_leniently(data)
    if codec in ("utf-16", "utf-32"):
        marks = tuple("\ufeff".encode(codec + order) for order in ("be", "le"))
        codec += "" if data.startswith(marks) else "be"
    try:
        return data.decode(codec, "replace" if replaces else "strict")
    except UnicodeError:
        raise _malformed(charset) from None


def _leniency(call: Call) -> tuple[Sql, Sql]:
    return (
        constant(call.settings.flag("spark.sql.legacy.javaCharsets"), BOOLEAN),
        constant(call.settings.flag("spark.sql.legacy.codingErrorAction"), BOOLEAN),
    )


def _is_utf8(charset: Sql) -> bool:
    return (known(charset) or "").lower() == "utf-8"


def text_or(data: Sql, otherwise: Callable[[Sql], Sql]) -> Sql:
    """The bytes as a string if they are UTF-8, and `otherwise(data)` if they are not."""
    template = "CASE WHEN encode(decode({data}, 'replace')) <> {data} THEN {other} ELSE decode({data}, 'replace') END"
    return let(data, lambda data: sql(template, data=data, other=otherwise(data)))


@scalar("encode", takes=(STRING, STRING), returns=BINARY, nullable=always, strict=True)
def encode(call: Call, text: Sql, charset: Sql) -> Sql:
    """A string's bytes in US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE or UTF-32.

    > SELECT encode('né', 'UTF-8')
    X'6EC3A9'
    """
    return apply("encode", text) if _is_utf8(charset) else _encode(text, charset, *_leniency(call))


@scalar("decode_bytes", internal=True, takes=(BINARY, STRING), returns=STRING, nullable=always, strict=True)
def decode_bytes(call: Call, data: Sql, charset: Sql) -> Sql:
    def in_python(data: Sql) -> Sql:
        return _decode(data, charset, *_leniency(call))

    return text_or(data, in_python) if _is_utf8(charset) else in_python(data)


@rewrite("decode", takes=(ANY, ANY), variadic=True, folds_late=True)
def decode(binder: Binder, value: Expression, *rest: Expression) -> Expression:
    """Bytes read in a character set. With more arguments, the result paired with the first equal value, or a default.

    > SELECT decode(X'6EC3A9', 'UTF-8'), decode(2, 1, 'one', 2, 'two', 'many')
    né | two
    """
    if len(rest) == 1:
        return binder.call("decode_bytes", value, *rest)
    branches = [
        part
        for key, result in zip(rest[::2], rest[1::2], strict=False)
        for part in (comparison("<=>", (value, key), binder), result)
    ]
    return binder.call("when", *branches, rest[-1] if len(rest) % 2 else literal(None, STRING))


@scalar("base64", takes=(BINARY,), returns=STRING, strict=True)
def to_base64(call: Call, data: Sql) -> Sql:
    """Bytes in Base64, in lines of 76 characters.

    > SELECT base64('tide')
    dGlkZQ==
    """
    if not call.settings.flag("spark.sql.chunkBase64String.enabled", True):
        return apply("to_base64", data)
    return sql(
        "CASE WHEN octet_length({data}) > 57 THEN concat_ws({line_end}, regexp_extract_all(to_base64({data}), {line}))"
        " ELSE to_base64({data}) END",
        data=data,
        line_end="\r\n",
        line=".{1,76}",
    )


def _from_base64(text: Sql, ignored: str, spare_padding: str, failure: Sql) -> Sql:
    """`ignored` matches what is skipped, and in its first group the padding from which nothing is."""
    digit = _BASE64_DIGIT

    def decoded(text: Sql) -> Sql:
        return sql(
            "CASE WHEN regexp_full_match({text}, {exact}) THEN from_base64({text})"
            " ELSE invoke(lambda d: CASE WHEN NOT regexp_full_match(d, {valid}) THEN {failure}"
            " ELSE from_base64(rtrim(d, '=') || repeat('=', -strlen(rtrim(d, '=')) & 3)) END,"
            r" regexp_replace({text}, {ignored}, '\1', 'g')) END",
            text=text,
            ignored=ignored,
            exact=f"(?:{digit}{{4}})*(?:{digit}{{2}}==|{digit}{{3}}=)?",
            valid=f"(?:{digit}{{4}})*(?:{digit}{{2}}(?:=={spare_padding})?|{digit}{{3}}=?{spare_padding})?",
            failure=failure,
        )

    return let(text, decoded)


@scalar("unbase64", takes=(STRING,), returns=BINARY, strict=True)
def from_base64(text: Sql) -> Sql:
    """The bytes of a Base64 string. Characters outside its alphabet are skipped.

    > SELECT unbase64('dGlkZQ==')
    X'74696465'
    """
    return _from_base64(text, "(==|=[^=]+=)|[^A-Za-z0-9+/=]+", "=*", fail(None, "A Base64 string ends badly."))


def _binary_format(call: Call) -> str | None:
    given = call.arguments[1:] or (literal("hex", STRING),)
    return given[0].value.lower() if isinstance(given[0], Literal) and given[0].value is not None else None


def _check_binary_format(call: Call, _: Binder) -> Call:
    if call.mode is not Mode.TRY and _binary_format(call) not in ("hex", "base64", "utf-8", "utf8", None):
        raise errors.datatype_mismatch("INVALID_ARG_VALUE", "The format of to_binary must be hex, base64 or utf-8.")
    return call


def _declare_to_binary(name: str, mode: Mode, folds_late: bool = False) -> Callable[[F], F]:
    return scalar(
        name,
        mode=mode,
        takes=(STRING, STRING),
        optional=1,
        constant=(1,),
        folds_late=folds_late,
        prepare=_check_binary_format,
        returns=BINARY,
        nullable=lambda call: call.mode is Mode.TRY or _binary_format(call) != "base64" or if_any_argument_is(call),
        strict=True,
    )


@_declare_to_binary("to_binary", Mode.ANSI)
def to_binary(call: Call, text: Sql, *_: Sql) -> Sql:
    """The bytes that a string spells in `hex` (the default), `base64` or `utf-8`.

    > SELECT to_binary('cafe'), to_binary('yv4=', 'base64')
    X'CAFE' | X'CAFE'
    """
    notation = _binary_format(call)
    nothing = constant(None, BINARY)
    failure = nothing if call.mode is Mode.TRY else fail("CONVERSION_INVALID_INPUT", f"A string is not {notation}.")
    if notation == "hex":
        template = "CASE WHEN regexp_matches({text}, '[^0-9a-fA-F]') THEN {failure} ELSE unhex({text}) END"
        return sql(template, text=text, failure=failure)
    if notation == "base64":
        return _from_base64(text, r"(?s)(=.*)|[\t-\r\x1c-\x20]+", "", failure)
    return apply("encode", text) if notation in ("utf-8", "utf8") else nothing


@_declare_to_binary("try_to_binary", Mode.TRY, folds_late=True)
def try_to_binary(call: Call, text: Sql, *_: Sql) -> Sql:
    """As to_binary, with NULL for a string that is not in the format.

    > SELECT try_to_binary('tea')
    NULL
    """
    return to_binary(call, text)


def _before_casting(call: Call, _: Binder) -> Call:
    """Our strings are always UTF-8, so a check of bytes that were cast to one looks at the bytes."""
    (value,) = call.arguments
    if isinstance(value, Cast) and value.child.type is BINARY:
        return call.with_arguments([value.child.labelled(column_text(value))])
    return call


def _declare_utf8_check(name: str, returns: DataType = STRING) -> Callable[[F], F]:
    return scalar(
        name,
        takes=(TEXT_OR_BYTES,),
        prepare=_before_casting,
        returns=returns,
        nullable=always,
        strict=True,
        folds_late=True,
    )


@_declare_utf8_check("try_validate_utf8")
def try_validate_utf8(value: Sql) -> Sql:
    """A value as a string, or NULL if it is not valid UTF-8.

    > SELECT try_validate_utf8(X'6F6B'), try_validate_utf8(X'FF')
    ok | NULL
    """
    return text_or(value, lambda _: NULL) if value.type is BINARY else value


@_declare_utf8_check("validate_utf8")
def validate_utf8(value: Sql) -> Sql:
    """A value as a string, or an error if it is not valid UTF-8.

    > SELECT validate_utf8(X'6F6B')
    ok
    """
    failure = fail("INVALID_UTF8_STRING", "A value is not valid UTF-8.")
    return text_or(value, lambda _: failure) if value.type is BINARY else value


@_declare_utf8_check("is_valid_utf8", BOOLEAN)
def is_valid_utf8(value: Sql) -> Sql:
    """Whether a value is valid UTF-8.

    > SELECT is_valid_utf8(X'FF')
    false
    """
    template = "CASE WHEN {value} IS NOT NULL THEN {text} IS NOT NULL END"
    return let(value, lambda value: sql(template, value=value, text=try_validate_utf8(value)))


@python_function(BINARY, returns=STRING)
def _with_replacements(data: bytes) -> str:
    return data.decode(errors="replace")


@_declare_utf8_check("make_valid_utf8")
def make_valid_utf8(value: Sql) -> Sql:
    """A value as a string, with U+FFFD for each stretch that is not valid UTF-8.

    > SELECT make_valid_utf8(X'6FFF6B')
    o�k
    """
    return text_or(value, _with_replacements) if value.type is BINARY else value
