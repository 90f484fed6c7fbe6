"""Who may use and change a Connection. The command line and HiveHub itself may do anything."""

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any

from accounts import access
from accounts.models import Role, User, user_behind
from connections import acting
from connections.connectors.base import Connector
from connections.connectors.errors import Problem

if TYPE_CHECKING:
    from connections.models import Connection

# Whoever may send HQL through these has the worker's files and programs.
_RUN_ON_THE_WORKER = ("hive_cli",)


class Refused(Problem):
    """It could be done, but not by this person."""


def refusal[**P](check: Callable[P, None], *arguments: P.args, **options: P.kwargs) -> str:
    """What the check says, or nothing if it passes."""
    try:
        check(*arguments, **options)
    except Refused as refused:
        return refused.message
    return ""


def require(user: User | None, role: Role) -> None:
    if user and not user.has_role(role):
        raise Refused(access.refusal(user.role, role))


def check_groups(user: User | None, connection: Connection) -> None:
    # By role and not by `is_admin`, so that Pipelines go on running when their author is deactivated.
    if user and connection.groups and user.role != Role.ADMIN and set(connection.groups).isdisjoint(user.group_names):
        groups = " or ".join(f"“{group}”" for group in connection.groups)
        raise Refused(
            f"Connection “{connection}” is limited to the group {groups}, and {user} is not in it. Ask an admin."
        )


def check_use(user: User | None, connection: Connection, person: str | None) -> None:
    """May this user choose what is sent through it, acting for that person?"""
    if not user or user.role == Role.ADMIN:
        return
    check_groups(user, connection)
    if connection.kind in _RUN_ON_THE_WORKER:
        raise Refused(
            f"Connection “{connection}” runs a program on the worker, so only admins may use it, and {user} is none. "
            "Use a HiveServer2 Connection."
        )
    if connection.settings.get("as_owner") and person != user.username:
        raise Refused(
            f"Connection “{connection}” acts in Hive as the Pipeline's owner, and only an admin may name someone "
            f"else. Make “owner” {user}."
        )


def usable_names(user: User, connections: list[Connection]) -> set[str]:
    """Of all Connections, those that the user may use along with all that they link to."""
    barred = {one.name for one in connections if refusal(check_use, user, one, user.username)}
    while more := {one.name for one in connections if barred.intersection(one.linked_names)} - barred:
        barred |= more
    return {one.name for one in connections} - barred


def check_acting(connection: Connection) -> None:
    """Every use of a saved Connection passes here. An open one costs no query."""
    if acting.author.get() and (
        connection.groups or connection.kind in _RUN_ON_THE_WORKER or connection.settings.get("as_owner")
    ):
        check_use(user_behind(acting.author.get()), connection, acting.person.get())
    for starter in acting.starters.get() if connection.groups else ():
        check_groups(user_behind(starter), connection)


def why_for_admins(kind: type[Connector], settings: Mapping[str, Any]) -> str:
    """What such a Connection takes from the worker or from other people, if anything."""
    if kind.is_for_admins:
        return f"is {kind.label}"
    if settings.get("socket"):
        return "uses a socket on the worker"
    if settings.get("auth") == "role":
        return "uses the worker's own role"
    if settings.get("proxy_user") or settings.get("as_owner"):
        return "acts as another user"
    lacks_login = settings.get("auth") == "kerberos" and not settings.get("kerberos")
    if lacks_login or (kind.kind == "kerberos" and not settings.get("keytab")):
        return "uses the worker's own Kerberos ticket"
    return ""


def check_settings(user: User | None, kind: type[Connector], settings: Mapping[str, Any]) -> None:
    """May this user test or save these?"""
    require(user, Role.EDITOR)
    if user and not user.is_admin and (reason := why_for_admins(kind, settings)):
        raise Refused(f"Only an admin may set up a Connection that {reason}. Ask one.")


def check_change(user: User | None, connection: Connection) -> None:
    """May this user change or delete a saved Connection, or send its secrets with other settings?"""
    if not user or user.is_admin:
        return
    check_groups(user, connection)
    kind = connection.connector_class
    secrets = dict.fromkeys(kind.secret_settings(), connection.sealed_secrets or connection.secret_sources)
    check_settings(user, kind, connection.settings | secrets)
    # Their rows and tickets go through this one.
    for other in connection.linking():
        check_groups(user, other)


def check_limit(user: User | None, connection: Connection, groups: Collection[str]) -> None:
    """An editor may keep a new Connection to their own groups. Any other change of limits is for admins."""
    if not user or user.is_admin or set(groups) == set(connection.groups):
        return
    if connection.pk or not set(groups) <= set(user.group_names):
        raise Refused("Only an admin may change which groups a Connection is limited to. Ask one.")


def check_sources(user: User | None, connection: Connection, sources: Mapping[str, str]) -> None:
    if user and not user.is_admin and not sources.items() <= connection.secret_sources.items():
        raise Refused("Only an admin may point a secret at a file or an environment variable. Ask one.")
