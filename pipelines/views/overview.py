"""The first page: trouble, then what runs, what is due and the last 24 hours."""

from datetime import timedelta

from django.contrib.auth.decorators import login_not_required
from django.db.models import Count, Max, Min, TextField
from django.db.models.functions import Cast, Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from accounts.models import signed_in
from connections.connectors.base import Readable
from connections.connectors.hive.server import HiveServer2
from connections.models import Connection
from pipelines.drawing.bars import Bar, Window
from pipelines.engine import health
from pipelines.lineage import sizes
from pipelines.models import ACTIVE, Alert, Installation, Pipeline, Run, Status
from pipelines.views.polling import paced

LISTED = 8
LANES = 20
LATE_AFTER = timedelta(minutes=1)


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    complaints = health.complaints()
    return HttpResponse("\n".join(complaints) or "ok", "text/plain", status=503 if complaints else 200)


@paced
def overview(request: HttpRequest) -> HttpResponse:
    now = timezone.now()
    runs, window = Run.objects.select_related("pipeline"), Window(now - timedelta(days=1), now)
    latest = Run.objects.exclude(status__in=ACTIVE).latest_of(Pipeline.objects.all())
    failing = latest.select_related("pipeline").filter(status=Status.FAILED) | runs.filter(
        status=Status.NEEDS_ATTENTION
    )
    recent = Run.objects.filter(status__in=[Status.SUCCEEDED, Status.FAILED], created_at__gte=window.start).order_by()
    upcoming = Pipeline.objects.exclude(next_run_at=None).order_by("next_run_at")
    context = {
        "complaints": health.complaints(),
        "is_restored": Installation.objects.exclude(restored_from=None).exists(),
        "checklist": _checklist() if signed_in(request).is_editor else [],
        "listed": LISTED,
        "failing": failing[:LISTED],
        "unusual": sizes.flagged().select_related("table__connection")[:LISTED],
        "unsent": Alert.objects.exclude(error="").filter(created_at__gte=window.start).last(),
        "late": upcoming.filter(next_run_at__lt=now - LATE_AFTER)[:LISTED],
        "active": runs.filter(status__in=ACTIVE).order_by("held_for", "-id")[:LISTED],
        "active_count": runs.filter(status__in=ACTIVE).count(),
        "upcoming": upcoming[:LISTED],
        "counts": dict(recent.values_list("status").annotate(Count("id"))),
        "pipeline_count": Pipeline.objects.count(),
        "lanes": _lanes(window),
        "hours": [(f"{hours / 24:.2%}", window.start + timedelta(hours=hours)) for hours in range(3, 24, 6)],
    }
    return render(request, "overview_live.html" if "HX-Request" in request.headers else "overview.html", context)


def _checklist() -> list[tuple[str, bool, str]]:
    if Run.objects.filter(status=Status.SUCCEEDED).exists():
        return []
    connections = Connection.objects
    return [
        (
            "Add a MySQL Connection",
            connections.that_are(Readable).exists(),
            reverse("connection-add", args=["mysql"]),
        ),
        (
            "Add a HiveServer2 Connection",
            connections.that_are(HiveServer2).exists(),
            reverse("connection-add", args=["hiveserver2"]),
        ),
        (
            "Test them",
            connections.filter(test_error="").exclude(tested_at=None).exists(),
            reverse("connections"),
        ),
        ("Create a transfer", Pipeline.objects.exists(), reverse("wizard")),
        ("Run it", False, reverse("pipelines")),
    ]


def _lanes(window: Window) -> dict[str, list[Bar]]:
    """Runs that began in the same ten minutes are drawn as one, so a busy Pipeline costs no more than a quiet one."""
    recent = Run.objects.filter(created_at__gte=window.start).order_by()
    names = dict(Pipeline.objects.filter(id__in=recent.values("pipeline")).values_list("id", "name")[:LANES])
    spots = recent.filter(pipeline__in=names).values(
        "pipeline", "status", spot=Left(Cast("created_at", TextField()), 15)
    )
    lanes: dict[str, list[Bar]] = {name: [] for name in names.values()}
    for spot in spots.annotate(last=Max("id"), start=Min("created_at"), end=Max("ended_at")):
        title, url = f"Run {spot['last']}: {Status(spot['status']).label}", f"/runs/{spot['last']}/"
        lanes[names[spot["pipeline"]]].append(window.bar(spot["start"], spot["end"], spot["status"], title, url))
    return {name: sorted(bars, key=lambda bar: bar.status != Status.SUCCEEDED) for name, bars in lanes.items()}
