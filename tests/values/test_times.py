from datetime import UTC, time

import pyarrow
import pytest

import tblprops_dbapi as dbapi

EVENING = time(18, 4, 9, 250)


@pytest.fixture
def connection():
    with dbapi.connect(conf={"spark.sql.timeType.enabled": True}) as connection:
        yield connection


def test_a_time_parameter_comes_back_as_it_went_in(connection):
    cursor = connection.execute("SELECT ?, ?", [EVENING, [time(), None]])
    assert cursor.fetchone() == (EVENING, [time(), None])
    assert cursor.description[0][1] == dbapi.DATETIME


def test_a_time_with_a_zone_is_refused(connection):
    with pytest.raises(dbapi.ProgrammingError, match="zone"):
        connection.execute("SELECT ?", [time(18, tzinfo=UTC)])


def test_a_table_keeps_times(tmp_path):
    with dbapi.connect(tmp_path / "warehouse", conf={"spark.sql.timeType.enabled": True}) as connection:
        connection.execute("CREATE TABLE shifts (begins TIME)")
        connection.cursor().executemany("INSERT INTO shifts VALUES (?)", [[EVENING], [time()], [None]])
        connection.commit()
    with dbapi.connect(tmp_path / "warehouse") as connection:
        assert connection.execute("SELECT * FROM shifts ORDER BY 1").fetchall() == [(None,), (time(),), (EVENING,)]


def test_times_go_to_and_from_arrow(connection):
    connection.register("shifts", pyarrow.table({"begins": [EVENING, None]}))
    table = connection.execute("SELECT begins, array(begins) AS each FROM shifts").fetch_arrow_table()
    assert table.schema.types[0] == pyarrow.time64("ns")
    assert table.to_pydict() == {"begins": [EVENING, None], "each": [[EVENING], [None]]}


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT to_json(array(TIME '7:05'))",
        "SELECT to_csv(struct(TIME '7:05'))",
        "SELECT from_json('{{}}', 'begins TIME')",
        "SELECT from_csv('', 'begins TIME')",
        "CREATE TABLE shifts (id INT, begins TIME) PARTITIONED BY (begins)",
        "CREATE TABLE shifts USING parquet LOCATION '{folder}' AS SELECT TIME '7:05' AS begins",
    ],
)
def test_what_cannot_hold_a_time_says_so(connection, statement, tmp_path):
    with pytest.raises(dbapi.NotSupportedError, match="type TIME"):
        connection.execute(statement.format(folder=(tmp_path / "shifts").as_posix())).fetchall()


def test_an_error_can_be_raised_without_a_condition(connection):
    connection.execute("SET spark.sql.legacy.raiseErrorWithoutErrorClass = true")
    with pytest.raises(dbapi.DatabaseError, match="closed") as raised:
        connection.execute("SELECT raise_error('closed')").fetchall()
    assert raised.value.condition is None


def test_a_fetched_time_binds_with_all_its_digits(connection):
    connection.execute("SET spark.sql.timeType.enabled = true")
    fetched = connection.execute("SELECT CAST('01:02:03.123456789' AS TIME(9))").fetchone()
    assert connection.execute("SELECT CAST(? AS STRING)", fetched).fetchall() == [("01:02:03.123456789",)]
