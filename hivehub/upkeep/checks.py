"""What could be wrong with a HiveHub, for its health page and for `hivehub doctor`."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.metadata import version
from typing import Literal

from django.conf import settings
from django.db import connection
from django.db.models import Count, Min
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from connections import broker, encryption
from connections.connectors.errors import Problem
from connections.models import Errand
from hivehub.home import home
from hivehub.presentation import age
from hivehub.upkeep import sealed
from pipelines.engine import chores, health, presence
from pipelines.models import Alert, Installation, Leftover, Run, Status, StepRun, Watermark

LITTLE_ROOM, NO_ROOM = 2 << 30, 100 << 20
LONG_QUEUED = timedelta(minutes=5)
NAMED_QUEUES = 5
OLD_BACKUP = timedelta(days=7)
_SIZE = {
    "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
    "postgresql": "SELECT pg_database_size(current_database())",
}

type Verdict = Literal["ok", "warning", "problem"]
type Check = Callable[[], tuple[Verdict, str]]


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: Verdict
    text: str

    @property
    def status(self) -> str:
        """That of a Run with the same mark and colour."""
        return {"ok": "succeeded", "warning": "needs_attention", "problem": "failed"}[self.verdict]

    @property
    def pieces(self) -> list[str]:
        """Words and commands by turns."""
        return self.text.split("`")


def findings(checks: Iterable[tuple[str, Check]]) -> Iterator[Finding]:
    for name, check in checks:
        try:
            yield Finding(name, *check())
        except Problem as problem:
            yield Finding(name, "problem", problem.message)


def _database() -> tuple[Verdict, str]:
    with connection.cursor() as cursor:
        cursor.execute(_SIZE[connection.vendor])
        [size] = cursor.fetchone()
    number = ".".join(map(str, connection.get_database_version()))
    return "ok", f"{connection.display_name} {number}, {filesizeformat(size)}."


def _redis() -> tuple[Verdict, str]:
    if broker.backlog(broker.QUICK_QUEUE) is not None:
        return "ok", "It answers."
    if settings.REDIS_URL:
        return "problem", "It cannot be reached, so no worker is woken. Start it, or correct REDIS_URL."
    return "problem", "The private one is not running. Start `hivehub serve`, or set REDIS_URL."


def _processes() -> tuple[Verdict, str]:
    if complaints := health.complaints():
        return "problem", " ".join(complaints)
    if other := presence.alive().exclude(version=version("hivehub")).first():
        return "warning", f"The {other} is version {other.version}, not {version('hivehub')}. Upgrade and restart all."
    return "ok", "The scheduler ticks, and a worker answers."


def _queues() -> tuple[Verdict, str]:
    queued = StepRun.objects.filter(status=Status.QUEUED).order_by().values_list("queue")
    waiting = list(queued.annotate(Count("id"), since=Min("due_at")).order_by("since"))
    if late := [
        f"{count:,} Step(s) wait on “{queue}”, the first since {age(since)}. "
        f"Add slots, or start `hivehub worker --queue {queue}`."
        for queue, count, since in waiting
        if since and timezone.now() - since > LONG_QUEUED
    ]:
        return "warning", " ".join(late[:NAMED_QUEUES])
    total = sum(count for _, count, _ in waiting)
    return "ok", f"{total:,} Step(s) wait for a worker, none for long." if total else "No Step waits for a worker."


def _doubts() -> tuple[Verdict, str]:
    runs = Run.objects.filter(status=Status.NEEDS_ATTENTION)
    if run := runs.select_related("pipeline").first():
        return (
            "warning",
            f"{runs.count():,} Run(s) need attention, such as {run} of “{run.pipeline}”. Retry or resolve.",
        )
    if count := Watermark.objects.filter(is_pending=False).exclude(doubt="").count():
        return "warning", f"{count:,} Watermark(s) are in doubt. `hivehub watermarks list` says why."
    if Installation.own().restored_from:
        return "warning", "It is paused since a restore. `hivehub resume` ends that."
    return "ok", "Nothing waits for a decision."


def _keys() -> tuple[Verdict, str]:
    keys = encryption.keys()
    # Errands are large, and gone within the hour.
    outdated, cipher = sealed.closed_to(encryption.cipher(keys[:1]), but=Errand), encryption.cipher(keys)
    if unreadable := [value for value in outdated if not value.opens_with(cipher)]:
        return "problem", f"No key opens {sealed.named(unreadable)}. Bring back the old key, or type the secret again."
    if lacking := presence.lacking(keys[0]):
        return "problem", f"The {lacking[0]} lacks the key that is in use. Give every machine the same keys."
    if not settings.ENCRYPTION_KEYS and settings.KEYS_FILE.stat().st_mode & 0o007:
        return "warning", f"Any user of this machine may open {settings.KEYS_FILE}. Run `chmod 600` on it."
    if outdated:
        return "warning", f"{len(outdated):,} secret(s) are under an older key. `hivehub rotate-key` finishes that."
    return "ok", f"Key {encryption.fingerprint(keys[0])} opens every stored secret."


def _disk() -> tuple[Verdict, str]:
    free, folder = min((shutil.disk_usage(folder).free, str(folder)) for folder in (home(), tempfile.gettempdir()))
    if free < LITTLE_ROOM:
        return (
            "problem" if free < NO_ROOM else "warning",
            f"Only {filesizeformat(free)} is free in {folder}. Free more.",
        )
    return "ok", f"At least {filesizeformat(free)} is free for the home and for temporary files."


def _alerts() -> tuple[Verdict, str]:
    if alert := Alert.objects.filter(send_at__isnull=False).exclude(error="").last():
        return "warning", f"An alert to {alert.recipient} could not be sent. {alert.error}"
    return "ok", "None is held up."


def _last(when: datetime | None, what: str) -> str:
    return f"Last {what} {age(when)}." if when else f"Not yet {what}."


def _sweep() -> tuple[Verdict, str]:
    failed = Leftover.objects.exclude(error="")
    if leftover := failed.first():
        return "warning", f"{failed.count():,} folder(s) could not be deleted yet. {leftover.error}"
    hours = f"{settings.KEEP_REPLACED_HOURS:g} hours"
    return "ok", f"Replaced folders stay for {hours}. {Leftover.objects.count():,} folder(s) are to go."


def _retention() -> tuple[Verdict, str]:
    kept = {"Runs": settings.KEEP_RUNS_DAYS, "logs": settings.KEEP_LOGS_DAYS, "the audit log": settings.KEEP_AUDIT_DAYS}
    rules = ", ".join(f"{what} for {f'{days:,} days' if days else 'ever'}" for what, days in kept.items())
    done_at = chores.named(chores.RETENTION).done_at
    is_stuck = done_at and timezone.now() - done_at > timedelta(days=1)
    return "warning" if is_stuck else "ok", f"Keeps {rules}. {_last(done_at, 'applied')}"


def _backup() -> tuple[Verdict, str]:
    done_at = chores.named(chores.BACKUP).done_at
    if done_at and timezone.now() - done_at < OLD_BACKUP:
        return "ok", _last(done_at, "taken")
    return "warning", f"{_last(done_at, 'taken') if done_at else 'There is none yet.'} Run `hivehub backup` each day."


def _monitor() -> tuple[Verdict, str]:
    chore = chores.named(chores.MONITOR)
    if chore.error and timezone.now() - chore.due_at < timedelta(hours=1):
        return "warning", chore.error
    if chore.done_at:
        return "ok", _last(chore.done_at, "sent")
    return "ok", "None has been sent. With HIVEHUB_HEARTBEAT_URL, an outside monitor learns when HiveHub stops."


QUICK: dict[str, Check] = {
    "Database": _database,
    "Redis": _redis,
    "Processes": _processes,
    "Queues": _queues,
    "Decisions": _doubts,
    "Keys": _keys,
    "Disk": _disk,
    "Alerts": _alerts,
    "Sweep": _sweep,
    "Retention": _retention,
    "Backup": _backup,
    "Heartbeat": _monitor,
}
