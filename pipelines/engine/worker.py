"""Runs one StepRun on this worker."""

import logging
import os
import socket
import time
import traceback

from django import db
from django.db import transaction
from django.utils import timezone

from connections.connectors.errors import Cancelled, Problem, Unanswered
from pipelines import permissions, results
from pipelines.engine import dispatch, leaving, outcomes, states
from pipelines.engine.context import StepContext
from pipelines.steps.base import NotYet
from pipelines.templating.names import uses_item

OUTAGE_SECONDS = 60
_NO_DATABASE = (db.OperationalError, db.InterfaceError)

logger = logging.getLogger(__name__)


def work(queue: str) -> bool:
    """Returns whether there was anything to do."""
    if leaving.has_begun():
        dispatch.wake_worker(queue)  # the call is passed on to another
        return False
    if not (attempt := states.claim(queue, f"{socket.gethostname()}:{os.getpid()}")):
        return False
    context = StepContext(attempt)
    with context.recording():
        outcome = _attempt(context)
    _finish(context, outcome)
    return True


def _finish(context: StepContext, outcome: outcomes.Outcome) -> None:
    """Work that is done is not lost to a restart of the database."""
    deadline = time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            with transaction.atomic():
                context.flush()
                context.seats.leave()
                states.finish(context.attempt, outcome)
            return
        except _NO_DATABASE:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def _attempt(context: StepContext) -> outcomes.Outcome:
    try:
        with permissions.acting_for(context.run):
            return _run(context)
    except leaving.Leaving:
        worker = f"Worker {context.attempt.worker} was asked to stop"
        if not context.can_hand_back:
            remedy = "Raise HIVEHUB_STOP_SECONDS to let such Steps end."
            return _interrupted(context, f"{worker}, and could wait no longer. {remedy}")
        context.log(why := f"{worker}, and handed this back.")
        return outcomes.HandedBack(why)
    except Cancelled:
        context.log("Cancelled.")
        return outcomes.Stopped()
    except NotYet as not_yet:
        if context.is_late:
            return _failed(context, context.timed_out(f" of waiting for {not_yet.waiting_for}"))
        context.log(f"Waiting for {not_yet.waiting_for}.")
        context.forget_repeated_look()
        until = timezone.now() + not_yet.delay
        return outcomes.Paused(context.masked(not_yet.waiting_for), min(until, context.deadline or until))
    except Problem as problem:
        return _failed(context, problem)
    except _NO_DATABASE as error:
        return _interrupted(context, f"Worker {context.attempt.worker} lost HiveHub's own database.\n{error}")
    except Exception as error:
        context.log(trace := context.masked(traceback.format_exc()))
        logger.error("%s of %s failed.\n%s", context.step_run, context.run, trace)
        return _failed(context, Problem("HiveHub met an error of its own. The log has the details.", repr(error)))


def _interrupted(context: StepContext, error: str) -> outcomes.Failed:
    context.log(error)
    return outcomes.Failed(context.masked(error), was_interrupted=True)


def _failed(context: StepContext, problem: Problem) -> outcomes.Failed:
    context.log(str(problem))
    is_in_doubt = (
        isinstance(problem, Unanswered)
        and not problem.dead_connection
        and (context.must_finish or not context.step_run.step.is_repeatable)
    )
    return outcomes.Failed(context.masked(str(problem)), is_in_doubt, problem.dead_connection)


def _run(context: StepContext) -> outcomes.Outcome:
    step, is_item = context.step_run.step, bool(context.step_run.parent_id)
    if step.when and is_item == uses_item(step.when) and not context.renderer.value(step.when):
        return outcomes.Skipped(f"“{step.when}” is false.")
    if not step.has_items or is_item:
        return outcomes.Succeeded(results.pack_result(step.run(context)))
    items = step.items(context)
    context.log(f"{len(items):,} items.")
    return outcomes.Expanded({key: results.pack(item) for key, item in items.items()})
