import threading
import time

import pytest

import tblprops_dbapi
from tblprops_dbapi import audit

HISTORY = (
    "SELECT table_name, key, old_value, new_value FROM information_schema.table_property_history ORDER BY changed_at"
)


@pytest.fixture
def source():
    with tblprops_dbapi.connect() as opened:
        opened.executescript(r"""
            CREATE SCHEMA sales COMMENT 'The shop';
            USE sales;
            CREATE TABLE orders (id INT COMMENT 'it\'s', s STRUCT<`a b`: INT>, code VARCHAR(3) DEFAULT 'a', day DATE)
                USING json OPTIONS (mode 'FAILFAST', token 'hunter2') PARTITIONED BY (day) COMMENT 'All'
                TBLPROPERTIES (team = '1, b=2', empty = '', password = 'hunter2');
            CREATE TABLE notes (id INT) CLUSTERED BY (id) INTO 2 BUCKETS ROW FORMAT DELIMITED FIELDS TERMINATED BY ';';
            CREATE VIEW recent (n COMMENT 'number') TBLPROPERTIES (owner = 'x') AS SELECT id AS url FROM orders;
            CREATE VIEW a_count AS SELECT count(*) AS n FROM recent;
        """)
        yield opened


def test_a_mirror_has_the_definitions_and_properties(source, connection, catalog_path):
    counts = []
    report = audit.mirror(source, catalog_path, progress=lambda *count: counts.append(count))
    assert (len(report.created), report.skipped, report.stand_ins, counts[-1]) == (4, {}, {}, (4, 4))
    assert report.masked == {"sales.orders": ["option.token", "password"]}
    assert not audit.diff(source, connection).differs
    for query in ("SELECT * FROM information_schema.columns", "SHOW CREATE TABLE sales.orders", "TABLE sales.a_count"):
        assert sorted(connection.execute(query)) == sorted(source.execute(query))
    stored = b"".join(path.read_bytes() for path in catalog_path.parent.glob("catalog.db*"))
    assert b"hunter2" not in stored


def test_mirroring_again_records_only_what_changed(source, connection, catalog_path):
    audit.mirror(source, catalog_path)
    before = connection.execute(HISTORY).fetchall()
    assert len(audit.mirror(source, catalog_path).unchanged) == 4
    source.executescript("""
        ALTER TABLE orders SET TBLPROPERTIES (team = 'ops', comment = 'New');
        ALTER TABLE orders ADD COLUMNS (extra INT);
        ALTER TABLE orders ALTER COLUMN id COMMENT 'changed';
        ALTER VIEW a_count AS SELECT 1 AS one;
        DROP TABLE notes;
    """)
    report = audit.mirror(source, catalog_path)
    assert (report.updated, report.dropped) == (["sales.orders", "sales.a_count"], ["sales.notes"])
    assert connection.execute(HISTORY).fetchall() == [*before, ("orders", "team", "1, b=2", "ops")]
    query = "SHOW CREATE TABLE sales.orders"
    assert connection.execute(query).fetchall() == source.execute(query).fetchall()
    assert len(audit.mirror(source, catalog_path).unchanged) == 3


def test_the_users_tables_and_rows_are_left_alone(source, connection, catalog_path):
    connection.executescript(
        "CREATE SCHEMA sales; CREATE TABLE sales.mine (id INT); CREATE TABLE sales.a_count (x INT)"
    )
    assert list(audit.mirror(source, catalog_path).skipped) == ["sales.a_count"]
    connection.executescript("""
        INSERT INTO sales.notes VALUES (7);
        DROP VIEW sales.recent;
        CREATE VIEW sales.recent AS SELECT 'mine' AS whose;
    """)
    source.executescript("DROP TABLE notes; CREATE TABLE notes (id STRING)")
    assert sorted(audit.mirror(source, catalog_path).skipped) == ["sales.a_count", "sales.notes", "sales.recent"]
    source.execute("DROP SCHEMA sales CASCADE")
    assert audit.mirror(source, catalog_path).dropped == ["sales.orders"]
    assert connection.execute("SELECT * FROM sales.notes, sales.recent").fetchall() == [(7, "mine")]
    assert [row[1] for row in connection.execute("SHOW TABLES IN sales")] == ["a_count", "mine", "notes", "recent"]


def test_an_external_table_is_cut_off_from_its_files(source, connection, catalog_path, tmp_path):
    source.execute("CREATE TABLE outside (id INT) USING csv LOCATION ?", [(tmp_path / "real").as_posix()])
    audit.mirror(source, catalog_path, tables=["*.outside"])
    connection.execute("INSERT INTO sales.outside VALUES (1)")
    assert not list(tmp_path.glob("real/*"))
    assert connection.table_properties("sales.outside")["tblprops.mirror.location"].endswith("/real")


def test_a_view_over_what_was_not_copied_is_a_stand_in_until_it_is(source, connection, catalog_path):
    report = audit.mirror(source, catalog_path, tables=["sales.recent"])
    assert "TABLE_OR_VIEW_NOT_FOUND" in report.stand_ins["sales.recent"]
    assert connection.table_properties("sales.recent")["owner"] == "x"
    with pytest.raises(tblprops_dbapi.Error, match="stand-in"):
        connection.execute("SELECT count(*) FROM sales.recent").fetchall()
    assert audit.mirror(source, catalog_path, tables=["sales.recent"]).unchanged == ["sales.recent"]
    assert audit.mirror(source, catalog_path).stand_ins == {}
    assert connection.execute("SELECT count(*) FROM sales.recent").fetchall() == [(0,)]
    assert not audit.diff(source, connection).differs


