from typing import TypedDict

from accounts.models import Role
from hivehub.api.callers import Caller
from hivehub.api.routing import route
from pipelines.engine import health


class Health(TypedDict):
    complaints: list[str]


@route("GET", "/health", Role.VIEWER)
def get_health(caller: Caller) -> Health:
    """See what would keep a Run from starting now."""
    return {"complaints": health.complaints()}
