"""Plan, apply, export, diff and mirror against real Spark."""

import pytest

import tblprops_dbapi
from tblprops_dbapi import audit
from tests.cli.running import tblprops
from tests.cluster.conftest import require_extra
from tests.cluster.mocks import ThriftMock


@pytest.fixture
def schema(cluster, table, tmp_path):
    cluster.executescript(rf"""
        CREATE SCHEMA {table};
        USE {table};
        CREATE TABLE a (id INT COMMENT 'key', s STRUCT<`x y`: INT>, code VARCHAR(3), day DATE) USING parquet
            OPTIONS (mergeSchema true) PARTITIONED BY (day) TBLPROPERTIES (old = '', password = 'hunter2');
        CREATE TABLE b (id INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ';' TBLPROPERTIES (note = 'it\'s, b=2');
        CREATE TABLE c (id INT) USING csv LOCATION '{tmp_path.as_posix()}/c';
        CREATE TABLE d (id INT, doc VARIANT) USING parquet TBLPROPERTIES (team = 'x');
        CREATE VIEW v COMMENT 'Over a' TBLPROPERTIES (token = 'hunter2') AS SELECT id FROM a;
        CREATE VIEW w AS SELECT id, variant_get(doc, '$.a', 'int') AS a FROM d;
        USE default;
    """)
    yield table
    cluster.execute(f"DROP SCHEMA {table} CASCADE")


def test_from_mirror_to_a_clean_plan(cluster, cluster_url, schema, tmp_path):
    copy, tables = tmp_path / "copy.db", [f"{schema}.*"]
    printed = tblprops("mirror", cluster_url, copy, "--tables", tables[0]).stdout
    assert printed.endswith("6 created, 0 updated, 0 unchanged, 0 dropped, 0 skipped.\n")
    assert f"stand-in  {schema}.w" in printed
    assert not audit.diff(cluster, copy, tables=tables).differs
    with tblprops_dbapi.connect(copy) as local:
        for statement in (f"DESCRIBE {schema}.a", f"SELECT count(*) FROM {schema}.v"):
            assert local.execute(statement).fetchall() == cluster.execute(statement).fetchall()

    # The first table takes this key and the second refuses it. A cluster cannot undo the first.
    halfway = audit.parse_rules(f"[tables.'{schema}.a']\nset.x = 1\n[tables.'{schema}.[bc]']\nset.transactional = true")
    with pytest.raises(audit.ApplyError, match=r"applied: 1\. Not sent: 1\.") as raised:
        audit.apply(cluster, halfway)
    assert (raised.value.failed.relation.name, cluster.table_properties(f"{schema}.a")["x"]) == ("b", "1")

    rules = tmp_path / "rules.toml"
    rules.write_text(f"[tables.'{schema}.[av]']\nset = {{ keep.days = 30, odd = \"it's ${{x}}\" }}\nunset = ['old']")
    assert not audit.plan(cluster, rules).is_clean
    assert tblprops("apply", cluster_url, rules).stdout.count("ALTER") == 3
    assert audit.plan(cluster, rules).statements == []
    assert audit.mirror(cluster, copy, tables=tables).updated == [f"{schema}.a", f"{schema}.v"]
    assert audit.export(cluster, tables=tables) == audit.export(copy)


def test_a_view_under_a_refused_setting_is_a_stand_in(cluster_url, schema, tmp_path):
    with tblprops_dbapi.connect(cluster_url, conf={"spark.sql.legacy.timeParserPolicy": "LEGACY"}) as legacy:
        legacy.execute(f"CREATE VIEW {schema}.lenient AS SELECT to_date('2031-5-6 noon', 'yyyy-MM-dd') AS day")
    report = audit.mirror(cluster_url, tmp_path / "copy.db", tables=[f"{schema}.lenient"])
    assert "timeParserPolicy" in report.stand_ins[f"{schema}.lenient"]


def test_the_password_can_come_from_the_environment():
    require_extra("impala", "thrift")
    with ThriftMock([[7]]) as server:
        url = server.url.replace(":hunter2", "")
        done = tblprops("sql", url, "-e", "SHOW SOMETHING", env={"TBLPROPS_PASSWORD": "p@ss/word?"})
    assert (done.stdout, server.logins) == ("id\n7\n", [[b"PLAIN", b"\0ada\0p@ss/word?"]])
