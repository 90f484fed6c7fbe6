"""Saving, testing and deleting Connections, for the browser and the command line alike."""

import base64
import os
import re
from collections.abc import Callable, Collection, Mapping
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import Group
from django.db import transaction
from django.utils import timezone

from accounts.models import AuditEvent, Role, audit, compared, user_behind
from connections import permissions
from connections.connectors.base import Connector
from connections.connectors.errors import Problem
from connections.connectors.masking import mask
from connections.connectors.registry import parse_uri
from connections.connectors.stages import Stage, Stages
from connections.models import Connection, build_connector
from connections.secret_sources import read_all
from connections.validation import NAME_PATTERN, NAME_RULE

TESTS_A_MINUTE = 30
_TESTED = "tested a Connection"


def from_uri(name: str, uri: str, files: Mapping[str, bytes] | None = None, **more: Any) -> tuple[Connector, list[str]]:
    """Also returns the URI's options that have no meaning here."""
    parsed = parse_uri(uri)
    for setting, content in (files or {}).items():
        is_binary = setting in parsed.connector.model_fields and parsed.connector.traits(setting).upload == "base64"
        more[setting] = base64.b64encode(content).decode() if is_binary else content.decode(errors="replace")
    return build_connector(parsed.connector, name, parsed.settings | more), parsed.unused_options


def pointed_secrets(uri: str, sources: Mapping[str, str], actor: str) -> dict[str, str]:
    """For `from_uri`: by setting, the secret that its file or variable holds."""
    permissions.check_sources(user_behind(actor), Connection(), sources)
    return read_all(parse_uri(uri).connector, sources)


def check_name(name: str, connection: Connection) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise Problem(f"That cannot be a Connection's name. {NAME_RULE}")
    if Connection.objects.filter(name__iexact=name).exclude(pk=connection.pk).exists():
        raise Problem(f"There is already a Connection “{name}”. Choose another name, or edit that one.")
    if connection.pk and name != connection.name and (users := connection.users()):
        raise Problem(f"“{connection}” cannot be renamed while these use it: {', '.join(users)}.")


def check_change(connection: Connection, actor: str) -> None:
    if variable := connection.environment_variable:
        raise permissions.Refused(f"“{connection}” comes from the environment variable {variable}. Change it there.")
    permissions.check_change(user_behind(actor), connection)


@transaction.atomic
def save(
    connection: Connection,
    connector: Connector,
    actor: str,
    groups: Collection[str] | None = None,
    secret_sources: Mapping[str, str] | None = None,
) -> Connection:
    """Without `groups`, its limits stay. The secrets in `secret_sources` were read from there, and are not stored."""
    user = user_behind(actor)
    if connection.pk:
        check_change(connection, actor)
    permissions.check_settings(user, type(connector), connector.model_dump())
    permissions.check_sources(user, connection, secret_sources or {})
    check_name(connector.name, connection)
    if connection.pk and connector.kind != connection.kind:
        raise Problem(f"“{connection}” is {connection.connector_class.label}, and keeps its kind. Add a new one.")
    before, secrets_before = (_facts(connection), connection.readable_secrets) if connection.pk else ({}, {})
    if groups is not None:
        connection.groups = _checked_groups(connection, groups, actor)
    connection.name, connection.tested_at, connection.test_error = connector.name, None, ""
    connection.secret_sources = dict(secret_sources or {})
    connection.store(connector)
    changes = compared(before, _facts(connection))
    for setting, (old, new) in compared(secrets_before, connection.secrets).items():
        changes[setting] = ("", "" if old == new else "changed" if new else "removed")
    audit(actor, "changed a Connection" if connection.pk else "added a Connection", connection, changes)
    connection.save()
    return connection


@transaction.atomic
def limit(connection: Connection, groups: Collection[str], actor: str) -> None:
    """With no groups, everyone whose role allows it may use the Connection."""
    permissions.require(user_behind(actor), Role.ADMIN)
    before, connection.groups = connection.groups, _checked_groups(connection, groups, actor)
    connection.save(update_fields=["groups"])
    audit(actor, "changed a Connection", connection, {"groups": (before, connection.groups)})


def _checked_groups(connection: Connection, given: Collection[str], actor: str) -> list[str]:
    known = {name.lower(): name for name in (*connection.groups, *Group.objects.values_list("name", flat=True))}
    if unknown := [name for name in given if name.strip().lower() not in known]:
        raise Problem(f"There is no group “{unknown[0]}”. An admin can add it under People.")
    groups = sorted({known[name.strip().lower()] for name in given})
    permissions.check_limit(user_behind(actor), connection, groups)
    return groups


def _facts(connection: Connection) -> dict[str, object]:
    sources = {f"{setting} from": source for setting, source in connection.secret_sources.items()}
    return {"name": connection.name, **connection.settings, **sources, "groups": connection.groups}


@transaction.atomic
def delete(connection: Connection, actor: str) -> None:
    if connection.environment_variable and not os.environ.get(connection.environment_variable):
        permissions.require(user_behind(actor), Role.ADMIN)
    else:
        check_change(connection, actor)
    if users := connection.users():
        raise Problem(f"“{connection}” cannot be deleted while these use it: {', '.join(users)}.")
    audit(actor, "deleted a Connection", connection, compared(_facts(connection), {}))
    connection.delete()


@transaction.atomic
def admit_test(connector: Connector, actor: str) -> None:
    """A Test reaches any address, so each is recorded and their rate is limited."""
    permissions.require(user_behind(actor), Role.EDITOR)
    recent = AuditEvent.objects.filter(actor=actor, action=_TESTED, at__gte=timezone.now() - timedelta(minutes=1))
    if recent.count() >= TESTS_A_MINUTE:
        raise Problem(f"You ran {TESTS_A_MINUTE} tests within a minute, which is the limit. Wait a little.")
    audit(actor, _TESTED, f"{connector.name} {connector.address}".strip())


def test(connector: Connector, on_change: Callable[[list[Stage]], None], saved: Connection | None) -> list[Stage]:
    error = ""
    stages = Stages(on_change)
    try:
        with stages.recording():
            connector.test(stages)
    except Problem as problem:
        error = mask(problem.message, connector.secrets())
        raise
    finally:
        if saved:
            unchanged = Connection.objects.filter(pk=saved.pk, settings=saved.settings)
            unchanged.update(tested_at=timezone.now(), test_error=error, settings=saved.settings | stages.pinned)
    return stages.done
