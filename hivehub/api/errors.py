"""Every refusal is {"error": "…"}, in the words that a page would use."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypedDict

from django.core import exceptions
from django.http import HttpRequest, JsonResponse
from ninja.errors import HttpError, ValidationError

from connections.connectors.errors import Problem
from connections.permissions import Refused
from pipelines.library import Conflict


class Error(TypedDict):
    error: str


class Missing(Problem):
    """The path names nothing."""


_STATUSES = {Refused: 403, Missing: 404, Conflict: 409}
ANSWERED = (Problem, HttpError, ValidationError, exceptions.ValidationError)


@contextmanager
def finding() -> Iterator[None]:
    """Around a look-up by name, whose Problem is then a 404."""
    try:
        yield
    except Problem as problem:
        raise Missing(problem.message) from None


def refusal(status: int, message: str) -> JsonResponse:
    return JsonResponse(
        Error(error=message), status=status, headers={"WWW-Authenticate": "Bearer"} if status == 401 else {}
    )


def answer(request: HttpRequest, error: Any) -> JsonResponse:
    match error:
        case HttpError():
            return refusal(error.status_code, error.message)
        case ValidationError():
            return refusal(422, "\n".join(map(_fault, error.errors[:20])))
        case exceptions.ValidationError():
            return refusal(400, " ".join(error.messages))
    return refusal(next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400), str(error))


def _fault(fault: dict[str, Any]) -> str:
    """Never the value itself, which may be a secret."""
    source, *place = fault["loc"]
    # The parameter that takes a body is no part of it.
    where = ".".join(map(str, place[1:] if source == "body" else place[-1:])) or source
    words = "There is no such key" if fault["type"] == "extra_forbidden" else fault["msg"]
    return f"{where}: {words.removeprefix('Value error, ').removesuffix('.')}."
