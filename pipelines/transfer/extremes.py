"""Gathers the values most likely to be misread, for Hive to read back before anything is published."""

import threading
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors.errors import Problem

FIRST_ROWS = 3
LONGEST_VALUE = 64_000


class Extremes:
    def __init__(self, schema: pa.Schema) -> None:
        self._schema = schema
        self._first: pa.Table | None = None
        self._found: list[list[Any]] = [[] for _ in schema]
        self._lock = threading.Lock()

    def observe(self, rows: pa.Table) -> None:
        rows = rows.select(range(len(self._schema)))  # partition keys come last
        found = list(map(_extremes, rows.columns))
        with self._lock:
            if self._first is None:
                self._first = rows.take(list(range(min(FIRST_ROWS, len(rows)))))
            for index, type in enumerate(self._schema.types):
                self._found[index] = _extremes(pa.chunked_array([self._found[index] + found[index]], type))

    def least(self, name: str) -> Any:
        return min(self._found[self._schema.get_field_index(name)], default=None)

    def sample(self) -> pa.Table:
        """The first rows, then each column's extremes, then NULLs."""
        first = [column.to_pylist() for column in self._first.columns] if self._first else [[] for _ in self._found]
        columns = [[*map(_shortened, head), *found, None] for head, found in zip(first, self._found, strict=True)]
        return pa.table(list(map(list, zip(*zip_longest(*columns), strict=True))), schema=self._schema)


def compare(sample: pa.Table, read_back: list[tuple[Any, ...]]) -> None:
    if len(read_back) != len(sample):
        raise Problem(f"Hive read {len(read_back)} rows of a sample of {len(sample)}. Nothing was published.")
    for field, written, found in zip(sample.schema, sample.columns, zip(*read_back, strict=True), strict=True):
        for ours, theirs in zip(written.to_pylist(), found, strict=True):
            # Thrift carries a FLOAT as the double nearest to its shortest digits.
            if field.type == pa.float32() and theirs is not None:
                theirs = float(np.float32(theirs))
            # NaN differs even from itself.
            if ours != theirs and (ours == ours or theirs == theirs):
                raise Problem(
                    f"Hive reads column “{field.name}” wrongly, so nothing was published. "
                    "Copy that column as text with “cast”, or leave it out.",
                    f"Written: {str(ours)[:200]}\nRead back: {str(theirs)[:200]}",
                )


def _extremes(column: pa.ChunkedArray) -> list[Any]:
    if column.null_count == len(column):
        return []
    if column.type not in (pa.string(), pa.binary()):
        return list(pc.min_max(column).as_py().values())
    # Text goes wrong by its length or its encoding, not by its place in the alphabet.
    lengths = pc.binary_length(column)
    shortest, longest = (column[pc.index(lengths, length).as_py()] for length in pc.min_max(lengths).values())
    return [_shortened(value.as_py()) for value in (shortest, longest, *_with_highest_byte(column))]


def _with_highest_byte(column: pa.ChunkedArray) -> list[pa.Scalar]:
    highest, found = -1, []
    for chunk in column.chunks:
        offsets = np.frombuffer(chunk.buffers()[1], np.int32)[chunk.offset : chunk.offset + len(chunk) + 1]
        content = np.frombuffer(chunk.buffers()[2] or b"", np.uint8)[: offsets[-1]]
        if len(content) and (top := int(content.max())) > highest:
            highest, found = top, [chunk[int(offsets.searchsorted(content.argmax(), "right")) - 1]]
    return found


def _shortened(value: Any) -> Any:
    return value[:LONGEST_VALUE] if isinstance(value, str | bytes) else value
