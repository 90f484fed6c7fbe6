"""Runs another Pipeline, and waits for it."""

from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Any

from django.db import transaction
from pydantic import Field

from connections.connectors.base import Traits
from connections.connectors.errors import Problem
from pipelines import parameters
from pipelines.models import Pipeline, Run, Status
from pipelines.results import StepResult
from pipelines.schedules import Interval
from pipelines.schema import Templated
from pipelines.steps.base import DayTemplate, NotYet, PipelineName, Step

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext

# The other Run's end wakes this Step at once; this is for when it ends just as this Step pauses.
LOOK_AGAIN = timedelta(seconds=5)


class RunPipeline(Step):
    label = "Run a Pipeline"
    summary = "Run another Pipeline and wait for it."
    icon = "pipeline"
    rank = 10

    pipeline: PipelineName
    date: DayTemplate = ""
    params: Annotated[
        dict[str, Any], Templated(), Field(title="Parameters"), Traits(placeholder="region={{ item }}")
    ] = {}

    @property
    def described(self) -> str:
        return self.pipeline

    @property
    def effect(self) -> str:
        return f"Runs the Pipeline {self.pipeline}."

    def run(self, context: StepContext) -> StepResult:
        called = Run.objects.filter(caller__step_run=context.step_run).first()
        if not called or not (called.caller_id == context.attempt.id or called.is_active):
            called = self._start(context)
        elif called.caller_id != context.attempt.id:
            Run.objects.filter(id=called.id).update(caller=context.attempt)
        if called.is_active:
            raise NotYet(f"{called} of “{called.pipeline}”", LOOK_AGAIN)
        if called.status != Status.SUCCEEDED:
            raise Problem(f"{called} of “{called.pipeline}” did not succeed. Open it for the cause.", called.error)
        return StepResult(called.id)

    def _start(self, context: StepContext) -> Run:
        from pipelines.engine import states

        other, own = Pipeline.objects.named(self.pipeline), context.run
        caller: Run | None = own
        while caller:
            if caller.pipeline_id == other.id:
                raise Problem(f"“{other}” would run itself, for ever. Remove one of the Steps that run it.")
            caller = caller.caller.step_run.run if caller.caller else None
        interval = Interval(own.interval_start, own.interval_end)
        if self.date or other.definition.zone != own.version.definition.zone:
            interval = other.definition.interval_on(context.renderer.day(self.date or "{{ ds }}"))
        given = {name: context.renderer.native(value) for name, value in self.params.items()}
        with transaction.atomic():
            context.check_now()
            called = states.create_run(
                other,
                trigger=Run.Trigger.PIPELINE,
                started_by=f"{own.pipeline} · {own}",
                caller=context.attempt,
                params=parameters.settle(other.definition.params, given),
                interval_start=interval.start,
                interval_end=interval.end,
            )
        context.log(f"Started {called} of “{other}”.")
        return called


STEP = RunPipeline
