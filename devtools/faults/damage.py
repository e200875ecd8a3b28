"""Deletes, cuts, swaps and flips bits in data files, catalogs and logs, and sees what the statements then answer."""

from __future__ import annotations

import os
import random
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from devtools.faults.children import context
from tblprops_dbapi import Connection, Error, OperationalError, connect
from tblprops_dbapi.catalog.file import PAGE_BYTES

_SETUP = """
    CREATE SCHEMA farm COMMENT 'by the river' WITH DBPROPERTIES (soil = 'clay');
    CREATE TABLE farm.hens (id INT, name STRING COMMENT 'as called') USING json OPTIONS (mode = 'FAILFAST')
        PARTITIONED BY (id) TBLPROPERTIES (feed = 'corn', door = 'shut');
    INSERT INTO farm.hens VALUES ('Ada', 1), ('Bee', 2); INSERT INTO farm.hens VALUES ('Cat', 2);
    CREATE TABLE eggs TBLPROPERTIES (size = 'large') AS SELECT id FROM range(300);
    INSERT INTO eggs SELECT id + 300 FROM range(300); ALTER TABLE eggs SET TBLPROPERTIES (size = 'small');
    CREATE VIEW early TBLPROPERTIES (hour = 6) AS SELECT id FROM eggs WHERE id < 7;
    CREATE TABLE gone (n INT) TBLPROPERTIES (why = 'fox'); DROP TABLE gone"""
# Enough of these that SQLite's trees have several pages.
_PENS = [f"pen_with_a_long_name_{number}" for number in range(60)]
_QUESTIONS = (
    "SHOW SCHEMAS",
    "SHOW TABLES",
    "SHOW TABLES IN farm",
    "SHOW VIEWS",
    "DESCRIBE SCHEMA EXTENDED farm",
    "SHOW TBLPROPERTIES farm.hens",
    "SHOW TBLPROPERTIES eggs",
    "SHOW CREATE TABLE early",
    "SHOW CREATE TABLE farm.hens",
    "SHOW PARTITIONS farm.hens",
    "SELECT * FROM farm.hens ORDER BY name",
    "SELECT count(*), sum(id * id) FROM eggs",
    *(f"SHOW TBLPROPERTIES {pen}" for pen in _PENS),
    "SHOW PARTITIONS farm.hens PARTITION (id = 2)",
    "SELECT * FROM information_schema.tables ORDER BY ALL",
    "SELECT * FROM information_schema.columns ORDER BY ALL",
    "SELECT * FROM information_schema.table_properties ORDER BY ALL",
    "SELECT * FROM information_schema.table_property_history ORDER BY ALL",
)
Harm = Callable[[bytes], bytes | None]


def run(folder: Path, count: int, seed: int) -> Counter[str]:
    path, chance, tally = folder / "catalog.db", random.Random(seed), Counter[str]()
    with connect(path) as connection:
        connection.executescript(_SETUP)
        connection.executemany(
            "CREATE TABLE IDENTIFIER(?) (n INT) TBLPROPERTIES (a = ?)", zip(_PENS, _PENS, strict=True)
        )
        connection.executemany(
            "ALTER VIEW early SET TBLPROPERTIES (? = 1)", [(f"key{number}",) for number in range(250)]
        )
        connection.executemany("INSERT INTO farm.hens VALUES ('Dot', ?)", [(number,) for number in range(3, 120)])
        right = [connection.execute(question).fetchall() for question in _QUESTIONS]
        first, second = sorted(folder.glob("*.warehouse/*.parquet"))
        for name, harm in _harms(first.read_bytes(), count, chance, ("swapped", lambda _: second.read_bytes())):
            with _harmed(first, harm):
                assert _outcome(connection, right, first) == "refused", name
                assert first.name in "".join(connection.check()), name
            assert _outcome(connection, right, first) == "harmless"
            tally[f"data file, {name}: refused"] += 1
    contents = path.read_bytes()
    for name, harm in (*_harms(contents, count, chance), *_harms_to_pages(contents, count, chance)):
        outcome = _try_catalog(path, harm, right)
        assert outcome != "wrong", f"A catalog gave a wrong answer after this: {name}."
        tally[f"catalog, {name}: {outcome}"] += 1
    if os.name == "posix":
        tally += _try_log(path, count, chance)
    return tally


