"""Hive 3.1.3, with Tez."""

from hivehub.processes import LOOPBACK
from hivehub.sandbox.hive import Hive
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Waves


def waves(layout: Layout) -> Waves:
    settings: dict[str, object] = {"hive.tez.container.size": 512, "hive.query.results.cache.enabled": "false"}
    (hive := Hive(layout, "hive3", 3, settings=settings)).configure()
    yield [hive.hiveserver2(), hive.metastore()]


def addresses(layout: Layout) -> dict[str, str]:
    return {
        "hiveserver2": f"hiveserver2://hive@{LOOPBACK}:{layout.port('hive3 hiveserver2')}/default",
        "metastore": f"hive-metastore://{LOOPBACK}:{layout.port('hive3 metastore')}",
    }
