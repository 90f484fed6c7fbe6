"""Saving, testing and deleting Connections, for the browser and the command line alike."""

import base64
import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts.models import AuditEvent, audit
from connections.connectors.base import Connector
from connections.connectors.errors import Problem
from connections.connectors.masking import mask
from connections.connectors.registry import parse_uri
from connections.connectors.stages import Stage, Stages
from connections.models import Connection, build_connector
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


def check_name(name: str, connection: Connection) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise Problem(f"That cannot be a Connection's name. {NAME_RULE}")
    if Connection.objects.filter(name__iexact=name).exclude(pk=connection.pk).exists():
        raise Problem(f"There is already a Connection “{name}”. Choose another name, or edit that one.")
    if connection.pk and name != connection.name and (users := connection.users()):
        raise Problem(f"“{connection}” cannot be renamed while these use it: {', '.join(users)}.")


@transaction.atomic
def save(connection: Connection, connector: Connector, actor: str) -> Connection:
    check_name(connector.name, connection)
    if connection.pk and connector.kind != connection.kind:
        raise Problem(f"“{connection}” is {connection.connector_class.label}, and keeps its kind. Add a new one.")
    audit(actor, "changed a Connection" if connection.pk else "added a Connection", connector.name)
    connection.name, connection.tested_at, connection.test_error = connector.name, None, ""
    connection.store(connector)
    connection.save()
    return connection


@transaction.atomic
def delete(connection: Connection, actor: str) -> None:
    if users := connection.users():
        raise Problem(f"“{connection}” cannot be deleted while these use it: {', '.join(users)}.")
    audit(actor, "deleted a Connection", connection)
    connection.delete()


@transaction.atomic
def admit_test(connector: Connector, actor: str) -> None:
    """A Test reaches any address, so each is recorded and their rate is limited."""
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
