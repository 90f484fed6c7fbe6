"""Wakes workers. A message names only a queue; the worker takes that queue's most urgent StepRun."""

from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import Count
from django.utils import timezone

from connections import broker
from pipelines.models import Status, StepRun

PATIENCE = timedelta(seconds=2)
MOST_AT_ONCE = 200


def broker_queue(queue: str) -> str:
    return f"steps.{queue}"


def wake_worker(queue: str) -> None:
    transaction.on_commit(partial(_send, queue))


def _send(queue: str) -> bool:
    return broker.send("work", broker_queue(queue), queue)


def replace_lost_messages() -> None:
    overdue = StepRun.objects.filter(status=Status.QUEUED, due_at__lt=timezone.now() - PATIENCE)
    for queue, count in overdue.order_by().values_list("queue").annotate(Count("id")):
        if (backlog := broker.backlog(broker_queue(queue))) is not None:
            all(_send(queue) for _ in range(min(count - backlog, MOST_AT_ONCE)))
