"""The MySQL Connector's settings."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, field_validator

from connections.connectors import network
from connections.connectors.base import (
    Host,
    ListsPartitions,
    Password,
    Port,
    Queryable,
    Readable,
    Traits,
    matching,
)
from connections.connectors.catalog import Catalog, Result
from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import TableName
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.mysql.quoting import SQL
from connections.connectors.partitions import Partitions
from connections.connectors.scripts import Limit, ScriptOptions
from connections.connectors.stages import Stages
from connections.connectors.uris import Uri, is_true

if TYPE_CHECKING:
    from connections.connectors.mysql.session import Session
    from connections.connectors.source import Selection, Source

TLS_MODES = {
    "preferred": "Encrypt if the server offers it",
    "required": "Always encrypt, accept any certificate",
    "verify_ca": "Always encrypt, verify the authority",
    "verify_identity": "Always encrypt, verify the authority and host name",
    "disabled": "Never encrypt",
}


class MySQL(Readable, Queryable, ListsPartitions):
    kind = "mysql"
    label = "MySQL"
    summary = "The source or target of transfers."
    icon = "database"
    rank = 1
    schemes = ("mysql", "jdbc:mysql")
    dialect = SQL
    example_uri = "mysql://user:password@host:3306/database"

    host: Host
    port: Port = 3306
    user: Annotated[
        str,
        Field(title="User"),
        matching(r"[^\x00-\x1f]{1,128}", "Give a user name on one line."),
        Traits(guards_secret=True),
    ]
    password: Password = ""
    database: Annotated[
        str,
        Field(title="Default database", description="Used where a table is named without its database."),
        matching(r"[^\x00-\x1f]{0,64}", "A database name has at most 64 characters, on one line."),
    ] = ""
    tls: Annotated[
        Literal["preferred", "required", "verify_ca", "verify_identity", "disabled"],
        Field(title="TLS"),
        Traits(guards_secret=True, choices=TLS_MODES),
    ] = "preferred"
    tls_ca: Annotated[
        str,
        Field(
            title="Certificate authority",
            description="PEM text, for a server whose authority this machine does not already trust.",
            max_length=500_000,
        ),
        Traits(guards_secret=True, rare=True, multiline=True, placeholder="-----BEGIN CERTIFICATE-----"),
    ] = ""
    time_zone: Annotated[
        str,
        Field(title="Time zone", description="TIMESTAMP columns are read in this zone. Empty: the server's."),
        matching(r"[A-Za-z0-9_/+:-]{0,64}", "Give an offset such as +02:00, or a name such as Europe/Berlin."),
        Traits(rare=True, placeholder="+02:00"),
    ] = ""
    never_lock: Annotated[
        bool,
        Field(
            title="Never lock tables",
            description="Several readers share one snapshot through a read lock that lasts milliseconds. "
            "Without it, a transfer uses one reader.",
        ),
        Traits(rare=True),
    ] = False
    max_connections: Annotated[
        int,
        Field(title="Connections at most", description="For all Pipelines together. Others wait.", ge=1, le=10_000),
        Traits(rare=True),
    ] = 16
    max_rows_per_second: Annotated[
        int,
        Field(title="Rows a second at most", description="Read by all transfers together. 0: no limit.", ge=0),
        Traits(rare=True),
    ] = 0
    max_lag_seconds: Annotated[
        int,
        Field(
            title="Seconds that a replica may lag",
            description="Past this, a transfer waits, then fails. 0: do not check.",
            ge=0,
        ),
        Traits(rare=True),
    ] = 300

    @field_validator("tls_ca")
    @classmethod
    def _is_certificate(cls, text: str, info: Any) -> str:
        if not (text := text.strip().replace("\r\n", "\n")):
            return text
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)
        except (ssl.SSLError, TypeError) as error:
            raise ValueError("Paste the certificate as PEM text, with its BEGIN and END lines.") from error
        if not info.data.get("tls", "verify").startswith("verify"):
            raise ValueError("An authority is only used to verify. Choose a TLS mode that verifies.")
        return text

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        tls = uri.take("ssl_mode", "tls").lower()
        use_ssl, verify = uri.take("useSSL", "ssl"), uri.take("verifyServerCertificate")
        if uri.take("ssl_ca") or use_ssl.startswith("{"):
            raise Problem(
                "The URI names certificate files, which HiveHub does not read. Replace those options with "
                "ssl_mode=VERIFY_IDENTITY, then paste the authority into the Connection's form."
            )
        if is_true(verify):
            tls = tls or "verify_ca"
        elif is_true(uri.take("requireSSL")) or is_true(use_ssl):
            tls = tls or "required"
        elif use_ssl:
            tls = tls or "disabled"
        uri.take("charset", "characterEncoding", "useUnicode")  # always utf8mb4, which holds every charset
        own = ("time_zone", "never_lock", "max_connections", "max_rows_per_second", "max_lag_seconds")
        return uri.login() | {"tls": tls} | {name: uri.take(name) for name in own}

    @property
    def limits(self) -> tuple[int | None, int | None]:
        return self.max_connections, self.max_rows_per_second or None

    @property
    def address(self) -> str:
        return network.address(self.host, self.port)

    def connect(self, stages: Stages | None = None, read_only: bool = True) -> Session:
        from connections.connectors.mysql.session import Session

        with self.reaching():
            return Session(self, stages or Stages(), read_only)

    def test(self, stages: Stages) -> None:
        from connections.connectors.mysql.catalog import MySQLCatalog

        with self.connect(stages) as session:
            stage = stages.begin("List databases")
            stage.note = f"{len(MySQLCatalog(session).databases())} visible"

    @contextmanager
    def browse(self) -> Iterator[Catalog]:
        from connections.connectors.mysql.catalog import MySQLCatalog

        with self.connect() as session:
            yield MySQLCatalog(session)

    @contextmanager
    def query(self, sql: str, monitor: Monitor = SILENT) -> Iterator[Result]:
        from connections.connectors.mysql.scripts import run_statement

        statement = self.dialect.one_statement(sql)
        with self.connect(read_only=False) as session:
            yield run_statement(session, statement, monitor)

    def run_script(self, script: str, options: ScriptOptions, limit: Limit, monitor: Monitor) -> Result:
        from connections.connectors.mysql.scripts import run_script

        with self.connect(read_only=False) as session:
            return run_script(session, script, options, limit, monitor)

    def partitions(self, name: TableName, metastore_database: str = "") -> Partitions | None:
        from connections.connectors.mysql.metastore_tables import list_partitions

        with self.connect() as session:
            return list_partitions(session, metastore_database or self.database or "metastore", name)

    @contextmanager
    def open_source(self, selection: Selection) -> Iterator[Source]:
        from connections.connectors.mysql.source import MySQLSource

        with self.connect() as session:
            yield MySQLSource(session, selection)
