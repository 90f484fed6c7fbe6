import pytest

from connections import acting
from connections.connectors.hive.server import HiveServer2
from connections.models import connector_named
from tests.support.clusters import matrix
from tests.support.hub import connect, copy, sql

WHO = "SELECT LOGGED_IN_USER()"


@pytest.fixture(params=["hiveserver2", matrix("hive_cli")])
def uri(request, sandbox):
    return sandbox.addresses()[request.param].replace("hive@", "etl@")


def test_a_fixed_proxy_user_cannot_be_changed_by_a_step(hub, uri):
    hive = connect(uri, proxy_user="reports")
    assert hub.value(sql(WHO, hive)) == "reports"
    assert "always acts as “reports”" in hub.fail(sql(WHO, hive, proxy_user="hive"))


def test_the_owner_is_the_proxy_user(hub, uri):
    hive = connect(uri, as_owner=True)
    assert hub.value(sql(WHO, hive), owner="finance") == "finance"
    for owner in ("", "Data team"):
        assert "Make “owner”" in hub.fail(sql(WHO, hive), owner=owner)


def test_owners_never_share_a_kept_session(hub, hive, sandbox, table):
    name = connect(sandbox.addresses()["hiveserver2"], user="etl", as_owner=True, storage="storage_default")
    for owner in ("finance", "sales", "finance"):
        with acting.person.set(owner), connector_named(name, HiveServer2).borrow() as session:
            assert session.execute(WHO) == [(owner,)]
    transfer = copy("shop.people3", {"connection": name, "table": table})
    assert "Make “owner”" in hub.fail(transfer)
    hub.succeed(transfer, owner="sales")


def test_a_page_acts_as_whoever_is_signed_in(web, sandbox):
    name = connect(sandbox.addresses()["hiveserver2"], user="etl", as_owner=True)
    answer = web.post(f"/connections/{name}/", {"action": "test", **connector_named(name, HiveServer2).model_dump()})
    while "aria-busy" in answer.text:
        answer = web.get(answer.text.partition('hx-get="')[2].partition('"')[0])
    assert "acting as tester" in answer.text
