"""Whether the log that a killed process left is still there, and whole.

SQLite takes a damaged log for one that a power cut tore, and silently opens the catalog as of an earlier commit. The
log's index says how far the flushed commits reach, but only until the first connection rebuilds it.
"""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress
from io import FileIO

if sys.platform != "win32":
    import fcntl

_LOOKS_FOR_THE_LOG = 20


class KeptFile(FileIO):
    """A file that is meant to stay open until nothing refers to it, and so closes without a warning."""

    def __del__(self) -> None:
        self.close()


# Closing any descriptor of an index would drop this process's SQLite locks on it, so each is kept until it is deleted.
_indexes: set[KeptFile] = set()


def find_fault(path: str) -> str | None:
    """What is wrong with a catalog's log. This must be asked before SQLite opens the catalog."""
    if _is_lost(path):
        return "is missing"
    if sys.platform != "win32":
        # Whoever has marked the log holds its index, so that SQLite will not rebuild it.
        with suppress(FileNotFoundError, BlockingIOError), open(path + "-wal", "rb") as log:
            fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            fcntl.flock(log, fcntl.LOCK_UN)
            from tblprops_dbapi.catalog.log_format import has_lost_commits

            if has_lost_commits(log, _open_index(path + "-shm").fileno()):
                return "is damaged"
    return None


def mark_in_use(path: str) -> KeptFile | None:
    """Spare later connections the reading of an open catalog's log, for as long as the result is kept."""
    if sys.platform == "win32" or not os.path.exists(path + "-wal"):
        return None
    fcntl.flock(log := KeptFile(path + "-wal"), fcntl.LOCK_SH)
    return log


def _is_lost(path: str) -> bool:
    """SQLite makes the index after the log, and deletes it first."""
    # Looked at again and again, since other processes may be closing and opening the catalog in between.
    for _ in range(_LOOKS_FOR_THE_LOG):
        if not os.path.exists(path + "-shm") or os.path.exists(path + "-wal") or not os.path.getsize(path):
            return False
        time.sleep(0.001)
    return True


def _open_index(path: str) -> KeptFile:
    wanted = os.stat(path)
    for index in _indexes.copy():
        if os.path.samestat(status := os.fstat(index.fileno()), wanted):
            return index
        if not status.st_nlink:
            _indexes.discard(index)
    _indexes.add(index := KeptFile(path))
    return index
