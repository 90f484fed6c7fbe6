"""The large transfer by the ways that real clusters are reached, each beside its plain twin."""

import getpass
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from statistics import median

from benchmarks.tables import DATABASE
from benchmarks.timing import ROUNDS, profiles_up, time_run
from benchmarks.transfers import time_client
from hivehub import processes
from hivehub.sandbox import downloads
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.profiles import lake, ssh
from tests.support.clients import HiveClient
from tests.support.clusters import pinned
from tests.support.hub import Server, background, connect, copy, save, start, unique, wait

HEADINGS = ("6M rows", "Time", "Ratio", "Against", "Worker CPU", "Peak memory")
TABLE = "lineitem"


def measure(server: Server, layout: Layout) -> Iterator[tuple[str, ...]]:
    with (
        profiles_up(layout, "lake", "ssh"),
        closing(HiveClient(layout, unique("bench"), "lake")) as hive,
        _openssh_tunnel(layout) as tunnel_port,
        ExitStack() as workers,
    ):
        addresses, mysql = lake.addresses(layout), layout.addresses()["mysql"]
        ways = {
            "To a folder": ("mysql_default", "storage_default"),
            "To HDFS": ("mysql_default", connect(addresses["webhdfs"])),
            "To S3": ("mysql_default", connect(addresses["s3"])),
            "TLS to MySQL": (connect(mysql, tls="required"), "storage_default"),
            "SSH to MySQL": (connect(mysql, tunnel=pinned(ssh.addresses(layout)["ssh"])), "storage_default"),
        }
        pipelines = []
        for number, (source, storage) in enumerate(ways.values()):
            target = {
                "connection": connect(addresses["hiveserver2"], storage=storage),
                "table": f"{hive.database}.t{number}",
            }
            # A worker of its own, since one keeps the memory of all that it has done.
            options = ("--queue", queue := unique("q"), "--slots", 1)
            worker = workers.enter_context(background("worker", *options, log=server.log))
            pipeline = save(copy({"connection": source, "table": f"{DATABASE}.{TABLE}"}, target, queue=queue))
            pipelines.append((pipeline, worker))
            wait(start(pipeline))
        rounds, clients = [], []
        for _ in range(ROUNDS):
            rounds.append([time_run(pipeline, worker) for pipeline, worker in pipelines])
            clients.append(time_client(layout, TABLE, tunnel_port))
        medians = [list(map(median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]
        for number, (way, (seconds, cpu, memory, rows)) in enumerate(zip(ways, medians, strict=True)):
            assert hive(f"SELECT SUM(IF(RAND() < 2, 1, 0)) FROM t{number}") == [(rows,)]
            twin, its = ("mysql through OpenSSH", median(clients)) if "SSH" in way else ("the folder", medians[0][0])
            yield way, f"{seconds:.2f} s", f"{seconds / its:.2f}", twin, f"{cpu:.1f} s", f"{memory / 1e6:.0f} MB"


@contextmanager
def _openssh_tunnel(layout: Layout) -> Iterator[int]:
    port, folder = processes.free_port(), layout.subfolder("ssh")
    (known := folder / "known_hosts").write_text(f"* {(folder / 'host_key.pub').read_text()}")
    argv = [str(downloads.openssh() / "bin/ssh"), "-N", "-F", "none", "-i", str(folder / "key")]
    argv += ["-o", f"UserKnownHostsFile={known}", "-c", "aes128-gcm@openssh.com", "-p", str(layout.port("ssh"))]
    argv += ["-L", f"127.0.0.1:{port}:127.0.0.1:{layout.port('mysql')}", f"{getpass.getuser()}@127.0.0.1"]
    program = processes.Program("OpenSSH's tunnel", argv, layout.log("tunnel"))
    process = program.start()
    try:
        program.wait_until(process, lambda: processes.is_listening(port))
        yield port
    finally:
        processes.stop([process])
