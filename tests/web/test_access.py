"""Every URL and API route, as each role and as nobody. A new route fails here until it is given its place."""

import html
import re
import uuid
from collections import deque
from urllib.parse import unquote

import pytest
from django.test import Client
from django.urls import get_resolver, resolve

from accounts import access, tokens
from accounts.models import Role
from hivehub.api.routing import all_routes
from pipelines.engine import backfills
from tests.support.hub import copy, sql, wait
from tests.support.pages import HTMX
from tests.support.people import ACTOR, person, signed_in

# With what nobody gets for a GET.
OPEN = {
    "/sign-in/": 200,
    "/sign-in/oidc/": 404,
    "/sign-in/oidc/return/": 404,
    "/sign-out/": 405,
    "/first-admin/<token>/": 403,
    "/password/": 200,
    "/password/<uidb64>/<token>/": 200,
    "/healthz": 200,
    "/metrics": 401,
    "/api/v1/openapi.json": 200,
    "/api/v1/<path:rest>": 404,
}
# By the role that may look, and the one that may post.
PAGES = {
    (Role.VIEWER, Role.VIEWER): """
        / /account/ /account/password/ /account/tokens/ /account/tokens/<int:id>/revoke/ /api/ /connections/
        /pipelines/ /pipelines/<name>/ /pipelines/<name>/versions/
        /runs/ /runs/<int:id>/ /runs/<int:id>/log/ /runs/<int:id>/log.txt /runs/<int:id>/result.csv
        /runs/<int:id>/loads/ /search/ /tables/ /tables/<connection>/<table>/""",
    (Role.VIEWER, Role.OPERATOR): "/backfills/<int:id>/",
    (Role.OPERATOR, Role.OPERATOR): """
        /errands/<uuid:id>/ /health/ /runs/<int:id>/act/ /runs/<int:id>/compare/ /loads/<int:id>/accept/
        /pipelines/<name>/run/ /pipelines/<name>/pause/ /pipelines/<name>/backfill/ /pipelines/<name>/watermark/""",
    (Role.EDITOR, Role.EDITOR): """
        /connections/-/new/ /connections/-/new/<kind>/ /connections/-/new/<kind>/uri/
        /connections/<name>/ /connections/<name>/test/ /connections/<name>/delete/
        /browse/ /browse/<name>/ /browse/<name>/<part>/ /import/ /import/sqoop/
        /pipelines/-/new/ /pipelines/<name>/edit/ /pipelines/<name>/delete/ /pipelines/<name>/restore/
        /transfers/new/ /transfers/new/picker/ /drafts/<uuid:id>/ /drafts/<uuid:id>/yaml/ /drafts/<uuid:id>/merge/
        /drafts/<uuid:id>/tables/ /drafts/<uuid:id>/columns/ /drafts/<uuid:id>/finish/
        /files/<name>/ /files/<name>/folder/ /files/<name>/sample/ /files/<name>/upload/
        /console/ /console/run/ /console/history/ /console/columns/ /console/save/
        /console/<uuid:id>/cancel/ /console/<uuid:id>/result.csv""",
    (Role.EDITOR, Role.ADMIN): "/settings/",
    (Role.ADMIN, Role.ADMIN): """
        /people/ /people/new/ /people/<int:id>/ /people/groups/ /people/audit/ /connections/<name>/groups/
        /import/variables/ /health/resume/ /mail/ /mail/<key>/""",
}
API = {
    Role.VIEWER: """
        GET /connections, GET /connections/{name}, GET /health, GET /watermarks, GET /tokens, DELETE /tokens/{id},
        GET /pipelines, GET /pipelines/{name}, GET /pipelines/{name}/versions, GET /pipelines/{name}/versions/{number},
        GET /runs, GET /runs/{id}, GET /runs/{id}/progress, GET /runs/{id}/attempts, GET /runs/{id}/logs,
        GET /tables, GET /tables/{id}/links, GET /tables/{id}/loads""",
    Role.OPERATOR: """
        GET /jobs/{id}, DELETE /jobs/{id}, POST /pipelines/{name}/pause, POST /pipelines/{name}/resume,
        POST /runs, POST /runs/{id}/cancel, POST /runs/{id}/retry, POST /runs/{id}/resolve, POST /runs/{id}/mark,
        POST /runs/{id}/undo, POST /runs/{id}/compare, POST /watermarks/{id}""",
    Role.EDITOR: """
        POST /imports/connections, POST /imports/sqoop,
        POST /apply, POST /query, GET /pools, GET /variables,
        POST /connections, DELETE /connections/{name}, POST /connections/{name}/test,
        POST /pipelines, PUT /pipelines/{name}, DELETE /pipelines/{name},
        POST /pipelines/{name}/versions/{number}/restore""",
    Role.ADMIN: """
        POST /imports/variables,
        PUT /pools/{name}, DELETE /pools/{name}, PUT /variables/{name}, DELETE /variables/{name},
        PUT /connections/{name}/groups,
        GET /audit, GET /groups, POST /groups, DELETE /groups/{id}, POST /tokens,
        GET /users, POST /users, PUT /users/{name}, PUT /users/{name}/password, POST /users/{name}/link""",
}
PAGE_ROLES = {route: roles for roles, routes in PAGES.items() for route in routes.split()}
API_ROLES = {tuple(route.split()): role for role, routes in API.items() for route in routes.split(",")}


