"""When links to PostgreSQL are cut, or a process freezes while it has the turn."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from django import db
from django.db import transaction

from accounts.models import AuditEvent, audit
from hivehub.postgresql import base
from pipelines.engine import states
from pipelines.engine.context import StepContext
from tests.support.hub import log, sql, start, step, unique, value, wait
from tests.support.waiting import until


@pytest.fixture
def outsider(hub):
    with closing(psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)) as connection:
        yield connection


def test_a_step_outlives_the_loss_of_every_connection(hub, outsider, mysql, name):
    mysql(f"DO GET_LOCK('{name}', 0)")
    run = start({"a": sql(f"SELECT GET_LOCK('{name}', 60)"), "b": value("1", after="a")})
    until(lambda: mysql.running(f"GET_LOCK('{name}'"))
    others = "datname = current_database() AND application_name = 'hivehub'"
    cut = outsider.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
    assert cut.rowcount >= 3
    mysql(f"DO RELEASE_LOCK('{name}')")
    assert (wait(run).status, step(run, "a").attempts.count()) == ("succeeded", 1)


def test_readers_logs_and_heartbeats_do_not_wait_for_the_turn(hub, outsider):
    run = start(value("1", queue=(queue := unique("q"))))
    context = StepContext(states.claim(queue, "here"))
    with context.recording(), outsider.transaction():
        outsider.execute("SELECT pg_advisory_xact_lock(%s)", [base.TURN])
        context.log("Still here.")
        until(lambda: "Still here." in log(run), 10)


def test_a_frozen_transaction_loses_its_turn_and_changes_nothing(hub, monkeypatch):
    monkeypatch.setattr(base, "LONGEST_SILENCE", "300ms")

    def write():
        with closing(db.connections["default"]):
            audit(actor, "went on", "")

    actor = unique("a")
    with pytest.raises(db.Error), transaction.atomic(), ThreadPoolExecutor() as threads:
        audit(actor, "froze", "")
        threads.submit(write).result(30)
    assert [event.action for event in AuditEvent.objects.filter(actor=actor)] == ["went on"]
