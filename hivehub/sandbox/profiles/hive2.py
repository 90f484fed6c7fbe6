"""Hive 2.3.10, with MapReduce."""

from hivehub.processes import LOOPBACK
from hivehub.sandbox.hive import MAPREDUCE_SETTINGS, Hive
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Waves


def waves(layout: Layout) -> Waves:
    (hive := Hive(layout, "hive2", 2, settings=MAPREDUCE_SETTINGS)).configure()
    yield [hive.hiveserver2(), hive.metastore()]


def addresses(layout: Layout) -> dict[str, str]:
    return {
        "hiveserver2": f"hiveserver2://hive@{LOOPBACK}:{layout.port('hive2 hiveserver2')}/default",
        "metastore": f"hive-metastore://{LOOPBACK}:{layout.port('hive2 metastore')}",
    }
