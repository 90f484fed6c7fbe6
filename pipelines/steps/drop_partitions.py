"""Drops a Hive table's partitions by age or by filter."""

import itertools
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, model_validator

from connections.connectors.base import Traits
from connections.connectors.errors import Problem
from connections.connectors.hive import hql
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.server import HiveServer2
from connections.connectors.monitor import Monitor
from connections.connectors.partitions import FILTER, Partition, day_of, name_of
from connections.models import connector_named
from pipelines import durations
from pipelines.durations import Duration
from pipelines.results import StepResult
from pipelines.schema import AnyCase, Template
from pipelines.steps.base import HiveConnection, HiveTableName, Step

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext
    from pipelines.templating.rendering import Renderer

PER_STATEMENT = 100


@dataclass(frozen=True)
class Choice:
    hive: HiveServer2
    table: TableName
    condition: str
    key: str
    before: date | None


def chosen(monitor: Monitor, choice: Choice) -> list[Partition]:
    if not (partitions := choice.hive.partitions(choice.table)):
        raise Problem(f"{choice.hive.described} has no table {choice.table}. Check its name.")
    partitions.check_keys(filter(None, [choice.key]))
    found = partitions.matching(choice.condition) if choice.condition else partitions.all
    if not choice.before:
        return found
    key = choice.key or partitions.keys[0].name
    days = [day_of(partition[key]) for partition in found]
    if found and not any(days):
        raise Problem(f"“{key}” holds no dates such as 2026-03-04 or 20260304. Name the right “key”, or use “filter”.")
    if undated := days.count(None):
        monitor.log(f"{undated:,} partition(s) have no date in “{key}”, and are kept.")
    return [partition for partition, day in zip(found, days, strict=True) if day and day < choice.before]


def first_kept_day(renderer: Renderer, age: str) -> date | None:
    if not age:
        return None
    # A ds in the future must not reach partitions that are still young.
    today = datetime.now(renderer.names["data_interval_start"].tzinfo).date()
    return (datetime.combine(min(renderer.day("{{ ds }}"), today), time()) - durations.parse(age)).date()


class DropPartitions(Step):
    label = "Drop partitions"
    summary = "Drop old partitions, or those that match a filter."
    icon = "trash"
    rank = 9

    connection: HiveConnection = ""
    table: HiveTableName
    older_than: Annotated[Duration, Field(description="Counted back from ds."), Traits(placeholder="30d")] = ""
    key: Annotated[str, AnyCase, Field(title="Key that holds the date", description="Empty: the first.")] = ""
    filter: Annotated[
        Template, Field(description="With an age, both must hold."), Traits(placeholder="region = 'EU'")
    ] = ""
    dry_run: Annotated[bool, Field(title="Only list them")] = False

    @model_validator(mode="after")
    def _chooses(self) -> DropPartitions:
        if not (self.older_than or self.filter.strip()):
            raise ValueError("Say which partitions: give “older_than”, “filter” or both.")
        return self

    @property
    def described(self) -> str:
        return self.table

    @property
    def effect(self) -> str:
        return "" if self.dry_run else f"Drops partitions of {self.table}."

    def choice(self, renderer: Renderer) -> Choice:
        hive, condition = (
            connector_named(self.connection, HiveServer2),
            renderer.sql(self.filter, FILTER).strip(),
        )
        if self.filter.strip() and not condition:
            raise Problem("The filter came out empty, which would match every partition. Correct it.")
        before = first_kept_day(renderer, self.older_than)
        return Choice(hive, TableName.parse(renderer.text(self.table), hive.database), condition, self.key, before)

    def run(self, context: StepContext) -> StepResult:
        from pipelines.engine.targets import release_partition_folders

        choice = self.choice(context.renderer)
        context.hide(*choice.hive.secrets())
        partitions = chosen(context, choice)
        remaining = iter([] if self.dry_run else partitions)
        with choice.hive.borrow() as session:
            while batch := list(itertools.islice(remaining, PER_STATEMENT)):
                release_partition_folders(session, choice.table, batch)
                session.execute(hql.drop_partitions(choice.table, batch), context)
        context.log(f"{'Would drop' if self.dry_run else 'Dropped'} {len(partitions):,} partition(s).")
        return StepResult(len(partitions), ["partition"], [(name_of(partition),) for partition in partitions])


STEP = DropPartitions
