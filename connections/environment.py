"""Connections that stay in AIRFLOW_CONN_* variables.

Each has a row, for Pipelines and group limits to point at. The row shows its settings and holds no secret.
"""

import os

from django.db import transaction

from accounts.models import audit
from connections.connectors.errors import Problem
from connections.importers import airflow
from connections.importers.found import Found
from connections.models import Connection

ACTOR = "the environment"


def found() -> dict[str, Found]:
    """By variable."""
    variables = sorted(name for name in os.environ if name.startswith(airflow.PREFIX))
    return {name: one for name in variables for one in airflow.from_environment({name: os.environ[name]})}


def mirror() -> None:
    """Adds and updates rows. It removes none, since another process may have variables that this one lacks."""
    for variable, one in found().items():
        if not one.connector or one.problem:
            continue
        with transaction.atomic():
            first = {"name": one.name, "kind": one.connector.kind, "environment_variable": variable}
            connection, _ = Connection.objects.get_or_create(name__iexact=one.name, defaults=first)
            if (connection.environment_variable, connection.kind) != (variable, one.connector.kind):
                continue
            before = connection.settings
            connection.store(one.connector(**connection.values_from(one)))
            if connection.settings != before:
                connection.tested_at, connection.test_error = None, ""
                connection.save()
                audit(ACTOR, "changed a Connection" if before else "added a Connection", connection)


def forget_unset() -> None:
    """For the web server's start. One that is in use or limited to groups stays, and is shown as missing."""
    for connection in Connection.objects.exclude(environment_variable__in=["", *found()]):
        if not connection.groups and not connection.users():
            audit(ACTOR, "deleted a Connection", connection)
            connection.delete()


def complaints(connections: list[Connection]) -> list[str]:
    """What this process's variables hold that is not in use."""
    by_name = {connection.name.lower(): connection for connection in connections}
    said = []
    for variable, one in found().items():
        namesake = by_name.get(one.name)
        if one.problem:
            said.append(f"{variable} is not used. {one.problem}")
        elif namesake and namesake.environment_variable != variable:
            said.append(f"{variable} is not used, since there is already a Connection “{namesake}”. Remove one.")
    for connection in filter(lambda connection: connection.environment_variable, connections):
        try:
            connection.in_environment()
        except Problem as problem:
            said.append(problem.message)
    return said
