"""A million rows from Hive into an empty MySQL table, beside Airflow's operator in its faster mode."""

import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks import peers
from benchmarks.tables import DATABASE
from benchmarks.timing import ROUNDS, time_run
from hivehub.processes import LOOPBACK
from hivehub.sandbox.layout import Layout
from tests.support.clients import HiveClient, MySQLClient
from tests.support.hub import Server, copy, export, save, unique

HEADINGS = ("Work", "Airflow", "HiveHub", "Times as fast", "Worker CPU")
ROWS = 1_000_000
AIRFLOW = (
    "apache-airflow==3.4.1",
    "apache-airflow-providers-apache-hive==9.7.1",
    "apache-airflow-providers-mysql[mysql-connector-python]==6.7.1",
)


def measure(server: Server, layout: Layout) -> Iterator[tuple[str, ...]]:
    database = unique("bench")
    source, target = f"{database}.source", f"{database}.target"
    with (
        closing(HiveClient(layout, database)),
        closing(MySQLClient(layout, database)) as mysql,
        # mysqlclient needs a compiler, and either driver only streams the file.
        peers.installed(*AIRFLOW, without="mysqlclient") as python,
    ):
        time_run(save(copy({"query": f"SELECT * FROM {DATABASE}.lineitem LIMIT {ROWS}"}, source)), server.process)
        mysql(f"CREATE TABLE {target} LIKE {DATABASE}.lineitem")
        pipeline, rounds = save(export(source, target)), []
        for _ in range(ROUNDS):
            theirs = _time_airflow(python, layout, database)
            checksum = mysql(f"CHECKSUM TABLE {target}")
            mysql(f"TRUNCATE {target}")
            ours = time_run(pipeline, server.process)
            assert (ours.rows, mysql(f"CHECKSUM TABLE {target}")) == (ROWS, checksum)
            mysql(f"TRUNCATE {target}")
            rounds.append((theirs, ours.seconds, ours.cpu_seconds))
    airflow, hivehub, cpu = map(median, zip(*rounds, strict=True))
    yield (
        f"{ROWS:,} rows of lineitem",
        f"{airflow:.1f} s",
        f"{hivehub:.1f} s",
        f"{airflow / hivehub:.2f}",
        f"{cpu:.1f} s",
    )


def _time_airflow(python: Path, layout: Layout, database: str) -> float:
    here = {"host": LOOPBACK, "schema": database}
    hive = {"conn_type": "hiveserver2", "port": layout.port("hiveserver2"), "login": "hive"}
    mysql = {"conn_type": "mysql", "port": layout.port("mysql"), "login": "root", "password": layout.password}
    environment = {
        "AIRFLOW_HOME": str(python.parents[2]),
        "AIRFLOW__LOGGING__LOGGING_LEVEL": "ERROR",
        "AIRFLOW_CONN_HIVESERVER2_DEFAULT": json.dumps(here | hive),
        "AIRFLOW_CONN_MYSQL_DEFAULT": json.dumps(here | mysql | {"extra": {"client": "mysql-connector-python"}}),
    }
    return float(peers.ask(python, "airflow_export.py", f"{database}.source", "target", env=environment)[-1])
