"""What a transfer is asked to do, and whom it reports to."""

from dataclasses import dataclass, field

from connections.connectors.base import Readable
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.server import HiveServer2
from connections.connectors.monitor import Monitor
from connections.connectors.source import Selection


@dataclass(frozen=True)
class Request:
    source: Readable
    selection: Selection
    hive: HiveServer2
    table: TableName
    installation: str
    partition: dict[str, str] = field(default_factory=dict)
    format: str | None = None
    rename: dict[str, str] = field(default_factory=dict)
    allow_empty: bool = False


def identity(database_location: str | None, name: TableName) -> str:
    """The same for every Connection that reaches the table, whatever host name it uses."""
    return f"{database_location} {name}"


@dataclass
class Counts:
    expected: int | None = None
    read: int | None = None
    written: int | None = None
    verified: int | None = None


@dataclass
class Intent:
    """A publish that is about to begin, with all that is needed to finish it after a crash."""

    ticket: str
    # Each with its settings. Running them again from the first gives the same table.
    statements: list[tuple[str, dict[str, str]]]
    rows: int
    # Holds the new rows. None where they live only as long as the session.
    folder: str | None
    # Whether the table moves to that folder, rather than copying from it.
    moves: bool
    replaced_folder: str | None
    is_atomic: bool


class Supervisor(Monitor):
    """Keeps the record of a transfer. This one keeps none."""

    def phase(self, name: str) -> None:
        pass

    def count(self, counts: Counts) -> None:
        pass

    def notice(self, text: str) -> None:
        """Something that a person should see without reading the log."""

    def lock(self, target: str) -> Intent | None:
        """Take the target for this transfer alone. Returns the publish that its last Attempt left unfinished."""
        return None

    def will_write(self, folder: str) -> None:
        pass

    def will_publish(self, intent: Intent) -> None:
        """Must store the intent, or raise if the work was cancelled or handed to another worker."""

    def published(self, intent: Intent) -> None:
        pass

    def did_not_publish(self) -> None:
        pass
