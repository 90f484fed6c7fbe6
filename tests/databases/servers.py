"""The databases that the contract runs against, each with a plain client, its spellings and its types."""

import os
from datetime import date, datetime
from decimal import Decimal

import psycopg

from connections import upkeep
from connections.connectors.base import Readable
from connections.connectors.monitor import SILENT
from connections.connectors.source import Selection
from connections.models import connector_named
from pipelines.steps.transfer import comparison
from tests.support.hub import connect, copy, step

# Each holds the URI of a real server, for a user who may create schemas.
NAMED = {kind: os.environ.get(f"HIVEHUB_TEST_{kind.upper()}") for kind in ("sqlserver", "vertica")}
TEXT = "\ufeffé😀 \"a\",'b'\r\n\\N\t\x01 "
LAST = datetime(9999, 12, 31, 23, 59, 59, 999999)
GAP = datetime(2026, 3, 8, 2, 30)


def _text(text):
    return "'" + text.replace("'", "''") + "'"


# A declared type, Hive's, and pairs of a literal and what must arrive.
COMMON_TYPES = [
    ("bigint", "bigint", [("-9223372036854775807", 1 - 2**63), ("9223372036854775807", 2**63 - 1)]),
    ("decimal(38,10)", "decimal(38,10)", [(n, Decimal(n)) for n in (f"-{'9' * 28}.{'9' * 10}", "0.0000000001", "100")]),
    ("float", "double", [(repr(n), n) for n in (0.1 + 0.2, 1.7976931348623157e308, -2.5e-300, 0.0)]),
    ("date", "date", [(f"'{day}'", day) for day in (date.min, date(1582, 10, 10), date.max)]),
]
_TIMES = [(f"'{moment}'", moment) for moment in (datetime.min, GAP, LAST, datetime(1969, 12, 31, 23, 59, 59, 500000))]
STANDARD_TYPES = [
    *COMMON_TYPES,
    ("boolean", "boolean", [("true", True), ("false", False)]),
    ("varchar(80)", "string", [(_text(text), text) for text in (TEXT, "", "\\.", "NULL")]),
    ("char(4)", "string", [("'ab'", "ab  ")]),
    ("numeric(50,2)", "string", [(f"{'9' * 48}.10", f"{'9' * 48}.10")]),
    ("timestamp", "timestamp", _TIMES),
    ("timestamptz", "timestamp", [("'2026-11-01 01:30:00.25-05'", datetime(2026, 11, 1, 6, 30, 0, 250000))]),
    ("time", "string", [("'23:59:59.999999'", "23:59:59.999999")]),
    ("uuid", "string", [(f"'{text}'", text) for text in ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]]),
]
_BYTEA = ("bytea", "binary", [(r"'\x00ff0a22'", b'\0\xff\n"'), ("''", b"")])


class Server:
    timestamp = "timestamp"

    def __init__(self, uri, schema, **settings):
        self.uri, self.schema, self.connection = uri, schema, connect(uri, **settings)
        self.client = self.connect(upkeep.from_uri("c", uri)[0])
        self(f"CREATE SCHEMA {schema}")

    def __call__(self, sql):
        (cursor := self.client.cursor()).execute(sql)
        return list(map(tuple, cursor.fetchall())) if cursor.description else []

    def fill(self, table, columns, rows):
        """Each row is the SQL of its values."""
        self(f"CREATE TABLE {table} ({columns})")
        self.insert(table, *rows)

    def insert(self, table, *rows):
        for row in rows:
            self(f"INSERT INTO {table} VALUES ({row})")

    @property
    def connector(self):
        return connector_named(self.connection, Readable)

    def open(self, table=None, **selection):
        return self.connector.open_source(Selection(table, **selection))

    def read(self, table=None, **selection):
        with self.open(table, **selection) as source:
            return rows_of(source)

    def copy(self, source, target=None, **options):
        own = {"table": source} if isinstance(source, str) else source
        return copy({"connection": self.connection} | own, target or source, **options)

    def close(self):
        self(f"DROP SCHEMA {self.schema} CASCADE")
        self.client.close()


def compared(run):
    return comparison.compare(SILENT, comparison.subject_of(step(run)))


def rows_of(source, monitor=SILENT):
    with source.streams(monitor) as streams:
        return [tuple(row.values()) for stream in streams for batch in stream for row in batch.to_pylist()]


