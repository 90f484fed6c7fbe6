"""The audit log. Its filters live in the URL."""

from datetime import datetime, time
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from accounts.models import AuditEvent

PAGE_SIZE = 50


def _recorded(field: str) -> list[tuple[str, str]]:
    return [("", "All"), *AuditEvent.objects.order_by(field).values_list(field, field).distinct()]


class Filters(forms.Form):
    actor = forms.CharField(label="Who", required=False, widget=forms.Select(choices=lambda: _recorded("actor")))
    action = forms.CharField(label="Did", required=False, widget=forms.Select(choices=lambda: _recorded("action")))
    subject = forms.CharField(label="To", required=False, widget=forms.SearchInput({"placeholder": "Part of a name"}))
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="Until", required=False, widget=forms.DateInput({"type": "date"}))

    def events(self) -> QuerySet[AuditEvent]:
        if not self.is_valid():
            return AuditEvent.objects.none()
        asked, zone = self.cleaned_data, timezone.get_current_timezone()
        conditions: dict[str, Any] = {
            "actor": asked["actor"],
            "action": asked["action"],
            "subject__icontains": asked["subject"],
            "at__gte": asked["since"] and datetime.combine(asked["since"], time.min, zone),
            "at__lte": asked["until"] and datetime.combine(asked["until"], time.max, zone),
        }
        return AuditEvent.objects.filter(**{name: value for name, value in conditions.items() if value}).order_by("-id")


def audit_log(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET)
    page = Paginator(filters.events(), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "accounts/audit.html", {"filters": filters, "page": page})
