"""Matching a Java regular expression in Python, for the patterns and texts that DuckDB cannot take."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from tblprops_dbapi import errors
from tblprops_dbapi.functions.text import character_sets as sets
from tblprops_dbapi.functions.text.java_regex import InvalidPattern, Regex, Untranslatable
from tblprops_dbapi.timed_patterns import Match, TimedPattern

_SUPPLEMENTARY = "[\U00010000-\U0010ffff]"


class Matcher:
    """Java works in UTF-16, where a character past U+FFFF is two units and an empty match can fall between them."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        try:
            self.regex = Regex(pattern, for_python=True)
            self.search = TimedPattern(self.regex.text).search
        except InvalidPattern as problem:
            message = f"The regular expression '{pattern}' is invalid: {problem}."
            raise errors.spark_error("INVALID_PARAMETER_VALUE.PATTERN", message) from None
        except (Untranslatable, re.error) as problem:
            raise errors.not_supported(f"The regular expression '{pattern}' ({problem})") from None

    def subject(self, text: str) -> str:
        """The text in the form to search. `as_text` turns what is cut from it back."""
        if text.isascii():
            return text
        if any(sets.holds(self.regex.unsure, ord(found)) for found in re.findall(_SUPPLEMENTARY, text)):
            raise self._refusal()
        in_units = self.regex.can_be_empty and not self.regex.takes_supplementary
        return as_units(text) if in_units else text

    def find_all(self, subject: str) -> Iterator[Match]:
        """Each match in turn. After an empty one Java moves on, where Python would try the same place again."""
        offset = 0
        while offset <= len(subject) and (found := self.search(subject, offset)):
            yield found
            start, offset = found.span()
            if start == offset:
                if subject[offset : offset + 1] > "\uffff":
                    raise self._refusal()
                offset += 1

    def _refusal(self) -> errors.DatabaseError:
        return errors.not_supported(f"The regular expression '{self._pattern}' beside a character past U+FFFF")


matcher_for = lru_cache(maxsize=256)(Matcher)


def as_units(text: str) -> str:
    """Each character past U+FFFF as its surrogate pair."""
    return re.sub(_SUPPLEMENTARY, _as_pair, text)


def _as_pair(found: re.Match[str]) -> str:
    high, low = divmod(ord(found[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


def as_text(units: str) -> str:
    """Surrogate pairs as their characters. Java turns half a pair into a question mark."""
    if units.isascii():
        return units
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass").encode(errors="replace").decode()
