"""Turns a function's name and typed arguments into a typed call."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import field
from typing import Any

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import VOID, DataType
from tblprops_dbapi.functions import casts, coercion
from tblprops_dbapi.functions.registry import Function, find_function
from tblprops_dbapi.functions.signatures import ANY, Expected, accepts
from tblprops_dbapi.plan.expressions import AggregateCall, Call, Expression, Kind, Literal, Mode, literal
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.plan.walks import has_late_part, is_constant, is_foldable
from tblprops_dbapi.records import record, replace
from tblprops_dbapi.settings import Settings


@record
class Binder:
    """What a statement's functions may depend on. `evaluate` runs a constant in the engine."""

    settings: Settings
    evaluate: Callable[[Expression], Any]
    parse_schema: Callable[[str], DataType]
    current_schema: str
    user: str
    # The session's own, where `settings` may be a view's.
    zone_name: str
    # Microseconds since 1970. Every current_timestamp in a statement is the same.
    now: int = field(default_factory=lambda: time.time_ns() // 1000)

    def call(self, name: str, *arguments: Expression, mode: Mode | None = None) -> Expression:
        """A call of a declared function."""
        function = find_function(name)
        if function is None:
            raise errors.not_supported(f"The function {name}")
        return self.bind(function, name, arguments, mode)

    def bind(
        self, function: Function, name: str, arguments: Sequence[Expression], mode: Mode | None = None, **clauses: Any
    ) -> Expression:
        """`clauses` are the further fields of an `AggregateCall`."""
        require_arity(function, name, len(arguments))
        missing = len(function.takes) - len(arguments)
        if function.defaults and missing > 0:
            arguments = (*arguments, *function.defaults[-missing:])
        coerced = tuple([self.coerce_argument(function, name, *numbered) for numbered in enumerate(arguments)])
        node = AggregateCall if function.kind in (Kind.AGGREGATE, Kind.WINDOW) else Call
        mode = mode or function.mode or Mode.of(self.settings)
        call = node(VOID, True, function, coerced, mode, self.settings, name, **clauses)
        if function.prepare is not None:
            call = function.prepare(call, self)
        if not function.is_rewrite:
            return function.typed(call)
        leading = (call, self) if function.wants_call else (self,)
        replacement: Expression = function.implementation(*leading, *call.arguments)
        return replacement if function.named_by_result else replacement.labelled(column_text(call))

    def coerce_argument(self, function: Function, name: str, position: int, argument: Expression) -> Expression:
        if (expected := function.takes[position if position < len(function.takes) else -1]) is not ANY:
            argument = self.coerce(argument, expected, name, position)
        if position in function.constant and not is_foldable(argument):
            raise errors.datatype_mismatch(
                "NON_FOLDABLE_INPUT", f"Argument {position + 1} of {name} must be a constant."
            )
        return self.fold(argument) if position in function.constant or position in function.folds else argument

    def coerce(self, argument: Expression, expected: Expected, name: str, position: int) -> Expression:
        """The argument, implicitly cast to what the function `name` expects at `position`."""
        if accepts(expected, argument.type):
            return argument
        if (coerced := coercion.implicit_cast(argument, expected, self.settings)) is None:
            raise unexpected_input(name, position, expected, argument.type)
        return coerced

    def cast(self, value: Expression, target: DataType, mode: Mode | None = None) -> Expression:
        """The value as `target`, by a cast that does not show in column names."""
        return value if value.type == target else casts.cast(value, target, self.settings, mode=mode)

    def fold(self, expression: Expression) -> Expression:
        """A constant as a Literal that keeps its text and nullability. Anything else is left alone."""
        if isinstance(expression, Literal) or not is_constant(expression):
            return expression
        folded = literal(self.evaluate(expression), expression.type)
        nullable = expression.nullable or folded.nullable
        return replace(folded, label=column_text(expression), nullable=nullable, folds_late=has_late_part(expression))


def require_arity(function: Function, name: str, given: int) -> None:
    most = len(function.takes)
    fewest = most - function.optional - len(function.defaults)
    if given < fewest or (given > most and not function.variadic):
        expected = f"at least {fewest}" if function.variadic else f"{fewest} to {most}" if fewest < most else str(most)
        raise wrong_argument_count(name, expected, given)


def wrong_argument_count(name: str, expected: str, given: int) -> errors.DatabaseError:
    return errors.spark_error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", f"{name} takes {expected} arguments, not {given}.")


def unexpected_input(name: str, position: int, expected: object, given: DataType) -> errors.DatabaseError:
    message = f"Argument {position + 1} of {name} must be {expected}, not {given}."
    return errors.datatype_mismatch("UNEXPECTED_INPUT_TYPE", message)
