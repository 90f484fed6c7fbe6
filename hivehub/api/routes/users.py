from typing import Literal, TypedDict

from django.conf import settings
from django.core.exceptions import ValidationError
from ninja import Query
from pydantic import Field

from accounts import people, resets
from accounts.models import Origin, Role, User
from hivehub.api.bodies import Body
from hivehub.api.callers import Caller
from hivehub.api.errors import Missing
from hivehub.api.paging import Page, Paging
from hivehub.api.routing import route

RoleName = Literal["viewer", "operator", "editor", "admin"]
SignIn = Literal["password", "ldap", "oidc"]


class UserFacts(people.Facts):
    name: str
    signed_in_at: str | None


class NewUser(Body):
    name: str = Field(max_length=200)
    role: RoleName = "viewer"
    password: str | None = Field(None, max_length=1024, description="Without one, make a password link.")
    email: str = Field("", max_length=254)
    groups: list[str] = []
    sign_in: SignIn = "password"


class UserChange(Body):
    role: RoleName | None = None
    email: str | None = Field(None, max_length=254)
    groups: list[str] | None = None
    sign_in: SignIn | None = None
    active: bool | None = None


class NewPassword(Body):
    password: str = Field(max_length=1024)


class PasswordLink(TypedDict):
    link: str


def find_user(name: str) -> User:
    try:
        return people.named(name)
    except ValidationError as error:
        raise Missing(error.messages[0]) from None


def _facts(user: User) -> UserFacts:
    signed_in_at = user.last_login.isoformat() if user.last_login else None
    return {"name": user.username, **people.facts(user), "signed_in_at": signed_in_at}


@route("GET", "/users", Role.ADMIN)
def list_users(caller: Caller, paging: Query[Paging]) -> Page[UserFacts]:
    """List the users."""
    return paging.page(User.objects.prefetch_related("groups"), "username", _facts)


@route("POST", "/users", Role.ADMIN)
def add_user(caller: Caller, body: NewUser) -> UserFacts:
    """Add a user."""
    given = body.model_dump(include={"password", "email", "groups"})
    return _facts(people.add(body.name, Role[body.role.upper()], caller.actor, origin=Origin(body.sign_in), **given))


@route("PUT", "/users/{name}", Role.ADMIN)
def change_user(caller: Caller, name: str, body: UserChange) -> UserFacts:
    """Change or deactivate a user.
    What is left out stays as it is."""
    changed = people.change(
        find_user(name),
        caller.actor,
        role=Role[body.role.upper()] if body.role else None,
        email=body.email,
        groups=body.groups,
        is_active=body.active,
        origin=Origin(body.sign_in) if body.sign_in else None,
    )
    return _facts(changed)


@route("PUT", "/users/{name}/password", Role.ADMIN)
def set_password(caller: Caller, name: str, body: NewPassword) -> None:
    """Set a user's password."""
    people.set_password(find_user(name), body.password, caller.actor)


@route("POST", "/users/{name}/link", Role.ADMIN)
def make_password_link(caller: Caller, name: str) -> PasswordLink:
    """Make a link with which a user chooses a password.
    It is only a path where HIVEHUB_URL is not set."""
    return {"link": settings.PUBLIC_URL + resets.link(find_user(name), caller.actor)}
