"""Keeps HiveServer2 sessions between uses, since a session's first job costs seconds."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from connections.connectors.errors import Problem
from connections.connectors.hive.session import Session

if TYPE_CHECKING:
    from connections.connectors.hive.server import HiveServer2

MOST_IDLE = 4
# A session gathers a temporary table for each shape of sample, so it is not kept for ever.
MOST_REMEMBERED = 200

_idle: list[Session] = []
_lock = threading.Lock()


@contextmanager
def borrow(connector: HiveServer2) -> Iterator[Session]:
    kept = _take(connector)
    session = kept or connector.connect()
    session.connector = connector
    try:
        if not kept:
            session.tune_reads()
        yield session
    finally:
        _give_back(session)


def _take(connector: HiveServer2) -> Session | None:
    identity = connector.identity
    with _lock:
        session = next((idle for idle in reversed(_idle) if idle.connector.identity == identity), None)
        if not session:
            return None
        _idle.remove(session)
    with suppress(Problem):
        session.ask_version()
        return session
    session.close()
    return None


def _give_back(session: Session) -> None:
    if session.is_broken or len(session.memory) > MOST_REMEMBERED:
        session.close()
        return
    with _lock:
        _idle.append(session)
        oldest = _idle.pop(0) if len(_idle) > MOST_IDLE else None
    if oldest:
        oldest.close()
