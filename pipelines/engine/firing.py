"""Creates the Runs that schedules call for."""

from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from accounts.models import audit
from pipelines import parameters, permissions
from pipelines.engine import rows, states
from pipelines.engine.rows import change
from pipelines.models import Pipeline, Run, Status
from pipelines.schedules import SECOND


def plan_next(pipeline: Pipeline) -> None:
    """After the schedule has changed, or a pause has ended."""
    definition, upcoming = pipeline.definition, None
    if (schedule := definition.timetable) and not pipeline.is_paused:
        since: datetime | None = timezone.now()
        if definition.catchup:
            fired = pipeline.runs.filter(trigger=Run.Trigger.SCHEDULE).order_by("-interval_end").first()
            since = fired.interval_end if fired else None if definition.start_date else since
        upcoming = next(schedule.due_after(since), None)
    change(pipeline, next_run_at=upcoming and upcoming.end)


@transaction.atomic
def set_paused(pipeline: Pipeline, is_paused: bool, actor: str) -> None:
    permissions.check_run(actor, pipeline)
    if Pipeline.objects.filter(id=pipeline.id, is_paused=not is_paused).exists():
        audit(actor, "paused a Pipeline" if is_paused else "resumed a Pipeline", pipeline)
        change(pipeline, is_paused=is_paused)
        plan_next(pipeline)


def fire_due() -> None:
    if not rows.count(Pipeline, "next_run_at <= %s", rows.now()):
        return
    now = timezone.now()
    # While one scheduled Run is held, the next is not made, so a slow Pipeline piles nothing up.
    held = Run.objects.filter(pipeline=OuterRef("id"), status=Status.WAITING, trigger=Run.Trigger.SCHEDULE)
    due = Pipeline.objects.filter(next_run_at__lte=now).exclude(Exists(held.exclude(held_for="")))
    for id in list(due.order_by("next_run_at").values_list("id", flat=True)):
        with transaction.atomic():
            if pipeline := due.select_related("current").filter(id=id).first():
                _fire(pipeline, now)


def _fire(pipeline: Pipeline, now: datetime) -> None:
    definition, schedule = pipeline.definition, pipeline.definition.timetable
    assert schedule and pipeline.next_run_at
    interval = next(schedule.due_after(pipeline.next_run_at - SECOND))
    if not definition.catchup:
        interval = next(schedule.due_after(schedule.latest_tick(now) - SECOND), interval)
    following = next(schedule.due_after(interval.end), None)
    change(pipeline, next_run_at=following and following.end)
    if not pipeline.runs.filter(trigger=Run.Trigger.SCHEDULE, interval_end=interval.end).exists():
        states.create_run(
            pipeline,
            trigger=Run.Trigger.SCHEDULE,
            params=parameters.settle(definition.params, {}),
            interval_start=interval.start,
            interval_end=interval.end,
        )
