"""How soon `hivehub serve` is ready, and how much memory it holds while idle."""

import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import psutil
import urllib3

from hivehub import processes
from hivehub.sandbox.layout import Layout
from tests.support.hub import Server, background, is_healthy
from tests.support.waiting import until

HEADINGS = ("Start", "Ready after", "Idle memory", "Idle CPU")
IDLE_SECONDS = 10


def measure(server: Server, layout: Layout) -> Iterator[tuple[str, ...]]:
    with tempfile.TemporaryDirectory() as home:
        first, *later = (_start(Path(home)) for _ in range(4))
    for name, starts in {"In a new home": [first], "Again": later}.items():
        seconds, memory, cpu = map(median, zip(*starts, strict=True))
        yield name, f"{seconds:.1f} s", f"{memory / 1e6:.0f} MB", f"{cpu:.1%} of a core"


def _start(home: Path) -> tuple[float, int, float]:
    url, started = f"http://127.0.0.1:{(port := processes.free_port())}", time.monotonic()
    with background("serve", "--port", port, log=home / "log", env={"HIVEHUB_HOME": str(home)}) as serving:
        until(lambda: is_healthy(url))
        seconds = time.monotonic() - started
        assert urllib3.request("GET", f"{url}/sign-in/").status == 200
        family = [serving, *serving.children(recursive=True)]
        before = _cpu_seconds(family)
        time.sleep(IDLE_SECONDS)
        return seconds, memory_of(family), (_cpu_seconds(family) - before) / IDLE_SECONDS


def _cpu_seconds(family: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in family)


def memory_of(family: list[psutil.Process]) -> int:
    """Each page once. Libraries count in full, though other programs may have them mapped too."""
    files: Counter[str] = Counter()
    own = 0
    for process in family:
        own += 1024 * int(re.findall(r"Pss_Anon: +(\d+)", Path(f"/proc/{process.pid}/smaps_rollup").read_text())[0])
        files |= Counter({mapped.path: mapped.rss - mapped.anonymous for mapped in process.memory_maps()})
    return own + files.total()
