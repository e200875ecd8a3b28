"""The options of JSON and CSV."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tblprops_dbapi import errors
from tblprops_dbapi.functions.temporal.clocks import session_zone_name
from tblprops_dbapi.functions.temporal.moments import require_zone
from tblprops_dbapi.settings import Settings

_SHARED = "mode columnNameOfCorruptRecord dateFormat timestampFormat timestampNTZFormat timeZone prefersDecimal"
# Options of whole files mean nothing for a single record, in Spark as here.
_OF_FILES = "path compression multiLine encoding charset samplingRatio"
_KNOWN = {
    "json": "allowComments allowUnquotedFieldNames allowSingleQuotes allowNumericLeadingZeros allowNonNumericNumbers"
    " allowBackslashEscapingAnyCharacter allowUnquotedControlChars primitivesAsString dropFieldIfAllNull"
    " ignoreNullFields pretty sortKeys",
    "csv": "sep delimiter quote escape nullValue emptyValue nanValue positiveInf negativeInf quoteAll escapeQuotes"
    " ignoreLeadingWhiteSpace ignoreTrailingWhiteSpace preferDate header inferSchema",
}
_SEPARATOR_ESCAPES = {"t": "\t", "r": "\r", "b": "\b", "f": "\f", '"': '"', "'": "'", "\\": "\\", "u0000": "\0"}


class Options:
    """The options of the format `json` or `csv`. Two with the same values are equal, so readers can be cached."""

    def __init__(self, format_name: str, given: Iterable[tuple[str, str]], settings: Settings) -> None:
        known = f"{_SHARED} {_OF_FILES} {_KNOWN[format_name]}".lower().split()
        self._values = {"timezone": session_zone_name(settings)}
        self.timestamp_type = settings.timestamp_type
        for key, value in given:
            if key.lower() not in known:
                raise errors.not_supported(f"The {format_name.upper()} option {key}")
            self._values[key.lower()] = value
        self.zone_name = self._values["timezone"]
        self.zone = require_zone(self.zone_name)
        self.mode = self.get("mode", "PERMISSIVE").upper()
        self.corrupt_column = self.get("columnNameOfCorruptRecord", "_corrupt_record")

    def get(self, key: str, default: str = "") -> str:
        return self._values.get(key.lower(), default)

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.get(key, str(default)).lower()
        if value not in ("true", "false"):
            raise _bad_option(f"The option {key} must be true or false.")
        return value == "true"

    def character(self, key: str, default: str) -> str:
        """An empty value turns the feature off, which Spark does by making its character NUL."""
        if len(value := self.get(key, default)) > 1:
            raise _bad_option(f"The option {key} must be one character.")
        return value or "\0"

    @property
    def separator(self) -> str:
        def unescape(found: re.Match[str]) -> str:
            if found[1] not in _SEPARATOR_ESCAPES:
                raise errors.spark_error("INVALID_DELIMITER_VALUE", f"A CSV separator cannot hold {found[0]}.")
            return _SEPARATOR_ESCAPES[found[1]]

        if not (value := self.get("sep", self.get("delimiter", ","))):
            raise errors.spark_error("INVALID_DELIMITER_VALUE.EMPTY_STRING", "A CSV separator cannot be empty.")
        return re.sub(r"(?s)\\(u0000|.?)", unescape, value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Options) and (self._values, self.timestamp_type) == (
            other._values,
            other.timestamp_type,
        )

    def __hash__(self) -> int:
        return hash(frozenset(self._values.items()))


def _bad_option(message: str) -> errors.DatabaseError:
    return errors.spark_error(None, message, sqlstate="22023")
