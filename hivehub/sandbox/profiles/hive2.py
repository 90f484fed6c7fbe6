"""Hive 2.3.10, with MapReduce."""

from hivehub.processes import LOOPBACK
from hivehub.sandbox.hive import Hive
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Waves


def waves(layout: Layout) -> Waves:
    settings: dict[str, object] = {
        "hive.execution.engine": "mr",
        "mapreduce.client.completion.pollinterval": 50,
        "hive.exec.counters.pull.interval": 50,
    }
    (hive := Hive(layout, "hive2", 2, settings=settings)).configure()
    yield [hive.hiveserver2(), hive.metastore()]


def addresses(layout: Layout) -> dict[str, str]:
    return {
        "hiveserver2": f"hiveserver2://hive@{LOOPBACK}:{layout.port('hive2 hiveserver2')}/default",
        "metastore": f"hive-metastore://{LOOPBACK}:{layout.port('hive2 metastore')}",
    }
