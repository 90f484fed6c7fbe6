"""Whole files of connections, and what an import does with those that are already here."""

import json

import pytest

from accounts.models import AuditEvent, Role, User
from connections.connectors.errors import Problem
from connections.models import Connection
from pipelines.importers.connections import import_connections

pytestmark = pytest.mark.usefixtures("blank")
PASSWORD = "k&$w;#%41"
SHOP = {"conn_type": "mysql", "description": None, "login": "etl", "password": PASSWORD, "host": "db", "port": 3307}
SHOP |= {"schema": "shop", "extra": '{"ssl_mode": "REQUIRED"}'}
URI = "mysql://etl:k%26%24w%3B%23%2541@db:3307/shop?ssl_mode=REQUIRED"
YAML = f"""shop:
  conn_type: mysql
  description: null
  extra: '{{"ssl_mode": "REQUIRED"}}'
  host: db
  login: etl
  password: {PASSWORD}
  port: 3307
  schema: shop
"""
FORMS = {
    "json": json.dumps({"shop": SHOP}, indent=2),
    "json of uris": json.dumps({"shop": URI}),
    "list": json.dumps([{"id": "1", "conn_id": "shop", "is_encrypted": "True", **SHOP}]),
    "api": json.dumps({"connections": [{"connection_id": "shop", **SHOP}], "total_entries": 1}),
    "yaml": YAML,
    "env": f"shop={URI}\n",
    "env with a comment": f"shop={URI}  # live\n",
    "env of json": f"shop={json.dumps(SHOP)}\n",
    "variables": f"# Shop\nPATH=/bin\nexport AIRFLOW_CONN_SHOP='{URI}'  # live\n\n",
    "variable of many lines": f"export AIRFLOW_CONN_SHOP='{json.dumps(SHOP, indent=2)}'",
    "compose": f"AIRFLOW__CORE__EXECUTOR: x\nAIRFLOW_CONN_SHOP: {URI}\n",
    "jdbc": "shop = jdbc:mysql://db:3307/shop?user=etl&password=k%26%24w%3B%23%2541&sslMode=REQUIRED",
}


def outcomes(source, actor="the tests", **options):
    return {entry.name: entry.outcome for entry in import_connections(source, actor, **options).entries}


def settings(name):
    connection = Connection.objects.get(name=name)
    return connection.settings | connection.secrets


@pytest.mark.parametrize(
    "as_saved", [str.encode, lambda text: b"\xef\xbb\xbf\r\n" + text.replace("\n", " \r\n").encode()]
)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_connection(form, as_saved):
    assert outcomes(as_saved(FORMS[form])) == {"shop": "created"}
    wanted = {"host": "db", "port": 3307, "user": "etl", "password": PASSWORD, "database": "shop", "tls": "required"}
    assert wanted.items() <= settings("shop").items()


def test_a_preview_saves_nothing_and_shows_no_secret():
    events = AuditEvent.objects.count()
    report = import_connections(FORMS["variables"], "the tests", is_preview=True)
    assert (report.summary, report.ignored, report.entries[0].described) == ("1 created", ["PATH"], "MySQL at db:3307")
    assert not Connection.objects.exists() and AuditEvent.objects.count() == events and "k&" not in repr(report)


def test_one_that_is_here_is_kept_unless_it_is_to_be_replaced():
    both = "hs=hiveserver2://u:a@hs?storage=lake\nlake=fs://?path=/lake"
    assert outcomes(both, is_preview=True) == outcomes(both) == {"hs": "created", "lake": "created"}
    assert outcomes("HS=hiveserver2://u:a@hs") == {"HS": "unchanged"}
    assert outcomes("hs=hiveserver2://u@other") == {"hs": "skipped"} and settings("hs")["host"] == "hs"
    assert outcomes("hs=hiveserver2://u@other", replace=True) == {"hs": "updated"}
    assert [settings("hs").get(key) for key in ("host", "storage", "password")] == ["other", "lake", None]


