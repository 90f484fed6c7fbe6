"""The Pipeline list and page."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from connections.connectors.errors import Problem
from pipelines import figures, library, yaml_files
from pipelines.drawing import graph
from pipelines.engine import commands, firing, watermarks
from pipelines.forms import RunForm
from pipelines.models import Pipeline, Run, Status, StepRun

PAGE_SIZE = 50
GRID_RUNS = 25
TABS = {"grid": "Grid", "graph": "Graph", "figures": "Rows over time", "watermarks": "Watermarks", "yaml": "YAML"}


def find_pipeline(name: str) -> Pipeline:
    return get_object_or_404(Pipeline.objects.select_related("current"), name=name)


def pipeline_list(request: HttpRequest) -> HttpResponse:
    words, tag = request.GET.get("q", "").lower().split(), request.GET.get("tag", "")
    newest = Run.objects.filter(pipeline=OuterRef("id")).order_by("-id").values("id")[:1]
    everything = list(Pipeline.objects.select_related("current"))
    matching = [
        pipeline
        for pipeline in everything
        if all(word in pipeline.version.content.lower() for word in words)
        and (not tag or tag in pipeline.definition.tags)
    ]
    page = Paginator(matching, PAGE_SIZE).get_page(request.GET.get("page"))
    listed = Pipeline.objects.filter(id__in=[pipeline.id for pipeline in page])
    last_runs = {run.pipeline_id: run for run in Run.objects.filter(id__in=listed.values(last=Subquery(newest)))}
    context = {
        "page": page,
        "rows": [(pipeline, last_runs.get(pipeline.id)) for pipeline in page],
        "tags": sorted({tag for pipeline in everything for tag in pipeline.definition.tags}),
        "has_any": bool(everything),
    }
    return render(request, "pipelines/list.html", context)


def pipeline_page(request: HttpRequest, name: str) -> HttpResponse:
    pipeline = find_pipeline(name)
    tab = request.GET.get("tab") if request.GET.get("tab") in TABS else "grid"
    context: dict[str, Any] = {
        "pipeline": pipeline,
        "definition": pipeline.definition,
        "tab": tab,
        "tabs": {key: label for key, label in TABS.items() if key != "watermarks" or _is_incremental(pipeline)},
    }
    if tab == "grid":
        context |= _grid(pipeline)
    elif tab == "graph":
        context["graph"] = _graph(pipeline)
    elif tab == "figures":
        context["charts"] = figures.charts(pipeline)
    elif tab == "watermarks":
        context["watermarks"] = watermarks.of(pipeline)
    else:
        context["yaml"] = yaml_files.write([pipeline.definition.content])
    return render(request, "pipelines/pipeline.html", context)


def _is_incremental(pipeline: Pipeline) -> bool:
    return '"watermark"' in pipeline.version.content or pipeline.watermarks.exists()


def _grid(pipeline: Pipeline) -> dict[str, Any]:
    runs = list(pipeline.runs.select_related("version")[:GRID_RUNS])[::-1]
    cells = {(cell.name, cell.run_id): cell for cell in StepRun.objects.filter(run__in=runs, key="")}
    longest = max((run.seconds or 0 for run in runs), default=0) or 1
    definition = pipeline.definition
    return {
        "runs": [(run, max(round((run.seconds or 0) / longest * 48), 3)) for run in runs],
        "grid": [(n, definition.step(n), [cells.get((n, run.id)) for run in runs]) for n in definition.order],
        "is_live": bool(pipeline.next_run_at) or any(run.is_active for run in runs),
        "legend": Status.values,
    }


def _graph(pipeline: Pipeline) -> graph.Graph:
    definition, last = pipeline.definition, pipeline.runs.first()
    step_runs = {step_run.name: step_run for step_run in last.step_runs.filter(key="")} if last else {}
    nodes = []
    for name in definition.order:
        step, step_run = definition.step(name), step_runs.get(name)
        url = step_run.get_absolute_url() if step_run else f"{reverse('pipeline', args=[pipeline.name])}?tab=yaml"
        nodes.append(graph.Node(name, step.label, step.icon, url, step_run.status if step_run else ""))
    return graph.lay_out(nodes, definition.upstream)


def run_now(request: HttpRequest, name: str) -> HttpResponse:
    pipeline = find_pipeline(name)
    form = RunForm(pipeline.definition.params, request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "pipelines/run_now.html", {"pipeline": pipeline, "form": form})
    return redirect(commands.start(pipeline, request.user.get_username(), form.params, form.cleaned_data["day"]))


@require_POST
def pause(request: HttpRequest, name: str) -> HttpResponse:
    firing.set_paused(pipeline := find_pipeline(name), "resume" not in request.POST, request.user.get_username())
    return redirect(pipeline)


@require_POST
def delete(request: HttpRequest, name: str) -> HttpResponse:
    pipeline = find_pipeline(name)
    try:
        library.delete(pipeline, request.user.get_username())
    except Problem as problem:
        messages.error(request, problem.message)
        return redirect(pipeline)
    messages.success(request, f"Deleted “{name}”. Its Hive tables are untouched.")
    return redirect("pipelines")
