"""What keeps pages quick in a crowded home. The times themselves are in benchmarks/scale.py."""

import re

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from accounts import tokens
from accounts.models import Role
from pipelines import logs
from pipelines.engine import commands
from pipelines.models import Load
from pipelines.views import polling
from tests.support import crowd
from tests.support.hub import start, unique, value
from tests.support.pages import HTMX
from tests.support.people import ACTOR, person, signed_in


@pytest.fixture
def undone(hub):
    """What the test adds is gone after it. The server waits meanwhile."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def test_the_number_of_queries_does_not_grow_with_the_data(web, admin, undone):
    headers = {"Authorization": f"Bearer {tokens.create(admin, unique('token'), ACTOR)}"}

    def queries(path):
        with CaptureQueriesContext(connection) as captured:
            assert web.get(path, headers=headers).status_code == 200, path
        return len(captured)

    def survey(pipelines, runs, items):
        paths = crowd.lists(crowd.fill(pipelines, runs)[0])
        # An empty list takes fewer queries.
        Load.objects.update(is_flagged=True)
        crowd.add_log(run := crowd.wide_run(items), items * 10, 5)
        page = run.get_absolute_url()
        paths |= {"A wide Run": page, "Its log": f"{page}log/", "Its JSON": f"/api/v1{page[:-1]}"}
        # The second look, since the first may fill a cache.
        return {name: queries(path) and queries(path) for name, path in paths.items()}

    few, many = survey(2, 20, 2), survey(20, 60, 300)
    assert {name: (few[name], count) for name, count in many.items() if count > few[name]} == {}


def numbers(text):
    return list(map(int, re.findall(r"line (\d+)", re.sub("</?mark>", "", text))))


@pytest.mark.parametrize(("items", "in_a_chunk"), [(1, 200), (50, 1)])
def test_a_long_log_opens_at_its_end_and_all_of_it_can_be_reached(web, undone, items, in_a_chunk):
    crowd.add_log(run := crowd.wide_run(items), 2500, in_a_chunk)
    url, seen = f"/runs/{run.id}/log/", []
    while url:
        text = web.get(url).text
        assert len(numbers(text)) <= logs.LINES + in_a_chunk
        seen, url = numbers(text) + seen, "".join(re.findall(r'data-earlier="([^"]+)', text)).replace("&amp;", "&")
    assert seen == list(range(2500))
    assert numbers(web.get(f"/runs/{run.id}/log/?q=LINE+7+of").text) == [7]
    assert numbers(web.get(f"/runs/{run.id}/log.txt").getvalue().decode()) == seen
    assert not web.get(f"/runs/{run.id}/log/?after={logs.ends(run)[0]}").text


def test_a_search_of_the_log_takes_its_words_as_text(web, undone):
    crowd.add_log(run := crowd.wide_run(1), 1)
    run.chunks.update(text="ÄRGER <b>&amp; 100%\nother\n")
    for text, shown in [("ärger", "<mark>ÄRGER</mark> &lt;b&gt;&amp;amp; 100%"), ("<B>", "<mark>&lt;b&gt;</mark>")]:
        assert shown in web.get(f"/runs/{run.id}/log/", {"q": text}).text
    for text in ("1%0", ".*", "(ä"):
        assert "<div>" not in web.get(f"/runs/{run.id}/log/", {"q": text}).text


def test_watchers_of_a_live_run_share_its_page_but_not_their_rights(hub, monkeypatch):
    # As when many are watching.
    monkeypatch.setattr(polling, "SHARE", 0.0001)
    monkeypatch.setattr(polling, "LONGEST_PAUSE", 600)
    monkeypatch.setattr(polling, "_booked_until", 0)
    run = start(value("1", queue=unique("idle")))
    first, second, viewer = (signed_in(person(role)) for role in (Role.OPERATOR, Role.OPERATOR, Role.VIEWER))
    pages = [web.get(run.get_absolute_url(), headers=HTMX) for web in (first, first, second, viewer)]
    waits = [int(page["Poll-After"]) for page in pages]
    assert pages[1].text == pages[2].text and waits[0] < waits[1]
    assert "csrf" not in pages[1].text and 'id="cancel"' in pages[1].text and 'id="cancel"' not in pages[3].text
    commands.cancel(run, ACTOR)
    assert "Cancelled" in second.get(run.get_absolute_url(), headers=HTMX).text
