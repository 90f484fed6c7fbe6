"""Whether a Run could start now. A worker counts as alive when a task has really reached it."""

from datetime import timedelta

from django.utils import timezone

from connections import broker
from pipelines.engine import dispatch
from pipelines.models import Attempt, Heartbeat, Status
from pipelines.steps.base import DEFAULT_QUEUE

SCHEDULER = "scheduler"
SILENCE = timedelta(seconds=20)
_STEPS = dispatch.broker_queue(DEFAULT_QUEUE)


def beat(name: str) -> None:
    Heartbeat.objects.update_or_create(name=name, defaults={"seen_at": timezone.now()})


def forget() -> None:
    Heartbeat.objects.all().delete()


def probe_workers() -> None:
    for queue in (_STEPS, broker.QUICK_QUEUE):
        if broker.backlog(queue) == 0:
            broker.send("beat", queue, queue)


def complaints() -> list[str]:
    recently = timezone.now() - SILENCE
    alive = set(Heartbeat.objects.filter(seen_at__gt=recently).values_list("name", flat=True))
    if SCHEDULER not in alive:
        return ["The scheduler is silent, so nothing starts on time or recovers. Start `hivehub scheduler`."]
    # A worker whose slots are all taken answers no probe, but its Attempts beat.
    # Naming every status lets the index find them.
    beating = Attempt.objects.filter(status__in=Status.values, heartbeat_at__gt=recently)
    is_busy = _STEPS not in alive and beating.exists()
    if broker.QUICK_QUEUE not in alive or not (_STEPS in alive or is_busy):
        return ["No worker answers, so Runs stay queued. Check `hivehub worker` and Redis."]
    return []
