"""What PostgreSQL's catalog says beyond what its dialect reflects: sizes, partitions and inheritance."""

from dataclasses import replace
from typing import TYPE_CHECKING

from connections.connectors.catalog import LISTED_PARTITIONS, Table, TableEntry
from connections.connectors.databases.catalog import DatabaseCatalog
from connections.connectors.databases.quoting import literal

if TYPE_CHECKING:
    from connections.connectors.databases.postgresql.session import PostgreSQLSession


class PostgreSQLCatalog(DatabaseCatalog):
    _session: PostgreSQLSession

    def tables(self, database: str) -> list[TableEntry]:
        """Without partitions, whose rows a pattern would copy a second time. One can still be named."""
        return list(self._entries(database, "NOT relispartition").values())

    def _entries(self, schema: str, condition: str = "true") -> dict[str, TableEntry]:
        rows = self._session.execute(
            "SELECT relname, relkind IN ('v', 'm'), CASE WHEN reltuples > 0 THEN reltuples::int8 END"
            f" FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = {literal(schema)}"
            f" AND relkind IN ('r', 'p', 'f', 'v', 'm') AND {condition} ORDER BY relname"
        )
        return {row[0]: TableEntry(*row) for row in rows}

    def describe(self, database: str, table: str) -> Table:
        with self._session.impatiently():
            found = super().describe(database, table)
        # A primary key does not hold across the tables that inherit from its own.
        return replace(found, key=[]) if self._children(found, "NOT relispartition") else found

    def partitions(self, table: Table) -> list[str]:
        return self._children(table, "relispartition")

    def _children(self, table: Table, condition: str) -> list[str]:
        parent = literal(self._session.quote(table.database, table.name))
        rows = self._session.execute(
            f"SELECT relname FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE inhparent = {parent}::regclass"
            f" AND {condition} ORDER BY relname DESC LIMIT {LISTED_PARTITIONS}"
        )
        return [name for (name,) in rows]
