"""SQLite connections that notice a fork, and a file that is deleted under them. SQLite itself notices neither."""

from __future__ import annotations

import os
import sqlite3
from weakref import ref

from tblprops_dbapi import errors
from tblprops_dbapi.filesystem import has_settled

_opened: dict[int, ref[FileConnection]] = {}


class FileConnection(sqlite3.Connection):
    """`query` has the parameters of SQLite's URI. Statements commit themselves unless they follow a BEGIN."""

    def __init__(self, path: str, query: str, timeout: float) -> None:
        self._path, self._process = path, os.getpid()
        self._identities: dict[str, int | None] = {}
        self._folder = os.path.dirname(path)
        self._intact_folder: tuple[int, int] | None = None
        self.log_mark: object = None
        self._close_inherited()
        escaped = path.replace(os.sep, "/").replace("%", "%25").replace("?", "%3F").replace("#", "%23")
        uri = f"file://{'' if escaped.startswith('/') else '/'}{escaped}?{query}"
        super().__init__(uri, timeout=timeout, isolation_level=None, check_same_thread=False, uri=True)
        key, forget = id(self), _opened.pop
        _opened[key] = ref(self, lambda _: forget(key, None))

    def close(self) -> None:
        _opened.pop(id(self), None)
        self.log_mark = None
        super().close()

    def watch(self, *paths: str) -> None:
        """Note which files these are. Each must be one that SQLite keeps open."""
        self._identities = {path: _identity(path) for path in paths}
        self._intact_folder = None

    def find_replaced(self) -> str | None:
        """The folder is asked first. Asking about the log makes Linux update its times, which slows the next flush."""
        try:
            status = os.stat(self._folder)
        except FileNotFoundError:
            return next(iter(self._identities), None)
        if (folder := (status.st_ino, status.st_mtime_ns)) == self._intact_folder:
            return None
        is_settled = has_settled(status.st_mtime_ns)
        for path, identity in self._identities.items():
            if _identity(path) != identity:
                return path
        self._intact_folder = folder if is_settled else None
        return None

    def require_in_place(self) -> None:
        """Refuse a commit that no later connection would see."""
        if self._process != os.getpid():
            message = f"This connection to {self._path} was opened before a fork. Connect again in this process."
            raise errors.OperationalError(message, sqlstate="08003")
        if path := self.find_replaced():
            message = f"{path} was deleted, moved or replaced while it was open, so nothing was written."
            raise errors.OperationalError(message, sqlstate="08006")

    def _close_inherited(self) -> None:
        """A fork copies SQLite's record of the file's locks but not the locks, and a new connection would trust it."""
        for reference in _opened.copy().values():
            other = reference()
            if other is not None and other._process != self._process and other._path == self._path:
                # Undoing the parent's writes would change the log's index, which the two processes share.
                is_writing = other.in_transaction and other.total_changes
                if not is_writing:
                    other.close()


def _identity(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return None
