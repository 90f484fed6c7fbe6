"""Users and groups for one test each."""

from django.test import Client

from accounts import people
from accounts.models import Role
from connections import upkeep
from connections.models import Connection
from tests.support.hub import unique

ACTOR = "the tests"
PASSWORD = "correct horse battery"


def person(role=Role.EDITOR, *groups, **more):
    return people.add(unique("u"), role, ACTOR, groups=groups, **more)


def group():
    return people.add_group(unique("g"), ACTOR).name


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def limited(name, *groups):
    upkeep.limit(Connection.objects.named(name), groups, ACTOR)
    return name


def sign_in(name, password=PASSWORD, address=None, client=None):
    """From an address of its own, unless one is given, so that no test uses up another's attempts."""
    return (client or Client()).post(
        "/sign-in/", {"username": name, "password": password}, REMOTE_ADDR=address or unique("address")
    )
