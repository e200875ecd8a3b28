from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sqlalchemy as sa
from pandas.testing import assert_frame_equal

from tblprops_dbapi import DataError
from tblprops_dbapi.sqlalchemy import column_types

OBJECTS = ["unit-price", "bytes", "list", "record", "day"]
NUMBERS = pd.DataFrame({"n": [1, 2, 3]})


def awkward_frame():
    return pd.DataFrame(
        {
            "unit-price": [Decimal("12345678901234567890.12"), None],
            "a b`c.%": pd.array([2**53 + 1, None], "Int64"),
            "雪": ["dog's \\ ${x} \0 🐍", None],
            "select": [98765.4321987, None],
            "at": pd.to_datetime(["2024-03-31 03:30:00.000001", None]).tz_localize("Europe/Paris"),
            "bytes": [b"\xff", None],
            "list": [[1, None], None],
            "record": [{"x": 1, "y": "b"}, None],
            "day": [date(2024, 2, 29), None],
        }
    )


def cells(frame):
    return {name: [None if v is None or v is pd.NA or v != v else v for v in frame[name]] for name in frame.columns}


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_round_trip_through_an_engine(engine, backend):
    # With a dtype_backend, pandas turns every other Python object into text.
    frame = awkward_frame().drop(columns=OBJECTS)
    assert frame.to_sql("t", engine, index=False) == 2
    assert cells(pd.read_sql_query("SELECT * FROM t", engine, dtype_backend=backend)) == cells(frame)


def test_python_objects_round_trip_with_their_types(engine):
    frame = awkward_frame()[OBJECTS]
    frame.to_sql("t", engine, index=False)
    frame.to_sql("t", engine, index=False, if_exists="append", dtype=column_types(frame))
    read = pd.read_sql_query("SELECT * FROM t", engine, coerce_float=False)
    assert cells(read) == cells(pd.concat([frame, frame]))


def test_decimals_have_room_to_grow_unless_a_type_is_chosen(engine, run):
    frame = pd.DataFrame({"small": [Decimal("1.5")], "vast": [Decimal(10**30)], "chosen": [Decimal("1.5")], 7: [[]]})
    frame.to_sql("t", engine, index=False, dtype={"chosen": sa.Text})
    assert [row[1] for row in run("DESCRIBE t")] == ["decimal(38,18)", "decimal(38,7)", "string", "array<string>"]


def test_round_trip_through_register(connection):
    connection.register("f", awkward_frame())
    connection.execute("CREATE TABLE t USING parquet AS SELECT * FROM f")
    assert cells(connection.execute("SELECT * FROM t").fetch_df()) == cells(awkward_frame())


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_register_takes_each_kind_of_table(connection, make):
    connection.register("f", make({"n": [1, 2], "s": ["a", None]}))
    assert connection.execute("SELECT * FROM f").fetchall() == [(1, "a"), (2, None)]


def test_default_types_and_the_index(engine, run):
    naive = pd.to_datetime(["2024-01-02 03:04:05"])
    frame = pd.DataFrame({"f": [0.1], "b": [True], "naive": naive, "aware": naive.tz_localize("UTC"), "s": ["x"]})
    frame.to_sql("t", engine)
    types = [row[1] for row in run("DESCRIBE t")]
    assert types == ["bigint", "double", "boolean", "timestamp_ntz", "timestamp", "string"]
    assert cells(pd.read_sql_table("t", engine, index_col="index")) == cells(frame)


def test_each_way_of_reading(engine):
    NUMBERS.to_sql("t", engine, index=False)
    for source in "t", "SELECT * FROM t WHERE 'ab' LIKE 'a%'", sa.text("FROM t SELECT n"):
        assert_frame_equal(pd.read_sql(source, engine), NUMBERS)
    assert pd.read_sql("SELECT n FROM t WHERE n > ?", engine, params=(2,))["n"].tolist() == [3]
    assert pd.read_sql_query("SELECT n FROM t WHERE n < :top", engine, params={"top": 2})["n"].tolist() == [1]
    assert [len(chunk) for chunk in pd.read_sql_table("t", engine, chunksize=2)] == [2, 1]
    assert [len(chunk) for chunk in pd.read_sql("SELECT * FROM t", engine, chunksize=2)] == [2, 1]