def test_those_that_cannot_be_saved_do_not_stop_the_others():
    text = f"a/b={URI}\nA_B=mysql://u@other\nmongo=mongo://h\naws_default=aws://id:key@\nmysql://u:pw@h?a=b\n"
    report = import_connections(text, "the tests", replace=True)
    renamed, clash, mongo, aws = report.entries
    assert (renamed.name, renamed.outcome, report.ignored) == ("a_b", "created", ["line 5, which is no NAME=VALUE"])
    assert "earlier one" in clash.problem and "mongo" in mongo.problem and settings("a_b")["host"] == "db"
    assert [question.key for question in aws.questions] == ["aws_default.bucket"]
    report = import_connections(
        text, "the tests", only=["aws_default", "x"], answers={"aws_default.bucket": "lake", "y": ""}
    )
    assert (report.summary, settings("aws_default")["bucket"], len(report.notes)) == ("1 created", "lake", 2)


def test_an_editor_gets_nothing_that_is_for_admins():
    editor = User.objects.create_user("importing_editor", role=Role.EDITOR).username
    assert outcomes(f"a=ssh://u@h\nb=aws://?bucket=b1\nc={URI}", editor) == {
        "a": "skipped",
        "b": "skipped",
        "c": "created",
    }


def test_jdbc_urls_get_names_and_are_not_added_twice():
    text = """
        jdbc:hive2://zk1:2181,zk2:2181/raw;serviceDiscoveryMode=zooKeeper;principal=hive/_HOST@X.ORG?a=1;b=2#c=3
        "jdbc:hive2://knox:8443;ssl=true;sslTrustStore=/x.jks;user=me@x.org;password=p@ss?hive.server2.transport.mode=http"
        jdbc:mysql:loadbalance://a:3307,b/shop?useSSL=false&amp;user=etl&amp;serverTimezone=UTC
        jdbc:sqlserver://ms:1434;databaseName=erp;user=sa;password={a;b}}@c}
        jdbc:mysql://db/shop?user=etl&password=k&canary
        jdbc:oracle:thin:@//ora:1521/sales
    """
    entries = import_connections(text, "the tests").entries
    assert [(entry.name, sorted(entry.left_out)) for entry in entries[:4]] == [
        ("hiveserver2_default", ["a", "b", "c"]),
        ("hiveserver2_2", ["sslTrustStore"]),
        ("mysql_shop", ["host b", "serverTimezone"]),
        ("sqlserver_erp", []),
    ]
    assert settings("hiveserver2_default")["zookeeper"] == "zk1:2181, zk2:2181"
    assert {"user": "me@x.org", "password": "p@ss", "transport": "http"}.items() <= settings("hiveserver2_2").items()
    assert (settings("mysql_shop")["tls"], settings("sqlserver_erp")["password"]) == ("disabled", "a;b}@c")
    assert settings(entries[5].name)["options"] == {"service_name": "sales"}
    assert "Percent-encode" in entries[4].problem and "canary" not in repr(entries)
    assert list(outcomes(text).values()) == ["unchanged"] * 4 + ["skipped", "unchanged"]


def site(properties):
    body = "".join(f"<property><name>{k}</name><value>\n {v}</value></property>\n" for k, v in properties.items())
    return f'\n<?xml version="1.0"?><?xml-stylesheet href="c.xsl"?><!-- Hive -->\n<configuration>{body}</configuration>'


