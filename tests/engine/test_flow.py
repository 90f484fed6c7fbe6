"""Which Steps run, in what order, and how a Run ends."""

from datetime import timedelta
from itertools import pairwise

import pytest

from pipelines import shared
from pipelines.engine import worker
from pipelines.models import Attempt
from pipelines.reports import run_as_json
from tests.support.hub import sql, start, statuses, step, unique, value, wait

FAILING = value("1 / 0")
NAP = sql("SELECT SLEEP(0.3)")


def most_at_once(attempts):
    changes = sorted(change for one in attempts for change in ((one.started_at, 1), (one.ended_at, -1)))
    return max(sum(change for _, change in changes[:end]) for end in range(len(changes)))


def test_values_pass_between_steps(hub):
    steps = {
        "rows": sql("SELECT id, price, 'O''Brien' AS name FROM shop.products WHERE id <= 2 ORDER BY id"),
        "double": value("steps.rows.rows[1].price * 2 - steps.rows.rows[1][1] * 2 + steps.rows.value", after="rows"),
        "echo": sql("SELECT '{{ steps.rows.rows[0].name }}'", after=["double"]),
    }
    assert [one["value"] for one in run_as_json(hub.succeed(steps))["steps"]] == [1, "1.00", "O'Brien"]


def test_branches_run_side_by_side_and_join(hub):
    run = hub.succeed({"left": NAP, "right": NAP, "join": value("1", after=["left", "right"])})
    left, right, join = (step(run, name).attempt for name in ("left", "right", "join"))
    assert most_at_once([left, right]) == 2
    assert join.started_at >= max(left.ended_at, right.ended_at)


def test_when_chooses_a_branch(hub):
    steps = {
        "taken": value("1", when="params.n > 1"),
        "not_taken": value("2", when="{{ params.n <= 1 }}"),
        "beyond": value("3", after="not_taken"),
        "join": value("4", after=["taken", "beyond"]),
    }
    assert statuses(hub.succeed(steps, params={"n": 2})) == {
        **{"taken": "succeeded", "not_taken": "skipped", "beyond": "skipped", "join": "succeeded"}
    }


@pytest.mark.parametrize(
    ("first", "ending", "next", "rescue"),
    [(FAILING, "failed", "skipped", "succeeded"), (value("1"), "succeeded", "succeeded", "skipped")],
)
def test_steps_for_failure_and_for_always(hub, first, ending, next, rescue):
    steps = {
        "first": first,
        "next": value("1", after="first"),
        "rescue": value("steps.first.error", run_on="failure"),
        "tidy": value("1", run_on="always"),
    }
    run = hub.run(steps)
    assert run.status == ending
    assert statuses(run) == {"first": ending, "next": next, "rescue": rescue, "tidy": "succeeded"}


def test_a_failure_blocks_a_join_but_not_other_branches(hub):
    run = hub.run({"bad": FAILING, "good": NAP, "join": value("1", after=["bad", "good"])})
    assert statuses(run) == {"bad": "failed", "good": "succeeded", "join": "skipped"}


def test_for_each_keeps_order_and_its_limit(hub):
    steps = {
        "each": sql("SELECT {{ item }} * 10, SLEEP(0.15)", for_each="range(6)", parallel=2, when="item != 3"),
        "all": value("steps.each.values", after="each"),
    }
    run = hub.succeed(steps)
    assert step(run, "all").result.value == [0, 10, 20, 40, 50]
    assert most_at_once(Attempt.objects.filter(step_run__parent=step(run, "each"))) == 2


def test_for_each_over_nothing_succeeds(hub):
    run = hub.succeed({"each": value("item", for_each=[]), "all": value("steps.each.values", after="each")})
    assert step(run, "all").result.value == []


def test_one_failed_item_does_not_stop_the_others(hub):
    run = hub.run(value("1 / item", for_each=[1, 0, 2]))
    assert [item.status for item in step(run).items.all()] == ["succeeded", "failed", "succeeded"]
    assert "1 of 3 items did not succeed. The first, step[1]" in run.error


def test_for_each_needs_a_list(hub):
    assert "must give a list" in hub.fail(value("item", for_each="'abc'"))


def test_retries_wait_longer_each_time(hub):
    run = hub.run(FAILING, defaults={"retries": 2, "retry_delay": "0.2s", "retry_backoff": 3})
    attempts = list(step(run).attempts.all())
    assert [attempt.status for attempt in attempts] == ["failed"] * 3
    first, second = (after.started_at - before.ended_at for before, after in pairwise(attempts))
    assert first >= timedelta(seconds=0.2) and second >= timedelta(seconds=0.6)


def test_a_pool_limits_steps_across_pipelines(hub):
    shared.set_pool(pool := unique("pool"), 1, "tester")
    runs = [start({"a": NAP, "b": NAP}, defaults={"pool": pool}) for _ in range(2)]
    assert [wait(run).status for run in runs] == ["succeeded"] * 2
    assert most_at_once(Attempt.objects.filter(step_run__run__in=runs)) == 1


def test_only_its_queue_takes_a_step_and_the_most_urgent_goes_first(hub):
    queue = unique("q")
    runs = [start(value("1", queue=queue, priority=priority)) for priority in (0, 5, -5)]
    hub.succeed(value("1"))
    assert [step(run).status for run in runs] == ["queued"] * 3
    while worker.work(queue):
        pass
    assert sorted(runs, key=lambda run: step(run).started_at) == [runs[1], runs[0], runs[2]]


def test_runs_of_one_pipeline_take_turns_by_default(hub):
    first = start(NAP)
    second = start(first.pipeline)
    second.refresh_from_db()
    assert "at most 1" in second.held_for
    assert wait(second).started_at >= wait(first).ended_at
