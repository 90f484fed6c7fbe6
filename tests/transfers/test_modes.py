"""Append, upsert and replace_partitions, by every route."""

from datetime import datetime
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from pipelines.engine import commands
from pipelines.transfer import carrying
from tests.support.hub import copy, counts, export, log, run_here, step, wait
from tests.transfers.conftest import ROUTES

PEOPLE = "id INT PRIMARY KEY, name VARCHAR(9), team VARCHAR(9)"


def test_append_adds_every_row_each_time(hub, mysql, hive, table, route):
    mysql.fill(table, PEOPLE, rows := [(1, "a\nb", "x"), (2, None, "")])
    for _ in range(2):
        assert counts(hub.succeed(copy(table, route, mode="append"))) == (2, 2, 2)
    assert hive.rows(table) == [rows[0], rows[0], rows[1], rows[1]]


@pytest.mark.parametrize("route", ROUTES, indirect=True)
def test_upsert_changes_and_adds_and_then_deletes(hub, mysql, hive, table, route):
    mysql.fill(table, PEOPLE, [(1, "a", "x"), (2, "b", "x"), (3, "c", "y")])
    hub.succeed(copy(table, route, mode="upsert"))
    mysql.fill(table, PEOPLE, [(2, None, "y"), (3, "c", "y"), (4, "d\n", "z")])
    run = hub.succeed(copy(table, route, mode="upsert"))
    assert ("MERGE" in log(run)) == ("transactional" in route)
    assert hive.rows(table) == [(1, "a", "x"), (2, None, "y"), (3, "c", "y"), (4, "d\n", "z")]
    hub.succeed(copy(table, route, mode="upsert", deletes=True))
    assert hive.rows(table) == mysql(f"SELECT * FROM {table}")


def test_an_upserted_row_moves_between_partitions(hub, mysql, hive, table, route):
    transfer = copy(table, route | {"partition_by": "team"}, mode="upsert")
    mysql.fill(table, PEOPLE, [(1, "a", "x"), (2, "b", "y"), (3, "c", "z")])
    hub.succeed(transfer)
    mysql.fill(table, PEOPLE, [(1, "A", "y"), (4, "d", "w")])
    hub.succeed(transfer)
    assert hive.rows(table) == [(1, "A", "y"), (2, "b", "y"), (3, "c", "z"), (4, "d", "w")]


def test_with_a_static_partition_an_upsert_touches_no_other(hub, mysql, hive, table, route):
    def into(day):
        return copy(table, route | {"partition": {"ds": day}}, mode="upsert", deletes=True)

    mysql.fill(table, "id INT PRIMARY KEY, n INT", [(1, 0), (2, 0)])
    hub.succeed({"a": into("a"), "b": into("b") | {"after": "a"}})
    mysql(f"DELETE FROM {table} WHERE id = 1; UPDATE {table} SET n = 1")
    hub.succeed(into("b"))
    assert sorted(hive.rows(table)) == [(1, 0, "a"), (2, 0, "a"), (2, 1, "b")]


@pytest.mark.matrix
def test_merge_moves_a_row_whose_bucket_changes(hub, mysql, hive, table):
    transfer = copy(table, {"table": table, "transactional": True, "clustered_by": "team", "buckets": 2}, mode="upsert")
    mysql.fill(table, PEOPLE, [(1, "a", "x"), (2, "b", None)])
    hub.succeed(transfer)
    mysql.fill(table, PEOPLE, rows := [(1, "a", "y"), (2, "B", None)])
    hub.succeed(transfer)
    assert hive.rows(table) == rows


def test_a_rewrite_keeps_what_the_source_lacks(hub, mysql, hive, table):
    hive(f"CREATE EXTERNAL TABLE {table} (id INT, tags ARRAY<STRING>, at TIMESTAMP, x BINARY, d DOUBLE) STORED AS ORC")
    hive(f"INSERT INTO {table} SELECT 1, ARRAY('a,b', '\\002'), '2024-03-10 02:30:00.123456789', UNHEX('00FF0A'), 0.1")
    before = hive(query := f"SELECT id, tags, CAST(at AS STRING), x, d FROM {table} WHERE id = 1")
    mysql.fill(table, "id INT PRIMARY KEY, d DOUBLE", [(2, 5e-324)])
    hub.succeed(copy(table, mode="upsert"))
    assert hive(query) == before
    assert hive.rows(table)[1] == (2, None, None, None, 5e-324)


