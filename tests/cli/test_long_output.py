"""The start of a result is printed from Python values, and the rest from Arrow. They must look the same."""

import json

import pytest

from tests.cli.running import tblprops

PERIOD = 10
COLUMNS = """
    n - 3, array('', ' =1', 'a,"b"', '\\u001b', '日本', NULL, '-5', '*', 'x', '@')[n],
    array(0D, -0D, 1e-4, 9e-5, 1e10, 1.5e22, double('nan'), double('-inf'), NULL, 1.25D)[n], float(n / 7),
    CAST((n - 5) / 7 AS DECIMAL(18, 2)), CAST(n / 1e9 AS DECIMAL(38, 12)), date_add(DATE '0001-01-01', n * 99999),
    timestamp_millis(nullif(n, 3) * 500), CAST(timestamp_millis(n * 500) AS TIMESTAMP_NTZ), n > 4, binary(string(n)),
    make_dt_interval(n - 2), make_ym_interval(n), NULL"""


def printed(query, form, zone="UTC"):
    return tblprops(
        "sql", ":memory:", "-e", query, "--format", form, "--conf", f"spark.sql.session.timeZone={zone}"
    ).stdout


@pytest.mark.parametrize("form, zone", [("csv", "UTC"), ("json", "UTC"), ("markdown", "Asia/Kolkata")])
def test_late_rows_look_like_early_ones(form, zone):
    lines = printed(f"SELECT {COLUMNS} FROM (SELECT int(id % {PERIOD}) n FROM range(1100))", form, zone).splitlines()
    assert lines[-3 * PERIOD : -PERIOD] == lines[-103 * PERIOD : -101 * PERIOD]


def test_a_table_repeats_its_heading_evenly():
    lines = printed("SELECT id FROM range(70001)", "table").splitlines()
    assert [number for number, line in enumerate(lines) if "id" in line] == list(range(1, 71 * 1004, 1004))


def test_containers_are_json_at_any_depth():
    query = """SELECT array(named_struct('5%', id, 'm', map(array(id), 1.50, array(), NULL)), NULL) AS a,
        if(id = 0, NULL, map(DATE '2030-01-02', array(double('nan'), id))) AS m FROM range(2)"""
    assert json.loads(printed(query, "json")) == [
        {"a": [{"5%": 0, "m": {"[0]": "1.50", "[]": None}}, None], "m": None},
        {"a": [{"5%": 1, "m": {"[1]": "1.50", "[]": None}}, None], "m": {"2030-01-02": ["NaN", 1.0]}},
    ]


def test_a_write_does_not_import_pandas():
    script = "CREATE TABLE t (n INT); INSERT INTO t VALUES (1)"
    assert "pandas.core" not in tblprops("sql", ":memory:", "-e", script, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
