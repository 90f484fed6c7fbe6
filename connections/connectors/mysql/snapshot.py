"""Opens several connections that all see a table as of one moment."""

from contextlib import ExitStack

from connections.connectors.errors import Problem
from connections.connectors.monitor import Monitor
from connections.connectors.mysql.session import Session

BEGIN = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"
LOCK_SECONDS = 1


def share_snapshot(first: Session, table: str, readers: int, stack: ExitStack, monitor: Monitor) -> list[Session]:
    """Returns sessions inside one snapshot: `readers` of them where that is possible, else `first` alone."""
    if readers > 1:
        try:
            with ExitStack() as extra:
                sessions = [
                    first,
                    *(extra.enter_context(first.connector.connect()) for _ in range(readers - 1)),
                ]
                _begin_together(sessions, table)
                stack.enter_context(extra.pop_all())
                return sessions
        except Problem as problem:
            reason = problem.detail or problem.message
            monitor.log(f"Using one reader, since several could not share a snapshot: {reason}")
    first.execute("SET timestamp = UNIX_TIMESTAMP(NOW(6))")
    first.execute(BEGIN)
    return [first]


def _begin_together(sessions: list[Session], table: str) -> None:
    with sessions[0].connector.connect() as locker:
        # Behind a load balancer the connections may have reached different replicas.
        if len({session.execute("SELECT @@hostname, @@port, @@server_id")[0] for session in [locker, *sessions]}) > 1:
            raise Problem("the connections reached different servers")
        # NOW() in a filter must mean the same in every chunk.
        [(now,)] = locker.execute("SELECT UNIX_TIMESTAMP(NOW(6))")
        for session in sessions:
            session.execute("SET timestamp = %s", [now])
        locker.execute(f"SET lock_wait_timeout = {LOCK_SECONDS}")
        # While it is held nothing commits to the table, so snapshots taken one by one are the same.
        locker.execute(f"LOCK TABLES {table} READ")
        for session in sessions:
            session.execute(BEGIN)
        # Success proves that the lock was held to the end.
        locker.execute("UNLOCK TABLES")
