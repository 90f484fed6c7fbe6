"""One signed-in connection, through a SQLAlchemy dialect. Each kind of database overrides what it does otherwise."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, date, datetime, tzinfo
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import sqlalchemy as sa

from connections.connectors import network
from connections.connectors.catalog import Table
from connections.connectors.databases import errors, values
from connections.connectors.databases.catalog import DatabaseCatalog
from connections.connectors.databases.fields import Field
from connections.connectors.errors import Cancelled, Problem
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.stages import Stages

if TYPE_CHECKING:
    from connections.connectors.databases.connector import Database

BLOCK_BYTES = 2 << 20
FIRST_FETCH, LARGEST_FETCH = 16, 4000
LOOK_SECONDS, CLOSE_SECONDS, LOCK_SECONDS = 0.2, 5, 30
# Some rows, as a column of text or bytes for each field.
Block = list[pa.Array]


class Session:
    # Whether a date may be infinite, before the year 1 or after 9999.
    has_endless_dates = False
    zone: tzinfo = UTC
    count = "COUNT"

    def __init__(self, connector: Database) -> None:
        self.connector = connector
        self._stack = ExitStack()
        self._call: threading.Thread | None = None
        self._cursor: Any = None
        # Of the last statement that returned rows.
        self._description: Any = None

    def open(self, stages: Stages | None) -> None:
        """A Test gives stages, and goes step by step. Otherwise the steps are taken only to explain a failure."""
        connector = self.connector
        if stages:
            self._probe(stages)
            stages.begin("Sign in")
        host, port = connector.host, connector.port
        if connector.tunnel:
            if not port:
                raise Problem(f"A tunnel needs the port of {connector.described}. Give it in the Connection.")
            dial = partial(network.dial, connector, host, port, Stages())
            host, port = "127.0.0.1", self._stack.enter_context(network.forwarded(dial))
        try:
            self.connection = self._engine(host, port).connect()
        except Problem:
            raise
        except Exception as error:  # each driver has errors of its own
            if not stages:
                self._probe(Stages())
            raise errors.explain_sign_in(error, connector) from None
        self._stack.callback(self.connection.invalidate)
        self.driver: Any = self.connection.connection.driver_connection
        sa.event.listen(self.connection, "before_cursor_execute", self._note_cursor)
        if stages:
            version = ".".join(map(str, self.connection.dialect.server_version_info or ()))
            stages.done[-1].note = version and f"Version {version}"
        self._set_up()

    def _probe(self, stages: Stages) -> None:
        if self.connector.host and self.connector.port:
            network.dial(self.connector, self.connector.host, self.connector.port, stages).close()

    def _engine(self, host: str, port: int) -> sa.Engine:
        """The host and port are those to dial, which a tunnel changes."""
        raise NotImplementedError

    def _set_up(self) -> None:
        pass

    def _note_cursor(self, connection: sa.Connection, cursor: Any, *rest: Any) -> None:
        self._cursor = cursor

    def close(self) -> None:
        """Nothing is committed. A driver that cannot be interrupted is left to end in the background."""

        def finish() -> None:
            with suppress(Exception):
                if self._is_busy:
                    self._cancel()
            if self._call:
                self._call.join()
            self._stack.close()

        (closing := threading.Thread(target=finish, daemon=True)).start()
        closing.join(CLOSE_SECONDS)

    @property
    def _is_busy(self) -> bool:
        return bool(self._call and self._call.is_alive())

    def _cancel(self) -> None:
        for owner, method in ((self.driver, "cancel"), (self.driver, "interrupt"), (self._cursor, "cancel")):
            if hasattr(owner, method):
                getattr(owner, method)()
                return

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """For calls to the driver and the dialect alone, since whatever they raise is the server's doing."""
        try:
            yield
        except Problem, Cancelled:
            raise
        except Exception as error:
            is_lost = getattr(error, "connection_invalidated", False) or getattr(self.driver, "broken", False)
            raise errors.explain(error, self.connector, is_lost) from error

    def patiently[T](self, call: Callable[[], T], monitor: Monitor) -> T:
        """In a thread, so that this one can notice that the work should stop."""
        outcome: Future[T] = Future()

        def run() -> None:
            try:
                with self.explaining():
                    outcome.set_result(call())
            except BaseException as error:
                outcome.set_exception(error)

        self._call = threading.Thread(target=run, daemon=True)
        self._call.start()
        while not wait([outcome], LOOK_SECONDS).done:
            monitor.check()
        self._call = None
        return outcome.result()

    def _send(self, sql: str, streams: bool = False) -> sa.CursorResult[Any]:
        return self.connection.exec_driver_sql(sql, None, {"no_parameters": True, "stream_results": streams})

    def execute(self, sql: str, monitor: Monitor = SILENT) -> Sequence[Any]:
        """For metadata and commands. The rows of users' tables come as blocks."""

        def run() -> Sequence[Any]:
            if not (result := self._send(sql)).returns_rows:
                return []
            self._description = result.cursor.description
            return result.all()

        return self.patiently(run, monitor)

    def ask(self, select: str, monitor: Monitor) -> Sequence[Any]:
        """About users' tables, as of the snapshot."""
        return self.execute(select, monitor)

    def blocks(self, select: str, fields: Sequence[Field], monitor: Monitor) -> Iterator[Block]:
        result, wanted = self.patiently(partial(self._send, select, streams=True), monitor), FIRST_FETCH
        while rows := self.patiently(partial(result.fetchmany, wanted), monitor):
            block = list(map(_as_sent, fields, zip(*rows, strict=True), strict=True))
            row_bytes = sum(column.nbytes for column in block) / len(rows)
            wanted = max(min(wanted * 4, LARGEST_FETCH, int(BLOCK_BYTES / row_bytes)), 1)
            yield block
            monitor.check()

    def catalog(self) -> DatabaseCatalog:
        return DatabaseCatalog(self)

    def begin(self, table: Table | None = None) -> str:
        """From now on, everything is read as of one moment. Returns how, for a person."""
        raise NotImplementedError

    def describe(self, select: str) -> list[Field]:
        """The columns that a statement would return."""
        raise NotImplementedError

    def fields_of(self, schema: str, table: str) -> list[Field]:
        return self.describe(f"SELECT * FROM {self.quote(schema, table)}")

    def split_query(self, query: str) -> tuple[str, str]:
        """What must come before any statement that reads the query, and what may stand in parentheses."""
        return "", query

    def quote(self, *names: str) -> str:
        return ".".join(map(self.connector.dialect.quote, names))

    def literal(self, moment: date) -> str:
        """A date, a time, or with a zone an instant."""
        return f"'{moment}'"

    def first_rows(self, rows: int, what: str, relation: str, order: str = "") -> str:
        select: sa.Select[Any] = sa.select(sa.literal_column("{0}")).select_from(sa.text("{1}")).limit(rows)
        select = select.order_by(sa.literal_column("{2}")) if order else select
        return self.compiled(select).format(what, relation, order)

    def compiled(self, clause: sa.ClauseElement) -> str:
        return str(clause.compile(dialect=self.connection.dialect, compile_kwargs={"literal_binds": True}))

    def clock(self) -> list[datetime]:
        """The time in the server's own zone, where that is known."""
        return []

    def check_freshness(self) -> None:
        pass

    def parts(self, table: Table, count: int) -> list[str]:
        """Conditions that let readers share the table. Empty where they cannot share a snapshot."""
        return []

    def share_snapshot(self, other: Any, table: Table) -> None:
        raise NotImplementedError


def _as_sent(field: Field, column: Sequence[Any]) -> pa.Array:
    try:
        return values.as_sent(column)
    except values.Unspellable as what:
        raise Problem(
            f"Column “{field.name}” holds {what}, which has no exact form in Hive. "
            "Convert it in a query, or leave it out."
        ) from None
