"""Steps and macros that work on a table's partitions."""

from datetime import date

import pytest

from tests.support.hub import step, value

DAYS = ["2026-02-01", "2026-03-02", "2026-03-04", "latest"]


@pytest.fixture
def dated(hive, table):
    hive(f"CREATE EXTERNAL TABLE {table} (n INT) PARTITIONED BY (ds STRING)")
    hive(f"ALTER TABLE {table} ADD " + " ".join(f"PARTITION (ds = '{day}')" for day in DAYS))
    return {"kind": "drop_partitions", "connection": "hiveserver2_default", "table": table}


def days(hive, table):
    return [name.removeprefix("ds=") for (name,) in hive(f"SHOW PARTITIONS {table}")]


def test_dropping_by_age_keeps_the_young_and_the_undated(hub, hive, table, dated):
    assert hub.value(dated | {"older_than": "2d"}, day=date(2026, 3, 4)) == 1
    assert days(hive, table) == DAYS[1:]


def test_dropping_by_filter_can_be_previewed(hub, hive, table, dated):
    drop = dated | {"filter": "ds LIKE '2026-03-%'"}
    assert step(hub.succeed(drop | {"dry_run": True})).result.rows == [("ds=2026-03-02",), ("ds=2026-03-04",)]
    assert days(hive, table) == DAYS
    hub.succeed(drop)
    assert days(hive, table) == ["2026-02-01", "latest"]


@pytest.mark.parametrize("filter", ["day = 'x'", "{{ '' if true }}", "ds > 2026-03-04", "\"day\" != 'x'"])
def test_a_filter_that_means_nothing_drops_nothing(hub, hive, table, dated, filter):
    hub.run(dated | {"filter": filter})
    assert days(hive, table) == DAYS


def test_macros_find_partitions(hub, table, dated):
    calls = [
        f"max_partition('{table}')",
        f"closest_ds_partition('{table}', '2026-03-01')",
        f"macros.closest_ds_partition('{table}', '2026-03-01', before=false)",
    ]
    assert hub.value(value(f"[{', '.join(calls)}]")) == ["latest", "2026-02-01", "2026-03-02"]


def test_statistics_of_a_partition_take_one_scan(hub, hive, web, table):
    hive(f"CREATE EXTERNAL TABLE {table} (n BIGINT, t STRING, b BOOLEAN, x BINARY) PARTITIONED BY (ds STRING)")
    rows = f"({2**63 - 1}, 'ab', TRUE, NULL, 'a'), (1, NULL, FALSE, NULL, 'a'), (5, 'c', TRUE, NULL, 'b')"
    hive(f"INSERT INTO {table} VALUES {rows}")
    stats = {"kind": "table_stats", "connection": "hiveserver2_default", "table": table, "partition": {"ds": "a"}}
    run = hub.succeed(stats | {"exclude": "X", "expressions": {"ones": "COUNT(IF(n = 1, 1, NULL))"}})
    found = {(column, statistic): value for column, statistic, value in step(run).result.rows}
    expected = {("*", "rows"): 2, ("*", "ones"): 1, ("n", "sum"): 2**63, ("t", "nulls"): 1, ("b", "true"): 1}
    assert expected.items() <= found.items() and ("x", "nulls") not in found
    assert step(run).attempt.chunks.filter(is_statement=True).count() == 1
    assert "ones" in web.get(f"/pipelines/{run.pipeline}/?tab=figures").text
