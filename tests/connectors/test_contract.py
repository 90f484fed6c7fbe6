"""What every kind of Connector must do, chosen by what it can do."""

from contextlib import suppress

import pytest

from connections import upkeep
from connections.connectors import network
from connections.connectors.base import Browsable, Connector, ListsPartitions, Queryable
from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import TableName
from connections.connectors.monitor import SILENT
from connections.connectors.scripts import Limit, ScriptOptions
from connections.connectors.stages import Stages
from connections.models import connector_named
from hivehub.processes import free_port
from tests.support import fakes

QUERYABLE = ["mysql_default", "hiveserver2_default", "hive_cli_default"]
SCHEMES = ["mysql", "hiveserver2", "hive-metastore", "smtp", "ssh"]

pytestmark = pytest.mark.usefixtures("hub")


def run(connection, script, rows=100):
    return connector_named(connection, Queryable).run_script(script, ScriptOptions(), Limit(rows, 1 << 20), SILENT)


@pytest.fixture(scope="module")
def events(hive, database):
    hive("CREATE EXTERNAL TABLE events (n INT COMMENT 'A count') PARTITIONED BY (ds STRING, hour INT) STORED AS ORC")
    hive("INSERT INTO events VALUES (1, 'a/b', 9), (2, 'z', 10)")
    hive("CREATE VIEW events_view AS SELECT n FROM events")
    return TableName(database, "events")


@pytest.mark.parametrize("connection", [*QUERYABLE, "metastore_default", "storage_default", "smtp_default"])
def test_its_test_passes(connection):
    with Stages().recording() as stages:
        connector_named(connection, Connector).test(stages)
    assert {stage.status for stage in stages.done} == {"succeeded"}


@pytest.mark.parametrize("scheme", [*SCHEMES, "hive-cli"])
def test_a_closed_port_fails_at_connecting(scheme):
    connector, _ = upkeep.from_uri("c", f"{scheme}://me@127.0.0.1:{free_port()}")
    with pytest.raises(Problem, match="Nothing is listening"), Stages().recording() as stages:
        connector.test(stages)
    assert (stages.done[-1].name, stages.done[-1].status) == ("Connect", "failed")


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("greeting", [b"", b"SSH-2.0-private-banner\r\n"])
def test_a_silent_or_foreign_server_fails_in_time_and_is_not_quoted(scheme, greeting, monkeypatch):
    monkeypatch.setattr(network, "CONNECT_SECONDS", 0.3)
    with fakes.stranger(greeting) as server, pytest.raises(Problem, match="did not answer as") as failure:
        upkeep.from_uri("c", f"{scheme}://me@127.0.0.1:{server.port}")[0].test(Stages())
    assert "banner" not in str(failure.value)


@pytest.mark.parametrize("connection", QUERYABLE)
def test_a_script_is_split_by_its_grammar_and_gives_its_last_result(connection):
    script = """SELECT 1; -- it's; a comment
        /* another; 'one */ SELECT 'a;b' AS `one`, "it's -- here" AS two, 'a%' LIKE 'a%' AND TRUE AS three,
        'x\\';<&>é\ty' AS four, 12.50 AS five, CAST(NULL AS CHAR(1)) AS six;;"""
    result = run(connection, script)
    [(one, two, _, four, five, six)] = result.rows
    assert [column.name for column in result.columns] == ["one", "two", "three", "four", "five", "six"]
    assert (one, two, four, five, six) == ("a;b", "it's -- here", "x';<&>é\ty", 12.5, None)


@pytest.mark.parametrize("connection", QUERYABLE)
def test_a_script_stops_at_its_first_error(connection, mysql, hive, table):
    with pytest.raises(Problem, match="nowhere"):
        run(connection, f"SELECT 1; SELECT * FROM {table}_nowhere; CREATE TABLE {table} (n INT)")
    assert not hive.has(table) and not mysql(f"SHOW TABLES LIKE '{table.partition('.')[2]}'")


@pytest.mark.parametrize("connection", QUERYABLE[:2])
def test_a_result_past_the_limit_says_so(connection):
    assert run(connection, "SELECT 1 UNION ALL SELECT 2", rows=1).is_cut


@pytest.mark.parametrize("connection", ["hiveserver2_default", "metastore_default"])
def test_hive_is_browsed(connection, events):
    with connector_named(connection, Browsable).browse() as catalog:
        assert events.database in catalog.databases()
        views = {entry.name: entry.is_view for entry in catalog.tables(events.database)}
        table = catalog.describe(events.database, "events")
        assert (views["events"], views["events_view"], table.format) == (False, True, "ORC")
        assert [(column.name, column.type, column.comment) for column in table.columns] == [("n", "int", "A count")]
        assert catalog.partitions(table) == ["ds=z/hour=10", "ds=a/b/hour=9"]
        assert list(catalog.sample(events.database, "events").rows) == [(2, "z", 10)]
        with pytest.raises(Problem, match="no such"):
            catalog.describe(events.database, "nothing")


def test_mysql_is_browsed():
    with connector_named("mysql_default", Browsable).browse() as catalog:
        assert "shop" in catalog.databases() and "mysql" not in catalog.databases()
        assert "orders" in [entry.name for entry in catalog.tables("shop")]
        assert catalog.describe("shop", "order_items").key == ["order_id", "line"]
        assert len(list(catalog.sample("shop", "orders").rows)) == 50


@pytest.mark.parametrize("connection", ["hiveserver2_default", "metastore_default", "mysql_default"])
def test_partitions_are_listed_alike(connection, events):
    connector = connector_named(connection, ListsPartitions)
    partitions = connector.partitions(events)
    assert partitions.all == [{"ds": "a/b", "hour": "9"}, {"ds": "z", "hour": "10"}]
    assert partitions.matching("hour > 9") == [{"ds": "z", "hour": "10"}]
    assert connector.partitions(TableName(events.database, "nothing")) is None


def test_the_metastore_tries_each_host_and_describes_insert_only_tables(sandbox, hive, database, name):
    kind = "'transactional' = 'true', 'transactional_properties' = 'insert_only'"
    hive(f"CREATE TABLE {name} (n INT) TBLPROPERTIES ({kind})")
    uri = f"thrift://127.0.0.1:{free_port()},thrift://127.0.0.1:{sandbox.port('metastore')}"
    with upkeep.from_uri("c", uri)[0].browse() as catalog:
        assert catalog.describe(database, name).properties["transactional_properties"] == "insert_only"


@pytest.mark.parametrize("folder", ["", "..", "a/tables", "a/staging/../../..", f"../a/staging/{'0' * 24}"])
def test_storage_deletes_only_folders_of_its_own_making(folder, tmp_path):
    (kept := tmp_path / "root/a/tables").mkdir(parents=True)
    with suppress(Problem):
        upkeep.from_uri("c", str(tmp_path / "root"))[0].remove(folder)
    assert kept.exists()
