"""One signed-in session on HiveServer2. It belongs to one thread at a time."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa
from pyhive import hive
from TCLIService import ttypes
from thrift.Thrift import TException
from thrift.transport import TSocket, TTransport
from thrift_sasl import TSaslClientTransport

from connections.connectors import network
from connections.connectors.catalog import Column, Result
from connections.connectors.errors import Problem, Transient, Unanswered
from connections.connectors.hive import errors, paging, results
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.stages import Stages

if TYPE_CHECKING:
    from connections.connectors.hive.server import HiveServer2

# For one call, such as compiling a statement. A job may run for as long as Hive keeps answering.
CALL_SECONDS = 120
OPEN_SECONDS = 30
STOP_SECONDS = 10
PAGE_ROWS = 10_000
_State = ttypes.TOperationState
_UNFINISHED = (_State.INITIALIZED_STATE, _State.PENDING_STATE, _State.RUNNING_STATE)
_SUCCESS = (ttypes.TStatusCode.SUCCESS_STATUS, ttypes.TStatusCode.SUCCESS_WITH_INFO_STATUS)
_ROWS, _LOG = 0, 1
# With it on, a job in Hive 4.0 misreads the BINARY values that Hive itself wrote into a text table.
EXACT_READS = {"hive.vectorized.use.vector.serde.deserialize": "false"}
# Otherwise Hive 4 gathers a whole result in its memory before it sends the first row.
STREAMED_READS = {"hive.fetch.task.caching": "false"}

# PyHive logs statements and rows.
logging.getLogger("pyhive").setLevel(logging.WARNING)


class Session:
    def __init__(self, connector: HiveServer2, stages: Stages, proxy_user: str = "") -> None:
        self.connector = connector
        self.is_broken = False
        # What callers learned or made in this session, such as temporary tables.
        self.memory: dict[object, Any] = {}
        self._socket = TSocket.TSocket(connector.host, connector.port)
        self._socket.setHandle(network.dial(connector.host, connector.port, connector.described, stages))
        stage = stages.begin("Sign in")
        try:
            self._sign_in(proxy_user)
        except BaseException:
            self._socket.close()
            raise
        self.version = self.ask_version()
        stage.note = f"Hive {self.version[:40]}"

    def _sign_in(self, proxy_user: str) -> None:
        connector = self.connector
        try:
            opened = hive.Connection(
                username=connector.user,
                database=connector.database,
                configuration={"hive.server2.proxy.user": proxy_user} if proxy_user else {},
                thrift_transport=self._transport(),
            )
        except hive.OperationalError as error:
            raise errors.explain(error.args[0].status.errorMessage, connector.described) from None
        except Exception as error:  # a stranger's bytes can break Thrift's parser in any way, and are not shown
            if str(error).startswith("Bad status: 3 "):
                raise Problem(
                    f"{connector.described} refused user “{connector.user}”. "
                    "Check the user, the password and the kind of login, then test again."
                ) from None
            raise Transient(
                f"{connector.address} accepted the connection but did not answer as HiveServer2 does. Check "
                "that this is its binary Thrift port, and that the login matches hive.server2.authentication."
            ) from None
        self._client, self._handle = opened.client, opened.sessionHandle
        self._client._iprot.string_length_limit = None
        self._client.recv_FetchResults = partial(paging.receive_page, self._client._iprot.trans)

    def _transport(self) -> Any:
        connector = self.connector
        if connector.auth == "nosasl":
            self._socket.setTimeout(OPEN_SECONDS * 1000)
            return _BareTransport(self._socket)
        # A server that checks no password still refuses an empty one.
        sasl = hive.get_pure_sasl_client(connector.host, "PLAIN", None, connector.user, connector.password or "x")
        return _SaslTransport(lambda: sasl, "PLAIN", self._socket)

    def ask_version(self) -> str:
        request = ttypes.TGetInfoReq(self._handle, ttypes.TGetInfoType.CLI_DBMS_VER)
        return self._call("GetInfo", request, network.CONNECT_SECONDS).infoValue.stringValue

    @property
    def major_version(self) -> int:
        return int(self.version.partition(".")[0])

    @property
    def ticket(self) -> str:
        """Lets another process end this session. It is as secret as the password."""
        return f"{self._handle.sessionId.guid.hex()}:{self._handle.sessionId.secret.hex()}"

    def end_other(self, ticket: str) -> None:
        """Stop another session's statements, and keep it from sending more."""
        identifier = ttypes.THandleIdentifier(*map(bytes.fromhex, ticket.split(":")))
        with suppress(errors.Refused):  # it has ended already
            self._call("CloseSession", ttypes.TCloseSessionReq(ttypes.TSessionHandle(identifier)))

    def tune_reads(self) -> None:
        """As far as the server allows. A statement that depends on EXACT_READS also names them itself."""
        for key, value in (EXACT_READS | STREAMED_READS).items():
            with suppress(errors.Refused):
                self.execute(f"SET {key}={value}")

    def execute(
        self, sql: str, monitor: Monitor = SILENT, settings: Mapping[str, str] | None = None
    ) -> list[tuple[Any, ...]]:
        with self.run(sql, monitor, settings) as result:
            return list(map(tuple, result.rows))

    @contextmanager
    def run(self, sql: str, monitor: Monitor = SILENT, settings: Mapping[str, str] | None = None) -> Iterator[Result]:
        """`settings` hold for this statement alone."""
        with self._operation(sql, monitor, settings) as operation:
            if not operation.hasResultSet:
                yield Result([], [])
                return
            columns = results.columns_of(self._schema(operation))
            types = [column.type for column in columns]
            yield Result(
                columns, (row for page in self._pages(operation, monitor) for row in results.rows_of(page, types))
            )

    @contextmanager
    def stream(self, sql: str, monitor: Monitor) -> Iterator[tuple[list[Column], Iterator[list[pa.Array]]]]:
        """A query's columns with their full types, and its pages as arrays."""
        with self._operation(sql, monitor, None) as operation:
            columns = results.columns_of(self._schema(operation), with_sizes=True)
            yield columns, (results.arrays_of(page, columns) for page in self._pages(operation, monitor))

    @contextmanager
    def _operation(self, sql: str, monitor: Monitor, settings: Mapping[str, str] | None) -> Iterator[Any]:
        monitor.check()
        monitor.statement("".join(f"SET {key}={value};\n" for key, value in (settings or {}).items()) + sql)
        request = ttypes.TExecuteStatementReq(self._handle, sql, dict(settings or {}), runAsync=True)
        try:
            operation = self._call("ExecuteStatement", request).operationHandle
        except errors.Refused as refused:
            if settings and "statement specific settings" in refused.detail:
                raise errors.forbidden(settings, self.connector.described) from None
            raise
        try:
            self._wait(operation, monitor)
            yield operation
        finally:
            self._stop(operation, monitor)

    def _stop(self, operation: Any, monitor: Monitor) -> None:
        """Closing an operation interrupts its statement, and waits for its job to die."""
        was_reachable = not self.is_broken
        try:
            self._call("CloseOperation", ttypes.TCloseOperationReq(operation), STOP_SECONDS)
        except Problem:
            if was_reachable and self.is_broken:
                monitor.log(f"Hive was told to end the statement, and has not confirmed it in {STOP_SECONDS} s.")

    def _wait(self, operation: Any, monitor: Monitor) -> None:
        while True:
            # Hive holds this call until the statement ends or a moment passes.
            status = self._call(
                "GetOperationStatus", ttypes.TGetOperationStatusReq(operation, monitor.wants_server_log)
            )
            if monitor.wants_server_log:
                self._relay_log(operation, monitor)
                if (job := status.progressUpdateResponse) and job.rows:
                    monitor.job_progress(job.progressedPercentage)
            if status.operationState == _State.FINISHED_STATE:
                return
            if status.operationState not in _UNFINISHED:
                reason = status.errorMessage or "The statement was stopped on the server."
                raise errors.explain(reason, self.connector.described, was_running=True)
            monitor.check()
            time.sleep(0.02)

    def _relay_log(self, operation: Any, monitor: Monitor) -> None:
        with suppress(errors.Refused):
            for (line,) in results.rows_of(self._page(operation, _LOG), ["string"]):
                monitor.server_log(line)

    def _schema(self, operation: Any) -> Any:
        return self._call("GetResultSetMetadata", ttypes.TGetResultSetMetadataReq(operation)).schema

    def _pages(self, operation: Any, monitor: Monitor) -> Iterator[Any]:
        while results.has_rows(page := self._page(operation, _ROWS)):
            yield page
            monitor.check()

    def _page(self, operation: Any, kind: int) -> Any:
        request = ttypes.TFetchResultsReq(operation, ttypes.TFetchOrientation.FETCH_NEXT, PAGE_ROWS, kind)
        return self._call("FetchResults", request).results

    def _call(self, method: str, request: Any, seconds: float | None = None) -> Any:
        """Never sent twice: a repeated statement writes again, and a repeated fetch skips rows."""
        server = self.connector.described
        lost = f"The connection to {server} was lost, or it stopped answering. Check it, then try again."
        if self.is_broken:
            raise Unanswered(lost)
        self.is_broken = True
        try:
            self._socket.setTimeout((seconds or CALL_SECONDS) * 1000)
            response = getattr(self._client, method)(request)
        except (TException, OSError, EOFError) as error:
            raise Unanswered(lost, getattr(error, "inner", None) or error) from None
        except UnicodeDecodeError:
            raise Problem("Hive returned text that is not UTF-8. Select that column as BINARY.") from None
        self.is_broken = False
        if response.status.statusCode not in _SUCCESS:
            raise errors.explain(response.status.errorMessage, server)
        return response

    def close(self) -> None:
        with suppress(Problem):
            self._call("CloseSession", ttypes.TCloseSessionReq(self._handle), network.CONNECT_SECONDS)
        self.is_broken = True
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _BareTransport(TTransport.TBufferedTransport):
    def open(self) -> None:
        """The socket is connected already."""


class _SaslTransport(TSaslClientTransport):
    """Waits briefly for the handshake, where a wrong kind of login hangs, and longer for the session."""

    def open(self) -> None:
        self._trans.setTimeout(network.CONNECT_SECONDS * 1000)
        super().open()
        self._trans.setTimeout(OPEN_SECONDS * 1000)

    def _trans_read_all(self, size: int) -> bytes:
        # Thrift's own loop joins bytes again for each piece, which is quadratic in a large reply.
        received = bytearray()
        while len(received) < size:
            received += self._trans.read(min(size - len(received), 1 << 20))
        return bytes(received)
