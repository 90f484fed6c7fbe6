"""A Connection's Test, reported stage by stage."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class Stage:
    name: str
    status: str = "running"
    seconds: float = 0
    note: str = ""
    # Settings that the stage learned, and that are to be kept.
    pinned: dict[str, str] = field(default_factory=dict)


class Stages:
    def __init__(self, on_change: Callable[[list[Stage]], None] = lambda stages: None) -> None:
        self.done: list[Stage] = []
        self._on_change = on_change
        # Connecting there once more is not reported.
        self.has_reached = ""

    def begin(self, name: str) -> Stage:
        """Pass the current stage and start the next."""
        self.end("succeeded")
        self._started = time.monotonic()
        self.done.append(Stage(name))
        self._on_change(self.done)
        return self.done[-1]

    def end(self, status: str) -> None:
        if self.done and self.done[-1].status == "running":
            self.done[-1].status = status
            self.done[-1].seconds = time.monotonic() - self._started

    @property
    def pinned(self) -> dict[str, str]:
        return {name: value for stage in self.done for name, value in stage.pinned.items()}

    def skip(self, reason: str) -> None:
        """The current stage failed, but there is another way."""
        if self.done and self.done[-1].status == "running":
            self.done[-1].note = reason
            self.end("skipped")

    @contextmanager
    def recording(self) -> Iterator[Stages]:
        try:
            yield self
            self.end("succeeded")
        finally:
            self.end("failed")
            self._on_change(self.done)
