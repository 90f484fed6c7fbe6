"""Applying the files of a repository: whose each Pipeline is, which are read-only, and which are to go."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict, cast

from django.db import transaction

from accounts.models import audit
from connections.connectors.errors import Problem
from pipelines import library, permissions
from pipelines.engine import firing
from pipelines.models import Pipeline, PipelineVersion
from pipelines.steps.base import NamesPipeline
from pipelines.versions import diffs
from pipelines.yaml_files import Document

# Files outside Git count as the repository file://HOST, which gives way to any other.
_LOOSE = "file://"
type Outcome = Literal["created", "updated", "unchanged", "deleted", "kept"]


@dataclass(frozen=True)
class Options:
    repository: str = ""
    dry_run: bool = False
    paused: bool = False
    # None leaves each Pipeline as it is.
    read_only: bool | None = None
    take_over: bool = False
    overwrite: bool = False
    prune: bool = False
    # None stands for all of the repository's.
    prune_files: Collection[str] | None = None


class Change(TypedDict):
    pipeline: str
    outcome: Outcome
    notes: list[str]
    diff: str


class _Done(NamedTuple):
    pipeline: str
    outcome: Outcome
    notes: list[str]
    old: PipelineVersion | None
    new: PipelineVersion | None


def apply(documents: list[tuple[str, Document]], actor: str, options: Options) -> list[Change]:
    """Each document comes with its file's path in the repository. A dry run does it all, and then takes it back."""
    if (options.prune or options.read_only) and not options.repository:
        raise Problem("To prune, or to make Pipelines read-only, name the repository that they are kept in.")
    wanted = {document.name.lower() for _, document in documents}
    with transaction.atomic():
        done = [*_save(documents, wanted, actor, options), *(_prune(wanted, actor, options) if options.prune else [])]
        transaction.set_rollback(options.dry_run)
    # Diffs are slow to make, and nobody else can write during a transaction.
    return [
        {"pipeline": one.pipeline, "outcome": one.outcome, "notes": one.notes, "diff": diffs.between(one.old, one.new)}
        for one in done
    ]


def _save(documents: list[tuple[str, Document]], wanted: set[str], actor: str, options: Options) -> Iterator[_Done]:
    known = {one.name.lower(): one for one in Pipeline.objects.named_any(wanted).select_related("current")}
    own = {name for name in wanted if options.repository and (name not in known or _claims(known[name], options))}
    Pipeline.objects.named_any(own).update(is_read_only=False)
    saved = library.apply([document for _, document in documents], actor)
    overwritten = []
    for (file, document), (pipeline, outcome) in zip(documents, saved, strict=True):
        before, notes = known.get(document.name.lower()), []
        if not before and options.paused:
            firing.set_paused(pipeline, True, actor)
            notes.append("paused")
        if document.name.lower() in own:
            if before and _holds_work_by_hand(before, options) and before.definition.content != document.content:
                overwritten.append(before)
                notes.append(f"overwrites {before.version}, by {before.version.author}")
            notes += _record(pipeline, before or Pipeline(), file, actor, options)
        yield _Done(pipeline.name, cast(Outcome, outcome), notes, before.version if before else None, pipeline.version)
    if overwritten and not options.overwrite:
        lines = [f"“{one}” has changes by {one.version.author} that its file lacks." for one in overwritten]
        remedy = "Copy them from `hivehub export`, or give --overwrite. With --dry-run too, it shows what is lost."
        raise library.Conflict("\n".join([*lines, remedy]))


def _holds_work_by_hand(pipeline: Pipeline, options: Options) -> bool:
    """A loose file may replace a Pipeline that was never applied, since exporting and applying is a way to edit."""
    return pipeline.is_edited_since_applied or not (pipeline.repository or options.repository.startswith(_LOOSE))


def _claims(pipeline: Pipeline, options: Options) -> bool:
    """Whether the Pipeline is the repository's from now on. If not, the file counts as an edit by hand."""
    if pipeline.repository in ("", options.repository) or options.take_over:
        return True
    if not pipeline.is_read_only and pipeline.repository.startswith(_LOOSE):
        return True
    if not pipeline.is_read_only and options.repository.startswith(_LOOSE) and options.read_only is None:
        return False
    raise library.Conflict(
        f"“{pipeline}” is kept in {pipeline.repository}, as {pipeline.file}. "
        "Give yours another name, or move it here with --take-over."
    )


def _record(pipeline: Pipeline, before: Pipeline, file: str, actor: str, options: Options) -> list[str]:
    is_read_only = before.is_read_only if options.read_only is None else options.read_only
    Pipeline.objects.filter(id=pipeline.id).update(
        repository=options.repository, file=file, is_read_only=is_read_only, is_edited_since_applied=False
    )
    changed = {"repository": (before.repository, options.repository), "read-only": (before.is_read_only, is_read_only)}
    if before.id and any(old != new for old, new in changed.values()):
        permissions.check_edit(actor, pipeline)
        audit(actor, "changed where a Pipeline is kept", pipeline, changed)
    notes = [f"taken over from {before.repository}"] if before.repository not in ("", options.repository) else []
    return notes + (["read-only" if is_read_only else "editable"] if is_read_only != before.is_read_only else [])


def _prune(wanted: set[str], actor: str, options: Options) -> Iterator[_Done]:
    files = None if options.prune_files is None else set(options.prune_files)
    gone = []
    for pipeline in Pipeline.objects.filter(repository=options.repository):
        if pipeline.name.lower() in wanted or (files is not None and pipeline.file not in files):
            continue
        if pipeline.is_edited_since_applied:
            note = f"{pipeline.version.author} has edited it since it was applied, so delete it by hand"
            yield _Done(pipeline.name, "kept", [note], None, None)
        else:
            gone.append(pipeline)
    _refuse_to_strand(gone)
    for pipeline in gone:
        yield _Done(pipeline.name, "deleted", [], pipeline.version, None)
        pipeline.is_read_only = False
        library.delete(pipeline, actor)


def _refuse_to_strand(gone: list[Pipeline]) -> None:
    if not (names := {pipeline.name.lower() for pipeline in gone}):
        return
    staying = Pipeline.objects.exclude(id__in=[pipeline.id for pipeline in gone])
    for pipeline in staying.select_related("current").filter(current__content__icontains="_pipeline"):
        for step in map(pipeline.definition.step, pipeline.definition.steps):
            for _, other, _ in step.marked(NamesPipeline):
                if other.lower() in names:
                    raise Problem(f"“{other}” cannot be pruned while Pipeline {pipeline} names it. Change that first.")
