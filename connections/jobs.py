"""The errands that Connection pages hand to a worker."""

from dataclasses import dataclass
from typing import Any

from connections import upkeep
from connections.connectors.base import Browsable, Connector
from connections.connectors.catalog import Result, Table, TableEntry
from connections.connectors.stages import Stage
from connections.errands import Progress
from connections.models import Connection

LONGEST_CELL = 500


@dataclass
class Described:
    table: Table
    partitions: list[str]


def test(progress: Progress, connector: Connector, saved: Connection | None) -> list[Stage]:
    return upkeep.test(connector, progress.show, saved)


def databases(progress: Progress, connector: Browsable) -> list[str]:
    with connector.browse() as catalog:
        return catalog.databases()


def tables(progress: Progress, connector: Browsable, database: str) -> list[TableEntry]:
    with connector.browse() as catalog:
        return catalog.tables(database)


def describe(progress: Progress, connector: Browsable, database: str, table: str) -> Described:
    with connector.browse() as catalog:
        found = catalog.describe(database, table)
        return Described(found, catalog.partitions(found))


def sample(progress: Progress, connector: Browsable, database: str, table: str) -> Result:
    with connector.browse() as catalog:
        return for_showing(catalog.sample(database, table))


def for_showing(result: Result) -> Result:
    return Result(result.columns, [list(map(_shortened, row)) for row in result.rows])


def _shortened(value: Any) -> Any:
    if isinstance(value, str | bytes) and len(value) > LONGEST_CELL:
        return value[:LONGEST_CELL] + "…" if isinstance(value, str) else f"0x{value[: LONGEST_CELL // 2].hex()}…"
    return value
