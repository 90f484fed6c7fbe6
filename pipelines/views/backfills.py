"""Choosing a backfill, and watching it."""

from collections import Counter
from datetime import timedelta

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from accounts.models import signed_in
from connections.connectors.errors import Problem
from connections.views.editing import go_to
from pipelines.engine import backfills
from pipelines.models import Backfill
from pipelines.permissions import may_run
from pipelines.views.pipelines import find_pipeline
from pipelines.views.polling import paced

LISTED = 100


class BackfillForm(forms.Form):
    first_day = forms.DateField(label="First ds", widget=forms.DateInput({"type": "date"}))
    last_day = forms.DateField(label="Last ds", widget=forms.DateInput({"type": "date"}))
    redo = forms.ChoiceField(label="Run", choices=list(backfills.REDO.items()))
    parallel = forms.IntegerField(label="Runs at once", min_value=1, max_value=100, initial=1)


def choose(request: HttpRequest, name: str) -> HttpResponse:
    pipeline = find_pipeline(name)
    definition = pipeline.definition
    if request.method != "POST":
        yesterday = timezone.now().astimezone(definition.zone).date() - timedelta(days=1)
        form = BackfillForm(initial={"first_day": yesterday - timedelta(days=6), "last_day": yesterday})
        return render(request, "backfills/choose.html", {"pipeline": pipeline, "form": form})
    if not (form := BackfillForm(request.POST)).is_valid():
        raise Problem(" ".join(f"{field.label}: {field.errors[0]!s}" for field in form if field.errors))
    asked = form.cleaned_data
    if "start" in request.POST:
        actor, accepts = request.user.get_username(), "todays_rows" in request.POST
        return go_to(
            request, backfills.start(pipeline, **asked, actor=actor, accepts_todays_rows=accepts).get_absolute_url()
        )
    slots = backfills.preview(pipeline, asked["first_day"], asked["last_day"], asked["redo"])
    context = {
        "slots": slots[:LISTED],
        "total": len(slots),
        "misdating": backfills.misdating_steps(pipeline),
        "accepts": "todays_rows" in request.POST,
        "count": sum(slot.will_run for slot in slots),
        "effects": [(step, effect) for step in definition.order if (effect := definition.step(step).effect)],
    }
    return render(request, "backfills/preview.html", context)


@paced
def watch(request: HttpRequest, id: int) -> HttpResponse:
    backfill = get_object_or_404(Backfill, id=id)
    if request.method == "POST":
        act = backfills.retry_failed if "retry" in request.POST else backfills.cancel_remaining
        act(backfill, request.user.get_username())
        return redirect(backfill)
    runs = list(backfill.runs.select_related("version").order_by("interval_start"))
    context = {
        "backfill": backfill,
        "can_run": may_run(signed_in(request), backfill.pipeline),
        "runs": runs,
        "counts": dict(Counter(run.status for run in runs)),
        "is_live": any(run.is_active for run in runs),
    }
    return render(request, "backfills/watch.html", context)
