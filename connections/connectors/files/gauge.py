"""A Watermark's column in files. Every question reads them through."""

import hashlib
import time
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors import checksums
from connections.connectors.errors import Problem
from connections.connectors.files.rows import Rows
from connections.connectors.hive.types import hive_type
from connections.connectors.monitor import Monitor
from connections.connectors.positions import DAY, LATEST, not_a_value, position_at, spelled
from connections.connectors.source import Extra

if TYPE_CHECKING:
    from connections.connectors.files.source import FileSource


class FileGauge:
    kind: Literal["number", "date", "time"]

    def __init__(self, source: FileSource, name: str, type: pa.DataType) -> None:
        self._source, self._name, self._quoted = source, name, f"`{name.replace('`', '``')}`"
        if not pa.types.is_temporal(type) and not pa.types.is_integer(type):
            raise Problem(f"The Watermark “{name}” is {hive_type(type)}. Choose a whole number, a date or a time.")
        self.kind = "number" if pa.types.is_integer(type) else "date" if type == pa.date32() else "time"
        self.unset = f"{self._quoted} IS NULL"
        self.position: Extra = self._positions

    def _positions(self, rows: Rows) -> pa.Array:
        values = rows.unmasked(self._name)
        return (values if self.kind == "number" else values.cast(pa.timestamp("us"))).cast(pa.int64())

    def at_least(self, position: int | None) -> str:
        if position is None:
            return f"NOT {self.unset}"
        if self.kind == "number":
            return f"{self._quoted} >= {position:d}"
        first = -(-position // DAY) * DAY if self.kind == "date" else position
        return f"{self._quoted} >= '{self.text_of(first)}'" if first <= LATEST else "FALSE"

    def identity(self, columns: Sequence[str], floor: int | None) -> Extra:
        def identities(rows: Rows) -> pa.Array:
            texts = zip(*(checksums.as_text(rows.column(name)).to_pylist() for name in columns), strict=True)
            digests = b"".join(hashlib.blake2b(repr(text).encode(), digest_size=8).digest() for text in texts)
            return pa.array(np.frombuffer(digests, "<i8") & np.iinfo(np.int64).max)

        return identities

    def shape(self, columns: Sequence[str]) -> list[str]:
        types = {column.name: column.type for column in self._source.columns}
        return [f"{name} {'number' if _is_exact_number(types[name]) else types[name]}" for name in columns]

    def tally(self, columns: Sequence[str], among: str, newer: str, monitor: Monitor) -> tuple[int, int, int]:
        is_newer, rows, total, newer_rows = self._source.condition(newer), 0, 0, 0
        extras = {"is_newer": lambda rows: is_newer(rows.unmasked, len(rows)), "identity": self.identity(columns, None)}
        for batch in self._source.scan(extras, monitor, [among]):
            older = batch["identity"].filter(pc.invert(batch["is_newer"])).to_numpy()
            rows, total = rows + len(older), total + int((older >> 31).sum())
            newer_rows += len(batch) - len(older)
        return rows, total, newer_rows

    def nth_newest(self, n: int, monitor: Monitor, *conditions: str) -> int | None:
        highest = np.empty(0, np.int64)
        for batch in self._source.scan({"position": self.position}, monitor, [self.at_least(None), *conditions]):
            highest = np.concatenate([highest, batch["position"].to_numpy()])
            highest = np.partition(highest, -n)[-n:] if len(highest) > 2 * n else highest
        return int(np.sort(highest)[-n]) if len(highest) >= n else None

    def latest_by_now(self, monitor: Monitor) -> int:
        now = time.time_ns() // 1000
        found = self.nth_newest(1, monitor, f"NOT {self.at_least(now + 1)}")
        return now if found is None else found

    def position_of(self, text: str) -> int:
        try:
            return int(text) if self.kind == "number" else position_at(datetime.fromisoformat(text))
        except ValueError, TypeError:
            raise not_a_value(text, f"“{self._name}”", self.kind) from None

    def text_of(self, position: int) -> str:
        return spelled(position, self.kind)


def _is_exact_number(type: pa.DataType) -> bool:
    """Widening one leaves its text as it was."""
    return pa.types.is_integer(type) or pa.types.is_decimal(type)
