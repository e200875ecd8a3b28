"""What SQLite alone would let pass: lost files, forks, flipped bits and updates that overwrite each other."""

import enum
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from tblprops_dbapi import OperationalError, connect
from tests.catalog.test_files import output_of, posix_only, python

SET = "ALTER TABLE t SET TBLPROPERTIES (a = 2)"


@pytest.fixture
def stocked(connection):
    connection.execute("CREATE TABLE t TBLPROPERTIES (a = 1) AS SELECT id FROM range(3)")
    return connection


@posix_only
@pytest.mark.parametrize("suffix", ["", "-wal"])
def test_no_commit_is_acknowledged_into_a_deleted_file(stocked, catalog_path, suffix):
    # While its folder stays as it was, a connection does not look at the files themselves.
    os.utime(catalog_path.parent, ns=(1, 1))
    stocked.execute("ALTER TABLE t SET TBLPROPERTIES (a = 1)")
    os.rename(path := f"{catalog_path}{suffix}", away := catalog_path.with_name("away"))
    with pytest.raises(OperationalError, match=f"{catalog_path.name}{suffix} was deleted"):
        stocked.execute(SET)
    os.rename(away, path)
    assert stocked.table_properties("t") == {"a": "1"}
    stocked.execute(SET)


@pytest.fixture
def left_log(stocked, catalog_path):
    """The log of a process that died after a commit."""
    stocked.close()
    output_of(
        python(f"import os; (c := tblprops_dbapi.connect(sys.argv[1])).execute({SET!r}); os._exit(0)", catalog_path)
    )
    return catalog_path.with_name("catalog.db-wal")


@pytest.mark.parametrize("read_only", [True, False])
def test_a_log_that_is_lost_after_a_kill_is_missed(left_log, catalog_path, read_only):
    os.rename(left_log, away := catalog_path.with_name("away"))
    with pytest.raises(OperationalError, match=r"catalog\.db-wal is missing"):
        connect(catalog_path, read_only=read_only)
    os.rename(away, left_log)
    with connect(catalog_path, read_only=read_only) as connection:
        assert connection.table_properties("t") == {"a": "2"}


@posix_only
@pytest.mark.parametrize("read_only", [True, False])
def test_a_damaged_log_is_refused_until_its_loss_is_accepted(left_log, catalog_path, read_only):
    left_log.write_bytes(left_log.read_bytes()[:-1])
    for _ in range(2):
        with pytest.raises(OperationalError, match=r"catalog\.db-wal is damaged.*delete \S*catalog\.db-shm"):
            connect(catalog_path, read_only=read_only)
    os.remove(f"{catalog_path}-shm")
    with connect(catalog_path, read_only=read_only) as connection:
        assert connection.table_properties("t") == {"a": "1"}


@posix_only
def test_a_power_cut_may_leave_the_index_of_an_earlier_log(left_log, catalog_path):
    earlier = (index := catalog_path.with_name("catalog.db-shm")).read_bytes()
    connect(catalog_path).close()
    code = "import os; (c := tblprops_dbapi.connect(sys.argv[1])).execute('DROP TABLE t'); os._exit(0)"
    output_of(python(code, catalog_path))
    index.write_bytes(earlier)
    with connect(catalog_path) as connection:
        assert connection.execute("SHOW TABLES").fetchall() == []


@posix_only
def test_looking_at_the_log_keeps_the_locks_of_plain_sqlite(left_log, catalog_path):
    with closing(sqlite3.connect(catalog_path, isolation_level=None)) as raw:
        raw.execute("BEGIN IMMEDIATE")
        connect(catalog_path).close()
        code = f"""
try:
    tblprops_dbapi.connect(sys.argv[1], timeout=0).execute({SET!r})
except tblprops_dbapi.OperationalError as error:
    print(error.sqlstate)"""
        assert output_of(python(code, catalog_path)).strip() == "40001"


@posix_only
def test_a_forked_child_keeps_its_commits_when_its_parent_closes(catalog_path):
    code = """
import os
parent = tblprops_dbapi.connect(sys.argv[1])
parent.execute("CREATE TABLE t (n INT)")
(child_reads, parent_writes), (parent_reads, child_writes) = os.pipe(), os.pipe()
if not os.fork():
    try:
        parent.execute("DROP TABLE t")
    except tblprops_dbapi.OperationalError as error:
        print("fork" in str(error), flush=True)
    child = tblprops_dbapi.connect(sys.argv[1])
    os.write(child_writes, b".")
    os.read(child_reads, 1)
    child.execute("ALTER TABLE t SET TBLPROPERTIES (a = 1)")
    os._exit(0)
os.close(child_writes)
os.read(parent_reads, 1)
parent.close()
os.write(parent_writes, b".")
os.wait()
print(tblprops_dbapi.connect(sys.argv[1]).table_properties("t"))
"""
    assert output_of(python(code, catalog_path)).splitlines() == ["True", "{'a': '1'}"]


@posix_only
def test_a_warehouse_that_is_put_back_is_locked_again(stocked, catalog_path, tmp_path):
    stocked.execute("CREATE TABLE long AS SELECT id FROM range(400000)")
    os.rename(folder := f"{catalog_path}.warehouse", tmp_path / "away")
    with pytest.raises(OperationalError, match="missing"):
        stocked.execute("TABLE t")
    shutil.copytree(tmp_path / "away", folder)
    running = stocked.execute("TABLE long")
    files = os.listdir(folder)
    with connect(catalog_path) as other:
        other.execute("DROP TABLE long")
    assert os.listdir(folder) == files
    assert running.fetch_arrow_table().num_rows == 400_000


