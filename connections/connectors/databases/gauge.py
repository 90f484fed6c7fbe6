"""A Watermark's column or expression in any database: compared by the server, and measured and hashed by the worker."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from typing import TYPE_CHECKING, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from connections.connectors.databases.fields import TIMESTAMP, Field, typed
from connections.connectors.errors import Problem
from connections.connectors.monitor import Monitor
from connections.connectors.positions import DAY, EARLIEST, LATEST, not_a_value, position_at, spelled, wall_clock
from connections.connectors.source import ALWAYS, NEVER

if TYPE_CHECKING:
    from connections.connectors.databases.source import DatabaseSource

# Some rows, by column.
Sent = dict[str, pa.Array]
_VARYING = ("text", "character varying", "varchar", "nvarchar")


@dataclass(frozen=True)
class Computed:
    """A whole number for each row, from the rows as they were sent and as typed."""

    compute: Callable[[Sent, Sent], pa.Array]
    # Further values to select, each under its SQL.
    needs: Mapping[str, Field] = field(default_factory=dict)


def can_measure(field: Field) -> bool:
    type = field.arrival.type or pa.null()
    return bool(field.arrival.clock) or pa.types.is_integer(type) or (pa.types.is_decimal(type) and not type.scale)


class DatabaseGauge:
    kind: Literal["number", "date", "time"]

    def __init__(self, source: DatabaseSource, value: str, field: Field) -> None:
        if not can_measure(field):
            raise Problem(
                f"The Watermark “{field.name}” is {field.declared}. Choose a whole number, a date or a time, "
                "or CAST it to one."
            )
        self._source, self._session, self._value = source, source.session, value
        arrival = field.arrival
        self._field = replace(field, arrival=replace(arrival, select=arrival.moment or arrival.select))
        self._is_instant = arrival.clock == "instant"
        self.kind = "time" if arrival.clock == "instant" else arrival.clock or "number"
        self.unset, self._not_endless = f"({value} IS NULL)", ""
        if arrival.clock and self._session.has_endless_dates:
            first, last = self._literal(EARLIEST), self._literal(LATEST, rounds_up=False)
            self.unset = f"({value} IS NULL OR {value} < {first} OR {value} > {last})"
            self._not_endless = f" AND {value} <= {last}"
        self.position = Computed(lambda sent, values: self._positions(sent[f"\0{value}"]), {value: self._field})

    def _literal(self, position: int, rounds_up: bool = True) -> str:
        if self.kind == "number":
            return f"{position:d}"
        moment = wall_clock(position)
        if self.kind == "date":
            return self._session.literal(wall_clock(position + rounds_up * (DAY - 1)).date())
        return self._session.literal(moment.replace(tzinfo=UTC) if self._is_instant else moment)

    def _positions(self, sent: pa.Array) -> pa.Array:
        values, is_bad = typed(sent, pa.int64() if self.kind == "number" else TIMESTAMP, self._field.arrival.has_offset)
        if is_bad.true_count and not self._not_endless:
            raise Problem(
                f"The Watermark “{self._field.name}” holds “{sent.filter(is_bad)[0]}”, which HiveHub cannot "
                "put in order. Choose another column."
            )
        return values.cast(pa.int64())

    def at_least(self, position: int | None) -> str:
        if position is None:
            return f"NOT {self.unset}"
        if self.kind != "number" and position > LATEST - (DAY - 1) * (self.kind == "date"):
            return NEVER
        return f"({self._value} >= {self._literal(position)}{self._not_endless})"

    def _identities(self, sent: Sent, columns: Sequence[str]) -> NDArray[np.int64]:
        pieces = [sent[name].cast(pa.binary()) for name in columns]
        # Text never holds the two bytes that stand between values and for NULL, but other bytes may.
        are_bytes = (name for name in columns if self._source.fields[name].arrival.type == pa.binary())
        pieces += [pc.binary_length(sent[name]).cast(pa.string()).cast(pa.binary()) for name in are_bytes]
        rows = pc.binary_join_element_wise(*(piece.fill_null(b"\xfe") for piece in pieces), b"\xff").to_pylist()
        digests = b"".join([blake2b(row, digest_size=8).digest() for row in rows])
        return (np.frombuffer(digests, "<u8") >> 1).astype(np.int64)

    def identity(self, columns: Sequence[str], floor: int | None) -> Computed:
        def compute(sent: Sent, values: Sent) -> pa.Array:
            if floor is None:
                return pa.array(self._identities(sent, columns))
            is_needed = pc.greater_equal(self.position.compute(sent, values), floor).fill_null(True)
            found = np.zeros(len(is_needed), np.int64)
            needed = {name: sent[name].filter(is_needed) for name in columns}
            found[is_needed.to_numpy(zero_copy_only=False)] = self._identities(needed, columns)
            return pa.array(found)

        return Computed(compute, self.position.needs)

    def shape(self, columns: Sequence[str]) -> list[str]:
        def shape_of(field: Field) -> str:
            arrival = field.arrival
            if arrival.clock:
                return f"{field.declared} {self._session.zone if arrival.clock == 'instant' else ''}"
            # These are written the same however wide they become.
            is_plain = pa.types.is_integer(arrival.type or pa.null()) or field.declared.startswith(_VARYING)
            return "" if is_plain else str(getattr(arrival.type, "scale", field.declared))

        return [f"{name} {self._source.masks.get(name)} {shape_of(self._source.fields[name])}" for name in columns]

    def tally(self, columns: Sequence[str], among: str, newer: str, monitor: Monitor) -> tuple[int, int, int]:
        # Unlike NOT, this also takes the rows of which it is unknown.
        settled = ALWAYS if newer == NEVER else f"CASE WHEN {newer} THEN 1 ELSE 0 END = 0"
        rows = total = 0
        for sent in self._source.read(columns, {}, lambda what: self._source.select(what, among, settled), monitor):
            identities = self._identities(sent, columns)
            rows, total = rows + len(identities), total + int((identities >> 31).sum())
        return rows, total, self._source.count(monitor, [among, newer])

    def _ask(self, select: str, monitor: Monitor) -> list[int]:
        """The positions of a SELECT whose one column is v."""
        statement = self._source.whole(f"SELECT {self._field.arrival.select.format('v')} AS c0 FROM ({select}) asked")
        blocks = self._session.blocks(statement, [self._field], monitor)
        return [position for [sent] in blocks for position in self._positions(sent).drop_null().to_pylist()]

    def nth_newest(self, n: int, monitor: Monitor, *conditions: str) -> int | None:
        rows = self._source.relation(f"NOT {self.unset}", *conditions)
        newest = self._session.first_rows(n, f"{self._value} AS v", rows, f"{self._value} DESC")
        found = self._ask(f"SELECT MIN(v) AS v FROM ({newest}) newest HAVING COUNT(*) = {n:d}", monitor)
        return found[0] if found else None

    def every(self, rows: int, monitor: Monitor) -> list[str]:
        """As literals in rising order, the value that follows each so many rows."""
        place = f"ROW_NUMBER() OVER (ORDER BY {self._value}) - 1"
        numbered = f"SELECT {self._value} AS v, {place} AS n FROM {self._source.relation()}"
        cuts = f"SELECT v FROM ({numbered}) numbered WHERE n > 0 AND n = FLOOR(n / {rows:d}) * {rows:d}"
        return list(map(self._literal, sorted(set(self._ask(cuts, monitor)))))

    def latest_by_now(self, monitor: Monitor) -> int:
        """A column without a zone may follow any of several clocks. The slowest is the one that hides no rows."""
        utc = datetime.now(UTC)
        clocks = [utc] if self._is_instant else [utc, utc.astimezone(self._session.zone), *self._session.clock()]
        now = min(position_at(clock.replace(tzinfo=None)) for clock in clocks)
        found = self.nth_newest(1, monitor, f"NOT {self.at_least(now)}")
        return now if found is None else found

    def position_of(self, text: str) -> int:
        try:
            if self.kind == "number":
                return int(text)
            moment = datetime.fromisoformat(text)
        except ValueError:
            raise not_a_value(text, f"“{self._field.name}”", self.kind) from None
        if self._is_instant:
            offset = moment.replace(tzinfo=moment.tzinfo or self._session.zone).utcoffset() or timedelta()
            return position_at(moment.replace(tzinfo=None)) - offset // timedelta(microseconds=1)
        if moment.tzinfo:
            raise Problem(f"The Watermark “{text}” names a zone, and “{self._field.name}” has none. Leave it out.")
        return position_at(moment)

    def text_of(self, position: int) -> str:
        if not self._is_instant:
            return spelled(position, self.kind)
        moment = wall_clock(position)
        is_near_an_end = not EARLIEST + DAY < position < LATEST - DAY
        return str(moment.replace(tzinfo=UTC).astimezone(UTC if is_near_an_end else self._session.zone))
