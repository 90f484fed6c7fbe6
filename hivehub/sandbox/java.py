"""Running Hadoop's and Hive's programs from their jars."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

from hivehub.home import write_private
from hivehub.sandbox import downloads

type Settings = dict[str, object]

# The quick compiler alone starts sooner and leaves the cores to the transfer.
QUICK_START = "-XX:TieredStopAtLevel=1"
_OPTIONS = ["-XX:+UseSerialGC", "-XX:-UsePerfData", "-Dfile.encoding=UTF-8", "-Djava.net.preferIPv4Stack=true"]
_LEFT_OUT = ("hadoop-client-api", "slf4j-reload4j", "slf4j-log4j12", "log4j-web", "hadoop-hdfs-2.")
_LAST = ("jetty-runner", "reload4j", "log4j-1.2.1", "servlet-api-2", "jetty-6", "jetty-util-6")


def command(properties: Mapping[str, object], *options: str) -> list[str]:
    defined = (f"-D{key}={value}" for key, value in properties.items())
    return [str(downloads.java() / "bin/java"), *_OPTIONS, *defined, *options]


def classpath(names: Sequence[str], *first: Path) -> str:
    """hive-exec must win over the libraries that it bundles, and the old copies of others must lose."""
    jars = [jar for name in names for jar in downloads.jars(name).glob("*.jar") if not jar.name.startswith(_LEFT_OUT)]
    jars.sort(key=lambda jar: (not jar.name.startswith("hive-exec"), jar.name.startswith(_LAST), jar.name))
    return os.pathsep.join(map(str, [*first, *jars]))


def on_loopback() -> dict[str, str]:
    return {"LD_PRELOAD": str(downloads.shim("loopback"))}


def write_site(path: Path, settings: Settings) -> None:
    root = ElementTree.Element("configuration")
    for name, value in settings.items():
        setting = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(setting, "name").text = name
        ElementTree.SubElement(setting, "value").text = str(value)
    ElementTree.indent(root)
    write_private(path, ElementTree.tostring(root, encoding="unicode"))