def test_text_and_composite_keys_match_exactly(hub, mysql, hive, table):
    columns = "a VARBINARY(9), b VARCHAR(9) COLLATE utf8mb4_0900_bin, n INT, PRIMARY KEY (a, b)"
    mysql.fill(table, columns, old := [(b"1", ",1", 0), (b"1,", "1", 0), (b"k", "a", 0), (b"k\0", "A", 0)])
    hub.succeed(copy(table, mode="upsert"))
    mysql.fill(table, columns, new := [(b"1,", "1", 1), (b"k", "A", 1), (b"k", "a ", 1)])
    hub.succeed(copy(table, mode="upsert"))
    assert set(hive.rows(table)) == {*old, *new} - {old[1]}


def test_of_several_rows_with_one_key_the_newest_is_kept(hub, mysql, hive, table):
    mysql.fill(table, "seq INT PRIMARY KEY, id INT, v TEXT", [(1, 7, "old"), (5, 7, "new"), (2, 8, "only")])
    assert "Several rows have id = 7" in hub.fail(copy(table, mode="upsert", key="id"))
    transfer = hub.succeed(copy(table, mode="upsert", key="id", watermark="seq")).pipeline
    mysql(f"INSERT INTO {table} VALUES (3, 7, 'late, but older'), (4, 8, 'late')")
    hub.succeed(transfer)
    assert hive.rows(table) == [(4, 8, "late"), (5, 7, "new")]


def test_an_upsert_refuses_what_it_cannot_match(hub, mysql, hive, table):
    mysql.fill(table, "id INT, n INT", [(None, 1)])
    assert "Give “key”" in hub.fail(copy(table, mode="upsert"))
    assert "“id” holds NULL" in hub.fail(copy(table, mode="upsert", key="id"))
    properties = "'transactional' = 'true', 'transactional_properties' = 'insert_only'"
    hive(f"CREATE TABLE {table} (id INT) TBLPROPERTIES ({properties})")
    assert "insert-only" in hub.fail(copy(table, mode="upsert", key="id"))


def test_deletes_do_not_empty_a_table_unless_allowed(hub, mysql, hive, table):
    mysql.fill(table, "id INT PRIMARY KEY", [(1,)])
    for options in ({}, {"watermark": "id"}):
        hub.succeed(transfer := copy(table, mode="upsert", deletes=True, **options))
        mysql(f"DELETE FROM {table}")
        assert "allow_empty" in hub.fail(transfer)
        mysql(f"INSERT INTO {table} VALUES (1)")
    mysql(f"DELETE FROM {table}")
    hub.succeed(transfer | {"allow_empty": True})
    assert hive.rows(table) == []


def test_files_that_hive_wrote_are_never_rewritten(hub, mysql, hive, table):
    mysql.fill(table, "id INT PRIMARY KEY, at DATETIME", [(1, None)])
    hub.succeed(copy(table))
    hive(f"INSERT INTO {table} VALUES (2, '2024-01-01 00:00:00')")
    assert "files that HiveHub did not write" in hub.fail(copy(table, mode="upsert"))
    hub.succeed(copy(table, mode="append"))
    assert hive.rows(table) == [(1, None), (1, None), (2, datetime(2024, 1, 1))]


@pytest.mark.parametrize("is_own", [True, False])
def test_decimals_appended_to_a_wider_parquet_column(hub, mysql, hive, table, is_own):
    if is_own:
        mysql.fill(table, "x DECIMAL(12,4)", [])
        hub.succeed(copy(table))
    else:
        hive(f"CREATE EXTERNAL TABLE {table} (x DECIMAL(12,4)) STORED AS PARQUET")
    mysql.fill(table, "x DECIMAL(9,2)", [("81.25",), ("-0.07",)])
    hub.succeed(copy(table, mode="append"))
    assert hive(f"SELECT SUM(x) FROM {table}") == [(Decimal("81.18"),)]