class OtherFormats:
    """Answers as a cluster would that has formats and types which the engine lacks."""

    def __init__(self, connection, *replacements):
        self.connection, self.replacements = connection, replacements

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def execute(self, statement):
        if "`locked`" in statement:
            raise tblprops_dbapi.ProgrammingError("Permission denied.")
        cursor = self.connection.execute(statement)
        if not statement.startswith(("SHOW CREATE", "DESCRIBE TABLE")):
            return cursor
        rows = cursor.fetchall()
        for old, new in self.replacements:
            rows = [tuple(cell and cell.replace(old, new) for cell in row) for row in rows]
        cursor.fetchall = lambda: rows
        return cursor


@pytest.mark.parametrize(
    "table, replacements, provider",
    [
        ("orders", [("json", "delta")], "delta"),
        (
            "orders",
            [("json", "iceberg"), ("BY (day)", "BY (months(day))"), ("varchar(3)", "geometry(4326)")],
            "iceberg",
        ),
        ("notes", [("org.apache.hadoop.hive.serde2.lazy", "com.example")], "hive: com.example.LazySimpleSerDe"),
    ],
)
def test_other_formats_get_stand_ins(source, connection, catalog_path, table, replacements, provider):
    source.execute("CREATE TABLE locked (id INT)")
    report = audit.mirror(lambda: OtherFormats(source, *replacements), catalog_path, connections=1)
    assert list(report.stand_ins) == [f"sales.{table}"]
    assert report.skipped == {"sales.locked": "Cannot read it: Permission denied."}
    assert connection.table_properties(f"sales.{table}")["tblprops.mirror.provider"] == provider
    assert audit.diff(source, connection).changes == []
    assert len(audit.mirror(lambda: OtherFormats(source, *replacements), catalog_path, connections=1).unchanged) == 4


def test_a_table_made_again_at_once_with_the_same_columns_is_the_users(source, connection, catalog_path):
    audit.mirror(source, catalog_path, tables=["sales.notes"])
    connection.executescript("DROP TABLE sales.notes; CREATE TABLE sales.notes (id INT) TBLPROPERTIES (mine = true)")
    assert list(audit.mirror(source, catalog_path, tables=["sales.notes"]).skipped) == ["sales.notes"]
    assert connection.table_properties("sales.notes") == {"mine": "true"}


def test_a_lost_connection_changes_nothing(connection, catalog_path):
    for number in range(60):
        connection.execute(f"CREATE TABLE t{number} (id INT) TBLPROPERTIES (serial = {number})")
    opened, copy = [], catalog_path.with_name("copy.db")

    def open_source():
        opened.append(tblprops_dbapi.connect(catalog_path))
        return opened[-1]

    def cut_off(done, total):
        for each in opened:
            each.execute = lose_connection

    def lose_connection(statement):
        raise tblprops_dbapi.OperationalError("The connection was lost.", sqlstate="08006")

    with pytest.raises(tblprops_dbapi.OperationalError, match="lost"):
        audit.mirror(open_source, copy, connections=1, progress=cut_off)
    opened.clear()
    assert len(audit.mirror(open_source, copy, connections=3).created) == 60
    assert all(each.closed for each in opened)
    assert not audit.diff(connection, copy).differs


@pytest.mark.parametrize(("delay", "fewest", "most"), [(0, 1, 1), (0.045, 2, 3)])
def test_only_a_slow_source_is_read_over_several_connections(catalog_path, tmp_path, delay, fewest, most):
    with tblprops_dbapi.connect(catalog_path, autocommit=False) as connection:
        for number in range(80):
            connection.execute(f"CREATE TABLE t{number:02} (id INT) USING parquet")
    opened = []

    def open_distant():
        opened.append(distant := tblprops_dbapi.connect(catalog_path))
        execute = distant.execute
        distant.execute = lambda *arguments: time.sleep(delay) or execute(*arguments)
        return distant

    assert audit.mirror(open_distant, tmp_path / "copy.db").created == [f"default.t{n:02}" for n in range(80)]
    assert fewest <= len(opened) <= most


def test_a_source_that_is_slower_over_several_connections_is_read_over_one(catalog_path, tmp_path):
    with tblprops_dbapi.connect(catalog_path, autocommit=False) as connection:
        for number in range(70):
            connection.execute(f"CREATE TABLE t{number:02} (id INT) USING parquet")
    readers, turn = [], threading.Lock()

    def open_busy():
        busy = tblprops_dbapi.connect(catalog_path)
        execute = busy.execute

        def execute_in_turn(statement):
            with turn:
                readers.append(busy)
                time.sleep(0.041 * len(set(readers)))
                return execute(statement)

        busy.execute = execute_in_turn
        return busy

    assert len(audit.mirror(open_busy, tmp_path / "copy.db", connections=2).created) == 70
    assert len(set(readers)) == 2 and set(readers[-10:]) == {readers[0]}


def test_a_view_keeps_all_its_settings(source, connection, catalog_path):
    source.executescript("""
        SET spark.sql.mapKeyDedupPolicy = LAST_WIN;
        SET spark.sql.redaction.options.regex = hidden;
        CREATE VIEW last_wins AS SELECT map(1, 'a', 1, 'b') AS m;
    """)
    assert not audit.mirror(source, catalog_path).stand_ins
    assert connection.execute("TABLE sales.last_wins").fetchall() == [({1: "b"},)]


def test_a_partition_columns_new_comment_is_copied(source, connection, catalog_path):
    for comment in ("old", "new"):
        source.execute("DROP TABLE IF EXISTS daily")
        source.execute(f"CREATE TABLE daily (n INT, day DATE COMMENT '{comment}') PARTITIONED BY (day)")
        audit.mirror(source, catalog_path)
        assert connection.execute("DESCRIBE sales.daily").fetchall()[1] == ("day", "date", comment)
