"""Saving, applying and deleting Pipelines, for the browser, the API and the command line alike."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from django.db import transaction

from accounts.models import audit
from connections.connectors.base import Connector, Traits
from connections.connectors.errors import Problem
from connections.models import Connection
from pipelines import permissions
from pipelines.definition import Definition
from pipelines.engine import firing, states
from pipelines.models import ACTIVE, Pipeline, PipelineVersion, Pool, Status, Variable
from pipelines.name_variables import mentioned_in
from pipelines.schema import Fault, Invalid, Place, Schema, did_you_mean
from pipelines.steps.base import NamesPipeline, Step
from pipelines.templating.names import template_faults
from pipelines.yaml_files import Document, name_in


class Conflict(Problem):
    """It would undo or repeat what someone else has done."""


class Outdated(Conflict):
    """It was based on a version that is no longer the latest."""


def check(content: Any, coming: Collection[str] = ()) -> Definition:
    """`coming` names the Pipelines that are being saved along with this one."""
    definition = Definition.parse(content, Variable.objects.for_names_in(content))
    variables = list(Variable.objects.values_list("name", flat=True))
    if faults := [
        *(list(_reference_faults(definition)) or _misfits(definition)),
        *_pipeline_faults(definition, coming),
        *template_faults(definition, variables),
    ]:
        raise Invalid(faults)
    return definition


def _connections(definition: Definition) -> Iterator[tuple[Place, str, type[Connector]]]:
    parts: list[tuple[Place, Schema]] = [(("alerts",), definition.alerts)]
    parts += [(("steps", name), definition.step(name)) for name in definition.steps]
    for outer, part in parts:
        for place, name, traits in part.marked(Traits):
            if traits.refers_to and isinstance(name, list):
                yield from (((*outer, *place), one, traits.refers_to) for one in name)
                continue
            # An empty one is needed only where a Step or a list of addresses counts on the usual Connection.
            is_needed = name or isinstance(part, Step) or (place == ("smtp",) and definition.alerts.email)
            if traits.refers_to and is_needed:
                yield (*outer, *place), name, traits.refers_to


def _reference_faults(definition: Definition) -> Iterator[Fault]:
    for place, name, kind in _connections(definition):
        try:
            if "{" in name:
                raise Problem(_why_unfilled(name))
            Connection.objects.named(name, kind)
        except Problem as problem:
            yield Fault(place, problem.message)
    pools = list(Pool.objects.values_list("name", flat=True))
    for name in definition.steps:
        if (pool := definition.step(name).pool) and pool not in pools:
            remedy = did_you_mean(pool, pools, "Add it under Settings, or with `hivehub pools set`.")
            yield Fault(("steps", name, "pool"), f"There is no pool “{pool}”. {remedy}")


def _why_unfilled(name: str) -> str:
    for wanted in sorted(mentioned_in(name)):
        if not (variable := Variable.objects.filter(name=wanted).first()):
            return f"There is no variable “{wanted}”. Add it under Settings, or with `hivehub variables set`."
        if variable.is_secret:
            return f"Variable “{wanted}” is secret, and a Connection's name is shown. Use another variable."
        if "{" in variable.value or not variable.value.strip():
            return f"Variable “{wanted}” does not hold a name. Set it to one."
    return "A Connection is chosen before any Run, so its name may hold only variables, written as {{ var.NAME }}."


def _misfits(definition: Definition) -> Iterator[Fault]:
    for name in definition.steps:
        yield from (Fault(("steps", name, *fault.place), fault.message) for fault in definition.step(name).misfits())


def _pipeline_faults(definition: Definition, coming: Collection[str]) -> Iterator[Fault]:
    for name in definition.steps:
        for place, other, _ in definition.step(name).marked(NamesPipeline):
            try:
                if other.lower() == definition.pipeline.lower():
                    if definition.step(name).kind == "run_pipeline":
                        raise Problem("A Pipeline cannot run itself. Name another.")
                elif other.lower() not in coming:
                    Pipeline.objects.named(other)
            except Problem as problem:
                yield Fault(("steps", name, *place), problem.message)


def check_editable(pipeline: Pipeline, actor: str) -> None:
    permissions.check_edit(actor, pipeline)
    if pipeline.is_read_only:
        raise Conflict(
            f"“{pipeline}” is read-only, since it is kept in {pipeline.repository}. "
            f"Change {pipeline.file} there, and apply it."
        )


@transaction.atomic
def save(
    content: Any, actor: str, pipeline: Pipeline | None = None, coming: Collection[str] = (), note: str = ""
) -> tuple[Pipeline, str]:
    """Returns the Pipeline, and whether it was created, updated or unchanged. Given `pipeline`, it may be renamed."""
    namesake = Pipeline.objects.named_any([name_in(content).lower()]).select_related("current").first()
    if pipeline and namesake and namesake != pipeline:
        raise Invalid([Fault(("pipeline",), f"There is already a Pipeline “{namesake}”. Choose another name.")])
    pipeline = namesake or pipeline or Pipeline()
    previous = pipeline.current
    # Before any check, since most of what a repository applies has not changed.
    is_same = previous is not None and json.loads(previous.content) == content
    if is_same and not permissions.is_stranded(pipeline):
        return pipeline, "unchanged"
    definition = check(content, coming)
    if previous:
        check_editable(pipeline, actor)
    permissions.check_save(actor, definition, _connections_of(definition))
    pipeline.name = definition.pipeline
    pipeline.is_edited_since_applied |= bool(pipeline.repository) and not is_same
    pipeline.save(update_fields=["name", "is_edited_since_applied"] if pipeline.id else None)
    _add_version(pipeline, definition, actor, note)
    outcome = "updated" if previous else "created"
    audit(
        actor, f"{outcome} a Pipeline", pipeline, {"version": (previous and previous.number, pipeline.version.number)}
    )
    return pipeline, outcome


def _connections_of(definition: Definition) -> list[Connection]:
    return [Connection.objects.named(*pair) for pair in {(name, kind) for _, name, kind in _connections(definition)}]


def _add_version(pipeline: Pipeline, definition: Definition, author: str, note: str) -> None:
    previous = pipeline.current
    pipeline.current = pipeline.versions.create(
        number=previous.number + 1 if previous else 1,
        content=json.dumps(definition.content),
        variables=json.dumps(definition.variables),
        author=author,
        note=note,
    )
    pipeline.save(update_fields=["current"])
    pipeline.connections.set(_connections_of(definition))
    if not previous or previous.definition.timing != definition.timing:
        firing.plan_next(pipeline)
    states.admit_runs(pipeline)


@transaction.atomic
def save_edit(content: Any, actor: str, base: PipelineVersion | None, note: str = "") -> tuple[Pipeline, str]:
    """For those who mean to overwrite `base`, and nothing that they have not seen."""
    if not base:
        return save(content, actor, Pipeline(), note=note)
    pipeline = Pipeline.objects.get(id=base.pipeline_id)
    if (now := pipeline.version).content != base.content and now.definition.content != content:
        raise Outdated(f"{now.author} saved {now} of “{pipeline}”, and your change is to {base}. Repeat it on theirs.")
    return save(content, actor, pipeline, note=note)


def restore(version: PipelineVersion, actor: str, base: PipelineVersion) -> tuple[Pipeline, str]:
    """As a further version. The Pipeline keeps the name that it has now."""
    content = version.definition.content | {"pipeline": base.definition.content["pipeline"]}
    try:
        return save_edit(content, actor, base, f"Restored {version}")
    except Invalid as invalid:
        raise Problem(f"Version {version.number} cannot be restored as things are now.", invalid) from None


def follow_variable(name: str, actor: str) -> None:
    """Each Pipeline that has this variable in a name gets a new version, so that its Runs keep their own."""
    using = PipelineVersion.objects.filter(variables__contains=f'"{name}":')
    for pipeline in Pipeline.objects.filter(current__in=using):
        try:
            definition = check(pipeline.definition.content)
            if name not in definition.variables:
                raise Invalid([Fault((), "It stands in a table's name, so it cannot be secret or hold a brace.")])
        except Invalid as invalid:
            raise Problem(f"That would break Pipeline {pipeline}, so “{name}” stays as it was.", invalid) from None
        if definition.variables != pipeline.definition.variables:
            # The author stays, since a Run may use only the Connections that its author may.
            _add_version(pipeline, definition, pipeline.version.author, f"{actor} changed variable {name}")


@transaction.atomic
def apply(documents: list[Document], actor: str) -> list[tuple[Pipeline, str]]:
    """Saves all of them or none."""
    saved: dict[Pipeline, str] = {}
    complaints: list[str] = []
    coming = {document.name.lower() for document in documents}
    for document in documents:
        try:
            pipeline, outcome = save(document.content, actor, coming=coming, note=f"Applied from {document.origin}")
            if pipeline in saved:
                raise Invalid([Fault(("pipeline",), f"“{pipeline}” is defined twice. Rename or remove one.")])
            saved[pipeline] = outcome
        except Invalid as invalid:
            complaints += map(document.locate, invalid.faults)
    if complaints:
        raise Problem("\n".join(complaints))
    return list(saved.items())


@transaction.atomic
def delete(pipeline: Pipeline, actor: str) -> None:
    check_editable(pipeline, actor)
    if unfinished := pipeline.runs.filter(status__in=[*ACTIVE, Status.NEEDS_ATTENTION]).first():
        raise Problem(f"{unfinished} of “{pipeline}” is not over. Cancel or resolve it first.")
    audit(actor, "deleted a Pipeline", pipeline)
    pipeline.delete()
