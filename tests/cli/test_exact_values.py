"""Values keep their digits on their way to the screen, from a file and through the server."""

import pytest

from tests.cli.running import tblprops
from tests.server.serving import server_thread, url_of

FINE = "CAST('07:08:09.000000012' AS TIME(9))"


@pytest.fixture
def url(catalog_path):
    with server_thread(catalog_path) as port:
        yield url_of(port)


@pytest.mark.parametrize("is_served", [False, True])
@pytest.mark.parametrize(
    ("columns", "line"),
    [
        (f"{FINE}, float(0.3), INTERVAL -5 HOUR", "07:08:09.000000012,0.3,INTERVAL '-05' HOUR"),
        (f"array(named_struct('m', map({FINE}, float(0.3))))", '"[{""m"": {""07:08:09.000000012"": 0.3}}]"'),
    ],
)
def test_early_and_late_rows(url, is_served, columns, line):
    query, setting = f"SELECT {columns} FROM range(1002)", "spark.sql.timeType.enabled=true"
    done = tblprops("sql", url if is_served else ":memory:", "-e", query, "--conf", setting)
    assert done.stdout.splitlines()[1:] == [line] * 1002


def test_read_only_is_never_ignored(url, connection):
    connection.execute("CREATE TABLE kept (n INT)")
    assert "read_only" in tblprops("sql", url, "--read-only", "-e", "DROP TABLE kept", status=2).stderr
    assert connection.execute("TABLE kept").fetchall() == []


def test_a_user_name_may_be_an_address(url):
    target = url.replace("://", "://ada@example.com@")
    done = tblprops("sql", target, "-e", "SELECT current_user() AS u", env={"TBLPROPS_PASSWORD": "x"})
    assert done.stdout == "u\nada@example.com\n"
