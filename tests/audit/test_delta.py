import shutil

import pyarrow as pa
import pytest

from tblprops_dbapi import Error, audit

deltalake = pytest.importorskip("deltalake")


def test_an_audit_sees_the_properties_in_a_delta_log(connection, tmp_path):
    folder = (tmp_path / "events").as_posix()
    deltalake.write_deltalake(folder, pa.table({"n": [1]}), configuration={"delta.appendOnly": "true"})
    connection.execute(f"CREATE TABLE events USING DELTA LOCATION '{folder}'")
    assert audit.plan(connection, audit.parse_rules('[tables."*"]\nset.delta.appendOnly = true')).is_clean
    assert not audit.plan(connection, audit.parse_rules('[tables."*"]\nunset = ["delta.appendOnly"]')).is_clean
    audit.mirror(connection, tmp_path / "copy.db")
    assert not audit.diff(connection, tmp_path / "copy.db").differs


def test_information_schema_follows_a_delta_log(connection, tmp_path):
    folder = (tmp_path / "events").as_posix()
    deltalake.write_deltalake(folder, pa.table({"n": [1]}), configuration={"delta.appendOnly": "true"})
    connection.execute(
        f"CREATE TABLE events USING delta LOCATION '{folder}' TBLPROPERTIES (delta.appendOnly = 0, a = 1)"
    )
    connection.execute("CREATE TABLE plain (n INT) TBLPROPERTIES (delta.appendOnly = 0)")
    query = "SELECT key, value FROM information_schema.table_properties WHERE table_name = ? ORDER BY key"
    for value in ("true", "false"):
        deltalake.DeltaTable(folder).alter.set_table_properties({"delta.appendOnly": value})
        rows = connection.execute(query, ["events"]).fetchall()
        assert ("delta.appendOnly", value) in rows
        assert rows == connection.execute("SHOW TBLPROPERTIES events").fetchall()
    assert connection.execute(query, ["plain"]).fetchall() == [("delta.appendOnly", "0")]

    shutil.rmtree(folder)
    with pytest.raises(Error, match="events"):
        connection.execute(query, ["plain"])
    assert audit.plan(connection, audit.parse_rules('[tables."default.plain"]\nset.delta.appendOnly = 0')).is_clean
