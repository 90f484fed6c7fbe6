"""Which processes are alive, on which machines, and with which version and keys."""

import os
import socket
import threading
import time
from datetime import timedelta
from functools import cache
from importlib.metadata import version

from django import db
from django.db.models import QuerySet
from django.utils import timezone

from connections import encryption
from pipelines.models.upkeep import Process

REPORT_SECONDS = 5
SILENCE = timedelta(seconds=20)


@cache
def keep_reporting(role: str) -> None:
    """Call it in a process that will not fork."""
    threading.Thread(target=_report_for_ever, args=[role], daemon=True).start()


def _report_for_ever(role: str) -> None:
    name = f"{socket.gethostname()}:{os.getpid()}"
    facts = {"version": version("hivehub"), "started_at": timezone.now()}
    while True:
        try:
            prints = list(map(encryption.fingerprint, encryption.keys()))
            now = {"key_fingerprints": prints, "seen_at": timezone.now()}
            Process.objects.update_or_create(name=name, role=role, defaults=facts | now)
        except db.Error, OSError, ValueError:
            db.connection.close()  # its silence shows, and the next round tries again
        time.sleep(REPORT_SECONDS)


def alive() -> QuerySet[Process]:
    return Process.objects.filter(seen_at__gt=timezone.now() - SILENCE)


def lacking(key: str, as_first: bool = False) -> list[Process]:
    wanted = encryption.fingerprint(key)
    return [process for process in alive() if wanted not in process.key_fingerprints[: 1 if as_first else None]]
