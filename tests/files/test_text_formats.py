import bz2
import gzip
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tblprops_dbapi

CLEAN = 'port,depth,dredged\n"Hull, East",11.5,2031-02-03\nTromsø,9,\n'.encode()
ROWS = [("Hull, East", 11.5, date(2031, 2, 3)), ("Tromsø", 9.0, None)]
TYPED = "header true, inferSchema true"


@pytest.mark.parametrize(
    ("name", "data", "options"),
    [
        ("a.csv", CLEAN, ""),
        ("a.csv", b"\xef\xbb\xbf" + CLEAN, ""),
        ("a.csv", CLEAN.replace(b"\n", b"\r\n"), ""),
        ("a.csv", CLEAN.replace(b"\n", b"\r"), ""),
        ("a.csv", b"\n\r\n" + CLEAN.replace(b"\n", b"\n \n\r\n"), ""),
        ("a.csv", CLEAN.replace(b"\n", b"\r\n", 1).replace(b"03\n", b"03\r"), ""),
        ("a.csv", CLEAN.rstrip(), ""),
        ("a.csv", b"# soundings\n" + CLEAN + b"# end\n", ", comment '#'"),
        ("a.csv", CLEAN.decode().encode("latin-1"), ", encoding 'ISO-8859-1'"),
        ("a.csv", CLEAN.decode().encode("utf-16"), ", encoding 'UTF-16'"),
        ("a.csv", CLEAN, ", multiLine true"),
        ("a.csv.gz", gzip.compress(CLEAN, mtime=0), ""),
        ("a.csv.bz2", bz2.compress(CLEAN), ""),
    ],
)
def test_csv_as_people_save_it(read, name, data, options):
    assert read(name, data, TYPED + options) == (ROWS, "")


@pytest.mark.parametrize(
    ("name", "data", "mend"),
    [
        ("a.csv", b"port;depth\nHull;11\n", "`sep`"),
        ("a.csv", b"port, depth\nHull, 11\n", "`ignoreLeadingWhiteSpace`"),
        ("a.csv", b"Soundings\n" + CLEAN, "title"),
        ("a.csv", b'port,note\nHull,"deep\nwater"\n', "`multiLine`"),
        ("a.csv", b'port,note\nHull,"the ""old"" dock"\n', "`escape`"),
    ],
)
def test_a_file_that_does_not_fit_its_options_is_told_the_mend(read, name, data, mend):
    assert mend in read(name, data, "header true")[1]


@pytest.mark.parametrize("good_lines", [0, 5000])
def test_another_encoding_is_an_error_with_its_mend(read, good_lines):
    with pytest.raises(tblprops_dbapi.OperationalError, match=r"a\.csv.*`encoding`"):
        read("a.csv", b"plain,line\n" * good_lines + CLEAN.decode().encode("latin-1"))


def test_a_compressed_file_that_is_cut_short_is_named(read):
    whole = gzip.compress(b"".join(b"%d\n" % n for n in range(200_000)))
    with pytest.raises(tblprops_dbapi.OperationalError, match=r"a\.csv\.gz"):
        read("a.csv.gz", whole[:-2000], columns="n INT", select="sum(n)")


def test_quotes_and_escapes_are_sparks(read):
    data = b'"C:\\dir","q\\"r",5" pipe\r\n"two\r\nlines","",\r\n'
    assert read("a.csv", data, "multiLine true")[0] == [("C:\\dir", 'q"r', '5" pipe'), ("two\nlines", None, None)]
    assert read("a.csv", b'"a ""b""","",NA\n', "escape '\"', nullValue 'NA'")[0] == [('a "b"', "", None)]


@pytest.mark.parametrize(
    ("name", "data"), [("a.csv", b"1,2\nx,3\n4,y\n"), ("a.json", b'{"a":1,"b":2}\n{"a":"x","b":3}\n{"a":4,"b":"y"}\n')]
)
def test_each_mode_treats_malformed_rows_its_way(read, name, data):
    rows, messages = read(name, data, columns="a INT, b INT")
    assert rows == [(1, 2), (None, 3), (4, None)]
    assert ": 2." in messages and name in messages
    assert read(name, data, "mode 'DROPMALFORMED'", "a INT, b INT")[0] == [(1, 2)]
    assert read(name, data, "mode 'DROPMALFORMED'", "a INT, b INT", "a")[0] == [(1,), (4,)]
    kept = read(name, data, "", "a INT, b INT, _corrupt_record STRING")[0]
    assert [row[2] for row in kept] == [None, *data.decode().splitlines()[1:]]
    with pytest.raises(tblprops_dbapi.DataError, match=name):
        read(name, data, "mode 'FAILFAST'", "a INT, b INT")


