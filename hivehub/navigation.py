"""The sidebar."""

from typing import Any

from django.http import HttpRequest

from hivehub import demo_mail

# Each with its page, its icon, and the first parts of the paths that belong to it.
SECTIONS = {
    "Overview": ("overview", "home", [""]),
    "Pipelines": ("pipelines", "pipeline", ["pipelines", "transfers", "drafts", "backfills"]),
    "Runs": ("runs", "history", ["runs"]),
    "Browse": ("browse-first", "database", ["browse"]),
    "Console": ("console", "terminal", ["console"]),
    "Connections": ("connections", "plug", ["connections"]),
    "Settings": ("settings", "settings", ["settings"]),
}


def navigation(request: HttpRequest) -> dict[str, Any]:
    here = request.path.split("/")[1]
    sections = SECTIONS | ({"Mail": ("mail", "mail", ["mail"])} if demo_mail.folder().exists() else {})
    return {"navigation": [(label, page, icon, here in paths) for label, (page, icon, paths) in sections.items()]}
