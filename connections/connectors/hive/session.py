"""One signed-in session on HiveServer2. It belongs to one thread at a time."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa
from TCLIService import ttypes

from connections.connectors import network
from connections.connectors.catalog import Column, Result
from connections.connectors.errors import Problem
from connections.connectors.hive import diagnosis, errors, results, transports
from connections.connectors.hive.calls import Call, Caller
from connections.connectors.hive.endpoints import Endpoint
from connections.connectors.hive.quoting import quote
from connections.connectors.hive.versions import Version
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.stages import Stages

if TYPE_CHECKING:
    from connections.connectors.hive.server import HiveServer2

STOP_SECONDS = 10
PAGE_ROWS = 10_000
# The first with rows in columns, and the one that PyHive speaks.
PROTOCOL = ttypes.TProtocolVersion.HIVE_CLI_SERVICE_PROTOCOL_V6
_State = ttypes.TOperationState
_UNFINISHED = (_State.INITIALIZED_STATE, _State.PENDING_STATE, _State.RUNNING_STATE)
_ROWS, _LOG = 0, 1
# With it on, a job in Hive 4.0 misreads the BINARY values that Hive itself wrote into a text table.
EXACT_READS = {"hive.vectorized.use.vector.serde.deserialize": "false"}
# Otherwise Hive 4 gathers a whole result in its memory before it sends the first row.
STREAMED_READS = {"hive.fetch.task.caching": "false"}
# A vectorized job in Hive 3 prints old dates in the Julian calendar.
ROW_BY_ROW = {"hive.vectorized.execution.enabled": "false"}


class Session:
    def __init__(self, connector: HiveServer2, endpoint: Endpoint, stages: Stages, proxy_user: str = "") -> None:
        self.connector, self.endpoint = connector, endpoint
        # What callers learned or made in this session, such as temporary tables.
        self.memory: dict[object, Any] = {}
        settings = {"use:database": connector.database}
        if proxy_user:
            settings["hive.server2.proxy.user"] = proxy_user
        with ExitStack() as unless_open:
            with diagnosis.explaining(connector, endpoint):
                link = transports.connect(connector, endpoint, stages)
                unless_open.callback(link.wire.close)
                self._hive = Caller(link, connector.described)
                self._handle = self._hive.open_session(ttypes.TOpenSessionReq(PROTOCOL, connector.user, None, settings))
            self.version = Version(self.ask_version())
            unless_open.pop_all()
        stages.done[-1].note = str(self.version) + (proxy_user and f", acting as {proxy_user}")

    @property
    def is_broken(self) -> bool:
        return self._hive.is_broken

    def ask_version(self) -> str:
        request = ttypes.TGetInfoReq(self._handle, ttypes.TGetInfoType.CLI_DBMS_VER)
        return self._hive.ask("GetInfo", request, network.CONNECT_SECONDS).infoValue.stringValue

    @property
    def ticket(self) -> str:
        """Lets another process end this session. It is as secret as the password."""
        return f"{self._handle.sessionId.guid.hex()} {self._handle.sessionId.secret.hex()} {self.endpoint.address}"

    def end_other(self, ticket: str) -> None:
        """Stop another session's statements, and keep it from sending more."""
        *handle, address = ticket.split()
        if self.connector.zookeeper and address != self.endpoint.address:
            self._end_elsewhere(ticket, address)
            return
        identifier = ttypes.THandleIdentifier(*map(bytes.fromhex, handle))
        with suppress(errors.Refused):  # it has ended already
            self._hive.ask("CloseSession", ttypes.TCloseSessionReq(ttypes.TSessionHandle(identifier)))

    def _end_elsewhere(self, ticket: str, address: str) -> None:
        """A server that has left ZooKeeper is gone, or is finishing its sessions."""
        registered = {endpoint.address: endpoint for endpoint in self.connector.endpoints(Stages())}
        [(host, port)] = network.hosts_in(address)
        endpoint = registered.get(address) or replace(self.endpoint, host=host, port=port)
        try:
            with Session(self.connector, endpoint, Stages()) as there:
                there.end_other(ticket)
        except Problem:
            if address in registered:
                raise

    def tune_reads(self) -> None:
        """As far as the server allows. A statement that depends on EXACT_READS also names them itself."""
        own = {2: {}, 3: ROW_BY_ROW}.get(self.version.major, STREAMED_READS)
        for key, value in (EXACT_READS | own).items():
            with suppress(errors.Refused):
                self.execute(f"SET {key}={value}")

    def setting(self, key: str) -> str | None:
        """As it was when first asked. None where the server does not tell."""
        if ("setting", key) not in self.memory:
            self.memory["setting", key] = None
            with suppress(errors.Refused, IndexError):
                self.memory["setting", key] = self.execute(f"SET {key}")[0][0].partition("=")[2] or None
        return self.memory["setting", key]

    @contextmanager
    def altering(self, database: str) -> Iterator[None]:
        """Hive 2 looks for a partition's table in the current database, whichever one the statement names."""
        if self.version.major > 2:
            yield
            return
        self.execute(f"USE {quote(database)}")
        try:
            yield
        finally:
            try:
                self.execute(f"USE {quote(self.connector.database)}")
            except Problem:
                self.close()

    def execute(
        self, sql: str, monitor: Monitor = SILENT, settings: Mapping[str, str] | None = None
    ) -> list[tuple[Any, ...]]:
        with self.run(sql, monitor, settings, first_pages=2) as result:
            return list(map(tuple, result.rows))

    @contextmanager
    def run(
        self, sql: str, monitor: Monitor = SILENT, settings: Mapping[str, str] | None = None, first_pages: int = 1
    ) -> Iterator[Result]:
        """`settings` hold for this statement alone. The first pages are asked for in one round trip."""
        with self._operation(sql, monitor, settings) as operation:
            if not operation.hasResultSet:
                yield Result([], [])
                return
            described, *first = self._hive.ask_together(
                [_describing(operation), *[_fetching(operation, _ROWS)] * first_pages]
            )
            later = (self._hive.ask(*call) for call in repeat(_fetching(operation, _ROWS)))
            columns, pages = results.columns_of(described.schema), self._pages(chain(first, later), monitor)
            types = [column.type for column in columns]
            yield Result(columns, (row for page in pages for row in results.rows_of(page, types)))

    @contextmanager
    def stream(self, sql: str, monitor: Monitor) -> Iterator[tuple[list[Column], Iterator[list[pa.Array]]]]:
        """A query's columns with their full types, and its pages as arrays."""
        with self._operation(sql, monitor, None) as operation:
            columns = results.columns_of(self._hive.ask(*_describing(operation)).schema, with_sizes=True)
            pages = self._pages(self._hive.ask_on_and_on(*_fetching(operation, _ROWS)), monitor)
            yield columns, (results.arrays_of(page, columns) for page in pages)

    @contextmanager
    def _operation(self, sql: str, monitor: Monitor, settings: Mapping[str, str] | None) -> Iterator[Any]:
        monitor.check()
        monitor.statement("".join(f"SET {key}={value};\n" for key, value in (settings or {}).items()) + sql)
        request = ttypes.TExecuteStatementReq(self._handle, sql, dict(settings or {}), runAsync=True)
        try:
            operation = self._hive.ask("ExecuteStatement", request).operationHandle
        except errors.Refused as refused:
            if settings and "statement specific settings" in refused.detail:
                raise errors.forbidden(settings, self.connector.described) from None
            raise
        try:
            self._wait(operation, monitor)
            yield operation
        except BaseException:
            self._stop(operation, monitor)
            raise
        # It has ended, so the answer can wait for the next call.
        with suppress(Problem):
            self._hive.tell("CloseOperation", ttypes.TCloseOperationReq(operation), STOP_SECONDS)

    def _stop(self, operation: Any, monitor: Monitor) -> None:
        """Closing an operation interrupts its statement, and waits for its job to die."""
        was_reachable = not self.is_broken
        try:
            self._hive.ask("CloseOperation", ttypes.TCloseOperationReq(operation), STOP_SECONDS)
        except Problem:
            if was_reachable and self.is_broken:
                monitor.log(f"Hive was told to end the statement, and has not confirmed it in {STOP_SECONDS} s.")

    def _wait(self, operation: Any, monitor: Monitor) -> None:
        while True:
            # Hive holds this call until the statement ends or a moment passes.
            status = self._hive.ask(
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
            for (line,) in results.rows_of(self._hive.ask(*_fetching(operation, _LOG)).results, ["string"]):
                monitor.server_log(line)

    def _pages(self, answers: Iterator[Any], monitor: Monitor) -> Iterator[Any]:
        while results.has_rows(page := next(answers).results):
            yield page
            monitor.check()

    def close(self) -> None:
        with suppress(Problem):
            self._hive.ask("CloseSession", ttypes.TCloseSessionReq(self._handle), network.CONNECT_SECONDS)
        self._hive.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _describing(operation: Any) -> Call:
    return "GetResultSetMetadata", ttypes.TGetResultSetMetadataReq(operation)


def _fetching(operation: Any, kind: int) -> Call:
    return "FetchResults", ttypes.TFetchResultsReq(operation, ttypes.TFetchOrientation.FETCH_NEXT, PAGE_ROWS, kind)
