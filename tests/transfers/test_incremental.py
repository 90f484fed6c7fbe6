"""Watermarks: every row arrives once, and a person is asked when that cannot be known."""

import json
import threading
from datetime import datetime
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connections.connectors.base import Readable
from connections.connectors.errors import Problem
from connections.connectors.monitor import SILENT
from connections.connectors.source import Reading, Selection
from connections.models import Connection, connector_named
from pipelines import library
from pipelines.engine import watermarks
from pipelines.models import Watermark
from pipelines.transfer import window
from tests.support.hub import cli, connect, copy, counts, log, save, start, step, unique, wait


def appending(table, column="id", target=None, **options):
    return save(copy(table, target, mode="append", watermark=column, **options))


def ids(hive, table):
    return [row[0] for row in hive.rows(table)]


def decide(pipeline, choice, value=""):
    watermarks.decide(watermarks.of(pipeline).get().id, choice, value, "tester")


def test_ties_nulls_and_late_commits_arrive_once_with_only_select(hub, mysql, hive, sandbox, table, name, route):
    mysql.fill(table, "id INT PRIMARY KEY, at DATETIME", [(1, "2025-01-01 10:00"), (2, None)])
    mysql(f"CREATE USER {name} IDENTIFIED BY 'p'; GRANT SELECT ON {table} TO {name}")
    source = {"connection": connect(f"mysql://{name}:p@127.0.0.1:{sandbox.port('mysql')}"), "table": table}
    pipeline = appending(source, "at", route)
    with mysql.another() as slow:
        slow.query(f"BEGIN; INSERT INTO {table} VALUES (3, '2025-01-01 09:30')")
        hub.succeed(pipeline)
        mysql(f"INSERT INTO {table} VALUES (4, '2025-01-01 10:00'), (5, NULL), (6, '2025-01-01 10:05')")
        slow.commit()
    mysql(f"UPDATE {table} SET at = '2025-01-01 10:06' WHERE id = 2")
    assert counts(hub.succeed(pipeline)) == (4, 4, 4)
    assert counts(hub.succeed(pipeline)) == (0, 0, 0)
    assert ids(hive, table) == [1, 2, 3, 4, 5, 6]
    assert watermarks.of(pipeline).get().value == "2025-01-01 10:06:00"


def test_an_upsert_takes_changes_within_one_second_and_deletes(hub, mysql, hive, table, route):
    mysql.fill(
        table, "id INT PRIMARY KEY, v FLOAT, at TIMESTAMP NULL", [(n, 16777216, "2025-01-01") for n in (1, 2, 3)]
    )
    pipeline = save(copy(table, route, mode="upsert", watermark="at", deletes=True))
    hub.succeed(pipeline)
    mysql(f"UPDATE {table} SET v = 16777218 WHERE id = 2; DELETE FROM {table} WHERE id = 3")
    assert counts(hub.succeed(pipeline)) == (1, 1, 1)
    mysql(f"DELETE FROM {table} WHERE id = 1")
    assert counts(hub.succeed(pipeline)) == (0, 0, 0)
    assert hive.rows(table) == [(2, 16777218, datetime(2025, 1, 1))]
    assert "Published" not in log(hub.succeed(pipeline))


def test_nothing_new_sends_no_statement_and_writes_no_file(hub, hive, table):
    hub.succeed(pipeline := appending("shop.page_views", target=table))
    files = set(hive.folder(table).parent.parent.rglob("*.parquet"))
    run = hub.succeed(pipeline)
    assert not step(run).attempt.chunks.filter(is_statement=True).exists()
    assert set(hive.folder(table).parent.parent.rglob("*.parquet")) <= files
    assert len(Watermark.objects.get(pipeline=pipeline).rows) == window.FIRST_WINDOW_ROWS * window.ROW.itemsize


