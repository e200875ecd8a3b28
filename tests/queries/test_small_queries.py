"""Small queries have a cursor, settings and a way to Python of their own, none of which may show."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

import tblprops_dbapi

MOMENTS = """
    SELECT timestamp_seconds(1730611800 + id * 3600), CAST(timestamp_seconds(id) AS TIMESTAMP_NTZ),
        IF(id = 0, NULL, DATE '0001-01-01')
    FROM range({}) ORDER BY id LIMIT 2
"""


def test_moments_are_the_same_from_few_rows_as_from_many(cursor):
    cursor.execute("SET TIME ZONE 'America/New_York'")
    few, many = (cursor.execute(MOMENTS.format(count)).fetchall() for count in (2, 10_000))
    assert repr(few) == repr(many)
    assert [row[0].fold for row in few] == [0, 1]
    assert few[1][0].tzinfo == ZoneInfo("America/New_York") and few[1][2] == date.min
    few, many = (cursor.execute(MOMENTS.format(count)).fetch_arrow_table() for count in (2, 10_000))
    assert few.equals(many)
    assert few[0][1].as_py().astimezone(UTC) == datetime(2024, 11, 3, 6, 30, tzinfo=UTC)


def test_a_year_that_python_lacks_is_an_error_only_as_a_python_value(cursor):
    query = "SELECT date_add(DATE '9999-12-31', 1)"
    with pytest.raises(tblprops_dbapi.DataError, match="outside Python's years"):
        cursor.execute(query).fetchall()
    assert cursor.execute(query).fetch_arrow_table()[0].cast("int32").to_pylist() == [2_932_897]


def test_few_rows_may_give_many(cursor):
    assert len(set(cursor.execute("SELECT * FROM range(300) a, range(300) b"))) == 90_000
    assert cursor.execute("SELECT 1").fetchall() == [(1,)]


def test_small_and_large_queries_take_turns_beside_an_open_result(connection):
    groups = "SELECT concat('k', id % 40), count(*) FROM range(400) GROUP BY 1"
    first = connection.execute(groups).fetchall()
    streaming = connection.execute("SELECT id FROM range(400000)")
    assert sorted(connection.execute(groups)) == sorted(first)
    with pytest.raises(tblprops_dbapi.DataError):
        connection.execute("SELECT 1 / 0")
    assert len(streaming.fetchall()) == 400_000
    assert connection.execute(groups).fetchall() == first
