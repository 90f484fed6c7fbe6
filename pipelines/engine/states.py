"""Every change to the status of a Run, StepRun or Attempt.

Each runs in one short transaction. Transactions take turns, on PostgreSQL as on SQLite, so changes never interleave.
"""

import itertools
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from pipelines.engine import dispatch, flow, outcomes, rows, signals
from pipelines.engine.rows import change
from pipelines.models import Attempt, Pipeline, PipelineVersion, Pool, Run, Status, StepRun, Target, Wait

MOST_INTERRUPTIONS = 3
RECOVERY_DELAY = timedelta(seconds=2)
NOT_ADMITTED = "its turn"
_BUSY = (Status.QUEUED, Status.RUNNING)


def _with_run(step_run: StepRun) -> StepRun:
    step_run.run = rows.get(Run, step_run.run_id)
    step_run.run.version = _version(step_run.run.version_id)
    return step_run


@lru_cache(maxsize=256)
def _version(id: int) -> PipelineVersion:
    return rows.get(PipelineVersion, id)


def step_runs_of(run: Run) -> dict[str, StepRun]:
    return {step_run.name: step_run for step_run in _own(run, rows.fetch(StepRun, "run_id = %s AND key = ''", run.id))}


def _own(run: Run, step_runs: list[StepRun]) -> list[StepRun]:
    for step_run in step_runs:
        step_run.run = run
    return sorted(step_runs, key=lambda step_run: step_run.id)


def fresh_state(run: Run, name: str) -> dict[str, Any]:
    step = run.version.definition.step(name)
    return {
        **{"status": Status.WAITING, "waits_for": Wait.STEPS, "note": "", "error": "", "is_blocked": False},
        **{"started_at": None, "ended_at": None, "due_at": None, "failures": 0, "interruptions": 0},
        **{"queue": step.queue, "pool": step.pool, "priority": step.priority, "is_looking_again": False},
    }


@transaction.atomic
def create_run(pipeline: Pipeline, **facts: Any) -> Run:
    run = add_run(pipeline, **facts)
    admit_runs(pipeline)
    return run


def add_run(pipeline: Pipeline, **facts: Any) -> Run:
    run = Run.objects.create(
        pipeline=pipeline, version=pipeline.version, status=Status.WAITING, held_for=NOT_ADMITTED, **facts
    )
    names = pipeline.definition.order
    StepRun.objects.bulk_create(StepRun(run=run, name=name, **fresh_state(run, name)) for name in names)
    return run


def admit_runs(pipeline: Pipeline) -> None:
    """Let in the held Runs that may start now, oldest interval first."""
    held = pipeline.runs.filter(status=Status.WAITING).exclude(held_for="").order_by("interval_start", "id")
    while run := held.select_related("version").first():
        if reason := flow.reason_to_hold(run):
            # Those behind it wait too, unless they came another way.
            held = held.exclude(trigger=run.trigger, backfill=run.backfill_id)
            if run.held_for != reason:
                change(run, held_for=reason)
        else:
            change(run, held_for="", status=Status.QUEUED)
            advance(run)


def advance(run: Run) -> None:
    """Release or skip each Step whose earlier Steps have ended, and end the Run when none is left."""
    definition, step_runs = run.version.definition, step_runs_of(run)
    ready = []
    for name in definition.order:
        step_run, earlier = step_runs[name], [step_runs[other] for other in definition.upstream[name]]
        if step_run.waits_for != Wait.STEPS or any(other.is_active for other in earlier):
            continue
        if skip := flow.reason_to_skip(definition.step(name), earlier):
            close(step_run, Status.SKIPPED, note=skip.why, is_blocked=skip.is_blocked)
        elif definition.step(name).has_items and step_run.items.exists():
            # A retry kept the items that had succeeded.
            change(step_run, waits_for=Wait.ITEMS, started_at=timezone.now())
            advance_items(step_run)
            advance(run)
            return
        else:
            ready.append(step_run)
    release(ready)
    if not any(step_run.is_active for step_run in step_runs.values()):
        _end_run(run, list(step_runs.values()))
    elif not ready:
        _show_waiting(run)


def _end_run(run: Run, step_runs: list[StepRun]) -> None:
    status = flow.overall({step_run.status for step_run in step_runs})
    culprit = next((step_run for step_run in step_runs if step_run.status == status), None)
    error = culprit.error if culprit and status != Status.SUCCEEDED else ""
    change(run, status=status, ended_at=timezone.now(), error=error, held_for="")
    signals.run_ended.send(Run, run=run)
    admit_runs(Pipeline.objects.select_related("current").get(id=run.pipeline_id))


def _show_waiting(run: Run) -> None:
    if not rows.count(StepRun, "run_id = %s AND status IN (%s, %s)", run.id, *_BUSY):
        change(run, status=Status.WAITING)


