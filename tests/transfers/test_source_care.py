"""Limits on connections and rate, and replicas that are not up to date."""

from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import pytest

from connections.connectors.base import Readable
from connections.models import connector_named
from hivehub import processes
from hivehub.sandbox import downloads
from hivehub.sandbox import mysql as server
from hivehub.sandbox.layout import Layout
from pipelines.engine import seats
from pipelines.steps.transfer import running
from tests.support.clients import MySQLClient
from tests.support.hub import connect, copy, log, run_here, sql, start, step, wait
from tests.support.waiting import until


def test_all_pipelines_together_keep_within_the_cap(hub, mysql, sandbox, table, name):
    # MySQL itself refuses a third connection.
    mysql(f"CREATE USER {name} IDENTIFIED BY 'sesame' WITH MAX_USER_CONNECTIONS 2; GRANT ALL ON shop.* TO {name}")
    capped = connect(f"mysql://{name}:sesame@127.0.0.1:{sandbox.port('mysql')}?max_connections=2")
    runs = [start(sql("SELECT SLEEP(1)", capped)) for _ in range(3)]
    runs += [start(copy({"connection": capped, "table": "shop.orders"}, f"{table}_{n}", readers=4)) for n in range(2)]
    assert [wait(run).status for run in runs] == ["succeeded"] * 5
    assert any("of the 2 connection(s)" in log(run) for run in runs)
    assert "within the Connection's limit" in log(runs[-1])


def test_transfers_share_the_rate(hub, sandbox, monkeypatch):
    clock = SimpleNamespace(now=0.0)
    fake_time = SimpleNamespace(monotonic=lambda: clock.now, sleep=lambda s: setattr(clock, "now", clock.now + s))
    monkeypatch.setattr(seats, "time", fake_time)
    slow = connect(f"{sandbox.addresses()['mysql']}", max_rows_per_second=100)
    other = start(sql("SELECT SLEEP(2)", slow))
    attempt = until(
        lambda: step(other).attempt if step(other).attempt and step(other).attempt.seat_set.exists() else None
    )
    own, connector = seats.Seats(step(hub.succeed(sql("SELECT 1"))).attempt), connector_named(slow, Readable)
    own.take(connector, 1)
    own.pace(connector, 1000, lambda: None)
    assert (clock.now, attempt.seat_set.count()) == (pytest.approx(20), 1)


def test_a_transfer_is_paced(hub, sandbox, table, monkeypatch):
    paced = []
    monkeypatch.setattr(seats.Seats, "pace", lambda self, connector, rows, check: paced.append(rows))
    run_here(copy("shop.orders", table))
    assert sum(paced) == 20_000


@pytest.fixture(scope="module")
def pair(sandbox, tmp_path_factory):
    """A second MySQL that replicates a third."""
    clients, started = [], []
    try:
        for number in (1, 2):
            layout = Layout(tmp_path_factory.mktemp("mysql"))
            layout.password = "sesame"
            usual = server.server(layout, "mysql", downloads.mysql(), {"mysqlx": "OFF", "server-id": number})
            started.append(process := replace(usual.program, argv=[*usual.program.argv, "--log-bin"]).start())
            usual.program.wait_until(process, usual.is_ready)
            clients.append(MySQLClient(layout, f"own_{number}"))
        primary, replica = clients
        login = f"SOURCE_PORT = {primary.layout.port('mysql')}, SOURCE_USER = 'root', SOURCE_PASSWORD = 'sesame'"
        replica(
            f"CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', {login}, GET_SOURCE_PUBLIC_KEY = 1; START REPLICA"
        )
        primary.fill("own_1.t", "id INT", [(1,)])
        until(
            lambda: (
                replica("SHOW DATABASES LIKE 'own_1'")
                and replica("SHOW TABLES IN own_1")
                and replica("SELECT * FROM own_1.t")
            )
        )
        yield primary, replica
    finally:
        processes.stop(started, grace_seconds=0)


def on(replica, login="root:sesame", **settings):
    return {
        "connection": connect(f"mysql://{login}@127.0.0.1:{replica.layout.port('mysql')}", **settings),
        "table": "own_1.t",
    }


@pytest.mark.matrix
def test_a_stopped_replica_makes_the_run_wait_and_then_go_on_or_fail(hub, hive, pair, table, monkeypatch):
    primary, replica = pair
    replica("STOP REPLICA IO_THREAD")
    primary("INSERT INTO own_1.t VALUES (2)")
    monkeypatch.setattr(running, "REPLICA_WAIT", timedelta())
    assert "replica that has stopped" in run_here(copy(on(replica), table)).error
    run = start(copy(on(replica), table))
    until(lambda: "has stopped" in step(run).note)
    replica("START REPLICA")
    assert (wait(run).status, hive.rows(table)) == ("succeeded", [(1,), (2,)])


def test_a_replica_far_behind_gives_no_green_run(hub, hive, pair, table):
    primary, replica = pair
    replica("STOP REPLICA; CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 3600; START REPLICA")
    primary("SET timestamp = UNIX_TIMESTAMP() - 1000; INSERT INTO own_1.t VALUES (3); SET timestamp = DEFAULT")
    until(lambda: any(isinstance(cell, str) and "SOURCE_DELAY" in cell for cell in replica("SHOW REPLICA STATUS")[0]))
    until(lambda: "s behind" in hub.run(copy(on(replica, max_lag_seconds=1), f"{table}_early", timeout="1s")).error)
    assert "s behind" in hub.fail(copy(on(replica, max_lag_seconds=1), table, timeout="1s"))
    assert not hive.has(table)


def test_a_read_only_server_whose_lag_cannot_be_seen_is_refused(hub, pair, table):
    _, replica = pair
    replica("CREATE USER reader IDENTIFIED BY 'sesame'; GRANT SELECT ON own_1.* TO reader; SET GLOBAL read_only = 1")
    assert "Grant REPLICATION CLIENT" in hub.fail(copy(on(replica, "reader:sesame"), table))
    hub.succeed(copy(on(replica, "reader:sesame", max_lag_seconds="0"), table))
