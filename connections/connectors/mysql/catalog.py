"""MySQL's databases, tables and columns."""

from difflib import get_close_matches

from connections.connectors.catalog import SAMPLE_ROWS, Column, Result, Table, TableEntry
from connections.connectors.errors import Problem
from connections.connectors.mysql.quoting import quote
from connections.connectors.mysql.session import Session

SYSTEM_DATABASES = {"information_schema", "mysql", "performance_schema", "sys"}
_THIS_TABLE = "WHERE TABLE_SCHEMA = %s AND TABLE_NAME = %s"


class MySQLCatalog:
    def __init__(self, session: Session) -> None:
        self._session = session

    def databases(self) -> list[str]:
        names = [name for (name,) in self._session.execute("SHOW DATABASES")]
        return sorted(set(names) - SYSTEM_DATABASES)

    def tables(self, database: str) -> list[TableEntry]:
        rows = self._session.execute(
            "SELECT TABLE_NAME, TABLE_TYPE, TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_SCHEMA = %s",
            [database],
        )
        return [TableEntry(name, "VIEW" in kind, None if "VIEW" in kind else n) for name, kind, n in sorted(rows)]

    def describe(self, database: str, table: str) -> Table:
        execute, names = self._session.execute, [database, table]
        found = execute(
            f"SELECT TABLE_TYPE, ENGINE, TABLE_ROWS, TABLE_COMMENT FROM information_schema.TABLES {_THIS_TABLE}",
            names,
        )
        if not found:
            raise self._missing(database, table)
        kind, engine, rows, comment = found[0]
        columns = execute(
            "SELECT COLUMN_NAME, COLUMN_TYPE, COLUMN_COMMENT, LOWER(EXTRA) FROM information_schema.COLUMNS "
            f"{_THIS_TABLE} ORDER BY ORDINAL_POSITION",
            names,
        )
        key = execute(
            "SELECT COLUMN_NAME FROM information_schema.STATISTICS "
            f"{_THIS_TABLE} AND INDEX_NAME = 'PRIMARY' ORDER BY SEQ_IN_INDEX",
            names,
        )
        is_view = "VIEW" in kind
        return Table(
            database,
            table,
            [Column(*column[:3]) for column in columns],
            is_view=is_view,
            format=engine or "",
            comment="" if is_view else comment,
            estimated_rows=None if is_view else rows,
            key=[name for (name,) in key],
            update_stamps=[name for name, *_, extra in columns if "on update" in extra],
            generated=[name for name, *_, extra in columns if " generated" in extra],
        )

    def has(self, database: str, table: str) -> bool:
        return bool(self._session.execute(f"SELECT 1 FROM information_schema.TABLES {_THIS_TABLE}", [database, table]))

    def partitions(self, table: Table) -> list[str]:
        rows = self._session.execute(
            f"SELECT PARTITION_NAME FROM information_schema.PARTITIONS {_THIS_TABLE} AND PARTITION_NAME IS NOT NULL "
            "GROUP BY PARTITION_NAME ORDER BY MIN(PARTITION_ORDINAL_POSITION)",
            [table.database, table.name],
        )
        return [name for (name,) in rows]

    def sample(self, database: str, table: str) -> Result:
        from connections.connectors.mysql.reader import run_for_display

        return run_for_display(self._session, f"SELECT * FROM {quote(database, table)} LIMIT {SAMPLE_ROWS}")

    def _missing(self, database: str, table: str) -> Problem:
        connector = self._session.connector
        known = {entry.name.lower(): entry.name for entry in self.tables(database)}
        nearest = get_close_matches(table.lower(), known, n=1)
        remedy = f"Did you mean “{known[nearest[0]]}”?" if nearest else "Check the name and the user's privileges."
        return Problem(
            f"{connector.described} has no table “{database}.{table}” that user “{connector.user}” can see. {remedy}"
        )
