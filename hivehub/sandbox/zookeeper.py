"""A ZooKeeper in which HiveServer2 registers itself."""

from hivehub.processes import LOOPBACK, Program
from hivehub.sandbox import java
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Server


def server(layout: Layout, profile: str) -> Server:
    port, folder = layout.port(f"{profile} zookeeper"), layout.subfolder(f"{profile}/zookeeper")
    (conf := folder / "zoo.cfg").write_text(
        f"dataDir={folder}\nclientPort={port}\nclientPortAddress={LOOPBACK}\nadmin.enableServer=false\n"
        "tickTime=1000\nforceSync=no\n"
    )
    argv = java.command({}, java.QUICK_START, "-Xmx128m", "org.apache.zookeeper.server.ZooKeeperServerMain", str(conf))
    env = {"CLASSPATH": java.classpath(["hive"])}
    return Server.on(port, Program("ZooKeeper", argv, layout.log(f"{profile}-zookeeper"), env))


def for_hive(layout: Layout, profile: str) -> java.Settings:
    return {
        "hive.server2.support.dynamic.service.discovery": "true",
        "hive.zookeeper.quorum": address(layout, profile),
        "hive.zookeeper.kerberos.enabled": "false",
        # The name on its certificate and in its principal.
        "hive.server2.thrift.bind.host": "localhost",
    }


def address(layout: Layout, profile: str) -> str:
    return f"{LOOPBACK}:{layout.port(f'{profile} zookeeper')}"
