"""One Airflow connection: what its hook would have done with it."""

import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connections.importers import airflow


def fields(kind, extra=None, **others):
    return {"conn_type": kind, "host": "h", "extra": extra and json.dumps(extra)} | others


FORM = {"use_beeline": True, "proxy_user": "", "principal": "hive/_HOST@EXAMPLE.COM", "ssl": True}
KERBEROS = FORM | {"principal": "hive/_HOST@X.ORG"}
KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\n-----END OPENSSH PRIVATE KEY-----\n"
LOGIN = {"login": "u", "password": "canary"}
# What Airflow holds; the kind and settings that it becomes; what is reported as left out.
CASES = [
    (
        "hive-cli://user:canary@host:80/db?hive_cli_params=params&use_beeline=True&auth=noSasl"
        "&principal=hive%2F_HOST%40EXAMPLE.COM",
        "hive_cli",
        {"host": "host", "port": 80, "database": "db", "user": "user", "auth": "nosasl", "program": "beeline"},
        ["hive_cli_params", "password", "principal"],
    ),
    (fields("hive_cli", FORM), "hive_cli", {"auth": "plain", "tls": "off"}, ["principal", "ssl"]),
    (fields("hive_cli", KERBEROS), "hive_cli", {"auth": "kerberos", "tls": "off"}, ["ssl"]),
    (
        fields("hive_cli", KERBEROS | {"high_availability": True, "zoo_keeper_namespace": "hs2"}, host="a:2181,b:2182"),
        "hive_cli",
        {"zookeeper": "a:2181, b:2182", "zookeeper_namespace": "hs2", "tls": "verify", "host": ""},
        [],
    ),
    (
        fields("hive_cli", {"use_beeline": True}, schema="raw;transportMode=http;httpPath=x", port=10001),
        "hive_cli",
        {"database": "raw", "transport": "http", "http_path": "x"},
        [],
    ),
    ("hive-cli://h:10000/default", "hive_cli", {"program": "hive"}, []),
    ("hive-cli://me@h?use_beeline=true&proxy_user=login", "hive_cli", {"proxy_user": "me"}, []),
    (
        fields("hive_cli", {"use_beeline": True, "hive_cli_params": "--hiveconf a.b=1 -pcanary"}),
        "hive_cli",
        {"hiveconf": {"a.b": "1"}},
        ["hive_cli_params -p"],
    ),
    (fields("hive_metastore", {"authMechanism": "PLAIN"}, port=9083), "metastore", {"auth": "nosasl"}, []),
    ("hive-metastore://u:canary@a%2Cb:9084", "metastore", {"hosts": "a:9084, b:9084"}, ["password", "user"]),
    (
        fields("hive_metastore", {"auth_mechanism": "GSSAPI", "kerberos_service_name": "ms"}),
        "metastore",
        {"auth": "kerberos", "principal": "ms"},
        [],
    ),
    (
        fields("hiveserver2", {"authMechanism": "LDAP", "run_set_variable_statements": False}, **LOGIN),
        "hiveserver2",
        {"auth": "plain", "password": "canary", "port": 10000},
        ["run_set_variable_statements"],
    ),
    ("hiveserver2://u:canary@h?auth_mechanism=KERBEROS", "hiveserver2", {"auth": "kerberos"}, ["password", "user"]),
    (
        fields("mysql", {"charset": "utf8", "cursor": "sscursor", "local_infile": True}, port="3307", **LOGIN),
        "mysql",
        {"port": 3307, "password": "canary", "tls": "preferred"},
        ["charset", "cursor", "local_infile"],
    ),
    (fields("mysql", {"ssl": {"ca": "/ca.pem"}}, **LOGIN), "mysql", {"tls": "verify_ca"}, ["ssl_ca"]),
    (
        fields("mysql", {"ssl": '{"cert": "c", "key": "k"}'}, **LOGIN),
        "mysql",
        {"tls": "required"},
        ["ssl_cert", "ssl_key"],
    ),
    ("mysql://u@h?ssl_ca=c&ssl_verify_identity=true", "mysql", {"tls": "verify_identity"}, ["ssl_ca"]),
    ("mysql://u@/d?unix_socket=%2Fs&ssl_mode=DISABLED", "mysql", {"socket": "/s", "tls": "disabled"}, []),
    ('mysql://u@[::1]:1/?__extra__={"iam": true}', "mysql", {"host": "::1", "port": 1}, ["iam"]),
    (fields("mysql", description="Shop", **LOGIN), "mysql", {"user": "u"}, ["description"]),
    ("postgres://u:canary@h/shop?sslmode=require", "postgresql", {"database": "shop", "tls": "required"}, []),
    (fields("postgresql", {"cursor": "dictcursor"}, schema="d", **LOGIN), "postgresql", {"port": 5432}, ["cursor"]),
    (fields("mssql", schema="d", **LOGIN), "sqlserver", {"port": 1433, "database": "d"}, []),
    (fields("vertica", schema="d", **LOGIN), "vertica", {"port": 5433, "database": "d"}, []),
    (
        fields("samba", {"share_type": "windows"}, schema="reports", login="CORP\\u", password="canary"),
        "samba",
        {"share": "reports", "user": "CORP\\u"},
        ["share_type"],
    ),
    (
        fields(
            "aws", {"service_config": {"s3": {"bucket_name": "b1"}}, "region_name": "eu-west-1"}, host=None, **LOGIN
        ),
        "s3",
        {"bucket": "b1", "region": "eu-west-1", "access_key": "u", "secret_key": "canary"},
        [],
    ),
    (
        'aws:///?__extra__={"bucket": "b1", "role_arn": "x", "verify": false, "extra__aws__host": "http://minio:9000"}',
        "s3",
        {"auth": "role", "tls": "unverified", "endpoint": "http://minio:9000"},
        ["role_arn"],
    ),
    (
        fields("ssh", {"private_key": KEY, "private_key_passphrase": "p", "no_host_key_check": "true"}, **LOGIN),
        "ssh",
        {"private_key": KEY, "password": "p"},
        ["no_host_key_check", "password"],
    ),
    ("sftp://u:canary@h?key_file=%2Fk", "sftp", {"path": "/", "port": 22}, ["key_file"]),
    (fields("fs", {"path": "/srv/in"}, host=None), "folder", {"path": "/srv/in"}, []),
    (
        fields("webhdfs", {"use_ssl": True, "verify": False}, host="a,b", port=8443, schema="gateway/x", **LOGIN),
        "webhdfs",
        {"hosts": "a:8443, b:8443", "api_path": "/gateway/x/webhdfs/v1", "tls": "unverified", "auth": "password"},
        [],
    ),
    (fields("smtp", {"from_email": "a@b.c"}), "smtp", {"port": 465, "security": "tls", "sender": "a@b.c"}, []),
    (fields("smtp", {"disable_ssl": True, "timeout": 3}, port=2525), "smtp", {"security": "starttls"}, ["timeout"]),
    (fields("smtp", {"disable_ssl": True, "disable_tls": True}), "smtp", {"port": 25, "security": "none"}, []),
    ("slackwebhook://:T%2Fcanary@", "webhook", {"url": "https://hooks.slack.com/services/T/canary"}, []),
    ("http://https://example.com:8443/hook", "webhook", {"url": "https://example.com:8443/hook"}, []),
    ("https://example.com/canary?a=1", "webhook", {"url": "https://example.com/canary?a=1"}, []),
    (
        fields("jdbc", {"extra__jdbc__drv_path": "/j"}, host="jdbc:hive2://h:1/raw;ssl=true", **LOGIN),
        "hiveserver2",
        {"port": 1, "tls": "verify", "password": "canary"},
        ["drv_path"],
    ),
    (
        fields("sqoop", host="jdbc:mysql://h", port=3307, schema="d", **LOGIN),
        "mysql",
        {"port": 3307, "database": "d"},
        [],
    ),
]


