"""Who may save and run a Pipeline. `actor` is a user's name; the command line may do anything."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from accounts.models import Role, User, user_behind
from connections import acting
from connections.connectors.base import Traits
from connections.connectors.errors import Problem
from connections.models import Connection
from connections.permissions import Refused, check_groups, check_use, refusal, require
from pipelines.definition import Definition
from pipelines.models import Pipeline, Run


def check_save(actor: str, definition: Definition, connections: Iterable[Connection]) -> None:
    """For the new content and the Connections that it names. What it replaces needs `check_edit`."""
    if not (user := user_behind(actor)) or user.is_admin:
        return
    _check_steps(user, definition)
    for connection in _with_linked(connections):
        check_use(user, connection, definition.owner.strip())
    _check_groups(user, _called_by(definition))
    for name in definition.steps:
        if getattr(definition.step(name), "proxy_user", "") not in ("", user.username):
            raise Refused(f"Only an admin may have Step “{name}” act as someone else. Make “proxy_user” {user}.")


def check_edit(actor: str, pipeline: Pipeline) -> None:
    """Before a saved Pipeline is replaced or deleted."""
    if (user := user_behind(actor)) and not user.is_admin:
        _check_steps(user, pipeline.definition)
        _check_groups(user, [pipeline])


def check_run(actor: str, pipeline: Pipeline) -> None:
    """Before it is run, backfilled or paused, or one of its Runs or Watermarks is changed."""
    if (user := user_behind(actor)) and not user.is_admin:
        require(user, Role.OPERATOR)
        _check_groups(user, [pipeline])


def check_steer(actor: str, run: Run) -> None:
    """Before a Run is changed. Its version may use Connections that the Pipeline no longer does."""
    check_run(actor, run.pipeline)
    if run.version_id != run.pipeline.current_id and (user := user_behind(actor)):
        for connection in _with_linked(_named_in(run.version.definition)):
            check_groups(user, connection)
        _check_groups(user, _called_by(run.version.definition))


def may_run(user: User, pipeline: Pipeline) -> bool:
    return not refusal(check_run, user.username, pipeline)


def may_edit(user: User, pipeline: Pipeline) -> bool:
    return not refusal(check_edit, user.username, pipeline)


def is_stranded(pipeline: Pipeline) -> bool:
    """Whether its author has lost a Connection that it needs, so that someone else must save it."""
    author, owner = user_behind(pipeline.version.author), pipeline.definition.owner.strip()
    return bool(author) and any(
        refusal(check_use, author, one, owner) for one in _with_linked(pipeline.connections.all())
    )


@contextmanager
def acting_for(run: Run) -> Iterator[None]:
    """In here, a Connection is refused unless the Run's author and whoever set it going may use it."""
    starters, first = [], run
    while first.caller:
        first = first.caller.step_run.run
        starters.append(first.version.author)
    with (
        acting.person.set(run.version.definition.owner.strip()),
        acting.author.set(run.version.author),
        acting.starters.set((*starters, first.started_by)),
    ):
        yield


def _check_steps(user: User, definition: Definition) -> None:
    """Every part of a Pipeline has a say in what such a Step does, so the whole is for admins."""
    require(user, Role.EDITOR)
    for name in definition.steps:
        if (step := definition.step(name)).is_for_admins:
            raise Refused(
                f"Only an admin may save a Pipeline with a Step of kind {step.kind}, as “{name}” is. Ask one."
            )


def _check_groups(user: User, pipelines: list[Pipeline]) -> None:
    """Also for the Pipelines that these run."""
    seen = set()
    while pipelines:
        seen |= set(pipelines)
        for connection in _with_linked(Connection.objects.filter(pipelines__in=pipelines).distinct()):
            check_groups(user, connection)
        pipelines = list({other for one in pipelines if one.current for other in _called_by(one.definition)} - seen)


def _called_by(definition: Definition) -> list[Pipeline]:
    steps = (vars(definition.step(name)) for name in definition.steps)
    names = {step["pipeline"] for step in steps if step["kind"] == "run_pipeline"}
    return [found for name in names for found in Pipeline.objects.select_related("current").filter(name__iexact=name)]


def _named_in(definition: Definition) -> Iterator[Connection]:
    """Those of its Steps that still exist."""
    for _, value, traits in (mark for name in definition.steps for mark in definition.step(name).marked(Traits)):
        for name in value if isinstance(value, list) else [value]:
            with suppress(Problem):
                yield from [Connection.objects.named(name, traits.refers_to)] if traits.refers_to else []


def _with_linked(connections: Iterable[Connection]) -> set[Connection]:
    return {reached for connection in connections for reached in connection.with_linked()}
