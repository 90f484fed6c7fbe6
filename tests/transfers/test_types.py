"""Every MySQL type arrives exactly, as Hive and Spark read it back."""

import hashlib
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.support.every_type import CASES, column_of, comparable, fill
from tests.support.hub import connect, copy, log, step


@pytest.fixture(scope="module")
def every_type(mysql, database):
    return fill(mysql, f"{database}.every_type")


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
    found, expected = (comparable(hive_type, column) for column in (columns[index + 1], column_of(values, 1)))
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
@pytest.mark.first_case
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
@pytest.mark.first_case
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
