"""Workers and web servers with homes of their own."""

from datetime import timedelta

import pytest
import urllib3
from django.urls import reverse
from django.utils import timezone

from hivehub import home, processes
from pipelines.engine import worker
from pipelines.models import Attempt
from tests.support.hub import cli, copy, counts, is_healthy, log, sql, start, step, unique, value, wait
from tests.support.waiting import until

ROWS = [(n,) for n in range(50)]


def attempts_on(machine, run, status):
    pids = {str(child.pid) for child in machine.children(recursive=True)}
    found = Attempt.objects.filter(step_run__run=run, status=status)
    return [attempt for attempt in found if attempt.worker.rpartition(":")[2] in pids]


class HeldDatabase:
    """A whole-database transfer whose tables are each locked in MySQL, until the test lets them go."""

    def __init__(self, mysql, hive, name, tables):
        self.hive, self.name, self.tables, self.queue = hive, name, tables, unique("q")
        for table in tables:
            mysql(f"CREATE TABLE {name}.{table} (id INT PRIMARY KEY)")
            mysql(f"INSERT INTO {name}.{table} VALUES {', '.join(f'({n})' for (n,) in ROWS)}")
        # An append would show any row that was copied twice.
        options = {"mode": "append", "watermark": "id", "queue": self.queue}
        self.run = start(copy({"tables": f"{name}.*"}, f"{hive.database}.{name}_{{table}}", **options))
        assert worker.work(self.queue)
        self.locks = {f"{name}.{table}": mysql.another() for table in tables}
        for table, lock in self.locks.items():
            lock.query(f"LOCK TABLES {table} WRITE")

    def let_go(self, *tables):
        for table in tables or list(self.locks):
            self.locks.pop(table).close()

    def check_that_all_arrived(self):
        assert wait(self.run).status == "succeeded", log(self.run)
        assert [self.hive.rows(f"{self.name}_{table}") for table in self.tables] == [ROWS] * len(self.tables)
        assert counts(self.run) == (len(ROWS) * len(self.tables),) * 3
        assert not self.run.step_runs.filter(failures__gt=0)


@pytest.fixture
def held(hub, mysql, hive, name):
    mysql(f"CREATE DATABASE {name}")
    database = HeldDatabase(mysql, hive, name, "abcde")
    yield database
    database.let_go()
    mysql(f"DROP DATABASE {name}")


def test_two_workers_share_a_database_one_is_killed_and_any_web_server_has_the_logs(held, machine, web):
    run, url = held.run, f"http://127.0.0.1:{(port := processes.free_port())}"
    doomed, survivor = (machine("worker", "--queue", held.queue, "--slots", 1) for _ in range(2))
    machine("web", "--port", port)
    for one in (doomed, survivor):
        [attempt] = until(lambda one=one: attempts_on(one, run, "running"))
        held.let_go(attempt.step_run.key)
        until(lambda one=one: attempts_on(one, run, "succeeded"))
    [finished], [cut_short] = attempts_on(doomed, run, "succeeded"), until(lambda: attempts_on(doomed, run, "running"))
    for process in [doomed, *doomed.children(recursive=True)]:
        process.kill()
    # Spares the test the half minute for which a silent worker is waited.
    Attempt.objects.filter(id=cut_short.id).update(heartbeat_at=timezone.now() - timedelta(hours=1))
    held.let_go()
    held.check_that_all_arrived()
    assert len(attempts_on(survivor, run, "succeeded")) == 4
    assert "stopped answering" in Attempt.objects.get(id=cut_short.id).error
    until(lambda: is_healthy(url))
    cookies = {"Cookie": web.cookies.output(attrs=[], header="", sep=";").strip()}
    page = urllib3.request(
        "GET", url + reverse("run-log-file", args=[run.id]), headers=cookies, redirect=False
    ).data.decode()
    assert f"Copying {finished.step_run.key} to" in page
    assert page.count("Published 50 row(s)") == 5


def test_a_stopped_worker_hands_back_a_transfer_and_spends_no_retry(held, machine):
    leaver = machine("worker", "--queue", held.queue, "--slots", 2, HIVEHUB_HAND_BACK_SECONDS="0")
    machine("worker", "--queue", held.queue, "--slots", 1)
    until(lambda: len(attempts_on(leaver, held.run, "running")) == 2)
    family = leaver.children(recursive=True)
    leaver.terminate()
    assert leaver.wait(60) == 0
    assert not list(filter(processes.is_alive, family))
    assert log(held.run).count("was asked to stop, and handed this back") == 2
    held.let_go()
    held.check_that_all_arrived()
    assert not held.run.step_runs.filter(interruptions__gt=0)


def test_a_stopped_worker_lets_a_write_finish_and_takes_nothing_new(machine, mysql, table, name):
    mysql.fill(table, "n INT", [])
    mysql(f"DO GET_LOCK('{name}', 0)")
    steps = {"write": sql(f"INSERT INTO {table} SELECT GET_LOCK('{name}', 60)"), "next": value("1", after="write")}
    run = start(steps, defaults={"queue": (queue := unique("q"))})
    leaver = machine("worker", "--queue", queue, HIVEHUB_HAND_BACK_SECONDS="0")
    until(lambda: mysql.running(f"GET_LOCK('{name}'"))
    # As systemd does it.
    for process in [leaver, *leaver.children(recursive=True)]:
        process.terminate()
    until(lambda: "cannot be handed back" in leaver.log.read_text())
    mysql(f"DO RELEASE_LOCK('{name}')")
    assert leaver.wait(60) == 0
    assert (step(run, "write").status, step(run, "next").status) == ("succeeded", "queued")
    assert (worker.work(queue), mysql(f"SELECT * FROM {table}")) == (True, [(1,)])


def test_a_write_that_outlasts_the_limit_is_stopped_and_needs_attention(machine, mysql, name):
    run = start(sql(f"DO SLEEP(600), '{name}'", queue=(queue := unique("q")), retries=2))
    leaver = machine("worker", "--queue", queue, "--slots", 1, HIVEHUB_STOP_SECONDS="1")
    until(lambda: mysql.running(name))
    family = leaver.children(recursive=True)
    # Its parts notice that it is gone, and leave in good order.
    leaver.kill()
    assert (wait(run).status, "HIVEHUB_STOP_SECONDS" in run.error) == ("needs_attention", True)
    until(lambda: not mysql.running(name) and not any(map(processes.is_alive, family)))


def test_a_home_with_other_keys_is_refused(machine, tmp_path):
    refused = cli("variables", "set", "stray", "1", env={"HIVEHUB_HOME": str(tmp_path / "new")})
    assert (refused.returncode, "not those of this database. Copy keys.json" in refused.stderr) == (1, True)
    assert home.keys()["encryption_keys"][0] not in refused.stderr
    server = machine("web", "--port", processes.free_port(), HIVEHUB_SECRET_KEY="another")
    assert (server.wait(60), "same HIVEHUB_SECRET_KEY" in server.log.read_text()) == (1, True)
