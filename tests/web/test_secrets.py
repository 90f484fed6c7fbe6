import pytest
from cryptography.fernet import Fernet
from django.conf import settings as real_settings
from redis import Redis

from accounts.models import AuditEvent
from connections import upkeep
from connections.connectors.errors import Problem
from connections.models import Connection
from hivehub.home import home
from tests.support import fakes
from tests.support.hub import cli, copy, sql
from tests.support.pages import HTMX, finished
from tests.support.waiting import until

CANARY = "canary-Zq7"


@pytest.fixture
def form(web, mysql, sandbox, name):
    """The fields of a saved Connection whose password is the canary."""
    mysql(f"CREATE USER {name} IDENTIFIED BY '{CANARY}'; GRANT SELECT ON shop.* TO {name}")
    fields = {"name": name, "host": "127.0.0.1", "port": sandbox.port("mysql"), "user": name, "tls": "preferred"}
    assert "HX-Redirect" in web.post("/connections/-/new/mysql/", fields | {"password": CANARY}, headers=HTMX)
    yield fields
    mysql(f"DROP USER {name}")


def test_a_password_shows_nowhere(hub, web, form, name, table):
    with Redis(unix_socket_path=str(real_settings.PRIVATE_REDIS_SOCKET)).monitor() as broker:
        seen = finished(web, web.post(f"/connections/{name}/", form | {"password": CANARY, "action": "test"}))
        assert "The Connection works" in seen
        run = hub.run({"a": copy({"connection": name, "table": "shop.products"}, table), "b": sql(CANARY, name)})
        seen += web.post(f"/connections/{name}/", form | {"password": CANARY, "port": "x"}).text
        while "steps.default" not in (command := broker.next_command()["command"]) or "LPUSH" not in command:
            seen += command
    for path in ("/connections/", f"/connections/{name}/", f"/runs/{run.id}/log/"):
        seen += web.get(path).text
    seen += cli("connections", "list", "--json").stdout + cli("runs", "logs", run.id).stdout
    seen += str(list(Connection.objects.values())) + str(list(AuditEvent.objects.values()))
    assert CANARY not in seen + run.error + hub.server.log.read_text()


def test_saving_again_keeps_the_password(web, form, name):
    assert "HX-Redirect" in web.post(f"/connections/{name}/", form | {"database": "shop"}, headers=HTMX)
    assert Connection.objects.get(name=name).secrets == {"password": CANARY}


@pytest.mark.parametrize("action", ["test", "save"])
def test_a_saved_password_is_not_sent_elsewhere(web, form, name, action):
    with fakes.stranger() as server:
        for change in ({"port": server.port}, {"host": "localhost"}, {"user": "root"}, {"tls": "disabled"}):
            answer = web.post(f"/connections/{name}/", form | change | {"action": action}, headers=HTMX)
            assert "so type this again" in answer.text
    assert Connection.objects.get(name=name).settings["port"] == form["port"]


def test_a_wrong_key_is_explained_and_overwrites_nothing(web, form, name, settings):
    sealed = Connection.objects.get(name=name).sealed_secrets
    settings.ENCRYPTION_KEYS = [Fernet.generate_key()]
    assert "cannot be decrypted" in web.post(f"/connections/{name}/", form, headers=HTMX).text
    assert Connection.objects.get(name=name).sealed_secrets == sealed


def test_settings_are_checked_again_on_use(form, name):
    connection = Connection.objects.get(name=name)
    connection.settings["host"] = "db;ssl=false"
    with pytest.raises(Problem, match="is not valid"):
        connection.connector()


def test_tests_are_recorded_and_limited(web, monkeypatch):
    until(lambda: "Works" in finished(web, web.post("/connections/storage_default/test/")))
    assert AuditEvent.objects.filter(actor="tester", action="tested a Connection").exists()
    monkeypatch.setattr(upkeep, "TESTS_A_MINUTE", 1)
    assert "which is the limit" in web.post("/connections/storage_default/test/", headers=HTMX).text


def test_the_keys_are_private(hub):
    assert (home() / "keys.json").stat().st_mode & 0o077 == 0
