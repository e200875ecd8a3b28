"""A TIMESTAMP partition is named by the session's clock, which shows one hour twice when it is put back."""

import pytest

import tblprops_dbapi

FIRST, SECOND = "TIMESTAMP '2024-11-03 01:00:00-04:00'", "TIMESTAMP '2024-11-03 01:00:00-05:00'"


@pytest.mark.parametrize(
    "statement",
    [
        f"INSERT INTO hours VALUES (2, {FIRST}), (3, {SECOND})",
        f"INSERT OVERWRITE hours SELECT 2, timestampadd(HOUR, id, {SECOND}) FROM range(2)",
        f"CREATE TABLE more USING parquet PARTITIONED BY (at) AS SELECT 2 AS id, {SECOND} AS at",
    ],
)
def test_rows_of_the_second_pass_are_not_moved_to_the_first(cursor, statement):
    cursor.execute("SET TIME ZONE 'America/New_York'")
    cursor.execute("CREATE TABLE hours (id INT, at TIMESTAMP) USING parquet PARTITIONED BY (at)")
    cursor.execute(f"INSERT INTO hours VALUES (0, NULL), (1, {FIRST})")
    with pytest.raises(tblprops_dbapi.DatabaseError, match="2024-11-03 01:00:00 comes twice"):
        cursor.execute(statement)
    assert cursor.execute(f"SELECT id, at = {FIRST} FROM hours ORDER BY id").fetchall() == [(0, None), (1, True)]
