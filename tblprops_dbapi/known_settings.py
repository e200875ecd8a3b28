"""What is known of Spark's settings: their types and defaults, and which of them this driver obeys."""

from __future__ import annotations

import os
import re
from functools import cache
from typing import NamedTuple

from tblprops_dbapi import errors
from tblprops_dbapi.settings import Settings
from tblprops_dbapi.zones import find_zone

_PATTERNS = {
    "boolean": ("true|false", "true or false"),
    "integer": (r"[+-]?[0-9]{1,18}", "a whole number"),
    "count": (r"[+-]?[0-9]{1,10}", "a whole number"),
    "bytes": (r"-?[0-9]+(b|[kmgtp]b?)?", "a size such as 10m"),
    "duration": (r"-?[0-9]+(us|ms|s|m|min|h|d)?", "a time such as 300s"),
    "text": (r"(?s:.*)", "text"),
}
_CORE_PREFIXES = ("spark.shuffle.", "spark.memory.", "spark.dynamicAllocation.", "spark.eventLog.", "spark.kryo.")


class Known(NamedTuple):
    """`kind` is a key of _PATTERNS, `zone`, `regex`, or the allowed words joined by `|`."""

    treatment: str
    kind: str
    default: str | None


@cache
def known_settings() -> dict[str, Known]:
    known, treatment = {}, ""
    with open(os.path.join(os.path.dirname(__file__), "known_settings.txt"), encoding="ascii") as file:
        for words in (line.split() for line in file if not line.startswith("#")):
            if len(words) == 1:
                treatment = words[0].strip("[]")
            elif words:
                known[words[0]] = Known(treatment, words[1], words[2] if len(words) > 2 else None)
    return known


def value_in_effect(settings: Settings, key: str) -> str | None:
    if key in settings.values:
        return settings.values[key]
    return known.default if (known := known_settings().get(key)) else None


def require_changeable(key: str) -> None:
    """Some settings are read only when Spark starts, which here is `connect`."""
    treatment = known.treatment if (known := known_settings().get(key)) else None
    if treatment in ("static", "core") or key.startswith(_CORE_PREFIXES):
        condition = "CANNOT_MODIFY_STATIC_CONFIG" if treatment == "static" else "CANNOT_MODIFY_CONFIG"
        raise errors.spark_error(condition, f"The setting {key} cannot change once the session has started.")


def require_valid(key: str, value: str) -> None:
    """Refuse a value that Spark would, or one that would change Spark's answers and not this driver's."""
    if (known := known_settings().get(key)) is None:
        # Each of these exists to bring back an older answer.
        if key.startswith("spark.sql.legacy."):
            raise errors.not_supported(f"The setting {key}")
        return
    if problem := _problem_with(value, known.kind):
        detail, wanted = problem
        raise errors.spark_error(f"INVALID_CONF_VALUE.{detail}", f"The setting {key} takes {wanted}.")
    if known.treatment in ("fixed", "static") and value.strip().lower() != (known.default or "").lower():
        raise errors.not_supported(f"Changing {key} from its default")


def _problem_with(value: str, kind: str) -> tuple[str, str] | None:
    if kind == "zone":
        return None if find_zone(value) else ("TIME_ZONE", "a region such as Asia/Tokyo, or an offset such as +09:00")
    if kind == "regex":
        # Python would take these for plain characters, and so leave unredacted what Spark hides.
        if re.search(r"\[[^][]*(?:\[|&&)", re.sub(r"(?s)\\.", "x", value)):
            raise errors.not_supported("A redaction pattern with a nested or intersected set of characters")
        try:
            re.compile(value, re.ASCII)
        except (re.error, ValueError, OverflowError) as error:
            return "TYPE_MISMATCH", f"a regular expression ({error})"
        return None
    if kind not in _PATTERNS:
        words = kind.split("|")
        return None if value.strip().upper() in words else ("OUT_OF_RANGE_OF_OPTIONS", f"one of {', '.join(words)}")
    pattern, wanted = _PATTERNS[kind]
    if not re.fullmatch(pattern, value.strip(), re.IGNORECASE):
        return "TYPE_MISMATCH", wanted
    return ("REQUIREMENT", "a number above zero") if kind == "count" and int(value) <= 0 else None


def captured_by_views(settings: Settings) -> dict[str, str]:
    """The settings that a view's query keeps meaning what it meant under, whatever its readers set."""
    obeyed = {key for key, known in known_settings().items() if known.treatment == "obeyed"}
    captured = {"spark.sql.ansi.enabled", "spark.sql.session.timeZone"} | (obeyed & settings.values.keys())
    return {
        key: value_in_effect(settings, key) or ""
        for key in sorted(captured)
        if not key.startswith(("spark.sql.optimizer.", "spark.sql.redaction."))
    }
