"""Whether a load is far from its usual size."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import dropwhile
from statistics import median_low

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from accounts.models import audit
from pipelines.models import Load

COMPARED, FEWEST = 30, 5
FAR, LEAST_DIFFERENCE, ALIKE = 2, 10, 1.25


def verdict(rows: int, earlier: Sequence[Load]) -> tuple[int | None, bool]:
    """The usual size, and whether this one is far from it. `earlier` has the newest first."""
    if len(earlier) < FEWEST:
        return None, False
    usual = median_low(load.rows or 0 for load in earlier)
    if usual / FAR <= rows <= usual * FAR or abs(rows - usual) < LEAST_DIFFERENCE:
        return usual, False

    def is_as_far(load: Load) -> bool:
        size = load.rows or 0
        return size <= rows * ALIKE if rows < usual else size * ALIKE >= rows

    # Quiet weekends become usual by coming back. Trouble that goes on does not.
    precedents = list(filter(is_as_far, dropwhile(lambda load: load.is_flagged, earlier)))
    return usual, len(precedents) < 2 and not any(load.accepted_by for load in precedents)


def judge(load: Load) -> None:
    if load.rows is not None and load.how != Load.How.UNDO:
        peers = Load.objects.filter(table=load.table_id, pipeline=load.pipeline_id, step=load.step, how=load.how)
        earlier = list(peers.filter(at__lt=load.at, rows__isnull=False)[:COMPARED])
        load.usual_rows, load.is_flagged = verdict(load.rows, earlier)


def flagged() -> QuerySet[Load]:
    """Those of the last day, and older ones that nothing has followed."""
    is_news = Q(at__gte=timezone.now() - timedelta(days=1)) | Q(table__last_load=F("id"))
    return Load.objects.filter(is_news, is_flagged=True)


@transaction.atomic
def accept(load: Load, actor: str) -> None:
    if Load.objects.filter(id=load.id, is_flagged=True).update(is_flagged=False, accepted_by=actor):
        audit(actor, "accepted an unusual load", f"{load}: {load.oddity}")
