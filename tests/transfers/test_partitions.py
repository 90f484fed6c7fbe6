"""Static and dynamic partitions, and keeping only the recent ones."""

from datetime import date, datetime

import pytest
from django.utils import timezone

from connections.connectors.errors import Problem
from hivehub.sandbox.sample_data import numbers
from pipelines.engine import backfills, sweep
from pipelines.models import Leftover
from tests.support.hub import connect, copy, log, save, start, step, wait

ROWS = "id INT PRIMARY KEY, k VARCHAR(300)"


def by(target, *keys, **more):
    return ({"table": target} if isinstance(target, str) else target) | {"partition_by": list(keys)} | more


def test_a_timestamp_is_filtered_and_partitioned_by_the_day_that_mysql_shows(hub, mysql, hive, table):
    mysql.fill(table, "id INT, at TIMESTAMP", [(1, "2025-03-01 01:30"), (2, "2025-02-28 23:59")])
    hub.succeed(copy({"table": table, "where": "at >= '2025-03-01'"}, by(table, "day(at)")))
    assert hive.rows(table) == [(1, datetime(2025, 3, 1, 1, 30), "2025-03-01")]


def test_each_unit_of_time(hub, mysql, hive, table):
    mysql.fill(table, "at DATETIME(6), n INT", [("1969-12-31 23:59:59.5", 7)])
    hub.succeed(copy(table, by(table, {"y": "year(at)"}, "m = MONTH(at)", "day(`at`) as d", "hour(at)", "N")))
    assert hive.partitions(table) == ["y=1969/m=1969-12/d=1969-12-31/at_hour=1969-12-31-23/n=7"]


def test_replacing_one_day_twice_leaves_the_other(hub, hive, route):
    for day, rows in (("1", 2), ("2", 3), ("2", 3)):
        source = {"table": "shop.products", "columns": "id", "where": f"id <= {rows}"}
        hub.succeed(copy(source, route | {"partition": {"day": day}}))
    assert sorted(day for _, day in hive.rows(route["table"])) == ["1", "1", "2", "2", "2"]


def test_a_column_named_as_the_partition_is_refused_with_a_rename(hub, mysql, hive, table):
    mysql.fill(table, "id INT, ds DATE", [(1, None)])
    transfer = copy(table, {"table": table, "partition": {"ds": "a"}})
    run = hub.run(transfer)
    assert "rename: {ds: source_ds}" in run.error and step(run).attempt.rows_read is None
    hub.succeed(transfer | {"rename": {"ds": "source_ds"}})


def test_replace_drops_absent_partitions_and_replace_partitions_keeps_them(hub, mysql, hive, table, route):
    mysql.fill(table, ROWS, [(1, "a"), (2, "b"), (3, "c")])
    hub.succeed(copy(table, by(route, "k")))
    mysql.fill(table, ROWS, [(4, "b"), (5, "d")])
    hub.succeed(copy(table, by(route, "k"), mode="replace_partitions"))
    assert hive.rows(table) == [(1, "a"), (3, "c"), (4, "b"), (5, "d")]
    hub.succeed(copy(table, by(route, "k")))
    assert hive.partitions(table) == ["k=b", "k=d"]
    mysql.fill(table, ROWS, [(6, "a"), (7, "b")])
    hub.succeed(copy(table, by(route, "k"), mode="append"))
    assert hive.rows(table) == [(4, "b"), (5, "d"), (6, "a"), (7, "b")]


def test_a_dropped_partition_of_an_external_table_leaves_no_rows_to_come_back(hub, mysql, hive, table):
    hive(f"CREATE EXTERNAL TABLE {table} (id INT) PARTITIONED BY (ds STRING, k STRING) STORED AS ORC")
    hive(f"INSERT INTO {table} VALUES (1, 'x', 'a'), (2, 'y', 'a')")
    mysql.fill(table, ROWS, [(3, "b")])
    hub.succeed(copy(table, by(table, "k", partition={"ds": "x"})))
    hive(f"MSCK REPAIR TABLE {table}")
    assert hive.rows(table) == [(2, "y", "a"), (3, "x", "b")]


@pytest.mark.parametrize("format", ["parquet", "orc"])
@pytest.mark.first_case
def test_odd_values_come_back_as_they_went_in(hub, mysql, hive, table, format):
    mysql.fill(
        table, ROWS, rows := list(enumerate(["a/b", "a b", "50%", "é", "..", "A b", "O'x", "a=b", " a", "null"]))
    )
    for mode in ("replace", "replace", "upsert"):
        hub.succeed(copy(table, by(table, "k", format=format), mode=mode))
    assert hive.rows(table) == rows