def release(step_runs: Iterable[StepRun]) -> None:
    """Queue them, or line them up for their pools."""
    pools = set()
    for step_run in sorted(step_runs, key=lambda step_run: -step_run.priority):
        if step_run.pool:
            change(step_run, status=Status.WAITING, waits_for=Wait.POOL)
            pools.add(step_run.pool)
        else:
            _queue(step_run)
    for pool in sorted(pools):
        fill_pool(pool)


def _queue(step_run: StepRun) -> None:
    change(step_run, status=Status.QUEUED, waits_for="", due_at=timezone.now())
    dispatch.wake_worker(step_run.queue)


@transaction.atomic
def fill_pool(name: str) -> None:
    pool = Pool.objects.filter(name=name).first()
    members = StepRun.objects.filter(pool=name)
    lined_up = members.filter(status=Status.WAITING, waits_for=Wait.POOL).order_by("-priority", "id")
    for step_run in lined_up[: max(pool.slots - members.filter(status__in=_BUSY).count(), 0)] if pool else lined_up:
        _queue(step_run)


@transaction.atomic
def claim(queue: str, worker: str) -> Attempt | None:
    """Take the most urgent StepRun of the queue."""
    most_urgent = "status = %s AND queue = %s ORDER BY priority DESC, is_looking_again, id LIMIT 1"
    found = rows.fetch(StepRun, most_urgent, Status.QUEUED, queue)
    return _open_attempt(_with_run(found[0]), worker) if found else None


def _open_attempt(step_run: StepRun, worker: str) -> Attempt:
    now, run = timezone.now(), step_run.run
    last = step_run.attempts.defer("packed_result").last() if step_run.attempt_id else None
    running = {"status": Status.RUNNING, "worker": worker, "heartbeat_at": now, "resumed_at": now}
    if last and last.status == Status.WAITING:
        change(attempt := last, **running)
    else:
        number = last.number + 1 if last else 1
        attempt = Attempt.objects.create(
            step_run=step_run, number=number, version=run.version, started_at=now, **running
        )
    change(step_run, status=Status.RUNNING, attempt=attempt, started_at=step_run.started_at or now, note="")
    if run.status != Status.RUNNING:
        change(run, status=Status.RUNNING, started_at=run.started_at or now)
    return attempt


def is_running(attempt: Attempt) -> bool:
    return bool(rows.count(Attempt, "id = %s AND status = %s", attempt.id, Status.RUNNING))


@transaction.atomic(savepoint=False)
def finish(attempt: Attempt, outcome: outcomes.Outcome, silent_since: datetime | None = None) -> bool:
    """Does nothing, and returns False, if the Attempt has been ended by someone else."""
    if not is_running(attempt):
        return False
    if silent_since and rows.get(Attempt, attempt.id).heartbeat_at >= silent_since:
        return False
    step_run = _with_run(rows.get(StepRun, attempt.step_run_id))
    if step_run.run.cancel_requested and isinstance(outcome, outcomes.Paused | outcomes.Expanded | outcomes.HandedBack):
        outcome = outcomes.Stopped()
    _record(attempt, step_run, outcome)
    signals.attempt_ended.send(Attempt, attempt=attempt, step_run=step_run)
    if step_run.pool:
        fill_pool(step_run.pool)
    if not step_run.is_active:
        follow(step_run)
    elif step_run.status == Status.WAITING:
        _show_waiting(step_run.run)
    return True


def _record(attempt: Attempt, step_run: StepRun, outcome: outcomes.Outcome) -> None:
    now = timezone.now()
    match outcome:
        case outcomes.Succeeded(packed_result):
            change(attempt, status=Status.SUCCEEDED, ended_at=now, packed_result=packed_result)
            close(step_run, Status.SUCCEEDED)
        case outcomes.Skipped(why):
            change(attempt, status=Status.SKIPPED, ended_at=now)
            close(step_run, Status.SKIPPED, note=why)
        case outcomes.Stopped():
            change(attempt, status=Status.CANCELLED, ended_at=now)
            close(step_run, Status.CANCELLED)
        case outcomes.Paused(waiting_for, until):
            change(attempt, status=Status.WAITING)
            _wait(step_run, until, f"Waiting for {waiting_for}.", is_looking_again=True)
        case outcomes.HandedBack(why):
            change(attempt, status=Status.CANCELLED, ended_at=now)
            change(step_run, note=why, is_looking_again=False)
            _free_targets(step_run)
            release([step_run])
        case outcomes.Expanded(packed_items):
            change(attempt, status=Status.SUCCEEDED, ended_at=now)
            _expand(step_run, packed_items)
        case outcomes.Failed(error, _, dead_connection):
            change(attempt, status=Status.FAILED, ended_at=now, error=error, dead_connection=dead_connection)
            _fail_or_retry(step_run, outcome)


def _wait(step_run: StepRun, until: datetime, note: str, **more: Any) -> None:
    change(step_run, status=Status.WAITING, waits_for=Wait.TIME, due_at=until, note=note, **more)


