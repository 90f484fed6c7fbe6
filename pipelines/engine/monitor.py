"""Tells an outside monitor that HiveHub is well, so that its silence raises the alarm."""

import logging
import threading
from datetime import timedelta

from django import db
from django.conf import settings

from connections.connectors.errors import Problem
from connections.connectors.notify.webhook import Webhook
from connections.models import build_connector
from pipelines.engine import chores, health
from pipelines.models import Installation

EVERY = timedelta(minutes=1)

logger = logging.getLogger(__name__)


def ping_if_due() -> None:
    """A paused copy must not vouch for the HiveHub that it was restored from."""
    is_well = settings.HEARTBEAT_URL and not health.complaints() and not Installation.own().restored_from
    if is_well and chores.take(chores.MONITOR, EVERY):
        threading.Thread(target=_ping, daemon=True).start()  # a slow monitor holds up no schedule


def _ping() -> None:
    try:
        build_connector(Webhook, "HIVEHUB_HEARTBEAT_URL", {"url": settings.HEARTBEAT_URL}).post({"status": "ok"})
        chores.record(chores.MONITOR)
    except Problem as problem:
        logger.warning("Could not send the heartbeat: %s", problem.message)
        chores.record(chores.MONITOR, problem.message)
    finally:
        db.connections.close_all()
