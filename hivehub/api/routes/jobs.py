"""Work that waits for another server. It runs on a worker, or on the command line in the command's own process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypedDict
from uuid import UUID

from accounts.models import Role
from connections import errands
from connections.connectors.base import Connector
from connections.connectors.errors import Problem
from connections.connectors.masking import mask
from connections.connectors.monitor import Monitor
from connections.models import Errand
from hivehub.api.callers import Caller
from hivehub.api.errors import Missing
from hivehub.api.routing import route


class Job[T](TypedDict):
    id: str | None
    is_done: bool
    result: T | None
    error: str | None


class _Here(Monitor):
    def __init__(self, caller: Caller) -> None:
        self.show = caller.watch


def start[T](caller: Caller, work: Callable[..., T], *arguments: Any) -> Job[T]:
    """`work(progress, *arguments)` returns plain data, and may `progress.show` some earlier."""
    if caller.user:
        return _job(errands.hand_over(caller.user, work, *arguments))
    return {"id": None, "is_done": True, "result": work(_Here(caller), *arguments), "error": None}


@contextmanager
def masking(connector: Connector) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        raise Problem(problem.message, mask(problem.detail, connector.secrets())) from None


def _job(errand: Errand) -> Job[Any]:
    report = errands.awaited(errand)
    error = f"{report.problem}\n{report.detail}".strip()
    return {"id": str(errand.id), "is_done": errand.is_done, "result": report.result, "error": error or None}


def _own(caller: Caller, id: UUID) -> Errand:
    errand = Errand.objects.filter(id=id, user=caller.user).first()
    if not errand or errands.page_of(errand):
        raise Missing("You have no such job, or it has expired. Start it again.")
    return errand


@route("GET", "/jobs/{id}", Role.OPERATOR)
def get_job(caller: Caller, id: UUID) -> Job[Any]:
    """See how a test, query or comparison is getting on.
    Ask until `is_done`. A job is kept for 30 minutes, and only for the user who started it."""
    return _job(_own(caller, id))


@route("DELETE", "/jobs/{id}", Role.OPERATOR)
def cancel_job(caller: Caller, id: UUID) -> None:
    """Cancel a job."""
    Errand.objects.filter(id=_own(caller, id).id).update(cancel_requested=True)
