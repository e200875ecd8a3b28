import pytest
import sqlalchemy as sa

from tblprops_dbapi.sqlalchemy.described_types import type_from_text


def reflected_types(engine, name, **where):
    return {column["name"]: column["type"].compile(engine.dialect) for column in columns_of(engine, name, **where)}


def columns_of(engine, name, **where):
    return sa.inspect(engine).get_columns(name, **where)


def test_names(engine, run):
    for statement in "SCHEMA sales", "TABLE sales.orders (n INT)", "TABLE t (n INT)", "VIEW v AS SELECT n + 1 m FROM t":
        run(f"CREATE {statement}")
    inspector = sa.inspect(engine)
    assert (inspector.default_schema_name, inspector.get_schema_names()) == ("default", ["default", "sales"])
    assert (inspector.get_table_names(), inspector.get_view_names()) == (["t"], ["v"])
    assert inspector.get_table_names("sales") == inspector.get_table_names("spark_catalog.sales") == ["orders"]
    assert inspector.get_view_definition("v") == "SELECT n + 1 m FROM t"
    metadata = sa.MetaData()
    metadata.reflect(engine, views=True)
    assert sorted(metadata.tables) == ["t", "v"]


def test_a_temp_view_has_no_schema(engine):
    with engine.connect() as connection:
        connection.exec_driver_sql("CREATE TEMP VIEW v AS SELECT 1 AS n")
        inspector = sa.inspect(connection)
        assert inspector.get_temp_view_names() == ["v"]
        assert inspector.get_view_names() == inspector.get_table_names() == []
        assert inspector.has_table("v") and not inspector.has_table("v", "default")
        assert inspector.get_view_definition("v") == "SELECT 1 AS n"
        assert sa.Table("v", sa.MetaData(), autoload_with=connection).c.keys() == ["n"]


def test_every_type_reflects_as_it_was_declared(engine, run):
    declared = """TINYINT; SMALLINT; INT; BIGINT; FLOAT; DOUBLE; DECIMAL(12, 3); STRING; VARCHAR(7); CHAR(2); BINARY;
        BOOLEAN; DATE; TIMESTAMP; TIMESTAMP_NTZ; INTERVAL DAY TO HOUR; INTERVAL YEAR; MAP<INT, ARRAY<DATE>>;
        STRUCT<`a:int,b`: DECIMAL(3, 1), t: TIMESTAMP, i: INTERVAL DAY, m: MAP<STRING, ARRAY<INT>>>"""
    types = {f"c{number}": text.strip() for number, text in enumerate(declared.split(";"))}
    run(f"CREATE TABLE t ({', '.join(f'{name} {text}' for name, text in types.items())}) USING parquet")
    assert reflected_types(engine, "t") == types
    assert [column["type"].copy().compile(engine.dialect) for column in columns_of(engine, "t")] == [*types.values()]


@pytest.mark.parametrize("has_json_form", [True, False])
def test_a_wide_struct_is_whole(engine, run, has_json_form):
    @sa.event.listens_for(engine, "before_cursor_execute", retval=True)
    def as_on_spark_3(connection, cursor, statement, parameters, *_):
        return statement if has_json_form else statement.replace("AS JSON", "AS NO SUCH FORM"), parameters

    wide = f"STRUCT<{', '.join(f'f{number}: INT' for number in range(30))}>"
    run(f"CREATE TABLE t (s {wide})")
    assert reflected_types(engine, "t") == {"s": wide}


def test_times_reflect_with_their_precision():
    engine = sa.create_engine("tblprops://?spark.sql.timeType.enabled=true")
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE t (a TIME(3), s STRUCT<b: TIME(0)>) USING parquet")
    assert reflected_types(engine, "t") == {"a": "TIME(3)", "s": "STRUCT<b: TIME(0)>"}


def test_an_unknown_type_warns_and_the_rest_reflect(engine, run):
    run("CREATE VIEW v AS SELECT NULL AS nothing, 1 AS n")
    with pytest.warns(sa.exc.SAWarning, match="'void' of column 'nothing'"):
        assert [type(column["type"]) for column in columns_of(engine, "v")] == [sa.types.NullType, sa.INTEGER]
    assert type_from_text("geometry(4326)") is None


def test_options_comments_and_defaults_come_back(engine, create):
    options = {
        "tblprops_using": "orc",
        "tblprops_options": {"compression": "zlib"},
        "tblprops_partitioned_by": ["the region"],
        "tblprops_properties": {"it's": "${x}, b=2", "live": "true"},
    }
    columns = (
        sa.Column("the region", sa.String),
        sa.Column("# Partition Information", sa.Integer, comment="dog's", server_default=sa.text("4")),
    )
    create("t", *columns, comment="a\nb", **options | {"tblprops_properties": {"it's": "${x}, b=2", "live": True}})
    assert sa.inspect(engine).get_table_options("t") == options
    table = sa.Table("t", sa.MetaData(), autoload_with=engine)
    assert table.c.keys() == ["# Partition Information", "the region"]
    first = table.c["# Partition Information"]
    assert (table.comment, first.comment, first.server_default.arg.text) == ("a\nb", "dog's", "4")
    table.to_metadata(sa.MetaData(), name="copy").create(engine)
    assert sa.inspect(engine).get_table_options("copy") == options


def test_a_redacted_value_is_never_written_back(engine, create):
    create("t", sa.Column("n", sa.Integer), tblprops_properties={"password": "hunter2"})
    with pytest.raises(sa.exc.CompileError, match="'password' is redacted"):
        sa.Table("t", sa.MetaData(), autoload_with=engine).to_metadata(sa.MetaData(), name="copy").create(engine)


@pytest.mark.parametrize("name", ["absent", "", "t*", "t|u", "SELECT * FROM t", "`", "${env:HOME}", "t\0", "é"])
def test_has_table_is_false_for_junk(engine, run, name):
    run("CREATE TABLE t (n INT)")
    assert not sa.inspect(engine).has_table(name)


def test_missing_things(engine):
    assert not sa.inspect(engine).has_table("t", "absent")
    with pytest.raises(sa.exc.NoSuchTableError, match="absent"):
        sa.Table("absent", sa.MetaData(), autoload_with=engine)


def test_has_table_raises_on_a_lost_connection(engine):
    with engine.connect() as connection:
        connection.connection.dbapi_connection.close()
        with pytest.raises(sa.exc.InterfaceError, match="closed"):
            sa.inspect(connection).has_table("t")