def test_hive_site_gives_hiveserver2_the_metastore_and_its_database():
    properties = {
        "master": "m1",
        "hive.metastore.uris": "thrift://${master}:9083,thrift://m2:9083",
        "hive.metastore.sasl.enabled": "true",
        "hive.metastore.kerberos.principal": "hive/_HOST@X.ORG",
        "hive.server2.transport.mode": "HTTP",
        "hive.server2.thrift.port": "10000",
        "hive.server2.authentication": "LDAP",
        "hive.server2.use.SSL": "true",
        "hive.server2.keystore.password": "canary",
        "javax.jdo.option.ConnectionURL": "jdbc:mysql://db/hive?createDatabaseIfNotExist=true&amp;useSSL=false",
        "javax.jdo.option.ConnectionUserName": "hive",
        "javax.jdo.option.ConnectionPassword": "canary&amp;",
    }
    answers = {"hiveserver2_default.user": "etl", "hiveserver2_default.password": "x"}
    report = import_connections(site(properties), "the tests", answers=answers)
    assert report.ignored == ["hive.server2.thrift.port", "hive.server2.keystore.password"] and "canary" not in repr(
        report
    )
    wanted = {"host": "m1", "port": 10001, "transport": "http", "tls": "verify", "user": "etl", "password": "x"}
    assert wanted.items() <= settings("hiveserver2_default").items()
    assert {"hosts": "m1:9083, m2:9083", "auth": "kerberos"}.items() <= settings("metastore_default").items()
    assert settings("metastore_mysql")["password"] == "canary&"


def test_hive_site_may_find_its_server_through_zookeeper():
    properties = {
        "hive.server2.support.dynamic.service.discovery": "true",
        "hive.zookeeper.quorum": "a,b:2182",
        "hive.server2.zookeeper.namespace": "hs2",
        "hive.server2.authentication": "KERBEROS",
        "hive.server2.authentication.kerberos.principal": "hive/_HOST@X.ORG",
    }
    assert outcomes(site(properties)) == {"hiveserver2_default": "created"}
    wanted = {"zookeeper": "a:2181, b:2182", "zookeeper_namespace": "hs2", "principal": "hive/_HOST@X.ORG"}
    assert wanted.items() <= settings("hiveserver2_default").items()


def laughs(leaf):
    return f"a0: &a0 [{leaf}]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(4))


REFUSED = {
    "size": (b"a" * (2 << 20) + b"a", "over 2 MB"),
    "gzip": (b"\x1f\x8b\x08\x00", "Unpack"),
    "utf-16": ("a=b".encode("utf-16"), "UTF-8"),
    "empty": ("# nothing\n", "no connections"),
    "deep json": ('{"a":' * 100_000, "nested"),
    "json of 40 levels": ('{"a":' * 40 + "1" + "}" * 40, "nested"),
    "deep yaml": ("a: " + "[" * 100_000, "nested"),
    "long yaml": ("a: [" + "x," * 1_000_000 + "]", "100,000"),
    "many aliases": (laughs(", ".join("x" * 90)), "values"),
    "heavy aliases": (laughs("x" * 10_000), "aliases"),
    "many": ("".join(f"c{n}=x\n" for n in range(5001)), "5,000"),
    "twice": ("a=x\na=y", "twice"),
    "twice in json": ('{"a": "x", "a": "y"}', "twice"),
    "broken json": ('{"a":\n canary}', "Line 2"),
    "broken yaml": ("a:\n  password: *canary", "line 2"),
    "no name": ("mysql://u:canary@h", "NAME=URI"),
    "entity": ('<!DOCTYPE c [<!ENTITY e SYSTEM "file:///nowhere">]><c>&e;</c>', "DOCTYPE"),
    "deep xml": ("<a>" * 100_000, "nested"),
    "broken xml": ("<configuration>\n<value>a&canary</value>", "Line 2"),
    "other xml": (site({"fs.defaultFS": "x"}), "neither"),
    "circular property": (site({"hive.metastore.uris": "${a}", "a": "${a}${a}"}), "refers to"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_is_too_large_or_broken_is_refused_by_its_cause(case):
    source, cause = REFUSED[case]
    with pytest.raises(Problem, match=cause) as refusal:
        import_connections(source, "the tests")
    assert "canary" not in str(refusal.value)
