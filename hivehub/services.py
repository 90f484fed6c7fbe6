"""The processes that make up a running HiveHub, and keeping them alive."""

import logging
import shutil
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import psutil
from django import db
from django.conf import settings
from filelock import FileLock, Timeout

from connections.connectors import network
from connections.connectors.errors import Problem
from hivehub import processes
from hivehub.home import home
from hivehub.processes import LOOPBACK, STOP_SIGNALS, Fork, Program
from hivehub.sandbox import downloads
from hivehub.sandbox.control import Announce
from hivehub.upkeep.logs import say

FIRST_PORT = 8000
# For a process to end once its work has.
ENDING_SECONDS = 10

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Site:
    host: str
    port: int

    @classmethod
    def choose(cls, host: str, port: int | None) -> Site:
        for candidate in [port] if port else range(FIRST_PORT, FIRST_PORT + 100):
            if processes.is_free(candidate, host):
                return cls(host, candidate)
        where = network.address(host, port or FIRST_PORT)
        raise Problem(f"HiveHub cannot listen on {where}. Stop what uses it, or choose another --host or --port.")

    @property
    def reachable_host(self) -> str:
        return {"0.0.0.0": LOOPBACK, "::": "::1"}.get(self.host, self.host)

    @property
    def url(self) -> str:
        return settings.PUBLIC_URL or f"http://{network.address(self.reachable_host, self.port)}"


@contextmanager
def until_signalled() -> Iterator[None]:
    def stop(*signal_details: object) -> None:
        # A second Ctrl-C must not cut the cleaning up short.
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *details: None)
        raise KeyboardInterrupt

    for number in STOP_SIGNALS:
        signal.signal(number, stop)
    with suppress(KeyboardInterrupt):
        yield


@contextmanager
def only_server() -> Iterator[None]:
    try:
        lock = FileLock(home() / "serve.lock").acquire(blocking=False)
    except Timeout:
        raise Problem(f"HiveHub is already serving {home()}. Stop it, or set another HIVEHUB_HOME.") from None
    with lock:
        yield


def web_server(site: Site, usual_processes: int) -> Fork:
    from hivehub import key_check, parts

    key_check.refuse_other_secret_key()
    parts.load(*parts.FOR_WEB)
    # Whoever listens beyond loopback without naming an address expects every name of this machine to work.
    is_open = site.host not in (LOOPBACK, "localhost", "::1")
    address, count = network.address(site.host, site.port), settings.WEB_PROCESSES or usual_processes
    server = parts.WebServer(address, count, answers_any_name=is_open and not settings.NAMED_HOSTS)
    return Fork("The web server", work=server.run)


def workers(queues: Sequence[str], slots: int | None = None, with_scheduler: bool = False) -> list[Fork]:
    from hivehub import parts

    parts.load(*parts.FOR_WORKERS)
    forks = [Fork("The worker", work=partial(parts.work_on_steps, queues, slots or settings.WORKER_SLOTS))]
    # A worker on another queue may be on another network, where a Test would mislead.
    if "default" in queues:
        forks.append(Fork("The worker for short tasks", work=partial(parts.work_on_short_tasks, with_scheduler)))
    return forks


def _private_redis(socket: Path) -> Program:
    server = shutil.which("redis-server") or str(downloads.redis() / "bin/redis-server")
    options = ["--port", "0", "--unixsocket", str(socket), "--unixsocketperm", "700", "--save", ""]
    return Program("Redis", [server, *options], home() / "redis.log")


class Supervised:
    """Starts programs, starts again any that dies, and stops them all at the end."""

    def __init__(self, programs: Sequence[Program], records: Path | None = None) -> None:
        self._programs, self._records = programs, records
        self._running: dict[str, psutil.Process] = {}

    def __enter__(self) -> Self:
        try:
            for program in self._programs:
                self._start(program)
        except BaseException:
            self.__exit__()
            raise
        return self

    def _start(self, program: Program) -> None:
        db.connections.close_all()  # a fork must not share them
        self._running[program.name] = process = program.start()
        if self._records:
            processes.remember(process, self._records / program.name)

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        def all_alive_and_ready() -> bool:
            for program in self._programs:
                if not processes.is_alive(self._running[program.name]):
                    raise program.failure("stopped while starting")
            return is_ready()

        self._programs[0].wait_until(self._running[self._programs[0].name], all_alive_and_ready)

    def keep_alive(self, *others: Supervised) -> None:
        while True:
            time.sleep(1)
            for group in (self, *others):
                group._revive()

    def _revive(self) -> None:
        for program in self._programs:
            if not processes.is_alive(self._running[program.name]):
                logger.warning("%s stopped, and is being started again.", program.name)
                processes.stop([self._running[program.name]])
                self._start(program)

    def __exit__(self, *exception: object) -> None:
        with processes.stopping(self._running.values()) as asked, suppress(KeyboardInterrupt):
            if processes.wait_for_end(asked, settings.HAND_BACK_SECONDS + 3):
                return
            usual = signal.signal(signal.SIGINT, signal.default_int_handler)
            try:
                say(f"Waiting up to {settings.STOP_SECONDS} s for work that cannot be handed back. Ctrl-C kills it.")
                processes.wait_for_end(asked, settings.STOP_SECONDS - settings.HAND_BACK_SECONDS + ENDING_SECONDS)
            finally:
                signal.signal(signal.SIGINT, usual)


def serve(site: Site, announce: Announce, on_ready: Callable[[], None]) -> None:
    from pipelines.engine import health

    records = home() / "processes"
    records.mkdir(exist_ok=True)
    # What a killed server left running would hold its port and its socket.
    processes.stop(filter(None, map(processes.recall, records.iterdir())), ENDING_SECONDS)
    with announce("Installing Redis"):
        socket = settings.PRIVATE_REDIS_SOCKET
        brokers = [] if settings.REDIS_URL else [_private_redis(socket)]
    socket.unlink(missing_ok=True)
    health.forget()
    with Supervised(brokers, records) as broker:
        at_work = workers(["default"], with_scheduler=True)
        forks = [replace(fork, work=partial(_linking_to, site, fork.work)) for fork in at_work]
        # With one process, pages can take no more than a core from the Steps beside them.
        forks.append(web_server(site, usual_processes=1))
        if brokers:
            broker.wait_until(socket.exists)
        check_redis()
        with Supervised(forks, records) as running:
            with announce("Starting HiveHub"):
                running.wait_until(lambda: processes.is_listening(site.port, site.reachable_host))
                running.wait_until(lambda: not health.complaints())
            on_ready()
            running.keep_alive(broker)


def _linking_to(site: Site, work: Callable[[], None]) -> None:
    """Alerts hold links, and have no request to take the address from."""
    settings.PUBLIC_URL = site.url
    work()


def check_redis() -> None:
    from connections import broker

    if broker.backlog(broker.QUICK_QUEUE) is not None:
        return
    if settings.REDIS_URL:
        raise Problem("The Redis of REDIS_URL cannot be reached. Start it, or correct the address or its password.")
    raise Problem("There is no Redis. Set REDIS_URL to the one that all parts share, or start `hivehub serve` here.")