def _try_log(path: Path, count: int, chance: random.Random) -> Counter[str]:
    """Every byte of a short log belongs to a commit, so no harm to it may pass."""
    (child := context.Process(target=_commit_and_die, args=(path,))).start()
    child.join()
    log, tally = path.with_name(f"{path.name}-wal"), Counter[str]()
    for name, harm in _harms(log.read_bytes(), count, chance):
        with _harmed(log, harm):
            try:
                connect(path).close()
            except OperationalError as error:
                assert log.name in str(error), error
            else:
                raise AssertionError(f"A catalog opened after this befell its log: {name}.")
        tally[f"log, {name}: refused"] += 1
    with connect(path) as connection:
        assert connection.table_properties(_PENS[-1])["a"] == "new"
    return tally


def _commit_and_die(path: Path) -> None:
    connection = connect(path)
    for pen in _PENS[-5:]:
        connection.execute(f"ALTER TABLE {pen} SET TBLPROPERTIES (a = 'new')")
    os._exit(0)


def _harms(contents: bytes, count: int, chance: random.Random, *more: tuple[str, Harm]) -> Iterator[tuple[str, Harm]]:
    yield "deleted", lambda _: None
    for size in (0, chance.randrange(len(contents)), len(contents) - 1):
        yield "cut short", lambda data, size=size: data[:size]
    yield from more
    # Much of a catalog is unused, so the flips are kept to where something is written.
    used = [place for place in range(len(contents)) if any(contents[max(0, place - 1) : place + 2])]
    for place in chance.choices(used, k=count):
        yield "a bit flipped", _flipping(contents, place, chance)


def _harms_to_pages(contents: bytes, count: int, chance: random.Random) -> Iterator[tuple[str, Harm]]:
    """These hide and repeat rows, where most flips only change one."""
    starts = range(0, len(contents), PAGE_BYTES)
    for start in chance.choices(starts, k=count):
        yield "a bit of a page's header flipped", _flipping(contents, start + chance.randrange(24), chance)
    for start in chance.choices(starts, k=count // 5):
        other = chance.choice(starts)
        yield "a page overwritten by another", _writing(start, contents[other : other + PAGE_BYTES])


def _flipping(contents: bytes, place: int, chance: random.Random) -> Harm:
    return _writing(place, bytes([contents[place] ^ 1 << chance.randrange(8)]))


def _writing(place: int, written: bytes) -> Harm:
    return lambda data: data[:place] + written + data[place + len(written) :]


@contextmanager
def _harmed(path: Path, harm: Harm) -> Iterator[None]:
    """The file keeps its time, as it would on a failing disk."""
    contents, status = path.read_bytes(), path.stat()
    if (harmed := harm(contents)) is None:
        path.unlink()
    else:
        path.write_bytes(harmed)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    try:
        yield
    finally:
        path.write_bytes(contents)


def _try_catalog(path: Path, harm: Harm, right: list[list[tuple[object, ...]]]) -> str:
    """Whatever changes an answer must be found by `check`, and must not get into a backup."""
    with _harmed(path, harm):
        try:
            connection = connect(path)
        except OperationalError as error:
            assert path.name in str(error), error
            return "refused"
        with connection:
            if (outcome := _outcome(connection, right, path)) != "harmless":
                assert path.name in "".join(connection.check()), f"check missed damage that was {outcome}."
                _require_no_backup(connection, path.with_name("copy"))
    return outcome


def _require_no_backup(connection: Connection, folder: Path) -> None:
    folder.mkdir()
    try:
        connection.backup(folder / "copy.db")
    except OperationalError:
        assert not os.listdir(folder)
    else:
        raise AssertionError("A damaged catalog was backed up.")
    finally:
        shutil.rmtree(folder)


def _outcome(connection: Connection, right: list[list[tuple[object, ...]]], harmed: Path) -> str:
    """The worst that a statement did. An error that does not name the file, such as "no such table", is wrong too."""
    outcome = "harmless"
    for question, answer in zip(_QUESTIONS, right, strict=True):
        try:
            if connection.execute(question).fetchall() != answer:
                return "wrong"
        except Error as error:
            if not isinstance(error, OperationalError) or harmed.name not in str(error):
                return "wrong"
            outcome = "refused"
    return outcome
