import json
from typing import Any, TypedDict

from ninja import Query
from pydantic import Field

from accounts.models import Role
from connections.connectors.errors import Problem
from hivehub.api.bodies import Body
from hivehub.api.callers import Caller
from hivehub.api.errors import Missing, finding
from hivehub.api.paging import Page, Paging
from hivehub.api.routing import route
from pipelines import library, yaml_files
from pipelines.engine import firing
from pipelines.models import Pipeline, PipelineVersion
from pipelines.versions import diffs


class PipelineFacts(TypedDict):
    name: str
    version: int
    is_paused: bool
    next_run_at: str | None
    repository: str | None
    file: str | None
    is_read_only: bool
    definition: dict[str, Any]


class VersionFacts(TypedDict):
    number: int
    author: str
    created_at: str
    note: str | None


class WholeVersion(VersionFacts):
    definition: dict[str, Any]
    variables: dict[str, str]
    diff: str


class NewPipeline(Body):
    definition: dict[str, Any] = Field(description="The keys of a Pipeline file.")


class Based(Body):
    base_version: int = Field(description="The version that you last saw. If it has been changed since, 409.")


class Edit(NewPipeline, Based):
    pass


def find_pipeline(name: str) -> Pipeline:
    with finding():
        return Pipeline.objects.named(name)


def _version(pipeline: Pipeline, number: int, otherwise: type[Problem] = Missing) -> PipelineVersion:
    if not (version := pipeline.versions.filter(number=number).first()):
        raise otherwise(f"“{pipeline}” has no version {number}. It is at {pipeline.version}.")
    return version


def _facts(pipeline: Pipeline) -> PipelineFacts:
    return {
        "name": pipeline.name,
        "version": pipeline.version.number,
        "is_paused": pipeline.is_paused,
        "next_run_at": pipeline.next_run_at.isoformat() if pipeline.next_run_at else None,
        "repository": pipeline.repository or None,
        "file": pipeline.file or None,
        "is_read_only": pipeline.is_read_only,
        "definition": json.loads(pipeline.version.content),
    }


def _version_facts(version: PipelineVersion) -> VersionFacts:
    return {
        "number": version.number,
        "author": version.author,
        "created_at": version.created_at.isoformat(),
        "note": version.note or None,
    }


@route("GET", "/pipelines", Role.VIEWER)
def list_pipelines(caller: Caller, paging: Query[Paging], repository: str = "") -> Page[PipelineFacts]:
    """List the Pipelines, each with its definition."""
    pipelines = Pipeline.objects.select_related("current")
    return paging.page(pipelines.filter(repository=repository) if repository else pipelines, "name", _facts)


@route("POST", "/pipelines", Role.EDITOR)
def create_pipeline(caller: Caller, body: NewPipeline) -> PipelineFacts:
    """Create a Pipeline, under a name that is not taken."""
    return _facts(library.save_edit(yaml_files.within_limits(body.definition), caller.actor, None)[0])


@route("GET", "/pipelines/{name}", Role.VIEWER)
def get_pipeline(caller: Caller, name: str) -> PipelineFacts:
    """Get a Pipeline."""
    return _facts(find_pipeline(name))


@route("PUT", "/pipelines/{name}", Role.EDITOR)
def edit_pipeline(caller: Caller, name: str, body: Edit) -> PipelineFacts:
    """Change or rename a Pipeline, unless someone else has changed it meanwhile."""
    base = _version(find_pipeline(name), body.base_version, library.Conflict)
    return _facts(library.save_edit(yaml_files.within_limits(body.definition), caller.actor, base)[0])


@route("DELETE", "/pipelines/{name}", Role.EDITOR)
def delete_pipeline(caller: Caller, name: str) -> None:
    """Delete a Pipeline with its versions, Runs and logs.
    Its tables stay."""
    library.delete(find_pipeline(name), caller.actor)


@route("POST", "/pipelines/{name}/pause", Role.OPERATOR)
def pause_pipeline(caller: Caller, name: str) -> PipelineFacts:
    """Pause a Pipeline's schedule."""
    firing.set_paused(pipeline := find_pipeline(name), True, caller.actor)
    return _facts(pipeline)


@route("POST", "/pipelines/{name}/resume", Role.OPERATOR)
def resume_pipeline(caller: Caller, name: str) -> PipelineFacts:
    """Resume a Pipeline's schedule."""
    firing.set_paused(pipeline := find_pipeline(name), False, caller.actor)
    return _facts(pipeline)


@route("GET", "/pipelines/{name}/versions", Role.VIEWER)
def list_versions(caller: Caller, name: str, paging: Query[Paging]) -> Page[VersionFacts]:
    """List a Pipeline's versions, newest first."""
    return paging.page(find_pipeline(name).versions.defer("content"), "-id", _version_facts)


@route("GET", "/pipelines/{name}/versions/{number}", Role.VIEWER)
def get_version(caller: Caller, name: str, number: int, against: int | None = None) -> WholeVersion:
    """Get a version, with a diff from the one before it or from `against`."""
    version = _version(pipeline := find_pipeline(name), number)
    return {
        **_version_facts(version),
        "definition": json.loads(version.content),
        "variables": json.loads(version.variables),
        "diff": diffs.between(version.previous if against is None else _version(pipeline, against), version),
    }


@route("POST", "/pipelines/{name}/versions/{number}/restore", Role.EDITOR)
def restore_version(caller: Caller, name: str, number: int, body: Based) -> PipelineFacts:
    """Save an earlier version as the next one."""
    pipeline = find_pipeline(name)
    version, base = _version(pipeline, number), _version(pipeline, body.base_version, library.Conflict)
    return _facts(library.restore(version, caller.actor, base)[0])
