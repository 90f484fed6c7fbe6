"""A database's schemas, tables and columns, as its dialect reflects them. A schema is a Catalog's database."""

import warnings
from collections.abc import Collection
from contextlib import suppress
from difflib import get_close_matches
from typing import TYPE_CHECKING

import sqlalchemy as sa

from connections.connectors.catalog import SAMPLE_ROWS, Column, Result, Table, TableEntry
from connections.connectors.errors import Problem
from connections.connectors.source import Selection
from connections.connectors.table_names import join_table

if TYPE_CHECKING:
    from connections.connectors.databases.session import Session

# A type that the dialect does not know is mapped or refused by its name.
warnings.filterwarnings("ignore", "Did not recognize type", sa.exc.SAWarning)


class DatabaseCatalog:
    system_schemas = {"information_schema"}

    def __init__(self, session: Session) -> None:
        self._session = session
        self._inspector = sa.inspect(session.connection)

    def databases(self) -> list[str]:
        with self._session.explaining():
            return sorted(
                name for name in self._inspector.get_schema_names() if name.lower() not in self.system_schemas
            )

    def tables(self, database: str) -> list[TableEntry]:
        return sorted(self._entries(database).values(), key=lambda entry: entry.name)

    def _entries(self, schema: str) -> dict[str, TableEntry]:
        estimates = self._estimates(schema)
        with self._session.explaining():
            found = [TableEntry(name, False, estimates.get(name)) for name in self._inspector.get_table_names(schema)]
            for views in (self._inspector.get_view_names, self._inspector.get_materialized_view_names):
                with suppress(NotImplementedError):
                    found += [TableEntry(name, True) for name in views(schema)]
        return {entry.name: entry for entry in found}

    def _estimates(self, schema: str) -> dict[str, int]:
        return {}

    def describe(self, database: str, table: str) -> Table:
        """Either name may be in another letter case, where that leaves no doubt."""
        schema = _spelled(database, self.databases()) or database
        entries = self._entries(schema)
        if not (name := _spelled(table, entries)):
            raise self._missing(database, table, entries)
        entry, comment = entries[name], None
        with self._session.explaining():
            comments = {c["name"]: c.get("comment") or "" for c in self._inspector.get_columns(name, schema)}
            key = [] if entry.is_view else self._inspector.get_pk_constraint(name, schema)["constrained_columns"]
            with suppress(NotImplementedError):
                comment = self._inspector.get_table_comment(name, schema)["text"]
        columns = [Column(f.name, f.declared, comments.get(f.name, "")) for f in self._session.fields_of(schema, name)]
        return Table(
            schema, name, columns, entry.is_view, comment=comment or "", estimated_rows=entry.estimated_rows, key=key
        )

    def partitions(self, table: Table) -> list[str]:
        return []

    def sample(self, database: str, table: str) -> Result:
        from connections.connectors.databases.source import DatabaseSource

        known = self.describe(database, table)
        unreadable = [
            field.name for field in self._session.fields_of(known.database, known.name) if not field.arrival.type
        ]
        source = DatabaseSource(self._session, Selection(join_table(database, table), leave_out=unreadable))
        rows = zip(*(column.to_pylist() for column in source.head(SAMPLE_ROWS).columns), strict=True)
        return Result([Column(column.name, column.source_type) for column in source.columns], list(rows))

    def _missing(self, schema: str, table: str, names: Collection[str]) -> Problem:
        connector, known = self._session.connector, {name.lower(): name for name in names}
        nearest = get_close_matches(table.lower(), known, n=1)
        remedy = f"Did you mean “{known[nearest[0]]}”?" if nearest else "Write schema.table, and check the privileges."
        return Problem(f"{connector.described} has no table “{schema}.{table}” that its user can see. {remedy}")


def _spelled(name: str, known: Collection[str]) -> str:
    alike = [other for other in known if other.lower() == name.lower()]
    return next((other for other in alike if other == name), alike[0] if len(alike) == 1 else "")
