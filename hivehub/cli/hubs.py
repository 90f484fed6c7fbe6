"""The HiveHub that a command drives. It calls the API's routes, so it is the same whether that is here or remote."""

import functools
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Concatenate
from urllib.parse import urlencode

import click

from connections.connectors.errors import Problem

if TYPE_CHECKING:
    from connections.connectors.catalog import Result

type Watch = Callable[[Any], None]
type Part = str | int
PAGE_SIZE = 200


@dataclass
class Call:
    method: str
    parts: tuple[Part, ...]
    query: Mapping[str, Any] = field(default_factory=dict)
    body: Mapping[str, Any] | None = None
    # Makes it safe to send again.
    key: str = ""
    watch: Watch = lambda result: None

    @property
    def path(self) -> str:
        if bad := [
            part for part in map(str, self.parts) if "/" in part or not part.strip(".") or not part.isprintable()
        ]:
            raise Problem(f"{bad[0]!r} cannot be a name. Use letters, digits and _ . -")
        return "/".join(map(str, self.parts))

    @property
    def query_string(self) -> str:
        return urlencode({name: value for name, value in self.query.items() if value is not None}, errors="replace")

    @property
    def content(self) -> bytes:
        return b"" if self.body is None else json.dumps(self.body).encode()


class Hub:
    """A path is given in parts, as in hub.get("runs", 7)."""

    # The shortest and the longest pause between two looks at a Run.
    pauses: tuple[float, float]

    def send(self, call: Call) -> Any:
        """Returns the answer's JSON, or raises a Problem with its error."""
        raise NotImplementedError

    def query(self, connection: str, sql: str) -> AbstractContextManager[Result]:
        raise NotImplementedError

    def close(self) -> None:
        pass

    def get(self, *parts: Part, **query: Any) -> Any:
        return self.send(Call("GET", parts, query))

    def post(self, *parts: Part, **body: Any) -> Any:
        return self.send(Call("POST", parts, body=body))

    def put(self, *parts: Part, **body: Any) -> Any:
        return self.send(Call("PUT", parts, body=body))

    def delete(self, *parts: Part) -> Any:
        return self.send(Call("DELETE", parts))

    def each(self, *parts: Part, limit: int = PAGE_SIZE, **query: Any) -> Iterator[Any]:
        """The items of a list, fetched `limit` at a time as they are needed."""
        after = ""
        while after is not None:
            page = self.get(*parts, **query, limit=min(limit, PAGE_SIZE), after=after)
            yield from page["items"]
            after = page["next"]

    def job(self, *parts: Part, watch: Watch = lambda result: None, **body: Any) -> Any:
        """Starts a job, and returns its result. `watch` is told what there is of it meanwhile."""
        job = self.send(Call("POST", parts, body=body, watch=watch))
        try:
            while True:
                if job["result"]:
                    watch(job["result"])
                if job["is_done"]:
                    break
                job = self.get("jobs", job["id"])
        except KeyboardInterrupt:
            self.delete("jobs", job["id"])
            raise
        if job["error"]:
            raise Problem(job["error"])
        return job["result"]


class Here(Hub):
    """This machine's home, with no server between."""

    pauses = 0.01, 0.2

    def __init__(self) -> None:
        from hivehub.cli.startup import open_home

        open_home()

    def send(self, call: Call) -> Any:
        from hivehub.api.callers import Caller, LocalRequest
        from hivehub.api.routing import dispatch
        from hivehub.cli.startup import actor

        request = LocalRequest(Caller(actor(), watch=call.watch), call.method, call.query_string, call.content)
        request.META["HTTP_IDEMPOTENCY_KEY"] = call.key
        response = dispatch(request, call.path)
        answer = json.loads(response.content or "null")
        if response.status_code >= 400:
            raise Problem(answer["error"])
        return answer

    def query(self, connection: str, sql: str) -> AbstractContextManager[Result]:
        """Rows are printed as they arrive, so there is no limit to them."""
        from hivehub.api.routes.query import connector_for, streamed
        from hivehub.cli.startup import actor

        return streamed(connector_for(actor(), connection), sql)


def with_hub[**P](command: Callable[Concatenate[Hub, P], None]) -> Callable[P, None]:
    """Only commands with this mark may be given a remote HiveHub."""

    @functools.wraps(command)
    def prepared(*arguments: P.args, **options: P.kwargs) -> None:
        chosen = click.get_current_context().find_root().params
        if chosen["remote"]:
            from hivehub.cli.remote import Remote

            hub: Hub = Remote(chosen["remote"], chosen["token_file"], chosen["allow_http"])
        else:
            hub = Here()
        with closing(hub):
            command(hub, *arguments, **options)

    vars(prepared)["takes_hub"] = True
    return prepared
