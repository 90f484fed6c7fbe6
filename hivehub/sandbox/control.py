"""Brings a sandbox up and down. Its servers outlive the command that started them."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import psutil
from filelock import FileLock

from hivehub import processes
from hivehub.sandbox import downloads, mysql, profiles
from hivehub.sandbox.hive import Hive
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Server

Announce = Callable[[str], AbstractContextManager[object]]
SERVERS = ("mysql", "metastore", "hiveserver2")


class Sandbox:
    def __init__(self, folder: Path) -> None:
        self.layout = Layout(folder)
        self._lock = FileLock(folder / "sandbox.lock")

    def running(self) -> dict[str, bool]:
        return {name: self._process(name) is not None for name in SERVERS}

    def running_profiles(self) -> list[str]:
        return [name for name in profiles.NAMES if (found := self._processes(f"{name}.*")) and all(found)]

    def up(self, announce: Announce = nullcontext) -> bool:
        """Start whatever is not running. Returns whether the sandbox was wholly down before."""
        with self._lock:
            was_down = not any(self._processes("*"))
            if was_down:
                self.layout.leave_taken_ports()
            try:
                self._download(announce)
                self._start_servers(announce)
            except BaseException:
                if was_down:
                    self.down()
                raise
            return was_down

    def add(self, profile: str, announce: Announce = nullcontext) -> bool:
        """To a sandbox that is up. Returns whether the profile had to be started."""
        with self._lock:
            if profile in self.running_profiles():
                return False
            try:
                with announce(f"Starting the {profile} profile"):
                    for wave in profiles.named(profile).waves(self.layout):
                        self._start(wave, f"{profile}.")
            except BaseException:
                self.remove(profile)
                raise
            return True

    def remove(self, profile: str) -> None:
        with self._lock:
            processes.stop(filter(None, self._processes(f"{profile}.*")), grace_seconds=3)
            for record in self.layout.folder.glob(f"{profile}.*.process"):
                record.unlink()

    def down(self) -> None:
        with self._lock:
            self.remove("*")
            # Hive keeps its state in MySQL, so only MySQL needs time to end cleanly.
            processes.stop(filter(None, map(self._process, ("hiveserver2", "metastore"))), grace_seconds=2)
            processes.stop(filter(None, [self._process("mysql")]), grace_seconds=60)

    def _download(self, announce: Announce) -> None:
        with announce("Installing MySQL 8.4"):
            downloads.mysql()
        with announce("Installing Java 8"):
            downloads.java()
        with announce("Installing Hive 4.0.1 (300 MB the first time)"):
            downloads.jars("hive")
        with announce("Installing Beeline"):
            downloads.jars("beeline")

    def _start_servers(self, announce: Announce) -> None:
        with announce("Starting MySQL"):
            self._start([mysql.server(self.layout, "mysql", downloads.mysql(), mysql.OPTIONS_OF_8)])
        (hive := Hive(self.layout)).configure()
        hive.write_commands()
        with announce("Starting Hive Metastore"):
            self._start([hive.metastore()])
        with announce("Starting HiveServer2"):
            self._start([hive.hiveserver2()])

    def _start(self, wave: Sequence[Server], prefix: str = "") -> None:
        started = []
        for server in wave:
            if not self._process(prefix + server.name):
                started.append((server, process := server.program.start()))
                processes.remember(process, self._record(prefix + server.name))
        for server, process in started:
            server.program.wait_until(process, server.is_ready)

    def _record(self, name: str) -> Path:
        return self.layout.folder / f"{name}.process"

    def _process(self, name: str) -> psutil.Process | None:
        return processes.recall(self._record(name))

    def _processes(self, pattern: str) -> list[psutil.Process | None]:
        return list(map(processes.recall, self.layout.folder.glob(f"{pattern}.process")))
