"""Passwords from LDAP, over TLS: a binary and an HTTP HiveServer2, both in ZooKeeper, and a Metastore."""

from hivehub.home import write_private
from hivehub.processes import LOOPBACK, Program
from hivehub.sandbox import certificates, java, zookeeper
from hivehub.sandbox.hive import Hive
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Server, Waves

BASE = "dc=example,dc=com"
HTTP_PATH = "gateway/default/hive"


def waves(layout: Layout) -> Waves:
    settings = certificates.for_hive(layout) | zookeeper.for_hive(layout, "ldap")
    settings["metastore.execute.setugi"] = "false"
    for server in ("hive.server2", "metastore"):
        settings |= {
            f"{server}.use.SSL": "true",
            f"{server}.authentication": "LDAP",
            f"{server}.authentication.ldap.url": f"ldap://{LOOPBACK}:{layout.port('ldap')}",
            f"{server}.authentication.ldap.baseDN": BASE,
        }
    (hive := Hive(layout, "ldap", settings=settings)).configure()
    yield [_directory(layout), zookeeper.server(layout, "ldap")]
    http: java.Settings = {"hive.server2.transport.mode": "http", "hive.server2.thrift.http.path": HTTP_PATH}
    yield [hive.hiveserver2(), hive.hiveserver2("HiveServer2 HTTP", http), hive.metastore()]


def _directory(layout: Layout) -> Server:
    port, entries = layout.port("ldap"), layout.subfolder("ldap") / "users.ldif"
    write_private(
        entries,
        f"dn: {BASE}\nobjectClass: domain\ndc: example\n\n"
        f"dn: uid=etl,{BASE}\nobjectClass: inetOrgPerson\nuid: etl\ncn: etl\nsn: etl\n"
        f"userPassword: {layout.password}\n",
    )
    main = ["com.unboundid.ldap.listener.InMemoryDirectoryServerTool", "-b", BASE, "-p", str(port), "-l", str(entries)]
    env = {"CLASSPATH": java.classpath(["ldap"])} | java.on_loopback()
    argv = java.command({}, java.QUICK_START, "-Xmx128m", *main)
    return Server.on(port, Program("LDAP", argv, layout.log("ldap"), env))


def addresses(layout: Layout) -> dict[str, str]:
    def at(server: str) -> str:
        return f"etl:{layout.password}@localhost:{layout.port(f'ldap {server}')}"

    login = f"etl:{layout.password}@{zookeeper.address(layout, 'ldap')}"
    return {
        "hiveserver2": f"hiveserver2://{at('hiveserver2')}/default?ssl=true",
        "http": f"hiveserver2://{at('hiveserver2 http')}/default?ssl=true&transportMode=http&httpPath={HTTP_PATH}",
        "zookeeper": f"hiveserver2://{login}/default?ssl=true&serviceDiscoveryMode=zooKeeper",
        "metastore": f"hive-metastore://{at('metastore')}?ssl=true",
        "authority": str(certificates.folder(layout) / "ca.pem"),
    }
