"""What `os` lacks for keeping files safe."""

from __future__ import annotations

import errno
import os
import sys
import time
import zlib
from contextlib import suppress

_REMEMBERED_FILES = 200_000
_SECOND = 1_000_000_000


def sync(path: str) -> None:
    """Flush a file or a folder to the disk. Windows and some network file systems have no way to flush a folder."""
    if os.name == "nt" and os.path.isdir(path):
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin" and os.path.isdir(path):
            import fcntl

            # Only this empties the drive's own cache, which holds the folder's files too. Not every disk has it.
            with suppress(OSError):
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    except OSError as error:
        if error.errno != errno.EINVAL or not os.path.isdir(path):
            raise OSError(error.errno, error.strerror, path) from None
    finally:
        os.close(descriptor)


def create_private(path: str) -> None:
    """Make an empty file that only its owner can read, unless there is one."""
    # Closing any descriptor of a file drops the process's locks on it, so one that exists is not opened.
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))


def checksum(path: str) -> int:
    crc = 0
    with open(path, "rb", buffering=0) as file:
        while block := file.read(1 << 18):
            crc = zlib.crc32(block, crc)
    return crc


def is_within(path: str, folder: str) -> bool:
    return os.path.join(os.path.normcase(path), "").startswith(os.path.join(os.path.normcase(folder), ""))


def has_settled(time_ns: int) -> bool:
    """Whether another change would move this time of a file's. They move in ticks, on some file systems of 2 s."""
    return abs(time.time_ns() - time_ns) > (_SECOND // 20 if time_ns % _SECOND else 2 * _SECOND)


class SoundFiles:
    """The files that this process has verified, for as long as their size and times show no change."""

    def __init__(self) -> None:
        self._marks: dict[str, int] = {}

    def has(self, path: str, status: os.stat_result) -> bool:
        return self._marks.get(path) == _mark(status)

    def add(self, path: str, status: os.stat_result) -> None:
        """`status` is from before the file was read."""
        if len(self._marks) >= _REMEMBERED_FILES:
            self._marks.clear()
        if has_settled(status.st_ctime_ns):
            self._marks[path] = _mark(status)

    def forget(self, path: str) -> None:
        self._marks.pop(path, None)


def _mark(status: os.stat_result) -> int:
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
