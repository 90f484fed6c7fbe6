"""The Pipeline list and page."""

import json
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.models import signed_in
from connections.connectors.errors import Problem
from pipelines import figures, library, search, yaml_files
from pipelines.drawing import graph
from pipelines.engine import commands, firing, watermarks
from pipelines.forms import RunForm
from pipelines.lineage.views import tables_of
from pipelines.models import Pipeline, Run, Status, StepRun
from pipelines.permissions import may_edit, may_run
from pipelines.schema import as_list
from pipelines.views.polling import paced

PAGE_SIZE = 50
GRID_RUNS = 25
TABS = {
    "grid": "Grid",
    "graph": "Graph",
    "tables": "Tables",
    "figures": "Rows over time",
    "watermarks": "Watermarks",
    "yaml": "YAML",
}


def find_pipeline(name: str) -> Pipeline:
    return get_object_or_404(Pipeline.objects.select_related("current"), name=name)


def pipeline_list(request: HttpRequest) -> HttpResponse:
    # Only the page's own definitions are parsed in full.
    tagged = Pipeline.objects.filter(current__content__contains='"tags"').values_list("id", "current__content")
    tags = {id: as_list(json.loads(content).get("tags") or []) for id, content in tagged}
    matching = list(search.pipelines(request.GET.get("q", "")).values_list("id", flat=True))
    if tag := request.GET.get("tag"):
        matching = [id for id in matching if tag in map(str, tags.get(id, ()))]
    page = Paginator(matching, PAGE_SIZE).get_page(request.GET.get("page"))
    listed = Pipeline.objects.filter(id__in=list(page)).select_related("current")
    last_runs = {run.pipeline_id: run for run in Run.objects.latest_of(listed)}
    context = {
        "page": page,
        "rows": [(pipeline, last_runs.get(pipeline.id)) for pipeline in listed],
        "tags": sorted({str(tag) for own in tags.values() for tag in own}),
        "has_any": Pipeline.objects.exists(),
    }
    return render(request, "pipelines/list.html", context)


@paced
def pipeline_page(request: HttpRequest, name: str) -> HttpResponse:
    pipeline = find_pipeline(name)
    tab = request.GET.get("tab") if request.GET.get("tab") in TABS else "grid"
    context: dict[str, Any] = {
        "pipeline": pipeline,
        "definition": pipeline.definition,
        "tab": tab,
        "can_run": may_run(signed_in(request), pipeline),
        "can_edit": not pipeline.is_read_only and may_edit(signed_in(request), pipeline),
        "tabs": {key: label for key, label in TABS.items() if key != "watermarks" or _is_incremental(pipeline)},
    }
    if tab == "grid":
        context |= _grid(pipeline)
    elif tab == "graph":
        context["graph"] = _graph(pipeline)
    elif tab == "tables":
        context |= tables_of(request, pipeline)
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
