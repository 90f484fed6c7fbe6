"""Pages and API lists in a crowded home, a huge log, and a transfer under many eyes. It leaves the home crowded."""

import itertools
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from statistics import median

import psutil
import urllib3

from accounts import tokens
from accounts.models import Role, User
from benchmarks.tables import DATABASE
from benchmarks.timing import time_run
from hivehub.sandbox.layout import Layout
from pipelines.engine import commands
from pipelines.models import Pipeline, Run, StepRun
from tests.support import crowd
from tests.support.clients import HiveClient
from tests.support.hub import Server, copy, save, start, unique
from tests.support.pages import HTMX
from tests.support.people import ACTOR, person, signed_in

HEADINGS = ("With 1,000 Pipelines and a million StepRuns", "Median", "Slowest")
LINES, ITEMS = 1_000_000, 20_000
WATCHERS, OTHER_RUNS, ROUNDS = 50, 5, 3
# As in templates/runs/live.html.
POLL_SECONDS = 0.3


class Visitor:
    def __init__(self, server: Server, user: User) -> None:
        self._pool = urllib3.connection_from_url(server.url)
        self._headers = {
            "Connection": "close",
            "Cookie": signed_in(user).cookies.output(attrs=[], header="", sep=";").strip(),
            "Authorization": f"Bearer {tokens.create(user, 'benchmark', ACTOR)}",
        }

    def get(self, path: str, headers: dict[str, str] | None = None) -> urllib3.BaseHTTPResponse:
        answer = self._pool.request("GET", path, headers=self._headers | (headers or {}), redirect=False)
        assert answer.status == 200, (path, answer.status)
        return answer

    def times(self, *paths: str) -> tuple[str, str]:
        """Of seven tries, after two that warm the web server's processes."""
        taken = []
        for _ in range(9):
            started = time.monotonic()
            for path in paths:
                self.get(path)
            taken.append((time.monotonic() - started) * 1000)
        return f"{median(taken[2:]):.0f} ms", f"{max(taken[2:]):.0f} ms"


def measure(server: Server, layout: Layout) -> Iterator[tuple[str, str, str]]:
    pipelines = crowd.fill()
    assert StepRun.objects.count() >= 1_000_000
    admin = Visitor(server, person(Role.ADMIN))
    for name, path in crowd.lists(pipelines[0]).items():
        yield name, *admin.times(path)
    for what, items, in_a_chunk in (("one Step", 1, 200), (f"{ITEMS:,} items", ITEMS, 5)):
        crowd.add_log(run := crowd.wide_run(items), LINES, in_a_chunk)
        page = run.get_absolute_url()
        yield (
            f"A million lines from {what}: page and log",
            *admin.times(page, f"{page}log/", f"{page}log/?statements=1"),
        )
        yield "… searched for its first line", *admin.times(f"{page}log/?q=line+0+of")
        started = time.monotonic()
        assert admin.get(f"{page}log.txt").data.count(b" line ") == LINES
        yield "… downloaded", f"{time.monotonic() - started:.1f} s", ""
    yield from _watched_transfer(server, layout)


def _watched_transfer(server: Server, layout: Layout) -> Iterator[tuple[str, str, str]]:
    sensor = {"kind": "wait_for_sql", "connection": "mysql_default", "sql": "SELECT 0", "interval": "1h"}
    others = [start(sensor) for _ in range(OTHER_RUNS)]
    watchers = [Visitor(server, person(Role.OPERATOR)) for _ in range(WATCHERS)]
    with closing(HiveClient(layout, unique("bench"))) as hive:
        pipeline = save(copy(f"{DATABASE}.lineitem", f"{hive.database}.lineitem"))
        time_run(pipeline, server.process)
        alone, watched, pauses = [], [], list[float]()
        for _ in range(ROUNDS):
            alone.append(time_run(pipeline, server.process).seconds)
            with _watching(watchers, pipeline, others, pauses):
                before, started = _web_cpu(server), time.monotonic()
                watched.append(time_run(pipeline, server.process).seconds)
                share = (_web_cpu(server) - before) / (time.monotonic() - started)
    for run in others:
        commands.cancel(run, ACTOR)
    yield "A transfer of lineitem", f"{median(alone):.2f} s", f"{max(alone):.2f} s"
    yield f"… with {WATCHERS} people watching", f"{median(watched):.2f} s", f"{max(watched):.2f} s"
    yield "… slower by", f"{median(watched) / median(alone) - 1:.1%}", ""
    yield "… the web server's share of a core", f"{share:.1%}", ""
    yield "… a page is refreshed every", f"{median(pauses):.1f} s", f"{max(pauses):.1f} s"


def _web_cpu(server: Server) -> float:
    def listens(process: psutil.Process) -> bool:
        return any(server.url.endswith(f":{link.laddr.port}") for link in process.net_connections())

    return sum(sum(child.cpu_times()[:2]) for child in server.process.children(recursive=True) if listens(child))


@contextmanager
def _watching(watchers: list[Visitor], pipeline: Pipeline, others: list[Run], pauses: list[float]) -> Iterator[None]:
    """Half watch the transfer that is about to start, and the rest other live Runs. Each asks as a page does."""
    stop, coming = threading.Event(), Run.objects.latest("id").id + 1
    has_started = threading.Event()

    def watch(visitor: Visitor, other: Run, is_of_transfer: bool, delay: float) -> None:
        shown = [b"", b""]
        while not stop.wait(delay):
            page = f"/runs/{coming if is_of_transfer and has_started.is_set() else other.id}/"
            answer = visitor.get(page, HTMX)
            ends = answer.data.partition(b'data-log-ends="')[2].partition(b'"')[0].split()
            for pane, old, new in zip(("", "?statements=1"), shown, ends, strict=True):
                if new != old:
                    visitor.get(f"{page}log/{pane}", HTMX)
            shown = ends
            pauses.append(delay := max(POLL_SECONDS, int(answer.headers["Poll-After"]) / 1000))

    def notice_start() -> None:
        while not stop.wait(0.1) and not pipeline.runs.filter(id=coming).exists():
            pass
        has_started.set()

    threads = [threading.Thread(target=notice_start)] + [
        threading.Thread(target=watch, args=(visitor, other, number % 2 == 0, number / len(watchers) * 3))
        for number, (visitor, other) in enumerate(zip(watchers, itertools.cycle(others)))
    ]
    for thread in threads:
        thread.start()
    try:
        time.sleep(8)  # until they have all arrived
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()
