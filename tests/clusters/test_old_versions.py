"""What Hive 2.3, Hive 3.1 and MySQL 5.7 do in their own way."""

from contextlib import closing
from datetime import datetime

import pytest

from connections.connectors.hive.session import Session
from connections.connectors.hive.versions import Version
from pipelines.engine import sweep
from tests.support import every_type
from tests.support.clients import MySQLClient
from tests.support.clusters import checked
from tests.support.hub import cli, connect, copy, counts, export, log, run_here
from tests.support.places import open_place


@pytest.fixture(scope="module")
def hive2(cluster, storage_of, sandbox):
    with open_place(cluster, storage_of, sandbox, "hive2", "folder") as place:
        yield place


@pytest.fixture(scope="module")
def hive3(cluster, storage_of, sandbox):
    with open_place(cluster, storage_of, sandbox, "hive3", "folder") as place:
        yield place


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"transactional": True}, "transactions only in ORC tables with buckets"),
        ({"transactional": True, "clustered_by": "id", "buckets": 2}, "cannot replace"),
    ],
)
def test_hive_2_refuses_before_reading(hub, hive2, name, options, words):
    run = hub.run(copy("shop.orders", hive2.target(copied := f"{hive2.hive.database}.{name}", **options)))
    assert "Hive 2.3.10" in run.error and words in run.error
    assert "SELECT" not in log(run) and not hive2.hive.has(copied)


def test_hive_2_keeps_integers_from_becoming_decimals(hub, mysql, hive2, table, name):
    transfer = copy(table, hive2.target(copied := f"{hive2.hive.database}.{name}"), mode="append")
    mysql.fill(table, "n BIGINT", [(1,)])
    hub.succeed(transfer)
    mysql.fill(table, "n BIGINT UNSIGNED", [(2,)])
    assert "Hive 2.3.10 cannot widen column “n”" in hub.fail(transfer)
    assert hive2.hive.rows(copied) == [(1,)]


@pytest.mark.parametrize("moment", ["1582-10-14 12:00:00", "2024-03-10 02:30:00", "2100-03-14 02:00:00"])
def test_a_time_that_hive_2_would_move_is_refused_or_set_aside(hub, mysql, hive2, table, name, moment):
    kept = [(1, datetime(1600, 1, 1)), (3, datetime(2024, 3, 10, 3)), (4, datetime(9999, 12, 31)), (5, None)]
    mysql.fill(table, "id INT PRIMARY KEY, at DATETIME", [*kept, (2, moment)])
    transfer = copy(table, hive2.target(copied := f"{hive2.hive.database}.{name}"))
    assert all(part in hub.fail(transfer) for part in (moment, "Hive 2.3.10", "id = 2"))
    hub.succeed(transfer | {"max_rejects": 1})
    assert hive2.hive.rows(copied) == kept


def test_a_hive_2_that_hides_its_zone_is_checked_in_full(hub, mysql, hive2, table, name, monkeypatch):
    monkeypatch.setattr(Session, "setting", lambda session, key: None)
    times = ["2020-01-01", "2021-01-01", "2022-01-01", "2024-03-10 02:30:00", "2025-01-01"]
    mysql.fill(table, "id INT PRIMARY KEY, at DATETIME", list(enumerate(times)))
    assert "other values in “at”" in run_here(copy(table, hive2.target(f"{hive2.hive.database}.{name}"))).error


@pytest.mark.matrix
def test_hive_3_does_not_lose_the_last_second_of_1969_in_orc(hub, mysql, hive3, table, name):
    mysql.fill(table, "at DATETIME(6)", [("1969-12-31 23:59:59.5",)])
    assert "would change" in hub.fail(copy(table, hive3.target(f"{hive3.hive.database}.{name}", format="orc")))


@pytest.mark.matrix
@pytest.mark.parametrize("version", ["hive2", "hive3"])
def test_dropped_rows_do_not_come_back_where_hive_never_purges(hub, mysql, sandbox, table, name, version, request):
    place = request.getfixturevalue(version)
    target = place.target(copied := f"{place.hive.database}.{name}", format="orc")
    mysql.fill(table, "id INT PRIMARY KEY", [(1,)])
    for _ in range(2):
        place.hive(f"DROP TABLE IF EXISTS {copied}")
        hub.succeed(copy(table, target, mode="append"))
    assert place.hive.rows(copied) == [(1,)]
    hub.succeed(copy(table, target, mode="upsert"))
    sweep.sweep()
    assert not list(sandbox.subfolder(f"{version}/warehouse").glob(f"*/{place.hive.database}.db/hivehub_tmp*"))


def test_only_some_builds_of_hive_3_purge():
    versions = ["2.3.9-amzn-2", "3.1.3", "3.1.3-amzn-7", "3.1.0.3.1.4.0-315", "3.1.3000.7.1.9.0-387", "4.0.1"]
    assert [Version(text).purges for text in versions] == [False] * 3 + [True] * 3


@pytest.fixture(scope="module")
def mysql57(cluster, sandbox, database):
    uri = cluster("mysql57").mysql
    with closing(MySQLClient(sandbox, database, "mysql57")) as client:
        client.name = connect(uri)
        yield client


def test_every_type_of_mysql_5_7_arrives_and_goes_back(hub, hive, mysql57, table):
    assert checked(mysql57.name)["Sign in"].startswith("MySQL 5.7")
    source = {"connection": mysql57.name, "table": every_type.fill(mysql57, table)}
    hub.succeed(copy(source, table, verify="full", readers=2))
    assert every_type.differences(hive, table) == {}
    back = export(table, {"connection": mysql57.name, "table": f"{table}_back"}, verify="full")
    assert counts(hub.succeed(back)) == (every_type.ROWS,) * 3


@pytest.mark.matrix
def test_every_mode_from_and_to_mysql_5_7(hub, hive, mysql57, table):
    columns = "id INT PRIMARY KEY, v VARCHAR(9), mail TEXT, at TIMESTAMP(6) DEFAULT NOW(6) ON UPDATE NOW(6)"
    mysql57.fill(table, columns, [(n, "old", "a@example.com", "2024-01-01") for n in range(1, 4)])
    there = {"connection": mysql57.name, "table": table}
    upsert = hub.succeed(copy(there, table, mode="upsert", watermark="at", deletes=True)).pipeline
    append = hub.succeed(copy(there, f"{table}_a", mode="append", watermark="id", mask={"mail": "hash"})).pipeline
    mysql57(f"UPDATE {table} SET v = 'new' WHERE id = 1; DELETE FROM {table} WHERE id = 2")
    mysql57(f"INSERT INTO {table} (id) VALUES (4)")
    assert counts(run := hub.succeed(upsert))[1] == 2 and counts(hub.succeed(append))[1] == 1
    assert hive.rows(table) == mysql57(f"SELECT * FROM {table}")
    assert cli("runs", "compare", run.id).returncode == 0
    hub.succeed(copy({"connection": mysql57.name, "query": f"SELECT id, v FROM {table}"}, f"{table}_q"))
    for mode in ("append", "upsert", "replace"):
        hub.succeed(
            export(table, there | {"table": f"{table}_out"}, mode=mode, **({} if mode == "replace" else {"key": "id"}))
        )
        assert mysql57(f"SELECT * FROM {table}_out ORDER BY id") == mysql57(f"SELECT * FROM {table}")