@pytest.mark.parametrize(
    ("type", "column", "values"),
    [
        ("DATE", "v", ["2025-01-02", "2025-01-02", "2025-01-01"]),
        ("BIGINT UNSIGNED", "V", [2**62, 2**62 + 2, 2**62 + 1]),
        ("TIMESTAMP(6) NULL", "`v`", ["2025-01-01 00:00:00.000002", "2037-01-01", "2025-01-01 00:00:00.000001"]),
        ("INT", "GREATEST(v, id)", [5, 5, 4]),
    ],
)
@pytest.mark.first_case
def test_kinds_of_watermark(hub, mysql, hive, table, type, column, values):
    mysql.fill(table, f"id INT, v {type}", [])
    pipeline = appending({"query": f"SELECT * FROM {table}"}, column, table)
    for id, value in enumerate(values):
        mysql(f"INSERT INTO {table} VALUES (%s, %s)", [id, value])
        hub.succeed(pipeline)
    assert ids(hive, table) == [0, 1, 2]


def test_a_timestamp_is_an_instant_whatever_the_zone(hub, mysql, hive, sandbox, table):
    """A change of zone sets the clock back, as the end of summer time does."""
    mysql.fill(table, "id INT, at TIMESTAMP", [(1, "2025-01-01 12:00")])
    connection = connect(sandbox.addresses()["mysql"])
    hub.succeed(pipeline := appending({"connection": connection, "table": table}, "at", table))
    row = Connection.objects.get(name=connection)
    Connection.objects.filter(id=row.id).update(settings=row.settings | {"time_zone": "-05:00"})
    mysql(f"INSERT INTO {table} VALUES (2, '2025-01-01 12:01')")
    hub.succeed(pipeline)
    assert ids(hive, table) == [1, 2]


def test_text_is_no_watermark(hub, table):
    assert "Choose a whole number" in hub.fail(appending("shop.products", "name", table))


def test_setting_by_hand_never_looks_behind_and_reset_starts_over(hub, mysql, hive, table):
    mysql.fill(table, "id INT PRIMARY KEY", [(1,), (3,), (5,)])
    hub.succeed(pipeline := appending(table, start_after="3"))
    [listed] = json.loads(cli("watermarks", "list", pipeline, "--json").stdout)
    assert (listed["value"], listed["target"]) == ("5", table)
    assert "does not fit" in cli("watermarks", "set", listed["id"], "2025-01-01").stderr
    assert cli("watermarks", "set", listed["id"], "1,000").returncode == 0
    mysql(f"INSERT INTO {table} VALUES (2), (1000), (1001)")
    hub.succeed(pipeline)
    assert ids(hive, table) == [5, 1001]
    hive(f"DROP TABLE {table}")
    assert cli("watermarks", "reset", listed["id"]).returncode == 0
    hub.succeed(pipeline)
    assert ids(hive, table) == [1, 2, 3, 5, 1000, 1001]


class TestDoubt:
    @pytest.fixture
    def pipeline(self, hub, mysql, table):
        mysql.fill(table, "id INT PRIMARY KEY, n INT", [(1, 1)])
        hub.succeed(pipeline := appending(table))
        mysql(f"INSERT INTO {table} VALUES (2, 2)")
        return pipeline

    def changed(self, pipeline, steps):
        return library.save({"pipeline": pipeline.name, "steps": steps}, "tester")[0]

    def test_renaming_the_step_keeps_the_watermark(self, hub, hive, table, pipeline):
        hub.succeed(self.changed(pipeline, {"other": copy(table, mode="append", watermark="ID")}))
        assert ids(hive, table) == [1, 2]

    def test_a_changed_filter_or_column_stops_until_a_person_chooses(self, hub, hive, table, pipeline):
        assert "taken on “id”" in hub.fail(self.changed(pipeline, {"step": copy(table, mode="append", watermark="n")}))
        pipeline = self.changed(
            pipeline, {"step": copy({"table": table, "where": "n > 0"}, table, mode="append", watermark="id")}
        )
        assert "is in doubt: the filter" in hub.fail(pipeline)
        decide(pipeline, "keep")
        hub.succeed(pipeline)
        assert ids(hive, table) == [1, 2]

    def test_another_step_may_copy_another_part(self, hub, hive, table, pipeline):
        hub.succeed(appending({"table": table, "where": "n = 2"}, target=table))
        assert ids(hive, table) == [1, 2]

    def test_a_table_made_anew(self, hub, hive, table, pipeline):
        hive(f"DROP TABLE {table}")
        hive(f"CREATE EXTERNAL TABLE {table} (id INT, n INT) STORED AS ORC")
        assert "dropped or made anew" in hub.fail(pipeline)

    def test_a_restored_backup(self, hub, hive, table, pipeline):
        backup = Watermark.objects.get(pipeline=pipeline)
        hub.succeed(pipeline)
        backup.save()
        assert "later batches" in hub.fail(pipeline)
        Watermark.objects.filter(pipeline=pipeline).delete()
        assert "later batches" in hub.fail(pipeline)
        decide(pipeline, "set", "2")
        hub.succeed(pipeline)
        assert ids(hive, table) == [1, 2]

    def test_a_replace_in_between_or_before(self, hub, table, pipeline):
        hub.succeed(copy(table))
        assert "rows were replaced" in hub.fail(pipeline)
        hub.succeed(copy(table, f"{table}_2"))
        assert "rows were replaced" in hub.fail(appending(table, target=f"{table}_2"))

    def test_ids_that_start_again(self, hub, mysql, table, pipeline):
        decide(pipeline, "set", "100")
        mysql(f"INSERT INTO {table} VALUES (101, 0)")
        hub.succeed(pipeline)
        mysql.fill(table, "id INT PRIMARY KEY, n INT", [(1, 9)])
        assert "fallen below" in hub.fail(pipeline)

    def test_a_watermark_in_use_cannot_be_changed(self, pipeline):
        row = watermarks.of(pipeline).get()
        row.target.holder = step(run := start(copy("shop.orders", queue=unique("q"))))
        row.target.save()
        with pytest.raises(Problem, match=f"{run} is using"):
            decide(pipeline, "reset")


