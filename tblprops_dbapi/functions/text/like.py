"""LIKE and its relatives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BOOLEAN, STRING
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.fragments import Sql, constant, infix, sql
from tblprops_dbapi.functions.guards import let_all
from tblprops_dbapi.functions.python_calls import python_function
from tblprops_dbapi.functions.registry import F, scalar
from tblprops_dbapi.functions.signatures import ANY, Notation, always
from tblprops_dbapi.functions.text.arguments import known
from tblprops_dbapi.functions.text.letters import lower
from tblprops_dbapi.plan.expressions import Call, Literal
from tblprops_dbapi.quoting import quote_string

_BACKSLASH = constant("\\", STRING)


@python_function(STRING, STRING, returns=STRING)
def _with_backslashes(pattern: str, escape: str) -> str:
    """The same pattern with a backslash as its escape character."""
    pieces, characters = [], iter(pattern)
    for character in characters:
        is_escaped = character == escape
        if is_escaped:
            character = next(characters, "")
            if character not in ("_", "%", escape):
                raise errors.spark_error(
                    f"INVALID_FORMAT.{'ESC_IN_THE_MIDDLE' if character else 'ESC_AT_THE_END'}",
                    f"In a LIKE pattern, the escape character {escape} must come before _, % or itself.",
                )
        pieces.append("\\" + character if character == "\\" or (is_escaped and character in "_%") else character)
    return "".join(pieces)


def _check_escape(call: Call, _: Binder) -> Call:
    for escape in call.arguments[2:]:
        if not isinstance(escape, Literal) or escape.type is not STRING or len(escape.value or "") != 1:
            raise errors.spark_error("INVALID_ESCAPE_CHAR", "The escape of LIKE must be a literal of one character.")
    return call


def _as_like(call: Call, arguments: Sequence[str]) -> str:
    escapes = [escape.value for escape in call.arguments[2:] if isinstance(escape, Literal) and escape.value != "\\"]
    return f"{arguments[0]} LIKE {arguments[1]}" + "".join(f" ESCAPE {quote_string(escape)}" for escape in escapes)


def _declare_like(name: str, notation: Notation, folds_late: bool = False) -> Callable[[F], F]:
    return scalar(
        name,
        takes=(STRING, STRING, ANY),
        optional=1,
        folds=(1,),
        folds_late=folds_late,
        prepare=_check_escape,
        returns=BOOLEAN,
        strict=True,
        notation=notation,
    )


@_declare_like("like", _as_like)
def like(text: Sql, pattern: Sql, escape: Sql = _BACKSLASH) -> Sql:
    """Whether a string fits a pattern, in which `_` is any one character and `%` is any run of them.

    > SELECT 'harbour' LIKE 'h_r%', '50%' LIKE '%!%' ESCAPE '!'
    true | true
    """
    if known(pattern) is not None:
        if known(escape) not in known(pattern):
            return sql("{text} LIKE {pattern}", text=text, pattern=pattern)
        # A bad pattern is an error only once a row meets it.
        with suppress(errors.DatabaseError):
            rewritten = _with_backslashes.compute(known(pattern), known(escape))
            return sql(r"{text} LIKE {pattern} ESCAPE '\'", text=text, pattern=rewritten)
    return let_all(
        (text, pattern),
        lambda text, pattern: sql(
            r"CASE WHEN {text} IS NOT NULL AND contains({pattern}, {escape}) THEN {text} LIKE {rewritten} ESCAPE '\'"
            " ELSE {text} LIKE {pattern} END",
            text=text,
            pattern=pattern,
            escape=escape,
            rewritten=_with_backslashes(pattern, escape),
        ),
    )


@_declare_like("ilike", lambda _, arguments: f"ilike({arguments[0]}, {arguments[1]})", folds_late=True)
def like_in_any_case(text: Sql, pattern: Sql, escape: Sql = _BACKSLASH) -> Sql:
    """LIKE with no regard to letter case.

    > SELECT 'Harbour' ILIKE 'hAR%'
    true
    """
    return like(lower(text), lower(pattern), escape)


def _declare_quantified(name: str, operator: str, template: str) -> None:
    @scalar(
        name,
        internal=True,
        takes=(STRING, STRING),
        variadic=True,
        returns=BOOLEAN,
        nullable=always,
        notation=lambda _, arguments: f"{name}({arguments[0]})",
    )
    def like_several(text: Sql, *patterns: Sql) -> Sql:
        return let_all(
            (text, *patterns),
            lambda text, *patterns: infix(operator, (sql(template, fits=like(text, each)) for each in patterns)),
        )


_declare_quantified("likeany", "OR", "{fits}")
_declare_quantified("likeall", "AND", "{fits}")
_declare_quantified("notlikeany", "OR", "NOT {fits}")
_declare_quantified("notlikeall", "AND", "NOT {fits}")