def test_types_are_inferred_from_every_record(read):
    assert read("a.csv", b"1,\n" * 3000 + b"1.5,true\n", "inferSchema true", select="max(_c0), max(_c1)")[0] == [
        (1.5, True)
    ]
    data = b'{"o":{"x":1}}\n' * 3000 + b'{"o":{"y":[2]}}\n'
    assert read("a.json", data, select="DISTINCT typeof(o)")[0] == [("struct<x:bigint,y:array<bigint>>",)]


def test_json_keeps_digits_and_source_text(read):
    data = b'[{"d":12345678901234567.891,"s":{"z": 1.50}},{"s":2.50}]\n{"d":0.1234,"s":"\\u00e9"}\n{"s":"a","s":"b"}\n'
    expected = [(Decimal("12345678901234567.891"), '{"z": 1.50}'), (None, "2.50"), (Decimal("0.123"), "é"), (None, "b")]
    assert read("a.json", data, columns="d DECIMAL(22, 3), s STRING") == (expected, "")


def test_json_over_several_lines_needs_its_option(read):
    data = b'[\n {"a": 1},\n {"a": 2}\n]\n'
    assert read("a.json", data, "multiLine true") == ([(1,), (2,)], "")
    assert "`multiLine`" in read("a.json", data, columns="a INT")[1]


def test_text_keeps_blank_lines(read):
    assert read("a.text", b"a\n\nb\r\n\r\nc")[0] == [("a",), ("",), ("b",), ("",), ("c",)]
    assert read("a.text", b"a\r\nb\n", "wholetext true")[0] == [("a\r\nb\n",)]


@pytest.mark.parametrize("option", ["maxColumns", "unescapedQuoteHandling", "modifiedAfter", "typo"])
def test_an_option_that_is_not_honoured_is_refused_by_name(read, option):
    with pytest.raises(tblprops_dbapi.NotSupportedError, match=option):
        read("a.csv", CLEAN, f"{option} 'x'")


TOKENS = st.one_of(
    st.text('019-+._e x"\\', max_size=4),
    st.sampled_from(["TRUE", "inf", "NaN", "1e400", "0x1", "2031-02-30", "2031-2-3", "2031-02-03 24:00:00", "epoch"]),
    st.datetimes().map(str),
)


@settings(max_examples=12)
@given(st.lists(TOKENS, min_size=40, max_size=40))
def test_a_csv_file_reads_as_from_csv_reads_its_lines(tmp_path_factory, tokens):
    columns = "k INT, a INT, b DOUBLE, c DECIMAL(3, 1), d DATE, e TIMESTAMP, f BOOLEAN, g STRING"
    lines = [f"1{',' * position}{token}{',' * (7 - position)}" for token in tokens for position in range(1, 8)]
    (path := tmp_path_factory.mktemp("csv") / "a.csv").write_text("\n".join(lines))
    with tblprops_dbapi.connect() as connection:
        connection.execute(f"CREATE TEMP VIEW v ({columns}) USING csv OPTIONS (path ?)", [str(path)])
        from_file = connection.execute("SELECT string(struct(*)) FROM v").fetchall()
        assert (
            from_file
            == connection.execute(f"SELECT string(from_csv(value, '{columns}')) FROM text.`{path}`").fetchall()
        )


@pytest.mark.parametrize(
    ("column", "token", "value"),
    [
        ("INT", "0x1F", None),
        ("INT", " 1", None),
        ("BOOLEAN", "1", None),
        ("DOUBLE", "inf", None),
        ("DECIMAL(3, 1)", "1.25", Decimal("1.3")),
        ("DECIMAL(3, 1)", "100", None),
    ],
)
def test_a_lone_csv_value_is_read_as_spark_would_and_not_as_pyarrow_would(read, column, token, value):
    assert read("a.csv", f"{token},x\n".encode(), columns=f"a {column}, b STRING")[0] == [(value, "x")]


@pytest.mark.parametrize("line", [b'{"a":100}', b'{"a":1,"unread":nan}', b'{"a":1,"unread":Inf}'])
def test_a_lone_json_record_is_malformed_even_if_pyarrow_takes_it(read, line):
    rows, messages = read("a.json", line, columns="a DECIMAL(3, 1)")
    assert rows == [(None,)] and "Malformed" in messages


def test_a_repeated_header_is_data_but_says_nothing_of_types(read):
    assert read("a.csv", b"a,b\n1,2\na,b\n", TYPED)[0] == [(1, 2), (None, None)]
