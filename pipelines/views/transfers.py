"""Looking after transfers: Compare, and a Pipeline's Watermarks."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from connections import errands
from connections.connectors.errors import Problem
from pipelines.engine import watermarks
from pipelines.steps.transfer import comparison
from pipelines.views.pipelines import find_pipeline
from pipelines.views.runs import chosen_step, find_run


def compare(request: HttpRequest, id: int) -> HttpResponse:
    if not (step_run := chosen_step(request, run := find_run(id))):
        raise Http404
    if request.method != "POST":
        return render(request, "runs/compare.html", {"run": run, "step_run": step_run})
    return errands.start(request, comparison.compare, comparison.subject_of(step_run), template="runs/comparison.html")


@require_POST
def watermark(request: HttpRequest, name: str) -> HttpResponse:
    pipeline, choice, id = find_pipeline(name), request.POST.get("choice", ""), request.POST.get("id", "")
    if choice not in ("keep", "set", "reset") or not id.isdecimal():
        raise Http404
    row = get_object_or_404(watermarks.of(pipeline), id=id)
    try:
        row = watermarks.decide(row.id, choice, request.POST.get("value", ""), request.user.get_username())
        messages.success(request, watermarks.outlook(row))
    except Problem as problem:
        messages.error(request, problem.message)
    return redirect(f"{pipeline.get_absolute_url()}?tab=watermarks")
