"""Finds the rows that are new since the last Run, those that tie, have no value or commit late included.

Behind the highest value copied lies a window in which rows may still appear. Each row in it is remembered by a
hash. A Run has the source count and sum the window; where that has changed, it reads the window again and keeps
the rows that it has not seen.
"""

import threading
import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from connections.connectors.errors import Problem
from connections.connectors.monitor import Monitor
from connections.connectors.source import EXTRA, Gauge

POSITION, IDENTITY = f"{EXTRA}position", f"{EXTRA}identity"
UNSET = np.iinfo(np.int64).min
ROW = np.dtype([("position", "<i8"), ("identity", "<i8"), ("is_present", "?")])
# An hour, and time for a replica to lag.
LATE_SECONDS = 70 * 60
# In microseconds. Beside the hour, a clock may go back by one.
_MARGINS = {"time": 2 * 3600 * 10**6, "date": 86_400 * 10**6}
FIRST_WINDOW_ROWS, WINDOW_ROWS, MOST_ROWS = 100_000, 2_000_000, 20_000_000


@dataclass
class Mark:
    """All that one Watermark knows."""

    high: int | None = None
    shown: str = ""
    # The window's lowest position. None: it has no lower end yet.
    floor: int | None = None
    # When each recent `high` was reached.
    history: list[tuple[float, int]] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    shape: list[str] = field(default_factory=list)
    keys_digest: list[int] = field(default_factory=list)
    # The table property that counts its batches, that count, and when the table was made.
    marker: str = ""
    batch: int = 0
    created: str = ""
    # A person said how to go on, so the table is not questioned.
    is_vouched_for: bool = False
    set_to: str = ""
    rows: NDArray[Any] = field(default_factory=lambda: np.empty(0, ROW))

    @property
    def is_blank(self) -> bool:
        return self.high is None and not self.history and not len(self.rows) and not self.set_to


