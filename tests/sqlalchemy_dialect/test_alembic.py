import io

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata, produce_migrations, render_python_code
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.util import CommandError

from tblprops_dbapi.sqlalchemy import ARRAY, STRUCT

ENV = """
from alembic import context

if context.is_offline_mode():
    context.configure(url="tblprops://")
    context.run_migrations()
else:
    with context.config.attributes["engine"].connect() as connection:
        context.configure(connection=connection)
        with context.begin_transaction():
            context.run_migrations()
"""
SCRIPT = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = {!r}, {!r}

def upgrade():
    {}

def downgrade():
    {}
"""
STEPS = [
    (
        "a",
        None,
        "op.create_table('t', sa.Column('id', sa.Integer, primary_key=True), sa.Column('day', sa.Date), comment='c', "
        "tblprops_partitioned_by=['day'], tblprops_properties={'tier': 'gold'}); op.create_index('i', 't', ['id'])",
        "op.drop_index('i'); op.drop_table('t')",
    ),
    (
        "b",
        "a",
        "op.add_column('t', sa.Column('note', sa.Text)); "
        "op.alter_column('t', 'id', comment='k', server_default=sa.text('7'))",
        "with op.batch_alter_table('t') as batch: batch.drop_column('note')",
    ),
    ("c", "b", "op.rename_table('t', 'u')", "op.rename_table('u', 't')"),
]


@pytest.fixture
def project(tmp_path, engine):
    def with_steps(*steps):
        (tmp_path / "versions").mkdir()
        (tmp_path / "env.py").write_text(ENV)
        for step in steps:
            (tmp_path / "versions" / f"{step[0]}.py").write_text(SCRIPT.format(*step))
        config = Config(output_buffer=io.StringIO(), attributes={"engine": engine})
        config.set_main_option("script_location", str(tmp_path))
        return config

    return with_steps


def versions(run):
    return sorted(version for (version,) in run("SELECT * FROM alembic_version"))


def test_upgrades_and_downgrades(project, engine, run):
    config = project(*STEPS)
    command.upgrade(config, "a")
    run("INSERT INTO t VALUES (1, DATE '2024-01-02')")
    command.upgrade(config, "head")
    assert versions(run) == ["c"]
    columns = [(column["name"], column["comment"], column["default"]) for column in sa.inspect(engine).get_columns("u")]
    assert columns == [("id", "k", "7"), ("note", None, None), ("day", None, None)]

    command.downgrade(config, "a")
    assert versions(run) == ["a"]
    table = sa.Table("t", sa.MetaData(), autoload_with=engine)
    assert (table.c.keys(), table.comment, run("SELECT id FROM t")) == (["id", "day"], "c", [(1,)])
    assert table.kwargs["tblprops_properties"] == {"tier": "gold"}
    assert table.kwargs["tblprops_partitioned_by"] == ["day"]

    command.downgrade(config, "base")
    assert (versions(run), sa.inspect(engine).get_table_names()) == ([], ["alembic_version"])


def test_a_batch_renames_and_retypes_columns(project, run):
    change = "batch.alter_column('id', type_=sa.BigInteger); batch.alter_column('day', new_column_name='d')"
    command.upgrade(project(STEPS[0], ("b", "a", f"with op.batch_alter_table('t') as batch: {change}", "pass")), "b")
    assert [row[:2] for row in run("DESCRIBE t")[:2]] == [("id", "bigint"), ("d", "date")]
    assert run("SHOW PARTITIONS t") == []


def test_branches(project, run):
    parents = {"a": None, "b": "a", "c": "a", "d": ("b", "c")}
    config = project(*((name, parent, "pass", "pass") for name, parent in parents.items()))
    for revision, expected in ("b", ["b"]), ("c", ["b", "c"]), ("d", ["d"]):
        command.upgrade(config, revision)
        assert versions(run) == expected


def test_a_failed_migration_changes_nothing(project, engine, run):
    config = project(STEPS[0], ("b", "a", "op.rename_table('t', 'u'); op.drop_column('u', 'id')", "pass"))
    command.upgrade(config, "a")
    with pytest.raises(sa.exc.NotSupportedError, match="DROP COLUMN"):
        command.upgrade(config, "b")
    assert (versions(run), sa.inspect(engine).get_table_names()) == (["a"], ["alembic_version", "t"])


def test_offline_scripts_run(project, connection, run):
    config = project(*STEPS)
    command.upgrade(config, "a", sql=True)
    command.upgrade(config, "a:c", sql=True)
    connection.executescript(config.output_buffer.getvalue())
    assert versions(run) == ["c"]


def test_autogenerate_sees_only_real_changes(engine):
    metadata = sa.MetaData()
    table = sa.Table(
        "t",
        metadata,
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("parent", sa.ForeignKey("t.id"), index=True),
        sa.Column("price", sa.Float, nullable=False),
        sa.Column("at", sa.DateTime),
    )
    metadata.create_all(engine)
    with engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_type": True})
        assert compare_metadata(context, metadata) == []
        table.append_column(sa.Column("points", ARRAY(STRUCT({"x": sa.Integer}))))
        code = render_python_code(produce_migrations(context, metadata).upgrade_ops, migration_context=context)
    assert "tblprops.ARRAY(tblprops.STRUCT({'x': sa.Integer()}))" in code


def test_a_batch_keeps_a_hive_format(project, run):
    run("CREATE TABLE t (id INT, note STRING) STORED AS orc")
    command.upgrade(
        project(("a", None, "with op.batch_alter_table('t') as batch: batch.drop_column('note')", "pass")), "a"
    )
    assert "OrcSerde" in run("SHOW CREATE TABLE t AS SERDE")[0][0]
    assert run("SHOW COLUMNS IN t") == [("id",)]


def test_a_batch_does_not_lose_buckets(project, run):
    run("CREATE TABLE t (id INT, note STRING) USING parquet CLUSTERED BY (id) INTO 2 BUCKETS")
    config = project(("a", None, "with op.batch_alter_table('t') as batch: batch.drop_column('note')", "pass"))
    with pytest.raises(CommandError, match="bucketed"):
        command.upgrade(config, "a")
