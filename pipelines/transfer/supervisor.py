"""Whom a transfer reports to, and who keeps its record."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.session import Session
from connections.connectors.monitor import Monitor
from connections.connectors.partitions import Partition
from pipelines.transfer.intent import Intent, Receipt, Switch
from pipelines.transfer.request import Origin

if TYPE_CHECKING:
    from pipelines.transfer.window import Mark


@dataclass
class Counts:
    expected: int | None = None
    read: int | None = None
    written: int | None = None
    verified: int | None = None


class Reporter(Monitor):
    def phase(self, name: str) -> None:
        pass

    def count(self, counts: Counts) -> None:
        pass

    def check_now(self) -> None:
        """As `check`, but by the record itself rather than its last look."""

    def notice(self, text: str) -> None:
        """Something that a person should see without reading the log."""


class Supervisor(Reporter):
    def find_target(self, identity: str) -> None:
        raise NotImplementedError

    def lock(self) -> Intent | None:
        """Take the target for this transfer alone. Returns the publish that its last Attempt left unfinished."""
        raise NotImplementedError

    def receipt(self) -> Receipt | None:
        """What an earlier Attempt at this same work published."""
        raise NotImplementedError

    def recall(self, origin: Origin) -> Mark | None:
        """Raises where a person must first say how to go on."""
        raise NotImplementedError

    def doubt(self, origin: Origin, reason: str) -> None:
        """Raises, and leaves the Watermark for a person to decide."""
        raise NotImplementedError

    def remember(self, marks: dict[str, Mark]) -> None:
        """For a Run that publishes nothing."""
        raise NotImplementedError

    def will_write(self, folders: list[tuple[Partition, str]]) -> None:
        raise NotImplementedError

    def removed(self, folders: list[str]) -> None:
        raise NotImplementedError

    def will_create(self, spare: TableName) -> None:
        raise NotImplementedError

    def will_drop(self, session: Session, partitions: list[Partition]) -> None:
        raise NotImplementedError

    def will_publish(self, intent: Intent, marks: dict[str, Mark] | None = None) -> None:
        """Must store the intent, or raise if the work was cancelled or handed to another worker."""
        raise NotImplementedError

    def published(self, intent: Intent, is_marked: bool) -> None:
        raise NotImplementedError

    def did_not_publish(self) -> None:
        raise NotImplementedError

    def last_switches(self) -> list[Switch]:
        """Those of the replace that is to be undone. Raises if it no longer can be."""
        raise NotImplementedError
