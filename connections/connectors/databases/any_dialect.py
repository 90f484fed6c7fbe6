"""Any installed SQLAlchemy dialect, typed by what the dialect reflects."""

from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy.sql import sqltypes

from connections.connectors.catalog import Table
from connections.connectors.databases.fields import NO_TIME, TIMESTAMP, Arrival, Field, decimal
from connections.connectors.databases.session import Session
from connections.connectors.errors import Problem

if TYPE_CHECKING:
    from connections.connectors.databases.kinds import AnyDatabase

_MYSQL = ["SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT"]
_SNAPSHOTS = {
    "oracle": ["SET TRANSACTION READ ONLY"],
    "postgresql": ["SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"],
    "sqlite": ["PRAGMA query_only = ON", "BEGIN"],
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
}
_BY_CLASS = {
    bool: Arrival(pa.bool_()),
    int: Arrival(pa.int64()),
    float: Arrival(pa.float64()),
    str: Arrival(pa.string()),
    bytes: Arrival(pa.binary()),
    bytearray: Arrival(pa.binary()),
    date: Arrival(pa.date32(), clock="date"),
    datetime: Arrival(TIMESTAMP, clock="time"),
}
_BY_TYPE: list[tuple[Any, Arrival]] = [
    (sa.Boolean, _BY_CLASS[bool]),
    (sa.Integer, _BY_CLASS[int]),
    (sa.DateTime, _BY_CLASS[datetime]),
    (sa.Date, _BY_CLASS[date]),
    (sa.Time, Arrival(pa.string(), remark=NO_TIME)),
    (sa.Uuid, Arrival(pa.string(), longest_text=36)),
    (sqltypes._Binary, _BY_CLASS[bytes]),
]
_UNTYPED = Arrival(pa.string(), remark="Kept as text, since the driver does not say its type. Cast it to another.")


def arrival(type: sa.types.TypeEngine[Any]) -> Arrival:
    if isinstance(type, sa.Float):
        # Oracle's FLOAT is a decimal of up to 38 digits.
        is_decimal = (getattr(type, "binary_precision", None) or 0) > 53
        return decimal(None, 0) if is_decimal else _BY_CLASS[float]
    if isinstance(type, sa.Numeric):
        return decimal(type.precision, type.scale or 0)
    if isinstance(type, sa.String):
        return Arrival(pa.string(), longest_text=type.length)
    if isinstance(type, sa.DateTime) and type.timezone:
        return Arrival(TIMESTAMP, remark="In UTC.", clock="instant", has_offset=True)
    return next((found for kind, found in _BY_TYPE if isinstance(type, kind)), Arrival(None))


class AnyDialectSession(Session):
    connector: AnyDatabase

    def _engine(self, host: str, port: int) -> sa.Engine:
        connector = self.connector
        login = (part or None for part in (connector.user, connector.password, host))
        url = sa.URL.create(connector.driver, *login, port, connector.database or None, connector.options)  # type: ignore[call-arg,arg-type]
        try:
            return sa.create_engine(url, poolclass=sa.NullPool)
        except (sa.exc.NoSuchModuleError, ImportError) as error:
            remedy = "Check its spelling, or install it and its driver with pip."
            raise Problem(
                f"The dialect “{connector.driver}” is not installed on this worker. {remedy}", error
            ) from None

    def begin(self, table: Table | None = None) -> str:
        with self.explaining():
            self.connection.rollback()
        for statement in (statements := _SNAPSHOTS.get(self.connection.dialect.name, [])):
            self.execute(statement)
        return "Read only" if statements else "None is known for this dialect: each statement is on its own"

    def fields_of(self, schema: str, table: str) -> list[Field]:
        with self.explaining():
            columns = sa.inspect(self.connection).get_columns(table, schema)
        return [Field(column["name"], self._declared(column["type"]), arrival(column["type"])) for column in columns]

    def _declared(self, type: sa.types.TypeEngine[Any]) -> str:
        try:
            return type.compile(self.connection.dialect).lower()
        except sa.exc.CompileError:
            return "of an unknown type"

    def describe(self, select: str) -> list[Field]:
        self.execute(select)
        dialect = self.connection.dialect
        name = dialect.normalize_name if dialect.requires_name_normalize else str
        return [Field(name(column[0]), *self._described(column)) for column in self._description]

    def _described(self, column: Any) -> tuple[str, Arrival]:
        """Some drivers give a Python class. The rest say only which family a type is of."""
        code, precision, scale = column[1], column[4], column[5]
        driver = self.connection.dialect.loaded_dbapi
        if isinstance(code, type) and code in _BY_CLASS:
            return code.__name__, _BY_CLASS[code]
        if code is Decimal or (code == getattr(driver, "NUMBER", ...) and precision and 0 <= (scale or 0) <= precision):
            return "number", decimal(precision, scale or 0)
        if code == getattr(driver, "STRING", ...):
            return "text", _BY_CLASS[str]
        return ("binary", _BY_CLASS[bytes]) if code == getattr(driver, "BINARY", ...) else ("unknown", _UNTYPED)

    def quote(self, *names: str) -> str:
        """Only where needed: Oracle's dialect gives in lower case the names that must go without quotes."""
        dialect = self.connection.dialect
        quoted = ".".join(map(dialect.identifier_preparer.quote, names))
        return quoted.replace("%%", "%") if dialect.paramstyle in ("format", "pyformat") else quoted

    def literal(self, moment: date) -> str:
        return self.compiled(sa.literal(moment))
