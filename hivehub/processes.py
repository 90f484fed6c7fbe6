"""Starting, awaiting and stopping the programs that HiveHub runs beside itself."""

import ctypes
import json
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from connections.connectors.errors import Problem

LOOPBACK = "127.0.0.1"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PR_SET_PDEATHSIG = 1


class StartError(Problem):
    """A program could not be installed or started."""


@dataclass(frozen=True)
class Program:
    name: str
    argv: list[str]
    log: Path | None = None
    env: dict[str, str] = field(default_factory=dict)

    def start(self) -> psutil.Popen:
        # A session of its own keeps Ctrl-C from reaching it before we stop things in order.
        output = self.log.open("ab") if self.log else None
        try:
            return psutil.Popen(
                self.argv,
                env=os.environ | self.env,
                cwd=self.log.parent if self.log else None,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        finally:
            if output:
                output.close()

    def run(self) -> None:
        process = self.start()
        try:
            if process.wait() != 0:
                raise self.failure("failed")
        finally:
            stop([process])

    def wait_until(self, process: psutil.Process, is_ready: Callable[[], bool], seconds: float = 120) -> None:
        deadline = time.monotonic() + seconds
        while not is_ready():
            if not is_alive(process):
                raise self.failure("stopped while starting")
            if time.monotonic() > deadline:
                raise self.failure(f"was not ready after {seconds:.0f} s")
            time.sleep(0.05)

    def failure(self, what_happened: str) -> StartError:
        if not self.log:
            return StartError(f"{self.name} {what_happened}. Its own output is above.")
        last_lines = "\n".join(self.log.read_text(errors="replace").splitlines()[-12:])
        return StartError(f"{self.name} {what_happened}. The end of {self.log}:\n{last_lines}")


@dataclass(frozen=True, kw_only=True)
class Fork(Program):
    """A function, run in a copy of this process that shares its memory and does not outlive it."""

    argv: list[str] = field(default_factory=list)
    work: Callable[[], None]

    def start(self) -> psutil.Process:  # type: ignore[override]
        process = multiprocessing.get_context("fork").Process(target=self._live, name="MainProcess")
        # Until the copy has shed this process's handlers.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        return psutil.Process(process.pid)

    def _live(self) -> None:
        os.setsid()
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        try:
            self.work()
        except Exception:
            sys.excepthook(*sys.exc_info())
            sys.exit(1)


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def remember(process: psutil.Process, record: Path) -> None:
    record.write_text(json.dumps([process.pid, _started_after_boot(process)]))


def recall(record: Path) -> psutil.Process | None:
    with suppress(FileNotFoundError, json.JSONDecodeError, psutil.NoSuchProcess):
        pid, started = json.loads(record.read_text())
        process = psutil.Process(pid)
        # The start time tells our program from a stranger that was later given its number.
        if abs(_started_after_boot(process) - started) < 1.5 and is_alive(process):
            return process
    return None


def _started_after_boot(process: psutil.Process) -> float:
    return process.create_time() - psutil.boot_time()


def stop(processes: Iterable[psutil.Process], grace_seconds: float = 20) -> None:
    with stopping(processes) as asked:
        wait_for_end(asked, grace_seconds)


@contextmanager
def stopping(processes: Iterable[psutil.Process]) -> Iterator[list[psutil.Process]]:
    """Ask the processes to end, and afterwards kill whatever is left of them and their children."""
    parents = [process for process in processes if is_alive(process)]
    family = list(parents)
    for process in parents:
        with suppress(psutil.NoSuchProcess):
            family += process.children(recursive=True)
            process.terminate()
    try:
        yield parents
    finally:
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        wait_for_end(family, 5)
        psutil.wait_procs(parents, timeout=0)


def wait_for_end(processes: list[psutil.Process], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while any(map(is_alive, processes)):
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.02)
    return True


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def is_free(port: int, host: str = LOOPBACK) -> bool:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with suppress(OSError), socket.create_server((host, port), family=family):
        return True
    return False


def is_listening(port: int, host: str = LOOPBACK) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False
