"""PostgreSQL, made to keep the promises that SQLite keeps, so that no other code need tell them apart.

Writers take turns: each transaction, and each write outside one, first takes the same lock. What a transaction has
read therefore stays true until it commits, and no two can deadlock. Readers never wait.

Text has no limit on its length. JSON is kept as text, since `jsonb` reorders keys and refuses NUL; so a query
cannot look inside it.
"""

import json
import re
import select
from collections.abc import Callable
from typing import Any

from django.db.backends.postgresql import base, features, operations
from psycopg import IsolationLevel
from psycopg.pq import TransactionStatus

from pipelines.engine.rows import is_out_of_turn

TURN = int.from_bytes(b"HiveHub")
# A process that freezes or loses its network in mid-transaction holds up the others for this long at most.
LONGEST_SILENCE = "20s"
_LIMIT_SILENCE = "SELECT set_config('idle_in_transaction_session_timeout', %s, true)"
_TAKE_TURN = f"{_LIMIT_SILENCE}, pg_advisory_xact_lock({TURN})"
_WRITE = re.compile(r"(?i)\s*(INSERT|UPDATE|DELETE)\b")
_SNAPSHOT = re.compile(r"(?i)SET TRANSACTION .*READ ONLY")
# DATABASE_URL may say otherwise. They find a server that vanished, and keep a firewall from dropping a quiet link.
_LINK = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 30_000, "application_name": "hivehub"}


class DatabaseFeatures(features.DatabaseFeatures):
    has_select_for_update = False  # whoever has the turn has every row


class DatabaseOperations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: type[json.JSONEncoder] | None) -> str:
        return json.dumps(value, cls=encoder)


class DatabaseWrapper(base.DatabaseWrapper):
    features_class, ops_class = DatabaseFeatures, DatabaseOperations
    data_types = base.DatabaseWrapper.data_types | {"CharField": "varchar", "JSONField": "text"}

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.execute_wrappers.append(self._execute_in_turn)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(_LINK | conn_params)
        # At a stricter level, which may be the server's default, a writer would not see what the last one wrote.
        connection.isolation_level = IsolationLevel.READ_COMMITTED
        return connection

    def _execute_in_turn(self, execute: Callable[..., Any], sql: str, values: Any, many: bool, context: Any) -> Any:
        link, statement = self.connection, (sql, _without_nul(values), many, context)
        is_beginning = link.info.transaction_status == TransactionStatus.IDLE
        if not is_beginning or _SNAPSHOT.match(sql) or (link.autocommit and not _WRITE.match(sql)):
            return execute(*statement)
        with self.wrap_database_errors:
            if not link.autocommit:
                self._begin()
                return execute(*statement)
            with link.transaction():
                self._begin()
                return execute(*statement)

    def _begin(self) -> None:
        self.connection.execute(_LIMIT_SILENCE if is_out_of_turn.get() else _TAKE_TURN, [LONGEST_SILENCE])

    def close_if_health_check_failed(self) -> None:
        """Django checks once a request. Workers have no requests, and must outlive a restart of the server."""
        if (link := self.connection) and self.autocommit and (link.closed or _has_spoken_unasked(link.fileno())):
            self.health_check_done = False
        super().close_if_health_check_failed()


def _has_spoken_unasked(socket: int) -> bool:
    """Which a server does only to hang up."""
    watch = select.poll()
    watch.register(socket, select.POLLIN)
    return bool(watch.poll(0))


def _without_nul(value: Any) -> Any:
    """PostgreSQL's text cannot hold it. Users' data is stored as JSON, so this alters only messages and searches."""
    if isinstance(value, str):
        return value.replace("\0", "␀") if "\0" in value else value
    return list(map(_without_nul, value)) if isinstance(value, list | tuple) else value
