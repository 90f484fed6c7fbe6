"""A cluster behind Kerberos: a KDC, HDFS over TLS, a Metastore, and a binary and an HTTP HiveServer2."""

import getpass
from pathlib import Path

from connections.connectors.tls import JAVA_STORE_PASSWORD
from hivehub.processes import LOOPBACK, Program
from hivehub.sandbox import certificates, downloads, java, zookeeper
from hivehub.sandbox.hdfs import NAME_SERVICE, ROOT, Hdfs
from hivehub.sandbox.hive import Hive
from hivehub.sandbox.java import Settings
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Server, Waves

REALM = "EXAMPLE.COM"
KEYTABS = {"services": ["hive/localhost", "hdfs/localhost", "HTTP/localhost"], "etl": ["etl"], "analyst": ["analyst"]}
HIVE, HDFS, WEB = (f"{principal}@{REALM}" for principal in KEYTABS["services"])


def waves(layout: Layout) -> Waves:
    yield [_kdc(layout), zookeeper.server(layout, "kerberos")]
    folder = layout.subfolder("kerberos")
    hdfs, keytab = _hdfs(layout), folder / "services.keytab"
    tool(layout, "bin/kinit", "-k", "-t", str(keytab), "-c", str(folder / "hdfs.ticket"), HDFS).run()
    yield from hdfs.waves()
    settings = zookeeper.for_hive(layout, "kerberos") | {
        "hive.server2.authentication": "KERBEROS",
        "hive.server2.authentication.kerberos.principal": HIVE,
        "hive.server2.authentication.kerberos.keytab": keytab,
        "hive.server2.authentication.spnego.principal": WEB,
        "hive.server2.authentication.spnego.keytab": keytab,
        "hive.server2.thrift.sasl.qop": "auth-conf",
        "hive.metastore.sasl.enabled": "true",
        "hive.metastore.kerberos.principal": HIVE,
        "hive.metastore.kerberos.keytab.file": keytab,
        "hive.metastore.uris": f"thrift://localhost:{layout.port('kerberos metastore')}",
        "yarn.resourcemanager.principal": HIVE,
    }
    hive = Hive(layout, "kerberos", settings=settings, hadoop=hdfs.for_clients, properties=hdfs.properties)
    hive.configure()
    yield [hive.metastore()]
    yield [hive.hiveserver2(), hive.hiveserver2("HiveServer2 HTTP", {"hive.server2.transport.mode": "http"})]


def tool(layout: Layout, path: str, *arguments: str) -> Program:
    folder, programs = layout.subfolder("kerberos"), downloads.conda_environment("kerberos", ["krb5"])
    env = {"KRB5_CONFIG": str(folder / "krb5.conf"), "KRB5_KDC_PROFILE": str(folder / "kdc.conf")}
    return Program(Path(path).name, [str(programs / path), *arguments], layout.log("kdc"), env)


def _kdc(layout: Layout) -> Server:
    folder, address = layout.subfolder("kerberos"), f"{LOOPBACK}:{layout.port('kdc')}"
    (folder / "krb5.conf").write_text(
        f"[libdefaults]\ndefault_realm = {REALM}\nrdns = false\ndns_lookup_kdc = false\nudp_preference_limit = 1\n"
        f"[realms]\n{REALM} = {{\nkdc = {address}\n}}\n"
    )
    (folder / "kdc.conf").write_text(
        f"[kdcdefaults]\nkdc_listen = {address}\nkdc_tcp_listen = {address}\n[logging]\nkdc = STDERR\n"
        f"[realms]\n{REALM} = {{\ndatabase_name = {folder}/principals\nkey_stash_file = {folder}/stash\n"
        "default_principal_flags = +preauth\n}\n"
    )
    if not (folder / "analyst.keytab").exists():
        for unfinished in (*folder.glob("principals*"), *folder.glob("*.keytab")):
            unfinished.unlink()
        tool(layout, "sbin/kdb5_util", "create", "-s", "-P", layout.password).run()
        for name, principals in KEYTABS.items():
            for principal in principals:
                tool(layout, "sbin/kadmin.local", "addprinc", "-randkey", principal).run()
            tool(layout, "sbin/kadmin.local", "ktadd", "-k", str(folder / f"{name}.keytab"), *principals).run()
    return Server.on(layout.port("kdc"), tool(layout, "sbin/krb5kdc", "-n"))


