import re
import uuid

import pytest
from django.test import Client
from django.urls import get_resolver

OPEN = ("sign-in/", "sign-out/", "first-admin/<token>/", "healthz")


def routes(resolver):
    for entry in resolver.url_patterns:
        yield from routes(entry) if hasattr(entry, "url_patterns") else [str(entry.pattern)]


def test_every_page_and_fragment_needs_a_sign_in(hub):
    for route in set(routes(get_resolver())) - set(OPEN):
        path = "/" + re.sub("<[^>]+>", lambda part: str(uuid.uuid4()) if "uuid" in part[0] else "1", route)
        for ask in (Client().get, Client().post):
            assert ask(path)["Location"].startswith("/sign-in/"), path
            fragment = ask(path, headers={"HX-Request": "true"})
            assert (fragment.content, fragment["HX-Redirect"][:9]) == (b"", "/sign-in/"), path


def test_a_post_from_another_site_is_refused(hub, admin):
    client = Client(enforce_csrf_checks=True)
    client.force_login(admin)
    assert client.post("/connections/mysql_default/delete/").status_code == 403


@pytest.mark.parametrize("path", ["/connections/mysql_default/test/", "/connections/mysql_default/delete/"])
def test_a_link_changes_nothing(web, path):
    assert web.get(path).status_code == 405


def test_pages_are_kept_in_no_cache(web):
    page = web.get("/connections/")
    assert "no-store" in page["Cache-Control"] and "HX-Request" in page["Vary"]
    assert '"history": "reload"' in page.text
