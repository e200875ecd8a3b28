"""Random values and row counters. With a seed they follow the sequence that Spark gives its first partition."""

from __future__ import annotations

import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain, count, islice
from string import ascii_letters, digits
from typing import Any, TypeAlias

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BIGINT, DOUBLE, INT, STRING, VOID, DataType
from tblprops_dbapi.functions import coercion
from tblprops_dbapi.functions.binder import Binder, unexpected_input
from tblprops_dbapi.functions.fragments import Sql, apply, sql
from tblprops_dbapi.functions.parameters import out_of_range
from tblprops_dbapi.functions.python_calls import python_function
from tblprops_dbapi.functions.registry import Declaration, rewrite, scalar
from tblprops_dbapi.functions.signatures import ANY, NUMERIC, as_name, never
from tblprops_dbapi.functions.text.buffers import Numbers, Values, as_strings
from tblprops_dbapi.functions.text.hashes import murmur3_of
from tblprops_dbapi.plan.expressions import Call, Expression, Literal, new_id
from tblprops_dbapi.plan.walks import is_foldable

# Gives so many of a sequence's next values.
Take: TypeAlias = Callable[[int], Any]

_ALPHABET = (digits + ascii_letters).encode()
_STEPS_AT_ONCE = 512
# A batch of words is drawn in one step, which neither a cancel nor the memory limit can stop.
_LONGEST_WORD = 100_000
_SEED_POSITIONS = {"rand": 0, "randn": 0, "uuid": 0, "randstr": 1, "shuffle": 1}
_SEED_OF_ARRAYS = 0x3C074A61
# The sequences of the latest calls, by call and run. Nothing says when a run has ended, so the stalest ones go.
_MOST_SEQUENCES = 4096
_sequences: OrderedDict[str, Take] = OrderedDict()
_lock = threading.Lock()


def _draw_several(run: str, start: Callable[[], Take], number: int) -> Any:
    with _lock:
        if run not in _sequences:
            _sequences[run] = start()
            if len(_sequences) > _MOST_SEQUENCES:
                _sequences.popitem(last=False)
        _sequences.move_to_end(run)
        return _sequences[run](number)


def _from_values(values: Iterator[Any]) -> Take:
    return lambda number: list(islice(values, number))


def _from_blocks(blocks: Iterator[Numbers]) -> Take:
    import numpy

    left_over = next(blocks)

    def take(number: int) -> Numbers:
        nonlocal left_over
        parts, size = [left_over], len(left_over)
        while size < number:
            parts.append(next(blocks))
            size += len(parts[-1])
        values = numpy.concatenate(parts)
        left_over = values[number:].copy()
        return values[:number]

    return take


def draw(run: str, start: Callable[[], Iterator[Any]]) -> Any:
    return _draw_several(run, lambda: _from_values(start()), 1)[0]


def this_run() -> tuple[Sql, Sql]:
    """A name for this call in one run of its statement, and an argument that makes DuckDB call once for each row."""
    return sql("concat_ws(' ', {call}, current_connection_id(), current_query_id())", call=new_id()), Sql("random()")


@cache
def _states_by_bit() -> Any:
    """The states that follow each state with one bit set. A step is linear, so any other's are an XOR of these."""
    import numpy

    state, following = 1 << numpy.arange(64, dtype="u8"), []
    for _ in range(_STEPS_AT_ONCE):
        state = state ^ state << 21
        state ^= state >> 35
        state ^= state << 4
        following.append(state)
    return numpy.stack(following, axis=1)


def _xorshift(seed: int) -> Iterator[Any]:
    """The states of Spark's generator, in NumPy arrays."""
    import numpy

    data = seed.to_bytes(8, "big", signed=True)
    low = murmur3_of(data, _SEED_OF_ARRAYS)
    state = murmur3_of(data, low) << 32 | low
    while True:
        states = numpy.bitwise_xor.reduce(_states_by_bit()[[bit for bit in range(64) if state >> bit & 1]])
        yield states
        state = int(states[-1])


def _fraction_blocks(seed: int) -> Iterator[Numbers]:
    return (((states[::2] % 2**26 << 27) + states[1::2] % 2**27) / 2**53 for states in _xorshift(seed))


