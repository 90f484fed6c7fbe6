"""The search box's suggestions, and its page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.access import viewers
from pipelines import search

SUGGESTED, LISTED = 5, 30


@viewers
def find(request: HttpRequest) -> HttpResponse:
    text, is_suggesting = request.GET.get("q", "").replace("\0", " ").strip(), "HX-Request" in request.headers
    if is_suggesting and not text:
        return HttpResponse()
    most = SUGGESTED if is_suggesting else LISTED
    found = {
        "pipelines": search.pipelines(text).select_related("current"),
        "tables": search.tables(text).in_use().select_related("connection", "last_load"),
        "connections": search.connections(text),
    }
    lists = {kind: list(search.best_first(rows, text)[: most + 1]) if text else [] for kind, rows in found.items()}
    context = {kind: rows[:most] for kind, rows in lists.items()}
    has_more = {kind: len(rows) > most for kind, rows in lists.items()}
    template = "search/found.html" if is_suggesting else "search/page.html"
    return render(request, template, {**context, "has_more": has_more, "text": text})
