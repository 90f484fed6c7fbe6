"""Batches set aside on the worker's disk, in a file that vanishes with the process."""

import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Hashable, Iterator

import pyarrow as pa

from connections.connectors.errors import Problem


class Spool:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()
        self._size = 0
        self._spans: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)

    def add(self, batch: pa.RecordBatch, label: Hashable = None) -> None:
        """May be called from any thread."""
        self._schema, content = batch.schema, batch.serialize()
        with self._lock:
            start, self._size = self._size, self._size + len(content)
            self._spans[label].append((start, len(content)))
        try:
            if os.pwrite(self._file.fileno(), content, start) < len(content):
                raise OSError("Only a part was written.")
        except OSError as error:
            folder = tempfile.gettempdir()
            raise Problem(
                f"The worker has no room in {folder}. Free some, or point TMPDIR elsewhere.", error
            ) from error

    def batches(self, label: Hashable = None) -> Iterator[pa.RecordBatch]:
        for start, size in self._spans.get(label, []):
            yield pa.ipc.read_record_batch(os.pread(self._file.fileno(), size, start), self._schema)

    def close(self) -> None:
        self._file.close()
