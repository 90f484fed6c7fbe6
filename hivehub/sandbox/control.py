"""Brings a sandbox up and down. Its servers outlive the command that started them."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import psutil
from filelock import FileLock

from hivehub import processes
from hivehub.sandbox import downloads, hive, mysql
from hivehub.sandbox.layout import Layout

Announce = Callable[[str], AbstractContextManager[object]]
SERVERS = ("mysql", "metastore", "hiveserver2")


class Sandbox:
    def __init__(self, folder: Path) -> None:
        self.layout = Layout.load(folder)
        self._lock = FileLock(folder / "sandbox.lock")

    def running(self) -> dict[str, bool]:
        return {name: self._process(name) is not None for name in SERVERS}

    def up(self, announce: Announce = nullcontext) -> bool:
        """Start whatever is not running. Returns whether the sandbox was wholly down before."""
        with self._lock:
            self.layout = Layout.load(self.layout.folder)
            was_down = not any(self.running().values())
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

    def down(self) -> None:
        with self._lock:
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
        layout = self.layout
        with announce("Starting MySQL"):
            self._start("mysql", mysql.program, lambda: mysql.is_ready(layout))
            mysql.create_metastore_database(layout)
        hive.configure(layout)
        with announce("Starting Hive Metastore"):
            self._start("metastore", hive.metastore, lambda: processes.is_listening(layout.ports["metastore"]))
        with announce("Starting HiveServer2"):
            port = layout.ports["hiveserver2"]
            self._start("hiveserver2", hive.hiveserver2, lambda: processes.is_listening(port))

    def _start(self, name: str, describe: Callable[[Layout], processes.Program], is_ready: Callable[[], bool]) -> None:
        if self._process(name):
            return
        program = describe(self.layout)
        process = program.start()
        processes.remember(process, self._record(name))
        program.wait_until(process, is_ready)

    def _record(self, name: str) -> Path:
        return self.layout.folder / f"{name}.process"

    def _process(self, name: str) -> psutil.Process | None:
        return processes.recall(self._record(name))
