"""Each Run, from its trigger until Hive can query the rows, beside the `mysql` client discarding the same rows."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from statistics import median

from benchmarks.tables import DATABASE
from benchmarks.timing import ROUNDS, time_run
from hivehub.sandbox import downloads
from hivehub.sandbox.layout import Layout
from tests.support.clients import HiveClient
from tests.support.hub import Server, copy, save, unique

HEADINGS = ("Table", "Rows", "mysql client", "HiveHub", "Ratio", "Worker CPU", "Peak memory")
# Smallest first, since a worker keeps the memory of its largest transfer.
TABLES = ("small", "lineitem_tenth", "lineitem", "mixed", "wide")


def measure(server: Server, layout: Layout) -> Iterator[tuple[str, ...]]:
    with closing(HiveClient(layout, unique("bench"))) as hive:
        for table in TABLES:
            pipeline = save(copy(f"{DATABASE}.{table}", f"{hive.database}.{table}"))
            # Warms MySQL's cache, and for the first table each of the worker's processes.
            for _ in range(12 if table == TABLES[0] else 1):
                time_run(pipeline, server.process)
            rounds = [
                (time_client(layout, table, layout.port("mysql")), *time_run(pipeline, server.process))
                for _ in range(ROUNDS)
            ]
            client, run, cpu, memory, rows = map(median, zip(*rounds, strict=True))
            assert hive(f"SELECT SUM(IF(RAND() < 2, 1, 0)) FROM {table}") == [(rows,)]
            yield (
                *(table, f"{rows:,}", f"{client:.2f} s", f"{run:.2f} s", f"{run / client:.2f}"),
                *(f"{cpu:.1f} s", f"{memory / 1e6:.0f} MB"),
            )


def time_client(layout: Layout, table: str, port: int) -> float:
    login = ["--no-defaults", "-h127.0.0.1", f"-P{port}", "-uroot", "--ssl-mode=DISABLED"]
    options = ["--get-server-public-key", "--default-character-set=utf8mb4", "--quick", "-N", "-r"]
    argv = [str(downloads.mysql() / "bin/mysql"), *login, *options, "-e", f"SELECT * FROM {DATABASE}.{table}"]
    started = time.monotonic()
    subprocess.run(argv, stdout=subprocess.DEVNULL, env=os.environ | {"MYSQL_PWD": layout.password}, check=True)
    return time.monotonic() - started
