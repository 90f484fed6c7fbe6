"""What the wizard and the editor share."""

import itertools
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from connections.views.editing import go_to
from pipelines import library
from pipelines.definition import Definition, time_zones
from pipelines.drafts import Editing
from pipelines.engine import commands
from pipelines.models import Draft
from pipelines.schema import Invalid
from pipelines.templating import scope
from pipelines.templating.rendering import Renderer

NEXT_TIMES = 5


def find_draft(request: HttpRequest, id: UUID) -> Editing:
    return Editing(get_object_or_404(Draft, id=id, user=request.user.pk))


def _settings_only(editing: Editing, *keys: str) -> Definition:
    chosen = {key: editing.content.get(key) for key in keys}
    return Definition.checked(chosen | {"pipeline": "draft", "steps": {}})


def preview_renderer(editing: Editing, now: datetime) -> Renderer:
    return Renderer(scope.names_for_preview(_settings_only(editing, "timezone", "params"), now))


def schedule_context(editing: Editing) -> dict[str, Any]:
    context: dict[str, Any] = {"zones": time_zones().values()}
    try:
        schedule = _settings_only(editing, "schedule", "timezone", "start_date", "end_date").timetable
    except Invalid as invalid:
        return context | {"schedule_fault": invalid.faults[0].message}
    if not schedule:
        return context
    intervals = itertools.islice(schedule.due_after(timezone.now()), NEXT_TIMES)
    times = [
        (f"{i.end.astimezone(schedule.zone):%a %Y-%m-%d %H:%M:%S %Z}", i.start.astimezone(schedule.zone))
        for i in intervals
    ]
    return context | {
        "schedule": schedule,
        "next_times": [(due, start.date().isoformat()) for due, start in times],
    }


def save_draft(request: HttpRequest, editing: Editing) -> HttpResponse:
    actor = request.user.get_username()
    try:
        pipeline, _ = library.save_edit(editing.content, actor, editing.draft.base)
    except library.Outdated:
        return go_to(request, reverse("draft-merge", args=[editing.id]))
    editing.draft.delete()
    if "run" not in request.POST:
        messages.success(request, f"Saved “{pipeline}”.")
        return go_to(request, pipeline.get_absolute_url())
    if pipeline.definition.params:
        return go_to(request, reverse("pipeline-run", args=[pipeline.name]))
    return go_to(request, commands.start(pipeline, actor).get_absolute_url())
