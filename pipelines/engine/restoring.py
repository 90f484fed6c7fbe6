"""Makes a restored database safe. The tables have moved on since its backup, so nothing in it may act by itself."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts.models import audit
from connections.connectors.errors import Problem
from pipelines.engine import firing
from pipelines.models import ACTIVE, Alert, Attempt, Installation, Leftover, Pipeline, Run, Status, StepRun, Target

_CUT_OFF = "This was under way when the backup was taken, and may have gone on afterwards. Look before you retry it."


@transaction.atomic
def pause(backed_up_at: datetime, actor: str) -> None:
    installation, running = Installation.own(), Pipeline.objects.filter(is_paused=False)
    installation.restored_from = backed_up_at
    installation.paused_pipelines = sorted({*installation.paused_pipelines, *running.values_list("id", flat=True)})
    installation.save()
    running.update(is_paused=True, next_run_at=None)
    # What was being written may be a table's live folder by now, even under another table's name.
    in_doubt = Q(attempt__status__in=ACTIVE) | Q(target__sealed_intent__gt="")
    Leftover.objects.filter(in_doubt, uri__contains="/tables/").delete()
    # An intent without a holder is never carried out. Finishing it would point its table at old or deleted files.
    Target.objects.update(holder=None, undoable=None, undoable_until=None, switches="")
    ended = {"status": Status.CANCELLED, "ended_at": timezone.now()}
    Attempt.objects.filter(status__in=ACTIVE).update(**ended)
    StepRun.objects.filter(status__in=ACTIVE).update(**ended, waits_for="", note=_CUT_OFF)
    Run.objects.filter(status__in=ACTIVE).update(**ended, held_for="", error=_CUT_OFF)
    Alert.objects.exclude(send_at=None).update(send_at=None)
    audit(actor, "restored a backup", f"of {backed_up_at:%Y-%m-%d %H:%M %Z}")


@transaction.atomic
def resume(actor: str) -> list[Pipeline]:
    """Returns the Pipelines that the restore had paused."""
    if not (installation := Installation.own()).restored_from:
        raise Problem("This HiveHub is not paused by a restore, so there is nothing to resume.")
    pipelines = list(Pipeline.objects.filter(id__in=installation.paused_pipelines, is_paused=True).order_by("id"))
    for pipeline in pipelines:
        firing.set_paused(pipeline, False, actor)
    Installation.objects.update(restored_from=None, paused_pipelines=[])
    audit(actor, "resumed after a restore", f"{len(pipelines):,} Pipeline(s)")
    return pipelines
