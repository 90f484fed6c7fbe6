"""Transfers into Hive other than a plain replace."""

from collections.abc import Iterator
from contextlib import closing
from statistics import median

from benchmarks.tables import DATABASE
from benchmarks.timing import ROUNDS, time_run
from hivehub.sandbox.layout import Layout
from tests.support.clients import HiveClient, MySQLClient
from tests.support.hub import Server, connect, copy, save, unique

HEADINGS = ("Work", "Time")
LINEITEM, TENTH = f"{DATABASE}.lineitem", f"{DATABASE}.lineitem_tenth"
LAST_ORDER = 6_000_000
SMALL_TABLES = 100


def measure(server: Server, layout: Layout) -> Iterator[tuple[str, str]]:
    database = unique("bench")
    with closing(HiveClient(layout, database)), closing(MySQLClient(layout, database)) as mysql:
        yield from _partitions(server, database)
        yield from _increments(server, mysql)
        yield from _small_tables(server, mysql)
        yield from _other_routes(server, layout, database)


def _partitions(server: Server, database: str) -> Iterator[tuple[str, str]]:
    plain = save(copy(LINEITEM, f"{database}.plain"))
    monthly = save(copy(LINEITEM, {"table": f"{database}.monthly", "partition_by": "month(l_shipdate)"}))
    rounds = [(time_run(plain, server.process), time_run(monthly, server.process)) for _ in range(ROUNDS)]
    whole, parted = (median(run.seconds for run in runs) for runs in zip(*rounds, strict=True))
    peak = max(run.peak_bytes for _, run in rounds)
    yield (
        "6M rows into 84 monthly partitions",
        f"{parted:.2f} s, {parted / whole:.2f}x unpartitioned, {peak / 1e6:.0f} MB",
    )


def _increments(server: Server, mysql: MySQLClient) -> Iterator[tuple[str, str]]:
    pipeline = save(copy(LINEITEM, f"{mysql.database}.growing", mode="append", watermark="l_orderkey"))
    time_run(pipeline, server.process)
    mysql(f"CREATE TABLE fresh SELECT * FROM {DATABASE}.small")
    appends, idles = [], []
    try:
        for _ in range(7):
            mysql(
                f"UPDATE fresh SET l_orderkey = l_orderkey + {LAST_ORDER}; INSERT INTO {LINEITEM} SELECT * FROM fresh"
            )
            appends.append(time_run(pipeline, server.process))
            idles.append(time_run(pipeline, server.process))
    finally:
        mysql(f"DELETE FROM {LINEITEM} WHERE l_orderkey > {LAST_ORDER}")
    assert {run.rows for run in appends} == {1000} and {run.rows for run in idles} == {0}
    yield "Append 1,000 new rows to 6M", f"{median(run.seconds for run in appends):.2f} s"
    yield "The same Run with nothing new", f"{median(run.seconds for run in idles):.2f} s"


def _small_tables(server: Server, mysql: MySQLClient) -> Iterator[tuple[str, str]]:
    for number in range(SMALL_TABLES):
        mysql(f"CREATE TABLE small_{number} LIKE {DATABASE}.small; INSERT INTO small_{number} TABLE {DATABASE}.small")
    pipeline = save(copy({"tables": f"{mysql.database}.small_*"}, f"{mysql.database}.{{table}}"))
    for how in ("created", "replaced"):
        run = time_run(pipeline, server.process)
        assert run.rows == SMALL_TABLES * 1000
        yield f"{SMALL_TABLES} tables of 1,000 rows in one Step, {how}", f"{run.seconds:.1f} s"


def _other_routes(server: Server, layout: Layout, database: str) -> Iterator[tuple[str, str]]:
    targets = {
        "into ORC": {"format": "orc"},
        "through a login with no storage": {"connection": connect(layout.addresses()["hiveserver2"])},
    }
    for number, (how, target) in enumerate(targets.items()):
        pipeline = save(copy(TENTH, {"table": f"{database}.other_{number}"} | target))
        yield (
            f"600,000 rows {how}",
            f"{median(time_run(pipeline, server.process).seconds for _ in range(ROUNDS)):.1f} s",
        )