def _hdfs(layout: Layout) -> Hdfs:
    folder, stores = layout.subfolder("kerberos"), certificates.folder(layout)
    keytab = folder / "services.keytab"
    security: Settings = {
        "hadoop.security.authentication": "kerberos",
        # Local Tez insists that Hive is the user who owns its folder.
        "hadoop.security.auth_to_local": f"RULE:[2:$1](hive)s/.*/{getpass.getuser()}/\nDEFAULT",
        "dfs.block.access.token.enable": "true",
        "dfs.data.transfer.protection": "authentication",
        "dfs.http.policy": "HTTPS_ONLY",
        "dfs.web.authentication.kerberos.principal": WEB,
        "dfs.web.authentication.kerberos.keytab": keytab,
        "hadoop.http.authentication.type": "kerberos",
        "hadoop.http.authentication.kerberos.principal": WEB,
        "hadoop.http.authentication.kerberos.keytab": keytab,
        "hadoop.http.filter.initializers": "org.apache.hadoop.security.AuthenticationFilterInitializer",
    }
    for node in ("namenode", "datanode"):
        security |= {f"dfs.{node}.kerberos.principal": HDFS, f"dfs.{node}.keytab.file": keytab}
    gateway: Settings = {}
    for side, principal in (("httpfs", WEB), ("httpfs.hadoop", HDFS)):
        gateway |= {
            f"{side}.authentication.type": "kerberos",
            f"{side}.authentication.kerberos.principal": principal,
            f"{side}.authentication.kerberos.keytab": keytab,
        }
    properties: Settings = {"java.security.krb5.conf": folder / "krb5.conf"}
    hdfs = Hdfs(layout, "kerberos", security, gateway, properties, {"KRB5CCNAME": str(folder / "hdfs.ticket")})
    for side in ("server", "client"):
        tls: Settings = {f"ssl.{side}.keystore.keypassword": JAVA_STORE_PASSWORD}
        for kind, file in (("keystore", "keys.p12"), ("truststore", "trust.p12")):
            store = {"location": stores / file, "password": JAVA_STORE_PASSWORD, "type": "pkcs12"}
            tls |= {f"ssl.{side}.{kind}.{key}": value for key, value in store.items()}
        java.write_site(hdfs.folder("conf") / f"ssl-{side}.xml", tls)
    return hdfs


def addresses(layout: Layout) -> dict[str, str]:
    hdfs, principal = Hdfs(layout, "kerberos"), f"principal=hive/_HOST@{REALM}"
    quorum = zookeeper.address(layout, "kerberos")
    place = f"{ROOT}?auth=kerberos&hive_uri=hdfs://{NAME_SERVICE}{ROOT}"
    return {
        "kerberos": f"kerberos://etl@{REALM}?kdc={LOOPBACK}:{layout.port('kdc')}",
        "keytab": str(layout.subfolder("kerberos") / "etl.keytab"),
        "hiveserver2": f"jdbc:hive2://{hdfs.address('hiveserver2')}/default;{principal}",
        "http": f"jdbc:hive2://{hdfs.address('hiveserver2 http')}/default;{principal};transportMode=http",
        "zookeeper": f"jdbc:hive2://{quorum}/;serviceDiscoveryMode=zooKeeper;auth=kerberos",
        "metastore": f"thrift://{hdfs.address('metastore')}?{principal}",
        "webhdfs": f"swebhdfs://{hdfs.web_hosts}{place}",
        "httpfs": f"webhdfs://{hdfs.address('httpfs')}{place}",
        "authority": str(certificates.folder(layout) / "ca.pem"),
    }
