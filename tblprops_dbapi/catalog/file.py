"""Opening the catalog's file: creating it, refusing what is not ours, and naming what went wrong."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TypeVar

from tblprops_dbapi import errors
from tblprops_dbapi.backend import MEMORY
from tblprops_dbapi.catalog import checksums, log
from tblprops_dbapi.catalog.connections import FileConnection
from tblprops_dbapi.filesystem import SoundFiles, create_private

APPLICATION_ID = int.from_bytes(b"TBLP")
FORMAT_VERSION = 3
WAREHOUSE_SUFFIX = ".warehouse"
DATA_SUFFIX = ".parquet"
# A commit logs each page that it touches, whole, and most touch a few small rows.
PAGE_BYTES = 1024
T = TypeVar("T")
_LONGEST_WAIT = 0.02
# One large transaction would otherwise leave the log at its size until the last connection closes.
_KEPT_LOG_BYTES = 16 << 20
_NOT_TEXT = "some text is not UTF-8"
_verified = SoundFiles()

_CAUSES = {
    sqlite3.SQLITE_BUSY: ("is locked by another connection, and the timeout has passed", "40001"),
    sqlite3.SQLITE_READONLY: ("is read-only", "25006"),
    sqlite3.SQLITE_FULL: ("cannot grow: the disk is full", "53100"),
    sqlite3.SQLITE_IOERR: ("cannot be read or written: the disk is full, over a quota or failing", "58030"),
    sqlite3.SQLITE_NOTADB: ("is not a catalog file", "08001"),
    sqlite3.SQLITE_CORRUPT: ("is damaged", "58030"),
    sqlite3.SQLITE_CANTOPEN: ("cannot be opened", "08001"),
    sqlite3.SQLITE_TOOBIG: ("cannot hold a value this long", "54000"),
}


def storage_error(error: sqlite3.Error | OSError, path: str) -> errors.DatabaseError:
    if isinstance(error, OSError):
        return errors.OperationalError(f"A file operation failed: {error}.", sqlstate="58030")
    if isinstance(error, sqlite3.OperationalError) and not hasattr(error, "sqlite_errorcode"):
        # Python's own message quotes the text, which may be a secret.
        error = checksums.Damage(_NOT_TEXT)
    cause, sqlstate = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, ("failed", "58030"))
    return errors.OperationalError(f"The catalog {path} {cause} ({error}).", sqlstate=sqlstate)


def protected_state(path: str) -> tuple[int, int] | None:
    """A mark of the file's contents, if this process may not write to it or beside it, and nobody has it open.

    Such a file is read without SQLite's side files, which could not be made, or would be left behind unwritable.
    """
    if path == MEMORY or not os.path.isfile(path) or os.path.exists(path + "-wal"):
        return None
    # Asked only of a file that exists, or one that another process is just creating would pass for protected.
    if os.access(path, os.W_OK) and os.access(os.path.dirname(path), os.W_OK):
        return None
    status = os.stat(path)
    return status.st_mtime_ns, status.st_size


def open_catalog(path: str, *, read_only: bool, is_protected: bool, timeout: float, owner: str) -> sqlite3.Connection:
    """A connection to a catalog. `path` is absolute, or MEMORY."""
    if path == MEMORY:
        connection = sqlite3.connect(MEMORY, isolation_level=None, check_same_thread=False)
        _create(connection, owner)
    else:
        _require_file(path, create=not read_only)
        _refuse_foreign_log(path)
        _refuse_faulty_log(path)
        connection = FileConnection(path, "mode=ro&immutable=1" if is_protected else "mode=rw", timeout)
        try:
            _set_up(connection, path, owner, timeout, can_write=not (read_only or is_protected))
        except BaseException as error:
            connection.close()
            # SQLite's complaint about a damaged definition quotes it.
            if isinstance(error, UnicodeDecodeError):
                raise checksums.Damage(_NOT_TEXT) from None
            raise
    connection.execute("PRAGMA foreign_keys = ON")
    # From here on, waiting is done in short steps by `when_unlocked`.
    connection.execute(f"PRAGMA busy_timeout = {int(min(timeout, _LONGEST_WAIT) * 1000)}")
    return connection


def format_version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def schema_statements() -> list[str]:
    with open(os.path.join(os.path.dirname(__file__), "schema.sql"), encoding="ascii") as file:
        return file.read().partition("\n")[2].split(";\n")[:-1]


def when_unlocked(action: Callable[[], T], timeout: float, is_cancelled: Callable[[], bool]) -> T:
    """Retry while another connection has the lock. SQLite's own wait would be deaf to Ctrl-C and to `cancel`."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            return action()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() >= deadline:
                raise
        if is_cancelled():
            raise errors.cancelled()
        time.sleep(0.001)


def _cannot_open(path: str, reason: str) -> errors.DatabaseError:
    return errors.OperationalError(f"Cannot open the catalog {path}: {reason}.", sqlstate="08001")


