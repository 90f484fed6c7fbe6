"""Stores Watermarks, tells when one can no longer be trusted, and lets a person say how to go on."""

import hashlib
import re
from dataclasses import fields
from datetime import datetime
from typing import TYPE_CHECKING, Any, NoReturn

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import audit
from connections.connectors.errors import Problem
from connections.models import Connection
from pipelines import permissions
from pipelines.models import Pipeline, Status, StepRun, Target, Watermark

if TYPE_CHECKING:
    from pipelines.transfer.request import Origin, Request
    from pipelines.transfer.window import Mark

# In place of a column, where a Watermark lists the files that were loaded.
FILE_NAMES = "file names"
_REPLACED = "the table's rows were replaced, so it may hold some that are still to be appended"


class Keeper:
    """The Watermarks of one transfer, which holds the Target's lock."""

    def __init__(self, target: Target, request: Request, step_run: StepRun) -> None:
        self._target, self._request = target, request
        self._user: dict[str, Any] = {"pipeline_id": step_run.run.pipeline_id, "step": str(step_run)}
        self._rows: dict[str, Watermark] = {}
        self._identities: dict[str, dict[str, Any]] = {}

    def recall(self, origin: Origin) -> Mark | None:
        request, selection = self._request, origin.selection
        texts = (" ".join((text or "").split()) for text in (selection.where, selection.query))
        scope = hashlib.sha256(repr((Connection.objects.named(origin.connector.name).id, *texts)).encode()).hexdigest()
        column = FILE_NAMES if request.only_new_files else request.watermark.strip().strip("`").lower()
        self._identities[origin.name] = {"source": origin.name, "column": column, "scope": scope} | self._user
        candidates = list(self._target.watermarks.filter(source=origin.name, is_pending=False))
        row = next((row for row in candidates if (row.scope, row.column) == (scope, column)), None)
        if not (row := row or next((row for row in candidates if not self._is_anothers(row)), None)):
            if request.mode == "append" and origin.name in self._target.replaced_from and not request.start_after:
                self.doubt(origin, _REPLACED, is_blocked=True)
            return None
        self._rows[origin.name], mark = row, _as_mark(row)
        if row.is_blocked:
            self.doubt(origin, row.doubt, is_blocked=True)
        if row.column != column and not (mark.is_vouched_for and (mark.set_to or mark.is_blank)):
            self.doubt(origin, f"it was taken on “{row.column}”, not “{column}”")
        if row.scope != scope and not mark.is_vouched_for:
            self.doubt(origin, "the filter, query or Connection is not the one that it was taken with")
        if row.doubt or any(getattr(row, name) != value for name, value in self._identities[origin.name].items()):
            Watermark.objects.filter(id=row.id).update(doubt="", **self._identities[origin.name])
        return mark

    def _is_anothers(self, row: Watermark) -> bool:
        """Two Steps may each copy their own part of a source into one table."""
        is_own = all(getattr(row, name) == value for name, value in self._user.items())
        return not is_own and bool(row.pipeline and row.step.partition("[")[0] in row.pipeline.definition.steps)

    def doubt(self, origin: Origin, reason: str, is_blocked: bool = False) -> NoReturn:
        row = self._rows.get(origin.name) or self._new(origin.name)
        Watermark.objects.filter(id=row.id).update(doubt=reason, is_blocked=is_blocked, **self._user)
        raise Problem(
            f"The Watermark of {origin.name} is in doubt: {reason}. Nothing was copied. Keep, set or reset it under "
            "the Pipeline's Watermarks, or with `hivehub watermarks`."
        )

    def _new(self, name: str, **more: Any) -> Watermark:
        return self._target.watermarks.create(
            is_for_append=self._request.mode == "append", **self._identities[name], **more
        )

    def store(self, marks: dict[str, Mark], is_pending: bool) -> None:
        for name, mark in marks.items():
            facts = {field.name: getattr(mark, field.name) for field in fields(mark) if field.name != "rows"}
            self._new(name, facts=facts, rows=mark.rows.tobytes(), is_pending=True, supersedes=self._rows.get(name))
        if not is_pending:
            advance(self._target)


