"""Vertica, through its own vertica-python, with the little of a SQLAlchemy dialect that reading needs."""

import socket
import ssl
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import sqlalchemy as sa
import vertica_python
from sqlalchemy.dialects import registry
from sqlalchemy.engine.default import DefaultDialect
from vertica_python.datatypes import VerticaType as T

from connections.connectors import network, tls
from connections.connectors.catalog import Table
from connections.connectors.database_settings import TLS_MODES
from connections.connectors.databases import negotiation
from connections.connectors.databases.connector import SSL_MODES
from connections.connectors.databases.fields import IN_ZONE, NO_TIME, TIMESTAMP, Arrival, Field, decimal
from connections.connectors.databases.quoting import literal
from connections.connectors.databases.session import Block, Session
from connections.connectors.monitor import Monitor
from connections.connectors.source import NEVER
from connections.connectors.stages import Stages

if TYPE_CHECKING:
    from connections.connectors.databases.kinds import Vertica

# The driver refuses dates that Python lacks without naming their column, so the server prints them.
_PRINTED = "{0}::VARCHAR"
_FIXED = {
    T.BOOL: Arrival(pa.bool_(), longest_text=5),
    T.INT8: Arrival(pa.int64(), longest_text=20),
    T.FLOAT8: Arrival(pa.float64(), longest_text=24),
    T.DATE: Arrival(pa.date32(), _PRINTED, 13, clock="date"),
    T.TIMESTAMP: Arrival(TIMESTAMP, _PRINTED, 29, clock="time"),
    T.TIMESTAMPTZ: Arrival(
        TIMESTAMP, "{0}::TIMESTAMP::VARCHAR", 29, IN_ZONE, "instant", "({0} AT TIME ZONE 'UTC')::VARCHAR"
    ),
    **dict.fromkeys((T.TIME, T.TIMETZ), Arrival(pa.string(), _PRINTED, 24, NO_TIME)),
    **dict.fromkeys((T.INTERVAL, T.INTERVALYM), Arrival(pa.string(), _PRINTED, remark="Kept as text.")),
    T.UUID: Arrival(pa.string(), longest_text=36),
    **dict.fromkeys((T.BINARY, T.VARBINARY, T.LONGVARBINARY), Arrival(pa.binary())),
}


def field_of(column: Any) -> Field:
    """From the driver's description. Arrays, sets, rows and maps have no exact text."""
    name = column.type_name.lower()
    if column.type_code == T.NUMERIC:
        return Field(column.name, f"{name}({column.precision},{column.scale})", decimal(column.precision, column.scale))
    if column.type_code in (T.CHAR, T.VARCHAR, T.LONGVARCHAR):
        return Field(column.name, f"{name}({column.display_size})", Arrival(pa.string(), "{0}", column.display_size))
    return Field(column.name, name, _FIXED.get(column.type_code, Arrival(None)))


class VerticaDialect(DefaultDialect):
    name, driver, supports_statement_cache = "vertica", "hivehub", True

    @classmethod
    def import_dbapi(cls) -> Any:
        return vertica_python

    def is_disconnect(self, e: Exception, connection: Any, cursor: Any) -> bool:
        return isinstance(e, vertica_python.errors.ConnectionError)

    def _names(
        self, connection: sa.Connection, select: str, schema: str | None, table: str = "", tail: str = ""
    ) -> list[str]:
        where = f"table_schema = {literal(schema or 'public')}" + f" AND table_name = {literal(table)}" * bool(table)
        return list(connection.exec_driver_sql(f"SELECT {select} WHERE {where} {tail}").scalars())

    def get_schema_names(self, connection: sa.Connection, **options: Any) -> list[str]:
        select = "SELECT schema_name FROM v_catalog.schemata WHERE NOT is_system_schema"
        return list(connection.exec_driver_sql(select).scalars())

    def get_table_names(self, connection: sa.Connection, schema: str | None = None, **options: Any) -> list[str]:
        return self._names(connection, "table_name FROM v_catalog.tables", schema, tail="AND NOT is_temp_table")

    def get_view_names(self, connection: sa.Connection, schema: str | None = None, **options: Any) -> list[str]:
        return self._names(connection, "table_name FROM v_catalog.views", schema)

    def get_columns(self, connection: sa.Connection, table_name: str, schema: str | None = None, **options: Any) -> Any:
        """Only their comments are asked for, and Vertica keeps those with its projections."""
        return []

    def get_pk_constraint(
        self, connection: sa.Connection, table_name: str, schema: str | None = None, **options: Any
    ) -> Any:
        """Unless a key is enabled, Vertica lets rows repeat it."""
        select, tail = "column_name FROM v_catalog.primary_keys", "AND is_enabled ORDER BY ordinal_position"
        return {"name": None, "constrained_columns": self._names(connection, select, schema, table_name, tail)}


