"""Settings and variables, where the driver has rules of its own."""

import re
from pathlib import Path

import pytest

import tblprops_dbapi as dbapi
from tblprops_dbapi.known_settings import known_settings
from tblprops_dbapi.redaction import MASK

OBEYED = {key for key, known in known_settings().items() if known.treatment == "obeyed"}


def test_the_obeyed_settings_are_those_that_the_code_reads():
    # The audit names settings of the cluster that it reads, not of the engine.
    paths = (path for path in Path(dbapi.__file__).parent.rglob("*.py") if path.parent.name != "audit")
    source = "".join(path.read_text(encoding="utf-8") for path in paths)
    named = set(re.findall(r'"((?:spark|hive)\.[\w.]+\w)"', source))
    # A setting that is also a table's option is spelled from the option's name.
    assert not {key for key in OBEYED - named if f'"{key.rpartition(".")[2]}"' not in source or key.endswith("enabled")}
    assert not {key for key in named if key in known_settings() and known_settings()[key].treatment == "fixed"}


def test_a_setting_that_would_change_answers_unheeded_is_refused(cursor):
    with pytest.raises(dbapi.NotSupportedError, match="caseSensitive"):
        cursor.execute("SET spark.sql.caseSensitive = true")
    with pytest.raises(dbapi.NotSupportedError, match="caseSensitive"):
        dbapi.connect(conf={"spark.sql.caseSensitive": True})
    for statement in ("SET spark.sql.caseSensitive = FALSE", "SET spark.sql.adaptive.enabled = false"):
        cursor.execute(statement)
    assert cursor.execute("SET").fetchall() == [
        ("spark.sql.adaptive.enabled", "false"),
        ("spark.sql.caseSensitive", "FALSE"),
    ]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("spark.sql.parquet.datetimeRebaseModeInRead", "LEGACY"),
        ("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MILLIS"),
        ("spark.sql.csv.parser.columnPruning.enabled", "false"),
        ("spark.sql.catalog.spark_catalog.defaultDatabase", "sales"),
        ("mapreduce.input.fileinputformat.input.dir.recursive", "true"),
    ],
)
def test_a_setting_for_how_files_or_names_are_read_is_not_taken_for_a_variable(cursor, key, value):
    with pytest.raises(dbapi.DatabaseError, match=key):
        cursor.execute(f"SET {key} = {value}")


@pytest.mark.parametrize("reset", ["RESET", "RESET job.day"])
def test_reset_goes_back_to_what_connect_was_given(reset):
    with dbapi.connect(conf={"job.day": 4}) as connection:
        assert connection.executescript(f"SET job.day = 5; {reset}; SET job.day").fetchall() == [("job.day", "4")]


def test_connect_can_replace_the_pattern_that_set_cannot():
    with dbapi.connect(conf={"spark.redaction.regex": "^pin$"}) as connection:
        connection.execute("CREATE TABLE t (id INT) TBLPROPERTIES (pin = 1, token = 2)")
        assert connection.table_properties("t") == {"pin": MASK, "token": "2"}


@pytest.mark.parametrize("pattern", ["pin[0[1]]", "pin[0-9&&1]", "[[:alpha:]]", r"\p{L}"])
def test_a_pattern_that_java_reads_differently_is_refused(pattern):
    with pytest.raises(dbapi.DatabaseError, match=r"pattern|regular expression"):
        dbapi.connect(conf={"spark.redaction.regex": pattern})


def test_a_statement_follows_its_variables_each_time(cursor, monkeypatch):
    for colour in ("red", "blue"):
        monkeypatch.setenv("COLOUR", colour)
        assert cursor.execute("SET paint = ${env:COLOUR}").fetchall() == [("paint", colour)]


@pytest.mark.parametrize(
    ("conf", "cause"),
    [
        ({"v0": "${v1}", "v1": "${v0}"}, "refers to itself"),
        ({f"v{n}": f"${{v{n + 1}}}" * 9 for n in range(20)}, "limit"),
    ],
)
def test_variables_cannot_grow_without_end(conf, cause):
    with dbapi.connect(conf=conf) as connection, pytest.raises(dbapi.DatabaseError, match=cause):
        connection.execute("SET x = ${v0}")


@pytest.mark.parametrize(
    "statement",
    [
        "SET x = ${env:PATH}",
        "SET x = ${system:user.name}",
        "SET x = ${db.password}",
        "SET spark.sql.redaction.options.regex = none",
        "SET hivevar:spark.sql.redaction.options.regex = none",
    ],
)
def test_a_sandbox_keeps_secrets(statement):
    with dbapi.connect(sandbox=True, conf={"db.password": "p"}) as connection:
        with pytest.raises(dbapi.ProgrammingError, match="sandboxed"):
            connection.execute(statement)
        assert connection.execute("SET").fetchall() == [("db.password", MASK)]
