"""The database is the record: messages may be lost or repeated, and workers may die."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from connections import broker
from hivehub import processes
from hivehub.home import home
from pipelines.engine import commands, dispatch, outcomes, scheduler, states
from pipelines.models import Attempt
from tests.support.hub import background, sql, start, step, unique, value, wait
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("hub")


def claim_and_die(queue):
    attempt = until(lambda: states.claim(queue, "doomed"))
    Attempt.objects.filter(id=attempt.id).update(heartbeat_at=timezone.now() - timedelta(hours=1))
    scheduler.reap()
    return attempt


def test_repeated_messages_run_a_step_once(mysql, table):
    mysql.fill(table, "n INT", [])
    run = start(sql(f"INSERT INTO {table} VALUES (1)"))
    for _ in range(8):
        dispatch.wake_worker("default")
    assert (wait(run).status, mysql(f"SELECT * FROM {table}")) == ("succeeded", [(1,)])


def test_of_many_workers_one_claims_a_step():
    start(value("1", queue=(queue := unique("q"))))
    with ThreadPoolExecutor(8) as threads:
        [attempt] = filter(None, threads.map(lambda worker: states.claim(queue, worker), "abcdefgh"))
    assert states.finish(attempt, outcomes.Succeeded())


def test_no_message_is_sent_before_its_row_is_committed():
    queue = unique("q")
    with transaction.atomic():
        run = start(value("1", queue=queue))
        assert broker.backlog(dispatch.broker_queue(queue)) == 0
    assert broker.backlog(dispatch.broker_queue(queue)) == 1
    commands.cancel(run, "tester")


def test_a_lost_message_is_sent_again(monkeypatch):
    monkeypatch.setattr(broker, "send", lambda *message: False)
    assert wait(start(value("1"))).status == "succeeded"


def test_runs_go_on_after_redis_is_killed():
    redis = processes.recall(home() / "processes/Redis")
    processes.stop([redis], grace_seconds=0)
    assert wait(start({"a": value("1"), "b": value("2", after="a")})).status == "succeeded"


def test_a_step_whose_workers_keep_dying_fails_in_the_end():
    run = start(value("1", queue=(queue := unique("q"))))
    attempts = [claim_and_die(queue) for _ in range(states.MOST_INTERRUPTIONS)]
    assert (wait(run).status, "stopped answering" in run.error) == ("failed", True)
    assert not states.finish(attempts[0], outcomes.Succeeded())
    assert step(run).status == "failed"


def test_an_interrupted_write_is_not_repeated_unasked():
    run = start(sql("INSERT INTO t VALUES (1)", queue=(queue := unique("q")), retries=3))
    claim_and_die(queue)
    assert wait(run).status == "needs_attention"
    commands.resolve(run, "tester")
    assert wait(run).status == "failed"


def test_the_tick_and_short_tasks_go_on_while_every_slot_is_busy(web, mysql, name, settings):
    hog = start(sql(f"SELECT SLEEP(600) AS {name}", for_each="range(9)", parallel=9))
    until(lambda: len(mysql.running(name)) == settings.WORKER_SLOTS)
    run = start(value("1", queue=(queue := unique("q"))))
    states.finish(states.claim(queue, "here"), outcomes.Paused("the tick", timezone.now()))
    until(lambda: step(run).status == "queued")
    until(lambda: b"shop" in web.get("/browse/mysql_default/databases/").content)
    for active in (run, hog):
        commands.cancel(active, "tester")
        wait(active)


def test_a_second_worker_serves_its_own_queue(tmp_path):
    run = start(value("1", queue=(queue := unique("q"))))
    with background("worker", "--queue", queue, "--slots", 1, log=tmp_path / "log"):
        assert wait(run).status == "succeeded"
