"""Waits until a query's first value is true."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from connections.connectors.base import Queryable, Traits
from connections.models import connector_named
from pipelines import results
from pipelines.schema import Template
from pipelines.steps.base import SqlConnection
from pipelines.steps.sensor import Sensor

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext
    from pipelines.templating.rendering import Renderer


class WaitForSql(Sensor):
    label = "Wait for a query"
    summary = "Go on once a query gives a true value."
    rank = 6

    connection: SqlConnection = ""
    sql: Annotated[
        Template,
        Field(title="Query", description="No row, NULL, 0, false and empty text mean not yet.", pattern=r"\S"),
        Traits(multiline=True),
    ]

    @property
    def described(self) -> str:
        return " ".join(self.sql.split())

    def preview(self, renderer: Renderer) -> str:
        return renderer.sql(self.sql, connector_named(self.connection, Queryable).dialect)

    def run(self, context: StepContext) -> results.StepResult:
        connector = context.connector(self.connection, Queryable)
        result = context.ask(connector, context.renderer.sql(self.sql, connector.dialect))
        if not results.is_true(result.value):
            raise self.not_yet("the query to give a true value")
        return result


STEP = WaitForSql
