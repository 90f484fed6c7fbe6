"""The audit log. Its filters live in the URL."""

from datetime import date, datetime, time

from django import forms
from django.core.paginator import Paginator
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.choices import CallableChoiceIterator

from accounts.models import AuditEvent

PAGE_SIZE = 50


def _recorded(field: str) -> forms.Select:
    def choices() -> list[tuple[str, str]]:
        return [("", "All"), *AuditEvent.objects.order_by(field).values_list(field, field).distinct()]

    return forms.Select(choices=CallableChoiceIterator(choices))


def _day(label: str) -> forms.DateField:
    limits = [MinValueValidator(date(1900, 1, 1)), MaxValueValidator(date(3000, 1, 1))]
    return forms.DateField(label=label, required=False, validators=limits, widget=forms.DateInput({"type": "date"}))


class Filters(forms.Form):
    actor = forms.CharField(label="Who", required=False, widget=_recorded("actor"))
    action = forms.CharField(required=False, widget=_recorded("action"))
    subject = forms.CharField(required=False, widget=forms.SearchInput({"placeholder": "Part of a name"}))
    since = _day("From")
    until = _day("Until")

    def events(self) -> QuerySet[AuditEvent]:
        if not self.is_valid():
            return AuditEvent.objects.none()
        asked, zone = self.cleaned_data, timezone.get_current_timezone()
        events = AuditEvent.objects.matching(asked["actor"], asked["action"], asked["subject"])
        if asked["since"]:
            events = events.filter(at__gte=datetime.combine(asked["since"], time.min, zone))
        if asked["until"]:
            events = events.filter(at__lte=datetime.combine(asked["until"], time.max, zone))
        return events


def audit_log(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET)
    page = Paginator(filters.events(), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "accounts/audit.html", {"filters": filters, "page": page})
