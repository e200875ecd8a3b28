from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tblprops_dbapi

NUMBERS = st.one_of(
    st.none(),
    st.integers(-(2**40), 2**40),
    st.floats(-1e9, 1e9),
    st.decimals(-999, 999, places=2),
    st.just(Decimal("1.5")),
)
# A few sets are converted one by one, and more by the engine.
REPEATS = st.sampled_from([1, 101])
ANYTHING = st.one_of(NUMBERS, st.text("a'é ", max_size=3), st.booleans(), st.dates(date(1900, 1, 1)))


@pytest.fixture(scope="module")
def shared():
    with tblprops_dbapi.connect() as connection:
        for name in ("bulk", "single"):
            connection.execute(f"CREATE TABLE {name} (n DECIMAL(18, 1), s STRING, k STRING) PARTITIONED BY (k)")
        yield connection


@given(st.lists(st.tuples(NUMBERS, ANYTHING, st.sampled_from([None, "", "a/b", 7])), min_size=1, max_size=4), REPEATS)
def test_a_bulk_write_stores_what_single_statements_do(shared, sets, repeats):
    shared.executescript("TRUNCATE TABLE bulk; TRUNCATE TABLE single")
    assert (
        shared.cursor().executemany("INSERT INTO bulk VALUES (?, ?, ?)", sets * repeats).rowcount == len(sets) * repeats
    )
    for parameters in sets:
        assert shared.execute("INSERT INTO single VALUES (?, ?, ?)", parameters).rowcount == 1
    bulk, single = (shared.execute(f"FROM {name} SELECT * ORDER BY ALL").fetchall() for name in ("bulk", "single"))
    assert bulk == [row for row in single for _ in range(repeats)]


@pytest.mark.parametrize("cell", [":n", "abs(:n)"])
@pytest.mark.parametrize("count", [2, 101])
def test_markers_mix_with_constants_and_defaults(cursor, cell, count):
    cursor.execute("CREATE TABLE t (n INT, tier STRING DEFAULT 'low', day DATE, k STRING) PARTITIONED BY (k)")
    statement = f"INSERT INTO t PARTITION (k = 'x') (day, tier, n) VALUES (DATE '2031-01-02', DEFAULT, {cell})"
    assert cursor.executemany(statement, [{"n": n} for n in range(count)]).rowcount == count
    assert cursor.execute("TABLE t").fetchall() == [(n, "low", date(2031, 1, 2), "x") for n in range(count)]


@pytest.mark.parametrize("cell, values", [(":n", (1, 2)), ("7", (7, 7))])
def test_a_marker_in_the_partition_is_bound_for_each_set(cursor, cell, values):
    cursor.execute("CREATE TABLE t (n INT, k INT) PARTITIONED BY (k)")
    cursor.executemany(f"INSERT INTO t PARTITION (k = :n) VALUES ({cell})", [{"n": 1}, {"n": 2}])
    assert cursor.execute("TABLE t").fetchall() == [(values[0], 1), (values[1], 2)]


@pytest.mark.parametrize("bad", [(300,), ("1",), (), (1, 2), (object(),), {"n": 1}])
@pytest.mark.parametrize("good", [1, 101])
def test_one_bad_set_stores_none(cursor, bad, good):
    cursor.execute("CREATE TABLE t (n TINYINT)")
    with pytest.raises((tblprops_dbapi.DataError, tblprops_dbapi.ProgrammingError)):
        cursor.executemany("INSERT INTO t VALUES (?)", [(1,)] * good + [bad])
    assert cursor.execute("TABLE t").fetchall() == []


@pytest.mark.parametrize("zones", [(None, None), (UTC, timezone(timedelta(hours=-5))), (None, UTC)])
def test_datetimes_mean_what_they_do_alone(cursor, zones):
    cursor.execute("SET TIME ZONE '+09:00'").execute("CREATE TABLE t (at TIMESTAMP)")
    sets = [(datetime(1961, 2, 3, 4, 5, 6, 7, zone),) for zone in zones]
    cursor.executemany("INSERT INTO t VALUES (?)", sets * 51)
    for parameters in sets:
        cursor.execute("INSERT INTO t VALUES (?)", parameters)
    stored = cursor.execute("TABLE t").fetchall()
    assert stored[:2] == stored[-2:]


@pytest.mark.parametrize("late", ["1234", 1234])
def test_a_late_value_is_checked_like_the_first(cursor, late):
    cursor.execute("CREATE TABLE t (code VARCHAR(3))")
    with pytest.raises(tblprops_dbapi.DatabaseError, match="EXCEED_LIMIT_LENGTH"):
        cursor.executemany("INSERT INTO t VALUES (?)", [("12",), (None,), (12,), (late,)])
