"""Spark as a second reader of Hive's tables."""

import os
from contextlib import contextmanager
from datetime import datetime

from pyspark.sql import SparkSession

from hivehub.processes import LOOPBACK
from hivehub.sandbox import downloads

SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.driver.bindAddress": LOOPBACK,
    "spark.driver.host": LOOPBACK,
    "spark.sql.session.timeZone": "UTC",
}


@contextmanager
def reader(hive):
    """It is handed the columns and folder that Hive reports."""

    def rows(table):
        columns = hive.columns(table)
        frame = session.read.schema(", ".join(f"`{name}` {type}" for name, type in columns.items()))
        # As text, since PySpark would shift them to this machine's zone.
        wanted = [
            f"STRING(`{name}`)" if type in ("date", "timestamp") else f"`{name}`" for name, type in columns.items()
        ]
        found = frame.parquet(str(hive.folder(table))).selectExpr(*wanted).collect()
        return sorted((tuple(map(_value, row, columns.values(), strict=True)) for row in found), key=lambda row: row[0])

    os.environ["JAVA_HOME"] = str(downloads.conda_environment("spark-java", ["openjdk=25"]) / "lib/jvm")
    with SparkSession.builder.master("local[1]").config(map=SETTINGS).getOrCreate() as session:
        yield rows


def _value(cell, type):
    return datetime.fromisoformat(cell) if cell and type == "timestamp" else cell