def _fail_or_retry(step_run: StepRun, failure: outcomes.Failed) -> None:
    step, now = step_run.step, timezone.now()
    is_publishing = _is_publishing(step_run)
    may_go_on = is_publishing or not step_run.run.cancel_requested
    if failure.was_interrupted and not step.is_repeatable:
        doubt = "It is not known how far the Step got. Look at what it changes, then retry or resolve the Run."
        close(step_run, Status.NEEDS_ATTENTION, error=f"{doubt}\n{failure.error}")
    elif failure.was_interrupted and may_go_on and step_run.interruptions + 1 < MOST_INTERRUPTIONS:
        note = "The last Attempt was interrupted; trying again."
        _wait(step_run, now + RECOVERY_DELAY, note, interruptions=step_run.interruptions + 1)
    elif may_go_on and step_run.failures < step.retries:
        failures = step_run.failures + 1
        note = f"The last Attempt failed; retry {failures} of {step.retries} comes next."
        _wait(step_run, now + flow.retry_delay(step, failures), note, failures=failures, is_looking_again=False)
        signals.step_will_retry.send(StepRun, step_run=step_run, failure=failure)
    else:
        close(step_run, Status.FAILED, error=failure.error)
    _free_targets(step_run)


def _free_targets(step_run: StepRun) -> None:
    """But for one whose publish is unfinished."""
    step_run.targets.filter(sealed_intent="").update(holder=None)


def _is_publishing(step_run: StepRun) -> bool:
    return step_run.targets.exclude(sealed_intent="").exists()


def close(step_run: StepRun, status: Status, error: str = "", note: str = "", **more: Any) -> None:
    """End a StepRun. One that leaves a publish unfinished needs attention, however else it ended."""
    if step_run.attempt_id and (targets := rows.fetch(Target, "holder_id = %s", step_run.id)):
        _free_targets(step_run)
        if doubtful := next((target for target in targets if target.sealed_intent), None):
            status = Status.NEEDS_ATTENTION
            error = (
                f"It is not known whether {doubtful} was published. Retry finishes the publish; "
                f"Resolve leaves the table as it is.\n{error}"
            )
    change(step_run, status=status, ended_at=timezone.now(), error=error.strip(), note=note, waits_for="", **more)


def follow(step_run: StepRun) -> None:
    """Set off whatever waited for this StepRun to end."""
    if step_run.parent_id:
        [parent] = _own(step_run.run, [rows.get(StepRun, step_run.parent_id)])
        advance_items(parent)
        if parent.is_active:
            _show_waiting(step_run.run)
            return
    advance(step_run.run)


def _expand(parent: StepRun, packed_items: dict[str, str]) -> None:
    state = fresh_state(parent.run, parent.name) | {"waits_for": Wait.TURN}
    for batch in itertools.batched(packed_items.items(), 1000, strict=False):
        StepRun.objects.bulk_create(
            StepRun(run=parent.run, name=parent.name, parent=parent, key=key, packed_item=item, **state)
            for key, item in batch
        )
    change(parent, status=Status.WAITING, waits_for=Wait.ITEMS)
    advance_items(parent)


def advance_items(parent: StepRun) -> None:
    # Two counts that each stay within an index, so that an item costs the same however many there are.
    busy = rows.count(StepRun, "parent_id = %s AND status IN (%s, %s)", parent.id, *_BUSY)
    waiting = f"parent_id = {parent.id:d} AND status = 'waiting' AND waits_for"
    busy += rows.count(StepRun, f"{waiting} IN (%s, %s)", Wait.POOL, Wait.TIME)
    starting = rows.fetch(
        StepRun, f"{waiting} = %s ORDER BY id LIMIT %s", Wait.TURN, max(parent.step.parallel - busy, 0)
    )
    release(starting)
    if busy or starting:
        return
    items = parent.items.order_by()
    status = flow.overall(set(items.values_list("status", flat=True).distinct()))
    troubled = parent.items.filter(status=status) if status != Status.SUCCEEDED else parent.items.none()
    first = troubled.exclude(error="").first()
    summary = f"{troubled.count():,} of {items.count():,} items did not succeed. The first, {first}:" if first else ""
    if parent.attempt_id:
        totals = {name: Sum(f"attempt__{name}") for name in ("rows_read", "rows_written", "rows_verified")}
        change(Attempt(id=parent.attempt_id), **items.filter(status=Status.SUCCEEDED).aggregate(**totals))
    close(parent, status, error=f"{summary} {first.error}" if first else "")


def wake_due() -> None:
    if not rows.count(
        StepRun, "status = %s AND waits_for = %s AND due_at <= %s", Status.WAITING, Wait.TIME, rows.now()
    ):
        return
    due = StepRun.objects.filter(status=Status.WAITING, waits_for=Wait.TIME, due_at__lte=timezone.now())
    for id in due.order_by("due_at").values_list("id", flat=True)[:500]:
        with transaction.atomic():
            release(due.filter(id=id))
