"""The transfer wizard's first and last pages: the tables, and a name and schedule. It yields an ordinary Pipeline."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from accounts.models import signed_in
from connections import errands, jobs
from connections.connectors.base import Browsable, Readable, Transferable
from connections.connectors.errors import Problem
from connections.connectors.hive.server import HiveServer2
from connections.connectors.storage.base import Storage
from connections.connectors.table_names import join_table, split_table
from connections.models import Connection, connector_named
from connections.views.editing import go_to
from pipelines.drafts import Editing
from pipelines.forms import PipelineForm
from pipelines.schema import Invalid
from pipelines.steps.transfer.routes import routes_from
from pipelines.steps.transfer.step import Transfer
from pipelines.views import files
from pipelines.views.choices import ENDINGS, USUAL_DATABASE, Choice
from pipelines.views.drafting import find_draft, save_draft, schedule_context


def tables(request: HttpRequest, id: UUID | None = None) -> HttpResponse:
    editing = find_draft(request, id) if id else None
    asked = request.POST if request.method == "POST" else request.GET
    usable = Connection.objects.open_to(signed_in(request))
    databases, storages, hives = (list(usable.that_are(kind)) for kind in (Readable, Storage, HiveServer2))
    if not hives or not (databases or storages):
        return render(request, "wizard/needs.html", {"has_source": databases or storages})
    is_asked = request.method == "POST" or "source" in asked or not editing
    choice = Choice.made_in(editing) if editing and not is_asked else Choice.asked(asked)
    source = Connection.objects.named(choice.source, Transferable) if choice.source else [*databases, *storages][0]
    targets = {target: route for route in routes_from(source) for target in usable.that_are(route.kinds[1])}
    if not targets:
        raise Problem("Rows out of Hive go into MySQL or a storage. Add such a Connection first.")
    usual = next((target for target in targets if target.settings.get("storage")), next(iter(targets)))
    target = next((target for target in targets if target.name == choice.target), usual)
    choice.source, choice.target, route = source.name, target.name, targets[target]
    if request.headers.get("HX-Target") == "section#to" and asked.get("into") == route.into:
        return HttpResponse(status=204)  # the same kind of target is asked for
    if is_asked and "place" not in asked:
        choice.place = USUAL_DATABASE if route.into == "Hive" else target.settings.get("database", "")
    fault = choice.fault(route) if request.method == "POST" else ""
    if request.method != "POST" or fault:
        sources = {"Databases": databases, "Files and uploads": storages, "Out of Hive": hives}
        context = {"editing": editing, "sources": sources, "targets": targets, "choice": choice}
        return render(request, "wizard/tables.html", context | {"fault": fault, "route": route, "endings": ENDINGS})
    editing = editing or Editing.begin(request.user.pk)
    choice.write_to(editing, route)
    return redirect("wizard-columns", editing.id)


def picker(request: HttpRequest) -> HttpResponse:
    source, database = connector_named(request.GET.get("source", ""), Transferable), request.GET.get("database", "")
    if isinstance(source, Storage):
        return files.listing(request, source, "files/ticks.html", list(dict.fromkeys(request.GET.getlist("files"))))
    ticked = request.GET.getlist("tables")
    database = database or (split_table(ticked[0], "-")[0] if ticked else "")
    return errands.start(request, _pickable, source, database, ticked, template="wizard/picker.html")


def _pickable(progress: errands.Progress, source: Transferable, database: str, ticked: list[str]) -> dict[str, Any]:
    assert isinstance(source, Browsable)
    databases = jobs.databases(progress, source)
    usual, likeliest = source.default_namespace, sorted(databases, key=lambda name: "metastore" in name)
    database = next((name for name in (database, usual, *likeliest) if name in databases), "")
    entries = {join_table(database, entry.name): entry for entry in jobs.tables(progress, source, database)}
    elsewhere = [name for name in ticked if name not in entries]
    return {
        "databases": databases,
        "database": database,
        "entries": entries,
        "ticked": ticked,
        "elsewhere": elsewhere,
        "can_take_whole": isinstance(source, Readable),
    }


def finish(request: HttpRequest, id: UUID) -> HttpResponse:
    editing = find_draft(request, id)
    form = PipelineForm(editing, request.POST or None, only=["pipeline", "schedule", "timezone"])
    if request.method != "POST":
        context = {"editing": editing, "form": form, "steps": list(_transfers(editing))}
        return render(request, "wizard/finish.html", context | schedule_context(editing))
    form.write_to(editing.content)
    editing.store()
    if "go" in request.POST:
        return go_to(request, reverse("wizard-columns", args=[id]))
    if "save" in request.POST or "run" in request.POST:
        return save_draft(request, editing)
    return render(request, "pipelines/next_times.html", schedule_context(editing))


def _transfers(editing: Editing) -> Iterator[Transfer]:
    for name in editing.steps:
        with suppress(Invalid):  # saving says what is wrong
            yield Transfer.checked(editing.filled_step(name))
