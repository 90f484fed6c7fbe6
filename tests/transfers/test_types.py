"""Every MySQL type arrives exactly, as Hive and Spark read it back."""

import hashlib
import struct
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.support.hub import connect, copy, log, step

AWKWARD_TEXT = ["a\nb", "a\rb", "a\x01b", "", "null", "\\N", "🍯 東京 é", "a\0b", " padded ", "${x} 100% 'q' \"d\" \\"]
NINES = "9" * 38
POINT = struct.pack("<BIdd", 1, 1, 1.5, -2.0)


def same(*values):
    return [(value, value) for value in values]


def float32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


# MySQL's type: Hive's type, then what is inserted beside what must be read back.
CASES = {
    "TINYINT": ("tinyint", same(-128, 127, 0)),
    "TINYINT(1)": ("tinyint", same(2, -1, 1)),
    "TINYINT UNSIGNED": ("smallint", same(0, 255)),
    "SMALLINT": ("smallint", same(-32768, 32767)),
    "SMALLINT UNSIGNED": ("int", same(65535)),
    "MEDIUMINT": ("int", same(-8388608, 8388607)),
    "MEDIUMINT UNSIGNED": ("int", same(16777215)),
    "INT": ("int", same(-(2**31), 2**31 - 1)),
    "INT UNSIGNED": ("bigint", same(2**32 - 1)),
    "INT(6) ZEROFILL": ("bigint", same(42)),
    "BIGINT": ("bigint", same(-(2**63), 2**63 - 1)),
    "BIGINT UNSIGNED": ("decimal(20,0)", same(2**64 - 1, 0)),
    "DECIMAL(5,2)": ("decimal(5,2)", same(*map(Decimal, ["-999.99", "999.99", "0.01", "-0.01", "0"]))),
    "DECIMAL(18,0)": ("decimal(18,0)", same(Decimal("9" * 18), Decimal("-" + "9" * 18))),
    "DECIMAL(19,4) UNSIGNED": ("decimal(19,4)", same(Decimal("999999999999999.9999"))),
    "DECIMAL(38,0)": ("decimal(38,0)", same(Decimal(NINES), Decimal(f"-{NINES}"))),
    "DECIMAL(30,30)": ("decimal(30,30)", same(Decimal("-0." + "9" * 30), Decimal("1e-30"))),
    "DECIMAL(65,30)": ("string", same("9" * 35 + "." + "9" * 30, "0." + "0" * 29 + "1")),
    "FLOAT": ("float", same(16777216.0, -3.4028234e38, 1.1754944e-38, 0.1, 1234567.0)),
    "DOUBLE": ("double", same(1.7976931348623157e308, 5e-324, 0.1 + 0.2, -1e-7)),
    "BIT(1)": ("boolean", [(1, True), (0, False)]),
    "BIT(9)": ("bigint", same(511, 0)),
    "BIT(63)": ("bigint", same(2**63 - 1)),
    "BIT(64)": ("decimal(20,0)", same(2**64 - 1)),
    "YEAR": ("smallint", same(1901, 2155, 0)),
    "DATE": ("date", same("0001-01-01", "1000-01-01", "1582-10-10", "1969-12-31", "2024-02-29", "9999-12-31")),
    "DATETIME(6)": (
        "timestamp",
        same(
            datetime(1, 1, 1),
            datetime(1000, 1, 1),
            datetime(1582, 10, 10, 12),
            datetime(1969, 12, 31, 23, 59, 59, 999999),
            datetime(2024, 3, 10, 2, 30),  # does not exist where Hive runs
            datetime(2024, 11, 3, 1, 30),  # happens twice there
            datetime(9999, 12, 31, 23, 59, 59, 999999),
        ),
    ),
    "TIMESTAMP(3) NULL": ("timestamp", same(datetime(1970, 1, 1, 8, 0, 1), datetime(2038, 1, 19, 11, 14, 7, 999000))),
    "TIME": ("string", same("-838:59:59", "838:59:59", "00:00:00")),
    "TIME(6)": ("string", same("-00:00:00.000001", "24:00:00.500000")),
    "CHAR(5)": ("string", same("a", "", "🍯🍯🍯🍯🍯")),
    "VARCHAR(40)": ("string", same(*AWKWARD_TEXT)),
    "VARCHAR(10) CHARSET latin1": ("string", same("café €")),
    "VARCHAR(10) COLLATE utf8mb4_bin": ("string", same("Ünï")),
    "MEDIUMTEXT": ("string", same("x" * 250, "x" * 251, "é" * 40_000)),
    "ENUM('a','b c')": ("string", same("b c")),
    "SET('a','b')": ("string", same("a,b", "")),
    "JSON": ("string", same('{"a": [1, "🍯", null]}', "null", "18446744073709551615")),
    "BINARY(3)": ("binary", [(b"a", b"a\0\0")]),
    "VARBINARY(300)": ("binary", same(bytes(range(256)), b"", b"\xfb")),
    "LONGBLOB": ("binary", same(b"\xff\xfe" * 40_000)),
    "GEOMETRY": ("binary", [(bytes(4) + POINT, POINT)]),
}
ROWS = max(len(values) for _, values in CASES.values()) + 1


