"""The processes that make up a running HiveHub, and keeping them alive."""

import logging
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil
from filelock import FileLock, Timeout

from connections.connectors import network
from connections.connectors.errors import Problem
from hivehub import processes
from hivehub.home import home
from hivehub.processes import LOOPBACK, Program
from hivehub.sandbox import downloads
from hivehub.sandbox.control import Announce

FIRST_PORT = 8000
STOP_SECONDS = 10
_PYTHON = [sys.executable, "-P", "-m"]
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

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
        own = f"http://{network.address(self.reachable_host, self.port)}"
        return os.environ.get("HIVEHUB_URL", own).rstrip("/")


@contextmanager
def until_signalled() -> Iterator[None]:
    def stop(*signal_details: object) -> None:
        # A second Ctrl-C must not cut the cleaning up short.
        for number in _SIGNALS:
            signal.signal(number, lambda *details: None)
        raise KeyboardInterrupt

    for number in _SIGNALS:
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


def web_server(site: Site) -> Program:
    options = ["--threads=16", "--workers=2", "--preload", "--log-level=warning", "--graceful-timeout=2"]
    argv = [
        *_PYTHON,
        "gunicorn",
        f"--bind={network.address(site.host, site.port)}",
        *options,
        "--no-control-socket",
    ]
    # Whoever listens beyond loopback without naming an address expects every name of this machine to work.
    is_open = site.host not in (LOOPBACK, "localhost", "::1")
    is_named = os.environ.get("HIVEHUB_URL") or os.environ.get("HIVEHUB_ALLOWED_HOSTS")
    env = {"HIVEHUB_ALLOWED_HOSTS": "*"} if is_open and not is_named else {}
    return Program("The web server", [*argv, "hivehub.wsgi"], env=env)


def workers(queues: Sequence[str], slots: int | None = None, url: str = "") -> list[Program]:
    """Short tasks have a process of their own, so that long Steps never hold them up."""
    from django.conf import settings

    from connections.broker import QUICK_QUEUE
    from pipelines.engine.dispatch import broker_queue

    celery = [*_PYTHON, "celery", "--quiet", "--app=hivehub.celery", "worker"]
    celery += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    steps = [
        f"--queues={','.join(map(broker_queue, queues))}",
        f"--concurrency={slots or settings.WORKER_SLOTS}",
    ]
    quick = [f"--queues={QUICK_QUEUE}", "--pool=threads", "--concurrency=16", "--prefetch-multiplier=0"]
    env = {"C_FORCE_ROOT": "1", "CELERY_SKIP_CHECKS": "1", "OPENBLAS_NUM_THREADS": "1"}
    env |= {"HIVEHUB_URL": url} if url else {}
    programs = [Program("The worker", [*celery, *steps, "--prefetch-multiplier=1"], env=env)]
    # A worker on another queue may be on another network, where a Test would mislead.
    if "default" in queues:
        programs.append(Program("The worker for short tasks", [*celery, *quick], env=env))
    return programs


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
        processes.stop(self._running.values(), STOP_SECONDS)


def serve(site: Site, announce: Announce, on_ready: Callable[[], None]) -> None:
    from django.conf import settings

    from pipelines.engine import health

    records = home() / "processes"
    records.mkdir(exist_ok=True)
    # What a killed server left running would hold its port and its socket.
    processes.stop(filter(None, map(processes.recall, records.iterdir())), STOP_SECONDS)
    with announce("Installing Redis"):
        socket = settings.PRIVATE_REDIS_SOCKET
        brokers = [] if settings.REDIS_URL else [_private_redis(socket)]
    socket.unlink(missing_ok=True)
    health.forget()
    scheduler = Program("The scheduler", [*_PYTHON, "hivehub", "scheduler"], env={"HIVEHUB_URL": site.url})
    programs = [*workers(["default"], url=site.url), web_server(site), scheduler]
    with Supervised(brokers, records) as broker, Supervised(programs, records) as running:
        with announce("Starting HiveHub"):
            if brokers:
                broker.wait_until(socket.exists)
            else:
                _check_redis()
            running.wait_until(lambda: processes.is_listening(site.port, site.reachable_host))
            running.wait_until(lambda: not health.complaints())
        on_ready()
        running.keep_alive(broker)


def _check_redis() -> None:
    from connections import broker

    if broker.backlog(broker.QUICK_QUEUE) is None:
        raise Problem("The Redis of REDIS_URL cannot be reached. Start it, or unset REDIS_URL to use a private one.")
