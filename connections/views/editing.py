"""The Connection list and form."""

from collections import defaultdict
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from connections import errands, jobs, upkeep
from connections.connectors.base import Browsable, Connector
from connections.connectors.errors import Problem
from connections.connectors.registry import all_connectors, kinds_that_are, parse_uri
from connections.forms import ConnectionForm
from connections.models import Connection, Errand


def connection_list(request: HttpRequest) -> HttpResponse:
    connections = list(Connection.objects.prefetch_related("pipelines"))
    linking = defaultdict(list)
    for connection in connections:
        for name in connection.linked_names:
            linking[name].append(connection)
    context = {
        "connections": [(connection, linking[connection.name]) for connection in connections],
        "just_saved": request.session.pop("just_saved", ""),
        "browsable": kinds_that_are(Browsable),
    }
    return render(request, "connections/list.html", context)


def choose_kind(request: HttpRequest) -> HttpResponse:
    kinds = sorted(all_connectors().values(), key=lambda connector: connector.rank)
    return render(request, "connections/kinds.html", {"kinds": kinds})


def add(request: HttpRequest, kind: str) -> HttpResponse:
    if kind not in all_connectors():
        raise Http404
    model = Connection.objects.filter(name=request.GET.get("like", ""), kind=kind).first()
    return _form(request, Connection(kind=kind, settings=model.settings if model else {}))


def edit(request: HttpRequest, name: str) -> HttpResponse:
    return _form(request, get_object_or_404(Connection, name=name))


def _form(request: HttpRequest, connection: Connection) -> HttpResponse:
    """Answers a post with its findings alone, so that a typed secret stays in the browser and is never sent back."""
    if request.method != "POST":
        return render(request, "connections/form.html", {"form": ConnectionForm(connection), "connection": connection})
    is_test = request.POST.get("action") == "test"
    form = ConnectionForm(connection, request.POST, is_test)
    if not form.is_valid():
        if "HX-Request" not in request.headers:
            return render(request, "connections/form.html", {"form": form, "connection": connection})
        return render(request, "parts/form_faults.html", {"form": form})
    if is_test:
        return _start_test(request, form.connector, None, "connections/test.html")
    upkeep.save(connection, form.connector, request.user.get_username())
    messages.success(request, f"Saved “{connection}”.")
    # Testing a webhook posts to it, which nobody should set off by saving.
    request.session["just_saved"] = "" if connection.kind == "webhook" else connection.name
    return go_to(request, reverse("connections"))


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    return HttpResponse(headers={"HX-Redirect": url}) if "HX-Request" in request.headers else redirect(url)


@require_POST
def read_uri(request: HttpRequest, kind: str) -> HttpResponse:
    """The answer holds no secret; the page takes the password from the pasted text itself."""
    try:
        parsed = parse_uri(request.POST.get("uri", ""), prefer=kind)
        if parsed.connector.kind != kind:
            raise Problem(f"That is the URI of {parsed.connector.label}. Add a Connection of that kind instead.")
    except Problem as problem:
        return JsonResponse({"problem": problem.message})
    connector = parsed.connector
    fields = {name: info for name, info in connector.model_fields.items() if name not in connector.links()}
    defaults = {name: "" if info.is_required() else info.default for name, info in fields.items()}
    # What no URI holds, such as an uploaded authority, stays as it is.
    hidden = {name for name in connector.model_fields if connector.traits(name).secret or connector.traits(name).upload}
    settings = {name: value for name, value in (defaults | parsed.settings).items() if name not in hidden}
    return JsonResponse({"settings": settings, "unused": parsed.unused_options})


@require_POST
def test(request: HttpRequest, name: str) -> HttpResponse:
    connection = get_object_or_404(Connection, name=name)
    return _start_test(request, connection.connector(), connection, "connections/test_cell.html")


def _start_test(request: HttpRequest, connector: Connector, saved: Connection | None, template: str) -> HttpResponse:
    upkeep.admit_test(connector, request.user.get_username())
    return errands.start(request, jobs.test, connector, saved, template=template)


@require_POST
def delete(request: HttpRequest, name: str) -> HttpResponse:
    try:
        upkeep.delete(get_object_or_404(Connection, name=name), request.user.get_username())
        messages.success(request, f"Deleted “{name}”.")
    except Problem as problem:
        messages.error(request, problem.message)
    return redirect("connections")


def errand(request: HttpRequest, id: UUID) -> HttpResponse:
    found = Errand.objects.filter(id=id, user=request.user.pk).first()
    if not found:
        raise Problem("This answer has expired. Reload the page.")
    return errands.respond(request, found)
