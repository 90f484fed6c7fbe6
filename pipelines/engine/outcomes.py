"""The ways in which an Attempt can end."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Succeeded:
    packed_result: str = ""


@dataclass(frozen=True)
class Skipped:
    why: str


@dataclass(frozen=True)
class Expanded:
    """The Step's items were worked out."""

    packed_items: dict[str, str]


@dataclass(frozen=True)
class Paused:
    """The same Attempt goes on later, on any worker."""

    waiting_for: str
    until: datetime


@dataclass(frozen=True)
class HandedBack:
    """Its worker is stopping. A new Attempt starts at once, and no retry is spent."""

    why: str


@dataclass(frozen=True)
class Failed:
    error: str
    # The worker or the link to the server was lost, so it is not known how far the work got.
    was_interrupted: bool = False
    dead_connection: str = ""


@dataclass(frozen=True)
class Stopped:
    pass


Outcome = Succeeded | Skipped | Expanded | Paused | HandedBack | Failed | Stopped
