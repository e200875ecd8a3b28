"""Long, wide and deep statements give their answers, and past a limit an error that names it."""

import pytest

import tblprops_dbapi


def listed(template, count, separator=", "):
    return separator.join(template.format(n) for n in range(count))


def nested(template, depth, innermost):
    for _ in range(depth):
        innermost = template.replace("@", innermost)
    return innermost


NUMBERS = "(SELECT nullif(id, 0) AS n FROM range(3000))"
WIDE = f"(SELECT {listed('id + {0} AS c{0}', 600)} FROM range(1))"
RECURSION = "WITH RECURSIVE w AS ((@) UNION ALL SELECT * FROM w WHERE false) SELECT * FROM w"
ANSWERS = {
    "IN": (f"SELECT count(*) FROM {NUMBERS} WHERE n IN ({listed('{}', 2000)})", 1999),
    "NOT IN": (f"SELECT count(*) FROM {NUMBERS} WHERE n NOT IN ({listed('{}', 2000)})", 1000),
    "NOT IN with NULL": (f"SELECT count(*) FROM {NUMBERS} WHERE n NOT IN (NULL, {listed('{}', 2000)})", 0),
    "IN of NaN and zero": (
        f"SELECT count(*) FROM VALUES (-0.0D), (double('NaN')) t(n) WHERE n IN ({listed('{}D', 2000)})",
        1,
    ),
    "OR": (f"SELECT count(*) FROM {NUMBERS} WHERE {listed('n = {}', 500, ' OR ')}", 499),
    "AND guards": (
        f"SELECT count(*) FROM {NUMBERS} WHERE {listed('n != {}', 500, ' AND ')} AND 1 / (n - 499) > 0",
        2500,
    ),
    "chain": (f"SELECT {listed('c{}', 600, ' + ')} FROM {WIDE}", sum(range(600))),
    "EXCEPT list": (f"SELECT * EXCEPT ({listed('c{}', 599)}) FROM {WIDE}", 599),
    "UNION ALL": (f"SELECT sum(n) FROM ({listed('SELECT {} AS n', 6000, ' UNION ALL ')})", sum(range(6000))),
    "UNION": (f"SELECT count(*) FROM ({listed('SELECT {} % 7', 100, ' UNION ')})", 7),
    "joins": (f"SELECT sum(id) FROM range(3) {listed('LEFT JOIN range(2) t{} USING (id)', 60, ' ')}", 3),
    "deep array as text": (f"SELECT string({nested('array(@)', 10, 'id')}) FROM range(1)", "[" * 10 + "0" + "]" * 10),
    "recursions": (nested(RECURSION, 25, "SELECT 4"), 4),
}
REFUSALS = {
    "chain of operators": f"SELECT {listed('{}', 2600, ' + ')}",
    "nesting of lambdas": f"SELECT {nested('transform(array(1), x -> @)', 30, 'x')}",
    "deeply nested values": f"SELECT max_by(id, {nested('array(@)', 30, 'id')}) FROM range(3)",
    "copies that CASE": f"SELECT {nested('CASE @ WHEN 1 THEN 2 WHEN 2 THEN 1 END', 40, '1')}",
    "chain of aliases": "SELECT 1 AS a0, " + ", ".join(f"a{n} + 1 AS a{n + 1}" for n in range(210)),
    "aliases that a clause": "SELECT 1 AS a0, "
    + ", ".join(f"a{n} + a{n} AS a{n + 1}" for n in range(40))
    + " HAVING a40 > 0",
    "subqueries in one clause": f"SELECT {listed('(SELECT {})', 501)}",
    "given to randstr": "SELECT randstr(2147483647, 1) FROM range(9)",
    "in one UNION": listed("SELECT * FROM range(1)", 5001, " UNION ALL "),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_a_large_statement_is_answered(cursor, name):
    statement, answer = ANSWERS[name]
    assert cursor.execute(statement).fetchall() == [(answer,)]


@pytest.mark.parametrize("limit", REFUSALS)
def test_a_limit_is_named(cursor, limit):
    with pytest.raises(tblprops_dbapi.OperationalError, match=limit):
        cursor.execute(REFUSALS[limit])


def test_aggregates_that_copy_each_others_subqueries_are_refused(connection):
    assert connection.execute("SELECT " + nested("(SELECT max(@))", 3, "array(1)")).fetchall() == [([1],)]
    with pytest.raises(tblprops_dbapi.Error, match="copies"):
        connection.execute("SELECT " + nested("(SELECT max(@))", 30, "array(1)"))


def test_a_union_of_sparse_structs_casts_each_only_once(cursor):
    rows = (", ".join("1" if field == row else "NULL" for field in range(8)) for row in range(8))
    query = " UNION ALL ".join(f"SELECT struct({row}) AS s" for row in rows)
    ((plan,),) = cursor.execute(f"EXPLAIN EXTENDED {query}").fetchall()
    assert "cast(s" in plan
    assert "cast(cast(" not in plan
    assert cursor.execute(f"SELECT count(*), sum(s.col1), sum(s.col8) FROM ({query})").fetchall() == [(8, 1, 1)]
