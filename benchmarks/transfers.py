"""Each Run, from its trigger until Hive can query the rows, beside the `mysql` client discarding the same rows."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from statistics import median

import psutil

from benchmarks.tables import DATABASE
from hivehub.sandbox import downloads
from hivehub.sandbox.layout import Layout
from pipelines.models import Pipeline
from tests.support.clients import HiveClient
from tests.support.hub import Server, copy, save, start, step, unique

HEADINGS = ("Table", "Rows", "mysql client", "HiveHub", "Ratio", "Worker CPU", "Peak memory")
# Smallest first, since a worker keeps the memory of its largest transfer.
TABLES = ("small", "lineitem_tenth", "lineitem", "mixed", "wide")
ROUNDS = 3


def measure(server: Server, layout: Layout) -> Iterator[tuple[str, ...]]:
    with closing(HiveClient(layout, unique("bench"))) as hive:
        for table in TABLES:
            pipeline = save(copy(f"{DATABASE}.{table}", f"{hive.database}.{table}"))
            # Warms MySQL's cache, and for the first table each of the worker's processes.
            for _ in range(12 if table == TABLES[0] else 1):
                _time_run(pipeline, server)
            rounds = [(_time_client(layout, table), *_time_run(pipeline, server)) for _ in range(ROUNDS)]
            client, run, cpu, memory, rows = map(median, zip(*rounds, strict=True))
            assert hive(f"SELECT SUM(IF(RAND() < 2, 1, 0)) FROM {table}") == [(rows,)]
            yield (
                *(table, f"{rows:,}", f"{client:.2f} s", f"{run:.2f} s", f"{run / client:.2f}"),
                *(f"{cpu:.1f} s", f"{memory / 1e6:.0f} MB"),
            )


def _time_client(layout: Layout, table: str) -> float:
    login = ["--no-defaults", "-h127.0.0.1", f"-P{layout.ports['mysql']}", "-uroot", "--ssl-mode=DISABLED"]
    options = ["--get-server-public-key", "--default-character-set=utf8mb4", "--quick", "-N", "-r"]
    argv = [str(downloads.mysql() / "bin/mysql"), *login, *options, "-e", f"SELECT * FROM {DATABASE}.{table}"]
    started = time.monotonic()
    subprocess.run(argv, stdout=subprocess.DEVNULL, env=os.environ | {"MYSQL_PWD": layout.password}, check=True)
    return time.monotonic() - started


def _time_run(pipeline: Pipeline, server: Server) -> tuple[float, float, float, float]:
    """Seconds, then the CPU seconds and peak memory of the process that ran it, then rows."""
    before = {child.pid: sum(child.cpu_times()[:2]) for child in server.process.children(recursive=True)}
    run, worker, peak = start(pipeline), None, 0
    while run.is_active:
        time.sleep(0.05)
        if not worker and (attempt := step(run).attempt):
            worker = psutil.Process(int(attempt.worker.rpartition(":")[2]))
        peak = max(peak, worker.memory_info().rss if worker else 0)
        run.refresh_from_db(fields=["status", "error", "ended_at"])
    assert worker and run.status == "succeeded", run.error
    return run.seconds, sum(worker.cpu_times()[:2]) - before[worker.pid], peak, step(run).attempt.rows_verified
