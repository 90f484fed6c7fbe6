"""URIs fill in a Connector's settings, and no setting can carry anything but itself."""

from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from connections.connectors.errors import Problem
from connections.connectors.hive.cli import HiveCli
from connections.connectors.hive.server import HiveServer2
from connections.connectors.registry import parse_uri


@pytest.mark.parametrize(
    ("uri", "kind", "settings"),
    [
        (" 'mysql://me:p@ss@db:3307/shop'\n", "mysql", {"user": "me", "password": "p@ss", "port": 3307}),
        ("mysql+pymysql://me@[::1]/shop", "mysql", {"host": "::1", "database": "shop", "port": 3306}),
        ("JDBC:MySQL://db/shop?user=me&password=x&useSSL=true", "mysql", {"password": "x", "tls": "required"}),
        ("mysql://me@db?ssl-mode=VERIFY_IDENTITY", "mysql", {"tls": "verify_identity"}),
        ("jdbc:hive2://hs:10001/raw;user=me;auth=noSasl", "hiveserver2", {"user": "me", "auth": "nosasl"}),
        ("hiveserver2://me:x@hs?authMechanism=PLAIN", "hiveserver2", {"auth": "plain", "password": "x"}),
        ('hiveserver2://hs?__extra__={"auth_mechanism":"LDAP"}', "hiveserver2", {"auth": "plain"}),
        ("hive-cli://hs/raw?use_beeline=True", "hive_cli", {"program": "beeline", "database": "raw"}),
        (
            "jdbc:hive2://knox:8443/;ssl=true;transportMode=http;httpPath=gateway/default/hive",
            "hiveserver2",
            {"tls": "verify", "transport": "http", "port": 8443, "http_path": "gateway/default/hive"},
        ),
        ("hive+https://me:x@hs", "hiveserver2", {"transport": "http", "tls": "verify"}),
        ("hiveserver2://hs?transport=http", "hiveserver2", {"port": 10001, "http_path": "cliservice"}),
        (
            "jdbc:hive2://a:2181,b,c:2181/;serviceDiscoveryMode=zooKeeper;zooKeeperNamespace=hs2;"
            "principal=hive/_HOST@X.ORG",
            "hiveserver2",
            {"zookeeper": "a:2181, b:2181, c:2181", "zookeeper_namespace": "hs2", "auth": "kerberos", "host": ""},
        ),
        ("hiveserver2://me:dummy@hs?auth_mechanism=GSSAPI", "hiveserver2", {"auth": "kerberos", "password": ""}),
        ("hive-cli://hs?proxy_user=owner", "hive_cli", {"as_owner": True, "proxy_user": ""}),
        (
            "hive-cli://hs?hive_cli_params=--hiveconf a.b=1 -hivevar 'x=y z' -i /etc/init.hql",
            "hive_cli",
            {"hiveconf": {"a.b": "1"}, "hivevar": {"x": "y z"}},
        ),
        ("mysql://me@/shop?unix_socket=/run/m.sock", "mysql", {"socket": "/run/m.sock"}),
        ("swebhdfs://a,b:9871/data/x/", "webhdfs", {"hosts": "a:9871, b:9871", "tls": "verify", "path": "/data/x"}),
        (
            "swebhdfs://me:x@knox:8443/gateway/default/webhdfs/v1/data",
            "webhdfs",
            {"auth": "password", "api_path": "/gateway/default/webhdfs/v1", "path": "/data"},
        ),
        ("s3a://lake/raw/?region_name=eu-west-1", "s3", {"auth": "role", "prefix": "raw", "region": "eu-west-1"}),
        ("aws://ID:a%2Fb@/?bucket=lake", "s3", {"auth": "keys", "access_key": "ID", "secret_key": "a/b"}),
        ("hive_cli://", "hive_cli", {"program": "hive"}),
        ("thrift://a:9083,thrift://b:9084", "metastore", {"hosts": "a:9083, b:9084"}),
        ("hive-metastore://a,b:9000", "metastore", {"hosts": "a:9000, b:9000"}),
        ("file:///srv/my%20data/", "folder", {"path": "/srv/my data"}),
        ("smtps://me:x@mail", "smtp", {"port": 465, "security": "tls"}),
    ],
)
def test_a_uri_fills_in_the_settings(uri, kind, settings):
    parsed = parse_uri(uri)
    assert parsed.connector.kind == kind
    assert settings.items() <= parsed.connector(**parsed.settings).model_dump().items()


@given(st.text(min_size=1))
def test_any_password_survives_a_uri(password):
    assert parse_uri(f"mysql://me:{quote(password, safe='')}@db").settings["password"] == password


def test_options_without_meaning_are_reported_and_not_passed_on():
    assert parse_uri("mysql://me@db?local_infile=true&init_command=x").unused_options == [
        "init_command",
        "local_infile",
    ]


@pytest.mark.parametrize(
    "uri",
    [
        "me:canary@db",
        "mysql://me:can/canary@db",
        "gopher://me:canary@db",
        "jdbc:hive2://hs/;serviceDiscoveryMode=other;password=canary",
    ],
)
def test_a_uri_that_cannot_be_honoured_is_refused_and_not_repeated(uri):
    with pytest.raises(Problem) as refusal:
        parse_uri(uri)
    assert "canary" not in str(refusal.value)


@pytest.mark.parametrize("connector", [HiveServer2, HiveCli])
@pytest.mark.parametrize(
    "setting", ["host", "user", "database", "auth", "principal", "proxy_user", "http_path", "zookeeper"]
)
@pytest.mark.parametrize("value", ["a;b=c", "a?b", "a#b", "a\nb;", "a b;", "a/b;"])
def test_a_setting_cannot_reach_into_a_jdbc_url_or_a_command_line(connector, setting, value):
    with pytest.raises(ValidationError):
        connector(**{"host": "" if setting == "zookeeper" else "hs", setting: value})


@pytest.mark.parametrize("setting", ["host", "user", "database", "proxy_user"])
@pytest.mark.parametrize("value", ["a\nb", "-e", "a b", "a/b"])
def test_a_name_is_one_word(setting, value):
    with pytest.raises(ValidationError):
        HiveCli(**{"host": "hs", setting: value})


@pytest.mark.parametrize("pairs", [{"a": "b;ssl=false"}, {"a#b": "c"}, {"fs.s3a.secret.key": "x"}, {"a": "b\n"}])
def test_beelines_parameters_hold_no_secret_and_no_part_of_a_url(pairs):
    with pytest.raises(ValidationError):
        HiveCli(host="hs", hiveconf=pairs)
