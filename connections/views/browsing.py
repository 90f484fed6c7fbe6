"""The schema browser."""

from collections.abc import Callable
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.models import signed_in
from connections import errands, jobs, permissions
from connections.connectors.base import Browsable, Queryable, Transferable
from connections.models import Connection, ConnectionQuerySet

_PARTS: dict[str, tuple[Callable[..., Any], tuple[str, ...]]] = {
    "databases": (jobs.databases, ()),
    "tables": (jobs.tables, ("database",)),
    "table": (jobs.describe, ("database", "table")),
    "sample": (jobs.sample, ("database", "table")),
}


def first(request: HttpRequest) -> HttpResponse:
    browsable = _browsable(request)
    connection = browsable.that_are(Transferable).first() or browsable.first()
    return page(request, connection.name) if connection else render(request, "connections/browse.html")


def page(request: HttpRequest, name: str) -> HttpResponse:
    context = _context(request, name) | {"connections": _browsable(request)}
    return render(request, "connections/browse.html", context)


def part(request: HttpRequest, name: str, part: str) -> HttpResponse:
    if part not in _PARTS:
        raise Http404
    job, parameters = _PARTS[part]
    context = _context(request, name)
    arguments = [context["connection"].connector(), *(context[parameter] for parameter in parameters)]
    return errands.start(request, job, *arguments, template=f"connections/browse_{part}.html", **context)


def _browsable(request: HttpRequest) -> ConnectionQuerySet:
    return Connection.objects.that_are(Browsable).open_to(signed_in(request))


def _context(request: HttpRequest, name: str) -> dict[str, Any]:
    connection = get_object_or_404(Connection.objects.that_are(Browsable), name__iexact=name)
    permissions.check_acting(connection)
    return {
        "connection": connection,
        "database": request.GET.get("database", ""),
        "table": request.GET.get("table", ""),
        "wants_sample": "sample" in request.GET,
        "is_queryable": issubclass(connection.connector_class, Queryable),
        "is_source": issubclass(connection.connector_class, Transferable),
    }
