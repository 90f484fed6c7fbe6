import os
import uuid
from contextlib import suppress
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from django.conf import settings as django_settings
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from pydantic import ValidationError

from accounts.models import User
from connections import acting, encryption, permissions, secret_sources
from connections.connectors.base import Connector
from connections.connectors.errors import Problem
from connections.connectors.registry import all_connectors, kinds_that_are
from connections.validation import describe_faults

if TYPE_CHECKING:
    from connections.importers.found import Found

# Airflow's ids, in the order in which a Step that names no Connection takes them.
USUAL_NAMES = (
    *("metastore_default", "hiveserver2_default", "hive_cli_default"),
    *("mysql_default", "postgres_default", "mssql_default", "aws_default", "fs_default"),
)


class ConnectionQuerySet(models.QuerySet["Connection"]):
    def that_are(self, capability: type[Connector]) -> ConnectionQuerySet:
        return self.filter(kind__in=kinds_that_are(capability))

    def open_to(self, user: User) -> ConnectionQuerySet:
        """For menus. Use itself is checked in `Connection.connector`."""
        if user.is_admin:
            return self
        return self.filter(name__in=permissions.usable_names(user, list(Connection.objects.all())))

    def named(self, name: str, capability: type[Connector] = Connector) -> Connection:
        found = self._by_name(name.strip()) if name else self._usual(capability)
        if found and issubclass(found.connector_class, capability):
            return found
        kinds = " or ".join(all_connectors()[kind].label for kind in kinds_that_are(capability))
        if found:
            raise Problem(f"Connection “{name}” is {found.connector_class.label}. Choose one that is {kinds}.")
        if not name:
            raise Problem(f"This needs a Connection that is {kinds}. Add one, or name the one to use.")
        nearest = get_close_matches(name, self.that_are(capability).values_list("name", flat=True), n=1)
        remedy = f"Did you mean “{nearest[0]}”?" if nearest else "Add it first."
        raise Problem(f"There is no Connection “{name}”. {remedy}")

    def _by_name(self, name: str) -> Connection | None:
        # Every Step asks this, and plain SQL takes a fifth of the time.
        return next(iter(self.raw("SELECT * FROM connections_connection WHERE LOWER(name) = %s", [name.lower()])), None)

    def _usual(self, capability: type[Connector]) -> Connection | None:
        fitting = {connection.name.lower(): connection for connection in self.that_are(capability)}
        if len(fitting) == 1:
            return next(iter(fitting.values()))
        names = (*USUAL_NAMES, *(f"{connection.kind}_default" for connection in fitting.values()))
        return next((fitting[name] for name in names if name in fitting), None)


