"""One signed-in connection to MySQL."""

import socket
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Self

import pymysql

from connections.connectors import network, tls
from connections.connectors.database_settings import TLS_MODES
from connections.connectors.errors import Problem, Transient
from connections.connectors.mysql import errors
from connections.connectors.stages import Stages

if TYPE_CHECKING:
    from connections.connectors.mysql.connector import MySQL

# For HiveHub's own short statements. The rows of a transfer may take as long as the server works on them.
STATEMENT_SECONDS = 60

# Server-wide defaults that would otherwise cut a read short, some without an error.
_SETTINGS = """SET autocommit = 1, sql_select_limit = 18446744073709551615, sql_big_selects = 1,
    net_write_timeout = 3600, wait_timeout = 28800, lock_wait_timeout = 30
    /*!50708 , max_execution_time = 0 */ /*!80003 , information_schema_stats_expiry = 0 */"""


class _Driver(pymysql.Connection):
    """Tells the Test where the handshake ends and signing in begins."""

    stages: Stages
    server_capabilities: int

    def write_packet(self, payload: bytes) -> None:
        if self.stages.done[-1].name == "Agree on TLS":
            sock = self._sock  # type: ignore[attr-defined]
            offered = self.server_capabilities & pymysql.constants.CLIENT.SSL
            if isinstance(sock, ssl.SSLSocket) or not (self.ssl and offered):
                self.stages.done[-1].note = f"{sock.version()}" if isinstance(sock, ssl.SSLSocket) else "not encrypted"
                self.stages.begin("Sign in")
        super().write_packet(payload)

    def _create_ssl_ctx(self, sslp: ssl.SSLContext | dict[str, Any]) -> ssl.SSLContext:
        # PyMySQL would load the system's authorities for each connection that verifies nothing.
        return sslp if isinstance(sslp, ssl.SSLContext) else tls.context("unverified")


class Session:
    def __init__(self, connector: MySQL, stages: Stages, read_only: bool) -> None:
        self.connector = connector
        # Set while a result is arriving, so that closing knows to stop the query on the server.
        self.is_streaming = False
        self.driver = _Driver(
            host=connector.host,
            port=connector.port,
            user=connector.user,
            password=connector.password.encode(),
            database=connector.database or None,
            charset="utf8mb4",
            ssl=_tls_context(connector),
            ssl_disabled=connector.tls == "disabled" or (connector.tls == "preferred" and bool(connector.socket)),
            local_infile=False,
            autocommit=None,
            read_timeout=network.CONNECT_SECONDS,
            write_timeout=STATEMENT_SECONDS,
            program_name="hivehub",
            defer_connect=True,
        )
        self._sign_in(stages)
        try:
            zone = f", time_zone = {self.driver.escape(connector.time_zone)}" if connector.time_zone else ""
            self.execute(_SETTINGS + zone)
            if read_only:
                self.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        except BaseException:
            self.close()
            raise

    def _sign_in(self, stages: Stages) -> None:
        connector = self.connector
        sock = _dial(connector, stages)
        # Over a socket, caching_sha2_password expects the password as it is.
        self.driver._secure = bool(connector.socket)  # type: ignore[attr-defined]
        stages.begin("Agree on TLS")
        self.driver.stages = stages
        try:
            self.driver.connect(sock)
        except Exception as error:  # a stranger's bytes can break PyMySQL's parser in any way
            raise errors.explain_sign_in(error, connector, stages.done[-1].name == "Sign in") from None
        stages.done[-1].note = f"MySQL {self.driver.get_server_info()[:40]}"
        self.driver._read_timeout = STATEMENT_SECONDS  # type: ignore[attr-defined]

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except pymysql.MySQLError as error:
            raise errors.explain(error, self.connector) from error

    def execute(self, sql: str, parameters: Sequence[Any] | None = None) -> list[tuple[Any, ...]]:
        """For metadata and commands. The rows of users' tables go through the reader."""
        with self.explaining(), self.driver.cursor() as cursor:
            cursor.execute(sql, parameters)
            return list(cursor.fetchall())

    def explain_rows(self, select: str) -> int | None:
        """The optimizer's guess at how many rows a single-table SELECT returns."""
        with self.explaining(), self.driver.cursor(pymysql.cursors.DictCursor) as cursor:
            cursor.execute(f"EXPLAIN /*!80032 FORMAT=TRADITIONAL */ {select}")
            return cursor.fetchall()[0]["rows"]

    @contextmanager
    def without_time_limit(self) -> Iterator[None]:
        self.driver._read_timeout = None  # type: ignore[attr-defined]
        try:
            yield
        finally:
            self.driver._read_timeout = STATEMENT_SECONDS  # type: ignore[attr-defined]

    def kill_query(self) -> None:
        with suppress(Problem), self.connector.connect() as other:
            other.execute(f"KILL QUERY {self.driver.thread_id():d}")

    def close(self) -> None:
        # A query that is sending nothing yet would not notice the closed socket.
        if self.is_streaming:
            self.is_streaming = False
            self.kill_query()
        if self.driver.open:
            self.driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _tls_context(connector: MySQL) -> ssl.SSLContext | None:
    if not (mode := TLS_MODES.get(connector.tls)):
        return None
    return tls.context(
        mode, connector.tls_ca, connector.tls_key and f"{connector.tls_certificate}\n{connector.tls_key}\n"
    )


def _dial(connector: MySQL, stages: Stages) -> socket.socket:
    if not connector.socket:
        return network.dial(connector, connector.host, connector.port, stages)
    stages.begin("Connect").note = connector.socket
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(network.CONNECT_SECONDS)
    try:
        connection.connect(connector.socket)
    except OSError as error:
        connection.close()
        remedy = f"Check the path, and that {connector.described} is running on the worker."
        raise Transient(f"Could not open the socket {connector.socket}. {remedy}", error) from None
    return connection
