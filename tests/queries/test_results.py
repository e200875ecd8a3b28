import datetime
import os
import signal
import threading
from decimal import Decimal

import pytest

import tblprops_dbapi

ENDLESS = "SELECT count(*) FROM range(20000000000) WHERE id % 7 = 9 OR id * 3 = 1"
ENDLESS_JOINS = f"SELECT count(*) FROM {' JOIN '.join(['VALUES (1), (2), (3), (4)'] * 30)}"


def test_a_result_larger_than_memory_streams(cursor):
    cursor.execute("SELECT id, id * 2 FROM range(1000000000000)")
    assert cursor.fetchmany(3) == [(0, 0), (1, 2), (2, 4)]
    assert cursor.fetchmany(200_000)[-1] == (200_002, 400_004)


def test_two_results_can_be_open_at_once(connection):
    first, second = (connection.execute("SELECT id FROM range(500000)") for _ in range(2))
    assert first.fetchmany(300_000)[-1] == second.fetchmany(300_000)[-1] == (299_999,)
    assert len(first.fetchall()) == 200_000


def test_an_arrow_table_holds_the_rows_not_yet_fetched(cursor):
    cursor.execute("SELECT id AS n FROM range(5)").fetchmany(2)
    assert cursor.fetch_arrow_table().to_pydict() == {"n": [2, 3, 4]}
    assert cursor.fetchall() == []


def test_a_late_error_never_leaves_a_short_result(cursor):
    with pytest.raises(tblprops_dbapi.DataError) as raised:
        cursor.execute("SELECT 1 / (3000000 - id) FROM range(4000000)").fetchall()
    assert raised.value.condition == "DIVIDE_BY_ZERO"
    with pytest.raises(tblprops_dbapi.Error):
        cursor.fetchall()


def test_cancel_stops_a_query_and_leaves_the_connection_usable(cursor):
    cursor.execute("SELECT 1")
    threading.Timer(0.5, cursor.cancel).start()
    with pytest.raises(tblprops_dbapi.OperationalError, match="cancelled"):
        cursor.execute(ENDLESS).fetchall()
    assert cursor.execute("SELECT 1").fetchall() == [(1,)]


def test_cancel_between_fetches_ends_the_result_with_an_error(cursor):
    cursor.execute("SELECT id FROM range(1000000000000)").fetchone()
    cursor.cancel()
    with pytest.raises(tblprops_dbapi.OperationalError, match="cancelled"):
        cursor.fetchmany(5_000_000)


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
@pytest.mark.parametrize("query", [ENDLESS, ENDLESS_JOINS], ids=["many rows", "many joins"])
def test_ctrl_c_stops_a_query(cursor, query):
    cursor.execute("SELECT 1")
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        cursor.execute(query).fetchall()
    assert cursor.execute("SELECT 1").fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("value", "type_text"),
    [
        ("dog's \\ ${x} \0 ?", "string"),
        (-1, "int"),
        (2**40, "bigint"),
        (98765.4321987, "double"),
        (Decimal("2.5E+4"), "decimal(5,0)"),
        (Decimal("-0.010"), "decimal(3,3)"),
        (b"\xff\x00", "binary"),
        (datetime.date(1, 1, 1), "date"),
        (datetime.datetime(2024, 2, 29, 1, 2, 3, 4), "timestamp_ntz"),
        (datetime.datetime(2024, 2, 29, tzinfo=datetime.timezone(datetime.timedelta(hours=5))), "timestamp"),
        (datetime.timedelta(days=-1, microseconds=1), "interval day to second"),
        ([[1, None], []], "array<array<int>>"),
        ({"a": [1.5]}, "map<string,array<double>>"),
    ],
)
def test_a_parameter_comes_back_intact(cursor, value, type_text):
    assert cursor.execute("SELECT ?", (value,)).fetchall() == [(value,)]
    assert cursor.description[0][1] == type_text


def test_a_bound_number_is_an_ordinal(cursor):
    rows = cursor.execute("SELECT id FROM range(3) ORDER BY ?, id DESC", (1,)).fetchall()
    assert rows == [(0,), (1,), (2,)]


def test_a_list_expands_inside_in(cursor):
    query = "SELECT id FROM range(9) WHERE id IN (?) ORDER BY id"
    assert cursor.execute(query, ([4, 5],)).fetchall() == [(4,), (5,)]
    assert cursor.execute(query, ([],)).fetchall() == []


