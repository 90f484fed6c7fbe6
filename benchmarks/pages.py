"""How long pages and commands take, in a home that holds whatever the other parts left."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import urllib3
from django.test import Client

from accounts.models import User
from hivehub.sandbox.layout import Layout
from pipelines.models import Run
from tests.support.hub import Server, cli, save, sql, start, wait

HEADINGS = ("Page or command", "Time")


def measure(server: Server, layout: Layout) -> Iterator[tuple[str, str]]:
    pipeline = wait(start(save(sql("SELECT 1")))).pipeline
    largest = max(Run.objects.all(), key=lambda run: run.step_runs.count())
    (client := Client()).force_login(User.objects.create_superuser("benchmark"))
    cookies = {"Cookie": client.cookies.output(attrs=[], header="", sep=";").strip()}
    pages = {
        "Overview": "/",
        "Pipelines": "/pipelines/",
        "Run history": "/runs/",
        "A Pipeline": pipeline.get_absolute_url(),
        f"A Run of {largest.step_runs.count():,} Steps and items": largest.get_absolute_url(),
        "A table's sample rows": "/browse/mysql_default/sample/?database=bench&table=lineitem",
    }

    def load(path: str) -> None:
        assert urllib3.request("GET", server.url + path, headers=cookies, redirect=False).status == 200

    for name, path in pages.items():
        yield name, _time(partial(load, path))
    yield "hivehub --help", _time(partial(cli, "--help"))
    yield "hivehub run --wait, one Step", _time(partial(cli, "run", pipeline, "--wait"))


def _time(work: Callable[[], object]) -> str:
    def once() -> float:
        started = time.monotonic()
        work()
        return time.monotonic() - started

    return f"{median(once() for _ in range(7)) * 1000:.0f} ms"