@pytest.mark.parametrize(("value", "kind", "settings", "left_out"), CASES)
def test_a_connection_means_what_it_meant_to_its_hook(value, kind, settings, left_out):
    found = airflow.read("c", value)
    assert (found.problem, found.connector.kind, found.unused_options) == ("", kind, left_out)
    assert settings.items() <= found.connector(**found.settings).model_dump().items()
    assert "canary" not in repr(found)


@given(st.text(min_size=1, max_size=50))
def test_any_password_survives_both_forms(password):
    as_uri, as_json = (
        f"mysql://u:{quote(password, safe='')}@h",
        json.dumps(fields("mysql", login="u", password=password)),
    )
    if password != "***":
        assert [airflow.read("c", text).settings["password"] for text in (as_uri, as_json)] == [password] * 2


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("mongo://u:canary@h", "no kind of Connection"),
        ("mysql://u:can/canary@h", "percent-encode"),
        ("mysql://u:1#canary@h", "percent-encode"),
        ("mysql://u:1?canary@h", "percent-encode"),
        ("canary", "not a connection URI"),
        ('{"password": "canary"', "not a JSON object"),
        ('{"host": "h"}', "no conn_type"),
        (fields("mysql", port="canary"), "port"),
        ({"conn_type": "mysql", "extra": "canary"}, "extra is not a JSON object"),
        ("aws://id:canary@", "bucket"),
        (["canary"], "neither"),
    ],
)
def test_what_cannot_be_used_says_why_and_repeats_no_secret(value, cause):
    found = airflow.read("c", value)
    assert cause in found.problem and "canary" not in found.problem + repr(found)


def test_an_environment_gives_its_connections_alone():
    environment = {
        "AIRFLOW_CONN_MYSQL_DEFAULT": '{"host": "h", "login": "u", "port": "3307", "extra": {"charset": "utf8"}}',
        "AIRFLOW_CONN_BROKEN": "?",
        "AIRFLOW_CONN_EMPTY": "",
        "HOME": "/",
    }
    broken, mysql = airflow.from_environment(environment)
    assert (broken.name, bool(broken.problem)) == ("broken", True)
    assert (mysql.name, mysql.connector.kind, mysql.settings["port"]) == ("mysql_default", "mysql", 3307)


def test_the_text_false_is_taken_as_meant_and_pointed_out():
    found = airflow.read("c", "smtp://h:587?disable_tls=False")
    assert found.settings["security"] == "starttls" and "“False” as true" in found.notes[0]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["s3", "ca", "x"]), inner, max_size=2),
)
EXTRAS = ["ssl", "auth", "verify", "service_config", "session_kwargs", "path", "hiveconf", "tunnel", "port", "kerberos"]


@given(
    st.sampled_from(sorted({case[0]["conn_type"] for case in CASES if isinstance(case[0], dict)} | {"http"})),
    st.dictionaries(st.sampled_from(["host", "port", "schema", "login", "password"]), JSON),
    st.dictionaries(st.sampled_from(EXTRAS), JSON),
)
def test_no_connection_is_an_error_of_our_own(kind, others, extra):
    found = airflow.read("c", {"conn_type": kind, "extra": extra} | others)
    assert found.problem or found.connector(**found.settings).address is not None
