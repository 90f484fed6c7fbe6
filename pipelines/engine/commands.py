"""What a person can do to a Run: start, cancel, retry, resolve, undo, and mark a Step."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts.models import audit
from connections.connectors.errors import Problem
from pipelines import parameters, permissions
from pipelines.engine import flow, states
from pipelines.engine.rows import change
from pipelines.models import ACTIVE, Attempt, Pipeline, Run, Status, StepRun, Target, Wait
from pipelines.schedules import Interval


@transaction.atomic
def start(pipeline: Pipeline, actor: str, params: Mapping[str, Any] | None = None, day: date | None = None) -> Run:
    permissions.check_run(actor, pipeline)
    definition = pipeline.definition
    now = timezone.now().replace(microsecond=0)
    if day and not 1900 <= day.year <= 3000:
        raise Problem("Give a date between the years 1900 and 3000.")
    interval = definition.interval_on(day) if day else Interval(now, now)
    run = states.create_run(
        pipeline,
        trigger=Run.Trigger.MANUAL,
        started_by=actor,
        params=parameters.settle(definition.params, params or {}),
        interval_start=interval.start,
        interval_end=interval.end,
    )
    audit(actor, "started a Run", f"{pipeline} {run}")
    return run


def _as_it_is_now(run: Run, actor: str) -> Run:
    run = Run.objects.select_related("version", "pipeline__current").get(id=run.id)
    permissions.check_steer(actor, run)
    return run


@transaction.atomic
def cancel(run: Run, actor: str) -> None:
    run = _as_it_is_now(run, actor)
    if not run.is_active:
        raise Problem(f"{run} has already ended.")
    active = run.step_runs.filter(status__in=ACTIVE)
    publishing = active.filter(targets__in=Target.objects.exclude(sealed_intent="")).values("id")
    if publishing.exists() and not active.exclude(id__in=publishing).exists():
        raise Problem(f"{run} is publishing, and stopping now could leave the table half changed. It will end soon.")
    audit(actor, "cancelled a Run", run)
    change(run, cancel_requested=True)
    # Running Steps see the flag and stop themselves.
    idle = active.exclude(status=Status.RUNNING).exclude(waits_for=Wait.ITEMS).exclude(id__in=publishing)
    _end_idle(idle, Status.CANCELLED)
    for parent in active.filter(waits_for=Wait.ITEMS):
        states.advance_items(parent)
    states.advance(run)


def _end_idle(step_runs: Any, status: Status, note: str = "") -> None:
    now, pools = timezone.now(), set(step_runs.exclude(pool="").values_list("pool", flat=True))
    Attempt.objects.filter(step_run__in=step_runs, ended_at=None).update(status=Status.CANCELLED, ended_at=now)
    step_runs.update(status=status, ended_at=now, waits_for="", note=note, error="", is_blocked=False)
    for pool in sorted(pools):
        states.fill_pool(pool)


@transaction.atomic
def retry(run: Run, actor: str, everything: bool = False, from_step: str = "", latest: bool = False) -> None:
    """By default the Steps that did not succeed, and those after them. Earlier Attempts are kept."""
    run = _as_it_is_now(run, actor)
    if run.is_active:
        raise Problem(f"{run} has not ended. Wait for it, or cancel it first.")
    if latest:
        _adopt_latest_version(run)
    definition, step_runs = run.version.definition, states.step_runs_of(run)
    if from_step and from_step not in step_runs:
        raise Problem(f"{run} has no Step “{from_step}”. Its Steps are {', '.join(step_runs)}.")
    unfinished = {name for name, s in step_runs.items() if s.status in flow.TROUBLE or s.is_active}
    chosen = set(step_runs) if everything or not (unfinished or from_step) else {from_step} - {""}
    afresh = chosen | definition.downstream(chosen or unfinished)
    audit(actor, "retried a Run", run)
    for name in afresh | (set() if chosen else unfinished):
        _reset(step_runs[name], keeps_items=name not in afresh)
    _reopen(run)


def _reset(step_run: StepRun, keeps_items: bool) -> None:
    state = states.fresh_state(step_run.run, step_run.name)
    change(step_run, **state, **({} if keeps_items else {"handover": "", "is_undoing": False}))
    if keeps_items and step_run.step.has_items:
        step_run.items.filter(status__in=flow.TROUBLE).update(**state | {"waits_for": Wait.TURN})
    else:
        step_run.items.all().delete()


@transaction.atomic
def undo(step_run: StepRun, actor: str) -> None:
    """Give a table back the rows that this StepRun replaced, as a further Attempt at it."""
    run = _as_it_is_now(step_run.run, actor)
    step_run = run.step_runs.get(id=step_run.id)
    if run.is_active:
        raise Problem(f"{run} has not ended. Wait for it, or cancel it first.")
    if not can_undo(step_run):
        raise Problem(
            f"“{step_run}” of {run} cannot be undone. Only the last replace of a table that HiveHub made can be, "
            "while its old files are kept."
        )
    audit(actor, "undid a replace", f"{run} {step_run}")
    state = states.fresh_state(run, step_run.name)
    if step_run.parent:
        change(step_run.parent, **state)
    change(step_run, **state | ({"waits_for": Wait.TURN} if step_run.parent else {}), handover="", is_undoing=True)
    _reopen(run)


def can_undo(step_run: StepRun) -> bool:
    return step_run.undoable_targets.filter(undoable_until__gt=timezone.now()).exists()


def _reopen(run: Run) -> None:
    if run.caller and not run.caller.step_run.is_active:
        change(run, caller=None)
    change(
        run,
        status=Status.WAITING,
        held_for=states.NOT_ADMITTED,
        ended_at=None,
        error="",
        cancel_requested=False,
    )
    states.admit_runs(run.pipeline)


def _adopt_latest_version(run: Run) -> None:
    old, definition = run.version.definition, run.pipeline.definition
    kept = {name: value for name, value in run.params.items() if name in definition.params}
    # A default that the Run merely inherited follows the correction too.
    chosen = {name: value for name, value in kept.items() if value != old.params[name].default}
    change(run, version=run.pipeline.version, params=parameters.settle(definition.params, chosen))
    run.step_runs.exclude(name__in=definition.order).delete()
    for name in definition.order:
        step_run, _ = run.step_runs.get_or_create(name=name, key="", defaults=states.fresh_state(run, name))
        has_other_items = name in old.steps and old.step(name).item_rule != definition.step(name).item_rule
        if has_other_items and step_run.status in flow.TROUBLE:
            step_run.items.all().delete()


@transaction.atomic
def resolve(run: Run, actor: str) -> None:
    """A person has looked, and leaves things as they are. The Run counts as failed, and its tables are free."""
    run = _as_it_is_now(run, actor)
    if run.status != Status.NEEDS_ATTENTION:
        raise Problem(f"{run} does not need attention, so there is nothing to resolve.")
    audit(actor, "resolved a Run", run)
    _let_go_of_targets(run.step_runs.all())
    error = f"{actor} resolved this, leaving things as they were.\n{run.error_detail}".strip()
    run.step_runs.filter(status=Status.NEEDS_ATTENTION).update(status=Status.FAILED, error=error)
    change(run, status=Status.FAILED, error=error)


def _let_go_of_targets(step_runs: Any) -> None:
    # The intent stays, so that the next transfer still ends the old session before it begins.
    Target.objects.filter(holder__in=step_runs).update(holder=None)


@transaction.atomic
def mark(step_run: StepRun, status: Status, actor: str) -> None:
    """Count a Step as succeeded or skipped without running it, and go on from there."""
    run = _as_it_is_now(step_run.run, actor)
    step_run = run.step_runs.get(id=step_run.id)
    family = run.step_runs.filter(name=step_run.name, **({"key": step_run.key} if step_run.key else {}))
    if family.filter(status=Status.RUNNING).exists():
        raise Problem(f"“{step_run}” is running. Wait for it, or cancel the Run first.")
    if run.is_active and run.cancel_requested:
        raise Problem(f"{run} is being cancelled. Wait until it has ended.")
    audit(actor, f"marked a Step {status.value}", f"{run} {step_run}")
    _let_go_of_targets(family)
    marked = family.filter(id=step_run.id) | family.exclude(status__in=[Status.SUCCEEDED, Status.SKIPPED])
    _end_idle(marked, status, note=f"Marked {status.value} by {actor}.")
    step_runs = states.step_runs_of(run)
    parent = step_runs[step_run.name]
    if step_run.parent_id:
        change(parent, status=Status.WAITING, waits_for=Wait.ITEMS, ended_at=None, error="")
        states.advance_items(parent)
    for name in run.version.definition.downstream({step_run.name}):
        if step_runs[name].is_blocked or step_runs[name].status == Status.CANCELLED:
            _reset(step_runs[name], keeps_items=True)
    if not run.is_active:
        _reopen(run)
    elif not run.held_for:
        states.advance(run)