@pytest.mark.matrix
def test_a_thousand_small_appends_leave_few_files_and_no_query_is_misled(hub, mysql, hive, table):
    mysql.fill(table, "id INT PRIMARY KEY", [(1,)])
    hub.succeed(pipeline := appending(table))
    failures = []

    def append():
        for id in range(2, 1001):
            mysql(f"INSERT INTO {table} VALUES ({id})")
            failures.extend(filter(None, [wait(start(pipeline)).error]))

    (writer := threading.Thread(target=append)).start()
    seen = 0
    while writer.is_alive():
        found = ids(hive, table)
        assert found == list(range(1, len(found) + 1)) and len(found) >= seen
        seen = len(found)
        writer.join(1)
    assert (failures, len(ids(hive, table))) == ([], 1000)
    assert len(list(hive.folder(table).iterdir())) < 100


MINUTES = st.integers(0, 59)
EVENTS = st.lists(
    st.one_of(st.tuples(st.just("insert"), MINUTES | st.none()), st.tuples(st.sampled_from(["wait", "run"]), MINUTES)),
    max_size=40,
)


@pytest.mark.parametrize("type", ["BIGINT", "DATETIME", "TIMESTAMP NULL"])
@settings(max_examples=25)
@given(events=EVENTS)
def test_rows_up_to_an_hour_late_are_each_taken_once(hub, mysql, database, type, events):
    """The table has no key, so it may hold a row twice."""
    mysql.fill(table := f"{database}.late", f"v {type}", [])
    clock, mark, taken = 1_700_000_000, window.Mark(), 0
    for kind, minutes in [*events, ("run", 0)]:
        if kind == "insert":
            value = "NULL" if minutes is None else clock - minutes * 60
            mysql(f"INSERT INTO {table} VALUES ({value if type == 'BIGINT' else f'FROM_UNIXTIME({value})'})")
        clock += minutes * 300 if kind == "wait" else 0
        if kind == "run":
            with (
                pytest.MonkeyPatch.context() as patch,
                connector_named("mysql_default", Readable).open_source(Selection(table)) as source,
            ):
                patch.setattr(window, "time", SimpleNamespace(time=lambda now=clock: now))
                looking = window.Window(mark, gauge := source.gauge("v"), ["v"], False, SILENT)
                with source.streams(SILENT, Reading(looking.conditions, looking.extras)) as [stream]:
                    taken += sum(looking.sift(batch).sum() for batch in stream)
                mark = looking.next_mark(gauge) or mark
            assert [(taken,)] == mysql(f"SELECT COUNT(*) FROM {table}")
