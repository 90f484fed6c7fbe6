"""The transfer wizard's first and last pages: the tables, and a name and schedule. It yields an ordinary Pipeline."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from connections import errands, jobs
from connections.connectors.base import Readable, Transferable
from connections.connectors.hive.quoting import is_plain, plain_name
from connections.connectors.hive.server import HiveServer2
from connections.connectors.mysql.quoting import join_table, split_table
from connections.models import Connection, connector_named
from connections.views.editing import go_to
from pipelines.drafts import Content, Editing, unused_name
from pipelines.forms import PipelineForm
from pipelines.models import Pipeline
from pipelines.schema import Invalid, as_list
from pipelines.steps.transfer.step import Transfer, system_of
from pipelines.views.drafting import find_draft, save_draft, schedule_context

USUAL_DATABASE = "raw"


def tables(request: HttpRequest, id: UUID | None = None) -> HttpResponse:
    editing = find_draft(request, id) if id else None
    asked = request.POST if request.method == "POST" else request.GET
    mysql, hive = (list(Connection.objects.that_are(kind)) for kind in (Readable, HiveServer2))
    if not mysql or not hive:
        return render(request, "wizard/needs.html", {"has_source": mysql, "has_target": hive})
    is_asked = request.method == "POST" or "source" in asked or not editing
    choice = _choice_in(editing) if editing and not is_asked else _choice_asked(asked)
    choice["source"] = choice["source"] or mysql[0].name
    into = "MySQL" if system_of(choice["source"]) == "Hive" else "Hive"
    targets = mysql if into == "MySQL" else hive
    if choice["target"] not in [target.name for target in targets]:
        choice["target"] = next((t for t in targets if t.settings.get("storage")), targets[0]).name
        if into == "MySQL":
            choice["target_database"] = targets[0].settings["database"]
    elif request.headers.get("HX-Target") == "section#to":
        return HttpResponse(status=204)  # the target still fits the source
    fault = _fault_in(choice, into) if request.method == "POST" else ""
    if request.method != "POST" or fault:
        context = {"editing": editing, "sources": mysql + hive, "targets": targets, "choice": choice}
        return render(request, "wizard/tables.html", context | {"fault": fault, "into": into})
    editing = editing or Editing.begin(request.user.pk)
    _take_choice(editing, choice)
    return redirect("wizard-columns", editing.id)


def _choice_asked(asked: QueryDict) -> dict[str, Any]:
    keys = ("source", "target", "query", "query_table", "pattern", "pattern_kind")
    choice: dict[str, Any] = {key: asked.get(key, "").strip() for key in keys}
    if "whole" in asked:
        choice |= {"pattern": join_table(asked.get("database", ""), "*"), "pattern_kind": "tables"}
    tables = asked.getlist("tables") + [join_table(asked.get("database", ""), name) for name in asked.getlist("table")]
    database = asked.get("target_database", USUAL_DATABASE).strip()
    return choice | {"tables": [] if "whole" in asked else list(dict.fromkeys(tables)), "target_database": database}


def _choice_in(editing: Editing) -> dict[str, Any]:
    steps = [step for step in editing.steps.values() if step["kind"] == "transfer"]
    sources, first = [step.get("source", {}) for step in steps], steps[0] if steps else {}
    query = next((step for step in steps if step.get("source", {}).get("query")), {})
    many: tuple[str, Any] = next(
        ((kind, s[kind]) for s in sources for kind in ("tables", "shards") if s.get(kind)), ("", [])
    )
    return {
        "source": first.get("source", {}).get("connection", ""),
        "target": first.get("target", {}).get("connection", ""),
        "target_database": first.get("target", {}).get("table", "").rpartition(".")[0] or USUAL_DATABASE,
        "tables": [source["table"] for source in sources if source.get("table")],
        "query": query.get("source", {}).get("query", ""),
        "query_table": query.get("target", {}).get("table", "").rpartition(".")[2],
        "pattern_kind": many[0],
        "pattern": ", ".join(as_list(many[1])),
    }


def _fault_in(choice: dict[str, Any], into: str) -> str:
    if not (choice["tables"] or choice["query"] or choice["pattern"]):
        return "Tick at least one table, or write a query."
    if choice["query"] and not choice["query_table"]:
        return f"Name the {into} table for the query's rows."
    if into == "MySQL" and choice["pattern"]:
        return "Patterns are for copying into Hive. Tick the tables instead."
    if into == "MySQL":
        return "" if choice["target_database"] else "Name the MySQL database."
    choice["target_database"] = choice["target_database"].lower()
    return "" if is_plain(choice["target_database"]) else "A Hive database's name holds only letters, digits and _."


def _wanted(choice: dict[str, Any]) -> Iterator[tuple[str, Any, str]]:
    """For each Step: the source's key and its value, and a name."""
    yield from (("table", table, split_table(table, "-")[1]) for table in choice["tables"])
    if choice["query"]:
        yield "query", choice["query"].replace("\r\n", "\n"), choice["query_table"]
    if patterns := as_list(choice["pattern"]):
        is_sharded = choice["pattern_kind"] == "shards"
        subject = re.match(r"[^*?{]*", split_table(patterns[0], "all")[is_sharded])
        yield "shards" if is_sharded else "tables", patterns, (subject and subject[0].strip("_")) or "all"


def _take_choice(editing: Editing, choice: dict[str, Any]) -> None:
    """What was already set for a table that is still ticked stays as it is."""

    def subject(source: Content) -> str:
        return source.get("table") or next((key for key in ("query", "tables", "shards") if key in source), "")

    old_database = _choice_in(editing)["target_database"]
    same_source = (
        step for step in editing.steps.values() if step.get("source", {}).get("connection") == choice["source"]
    )
    kept = {subject(step["source"]): step for step in same_source}
    editing.steps.clear()
    for key, value, name in (wanted := list(_wanted(choice))):
        step = kept.get(subject({key: value})) or {"kind": "transfer", "source": {}, "target": {}}
        name = editing.add_step(plain_name(name), step)
        usual = "{table}" if key == "tables" else name
        database, _, table = step["target"].get("table", f"{old_database}.{usual}").rpartition(".")
        database = choice["target_database"] if database == old_database else database
        step["source"] |= {"connection": choice["source"], key: value}
        table = name if key == "query" else table
        step["target"] |= {"connection": choice["target"], "table": f"{database}.{table}".removeprefix(".")}
    if not editing.content.get("pipeline"):
        is_of_tables = len(wanted) > 1 and wanted[0][0] == "table"
        name = plain_name(split_table(wanted[0][1], "copy")[0]) if is_of_tables else next(iter(editing.steps))
        editing.content["pipeline"] = unused_name(name, Pipeline.objects.values_list("name", flat=True))
    editing.store()


def picker(request: HttpRequest) -> HttpResponse:
    source, database = (
        connector_named(request.GET.get("source", ""), Transferable),
        request.GET.get("database", ""),
    )
    ticked = request.GET.getlist("tables")
    database = database or (split_table(ticked[0], "-")[0] if ticked else "")
    return errands.start(request, _pickable, source, database, ticked, template="wizard/picker.html")


def _pickable(progress: errands.Progress, source: Transferable, database: str, ticked: list[str]) -> dict[str, Any]:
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
            yield Transfer.checked(editing.whole_step(name))
