"""The import pages. What was pasted stays in the browser, which sends it for the preview and again to confirm."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.access import editors
from connections.connectors.errors import Problem
from connections.connectors.hive.server import HiveServer2
from connections.models import Connection
from pipelines.importers import texts
from pipelines.importers.connections import import_connections
from pipelines.importers.report import Report
from pipelines.importers.sqoop.importing import import_sqoop
from pipelines.importers.variables import import_variables

_ANSWER = "answer:"


@editors
def connections(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _page(request, "connections")
    return _answer(request, "connections", import_connections, only=_ticked(request), answers=_answers(request))


def variables(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _page(request, "variables")
    return _answer(request, "variables", import_variables, only=_ticked(request))


@editors
def sqoop(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _page(request, "sqoop", hives=Connection.objects.that_are(HiveServer2))
    files = {
        file.name or "": texts.as_written(file.read(texts.LARGEST_FILE + 1)) for file in request.FILES.getlist("more")
    }
    choices = {key: request.POST.get(key, "") for key in ("hive", "name")}
    return _answer(
        request,
        "sqoop",
        import_sqoop,
        saves_pipeline=True,
        answers=_answers(request),
        files=files,
        **choices,
    )


def _page(request: HttpRequest, tab: str, **context: Any) -> HttpResponse:
    limits = {"largest": texts.LARGEST_FILE, "too_large": texts.TOO_LARGE}
    return render(request, f"importers/{tab}.html", {"tab": tab} | limits | context)


def _answer(request: HttpRequest, tab: str, importer: Callable[..., Report], **options: Any) -> HttpResponse:
    is_preview = request.POST.get("action") != "confirm"
    actor, replace = request.user.get_username(), "replace" in request.POST
    report = importer(_source(request), actor, is_preview=is_preview, replace=replace, **options)
    context = {"report": report, "tab": tab, "is_done": not is_preview and report.has_saved}
    return render(request, "importers/report.html", context)


def _source(request: HttpRequest) -> bytes | str:
    upload, pasted = request.FILES.get("file"), request.POST.get("text", "")
    if upload and pasted.strip():
        raise Problem("There is both pasted text and a file. Remove one.")
    if not upload and not pasted.strip():
        raise Problem("Paste the text, or choose a file.")
    return upload.read(texts.LARGEST_FILE + 1) if upload else pasted


def _ticked(request: HttpRequest) -> list[str] | None:
    return request.POST.getlist("only") if request.POST.get("action") == "confirm" else None


def _answers(request: HttpRequest) -> dict[str, str]:
    posted = request.POST.dict()
    return {key.removeprefix(_ANSWER): str(value) for key, value in posted.items() if key.startswith(_ANSWER) and value}
