"""One contract for each version of Hive and each kind of storage: every type, and every mode by every route."""

from contextlib import ExitStack
from datetime import datetime
from decimal import Decimal
from functools import cache

import pytest

from connections.connectors.base import Browsable
from connections.connectors.storage.base import Storage
from connections.models import connector_named
from pipelines.transfer import carrying
from tests.support import every_type
from tests.support.clusters import checked, matrix
from tests.support.hub import cli, connect, copy, counts, export, log, run_here, sql
from tests.support.places import open_place

PEOPLE = "id INT PRIMARY KEY, name VARCHAR(9), team VARCHAR(9), seen DATETIME(6)"
SEEN = datetime(2024, 11, 3, 1, 30, 0, 1)
PLACES = {
    "Hive 2.3": ("hive2", "folder"),
    "Hive 3.1": ("hive3", "folder"),
    "Hive 4.0, HDFS": ("lake", "webhdfs"),
    "Hive 4.0, S3": ("lake", "s3"),
    "Hive 4.0, SFTP": ("", "sftp"),
}
ROUTES = {
    "own": {},
    "orc": {"format": "orc"},
    "acid": {"transactional": True, "clustered_by": "id", "buckets": 2},
    "no storage": {"format": "text"},
}


@pytest.fixture(scope="module")
def places(cluster, storage_of, sandbox):
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(open_place(cluster, storage_of, sandbox, *PLACES[name])))


@pytest.fixture
def place(request, places):
    return places(request.param)


@pytest.fixture
def copied(place, name):
    return f"{place.hive.database}.{name}"


def pytest_generate_tests(metafunc):
    """A route that does not depend on the storage is tried on the versions of Hive alone."""
    if "route" in metafunc.fixturenames:
        cases = [
            (place, route) if route == "own" else matrix(place, route)
            for place in PLACES
            for route in ROUTES
            if route in ("own", "orc") or PLACES[place][1] == "folder" or (route == "acid" and "SFTP" not in place)
        ]
        metafunc.parametrize(("place", "route"), cases, indirect=True)
    else:
        metafunc.parametrize("place", PLACES, indirect=True)


@pytest.fixture
def route(request, place):
    return ROUTES[request.param] | ({"connection": connect(place.uri)} if request.param == "no storage" else {})


def people(*rows):
    return [(*row, SEEN) for row in rows]


def test_every_type_arrives_exactly(hub, mysql, place, table, copied):
    assert checked(place.connection)["Have Hive read a probe file"]
    cases = every_type.cases_for(place.profile)
    run = hub.succeed(copy(every_type.fill(mysql, table, cases), place.target(copied)))
    assert every_type.differences(place.hive, copied, cases) == {}
    assert "INSERT" not in log(run)


@pytest.mark.matrix
def test_every_type_passes_through_a_job_and_back(hub, mysql, place, table, copied):
    cases = every_type.cases_for(place.profile, is_copied_by_hive=True)
    run = hub.succeed(copy(every_type.fill(mysql, table, cases), place.target(copied, format="orc"), verify="full"))
    assert every_type.differences(place.hive, copied, cases) == {}
    assert cli("runs", "compare", run.id).returncode == 0
    back = export({"connection": place.connection, "table": copied}, f"{table}_back", verify="full")
    assert counts(hub.succeed(back)) == (every_type.ROWS,) * 3


def test_replace_append_and_upsert(hub, mysql, place, route, table, copied):
    target, hive = place.target(copied) | route, place.hive
    mysql.fill(table, PEOPLE, old := people((1, "a\nb", "x"), (2, None, "y")))
    assert counts(hub.succeed(copy(table, target, mode="append"))) == (2, 2, 2)
    mysql.fill(table, PEOPLE, more := people((3, "c", "y")))
    hub.succeed(copy(table, target, mode="append"))
    assert hive.rows(copied) == old + more
    mysql.fill(table, PEOPLE, new := people((2, "B", "z"), (4, "d", "z")))
    hub.succeed(copy(table, target, mode="upsert"))
    assert hive.rows(copied) == [old[0], new[0], *more, new[1]]
    hub.succeed(copy(table, target, mode="upsert", deletes=True))
    assert hive.rows(copied) == new
    mysql.fill(table, PEOPLE, old)
    if place.profile == "hive2" and "transactional" in route:
        assert "Hive 2.3.10 cannot replace" in hub.fail(copy(table, target))
        return
    hub.succeed(copy(table, target))
    assert hive.rows(copied) == old