class PostgreSQL(Server):
    key = "PRIMARY KEY"
    types = [
        *STANDARD_TYPES,
        _BYTEA,
        ("smallint", "smallint", [("-32768", -32768)]),
        ("integer", "int", [("2147483647", 2**31 - 1)]),
        ("real", "float", [("16777216", 16777216.0), ("'-Infinity'", float("-inf")), ("'NaN'", float("nan"))]),
        ("float8", "double", [("'NaN'", float("nan")), ("'Infinity'", float("inf")), ("5e-324", 5e-324)]),
        ("numeric", "string", [(f"'{text}'", text) for text in (f"{'7' * 60}.50", "NaN", "-Infinity")]),
        ("numeric(3,-2)", "decimal(5,0)", [("12345", Decimal(12300))]),
        ("numeric(2,5)", "decimal(5,5)", [("0.00012", Decimal("0.00012"))]),
        ("money", "decimal(19,2)", [("'-92233720368547758.08'", Decimal("-92233720368547758.08"))]),
        ("oid", "bigint", [("4294967295", 2**32 - 1)]),
        ("timetz", "string", [("'24:00:00+05:45'", "24:00:00+05:45")]),
        ("interval", "string", [("'1 year -3 days 0.5 s'", "1 year -3 days +00:00:00.5")]),
        ("json", "string", [("""'{"a":  1.10, "a": 2}'""", '{"a":  1.10, "a": 2}')]),
        ("jsonb", "string", [("'[1.10, null]'", "[1.10, null]"), ("'null'", "null")]),
        ("text[]", "string", [("ARRAY['a,b', NULL, 'NULL']", '{"a,b",NULL,"NULL"}')]),
        ("float8[]", "string", [("ARRAY[0.1::float8 + 0.2]", "{0.30000000000000004}")]),
        ("int4range", "string", [("'[1,5]'", "[1,6)")]),
        ("inet", "string", [("'192.0.2.1/24'", "192.0.2.1/24")]),
        ("bit(3)", "string", [("B'001'", "001")]),
        ("information_schema.cardinal_number", "int", [("7", 7)]),
    ]

    def connect(self, connector):
        return psycopg.connect(self.uri, autocommit=True)


class AnyDialect(PostgreSQL):
    """The kind for any dialect, with PostgreSQL's as that dialect."""

    types = [*STANDARD_TYPES, _BYTEA, ("numeric", "string", [("1e30", f"1{'0' * 30}")])]

    def __init__(self, uri, schema):
        self.uri, self.schema = uri, schema
        self.client = self.connect(None)
        self.connection = connect(uri.replace("postgresql:", "oracle:"), driver="postgresql+psycopg")
        self(f"CREATE SCHEMA {schema}")


class Vertica(Server):
    key = "PRIMARY KEY ENABLED"
    types = [
        *STANDARD_TYPES,
        ("varbinary(4)", "binary", [("HEX_TO_BINARY('0x00ff0a')", b"\0\xff\n")]),
        ("long varchar", "string", [("'a'", "a")]),
        ("money", "decimal(18,4)", [("1.2345", Decimal("1.2345"))]),
        ("interval year to month", "string", [("INTERVAL '1-2' YEAR TO MONTH", "1-2")]),
    ]

    def connect(self, connector):
        import vertica_python

        login = connector.model_dump(include={"host", "port", "user", "password", "database"})
        return vertica_python.connect(autocommit=True, **login)


class SqlServer(Server):
    key, timestamp = "PRIMARY KEY", "datetime2(6)"
    types = [
        *COMMON_TYPES,
        ("bit", "boolean", [("1", True), ("0", False)]),
        ("tinyint", "smallint", [("255", 255)]),
        ("real", "float", [("16777216", 16777216.0)]),
        ("money", "decimal(19,4)", [("-922337203685477.5808", Decimal("-922337203685477.5808"))]),
        ("nvarchar(max)", "string", [(f"N{_text(text)}", text) for text in (TEXT, "")]),
        ("varchar(9) COLLATE Cyrillic_General_CI_AS", "string", [("N'Жук'", "Жук")]),
        ("varbinary(4)", "binary", [("0x00ff0a", b"\0\xff\n"), ("0x", b"")]),
        ("datetime", "timestamp", [("'1753-01-01T00:00:00.997'", datetime(1753, 1, 1, 0, 0, 0, 997000))]),
        ("datetime2(6)", "timestamp", _TIMES),
        ("datetime2", "string", [(f"'{text}'", text) for text in (f"{LAST}9", str(LAST))]),
        ("datetimeoffset", "string", [(f"'{text}'", text) for text in ["2026-11-01 01:30:00.1234567 -05:00"]]),
        ("time", "string", [("'23:59:59.9999999'", "23:59:59.9999999")]),
        ("uniqueidentifier", "string", [(f"'{text}'", text) for text in ["A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"]]),
        ("xml", "string", [("N'<a>é</a>'", "<a>é</a>")]),
        ("hierarchyid", "string", [("'/1/2/'", "/1/2/")]),
    ]

    def connect(self, connector):
        import mssql_python

        login = {"uid": connector.user, "pwd": connector.password, "database": connector.database}
        server = f"Server={connector.host},{connector.port};TrustServerCertificate=yes"
        return mssql_python.connect(server, autocommit=True, **login)

    def close(self):
        for (name,) in self(f"SELECT name FROM sys.tables WHERE schema_id = SCHEMA_ID('{self.schema}')"):
            self(f"DROP TABLE {self.schema}.[{name.replace(']', ']]')}]")
        self(f"DROP SCHEMA {self.schema}")
        self.client.close()
