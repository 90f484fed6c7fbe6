"""Keeps live pages cheap: however many people watch, they get a small share of a core between them."""

import hashlib
import threading
import time
from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.core.cache.backends.locmem import LocMemCache
from django.http import HttpRequest, HttpResponse

# Of a core, for each web process.
SHARE = 0.08
# The seconds that a request costs outside its view.
OVERHEAD = 0.003
# In seconds. Up to the credit, nobody is held back.
LONGEST_PAUSE, CREDIT = 10, 0.5

_recent = LocMemCache("polling", {"OPTIONS": {"MAX_ENTRIES": 1000}})
_lock = threading.Lock()
_booked_until = 0.0


def _book(cpu_seconds: float) -> float:
    """Returns the seconds until all that is booked has been paid for."""
    global _booked_until
    with _lock:
        now = time.monotonic()
        _booked_until = min(max(_booked_until, now) + cpu_seconds / SHARE, now + CREDIT + LONGEST_PAUSE)
        return max(_booked_until - now - CREDIT, 0)


def paced(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Tells a page that refreshes itself how many milliseconds to wait."""

    @wraps(view)
    def timed(request: HttpRequest, *arguments: Any, **named: Any) -> HttpResponse:
        started = time.thread_time()
        response = view(request, *arguments, **named)
        if "HX-Request" in request.headers:
            response["Poll-After"] = round(_book(time.thread_time() - started + OVERHEAD) * 1000)
        return response

    return timed


def shared[T](key: tuple[object, ...], make: Callable[[], T], seconds: float | None = None) -> T:
    """What others asked for a moment ago. Without `seconds`, it is kept for half as long as pages now wait."""
    digest = hashlib.sha256(repr(key).encode()).hexdigest()
    return cast(T, _recent.get_or_set(digest, make, _book(0) / 2 if seconds is None else seconds))
