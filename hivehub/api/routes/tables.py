from typing import TypedDict

from ninja import Query

from accounts.models import Role
from hivehub.api.callers import Caller
from hivehub.api.errors import Missing
from hivehub.api.paging import Page, Paging
from hivehub.api.routing import route
from pipelines import search
from pipelines.models import Link, Load, Table


class LoadFacts(TypedDict):
    at: str
    run: int | None
    step: str
    how: str
    rows: int | None
    total: int | None
    usual_rows: int | None
    is_flagged: bool


class TableFacts(TypedDict):
    id: int
    connection: str
    name: str
    last_load: LoadFacts | None


class EndFacts(TypedDict):
    kind: str
    connection: str
    name: str


class LinkFacts(TypedDict):
    pipeline: str
    step: str
    is_feed: bool
    ends: list[EndFacts]


def _find(id: int) -> Table:
    if not (table := Table.objects.filter(id=id).first()):
        raise Missing(f"There is no table {id}. GET /tables lists them.")
    return table


def _load_facts(load: Load) -> LoadFacts:
    return {
        "at": load.at.isoformat(),
        "run": load.run_id,
        "step": load.step,
        "how": load.how,
        "rows": load.rows,
        "total": load.total,
        "usual_rows": load.usual_rows,
        "is_flagged": load.is_flagged,
    }


def _table_facts(table: Table) -> TableFacts:
    last_load = _load_facts(table.last_load) if table.last_load else None
    return {"id": table.id, "connection": table.connection.name, "name": table.name, "last_load": last_load}


def _link_facts(link: Link) -> LinkFacts:
    ends = [EndFacts(kind=kind, connection=connection, name=name) for kind, connection, name in link.ends]
    return {"pipeline": link.pipeline.name, "step": link.step, "is_feed": link.is_feed, "ends": ends}


@route("GET", "/tables", Role.VIEWER)
def list_tables(caller: Caller, paging: Query[Paging], q: str = "") -> Page[TableFacts]:
    """List the Hive tables that Pipelines write or read, each with its last load."""
    return paging.page(search.tables(q).in_use().select_related("connection", "last_load"), "id", _table_facts)


@route("GET", "/tables/{id}/links", Role.VIEWER)
def list_links(caller: Caller, id: int, paging: Query[Paging]) -> Page[LinkFacts]:
    """List the Steps that feed or read a table, and where their rows come from or go."""
    return paging.page(_find(id).links.select_related("pipeline"), "id", _link_facts)


@route("GET", "/tables/{id}/loads", Role.VIEWER)
def list_loads(caller: Caller, id: int, paging: Query[Paging]) -> Page[LoadFacts]:
    """List a table's loads, newest first."""
    return paging.page(_find(id).loads.all(), "-id", _load_facts)