def _set_up(connection: FileConnection, path: str, owner: str, timeout: float, *, can_write: bool) -> None:
    version = _format_of(connection, path)
    if version == 0:
        _refuse_lone_warehouse(path)
        if not can_write:
            raise _cannot_open(path, "it is empty, and read-only")
    elif version < FORMAT_VERSION and not _verified.has(path, status := os.stat(path)):
        # Such a catalog has no witnesses, and an upgrade would make them from whatever rows damage has left.
        checksums.verify_structure(connection)
        _verified.add(path, status)
    if can_write:
        _prepare_for_writing(connection, path, owner, timeout, version)
    connection.log_mark = log.mark_in_use(path)


def _prepare_for_writing(connection: FileConnection, path: str, owner: str, timeout: float, version: int) -> None:
    connection.execute("PRAGMA synchronous = FULL")
    # On macOS, a plain flush leaves the data in the drive's own cache.
    connection.execute("PRAGMA fullfsync = ON")
    # A secret that is unset would otherwise linger in the file, and in its backups.
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute(f"PRAGMA journal_size_limit = {_KEPT_LOG_BYTES}")
    if version == 0:
        connection.execute(f"PRAGMA page_size = {PAGE_BYTES}")
    if version < FORMAT_VERSION:
        _bring_up_to_date(connection, path, owner)
    when_unlocked(lambda: connection.execute("PRAGMA journal_mode = WAL"), timeout, lambda: False)
    # The first read opens the log.
    connection.execute("PRAGMA data_version").fetchall()
    connection.watch(path, path + "-wal")


def _require_file(path: str, *, create: bool) -> None:
    if os.path.exists(path):
        if not os.path.isfile(path):
            raise _cannot_open(path, "it is a folder or a device, not a file")
        return
    if not os.path.isdir(folder := os.path.dirname(path)):
        from tblprops_dbapi.redaction import without_bare_secrets

        # It may be a mistyped URL.
        raise _cannot_open(without_bare_secrets(path), f"there is no folder {without_bare_secrets(folder)}")
    _refuse_lone_warehouse(path)
    if not create:
        raise _cannot_open(path, "there is no such file")
    # SQLite would make the file readable by all. It gives its side files this one's permissions.
    create_private(path)


def _refuse_lone_warehouse(path: str) -> None:
    """A new catalog in the place of a lost one would answer that there are no tables."""
    folder = path + WAREHOUSE_SUFFIX
    has_data = os.path.isdir(folder) and any(name.endswith(DATA_SUFFIX) for name in os.listdir(folder))
    # Another process may have made both since this one looked.
    if has_data and not (os.path.exists(path) and os.path.getsize(path)):
        raise _cannot_open(
            path, f"it is missing or empty, and {folder} has its data files. Restore it, or delete that folder too"
        )


def _refuse_foreign_log(path: str) -> None:
    """Closing a database folds its leftover log into it, so one with a log is first looked at without opening that."""
    if os.path.exists(path + "-wal"):
        with (
            closing(FileConnection(path, "immutable=1", 0)) as connection,
            suppress(sqlite3.DatabaseError, UnicodeDecodeError),
        ):
            if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID and os.path.getsize(path):
                raise _foreign(path)


def _refuse_faulty_log(path: str) -> None:
    if fault := log.find_fault(path):
        advice = f"Restore it, or delete {path}-shm to do without them"
        raise _cannot_open(path, f"its log {path}-wal {fault}, and may have held the latest commits. {advice}")


def _foreign(path: str) -> errors.DatabaseError:
    return _cannot_open(path, "it is not a catalog but another program's SQLite database")


def _format_of(connection: sqlite3.Connection, path: str) -> int:
    """The format version, which is 0 for an empty file."""
    application, version, has_tables = connection.execute(
        "SELECT *, EXISTS (SELECT 1 FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != APPLICATION_ID and (application or version or has_tables):
        raise _foreign(path)
    if version > FORMAT_VERSION:
        raise _cannot_open(
            path, f"its format {version} is newer than this driver's {FORMAT_VERSION}; upgrade the driver"
        )
    return int(version)


def _bring_up_to_date(connection: sqlite3.Connection, path: str, owner: str) -> None:
    connection.execute("BEGIN IMMEDIATE")
    # Another process may have got there while this one waited for the lock.
    version = _format_of(connection, path)
    if version == 0:
        _create(connection, owner)
    elif version < FORMAT_VERSION:
        from tblprops_dbapi.catalog.migrations import migrate

        migrate(connection, version)
    connection.execute("COMMIT")


def _create(connection: sqlite3.Connection, owner: str) -> None:
    # One at a time, because `executescript` would commit, and so let go of the lock.
    for statement in schema_statements():
        connection.execute(statement)
    default = checksums.with_crc("default", owner, "Default Hive database", None, "{}")
    connection.execute("INSERT INTO schemas VALUES (?, ?, ?, ?, ?, ?)", default)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
