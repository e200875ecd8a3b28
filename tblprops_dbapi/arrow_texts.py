"""Decimals, dates and timestamps as text, where Arrow can print a whole column many times faster than Python."""

from __future__ import annotations

from datetime import UTC, tzinfo

import pyarrow as pa

from tblprops_dbapi import datatypes as types
from tblprops_dbapi.datatypes import DataType, DecimalType

# Arrow's text for a decimal has an exponent below a millionth.
_MOST_PLAIN_SCALE = 6


def plain_texts(data_type: DataType, values: pa.Array, zone: tzinfo) -> pa.Array | None:
    """As in `1.50`, `2000-01-01` and `2000-01-01 00:00:00.000000`, or None if Arrow cannot print the values so."""
    from pyarrow import compute

    if isinstance(data_type, DecimalType) and data_type.scale <= _MOST_PLAIN_SCALE:
        return values.cast(pa.string())
    if data_type is types.DATE:
        texts, width = values.cast(pa.string()), len("2000-01-01")
    elif data_type is types.TIMESTAMP_NTZ or (data_type is types.TIMESTAMP and zone is UTC):
        texts, width = values.cast(pa.timestamp("us")).cast(pa.string()), len("2000-01-01 00:00:00.000000")
    else:
        return None
    # A year may have a sign or a fifth digit.
    return texts if compute.max(compute.binary_length(texts)).as_py() == width else None
