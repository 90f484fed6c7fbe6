"""A publish that is about to begin, with all that is needed to finish it after a crash."""

from dataclasses import dataclass, field
from typing import Literal

from connections.connectors.partitions import Partition


@dataclass
class Statement:
    sql: str
    # All but "once" may be sent again. "prepares" changes no row of the table, and "optional" may be refused.
    role: Literal["prepares", "changes", "relocates", "once", "optional"] = "changes"
    settings: dict[str, str] = field(default_factory=dict)


@dataclass
class Place:
    # None where HiveHub did not make it.
    folder: str | None
    rows: int | None = None
    raw_bytes: int | None = None


@dataclass
class Switch:
    """HiveHub's own table, or one partition, goes from one folder to another. None stands for no partition."""

    partition: Partition
    old: Place | None
    new: Place | None


@dataclass
class Witness:
    """Tells whether an append that must not be repeated took effect."""

    # For an ACID table: a query that returns a row if it did.
    receipt: str = ""
    # For others: the files' number and size before it, and a query for the staged rows that the table lacks.
    partitions: list[Partition] = field(default_factory=list)
    footprint: tuple[int, int] = (0, 0)
    count_missing: str = ""


@dataclass
class Receipt:
    rows: int
    # Each with its reason, and the row as JSON.
    rejects: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Intent:
    ticket: str
    receipt: Receipt
    statements: list[Statement]
    file_moves: list[tuple[str, str]] = field(default_factory=list)
    switches: list[Switch] = field(default_factory=list)
    # Where HiveHub's own table is, if this creates it.
    new_root: str = ""
    witness: Witness | None = None
    # False where the staged rows live only as long as the session.
    is_durable: bool = True
    is_atomic: bool = True
    can_be_undone: bool = False
    is_undo: bool = False
    # A person chose to leave the table as it is.
    is_abandoned: bool = False
