"""Works out what new versions and ended Attempts touch."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import NamedTuple

from django import db
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from connections.models import Connection
from pipelines import permissions
from pipelines.lineage import backlog, links, loads, statistics
from pipelines.lineage.hives import Hives
from pipelines.lineage.steps import Filler, Tracer, hive_of
from pipelines.models import Attempt, Load, Pipeline, Status, StepRun, TracedVersion
from pipelines.steps.transfer.step import Transfer
from pipelines.templating import scope

AT_ONCE = 200
# Later than this, what Hive says of a table may be the work of something else.
STILL_TRUE = timedelta(minutes=1)

logger = logging.getLogger(__name__)
_tracing = threading.Lock()


class Fresh(NamedTuple):
    load: Load
    through: Connection
    step_run: StepRun


def catch_up() -> None:
    if not _tracing.acquire(blocking=False):
        return
    latest: dict[int, Fresh] = {}
    try:
        while _trace_some(latest):
            pass
    finally:
        _tracing.release()
    # A slow Hive holds up only its own figures.
    for fresh in latest.values():
        _ask_for_total(*fresh)


def _trace_some(latest: dict[int, Fresh]) -> bool:
    """Returns whether there may be more."""
    attempts = backlog.attempts().select_related("step_run__run", "version").defer("packed_result")
    # In this order, the version of each Attempt is declared before the Attempt is traced.
    found, pipelines, hives = list(attempts[:AT_ONCE]), list(backlog.pipelines().select_related("current")), Hives()
    for pipeline in pipelines:
        with _passing_over(pipeline):
            links.declare(pipeline, hives)
    for attempt in found:
        with _passing_over(attempt):
            latest |= {fresh.load.table_id: fresh for fresh in _trace_attempt(attempt, hives)}
    Attempt.objects.filter(id__in=[attempt.id for attempt in found]).update(is_traced=True)
    return len(found) == AT_ONCE


@contextmanager
def _passing_over(subject: Pipeline | Attempt) -> Iterator[None]:
    """One that cannot be traced must not hold up the rest."""
    try:
        yield
    except db.OperationalError, db.InterfaceError:
        raise
    except Exception:
        logger.exception("The tables of %r could not be worked out.", subject)
        if isinstance(subject, Pipeline) and Pipeline.objects.filter(id=subject.id).exists():
            TracedVersion.objects.update_or_create(pipeline=subject, defaults={"version": subject.version})


def _trace_attempt(attempt: Attempt, hives: Hives) -> list[Fresh]:
    step_run, run = attempt.step_run, attempt.step_run.run
    run.version = attempt.version
    step = step_run.step
    did_its_work = attempt.published_table or attempt.status == Status.SUCCEEDED
    if not did_its_work or (step.has_items and not step_run.key) or not (through := hive_of(step, hives)):
        return []
    if isinstance(step, Transfer) and step.source.tables:
        from pipelines.steps.transfer import requests  # brings Arrow, which an idle process can do without

        step = requests.step_for_item(step, step_run.item)
    flows = Tracer(through, hives, Filler(scope.names_for(step_run))).flows(step)
    made, hive = list(loads.made_by(attempt, flows)), hives.standing_for(through)
    with transaction.atomic():
        # Another machine may have come first.
        if not Attempt.objects.filter(id=attempt.id, is_traced=False).update(is_traced=True):
            return []
        current = Pipeline.objects.select_related("current").get(id=run.pipeline_id).definition
        if links.is_unchanged(step_run.name, run.version.definition, current):
            links.store(flows, hive, run.pipeline_id, step_run.name, attempt.ended_at)
        for name, load in made:
            loads.store(load, name, hive)
    return [Fresh(load, through, step_run) for _, load in made]


def _ask_for_total(load: Load, through: Connection, step_run: StepRun) -> None:
    if load.total is not None or timezone.now() - load.at > STILL_TRUE:
        return
    with permissions.acting_for(step_run.run):
        total = statistics.rows_now(through, load.table.name, isinstance(step_run.step, Transfer))
    writers = load.table.links.filter(
        is_feed=True, pipeline=OuterRef("step_run__run__pipeline"), step=OuterRef("step_run__name")
    )
    is_overtaken = (
        backlog.attempts().filter(Exists(writers)).exists() or load.table.loads.filter(at__gt=load.at).exists()
    )
    if total is not None and not is_overtaken:
        loads.complete(load, total)
