"""HDFS with WebHDFS: a pair of NameNodes, a DataNode, and the HttpFS gateway."""

from dataclasses import dataclass, field
from pathlib import Path

from hivehub.processes import Program
from hivehub.sandbox import java
from hivehub.sandbox.java import Settings
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Server, Waves

NAME_SERVICE = "sandbox"
NAMENODES = ("nn1", "nn2")
# Open to every user, as /tmp is.
ROOT = "/hivehub"
_HDFS = "org.apache.hadoop.hdfs"


@dataclass(frozen=True)
class Hdfs:
    layout: Layout
    profile: str
    security: Settings = field(default_factory=dict)
    gateway_security: Settings = field(default_factory=dict)
    properties: Settings = field(default_factory=dict)
    # How the commands become the superuser.
    env: dict[str, str] = field(default_factory=lambda: {"HADOOP_USER_NAME": "hdfs"})

    def port(self, name: str) -> int:
        return self.layout.port(f"{self.profile} {name}")

    def address(self, name: str) -> str:
        return f"localhost:{self.port(name)}"

    @property
    def web_hosts(self) -> str:
        return ",".join(self.address(f"{node} web") for node in NAMENODES)

    @property
    def for_clients(self) -> Settings:
        failover = f"{_HDFS}.server.namenode.ha.ConfiguredFailoverProxyProvider"
        settings: Settings = {
            "dfs.nameservices": NAME_SERVICE,
            f"dfs.ha.namenodes.{NAME_SERVICE}": ",".join(NAMENODES),
            f"dfs.client.failover.proxy.provider.{NAME_SERVICE}": failover,
            "dfs.replication": 1,
        }
        for node in NAMENODES:
            for kind, port in (("rpc", "rpc"), ("http", "web"), ("https", "web")):
                settings[f"dfs.namenode.{kind}-address.{NAME_SERVICE}.{node}"] = self.address(f"{node} {port}")
        return settings | self.security

    def folder(self, name: str) -> Path:
        return self.layout.subfolder(f"{self.profile}/hdfs/{name}")

    def waves(self) -> Waves:
        self._configure()
        is_new = not (self.folder("") / "made").exists()
        namenode = f"{_HDFS}.server.namenode.NameNode"
        if is_new:
            self._program("Formatting HDFS", "nn1", namenode, "-format", "-force").run()
            self.folder("nn1/current").copy_into(self.folder("nn2"))
        datanode = self._program("DataNode", "nn1", f"{_HDFS}.server.datanode.DataNode")
        gateway = self._program("HttpFS", "nn1", "org.apache.hadoop.fs.http.server.HttpFSServerWebServer")
        yield [
            *(Server.on(self.port(f"{n} rpc"), self._program(f"NameNode {n}", n, namenode)) for n in NAMENODES),
            Server.on(self.port("datanode ipc"), datanode),
            Server.on(self.port("httpfs"), gateway),
        ]
        self.command(f"{_HDFS}.tools.DFSAdmin", "-safemode", "wait")
        self.activate("nn1")
        if is_new:
            self.command("org.apache.hadoop.fs.FsShell", "-mkdir", "-p", ROOT)
            self.command("org.apache.hadoop.fs.FsShell", "-chmod", "-R", "777", "/")
            (self.folder("") / "made").touch()

    def activate(self, chosen: str) -> None:
        [other] = set(NAMENODES) - {chosen}
        self.command(f"{_HDFS}.tools.DFSHAAdmin", "-failover", other, chosen)

    def command(self, *main: str) -> None:
        self._program("HDFS command", "nn1", *main).run()

    def _configure(self) -> None:
        conf = self.folder("conf")
        for name in ("hdfs", "datanode", "static"):
            self.folder(f"conf/webapps/{name}")
        settings = self.for_clients | {
            "fs.defaultFS": f"hdfs://{NAME_SERVICE}",
            "hadoop.tmp.dir": self.folder("tmp"),
            "hadoop.proxyuser.hdfs.hosts": "*",
            "hadoop.proxyuser.hdfs.users": "*",
            "dfs.ha.namenode.id": "${node}",
            "dfs.ha.fencing.methods": "shell(true)",
            "dfs.namenode.name.dir": f"file://{self.folder('')}/${{node}}",
            "dfs.namenode.shared.edits.dir": f"file://{self.folder('edits')}",
            "dfs.namenode.safemode.extension": 0,
            "dfs.namenode.safemode.min.datanodes": 1,
            "dfs.heartbeat.interval": 1,
            "dfs.datanode.data.dir": f"file://{self.folder('data')}",
            "dfs.datanode.hostname": "localhost",
            "dfs.datanode.address": self.address("datanode"),
            "dfs.datanode.ipc.address": self.address("datanode ipc"),
            "dfs.datanode.http.address": self.address("datanode web"),
            "dfs.datanode.https.address": self.address("datanode web"),
        }
        java.write_site(conf / "core-site.xml", settings)
        java.write_site(conf / "hdfs-site.xml", settings)
        gateway: Settings = {"httpfs.http.port": self.port("httpfs"), "httpfs.http.hostname": "localhost"}
        java.write_site(conf / "httpfs-site.xml", gateway | self.gateway_security)

    def _program(self, name: str, node: str, *main: str) -> Program:
        conf = self.folder("conf")
        log = self.layout.log(f"{self.profile}-{name.lower().replace(' ', '-')}")
        (conf / "log4j2.properties").write_text(
            "appender.out.type=Console\nappender.out.name=out\nrootLogger.level=warn\nrootLogger.appenderRef.out.ref=out\n"
        )
        properties: Settings = {
            "node": node,
            "java.io.tmpdir": self.folder("tmp"),
            "httpfs.config.dir": conf,
            **{f"httpfs.{kind}.dir": self.folder("tmp") for kind in ("home", "log", "temp")},
        }
        # Those that carry the bytes gain from the full compiler.
        quick = [] if name in ("DataNode", "HttpFS") else [java.QUICK_START]
        argv = java.command(properties | self.properties, *quick, "-Xmx512m", *main)
        env = {"CLASSPATH": java.classpath(["hive", "stores"], conf)} | java.on_loopback() | self.env
        return Program(name, argv, log, env)
