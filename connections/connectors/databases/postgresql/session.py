"""One connection to PostgreSQL."""

import select
import ssl
import tempfile
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import psycopg
import sqlalchemy as sa
from psycopg import pq
from psycopg.pq.abc import PGresult

from connections.connectors import network
from connections.connectors.catalog import Table
from connections.connectors.databases import negotiation
from connections.connectors.databases.connector import SSL_MODES
from connections.connectors.databases.fields import Field
from connections.connectors.databases.postgresql import copying, types
from connections.connectors.databases.postgresql.catalog import PostgreSQLCatalog
from connections.connectors.databases.quoting import literal
from connections.connectors.databases.session import CLOSE_SECONDS, LOCK_SECONDS, LOOK_SECONDS, Block, Session
from connections.connectors.errors import Behind
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.stages import Stages

if TYPE_CHECKING:
    from connections.connectors.databases.kinds import PostgreSQL

# How values are printed. 3 gives every bit of a float on any version.
_FORMATS = {
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "extra_float_digits": 3,
    "standard_conforming_strings": "on",
}
# Server-wide defaults that would otherwise cut a long read short.
_LIMITS = {"statement_timeout": 0, "idle_in_transaction_session_timeout": 0, "lock_timeout": LOCK_SECONDS * 1000}


class PostgreSQLSession(Session):
    connector: PostgreSQL
    has_endless_dates = True

    def _probe(self, stages: Stages) -> None:
        negotiation.probe(self.connector, stages)

    def _engine(self, host: str, port: int) -> sa.Engine:
        def connect() -> psycopg.Connection[Any]:
            with tempfile.TemporaryDirectory() as folder:
                options = self._options(Path(folder))
                if self.connector.tunnel:  # the certificate is still checked against the host
                    options["hostaddr"] = host
                return psycopg.connect(port=port, prepare_threshold=None, **options)

        # Transactions are begun by statements, so that nothing comes before their locks.
        options = {"poolclass": sa.NullPool, "isolation_level": "AUTOCOMMIT", "use_native_hstore": False}
        return sa.create_engine("postgresql+psycopg://", creator=connect, **options)

    def _options(self, folder: Path) -> dict[str, Any]:
        """Each file is named, even if there is none, or libpq would sign in with those of the worker's account."""
        connector = self.connector
        authority, own = folder / "authority", folder / "own"
        if connector.tls_ca:
            authority.write_text(connector.tls_ca)
        elif connector.tls.startswith("verify"):
            authority = Path(ssl.get_default_verify_paths().cafile or authority)
        if connector.tls_key:
            own.touch(0o600)
            own.write_text(connector.own_chain_and_key)
        return {
            **{"host": connector.host, "dbname": connector.database or connector.user},
            **{"user": connector.user, "password": connector.password, "passfile": str(folder / "passwords")},
            **{
                "sslmode": SSL_MODES[connector.tls],
                "sslrootcert": str(authority),
                "sslcert": str(own),
                "sslkey": str(own),
            },
            **{"gssencmode": "disable", "require_auth": "!gss,!sspi"},
            **{"client_encoding": "UTF8", "application_name": "hivehub", "connect_timeout": network.CONNECT_SECONDS},
            # A query may be silent for hours, so only TCP can tell that from a dead link.
            **{"keepalives_idle": 20, "keepalives_interval": 10, "keepalives_count": 4},
        }

    def _set_up(self) -> None:
        self.zone = ZoneInfo(self.connector.time_zone)
        self._version: int = self.driver.pgconn.server_version

    def settings(self, scope: str, more: Mapping[str, object], schema: str = "") -> str:
        chosen = _FORMATS | {"TimeZone": self.connector.time_zone, **more}
        statements = [f"SET {scope} {name} = {literal(str(value))}" for name, value in chosen.items()]
        # The user's own path stays, unless the Connection or the Step names a schema.
        if (schema := schema or self.connector.default_schema) not in ("", "public"):
            statements.append(f"SET {scope} search_path = {self.quote(schema)}, public")
        return "; ".join(statements)

    @property
    def _is_busy(self) -> bool:
        return hasattr(self, "driver") and self.driver.pgconn.transaction_status == pq.TransactionStatus.ACTIVE

    def _cancel(self) -> None:
        self.driver.cancel_safe(timeout=CLOSE_SECONDS)

    def catalog(self) -> PostgreSQLCatalog:
        return PostgreSQLCatalog(self)

    @contextmanager
    def impatiently(self) -> Iterator[None]:
        """Describing a table waits for its lock, and outside a transaction nothing else would end that."""
        if self.driver.pgconn.transaction_status != pq.TransactionStatus.IDLE:
            yield
            return
        self._begin(None)
        try:
            yield
        finally:
            self.execute("ROLLBACK")

    def begin(self, table: Table | None = None) -> str:
        self._begin(table)
        return "Repeatable read, read only"

    def _begin(self, table: Table | None, how: str = "") -> None:
        """To a snapshot from before a TRUNCATE or a rewrite a table is empty, so the lock comes first."""
        lock = ""
        if table:
            name = self.quote(table.database, table.name)
            lockable = "relkind IN ('r', 'p') AND has_table_privilege(oid, 'SELECT')"
            if self.execute(f"SELECT 1 FROM pg_class WHERE oid = {literal(name)}::regclass AND {lockable}"):
                lock = f"LOCK TABLE {name} IN ACCESS SHARE MODE {how}"
        # For this transaction alone, since a pooler may give the connection to others after it.
        limits = _LIMITS | ({"transaction_timeout": 0} if self._version >= 170000 else {})
        self.execute(f"BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; {self.settings('LOCAL', limits)}; {lock}")

    def describe(self, select: str) -> list[Field]:
        """Without running it, which also needs no privilege on the columns that are left out."""
        with self.explaining():
            self.driver.pgconn.send_prepare(b"", select.encode())
            list(self.results(SILENT))
            self.driver.pgconn.send_describe_prepared(b"")
            [found] = self.results(SILENT)
        return self.fields_in(found)

    def fields_in(self, result: PGresult) -> list[Field]:
        if not (columns := range(result.nfields)):
            return []
        listed = ", ".join(f"({index}, {result.ftype(index)}::oid, {result.fmod(index)})" for index in columns)
        found = self.execute(
            "SELECT format_type(t.oid, modifier), CASE typnamespace WHEN 'pg_catalog'::regnamespace THEN typname END,"
            f" modifier, scale(0::money::numeric) FROM (VALUES {listed}) c (place, type, modifier)"
            " JOIN pg_type t ON t.oid = c.type ORDER BY place"
        )
        return [
            Field((result.fname(index) or b"").decode(), declared, types.arrival(*type))
            for index, (declared, *type) in enumerate(found)
        ]

    def blocks(self, select: str, fields: Sequence[Field], monitor: Monitor) -> Iterator[Block]:
        return copying.blocks(self, select, fields, monitor)

    def send(self, statement: str) -> None:
        """In the protocol that takes only one statement."""
        with self.explaining():
            self.driver.pgconn.send_query_params(statement.encode(), None)

    def receive(self, monitor: Monitor) -> None:
        pgconn, waiting = self.driver.pgconn, select.poll()
        waiting.register(pgconn.socket, select.POLLIN | select.POLLOUT * pgconn.flush())
        while not waiting.poll(LOOK_SECONDS * 1000):
            monitor.check()
        pgconn.consume_input()

    def next_result(self, monitor: Monitor) -> PGresult | None:
        with self.explaining():
            while self.driver.pgconn.is_busy():
                self.receive(monitor)
            result: PGresult | None = self.driver.pgconn.get_result()
            if result and result.status == pq.ExecStatus.FATAL_ERROR:
                deque(iter(self.driver.pgconn.get_result, None), maxlen=0)  # or no statement could follow
                raise psycopg.errors.error_from_result(result)
        return result

    def results(self, monitor: Monitor) -> Iterator[PGresult]:
        while result := self.next_result(monitor):
            yield result

    def clock(self) -> list[datetime]:
        return list(self.execute("SELECT now() AT TIME ZONE reset_val FROM pg_settings WHERE name = 'TimeZone'")[0])

    def check_freshness(self) -> None:
        connector = self.connector
        if not connector.max_lag_seconds or not self.execute("SELECT pg_is_in_recovery()")[0][0]:
            return
        [(is_receiving, has_replayed_all, lag)] = self.execute(
            "SELECT EXISTS (SELECT FROM pg_stat_wal_receiver), pg_last_wal_replay_lsn() >= pg_last_wal_receive_lsn(),"
            " extract(epoch FROM clock_timestamp() - pg_last_xact_replay_timestamp())"
        )
        # Where nothing is written, the last transaction is old although none is missing.
        if not (is_receiving and has_replayed_all) and (lag is None or lag > connector.max_lag_seconds):
            state = f"{lag:,.0f} s behind" if is_receiving and lag else "that has stopped"
            raise Behind(
                f"{connector.described} is a replica {state}. Let it catch up, or change “max_lag_seconds” on the "
                "Connection."
            )

    def parts(self, table: Table, count: int) -> list[str]:
        """By where rows are stored, which needs no key, and which servers before 14 cannot seek."""
        name = literal(self.quote(table.database, table.name))
        is_whole = "NOT relhassubclass AND has_table_privilege(oid, 'SELECT')"
        size = "pg_relation_size(oid) / current_setting('block_size')::int"
        [(pages,)] = self.execute(f"SELECT {size} * ({is_whole})::int FROM pg_class WHERE oid = {name}::regclass")
        if not pages or self._version < 140000:
            return []
        cuts = [f"'({page},0)'" for page in sorted({pages * part // count for part in range(count)})]
        return [*(f"ctid >= {low} AND ctid < {high}" for low, high in pairwise(cuts)), f"ctid >= {cuts[-1]}"]

    def share_snapshot(self, other: PostgreSQLSession, table: Table) -> None:
        [(snapshot,)] = self.execute("SELECT pg_export_snapshot()")
        # Behind an ALTER that waits for this session, the other would wait too.
        other._begin(table, "NOWAIT")
        other.execute(f"SET TRANSACTION SNAPSHOT {literal(snapshot)}")
