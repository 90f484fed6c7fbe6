"""How a Pipeline's intervals went, whether or not retention has removed their Runs."""

from typing import Any

from pipelines.models import Pipeline, Run, Status
from pipelines.models.upkeep import PastRun

type AnyRun = Run | PastRun


def runs(pipeline: Pipeline, **conditions: Any) -> list[AnyRun]:
    """Oldest first."""
    found: list[AnyRun] = [*pipeline.runs.filter(**conditions), *pipeline.past_runs.filter(**conditions)]
    return sorted(found, key=lambda run: run.id)


def last(pipeline: Pipeline, by: str = "id", but: int = 0, **conditions: Any) -> AnyRun | None:
    both = (pipeline.runs, pipeline.past_runs)
    found = (some.filter(**conditions).exclude(id=but).order_by(by, "id").last() for some in both)
    return max(filter(None, found), key=lambda run: (getattr(run, by), run.id), default=None)


def status_of_step(run: AnyRun, name: str) -> str | None:
    if isinstance(run, Run):
        return run.step_runs.filter(name=name, key="").values_list("status", flat=True).first()
    return run.other_steps.get(name, Status.SUCCEEDED) if name in run.version.definition.steps else None
