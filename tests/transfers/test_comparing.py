"""`verify: full`, Compare and Undo."""

import json

import pyarrow.compute as pc
import pytest
from django.utils import timezone

from connections.connectors.errors import Problem
from connections.connectors.monitor import SILENT
from pipelines.engine import commands, sweep
from pipelines.models import Target
from pipelines.steps.transfer import comparison
from pipelines.transfer import sink
from tests.support.hub import cli, copy, export, log, run_here, step, wait
from tests.transfers.test_types import every_type  # noqa: F401


def compared(run):
    return comparison.compare(SILENT, comparison.subject_of(step(run)))


def test_both_sides_agree_on_every_type(hub, every_type, table):  # noqa: F811
    run = hub.succeed(copy(every_type, table, verify="full"))
    assert "agree on the count" in log(run)
    assert compared(run).is_same


def test_both_sides_agree_on_every_type_as_text(hub, mysql, every_type, table):  # noqa: F811
    casts = {
        name: "string"
        for name, type, *_ in mysql(f"DESCRIBE {every_type}")
        if not any(b in type for b in ("binary", "blob", "geom"))
    }
    assert compared(hub.succeed(copy(every_type, table, verify="full", cast=casts))).is_same


@pytest.mark.matrix
def test_one_changed_cell_in_a_million_rows_is_found(hub, mysql, table):
    mysql(f"CREATE TABLE {table} (PRIMARY KEY (id)) SELECT * FROM shop.page_views")
    run = hub.succeed(copy(table))
    mysql(f"UPDATE {table} SET seconds_on_page = seconds_on_page * (1 + 3e-16) WHERE id = 654321")
    answer = cli("runs", "compare", run.id, "--json")
    found = json.loads(answer.stdout)
    assert (answer.returncode, found["hive_rows"], found["columns"]) == (1, 1_000_000, ["seconds_on_page"])
    assert found["examples"] == [["id = 654321", "differs in seconds_on_page"]]


@pytest.mark.matrix
def test_verify_full_stops_one_changed_cell_in_a_million_rows(hub, hive, table, monkeypatch):
    row_groups = sink.row_groups

    def corrupted(*arguments):
        for group in row_groups(*arguments):
            yield group.set_column(3, "device", pc.if_else(pc.equal(group["id"], 654_321), "phony", group["device"]))

    monkeypatch.setattr(sink, "row_groups", corrupted)
    assert "other values in “device”" in run_here(copy("shop.page_views", table, verify="full")).error
    assert not hive.has(table)


def test_missing_surplus_and_swapped_rows_are_named(hub, mysql, table):
    columns = "k VARCHAR(9) PRIMARY KEY, v TEXT, p TEXT"
    mysql.fill(table, columns, [("a", "1", None), ("b", "2", "x"), ("c", None, "x"), ("é", "", "x")])
    run = hub.succeed(copy(table, {"table": table, "partition_by": "p", "null_partition": "none"}))
    assert compared(run).is_same
    mysql.fill(table, columns, [("a", "2", None), ("b", "1", "x"), ("c", "", "x"), ("d", "", "x")])
    assert dict(compared(run).examples) == {
        **{f"k = {key}": "differs in v" for key in "abc"},
        **{"k = d": "is missing in Hive", "k = é": "is only in Hive"},
    }


def test_a_transfer_out_of_hive_can_be_compared(hub, mysql, table):
    hub.succeed(copy("shop.products", table))
    assert compared(run := hub.succeed(export(table, table, key="id"))).is_same
    mysql(f"UPDATE {table} SET price = 0 WHERE id = 7")
    assert compared(run).examples == [("id = 7", "differs in price")]


class TestUndo:
    def version(self, table, *ids, **target):
        query = f"SELECT id, id AS k FROM shop.products WHERE id IN ({', '.join(map(str, ids))})"
        return copy({"query": query}, {"table": table} | target)

    @pytest.mark.parametrize("target", [{}, {"partition_by": "k"}])
    @pytest.mark.first_case
    def test_the_earlier_rows_come_back_and_stay(self, hub, hive, table, target):
        hub.succeed(self.version(table, 1, 2, **target))
        run = hub.succeed(self.version(table, 2, 3, 4, **target))
        assert cli("runs", "undo", run.id, "--wait").returncode == 0
        sweep.sweep()
        assert hive(f"SELECT SUM(id), COUNT(*) FROM {table}") == [(3, 2)]
        assert not commands.can_undo(step(run))
        commands.retry(run, "tester")
        assert (wait(run).status, len(hive.rows(table))) == ("succeeded", 3)

    def test_only_the_last_replace_and_only_for_a_while(self, hub, table):
        first, second = (hub.succeed(self.version(table, id)) for id in (1, 2))
        assert (commands.can_undo(step(first)), commands.can_undo(step(second))) == (False, True)
        hub.succeed(self.version(table, 3) | {"mode": "append"})
        assert not commands.can_undo(step(second))
        last = step(hub.succeed(self.version(table, 4)))
        Target.objects.filter(undoable=last).update(undoable_until=timezone.now())
        with pytest.raises(Problem, match="cannot be undone"):
            commands.undo(last, "tester")
