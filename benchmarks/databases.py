"""PostgreSQL to Hive, from the trigger until Hive can query the rows, beside `pandas.read_sql` into a Parquet file."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

import psycopg

from benchmarks import peers
from benchmarks.tables import DATABASE, LINEITEM
from benchmarks.timing import ROUNDS, profiles_up, time_run
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.profiles import postgres
from tests.support.clients import HiveClient
from tests.support.hub import Server, connect, copy, save, unique

HEADINGS = ("Table", "Rows", "pandas", "HiveHub", "Times as fast", "Worker CPU", "Peak memory")
# Each with the rounds that pandas gets: on the largest it takes about a minute.
TABLES = {"lineitem_tenth": ROUNDS, "lineitem": 1}
PANDAS = ("pandas==3.1.2", "pyarrow", "sqlalchemy", "psycopg[binary]")


def measure(server: Server, layout: Layout) -> Iterator[tuple[str, ...]]:
    with (
        profiles_up(layout, "postgres"),
        closing(HiveClient(layout, unique("bench"))) as hive,
        peers.installed(*PANDAS) as python,
    ):
        load(uri := postgres.addresses(layout)["postgres"])
        connection = connect(uri)
        for table, rounds in TABLES.items():
            pipeline = save(
                copy({"connection": connection, "table": f"{DATABASE}.{table}"}, f"{hive.database}.{table}")
            )
            time_run(pipeline, server.process)  # warms PostgreSQL's cache
            timings = [time_run(pipeline, server.process) for _ in range(ROUNDS)]
            run, cpu, memory, rows = map(median, zip(*timings, strict=True))
            peer = median(time_pandas(python, uri, table, rows) for _ in range(rounds))
            assert hive(f"SELECT SUM(IF(RAND() < 2, 1, 0)) FROM {table}") == [(rows,)]
            yield (
                *(table, f"{rows:,}", f"{peer:.2f} s", f"{run:.2f} s", f"{peer / run:.1f}"),
                *(f"{cpu:.1f} s", f"{memory / 1e6:.0f} MB"),
            )


def time_pandas(python: Path, uri: str, table: str, expected_rows: float) -> float:
    url = uri.replace("postgresql:", "postgresql+psycopg:")
    rows, seconds = peers.ask(python, "pandas_copy.py", f"{DATABASE}.{table}", env={"SOURCE_URL": url})
    assert int(rows) == expected_rows
    return float(seconds)


def load(uri: str) -> None:
    with psycopg.connect(uri) as client:
        if client.execute("SELECT 1 FROM pg_namespace WHERE nspname = %s", [DATABASE]).fetchall():
            return
        client.execute(f"CREATE SCHEMA {DATABASE}; SET search_path = {DATABASE}; {LINEITEM}")
        argv = [str(Path(sys.executable).with_name("tpchgen-cli")), "-s", "1", "--tables", "lineitem", "--stdout"]
        with (
            subprocess.Popen(argv, stdout=subprocess.PIPE) as generator,
            client.cursor().copy("COPY lineitem FROM STDIN (DELIMITER '|', FREEZE)") as rows,
        ):
            while generator.stdout and (lines := generator.stdout.readlines(1 << 20)):
                rows.write(b"".join(lines).replace(b"|\n", b"\n"))
        client.execute("CREATE TABLE lineitem_tenth AS SELECT * FROM lineitem LIMIT 600000")
        client.execute("ANALYZE lineitem, lineitem_tenth")
