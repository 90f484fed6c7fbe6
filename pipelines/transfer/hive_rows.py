"""The rows that a transfer takes out of Hive, wherever they go."""

import re
from dataclasses import dataclass, replace

from connections.connectors.catalog import Column
from connections.connectors.errors import Problem
from connections.connectors.hive import fingerprints, hql
from connections.connectors.hive.catalog import HiveCatalog
from connections.connectors.hive.quoting import HQL, TableName, quote
from connections.connectors.hive.server import HiveServer2
from connections.connectors.hive.session import Session
from connections.connectors.monitor import Monitor
from connections.connectors.source import Selection, chosen_columns, find_column


@dataclass(frozen=True)
class HiveRows:
    hive: HiveServer2
    selection: Selection
    rename: dict[str, str]
    allow_empty: bool
    verifies_fully: bool

    def query(self, session: Session) -> str:
        selection = self.selection
        if selection.query:
            if not re.match(
                r"(?i)[\s(]*(select\b|with\b(?!.*\binsert\b))", sql := HQL.one_statement(selection.query), re.S
            ):
                raise Problem("The source query must be one SELECT.")
            return sql
        name = TableName.parse(selection.table or "", self.hive.database)
        table = HiveCatalog(session).describe(name.database, name.table)
        chosen = chosen_columns(selection, [column.name for column in (*table.columns, *table.partition_columns)])
        keys = [column.name for column in table.partition_columns]
        conditions = [HQL.one_statement(selection.where)] if selection.where else hql.within({}, keys)
        return hql.select(name, what=", ".join(map(quote, chosen))) + hql.where(conditions)

    def renamed(self, columns: list[Column]) -> list[Column]:
        names = {find_column(old, [column.name for column in columns]): new for old, new in self.rename.items()}
        renamed = [replace(column, name=names.get(column.name, column.name)) for column in columns]
        if len({column.name.lower() for column in renamed}) < len(renamed) or any("." in c.name for c in renamed):
            raise Problem("Two columns have the same name. Give each its own with AS, or with “rename”.")
        return renamed


def verify(
    totals: list[int], columns: list[Column], query: str, other: str, session: Session, monitor: Monitor
) -> None:
    """`totals` are the other end's: its number of rows, then a sum of fingerprints for each column."""
    [theirs] = session.execute(fingerprints.totals(f"({query}\n) h", [], columns), monitor)
    names = ["the number of rows", *(f"“{column.name}”" for column in columns)]
    if differing := [name for name, a, b in zip(names, totals, theirs, strict=True) if a != b]:
        raise Problem(
            f"Hive and {other} disagree on {', '.join(differing)}. Nothing was changed. Check the column types."
        )
    monitor.log(f"Hive and {other} agree on the count, and on each column's fingerprint.")
