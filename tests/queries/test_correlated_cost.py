import time


def test_a_subquery_runs_once_for_each_key_even_if_its_source_may_raise(cursor):
    cursor.execute("CREATE TABLE sales (id BIGINT, shop INT) USING parquet PARTITIONED BY (shop)")
    cursor.execute("INSERT INTO sales SELECT id, id % 3 FROM range(15000)")
    start = time.process_time()
    cursor.execute("SELECT id FROM sales a WHERE id = (SELECT max(id) FROM sales b WHERE b.shop = a.shop) ORDER BY id")
    assert cursor.fetchall() == [(14997,), (14998,), (14999,)]
    # Once for each row, it takes hundreds of times as long.
    assert time.process_time() - start < 5


def test_a_chain_of_ctes_that_are_each_read_twice_stays_small(cursor):
    steps = "".join(f", s{n + 1} AS (SELECT a.v DIV b.v AS v FROM s{n} a JOIN s{n} b ON a.v = b.v)" for n in range(20))
    assert cursor.execute(f"WITH s0 AS (SELECT id AS v FROM range(1, 2)){steps} FROM s20").fetchall() == [(1,)]
