"""The sandbox's Hive 4.0.1: Metastore, HiveServer2 with Tez in the same process, and Beeline."""

import os
import shlex
from pathlib import Path
from xml.etree import ElementTree

from hivehub.home import write_private
from hivehub.processes import LOOPBACK, Program
from hivehub.sandbox import downloads
from hivehub.sandbox.layout import Layout

# A zone with daylight saving, and not MySQL's, so that a shifted timestamp shows in every test.
TIME_ZONE = "America/New_York"
# The quick compiler alone starts sooner and leaves the cores to the transfer.
JVM_OPTIONS = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Dfile.encoding=UTF-8"]

JDBC_OPTIONS = "useSSL=false&allowPublicKeyRetrieval=true&useLocalSessionState=true&cachePrepStmts=true"
TEZ_SETTINGS = {
    "tez.local.mode": "true",
    "tez.local.mode.without.network": "true",
    "tez.runtime.optimize.local.fetch": "true",
    "tez.ignore.lib.uris": "true",
    "tez.am.tez-ui.webservice.enable": "false",
    # With two tasks at once, local Tez sometimes returns short counts and no error.
    "tez.am.inline.task.execution.max-tasks": "1",
}


def metastore(layout: Layout) -> Program:
    main = ["org.apache.hadoop.hive.metastore.HiveMetaStore", "-p", str(layout.ports["metastore"])]
    return _hive_program(layout, "Metastore", "512m", main)


def hiveserver2(layout: Layout) -> Program:
    return _hive_program(layout, "HiveServer2", "3g", ["org.apache.hive.service.server.HiveServer2"])


def configure(layout: Layout) -> None:
    conf = layout.subfolder("conf")
    tez = TEZ_SETTINGS | {"tez.staging-dir": str(layout.subfolder("scratch/tez"))}
    _write_site(conf / "tez-site.xml", tez)
    _write_site(conf / "hive-site.xml", _hive_settings(layout) | tez)
    _write_site(conf / "core-site.xml", {"hadoop.tmp.dir": str(layout.subfolder("scratch/hadoop"))})
    _write_command(layout, "beeline", _beeline(layout))
    _write_command(layout, "hive", _hive_program(layout, "Command", "1g", ["org.apache.hadoop.hive.cli.CliDriver"]))


def command_path(layout: Layout, name: str) -> Path:
    return layout.subfolder("bin") / name


def _hive_settings(layout: Layout) -> dict[str, str]:
    ports = layout.ports
    database = f"jdbc:mysql://{LOOPBACK}:{ports['mysql']}/metastore"
    return {
        "javax.jdo.option.ConnectionURL": f"{database}?{JDBC_OPTIONS}",
        "javax.jdo.option.ConnectionDriverName": "com.mysql.cj.jdbc.Driver",
        "javax.jdo.option.ConnectionUserName": "root",
        "javax.jdo.option.ConnectionPassword": layout.password,
        "hive.metastore.uris": f"thrift://{LOOPBACK}:{ports['metastore']}",
        "metastore.thrift.bind.host": LOOPBACK,
        "hive.metastore.warehouse.dir": f"file://{layout.subfolder('warehouse/managed')}",
        "hive.metastore.warehouse.external.dir": f"file://{layout.subfolder('warehouse/external')}",
        "hive.metastore.event.db.notification.api.auth": "false",
        "hive.server2.thrift.bind.host": LOOPBACK,
        "hive.server2.thrift.port": str(ports["hiveserver2"]),
        "hive.server2.webui.port": "0",
        "hive.server2.enable.doAs": "false",
        "hive.server2.materializedviews.registry.impl": "DUMMY",
        "hive.server2.logging.operation.log.location": str(layout.subfolder("scratch/operations")),
        "hive.exec.scratchdir": str(layout.plain_folder / "scratch/hive"),
        "hive.exec.local.scratchdir": str(layout.subfolder("scratch/local")),
        "hive.user.install.directory": str(layout.subfolder("scratch/user")),
        "hive.query.results.cache.directory": str(layout.plain_folder / "scratch/results"),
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
        "yarn.resourcemanager.address": f"{LOOPBACK}:{ports['yarn']}",
    }


def _write_site(path: Path, settings: dict[str, str]) -> None:
    root = ElementTree.Element("configuration")
    for name, value in settings.items():
        setting = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(setting, "name").text = name
        ElementTree.SubElement(setting, "value").text = value
    ElementTree.indent(root)
    write_private(path, ElementTree.tostring(root, encoding="unicode"))


def _classpath(jars: Path, leave_out: tuple[str, ...]) -> str:
    """hive-exec must win over the libraries that it bundles; jetty-runner and reload4j must lose."""

    def rank(jar: Path) -> tuple[bool, bool, str]:
        return (
            not jar.name.startswith("hive-exec"),
            jar.name.startswith(("jetty-runner", "reload4j")),
            jar.name,
        )

    kept = [jar for jar in jars.glob("*.jar") if not jar.name.startswith(leave_out)]
    return os.pathsep.join(map(str, sorted(kept, key=rank)))


def _java() -> list[str]:
    return [str(downloads.java() / "bin/java"), *JVM_OPTIONS]


def _hive_program(layout: Layout, name: str, heap: str, main: list[str]) -> Program:
    conf = layout.subfolder("conf")
    jars = _classpath(downloads.jars("hive"), ("hadoop-client-api", "slf4j-reload4j", "log4j-web"))
    properties = {
        "user.timezone": TIME_ZONE,
        "java.io.tmpdir": layout.subfolder("scratch/tmp"),
        "hive.log.dir": layout.subfolder("logs"),
        "hive.log.file": f"{name.lower()}-detail.log",
    }
    argv = [*_java(), f"-Xmx{heap}", *(f"-D{key}={value}" for key, value in properties.items()), *main]
    env = {
        "CLASSPATH": f"{conf}{os.pathsep}{jars}",
        "HIVE_HOME": str(layout.plain_folder),
        "HIVE_CONF_DIR": str(conf),
        "HADOOP_HOME": str(layout.subfolder("hadoop/bin").parent),
    }
    return Program(name, argv, layout.log(name.lower()), env)


def _beeline(layout: Layout) -> Program:
    jars = _classpath(downloads.jars("beeline"), ("slf4j-log4j12", "log4j-1.2.1", "log4j-web"))
    command = [
        *_java(),
        f"-Duser.home={layout.subfolder('scratch/beeline')}",
        "-Dlog4j.configurationFile=beeline-log4j2.properties",
        "org.apache.hive.beeline.BeeLine",
    ]
    return Program("Beeline", command, env={"CLASSPATH": jars})


def _write_command(layout: Layout, name: str, program: Program) -> None:
    command = ["env", *(f"{key}={value}" for key, value in program.env.items()), *program.argv]
    write_private(script := command_path(layout, name), f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    script.chmod(0o700)
