"""TLS, tunnels and replicas, on a PostgreSQL of the tests' own; and how each kind fails to connect."""

import shutil
from contextlib import contextmanager

import psycopg
import pytest
import trustme

from connections import upkeep
from connections.connectors import network
from connections.connectors.errors import Behind, Problem
from connections.connectors.source import Selection
from connections.connectors.stages import Stages
from hivehub import processes
from hivehub.home import write_private
from hivehub.sandbox.profiles import postgres as profile
from tests.databases.servers import rows_of
from tests.support import fakes
from tests.support.clusters import checked, diagnosis, pinned
from tests.support.hub import connect

ISSUER = trustme.CA()
AUTHORITY = ISSUER.cert_pem.bytes().decode()


@contextmanager
def serving(sandbox, data, **settings):
    server = profile.server(sandbox, data, port := processes.free_port(), shared_buffers="16MB", **settings)
    process = server.program.start()
    try:
        server.program.wait_until(process, server.is_ready)
        yield f"postgresql://postgres:{sandbox.password}@localhost:{port}/postgres"
    finally:
        processes.stop([process], grace_seconds=5)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("postgres")


@pytest.fixture(scope="module")
def secured(hub, sandbox, folder):
    """Its certificate is for localhost. The user “carrier” signs in with a certificate."""
    write_private(folder / "own", ISSUER.issue_cert("localhost").private_key_and_cert_chain_pem.bytes().decode())
    write_private(folder / "authority", AUTHORITY)
    write_private(folder / "hosts", "hostssl all carrier all cert\nhost all postgres all scram-sha-256\n")
    files = {"ssl_cert_file": "own", "ssl_key_file": "own", "ssl_ca_file": "authority", "hba_file": "hosts"}
    with serving(sandbox, folder / "postgres-tls", ssl="on", **{k: folder / name for k, name in files.items()}) as uri:
        with psycopg.connect(uri) as client:
            client.execute("CREATE USER carrier")
        yield uri


def is_encrypted(uri, **settings):
    query = Selection(query="SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
    with upkeep.from_uri("c", uri, **settings)[0].open_source(query) as source:
        return rows_of(source) == [(True,)]


def test_each_mode_encrypts_as_it_says(secured):
    assert [is_encrypted(secured, tls=tls) for tls in ("disabled", "preferred", "required")] == [False, True, True]
    assert is_encrypted(secured, tls="verify_ca", tls_ca=AUTHORITY, host="127.0.0.1")
    stages = checked(connect(secured, tls="verify_identity", tls_ca=AUTHORITY))
    assert (stages["Agree on TLS"], stages["Sign in"][:10]) == ("TLSv1.3, verified", "Version 18")


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"tls": "verify_ca"}, "its authority"),
        ({"tls": "verify_ca", "tls_ca": trustme.CA().cert_pem.bytes().decode()}, "its authority"),
        ({"tls": "verify_identity", "tls_ca": AUTHORITY, "host": "127.0.0.1"}, "host name that it was issued for"),
        ({"password": "wrong"}, "refused user “postgres”"),
        ({"database": "nowhere"}, "no such database"),
        ({"user": "carrier", "tls": "disabled"}, "pg_hba.conf"),
        ({"user": "carrier", "tls": "required"}, "certificate"),
    ],
)
def test_a_test_and_a_transfer_say_alike_what_to_change(secured, settings, remedy):
    assert remedy in diagnosis(secured, **settings)
    with pytest.raises(Problem, match=remedy):
        is_encrypted(secured, **settings)


def test_a_client_certificate_signs_in(secured):
    own = ISSUER.issue_cert("carrier", common_name="carrier")
    files = {"tls_certificate": own.cert_chain_pems[0], "tls_key": own.private_key_pem}
    assert is_encrypted(secured, user="carrier", tls="required", **{k: v.bytes().decode() for k, v in files.items()})


def test_the_workers_own_password_is_never_used(secured, sandbox, monkeypatch, tmp_path):
    write_private(tmp_path / "passwords", f"*:*:*:*:{sandbox.password}")
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "passwords"))
    monkeypatch.setenv("PGPASSWORD", sandbox.password)
    assert "refused user" in diagnosis(secured, password="")


def test_a_server_without_tls_is_refused_where_it_is_required(cluster):
    assert "does not offer TLS" in diagnosis(cluster("postgres").postgres, tls="required")


def test_a_tunnel_carries_verified_tls(secured, cluster):
    settings = {"tunnel": pinned(cluster("ssh").ssh), "tls_ca": AUTHORITY, "host": "127.0.0.1"}
    assert "through" in checked(connect(secured, tls="verify_ca", **settings))["Connect"]
    assert is_encrypted(secured, tls="verify_ca", **settings)
    with pytest.raises(Problem, match="issued for"):
        is_encrypted(secured, tls="verify_identity", **settings)


def test_a_replica_that_has_stopped_is_not_copied(hub, sandbox, tmp_path):
    with serving(sandbox, data := tmp_path / "postgres-replica"):
        pass
    (data / "standby.signal").touch()
    with serving(sandbox, data) as uri:
        with pytest.raises(Behind, match="has stopped"), upkeep.from_uri("c", uri)[0].connect() as session:
            session.check_freshness()
        with upkeep.from_uri("c", uri, max_lag_seconds=0)[0].connect() as session:
            session.check_freshness()
    shutil.rmtree(data)


@pytest.mark.parametrize("scheme", ["postgres", "mssql", "vertica"])
def test_a_closed_port_fails_at_connecting(hub, scheme):
    connector, _ = upkeep.from_uri("c", f"{scheme}://me:canary@127.0.0.1:{processes.free_port()}")
    with pytest.raises(Problem, match="Nothing is listening"), Stages().recording() as stages:
        connector.test(stages)
    assert (stages.done[-1].name, stages.done[-1].status) == ("Connect", "failed")


@pytest.mark.parametrize("scheme", ["postgres", "mssql", "vertica"])
@pytest.mark.parametrize("greeting", [b"", b"SSH-2.0-private-banner\r\n"])
def test_a_silent_or_foreign_server_fails_in_time_and_hears_no_password(hub, scheme, greeting, monkeypatch):
    monkeypatch.setattr(network, "CONNECT_SECONDS", 0.3)
    with fakes.stranger(greeting) as server, pytest.raises(Problem, match="did not answer") as failure:
        upkeep.from_uri("c", f"{scheme}://me: can;}}ary@127.0.0.1:{server.port}")[0].test(Stages())
    assert server.heard and b"ary" not in server.heard and "banner" not in str(failure.value)
