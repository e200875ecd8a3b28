"""SET and RESET. A setting's key and value are raw text, not tokens."""

from __future__ import annotations

import re
from datetime import timedelta

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.sql.ast import Statement
from tblprops_dbapi.sql.ast import settings as ast
from tblprops_dbapi.sql.lexer import END
from tblprops_dbapi.sql.parser.names import at_string, parse_string
from tblprops_dbapi.sql.parser.openings import opens
from tblprops_dbapi.sql.tokens import Tokens

_TIME_ZONE = "spark.sql.session.timeZone"
_QUOTED = r"`((?:[^`]|``)*+)`"
_ASSIGNMENT = re.compile(rf"(?:{_QUOTED}|([A-Za-z0-9_.:\\]+))\s*+(?:=\s*+(?:{_QUOTED}|([^;]*)))?")


@opens("SET", "SET CATALOG|ROLE|VAR|VARIABLE|PATH .|=")
def parse_set(tokens: Tokens) -> Statement:
    """SET [-v | key ['=' value]]"""
    tokens.expect("SET")
    text = _take_rest(tokens)
    if text in ("", "-v"):
        return ast.ShowSettings(verbose=bool(text))
    key, value = _split(text)
    if key is None:
        raise tokens.error(
            "INVALID_SET_SYNTAX", "Write SET key = value, with backquotes round an unusual key or value."
        )
    return ast.ShowSettings(key) if value is None else ast.SetSetting(key, value)


@opens("RESET")
def parse_reset(tokens: Tokens) -> Statement:
    """RESET [key]"""
    tokens.expect("RESET")
    text = _take_rest(tokens)
    key, value = _split(text)
    if text and (key is None or value is not None):
        raise tokens.error(
            "INVALID_RESET_COMMAND_FORMAT", "Write RESET or RESET key, with backquotes round an unusual key."
        )
    return ast.ResetSettings(key)


def _take_rest(tokens: Tokens) -> str:
    start = tokens.items[tokens.position - 1].end
    while tokens.peek().kind != END:
        tokens.advance()
    return tokens.text[start:].rstrip("; \t\r\n").strip()


def _split(text: str) -> tuple[str | None, str | None]:
    if (found := _ASSIGNMENT.fullmatch(text)) is None:
        return None, None
    quoted_key, key, quoted_value, value = found.groups()
    return key or quoted_key.replace("``", "`"), value if quoted_value is None else quoted_value.replace("``", "`")


@opens("SET TIME ZONE")
def parse_set_time_zone(tokens: Tokens) -> Statement:
    """SET TIME ZONE (string | LOCAL | interval)"""
    tokens.expect("SET", "TIME", "ZONE")
    if at_string(tokens):
        return ast.SetSetting(_TIME_ZONE, parse_string(tokens))
    if tokens.accept("LOCAL"):
        # LOCAL is the engine's own default zone, which here does not depend on the machine.
        return ast.SetSetting(_TIME_ZONE, "UTC")
    if not tokens.at("INTERVAL"):
        raise tokens.error(None, "SET TIME ZONE takes a string, LOCAL or an interval.")
    return ast.SetSetting(_TIME_ZONE, _parse_offset(tokens))


def _parse_offset(tokens: Tokens) -> str:
    from tblprops_dbapi.sql.ast.expressions import Literal
    from tblprops_dbapi.sql.parser.expressions import parse_expression

    start, literal = tokens.peek(), parse_expression(tokens)
    offset = timedelta.max
    if isinstance(literal, Literal) and types.is_day_time(literal.type):
        offset = timedelta(microseconds=literal.value)
    if abs(offset) > timedelta(hours=18) or offset.microseconds:
        message = "A time zone is whole seconds, at most 18 hours from UTC."
        raise tokens.error("INVALID_INTERVAL_FORMAT.TIMEZONE_INTERVAL_OUT_OF_RANGE", message, start)
    text = str(abs(offset)).zfill(8).removesuffix(":00")
    return f"{'-' if offset.days < 0 else '+'}{text}" if offset else "Z"
