"""Old records go, and nothing that depended on them notices."""

from datetime import UTC, date, datetime, timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db.models import F
from django.utils import timezone

from accounts.models import AuditEvent
from pipelines.engine import backfills, chores, commands, firing, retention
from pipelines.models import Alert, ConsoleQuery, Leftover, LogChunk, Run, StepRun
from tests.support.hub import copy, log, save, sql, step, value, wait
from tests.support.waiting import until

FIRST, THIRD, FOURTH = date(2024, 1, 1), date(2024, 1, 3), date(2024, 1, 4)
FAILS_ON_THE_SECOND = {"first": value("1"), "last": value("1 / (ds != '2024-01-02')", after=["first"])}


@pytest.fixture(autouse=True)
def no_pauses(hub, monkeypatch):
    monkeypatch.setattr(retention, "LONGEST_PAUSE_SECONDS", 0)


def prune(pipeline, days=1000):
    """Returns the Runs that are left when all are that much older."""
    earlier = timedelta(days=days)
    pipeline.runs.update(created_at=F("created_at") - earlier, ended_at=F("ended_at") - earlier)
    retention.prune()
    return list(pipeline.runs.order_by("id"))


def backfilled(pipeline, first, last):
    return [wait(run) for run in backfills.start(pipeline, first, last, "missing", 1, "tester").runs.order_by("id")]


def test_logs_go_first_then_runs_but_never_the_last_or_the_last_success(hub, settings):
    pipeline = save(sql("SELECT {{ params.what }}"), params={"what": "1"})
    runs = [wait(commands.start(pipeline, "tester", {"what": what})) for what in ("1", "2", "no", "no")]
    assert prune(pipeline, 89) == runs and all(map(log, runs))
    assert prune(pipeline, 2) == runs and [bool(log(run)) for run in runs] == [False, True, False, True]
    settings.KEEP_RUNS_DAYS = 0
    assert prune(pipeline) == runs
    settings.KEEP_RUNS_DAYS = 400
    assert prune(pipeline) == [runs[1], runs[3]]


def test_backfills_and_sensors_still_know_the_days_whose_runs_are_gone(hub):
    pipeline = save(FAILS_ON_THE_SECOND)
    runs = backfilled(pipeline, FIRST, THIRD)
    assert prune(pipeline) == runs[2:]
    for redo, wanted in {"missing": [False, False, False, True], "failed": [False, True, False, True]}.items():
        assert [slot.will_run for slot in backfills.preview(pipeline, FIRST, FOURTH, redo)] == wanted
    sensor = {"kind": "wait_for_pipeline", "pipeline": pipeline.name, "timeout": "1s"}
    assert hub.value(sensor | {"date": "2024-01-01"}) == runs[0].id
    assert hub.value(sensor | {"date": "2024-01-02", "step": "first"}) == runs[1].id
    assert "is failed" in hub.fail(sensor | {"date": "2024-01-02", "step": "last"})


def test_a_removed_failure_still_holds_what_depends_on_it(hub):
    pipeline = save(FAILS_ON_THE_SECOND, depends_on_past=True)
    failed = backfilled(pipeline, FIRST, date(2024, 1, 2))[1]
    latest = hub.succeed(pipeline)
    assert prune(pipeline) == [latest]
    held = backfills.start(pipeline, THIRD, THIRD, "missing", 1, "tester").runs.get()
    assert held.held_for.startswith(f"{failed} to succeed")
    commands.cancel(held, "tester")


def test_a_schedule_does_not_catch_up_twice(hub):
    days = {"schedule": "@yearly", "catchup": True, "start_date": f"{timezone.now().year - 2}-01-01"}
    pipeline = save(value("1"), **days)
    until(lambda: pipeline.runs.filter(status="succeeded").count() == 2)
    hub.succeed(pipeline)
    assert [run.trigger for run in prune(pipeline)] == ["schedule", "manual"]
    firing.plan_next(pipeline)
    assert pipeline.next_run_at == datetime(timezone.now().year + 1, 1, 1, tzinfo=UTC)


def test_undo_and_watermarks_outlast_retention(hub, hive, mysql, table):
    mysql.fill(table, "id INT PRIMARY KEY", [(1,)])
    appending = copy(table, f"{table}_log", mode="append", watermark="id")
    pipeline = save({"step": copy(table, when="params.copies"), "more": appending}, params={"copies": True})
    hub.succeed(pipeline)
    mysql(f"INSERT INTO {table} VALUES (2)")
    replace, latest = hub.succeed(pipeline), wait(commands.start(pipeline, "tester", {"copies": False}))
    Leftover.objects.filter(attempt__step_run__run__pipeline=pipeline).update(attempt=None)
    assert prune(pipeline) == [replace, latest]
    commands.undo(step(replace), "tester")
    assert (wait(replace).status, hive.rows(table)) == ("succeeded", [(1,)])
    wait(commands.start(pipeline, "tester", {"copies": False}))
    assert hive.rows(f"{table}_log") == [(1,), (2,)]


def test_what_still_waits_for_someone_is_kept(hub):
    pipeline = save(value("1"))
    gone, in_doubt, unsent, told, latest = (hub.succeed(pipeline) for _ in range(5))
    Run.objects.filter(id=in_doubt.id).update(status="needs_attention")
    Alert.objects.create(run=gone, event="failure", is_open=True)
    Alert.objects.create(run=unsent, event="late", is_open=False, send_at=timezone.now() + timedelta(days=1))
    Alert.objects.create(run=told, event="failure", is_open=True)
    assert prune(pipeline) == [in_doubt, unsent, told, latest]
    pipeline.delete()


def test_a_huge_run_goes_in_small_pieces_over_several_turns(hub):
    huge = hub.succeed(value("1"))
    latest, parent = hub.succeed(huge.pipeline), step(huge)
    items = {"run": huge, "name": "step", "parent": parent, "status": "succeeded"}
    StepRun.objects.bulk_create(StepRun(key=str(n), **items) for n in range(1000))
    LogChunk.objects.bulk_create(LogChunk(attempt=parent.attempt, run=huge, text="line") for _ in range(1000))
    long_ago = timezone.now() - timedelta(days=1000)
    huge.pipeline.runs.update(created_at=long_ago, ended_at=long_ago)
    turns = []
    while Run.objects.filter(id=huge.id).exists():
        turns.append(retention.prune(0, chores.named(chores.RETENTION).position))
    assert len(turns) > 10 and list(huge.pipeline.runs.all()) == [latest]


def test_other_records_go_too(admin, settings):
    long_ago = timezone.now() - timedelta(days=1000)
    query = ConsoleQuery.objects.filter(id=ConsoleQuery.objects.create(user=admin, sql="SELECT 1").id)
    event = AuditEvent.objects.filter(id=AuditEvent.objects.create(actor="tester").id)
    query.update(created_at=long_ago), event.update(at=long_ago)
    Session.objects.create(session_key="expired", expire_date=long_ago)
    retention.prune()
    assert not query.exists() and not Session.objects.filter(session_key="expired").exists() and event.exists()
    settings.KEEP_AUDIT_DAYS = 730
    retention.prune()
    assert not event.exists()
