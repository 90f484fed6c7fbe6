"""Saving, applying and deleting Pipelines, for the browser and the command line alike."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from django.db import transaction

from accounts.models import User, audit
from connections.connectors.base import Connector, Traits
from connections.connectors.errors import Problem
from connections.models import Connection
from pipelines.definition import Definition
from pipelines.engine import firing, states
from pipelines.models import ACTIVE, Pipeline, PipelineVersion, Pool, Status, Variable
from pipelines.schema import Fault, Invalid, Place, Schema, did_you_mean
from pipelines.steps.base import NamesPipeline, Step
from pipelines.templating.names import template_faults
from pipelines.yaml_files import Document


def check(content: Any, coming: Collection[str] = ()) -> Definition:
    """`coming` names the Pipelines that are being saved along with this one."""
    definition = Definition.parse(content)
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
            Connection.objects.named(name, kind)
        except Problem as problem:
            yield Fault(place, problem.message)
    pools = list(Pool.objects.values_list("name", flat=True))
    for name in definition.steps:
        if (pool := definition.step(name).pool) and pool not in pools:
            remedy = did_you_mean(pool, pools, "Add it under Settings, or with `hivehub pools set`.")
            yield Fault(("steps", name, "pool"), f"There is no pool “{pool}”. {remedy}")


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


def _refuse_admins_steps(definition: Definition, actor: str) -> None:
    """Every part of a Pipeline has a say in what such a Step does, so the whole is for admins."""
    guarded = [name for name in definition.steps if definition.step(name).is_for_admins]
    if guarded and User.objects.filter(username=actor, is_superuser=False).exists():
        raise Invalid([Fault(("steps", guarded[0]), "Only an admin may save a Pipeline with this Step. Ask one.")])


@transaction.atomic
def save(
    content: Any, actor: str, pipeline: Pipeline | None = None, coming: Collection[str] = ()
) -> tuple[Pipeline, str]:
    """Returns the Pipeline, and whether it was created, updated or unchanged. Given `pipeline`, it may be renamed."""
    definition = check(content, coming)
    namesake = Pipeline.objects.filter(name__iexact=definition.pipeline).first()
    if pipeline and namesake and namesake != pipeline:
        raise Invalid([Fault(("pipeline",), f"There is already a Pipeline “{namesake}”. Choose another name.")])
    pipeline = namesake or pipeline or Pipeline()
    previous = pipeline.current
    if previous and previous.definition.content == content:
        return pipeline, "unchanged"
    _refuse_admins_steps(definition, actor)
    pipeline.name = definition.pipeline
    pipeline.save(update_fields=["name"] if pipeline.id else None)
    number = previous.number + 1 if previous else 1
    pipeline.current = pipeline.versions.create(number=number, content=json.dumps(content), author=actor)
    pipeline.save(update_fields=["current"])
    pipeline.connections.set(Connection.objects.named(name, kind) for _, name, kind in _connections(definition))
    if not previous or previous.definition.timing != definition.timing:
        firing.plan_next(pipeline)
    states.admit_runs(pipeline)
    outcome = "updated" if previous else "created"
    audit(actor, f"{outcome} a Pipeline", pipeline)
    return pipeline, outcome


@transaction.atomic
def save_edit(content: Any, actor: str, base: PipelineVersion | None) -> Pipeline:
    """For the browser, where nobody means to overwrite what they have not seen."""
    if not base:
        return save(content, actor, Pipeline())[0]
    pipeline = Pipeline.objects.get(id=base.pipeline_id)
    if pipeline.current != base:
        author = pipeline.version.author
        raise Problem(f"{author} saved “{pipeline}” while you were editing. Open it again, and repeat your change.")
    return save(content, actor, pipeline)[0]


@transaction.atomic
def apply(documents: list[Document], actor: str) -> list[tuple[Pipeline, str]]:
    """Saves all of them or none."""
    saved: list[tuple[Pipeline, str]] = []
    complaints: list[str] = []
    coming = {str(d.content.get("pipeline")).lower() for d in documents if isinstance(d.content, dict)}
    for document in documents:
        try:
            pipeline, outcome = save(document.content, actor, coming=coming)
            if any(pipeline == earlier for earlier, _ in saved):
                raise Invalid([Fault(("pipeline",), f"“{pipeline}” is defined twice. Rename or remove one.")])
            saved.append((pipeline, outcome))
        except Invalid as invalid:
            complaints += map(document.locate, invalid.faults)
    if complaints:
        raise Problem("\n".join(complaints))
    return saved


@transaction.atomic
def delete(pipeline: Pipeline, actor: str) -> None:
    if unfinished := pipeline.runs.filter(status__in=[*ACTIVE, Status.NEEDS_ATTENTION]).first():
        raise Problem(f"{unfinished} of “{pipeline}” is not over. Cancel or resolve it first.")
    audit(actor, "deleted a Pipeline", pipeline)
    pipeline.delete()
