import pytest

from tblprops_dbapi import DataError


@pytest.mark.parametrize(
    "first, second",
    [
        ("CAST('07:08:09.000000001' AS TIME(9))", "CAST('07:08:09.000000002' AS TIME(9))"),
        ("TIMESTAMP '2031-10-26 00:30:00Z'", "TIMESTAMP '2031-10-26 01:30:00Z'"),
    ],
)
def test_no_entry_is_lost_to_keys_that_python_finds_equal(connection, first, second):
    connection.executescript("SET spark.sql.timeType.enabled = true; SET TIME ZONE 'Europe/Paris'")
    entries = f"map({first}, 1, {second}, 2)"
    with pytest.raises(DataError, match="map_entries"):
        connection.execute(f"SELECT {entries}").fetchall()
    assert len(connection.execute(f"SELECT map_entries({entries})").fetchone()[0]) == 2
