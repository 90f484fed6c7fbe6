"""A CSV file into Hive beside pyarrow alone, and rows into a file beside a plain PyHive loop."""

import csv
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.timing import ROUNDS, time_run
from hivehub.sandbox.layout import Layout
from pipelines.models import Pipeline
from tests.files.conftest import load, save_as
from tests.support.clients import HiveClient
from tests.support.hub import Server, connect, save, unique

HEADINGS = ("Work", "Peer", "HiveHub", "HiveHub ÷ peer", "Peak memory")
SAVED_ROWS = 1_000_000


def measure(server: Server, layout: Layout) -> Iterator[tuple[str, ...]]:
    def race(work: str, peer: Callable[[], object], pipeline: Pipeline) -> tuple[str, ...]:
        rounds = []
        for _ in range(ROUNDS):
            started = time.monotonic()
            rows = peer()
            theirs, ours = time.monotonic() - started, time_run(pipeline, server.process)
            assert rows == ours.rows
            rounds.append((theirs, ours.seconds, ours.peak_bytes))
        theirs, seconds, peak = map(median, zip(*rounds, strict=True))
        return work, f"{theirs:.2f} s", f"{seconds:.2f} s", f"{seconds / theirs:.2f}", f"{peak / 1e6:.0f} MB"

    with closing(HiveClient(layout, database := unique("bench"))) as hive, tempfile.TemporaryDirectory() as folder:
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "csv", "--scale-factor=1", "--tables=lineitem", "--output-dir", folder], check=True)
        storage, table, file = connect(folder), f"{database}.lineitem", Path(folder, "lineitem.csv")
        work = f"{file.stat().st_size / 1e6:.0f} MB of CSV into Hive"
        yield race(work, lambda: _by_pyarrow(file), save(load(storage, file.name, table)))
        # Otherwise Hive gathers the peer's whole result in its memory first. HiveHub turns that off by itself.
        hive("SET hive.fetch.task.caching=false")
        query = f"SELECT * FROM {table} LIMIT {SAVED_ROWS}"
        for ending in ("csv", "parquet"):
            pipeline = save(save_as({"query": query}, storage, f"saved.{ending}"))
            yield race(f"{SAVED_ROWS:,} rows into {ending}", lambda: _by_pyhive(hive, query, Path(folder)), pipeline)


def _by_pyarrow(file: Path) -> int:
    """On every core, and with the whole table in memory."""
    pq.write_table(table := pyarrow.csv.read_csv(file), file.with_suffix(".parquet"))
    return len(table)


def _by_pyhive(hive: HiveClient, query: str, folder: Path) -> int:
    rows = 0
    with closing(hive.connection.cursor(arraysize=10_000)) as cursor, (folder / "plain.csv").open("w") as file:
        cursor.execute(query)
        while page := cursor.fetchmany():
            csv.writer(file).writerows(page)
            rows += len(page)
    return rows
