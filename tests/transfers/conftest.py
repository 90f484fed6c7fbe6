import pytest

from tests.support import spark
from tests.support.clusters import matrix
from tests.support.hub import connect

ROUTES = {
    "own": {},
    "orc": {"format": "orc"},
    "acid": {"transactional": True},
    "no storage": {"format": "text"},
}


@pytest.fixture(params=["own", *map(matrix, list(ROUTES)[1:])])
def route(request, hub, sandbox, table):
    """A transfer's `target`, for each way of publishing."""
    target = {"table": table} | ROUTES[request.param]
    return target | (
        {"connection": connect(sandbox.addresses()["hiveserver2"])} if request.param == "no storage" else {}
    )


@pytest.fixture(scope="package")
def spark_rows(hive):
    with spark.reader(hive) as rows:
        yield rows
