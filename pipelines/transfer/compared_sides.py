"""One side of a comparison: a server that sums its own fingerprints, or rows that are summed as they stream by."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from connections.connectors import checksums
from connections.connectors.files.source import FileSource
from connections.connectors.hive import fingerprints
from connections.connectors.monitor import Monitor
from connections.connectors.source import Reading, Source, SourceColumn

Opener = Callable[[], AbstractContextManager[Source]]
# By key, each row's fingerprints.
Rows = dict[tuple[str, ...], list[tuple[int, ...]]]


class Side(Protocol):
    # The positions of the key's columns.
    key: list[int]

    def totals(self) -> list[int]:
        """The number of rows, the sum of their fingerprints, then that of each column."""

    def buckets(self, buckets: int) -> dict[int, tuple[int, int]]:
        """The first two of those for each bucket of keys."""

    def rows(self, buckets: int, opened: list[int]) -> Rows: ...


@dataclass
class AskedSide:
    """The same questions go to both, in SQL that both speak."""

    ask: Callable[[list[str], list[str], str], list[Any]]
    texts: list[str]
    as_string: str
    key: list[int]

    def __post_init__(self) -> None:
        self.columns = [fingerprints.of(text) for text in self.texts]
        self.row = self._joined(self.columns)

    def _joined(self, numbers: list[str]) -> str:
        return f"CRC32(CONCAT_WS(',', {', '.join(f'CAST({number} AS {self.as_string})' for number in numbers)}))"

    def bucket(self, buckets: int) -> str:
        return f"{self._joined([self.columns[index] for index in self.key])} % {buckets}"

    def totals(self) -> list[int]:
        found = self.ask(["COUNT(*)", *(f"SUM({value})" for value in (self.row, *self.columns))], [], "")
        return [sum(int(value or 0) for value in values) for values in zip(*found, strict=True)]

    def buckets(self, buckets: int) -> dict[int, tuple[int, int]]:
        found: dict[int, tuple[int, int]] = {}
        bucket = self.bucket(buckets)
        for number, rows, total in self.ask([bucket, "COUNT(*)", f"SUM({self.row})"], [], f"GROUP BY {bucket}"):
            before = found.get(int(number), (0, 0))
            found[int(number)] = (before[0] + rows, before[1] + int(total))
        return found

    def rows(self, buckets: int, opened: list[int]) -> Rows:
        shown = [f"HEX(CAST({self.texts[index]} AS BINARY))" for index in self.key]
        found: Rows = {}
        for row in self.ask(
            [*shown, *self.columns], [f"{self.bucket(buckets)} IN ({', '.join(map(str, opened))})"], ""
        ):
            key = tuple(_readable(None if digits is None else bytes.fromhex(digits)) for digits in row[: len(shown)])
            found.setdefault(key, []).append(tuple(map(int, row[len(shown) :])))
        return found


@dataclass
class StreamedSide:
    sources: Sequence[Opener]
    # Each column as it is read, and its type in Hive.
    arrivals: list[tuple[SourceColumn, pa.DataType]]
    key: list[int]
    monitor: Monitor

    def _batches(self) -> Iterator[list[pa.Array]]:
        self._unreadable = 0

        def count_unreadable(reason: str, row: dict[str, Any]) -> None:
            self._unreadable += 1

        for open_source in self.sources:
            with open_source() as source:
                if isinstance(source, FileSource):
                    source.expect({column.name: column.type for column, _ in self.arrivals})
                own = {column.name: column.type for column in source.columns}
                for column, type in self.arrivals:
                    if type == pa.string() != own[column.name]:
                        source.read_as_text(column.name)
                with source.streams(self.monitor, Reading(on_bad_row=count_unreadable)) as streams:
                    for stream in streams:
                        with closing(stream):
                            for batch in stream:
                                self.monitor.check()
                                yield [checksums.held_as(batch[column.name], type) for column, type in self.arrivals]

    def _bucket(self, columns: list[pa.Array], buckets: int) -> NDArray[np.int64]:
        return _joined([checksums.fingerprints(columns[index]) for index in self.key]) % buckets

    def totals(self) -> list[int]:
        totals = [0] * (len(self.arrivals) + 2)
        for columns in self._batches():
            marks = list(map(checksums.fingerprints, columns))
            found: list[Any] = [len(marks[0]), _joined(marks).sum(), *(mark.to_numpy().sum() for mark in marks)]
            totals = [total + int(more) for total, more in zip(totals, found, strict=True)]
        return [totals[0] + self._unreadable, *totals[1:]]

    def buckets(self, buckets: int) -> dict[int, tuple[int, int]]:
        counts, sums = np.zeros((2, buckets), np.int64)
        for columns in self._batches():
            bucket = self._bucket(columns, buckets)
            np.add.at(counts, bucket, 1)
            np.add.at(sums, bucket, _joined(list(map(checksums.fingerprints, columns))))
        return {int(number): (int(counts[number]), int(sums[number])) for number in np.flatnonzero(counts)}

    def rows(self, buckets: int, opened: list[int]) -> Rows:
        found: Rows = {}
        for every in self._batches():
            is_opened = pa.array(np.isin(self._bucket(every, buckets), opened))
            columns = [column.filter(is_opened) for column in every]
            keys = zip(*(checksums.as_text(columns[index]).to_pylist() for index in self.key), strict=True)
            marks = zip(*(checksums.fingerprints(column).to_pylist() for column in columns), strict=True)
            for key, row in zip(keys, marks, strict=True):
                found.setdefault(tuple(map(_readable, key)), []).append(row)
        return found


def _joined(numbers: list[pa.Array]) -> NDArray[np.int64]:
    texts = pc.binary_join_element_wise(*(column.cast(pa.string()) for column in numbers), ",").cast(pa.binary())
    return np.fromiter(map(zlib.crc32, texts.to_pylist()), np.int64)


def _readable(value: bytes | None) -> str:
    if value is None:
        return "NULL"
    text = value.decode(errors="replace")
    return text if text.isprintable() and "\ufffd" not in text else f"0x{value.hex()}"
