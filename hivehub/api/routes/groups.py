from typing import TypedDict

from django.contrib.auth.models import Group
from ninja import Query
from pydantic import Field

from accounts import people
from accounts.models import Role
from hivehub.api.bodies import Body
from hivehub.api.callers import Caller
from hivehub.api.errors import Missing
from hivehub.api.paging import Page, Paging
from hivehub.api.routing import route


class GroupFacts(TypedDict):
    id: int
    name: str
    members: list[str]


class NewGroup(Body):
    name: str = Field(max_length=200)


def _facts(group: Group) -> GroupFacts:
    return {"id": group.id, "name": group.name, "members": [user.username for user in group.user_set.all()]}


@route("GET", "/groups", Role.ADMIN)
def list_groups(caller: Caller, paging: Query[Paging]) -> Page[GroupFacts]:
    """List the groups."""
    return paging.page(Group.objects.prefetch_related("user_set"), "name", _facts)


@route("POST", "/groups", Role.ADMIN)
def add_group(caller: Caller, body: NewGroup) -> GroupFacts:
    """Add a group."""
    return _facts(people.add_group(body.name, caller.actor))


@route("DELETE", "/groups/{id}", Role.ADMIN)
def delete_group(caller: Caller, id: int) -> None:
    """Delete a group.
    A Connection that is limited to it stays limited."""
    if not (group := Group.objects.filter(id=id).first()):
        raise Missing(f"There is no group {id}. `hivehub groups list` shows them.")
    people.delete_group(group, caller.actor)
