"""Real MySQL and Hive, and a real `hivehub serve` that shares its home with the tests."""

import secrets
from contextlib import closing
from types import SimpleNamespace

import pytest
from hypothesis import settings

from hivehub import processes
from hivehub.cli.startup import open_home
from hivehub.home import cache
from hivehub.sandbox import profiles, sample_data
from hivehub.sandbox.control import Sandbox
from tests.support import fakes
from tests.support.clients import HiveClient, MySQLClient

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--matrix", action="store_true", help="Also the tests that are marked as part of the matrix.")
    parser.addoption("--every-fault", action="store_true", help="Every kind of fault on every route, not one on each.")
    parser.addoption("--fault-seed", type=int, default=1)


def pytest_collection_modifyitems(config, items):
    if config.getoption("--matrix"):
        return
    first_cases = {item.function: item for item in reversed(items) if item.get_closest_marker("first_case")}
    left_out = {
        item for item in items if item.get_closest_marker("matrix") or first_cases.get(item.function, item) != item
    }
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture(scope="session")
def sandbox():
    """One that was up before stays up, which makes the next `pytest` start at once."""
    box = Sandbox(cache() / "test-sandbox")
    was_down = box.up()
    sample_data.load(box.layout)
    yield box.layout
    if was_down:
        box.down()


@pytest.fixture(scope="session")
def cluster(sandbox, hub):
    """Starts a profile of the sandbox when it is first asked for, and gives its addresses."""
    box, started = Sandbox(sandbox.folder), []

    def up(profile):
        started.extend([profile] * box.add(profile))
        return SimpleNamespace(**profiles.named(profile).addresses(sandbox))

    yield up
    listeners = [
        connection.laddr.ip.removeprefix("::ffff:")
        for process in filter(None, map(processes.recall, sandbox.folder.glob("*.process")))
        for connection in process.net_connections()
        if connection.status == "LISTEN"
    ]
    for profile in started:
        box.remove(profile)
    assert set(listeners) == {processes.LOOPBACK}


@pytest.fixture(scope="session")
def database():
    """The name of this session's own database, in MySQL and in Hive."""
    return f"test_{secrets.token_hex(4)}"


@pytest.fixture(scope="session")
def mysql(sandbox, database):
    with closing(MySQLClient(sandbox, database)) as client:
        yield client


@pytest.fixture(scope="session")
def hive(sandbox, database):
    with closing(HiveClient(sandbox, database)) as client:
        yield client


@pytest.fixture
def name():
    return f"t_{secrets.token_hex(4)}"


@pytest.fixture
def table(database, name):
    return f"{database}.{name}"


@pytest.fixture(scope="session")
def state(django_db_blocker):
    """The home's own database, not a test copy, since workers and commands must see what the tests write."""
    with django_db_blocker.unblock():
        open_home()
        yield


@pytest.fixture(scope="session")
def mail():
    with fakes.mail_server() as server:
        yield server


@pytest.fixture(scope="session")
def hub(state, sandbox, mysql, hive, mail):
    from hivehub import demo
    from tests.support.hub import Hub, Server

    demo.add_connections(sandbox, mail.port)
    with Server(sandbox) as server:
        yield Hub(server)


@pytest.fixture(scope="session")
def admin(state):
    from accounts.models import Role, User

    return User.objects.create_superuser("tester", role=Role.ADMIN)


@pytest.fixture
def web(hub, admin):
    from django.test import Client

    client = Client()
    client.force_login(admin)
    return client
