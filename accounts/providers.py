"""Turns someone whom LDAP or an OIDC provider has vouched for into a user."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.db import transaction

from accounts import people
from accounts.models import Origin, Role, User

EVERYONE = "*"


@dataclass(frozen=True)
class Identity:
    origin: Origin
    name: str
    email: str
    groups: Collection[str]
    subject: str = ""


def in_use() -> list[Origin]:
    addresses = {Origin.LDAP: settings.LDAP_URL, Origin.OIDC: settings.OIDC_ISSUER}
    return [origin for origin, address in addresses.items() if address]


def decide_roles() -> bool:
    """Otherwise admins add each user, with a role and groups."""
    return any(settings.ROLE_GROUPS.values())


@transaction.atomic
def admit(identity: Identity) -> User:
    user, actor = _known_as(identity), f"sign-in by {identity.origin.name}"
    theirs = {name.strip().lower() for name in identity.groups}
    role = _role_of(theirs) if decide_roles() else user and Role(user.role)
    if not role or (user and not user.is_active):
        raise ValidationError(f"“{identity.name}” has no access to HiveHub. Ask an admin for it.")
    user = user or people.add(identity.name, role, actor, origin=identity.origin)
    User.objects.filter(id=user.id).update(subject=identity.subject)
    # The last admin stays one, and an odd address keeps nobody out.
    with suppress(ValidationError):
        people.change(user, actor, role=role)
    with suppress(ValidationError):
        people.change(user, actor, email=identity.email or None)
    groups = [name for name in Group.objects.values_list("name", flat=True) if name.lower() in theirs]
    return people.change(user, actor, groups=groups if decide_roles() else None)


def _role_of(groups: set[str]) -> Role | None:
    wanted = {
        Role[role.upper()]: {name.strip().lower() for name in names} for role, names in settings.ROLE_GROUPS.items()
    }
    return max((role for role, names in wanted.items() if names & {*groups, EVERYONE}), default=None)


def _known_as(identity: Identity) -> User | None:
    """Having the same name is not enough to become a user whom someone else vouches for."""
    if identity.subject and (user := User.objects.filter(origin=identity.origin, subject=identity.subject).first()):
        return user
    namesake = User.objects.filter(username__iexact=User.normalize_username(identity.name)).first()
    if namesake and (namesake.origin != identity.origin or namesake.subject):
        raise ValidationError(f"The name “{identity.name}” belongs to another user of HiveHub. Ask an admin.")
    return namesake
