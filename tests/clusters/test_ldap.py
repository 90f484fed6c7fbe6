"""Passwords, TLS, HTTP and ZooKeeper, and a Test that says what is wrong with them."""

import http.client
import ssl
import time
from contextlib import contextmanager

import psutil
import pytest
import trustme
from kazoo.client import KazooClient

from connections.connectors.errors import Problem, Unanswered
from connections.connectors.hive.discovery import endpoint_of
from connections.connectors.hive.server import HiveServer2
from connections.connectors.stages import Stages
from connections.models import connector_named
from hivehub import processes
from hivehub.sandbox import zookeeper
from hivehub.sandbox.control import Sandbox
from tests.support import fakes
from tests.support.clusters import another_server, checked, diagnosis, matrix, pinned, text_of
from tests.support.hub import connect, copy, counts, sql
from tests.support.waiting import until

WHO = "SELECT LOGGED_IN_USER()"


@pytest.fixture(scope="module")
def ldap(cluster):
    addresses = cluster("ldap")
    addresses.trust = {"tls_ca": text_of(addresses.authority)}
    return addresses


def as_beeline(uri):
    return uri.replace("hiveserver2://", "hive-cli://")


@pytest.mark.parametrize("way", ["hiveserver2", "http", "zookeeper"])
def test_rows_go_in_and_come_back(hub, ldap, way, name):
    hive = connect(getattr(ldap, way), storage="storage_default", **ldap.trust)
    assert checked(hive)["Agree on TLS"].endswith(", verified")
    assert counts(hub.succeed(copy("shop.orders", {"connection": hive, "table": name}))) == (20_000,) * 3
    with connector_named(hive, HiveServer2).query(f"SELECT id FROM {name}") as result:
        assert sorted(result.rows) == [(n,) for n in range(1, 20_001)]


@pytest.mark.parametrize("way", ["zookeeper", matrix("hiveserver2"), matrix("http")])
def test_beeline_has_the_same_logins(hub, ldap, way):
    assert hub.value(sql(WHO, connect(as_beeline(getattr(ldap, way)), **ldap.trust))) == "etl"


@pytest.mark.parametrize("runs_on", ["worker", "ssh"])
@pytest.mark.parametrize("way", ["http", matrix("zookeeper")])
def test_beeline_keeps_them_through_ssh(hub, cluster, ldap, way, runs_on):
    through = {"tunnel": pinned(cluster("ssh").ssh), "runs_on": runs_on}
    assert hub.value(sql(WHO, connect(as_beeline(getattr(ldap, way)), **through, **ldap.trust))) == "etl"


@pytest.mark.parametrize("way", ["zookeeper", "http", "metastore"])
def test_tls_runs_inside_a_tunnel(cluster, ldap, way):
    notes = checked(connect(getattr(ldap, way), tunnel=pinned(cluster("ssh").ssh), **ldap.trust))
    assert "through" in notes["Connect"] and notes["Agree on TLS"].endswith(", verified")


@pytest.mark.parametrize("way", ["hiveserver2", "http", "metastore"])
def test_a_certificate_is_verified_unless_the_connection_opts_out(ldap, way):
    uri, other = getattr(ldap, way), trustme.CA().cert_pem.bytes().decode()
    assert "upload its authority" in diagnosis(uri)
    assert "upload its authority" in diagnosis(uri, tls_ca=other)
    assert "host name that it was issued for" in diagnosis(uri.replace("localhost", "127.0.0.1"), **ldap.trust)
    assert checked(connect(uri, tls="unverified"))["Agree on TLS"].endswith("not verified")


def test_an_opt_out_shows_in_the_list(ldap, web):
    connect(ldap.hiveserver2, tls="unverified")
    assert "Certificate not verified" in web.get("/connections/").text


@pytest.mark.parametrize("way", ["hiveserver2", "http", "metastore"])
def test_a_wrong_password_is_named(ldap, way):
    assert "refused user “etl”" in diagnosis(getattr(ldap, way), password="wrong", **ldap.trust)


@pytest.mark.parametrize("way", ["hiveserver2", matrix("http")])
def test_beeline_names_a_wrong_password_or_authority(hub, ldap, way):
    uri = as_beeline(getattr(ldap, way))
    assert "refused user “etl”" in hub.fail(sql(WHO, connect(uri, password="wrong", **ldap.trust)))
    assert "does not trust the certificate" in hub.fail(sql(WHO, connect(uri)))


