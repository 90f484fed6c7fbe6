from typing import TypedDict

from ninja import Query

from accounts.models import Role
from hivehub.api.bodies import Body
from hivehub.api.callers import Caller
from hivehub.api.errors import Missing
from hivehub.api.paging import Page, Paging
from hivehub.api.routing import route
from pipelines import shared
from pipelines.models import Pool


class PoolFacts(TypedDict):
    name: str
    slots: int


class PoolSize(Body):
    slots: int


@route("GET", "/pools", Role.EDITOR)
def list_pools(caller: Caller, paging: Query[Paging]) -> Page[PoolFacts]:
    """List the pools."""
    return paging.page(Pool.objects.all(), "name", lambda pool: PoolFacts(name=pool.name, slots=pool.slots))


@route("PUT", "/pools/{name}", Role.ADMIN)
def set_pool(caller: Caller, name: str, body: PoolSize) -> PoolFacts:
    """Create a pool, or change its number of slots."""
    shared.set_pool(name, body.slots, caller.actor)
    return {"name": name, "slots": body.slots}


@route("DELETE", "/pools/{name}", Role.ADMIN)
def delete_pool(caller: Caller, name: str) -> None:
    """Delete a pool that no Pipeline uses."""
    if not (pool := Pool.objects.filter(name=name).first()):
        raise Missing(f"There is no pool “{name}”. `hivehub pools list` shows them.")
    shared.delete(pool, caller.actor)
