"""Keeps a Run that a Step started in step with that Step."""

from contextlib import suppress

from django.db import transaction
from django.utils import timezone

from connections.connectors.errors import Problem
from pipelines.engine import commands, states
from pipelines.models import ACTIVE, Run, Status, StepRun, Wait


def wake_caller(run: Run, **signal: object) -> None:
    if run.caller_id:
        transaction.on_commit(lambda: _wake(run.caller_id))


def _wake(attempt_id: int | None) -> None:
    waiting = StepRun.objects.filter(attempt=attempt_id, status=Status.WAITING, waits_for=Wait.TIME)
    if waiting.update(due_at=timezone.now()):
        states.wake_due()


def cancel_abandoned() -> None:
    """Runs whose calling Step was cancelled, timed out or marked. One that a person has since retried is theirs."""
    called = Run.objects.filter(status__in=ACTIVE, cancel_requested=False).exclude(caller=None)
    for run in called.exclude(caller__step_run__status__in=ACTIVE):
        with suppress(Problem):
            commands.cancel(run, run.started_by)
