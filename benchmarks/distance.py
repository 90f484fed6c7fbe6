"""1,000 rows over links with a delay: to MySQL, to HiveServer2, and to the storage."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from statistics import median

from benchmarks.delays import SlowLink
from benchmarks.tables import DATABASE
from benchmarks.timing import profiles_up, time_run
from hivehub.processes import LOOPBACK
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.profiles import lake
from tests.support.clients import HiveClient
from tests.support.hub import Server, connect, copy, save, unique

HEADINGS = ("Storage", "No delay", "20 ms a round trip", "20 ms each way", "Round trips: MySQL, Hive, storage")
RUNS = 7


def measure(server: Server, layout: Layout) -> Iterator[tuple[str, ...]]:
    with (
        profiles_up(layout, "lake"),
        closing(HiveClient(layout, unique("bench"), "lake")) as hive,
        ExitStack() as stack,
    ):
        names = ("mysql", "lake hiveserver2", "s3 s3", "lake datanode web")
        mysql, hiveserver2, s3, datanode = links = [SlowLink(layout.port(name)) for name in names]
        real, slow = (f"localhost:{port}".encode() for port in (layout.port(names[-1]), datanode.port))
        links.append(namenode := SlowLink(layout.port("lake nn1 web"), lambda data: data.replace(real, slow)))
        for link in links:
            stack.callback(link.close)
        addresses = lake.addresses(layout)
        source = {"connection": connect(layout.addresses()["mysql"], port=mysql.port), "table": f"{DATABASE}.small"}
        storages = {
            "folder": "storage_default",
            "HDFS": connect(addresses["webhdfs"], hosts=f"localhost:{namenode.port}"),
            "S3": connect(addresses["s3"], endpoint=f"http://{LOOPBACK}:{s3.port}"),
        }
        for kind, storage in storages.items():
            connection = connect(addresses["hiveserver2"], port=hiveserver2.port, storage=storage)
            pipeline, times = save(copy(source, {"connection": connection, "table": f"{hive.database}.{kind}"})), []
            # The first rounds warm each of the worker's processes.
            for one_way in (0, 0, 0, 0.01, 0.02):
                for link in links:
                    link.one_way_seconds, link.round_trips = one_way, 0
                times.append(median(time_run(pipeline, server.process).seconds for _ in range(RUNS)))
            trips = (mysql.round_trips, hiveserver2.round_trips, sum(link.round_trips for link in links[2:]))
            yield kind, *(f"{seconds:.2f} s" for seconds in times[2:]), ", ".join(f"{n / RUNS:.0f}" for n in trips)
