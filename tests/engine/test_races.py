"""Many processes change the same state at the same moment. Each thread here has a database connection of its own."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from random import Random

import pytest
from django import db
from django.utils import timezone

from connections.connectors.base import Connector
from connections.connectors.errors import Problem
from connections.models import connector_named
from pipelines import library, shared
from pipelines.engine import commands, firing, outcomes, states
from pipelines.engine.context import StepContext
from pipelines.engine.seats import Seats
from pipelines.engine.targets import TransferRecord
from pipelines.models import ACTIVE, Alert, Pipeline, Run, StepRun
from pipelines.steps.base import NotYet
from tests.support.hub import connect, save, start, unique, value

pytestmark = pytest.mark.usefixtures("hub")
MANY = 8


def at_once(work, arguments):
    arguments = list(arguments)
    gate = threading.Barrier(len(arguments))

    def when_all_are_ready(argument):
        try:
            db.connection.ensure_connection()
            gate.wait()
            return work(argument)
        finally:
            db.connection.close()

    with ThreadPoolExecutor(len(arguments)) as threads:
        return list(threads.map(when_all_are_ready, arguments))


def succeed(attempt):
    return states.finish(attempt, outcomes.Succeeded())


@pytest.fixture
def queue():
    """No worker serves it."""
    return unique("q")


@pytest.fixture
def running(queue):
    """Gives an Attempt in each of many Pipelines."""
    attempts = []

    def claim(**settings):
        for _ in range(MANY):
            start(value("1", queue=queue), **settings)
            attempts.append(states.claim(queue, "here"))
        return attempts

    yield claim
    list(map(succeed, attempts))


def test_each_step_is_claimed_once_and_the_last_to_end_ends_the_run(queue):
    run = start({f"s{n}": value("1", queue=queue) for n in range(MANY)})
    attempts = at_once(lambda _: states.claim(queue, "here"), range(MANY))
    assert len({attempt.step_run_id for attempt in attempts}) == MANY
    assert at_once(succeed, attempts) == [True] * MANY
    assert Run.objects.get(id=run.id).status == "succeeded"


def test_of_runs_started_together_one_is_let_in(queue):
    pipeline = save(value("1", queue=queue))
    runs = at_once(lambda _: commands.start(pipeline, "tester"), range(MANY))
    assert pipeline.runs.filter(held_for="").count() == 1
    at_once(lambda run: commands.cancel(run, "tester"), runs)
    assert set(pipeline.runs.values_list("status", flat=True)) == {"cancelled"}


def test_pools_hold_and_nothing_is_stranded_while_pipelines_finish_and_cancel(queue):
    pools = [unique("pool"), unique("pool")]
    for pool in pools:
        shared.set_pool(pool, 2, "tester")
    # Half take the pools in the other order, which is how a deadlock begins.
    runs = [
        start({f"s{n}": value("1", queue=queue, pool=pools[(n + first) % 2]) for n in range(6)})
        for first in range(MANY)
    ]
    own = StepRun.objects.filter(run__in=runs)

    def act(seed):
        chance, doomed = Random(seed), runs[seed] if seed % 2 else None
        while attempt := states.claim(queue, "here"):
            assert own.filter(pool=attempt.step_run.pool, status__in=["queued", "running"]).count() <= 2
            if doomed and chance.random() < 0.5:
                with suppress(Problem):
                    commands.cancel(doomed, "tester")
            assert succeed(attempt)

    at_once(act, range(MANY))
    assert not own.filter(status__in=ACTIVE)
    assert not Run.objects.filter(id__in=[run.id for run in runs], status__in=ACTIVE)
    assert not own.filter(status="cancelled").exclude(attempt=None)


def test_one_transfer_gets_a_table(running):
    identity = unique("file:/warehouse raw.t")

    def takes_it(attempt):
        record = TransferRecord(StepContext(attempt), request=None)
        record.find_target(identity)
        with suppress(NotYet):
            return record.lock() is None

    assert at_once(takes_it, running()).count(True) == 1


def test_a_connection_gives_out_no_more_seats_than_it_has(running, sandbox):
    connector = connector_named(connect(sandbox.addresses()["mysql"], max_connections=3), Connector)

    def seats(attempt):
        with suppress(NotYet):
            return Seats(attempt).take(connector, 2)

    assert sorted(filter(None, at_once(seats, running()))) == [1, 2]


def test_pipelines_that_fail_together_on_one_connection_raise_one_alert(running):
    attempts = running(alerts={"email": (address := f"{unique('a')}@example.com")})
    failure = outcomes.Failed("Down.", dead_connection=unique("dead"))
    at_once(lambda attempt: states.finish(attempt, failure), attempts)
    assert Alert.objects.filter(recipient=address).count() == 1


def test_schedulers_fire_a_tick_once(queue):
    pipeline = save(value("1", queue=queue), schedule="@yearly")
    Pipeline.objects.filter(id=pipeline.id).update(next_run_at=timezone.now() - timedelta(days=400))
    at_once(lambda _: firing.fire_due(), range(MANY))
    commands.cancel(pipeline.runs.get(), "tester")


def test_saves_of_one_pipeline_each_get_a_version():
    name = unique("p")
    saved = at_once(lambda n: library.save({"pipeline": name, "steps": {"a": value(str(n))}}, "tester"), range(MANY))
    assert sorted(outcome for _, outcome in saved) == ["created"] + ["updated"] * (MANY - 1)
    assert Pipeline.objects.named(name).version.number == MANY


def test_a_lone_update_through_a_join_is_won_by_one():
    """As the sweep takes a folder, and the scheduler a late Run."""
    run = start(value("1", queue="nobody"))
    for _ in range(5):
        Run.objects.filter(id=run.id).update(is_late=False)
        due = Run.objects.filter(pipeline__name=run.pipeline.name, is_late=False)
        assert sum(at_once(lambda _, due=due: due.update(is_late=True), range(MANY))) == 1
    commands.cancel(run, "tester")
