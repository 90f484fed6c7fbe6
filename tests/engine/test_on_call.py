"""Cancelling, retrying and marking."""

import pytest

from connections.connectors.errors import Problem
from pipelines import library, shared
from pipelines.engine import commands
from pipelines.models import Status
from tests.support.hub import sql, start, statuses, step, unique, value, wait
from tests.support.waiting import until

CHAIN = {"a": value("1"), "b": value("1 / 0", after="a"), "c": value("3", after="b")}


def attempts(run):
    return {step_run.name: step_run.attempts.count() for step_run in run.step_runs.filter(key="")}


def test_retry_uses_the_old_definition_unless_asked(hub):
    run = hub.run(CHAIN)
    corrected = CHAIN | {"b": value("2", after="a"), "d": value("steps.b.value", after="c")}
    library.save({"pipeline": run.pipeline.name, "steps": corrected}, "tester")
    commands.retry(run, "tester")
    assert wait(run).status == "failed"
    commands.retry(run, "tester", latest=True)
    assert (wait(run).status, step(run, "d").result.value) == ("succeeded", 2)
    assert attempts(run) == {"a": 1, "b": 3, "c": 1, "d": 1}


def test_rerun_from_a_step_takes_all_that_follow(hub):
    run = hub.succeed(CHAIN | {"b": value("2", after="a"), "aside": value("1")})
    commands.retry(run, "tester", from_step="b")
    assert attempts(wait(run)) == {"a": 1, "aside": 1, "b": 2, "c": 2}


def test_retry_redoes_only_the_items_that_failed(hub):
    shared.set_variable(variable := unique("v"), "2", False, "tester")
    run = hub.run(value(f"6 // (item - var.{variable} | int)", for_each=[1, 2, 3]))
    shared.set_variable(variable, "0", False, "tester")
    commands.retry(run, "tester")
    assert wait(run).status == "succeeded"
    assert [(item.attempts.count(), item.result.value) for item in step(run).items.all()] == [(1, -6), (2, 3), (1, 6)]


@pytest.mark.parametrize("status", [Status.SUCCEEDED, Status.SKIPPED])
def test_marking_a_failed_step_lets_the_run_go_on(hub, status):
    run = hub.run(CHAIN)
    commands.mark(step(run, "b"), status, "tester")
    assert wait(run).status == "succeeded"
    assert statuses(run) == {"a": "succeeded", "b": status, "c": status}


def test_marking_ends_a_wait(hub):
    never = {"kind": "wait_for_sql", "connection": "mysql_default", "sql": "SELECT 0"}
    run = start({"sensor": never, "next": value("1", after="sensor")})
    until(lambda: step(run, "sensor").waits_for == "time")
    commands.mark(step(run, "sensor"), Status.SUCCEEDED, "tester")
    assert wait(run).status == "succeeded"


def test_cancel_stops_running_and_waiting_steps_and_spares_the_worker(hub, mysql, name):
    run = start(
        {"slow": sql(f"SELECT SLEEP(600) AS {name}", for_each="range(9)", parallel=2), "next": value("1", after="slow")}
    )
    until(lambda: len(mysql.running(name)) == 2)
    commands.cancel(run, "tester")
    assert wait(run).status == "cancelled"
    assert set(run.step_runs.values_list("status", flat=True)) == {"cancelled"}
    until(lambda: not mysql.running(name))
    assert hub.value(value("1")) == 1


def test_an_ended_run_cannot_be_cancelled_nor_an_active_one_retried(hub):
    with pytest.raises(Problem, match="already ended"):
        commands.cancel(hub.succeed(value("1")), "tester")
    with pytest.raises(Problem, match="has not ended"):
        commands.retry(run := start(value("1", queue="nobody")), "tester")
    commands.cancel(run, "tester")
