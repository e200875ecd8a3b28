"""The classes of syntax trees, plans and tables, of which a statement makes hundreds and a long one millions.

They are immutable, but it is the type checker that keeps them so: a frozen dataclass takes three times as long to make.
Only `__init__` is generated, since compiling each of the other methods for each class would slow the start.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar, cast, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """A dataclass with slots that equals another with the same fields."""
    made: Any = _dataclass(cls, slots=True)
    compared = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))
    made.__eq__ = lambda self, other: self.__class__ is other.__class__ and compared(self) == compared(other)
    made.__hash__ = lambda self: hash(compared(self))
    return cast("type[T]", made)


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def entity(cls: type[T]) -> type[T]:
    """A dataclass that keeps the equality of its base class."""
    return _dataclass(cls, slots="__slots__" in vars(cls.__mro__[1]))


def _dataclass(cls: type[T], *, slots: bool) -> type[T]:
    if cls.__repr__ is object.__repr__:
        cls.__repr__ = _shown  # type: ignore[method-assign]
    return dataclass(cls, slots=slots, eq=False, repr=False)


def _shown(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


if TYPE_CHECKING:
    from dataclasses import replace as replace
    from functools import cached_property as cached_property
else:

    def replace(original: Any, /, **changes: Any) -> Any:
        """As `dataclasses.replace`, in a third of its time."""
        copy = object.__new__(type(original))
        for name in original.__dataclass_fields__:
            setattr(copy, name, changes[name] if name in changes else getattr(original, name))
        return copy

    class cached_property:
        """As in `functools`, where until Python 3.12 every first use takes a lock that all threads share."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute = compute

        def __get__(self, instance: Any, owner: type) -> Any:
            value = instance.__dict__[self._compute.__name__] = self._compute(instance)
            return value