class Window:
    """`forgets` rows that are no longer as they were copied, which is right where copying again does no harm."""

    def __init__(self, mark: Mark, gauge: Gauge, columns: list[str], forgets: bool, monitor: Monitor) -> None:
        if mark.set_to:
            high = gauge.position_of(mark.set_to)
            unset = mark.rows[mark.rows["position"] == UNSET]
            mark = replace(mark, high=high, shown=mark.set_to, floor=high + 1, history=[], set_to="", rows=unset)
        self._old, self._forgets, self._now = mark, forgets, time.time()
        self._columns, self._shape = columns, gauge.shape(columns)
        self._high = mark.high
        self._seen: _Seen | None = None
        self._read: list[NDArray[Any]] = []
        self._kept_rows = 0
        self._lock = threading.Lock()
        self.conditions: list[str] = []
        self.expected_rows: int | None = None
        if not mark.is_blank:
            self._survey(gauge, monitor)
        self.floor = self._next_floor(gauge, monitor)
        identity = gauge.identity(columns, self.floor if mark.is_blank else None)
        self.extras = {POSITION: gauge.position, IDENTITY: identity}

    @property
    def is_quiet(self) -> bool:
        return self.expected_rows == 0 and not self._seen

    def _survey(self, gauge: Gauge, monitor: Monitor) -> None:
        old = self._old
        among = f"({gauge.unset} OR {gauge.at_least(old.floor)})"
        newer = gauge.at_least(None if old.high is None else old.high + 1)
        rows, total, self.expected_rows = gauge.tally(self._columns, among, newer, monitor)
        present = old.rows["identity"][old.rows["is_present"]]
        self.conditions = [newer]
        if (rows, total) != (len(present), int((present >> 31).sum())):
            monitor.log("Rows behind the Watermark have changed, so the recent ones are read again.")
            self.conditions, self._seen = [among], _Seen(_tags(old.rows["identity"], old.rows["position"]))

    def _next_floor(self, gauge: Gauge, monitor: Monitor) -> int | None:
        old = self._old
        floors = [high for moment, high in old.history if moment <= self._now - LATE_SECONDS]
        if old.is_blank or len(old.rows) + (self.expected_rows or 0) > WINDOW_ROWS:
            crowded = gauge.nth_newest(FIRST_WINDOW_ROWS if old.is_blank else WINDOW_ROWS, monitor)
            floors += [] if crowded is None else [crowded]
        if not floors or (old.floor is not None and max(floors) <= old.floor):
            return old.floor
        floor = max(floors)
        if gauge.kind in _MARGINS:
            # From the latest value that is not in the future, so that one wrong date hides no rows.
            floor = min(floor, gauge.latest_by_now(monitor) - _MARGINS[gauge.kind])
        return floor if old.floor is None else max(floor, old.floor)

    def sift(self, batch: pa.RecordBatch) -> NDArray[np.bool_]:
        """Remembers the rows, and says which are new. May be called from any thread."""
        rows = np.empty(len(batch), ROW)
        rows["position"] = position = batch[POSITION].fill_null(UNSET).to_numpy()
        rows["identity"] = identity = batch[IDENTITY].to_numpy()
        rows["is_present"] = True
        is_new = np.ones(len(batch), bool)
        if self.conditions and not self._seen and self._old.high is not None and (position <= self._old.high).any():
            raise Problem(
                "The source gave rows as new that are not beyond the Watermark, so nothing was published. It may "
                "compare that column as text: CAST it in “watermark”, or choose another."
            )
        with self._lock:
            if self._seen:
                is_new = ~self._seen.take(_tags(identity, position))
                # A row that was copied while it had no value is not copied again when it gets one.
                rest = np.flatnonzero(is_new)
                is_new[rest] = ~self._seen.take(_tags(identity[rest], np.full(len(rest), UNSET)))
            if (high := int(position.max(initial=UNSET))) != UNSET:
                self._high = high if self._high is None else max(high, self._high)
            self._read.append(rows := self._in_window(rows))
            self._kept_rows += len(rows)
        if self._kept_rows > MOST_ROWS:
            raise Problem(
                f"Over {MOST_ROWS:,} rows have the Watermark's latest values, or none, which is more than HiveHub "
                "can tell apart. Choose a finer column, such as an id."
            )
        return is_new

    def _in_window(self, rows: NDArray[Any]) -> NDArray[Any]:
        return rows if self.floor is None else rows[(rows["position"] >= self.floor) | (rows["position"] == UNSET)]

    def next_mark(self, gauge: Gauge) -> Mark | None:
        """None if it would be the same."""
        old, earlier = self._old, self._old.rows
        if self.is_quiet and self.floor == old.floor:
            return None
        if self._seen:
            earlier = np.empty(0, ROW) if self._forgets else earlier[~self._seen.is_taken]
            earlier["is_present"] = False
        settled = [entry for entry in old.history if entry[0] <= self._now - LATE_SECONDS]
        history = old.history[max(len(settled) - 1, 0) :]
        shown = old.shown
        if self._high is not None and self._high != old.high:
            history, shown = [*history, (self._now, self._high)], gauge.text_of(self._high)
        rows = np.concatenate([self._in_window(earlier), *self._read])
        facts: dict[str, Any] = {"columns": self._columns, "shape": self._shape, "history": history, "rows": rows}
        return replace(old, high=self._high, shown=shown, floor=self.floor, **facts)


def _tags(identity: NDArray[np.int64], position: NDArray[np.int64]) -> NDArray[np.int64]:
    """A row that returns with a later value is a new version of it."""
    return identity ^ (position * np.int64(0x5851F42D4C957F2D))


class _Seen:
    """Each entry is taken at most once, since a table without a key may hold a row twice."""

    def __init__(self, tags: NDArray[np.int64]) -> None:
        self._order = np.argsort(tags)
        self._sorted = tags[self._order]
        self._used = np.zeros(len(tags) + 1, np.int32)
        self.is_taken = np.zeros(len(tags), bool)

    def take(self, tags: NDArray[np.int64]) -> NDArray[np.bool_]:
        order = np.argsort(tags)
        asked = tags[order]
        first, end = self._sorted.searchsorted(asked, "left"), self._sorted.searchsorted(asked, "right")
        slot = first + self._used[first] + np.arange(len(asked)) - asked.searchsorted(asked, "left")
        is_there = slot < end
        np.add.at(self._used, first[is_there], 1)
        self.is_taken[self._order[slot[is_there]]] = True
        found = np.empty(len(tags), bool)
        found[order] = is_there
        return found
