"""Keeps all Pipelines together within a Connection's limits on connections and on rows a second."""

import threading
import time
from collections.abc import Callable
from datetime import timedelta

from django.db import connection, transaction

from connections.connectors.base import Connector
from pipelines.models import Attempt
from pipelines.steps.base import NotYet

LOOK_AGAIN = timedelta(seconds=0.5)
# An Attempt that ended, or was given up for dead, holds none.
_OF_OTHERS = """SELECT COALESCE(SUM(s."count"), 0), COUNT(*) FROM pipelines_seat s JOIN pipelines_attempt a
    ON a.id = s.attempt_id WHERE s.connection = %s AND a.status = 'running' AND a.id != %s"""


class Seats:
    def __init__(self, attempt: Attempt) -> None:
        self._attempt_id = attempt.id
        self._held: dict[str, int] = {}
        # By Connection with a limit on its rate: the Attempts that share it, and when this one may read on.
        self._sharers: dict[str, int] = {}
        self._free_at: dict[str, float] = {}
        self._lock = threading.Lock()

    def take(self, connector: Connector, wanted: int) -> int:
        (most, rate), name = connector.limits, connector.name
        held = self._held.get(name, 0)
        if not most or held >= wanted:
            return wanted
        with transaction.atomic(), connection.cursor() as cursor:
            taken, others = self._of_others(name)
            if (more := min(wanted, most - taken) - held) > 0:
                row = (self._attempt_id, name)
                cursor.execute("DELETE FROM pipelines_seat WHERE attempt_id = %s AND connection = %s", row)
                cursor.execute(
                    'INSERT INTO pipelines_seat (attempt_id, connection, "count") VALUES (%s, %s, %s)',
                    [*row, held + more],
                )
                self._held[name] = held + more
        if name not in self._held:
            raise NotYet(f"one of the {most} connection(s) that “{name}” allows", LOOK_AGAIN)
        if rate:
            self._sharers[name] = others + 1
            self._free_at.setdefault(name, time.monotonic())
        return self._held[name]

    def _of_others(self, name: str) -> tuple[int, int]:
        with connection.cursor() as cursor:
            cursor.execute(_OF_OTHERS, [name, self._attempt_id])
            return cursor.fetchone()

    def count_sharers(self) -> None:
        for name in list(self._sharers):
            self._sharers[name] = self._of_others(name)[1] + 1

    def pace(self, connector: Connector, rows: int, check: Callable[[], None]) -> None:
        """May be called from any thread."""
        if not (rate := connector.limits[1]):
            return
        with self._lock:
            # Time spent on other things is saved up for a second at most.
            start = max(self._free_at[connector.name], time.monotonic() - 1)
            self._free_at[connector.name] = until = start + rows * self._sharers[connector.name] / rate
        while (left := until - time.monotonic()) > 0:
            check()
            time.sleep(min(left, 0.2))

    def leave(self) -> None:
        if self._held:
            with connection.cursor() as cursor:
                cursor.execute("DELETE FROM pipelines_seat WHERE attempt_id = %s", [self._attempt_id])
