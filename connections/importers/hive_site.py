"""hive-site.xml: HiveServer2, the Metastore, and the Metastore's own database."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from connections.connectors import uris
from connections.connectors.errors import Problem
from connections.connectors.uris import Uri, is_true
from connections.importers import jdbc
from connections.importers.found import Found

DEEPEST = 30
_REFERENCE = re.compile(r"\$\{([^${}]+)\}")
_BEELINE_URL = re.compile(r"beeline\.hs2\.jdbc\.url\.(?!default$)(.+)")


class _Builder(TreeBuilder):
    depth = 0

    def doctype(self, *_: object) -> None:
        raise Problem("This XML has a DOCTYPE, whose entities HiveHub does not expand. Remove it.")

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        self.depth += 1
        if self.depth > DEEPEST:
            raise Problem(f"This XML is nested more than {DEEPEST} levels deep. Give hive-site.xml itself.")
        return super().start(tag, attributes)

    def end(self, tag: str, /) -> Element:
        self.depth -= 1
        return super().end(tag)


class _Properties:
    def __init__(self, root: Element) -> None:
        pairs = ([p.findtext(key) or p.get(key, "") for key in ("name", "value")] for p in root.iter("property"))
        self.values = {name.strip(): value.strip() for name, value in pairs}
        self.used: set[str] = set()

    def __call__(self, *names: str) -> str:
        """The first that has a value, with its ${references} filled in as Hadoop does."""
        self.used.update(names)
        value = next(filter(None, map(self.values.get, names)), "")
        for _ in range(DEEPEST):
            if not (known := next((m for m in _REFERENCE.finditer(value) if m[1] in self.values), None)):
                return value
            self.used.add(known[1])
            if len(value := value[: known.start()] + self.values[known[1]] + value[known.end() :]) > uris.LONGEST_URI:
                break
        raise Problem(f"{names[0]} refers to over {DEEPEST} properties, or grows too long. Write its value out.")


def read(text: str) -> tuple[list[Found], list[str]]:
    """Also returns the names of the properties that say nothing about reaching a server."""
    root = _parse(text)
    get = _Properties(root)
    metastore = list(_metastore(get))
    found = [*_beeline(get)] or [*_server(get, metastore)]
    found += [*metastore, *_database(get)]
    if not found:
        raise Problem("This XML has neither hive.server2 properties nor hive.metastore.uris. Give hive-site.xml.")
    included = [f"the included file {part.get('href')}" for part in root.iter() if part.tag.endswith("}include")]
    return found, included + [name for name in get.values if name not in get.used]


def _parse(text: str) -> Element:
    parser = XMLParser(target=_Builder())
    try:
        # People paste a few properties with nothing around them.
        parser.feed(f"<configuration>{text}</configuration>" if text.lstrip().startswith("<property") else text.strip())
        return parser.close()
    except ParseError as error:
        remedy = "Close each tag, and write & as &amp;."
        line = error.position[0] + text[: text.find("<")].count("\n")
        raise Problem(f"Line {line} is not valid XML. {remedy}") from None


@contextmanager
def _reading(found: Found) -> Iterator[Found]:
    found.is_unnamed = True
    with found.reading():
        yield found


def _beeline(get: _Properties) -> Iterator[Found]:
    for name in get.values:
        if match := _BEELINE_URL.fullmatch(name):
            yield jdbc.read(get(name), match[1])


def _server(get: _Properties, metastore: list[Found]) -> Iterator[Found]:
    if not metastore and not any(name.startswith("hive.server2.") for name in get.values):
        return
    with _reading(Found("hiveserver2_default")) as found:
        transport = "http" if get("hive.server2.transport.mode").lower() == "http" else "binary"
        ways = [way.strip() for way in (get("hive.server2.authentication") or "none").lower().split(",")]
        options = {"transport": transport, "auth": ways[0], "ssl": get("hive.server2.use.SSL")}
        if ways[0] == "kerberos":
            options["principal"] = get("hive.server2.authentication.kerberos.principal")
        elif ways[0] not in ("none", "nosasl"):
            found.asks = ["user", "password"]
            found.notes.append("The server asks for a user and password, which this file does not hold.")
        if transport == "http":
            options["http_path"] = get("hive.server2.thrift.http.path")
        if is_true(get("hive.server2.support.dynamic.service.discovery")):
            options |= {"high_availability": "true", "zookeeper_namespace": get("hive.server2.zookeeper.namespace")}
            hosts, port = get("hive.zookeeper.quorum"), get("hive.zookeeper.client.port") or "2181"
        else:
            hosts = _host(get("hive.server2.thrift.bind.host"), metastore, found)
            port = get("hive.server2.thrift.http.port" if transport == "http" else "hive.server2.thrift.port")
        places = [(host, own or uris.port_in(port)) for host, own in uris.split_hosts(hosts)]
        found.fill(Uri("hiveserver2", "", "", places, "", {name: value for name, value in options.items() if value}))
    yield found


def _host(bound: str, metastore: list[Found], found: Found) -> str:
    if bound not in ("", "0.0.0.0", "::"):
        return bound
    found.asks.insert(0, "host")
    if not (hosts := metastore and metastore[0].settings.get("hosts")):
        return ""
    found.notes.append("The file names no host for HiveServer2, so it is taken to be on the Metastore's.")
    return uris.join_hosts([(uris.split_hosts(hosts)[0][0], None)])


def _metastore(get: _Properties) -> Iterator[Found]:
    if not (places := get("hive.metastore.uris", "metastore.thrift.uris")):
        return
    with _reading(Found("metastore_default")) as found:
        uri = uris.parse(places)
        if is_true(get("hive.metastore.sasl.enabled", "metastore.sasl.enabled")):
            principal = get("hive.metastore.kerberos.principal", "metastore.kerberos.principal")
            uri.options |= {"auth": "kerberos", "principal": principal}
        elif get("hive.metastore.authentication", "metastore.authentication").lower() in ("ldap", "custom", "config"):
            uri.options["auth"], found.asks = "plain", ["user", "password"]
        uri.options["ssl"] = get("hive.metastore.use.SSL", "metastore.use.SSL")
        found.fill(uri)
    yield found


def _database(get: _Properties) -> Iterator[Found]:
    if not re.match(r"jdbc:(mysql|mariadb):", get.values.get("javax.jdo.option.ConnectionURL", "")):
        return
    with _reading(Found("metastore_mysql")) as found:
        uri = jdbc.parse(get("javax.jdo.option.ConnectionURL"), found)
        uri.user, uri.password = get("javax.jdo.option.ConnectionUserName"), get("javax.jdo.option.ConnectionPassword")
        found.notes.append("This is Hive's own login, which can change the Metastore's tables. Sensors only read.")
        jdbc.fill(uri, found)
    yield found
