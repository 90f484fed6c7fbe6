"""Lets one process at a time do upkeep that comes round again, and records how it went."""

from datetime import timedelta

from django.utils import timezone

from pipelines.models.upkeep import Chore

RETENTION, STRAYS, MONITOR, BACKUP = "retention", "strays", "monitor", "backup"


def take(name: str, again_in: timedelta) -> bool:
    """Whether it is due, and falls to the caller. If the caller dies, it is simply due again."""
    chore, _ = Chore.objects.get_or_create(name=name)
    now = timezone.now()
    return chore.due_at <= now and bool(Chore.objects.filter(name=name, due_at__lte=now).update(due_at=now + again_in))


def named(name: str) -> Chore:
    return Chore.objects.filter(name=name).first() or Chore(name)


def make_due(name: str, position: int = 0) -> None:
    Chore.objects.update_or_create(name=name, defaults={"due_at": timezone.now(), "position": position})


def record(name: str, error: str = "") -> None:
    done = {} if error else {"done_at": timezone.now(), "position": 0}
    Chore.objects.update_or_create(name=name, defaults={"error": error, **done})
