"""The Connection list and form."""

from collections import Counter
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Min
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.models import User, signed_in
from connections import environment, errands, jobs, permissions, upkeep
from connections.connectors.base import Browsable, Connector
from connections.connectors.errors import Problem
from connections.connectors.registry import all_connectors, kinds_that_are, parse_uri
from connections.connectors.storage.base import Storage
from connections.forms import ConnectionForm, LimitsForm
from connections.models import Connection, Errand


def connection_list(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    connections = Connection.objects.annotate(pipeline_count=Count("pipelines"), first_pipeline=Min("pipelines__name"))
    listed: list[Connection] = list(connections.order_by("name"))
    linking = Counter(name for connection in listed for name in connection.linked_names)
    context = {
        "connections": [(connection, linking[connection.name]) for connection in listed],
        "usable": permissions.usable_names(user, listed) if user.is_editor else (),
        "complaints": environment.complaints(listed) if user.is_editor else (),
        "just_saved": request.session.pop("just_saved", ""),
        "browsable": [*kinds_that_are(Browsable), *kinds_that_are(Storage)],
    }
    return render(request, "connections/list.html", context)


def choose_kind(request: HttpRequest) -> HttpResponse:
    kinds = [kind for kind in all_connectors().values() if signed_in(request).is_admin or not kind.is_for_admins]
    return render(request, "connections/kinds.html", {"kinds": sorted(kinds, key=lambda kind: kind.rank)})


def add(request: HttpRequest, kind: str) -> HttpResponse:
    if kind not in all_connectors():
        raise Http404
    user = signed_in(request)
    if all_connectors()[kind].is_for_admins:
        permissions.check_settings(user, all_connectors()[kind], {})
    model = Connection.objects.open_to(user).filter(name=request.GET.get("like", ""), kind=kind).first()
    connection = Connection(kind=kind, settings=model.settings, groups=model.groups) if model else Connection(kind=kind)
    return _form(request, connection)


def edit(request: HttpRequest, name: str) -> HttpResponse:
    connection, user = get_object_or_404(Connection, name=name), signed_in(request)
    permissions.check_groups(user, connection)
    if not (why_read_only := permissions.refusal(upkeep.check_change, connection, user.username)):
        return _form(request, connection)
    if request.method == "POST":
        raise permissions.Refused(why_read_only)
    return render(request, "connections/details.html", _details(connection, user) | {"why_read_only": why_read_only})


def _details(connection: Connection, user: User) -> dict[str, Any]:
    kind, context = connection.connector_class, dict[str, Any]()
    secrets = {*connection.readable_secrets, *connection.secret_sources}
    try:
        if connection.environment_variable:
            context["found"] = found = connection.in_environment()
            secrets = set(found.settings).intersection(kind.secret_settings())
    except Problem as problem:
        context |= {"problem": problem, "is_deletable": user.is_admin}
    form = ConnectionForm(connection, user)
    shown = (field for field in form if field.name in connection.settings and kind.applies(field.name, form.initial))
    return context | {
        "connection": connection,
        "settings": [(field.label, field.value()) for field in shown if field.value()],
        "secrets": [form[name].label for name in sorted(secrets)],
        "limits": form.limits if user.is_admin else None,
        "is_usable": Connection.objects.open_to(user).contains(connection),
    }


@require_POST
def limit(request: HttpRequest, name: str) -> HttpResponse:
    connection, user = get_object_or_404(Connection, name=name), signed_in(request)
    upkeep.limit(connection, LimitsForm(connection, user, request.POST).groups, user.username)
    messages.success(request, f"Saved “{connection}”.")
    return redirect(connection)


def _form(request: HttpRequest, connection: Connection) -> HttpResponse:
    """Answers a post with its findings alone, so that a typed secret stays in the browser and is never sent back."""
    user = signed_in(request)
    if request.method != "POST":
        form = ConnectionForm(connection, user)
        return render(request, "connections/form.html", {"form": form, "connection": connection})
    is_test = request.POST.get("action") == "test"
    form = ConnectionForm(connection, user, request.POST, is_test)
    if not form.is_valid():
        if "HX-Request" not in request.headers:
            return render(request, "connections/form.html", {"form": form, "connection": connection})
        return render(request, "parts/form_faults.html", {"form": form})
    if is_test:
        return _start_test(request, form.connector, None, "connections/test.html")
    upkeep.save(connection, form.connector, user.username, form.limits.groups, form.secret_sources)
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
    except permissions.Refused:
        raise
    except Problem as problem:
        messages.error(request, problem.message)
    return redirect("connections")


def errand(request: HttpRequest, id: UUID) -> HttpResponse:
    found = Errand.objects.filter(id=id, user=request.user.pk).first()
    if not found:
        raise Problem("This answer has expired. Reload the page.")
    return errands.respond(request, found)
