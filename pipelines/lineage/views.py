"""The list of tables, a table's page, and the parts of other pages that speak of tables."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Min, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.access import operators, viewers
from accounts.models import signed_in
from connections.connectors.hive.server import HiveServer2
from pipelines import search
from pipelines.drawing.lines import Line, Reading, line
from pipelines.lineage import backlog, sizes
from pipelines.lineage.flows import End
from pipelines.models import ACTIVE, Link, Load, Pipeline, Run, Table
from pipelines.permissions import check_run
from pipelines.steps.base import Step

PAGE_SIZE, LISTED_LOADS, LISTED_LINKS, CHARTED = 50, 20, 50, 120
SHOWN_ENDS, SHOWN_ON_RUN = 8, 8
TRACED_WITHIN = timedelta(seconds=15)
FILTERS = {"": "Written", "unusual": "Unusual loads", "read": "Only read"}
ICONS = {"hive": "table", "table": "database", "file": "file", "query": "code"}


@dataclass
class LinkRow:
    link: Link
    step: Step | None
    # Each with its icon, and its page if it has one.
    ends: list[tuple[End, str, str]]
    more_ends: int
    last_run: Run | None


@viewers
def table_list(request: HttpRequest) -> HttpResponse:
    found, show = search.tables(request.GET.get("q", "")), request.GET.get("show", "")
    unusual = sizes.flagged().values("table")
    if show == "read":
        tables = found.in_use().exclude(id__in=Table.objects.written().values("id"))
    else:
        tables = found.filter(id__in=unusual) if show == "unusual" else found.written()
    page = Paginator(tables.values_list("id", flat=True), PAGE_SIZE).get_page(request.GET.get("page"))
    feeds = Link.objects.filter(table=OuterRef("id"), is_feed=True).order_by("id")
    listed = Table.objects.filter(id__in=list(page)).select_related("connection", "last_load")
    context = {
        "page": page,
        "tables": listed.annotate(
            feed=Subquery(feeds.values("pipeline__name")[:1]),
            feeds=Count("links__pipeline", filter=Q(links__is_feed=True), distinct=True),
            readers=Count("links__pipeline", filter=Q(links__is_feed=False), distinct=True),
            is_unusual=Q(id__in=unusual),
        ).order_by("name", "id"),
        "filters": FILTERS,
        "show": show if show in FILTERS else "",
        "has_any": Table.objects.in_use().exists(),
    }
    return render(request, "lineage/list.html", context)


@viewers
def table_page(request: HttpRequest, connection: str, table: str) -> HttpResponse:
    tables = Table.objects.select_related("connection", "last_load")
    found = get_object_or_404(tables, connection__name__iexact=connection, name=table.lower())
    loads, links = found.loads.select_related("pipeline"), found.links.order_by("pipeline__name", "step")
    recent = list(found.loads.all()[:CHARTED])[::-1]
    feeds, readers = links.filter(is_feed=True), links.filter(is_feed=False)
    context = {
        "table": found,
        "place": dict(zip(("database", "table"), found.name.split("."), strict=True)),
        "can_browse": found.connection.kind == HiveServer2.kind and signed_in(request).is_editor,
        "flagged": sizes.flagged().filter(table=found).select_related("table__connection")[:3],
        "next_load": feeds.aggregate(at=Min("pipeline__next_run_at"))["at"],
        "feeds": _link_rows(feeds[:LISTED_LINKS]),
        "readers": _link_rows(readers[:LISTED_LINKS]),
        "feed_count": feeds.count(),
        "reader_count": readers.count(),
        "charts": [*_chart("Rows in the table", recent, "total"), *_chart("Rows in each load", recent, "rows")],
        "page": Paginator(loads, LISTED_LOADS).get_page(request.GET.get("page")),
    }
    if all(load.total == load.rows for load in recent):
        context["charts"] = context["charts"][:1]
    return render(request, "lineage/table.html", context)


def _chart(title: str, loads: list[Load], figure: str) -> list[Line]:
    readings = [
        Reading(
            load.at.timestamp(),
            value,
            f"{timezone.localtime(load.at):%Y-%m-%d %H:%M %Z}",
            reverse("run", args=[load.run_id]) if load.run_id else "",
            load.is_flagged,
        )
        for load in loads
        if (value := getattr(load, figure)) is not None
    ]
    return [line(title, readings)] if readings else []


def _link_rows(links: QuerySet[Link]) -> list[LinkRow]:
    found = list(links.select_related("pipeline__current", "table__connection", "table__last_load"))
    pipelines = Pipeline.objects.filter(id__in={link.pipeline_id for link in found})
    last_runs = {run.pipeline_id: run for run in Run.objects.exclude(status__in=ACTIVE).latest_of(pipelines)}
    rows = []
    for link in found:
        definition, ends = link.pipeline.definition, [End(*end) for end in link.ends]
        shown = [(end, ICONS[end.kind], _page_of(end, link.table)) for end in ends[:SHOWN_ENDS]]
        step = definition.step(link.step) if link.step in definition.steps else None
        rows.append(LinkRow(link, step, shown, len(ends) - len(shown), last_runs.get(link.pipeline_id)))
    return rows


def _page_of(end: End, beside: Table) -> str:
    return reverse("table", args=[beside.connection.name, end.name]) if end.is_known_table else ""


def tables_of(request: HttpRequest, pipeline: Pipeline) -> dict[str, Any]:
    links = pipeline.links.order_by("-is_feed", "table__name", "step")
    page = Paginator(links.values_list("id", flat=True), PAGE_SIZE).get_page(request.GET.get("page"))
    return {"page": page, "links": _link_rows(links.filter(id__in=list(page)))}


def loads_of(run: Run) -> dict[str, Any]:
    loads = list(run.loads.select_related("table__connection").order_by("-is_flagged", "id")[: SHOWN_ON_RUN + 1])
    has_just_ended = run.ended_at and timezone.now() - run.ended_at < TRACED_WITHIN
    # Hive is asked for its figures a moment after the load is stored.
    is_tracing = has_just_ended and (
        any(load.rows is None for load in loads) or backlog.attempts().filter(step_run__run=run).exists()
    )
    return {
        "run": run,
        "loads": loads[:SHOWN_ON_RUN],
        "has_more_loads": len(loads) > SHOWN_ON_RUN,
        "is_tracing": is_tracing,
    }


@viewers
def run_loads(request: HttpRequest, id: int) -> HttpResponse:
    return render(request, "lineage/of_run.html", loads_of(get_object_or_404(Run, id=id)))


@operators
@require_POST
def accept(request: HttpRequest, id: int) -> HttpResponse:
    load, actor = get_object_or_404(Load, id=id), request.user.get_username()
    if load.pipeline:
        check_run(actor, load.pipeline)
    sizes.accept(load, actor)
    messages.success(request, "The flag is off, and loads of that size now count as usual.")
    return redirect(load.table)
