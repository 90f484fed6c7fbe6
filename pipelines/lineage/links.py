"""Keeps the Links: those that a definition promises, and those that Runs show."""

from collections import defaultdict
from datetime import datetime

from django.db import transaction

from connections.models import Connection
from pipelines.definition import Definition
from pipelines.lineage.flows import UNKNOWN, End, Flow
from pipelines.lineage.hives import Hives
from pipelines.lineage.steps import Filler, Tracer, hive_of
from pipelines.models import Link, Pipeline, Table, TracedVersion
from pipelines.steps.base import StepOptions
from pipelines.templating import scope

MOST_ENDS = 50
_HOW_IT_RUNS = set(StepOptions.model_fields) - {"for_each"}


def table_named(name: str, hive: Connection) -> Table:
    return Table.objects.get_or_create(connection=hive, name=name)[0]


def is_unchanged(step: str, old: Definition, new: Definition) -> bool:
    """In what it does, however that is scheduled or retried."""
    if step not in old.steps or step not in new.steps:
        return False
    return old.step(step).model_dump(exclude=_HOW_IT_RUNS) == new.step(step).model_dump(exclude=_HOW_IT_RUNS)


def store(flows: list[Flow], hive: Connection, pipeline_id: int, step: str, ran_at: datetime | None) -> None:
    found: dict[tuple[str, bool], list[End]] = defaultdict(list)
    for flow in flows:
        if flow.target and flow.target.is_known_table:
            found[flow.target.name, True] += flow.sources
        for source in (source for source in flow.sources if source.is_known_table):
            found[source.name, False] += [flow.target] if flow.target else []
    keep = Link.objects.update_or_create if ran_at else Link.objects.get_or_create
    for (name, is_feed), ends in sorted(found.items()):
        shown = [end._replace(name=end.name.replace(UNKNOWN, "*")) for end in dict.fromkeys(ends)][:MOST_ENDS]
        facts = {"ends": shown, "ran_at": ran_at}
        keep(facts, table=table_named(name, hive), is_feed=is_feed, pipeline_id=pipeline_id, step=step)


def declare(pipeline: Pipeline, hives: Hives) -> None:
    """What changed Steps did before is forgotten. A name that differs from Run to Run waits for a Run."""
    definition = pipeline.definition
    names = scope.names_at(definition, pipeline.version.created_at, pipeline.version.created_at, {})
    params = {name: parameter.default for name, parameter in definition.params.items() if parameter.default is not None}
    filler = Filler({"var": names["var"], "params": params})
    traced = {
        name: (hives.standing_for(hive), Tracer(hive, hives, filler).flows(definition.step(name)))
        for name in definition.steps
        if (hive := hive_of(definition.step(name), hives))
    }
    with transaction.atomic():
        before = TracedVersion.objects.filter(pipeline=pipeline).select_related("version").first()
        if before:
            kept = [name for name in definition.steps if is_unchanged(name, before.version.definition, definition)]
            pipeline.links.exclude(step__in=kept).delete()
        for name, (hive, flows) in traced.items():
            store(flows, hive, pipeline.id, name, None)
        TracedVersion.objects.update_or_create(pipeline=pipeline, defaults={"version": pipeline.version})
