"""Copies a table or a query's rows into Hive."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, model_validator

from connections.connectors.base import Readable, Traits
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.server import HiveServer2
from connections.models import connector_named
from pipelines.results import StepResult
from pipelines.schema import AnyCase, Listed, Schema, Template
from pipelines.steps.base import HiveConnection, HiveTableName, PartitionValues, Step

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext
    from pipelines.templating.rendering import Renderer
    from pipelines.transfer.request import Request

FORMATS = {"": "Parquet, or as the table is", "parquet": "Parquet", "orc": "ORC"}


class From(Schema):
    connection: Annotated[str, Field(title="Source"), Traits(refers_to=Readable)]
    table: Annotated[Template, Field(title="Source table"), Traits(placeholder="shop.orders")] = ""
    query: Annotated[Template, Field(title="Or a query"), Traits(multiline=True)] = ""
    columns: Annotated[list[str], Listed, Field(description="Empty: all of them, new ones too.")] = []
    where: Annotated[Template, Field(title="Filter"), Traits(placeholder="region = 'EU'")] = ""

    @model_validator(mode="after")
    def _is_table_or_query(self) -> "From":
        if bool(self.table.strip()) == bool(self.query.strip()):
            raise ValueError("Give either “table” or “query”.")
        if self.query and self.where:
            raise ValueError("“where” filters a table. Put the condition in the query itself.")
        return self


class To(Schema):
    connection: Annotated[HiveConnection, Field(title="Target")]
    table: Annotated[HiveTableName, Field(title="Target table")]
    partition: Annotated[PartitionValues, Field(description="Replace only this partition.")] = {}
    format: Annotated[Literal["", "parquet", "orc"], AnyCase, Traits(choices=FORMATS)] = ""


class Transfer(Step):
    label = "Transfer"
    summary = "Copy a MySQL table or query into Hive."
    icon = "transfer"
    rank = 1

    source: From
    target: To
    mode: Annotated[Literal["replace"], AnyCase, Traits(choices={"replace": "Replace the rows"})] = "replace"
    rename: Annotated[dict[str, str], Traits(rare=True, placeholder="source_name=hive_name")] = {}
    cast: Annotated[
        dict[str, Annotated[Literal["string", "binary"], AnyCase]],
        Traits(rare=True, placeholder="column=string"),
    ] = {}
    allow_empty: Annotated[bool, Field(title="Let an empty source empty the table"), Traits(rare=True)] = False
    readers: Annotated[
        int | None, Field(description="Empty: chosen by the table's size.", ge=1, le=16), Traits(rare=True)
    ] = None

    @property
    def described(self) -> str:
        return f"{self.source.table or 'A query'} → {self.target.table}"

    @property
    def effect(self) -> str:
        place = f"a partition of {self.target.table}" if self.target.partition else f"all of {self.target.table}"
        is_dated = "{" in self.source.where + self.source.query + self.source.table
        return f"Replaces {place}" + ("." if is_dated else " with the source's rows as they are today.")

    def request(self, renderer: "Renderer") -> "Request":
        from connections.connectors.source import Selection
        from pipelines.models import Installation
        from pipelines.transfer.request import Request

        source = connector_named(self.source.connection, Readable)
        hive = connector_named(self.target.connection, HiveServer2)
        selection = Selection(
            renderer.text(self.source.table),
            renderer.sql(self.source.query, source.dialect),
            self.source.columns,
            renderer.sql(self.source.where, source.dialect).strip().rstrip(";"),
            self.cast,
            self.readers,
        )
        return Request(
            source,
            selection,
            hive,
            TableName.parse(renderer.text(self.target.table), hive.database),
            Installation.own_name(),
            {key: renderer.text(value) for key, value in self.target.partition.items()},
            self.target.format or None,
            self.rename,
            self.allow_empty,
        )

    def run(self, context: "StepContext") -> StepResult:
        from pipelines.engine.targets import TransferRecord
        from pipelines.transfer.run import transfer

        request = self.request(context.renderer)
        context.hide(*request.source.secrets(), *request.hive.secrets())
        transfer(request, TransferRecord(context, request))
        return StepResult()


STEP = Transfer
