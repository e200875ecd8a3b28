from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pandas as pd
import pytest
import sqlalchemy as sa

from tblprops_dbapi import DataError

DAY, NOON = date(2031, 5, 6), datetime(2031, 5, 6, 12)


def frame_of(values, dtype=object):
    return pd.DataFrame({"x": pd.Series(values, dtype=dtype)})


@pytest.mark.parametrize(
    "values",
    [
        [DAY, 5],
        [NOON, 5],
        [timedelta(1), 5],
        [time(1), 5],
        [time(1, tzinfo=UTC)],
        [[DAY], None, [None, NOON]],
        [{"at": NOON}, {"at": NOON.replace(tzinfo=UTC)}],
    ],
)
def test_register_refuses_times_that_it_would_change(connection, values):
    with pytest.raises(DataError, match="`x` has no one Spark type"):
        connection.register("frame", frame_of(values))


def test_register_takes_like_times_with_gaps(connection):
    values = [{"at": [NOON, pd.NaT, pd.Timestamp(NOON)], "took": pd.Timedelta(days=1)}, {"took": timedelta(2)}, None]
    connection.register("frame", frame_of(values))
    assert connection.execute("SELECT x.at, x.took FROM frame").fetchall() == [
        ([NOON, None, NOON], timedelta(1)),
        (None, timedelta(2)),
        (None, None),
    ]


def test_to_sql_keeps_the_time_of_day_in_a_list_or_fails(engine):
    with pytest.raises((sa.exc.DBAPIError, pd.errors.DatabaseError)):
        frame_of([[DAY], [NOON]]).to_sql("t", engine, index=False)


@pytest.mark.parametrize(
    ("values", "dtype"),
    [([10, 9], "category"), (["a", "b"], "category"), ([Decimal("1.5"), 2], object), ([timedelta(1)], object)],
)
def test_to_sql_does_not_turn_values_into_text(engine, run, values, dtype):
    frame_of(values, dtype).to_sql("t", engine, index=False)
    assert [value for (value,) in run("SELECT x FROM t")] == values
