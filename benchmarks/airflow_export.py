"""Runs in Airflow's own environment. Prints the seconds that the operator takes, without Airflow's scheduling."""

import sys
import time

from airflow.providers.apache.hive.transfers.hive_to_mysql import HiveToMySqlOperator

source, target = sys.argv[1:]
operator = HiveToMySqlOperator(task_id="export", sql=f"SELECT * FROM {source}", mysql_table=target, bulk_load=True)
started = time.monotonic()
operator.execute({})
print(time.monotonic() - started)