class Connection(models.Model):
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=30)
    address = models.TextField()
    settings = models.JSONField(default=dict)
    sealed_secrets = models.TextField(blank=True)
    # By secret setting, the file or environment variable that holds it.
    secret_sources = models.JSONField(default=dict)
    # The names of the groups that it is limited to, if any.
    groups = models.JSONField(default=list)
    # The variable that defines it, if it is not HiveHub's to change.
    environment_variable = models.CharField(max_length=120, blank=True)
    tested_at = models.DateTimeField(null=True)
    test_error = models.TextField(blank=True)

    objects = ConnectionQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(Lower("name"), name="one_connection_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("connection-edit", args=[self.name])

    @property
    def connector_class(self) -> type[Connector]:
        return all_connectors()[self.kind]

    @property
    def secrets(self) -> dict[str, str]:
        """Those that HiveHub keeps itself."""
        return encryption.unseal_json(self.sealed_secrets) if self.sealed_secrets else {}

    @property
    def readable_secrets(self) -> dict[str, str]:
        with suppress(Problem):
            return self.secrets
        return {}

    def store(self, connector: Connector) -> None:
        values = connector.model_dump()
        secrets = {name: value for name in connector.secret_settings() if (value := values.pop(name))}
        own = {name: value for name, value in secrets.items() if name not in self.secret_sources}
        self.kind, self.address, self.settings = connector.kind, connector.address, values
        self.sealed_secrets = encryption.seal_json(own) if own and not self.environment_variable else ""

    def connector(self, used_by: tuple[str, ...] = ()) -> Connector:
        permissions.check_acting(self)
        if self.environment_variable:
            values = self.values_from(self.in_environment())
        else:
            values = self.settings | self.secrets | secret_sources.read_all(self.connector_class, self.secret_sources)
        return build_connector(self.connector_class, self.name, values, used_by)

    def in_environment(self) -> Found:
        from connections.importers import airflow

        variable = self.environment_variable
        if not (text := os.environ.get(variable, "")).strip():
            raise Problem(
                f"Connection “{self}” comes from {variable}, which is not set here. "
                "Set it for the web server and for every worker."
            )
        if (found := airflow.read(self.name, text)).problem:
            raise Problem(f"Connection “{self}” comes from {variable}, which cannot be used. {found.problem}")
        if found.connector is not self.connector_class:
            raise Problem(f"{variable} is no longer {self.connector_class.label}. Give the new one another name.")
        return found

    def values_from(self, found: Found) -> dict[str, Any]:
        """With what a Test has pinned, for as long as the variable names the same server."""
        kind = self.connector_class
        if kind(**found.settings).address != self.address:
            return found.settings
        return {name: value for name, value in self.settings.items() if kind.traits(name).is_pinned} | found.settings

    @property
    def linked_names(self) -> list[str]:
        return [name for setting in self.connector_class.links() if (name := self.settings.get(setting))]

    def with_linked(self) -> list[Connection]:
        """Itself, and all that using it uses."""
        found = [self]
        for connection in found:
            found += Connection.objects.filter(name__in=set(connection.linked_names) - {one.name for one in found})
        return found

    def linking(self) -> list[Connection]:
        return [other for other in Connection.objects.all() if self.name in other.linked_names]

    def users(self) -> list[str]:
        """What would break without this Connection."""
        referring = [f"Connection {other.name}" for other in self.linking()]
        # Later apps point here, and this one does not import them.
        pipelines = [f"Pipeline {pipeline}" for pipeline in self.pipelines.all()]
        return pipelines + referring


def build_connector[C: Connector](
    connector_class: type[C], name: str, values: dict[str, Any], used_by: tuple[str, ...] = ()
) -> C:
    """Checks the settings on each use, and finds the Connections that they name."""
    try:
        connector = connector_class(**values)
    except ValidationError as error:
        raise Problem(f"Connection “{name}” is not valid. {describe_faults(error)}") from None
    linked = {
        setting: Connection.objects.named(other, capability)
        for setting, capability in connector_class.links().items()
        if (other := getattr(connector, setting))
    }
    for setting, connection in linked.items():
        setattr(connector, setting, connection.name)
        if connection.name.lower() in map(str.lower, (*used_by, name)):
            raise Problem(f"Connection “{connection}” would be reached through itself. Choose another tunnel.")
    others = {setting: connection.connector((*used_by, name)) for setting, connection in linked.items()}
    connector.bind(name, others, acting.person.get())
    return connector


def connector_named[C: Connector](name: str, capability: type[C]) -> C:
    connector = Connection.objects.named(name, capability).connector()
    assert isinstance(connector, capability)
    return connector


class Errand(models.Model):
    """A short job that a page hands to a worker. Only its id goes through Redis."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(django_settings.AUTH_USER_MODEL, models.CASCADE)
    created_at = models.DateTimeField(auto_now_add=True)
    # Emptied when a worker takes it, since it may hold a password that was never saved.
    sealed_job = models.TextField()
    sealed_page = models.TextField()
    sealed_report = models.TextField(blank=True)
    heartbeat_at = models.DateTimeField(null=True)
    is_done = models.BooleanField(default=False)
    cancel_requested = models.BooleanField(default=False)

    def __str__(self) -> str:
        return str(self.id)
