"""A Run as plain data, for scripts."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NotRequired, TypedDict

from django.db.models import F, QuerySet
from django.db.models.functions import Substr

from pipelines import results
from pipelines.models import Attempt, Run, Status, StepRun

# A packed result starts with its value, and may go on for megabytes.
_HEAD = 2000
_OWN = ("id", "run_id", "parent_id", "attempt_id", "name", "key", "status", "error", "note")
_OF_ATTEMPT = ("number", "phase", "notices", "rows_read", "rows_written", "rows_verified")


class StepFacts(TypedDict):
    name: str
    status: str
    rows_read: int | None
    rows_written: int | None
    rows_verified: int | None
    value: Any
    error: str | None
    attempts: int
    phase: str | None
    note: str | None
    notices: list[str]
    for_each: NotRequired[bool]
    items: NotRequired[list[StepFacts]]


class RunFacts(TypedDict):
    id: int
    pipeline: str
    status: str
    seconds: float
    error: str | None
    version: int
    trigger: str
    started_by: str | None
    ds: str
    params: dict[str, Any]
    created_at: str
    waits_for: str | None
    steps: list[StepFacts]


def run_as_json(run: Run) -> RunFacts:
    rows = _rows(run.step_runs.all())
    items = defaultdict(list)
    for row in rows:
        items[row["parent_id"]].append(row)
    steps = [_step(row) for row in items[None]]
    for row, step in zip(items[None], steps, strict=True):
        if own := items[row["id"]]:
            step["for_each"] = bool(run.version.definition.step(row["name"]).for_each)
            step["items"] = list(map(_step, own))
    return _run(run, steps)


def runs_as_json(runs: list[Run]) -> Iterator[RunFacts]:
    """Without the items of their Steps, of which one Run may have 100,000."""
    steps = defaultdict(list)
    for row in _rows(StepRun.objects.filter(run__in=runs, key="")):
        steps[row["run_id"]].append(_step(row))
    return (_run(run, steps[run.id]) for run in runs)


def steps_as_json(step_runs: QuerySet[StepRun]) -> list[StepFacts]:
    return list(map(_step, _rows(step_runs)))


def _run(run: Run, steps: list[StepFacts]) -> RunFacts:
    return {
        "id": run.id,
        "pipeline": run.pipeline.name,
        "status": run.status,
        "seconds": round(run.seconds or 0, 3),
        "error": run.error or None,
        "version": run.version.number,
        "trigger": run.trigger,
        "started_by": run.started_by or None,
        "ds": run.ds,
        "params": run.params,
        "created_at": run.created_at.isoformat(),
        "waits_for": run.held_for or None,
        "steps": steps,
    }


def _rows(step_runs: QuerySet[StepRun]) -> list[Any]:
    of_attempt = {name: F(f"attempt__{name}") for name in _OF_ATTEMPT}
    rows: list[Any] = list(step_runs.values(*_OWN, **of_attempt, head=Substr("attempt__packed_result", 1, _HEAD)))
    long = {}
    for row in rows:
        row["value"] = None
        if row["head"] and row["status"] == Status.SUCCEEDED:
            try:
                row["value"] = results.unpack_value(row["head"])
            except ValueError:
                long[row["attempt_id"]] = row
    for id, attempt in Attempt.objects.only("packed_result").in_bulk(long).items():
        long[id]["value"] = results.unpack_value(attempt.packed_result)
    return rows


def _step(row: dict[str, Any]) -> StepFacts:
    return {
        "name": f"{row['name']}[{row['key']}]" if row["key"] else row["name"],
        "status": row["status"],
        "rows_read": row["rows_read"],
        "rows_written": row["rows_written"],
        "rows_verified": row["rows_verified"],
        "value": results.as_json(row["value"]),
        "error": row["error"] or None,
        "attempts": row["number"] or 0,
        "phase": (row["status"] == Status.RUNNING and row["phase"]) or None,
        "note": row["note"] or None,
        "notices": row["notices"] or [],
    }


def log_of(attempt: Attempt) -> str:
    """The log, with each statement where it was sent."""
    return "".join(attempt.chunks.values_list("text", flat=True))
