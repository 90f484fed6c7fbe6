"""Moves the rows from the source into staging, with a thread for each reader."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pyarrow as pa

from connections.connectors.errors import Cancelled
from connections.connectors.monitor import Monitor
from connections.connectors.source import Source, Stream
from pipelines.transfer import sink
from pipelines.transfer.request import Counts, Supervisor
from pipelines.transfer.staging import Staging

Observer = Callable[[pa.Table], None]


class Copy(Monitor):
    """Also the readers' monitor, so that the first failure stops them all."""

    def __init__(self, supervisor: Supervisor, staging: Staging, schema: pa.Schema, hive_version: int) -> None:
        self._supervisor, self._staging, self._schema, self._version = (
            supervisor,
            staging,
            schema,
            hive_version,
        )
        self._failures: list[BaseException] = []
        self._lock = threading.Lock()
        self._read = self._written = 0

    def run(self, source: Source, observers: list[Observer]) -> Counts:
        self._expected, self._observers = source.estimated_rows, observers
        self._add()
        with source.streams(self) as streams, ThreadPoolExecutor(len(streams), "reader") as threads:
            threads.map(self._pump, streams)
        if self._failures:
            raise self._failures[0]
        return Counts(self._expected, self._read, self._written)

    def log(self, text: str) -> None:
        self._supervisor.log(text)

    def statement(self, text: str) -> None:
        self._supervisor.statement(text)

    def check(self) -> None:
        if self._failures:
            raise Cancelled
        self._supervisor.check()

    def _pump(self, stream: Stream) -> None:
        try:
            with closing(stream):
                groups = sink.row_groups(map(self._counted, stream), self._schema, self._staging.row_group_bytes)
                sink.write_files(self._observed(groups), self._staging, self._version, self._add)
        except BaseException as error:
            self._failures.append(error)

    def _counted(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        self.check()
        self._add(read=len(batch))
        return batch

    def _observed(self, groups: Iterator[pa.Table]) -> Iterator[pa.Table]:
        def observe(group: pa.Table) -> pa.Table:
            for observer in self._observers:
                observer(group)
            return group

        return map(observe, groups)

    def _add(self, written: int = 0, read: int = 0) -> None:
        with self._lock:
            self._read += read
            self._written += written
            self._supervisor.count(Counts(self._expected, self._read, self._written))
