"""The Run history. Its filters live in the URL."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import QuerySet, Sum
from django.forms.utils import flatatt
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from connections.models import Connection
from pipelines.models import ACTIVE, Pipeline, Run, Status, StepRun
from pipelines.views.polling import paced

PAGE_SIZE = 50
FIRST_DAY, LAST_DAY = date(1970, 1, 1), date(3000, 1, 1)
_STATUSES = [("active", "Not ended"), *(choice for choice in Status.choices if choice[0] != Status.SKIPPED)]


class Names(forms.Select):
    """A list of a thousand, which Django's template for each option would take 100 ms to draw."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        names = self.choices.queryset.values_list("name", flat=True)  # type: ignore[attr-defined]
        options = format_html_join("", "<option{}>{}</option>", ((" selected" * (one == value), one) for one in names))
        return format_html(
            '<select name="{}"{}><option value="">All</option>{}</select>', name, flatatt(attrs), options
        )


class Filters(forms.Form):
    pipeline = forms.ModelChoiceField(Pipeline.objects, to_field_name="name", required=False, widget=Names)
    status = forms.ChoiceField(choices=[("", "All"), *_STATUSES], required=False)
    trigger = forms.ChoiceField(choices=[("", "All"), *Run.Trigger.choices], required=False)
    connection = forms.ModelChoiceField(Connection.objects, to_field_name="name", required=False, widget=Names)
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
            # As times, which an index can find.
            "created_at__range": (asked["since"] or asked["until"])
            and (_moment(asked["since"], time.min), _moment(asked["until"], time.max)),
            "created_at__gte": asked["hours"] and timezone.now() - timedelta(hours=asked["hours"]),
        }
        runs = Run.objects.filter(**{name: value for name, value in conditions.items() if value})
        return runs.order_by("-created_at") if asked["since"] or asked["until"] or asked["hours"] else runs


def _moment(day: date | None, of_day: time) -> datetime:
    """An empty or far-off day becomes one that every time zone has."""
    day = day or (FIRST_DAY if of_day == time.min else LAST_DAY)
    return timezone.make_aware(datetime.combine(min(max(day, FIRST_DAY), LAST_DAY), of_day))


@paced
def history(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET)
    page = Paginator(filters.runs().values_list("id", flat=True), PAGE_SIZE).get_page(request.GET.get("page"))
    runs = list(Run.objects.filter(id__in=list(page)).select_related("pipeline", "version"))
    # Each StepRun counts its last Attempt only.
    written = StepRun.objects.filter(run__in=runs, status=Status.SUCCEEDED).order_by()
    rows = dict(written.values_list("run").annotate(Sum("attempt__rows_verified")))
    context = {
        "filters": filters,
        "page": page,
        "runs": [(run, rows.get(run.id)) for run in runs],
        "is_live": any(run.is_active for run in runs),
    }
    return render(request, "runs/history.html", context)