@pytest.mark.parametrize(
    ("server", "settings", "words"),
    [
        ("ldap hiveserver2", {}, "speaks TLS, and the Connection does not"),
        ("ldap hiveserver2 http", {"transport": "http"}, "speaks TLS, and the Connection does not"),
        ("ldap hiveserver2 http", {"tls": "unverified"}, "speaks HTTP on this port"),
        ("ldap hiveserver2 http", {}, "Turn TLS on. It also speaks HTTP"),
        ("ldap hiveserver2", {"tls": "unverified", "transport": "http"}, "speaks binary Thrift on this port"),
        ("ldap metastore", {"tls": "unverified"}, "is a Hive Metastore"),
        ("hiveserver2", {"tls": "verify"}, "does not speak TLS"),
        ("hiveserver2", {"auth": "nosasl", "password": ""}, "expects a user and password, not no login"),
        ("hiveserver2", {"auth": "kerberos", "password": ""}, "expects a user and password, not Kerberos"),
        ("metastore", {}, "is a Hive Metastore"),
        ("mysql", {}, "did not answer as HiveServer2 does"),
    ],
)
def test_a_mismatch_is_named_and_no_password_travels_in_the_clear(ldap, sandbox, server, settings, words):
    heard = []
    with fakes.relay(sandbox.port(server), lambda data: not heard.append(data)) as relay:
        assert words in diagnosis(f"hiveserver2://etl:{sandbox.password}@localhost:{relay.port}", **settings)
    assert sandbox.password.encode() not in b"".join(heard) and b"Basic" not in b"".join(heard)


@pytest.mark.parametrize("settings", [{"tls": "verify"}, {"transport": "http"}, {"auth": "nosasl"}])
def test_a_run_is_told_the_same(hub, sandbox, settings):
    uri = sandbox.addresses()["hiveserver2"]
    assert diagnosis(uri, **settings).partition(") ")[2] in hub.fail(sql(WHO, connect(uri, **settings)))


def test_hiveserver2_is_not_taken_for_a_metastore(hub, sandbox):
    assert "is not a Metastore" in diagnosis(f"thrift://127.0.0.1:{sandbox.port('hiveserver2')}", auth="plain")
    assert "expects no login" in diagnosis(sandbox.addresses()["metastore"], auth="kerberos")


def test_a_wrong_http_path_is_named(ldap):
    assert "has no HiveServer2 at /cliservice" in diagnosis(ldap.http, http_path="cliservice", **ldap.trust)


@contextmanager
def gateway(sandbox, ldap, lets_through=lambda body: True):
    """As Knox behind a load balancer: it sets cookies of its own, and passes on Hive's."""
    context, cookies = ssl.create_default_context(cadata=ldap.trust["tls_ca"]), []

    def answer(method, path, headers, body):
        if not lets_through(body):
            return None
        cookies.append(headers.get("Cookie", ""))
        behind = http.client.HTTPSConnection("localhost", sandbox.port("ldap hiveserver2 http"), context=context)
        behind.request(method, path, body, dict(headers))
        reply = behind.getresponse()
        own = ["route=a; Path=/", "JSESSIONID=b; Path=/gateway; HttpOnly", *reply.headers.get_all("Set-Cookie", [])]
        return reply.status, [("Set-Cookie", cookie) for cookie in own], reply.read()

    with fakes.web_server(answer) as server:
        yield connector_named(connect(ldap.http, tls="off", port=server.port), HiveServer2), cookies


def test_every_cookie_goes_back(sandbox, ldap):
    with gateway(sandbox, ldap) as (hive, cookies), hive.connect() as session:
        assert session.execute(WHO) == [("etl",)]
    names = [{pair.partition("=")[0] for pair in header.split("; ")} for header in cookies[1:]]
    assert names and all(found == {"route", "JSESSIONID", "hive.server2.auth"} for found in names)


def test_a_statement_is_never_posted_twice(sandbox, ldap):
    sent = []
    with (
        gateway(sandbox, ldap, lambda body: b"SELECT 42" not in body or sent.append(body)) as (hive, _),
        hive.connect() as session,
        pytest.raises(Unanswered),
    ):
        session.execute("SELECT 42")
    assert len(sent) == 1


