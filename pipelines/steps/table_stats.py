"""Statistics of each column of a Hive table or partition, in one scan."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from connections.connectors.base import Traits
from connections.connectors.errors import Problem
from connections.connectors.hive import hql
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.server import HiveServer2
from connections.connectors.partitions import Partitions
from pipelines.results import StepResult
from pipelines.schema import Listed, Templated
from pipelines.steps.base import HiveConnection, HiveTableName, PartitionValues, Step

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext


class TableStats(Step):
    label = "Table statistics"
    summary = "Measure each column, and chart it over Runs."
    icon = "chart"
    rank = 8

    connection: HiveConnection = ""
    table: HiveTableName
    partition: Annotated[PartitionValues, Field(description="Empty: the whole table.")] = {}
    exclude: Annotated[list[str], Listed, Field(title="Leave out these columns")] = []
    expressions: Annotated[
        dict[str, str],
        Templated(),
        Field(title="More to measure"),
        Traits(placeholder="revenue=SUM(price * quantity)"),
    ] = {}

    @property
    def described(self) -> str:
        return self.table

    def run(self, context: StepContext) -> StepResult:
        from connections.connectors.hive.catalog import HiveCatalog
        from connections.connectors.source import find_column

        hive, renderer = context.connector(self.connection, HiveServer2), context.renderer
        name = TableName.parse(renderer.text(self.table), hive.database)
        partition = {key: renderer.text(value) for key, value in self.partition.items()}
        with hive.borrow() as session:
            catalog = HiveCatalog(session)
            table = catalog.describe(name.database, name.table)
            if partition and not (catalog.list_partitions(name) or Partitions("", [], [])).having(partition):
                raise Problem(f"{name} has no partition with {partition}. Wait for it first, or correct it.")
            excluded = {find_column(column, [c.name for c in table.columns]) for column in self.exclude}
            measures = hql.measures([column for column in table.columns if column.name not in excluded])
            measures |= {
                (hql.WHOLE_ROWS, key): renderer.sql(sql, hive.dialect) for key, sql in self.expressions.items()
            }
            [values] = session.execute(hql.select(name, partition, what=",\n  ".join(measures.values())), context)
        if len(values) != len(measures):
            raise Problem("Each of “expressions” must give one value. Split the one that gives several.")
        rows = [(*key, value) for key, value in zip(measures, values, strict=True)]
        return StepResult(values[0], ["column", "statistic", "value"], rows)


STEP = TableStats
