"""Delimited text as people save it gives the rows of a clean file, or a message that names the place."""

import bz2
import csv
import gzip
import io
from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connections.connectors.errors import Problem
from connections.connectors.files import stored
from tests.files.conftest import read_file

CLEAN = 'id,zip,name,price,day\n1,01067,"Lee, Zoë",1234.50,2026-03-04\n2,10115,Ng,-0.25,2026-12-31\n3,,,,\n'
TYPES = {"id": "bigint", "zip": "string", "name": "string", "price": "decimal(18,2)", "day": "date"}
ROWS = [
    (1, "01067", "Lee, Zoë", Decimal("1234.50"), date(2026, 3, 4)),
    (2, "10115", "Ng", Decimal("-0.25"), date(2026, 12, 31)),
    (3, None, None, None, None),
]
GERMAN = "id;zip;name;price;day\n1;01067;Lee, Zoë;1.234,50;04.03.2026\n2;10115;Ng;-0,25;31.12.2026\n3;;;;\n"


def parted_by(delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


FORMS = {
    "clean": CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "Ctrl-Z": CLEAN + "\x1a",
    "byte-order mark": "\ufeff" + CLEAN,
    "semicolons": parted_by(";"),
    "tabs": parted_by("\t"),
    "bars": parted_by("|"),
    "German": GERMAN,
    "American": CLEAN.replace("1234.50", '"1,234.50"')
    .replace("2026-03-04", "3/4/2026")
    .replace("2026-12-31", "12/31/2026"),
    "month names": CLEAN.replace("2026-03-04", "04-Mar-2026").replace("2026-12-31", '"December 31, 2026"'),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,,\n"),
    "title": "Orders\nExported March 4, 2026\n\n" + CLEAN,
    "title from a spreadsheet": "Orders,,,,\n,,,,\n" + CLEAN,
    "Excel's hint": "sep=;\n" + GERMAN,
    "separator at each end": CLEAN.replace("\n", ",\n"),
    "separator after rows": CLEAN.replace("\n", ",\n").replace("day,", "day"),
    "spaces after separators": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "words for no value": CLEAN.replace("3,,,,", "3,,,NULL,N/A"),
}


@pytest.mark.parametrize("declared", [{}, TYPES], ids=["proposed", "declared"])
@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, form, declared):
    assert read(FORMS[form], types=declared) == (TYPES, ROWS)


@pytest.mark.parametrize(("ending", "pack"), [("gz", gzip.compress), ("BZ2", bz2.compress)])
def test_a_packed_file_is_read_through_all_its_members_and_a_cut_one_fails(read, ending, pack):
    packed = pack(CLEAN[:40].encode()) + pack(CLEAN[40:].encode())
    assert read(packed, f"a.csv.{ending}") == (TYPES, ROWS)
    with pytest.raises(Problem, match="damaged, cut short"):
        read(packed[:-4], f"a.csv.{ending}")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named_and_then_read(read, encoding):
    with pytest.raises(Problem, match=r"a\.csv, line [12]: .*“encoding”"):
        read(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), encoding=encoding) == (TYPES, ROWS)


def test_a_header_is_matched_in_any_order_case_and_spacing(read):
    assert read("Unit Price , ID\n1.5,7\n", types={"id": "int", "unit_price": "double"})[1] == [(1.5, 7)]


def test_a_missing_header_is_noticed_and_can_be_declared(read):
    with pytest.raises(Problem, match="line 1: this should be the header"):
        read(body := CLEAN.partition("\n")[2])
    assert read(body, header=False, types=TYPES) == (TYPES, ROWS)