def test_a_filter_with_or_is_split_over_readers(hub, mysql, hive, table):
    mysql.fill(table, "id INT PRIMARY KEY", [(n,) for n in range(1, 9)])
    hub.succeed(
        copy({"table": table, "where": "id % 4 = 0 OR id % 4 = 1"}, table, readers=4, mode="append", watermark="id")
    )
    assert hive.rows(table) == [(1,), (4,), (5,), (8,)]


def test_widening_leaves_no_narrow_file_and_follows_drift(hub, mysql, hive, table):
    mysql.fill(table, "id INT, gone INT, x DECIMAL(5,2)", [(1, 5, "-1.23")])
    for day in "ab":
        hub.succeed(copy(table, {"table": table, "partition": {"ds": day}}, mode="append"))
    mysql.fill(table, "fresh TEXT, id BIGINT, x DECIMAL(9,4)", [("f", 2**40, "0.0001")])
    hub.succeed(copy(table, {"table": table, "partition": {"ds": "b"}}, mode="append"))
    assert sorted(hive.rows(table)) == [
        (1, 5, Decimal("-1.23"), None, "a"),
        (1, 5, Decimal("-1.23"), None, "b"),
        (2**40, None, Decimal("0.0001"), "f", "b"),
    ]
    files = [file for day in "ab" for file in hive.folder(table, f"PARTITION (ds = '{day}')").iterdir()]
    assert {str(pq.read_schema(file).field("id").type) for file in files} == {"int64"}


def test_compaction_shares_large_files_and_merges_small_ones(hub, hive, table, monkeypatch):
    monkeypatch.setattr(carrying, "SMALL_FILE_BYTES", 50_000)
    monkeypatch.setattr(carrying, "MOST_SMALL_FILES", 3)
    hub.succeed(copy("shop.orders", table))
    [large] = hive.folder(table).iterdir()
    for _ in range(4):
        run = run_here(copy({"table": "shop.orders", "where": "id = 1"}, table, mode="append"))
    assert "SET LOCATION" in log(run)
    assert (hive.folder(table) / large.name).samefile(large)
    assert len(list(hive.folder(table).iterdir())) == 3
    assert (len(hive.rows(table)), hive.facts(table)["numRows"]) == (20_004, "20004")


def test_sql_after_runs_again_without_appending_again(hub, mysql, hive, table):
    mysql.fill(table, "id INT", [(1,)])
    run = hub.run(copy(table, {"table": table, "sql_after": f"DESCRIBE {table}_later"}, mode="append"))
    assert run.status == "failed"
    hive(f"CREATE VIEW {table}_later AS SELECT 1")
    commands.retry(run, "tester")
    assert (wait(run).status, step(run).attempt.rows_written, hive.rows(table)) == ("succeeded", 1, [(1,)])
    commands.retry(run, "tester")
    assert (wait(run).status, hive.rows(table)) == ("succeeded", [(1,), (1,)])


@pytest.mark.matrix
def test_spark_reads_a_widened_table(hub, mysql, spark_rows, table):
    for columns, row in {"id INT, x FLOAT": (1, 0.5), "id BIGINT, x DOUBLE": (2**40, 0.1)}.items():
        mysql.fill(table, columns, [row])
        hub.succeed(copy(table, mode="append"))
    assert spark_rows(table) == [(1, 0.5), (2**40, 0.1)]


@pytest.mark.matrix
def test_binary_values_survive_a_text_table(hub, mysql, hive, table):
    mysql.fill(table, "id INT PRIMARY KEY, x BLOB", rows := [(1, b"abcd"), (2, b""), (3, b"\0\xff\n"), (4, b"a")])
    for where in ("id < 4", "id = 4"):
        transfer = copy({"table": table, "where": where}, {"table": table, "format": "text"}, mode="upsert")
        hub.succeed(transfer | {"verify": "full"})
    hub.succeed(export({"query": f"SELECT * FROM {table} ORDER BY id"}, f"{table}_back"))
    assert hive.rows(table) == sorted(mysql(f"TABLE {table}_back")) == rows
