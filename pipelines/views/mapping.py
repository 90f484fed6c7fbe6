"""The wizard's middle page: one transfer's settings, beside a preview of its columns or tables."""

from contextlib import suppress
from uuid import UUID

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from connections import errands
from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import plain_name
from connections.views.editing import go_to
from pipelines import previews
from pipelines.drafts import Content, Editing, put
from pipelines.forms import TransferForm
from pipelines.schema import Invalid, as_list
from pipelines.steps.transfer import requests
from pipelines.steps.transfer.routes import Route, route_between
from pipelines.steps.transfer.step import Transfer
from pipelines.views.drafting import find_draft, preview_renderer, save_draft

CASTS = {"": "As its type", "string": "As text", "binary": "As bytes"}
CASTS |= {type: f"As {type}" for type in ("boolean", "int", "bigint", "decimal(38,10)", "double", "date", "timestamp")}
MASKS = {"hash": "Masked: SHA-256", "last4": "Masked: last four", "blank": "Masked: NULL"}
FILE_TYPES = ("string", "bigint", "int", "decimal(18,2)", "double", "boolean", "date", "timestamp")
READING_KEYS = {f"source__{key}" for key in ("format", "delimiter", "encoding", "header", "decimal_mark", "date_order")}
TABLE_MODES = {"": "As above", "replace": "Replace", "append": "Append", "upsert": "Upsert"}


def columns(request: HttpRequest, id: UUID) -> HttpResponse:
    editing = find_draft(request, id)
    names = [name for name in editing.steps if editing.kind(name) is Transfer]
    if not names:
        return redirect("editor", id)
    name = request.GET["step"] if request.GET.get("step") in names else names[0]
    step = editing.steps[name]
    ends = [editing.filled_step(name).get(end, {}).get("connection") for end in ("source", "target")]
    route = route_between(*ends) if all(ends) else Route.TABLES_IN
    if not all(ends):
        with suppress(Problem):  # the usual Connections may do
            route = Transfer.checked(editing.filled_step(name)).route
    if request.method != "POST":
        context = {"editing": editing, "names": names, "name": name, "subject": _subject(step.get("source", {}))}
        is_wizard = not editing.draft.base and len(names) == len(editing.steps)
        return render(
            request,
            "wizard/columns.html",
            context | {"form": TransferForm(editing, name, route), "is_wizard": is_wizard},
        )
    if "target__table" in request.POST or "target__file" in request.POST:
        form = TransferForm(editing, name, route, request.POST)
        if "column" in request.POST and "chosen" not in request.POST:
            return _refusal(request, "No column is ticked. Tick at least one.")
        if not form.is_valid():
            return _refusal(request, " ".join(f"{field.label}: {field.errors[0]!s}" for field in form if field.errors))
        form.write_to(step, editing.content.get("defaults") or ())
        _take_columns(step, request.POST, route)
        _take_types(step, request.POST, is_read_anew=bool(READING_KEYS & set(form.changed_data)))
        _take_tables(step, request.POST)
        editing.store()
    if "save" in request.POST or "run" in request.POST:
        return save_draft(request, editing)
    if destination := request.POST.get("go"):
        pages = {page: reverse(page, args=[id]) for page in ("wizard-tables", "wizard-finish")}
        pages["editor"] = f"{reverse('editor', args=[id])}?step={name}"
        return go_to(request, pages.get(destination) or f"{request.path}?step={destination.removeprefix('step ')}")
    try:
        return _preview(request, editing, name, route)
    except Problem as problem:
        return _refusal(request, problem.message)


def _subject(source: Content) -> str:
    return (
        source.get("table")
        or source.get("files")
        or ", ".join(as_list(source.get("tables") or source.get("shards") or []))
        or "a query"
    )


def _refusal(request: HttpRequest, message: str) -> HttpResponse:
    """Shown above the preview, which stays so that what is wrong in it can be changed."""
    response = render(request, "parts/problem.html", {"message": message})
    response["HX-Retarget"] = "#refusal"
    return response


def _take_columns(step: Content, posted: QueryDict, route: Route) -> None:
    if not (names := posted.getlist("column")):
        return
    chosen = posted.getlist("chosen")
    if step["source"].get("columns"):
        put(step, ["source", "columns"], chosen if len(chosen) < len(names) else None)
    else:
        put(step, ["source", "leave_out"], [name for name in names if name not in chosen])
    usual = plain_name if route.into == "Hive" else str
    new_names = dict(zip(names, (name.strip() for name in posted.getlist("target_name")), strict=True))
    put(step, ["rename"], {old: new for old, new in new_names.items() if new and new != usual(old) and old in chosen})
    treatments = dict(zip(names, posted.getlist("treatment"), strict=False))
    put(step, ["cast"], {name: how for name, how in treatments.items() if how and how not in MASKS})
    put(step, ["mask"], {name: how for name, how in treatments.items() if how in MASKS})


def _take_types(step: Content, posted: QueryDict, is_read_anew: bool) -> None:
    """The types that were shown are the ones approved, unless the files now give other columns or values."""
    if is_read_anew:
        put(step, ["source", "types"], None)
    elif types := posted.getlist("file_type"):
        put(
            step, ["source", "types"], {n: t for n, t in zip(posted.getlist("column"), types, strict=True) if t.strip()}
        )


def _take_tables(step: Content, posted: QueryDict) -> None:
    for table, mode, watermark in zip(
        *(posted.getlist(f"table_{part}") for part in ("name", "mode", "watermark")), strict=True
    ):
        put(step, ["per_table", table, "mode"], mode)
        put(step, ["per_table", table, "watermark"], watermark.strip())


def _preview(request: HttpRequest, editing: Editing, name: str, route: Route) -> HttpResponse:
    step, renderer = Transfer.checked(editing.filled_step(name)), preview_renderer(editing, timezone.now())
    if faults := list(step.misfits()):
        raise Invalid(faults)
    if step.source.tables:
        patterns = requests.patterns_of(step, renderer)
        return errands.start(
            request, previews.preview_tables, step, patterns, template="wizard/preview_tables.html", modes=TABLE_MODES
        )
    arguments = (requests.request_for(step, renderer), step.action, requests.shards_of(step, renderer))
    context = {"hive": step.target.connection, "route": route, "treatments": CASTS | MASKS, "file_types": FILE_TYPES}
    return errands.start(request, previews.preview, *arguments, template="wizard/preview.html", **context)
