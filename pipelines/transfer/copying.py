"""Runs a transfer's readers and writers in threads, and counts their rows."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from connections.connectors.base import Connector
from connections.connectors.errors import Cancelled
from connections.connectors.monitor import Monitor
from pipelines.transfer.supervisor import Counts, Reporter


class Copy(Monitor):
    """Also the threads' monitor, so that the first failure stops them all."""

    def __init__(self, reporter: Reporter, expected_rows: int | None) -> None:
        self._reporter, self._expected = reporter, expected_rows
        self._failures: list[BaseException] = []
        self._lock = threading.Lock()
        self.read = self.written = 0
        self.add()

    def each[T](
        self,
        work: Callable[[T], None],
        jobs: Sequence[T],
        threads: int | None = None,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> None:
        """`meanwhile` runs in the calling thread."""

        def guarded(job: T) -> None:
            try:
                self.check()
                work(job)
            except BaseException as error:
                self._failures.append(error)

        with ThreadPoolExecutor(threads or len(jobs), "reader") as pool:
            pool.map(guarded, jobs)
            try:
                meanwhile()
            except BaseException as error:
                self._failures.append(error)
        if self._failures:
            raise self._failures[0]

    def add(self, written: int = 0, read: int = 0) -> None:
        with self._lock:
            self.read += read
            self.written += written
            self._reporter.count(Counts(self._expected, self.read, self.written))

    def log(self, text: str) -> None:
        self._reporter.log(text)

    def statement(self, text: str) -> None:
        self._reporter.statement(text)

    def check(self) -> None:
        if self._failures:
            raise Cancelled
        self._reporter.check()

    def connections(self, connector: Connector, wanted: int) -> int:
        return self._reporter.connections(connector, wanted)

    def pace(self, connector: Connector, rows: int) -> None:
        self._reporter.pace(connector, rows)