@pytest.mark.parametrize(
    ("values", "type", "first"),
    [
        (["007", "12"], "string", "007"),
        (["+4917012345", "1"], "string", "+4917012345"),
        (["9223372036854775807", "1"], "bigint", 2**63 - 1),
        (["12345678901234567890123", "1"], "string", "12345678901234567890123"),
        (["12E4", "31E2"], "string", "12E4"),
        (["0x1F", "1"], "string", "0x1F"),
        (["12345678901234567890.12", "1"], "decimal(38,2)", Decimal("12345678901234567890.12")),
        (["1.5e-7", "NaN"], "double", 1.5e-7),
        (["0.30000000000000004", "1"], "double", 0.1 + 0.2),
        (["TRUE", "false"], "boolean", True),
        (["NA", "NA"], "string", "NA"),
        (["01/02/2026", "03/04/2026"], "string", "01/02/2026"),
        (["2026-03-04T02:00:00+05:45", "2026-03-04 2:00 PM"], "timestamp", datetime(2026, 3, 3, 20, 15)),
        (["2026-03-04 02:00:00.123456789"] * 2, "string", "2026-03-04 02:00:00.123456789"),
    ],
)
def test_a_proposed_type_loses_nothing(read, values, type, first):
    types, rows = read("a,b\n" + "".join(f"{value},x\n" for value in values))
    assert (types["a"], rows[0][0]) == (type, first)


@pytest.mark.parametrize(
    ("type", "value", "words"),
    [
        ("bigint", "007", "leading zeros"),
        ("bigint", "0x1F", "no bigint"),
        ("bigint", "1.5", "no bigint"),
        ("tinyint", "128", "no tinyint"),
        ("decimal(18,0)", str(2**128 + 5), "no decimal"),
        ("decimal(18,2)", "0." + "0" * 60 + "1", "no decimal"),
        ("decimal(4,2)", "1.005", "no decimal"),
        ("double", "9007199254740993", "digits would be lost"),
        ("double", "1e400", "digits would be lost"),
        ("double", "1e-400", "digits would be lost"),
        ("date", "2026-02-30", "no date"),
        ("date", "0000-01-01", "no date"),
        ("date", "01/02/2026", "date_order"),
        ("date", "2026-01-02 10:00", "time of day"),
        ("timestamp", "2026-01-02 10:00:00.0000001", "finer than"),
        ("boolean", "maybe", "no boolean"),
    ],
)
def test_a_value_that_would_change_fails_with_file_line_and_column(read, type, value, words):
    with pytest.raises(Problem, match=rf"^a\.csv, line 6: column “b” holds “{value[:20]}.*{words}"):
        read(f'Title\na,b\n"two\nlines",\n\nx,{value}\n', types={"a": "string", "b": type})


@pytest.mark.parametrize(("content", "line"), [("a,b\n1,5\n2,6\nTotal,11\n", 4), ("a,b\nkg,cm\n1,5\n2,6\n", 2)])
def test_a_row_of_totals_or_units_is_named_and_does_not_make_text_of_numbers(read, content, line):
    with pytest.raises(Problem, match=f"line {line}: column “a”"):
        read(content)


def test_a_number_that_may_be_read_two_ways_is_not_guessed(read):
    content, types = "a;b\nx;1.234\n", {"b": "decimal(9,3)"}
    with pytest.raises(Problem, match="decimal_mark"):
        read(content, types=types)
    assert [read(content, types=types, decimal_mark=mark)[1][0][1] for mark in ".,"] == [Decimal("1.234"), 1234]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("1,x", "column “c” is missing"),
        ("1,x,y,z", "more follows column “c”"),
        ('1,"x,y\n2,"z",z', "a quote is not closed"),
        ('1,"a "b" c",y', "a quote is not closed"),
        ('1,x,"y', "a quote is not closed"),
    ],
)
def test_a_malformed_row_fails_with_its_line(read, row, words):
    with pytest.raises(Problem, match=rf"^a\.csv, line 5: {words}"):
        read("a,b,c\n" + "0,x,y\n" * 3 + row)


