"""Waits until another Pipeline has succeeded for a day."""

from datetime import datetime, time, timedelta
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from connections.connectors.errors import Problem
from pipelines.engine import past
from pipelines.models import Pipeline, Status
from pipelines.results import StepResult
from pipelines.steps.base import DayTemplate, PipelineName
from pipelines.steps.sensor import Sensor

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext


class WaitForPipeline(Sensor):
    label = "Wait for a Pipeline"
    summary = "Go on once another Pipeline has succeeded."
    rank = 7

    pipeline: PipelineName
    step: Annotated[str, Field(description="Empty: the whole Run.")] = ""
    date: DayTemplate = ""

    @property
    def described(self) -> str:
        return f"{self.pipeline} {self.step}".strip()

    def run(self, context: StepContext) -> StepResult:
        other = Pipeline.objects.named(self.pipeline)
        if self.step and self.step not in other.definition.steps:
            raise Problem(f"“{other}” has no Step “{self.step}”. Its Steps are {', '.join(other.definition.steps)}.")
        day = context.renderer.day(self.date or "{{ ds }}")
        start = datetime.combine(day, time(), other.definition.zone)
        when = {"interval_start__gte": start, "interval_start__lt": start + timedelta(days=1)}
        # On the same schedule, several Runs may share a ds, and only the same interval will do.
        own = context.run.version.definition
        if not self.date and context.run.is_timed and own.timing[:2] == other.definition.timing[:2]:
            when["interval_start"] = context.run.interval_start
        latest = past.last(other, "id", context.run.id, **when)
        status = (past.status_of_step(latest, self.step) if self.step else latest.status) if latest else None
        if not latest or status != Status.SUCCEEDED:
            state = f" ({latest} is {Status(status).label.lower()})" if status else ""
            raise self.not_yet(f"“{self.described}” to succeed for {day}{state}")
        context.log(f"{latest} of “{other}” has got that far.")
        return StepResult(latest.id)


STEP = WaitForPipeline
