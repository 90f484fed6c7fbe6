"""The sidebar."""

from functools import cache
from typing import Any

from django.http import HttpRequest
from django.urls import resolve, reverse

from accounts import access
from accounts.models import Role, signed_in
from hivehub import demo_mail

# Each with its page, its icon, and the first parts of the paths that belong to it.
SECTIONS = {
    "Overview": ("overview", "home", [""]),
    "Pipelines": ("pipelines", "pipeline", ["pipelines", "transfers", "drafts", "backfills"]),
    "Runs": ("runs", "history", ["runs"]),
    "Tables": ("tables", "table", ["tables"]),
    "Browse": ("browse-first", "database", ["browse"]),
    "Console": ("console", "terminal", ["console"]),
    "Connections": ("connections", "plug", ["connections", "import"]),
    "Health": ("health", "shield", ["health"]),
    "API": ("api", "code", ["api"]),
    "People": ("users", "people", ["people"]),
    "Settings": ("settings", "settings", ["settings"]),
}


@cache
def _role_for(page: str) -> Role:
    return access.needed_for(resolve(reverse(page)).func, "GET")


def navigation(request: HttpRequest) -> dict[str, Any]:
    def entries() -> list[tuple[str, str, str, bool]]:
        if not request.user.is_authenticated:
            return []
        here, user = request.path.split("/")[1], signed_in(request)
        sections = SECTIONS | ({"Mail": ("mail", "mail", ["mail"])} if demo_mail.folder().exists() else {})
        return [
            (label, page, icon, here in paths)
            for label, (page, icon, paths) in sections.items()
            if user.has_role(_role_for(page))
        ]

    # Not called, since fragments have no sidebar.
    return {"navigation": entries}
