"""The schema browser."""

from collections.abc import Callable
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.models import signed_in
from connections import errands, jobs, permissions
from connections.connectors.base import Browsable, Queryable, Transferable
from connections.connectors.storage.base import Storage
from connections.models import Connection

_PARTS: dict[str, tuple[Callable[..., Any], tuple[str, ...]]] = {
    "databases": (jobs.databases, ()),
    "tables": (jobs.tables, ("database",)),
    "table": (jobs.describe, ("database", "table")),
    "sample": (jobs.sample, ("database", "table")),
}


def first(request: HttpRequest) -> HttpResponse:
    usable = Connection.objects.open_to(signed_in(request))
    browsable = usable.that_are(Browsable)
    connection = browsable.that_are(Transferable).first() or browsable.first() or usable.that_are(Storage).first()
    return page(request, connection.name) if connection else render(request, "connections/browse.html")


def page(request: HttpRequest, name: str) -> HttpResponse:
    usable = Connection.objects.open_to(signed_in(request))
    if storage := usable.that_are(Storage).filter(name__iexact=name).first():
        return redirect("files", storage.name)
    context = _context(request, name) | {"connections": [*usable.that_are(Browsable), *usable.that_are(Storage)]}
    return render(request, "connections/browse.html", context)


def part(request: HttpRequest, name: str, part: str) -> HttpResponse:
    if part not in _PARTS:
        raise Http404
    job, parameters = _PARTS[part]
    context = _context(request, name)
    arguments = [context["connection"].connector(), *(context[parameter] for parameter in parameters)]
    return errands.start(request, job, *arguments, template=f"connections/browse_{part}.html", **context)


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
