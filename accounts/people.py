"""Adding and changing users and groups, for every door alike. What cannot be done raises ValidationError."""

import re
from collections.abc import Collection
from typing import TypedDict

from django.contrib.auth.models import Group
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from accounts import attempts
from accounts.models import Origin, Role, User, audit, compared

LONGEST_GROUP = 150


class Facts(TypedDict):
    role: str
    email: str
    groups: list[str]
    sign_in: str
    active: bool


def named(name: str) -> User:
    if user := User.objects.filter(username__iexact=name.strip()).first():
        return user
    raise ValidationError(f"There is no user “{name}”. Add one with `hivehub users add`.")


def facts(user: User) -> Facts:
    return {
        "role": Role(user.role).label.lower(),
        "email": user.email,
        "groups": sorted(group.name for group in user.groups.all()),
        "sign_in": str(user.origin),
        "active": user.is_active,
    }


def check_name(name: str) -> None:
    if not re.fullmatch(r"[\w.@+-]{1,150}", name):
        raise ValidationError("A user's name has up to 150 letters, digits and @ . + - _ and no spaces.")
    if User.objects.filter(username__iexact=name).exists():
        raise ValidationError(f"There is already a user “{name}”. Choose another name.")


@transaction.atomic
def add(
    name: str,
    role: Role,
    actor: str,
    *,
    password: str | None = None,
    email: str = "",
    groups: Collection[str] = (),
    origin: Origin = Origin.PASSWORD,
) -> User:
    """Without a password, the user chooses one by a link."""
    check_name(name := User.normalize_username(name.strip()))
    user = User(username=name, role=role, email=_checked_email(email), origin=origin)
    if password is not None:
        check_has_own_password(user)
        validate_password(password, user)
    user.set_password(password)
    user.save()
    user.groups.set(map(group_named, groups))
    audit(actor, "added a user", user, compared({}, facts(user)))
    return user


@transaction.atomic
def change(
    user: User,
    actor: str,
    *,
    role: Role | None = None,
    email: str | None = None,
    groups: Collection[str] | None = None,
    is_active: bool | None = None,
    origin: Origin | None = None,
) -> User:
    """None leaves a thing as it is."""
    # Locked, so that two admins cannot each remove the other.
    admins = list(User.objects.select_for_update().filter(role=Role.ADMIN, is_active=True).order_by("id"))
    user = User.objects.get(id=user.id)
    before = facts(user)
    user.role = role or user.role
    user.email = user.email if email is None else _checked_email(email)
    user.is_active = user.is_active if is_active is None else is_active
    is_moving = origin not in (None, user.origin)
    if admins == [user] and (is_moving or not user.is_admin):
        raise ValidationError(f"“{user}” is the last admin. Make someone else an admin first.")
    if origin and is_moving:
        user.origin, user.subject = origin, ""
        user.set_unusable_password()
    user.save(update_fields=["role", "email", "is_active", "origin", "subject", *(["password"] * is_moving)])
    if groups is not None:
        user.groups.set(map(group_named, groups))
    if (after := facts(user)) != before:
        audit(actor, "changed a user", user, compared(before, after))
    return user


def check_has_own_password(user: User) -> None:
    if user.origin != Origin.PASSWORD:
        raise ValidationError(f"“{user}” signs in by {user.get_origin_display()}. Change the password there.")


@transaction.atomic
def set_password(user: User, password: str, actor: str) -> None:
    """Signs the user out everywhere."""
    check_has_own_password(user)
    validate_password(password, user)
    user.set_password(password)
    user.save(update_fields=["password"])
    attempts.forgive(user.username)
    audit(actor, "set a password", user, {"password": ("", "changed")})


def _checked_email(address: str) -> str:
    if address := address.strip():
        validate_email(address)
    return address


def group_named(name: str) -> Group:
    if group := Group.objects.filter(name__iexact=name.strip()).first():
        return group
    raise ValidationError(f"There is no group “{name}”. Add it under People, or with `hivehub groups add`.")


@transaction.atomic
def add_group(name: str, actor: str) -> Group:
    if not 0 < len(name := " ".join(name.split())) <= LONGEST_GROUP or not name.isprintable():
        raise ValidationError(f"Give the group a name of up to {LONGEST_GROUP} characters.")
    if Group.objects.filter(name__iexact=name).exists():
        raise ValidationError(f"There is already a group “{name}”. Choose another name.")
    audit(actor, "added a group", name)
    return Group.objects.create(name=name)


@transaction.atomic
def delete_group(group: Group, actor: str) -> None:
    """A Connection that was limited to it stays limited, so this opens nothing."""
    audit(actor, "deleted a group", group, {"members": ([user.username for user in group.user_set.all()], [])})
    group.delete()
