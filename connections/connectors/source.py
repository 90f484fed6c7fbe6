"""What a transfer needs from a source: typed columns, then Arrow batches."""

import os
from collections import Counter, deque
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, Literal, Protocol, runtime_checkable

import pyarrow as pa

from connections.connectors.errors import Problem
from connections.connectors.monitor import Monitor

Stream = Generator[pa.RecordBatch]
BadRow = Callable[[str, dict[str, Any]], None]
# Columns that a source computes beside the chosen ones start with this, as no name in Hive does.
EXTRA = "#"
# The fingerprint of NULL, which no value has.
NULL_FINGERPRINT = 1 << 32
# Conditions that every SQL takes.
ALWAYS, NEVER = "1 = 1", "1 = 0"
# How a source computes a whole number for each row: SQL, or whatever else it understands.
type Extra = Any
SMALL_TABLE_ROWS, MOST_READERS_BY_DEFAULT, MOST_CHUNKS = 50_000, 4, 5000
NOT_FOR_CHUNKS = "Chunks need a table whose primary key starts with an integer or a date. Remove “chunk_rows”."


@dataclass(frozen=True)
class Selection:
    """Which rows and columns to read: a table with an optional filter, or a query."""

    table: str | None = None
    query: str | None = None
    columns: list[str] | None = None
    where: str | None = None
    cast: Mapping[str, str] = field(default_factory=dict)
    readers: int | None = None
    leave_out: Collection[str] = ()
    mask: Mapping[str, str] = field(default_factory=dict)
    # Further columns, each with one text for every row.
    constants: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    """A part of a Selection. The conditions and expressions are the source's own, from its methods."""

    conditions: Sequence[str] = ()
    # By name, whole numbers that follow the chosen columns.
    extras: Mapping[str, Extra] = field(default_factory=dict)
    expected_rows: int | None = None
    # Takes the rows that cannot be read, which otherwise fail the reading.
    on_bad_row: BadRow | None = None


EVERYTHING = Reading()


@dataclass(frozen=True)
class SourceColumn:
    name: str
    source_type: str
    type: pa.DataType
    longest_text: int | None = None
    # What a person should know about how this column arrives.
    remark: str = ""
    comment: str = ""
    # For a FLOAT or DOUBLE that arrives as text: which of the two it was.
    was_float: str = ""


class Gauge(Protocol):
    """A Watermark's column. A row's place along it is a whole number, its position: microseconds for a time."""

    kind: Literal["number", "date", "time"]
    position: Extra
    # True of the rows that have no position.
    unset: str

    def at_least(self, position: int | None) -> str: ...

    def identity(self, columns: Sequence[str], floor: int | None) -> Extra:
        """63 bits that tell rows apart by those columns. Rows below the floor need none."""

    def shape(self, columns: Sequence[str]) -> list[str]:
        """While this stays the same, so does the identity of a row."""

    def tally(self, columns: Sequence[str], among: str, newer: str, monitor: Monitor) -> tuple[int, int, int]:
        """Among those rows: the number that are not newer, the sum of their upper 32 bits, and the number that are."""

    def nth_newest(self, n: int, monitor: Monitor) -> int | None: ...

    def latest_by_now(self, monitor: Monitor) -> int:
        """The last position that is not in the future, or else the present."""

    def position_of(self, text: str) -> int: ...

    def text_of(self, position: int) -> str: ...


class Source(Protocol):
    columns: list[SourceColumn]
    # Every column that could be chosen, with its source type.
    available: dict[str, str]
    estimated_rows: int | None
    key: list[str]
    comment: str

    @property
    def zero_dates(self) -> Counter[str]:
        """By column, how many of the values read so far meant "no date" and became NULL."""

    def read_as_text(self, name: str) -> None:
        """Have a column arrive as the source itself would print it."""

    def check_freshness(self) -> None:
        """Raises where the rows would be stale."""

    def streams(self, monitor: Monitor, reading: Reading = ...) -> AbstractContextManager[list[Stream]]:
        """Streams that together yield every row once, as of one moment. Each may run in its own thread.

        What is asked afterwards is answered as of that same moment.
        """

    def stream_of(self, columns: Sequence[str], monitor: Monitor) -> Stream:
        """Those columns of every selected row."""

    def count(self, monitor: Monitor, conditions: Sequence[str] = ()) -> int: ...

    def fingerprint(self, name: str, arrives_as: pa.DataType) -> Extra:
        """The checksum that `hive.fingerprints` makes of the same value."""

    def gauge(self, expression: str) -> Gauge: ...

    def ranges(self, rows: int, monitor: Monitor) -> list[str]:
        """Conditions that cut the table into parts of about so many rows."""

    def head(self, rows: int) -> pa.Table:
        """The first rows, for showing to a person."""


@runtime_checkable
class Summing(Protocol):
    """A Source that has Hive's checksum functions, so that its rows need not travel to be compared."""

    def ask(self, what: Sequence[str], monitor: Monitor, conditions: Sequence[str] = (), tail: str = "") -> list[Any]:
        """The rows of a SELECT over the selected rows."""

    def as_text(self, name: str, arrives_as: pa.DataType) -> str:
        """An expression for the text that Hive's side of a comparison makes of the same value."""


def chosen_columns(selection: Selection, available: Collection[str]) -> list[str]:
    chosen = [find_column(name, available) for name in selection.columns or []]
    if len(set(chosen)) < len(chosen):
        raise Problem("“columns” lists a column twice. List each one once.")
    left_out = {find_column(name, available) for name in selection.leave_out}
    if not (kept := [name for name in chosen or available if name not in left_out]):
        raise Problem("“leave_out” leaves no column to copy. Keep at least one.")
    for name in selection.constants:
        if name.lower() in map(str.lower, kept):
            raise Problem(f"The source has a column “{name}” of its own. Choose another “shard_column”.")
    return kept


def wanted_readers(selection: Selection, rows: int) -> int:
    return selection.readers or (1 if rows < SMALL_TABLE_ROWS else min(os.cpu_count() or 1, MOST_READERS_BY_DEFAULT))


def check_query_columns(names: Sequence[str]) -> None:
    if not names:
        raise Problem("The source query returns no columns. It must be one SELECT, without INTO.")
    for name, count in Counter(map(str.lower, names)).items():
        if count > 1:
            raise Problem(f"The query returns two columns named “{name}”. Give each its own name with AS.")


def find_column(name: str, names: Collection[str]) -> str:
    """The source's own spelling of a column that a person named, in any letter case."""
    by_lower = {known.lower(): known for known in names}
    if name in names:
        return name
    if name.strip().lower() in by_lower:
        return by_lower[name.strip().lower()]
    nearest = get_close_matches(name.lower(), by_lower, n=1)
    remedy = f"Did you mean “{by_lower[nearest[0]]}”?" if nearest else "Remove it from the Step."
    raise Problem(f"The source has no column “{name}”. {remedy}")


def drain[T](waiting: deque[T]) -> Iterator[T]:
    """Lets several threads take work from one queue."""
    while True:
        try:
            taken = waiting.popleft()
        except IndexError:
            return
        yield taken