def test_check_finds_a_catalog_that_is_older_than_its_warehouse(stocked, catalog_path, tmp_path):
    stocked.backup(tmp_path / "old.db")
    stocked.execute("INSERT INTO t SELECT id FROM range(3)")
    stocked.close()
    shutil.copy(tmp_path / "old.db", catalog_path)
    with connect(catalog_path) as connection:
        (fault,) = connection.check()
    assert "parquet is in no table" in fault


def test_a_damaged_row_stops_only_its_table_until_it_is_accepted(stocked, catalog_path):
    stocked.execute("CREATE TABLE other (n INT) TBLPROPERTIES (b = 1)")
    with closing(sqlite3.connect(catalog_path, isolation_level=None)) as raw:
        raw.execute("UPDATE properties SET pairs = replace(pairs, '1', '3') WHERE pairs LIKE '%a%'")
        with pytest.raises(OperationalError, match=r"catalog\.db is damaged.*`properties`"):
            stocked.table_properties("t")
        assert stocked.table_properties("other") == {"b": "1"}
        raw.execute("UPDATE properties SET crc = NULL")
    assert stocked.table_properties("t") == {"a": "3"}


@pytest.mark.parametrize(
    ("harm", "statement"),
    [
        ("DELETE FROM properties", "SHOW TBLPROPERTIES t"),
        ("DELETE FROM properties", "SELECT * FROM information_schema.table_properties"),
        ("UPDATE property_history SET changed_by = 'x'", "SELECT * FROM information_schema.table_property_history"),
        ("UPDATE tables SET name = 'u'", "SELECT * FROM information_schema.tables"),
    ],
)
def test_a_row_that_goes_missing_or_changes_under_an_open_connection_is_noticed(stocked, catalog_path, harm, statement):
    with closing(sqlite3.connect(catalog_path, isolation_level=None)) as raw:
        raw.execute(harm)
    with pytest.raises(OperationalError, match=r"catalog\.db is damaged"):
        stocked.execute(statement)
    assert stocked.check()


def test_unusual_texts_match_their_checksums(stocked):
    class Tier(str, enum.Enum):  # noqa: UP042
        GOLD = "gold"

    for text in (Tier.GOLD, "", "a\0b", "None", "12", "1.50", "\U0001f600"):
        stocked.execute("ALTER TABLE t SET TBLPROPERTIES (a = ?)", [text])
        stocked.execute("COMMENT ON SCHEMA default IS ?", [text])
        assert stocked.check() == []


def test_hundreds_of_properties_come_and_go_one_by_one(stocked, catalog_path):
    expected = {"a": "1"} | {f"key{number}": str(number) for number in range(1200)}
    stocked.executemany("ALTER TABLE t SET TBLPROPERTIES (? = ?)", list(expected.items()))
    assert stocked.table_properties("t") == expected
    gone = [(key,) for key in expected if not key.endswith("99")]
    stocked.executemany("ALTER TABLE t UNSET TBLPROPERTIES (?)", gone)
    left = {key: value for key, value in expected.items() if key.endswith("99")}
    assert dict(stocked.execute("SELECT key, value FROM information_schema.table_properties").fetchall()) == left
    assert stocked.check() == []
    with closing(sqlite3.connect(catalog_path, isolation_level=None)) as raw:
        raw.execute("DELETE FROM properties WHERE id = (SELECT max(id) FROM properties)")
    with pytest.raises(OperationalError, match="`properties` is missing"):
        stocked.table_properties("t")


def test_a_property_that_changed_since_it_was_read_is_a_conflict(stocked, catalog_path):
    with connect(catalog_path, autocommit=False) as slow:
        slow.table_properties("t")
        stocked.execute(SET)
        slow.executescript("ALTER TABLE t SET TBLPROPERTIES (b = 1); ALTER TABLE t SET TBLPROPERTIES (b = 2)")
        with pytest.raises(OperationalError) as raised:
            slow.execute(SET)
        assert raised.value.sqlstate == "40001"
        slow.rollback()
        slow.execute(SET)


def test_the_log_shrinks_after_a_large_commit(stocked, catalog_path):
    stocked.execute("CREATE TABLE other (n INT) TBLPROPERTIES (big = ?)", ["x" * 10_000_000])
    assert os.path.getsize(f"{catalog_path}-wal") > 20_000_000
    stocked.execute(SET)
    assert os.path.getsize(f"{catalog_path}-wal") < 17_000_000


def test_a_secret_that_is_unset_leaves_the_file(stocked, catalog_path):
    stocked.execute("ALTER TABLE t SET TBLPROPERTIES (password = ?)", ["swordfish" * 2000])
    stocked.execute("ALTER TABLE t UNSET TBLPROPERTIES (password)")
    stocked.close()
    assert b"swordfish" not in catalog_path.read_bytes()


@posix_only
def test_a_connection_to_a_replaced_catalog_deletes_no_files(stocked, catalog_path, tmp_path):
    stocked.execute("CREATE TABLE long AS SELECT id FROM range(400000)")
    stocked.backup(tmp_path / "old.db")
    running = stocked.execute("TABLE long")
    stocked.execute("DROP TABLE t")
    for suffix in ("-wal", "-shm"):
        os.remove(f"{catalog_path}{suffix}")
    os.replace(tmp_path / "old.db", catalog_path)
    running.close()
    stocked.close()
    with connect(catalog_path) as restored:
        assert restored.check() == []
