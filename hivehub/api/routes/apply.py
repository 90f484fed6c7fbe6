from typing import TypedDict

from pydantic import Field

from accounts.models import Role
from hivehub.api.bodies import Body
from hivehub.api.callers import Caller
from hivehub.api.routing import route
from pipelines import repositories, yaml_files


class PipelineFile(Body):
    path: str = Field(min_length=1, max_length=4096, description="Within the repository.")
    name: str = Field("", max_length=4096, description="What errors call it. Default: its path.")
    text: str = Field(description="YAML, a Pipeline to a document.")
    scripts: dict[str, str] = Field({}, description="By each `sql_file` that it names, the script.")


class Application(Body):
    files: list[PipelineFile] = Field(max_length=10_000)
    repository: str = Field("", max_length=300, description="Where the files are kept, under any steady name.")
    dry_run: bool = Field(False, description="Check everything and say what would happen, but change nothing.")
    paused: bool = Field(False, description="Create new Pipelines paused.")
    read_only: bool | None = Field(None, description="Whether only the repository may change them. Default: as before.")
    take_over: bool = Field(False, description="Take Pipelines that another repository keeps.")
    overwrite: bool = Field(False, description="Replace changes that were made by hand.")
    prune: bool = Field(False, description="Delete the repository's Pipelines that the files no longer define.")
    prune_files: list[str] | None = Field(None, description="Prune only Pipelines that came from these paths.")


class Applied(TypedDict):
    changes: list[repositories.Change]


@route("POST", "/apply", Role.EDITOR)
def apply(caller: Caller, body: Application) -> Applied:
    """Create, update and prune Pipelines from files: all, or none if one is at fault."""
    documents = [
        (file.path, document)
        for file in body.files
        for document in yaml_files.read(file.text, file.name or file.path, file.scripts)
    ]
    options = repositories.Options(**body.model_dump(exclude={"files"}))
    return {"changes": repositories.apply(documents, caller.actor, options)}
