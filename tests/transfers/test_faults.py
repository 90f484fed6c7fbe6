"""Whatever goes wrong, the Run says why, and the table keeps its rows."""

import errno
import itertools
import os
from pathlib import Path

import pytest

from connections.connectors import network
from connections.connectors.hive import parquet
from connections.connectors.mysql import reader
from connections.connectors.storage.folder import Folder
from hivehub.processes import free_port
from pipelines.engine import commands
from pipelines.models import Installation
from tests.support import fakes
from tests.support.hub import connect, copy, run_here, start, wait
from tests.support.waiting import until

OLD = {"table": "shop.orders", "where": "id = 1"}


@pytest.fixture(autouse=True)
def nothing_changes(hub, hive, sandbox, table):
    def files():
        return set(Path(sandbox.addresses()["storage"], Installation.own_name()).glob("*/*/*"))

    hub.succeed(copy(OLD, table))
    before = files()
    yield
    assert [row[0] for row in hive.rows(table)] == [1]
    assert files() <= before


def from_port(sandbox, port, password=None, table="shop.orders"):
    uri = f"mysql://root:{password or sandbox.password}@127.0.0.1:{port}/?ssl_mode=DISABLED"
    return {"connection": connect(uri), "table": table}


def test_a_wrong_password(hub, sandbox, table):
    error = hub.fail(copy(from_port(sandbox, sandbox.port("mysql"), "wrong-canary"), table))
    assert "refused user “root”. Check the user, the password" in error
    assert "wrong-canary" not in error


def test_a_closed_port(hub, sandbox, table):
    assert "Nothing is listening" in hub.fail(copy(from_port(sandbox, free_port()), table))
    target = {"connection": connect(f"hiveserver2://127.0.0.1:{free_port()}"), "table": table}
    assert "Nothing is listening" in hub.fail(copy("shop.orders", target))


def test_a_missing_column(hub, table):
    assert "Did you mean “total”?" in hub.fail(copy({"table": "shop.orders", "columns": ["totl"]}, table))


def test_a_server_that_never_answers(sandbox, table, monkeypatch):
    monkeypatch.setattr(network, "CONNECT_SECONDS", 0.5)
    with fakes.stranger() as silent:
        assert "did not answer as MySQL does" in run_here(copy(from_port(sandbox, silent.port), table)).error


def test_a_connection_cut_in_mid_stream(hub, sandbox, table):
    replies = itertools.count()
    with fakes.relay(sandbox.port("mysql"), on_reply=lambda data: len(data) < 5000 or next(replies) < 5) as relay:
        assert "was lost" in hub.fail(copy(from_port(sandbox, relay.port), table))


def test_a_link_that_falls_silent_in_mid_stream(sandbox, table, monkeypatch):
    monkeypatch.setattr(reader, "SILENCE_SECONDS", 1)
    finished = []

    def stall(data):
        return len(data) < 5000 or not until(lambda: finished)

    with fakes.relay(sandbox.port("mysql"), on_reply=stall) as relay:
        finished.append(run_here(copy(from_port(sandbox, relay.port), table)))
    assert "stopped answering" in finished[0].error


def test_an_error_after_many_rows(hub, table):
    query = "SELECT o.*, (SELECT 1 FROM shop.products WHERE o.id > 15000) AS many FROM shop.orders o"
    assert "Subquery returns more than 1 row" in hub.fail(copy({"query": query}, table))


def test_a_query_killed_on_the_server(mysql, name, table):
    run = start(copy({"query": f"SELECT id FROM shop.orders {name} WHERE NOT SLEEP(0.01)"}, table))
    until(lambda: mysql("SELECT 1 FROM information_schema.PROCESSLIST WHERE STATE = 'User sleep'"))
    mysql(f"KILL {mysql.running(name)[0]}")
    assert wait(run).status == "failed"


def test_cancel_stops_the_query_on_the_server(mysql, name, table):
    run = start(copy({"query": f"SELECT SLEEP(600) AS id FROM shop.orders {name}"}, table))
    until(lambda: mysql.running(name))
    commands.cancel(run, "tester")
    assert wait(run).status == "cancelled"
    until(lambda: not mysql.running(name))


def test_a_timeout_stops_the_query_on_the_server(hub, mysql, name, table):
    error = hub.fail(copy({"query": f"SELECT SLEEP(600) AS id FROM shop.orders {name}"}, table, timeout="1s"))
    assert "timed out after 1 s" in error
    until(lambda: not mysql.running(name))


def test_a_full_disk(table, monkeypatch):
    def refuse(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", refuse)
    assert "is full. Free some space" in run_here(copy("shop.orders", table)).error


@pytest.mark.parametrize(
    ("damage", "message"), [(os.unlink, "stored files hold 0"), (lambda path: os.truncate(path, 99), "is damaged")]
)
def test_a_file_lost_or_cut_short_in_storage(table, monkeypatch, damage, message):
    listed = Folder.files

    def damaged(storage, folder):
        damage(Path(storage.path, listed(storage, folder)[0]))
        return listed(storage, folder)

    monkeypatch.setattr(Folder, "files", damaged)
    assert message in run_here(copy("shop.orders", table)).error


def test_values_that_hive_reads_wrongly(table, monkeypatch):
    monkeypatch.setattr(parquet, "FOOTER", {})
    run = run_here(copy({"query": "SELECT 2 AS id, DATE '1000-01-01' AS day"}, table))
    assert "Hive reads column “day” wrongly" in run.error


def test_storage_that_hive_sees_elsewhere(hub, sandbox, table, tmp_path):
    storage = connect(sandbox.addresses()["storage"], hive_uri=f"file://{tmp_path}")
    target = {"connection": connect(sandbox.addresses()["hiveserver2"], storage=storage), "table": table}
    assert "cannot read what the worker wrote" in hub.fail(copy("shop.orders", target))
