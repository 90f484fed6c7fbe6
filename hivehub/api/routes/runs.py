import datetime
from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated, Any, Literal, TypedDict

from ninja import Query
from ninja.params.functions import Header
from pydantic import Field

from accounts.models import Role
from connections.connectors.errors import Problem
from connections.connectors.monitor import Monitor
from hivehub.api.bodies import Body
from hivehub.api.callers import Caller
from hivehub.api.errors import Missing
from hivehub.api.paging import Page, Paging
from hivehub.api.routes import jobs
from hivehub.api.routes.pipelines import find_pipeline
from hivehub.api.routing import route
from pipelines import permissions, reports, triggers
from pipelines.engine import commands
from pipelines.models import Attempt, LogChunk, Run, Status, StepRun, Wait
from pipelines.reports import RunFacts, StepFacts

BUSY_STEPS = 15
STEPS_ON_A_PAGE = 2000


class Trigger(Body):
    pipeline: str = Field(max_length=100)
    params: dict[str, Any] = {}
    date: datetime.date | None = Field(None, strict=False, description="Sets ds. Default: today.")


class Retry(Body):
    all: bool = Field(False, description="Every Step, not only those that did not succeed.")
    from_step: str = Field("", description="This Step and all that come after it.")
    latest: bool = Field(False, description="Use the Pipeline's definition as it is now.")


class Mark(Body):
    step: str = Field(min_length=1, description="A Step, or an item such as copy[3].")
    status: Literal["succeeded", "skipped"]


class OneTransfer(Body):
    step: str = Field("", description="Default: the Run's only transfer.")


class Progress(TypedDict):
    status: str
    is_active: bool
    busy: list[StepFacts]


class AttemptFacts(TypedDict):
    id: int
    step: str
    attempt: int
    status: str


class LogPiece(TypedDict):
    attempt_id: int
    is_statement: bool
    text: str


def _find(id: int) -> Run:
    if not (run := Run.objects.select_related("pipeline", "version").filter(id=id).first()):
        raise Missing(f"There is no Run {id}. `hivehub runs list` shows the latest.")
    return run


def _step(run: Run, name: str) -> StepRun:
    """Without a name, the Run's only transfer."""
    if not name:
        transfers = [step_run for step_run in run.step_runs.filter(key="") if step_run.step.kind == "transfer"]
        if len(transfers) != 1:
            raise Problem(f"{run} has {len(transfers)} transfers. Name the Step.")
        name = f"{transfers[0]}[publish]" if transfers[0].items.filter(key="publish").exists() else str(transfers[0])
    step, _, key = name.removesuffix("]").partition("[")
    if not (step_run := run.step_runs.filter(name=step, key=key).first()):
        raise Problem(f"{run} has no Step “{name}”. `hivehub runs show {run.id}` lists them.")
    return step_run


def _fitting(runs: list[Run]) -> Iterator[Run]:
    steps = 0
    for run in runs:
        yield run
        if (steps := steps + len(run.version.definition.steps)) >= STEPS_ON_A_PAGE:
            return


@route("GET", "/runs", Role.VIEWER)
def list_runs(
    caller: Caller, paging: Query[Paging], pipeline: str = "", status: Status | None = None
) -> Page[RunFacts]:
    """List Runs, newest first.
    Their Steps come without `items`, and a page ends early once it holds 2,000 Steps."""
    runs = find_pipeline(pipeline).runs.all() if pipeline else Run.objects.all()
    runs = (runs.filter(status=status) if status else runs).select_related("pipeline", "version")
    return paging.page_at_once(runs, "-id", lambda found: reports.runs_as_json(list(_fitting(found))))


@route("POST", "/runs", Role.OPERATOR)
def start_run(
    caller: Caller,
    body: Trigger,
    key: Annotated[str, Header(alias="Idempotency-Key", max_length=200)] = "",
) -> RunFacts:
    """Start a Run.
    A request that repeats an `Idempotency-Key` for the same Pipeline gets the first one's Run, and starts none."""
    pipeline = find_pipeline(body.pipeline)
    if not key:
        return get_run(caller, commands.start(pipeline, caller.actor, body.params, body.date).id)
    return get_run(caller, triggers.start_once(pipeline, key, caller.actor, body.params, body.date).id)


