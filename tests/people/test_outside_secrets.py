"""Secrets and whole Connections that stay in a file or in the environment."""

import os
from urllib.parse import unquote, urlsplit

import pytest

from accounts.models import AuditEvent, Role
from connections import environment, secret_sources, upkeep
from connections.connectors.errors import Problem
from connections.connectors.kerberos.connector import Kerberos
from connections.connectors.mysql import MySQL
from connections.models import Connection
from tests.support.hub import cli, run_here, save, sql, step
from tests.support.pages import HTMX, finished
from tests.support.people import ACTOR, group, person, signed_in


@pytest.fixture
def login(sandbox):
    return urlsplit(sandbox.addresses()["mysql"])


@pytest.fixture
def fields(login, name):
    return {"name": name, "host": login.hostname, "port": login.port, "user": login.username, "tls": "preferred"}


@pytest.fixture
def vault(web, tmp_path, login, fields):
    """The file that a saved Connection's password is in."""
    (file := tmp_path / "mysql password").write_bytes(f"\ufeff{unquote(login.password)}\r\n".encode())
    assert "HX-Redirect" in web.post(
        "/connections/-/new/mysql/", fields | {"password_from": f"file:{file}"}, headers=HTMX
    )
    return file


def stored():
    return str([*Connection.objects.values(), *AuditEvent.objects.values()])


def test_a_secret_in_a_file_is_read_at_each_use_and_never_stored(hub, web, vault, login, name):
    assert hub.value(sql("SELECT 7", name)) == 7
    assert Connection.objects.named(name).sealed_secrets == ""
    assert login.password not in stored() + web.get(f"/connections/{name}/").text
    vault.write_text("rotated")
    assert "refused" in hub.fail(sql("SELECT 7", name))
    vault.unlink()
    assert f"There is no file {vault}" in hub.fail(sql("SELECT 7", name))


def test_an_editor_neither_points_a_secret_nor_sends_it_elsewhere(vault, fields, name):
    web, path = signed_in(person()), f"/connections/{name}/"
    assert "password_from" not in web.get(path).text
    assert "so type this again" in web.post(path, fields | {"port": 1, "action": "test"}, headers=HTMX).text
    assert "HX-Redirect" in web.post(path, fields | {"database": "shop", "password_from": "env:HOME"}, headers=HTMX)
    connection = Connection.objects.named(name)
    assert connection.secret_sources == {"password": f"file:{vault}"}
    with pytest.raises(Problem, match="Only an admin may point"):
        upkeep.save(connection, connection.connector(), str(person()), secret_sources={"password": "env:HOME"})
    assert "HX-Redirect" in web.post(path, fields | {"password": "typed"}, headers=HTMX)
    connection = Connection.objects.named(name)
    assert (connection.secret_sources, connection.secrets) == (
        {},
        {"password": "typed"},
    )


def test_a_secret_variable_stays_in_its_file_too(hub, web, tmp_path, name):
    (file := tmp_path / "key").write_text("hunter2\n")
    web.post("/settings/", {"name": name, "value": f"file:{file}", "is_source": "on"})
    assert hub.value(sql(f"SELECT LENGTH('{{{{ var.{name} }}}}')")) == 7
    assert "hunter2" not in web.get("/settings/").text + stored()


def test_each_kind_of_source_is_read_or_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", " k&$w;#%41 ")
    assert secret_sources.read(MySQL, "password", "env:SHOP_PASSWORD") == " k&$w;#%41 "
    (tmp_path / "keytab").write_bytes(b"\x05\x02\n")
    assert secret_sources.read(Kerberos, "keytab", f"file:{tmp_path}/keytab") == "BQIK"
    (tmp_path / "large").write_bytes(bytes(secret_sources.LARGEST_FILE + 1))
    os.mkfifo(tmp_path / "pipe")
    faults = {
        "env:NO_SUCH_VARIABLE": "empty or not set",
        "file:relative": "a whole path",
        "hunter2": "a whole path",
        f"file:{tmp_path}/large": "too large",
        f"file:{tmp_path}/pipe": "There is no file",
    }
    for source, fault in faults.items():
        with pytest.raises(Problem, match=fault) as caught:
            secret_sources.read(MySQL, "password", source)
        assert "hunter2" not in str(caught.value)


@pytest.fixture
def variable(hub, monkeypatch, login, name):
    monkeypatch.setenv(
        variable := f"AIRFLOW_CONN_{name.upper()}", f"{login._replace(query='').geturl()}?cursor=sscursor"
    )
    environment.mirror()
    return variable


def test_a_connection_in_the_environment_works_and_is_read_only(web, variable, login, name, fields):
    assert step(run_here(sql("SELECT 7", name))).result.value == 7
    assert "Works" in finished(web, web.post(f"/connections/{name}/test/"))
    page = web.get(f"/connections/{name}/").text
    assert variable in page and "Read-only" in page and "cursor" in page
    assert login.password not in stored() + page and Connection.objects.named(name).sealed_secrets == ""
    assert web.post(f"/connections/{name}/", fields).status_code == 403
    assert web.post(f"/connections/{name}/delete/").status_code == 403
    with pytest.raises(Problem, match="Change it there"):
        upkeep.save(Connection.objects.named(name), upkeep.from_uri(name, "mysql://x@127.0.0.1")[0], ACTOR)


def test_it_can_be_limited_and_follows_its_variable(web, variable, name, monkeypatch):
    web.post(f"/connections/{name}/groups/", {"groups": (own := group())})
    monkeypatch.setenv(variable, '{"conn_type": "mysql", "host": "127.0.0.1", "port": 1, "login": "other"}')
    environment.mirror()
    connection = Connection.objects.named(name)
    assert (connection.address, connection.groups) == ("127.0.0.1:1", [own])
    assert signed_in(person(Role.EDITOR)).get(f"/browse/{name}/").status_code == 403


def test_a_variable_that_is_gone_is_explained_while_a_pipeline_needs_it(hub, web, variable, name, monkeypatch):
    pipeline = save(sql("SELECT 1", name))
    monkeypatch.delenv(variable)
    environment.forget_unset()
    assert f"{variable}, which is not set here" in hub.fail(pipeline)
    assert f"{variable}, which is not set here" in web.get("/connections/").text
    pipeline.delete()
    environment.forget_unset()
    assert not Connection.objects.filter(name=name).exists()


def test_a_variable_replaces_nothing_and_a_bad_one_is_named(web, monkeypatch):
    before = Connection.objects.values().get(name="mysql_default")
    monkeypatch.setenv("AIRFLOW_CONN_MYSQL_DEFAULT", "mysql://other@127.0.0.1:1")
    monkeypatch.setenv("AIRFLOW_CONN_ODD", "snowflake://user:hunter2@account")
    environment.mirror()
    page = web.get("/connections/").text
    assert "AIRFLOW_CONN_MYSQL_DEFAULT is not used" in page and "AIRFLOW_CONN_ODD is not used" in page
    assert "hunter2" not in page and Connection.objects.values().get(name="mysql_default") == before


def test_a_command_finds_it_with_no_step_between(hub, login, name):
    answer = cli("query", name, "SELECT 4200 + 42", env={f"AIRFLOW_CONN_{name.upper()}": login.geturl()})
    Connection.objects.filter(name=name).delete()
    assert "4242" in answer.stdout.replace(",", ""), answer.stderr
