"""Sensors, and Pipelines that run others."""

from datetime import date

import pytest

from pipelines.engine import commands
from pipelines.models import Run
from tests.support.hub import log, save, start, step, value, wait
from tests.support.waiting import until


def is_waiting(run):
    return step(run).waits_for == "time"


@pytest.mark.parametrize("connection", ["metastore_default", "hiveserver2_default", "mysql_default"])
def test_waiting_for_partitions_by_name_and_by_filter(hub, hive, table, connection):
    sensor = {"kind": "wait_for_partition", "connection": connection, "interval": "0.2s"}
    names = [f"{table}/ds={{{{ ds }}}}/hour=9", f"{table}/ds={{{{ ds }}}}/hour=10"]
    by_name = start(sensor | {"partitions": names}, day=date(2026, 3, 4))
    by_filter = start(sensor | {"table": table, "filter": "ds = '{{ ds }}' AND hour > 9"}, day=date(2026, 3, 4))
    until(lambda: is_waiting(by_name))
    hive(f"CREATE EXTERNAL TABLE {table} (n INT) PARTITIONED BY (ds STRING, hour INT)")
    hive(f"ALTER TABLE {table} ADD PARTITION (ds = '2026-03-04', hour = 9)")
    until(lambda: "hour=10" in step(by_name).note and "a partition of" in step(by_filter).note)
    hive(f"ALTER TABLE {table} ADD PARTITION (ds = '2026-03-04', hour = 10)")
    assert len(step(wait(by_name)).result.rows) == 2
    assert step(wait(by_filter)).result.value == "ds=2026-03-04/hour=10"


def test_waiting_for_a_query_holds_no_worker(hub, mysql, table, settings):
    mysql.fill(table, "n INT", [])
    sensor = {"kind": "wait_for_sql", "connection": "mysql_default", "sql": f"SELECT n FROM {table}", "interval": "1s"}
    runs = [start(sensor) for _ in range(settings.WORKER_SLOTS + 1)]
    until(lambda: all(map(is_waiting, runs)))
    hub.succeed(value("1"))
    mysql(f"INSERT INTO {table} VALUES (7)")
    assert [step(wait(run)).result.value for run in runs] == [7] * len(runs)


def test_a_sensor_times_out_with_a_short_log(hub):
    sensor = {"kind": "wait_for_sql", "connection": "mysql_default", "sql": "SELECT 0"}
    run = hub.run(sensor | {"interval": "0.2s", "timeout": "2s"})
    assert "timed out after 2 s of waiting" in run.error
    assert log(run).count("SELECT 0") <= 3


def test_waiting_for_another_pipelines_day(hub):
    other = save(value("1"))
    run = start({"kind": "wait_for_pipeline", "pipeline": other.name, "interval": "0.2s"}, day=date(2026, 3, 4))
    hub.succeed(other, day=date(2026, 3, 3))
    until(lambda: is_waiting(run))
    awaited = hub.succeed(other, day=date(2026, 3, 4))
    assert step(wait(run)).result.value == awaited.id


def test_running_another_pipeline_passes_parameters_and_the_day(hub):
    other = save(value("[params.n + 1, ds]"), params={"n": 0})
    call = {"kind": "run_pipeline", "pipeline": other.name, "params": {"n": "{{ item }}"}, "for_each": [1, 2]}
    hub.succeed(call, day=date(2026, 3, 4))
    assert sorted(step(run).result.value for run in other.runs.all()) == [[2, "2026-03-04"], [3, "2026-03-04"]]


def test_its_failure_fails_the_caller(hub):
    assert "division by zero" in hub.fail({"kind": "run_pipeline", "pipeline": save(value("1 / 0")).name})


def test_cancelling_the_caller_cancels_it(hub):
    other = save(value("1", queue="nobody"))
    run = start({"kind": "run_pipeline", "pipeline": other.name})
    until(lambda: is_waiting(run))
    commands.cancel(run, "tester")
    assert wait(Run.objects.get(pipeline=other)).status == "cancelled"
