"""The tick: wakes what is due and repairs what was lost. Several may run at once."""

import logging
import math
import time
from collections.abc import Callable
from datetime import timedelta

from django import db
from django.utils import timezone

from connections import broker
from pipelines.engine import alerts, calls, dispatch, firing, health, monitor, outcomes, presence, states
from pipelines.lineage import backlog
from pipelines.models import Attempt, Status

TICK_SECONDS = 0.1
DEAD_AFTER = timedelta(seconds=30)
# While the database is away no worker can beat, so the living get this long to do so once it is back.
GRACE_SECONDS = 15

logger = logging.getLogger(__name__)


def reap() -> None:
    long_ago = timezone.now() - DEAD_AFTER
    for attempt in Attempt.objects.filter(status=Status.RUNNING, heartbeat_at__lt=long_ago):
        error = f"Worker {attempt.worker} stopped answering. It was killed, ran out of memory or lost the database."
        states.finish(attempt, outcomes.Failed(error, was_interrupted=True), silent_since=long_ago)


def _show_life() -> None:
    health.beat(health.SCHEDULER)
    health.probe_workers()


def _ask_for_sweep() -> None:
    if broker.backlog(broker.QUICK_QUEUE) == 0:
        broker.send("sweep", broker.QUICK_QUEUE)
        broker.send("prune", broker.QUICK_QUEUE)


# Each with the seconds between two of its turns.
CHORES: dict[Callable[[], None], float] = {
    firing.fire_due: 0,
    states.wake_due: 0,
    dispatch.replace_lost_messages: 2,
    reap: 2,
    calls.cancel_abandoned: 1,
    alerts.find_late: 2,
    alerts.ask_for_sending: 2,
    backlog.ask_for_tracing: 1,
    _show_life: 3,
    _ask_for_sweep: 30,
    monitor.ping_if_due: 5,
}


def tick_for_ever() -> None:
    presence.keep_reporting("scheduler")
    last_turn = dict.fromkeys(CHORES, -math.inf)
    while True:
        for chore, seconds in CHORES.items():
            if time.monotonic() - last_turn[chore] >= seconds:
                last_turn[chore] = time.monotonic()
                try:
                    chore()
                except Exception as error:
                    logger.exception("The scheduler could not %s.", chore.__name__.strip("_").replace("_", " "))
                    if isinstance(error, db.Error):
                        last_turn[reap] = time.monotonic() + GRACE_SECONDS
                    db.connection.close()
                    time.sleep(1)
        time.sleep(TICK_SECONDS)
