from typing import Annotated, Any, NotRequired, TypedDict

from ninja import Query
from pydantic import Base64Bytes, Field, Strict

from accounts.models import Role
from connections import errands, upkeep
from connections.connectors.base import Connector
from connections.connectors.stages import Stage
from connections.models import Connection
from hivehub.api.bodies import Body
from hivehub.api.callers import Caller
from hivehub.api.errors import finding
from hivehub.api.paging import Page, Paging
from hivehub.api.routes import jobs
from hivehub.api.routing import route


class ConnectionFacts(TypedDict):
    name: str
    kind: str
    label: str
    address: str
    groups: list[str]
    from_environment: str | None
    tested_at: str | None
    test_error: str | None
    settings: NotRequired[dict[str, Any]]


class SavedConnection(ConnectionFacts):
    unused_options: list[str]


class NewConnection(Body):
    name: str = Field(max_length=100)
    uri: str = Field(max_length=100_000, description="A URI or JDBC URL.")
    storage: str = Field("", max_length=100, description="For HiveServer2: the storage Connection that it can read.")
    files: dict[str, Annotated[Base64Bytes, Strict(False)]] = Field(
        {}, description="By setting, such as tls_ca or keytab, a file in Base64."
    )
    groups: list[str] | None = Field(None, description="Limit it to these groups. Left out, its limits stay.")
    secrets_from: dict[str, str] = Field({}, description="For admins: by secret setting, file:/path or env:NAME.")
    replace: bool = Field(False, description="Change the Connection of that name, if there is one.")


class Limits(Body):
    groups: list[str] = Field(description="With none, it is open to everyone whose role allows it.")


class StageFacts(TypedDict):
    name: str
    status: str
    seconds: float
    note: str


def _find(name: str) -> Connection:
    with finding():
        return Connection.objects.named(name)


def _facts(caller: Caller, connection: Connection) -> ConnectionFacts:
    facts: ConnectionFacts = {
        "name": connection.name,
        "kind": connection.kind,
        "label": connection.connector_class.label,
        "address": connection.address,
        "groups": connection.groups,
        "from_environment": connection.environment_variable or None,
        "tested_at": connection.tested_at.isoformat() if connection.tested_at else None,
        "test_error": connection.test_error or None,
    }
    if not caller.user or caller.user.is_editor:
        facts["settings"] = connection.settings
    return facts


@route("GET", "/connections", Role.VIEWER)
def list_connections(caller: Caller, paging: Query[Paging]) -> Page[ConnectionFacts]:
    """List the Connections.
    Only editors get `settings`, and nobody gets a secret."""
    return paging.page(Connection.objects.all(), "name", lambda connection: _facts(caller, connection))


@route("POST", "/connections", Role.EDITOR)
def add_connection(caller: Caller, body: NewConnection) -> SavedConnection:
    """Add a Connection, or replace one."""
    more = {"storage": body.storage} if body.storage else {}
    more |= upkeep.pointed_secrets(body.uri, body.secrets_from, caller.actor)
    connector, unused = upkeep.from_uri(body.name, body.uri, body.files, **more)
    existing = Connection.objects.filter(name__iexact=body.name).first() if body.replace else None
    saved = upkeep.save(existing or Connection(), connector, caller.actor, body.groups, body.secrets_from)
    return {**_facts(caller, saved), "unused_options": unused}


@route("GET", "/connections/{name}", Role.VIEWER)
def get_connection(caller: Caller, name: str) -> ConnectionFacts:
    """Get a Connection."""
    return _facts(caller, _find(name))


@route("DELETE", "/connections/{name}", Role.EDITOR)
def delete_connection(caller: Caller, name: str) -> None:
    """Delete a Connection that nothing uses."""
    upkeep.delete(_find(name), caller.actor)


@route("PUT", "/connections/{name}/groups", Role.ADMIN)
def limit_connection(caller: Caller, name: str, body: Limits) -> ConnectionFacts:
    """Limit a Connection to groups."""
    upkeep.limit(connection := _find(name), body.groups, caller.actor)
    return _facts(caller, connection)


def _stages(stages: list[Stage]) -> list[StageFacts]:
    return [{"name": s.name, "status": s.status, "seconds": s.seconds, "note": s.note} for s in stages]


def _test(progress: errands.Progress, connector: Connector, saved: Connection) -> list[StageFacts]:
    with jobs.masking(connector):
        return _stages(upkeep.test(connector, lambda stages: progress.show(_stages(stages)), saved))


@route("POST", "/connections/{name}/test", Role.EDITOR)
def test_connection(caller: Caller, name: str) -> jobs.Job[list[StageFacts]]:
    """Test a Connection, stage by stage."""
    connection = _find(name)
    upkeep.admit_test(connector := connection.connector(), caller.actor)
    return jobs.start(caller, _test, connector, connection)
