"""A Hive of the sandbox: its Metastore, its HiveServer2 with jobs in the same process, and its commands."""

import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from hivehub.home import write_private
from hivehub.processes import LOOPBACK, Program
from hivehub.sandbox import downloads, java, mysql
from hivehub.sandbox.java import Settings
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Server

# A zone with daylight saving, and not MySQL's, so that a shifted timestamp shows in every test.
TIME_ZONE = "America/New_York"
JDBC_OPTIONS = "useSSL=false&allowPublicKeyRetrieval=true&useLocalSessionState=true&cachePrepStmts=true"
TEZ_SETTINGS: Settings = {
    "tez.local.mode": "true",
    "tez.local.mode.without.network": "true",
    "tez.runtime.optimize.local.fetch": "true",
    "tez.ignore.lib.uris": "true",
    "tez.am.tez-ui.webservice.enable": "false",
    # With two tasks at once, local Tez sometimes returns short counts and no error.
    "tez.am.inline.task.execution.max-tasks": "1",
}
MAPREDUCE_SETTINGS: Settings = {
    "hive.execution.engine": "mr",
    "mapreduce.client.completion.pollinterval": 50,
    "hive.exec.counters.pull.interval": 50,
}
MAY_ACT_FOR_OTHERS: Settings = {"hadoop.proxyuser.etl.hosts": "*", "hadoop.proxyuser.etl.users": "*"}


