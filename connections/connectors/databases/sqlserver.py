"""SQL Server, through Microsoft's mssql-python."""

import re
import tempfile
from datetime import date, datetime
from typing import TYPE_CHECKING

import pyarrow as pa
import sqlalchemy as sa

from connections.connectors import network
from connections.connectors.catalog import Table
from connections.connectors.databases.catalog import DatabaseCatalog
from connections.connectors.databases.fields import NO_TIME, TIMESTAMP, Arrival, Field, decimal
from connections.connectors.databases.quoting import TRANSACT, split_with
from connections.connectors.databases.session import LOCK_SECONDS, Session
from connections.connectors.errors import Problem

if TYPE_CHECKING:
    from connections.connectors.databases.kinds import SqlServer

# The driver's times stop at microseconds, and it decodes narrow text by a guess. So the server converts both.
_WIDE = "CAST({0} AS nvarchar(max))"
_SEVEN_DIGITS = "CONVERT(char(27), CAST({0} AS datetime2(7)), 121)"
_SIX_DIGITS = f"LEFT({_SEVEN_DIGITS}, 26)"
_IN_UTC = "LEFT(CONVERT(char(27), CAST(SWITCHOFFSET({0}, '+00:00') AS datetime2(7)), 121), 26)"
# A seventh digit of zero is left out, so that such a value can be cast to a timestamp.
_DIGITS_AS_NEEDED = f"CASE WHEN DATEPART(nanosecond, {{0}}) % 1000 = 0 THEN {_SIX_DIGITS} ELSE {_SEVEN_DIGITS} END"
_SHAPE = Arrival(pa.binary(), "{0}.AsBinaryZM()", remark="Well-known binary, without the SRID.")
_FIXED = {
    "bit": Arrival(pa.bool_(), longest_text=5),
    "tinyint": Arrival(pa.int16(), longest_text=3),  # it has no sign
    "smallint": Arrival(pa.int16(), longest_text=6),
    "int": Arrival(pa.int32(), longest_text=11),
    "bigint": Arrival(pa.int64(), longest_text=20),
    "real": Arrival(pa.float32(), "CAST({0} AS float)", 24),
    "float": Arrival(pa.float64(), longest_text=24),
    "money": decimal(19, 4, "CAST({0} AS decimal(19, 4))"),
    "smallmoney": decimal(10, 4, "CAST({0} AS decimal(10, 4))"),
    "date": Arrival(pa.date32(), "CONVERT(char(10), {0}, 23)", 10, clock="date"),
    **dict.fromkeys(
        ("datetime", "smalldatetime"),
        Arrival(TIMESTAMP, "CONVERT(varchar(23), {0}, 121)", 23, clock="time", moment=_SIX_DIGITS),
    ),
    "datetime2": Arrival(TIMESTAMP, _SIX_DIGITS, 26, clock="time"),
    "datetime2(7)": Arrival(
        pa.string(), _DIGITS_AS_NEEDED, 27, "Kept as text: timestamps stop at 6 digits.", "time", _SIX_DIGITS
    ),
    "datetimeoffset": Arrival(
        pa.string(), "CONVERT(varchar(34), {0}, 121)", 34, "Kept as text, with its offset.", "instant", _IN_UTC
    ),
    "time": Arrival(pa.string(), "CONVERT(varchar(16), {0}, 121)", 16, NO_TIME),
    "uniqueidentifier": Arrival(pa.string(), "CONVERT(char(36), {0})", 36),
    **dict.fromkeys(("text", "ntext", "xml", "json"), Arrival(pa.string(), _WIDE)),
    **dict.fromkeys(("binary", "varbinary"), Arrival(pa.binary())),
    "timestamp": Arrival(pa.binary(), "CAST({0} AS binary(8))", remark="A row version, not a time."),
    "image": Arrival(pa.binary(), "CAST({0} AS varbinary(max))"),
    "hierarchyid": Arrival(pa.string(), "{0}.ToString()"),
    "geography": _SHAPE,
    "geometry": _SHAPE,
}
_LONGEST_NVARCHAR = 4000
_ISOLATION = {"snapshot": "SNAPSHOT", "serializable": "SERIALIZABLE", "read_committed": "READ COMMITTED"}


