"""What a column reads as in rows that were written without it."""

import pytest


def test_a_column_that_files_lack_keeps_its_first_default(cursor, tmp_path):
    folder = f"{tmp_path.as_posix()}/crates"
    cursor.execute(f"INSERT OVERWRITE DIRECTORY '{folder}' USING parquet SELECT 1 AS id")
    columns = "id INT, size INT DEFAULT 4, weight INT, seen TIMESTAMP DEFAULT now()"
    cursor.execute(f"CREATE TABLE crates ({columns}) USING parquet LOCATION '{folder}'")
    before = cursor.execute("SELECT * FROM crates").fetchone()
    assert before[:3] == (1, 4, None)
    cursor.execute("ALTER TABLE crates ALTER COLUMN size SET DEFAULT 7")
    cursor.execute("ALTER TABLE crates ALTER COLUMN weight SET DEFAULT 7")
    assert cursor.execute("SELECT * FROM crates").fetchone() == before


@pytest.mark.parametrize(
    "definition",
    [
        r"STRING DEFAULT 'it\'s \\ $' || '{x}'",
        "STRING DEFAULT ''",
        "CHAR(3) DEFAULT 'x'",
        "BINARY DEFAULT X'00FF'",
        "DOUBLE DEFAULT 1 / 3",
        "FLOAT DEFAULT 0.1",
        "DECIMAL(20, 10) DEFAULT 0.0000000001",
        "ARRAY<DATE> DEFAULT array(DATE '1500-03-01', NULL)",
        "MAP<INT, ARRAY<INT>> DEFAULT map(1, array())",
        "STRUCT<x: TIMESTAMP_NTZ, y: BOOLEAN> DEFAULT named_struct('x', TIMESTAMP_NTZ '2024-03-10 02:30', 'y', NULL)",
    ],
)
def test_older_rows_read_exactly_the_default(cursor, definition):
    cursor.execute("CREATE TABLE crates USING parquet AS SELECT 1 AS id")
    cursor.execute(f"ALTER TABLE crates ADD COLUMN extra {definition}")
    cursor.execute("INSERT INTO crates (id) VALUES (2)")
    older, newer = cursor.execute("SELECT extra FROM crates ORDER BY id").fetchall()
    assert older == newer != (None,)
