"""Airflow's default ids apply where a Step names no Connection."""

import pytest

from pipelines import library
from pipelines.importers.connections import import_connections
from tests.support.hub import step

AIRFLOWS = """
a_hive=hiveserver2://h
a_mysql=mysql://u@h
a_ssh=ssh://u@h
a_smtp=smtp://h
hive_cli_default=hive-cli://h
hiveserver2_default=hiveserver2://h
metastore_default=hive-metastore://h
mysql_default=mysql://u@h
smtp_default=smtp://h
ssh_default=ssh://u@h
"""
STEPS = {
    "sql": ({"sql": "SELECT 1"}, ["hiveserver2_default"]),
    "check": ({"table": "t", "min_rows": 1}, ["hiveserver2_default"]),
    "wait_for_sql": ({"sql": "SELECT 1"}, ["hiveserver2_default"]),
    "table_stats": ({"table": "t"}, ["hiveserver2_default"]),
    "drop_partitions": ({"table": "t", "older_than": "3d"}, ["hiveserver2_default"]),
    "wait_for_partition": ({"partitions": ["t/ds=1"]}, ["metastore_default"]),
    "ssh": ({"command": "true"}, ["ssh_default"]),
    "email": ({"to": ["a@example.com"], "subject": "s", "text": "t"}, ["smtp_default"]),
    "transfer": ({"source": {"table": "a.t"}, "target": {"table": "t"}}, ["hiveserver2_default", "mysql_default"]),
}


@pytest.mark.parametrize("kind", STEPS)
def test_a_step_that_names_no_connection_takes_airflows(blank, name, kind):
    import_connections(AIRFLOWS, "the tests")
    keys, used = STEPS[kind]
    pipeline, _ = library.save({"pipeline": name, "steps": {"step": {"kind": kind} | keys}}, "the tests")
    assert [connection.name for connection in pipeline.connections.all()] == used


def test_such_a_step_runs(hub):
    assert step(hub.succeed({"kind": "sql", "sql": "SELECT current_database()"})).result.value == "default"