@pytest.fixture
def keeper(ldap, sandbox):
    (client := KazooClient(zookeeper.address(sandbox, "ldap"))).start()
    yield client
    client.stop()


def test_zookeeper_is_read_at_each_sign_in_and_dead_entries_are_passed_over(ldap, sandbox, keeper, name):
    quorum = f"127.0.0.1:{processes.free_port()}, {zookeeper.address(sandbox, 'ldap')}"
    hive = connector_named(
        connect(ldap.zookeeper, zookeeper=quorum, zookeeper_namespace=name, **ldap.trust), HiveServer2
    )
    with pytest.raises(Problem, match=f"ZooKeeper has no /{name}"):
        hive.connect()
    keeper.create(f"/{name}/leader", makepath=True)
    with pytest.raises(Problem, match="No HiveServer2 is registered"):
        hive.connect()
    for port in [*(processes.free_port() for _ in range(8)), sandbox.port("ldap hiveserver2")]:
        keeper.create(f"/{name}/serverUri=localhost:{port};version=4.0.1;sequence=0", ephemeral=True)
    with hive.connect() as session:
        assert session.execute(WHO) == [("etl",)]


def test_zookeeper_never_weakens_a_login():
    entry = ("serverUri=hs:1;sequence=0", "hive.server2.authentication=NOSASL;hive.server2.use.SSL=false")
    for chosen in ({"auth": "kerberos"}, {"auth": "plain", "password": "x"}):
        found = endpoint_of(HiveServer2(zookeeper="zk", tls="verify", **chosen), *entry)
        assert (found.auth, found.tls) == (chosen["auth"], "verify")


@pytest.mark.parametrize(("transport", "port"), [("binary", 1), ("http", 2)])
def test_a_server_with_both_transports_is_reached_by_the_chosen_one(transport, port):
    told = {"transport.mode": "all", "thrift.port": 1, "thrift.http.port": 2, "authentication": "LDAP,KERBEROS"}
    content = ";".join(f"hive.server2.{key}={value}" for key, value in told.items())
    found = endpoint_of(HiveServer2(zookeeper="zk", transport=transport), "serverUri=hs:1;sequence=0", content)
    assert (found.port, found.auth) == (port, "kerberos")


def test_recovery_ends_a_session_on_another_server(ldap):
    hive = connector_named(connect(ldap.zookeeper, **ldap.trust), HiveServer2)
    with hive.connect() as old:
        while (new := hive.connect()).endpoint == old.endpoint:
            new.close()
        with new:
            new.end_other(old.ticket)
        with pytest.raises(Problem, match="ended the session"):
            old.execute("SELECT 1")


@pytest.mark.matrix
def test_work_moves_on_when_a_server_dies(hub, ldap, sandbox):
    hive = connector_named(connect(ldap.zookeeper, **ldap.trust), HiveServer2)
    with hive.borrow() as session:
        dead = session.endpoint
    [process] = [
        p for p in psutil.process_iter(["cmdline"]) if f"port={dead.port}" in " ".join(p.info["cmdline"] or [])
    ]
    processes.stop([process], grace_seconds=0)
    with hive.borrow() as session:
        assert session.endpoint != dead and session.execute(WHO) == [("etl",)]
    assert hub.value(sql(WHO, connect(as_beeline(ldap.zookeeper), **ldap.trust))) == "etl"
    Sandbox(sandbox.folder).add("ldap")
    until(lambda: time.sleep(0.2) or dead in hive.endpoints(Stages()))


@pytest.mark.matrix
def test_a_custom_login(hub, sandbox):
    provider = "org.apache.hive.service.auth.AnonymousAuthenticationProviderImpl"
    settings = {"hive.server2.authentication": "CUSTOM", "hive.server2.custom.authentication.class": provider}
    with another_server(sandbox, settings) as address:
        assert hub.value(sql(WHO, connect(f"hiveserver2://etl:x@{address}?auth=CUSTOM"))) == "etl"


@pytest.mark.matrix
def test_a_server_with_its_forgery_filters_on(hub, sandbox):
    settings = {f"hive.server2.{kind}.filter.enabled": "true" for kind in ("xsrf", "csrf")}
    with another_server(sandbox, settings | {"hive.server2.transport.mode": "http"}) as address:
        assert hub.value(sql(WHO, connect(f"hiveserver2://etl@{address}?transport=http"))) == "etl"
