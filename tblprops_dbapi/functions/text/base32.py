"""Base32, over all the bytes of a batch at once. Five bytes and eight digits spell the same 40 bits."""

from __future__ import annotations

from tblprops_dbapi.datatypes import BINARY, STRING
from tblprops_dbapi.functions.fragments import Sql, apply
from tblprops_dbapi.functions.python_calls import python_function
from tblprops_dbapi.functions.registry import scalar
from tblprops_dbapi.functions.text.buffers import Numbers, Values, as_binaries, as_strings, bytes_of, only_kept

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
_NO_DIGIT = 0xFF
_LETTER_OF_DIGIT = _ALPHABET.ljust(256, b"=")
_DIGIT_OF_LETTER = bytes(_ALPHABET.find(letter) & _NO_DIGIT for letter in bytes(range(256)).upper())
_GROUP_BITS = 40


def _regrouped(units: Numbers, offsets: Numbers, old_bits: int, new_bits: int) -> tuple[Numbers, Numbers]:
    """Each value filled up to whole groups with zeros and cut into units of another size, and the new offsets."""
    import numpy

    old_count, new_count = _GROUP_BITS // old_bits, _GROUP_BITS // new_bits
    sizes = numpy.diff(offsets)
    missing = -sizes % old_count
    old = numpy.insert(units, offsets[1:].repeat(missing), 0).reshape(-1, old_count)
    groups, new = numpy.zeros(len(old), "u8"), numpy.empty((len(old), new_count), "u1")
    for column in old.T:
        groups <<= old_bits
        groups |= column
    for column in new.T[::-1]:
        column[:] = groups
        groups >>= new_bits
    return new.ravel() & (1 << new_bits) - 1, numpy.append(0, (sizes + missing).cumsum() // old_count * new_count)


def _places_past(sizes: Numbers, offsets: Numbers) -> Numbers:
    """The positions of the units that each value has beyond such a size."""
    import numpy

    spare = numpy.diff(offsets) - sizes
    return (offsets[1:] - spare.cumsum()).repeat(spare) + numpy.arange(spare.sum())


@python_function(BINARY, returns=STRING, columnar=True)
def _encode(values: Values) -> Values:
    import numpy

    data, offsets = bytes_of(values)
    digits, digit_offsets = _regrouped(numpy.frombuffer(data, "u1"), offsets, 8, 5)
    digits[_places_past((numpy.diff(offsets) * 8 + 4) // 5, digit_offsets)] = _NO_DIGIT
    return as_strings(digits.tobytes().translate(_LETTER_OF_DIGIT), digit_offsets, nulls_of=values)


@python_function(STRING, returns=BINARY, columnar=True)
def _decode(texts: Values) -> Values:
    import numpy

    letters, offsets = bytes_of(texts)
    digits = numpy.frombuffer(letters.translate(_DIGIT_OF_LETTER), "u1")
    digits, offsets = only_kept(digits, offsets, digits != _NO_DIGIT)
    data, byte_offsets = _regrouped(digits, offsets, 5, 8)
    # Spark pads out a lone last digit with the digit before it, if there is one.
    counts = numpy.diff(offsets)
    is_lone = counts % 8 == 1
    last = offsets[1:][is_lone] - 1
    data[byte_offsets[1:][is_lone] - 5] = digits[last - 1] * (counts[is_lone] > 1) << 3 | digits[last] >> 2
    sizes = counts * 5 // 8 + is_lone
    data = numpy.delete(data, _places_past(sizes, byte_offsets))
    return as_binaries(data, numpy.append(0, sizes.cumsum()), nulls_of=texts)


@scalar("to_base32", takes=(BINARY,), returns=STRING, strict=True)
def to_base32(data: Sql) -> Sql:
    """Bytes in Base32.

    > SELECT to_base32('tide')
    ORUWIZI=
    """
    return _encode(data)


@scalar("from_base32", takes=(STRING,), returns=BINARY, strict=True)
def from_base32(text: Sql) -> Sql:
    """The bytes of a Base32 string. Characters outside its alphabet are skipped.

    > SELECT from_base32('ORUWIZI=')
    X'74696465'
    """
    return _decode(apply("split_part", text, "=", 1))
