"""Reading SQLite's log and its index, whose layouts are at https://www.sqlite.org/walformat.html."""

from __future__ import annotations

import os
import struct
from typing import BinaryIO

_INDEX_HEADER = struct.Struct("=12x?xHI12x8s8x")
_LOG_HEADER = struct.Struct(">I12x8sII")
_FRAME_HEADER = struct.Struct(">8x8sII")


def has_lost_commits(log: BinaryIO, index: int) -> bool:
    """Whether SQLite would read less of the log than its index, which is a descriptor, says was committed."""
    size = _INDEX_HEADER.size
    copies = os.pread(index, 2 * size, 0)
    if len(copies) < 2 * size or copies[:size] != copies[size:]:
        return False
    is_built, page_bytes, frames, salt = _INDEX_HEADER.unpack_from(copies)
    if not is_built or not frames or _has_frames(log, frames, page_bytes, salt):
        return False
    # Another program may have the catalog open, and have begun the log anew meanwhile.
    return os.pread(index, 2 * size, 0) == copies and bool(os.fstat(log.fileno()).st_nlink)


def _has_frames(log: BinaryIO, count: int, page_bytes: int, salt: bytes) -> bool:
    if len(header := log.read(_LOG_HEADER.size)) < _LOG_HEADER.size:
        return False
    magic, own_salt, *stored = _LOG_HEADER.unpack(header)
    pair = ">II" if magic & 1 else "<II"
    if (sums := _checksum(header[:-8], pair, 0, 0)) != stored:
        return False
    if own_salt != salt:
        # The index is never flushed, so after a power cut it may be that of an earlier log.
        return True
    for _ in range(count):
        if len(frame := log.read(_FRAME_HEADER.size + page_bytes)) < _FRAME_HEADER.size + page_bytes:
            return False
        own_salt, *stored = _FRAME_HEADER.unpack_from(frame)
        if (sums := _checksum(frame[:8] + frame[_FRAME_HEADER.size :], pair, *sums)) != stored or own_salt != salt:
            return False
    return True


def _checksum(data: bytes, pair: str, first: int, second: int) -> list[int]:
    for one, other in struct.iter_unpack(pair, data):
        first = (first + one + second) & 0xFFFFFFFF
        second = (second + other + first) & 0xFFFFFFFF
    return [first, second]
