"""Where each built-in function is declared, once, for the analyzer, the engine and the reference page."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack

from tblprops_dbapi import functions
from tblprops_dbapi.datatypes import VOID, DataType
from tblprops_dbapi.functions.signatures import Expected, Notation, as_called, if_any_argument_is
from tblprops_dbapi.plan.expressions import Call, Expression, Kind, Mode
from tblprops_dbapi.records import replace

if TYPE_CHECKING:
    from tblprops_dbapi.functions.binder import Binder

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True, eq=False, repr=False)
class Function:
    """One built-in. Binding a call goes through these fields from the top down."""

    name: str
    kind: Kind
    # Lowers a call or, for a rewrite, builds the expression that stands for it. Its docstring is the reference.
    implementation: Callable[..., Any]
    is_rewrite: bool = False
    aliases: tuple[str, ...] = ()
    # Left out of SHOW FUNCTIONS and closed to users: a step that other functions are built from.
    internal: bool = False
    # The type of each argument. The last `optional` may be left out, as may those that have `defaults`, which are
    # filled in. With `variadic`, the last type repeats.
    takes: tuple[Expected, ...] = ()
    optional: int = 0
    defaults: tuple[Expression, ...] = ()
    variadic: bool = False
    # The names for `name => value` arguments.
    parameter_names: tuple[str, ...] = ()
    # For a LAMBDA argument: given the arguments before it and its arity, the (type, nullable) of its parameters.
    lambda_parameters: Callable[[Sequence[Expression], int, Binder], Sequence[tuple[DataType, bool]]] | None = None
    # The positions that are evaluated to a Literal: `constant` ones must be constant, and `folds` ones if they are.
    constant: tuple[int, ...] = ()
    folds: tuple[int, ...] = ()
    # Whether Spark refuses a call where it requires a constant: it checks before its optimizer can evaluate this one.
    folds_late: bool = False
    # Whether the analyzer adds an argument, the URI of the row's file, if the row comes from one.
    takes_file: bool = False
    # TRY for a try_ form. Otherwise a call has the session's mode.
    mode: Mode | None = None
    # Of an aggregate or window function: which of "distinct", "ignore nulls" and "within group" it may be given.
    clauses: frozenset[str] = field(default=frozenset({"distinct"}))
    # Whether its value depends on the order of rows. Over a sorted subquery, an aggregate gets it as `within_group`.
    follows_order: bool = False
    # Checks and coercion that `takes` cannot say. It returns the call, with other arguments if need be.
    prepare: Callable[[Any, Binder], Call] | None = None
    # A generator returns an array of structs, whose fields are its columns.
    returns: DataType | Callable[[Any], DataType] = VOID
    nullable: Callable[[Any], bool] = if_any_argument_is
    strict: bool = False
    deterministic: bool = True
    notation: Notation = as_called
    # Of a rewrite: whether a column is named after what the call turns into, as `day + 1` is after date_add.
    named_by_result: bool = False

    @cached_property
    def wants_call(self) -> bool:
        """Whether the implementation's first parameter is `call`, for its type, mode and settings."""
        code = self.implementation.__code__
        return code.co_argcount > 0 and code.co_varnames[0] == "call"

    def typed(self, call: Call) -> Call:
        result = self.returns if isinstance(self.returns, DataType) else self.returns(call)
        return replace(call, type=result, nullable=self.nullable(call))

    def show(self, call: Call, arguments: Sequence[str]) -> str:
        return self.notation(call, arguments)

    def __repr__(self) -> str:
        return self.name


class Declaration(TypedDict, total=False):
    """The fields of `Function` that a declaration may give."""

    aliases: tuple[str, ...]
    internal: bool
    takes: tuple[Expected, ...]
    optional: int
    defaults: tuple[Expression, ...]
    variadic: bool
    parameter_names: tuple[str, ...]
    lambda_parameters: Callable[[Sequence[Expression], int, Binder], Sequence[tuple[DataType, bool]]]
    constant: tuple[int, ...]
    folds: tuple[int, ...]
    folds_late: bool
    takes_file: bool
    mode: Mode
    clauses: frozenset[str]
    follows_order: bool
    prepare: Callable[[Any, Binder], Call]
    returns: DataType | Callable[[Any], DataType]
    nullable: Callable[[Any], bool]
    strict: bool
    deterministic: bool
    notation: Notation
    named_by_result: bool


_declared: dict[str, Function] = {}


def _declare(name: str, kind: Kind, declaration: Declaration, is_rewrite: bool = False) -> Callable[[F], F]:
    def register(implementation: F) -> F:
        function = Function(name, kind, implementation, is_rewrite, **declaration)
        for spelling in (name, *function.aliases):
            assert spelling not in _declared, f"{spelling} is declared twice"
            _declared[spelling] = function
        return implementation

    return register


def scalar(name: str, **declaration: Unpack[Declaration]) -> Callable[[F], F]:
    """Declares `lower([call,] *arguments: Sql) -> Sql`."""
    return _declare(name, Kind.SCALAR, declaration)


def rewrite(name: str, **declaration: Unpack[Declaration]) -> Callable[[F], F]:
    """Declares `build([call,] binder, *arguments: Expression) -> Expression`, which keeps the call's column name."""
    return _declare(name, Kind.SCALAR, declaration, is_rewrite=True)


def aggregate(name: str, **declaration: Unpack[Declaration]) -> Callable[[F], F]:
    """Declares `lower([call,] rows: Rows, *arguments: Sql) -> Sql`, for groups and window frames alike."""
    return _declare(name, Kind.AGGREGATE, declaration)


def window(name: str, **declaration: Unpack[Declaration]) -> Callable[[F], F]:
    """Declares `lower([call,] rows: Rows, *arguments: Sql) -> Sql`, for a function that needs OVER."""
    return _declare(name, Kind.WINDOW, declaration)


def generator(name: str, **declaration: Unpack[Declaration]) -> Callable[[F], F]:
    """Declares `lower([call,] *arguments: Sql) -> Sql`, giving a list with a struct for each row."""
    return _declare(name, Kind.GENERATOR, declaration)


@cache
def _load_families() -> None:
    for module in pkgutil.walk_packages(functions.__path__, f"{functions.__name__}."):
        import_module(module.name)


def find_function(name: str) -> Function | None:
    """The function of this lower-case name or alias."""
    _load_families()
    return _declared.get(name)


def declared_functions() -> Mapping[str, Function]:
    """Every function that users can call, under each of its names."""
    _load_families()
    return {name: function for name, function in _declared.items() if not function.internal}


@cache
def spark_function_names() -> frozenset[str]:
    """What Spark's SHOW FUNCTIONS lists, to tell a function that we lack from a mistyped name."""
    return frozenset(Path(__file__).with_name("spark_names.txt").read_text(encoding="ascii").split())


def examples(function: Function) -> Iterator[tuple[str, str]]:
    """Each `> statement` in the function's docstring, with the lines of its result."""
    from inspect import cleandoc

    for example in cleandoc(function.implementation.__doc__ or "").split("\n> ")[1:]:
        statement, _, result = example.partition("\n")
        yield statement, result.strip("\n")
