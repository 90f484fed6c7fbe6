"""Keeps what was slow to open, for the next use of the same Connection."""

import threading
from collections.abc import Callable

IDLE_SECONDS = 300
MOST_IDLE = 16


class Shelf[T]:
    """Each thing has one user at a time, and is closed after lying idle."""

    def __init__(self, close: Callable[[T], object]) -> None:
        self._close = close
        self._idle: list[tuple[str, T, threading.Timer]] = []
        self._lock = threading.Lock()

    def take(self, identity: str) -> T | None:
        with self._lock:
            for entry in reversed(self._idle):
                if entry[0] == identity:
                    self._idle.remove(entry)
                    entry[2].cancel()
                    return entry[1]
        return None

    def put(self, identity: str, thing: T) -> None:
        timer = threading.Timer(IDLE_SECONDS, lambda: self._expire(timer))
        timer.daemon = True
        with self._lock:
            self._idle.append((identity, thing, timer))
            surplus = self._idle[:-MOST_IDLE]
        timer.start()
        for *_, oldest in surplus:
            self._expire(oldest)

    def _expire(self, timer: threading.Timer) -> None:
        with self._lock:
            found = [entry for entry in self._idle if entry[2] is timer]
            self._idle = [entry for entry in self._idle if entry[2] is not timer]
        timer.cancel()
        for _, thing, _ in found:
            self._close(thing)


class Shared[T]:
    """For things that many threads may use at once."""

    def __init__(self) -> None:
        self._made: dict[str, T] = {}
        self._lock = threading.Lock()

    def get(self, identity: str, make: Callable[[], T]) -> T:
        with self._lock:
            self._made[identity] = thing = self._made.pop(identity) if identity in self._made else make()
            if len(self._made) > MOST_IDLE:
                del self._made[next(iter(self._made))]
            return thing

    def forget(self, identity: str) -> None:
        self._made.pop(identity, None)
