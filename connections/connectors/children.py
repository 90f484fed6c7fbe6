"""Programs that a Step starts: they get none of HiveHub's secrets, and do not outlive the Step."""

import os
import re
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

STOP_SECONDS = 3
_INHERITED = re.compile(r"PATH|HOME|USER|TZ|JAVA_HOME|KRB5CCNAME|SSL_CERT_\w+|(HADOOP|HIVE|TEZ|YARN|KRB5)_\w+")


@contextmanager
def child(argv: list[str], env: dict[str, str] | None = None, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    environment = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    environment |= {"LC_ALL": "C.UTF-8"} | (env or {})
    process = subprocess.Popen(argv, env=environment, stdin=subprocess.DEVNULL, start_new_session=True, **options)
    try:
        yield process
    finally:
        for stop in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, stop)
                process.wait(STOP_SECONDS)


class Tail:
    """Passes on the lines that are added to a file."""

    def __init__(self, path: Path, on_line: Callable[[str], None]) -> None:
        self._path, self._on_line, self._position = path, on_line, 0

    def relay(self, is_last: bool = False) -> None:
        with self._path.open("rb") as file:
            file.seek(self._position)
            for line in file:
                if line.endswith(b"\n") or is_last:
                    self._position += len(line)
                    self._on_line(line.decode(errors="replace").rstrip())
