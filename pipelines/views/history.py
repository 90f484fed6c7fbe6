"""The Run history. Its filters live in the URL."""

from datetime import timedelta
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from connections.models import Connection
from pipelines.models import ACTIVE, Pipeline, Run, Status, StepRun
from pipelines.views.polling import paced

PAGE_SIZE = 50
_STATUSES = [("active", "Not ended"), *(choice for choice in Status.choices if choice[0] != Status.SKIPPED)]


class Filters(forms.Form):
    pipeline = forms.ModelChoiceField(Pipeline.objects, empty_label="All", to_field_name="name", required=False)
    status = forms.ChoiceField(choices=[("", "All"), *_STATUSES], required=False)
    trigger = forms.ChoiceField(choices=[("", "All"), *Run.Trigger.choices], required=False)
    connection = forms.ModelChoiceField(Connection.objects, empty_label="All", to_field_name="name", required=False)
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
    hours = forms.IntegerField(min_value=1, max_value=10_000, required=False, widget=forms.HiddenInput)

    def runs(self) -> QuerySet[Run]:
        if not self.is_valid():
            return Run.objects.none()
        asked = self.cleaned_data
        conditions: dict[str, Any] = {
            "pipeline": asked["pipeline"],
            "status__in": ACTIVE if asked["status"] == "active" else asked["status"] and [asked["status"]],
            "trigger": asked["trigger"],
            "pipeline__connections": asked["connection"],
            "created_at__date__gte": asked["since"],
            "created_at__date__lte": asked["until"],
            "created_at__gte": asked["hours"] and timezone.now() - timedelta(hours=asked["hours"]),
        }
        return Run.objects.filter(**{name: value for name, value in conditions.items() if value})


@paced
def history(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET)
    page = Paginator(filters.runs().select_related("pipeline", "version"), PAGE_SIZE).get_page(request.GET.get("page"))
    # Each StepRun counts its last Attempt only.
    written = StepRun.objects.filter(run__in=[run.id for run in page], status=Status.SUCCEEDED).order_by()
    rows = dict(written.values_list("run").annotate(Sum("attempt__rows_verified")))
    context = {
        "filters": filters,
        "page": page,
        "runs": [(run, rows.get(run.id)) for run in page],
        "is_live": any(run.is_active for run in page),
    }
    return render(request, "runs/history.html", context)