def arrival(declared: str) -> Arrival:
    name, sizes = declared.partition("(")[0], list(map(int, re.findall(r"(?<=[(,])\s*(\d+)", declared)))
    if name in ("decimal", "numeric"):
        return decimal(sizes[0], sizes[1])
    if name in ("char", "varchar", "nchar", "nvarchar"):
        is_short = bool(sizes) and sizes[0] <= _LONGEST_NVARCHAR
        select = f"CAST({{0}} AS nvarchar({sizes[0]}))" if is_short else _WIDE
        return Arrival(pa.string(), select, sizes[0] if sizes else None)
    return _FIXED.get(declared) or _FIXED.get(name) or Arrival(None)


def _literal(text: str) -> str:
    return "N'" + TRANSACT.escape_text(text, "'") + "'"


class SqlServerCatalog(DatabaseCatalog):
    system_schemas = {
        *("information_schema", "sys", "guest", "db_owner", "db_accessadmin", "db_securityadmin", "db_ddladmin"),
        *("db_backupoperator", "db_datareader", "db_datawriter", "db_denydatareader", "db_denydatawriter"),
    }

    def _estimates(self, schema: str) -> dict[str, int]:
        rows = self._session.execute(
            "SELECT t.name, SUM(p.rows) FROM sys.tables t JOIN sys.partitions p ON p.object_id = t.object_id"
            f" WHERE t.schema_id = SCHEMA_ID({_literal(schema)}) AND p.index_id < 2 GROUP BY t.name"
        )
        return {name: int(count) for name, count in rows}


class SqlServerSession(Session):
    connector: SqlServer
    count = "COUNT_BIG"

    def _engine(self, host: str, port: int) -> sa.Engine:
        connector = self.connector
        options = {
            "Encrypt": "no" if connector.tls == "disabled" else "yes",
            "TrustServerCertificate": "no" if connector.tls == "verify_identity" else "yes",
            "HostnameInCertificate": connector.host,
            # A session that the driver opened again by itself would have lost its snapshot.
            "ConnectRetryCount": "0",
        }
        if connector.tls_ca:
            file = self._stack.enter_context(tempfile.NamedTemporaryFile("w", suffix=".pem"))  # noqa: SIM115
            print(connector.tls_ca, file=file, flush=True)
            options["ServerCertificate"] = file.name
        login = {"Server": f"tcp:{host},{port}", "Database": connector.database}
        login |= {"UID": connector.user, "PWD": connector.password}
        # The dialect's own quoting would lose the spaces around a password.
        text = ";".join(f"{key}={{{value.replace('}', '}}')}}}" for key, value in (login | options).items() if value)

        def connect() -> object:
            import mssql_python

            return mssql_python.connect(text, timeout=max(int(network.CONNECT_SECONDS), 1))

        return sa.create_engine("mssql+mssqlpython://", creator=connect, poolclass=sa.NullPool)

    def _set_up(self) -> None:
        self.execute(f"SET LOCK_TIMEOUT {LOCK_SECONDS * 1000}")

    def catalog(self) -> SqlServerCatalog:
        return SqlServerCatalog(self)

    def begin(self, table: Table | None = None) -> str:
        connector = self.connector
        [(database, state)] = self.execute(
            "SELECT name, snapshot_isolation_state FROM sys.databases WHERE name = DB_NAME()"
        )
        if connector.isolation == "snapshot" and state != 1:
            raise Problem(
                f"{connector.described} allows no snapshots. Have an administrator run ALTER DATABASE "
                f"{self.quote(database)} SET ALLOW_SNAPSHOT_ISOLATION ON, or change the Connection's isolation."
            )
        with self.explaining():
            self.connection.rollback()
            self.connection.execution_options(isolation_level=_ISOLATION[connector.isolation])
        return _ISOLATION[connector.isolation].capitalize()

    def describe(self, select: str) -> list[Field]:
        found = self.execute(f"EXEC sp_describe_first_result_set {_literal(select)}")
        declared = [(row.name, row.system_type_name or row.user_type_name or "") for row in found]
        return [Field(name, type, arrival(type)) for name, type in declared]

    def clock(self) -> list[datetime]:
        return list(self.execute("SELECT GETDATE()")[0])

    def split_query(self, query: str) -> tuple[str, str]:
        return split_with(query, TRANSACT)

    def literal(self, moment: date) -> str:
        """With its type, since a bare literal would be rounded to that of the column."""
        if not isinstance(moment, datetime):
            return f"CAST('{moment}' AS date)"
        return f"CAST('{moment.isoformat()}' AS {'datetimeoffset' if moment.tzinfo else 'datetime2'}(7))"
