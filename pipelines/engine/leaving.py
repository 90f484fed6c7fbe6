"""A worker that was asked to stop takes no more Steps, and after a while hands back those that it has."""

import math
import mmap
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from connections.connectors.errors import Cancelled


class Leaving(Cancelled):
    """Raised inside a Step that its worker will wait for no longer."""


class _Notice:
    """In memory that the processes forked after this share."""

    def __init__(self) -> None:
        self.given_at = memoryview(mmap.mmap(-1, 8)).cast("d")
        self.given_at[0] = math.inf


_notice = _Notice()


def prepare() -> None:
    """Before a worker forks its slots."""
    global _notice
    _notice = _Notice()


def begin() -> None:
    _notice.given_at[0] = min(_notice.given_at[0], time.monotonic())


def has_begun() -> bool:
    return _notice.given_at[0] < math.inf


def check(can_hand_back: bool) -> None:
    patience = min(settings.HAND_BACK_SECONDS, settings.STOP_SECONDS) if can_hand_back else settings.STOP_SECONDS
    if time.monotonic() - _notice.given_at[0] >= patience:
        raise Leaving


@contextmanager
def passing_on_sigterm() -> Iterator[None]:
    """For a slot with a Step in hand. systemd signals every process of a service, and the slot would die at once."""
    usual = signal.signal(signal.SIGTERM, lambda *details: os.kill(os.getppid(), signal.SIGTERM))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)
