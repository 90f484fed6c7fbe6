"""Replacing the rows of tables that HiveHub made."""

import threading
from datetime import date, datetime
from decimal import Decimal

import pytest
from django.utils import timezone

from pipelines.engine import sweep
from pipelines.models import Leftover
from tests.support.hub import connect, copy, log, start, step, wait


def test_copies_a_table_and_counts_its_rows(hub, mysql, hive, table):
    attempt = step(hub.succeed(copy("shop.orders", table))).attempt
    assert (attempt.rows_read, attempt.rows_written, attempt.rows_verified) == (20_000,) * 3
    assert hive.rows(table) == mysql("SELECT * FROM shop.orders ORDER BY id")


def test_creates_the_database(hub, hive, name):
    hub.succeed(copy("shop.products", f"{name}.products"))
    assert len(hive.rows(f"{name}.products")) == 120
    hive(f"DROP DATABASE {name} CASCADE")


def test_a_missing_source_leaves_no_database_behind(hub, hive, name):
    assert "has no table “shop.nothing”" in hub.fail(copy("shop.nothing", f"{name}.nothing"))
    assert (name,) not in hive("SHOW DATABASES")


def test_columns_and_filter_choose_what_is_copied(hub, hive, table):
    source = {"table": "shop.orders", "columns": ["ID", " region "], "where": "id = 1 OR id = {{ params.id }} -- two;"}
    hub.succeed(copy(source, table, readers=3), params={"id": 19_999})
    assert list(hive.columns(table)) == ["id", "region"]
    assert [row[0] for row in hive.rows(table)] == [1, 19_999]


def test_the_table_is_external_with_true_statistics(hub, hive, table):
    for rows in (7, 3):
        hub.succeed(copy({"table": "shop.orders", "where": f"id <= {rows}"}, table))
        facts = hive.facts(table)
        assert (facts["Table Type"], facts["external.table.purge"]) == ("EXTERNAL_TABLE", "false")
        assert facts["numRows"] == str(rows)
    assert hive(f"SELECT COUNT(*) FROM {table}") == [(3,)]


def test_readers_see_the_old_rows_or_the_new_and_never_a_mix(hub, hive, table):
    def version(number):
        return copy({"query": f"SELECT {number} AS version, id FROM shop.products"}, table)

    hub.succeed(version(0))
    seen = set()
    writer = threading.Thread(target=lambda: [hub.succeed(version(number)) for number in range(1, 9)])
    writer.start()
    while writer.is_alive():
        rows = hive(f"SELECT version FROM {table}")
        assert (len(rows), len(set(rows))) == (120, 1)
        seen.add(rows[0])
    assert len(seen) > 1


def test_runs_into_one_table_take_turns(hub, hive, sandbox, table):
    other_name = connect(
        sandbox.addresses()["hiveserver2"].replace("127.0.0.1", "localhost"), storage="storage_default"
    )
    runs = [
        start(copy({"query": f"SELECT {n} AS version, SLEEP(0.3) AS nap"}, {"connection": connection, "table": table}))
        for n, connection in enumerate(["hiveserver2_default", other_name] * 2)
    ]
    assert [wait(run).status for run in runs] == ["succeeded"] * 4
    assert any("to finish with" in log(run) for run in runs)
    assert len(hive.rows(table)) == 1


def test_an_empty_source_wipes_nothing_unless_allowed(hub, hive, table):
    nothing = {"table": "shop.products", "where": "FALSE"}
    hub.succeed(copy("shop.products", table))
    assert "allow_empty" in hub.fail(copy(nothing, table))
    assert len(hive.rows(table)) == 120
    hub.succeed(copy(nothing, table, allow_empty=True))
    assert hive.rows(table) == []


def test_a_replaced_folder_stays_for_a_while_and_the_current_one_for_good(hub, hive, table):
    hub.succeed(copy("shop.products", table))
    old = hive.folder(table)
    hub.succeed(copy("shop.products", table))
    sweep.sweep()
    assert old.exists()
    leftover = Leftover.objects.get(uri__endswith=old.name)
    Leftover.objects.filter(id=leftover.id).update(keep_until=timezone.now())
    leftover.id, leftover.uri, leftover.keep_until = None, f"file://{hive.folder(table)}", timezone.now()
    leftover.save()
    sweep.sweep()
    assert not old.exists()
    assert len(hive.rows(table)) == 120


def test_a_dropped_table_is_made_afresh(hub, hive, table):
    hub.succeed(copy("shop.products", table))
    hive(f"DROP TABLE {table}")
    hub.succeed(copy({"table": "shop.products", "where": "id = 1"}, table))
    assert len(hive.rows(table)) == 1


@pytest.mark.parametrize(("folder", "statement"), [(".données", "SET LOCATION"), ("my data", "INSERT OVERWRITE")])
@pytest.mark.first_case
def test_storage_may_have_accents_or_a_space_in_its_path(hub, hive, sandbox, table, tmp_path, folder, statement):
    (tmp_path / folder).mkdir()
    connection = connect(sandbox.addresses()["hiveserver2"], storage=connect(str(tmp_path / folder)))
    for _ in range(2):
        run = hub.succeed(copy("shop.products", {"connection": connection, "table": table}))
    assert statement in log(run)
    assert hive(f"SELECT COUNT(DISTINCT id) FROM {table}") == [(120,)]