@pytest.mark.parametrize("value", [None, "", "t ", "日本", "x" * 257, "__HIVE_DEFAULT_PARTITION__"])
def test_a_value_that_hive_would_change_fails_by_name(hub, mysql, hive, table, value):
    mysql.fill(table, ROWS, [(1, "a"), (2, value)])
    error = hub.fail(copy(table, by(table, "k")))
    assert ("NULL" if value is None else f"“{value}”") in error and "id = 2" in error
    assert not hive.has(table)


def test_null_may_have_a_stand_in(hub, mysql, hive, table):
    mysql.fill(table, "id INT, at DATE", [(1, None)])
    hub.succeed(copy(table, by(table, "ds=day(at)", null_partition="none")))
    assert hive.rows(table) == [(1, None, "none")]


def test_typed_keys_of_an_existing_table(hub, mysql, hive, table):
    hive(f"CREATE EXTERNAL TABLE {table} (at DATE) PARTITIONED BY (ymd INT, d DATE, n BIGINT) STORED AS ORC")
    mysql.fill(table, "n INT, at DATE", [(-1, "2025-03-01")])
    for _ in range(2):
        hub.succeed(copy(table, by(table, "n", "d=day(at)", "ymd=day(at)")))
    assert hive.rows(table) == [("2025-03-01", 20250301, "2025-03-01", -1)]


@pytest.mark.parametrize("format", ["parquet", "text"])
@pytest.mark.matrix
def test_fifteen_hundred_partitions(hub, hive, table, format):
    transfer = copy(
        {"query": f"SELECT n AS id, n % 1500 AS k FROM shop.products p, {numbers(1500)} WHERE p.id < 3"},
        by(table, "k", format=format),
    )
    assert wait(start(transfer), 600).status == "succeeded"
    assert len(hive.partitions(table)) == 1500
    assert hive(f"SELECT id FROM {table} WHERE k = 1499") == [(1499,)] * 2


@pytest.mark.parametrize("has_metastore", [True, False])
@pytest.mark.first_case
def test_many_partitions_are_switched(hub, hive, sandbox, table, has_metastore):
    more = (
        {} if has_metastore else {"connection": connect(sandbox.addresses()["hiveserver2"], storage="storage_default")}
    )
    for version in (1, 2):
        run = hub.succeed(
            copy({"query": f"SELECT id, {version} AS v FROM shop.products WHERE id < 7"}, by(table, "id", **more))
        )
    assert ("at once" in log(run)) == has_metastore
    assert hive(f"SELECT SUM(v), COUNT(*) FROM {table}") == [(12, 6)]


@pytest.mark.parametrize("is_own", [True, False])
@pytest.mark.first_case
def test_keep_drops_old_snapshots_with_their_files(hub, hive, table, is_own):
    if not is_own:
        hive(f"CREATE EXTERNAL TABLE {table} (id INT) PARTITIONED BY (ds STRING) STORED AS ORC")
    target = {"table": table, "partition": {"ds": "{{ ds }}"}, "keep": "30d"}
    pipeline = save(copy({"table": "shop.products", "columns": "id"}, target))
    for day in (date(2026, 1, 1), date(2026, 1, 31)):
        hub.succeed(pipeline, day=day)
    oldest = hive.folder(table, "PARTITION (ds = '2026-01-01')")
    files = [file for file in oldest.iterdir() if file.stat().st_size > 200]
    hub.succeed(pipeline, day=date(2026, 2, 1))
    assert hive.partitions(table) == ["ds=2026-01-31", "ds=2026-02-01"]
    Leftover.objects.filter(uri__endswith=oldest.name).update(keep_until=timezone.now())
    sweep.sweep()
    assert files and not any(file.exists() and file.stat().st_size > 200 for file in files)


def test_keep_holds_a_month_until_all_of_it_is_old(hub, mysql, hive, table):
    mysql.fill(table, "at DATE", [("2025-12-31",), ("2026-01-01",), (None,)])
    hub.succeed(copy(table, by(table, "m=month(at)", keep="30d", null_partition="0000-00")), day=date(2026, 2, 20))
    assert hive.partitions(table) == ["m=0000-00", "m=2026-01"]


def test_a_backfill_asks_before_storing_todays_rows_under_past_dates(hub, hive, table):
    target, days = (
        {"table": table, "partition": {"ds": "{{ ds }}"}},
        (date(2026, 1, 1), date(2026, 1, 1), "all", 1, "tester"),
    )
    with pytest.raises(Problem, match="today's rows under past dates"):
        backfills.start(snapshot := save(copy("shop.products", target, queue="nobody")), *days)
    assert backfills.start(snapshot, *days, accepts_todays_rows=True).runs.count() == 1
    dated = {"table": "shop.orders", "where": "DATE(placed_at) = '{{ ds }}'"}
    assert backfills.start(save(copy(dated, target, queue="nobody")), *days).runs.count() == 1
