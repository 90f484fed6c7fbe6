from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from connections.connectors.errors import Problem
from pipelines.engine import backfills, commands, firing
from pipelines.models import Pipeline, Status
from pipelines.schedules import Schedule
from tests.support.hub import save, sql, step, value, wait
from tests.support.waiting import until

BERLIN = ZoneInfo("Europe/Berlin")


def due_times(text, since, count):
    intervals = Schedule(text, BERLIN).due_after(datetime.fromisoformat(since).replace(tzinfo=BERLIN).astimezone(UTC))
    return [f"{interval.end.astimezone(BERLIN):%m-%d %H:%M %Z}" for interval in islice(intervals, count)]


@pytest.mark.parametrize(
    ("schedule", "since", "times"),
    [
        ("30 2 * * *", "2026-03-28 12:00", ["03-29 03:00 CEST", "03-30 02:30 CEST"]),
        ("30 2 * * *", "2026-10-24 12:00", ["10-25 02:30 CEST", "10-26 02:30 CET"]),
        ("@hourly", "2026-10-25 01:30", ["10-25 02:00 CEST", "10-25 02:00 CET", "10-25 03:00 CET"]),
        ("every 1d", "2026-03-28 12:00", ["03-29 00:00 CET", "03-30 00:00 CEST"]),
        (" Every 10m", "2026-03-29 01:45", ["03-29 01:50 CET", "03-29 03:00 CEST"]),
        ("0 0 13 * FRI", "2026-01-08 12:00", ["01-09 00:00 CET", "01-13 00:00 CET", "01-16 00:00 CET"]),
    ],
)
def test_due_times(schedule, since, times):
    assert due_times(schedule, since, len(times)) == times


@given(
    st.sampled_from(["30 2 * * *", "*/20 * * * *", "0 0 * * *", "15 1-3 * * *", "every 7h", "every 2d"]),
    st.sampled_from(["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"]),
    st.sampled_from(["2026-03-28", "2026-04-03", "2026-09-05", "2026-10-02", "2026-10-24"]),
    st.integers(0, 3 * 24 * 60),
)
def test_intervals_join_up_wherever_the_scheduler_resumes(text, zone, day, minutes):
    schedule, moment = (
        Schedule(text, ZoneInfo(zone)),
        datetime.fromisoformat(f"{day}T00:00Z") + timedelta(minutes=minutes),
    )
    intervals = list(islice(schedule.due_after(moment), 6))
    assert intervals[0].start <= moment < intervals[0].end
    for earlier, later in pairwise(intervals):
        assert next(schedule.due_after(earlier.end)) == later


def days_ago(days):
    return str(timezone.now().date() - timedelta(days=days))


def ended_runs(pipeline, count):
    until(lambda: pipeline.runs.exclude(ended_at=None).count() >= count)
    return list(pipeline.runs.order_by("id"))


@pytest.mark.usefixtures("hub")
class TestFiring:
    def test_catch_up_runs_each_interval_in_order_with_its_own_ds(self):
        dates = {"start_date": days_ago(5), "end_date": days_ago(3)}
        pipeline = save(value("[ds, data_interval_end.hour]"), schedule="0 0 * * *", catchup=True, **dates)
        assert [step(run).result.value for run in ended_runs(pipeline, 3)] == [[days_ago(n), 0] for n in (5, 4, 3)]
        assert Pipeline.objects.get(id=pipeline.id).next_run_at is None

    def test_without_catch_up_a_long_stop_gives_one_run_for_the_latest_interval(self):
        pipeline = save(value("ds"), schedule="@daily", start_date=days_ago(30))
        assert pipeline.next_run_at > timezone.now()
        Pipeline.objects.filter(id=pipeline.id).update(next_run_at=pipeline.next_run_at - timedelta(days=9))
        assert [step(run).result.value for run in ended_runs(pipeline, 1)] == [days_ago(1)]

    def test_many_schedulers_fire_each_interval_once(self):
        pipeline = save(value("1"), schedule="@daily", start_date=days_ago(12), catchup=True, max_active_runs=99)
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda turn: firing.fire_due(), range(40)))
        assert [run.ds for run in ended_runs(pipeline, 12)] == [days_ago(n) for n in range(12, 0, -1)]

    @pytest.mark.matrix
    def test_a_slow_pipeline_neither_overlaps_nor_piles_up_and_pause_stops_it(self):
        pipeline = save(sql("SELECT SLEEP(2.2)"), schedule="every 1s")
        ended_runs(pipeline, 2)
        firing.set_paused(pipeline, True, "tester")
        runs = [wait(run) for run in pipeline.runs.order_by("id")]
        assert all(earlier.ended_at <= later.started_at for earlier, later in pairwise(runs))
        assert pipeline.runs.count() == len(runs) <= 4

    def test_depending_on_the_past_holds_a_run_until_the_one_before_succeeds(self):
        settings = {"schedule": "@daily", "start_date": days_ago(3), "catchup": True, "depends_on_past": True}
        pipeline = save(value(f"1 / (ds != '{days_ago(3)}')"), **settings)
        until(lambda: pipeline.runs.filter(held_for__contains="depends on its past").exists())
        failed, _ = pipeline.runs.order_by("id")
        commands.mark(step(failed), Status.SUCCEEDED, "tester")
        assert [run.status for run in ended_runs(pipeline, 3)] == ["succeeded"] * 3

    def test_a_backfill_runs_what_its_preview_showed(self):
        pipeline, days = (
            save(value("1 / (ds != '2026-03-29')"), schedule="30 2 * * *", timezone="Europe/Berlin"),
            (date(2026, 3, 28), date(2026, 3, 30)),
        )

        def will_run(redo):
            return [slot.ds[-2:] for slot in backfills.preview(pipeline, *days, redo) if slot.will_run]

        assert will_run("missing") == ["28", "29", "30"]
        backfills.start(pipeline, *days, "missing", 2, "tester")
        assert [run.status for run in ended_runs(pipeline, 3)] == ["succeeded", "failed", "succeeded"]
        assert [will_run(redo) for redo in backfills.REDO] == [[], ["29"], ["28", "29", "30"]]

    def test_a_backfill_past_the_limit_is_refused(self):
        pipeline = save(value("1"), schedule="every 1m", end_date="2020-01-01")
        with pytest.raises(Problem, match="more than 2,000 intervals"):
            backfills.preview(pipeline, date(2000, 1, 1), date(2020, 1, 1), "all")