def _as_mark(row: Watermark) -> Mark:
    import numpy as np

    from pipelines.transfer.window import ROW, Mark

    return Mark(**row.facts, rows=np.frombuffer(row.rows, ROW))


def advance(target: Target, is_marked: bool = True) -> None:
    for pending in target.watermarks.filter(is_pending=True):
        if not is_marked:
            pending.facts["batch"] -= 1
        row = Watermark.objects.filter(id=pending.supersedes_id or pending.id)
        moved = {name: getattr(pending, name) for name in ("facts", "rows", "is_for_append", "moved_at")}
        row.update(**moved, is_pending=False)
    forget_pending(target)


def forget_pending(target: Target) -> None:
    target.watermarks.filter(is_pending=True).delete()


def abandon_pending(target: Target) -> None:
    """A person left a publish unfinished, so the table may or may not hold its rows."""
    for pending in target.watermarks.filter(is_pending=True, is_for_append=True).defer("rows"):
        reason = f"a Run that was resolved may have appended the rows up to {pending.value}"
        row = Watermark.objects.filter(id=pending.supersedes_id or pending.id)
        row.update(doubt=reason, is_blocked=True, is_pending=False)


def table_was_replaced(target: Target) -> None:
    target.watermarks.filter(is_for_append=True).update(doubt=_REPLACED, is_blocked=True)


def of(pipeline: Pipeline | None = None) -> QuerySet[Watermark]:
    rows = pipeline.watermarks if pipeline else Watermark.objects
    return rows.filter(is_pending=False).select_related("target", "pipeline").defer("rows")


@transaction.atomic
def decide(id: int, choice: str, value: str, actor: str) -> Watermark:
    """`choice` is keep, set or reset."""
    if not (row := of().filter(id=id).first()):
        raise Problem(f"There is no Watermark {id}. `hivehub watermarks list` shows them.")
    if row.pipeline:
        permissions.check_run(actor, row.pipeline)
    if choice == "set" and row.column == FILE_NAMES:
        raise Problem("This Watermark lists the files that were loaded, so it has no value to set. Keep or reset it.")
    holder = row.target.holder
    if holder and (holder.is_active or holder.status == Status.NEEDS_ATTENTION):
        raise Problem(f"{holder.run} is using {row.target}. Let it end, or resolve it, first.")
    if choice == "reset":
        row.facts, row.rows = {"marker": row.facts.get("marker", "")}, b""
    elif choice == "set":
        row.facts["set_to"] = _checked(value.strip(), row.facts.get("shown", ""))
    row.facts["is_vouched_for"], row.doubt, row.is_blocked, row.moved_at = True, "", False, timezone.now()
    row.save()
    audit(actor, {"keep": "kept", "set": "set", "reset": "reset"}[choice] + " a Watermark", f"{row} {row.value}")
    return row


def outlook(row: Watermark) -> str:
    if row.column == FILE_NAMES:
        return f"The next Run loads {'the files that are new' if row.value else 'every file that fits'}."
    return (
        f"The next Run copies {f'the rows of {row.source} after {row.value}' if row.value else f'all of {row.source}'}."
    )


def _checked(value: str, before: str) -> str:
    def is_number(text: str) -> bool:
        return bool(re.fullmatch(r"-?\d{1,18}", text))

    digits = re.sub(r"[,_ ]", "", value)
    if is_number(digits) and (not before or is_number(before)):
        return digits
    try:
        if not is_number(before) and not datetime.fromisoformat(value).tzinfo:
            return value
    except ValueError:
        pass
    raise Problem(f"“{value}” does not fit this Watermark. Give a value like {before or '1000 or 2026-03-04 02:00'}.")
