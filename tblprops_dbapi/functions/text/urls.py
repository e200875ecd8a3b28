"""URLs, read as `java.net.URI` reads them."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Unpack

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BOOLEAN, STRING
from tblprops_dbapi.functions.fragments import NULL, Sql, apply, case, constant, fail, let, sql
from tblprops_dbapi.functions.guards import computed_once
from tblprops_dbapi.functions.python_calls import python_function
from tblprops_dbapi.functions.registry import Declaration, F, scalar
from tblprops_dbapi.functions.signatures import always
from tblprops_dbapi.functions.text.arguments import TEXT, known
from tblprops_dbapi.functions.text.encodings import decode_leniently
from tblprops_dbapi.functions.text.matching import matcher_for
from tblprops_dbapi.plan.expressions import Call, Mode

_SCHEME = "[a-zA-Z][a-zA-Z0-9+.-]*"
_TAIL = "(?:[a-zA-Z0-9-]*[a-zA-Z0-9])?"
_OCTET = "0*(?:25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])"
_HOST = rf"(?:[a-zA-Z0-9]{_TAIL}\.)+[a-zA-Z]{_TAIL}\.?|[a-zA-Z0-9]{_TAIL}\.?|(?:{_OCTET}\.){{3}}{_OCTET}"
_UNRESERVED = "a-zA-Z0-9_!.~'()*$,;:&=+"
_ESCAPED = "%[0-9a-fA-F]{2}"
# What DuckDB takes apart by itself: a URL in ASCII with a host name, and the patterns that find its parts.
_ORDINARY_URL = (
    rf"{_SCHEME}://(?:{_HOST})(?::[0-9]{{1,5}})?(?:/(?:[{_UNRESERVED}@/-]|{_ESCAPED})*)?"
    rf"(?:\?(?:[{_UNRESERVED}@/?-]|{_ESCAPED})*)?(?:#(?:[{_UNRESERVED}@/?-]|{_ESCAPED})*)?"
)
_ORDINARY_PARTS = {
    "PROTOCOL": "^([^:]*)", "HOST": "^[^/]*//([^:/?#]*)", "AUTHORITY": "^[^/]*//([^/?#]*)", "REF": "^[^#]*#(.*)",
    "PATH": "^[^/]*//[^/?#]*([^?#]*)", "FILE": "^[^/]*//[^/?#]*([^#]*)", "QUERY": r"^[^?#]*\?([^#]*)",
}  # fmt: skip


@cache
def _uri_syntax() -> re.Pattern[str]:
    def run(extra: str) -> str:
        return rf"(?>(?:[{_UNRESERVED}{extra}-]|{_ESCAPED}|[^\x00-\xa0\s])*)"

    anything = run(r"@/?\[\]")
    server = rf"(?:(?P<USERINFO>{run('')})@)?(?P<HOST>{_HOST}|\[[0-9a-fA-F:.]+(?:%[\w.]+)?\])(?::0*[0-9]{{0,9}})?"
    # An authority that is no host name is still valid. A first segment with a colon must be a scheme.
    return re.compile(
        rf"(?:{_SCHEME}:(?![/#]|\Z){anything}|(?:{_SCHEME}:(?=/)|(?![^/?#]*:))"
        rf"(?://(?=.)(?P<AUTHORITY>{server}|{run('@')})(?![^/?#])|(?!//))(?P<PATH>{run('@/')})"
        rf"(?:\?(?P<QUERY>{anything}))?)(?:#(?P<REF>{anything}))?"
    )


def _is_ipv6(address: str) -> bool:
    from ipaddress import IPv6Address

    try:
        IPv6Address(address)
    except ValueError:
        return False
    return True


@python_function(STRING, STRING, BOOLEAN, returns=STRING)
def _url_part(url: str, part: str, raises: bool) -> str | None:
    found = _uri_syntax().fullmatch(url)
    if not found or ((found["HOST"] or "").startswith("[") and not _is_ipv6(found["HOST"][1:-1])):
        if raises:
            # The URL stays out of the message, since it may hold a password.
            raise errors.spark_error("INVALID_URL", "A URL is malformed. try_parse_url gives NULL instead.")
        return None
    if part == "PROTOCOL":
        return url.partition(":")[0] if re.match(f"{_SCHEME}:", url) else None
    if part == "FILE":
        return found["PATH"] if found["QUERY"] is None else f"{found['PATH']}?{found['QUERY']}"
    return found["AUTHORITY"] or None if part == "AUTHORITY" else found.groupdict().get(part)


@python_function(STRING, STRING, returns=STRING)
def _query_value(query: str, key: str) -> str | None:
    # Spark puts the key into its pattern unquoted.
    found = matcher_for(f"(&|^){key}=([^&]*)").search(query)
    return found[2] if found else None


def _group_or_null(text: Sql, pattern: str) -> Sql:
    template = "CASE WHEN regexp_matches({text}, {pattern}) THEN regexp_extract({text}, {pattern}, 1) END"
    return sql(template, text=text, pattern=constant(pattern, STRING))


def _declare_parser(name: str, **declaration: Unpack[Declaration]) -> Callable[[F], F]:
    shared = Declaration(
        takes=(TEXT, TEXT, TEXT), optional=1, returns=STRING, nullable=always, strict=True, folds_late=True
    )
    return scalar(name, **(shared | declaration))


def _value_in_query(query: Sql, part: Sql, key: Sql) -> Sql:
    if re.fullmatch(r"[\w-]+", known(key) or "", re.ASCII):
        value = _group_or_null(query, f"(?:&|^){known(key)}=([^&]*)")
    else:
        value = _query_value(query, key)
    if known(part) == "QUERY" and not key.nullable:
        return value
    return sql("CASE WHEN {part} = 'QUERY' AND {key} IS NOT NULL THEN {value} END", part=part, key=key, value=value)


@_declare_parser("parse_url")
def parse_url(call: Call, url: Sql, part: Sql, key: Sql | None = None) -> Sql:
    """A URL's PROTOCOL, HOST, AUTHORITY, USERINFO, PATH, FILE, REF or QUERY, or one value from its QUERY.

    > SELECT parse_url('https://example.org/tides?port=hull', 'PATH'), parse_url('/?port=hull', 'QUERY', 'port')
    /tides | hull
    """
    if key is not None:
        # Spark evaluates the URL, which may fail, whatever the part and the key are.
        return let(url, lambda url: _value_in_query(parse_url(call, url, constant("QUERY", STRING)), part, key))
    raises = constant(call.mode is Mode.ANSI, BOOLEAN)
    if known(part) not in _ORDINARY_PARTS:
        return _url_part(url, part, raises)

    def extract(url: Sql) -> Sql:
        pattern = _ORDINARY_PARTS[known(part)]
        found = (
            _group_or_null(url, pattern)
            if known(part) in ("QUERY", "REF")
            else apply("regexp_extract", url, pattern, 1)
        )
        return case([(apply("regexp_full_match", url, _ORDINARY_URL), found)], _url_part(url, part, raises))

    return let(url, extract)


@_declare_parser("try_parse_url", mode=Mode.TRY)
def try_parse_url(call: Call, *arguments: Sql) -> Sql:
    """As parse_url, with NULL for a malformed URL.

    > SELECT try_parse_url('no url', 'HOST')
    NULL
    """
    return parse_url(call, *arguments)


@scalar("url_encode", takes=(STRING,), returns=STRING, nullable=always, strict=True, folds_late=True)
def url_encode(text: Sql) -> Sql:
    """A string as an HTML form would send it.

    > SELECT url_encode('fish & chips')
    fish+%26+chips
    """
    return sql(
        "CASE WHEN contains({text}, '*') OR contains({text}, '~')"
        " THEN replace(replace(replace(url_encode({text}), '%20', '+'), '%2A', '*'), '~', '%7E')"
        " WHEN contains({text}, ' ') THEN replace(url_encode({text}), '%20', '+') ELSE url_encode({text}) END",
        text=text,
    )


@python_function(STRING, returns=STRING)
def _unquote(text: str) -> str:
    from urllib.parse import unquote_to_bytes

    # Java reads the two characters after a % as a number, which may have a sign.
    return decode_leniently(unquote_to_bytes(re.sub("%[+-]", "%0", text).replace("+", " ")))


def _decode(text: Sql, failure: Sql) -> Sql:
    def decoded(text: Sql) -> Sql:
        return sql(
            "CASE WHEN NOT contains({text}, '%') THEN replace({text}, '+', ' ')"
            " WHEN NOT regexp_matches({text}, {odd}) THEN coalesce(TRY(url_decode(replace({text}, '+', ' '))), {slow})"
            " WHEN NOT regexp_full_match({text}, {valid}) THEN {failure} ELSE {slow} END",
            text=text,
            odd="%[0-9a-fA-F]?(?:[^0-9a-fA-F]|$)",
            valid="(?:[^%]|%[0-9a-fA-F+][0-9a-fA-F]|%-0)*",
            failure=failure,
            slow=_unquote(text),
        )

    # TRY must not swallow an error in the text's own expression.
    return computed_once(text, decoded)


@scalar("url_decode", takes=(STRING,), returns=STRING, nullable=always, strict=True, folds_late=True)
def url_decode(text: Sql) -> Sql:
    """The string that an HTML form sent.

    > SELECT url_decode('fish+%26+chips')
    fish & chips
    """
    return _decode(text, fail("CANNOT_DECODE_URL", "In an encoded URL, two hexadecimal digits must follow each %."))


@scalar("try_url_decode", takes=(STRING,), returns=STRING, nullable=always, strict=True, folds_late=True)
def try_url_decode(text: Sql) -> Sql:
    """As url_decode, with NULL for a malformed string.

    > SELECT try_url_decode('100%')
    NULL
    """
    return _decode(text, NULL)