@pytest.mark.matrix
def test_partitions_in_every_mode(hub, mysql, place, route, table, copied):
    def rows_after(mode, *rows):
        mysql.fill(table, "id INT PRIMARY KEY, name TEXT, team TEXT", rows)
        hub.succeed(copy(table, place.target(copied, partition={"ds": "a"}, partition_by="team") | route, mode=mode))
        return [(id, name, team) for id, name, _, team in place.hive.rows(copied)]

    rows_after("append", (1, "a", "x"), (2, "b", "y"))
    assert rows_after("append", (3, "c", "y")) == [(1, "a", "x"), (2, "b", "y"), (3, "c", "y")]
    assert rows_after("upsert", (2, "B", "z")) == [(1, "a", "x"), (2, "B", "z"), (3, "c", "y")]
    if place.profile != "hive2" or "transactional" not in route:
        assert rows_after("replace_partitions", (4, "d", "y")) == [(1, "a", "x"), (2, "B", "z"), (4, "d", "y")]
        assert rows_after("replace", (5, "e", "x")) == [(5, "e", "x")]


@pytest.mark.matrix
def test_watermarks_undo_and_a_changing_source(hub, mysql, place, table, copied):
    mysql.fill(table, "id INT PRIMARY KEY, x DECIMAL(5,2), f FLOAT", [(1, "-1.23", 0.5)])
    pipeline = hub.succeed(copy(table, place.target(copied), mode="append", watermark="id")).pipeline
    mysql(f"ALTER TABLE {table} MODIFY x DECIMAL(9,4), MODIFY f DOUBLE, ADD t TEXT")
    mysql(f"INSERT INTO {table} VALUES (2, 0.0001, 0.1, 't')")
    assert [counts(hub.succeed(pipeline))[1] for _ in range(2)] == [1, 0]
    both = [(1, Decimal("-1.23"), 0.5, None), (2, Decimal("0.0001"), 0.1, "t")]
    assert place.hive.rows(copied) == both
    mysql(f"ALTER TABLE {table} MODIFY id BIGINT; UPDATE {table} SET id = id + (1 << 40)")
    run = hub.succeed(copy(table, place.target(copied)))
    assert [row[0] for row in place.hive.rows(copied)] == [2**40 + 1, 2**40 + 2]
    assert cli("runs", "undo", run.id, "--wait").returncode == 0
    assert place.hive.rows(copied) == both


@pytest.mark.matrix
def test_chunks_several_readers_and_compaction(hub, place, copied, monkeypatch):
    orders = {"table": "shop.orders", "columns": ["id", "customer_id", "total"]}
    assert counts(hub.succeed(copy(orders, place.target(copied), chunk_rows=10_000)))[2] == 20_000
    monkeypatch.setattr(carrying, "SMALL_FILE_BYTES", 50_000)
    monkeypatch.setattr(carrying, "MOST_SMALL_FILES", 2)
    some = copy(orders | {"where": "id % 2000 = 0"}, place.target(copied), mode="append", readers=2)
    assert [run_here(some).status for _ in range(3)] == ["succeeded"] * 3
    ids = [row[0] for row in place.hive.rows(copied)]
    assert ids == sorted([*range(1, 20_001), *list(range(2000, 20_001, 2000)) * 3])


@pytest.mark.matrix
def test_browsing_and_the_other_steps(hub, cluster, place, copied):
    hub.succeed(copy("shop.products", place.target(copied, partition={"ds": "2024-01-01"})))
    metastores = [connect(cluster(place.profile).metastore)] if place.profile.startswith("hive") else []
    for name in [place.connection, *metastores]:
        with connector_named(name, Browsable).browse() as catalog:
            table = catalog.describe(*copied.split("."))
            assert table.name in [entry.name for entry in catalog.tables(table.database)]
            assert (table.format, len(table.columns), catalog.partitions(table)) == ("Parquet", 5, ["ds=2024-01-01"])
            assert [column.comment for column in table.columns if column.comment] == ["In euros, before tax"]
    assert hub.value(sql(f"SELECT COUNT(*) FROM {copied}", place.connection)) == 120
    assert "no such" in hub.fail(sql(f"SELECT * FROM {copied}_not", place.connection))
    there = {"connection": place.connection, "table": copied}
    hub.succeed({"kind": "table_stats"} | there)
    hub.succeed({"kind": "drop_partitions", "filter": "ds = '2024-01-01'"} | there)
    assert place.hive.partitions(copied) == []


@pytest.mark.matrix
def test_an_append_by_several_readers_copies_no_old_file(hub, place, copied):
    orders = {"table": "shop.orders", "columns": ["id", "total"]}
    hub.succeed(copy(orders, place.target(copied)))
    before = place.hive.facts(copied)["Location"]
    hub.succeed(copy(orders | {"where": "id % 2000 = 0"}, place.target(copied), mode="append", readers=2))
    assert len(place.hive.rows(copied)) == 20_010
    assert place.hive.facts(copied)["Location"] == before or connector_named(place.storage, Storage).shares_bytes
