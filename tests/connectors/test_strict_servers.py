"""More HiveServer2 processes on the same Metastore, set up as careful administrators set them up."""

from datetime import datetime

import pytest

from connections.connectors.base import Browsable
from connections.models import connector_named
from tests.support.clusters import another_server
from tests.support.hub import cli, connect, copy, export, sql

FORBIDDEN = "hive.parquet.write.int64.timestamp,hive.parquet.date.proleptic.gregorian,tez.queue.name"


@pytest.fixture(scope="module")
def address(hub, sandbox):
    settings = {
        "hive.server2.authentication": "NOSASL",
        "hive.conf.restricted.list": FORBIDDEN,
        "hive.strict.checks.no.partition.filter": "true",
    }
    with another_server(sandbox, settings) as address:
        yield address


@pytest.fixture(scope="module")
def strict(address):
    return connect(f"jdbc:hive2://{address}/default;auth=noSasl", storage="storage_default")


def test_own_tables_need_no_setting(hub, hive, strict, table):
    target = {"connection": strict, "table": table, "partition": {"ds": "a"}}
    hub.succeed(copy({"query": "SELECT TIMESTAMP '1000-01-01 02:30:00' AS at"}, target))
    with connector_named(strict, Browsable).browse() as catalog:
        assert list(catalog.sample(*table.split(".")).rows) == [(datetime(1000, 1, 1, 2, 30), "a")]


@pytest.mark.matrix
def test_a_forbidden_setting_fails_by_name_only_where_the_rows_need_it(hub, hive, strict, table):
    hive(f"CREATE EXTERNAL TABLE {table} (at TIMESTAMP) PARTITIONED BY (n INT) STORED AS PARQUET")
    target = {"connection": strict, "table": table, "partition": {"n": "1"}}
    hub.succeed(copy({"query": "SELECT TIMESTAMP '2024-06-01 02:30:00' AS at"}, target))
    error = hub.fail(copy({"query": "SELECT TIMESTAMP '2024-03-10 02:30:00' AS at"}, target))
    assert "allow setting hive.parquet.write.int64.timestamp" in error
    assert hive.rows(table) == [(datetime(2024, 6, 1, 2, 30), 1)]


@pytest.mark.parametrize("kind", [{}, {"format": "orc"}, {"transactional": True}])
@pytest.mark.matrix
def test_no_statement_lacks_a_partition_filter(hub, mysql, hive, strict, table, kind):
    target = {"connection": strict, "table": table, "partition_by": "k"} | kind
    mysql.fill(table, "id INT PRIMARY KEY, k INT", [(1, 1), (2, 2)])
    hub.succeed(copy(table, target))
    mysql.fill(table, "id INT PRIMARY KEY, k INT", [(1, 3)])
    run = hub.succeed(copy(table, target, mode="upsert", deletes=True, verify="full"))
    assert cli("runs", "compare", run.id).returncode == 0
    outbound = export(table, f"{table}_out")
    outbound["source"]["connection"] = strict
    hub.succeed(outbound)
    mysql(f"DELETE FROM {table}")
    assert "allow_empty" in hub.fail(copy(table, target))


def test_a_script_sets_nothing_unless_asked(hub, strict):
    assert hub.value(sql("SELECT 1", strict)) == 1
    assert "forbids the setting tez.queue.name" in hub.fail(sql("SELECT 1", strict, yarn_queue="etl"))


def test_beeline_signs_in_without_sasl(hub, address):
    assert hub.value(sql("SELECT 1", connect(f"hive-cli://{address}?auth=noSasl"))) == 1


@pytest.mark.matrix
def test_a_server_that_forbids_set_altogether(hub, mysql, hive, sandbox, table):
    settings = {"hive.security.command.whitelist": "reset", "hive.exec.dynamic.partition.mode": "strict"}
    mysql.fill(table, "id INT PRIMARY KEY, k INT", rows := [(1, 1), (2, 2)])
    with another_server(sandbox, settings) as address:
        server = connect(f"hiveserver2://{address}", storage="storage_default")
        assert "forbids SET" in hub.fail(sql("SET a=1", server))
        for suffix, kind in {"own": {}, "orc": {"format": "orc"}}.items():
            target = {"connection": server, "table": f"{table}_{suffix}", "partition_by": "k"} | kind
            hub.succeed(copy(table, target, mode="upsert"))
            assert hive.rows(f"{table}_{suffix}") == rows