registry.register("vertica.hivehub", __name__, VerticaDialect.__name__)


class _Context(ssl.SSLContext):
    """Checks the certificate against the Connection's host, also where the driver dials a tunnel."""

    connector: Vertica

    def wrap_socket(self, sock: socket.socket, *arguments: Any, **options: Any) -> ssl.SSLSocket:
        connector = self.connector
        context = tls.context(TLS_MODES[connector.tls], connector.tls_ca, connector.own_chain_and_key)
        return context.wrap_socket(sock, server_hostname=connector.host)


class VerticaSession(Session):
    connector: Vertica
    has_endless_dates = True
    _moment = ""

    def _probe(self, stages: Stages) -> None:
        negotiation.probe(self.connector, stages)

    def _engine(self, host: str, port: int) -> sa.Engine:
        connector = self.connector
        options: dict[str, Any] = {
            **{"host": host, "port": port, "database": connector.database},
            **{"user": connector.user, "password": connector.password, "connection_timeout": network.CONNECT_SECONDS},
            # As text, a float would lose its last digits. Bytes that are not UTF-8 are kept, to be named later.
            **{"binary_transfer": True, "unicode_error": "surrogateescape"},
            # Otherwise the server may ask for any of the worker's files.
            "disable_copy_local": True,
        }
        if connector.tls in TLS_MODES:
            options["ssl"] = _Context(ssl.PROTOCOL_TLS_CLIENT)
            options["ssl"].connector = connector
        else:
            options["tlsmode"] = SSL_MODES[connector.tls]
        return sa.create_engine(
            "vertica+hivehub://", creator=lambda: vertica_python.connect(**options), poolclass=sa.NullPool
        )

    def _set_up(self) -> None:
        self.driver.socket.settimeout(None)
        self.zone = ZoneInfo(self.connector.time_zone)
        self.execute(f"SET TIME ZONE TO {literal(self.connector.time_zone)}")
        for setting in ("DATESTYLE TO ISO", "STANDARD_CONFORMING_STRINGS TO ON"):
            self.execute(f"SET {setting}")
        self.execute("SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY")

    def begin(self, table: Table | None = None) -> str:
        """A past epoch needs no lock, whereas a serializable transaction would make every load wait."""
        self.execute("COMMIT")
        [(current,)] = self.execute("SELECT GET_CURRENT_EPOCH()")
        self._moment = f"AT EPOCH {current - 1:d} "
        return f"Epoch {current - 1}"

    def describe(self, select: str) -> list[Field]:
        self.execute(f"SELECT * FROM ({select}) described WHERE {NEVER}")
        return list(map(field_of, self._description))

    def ask(self, select: str, monitor: Monitor) -> Sequence[Any]:
        return super().ask(self._moment + select, monitor)

    def blocks(self, select: str, fields: Sequence[Field], monitor: Monitor) -> Iterator[Block]:
        return super().blocks(self._moment + select, fields, monitor)
