"""The rules for which Step goes next and how a Run ends. They change nothing themselves."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from pipelines import durations
from pipelines.engine import past
from pipelines.models import ACTIVE, Run, Status, StepRun
from pipelines.steps.base import Step

LONGEST_RETRY_DELAY = timedelta(days=1)
TROUBLE = (Status.NEEDS_ATTENTION, Status.FAILED, Status.CANCELLED)


@dataclass(frozen=True)
class Skip:
    why: str
    is_blocked: bool = False


def reason_to_skip(step: Step, earlier: Collection[StepRun]) -> Skip | None:
    """For a Step whose earlier Steps have all ended."""
    troubled = next((other for other in earlier if other.status in TROUBLE or other.is_blocked), None)
    if step.run_on == "always":
        return None
    if step.run_on == "failure":
        return None if troubled else Skip("No earlier Step failed.")
    if troubled:
        return Skip(troubled.note if troubled.is_blocked else f"“{troubled}” did not succeed.", is_blocked=True)
    # One success is enough, so that branches can join again.
    if earlier and all(other.status == Status.SKIPPED for other in earlier):
        return Skip("The Steps before it were skipped.")
    return None


def reason_to_hold(run: Run) -> str:
    """What a Run must wait for before its first Step. A backfill has a limit of its own."""
    definition, runs = run.pipeline.definition, run.pipeline.runs
    most = run.backfill.parallel if run.backfill else definition.max_active_runs
    if runs.filter(status__in=ACTIVE, held_for="", backfill=run.backfill_id).count() >= most:
        return f"an earlier Run to end, since at most {most} may be active"
    timed = (Run.Trigger.SCHEDULE, Run.Trigger.BACKFILL)
    if definition.depends_on_past and run.trigger in timed:
        previous = past.last(
            run.pipeline, by="interval_start", trigger__in=timed, interval_start__lt=run.interval_start
        )
        if previous and not past.last(run.pipeline, interval_start=previous.interval_start, status=Status.SUCCEEDED):
            return f"{previous} to succeed, since the Pipeline depends on its past"
    return ""


def overall(statuses: Collection[str]) -> Status:
    return next((status for status in TROUBLE if status in statuses), Status.SUCCEEDED)


def retry_delay(step: Step, failures: int) -> timedelta:
    first = durations.parse(step.retry_delay)
    longest = max(first, LONGEST_RETRY_DELAY).total_seconds()
    return timedelta(seconds=min(first.total_seconds() * step.retry_backoff ** (failures - 1), longest))
