"""A sorted subquery orders the rows of an aggregate, even when there are enough of them for several threads."""

import pytest

ROWS = 400_000
# The key is a permutation of the ids, so that the order is neither theirs nor its reverse.
KEYED = f"SELECT id * 7919 % {ROWS} AS k FROM range({ROWS})"
SOURCES = [
    "(SELECT * FROM keyed ORDER BY k)",
    "(SELECT * FROM keyed DISTRIBUTE BY k % 3 SORT BY k) WHERE k >= 0",
    f"(SELECT * FROM keyed ORDER BY k LIMIT {ROWS})",
    "(SELECT explode(array(k)) AS k FROM (SELECT * FROM keyed ORDER BY k))",
    "shared WHERE k < (SELECT count(*) FROM shared)",
]


def over(source, items, rest=""):
    return f"WITH keyed AS ({KEYED}), shared AS (SELECT * FROM keyed ORDER BY k) SELECT {items} FROM {source} {rest}"


@pytest.mark.parametrize("groups", [3, 100_000])
@pytest.mark.parametrize("source", SOURCES)
def test_groups_take_their_rows_in_order(cursor, source, groups):
    items = "first(k) = min(k) AND last(k) = max(k) AND collect_list(k) = sort_array(collect_list(k)) AS is_ordered"
    query = over(source, items, f"GROUP BY k % {groups}")
    assert cursor.execute(f"SELECT count_if(is_ordered) FROM ({query})").fetchall() == [(groups,)]


def test_windows_break_ties_by_that_order(cursor):
    checks = (
        "row_number() OVER (ORDER BY NULL) = k + 1",
        "lag(k, 1, -1) OVER (ORDER BY k DIV 1000) = k - 1",
        "count(*) OVER (PARTITION BY k % 2 ROWS UNBOUNDED PRECEDING) = k DIV 2 + 1",
        "rank() OVER (ORDER BY NULL) = 1",
    )
    query = over(SOURCES[0], f"{' AND '.join(checks)} AS is_ordered")
    assert cursor.execute(f"SELECT count_if(is_ordered) FROM ({query})").fetchall() == [(ROWS,)]
