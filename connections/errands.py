"""Tests, browsing and previews run on a worker, so that they see what a Run would, and tie up no web process."""

import logging
import pickle
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from celery import shared_task
from django import db
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from accounts.models import User, signed_in
from connections import acting, broker, encryption
from connections.connectors.base import Connector
from connections.connectors.errors import Cancelled, Problem
from connections.connectors.masking import mask
from connections.connectors.monitor import Monitor
from connections.models import Errand

LIFETIME = timedelta(minutes=30)
SILENCE = timedelta(seconds=20)
WAIT_SECONDS = 0.5
BEAT_SECONDS = 0.5

logger = logging.getLogger(__name__)


@dataclass
class Report:
    """A job may set `result` more than once, to show its progress."""

    result: Any = None
    problem: str = ""
    detail: str = ""


class Progress(Monitor):
    def __init__(self, errand_id: str) -> None:
        self.report = Report()
        self._row = Errand.objects.filter(id=errand_id)
        self._is_cancelled = False

    def show(self, result: Any) -> None:
        self.report.result = result
        self.save()

    def save(self, is_done: bool = False) -> None:
        self._row.update(sealed_report=_seal(self.report), is_done=is_done)

    def check(self) -> None:
        if self._is_cancelled:
            raise Cancelled

    @contextmanager
    def beating(self) -> Iterator[None]:
        stop = threading.Event()

        def beat() -> None:
            while not stop.wait(BEAT_SECONDS):
                self._row.update(heartbeat_at=timezone.now())
                self._is_cancelled = not self._row.filter(cancel_requested=False).exists()
            db.connections.close_all()

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            stop.set()


def start(
    request: HttpRequest, job: Callable[..., Any], *arguments: Any, template: str, **context: Any
) -> HttpResponse:
    """Run `job(progress, *arguments)` on a worker. The template gets `report`, `errand` and the context."""
    return respond(request, hand_over(signed_in(request), job, *arguments, page=(template, context)))


def hand_over(user: User, job: Callable[..., Any], *arguments: Any, page: Any = None) -> Errand:
    errand = Errand.objects.create(
        user=user, sealed_job=_seal((job, arguments, user.username)), sealed_page=_seal(page)
    )
    if not broker.send(carry_out.name, broker.QUICK_QUEUE, str(errand.id)):
        errand.delete()
        raise Problem("HiveHub cannot reach Redis, so no worker can be asked. Check that it is running.")
    return errand


def report_of(errand: Errand) -> Report:
    return _unseal(errand.sealed_report) if errand.sealed_report else Report()


def page_of(errand: Errand) -> Any:
    """None for one that the API asked for."""
    return _unseal(errand.sealed_page)


def awaited(errand: Errand) -> Report:
    """Waits a moment for the report to change."""
    seen, deadline = errand.sealed_report, time.monotonic() + WAIT_SECONDS
    while not errand.is_done and time.monotonic() < deadline and (not seen or errand.sealed_report == seen):
        time.sleep(0.01)
        errand.refresh_from_db(fields=["sealed_report", "is_done", "heartbeat_at"])
    report = report_of(errand)
    if not errand.is_done and timezone.now() - (errand.heartbeat_at or errand.created_at) > SILENCE:
        report.problem = "No worker answered. Check that `hivehub worker` is running, then try again."
        Errand.objects.filter(id=errand.id).update(sealed_job="", sealed_report=_seal(report), is_done=True)
        errand.is_done = True
    return report


def respond(request: HttpRequest, errand: Errand) -> HttpResponse:
    if not (page := page_of(errand)):
        raise Http404
    (template, context), report = page, awaited(errand)
    return render(request, template, context | {"errand": errand, "report": report})


@shared_task(name="carry_out")
def carry_out(errand_id: str) -> None:
    waiting = Errand.objects.filter(id=errand_id).exclude(sealed_job="")
    sealed_job = waiting.values_list("sealed_job", flat=True).first()
    if not sealed_job or not waiting.update(sealed_job="", heartbeat_at=timezone.now()):
        return
    job, arguments, person = _unseal(sealed_job)
    # A Connector may be an argument, or a field of one.
    parts = [part for argument in arguments for part in (argument, *getattr(argument, "__dict__", {}).values())]
    secrets = [secret for part in parts if isinstance(part, Connector) for secret in part.secrets()]
    progress = Progress(errand_id)
    report = progress.report
    try:
        with progress.beating(), acting.as_user(person):
            report.result = job(progress, *arguments)
    except Problem as problem:
        report.problem, report.detail = problem.message, mask(problem.detail, secrets)
    except Cancelled:
        report.problem = "Cancelled."
    except Exception:
        logger.error("An errand failed.\n%s", mask(traceback.format_exc(), secrets))
        report.problem = "HiveHub met an error of its own. The worker's log has the details."
    progress.save(is_done=True)


def forget_old() -> None:
    long_ago = timezone.now() - LIFETIME
    Errand.objects.filter(created_at__lt=long_ago).exclude(heartbeat_at__gte=long_ago).delete()


# Pickle is safe here: the seal is authenticated, so only this installation can have written it.
def _seal(value: Any) -> str:
    return encryption.seal(pickle.dumps(value))


def _unseal(token: str) -> Any:
    return pickle.loads(encryption.unseal(token))
