"""The files in a storage: browsing them, and uploading one."""

import posixpath
import re
import shutil
from dataclasses import dataclass
from itertools import accumulate, count
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from accounts.models import audit, signed_in
from connections import errands, jobs
from connections.connectors.base import Browsable
from connections.connectors.catalog import SAMPLE_ROWS, Column, Result
from connections.connectors.errors import Problem
from connections.connectors.files.options import FileSelection, format_of, split_name
from connections.connectors.storage import paths
from connections.connectors.storage.base import Entry, Storage
from connections.models import Connection, connector_named

LISTED_ENTRIES = 1000
LARGEST_UPLOAD = 2 << 30
UPLOADS = "uploads"


@dataclass
class Listing:
    entries: list[Entry]
    total: int
    # Each folder on the way there: its name and its path.
    trail: list[tuple[str, str]]
    # Ticked, and not among the entries.
    elsewhere: list[str]


def page(request: HttpRequest, name: str) -> HttpResponse:
    usable = Connection.objects.open_to(signed_in(request))
    context = {
        "connection": Connection.objects.named(name, Storage),
        "databases": usable.that_are(Browsable),
        "storages": usable.that_are(Storage),
        "file": request.GET.get("file", ""),
    }
    return render(request, "files/browse.html", context)


def folder(request: HttpRequest, name: str) -> HttpResponse:
    return listing(request, connector_named(name, Storage), "files/links.html", [])


def listing(request: HttpRequest, storage: Storage, template: str, ticked: list[str]) -> HttpResponse:
    chosen = request.GET.get("file") or (ticked[-1] if ticked else "")
    where = paths.inside(storage, request.GET.get("folder", posixpath.dirname(chosen)))
    context = {"storage": storage.name, "can_upload": not storage.read_only, "largest_upload": LARGEST_UPLOAD}
    return errands.start(
        request, _list, storage, where, ticked, template=template, chosen=chosen, ticked=ticked, **context
    )


def _list(progress: errands.Progress, storage: Storage, where: str, ticked: list[str]) -> Listing:
    entries, names = paths.listing(storage.impatient(), where), list(filter(None, where.split("/")))
    shown = {entry.path for entry in entries[:LISTED_ENTRIES]}
    trail = list(zip(names, accumulate(names, posixpath.join), strict=True))
    return Listing(entries[:LISTED_ENTRIES], len(entries), trail, [path for path in ticked if path not in shown])


def sample(request: HttpRequest, name: str) -> HttpResponse:
    storage, path = connector_named(name, Storage), request.GET.get("file", "")
    return errands.start(request, _sample, storage, path, template="files/sample.html", storage=name, file=path)


def _sample(progress: errands.Progress, storage: Storage, path: str) -> Result:
    with storage.impatient().open_source(FileSelection(pattern=paths.escaped(path))) as source:
        rows = zip(*(column.to_pylist() for column in source.head(SAMPLE_ROWS).columns), strict=True)
        return jobs.for_showing(Result([Column(column.name, column.source_type) for column in source.columns], rows))


@require_http_methods(["PUT"])
def upload(request: HttpRequest, name: str) -> JsonResponse:
    """The body is the file itself, so that its size is known, and can be refused, before any of it is read."""
    try:
        path = _store(request, connector_named(name, Storage).impatient())
    except Problem as problem:
        return JsonResponse({"problem": problem.message}, status=409)
    audit(request.user.get_username(), "uploaded a file", f"{name}: {path}")
    return JsonResponse({"path": path})


def _store(request: Any, storage: Storage) -> str:
    size = int(request.META.get("CONTENT_LENGTH") or 0)
    if not size:
        raise Problem("That file is empty. Choose another.")
    if size > LARGEST_UPLOAD:
        raise Problem(
            f"An upload may have up to {LARGEST_UPLOAD >> 30} GB. Pack it with gzip, or put it there yourself."
        )
    path = _unused_path(storage, request.GET.get("name", ""))
    format_of(path)
    with storage.publishing(path) as file:
        shutil.copyfileobj(request, file, 1 << 20)
        if file.tell() != size:
            raise Problem("The upload was cut short, so nothing was stored. Try again.")
    return path


def _unused_path(storage: Storage, wanted: str) -> str:
    """An upload never replaces a file that a Pipeline may be reading."""
    name = re.sub(r"[^\w.-]+", "_", wanted[-60:]).strip("._-") or "upload.csv"
    stem, taken = split_name(name)[0], {entry.name.lower() for entry in paths.listing(storage, UPLOADS)}
    candidates = (name if number == 1 else f"{stem}_{number}{name.removeprefix(stem)}" for number in count(1))
    return f"{UPLOADS}/{next(candidate for candidate in candidates if candidate.lower() not in taken)}"
