"""Runs for past intervals."""

import itertools
from dataclasses import dataclass
from datetime import date, timedelta

from django.db import transaction
from django.utils import timezone

from accounts.models import audit
from connections.connectors.errors import Problem
from pipelines import parameters, permissions
from pipelines.engine import commands, flow, past, states
from pipelines.models import ACTIVE, Backfill, Pipeline, Run, Status
from pipelines.schedules import Interval, Schedule

MOST_RUNS = 2000
REDO = {"missing": "Only intervals with no Run", "failed": "Those, and failed ones", "all": "All intervals"}


@dataclass(frozen=True)
class Slot:
    interval: Interval
    ds: str
    last_run: past.AnyRun | None
    will_run: bool


def preview(pipeline: Pipeline, first_day: date, last_day: date, redo: str) -> list[Slot]:
    """The intervals that start on those days and have ended. Without a schedule, each day is one."""
    if last_day < first_day:
        raise Problem("The last day is before the first. Swap them.")
    if first_day.year < 1900:
        raise Problem("Give a first day in 1900 or later.")
    zone, now = pipeline.definition.zone, timezone.now()
    schedule = pipeline.definition.timetable or Schedule("@daily", zone)
    start, end = (
        schedule.midnight(first_day),
        schedule.midnight(min(last_day, now.date()) + timedelta(days=1)),
    )
    ended = itertools.takewhile(lambda span: span.start < end and span.end <= now, schedule.intervals_from(start))
    intervals = list(itertools.islice(ended, MOST_RUNS + 1))
    if len(intervals) > MOST_RUNS:
        raise Problem(f"Those days hold more than {MOST_RUNS:,} intervals, which is the limit. Choose fewer days.")
    runs = past.runs(pipeline, interval_start__gte=start, interval_start__lt=end)
    latest = {run.interval_start: run for run in runs}
    return [
        Slot(
            span,
            str(span.start.astimezone(zone).date()),
            (run := latest.get(span.start)),
            _is_wanted(run, redo),
        )
        for span in intervals
    ]


def misdating_steps(pipeline: Pipeline) -> list[str]:
    return [name for name in pipeline.definition.order if pipeline.definition.step(name).misdates]


def _is_wanted(last_run: past.AnyRun | None, redo: str) -> bool:
    if not last_run or last_run.is_active:
        return not last_run
    return redo == "all" or (redo == "failed" and last_run.status in flow.TROUBLE)


@transaction.atomic
def start(
    pipeline: Pipeline,
    first_day: date,
    last_day: date,
    redo: str,
    parallel: int,
    actor: str,
    accepts_todays_rows: bool = False,
) -> Backfill:
    permissions.check_run(actor, pipeline)
    if not 1 <= parallel <= MOST_RUNS:
        raise Problem(f"Let between 1 and {MOST_RUNS:,} Runs go at once.")
    if (steps := misdating_steps(pipeline)) and not accepts_todays_rows:
        raise Problem(
            f"“{steps[0]}” would store today's rows under past dates. Confirm that, or filter its source by ds."
        )
    intervals = [slot.interval for slot in preview(pipeline, first_day, last_day, redo) if slot.will_run]
    if not intervals:
        raise Problem("No interval on those days needs a Run. Choose other days, or redo all.")
    backfill = pipeline.backfills.create(first_day=first_day, last_day=last_day, parallel=parallel)
    audit(actor, "started a backfill", f"{pipeline} {backfill}")
    facts = {"trigger": Run.Trigger.BACKFILL, "started_by": actor, "backfill": backfill}
    params = parameters.settle(pipeline.definition.params, {})
    for interval in intervals:
        states.add_run(pipeline, params=params, interval_start=interval.start, interval_end=interval.end, **facts)
    states.admit_runs(pipeline)
    return backfill


@transaction.atomic
def cancel_remaining(backfill: Backfill, actor: str) -> None:
    for run in backfill.runs.filter(status__in=ACTIVE).exclude(held_for="").order_by("-id"):
        commands.cancel(run, actor)


@transaction.atomic
def retry_failed(backfill: Backfill, actor: str) -> None:
    for run in backfill.runs.filter(status__in=[Status.FAILED, Status.CANCELLED]).order_by("id"):
        commands.retry(run, actor, latest=True)
