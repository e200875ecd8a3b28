from benchmarks.function_calls import FAMILIES, table_of
from devtools.python_use import calling_python
from tblprops_dbapi.functions.registry import Function, declared_functions


def takes_columns(function: Function) -> bool:
    return len(function.takes) > len(function.constant) and not function.name.startswith("schema_of_")


def test_every_function_that_takes_columns_is_timed():
    declared = declared_functions()
    timed = {declared.get(name) for statements in FAMILIES.values() for name in statements}
    assert {
        function.name for function in declared.values() if takes_columns(function) and function not in timed
    } == set()


def test_only_the_calls_that_reach_python_are_marked():
    statements = {"soundex": FAMILIES["Strings"]["soundex"], "upper": FAMILIES["Strings"]["upper"]}
    assert calling_python(statements.items(), [table_of(10)]) == {"soundex"}