def routes(resolver, prefix="/"):
    for entry in resolver.url_patterns:
        route = f"{prefix}{entry.pattern}"
        yield from routes(entry, route) if hasattr(entry, "url_patterns") else [route]


def path_of(route):
    """It names nothing that exists, so that a post which is let through changes nothing."""
    return re.sub("[<{][^>}]+[>}]", lambda part: str(uuid.uuid4()) if "uuid" in part[0] else "999999", route)


def test_every_route_is_known(state):
    assert set(routes(get_resolver())) == {*OPEN, *PAGE_ROLES}
    assert {(route.method, route.path) for route in all_routes()} == set(API_ROLES)


def test_nobody_is_sent_to_sign_in(hub):
    assert {route: Client().get(path_of(route)).status_code for route in OPEN} == OPEN
    token = {"Authorization": f"Bearer {tokens.create(person(Role.ADMIN), 'walk', ACTOR)}"}
    for path in map(path_of, PAGE_ROLES):
        for ask in (Client().get, Client().post):
            assert ask(path, headers=token)["Location"].startswith("/sign-in/"), path
            fragment = ask(path, headers=HTMX)
            assert (fragment.content, fragment["HX-Redirect"][:9]) == (b"", "/sign-in/"), path


@pytest.mark.parametrize("role", Role, ids=lambda role: role.name)
def test_each_page_and_fragment_is_for_its_role(hub, role):
    web = signed_in(person(role))
    for route, (to_look, to_post) in PAGE_ROLES.items():
        for ask, needed in ((web.get, to_look), (web.post, to_post)):
            for headers in ({}, HTMX) if role < needed else [HTMX]:
                answer = ask(path_of(route), headers=headers)
                is_refused = answer.status_code == 403 and access.refusal(role, needed) in answer.text
                assert (is_refused, answer.status_code == 403) == (role < needed,) * 2, (route, ask.__name__)


@pytest.mark.parametrize("role", [None, *Role], ids=lambda role: role.name if role else "nobody")
def test_each_api_route_is_for_its_role(hub, admin, role):
    # An admin's cookie adds nothing.
    web = signed_in(admin)
    headers = {"Authorization": f"Bearer {tokens.create(person(role), 'walk', ACTOR)}"} if role else {}
    for (method, route), needed in API_ROLES.items():
        status = web.generic(method, f"/api/v1{path_of(route)}", "{}", "application/json", headers=headers).status_code
        refusal = 401 if not role else 403 if role < needed else None
        assert status == refusal if refusal else status in (200, 400, 404, 422), (method, route, status)


@pytest.fixture(scope="module")
def something_to_show(hub, database):
    transfer = copy("shop.products", f"{database}.shown_to_roles", mode="append", watermark="id")
    run = hub.run({"copy": transfer, "rows": sql("SELECT 1"), "broken": sql("SELEC")})
    day = hub.run(sql("SELECT 1"), schedule="@yearly").pipeline
    backfill = backfills.start(day, *[day.next_run_at.date().replace(year=2020)] * 2, "all", 1, actor=ACTOR)
    wait(backfill.runs.get())
    steps = [step.get_absolute_url() for step in run.step_runs.all()]
    return [*steps, run.pipeline.get_absolute_url(), backfill.get_absolute_url()]


@pytest.mark.parametrize("role", [Role.VIEWER, Role.OPERATOR, Role.EDITOR], ids=lambda role: role.name)
def test_no_page_offers_what_its_reader_may_not_do(something_to_show, role):
    web, waiting, kinds, offered = signed_in(person(role)), deque([*something_to_show, "/"]), set(), set()
    while waiting:
        page = web.get(here := waiting.popleft())
        text = page.text if "html" in page.get("Content-Type", "") and not page.streaming else ""
        for attribute, target in re.findall(r'\b(href|hx-get|hx-post|action|formaction)="([/?][^"#]*)', text):
            url = html.unescape(target if target[0] == "/" else here.partition("?")[0] + target)
            if url.startswith("/static/"):
                continue
            match = resolve(unquote(url.partition("?")[0]))
            is_link = attribute in ("href", "hx-get")
            if role < PAGE_ROLES.get(f"/{match.route}", (0, 0))[not is_link]:
                offered.add((resolve(here.partition("?")[0]).route, match.route))
            elif attribute == "href" and (kind := (match.route, *re.findall(r"tab=\w+", url))) not in kinds:
                kinds.add(kind)
                waiting.append(url)
    assert len(kinds) > 8 and offered == set()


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
