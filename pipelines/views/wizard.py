"""The transfer wizard: tables, then their columns, then a name and a schedule. It yields an ordinary Pipeline."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django_htmx.http import retarget

from connections import errands, jobs
from connections.connectors.base import Readable
from connections.connectors.hive.quoting import is_plain, plain_name
from connections.connectors.hive.server import HiveServer2
from connections.connectors.mysql.quoting import join_table, split_table
from connections.models import Connection, connector_named
from connections.schema_forms import PairsField
from connections.views.editing import go_to
from pipelines import previews
from pipelines.drafts import Content, Editing, put, unused_name
from pipelines.forms import PipelineForm
from pipelines.models import Pipeline
from pipelines.steps.transfer import FORMATS, Transfer
from pipelines.views.drafting import find_draft, preview_renderer, save_draft, schedule_context

USUAL_DATABASE = "raw"


def tables(request: HttpRequest, id: UUID | None = None) -> HttpResponse:
    editing = find_draft(request, id) if id else None
    asked = request.POST if request.method == "POST" else request.GET
    sources, targets = (list(Connection.objects.that_are(kind)) for kind in (Readable, HiveServer2))
    if not sources or not targets:
        return render(request, "wizard/needs.html", {"has_source": sources, "has_target": targets})
    choice = _choice_in(editing) if editing and request.method != "POST" else _choice_asked(asked)
    choice["source"] = choice["source"] or sources[0].name
    choice["target"] = choice["target"] or next((t for t in targets if t.settings["storage"]), targets[0]).name
    fault = _fault_in(choice) if request.method == "POST" else ""
    if request.method != "POST" or fault:
        context = {
            "editing": editing,
            "sources": sources,
            "targets": targets,
            "choice": choice,
            "fault": fault,
        }
        return render(request, "wizard/tables.html", context)
    editing = editing or Editing.begin(request.user.pk)
    _take_choice(editing, choice)
    return redirect("wizard-columns", editing.id)


def _choice_asked(asked: QueryDict) -> dict[str, Any]:
    choice: dict[str, Any] = {key: asked.get(key, "").strip() for key in ("source", "target", "query", "query_table")}
    tables = asked.getlist("tables") + [join_table(asked.get("database", ""), name) for name in asked.getlist("table")]
    database = asked.get("target_database", USUAL_DATABASE).strip().lower()
    return choice | {"tables": list(dict.fromkeys(tables)), "target_database": database}


def _choice_in(editing: Editing) -> dict[str, Any]:
    steps = [step for step in editing.steps.values() if step["kind"] == "transfer"]
    sources, first = [step.get("source", {}) for step in steps], steps[0] if steps else {}
    query = next((step for step in steps if step.get("source", {}).get("query")), {})
    return {
        "source": first.get("source", {}).get("connection", ""),
        "target": first.get("target", {}).get("connection", ""),
        "target_database": first.get("target", {}).get("table", "").rpartition(".")[0] or USUAL_DATABASE,
        "tables": [source["table"] for source in sources if source.get("table")],
        "query": query.get("source", {}).get("query", ""),
        "query_table": query.get("target", {}).get("table", "").rpartition(".")[2],
    }


def _fault_in(choice: dict[str, Any]) -> str:
    if not choice["tables"] and not choice["query"]:
        return "Tick at least one table, or write a query."
    if choice["query"] and not choice["query_table"]:
        return "Name the Hive table for the query's rows."
    return "" if is_plain(choice["target_database"]) else "A Hive database's name holds only letters, digits and _."


def _take_choice(editing: Editing, choice: dict[str, Any]) -> None:
    """What was already set for a table that is still ticked stays as it is."""
    old_database = _choice_in(editing)["target_database"]
    kept = {step.get("source", {}).get("table", ""): step for step in editing.steps.values()}
    editing.steps.clear()
    wanted = [("table", table, split_table(table, "-")[1]) for table in choice["tables"]]
    wanted += [("query", choice["query"].replace("\r\n", "\n"), choice["query_table"])] if choice["query"] else []
    for key, value, name in wanted:
        step = kept.get(value if key == "table" else "") or {"kind": "transfer", "source": {}, "target": {}}
        name = editing.add_step(plain_name(name), step)
        database, _, table = step["target"].get("table", f"{old_database}.{name}").rpartition(".")
        database = choice["target_database"] if database == old_database else database
        step["source"] |= {"connection": choice["source"], key: value}
        table = name if key == "query" else table
        step["target"] |= {"connection": choice["target"], "table": f"{database}.{table}".removeprefix(".")}
    if not editing.content.get("pipeline"):
        subject = next(iter(editing.steps)) if len(wanted) == 1 else plain_name(split_table(wanted[0][1], "copy")[0])
        editing.content["pipeline"] = unused_name(subject, Pipeline.objects.values_list("name", flat=True))
    editing.store()


def picker(request: HttpRequest) -> HttpResponse:
    source, database = (
        connector_named(request.GET.get("source", ""), Readable),
        request.GET.get("database", ""),
    )
    ticked = request.GET.getlist("tables")
    database = database or (split_table(ticked[0], "-")[0] if ticked else "")
    return errands.start(request, _pickable, source, database, ticked, template="wizard/picker.html")


def _pickable(progress: errands.Progress, source: Readable, database: str, ticked: list[str]) -> dict[str, Any]:
    databases = jobs.databases(progress, source)
    usual, likeliest = getattr(source, "database", ""), sorted(databases, key=lambda name: "metastore" in name)
    database = next((name for name in (database, usual, *likeliest) if name in databases), "")
    entries = {join_table(database, entry.name): entry for entry in jobs.tables(progress, source, database)}
    elsewhere = [name for name in ticked if name not in entries]
    return {
        "databases": databases,
        "database": database,
        "entries": entries,
        "ticked": ticked,
        "elsewhere": elsewhere,
    }


def columns(request: HttpRequest, id: UUID) -> HttpResponse:
    editing = find_draft(request, id)
    names = [name for name in editing.steps if editing.kind(name) is Transfer]
    if not names:
        return redirect("editor", id)
    name = request.GET["step"] if request.GET.get("step") in names else names[0]
    if request.method == "POST":
        if "table" in request.POST:
            if "column" in request.POST and "chosen" not in request.POST:
                # Shown above the columns, which stay so that some can be ticked.
                refusal = render(request, "parts/problem.html", {"message": "No column is ticked. Tick at least one."})
                return retarget(refusal, "#refusal")
            _take_mapping(editing.steps[name], request.POST)
            editing.store()
        if "save" in request.POST or "run" in request.POST:
            return save_draft(request, editing)
        if destination := request.POST.get("go"):
            pages = {page: reverse(page, args=[id]) for page in ("wizard-tables", "wizard-finish")}
            pages["editor"] = f"{reverse('editor', args=[id])}?step={name}"
            return go_to(request, pages.get(destination) or f"{request.path}?step={destination.removeprefix('step ')}")
        return _preview(request, editing, name)
    step = editing.steps[name]
    context = {"editing": editing, "names": names, "name": name, "step": step, "formats": FORMATS}
    partition = PairsField().prepare_value(step.get("target", {}).get("partition") or {})
    is_wizard = not editing.draft.base and len(names) == len(editing.steps)
    return render(request, "wizard/columns.html", context | {"partition": partition, "is_wizard": is_wizard})


def _take_mapping(step: Content, posted: QueryDict) -> None:
    for path in (["target", "table"], ["target", "format"], ["source", "where"]):
        put(step, path, posted.get(path[1], "").strip())
    pairs = (line.partition("=") for line in posted.get("partition", "").splitlines() if line.strip())
    put(step, ["target", "partition"], {key.strip(): value.strip() for key, _, value in pairs})
    put(step, ["allow_empty"], "allow_empty" in posted or None)
    if not (names := posted.getlist("column")):
        return
    chosen = posted.getlist("chosen")
    put(step, ["source", "columns"], chosen if len(chosen) < len(names) else None)
    hive_names = dict(zip(names, (name.strip() for name in posted.getlist("hive_name")), strict=True))
    put(step, ["rename"], {old: new for old, new in hive_names.items() if new and new != plain_name(old)})
    put(step, ["cast"], {name: cast for name, cast in zip(names, posted.getlist("cast"), strict=True) if cast})


def _preview(request: HttpRequest, editing: Editing, name: str) -> HttpResponse:
    step = Transfer.checked(editing.whole_step(name))
    transfer = step.request(preview_renderer(editing, timezone.now()))
    return errands.start(request, previews.preview, transfer, template="wizard/preview.html", hive=transfer.hive.name)


def finish(request: HttpRequest, id: UUID) -> HttpResponse:
    editing = find_draft(request, id)
    form = PipelineForm(editing, request.POST or None, only=["pipeline", "schedule", "timezone"])
    if request.method != "POST":
        return render(request, "wizard/finish.html", {"editing": editing, "form": form, **schedule_context(editing)})
    form.write_to(editing.content)
    editing.store()
    if "go" in request.POST:
        return go_to(request, reverse("wizard-columns", args=[id]))
    if "save" in request.POST or "run" in request.POST:
        return save_draft(request, editing)
    return render(request, "pipelines/next_times.html", schedule_context(editing))
