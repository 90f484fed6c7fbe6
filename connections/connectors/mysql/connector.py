"""The MySQL Connector's settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, ValidationInfo, field_validator

from connections.connectors import database_settings as shared
from connections.connectors import network
from connections.connectors.base import (
    Host,
    ListsPartitions,
    Password,
    Port,
    Queryable,
    Readable,
    Traits,
    Tunnel,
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
    user: shared.User
    password: Password = ""
    database: Annotated[
        str,
        Field(title="Default database", description="For tables named without one."),
        matching(r"[^\x00-\x1f]{0,64}", "A database name has at most 64 characters, on one line."),
    ] = ""
    tls: shared.TlsChoice = "preferred"
    tunnel: Tunnel = ""
    tls_ca: shared.UsedAuthority = ""
    tls_certificate: Annotated[shared.ClientCertificate, Field(description="For a user with REQUIRE X509.")] = ""
    tls_key: shared.ClientKey = ""
    socket: Annotated[
        str,
        Field(title="Socket", description="On the worker. It is used in place of the host and port."),
        matching(r"|/[^\x00-\x1f]{1,103}", "Give an absolute path of at most 104 characters."),
        Traits(guards_secret=True, rare=True, placeholder="/run/mysqld/mysqld.sock"),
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
    max_connections: shared.MostConnections = 16
    max_rows_per_second: shared.MostRowsASecond = 0
    max_lag_seconds: shared.MostLag = 300

    @field_validator("socket")
    @classmethod
    def _is_on_the_worker(cls, path: str, info: ValidationInfo) -> str:
        if path and info.data.get("tunnel"):
            raise ValueError("A tunnel cannot reach a socket. Use the host 127.0.0.1 and the port.")
        return path

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        tls = uri.take("ssl_mode", "tls").lower()
        use_ssl, verify = uri.take("useSSL", "ssl"), uri.take("verifyServerCertificate")
        if uri.take("ssl_ca", "ssl_cert", "ssl_key") or use_ssl.startswith("{"):
            raise Problem(
                "The URI names certificate files, which HiveHub does not read. Replace those options with "
                "ssl_mode=VERIFY_IDENTITY, then upload the files in the Connection's form."
            )
        if is_true(verify):
            tls = tls or "verify_ca"
        elif is_true(uri.take("requireSSL")) or is_true(use_ssl):
            tls = tls or "required"
        elif use_ssl:
            tls = tls or "disabled"
        uri.take("charset", "characterEncoding", "useUnicode")  # always utf8mb4, which holds every charset
        login, socket = uri.login(), uri.take("unix_socket", "socket")
        return login | {"tls": tls, "socket": socket, "host": login["host"] or (socket and "localhost")}

    @property
    def limits(self) -> tuple[int | None, int | None]:
        return self.max_connections, self.max_rows_per_second or None

    @property
    def address(self) -> str:
        return self.socket or network.address(self.host, self.port)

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
