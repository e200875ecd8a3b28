"""Writes to a full disk and to read-only folders. Each must fail by name, change nothing, and work once it can.

A limit on the size of files stands in for a full disk. Permissions do not bind root, so root gives up its rights.
"""

from __future__ import annotations

import os
import random
import resource
import stat
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

from devtools.faults.children import pool
from tblprops_dbapi import Connection, OperationalError, connect

_NOBODY = 65534
_TEXTS = "SELECT md5(string(id)) AS s FROM range(20000)"
# Each of these writes more than this to one file.
_LARGEST_LIMIT = 300_000
_WRITES = {
    "the log": ("ALTER TABLE t SET TBLPROPERTIES (big = '" + "x" * 2 * _LARGEST_LIMIT + "')", "catalog.db"),
    "a data file": (f"INSERT OVERWRITE t {_TEXTS}", "catalog.db.warehouse"),
    "a new table": (f"CREATE TABLE made AS {_TEXTS}", "catalog.db.warehouse"),
    "an external table": (f"INSERT OVERWRITE outside {_TEXTS}", "outside"),
}
_UNDO = """DROP TABLE IF EXISTS made; ALTER TABLE t UNSET TBLPROPERTIES IF EXISTS (big);
    INSERT OVERWRITE t SELECT 'kept' FROM range(1); INSERT OVERWRITE outside VALUES ('kept')"""


def run(folder: Path, count: int, seed: int) -> Counter[str]:
    with pool(1) as child:
        return child.submit(_fill_disks, folder, count, seed).result() + child.submit(_protect_folders).result()


def _fill_disks(folder: Path, count: int, seed: int) -> Counter[str]:
    chance, tally = random.Random(seed), Counter[str]()
    for number in range(count):
        full = partial(_files_limited_to, chance.randrange(_LARGEST_LIMIT))
        with _stocked(place := folder / str(number)) as connection:
            for name, (statement, file) in _WRITES.items():
                _require_refusal(connection, place, full(), partial(connection.execute, statement), file)
                connection.executescript(_UNDO)
                tally[f"full disk: {name}"] += 1
            _require_refusal(connection, place, full(), partial(connection.backup, place / "copy.db"), "copy.db")
        _fill_at_checkpoint(place, full)
        tally.update(["full disk: a backup", "full disk: the catalog"])
    with connect(conf={"tblprops.memory.limit": "100MB"}) as connection:
        sort = partial(connection.execute, "SELECT repeat(string(id), 30) AS s FROM range(700000) ORDER BY id % 7")
        _require_refusal(connection, folder, _files_limited_to(10_000), sort, tempfile.gettempdir())
    return tally + Counter(["full disk: the engine's spill"])


def _fill_at_checkpoint(place: Path, full: Callable[[], AbstractContextManager[None]]) -> None:
    """Commits are in the log, and closing cannot move them into the catalog."""
    connection = connect(place / "catalog.db")
    value = "y" * _LARGEST_LIMIT
    connection.execute("ALTER TABLE t SET TBLPROPERTIES (late = ?)", [value])
    with full():
        connection.close()
    assert (place / "catalog.db-wal").exists()
    with connect(place / "catalog.db") as connection:
        assert connection.table_properties("t") == {"late": value}
        assert connection.check() == []


def _protect_folders() -> Counter[str]:
    if os.geteuid() == 0:
        os.setgid(_NOBODY)
        os.setuid(_NOBODY)
    tally = Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        with _stocked(place := Path(folder, "place")) as connection:
            for name, (statement, file) in list(_WRITES.items())[1:]:
                _require_refusal(
                    connection, place, _read_only(place / file), partial(connection.execute, statement), file
                )
                connection.executescript(_UNDO)
                tally[f"read-only folder: {name}"] += 1
            (copies := place / "copies").mkdir()
            _require_refusal(
                connection, place, _read_only(copies), partial(connection.backup, copies / "copy.db"), "copy.db"
            )
            before = _state(connection, place)
        with _read_only(place):
            with connect(place / "catalog.db") as connection:
                assert _state(connection, place) == before
                for statement, file in _WRITES.values():
                    _require_error(
                        partial(connection.execute, statement), "catalog.db" if "catalog" in file else str(place)
                    )
                assert _state(connection, place) == before
                connection.backup(Path(folder, "copy.db"))
            _require_error(partial(connect, place / "new.db"), "new.db")
    return tally + Counter(["read-only folder: a backup", "read-only folder: the catalog"])


def _stocked(place: Path) -> Connection:
    place.mkdir()
    connection = connect(place / "catalog.db")
    connection.execute("CREATE TABLE outside (s STRING) USING parquet LOCATION ?", [str(place / "outside")])
    connection.executescript(f"CREATE TABLE t (s STRING); {_UNDO}")
    return connection


def _require_refusal(
    connection: Connection, place: Path, fault: AbstractContextManager[None], action: Callable[[], object], file: str
) -> None:
    before = _state(connection, place)
    with fault:
        _require_error(action, file)
    assert _state(connection, place) == before, f"A failed write to {file} left something."
    action()


def _require_error(action: Callable[[], object], file: str) -> None:
    try:
        action()
    except OperationalError as error:
        assert file in str(error), f"{file} is not named in: {error}"
    else:
        raise AssertionError(f"A write to {file} did not fail.")


def _state(connection: Connection, place: Path) -> list[object]:
    assert connection.check() == []
    tables = [name for _, name, _ in connection.execute("SHOW TABLES")]
    files = sorted(path for path in place.rglob("*") if not path.name.endswith(("-wal", "-shm")))
    return [
        files,
        *((name, connection.table_properties(name), connection.execute(f"TABLE {name}").fetchall()) for name in tables),
    ]


@contextmanager
def _files_limited_to(size: int) -> Iterator[None]:
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@contextmanager
def _read_only(folder: Path) -> Iterator[None]:
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)
