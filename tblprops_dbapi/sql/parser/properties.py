"""Property keys, values and lists, and the statements that read and change a table's."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from typing import TypeVar

from tblprops_dbapi.binding import require_unicode
from tblprops_dbapi.sql.ast import Name
from tblprops_dbapi.sql.ast import properties as ast
from tblprops_dbapi.sql.lexer import NUMBER, STRING, string_value
from tblprops_dbapi.sql.parser.names import at_string, parse_name, parse_single_string, parse_string
from tblprops_dbapi.sql.parser.openings import TABLE_OR_VIEW, opens
from tblprops_dbapi.sql.tokens import Tokens

T = TypeVar("T")


@opens("SHOW TBLPROPERTIES")
def parse_show_table_properties(tokens: Tokens) -> ast.ShowTableProperties:
    """SHOW TBLPROPERTIES table [ '(' key ')' ]"""
    tokens.expect("SHOW", "TBLPROPERTIES")
    table = parse_name(tokens)
    return ast.ShowTableProperties(table, tokens.parenthesized(parse_key) if tokens.at("(") else None)


@opens("SET TBLPROPERTIES", after=TABLE_OR_VIEW)
def parse_set_properties(tokens: Tokens, table: Name, is_view: bool) -> ast.ChangeTableProperties:
    """SET TBLPROPERTIES properties"""
    tokens.expect("SET", "TBLPROPERTIES")
    return ast.ChangeTableProperties(table, is_view, parse_properties(tokens))


@opens("UNSET", after=TABLE_OR_VIEW)
def parse_unset_properties(tokens: Tokens, table: Name, is_view: bool) -> ast.ChangeTableProperties:
    """UNSET TBLPROPERTIES [IF EXISTS] keys"""
    tokens.expect("UNSET", "TBLPROPERTIES")
    # Spark passes over an absent key with or without these words.
    tokens.accept("IF", "EXISTS")
    return ast.ChangeTableProperties(table, is_view, parse_keys(tokens))


def parse_key(tokens: Tokens) -> str:
    """name | string+"""
    if tokens.at("IDENTIFIER", "("):
        raise tokens.not_supported("IDENTIFIER as a property's key, which takes a string or a marker as it is,")
    return parse_string(tokens) if at_string(tokens) else ".".join(parse_name(tokens))


def parse_value(tokens: Tokens) -> str:
    """string+ | digits ['.' digits] | TRUE | FALSE"""
    token = tokens.peek()
    if token.kind == STRING:
        return parse_string(tokens)
    if tokens.at_marker():
        return _bound_value(tokens) + (parse_string(tokens) if at_string(tokens) else "")
    if token.kind == NUMBER and token.text.replace(".", "").isdigit():
        return tokens.advance().text
    if word := tokens.accept_any("TRUE", "FALSE"):
        return word.lower()
    raise tokens.unexpected("a string, an unsigned number, TRUE or FALSE")


def _bound_value(tokens: Tokens) -> str:
    token = tokens.peek()
    match value := tokens.take_marker()[1]:
        case str():
            return require_unicode(str.__str__(value))
        case bool():
            return str(value).lower()
        case int():
            return format(Decimal(value), "f")
        case float() | Decimal() if (number := Decimal(str(value))).is_finite():
            return format(number, "f")
    message = f"A property's value is a str, a bool or a finite number, not {type(value).__name__}."
    raise tokens.error("INVALID_SQL_ARG", message, token)


def parse_pairs(tokens: Tokens, value_rule: Callable[[Tokens], T], *, valued: bool = True) -> dict[str, T]:
    """'(' key [['='] value] (',' key [['='] value])* ')'. Either every key has a value, or none may."""
    start = tokens.peek()
    pairs = tokens.parenthesized_list(lambda tokens: _parse_pair(tokens, value_rule))
    found: dict[str, T] = {}
    for key, value in pairs:
        if key in found:
            raise tokens.error("DUPLICATE_KEY", f"The key `{key}` is there twice.", start)
        found[key] = value  # type: ignore[assignment]
    for key, value in pairs:
        if (value is None) == valued:
            raise tokens.error(None, f"The key `{key}` {'needs a' if valued else 'takes no'} value here.", start)
    return found


def _parse_pair(tokens: Tokens, value_rule: Callable[[Tokens], T]) -> tuple[str, T | str | None]:
    # A table may have hundreds of pairs, nearly all in this one form.
    first, sign, second, after = tokens.items[tokens.position : tokens.position + 4]
    if first.kind == second.kind == STRING and sign.key == "=" and after.key in (",", ")"):
        tokens.position += 3
        return string_value(first.text, tokens.settings), string_value(second.text, tokens.settings)
    # Strings side by side are one key only before an `=`. Without one, the second string starts the value.
    if at_string(tokens):
        key, after_first = parse_single_string(tokens), tokens.position
        while at_string(tokens):
            tokens.position += 2 if tokens.at(":") else 1
        continues = tokens.position > after_first and tokens.peek().key in ("=", "==")
        tokens.position = after_first
        key += parse_string(tokens) if continues else ""
    else:
        key = parse_key(tokens)
    if tokens.accept_any("=", "==") or tokens.peek().key not in (",", ")"):
        return key, value_rule(tokens)
    return key, None


def parse_properties(tokens: Tokens) -> dict[str, str]:
    return parse_pairs(tokens, parse_value)


def parse_keys(tokens: Tokens) -> dict[str, None]:
    return dict.fromkeys(parse_pairs(tokens, parse_value, valued=False))
