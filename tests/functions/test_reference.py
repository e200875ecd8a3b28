import pytest

import tblprops_dbapi


def test_every_listed_function_can_be_described(cursor):
    names = [name for (name,) in cursor.execute("SHOW FUNCTIONS").fetchall()]
    assert {"upper", "ucase", "sum", "explode", "+", "cast"} <= set(names)
    for name in names:
        lines = [line for (line,) in cursor.execute(f"DESCRIBE FUNCTION '{name}'").fetchall()]
        assert lines[0] == f"Function: {name}"
        assert lines[-1].startswith("Usage: ") and lines[-1].endswith(".")


def test_an_extended_description_has_the_example(cursor):
    assert (
        "> SELECT repeat('na', 3);\n       nanana" in cursor.execute("DESC FUNCTION EXTENDED repeat").fetchall()[-1][0]
    )


@pytest.mark.parametrize("operator", ["+", "<=>", "<>", ">>>", "||", "div"])
def test_an_operator_is_described_without_quotes(cursor, operator):
    assert cursor.execute(f"DESCRIBE FUNCTION {operator}").fetchone() == (f"Function: {operator}",)


def test_a_function_that_is_not_built_is_neither_listed_nor_described(cursor):
    assert cursor.execute("SHOW FUNCTIONS LIKE 'java_method'").fetchall() == []
    with pytest.raises(tblprops_dbapi.NotSupportedError, match="java_method"):
        cursor.execute("DESCRIBE FUNCTION java_method")
