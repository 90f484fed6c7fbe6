"""A Run as plain data, for scripts."""

from typing import Any

from pipelines.models import Attempt, Run, StepRun
from pipelines.results import as_json

_COUNTS = ("rows_read", "rows_written", "rows_verified")


def run_as_json(run: Run) -> dict[str, Any]:
    step_runs = list(run.step_runs.select_related("attempt"))
    items: dict[int | None, list[StepRun]] = {}
    for step_run in step_runs:
        items.setdefault(step_run.parent_id, []).append(step_run)
    return {
        "id": run.id,
        "pipeline": run.pipeline.name,
        "status": run.status,
        "seconds": round(run.seconds or 0, 3),
        "error": run.error or None,
        "trigger": run.trigger,
        "ds": run.ds,
        "params": run.params,
        "created_at": run.created_at.isoformat(),
        "steps": [_step_as_json(step_run, items.get(step_run.id)) for step_run in items.get(None, [])],
    }


def _step_as_json(step_run: StepRun, items: list[StepRun] | None = None) -> dict[str, Any]:
    attempt = step_run.attempt or Attempt(number=0)
    return {
        "name": str(step_run),
        "status": step_run.status,
        **{count: getattr(attempt, count) for count in _COUNTS},
        "value": as_json(step_run.result.value),
        "error": step_run.error or None,
        "attempts": attempt.number,
        "note": step_run.note or None,
        "notices": attempt.notices,
        **({"items": list(map(_step_as_json, items))} if items else {}),
    }


def log_of(attempt: Attempt) -> str:
    """The log, with each statement where it was sent."""
    return "".join(attempt.chunks.values_list("text", flat=True))
