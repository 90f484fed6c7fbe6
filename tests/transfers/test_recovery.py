"""A worker may die at any point. The table then holds the old rows or the new, whole."""

from datetime import timedelta
from pathlib import Path

import psutil
import pytest
from django.utils import timezone

from connections.connectors.errors import Problem
from connections.connectors.hive.session import Session
from pipelines.engine import commands, scheduler, sweep, worker
from pipelines.engine.targets import TransferRecord
from pipelines.models import Attempt, Leftover
from tests.support import fakes
from tests.support.hub import connect, copy, log, start, step, unique, wait
from tests.support.waiting import until

TARGETS = {
    "own": None,
    "orc": "EXTERNAL TABLE {} (id INT) STORED AS ORC",
    "acid": "TABLE {} (id INT) STORED AS ORC TBLPROPERTIES ('transactional' = 'true')",
}
OLD, NEW = [(1,)], [(2,), (3,)]
NEW_SOURCE = {"query": "SELECT id FROM shop.products WHERE id IN (2, 3)"}


class Killed(BaseException):
    """Nothing in a worker catches this, so its Attempt is left as a kill would leave it."""


@pytest.fixture
def target(request, hub, hive, table):
    if definition := TARGETS[getattr(request, "param", "own")]:
        hive(f"CREATE {definition.format(table)}")
    hub.succeed(copy({"query": "SELECT id FROM shop.products WHERE id = 1"}, table))
    return table


def die_in(monkeypatch, method, queue):
    def die(*arguments):
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(TransferRecord, method, die)
        worker.work(queue)


def give_up_on(run):
    Attempt.objects.filter(step_run__run=run).update(heartbeat_at=timezone.now() - timedelta(hours=1))
    scheduler.reap()


@pytest.mark.parametrize("target", TARGETS, indirect=True)
@pytest.mark.parametrize(("moment", "meanwhile"), [("will_publish", OLD), ("published", NEW)])
@pytest.mark.first_case
def test_a_kill_before_or_after_publishing(hive, target, monkeypatch, moment, meanwhile):
    run = start(copy(NEW_SOURCE, target, queue=(queue := unique("q"))))
    die_in(monkeypatch, moment, queue)
    assert hive.rows(target) == meanwhile
    give_up_on(run)
    until(lambda: worker.work(queue))
    assert (wait(run).status, step(run).attempt.rows_verified) == ("succeeded", 2)
    sweep.sweep()
    assert hive.rows(target) == NEW


@pytest.mark.parametrize("target", TARGETS, indirect=True)
@pytest.mark.first_case
def test_a_connection_cut_while_publishing(hub, hive, sandbox, target):
    cuts = []

    def on_request(data):
        if cuts == ["armed"]:
            cuts.append("cut")
            return False
        if not cuts and (b"SET LOCATION" in data or b"INSERT OVERWRITE" in data):
            cuts.append("armed")
        return True

    with fakes.relay(sandbox.port("hiveserver2"), on_request) as relay:
        connection = connect(f"hiveserver2://127.0.0.1:{relay.port}", storage="storage_default")
        run = hub.succeed(copy(NEW_SOURCE, {"connection": connection, "table": target}))
    assert "stopped while publishing" in log(run)
    assert hive.rows(target) == NEW


def test_a_publish_in_doubt_blocks_the_table_until_a_person_acts(hub, hive, sandbox, target):
    is_broken = [True]
    with fakes.relay(sandbox.port("hiveserver2"), lambda data: not (is_broken and b"SET LOCATION" in data)) as relay:
        connection = connect(f"hiveserver2://127.0.0.1:{relay.port}", storage="storage_default")
        run = hub.run(copy(NEW_SOURCE, {"connection": connection, "table": target}))
        assert run.status == "needs_attention"
        assert f"{run} left {target} in doubt" in hub.fail(copy(NEW_SOURCE, target))
        assert hive.rows(target) == OLD
        is_broken.clear()
        commands.retry(run, "tester")
        assert wait(run).status == "succeeded"
    assert hive.rows(target) == NEW


def test_resolving_leaves_the_table_and_frees_it(hub, hive, sandbox, target):
    with fakes.relay(sandbox.port("hiveserver2"), lambda data: b"SET LOCATION" not in data) as relay:
        connection = connect(f"hiveserver2://127.0.0.1:{relay.port}", storage="storage_default")
        run = hub.run(copy(NEW_SOURCE, {"connection": connection, "table": target}))
    commands.resolve(run, "tester")
    assert (wait(run).status, hive.rows(target)) == ("failed", OLD)
    hub.succeed(copy({"query": "SELECT id FROM shop.products WHERE id = 9"}, target))
    assert hive.rows(target) == [(9,)]


def test_a_worker_that_wakes_after_it_was_given_up_publishes_nothing(hive, target, monkeypatch):
    run = start(copy(NEW_SOURCE, target, queue=(queue := unique("q"))))
    monkeypatch.setattr(TransferRecord, "phase", lambda record, name: name == "publishing" and give_up_on(run))
    worker.work(queue)
    assert hive.rows(target) == OLD
    assert [attempt.status for attempt in step(run).attempts.all()] == ["failed"]
    commands.cancel(run, "tester")


def test_cancel_is_refused_once_publishing_has_begun(hive, target, monkeypatch):
    run, execute, refusals = start(copy(NEW_SOURCE, target, queue=(queue := unique("q")))), Session.execute, []

    def cancel_then_execute(session, sql, *more):
        if "SET LOCATION" in sql:
            with pytest.raises(Problem) as refusal:
                commands.cancel(run, "tester")
            refusals.append(refusal)
        return execute(session, sql, *more)

    monkeypatch.setattr(Session, "execute", cancel_then_execute)
    worker.work(queue)
    assert "is publishing" in str(refusals[0].value)
    assert (wait(run).status, hive.rows(target)) == ("succeeded", NEW)


@pytest.mark.matrix
def test_a_killed_process_is_noticed_and_its_files_are_swept(hive, mysql, target):
    mysql.fill(gate := f"{target}_gate", "seconds INT", [(600,)])
    run = start(copy({"query": f"{NEW_SOURCE['query']} AND NOT SLEEP((SELECT seconds FROM {gate}))"}, target))
    [query] = until(lambda: mysql("SELECT ID FROM information_schema.PROCESSLIST WHERE STATE = 'User sleep'"))
    attempt = step(run).attempt
    folder = Path(Leftover.objects.get(attempt=attempt).uri.removeprefix("file://"))
    (folder / "part-00000.parquet").write_bytes(b"PAR1 and no footer")
    psutil.Process(int(attempt.worker.rpartition(":")[2])).kill()
    mysql(f"KILL {query[0]}; UPDATE {gate} SET seconds = 0")
    assert hive.rows(target) == OLD
    assert (wait(run).status, hive.rows(target)) == ("succeeded", NEW)
    attempt.refresh_from_db()
    assert "stopped answering" in attempt.error
    sweep.sweep()
    until(lambda: not folder.exists())