def _gaussians(seed: int) -> Iterator[float]:
    coordinates = chain.from_iterable((2 * fractions - 1).tolist() for fractions in _fraction_blocks(seed))
    for x, y in zip(coordinates, coordinates, strict=False):
        if 0 < (radius := x * x + y * y) < 1:
            scale = math.sqrt(-2 * math.log(radius) / radius)
            yield from (x * scale, y * scale)


def _words(take_places: Take, length: int) -> Take:
    """Strings of the letters at a sequence's places in the alphabet."""
    import numpy

    def take(number: int) -> Values:
        letters = take_places(number * length).tobytes().translate(_ALPHABET.ljust(256))
        return as_strings(letters, numpy.arange(number + 1) * length)

    return take


def _uuids(seed: int) -> Iterator[str]:
    from uuid import UUID

    import numpy

    twister = numpy.random.RandomState(divmod(seed % 2**64, 2**32))
    while True:
        yield str(UUID(bytes=twister.randint(2**32, size=4, dtype="u4").astype(">u4").tobytes(), version=4))


def _sequence(*takes: DataType, returns: DataType) -> Callable[[Callable[..., Take]], Callable[..., Sql]]:
    """Makes a function lower a call that gives each row the next value of the sequence which it starts."""

    def declare(start: Callable[..., Take]) -> Callable[..., Sql]:
        @python_function(STRING, DOUBLE, *takes, returns=returns, columnar=True, variant=start.__name__)
        def values(runs: Values, _: Values, *constants: Values) -> Values:
            import pyarrow

            drawn = _draw_several(runs[0].as_py(), lambda: start(*(one[0].as_py() for one in constants)), len(runs))
            return drawn if isinstance(drawn, pyarrow.Array) else pyarrow.array(drawn)

        return lambda *constants: values(*this_run(), *constants)

    return declare


@_sequence(BIGINT, returns=DOUBLE)
def _next_fraction(seed: int) -> Take:
    return _from_blocks(_fraction_blocks(seed))


@_sequence(BIGINT, returns=DOUBLE)
def _next_gaussian(seed: int) -> Take:
    return _from_values(_gaussians(seed))


@_sequence(BIGINT, INT, returns=STRING)
def _next_word(seed: int, length: int) -> Take:
    places = (abs(states.astype("i4").astype("i8")) % len(_ALPHABET) for states in _xorshift(seed))
    return _words(_from_blocks(block.astype("u1") for block in places), length)


@_sequence(INT, returns=STRING)
def _next_unseeded_word(length: int) -> Take:
    import numpy

    generator = numpy.random.default_rng()
    return _words(lambda number: generator.integers(len(_ALPHABET), size=number, dtype="u1"), length)


@_sequence(BIGINT, returns=STRING)
def _next_uuid(seed: int) -> Take:
    return _from_values(_uuids(seed))


@_sequence(returns=BIGINT)
def _next_number() -> Take:
    import numpy

    return _from_blocks(numpy.arange(first, first + _STEPS_AT_ONCE, dtype="i8") for first in count(0, _STEPS_AT_ONCE))


def seed_of(value: Sql) -> Sql:
    return sql("coalesce(CAST({seed} AS BIGINT), 0)", seed=value)


def follows_sequence(call: Call) -> bool:
    """Whether the call gives each row the next value of a sequence, so that the order of the rows shows."""
    seed_position = _SEED_POSITIONS.get(call.function.name)
    return call.function.name == "monotonically_increasing_id" or (
        seed_position is not None and seed_position < len(call.arguments)
    )


def seeded_at(position: int) -> Callable[[Call, Binder], Call]:
    def prepare(call: Call, _: Binder) -> Call:
        for seed in call.arguments[position:]:
            if not is_foldable(seed):
                raise errors.spark_error("SEED_EXPRESSION_IS_UNFOLDABLE", f"The seed of {call.name} must be constant.")
            if seed.type not in (INT, BIGINT, VOID):
                raise unexpected_input(call.name, position, "int or bigint", seed.type)
        return call

    return prepare