def test_a_mistyped_column_is_pointed_at(cursor):
    with pytest.raises(tblprops_dbapi.ProgrammingError) as raised:
        cursor.execute("SELECT\n  idd FROM range(1)")
    assert (raised.value.line, raised.value.column) == (2, 3)
    assert "Did you mean `id`?" in str(raised.value)
    assert str(raised.value).endswith("  idd FROM range(1)\n  ^")


def test_a_function_that_only_spark_has_is_refused_by_name(cursor):
    with pytest.raises(tblprops_dbapi.NotSupportedError, match="java_method"):
        cursor.execute("SELECT java_method('java.util.UUID', 'randomUUID')")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT " + " + ".join(["id"] * 500) + " FROM range(1, 2)", 500),
        ("SELECT count(*) FROM range(9) WHERE " + " OR ".join(f"id = {n}" for n in range(5, 3000)), 4),
        ("SELECT count(*) FROM (" + " UNION ALL ".join(["SELECT 1"] * 500) + ")", 500),
        ("SELECT count(*) FROM VALUES " + ", ".join(f"({n}, 'x', DATE '2024-01-01')" for n in range(3000)), 3000),
        ("SELECT * FROM (" * 90 + "SELECT 7" + ")" * 90, 7),
    ],
    ids=["sum", "or", "union", "values", "nesting"],
)
def test_generated_sql_of_a_usual_size_runs(cursor, query, expected):
    assert cursor.execute(query).fetchall() == [(expected,)]


def test_an_aggregate_of_a_lambdas_parameter_is_refused(cursor):
    """Spark answers with a value that it never set."""
    with pytest.raises(tblprops_dbapi.ProgrammingError, match="lambda's `x`"):
        cursor.execute("SELECT transform(array(1), x -> max(x)) FROM range(3)")


def test_a_thread_that_the_system_refuses_is_no_internal_error(connection, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", refuse)
        with pytest.raises(connection.OperationalError, match="threads"):
            connection.execute("SELECT sum(id) FROM range(100000)")
    assert connection.execute("SELECT count(*) FROM range(100000)").fetchall() == [(100_000,)]


@pytest.mark.parametrize("clause", ["ORDER BY max(total)", "HAVING max(total) > 0"])
def test_an_aggregate_of_an_aggregates_alias_is_refused(connection, clause):
    # Spark fails here with an internal error.
    with pytest.raises(tblprops_dbapi.ProgrammingError, match="alias"):
        connection.execute(f"SELECT sum(id) AS total FROM range(3) GROUP BY id {clause}")


def test_memory_that_runs_out_in_a_fetch_is_an_operational_error(connection, monkeypatch):
    def exhaust(*_):
        raise MemoryError

    monkeypatch.setattr("tblprops_dbapi.arrow_values.with_nulls", exhaust)
    with pytest.raises(tblprops_dbapi.OperationalError, match="items"):
        connection.execute("SELECT array(1) AS items").fetchall()


@pytest.mark.parametrize("generated", ["explode(a) g", "(SELECT col + 0 AS col FROM explode(a)) g"])
def test_a_left_join_that_spark_takes_for_an_inner_one_is_refused(cursor, generated):
    query = f"SELECT id, col FROM VALUES (1, array(5)), (2, NULL) t(id, a) LEFT JOIN LATERAL {generated}"
    with pytest.raises(tblprops_dbapi.NotSupportedError, match="ON true"):
        cursor.execute(query)
    assert cursor.execute(f"{query} ON true ORDER BY id").fetchall() == [(1, 5), (2, None)]


def test_order_by_cannot_aggregate_a_name_that_is_also_an_alias(cursor):
    query = "SELECT sum(id) AS id FROM range(4) AS r GROUP BY id % 2 ORDER BY sum({}) DESC"
    with pytest.raises(tblprops_dbapi.ProgrammingError, match="`id` is an alias"):
        cursor.execute(query.format("id"))
    assert cursor.execute(query.format("r.id")).fetchall() == [(4,), (2,)]


@pytest.mark.parametrize("query", ["SELECT (SELECT uuid()) FROM range(2)", "FROM range(2), LATERAL (SELECT uuid())"])
def test_a_subquery_does_not_give_all_rows_one_random_value(cursor, query):
    with pytest.raises(tblprops_dbapi.DatabaseError, match="random"):
        cursor.execute(query)


@pytest.mark.parametrize("key", ["id", "row_number() OVER (ORDER BY id)"])
def test_a_generator_takes_no_window_function(cursor, key):
    with pytest.raises(tblprops_dbapi.ProgrammingError, match="generator"):
        cursor.execute(f"SELECT explode(array(rank() OVER (ORDER BY {key}))) FROM range(3)")