@route("GET", "/runs/{id}", Role.VIEWER)
def get_run(caller: Caller, id: int) -> RunFacts:
    """Get a Run, with its Steps and their items."""
    return reports.run_as_json(_find(id))


@route("GET", "/runs/{id}/progress", Role.VIEWER)
def get_progress(caller: Caller, id: int, steps: bool = True) -> Progress:
    """Get a Run's status and a few of its busy Steps.
    It is cheap to poll, however large the Run is."""
    run = _find(id)
    busy = run.step_runs.filter(ended_at=None).exclude(waits_for__in=[Wait.STEPS, Wait.TURN])
    shown = reports.steps_as_json(busy[:BUSY_STEPS]) if steps and run.is_active else []
    return {"status": run.status, "is_active": run.is_active, "busy": shown}


@route("GET", "/runs/{id}/attempts", Role.VIEWER)
def list_attempts(caller: Caller, id: int, paging: Query[Paging]) -> Page[AttemptFacts]:
    """List a Run's Attempts, oldest first."""
    attempts = Attempt.objects.filter(step_run__run=_find(id)).select_related("step_run")
    return paging.page(
        attempts.only("number", "status", "step_run__name", "step_run__key"),
        "id",
        lambda one: AttemptFacts(id=one.id, step=str(one.step_run), attempt=one.number, status=one.status),
    )


@route("GET", "/runs/{id}/logs", Role.VIEWER)
def list_logs(caller: Caller, id: int, paging: Query[Paging]) -> Page[LogPiece]:
    """Read a Run's log and statements, in the order in which they were written."""
    # The ids first, so that no text is read only to be sorted.
    ids = paging.following(_find(id).chunks.all(), "id").values("id")
    return paging.page(
        LogChunk.objects.filter(id__in=ids),
        "id",
        lambda chunk: LogPiece(attempt_id=chunk.attempt_id, is_statement=chunk.is_statement, text=chunk.text),
    )


@route("POST", "/runs/{id}/cancel", Role.OPERATOR)
def cancel_run(caller: Caller, id: int) -> RunFacts:
    """Stop a Run, and its queries on the servers."""
    commands.cancel(_find(id), caller.actor)
    return get_run(caller, id)


@route("POST", "/runs/{id}/retry", Role.OPERATOR)
def retry_run(caller: Caller, id: int, body: Retry = Retry()) -> RunFacts:  # noqa: B008
    """Run again the Steps that did not succeed."""
    commands.retry(_find(id), caller.actor, body.all, body.from_step, body.latest)
    return get_run(caller, id)


@route("POST", "/runs/{id}/resolve", Role.OPERATOR)
def resolve_run(caller: Caller, id: int) -> RunFacts:
    """Close a Run that needs attention, leaving its tables as they are."""
    commands.resolve(_find(id), caller.actor)
    return get_run(caller, id)


@route("POST", "/runs/{id}/mark", Role.OPERATOR)
def mark_step(caller: Caller, id: int, body: Mark) -> RunFacts:
    """Count a Step as succeeded or skipped, and go on from there."""
    commands.mark(_step(_find(id), body.step), Status(body.status), caller.actor)
    return get_run(caller, id)


@route("POST", "/runs/{id}/undo", Role.OPERATOR)
def undo_replace(caller: Caller, id: int, body: OneTransfer = OneTransfer()) -> RunFacts:  # noqa: B008
    """Give a table back the rows that this Run replaced."""
    commands.undo(_step(_find(id), body.step), caller.actor)
    return get_run(caller, id)


def _compared(monitor: Monitor, subject: Any) -> dict[str, Any]:
    from pipelines.steps.transfer import comparison

    return asdict(comparison.compare(monitor, subject))


@route("POST", "/runs/{id}/compare", Role.OPERATOR)
def compare_ends(caller: Caller, id: int, body: OneTransfer = OneTransfer()) -> jobs.Job[dict[str, Any]]:  # noqa: B008
    """Compare a transfer's source and target as they are now.
    The result has `is_same`, `source_rows`, `hive_rows`, the `columns` that differ, and `examples` of rows."""
    # It brings Arrow, which no other route needs.
    from pipelines.steps.transfer import comparison

    permissions.check_run(caller.actor, (run := _find(id)).pipeline)
    return jobs.start(caller, _compared, comparison.subject_of(_step(run, body.step)))