@pytest.mark.filterwarnings("ignore:pandas only supports SQLAlchemy")
def test_properties_and_errors_through_an_engine_or_a_connection(engine, connection):
    connection.execute("CREATE TABLE t (n INT) TBLPROPERTIES ('tier' = 'gold')")
    for source in engine, connection:
        for read in pd.read_sql, pd.read_sql_query:
            assert read("SHOW TBLPROPERTIES t", source).to_dict("records") == [{"key": "tier", "value": "gold"}]
            with pytest.raises((pd.errors.DatabaseError, sa.exc.DBAPIError, connection.Error), match="UNRESOLVED_COL"):
                read("SELECT nope", source)
    with pytest.raises(ValueError, match="absent"):
        pd.read_sql_table("absent", engine)


@pytest.mark.parametrize("options", [{}, {"chunksize": 2}, {"method": "multi"}], ids=str)
def test_if_exists(engine, run, options):
    NUMBERS.to_sql("t", engine, index=False, **options)
    with pytest.raises(ValueError, match="already exists"):
        NUMBERS.to_sql("t", engine, index=False, **options)
    assert NUMBERS.to_sql("t", engine, index=False, if_exists="append", **options) == 3
    assert run("SELECT count(*) FROM t") == [(6,)]
    pd.DataFrame({"s": ["a"]}).to_sql("t", engine, index=False, if_exists="replace", **options)
    assert run("SELECT s FROM t") == [("a",)]


@pytest.mark.skipif(pd.__version__ < "3", reason="pandas 3 brought delete_rows")
def test_delete_rows_keeps_the_properties(engine, run):
    run("CREATE TABLE t TBLPROPERTIES ('tier' = 'gold') AS SELECT 9L AS n")
    NUMBERS.to_sql("t", engine, index=False, if_exists="delete_rows")
    assert (run("SELECT * FROM t"), run("SHOW TBLPROPERTIES t")) == ([(1,), (2,), (3,)], [("tier", "gold")])


def test_a_text_column_may_hold_numbers(engine, run):
    pd.DataFrame({"s": ["d", 6.5]}).to_sql("t", engine, index=False)
    assert run("SELECT * FROM t") == [("d",), ("6.5",)]


def test_a_thousand_rows_take_one_call(engine):
    sent = []
    sa.event.listen(engine, "before_cursor_execute", lambda _, __, statement, *rest: sent.append(statement))
    assert pd.DataFrame({"n": range(1000)}).to_sql("t", engine, index=False) == 1000
    assert sum(statement.startswith("INSERT") for statement in sent) == 1


@pytest.mark.parametrize(
    ("if_exists", "values", "cause"),
    [
        ("replace", [time(1)], "TIME"),
        ("replace", ["fine", object()], "object"),
        ("replace", [1j], "Complex"),
        ("append", [4, "five"], "STRING"),
    ],
)
def test_a_failed_write_leaves_the_old_table_whole(engine, if_exists, values, cause):
    NUMBERS.to_sql("t", engine, index=False)
    with pytest.raises(Exception) as raised:
        pd.DataFrame({"n": values}).to_sql("t", engine, index=False, if_exists=if_exists, chunksize=1)
    assert cause in str(raised.value)
    assert_frame_equal(pd.read_sql("t", engine), NUMBERS)


NOON = datetime(2030, 1, 2, 12)


@pytest.mark.parametrize("values", [[NOON.date(), NOON], [NOON, None, NOON.replace(tzinfo=UTC)], [1, "a"]])
def test_register_names_a_column_of_mixed_types(connection, values):
    with pytest.raises(DataError, match="`odd`"):
        connection.register("v", pd.DataFrame({"odd": pd.Series(values, dtype=object)}))


def test_to_sql_keeps_the_times_and_zones_of_objects(engine, run):
    zoned = [NOON.replace(tzinfo=timezone(timedelta(hours=hours))) for hours in (2, -5)]
    pd.DataFrame({"a": [NOON.date(), NOON], "b": zoned}).to_sql("t", engine, index=False)
    assert run("SELECT * FROM t ORDER BY a") == [(NOON.replace(hour=0), zoned[0]), (NOON, zoned[1])]


@pytest.mark.filterwarnings("ignore:the 'timedelta' type")
@pytest.mark.parametrize("method", [None, "multi"])
def test_to_sql_stores_a_missing_timedelta_as_null(engine, run, method):
    frame = pd.DataFrame({"d": pd.Series([5, None], dtype="m8[ns]")})
    for _ in range(2):
        frame.to_sql("t", engine, index=False, if_exists="append", method=method)
    assert run("SELECT d FROM t ORDER BY d") == [(None,), (None,), (5,), (5,)]
