"""What the user's files read as under settings that are not the default."""

from datetime import UTC, datetime

import pytest

import tblprops_dbapi


def test_hive_text_is_in_utc_whatever_the_session_zone(cursor, tmp_path):
    cursor.execute("SET TIME ZONE 'America/New_York'")
    cursor.execute(f"CREATE TABLE ticks (at TIMESTAMP) STORED AS TEXTFILE LOCATION '{tmp_path.as_posix()}/ticks'")
    cursor.execute("INSERT INTO ticks VALUES (TIMESTAMP '2024-11-03 01:30:00-05:00')")
    assert [path.read_text() for path in tmp_path.glob("ticks/part*")] == ["2024-11-03 06:30:00\n"]
    (at,) = cursor.execute("SELECT at FROM ticks").fetchone()
    assert at.astimezone(UTC) == datetime(2024, 11, 3, 6, 30, tzinfo=UTC)


def test_csv_inference_follows_the_timestamp_type(cursor, tmp_path):
    (path := tmp_path / "ticks.csv").write_text("2024-03-10 02:30:00,2024-03-10 02:30:00Z,2024-03-10\n" * 3)
    cursor.execute("SET spark.sql.timestampType = TIMESTAMP_NTZ")
    cursor.execute(f"CREATE TEMP VIEW ticks USING csv OPTIONS (path '{path.as_posix()}', inferSchema true)")
    cursor.execute("SELECT * FROM ticks")
    assert [str(column[1]) for column in cursor.description] == ["timestamp_ntz", "timestamp", "date"]


def test_timestamp_folders_are_refused_in_another_zone_than_the_session(cursor, tmp_path):
    cursor.execute(
        "CREATE TABLE ticks (id INT, at TIMESTAMP) USING csv OPTIONS (timeZone 'Asia/Tokyo')"
        f" PARTITIONED BY (at) LOCATION '{tmp_path.as_posix()}/ticks'"
    )
    insert = "INSERT INTO ticks VALUES (1, TIMESTAMP '2024-01-01')"
    for statement in (insert, "SELECT * FROM ticks"):
        with pytest.raises(tblprops_dbapi.NotSupportedError, match="timeZone"):
            cursor.execute(statement)
    cursor.execute("SET TIME ZONE 'Asia/Tokyo'")
    cursor.execute(insert)
    assert cursor.execute("SELECT string(at) FROM ticks").fetchall() == [("2024-01-01 00:00:00",)]


def test_a_folder_name_must_fit_its_column_with_ansi_off(cursor, tmp_path):
    (folder := tmp_path / "crates" / "size=1.5").mkdir(parents=True)
    (folder / "a.csv").write_text("1\n")
    cursor.execute("SET spark.sql.ansi.enabled = false")
    cursor.execute(f"CREATE TEMP VIEW crates (id INT, size INT) USING csv OPTIONS (path '{folder.parent.as_posix()}')")
    with pytest.raises(tblprops_dbapi.DataError):
        cursor.execute("SELECT * FROM crates").fetchall()
