"""What a transfer needs from a source: typed columns, then Arrow batches."""

from collections import Counter
from collections.abc import Collection, Generator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Protocol

import pyarrow as pa

from connections.connectors.errors import Problem
from connections.connectors.monitor import Monitor

Stream = Generator[pa.RecordBatch, None, None]


@dataclass(frozen=True)
class Selection:
    """Which rows and columns to read: a table with an optional filter, or a query."""

    table: str | None = None
    query: str | None = None
    columns: list[str] | None = None
    where: str | None = None
    cast: Mapping[str, str] = field(default_factory=dict)
    readers: int | None = None


@dataclass(frozen=True)
class SourceColumn:
    name: str
    source_type: str
    type: pa.DataType
    longest_text: int | None = None
    # What a person should know about how this column arrives.
    remark: str = ""


class Source(Protocol):
    columns: list[SourceColumn]
    # Every column that could be chosen, with its source type.
    available: dict[str, str]
    estimated_rows: int | None

    @property
    def zero_dates(self) -> Counter[str]:
        """By column, how many of the values read so far meant "no date" and became NULL."""

    def read_as_text(self, name: str) -> None:
        """Have a column arrive as the source itself would print it."""

    def streams(self, monitor: Monitor) -> AbstractContextManager[list[Stream]]:
        """Streams that together yield every row once, as of one moment. Each may run in its own thread."""

    def head(self, rows: int) -> pa.Table:
        """The first rows, for showing to a person."""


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
