import pytest

import tblprops_dbapi


@pytest.mark.parametrize(
    ("expression", "named"),
    [
        ("'ab' RLIKE '(?<=a+)b'", "look-behind"),
        ("regexp_extract('aab', '(?<=(a{1,2}))b')", "look-behind"),
        ("'😀b' RLIKE '(?<=^.)b'", r"past U\+FFFF"),
        ("regexp_replace('a😀', '(?=.)', '-')", r"past U\+FFFF"),
        ("levenshtein(a, 'b', most) FROM VALUES ('a', 1), ('a', NULL) t(a, most)", "NULL threshold"),
        ("'é' RLIKE '(?U)\\\\w'", r"\(\?U\)"),
        ("from_json('{}', 'a INT', map('locale', 'de'))", "option locale"),
        ("""from_json('{"a": 1, "a": 2}', 'MAP<STRING, INT>')""", "repeats a key"),
        ("format_string('%tY', 1L)", "%t"),
        ("sentences('\"Go!\" she said.')", "sentences"),
        ("hash(make_interval(0, 1, 0, 1))", "interval"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(cursor, expression, named):
    with pytest.raises(tblprops_dbapi.NotSupportedError, match=named):
        cursor.execute(f"SELECT {expression}").fetchall()


def test_a_list_that_spark_would_shorten_is_refused(cursor):
    cursor.execute("CREATE TABLE t (code CHAR(3))")
    with pytest.raises(tblprops_dbapi.NotSupportedError, match="NULL before a string"):
        cursor.execute("SELECT code IN (string(NULL), 'a') FROM t")


def test_failfast_raises_for_a_malformed_record(cursor):
    with pytest.raises(tblprops_dbapi.DataError) as raised:
        cursor.execute("SELECT from_csv(a, 'n INT', map('mode', 'FAILFAST')) FROM VALUES ('1'), ('x') t(a)").fetchall()
    assert raised.value.condition == "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION"


@pytest.mark.parametrize("call", ["parse_url(?, 'HOST')", "aes_encrypt('a', ?)", "url_decode(?)", "to_binary(?)"])
def test_a_bad_value_that_may_be_secret_stays_out_of_the_error(cursor, call):
    with pytest.raises(tblprops_dbapi.DatabaseError) as raised:
        cursor.execute(f"SELECT {call}", ["http://me:hunter2@a b/%"]).fetchall()
    assert "hunter2" not in str(raised.value)
