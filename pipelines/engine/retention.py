"""Removes old Runs, logs and other records, in transactions so short that no Run waits for them."""

import logging
import time
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts.models import AuditEvent
from pipelines.engine import chores
from pipelines.models import (
    ACTIVE,
    Alert,
    Backfill,
    ConsoleQuery,
    Draft,
    Installation,
    Leftover,
    LogChunk,
    Pipeline,
    Run,
    Seat,
    Status,
    StepRun,
    Target,
)
from pipelines.models.upkeep import PastRun, Process

BATCH = 100
LONGEST_PAUSE_SECONDS = 0.2
TURN_SECONDS = 20
EVERY = timedelta(hours=6)
DRAFT_LIFETIME = timedelta(days=30)
_ENDED = (Status.SUCCEEDED, Status.FAILED, Status.CANCELLED)

logger = logging.getLogger(__name__)
# What one transaction removed, and how many.
type Removed = tuple[str, int]


def prune_if_due() -> None:
    if not Installation.own().restored_from and chores.take(chores.RETENTION, EVERY):
        prune(TURN_SECONDS, chores.named(chores.RETENTION).position)


def prune(seconds: float = float("inf"), first_pipeline: int = 0) -> Counter[str]:
    """Where the time does not suffice, the next turn goes on from the same Pipeline."""
    removed, deadline = Counter[str](), (began := time.monotonic()) + seconds
    for position, (what, count) in _batches(first_pipeline):
        removed[what] += count
        if (now := time.monotonic()) > deadline:
            chores.make_due(chores.RETENTION, position)
            break
        # A writer that waits for SQLite sleeps about as long as it has waited, and must find it free.
        time.sleep(min(2 * (now - began), LONGEST_PAUSE_SECONDS))
        began = time.monotonic()
    else:
        chores.record(chores.RETENTION)
    if removed:
        logger.info("Retention removed old records.", extra={"facts": {"removed": removed}})
    return removed


def _before(days: int) -> datetime:
    """No days means for ever."""
    return timezone.now() - timedelta(days=days or 365 * 500)


def _batches(first_pipeline: int) -> Iterator[tuple[int, Removed]]:
    for records in _expired():
        while ids := list(records.order_by().values_list("pk", flat=True)[:BATCH]):
            yield first_pipeline, ("others", records.filter(pk__in=ids).delete()[0])
    runs_before, logs_before = _before(settings.KEEP_RUNS_DAYS), _before(settings.KEEP_LOGS_DAYS)
    has_log = Exists(LogChunk.objects.filter(run=OuterRef("id")))
    for pipeline in Pipeline.objects.filter(id__gte=first_pipeline).order_by("id"):
        runs = _in_batches(pipeline, _ended(pipeline, runs_before), keeps_runs=False)
        logs = _in_batches(pipeline, _ended(pipeline, logs_before).filter(has_log), keeps_runs=True)
        yield from ((pipeline.id, removed) for removed in chain(runs, logs))


def _expired() -> list[QuerySet[Any]]:
    now = timezone.now()
    return [
        Session.objects.filter(expire_date__lt=now),
        Draft.objects.filter(changed_at__lt=now - DRAFT_LIFETIME),
        Process.objects.filter(seen_at__lt=now - timedelta(days=1)),
        Seat.objects.filter(attempt__ended_at__isnull=False),
        Backfill.objects.exclude(Exists(Run.objects.filter(backfill=OuterRef("id")))),
        ConsoleQuery.objects.filter(created_at__lt=_before(settings.KEEP_RUNS_DAYS)),
        AuditEvent.objects.filter(at__lt=_before(settings.KEEP_AUDIT_DAYS)),
    ]


def _ended(pipeline: Pipeline, before: datetime) -> QuerySet[Run]:
    return pipeline.runs.filter(created_at__lt=before, ended_at__lt=before, status__in=_ENDED).order_by("id")


def _in_batches(pipeline: Pipeline, old: QuerySet[Run], keeps_runs: bool) -> Iterator[Removed]:
    done = 0
    # Searching takes no lock. What it finds is judged again under the lock, since a person may retry any Run.
    while found := list(old.filter(id__gt=done).values_list("id", flat=True)[: BATCH // 4]):
        done = found[-1]
        while _unneeded(pipeline, some := old.filter(id__in=found)):
            with transaction.atomic():
                removed = _remove_some(_unneeded(pipeline, some), keeps_runs)
            yield removed


def _unneeded(pipeline: Pipeline, old: QuerySet[Run]) -> list[int]:
    if not (ids := set(old.values_list("id", flat=True))):
        return []
    runs, own = pipeline.runs.order_by("-id"), Run.objects.filter(id__in=ids)
    needed: list[Any] = [
        # The Pipeline's last status and last success, and where its schedule catches up from.
        runs.filter(status__in=_ENDED).values_list("id")[:1],
        runs.filter(status=Status.SUCCEEDED).values_list("id")[:1],
        runs.filter(trigger=Run.Trigger.SCHEDULE).order_by("-interval_end").values_list("id")[:1],
        # Those who heard of the last failure are to hear of the recovery.
        Alert.objects.filter(run__pipeline=pipeline, is_open=True, event="failure")
        .order_by("-id")
        .values_list("run")[:1],
        Alert.objects.filter(run__in=ids, send_at__isnull=False).values_list("run"),
        Target.objects.filter(holder__run__in=ids).values_list("holder__run"),
        Target.objects.filter(undoable__run__in=ids, undoable_until__gt=timezone.now()).values_list("undoable__run"),
        # The sweep acts as the Run's owner.
        Leftover.objects.filter(attempt__step_run__run__in=ids).values_list("attempt__step_run__run"),
        own.filter(caller__step_run__run__status__in=ACTIVE).values_list("id"),
        own.filter(Exists(Run.objects.filter(backfill=OuterRef("backfill"), status__in=ACTIVE))).values_list("id"),
    ]
    return sorted(ids - {id for found in needed for (id,) in found})


def _remove_some(ids: list[int], keeps_runs: bool) -> Removed:
    """From the leaves up, so that a Run of any size goes in small pieces."""
    step_runs = StepRun.objects.filter(run__in=ids).order_by()
    chunks = LogChunk.objects.filter(run__in=ids).order_by()
    if (found := list(chunks.values_list("id", flat=True)[:BATCH])) or keeps_runs:
        return "logs", LogChunk.objects.filter(id__in=found).delete()[0]
    if found := list(step_runs.exclude(key="").values_list("id", flat=True)[:BATCH]):
        StepRun.objects.filter(id__in=found).only("id").delete()
        return "items", len(found)
    steps: dict[int, dict[str, str]] = {id: {} for id in ids}
    for id, name, status in step_runs.values_list("run", "name", "status"):
        steps[id][name] = status
    runs = Run.objects.filter(id__in=ids[: max(BATCH // max([1, *map(len, steps.values())]), 1)])
    past = PastRun.objects.bulk_create(
        PastRun(**run, other_steps={name: end for name, end in steps[run["id"]].items() if end != Status.SUCCEEDED})
        for run in runs.values("id", "pipeline_id", "version_id", "trigger", "status", "interval_start")
    )
    runs.delete()
    return "Runs", len(past)
