"""Reads a Run's log from its end, so that a page costs the same however long the log is."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from pipelines.models import Attempt, LogChunk, Run, StepRun

LINES, CHARACTERS, CHUNKS = 1000, 500_000, 300
LONGEST_SEARCH = 200


@dataclass
class Passage:
    attempt_id: int
    heading: str = ""
    lines: list[str] = field(default_factory=list)


@dataclass
class Tail:
    passages: list[Passage]
    first_chunk: int
    last_chunk: int
    has_earlier: bool


def chunks_of(run: Run, step_run: StepRun | None) -> QuerySet[LogChunk]:
    if not step_run:
        return run.chunks.all()
    if step_run.key or not step_run.step.has_items:
        return LogChunk.objects.filter(attempt__step_run=step_run)
    return run.chunks.filter(attempt__step_run__name=step_run.name)


def ends(run: Run) -> list[int]:
    """The newest chunk of lines and of statements. A page asks for more only when they change."""
    ids = run.chunks.order_by("-id").values_list("id", flat=True)
    return [_of_kind(ids, is_statement).first() or 0 for is_statement in (False, True)]


def outlived_days(run: Run) -> float:
    """How long logs are kept, if the Run is older than that."""
    days = settings.KEEP_LOGS_DAYS
    return days if run.ended_at and run.ended_at < timezone.now() - timedelta(days=days) else 0


def _of_kind[Q: QuerySet[LogChunk, object]](chunks: Q, is_statement: bool) -> Q:
    # A plain test of a flag becomes “NOT flag”, for which SQLite uses no index.
    return chunks.filter(is_statement__in=[is_statement])


def tail(chunks: QuerySet[LogChunk], is_statement: bool, after: int = 0, before: int = 0, search: str = "") -> Tail:
    chunks = _of_kind(chunks, is_statement).filter(id__gt=after)
    chunks = chunks.filter(id__lt=before) if before else chunks
    if search := search.replace("\0", "")[:LONGEST_SEARCH]:
        # SQLite's LIKE knows the cases of ASCII alone.
        chunks = (
            chunks.filter(text__icontains=search) if search.isascii() else chunks.filter(text__iregex=re.escape(search))
        )
    kept: list[tuple[int, int, list[str]]] = []
    count = size = 0
    has_earlier = False
    for id, attempt_id, text in chunks.order_by("-id").values_list("id", "attempt", "text")[: CHUNKS + 1].iterator(8):
        if has_earlier := count >= LINES or size >= CHARACTERS or len(kept) == CHUNKS:
            break
        kept.append((id, attempt_id, lines := [line for line in text.splitlines() if search.lower() in line.lower()]))
        count, size = count + len(lines), size + sum(map(len, lines))
    headings = dict(_headings(Attempt.objects.filter(id__in={attempt_id for _, attempt_id, _ in kept})))
    passages = [
        Passage(attempt_id, headings.get(attempt_id, ""), [line for *_, lines in group for line in lines])
        for attempt_id, group in itertools.groupby(reversed(kept), key=lambda chunk: chunk[1])
    ]
    return Tail(passages, kept[-1][0] if kept else 0, kept[0][0] if kept else after, has_earlier)


def _headings(attempts: QuerySet[Attempt]) -> Iterator[tuple[int, str]]:
    for id, number, name, key in attempts.order_by("id").values_list("id", "number", "step_run__name", "step_run__key"):
        yield id, f"{StepRun(name=name, key=key)} · {Attempt(number=number)}"


def whole(run: Run, step_run: StepRun | None) -> Iterator[str]:
    """Attempt by Attempt, with each statement where it was sent."""
    attempts = Attempt.objects.filter(step_run__run=run)
    if step_run:
        attempts = attempts.filter(step_run=step_run) if step_run.key else attempts.filter(step_run__name=step_run.name)
    for batch in map(dict, itertools.batched(_headings(attempts), 200, strict=False)):
        chunks = LogChunk.objects.filter(attempt__in=batch).order_by("attempt_id", "id")
        for attempt_id, text in chunks.values_list("attempt", "text").iterator(50):
            yield f"\n== {batch.pop(attempt_id)}\n{text}" if attempt_id in batch else text