class TestPartitions:
    def into(self, table, day, where="id <= 2", **options):
        source = {"table": "shop.products", "columns": ["id"], "where": where}
        return copy(source, {"table": table, "partition": {"ds": day}}, **options)

    def test_only_the_named_one_is_replaced(self, hub, hive, table):
        hub.succeed(self.into(table, "{{ ds }}"), day=date(2026, 3, 4))
        hub.succeed(self.into(table, "2026-03-05"))
        hub.succeed(self.into(table, "2026-03-04", "id = 9"))
        assert hive.rows(table) == [(1, "2026-03-05"), (2, "2026-03-05"), (9, "2026-03-04")]

    def test_an_empty_one_is_still_created(self, hub, hive, table):
        hub.succeed(self.into(table, "a"))
        hub.succeed(self.into(table, "b", "FALSE"))
        assert hive(f"SHOW PARTITIONS {table}") == [("ds=a",), ("ds=b",)]

    def test_a_dropped_one_does_not_bring_its_old_rows_back(self, hub, hive, table):
        hub.succeed(self.into(table, "a"))
        hive(f"ALTER TABLE {table} DROP PARTITION (ds='a')")
        hub.succeed(self.into(table, "a", "id = 9"))
        assert hive.rows(table) == [(9, "a")]

    @pytest.mark.parametrize(
        "day", ["a/b", "a b", "50%", "%41", "é", "..", "O'Brien", 'a"b', "a\\b", "${x}", "a=b", " a"]
    )
    @pytest.mark.first_case
    def test_an_odd_value_comes_back_as_it_went_in(self, hub, hive, table, day):
        for where in ("id = 1", "id = 2"):
            hub.succeed(self.into(table, "{{ params.day }}", where), params={"day": day})
        assert hive.rows(table) == [(2, day)]

    @pytest.mark.parametrize("day", ["", "t ", "日本", "x" * 256, "__HIVE_DEFAULT_PARTITION__"])
    def test_a_value_that_hive_would_change_is_refused(self, hub, table, day):
        assert "cannot keep" in hub.fail(self.into(table, "{{ params.day }}"), params={"day": day})

    def test_the_whole_table_is_not_replaced_by_accident(self, hub, table):
        hub.succeed(self.into(table, "a"))
        assert "is partitioned by ds" in hub.fail(copy("shop.products", table))


class TestDrift:
    def test_new_wider_dropped_and_moved_columns_are_followed(self, hub, mysql, hive, table):
        day = {"table": table, "partition": {"ds": "{{ ds }}"}}
        mysql.fill(table, "id INT, price DECIMAL(5,2), gone INT, ratio FLOAT", [(1, "-1.23", 5, 0.5)])
        hub.succeed(copy(table, day), day=date(2026, 1, 1))
        mysql.fill(table, "fresh TEXT, ratio DOUBLE, price DECIMAL(12,4), id BIGINT", [("x", 0.1, "1.2345", 2**40)])
        notices = step(hub.succeed(copy(table, day), day=date(2026, 1, 2))).attempt.notices
        assert hive.rows(table) == [
            (1, Decimal("-1.23"), 5, 0.5, None, "2026-01-01"),
            (2**40, Decimal("1.2345"), None, 0.1, "x", "2026-01-02"),
        ]
        assert sorted(notice.split("”")[0].removeprefix("Column “") for notice in notices) == [
            *("fresh", "gone", "id", "price", "ratio")
        ]

    def test_an_integer_may_become_a_decimal(self, hub, mysql, hive, table):
        day = {"table": table, "partition": {"ds": "{{ ds }}"}}
        mysql.fill(table, "id BIGINT", [(-5,)])
        hub.succeed(copy(table, day), day=date(2026, 1, 1))
        mysql.fill(table, "id BIGINT UNSIGNED", [(2**64 - 1,)])
        hub.succeed(copy(table, day), day=date(2026, 1, 2))
        assert [row[0] for row in hive.rows(table)] == [-5, 2**64 - 1]

    def test_a_narrower_source_keeps_the_wider_column(self, hub, mysql, hive, table):
        mysql.fill(table, "id BIGINT, at DATETIME", [(1, "2024-01-01 01:00")])
        hub.succeed(copy(table))
        mysql.fill(table, "id TINYINT, at DATE", [(2, "2024-01-02")])
        hub.succeed(copy(table))
        assert hive.rows(table) == [(2, datetime(2024, 1, 2))]

    def test_a_change_that_would_lose_values_fails(self, hub, mysql, hive, table):
        mysql.fill(table, "id INT", [(1,)])
        hub.succeed(copy(table))
        mysql.fill(table, "id VARCHAR(9)", [("abc",)])
        assert "cannot hold every value" in hub.fail(copy(table))
        assert hive.rows(table) == [(1,)]
