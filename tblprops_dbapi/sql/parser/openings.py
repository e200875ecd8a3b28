"""Which rule reads a statement, going by its first words.

Each rule declares those with `@opens`. Importing every family would add half to the time of a process's first result,
so rules are found through `openings.txt`, which `python -m devtools.generate` writes from the declarations.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from itertools import product
from typing import TypeAlias, TypeVar

from tblprops_dbapi import errors
from tblprops_dbapi.sql.ast import Statement
from tblprops_dbapi.sql.tokens import Tokens

Rule: TypeAlias = Callable[..., Statement]
Words: TypeAlias = tuple[str, ...]
R = TypeVar("R", bound=Rule)

# What an opening comes after. A rule takes the tokens, then the name, then whether that was a view's.
START = "start"
TABLE = "ALTER TABLE name"
TABLE_OR_VIEW = "ALTER TABLE|VIEW name"

INDEX = os.path.join(os.path.dirname(__file__), "openings.txt")
_LONGEST_OPENING = 4
_declared: list[tuple[str, str, Rule]] = []


def opens(*patterns: str, after: str = START) -> Callable[[R], R]:
    """Declares a rule's first words, such as `SHOW TABLES|VIEWS`. It reads them itself. The longest opening wins."""

    def declare(rule: R) -> R:
        _declared.extend((after, pattern, rule) for pattern in patterns)
        return rule

    return declare


def index_lines() -> Iterator[str]:
    """The index of the families that have been imported."""
    for after, pattern, rule in _declared:
        for words in product(*(choices.split("|") for choices in pattern.split())):
            yield f"{after}\t{' '.join(words)}\t{rule.__module__.rpartition('.')[2]}.{rule.__name__}\n"


@cache
def _index() -> dict[str, dict[Words, str]]:
    index: dict[str, dict[Words, str]] = defaultdict(dict)
    with open(INDEX, encoding="ascii") as lines:
        for line in lines:
            after, words, rule = line.rstrip().split("\t")
            index[after][tuple(words.split())] = rule
    return index


def opening(tokens: Tokens, after: str = START) -> Words:
    """The longest run of the next words that some rule opens with."""
    rules = _index()[after]
    words = tuple([token.key for token in tokens.items[tokens.position : tokens.position + _LONGEST_OPENING]])
    while words and words not in rules:
        words = words[:-1]
    return words


def find_rule(tokens: Tokens, after: str = START) -> Rule | None:
    return _load(_index()[after][words]) if (words := opening(tokens, after)) else None


@cache
def _load(path: str) -> Rule:
    family, name = path.split(".")
    rule: Rule = getattr(import_module(f"{__package__}.{family}"), name)
    return rule


def unknown_opening(tokens: Tokens, expected: str, *after: str) -> errors.DatabaseError:
    """Point at the first word that fits no opening, and offer the nearest ones that would."""
    openings = [words for place in after for words in _index()[place]]
    while fitting := [words[1:] for words in openings if words[0] == tokens.peek().key]:
        openings, expected = fitting, f"a keyword that can follow {tokens.advance().key}"
    error = tokens.unexpected(expected)
    error.message += errors.suggestion(tokens.peek().key, (words[0] for words in openings))
    return error
