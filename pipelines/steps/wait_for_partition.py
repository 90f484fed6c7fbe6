"""Waits until partitions exist."""

from functools import cache
from typing import TYPE_CHECKING, Annotated

from pydantic import BeforeValidator, Field, model_validator

from connections.connectors.base import ListsPartitions, Traits
from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import TableName
from connections.connectors.partitions import FILTER, Partitions, name_of, parse_name
from pipelines.results import StepResult
from pipelines.schema import Template, Templated
from pipelines.steps.sensor import Sensor

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext


class WaitForPartition(Sensor):
    label = "Wait for a partition"
    summary = "Go on once partitions exist in Hive."
    rank = 5

    connection: Annotated[
        str,
        Field(description="A Metastore, HiveServer2, or the MySQL that holds the Metastore's database."),
        Traits(refers_to=ListsPartitions),
    ] = ""
    partitions: Annotated[
        list[str],
        BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
        Templated(),
        Field(description="All of these must exist."),
        Traits(placeholder="raw.events/ds={{ ds }}"),
    ] = []
    table: Annotated[Template, Field(title="Or a table"), Traits(placeholder="raw.events")] = ""
    filter: Annotated[
        Template, Field(description="One partition must match."), Traits(placeholder="ds = '{{ ds }}'")
    ] = ""
    metastore_database: Annotated[
        str,
        Field(description="For MySQL. Empty: the Connection's database, or metastore."),
        Traits(rare=True),
    ] = ""

    @model_validator(mode="after")
    def _names_or_filter(self) -> WaitForPartition:
        if bool(self.partitions) == bool(self.table) or bool(self.table) != bool(self.filter):
            raise ValueError("Give either “partitions”, or “table” with “filter”.")
        return self

    @property
    def described(self) -> str:
        return ", ".join(self.partitions) or f"{self.table} where {self.filter}"

    def run(self, context: StepContext) -> StepResult:
        connector, renderer = context.connector(self.connection, ListsPartitions), context.renderer
        context.connections(connector, 1)

        @cache
        def listed(table: str) -> Partitions:
            name = TableName.parse(table, connector.hive_database)
            if not (partitions := connector.partitions(name, self.metastore_database)):
                raise self.not_yet(f"table {name} to exist")
            return partitions

        found = []
        for wanted in (
            renderer.text(name, lambda text: text.replace("%", "%25").replace("/", "%2F")) for name in self.partitions
        ):
            table, _, values = wanted.strip().partition("/")
            if "=" not in values:
                raise Problem(f"“{wanted}” is not a partition's name. Write database.table/key=value.")
            if not (matching := listed(table).having(parse_name(values))):
                raise self.not_yet(f"partition {wanted}")
            found += matching
        if self.table:
            table, condition = renderer.text(self.table), renderer.sql(self.filter, FILTER)
            if not (found := listed(table).matching(condition)):
                raise self.not_yet(f"a partition of {table} where {condition}")
        names = list(map(name_of, found))
        context.log(f"Found {', '.join(names[:20])}.")
        return StepResult(names[0], ["partition"], [(name,) for name in names])


STEP = WaitForPartition