@dataclass(frozen=True)
class Hive:
    layout: Layout
    # Empty for the main one.
    profile: str = ""
    version: int = 4
    more_jars: tuple[str, ...] = ()
    settings: Settings = field(default_factory=dict)
    hadoop: Settings = field(default_factory=dict)
    properties: Settings = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)

    def folder(self, name: str) -> Path:
        return self.layout.subfolder(Path(self.profile, name))

    def port(self, name: str) -> int:
        return self.layout.port(f"{self.profile} {name}".strip())

    def configure(self) -> None:
        conf = self.folder("conf")
        tez = TEZ_SETTINGS | {"tez.staging-dir": self.folder("scratch/tez")}
        java.write_site(conf / "tez-site.xml", tez)
        java.write_site(conf / "hive-site.xml", self._usual_settings() | tez | self.settings)
        hadoop = MAY_ACT_FOR_OTHERS | {"hadoop.tmp.dir": self.folder("scratch/hadoop")}
        java.write_site(conf / "core-site.xml", hadoop | self.hadoop)
        mysql.create_metastore_database(self.layout, self._database, self.version)

    def metastore(self) -> Server:
        port, main = self.port("metastore"), "org.apache.hadoop.hive.metastore.HiveMetaStore"
        return Server.on(port, self._program("Metastore", "512m", main, "-p", str(port)))

    def hiveserver2(self, name: str = "HiveServer2", settings: Settings | None = None) -> Server:
        """Its port has its name, whichever transport it speaks."""
        port, settings = self.port(name.lower()), settings or {}
        kind = "http.port" if settings.get("hive.server2.transport.mode") == "http" else "port"
        settings = settings | {f"hive.server2.thrift.{kind}": port}
        options = [part for key, value in settings.items() for part in ("--hiveconf", f"{key}={value}")]
        return Server.on(port, self._program(name, "3g", "org.apache.hive.service.server.HiveServer2", *options))

    def write_commands(self) -> None:
        properties: Settings = {
            "user.home": self.folder("scratch/beeline"),
            "log4j.configurationFile": "beeline-log4j2.properties",
        }
        argv = java.command(properties, java.QUICK_START, "org.apache.hive.beeline.BeeLine")
        programs = {
            "beeline": Program("Beeline", argv, env={"CLASSPATH": java.classpath(["beeline"])}),
            "hive": self._program("Command", "1g", "org.apache.hadoop.hive.cli.CliDriver"),
        }
        for name, program in programs.items():
            command = ["env", *(f"{key}={value}" for key, value in program.env.items()), *program.argv]
            write_private(script := command_path(self.layout, name), f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
            script.chmod(0o700)

    @property
    def _database(self) -> str:
        return f"metastore_{self.profile}".rstrip("_")

    def _usual_settings(self) -> Settings:
        layout, folder, scratch = self.layout, self.folder, self.folder("scratch")
        database = f"jdbc:mysql://{LOOPBACK}:{layout.port('mysql')}/{self._database}"
        return {
            "javax.jdo.option.ConnectionURL": f"{database}?{JDBC_OPTIONS}",
            "javax.jdo.option.ConnectionDriverName": "com.mysql.cj.jdbc.Driver",
            "javax.jdo.option.ConnectionUserName": "root",
            "javax.jdo.option.ConnectionPassword": layout.password,
            # A profile's HiveServer2 holds its own Metastore, which spares a process.
            "hive.metastore.uris": "" if self.profile else f"thrift://{LOOPBACK}:{self.port('metastore')}",
            "metastore.thrift.bind.host": LOOPBACK,
            "hive.metastore.warehouse.dir": f"file://{folder('warehouse/managed')}",
            "hive.metastore.warehouse.external.dir": f"file://{folder('warehouse/external')}",
            "hive.metastore.event.db.notification.api.auth": "false",
            "hive.server2.thrift.bind.host": LOOPBACK,
            "hive.server2.webui.port": "0",
            "hive.server2.enable.doAs": "false",
            "hive.server2.materializedviews.registry.impl": "DUMMY",
            "hive.server2.logging.operation.log.location": folder("scratch/operations"),
            "hive.exec.scratchdir": scratch / "hive",
            "hive.exec.local.scratchdir": folder("scratch/local"),
            "hive.user.install.directory": folder("scratch/user"),
            "hive.query.results.cache.directory": scratch / "results",
            "hive.async.log.enabled": "false",
            "hive.exec.submit.local.task.via.child": "false",
            "hive.scheduled.queries.executor.enabled": "false",
            "hive.notification.event.poll.interval": "0",
            "hive.support.concurrency": "true",
            "hive.txn.manager": "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager",
            # Local Tez cannot kill a task, and one that outlives its statement would leave a stray file in the table.
            "hive.acid.direct.insert.enabled": "false",
            "hive.execution.engine": "tez",
            "mapreduce.framework.name": "local",
            # Nothing listens there; it only keeps the default from pointing outside the sandbox.
            "yarn.resourcemanager.address": f"{LOOPBACK}:{layout.port('yarn')}",
        }

    def _program(self, name: str, heap: str, *main: str) -> Program:
        conf, log = self.folder("conf"), f"{self.profile} {name}".strip().lower().replace(" ", "-")
        properties: Settings = {
            "user.timezone": TIME_ZONE,
            "java.io.tmpdir": self.folder("scratch/tmp"),
            "hive.log.dir": self.layout.subfolder("logs"),
            "hive.log.file": f"{log}-detail.log",
        }
        jars = java.classpath(["hive" if self.version == 4 else f"hive{self.version}", *self.more_jars], conf)
        if self.version < 4:
            jars += f"{os.pathsep}{next(downloads.jars('hive').glob('mysql-connector-*.jar'))}"
        env = {
            "CLASSPATH": jars,
            "HIVE_HOME": str(self.folder("")),
            "HIVE_CONF_DIR": str(conf),
            "HADOOP_HOME": str(self.folder("hadoop/bin").parent),
        }
        # The main one obeys its settings, so the demo needs no compiler.
        env |= java.on_loopback() if self.profile else {}
        argv = java.command(properties | self.properties, java.QUICK_START, f"-Xmx{heap}", *main)
        return Program(name, argv, self.layout.log(log), env | self.env)


def command_path(layout: Layout, name: str) -> Path:
    return layout.subfolder("bin") / name
