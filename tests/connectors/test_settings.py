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
        "oracle://me:canary@db",
        "jdbc:hive2://hs/;ssl=true;password=canary",
        "jdbc:hive2://hs/;principal=hive/_HOST@EXAMPLE.COM",
    ],
)
def test_a_uri_that_cannot_be_honoured_is_refused_and_not_repeated(uri):
    with pytest.raises(Problem) as refusal:
        parse_uri(uri)
    assert "canary" not in str(refusal.value)


@pytest.mark.parametrize("connector", [HiveServer2, HiveCli])
@pytest.mark.parametrize("setting", ["host", "user", "database", "auth"])
@pytest.mark.parametrize("value", ["a;b=c", "a?b", "a#b", "a\nb", "-e", "a b", "a/b"])
def test_a_setting_cannot_reach_into_a_jdbc_url_or_a_command_line(connector, setting, value):
    with pytest.raises(ValidationError):
        connector(**{"host": "hs", setting: value})