_RANDOM_DOUBLE = Declaration(
    takes=(ANY,), optional=1, prepare=seeded_at(0), returns=DOUBLE, nullable=never, deterministic=False
)


@scalar("rand", **_RANDOM_DOUBLE | Declaration(aliases=("random",), notation=as_name("rand")))
def uniform_fraction(seed: Sql | None = None) -> Sql:
    """A random double from 0 up to, but not including, 1.

    > SELECT rand() < 1, round(rand(7), 3)
    true | 0.282
    """
    return Sql("random()") if seed is None else _next_fraction(seed_of(seed))


@scalar("randn", **_RANDOM_DOUBLE)
def gaussian(seed: Sql | None = None) -> Sql:
    """A random double from the standard normal distribution.

    > SELECT abs(randn()) < 50, round(randn(7), 3)
    true | -1.774
    """
    if seed is None:
        return Sql("(sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random()))")
    return _next_gaussian(seed_of(seed))


@rewrite("uniform", takes=(NUMERIC, NUMERIC, ANY), optional=1, constant=(0, 1, 2), prepare=seeded_at(2))
def uniform(binder: Binder, low: Expression, high: Expression, *seed: Expression) -> Expression:
    """A random number between two constants, of the wider of their types.

    > SELECT uniform(10, 20) BETWEEN 10 AND 20, uniform(1, 10, 3)
    true | 3
    """
    kinds = [bound.type for bound in (low, high)]
    # The bound with a fraction decides, and a binary fraction before a decimal one.
    deciding = [*filter(types.is_floating, kinds)] or [kind for kind in kinds if not types.is_integral(kind)] or kinds
    result = DOUBLE if DOUBLE in deciding else coercion.wider_type(deciding, binder.settings) or DOUBLE
    low, high = binder.cast(low, DOUBLE), binder.cast(high, DOUBLE)
    offset = binder.call("*", binder.call("-", high, low), binder.call("rand", *seed))
    return binder.cast(binder.call("+", low, offset), result)


def _word_length(call: Call, binder: Binder) -> Call:
    length = (call.arguments[0].value or 0) if isinstance(call.arguments[0], Literal) else 0
    if length < 0:
        raise out_of_range(call, 0, "at least 0")
    if length > _LONGEST_WORD:
        raise errors.limit_exceeded("The length given to randstr", _LONGEST_WORD)
    return seeded_at(1)(call, binder)


@scalar(
    "randstr",
    takes=(INT, ANY),
    optional=1,
    constant=(0, 1),
    prepare=_word_length,
    returns=STRING,
    nullable=never,
    deterministic=False,
)
def random_word(length: Sql, seed: Sql | None = None) -> Sql:
    """A string of this many random letters and digits.

    > SELECT length(randstr(12)), randstr(5, 1)
    12 | fYxVf
    """
    length = apply("coalesce", length, 0)
    return _next_unseeded_word(length) if seed is None else _next_word(seed_of(seed), length)


def _written_seed(call: Call, _: Binder) -> Call:
    if not all(isinstance(seed, Literal) and seed.type in (INT, BIGINT, VOID) for seed in call.arguments):
        raise errors.spark_error("INVALID_PARAMETER_VALUE.LONG", "The seed of uuid must be an INT or BIGINT literal.")
    return call


@scalar(
    "uuid",
    takes=(ANY,),
    optional=1,
    prepare=_written_seed,
    returns=STRING,
    nullable=never,
    deterministic=False,
    notation=lambda *_: "uuid()",
)
def random_uuid(seed: Sql | None = None) -> Sql:
    """A random version 4 UUID.

    > SELECT length(uuid()), left(uuid(42), 8)
    36 | 6f155395
    """
    return Sql("CAST(uuid() AS VARCHAR)") if seed is None or seed.type is VOID else _next_uuid(seed_of(seed))


@scalar("monotonically_increasing_id", returns=BIGINT, deterministic=False)
def increasing_id() -> Sql:
    """A number for each row that no other row of the statement gets.

    > SELECT count(DISTINCT n) FROM (SELECT monotonically_increasing_id() AS n FROM range(5))
    5
    """
    return _next_number()
