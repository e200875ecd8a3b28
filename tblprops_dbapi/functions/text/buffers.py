"""A batch of strings or binaries as NumPy sees it, for the functions that work on all its bytes at once."""

from __future__ import annotations

from typing import Any, TypeAlias

# NumPy and Arrow arrays, whose modules load only when a batch comes. NumPy's unsigned integers wrap as Java's do.
Numbers: TypeAlias = Any
Values: TypeAlias = Any


def bytes_of(values: Values, padding: int = 0) -> tuple[bytes, Numbers]:
    """The values end to end and then so many zeros, and the offsets between the values."""
    import numpy
    import pyarrow

    _, offsets, data = values.buffers()
    kind = "i8" if values.type in (pyarrow.large_string(), pyarrow.large_binary()) else "i4"
    offsets = numpy.frombuffer(offsets, kind)[values.offset : values.offset + len(values) + 1].astype("i8")
    return b"".join((memoryview(data or b"")[offsets[0] : offsets[-1]], bytes(padding))), offsets - offsets[0]


def as_binaries(data: bytes | Numbers, offsets: Numbers, nulls_of: Values | None = None) -> Values:
    """The reverse of `bytes_of`, with a NULL wherever `nulls_of` has one."""
    import pyarrow

    validity = nulls_of.is_valid().buffers()[1] if nulls_of is not None and nulls_of.null_count else None
    buffers = [validity, pyarrow.py_buffer(offsets.astype("i8")), pyarrow.py_buffer(data)]
    return pyarrow.Array.from_buffers(pyarrow.large_binary(), len(offsets) - 1, buffers)


def as_strings(data: bytes | Numbers, offsets: Numbers, nulls_of: Values | None = None) -> Values:
    """As `as_binaries`, for bytes that are UTF-8."""
    import pyarrow

    return as_binaries(data, offsets, nulls_of).view(pyarrow.large_string())


def only_kept(units: Numbers, offsets: Numbers, is_kept: Numbers) -> tuple[Numbers, Numbers]:
    """The units that are kept, and the offsets among them. It is fastest when few are dropped."""
    return units[is_kept], offsets - (~is_kept).nonzero()[0].searchsorted(offsets)


def windows(data: bytes, starts: Numbers, width: int) -> Numbers:
    """A row of `width` bytes from each start. The data must be padded to have them."""
    import numpy

    from_each_byte = numpy.ndarray(len(data) - width + 1, f"V{width}", data, strides=(1,))
    return from_each_byte[starts].view("u1").reshape(-1, width)
