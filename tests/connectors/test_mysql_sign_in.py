import ssl
import struct

import pytest
import trustme
from pydantic import ValidationError
from pymysql.constants import CLIENT

from connections.connectors.errors import Problem
from connections.connectors.mysql.connector import MySQL
from connections.connectors.stages import Stages
from tests.support import fakes


@pytest.fixture
def login(sandbox):
    return {"host": "127.0.0.1", "port": sandbox.port("mysql"), "user": "root", "password": sandbox.password}


@pytest.fixture(scope="module")
def issuer(mysql, tmp_path_factory):
    """The real server presents a certificate for localhost from this authority."""
    authority, folder = trustme.CA(), tmp_path_factory.mktemp("tls")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    use = "SET GLOBAL ssl_ca = %s, GLOBAL ssl_cert = %s, GLOBAL ssl_key = %s; ALTER INSTANCE RELOAD TLS"
    mysql(use, [str(folder / name) for name in ("ca.pem", "server.pem", "server.pem")])
    yield authority
    mysql(use, ["ca.pem", "server-cert.pem", "server-key.pem"])


@pytest.fixture
def authority(issuer):
    return issuer.cert_pem.bytes().decode()


def cipher(**settings):
    with MySQL(**settings).connect() as session:
        return session.execute("SHOW STATUS LIKE 'Ssl_cipher'")[0][1]


@pytest.mark.parametrize(("tls", "is_encrypted"), [("disabled", False), ("preferred", True), ("required", True)])
def test_modes_that_verify_nothing(login, tls, is_encrypted):
    assert bool(cipher(**login, tls=tls)) == is_encrypted


def test_the_right_authority_and_host_pass(login, authority):
    assert cipher(**login, tls="verify_ca", tls_ca=authority)
    assert cipher(**login | {"host": "localhost"}, tls="verify_identity", tls_ca=authority)


def test_another_authority_or_host_is_refused(login, authority):
    other = trustme.CA().cert_pem.bytes().decode()
    for tls, pem in [("verify_ca", other), ("verify_ca", ""), ("verify_identity", authority)]:
        with pytest.raises(Problem, match="is not trusted"):
            cipher(**login, tls=tls, tls_ca=pem)


def test_a_server_without_tls_hears_no_login_when_tls_is_on(login):
    abilities = CLIENT.PROTOCOL_41 | CLIENT.SECURE_CONNECTION
    hello = b"\x0a8.4.0\0" + struct.pack("<I8sxHBHHB10x13s", 1, b"s" * 8, abilities, 45, 2, 0, 21, b"s" * 12)
    with fakes.stranger(struct.pack("<I", len(hello)) + hello) as server:
        with pytest.raises(Problem, match="does not offer TLS"):
            cipher(**login | {"port": server.port}, tls="required")
        assert b"root" not in server.heard


def test_a_password_may_hold_any_character(login, mysql, name):
    mysql(f"CREATE USER {name} IDENTIFIED BY %s", [password := "pä ß'\\%@:/🍯 "])
    assert cipher(**login | {"user": name, "password": password}, tls="disabled") == ""
    mysql(f"DROP USER {name}")


def test_the_test_reports_each_stage(login):
    with Stages().recording() as stages:
        MySQL(**login).test(stages)
    assert [stage.name for stage in stages.done] == [
        *("Resolve the host name", "Connect", "Agree on TLS", "Sign in", "List databases")
    ]
    assert stages.done[2].note == ssl.TLSVersion.TLSv1_3.name.replace("_", ".")


def test_the_server_cannot_ask_for_a_file_of_the_worker(login, mysql, table, tmp_path):
    mysql.fill(table, "line TEXT", [])
    (tmp_path / "private").write_text("private")
    statement = f"LOAD DATA LOCAL INFILE '{tmp_path}/private' INTO TABLE {table}"
    with pytest.raises(Problem, match="disabled"), MySQL(**login).query(statement):
        pass
    assert mysql(f"SELECT * FROM {table}") == []


@pytest.fixture
def account(mysql, name):
    mysql(f"CREATE USER {name} IDENTIFIED WITH caching_sha2_password BY 'sesame'")
    yield {"user": name, "password": "sesame"}
    mysql(f"DROP USER {name}")


@pytest.mark.parametrize("way", ["disabled", "required", "socket"])
def test_caching_sha2_password_works_with_a_cold_and_a_warm_cache(login, account, mysql, way):
    settings = {"socket": mysql("SELECT @@socket")[0][0], "port": 1} if way == "socket" else {"tls": way}
    for _ in range(2):
        assert bool(cipher(**login | account | settings)) == (way == "required")
    with pytest.raises(Problem, match="refused user"):
        cipher(**login | account | settings | {"password": "wrong"})


def test_a_missing_socket_is_named(login):
    with pytest.raises(Problem, match="Could not open the socket"):
        cipher(**login, socket="/nowhere/mysql.sock")


def test_a_client_certificate_is_presented(login, account, issuer, mysql):
    mysql(f"ALTER USER {account['user']} REQUIRE X509")
    own, other = issuer.issue_cert("etl"), trustme.CA().issue_cert("etl")

    def pair(certificate, key):
        return {"tls_certificate": certificate.cert_chain_pems[0].bytes(), "tls_key": key.private_key_pem.bytes()}

    settings = login | account | {"tls": "required"}
    assert cipher(**settings, **pair(own, own))
    for lacking in ({}, pair(other, other)):
        with pytest.raises(Problem, match="client certificate"):
            cipher(**settings, **lacking)
    with pytest.raises(ValidationError, match="its own key"):
        MySQL(**settings, **pair(own, other))
