"""Every format that a catalog has had, and the steps between them."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tblprops_dbapi import OperationalError, connect
from tblprops_dbapi.catalog import file, migrations


def restore(name, path):
    fixture = Path(__file__).with_name(name)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(fixture.with_suffix(".sql").read_text(encoding="utf-8"))
    if fixture.with_suffix(".warehouse").exists():
        shutil.copytree(fixture.with_suffix(".warehouse"), f"{path}.warehouse")


@pytest.mark.parametrize("name", ["format_1_with_files", "format_2", "format_3"])
def test_each_format_is_read_as_it_is_and_then_written(catalog_path, name):
    restore(name, catalog_path)
    before = catalog_path.read_bytes()
    for read_only in (True, False):
        assert catalog_path.read_bytes() == before
        with connect(catalog_path, read_only=read_only) as connection:
            assert connection.check() == []
            assert connection.table_properties("visits") == {"season": "spring"}
            assert connection.execute("SELECT sum(n), every(paid) FROM visits").fetchall() == [(100, True)]
            connection.backup(catalog_path.with_name(f"copy {read_only}.db"))
    with connect(catalog_path.with_name("copy True.db")) as connection:
        for _ in range(5):
            connection.execute("INSERT INTO visits PARTITION (gate = 'east') SELECT 1, false FROM range(1)")
        assert connection.execute("SELECT sum(n), count_if(paid) FROM visits").fetchall() == [(105, 6)]
        assert connection.check() == []


@pytest.mark.parametrize("name", ["format_1_with_files", "format_2"])
def test_a_reader_of_an_older_format_outlasts_an_upgrade(catalog_path, name):
    restore(name, catalog_path)
    with connect(catalog_path, read_only=True) as reader, connect(catalog_path) as writer:
        writer.execute("ALTER TABLE visits SET TBLPROPERTIES (season = 'fall')")
        assert reader.table_properties("visits") == {"season": "fall"}
        assert reader.check() == []


@pytest.mark.parametrize("read_only", [True, False])
def test_a_damaged_property_of_format_2_stays_damaged(catalog_path, read_only):
    restore("format_2", catalog_path)
    with closing(sqlite3.connect(catalog_path, isolation_level=None)) as raw:
        raw.execute("UPDATE properties SET value = 'sprung'")
    with connect(catalog_path, read_only=read_only) as connection:
        with pytest.raises(OperationalError, match=r"damaged.*`properties`"):
            connection.table_properties("visits")
        assert connection.execute("SELECT sum(n) FROM visits").fetchall() == [(100,)]


def test_an_upgrade_keeps_odd_properties_and_their_history(catalog_path):
    restore("format_1_with_files", catalog_path)
    odd = {"a\0b": "c\0d", "a\0e": "", '"quoted"': "back\\slash\n", "\U0001f600": "12", "null": "null"}
    with closing(sqlite3.connect(catalog_path, isolation_level=None)) as raw:
        raw.executemany("INSERT INTO properties VALUES (1, ?, ?)", odd.items())
        raw.executemany("INSERT INTO property_history VALUES (NULL, 1, ?, NULL, ?, 5, 'importer')", odd.items())
    for read_only in (True, False):
        with connect(catalog_path, read_only=read_only) as connection:
            assert connection.table_properties("visits") == {"season": "spring", **odd}
            history = (
                "SELECT key, new_value FROM information_schema.table_property_history WHERE changed_by = 'importer'"
            )
            assert dict(connection.execute(history).fetchall()) == odd
            assert connection.check() == []


def test_each_format_has_a_migration():
    assert len(migrations.MIGRATIONS) == file.FORMAT_VERSION


def test_an_upgrade_happens_whole_or_not_at_all(catalog_path, monkeypatch):
    with connect(catalog_path) as connection:
        connection.execute("CREATE TABLE t (id INT) TBLPROPERTIES (a = 1)")

    def add_notes(database):
        database.create_table("notes", {"text": str})

    def fail(database):
        raise OSError("the power went")

    def state():
        with closing(sqlite3.connect(catalog_path)) as database:
            return database.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master WHERE name = 'notes') FROM pragma_user_version"
            ).fetchone()

    version, steps = file.FORMAT_VERSION, migrations.MIGRATIONS
    monkeypatch.setattr(file, "FORMAT_VERSION", version + 2)
    monkeypatch.setattr(migrations, "MIGRATIONS", (*steps, add_notes, fail))
    with pytest.raises(OperationalError, match="the power went"):
        connect(catalog_path)
    assert state() == (version, 0)
    monkeypatch.setattr(migrations, "MIGRATIONS", (*steps, add_notes, lambda database: None))
    with connect(catalog_path) as connection:
        assert connection.table_properties("t") == {"a": "1"}
    assert state() == (version + 2, 1)


@pytest.mark.parametrize("read_only", [True, False])
def test_a_catalog_in_format_1_still_opens(catalog_path, read_only):
    restore("format_1", catalog_path)
    with connect(catalog_path, schema="park", read_only=read_only) as connection:
        assert connection.check() == []

        def rows(statement):
            return connection.execute(statement).fetchall()

        assert connection.table_properties("trees") == {"keep.days": "14", "option.multiLine": "true"}
        assert [row[1] for row in rows("DESCRIBE trees")[:6]] == [
            "bigint", "decimal(5,1)", "char(2)", "interval year", "map<string,array<int>>", "struct<x:double>",
        ]  # fmt: skip
        assert "CLUSTERED BY (id)\nSORTED BY (girth)\nINTO 2 BUCKETS" in rows("SHOW CREATE TABLE trees")[0][0]
        assert rows("SHOW PARTITIONS trees") == [("kind=oak",)]
        assert rows("SELECT * FROM deep") == [(5,)]
        history = rows(
            "SELECT table_name, new_value FROM information_schema.table_property_history ORDER BY changed_at"
        )
        assert history == [("trees", "7"), ("trees", "14"), ("sheds", "green"), ("sheds", None)]
