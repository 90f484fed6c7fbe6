"""A cluster behind Kerberos, reached with no krb5.conf and no kinit."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from connections.connectors.hive.server import HiveServer2
from connections.connectors.kerberos.connector import Kerberos
from connections.models import connector_named
from hivehub.processes import free_port
from hivehub.sandbox.profiles.kerberos import REALM, tool
from tests.support.clusters import checked, diagnosis, matrix, pinned, text_of
from tests.support.hub import connect, copy, counts, log, sql

WHO = "SELECT LOGGED_IN_USER()"


@pytest.fixture(scope="module")
def secure(cluster):
    addresses = cluster("kerberos")
    addresses.etl = login(addresses, "etl")
    return addresses


def keytab_of(secure, user):
    return Path(secure.keytab).with_name(f"{user}.keytab")


def login(secure, user, **settings):
    files = {"keytab": keytab_of(secure, user).read_bytes()}
    return connect(secure.kerberos, files=files, **{"principal": f"{user}@{REALM}"} | settings)


def hdfs(secure, way="webhdfs", **settings):
    trust = {"tls_ca": text_of(secure.authority)} if way == "webhdfs" else {}
    return connect(getattr(secure, way), **{"kerberos": secure.etl} | trust | settings)


@pytest.mark.parametrize(
    ("way", "storage"), [("hiveserver2", "webhdfs"), ("http", "httpfs"), matrix("zookeeper", "webhdfs")]
)
def test_rows_go_in_through_hdfs_and_come_back(hub, secure, way, storage, name):
    hive = connect(getattr(secure, way), kerberos=secure.etl, storage=hdfs(secure, storage))
    assert checked(hive)["Get a Kerberos ticket"].startswith(f"etl@{REALM}")
    assert counts(hub.succeed(copy("shop.orders", {"connection": hive, "table": name}))) == (20_000,) * 3
    with connector_named(hive, HiveServer2).query(f"SELECT id FROM {name}") as result:
        assert sorted(result.rows) == [(n,) for n in range(1, 20_001)]


def test_the_metastore_signs_in_and_fails_over(secure, sandbox):
    hosts = f"localhost:{free_port()}, localhost:{sandbox.port('kerberos metastore')}"
    assert checked(connect(secure.metastore, hosts=hosts, kerberos=secure.etl))["List databases"]


def test_zookeeper_names_the_login_and_the_principal(secure):
    with connector_named(
        connect(secure.zookeeper, auth="plain", kerberos=secure.etl), HiveServer2
    ).connect() as session:
        assert session.endpoint.principal == f"hive/localhost@{REALM}"


def test_two_principals_work_at_once_in_one_process(secure):
    users = {"etl": secure.etl, "analyst": login(secure, "analyst")}
    cases = [(user, uri) for uri in (secure.hiveserver2, secure.http) for user in users] * 3
    servers = [connector_named(connect(uri, kerberos=users[user]), HiveServer2) for user, uri in cases]

    def who(server):
        with server.connect() as session:
            return session.execute(WHO)[0][0]

    with ThreadPoolExecutor(len(cases)) as threads:
        assert list(threads.map(who, servers)) == [user for user, _ in cases]


def test_a_principal_acts_for_a_proxy_user(hub, secure):
    assert hub.value(sql(WHO, connect(secure.hiveserver2, kerberos=secure.etl, proxy_user="reports"))) == "reports"
    analyst = {"kerberos": login(secure, "analyst"), "proxy_user": "reports"}
    for scheme in ("jdbc:hive2", "hive-cli"):
        uri = secure.hiveserver2.replace("jdbc:hive2", scheme)
        assert "act as the proxy user" in hub.fail(sql(WHO, connect(uri, **analyst)))


@pytest.mark.parametrize("runs_on", ["here", matrix("worker"), "ssh"])
@pytest.mark.parametrize("way", ["hiveserver2", matrix("http")])
def test_beeline_is_handed_a_ticket(hub, cluster, secure, way, runs_on):
    through = {} if runs_on == "here" else {"tunnel": pinned(cluster("ssh").ssh)}
    kerberos = login(secure, "analyst", **through)
    uri = getattr(secure, way).replace("jdbc:hive2", "hive-cli")
    beeline = connect(uri, kerberos=kerberos, **through, **({"runs_on": runs_on} if through else {}))
    assert hub.value(sql(WHO, beeline)) == "analyst"


def test_the_whole_cluster_is_reached_through_one_tunnel(hub, cluster, secure, name):
    tunnel = pinned(cluster("ssh").ssh)
    through = {"tunnel": tunnel, "kerberos": login(secure, "etl", tunnel=tunnel)}
    hive = connect(secure.zookeeper, storage=hdfs(secure, **through), **through)
    run = hub.succeed(copy("shop.people3", {"connection": hive, "table": name}))
    assert counts(run) == (30, 30, 30) and "delegation" not in log(run)


@pytest.fixture
def kinit(secure, sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("KRB5CCNAME", str(tmp_path / "ticket"))
    monkeypatch.setenv("KRB5_CONFIG", str(Path(secure.keytab).with_name("krb5.conf")))
    return lambda life: tool(sandbox, "bin/kinit", "-l", life, "-k", "-t", secure.keytab, "etl").run()


def test_the_workers_own_ticket_serves_until_it_expires(secure, kinit):
    assert "has no Kerberos ticket" in diagnosis(secure.hiveserver2)
    kinit("1h")
    assert checked(connect(secure.hiveserver2))["Sign in"].startswith("Hive 4")
    assert "no Kerberos ticket for “analyst" in diagnosis(secure.kerberos, principal=f"analyst@{REALM}")
    kinit("1s")
    time.sleep(2)
    for uri in (secure.hiveserver2, secure.http, secure.httpfs):
        assert "has expired. Run kinit" in diagnosis(uri)


def test_a_keytab_outlives_its_tickets(secure, sandbox, name, tmp_path):
    tool(sandbox, "sbin/kadmin.local", "addprinc", "-randkey", "-maxlife", "2 seconds", name).run()
    tool(sandbox, "sbin/kadmin.local", "ktadd", "-k", str(keytab := tmp_path / "keytab"), name).run()
    kerberos = connect(secure.kerberos, files={"keytab": keytab.read_bytes()}, principal=f"{name}@{REALM}")
    with connector_named(connect(secure.http, kerberos=kerberos), HiveServer2).connect() as session:
        time.sleep(3)
        assert session.execute(WHO) == [(name,)]
    tool(sandbox, "sbin/kadmin.local", "cpw", "-randkey", name).run()
    assert "out of date" in diagnosis(
        secure.kerberos, files={"keytab": keytab.read_bytes()}, principal=f"{name}@{REALM}"
    )


def test_what_is_wrong_with_a_login_is_named(secure):
    files = {"keytab": keytab_of(secure, "etl").read_bytes()}
    assert "no usable key for “analyst" in diagnosis(secure.kerberos, files=files, principal=f"analyst@{REALM}")
    assert "Nothing is listening" in diagnosis(secure.kerberos, files=files, kdc=f"127.0.0.1:{free_port()}")
    no_kdc = login(secure, "etl", kdc=f"127.0.0.1:{free_port()}")
    assert "No KDC answered" in diagnosis(secure.hiveserver2, kerberos=no_kdc)
    unknown = diagnosis(secure.hiveserver2, kerberos=secure.etl, principal=f"impala/_HOST@{REALM}")
    assert f"does not know “impala/localhost@{REALM}”" in unknown
    assert checked(connect(secure.hiveserver2, kerberos=secure.etl, principal="hive"))


@pytest.mark.parametrize(
    ("way", "settings", "words"),
    [
        ("hiveserver2", {"auth": "plain"}, "expects Kerberos"),
        ("http", {"auth": "plain"}, "asks for Kerberos"),
        ("metastore", {"auth": "nosasl"}, "expects Kerberos"),
        ("webhdfs", {"auth": "simple", "tls": "unverified"}, "asks for Kerberos"),
        ("webhdfs", {"tls": "off"}, "speaks TLS"),
        ("webhdfs", {}, "upload its authority"),
        ("httpfs", {"tls": "verify"}, "does not speak TLS"),
    ],
)
def test_a_mismatch_is_named(secure, way, settings, words):
    assert words in diagnosis(getattr(secure, way), **settings)


def test_a_metastore_is_not_taken_for_hiveserver2(secure, sandbox):
    port = sandbox.port("kerberos metastore")
    assert "is a Hive Metastore" in diagnosis(secure.hiveserver2, port=port, kerberos=secure.etl)


def test_a_missing_extra_is_named_in_the_form(web, monkeypatch):
    monkeypatch.setattr("connections.connectors.kerberos.connector.find_spec", lambda name: None)
    assert "hivehub[kerberos]" in web.get(f"/connections/-/new/{Kerberos.kind}/").text
