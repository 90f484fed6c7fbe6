"""The console: run SQL or HQL on a worker, and keep what is worth keeping as a Step."""

import time
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.models import audit, signed_in
from connections import errands, jobs
from connections.connectors.base import Browsable, Queryable
from connections.connectors.catalog import Result
from connections.connectors.errors import Problem
from connections.connectors.hive.server import HiveServer2
from connections.connectors.masking import mask
from connections.connectors.monitor import Monitor
from connections.connectors.scripts import ScriptOptions
from connections.models import Connection, Errand, connector_named
from pipelines import permissions, results
from pipelines.drafts import Editing
from pipelines.models import ConsoleQuery, Pipeline
from pipelines.views.editor import step_url
from pipelines.views.pipelines import find_pipeline
from pipelines.views.runs import csv_response

SHOWN_ROWS = 500
KEPT_QUERIES = 100
LOG_LINES = 300


@dataclass
class Answer:
    log: list[str] = field(default_factory=list)
    result: Result | None = None
    seconds: float = 0

    @property
    def shown(self) -> Result | None:
        return self.result and jobs.for_showing(Result(self.result.columns, list(self.result.rows)[:SHOWN_ROWS]))


class _LiveLog(Monitor):
    wants_server_log = True

    def __init__(self, progress: errands.Progress, secrets: list[str]) -> None:
        self.answer, self._progress, self._secrets, self._shown_at = Answer(), progress, secrets, 0.0
        progress.report.result = self.answer

    def log(self, text: str) -> None:
        self.answer.log = [*self.answer.log[1 - LOG_LINES :], mask(text, self._secrets)[:1000]]

    def check(self) -> None:
        self._progress.check()
        if time.monotonic() - self._shown_at > 0.3:
            self._shown_at = time.monotonic()
            self._progress.save()


def _run(progress: errands.Progress, connector: Queryable, database: str, script: str) -> Answer:
    live, started = _LiveLog(progress, connector.secrets()), time.monotonic()
    live.answer.result = connector.run_script(script, ScriptOptions(database), results.LIMIT, live)
    live.answer.seconds = time.monotonic() - started
    return live.answer


def console(request: HttpRequest) -> HttpResponse:
    connections = Connection.objects.that_are(Queryable).open_to(signed_in(request))
    named = connections.filter(name=request.GET.get("connection", ""))
    connection = named.first() or connections.that_are(HiveServer2).first() or connections.first()
    database, table = request.GET.get("database", ""), request.GET.get("table", "")
    context: dict[str, Any] = {
        "connections": connections,
        "connection": connection,
        "database": database,
        "table": table,
    }
    if connection and issubclass(kind := connection.connector_class, Queryable):
        context["can_browse"] = issubclass(kind, Browsable)
        context["sql"] = f"SELECT * FROM {kind.dialect.quote(table)} LIMIT 100" if table else ""
    return render(request, "console/console.html", context | {"pipelines": Pipeline.objects.all()})


@require_POST
def run(request: HttpRequest) -> HttpResponse:
    connector = connector_named(request.POST.get("connection", ""), Queryable)
    database, script = (
        request.POST.get("database", "").strip(),
        request.POST.get("sql", "").replace("\r\n", "\n"),
    )
    if before := request.POST.get("before_cursor"):
        script = connector.dialect.statement_at(script, len(before.replace("\r\n", "\n")))
    audit(request.user.get_username(), "used the console", connector.name)
    own = ConsoleQuery.objects.filter(user=request.user.pk)
    own.filter(connection=connector.name, sql=script).delete()
    own.create(user=signed_in(request), connection=connector.name, database=database, sql=script)
    own.filter(id__in=list(own.values_list("id", flat=True)[KEPT_QUERIES:])).delete()
    response = errands.start(request, _run, connector, database, script, template="console/answer.html")
    response["HX-Trigger"] = "ran"
    return response


def history(request: HttpRequest) -> HttpResponse:
    return render(request, "console/history.html", {"queries": ConsoleQuery.objects.filter(user=request.user.pk)})


def columns(request: HttpRequest) -> HttpResponse:
    """For completion."""
    connector = connector_named(request.GET.get("connection", ""), Browsable)
    names = (request.GET.get(key, "") for key in ("database", "table"))
    return errands.start(request, jobs.describe, connector, *names, template="console/columns.html")


@require_POST
def cancel(request: HttpRequest, id: UUID) -> HttpResponse:
    Errand.objects.filter(id=id, user=request.user.pk).update(cancel_requested=True)
    return JsonResponse({})


def download(request: HttpRequest, id: UUID) -> HttpResponse:
    answer = errands.report_of(get_object_or_404(Errand, id=id, user=request.user.pk)).result
    if not isinstance(answer, Answer) or not answer.result or answer.result.is_cut:
        raise Problem("That result is not whole, so it is not offered as a file. Use `hivehub query --csv`.")
    return csv_response("result.csv", [column.name for column in answer.result.columns], answer.result.rows)


@require_POST
def save_as_step(request: HttpRequest) -> HttpResponse:
    posted = request.POST
    if pipeline := find_pipeline(name) if (name := posted.get("pipeline")) else None:
        permissions.check_edit(request.user.get_username(), pipeline)
    editing = Editing.begin(request.user.pk, pipeline.version if pipeline else None)
    step = {key: posted.get(key, "").replace("\r\n", "\n").strip() for key in ("connection", "database", "sql")}
    added = editing.add_step("query", {"kind": "sql"} | {key: value for key, value in step.items() if value})
    editing.store()
    return redirect(step_url(editing, added))
