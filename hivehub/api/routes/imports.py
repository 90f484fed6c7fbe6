from dataclasses import asdict
from typing import Any, TypedDict

from pydantic import Field

from accounts.models import Role
from hivehub.api.bodies import Body
from hivehub.api.callers import Caller
from hivehub.api.routing import route
from pipelines.importers import connections, variables
from pipelines.importers.report import Entry, Report
from pipelines.importers.sqoop import importing


class ImportedText(Body):
    text: str = Field(description="The file's content.")
    is_preview: bool = Field(False, alias="dry_run", description="Say what would happen, but change nothing.")
    replace: bool = Field(False, description="Overwrite what has the same name.")


class ImportedVariables(ImportedText):
    only: list[str] | None = Field(None, description="The names to import. Default: all.")


class ImportedConnections(ImportedVariables):
    answers: dict[str, str] = Field({}, description="Settings that the file lacks, as NAME.SETTING.")


class ImportedScript(ImportedText):
    hive: str = Field("", description="The HiveServer2 Connection. Default: hiveserver2_default.")
    name: str = Field("", description="The Pipeline's name.")
    saves_pipeline: bool = Field(False, alias="apply", description="Save the Pipeline, beside its Connections.")
    answers: dict[str, str] = Field({}, description="The script's variables by name, and CONNECTION.SETTING.")
    files: dict[str, str] = Field({}, description="By its name, each options or password file that the script names.")


class ImportReport(TypedDict):
    entries: list[Entry]
    ignored: list[str]
    notes: list[str]
    pipeline_yaml: str
    has_saved: bool


def _options(body: ImportedText) -> dict[str, Any]:
    return body.model_dump(exclude={"text"})


def _facts(report: Report) -> Any:
    return asdict(report) | {"has_saved": report.has_saved}


@route("POST", "/imports/connections", Role.EDITOR)
def import_connections(caller: Caller, body: ImportedConnections) -> ImportReport:
    """Import Airflow's connections, JDBC URLs or hive-site.xml."""
    return _facts(connections.import_connections(body.text, caller.actor, **_options(body)))


@route("POST", "/imports/variables", Role.ADMIN)
def import_variables(caller: Caller, body: ImportedVariables) -> ImportReport:
    """Import Airflow's variables."""
    return _facts(variables.import_variables(body.text, caller.actor, **_options(body)))


@route("POST", "/imports/sqoop", Role.EDITOR)
def import_sqoop(caller: Caller, body: ImportedScript) -> ImportReport:
    """Make the Connections and the Pipeline for a Sqoop command, script or options file."""
    return _facts(importing.import_sqoop(body.text, caller.actor, **_options(body)))
