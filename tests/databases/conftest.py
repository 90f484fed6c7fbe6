from contextlib import closing

import pytest

from tests.databases import servers
from tests.support.hub import unique

KINDS = {
    "postgresql": servers.PostgreSQL,
    "any dialect": servers.AnyDialect,
    "sqlserver": servers.SqlServer,
    "vertica": servers.Vertica,
}
PRESENT = [kind for kind in KINDS if servers.NAMED.get(kind, True)]


@pytest.fixture(scope="package", params=PRESENT)
def server(request, cluster):
    uri = servers.NAMED.get(request.param) or cluster("postgres").postgres
    with closing(KINDS[request.param](uri, unique("test"))) as found:
        yield found


@pytest.fixture(scope="package")
def postgres(cluster):
    with closing(servers.PostgreSQL(cluster("postgres").postgres, unique("test"))) as found:
        yield found


@pytest.fixture
def own(request, name):
    """A table's name on the test's own server."""
    return f"{request.getfixturevalue('server' if 'server' in request.fixturenames else 'postgres').schema}.{name}"
