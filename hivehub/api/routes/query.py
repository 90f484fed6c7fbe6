from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypedDict

from pydantic import Field

from accounts.models import Role, audit
from connections.connectors.base import Queryable
from connections.connectors.catalog import Result
from connections.connectors.errors import Problem
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.scripts import gather
from connections.models import connector_named
from hivehub.api.bodies import Body
from hivehub.api.callers import Caller
from hivehub.api.routes import jobs
from hivehub.api.routing import route
from pipelines.results import LIMIT, as_json


class Statement(Body):
    connection: str = Field(min_length=1, max_length=100)
    sql: str = Field(pattern=r"\S")


class Heading(TypedDict):
    name: str
    type: str


class Rows(TypedDict):
    columns: list[Heading]
    rows: list[list[Any]]


def connector_for(actor: str, connection: str) -> Queryable:
    connector = connector_named(connection, Queryable)
    audit(actor, "ran a query", connector.name)
    return connector


@contextmanager
def streamed(connector: Queryable, sql: str, monitor: Monitor = SILENT) -> Iterator[Result]:
    with jobs.masking(connector), connector.query(sql, monitor) as result:
        yield result


def _gathered(monitor: Monitor, connector: Queryable, sql: str) -> Rows:
    with streamed(connector, sql, monitor) as result:
        kept = gather(result, LIMIT)
    if kept.is_cut:
        raise Problem(
            f"The result is over {LIMIT.rows:,} rows or {LIMIT.bytes >> 20} MB, more than the API gives. "
            "Select less, or run `hivehub query` on HiveHub's own machine."
        )
    return {"columns": [{"name": c.name, "type": c.type} for c in kept.columns], "rows": as_json(kept.rows)}


@route("POST", "/query", Role.EDITOR)
def query(caller: Caller, body: Statement) -> jobs.Job[Rows]:
    """Run one statement.
    Decimals with a fraction, dates and bytes come as text, so that nothing is rounded."""
    return jobs.start(caller, _gathered, connector_for(caller.actor, body.connection), body.sql)
