"""What a server says about its databases and tables, in one shape for every kind of server."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

SAMPLE_ROWS = 50
LISTED_PARTITIONS = 1000


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    comment: str = ""


@dataclass(frozen=True)
class TableEntry:
    name: str
    is_view: bool = False
    estimated_rows: int | None = None


@dataclass
class Table:
    database: str
    name: str
    columns: list[Column]
    is_view: bool = False
    format: str = ""
    location: str = ""
    comment: str = ""
    estimated_rows: int | None = None
    key: list[str] = field(default_factory=list)
    partition_columns: list[Column] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)
    # The columns that the server itself sets at each update, and those that it computes.
    update_stamps: list[str] = field(default_factory=list)
    generated: list[str] = field(default_factory=list)

    @property
    def full_name(self) -> str:
        return f"{self.database}.{self.name}"


@dataclass
class Result:
    """Rows arrive as they are iterated, so they must be used while the session is open."""

    columns: list[Column]
    rows: Iterable[Sequence[Any]]
    is_cut: bool = False


class Catalog(Protocol):
    def databases(self) -> list[str]: ...

    def tables(self, database: str) -> list[TableEntry]: ...

    def describe(self, database: str, table: str) -> Table: ...

    def partitions(self, table: Table) -> list[str]: ...

    def sample(self, database: str, table: str) -> Result: ...