def column_of(values, side):
    return [pair[side] for pair in values] + [None] * (ROWS - len(values))


@pytest.fixture(scope="module")
def every_type(mysql, database):
    table = f"{database}.every_type"
    columns = ", ".join(f"c{index} {type}" for index, type in enumerate(CASES))
    rows = zip(range(ROWS), *(column_of(values, 0) for _, values in CASES.values()), strict=True)
    mysql.fill(table, f"id INT PRIMARY KEY, {columns}", rows)
    return table


@pytest.fixture(scope="module", params=["with storage", "without storage", "through Spark"])
def arrived(request, hub, hive, sandbox, every_type):
    has_storage = request.param != "without storage"
    rows = request.getfixturevalue("spark_rows") if request.param == "through Spark" else hive.rows
    connection = "hiveserver2_default" if has_storage else connect(sandbox.addresses()["hiveserver2"])
    target = f"{every_type}_{has_storage:d}"
    hub.succeed(copy(every_type, {"connection": connection, "table": target}))
    return hive.columns(target), list(zip(*rows(target), strict=True))


@pytest.mark.parametrize("mysql_type", CASES)
def test_type_arrives_exactly(arrived, mysql_type):
    (types, columns), index = arrived, list(CASES).index(mysql_type)
    hive_type, values = CASES[mysql_type]
    found, expected = list(columns[index + 1]), column_of(values, 1)
    if hive_type == "float":
        found, expected = ([value and float32(value) for value in column] for column in (found, expected))
    assert (types[f"c{index}"], found) == (hive_type, expected)


def test_a_query_gives_what_its_table_gives(hub, hive, every_type, table):
    hub.succeed(
        {"whole": copy(every_type, table), "query": copy({"query": f"SELECT * FROM {every_type};"}, f"{table}_q")}
    )
    assert hive.columns(f"{table}_q") == hive.columns(table)
    assert hive.rows(f"{table}_q") == hive.rows(table)


def test_computed_columns_keep_their_values(hub, hive, table):
    query = "SELECT 1 n, 10 / 4 q, NULL nothing, SUM(total) s, MAX(placed_at) m, b'101' b FROM shop.orders"
    hub.succeed(copy({"query": query}, table))
    [(n, q, nothing, total, newest, bits)] = hive.rows(table)
    assert (n, q, nothing, newest.year, bits) == (1, Decimal("2.5"), None, 2025, b"\x05")
    assert total > 1_000_000


@pytest.mark.parametrize("has_storage", [True, False])
def test_a_value_of_20_megabytes_arrives(hub, mysql, hive, sandbox, table, has_storage):
    text = "".join(f"{n:09}é" * 1000 for n in range(2000))
    mysql.fill(table, "id INT PRIMARY KEY, body LONGTEXT", [(1, "before"), (2, text), (3, "after")])
    connection = "hiveserver2_default" if has_storage else connect(sandbox.addresses()["hiveserver2"])
    hub.succeed(copy(table, {"connection": connection, "table": table}))
    expected = [(n, hashlib.md5(body.encode()).hexdigest()) for n, body in enumerate(["before", text, "after"], 1)]
    assert sorted(hive(f"SELECT id, MD5(body) FROM {table}")) == expected


def test_zero_dates_become_null_and_are_counted(hub, mysql, hive, table):
    mysql(
        f"SET sql_mode = ''; CREATE TABLE {table} (id INT, d DATE, t DATETIME); INSERT INTO {table} VALUES "
        "(1, '0000-00-00', '0000-00-00'), (2, '0000-00-00', NULL), (3, '2024-01-02', NULL); SET sql_mode = DEFAULT"
    )
    notices = step(hub.succeed(copy(table))).attempt.notices
    assert hive.rows(table) == [(1, None, None), (2, None, None), (3, "2024-01-02", None)]
    assert [notice.split(" all-zero")[0] for notice in notices] == ["Column “d” holds 2", "Column “t” holds 1"]