def test_bad_rows_can_be_set_aside_and_show_no_masked_value(read):
    bad = []
    content, on_bad_row = "id,card\n1,12345678\nx,secret1\n3,secret2,4\n", lambda *what: bad.append(what)
    _, rows = read(content, types={"id": "int"}, mask={"card": "last4"}, on_bad_row=on_bad_row)
    assert rows == [(1, "****5678")]
    assert [reason[:13] for reason, _ in bad] == ["a.csv, line 3", "a.csv, line 4"] and "secret" not in str(bad)


def test_empty_text_and_null_stay_apart_and_a_lone_quote_is_text(read):
    assert read('a,b\nx,""\n5" disk,\n\\N,NULL\n', null_text="\\N")[1] == [("x", ""), ('5" disk', None), (None, "NULL")]


cells = st.none() | st.text(st.sampled_from('ab ,;"\n\r\t\\é\ufeff😀'), min_size=1, max_size=6)


@given(
    st.lists(st.tuples(cells, cells), max_size=40),
    st.sampled_from([16, 64, 4096]),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_any_text_comes_back_wherever_the_blocks_are_cut(tmp_path_factory, rows, block, line_end, has_lone_quotes):
    rows = [(f"{n}" + '"' * (has_lone_quotes and n % 3 == 1), *row) for n, row in enumerate(rows)]

    def cell(value):
        return "" if value is None else '"' + value.replace('"', '""') + '"'

    content = line_end.join(["n,a,b", *(",".join([n, cell(a), cell(b)]) for n, a, b in rows), ""])
    root, types = tmp_path_factory.mktemp("blocks"), dict.fromkeys("nab", "string")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stored, "BLOCK_BYTES", block)
        assert read_file(root, content, types=types)[1] == rows
        lines = len(io.StringIO(content, newline="").readlines())
        with pytest.raises(Problem, match=f"line {lines + 1}: column “b” is missing"):
            read_file(root, content + "x,y", types=types)


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        (
            lambda: gzip.compress(b"a,b\n" + (b"x," + b"y" * 4094 + b"\n") * 20_000),
            "a.csv.gz",
            "over 500 times its size",
        ),
        (lambda: 'a,b\n1,"' + "x\n" * (9 << 20), "a.csv", "line 2: the row is over 16 MB"),
        (lambda: ",".join(f"c{n}" for n in range(5000)), "a.csv", "5,000 columns"),
        (lambda: "a,A \n1,2\n", "a.csv", "two columns named"),
        (lambda: "PK", "a.xlsx", "Use CSV"),
        (lambda: "", "a.csv", "is empty"),
    ],
)
def test_what_is_past_a_limit_or_no_table_is_refused(read, content, name, words):
    with pytest.raises(Problem, match=words):
        read(content(), name)


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("ZIP = '01067' OR price < 0", [1, 2]),
        ("price >= 1234.500000000000000000000001 OR id IN (3, 4)", [3]),
        ("day BETWEEN '2026-01-01' AND DATE '2026-06-30' AND NOT id = 2", [1]),
        ("lower(name) NOT LIKE 'l%'", [2]),
        ("name IS NOT NULL AND id NOT IN (1) AND month(day) = 12", [2]),
        ("name != 'O\\'Brien'", [1, 2]),
    ],
)
def test_a_filter_works_as_in_sql(read, where, ids):
    assert [row[0] for row in read(CLEAN, where=where)[1]] == ids


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("zip = 1067", "in quotes"),
        ("md5(name) = 'x'", "cannot work out MD5"),
        ("nme = 'x'", "mean “name”"),
        ("id =", "not valid"),
    ],
)
def test_a_filter_that_cannot_work_says_why(read, where, words):
    with pytest.raises(Problem, match=words):
        read(CLEAN, where=where)


def test_a_bad_value_in_a_row_that_the_filter_drops_does_not_matter(read):
    assert read("kind,n\nrow,1\ntotal,many\n", types={"n": "int"}, where="kind = 'row'")[1] == [("row", 1)]
