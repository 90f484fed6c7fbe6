"""Hive 3.1.3, with MapReduce: its Tez, run locally, often loses the event that ends a task."""

from hivehub.processes import LOOPBACK
from hivehub.sandbox.hive import MAPREDUCE_SETTINGS, Hive
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Waves


def waves(layout: Layout) -> Waves:
    (
        hive := Hive(layout, "hive3", 3, settings=MAPREDUCE_SETTINGS | {"hive.query.results.cache.enabled": "false"})
    ).configure()
    yield [hive.hiveserver2(), hive.metastore()]


def addresses(layout: Layout) -> dict[str, str]:
    return {
        "hiveserver2": f"hiveserver2://hive@{LOOPBACK}:{layout.port('hive3 hiveserver2')}/default",
        "metastore": f"hive-metastore://{LOOPBACK}:{layout.port('hive3 metastore')}",
    }