@pytest.mark.parametrize("day", ["2024-00-10", "2024-05-00", "2023-02-30", "0000-01-01"])
def test_an_impossible_date_fails_by_key_and_can_be_copied_as_text(hub, mysql, hive, table, day):
    mysql(
        f"SET sql_mode = 'ALLOW_INVALID_DATES'; CREATE TABLE {table} (id INT PRIMARY KEY, d DATE); "
        f"INSERT INTO {table} VALUES (1, '2024-01-02'), (77, '{day}'); SET sql_mode = DEFAULT"
    )
    error = hub.fail(copy(table))
    assert all(part in error for part in ("“d”", day, "id = 77", "cast: {d: string}"))
    assert not hive.has(table)
    hub.succeed(copy(table, cast={"D": "string"}))
    assert hive.rows(table) == [(1, "2024-01-02"), (77, day)]


def test_timestamps_follow_the_connections_zone_and_datetimes_do_not(hub, mysql, hive, sandbox, table):
    moment = datetime(2024, 6, 1, 3)
    mysql.fill(table, "id INT, instant TIMESTAMP, wall DATETIME", [(1, moment, moment)])
    in_utc = connect(sandbox.addresses()["mysql"], time_zone="+00:00")
    hub.succeed(copy({"connection": in_utc, "table": table, "where": "DATE(instant) = '2024-05-31'"}, table))
    assert hive.rows(table) == [(1, datetime(2024, 5, 31, 19), moment)]


@pytest.mark.parametrize("rows", [[], [(None, None, None)]])
def test_types_come_from_the_source_not_from_its_values(hub, mysql, hive, table, rows):
    mysql.fill(table, "a INT, b DECIMAL(7,3), c DATETIME", rows)
    hub.succeed(copy(table))
    assert hive.columns(table) == {"a": "int", "b": "decimal(7,3)", "c": "timestamp"}
    assert hive.rows(table) == rows


def test_files_are_parquet_that_every_reader_takes(hub, hive, every_type, table):
    hub.succeed(copy(every_type, table))
    [file] = Path(hive.facts(table)["Location"].removeprefix("file:")).iterdir()
    footer = pq.read_metadata(file)
    assert footer.metadata == {
        b"writer.time.zone": b"UTC",
        b"writer.date.proleptic": b"true",
        b"writer.zone.conversion.legacy": b"false",
    }
    chunks = [footer.row_group(0).column(index) for index in range(footer.num_columns)]
    stored = {type: chunk.physical_type for type, chunk in zip(CASES, chunks[1:], strict=True)}
    assert {chunk.compression for chunk in chunks} == {"SNAPPY"}
    assert (stored["DATETIME(6)"], stored["DECIMAL(5,2)"]) == ("INT64", "FIXED_LEN_BYTE_ARRAY")


def test_odd_names_arrive_under_plain_ones(hub, mysql, hive, database, table):
    odd = f"{database}.`odd ``name``; 50%.x`"
    names = ["Order Id", "select", "a.b:c", "Größe", "数量", "价格", "back``tick", "100%", "?"]
    mysql(f"CREATE TABLE {odd} ({', '.join(f'`{name}` INT' for name in names)}, PRIMARY KEY (`Order Id`))")
    mysql(f"INSERT INTO {odd} VALUES (0, 1, 2, 3, 4, 5, 6, 7, 8)")
    run = hub.succeed(copy(odd, table, readers=2))
    columns = list(hive.columns(table))
    assert columns[:4] == ["order_id", "select", "a_b_c", "grosse"]
    assert hive.rows(table) == [tuple(range(9))]
    assert "2 readers" in log(run)
    hub.succeed(copy(odd, table))
    assert list(hive.columns(table)) == columns


def test_names_that_would_collide_are_refused_until_one_is_renamed(hub, mysql, hive, table):
    mysql.fill(table, "`a b` INT, A_b INT", [(1, 2)])
    assert "“a b” and “A_b” would both be “a_b”" in hub.fail(copy(table))
    hub.succeed(copy(table, rename={"a b": "first"}))
    assert hive(f"SELECT `first`, a_b FROM {table}") == [(1, 2)]
