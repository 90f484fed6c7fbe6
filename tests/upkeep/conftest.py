from contextlib import ExitStack

import pytest

from tests.support.hub import unique
from tests.support.postgres import new_database
from tests.upkeep.homes import Home


@pytest.fixture
def new_home(request, tmp_path):
    def make(kind="sqlite", **env):
        url = ""
        if kind == "postgresql":
            url = databases.enter_context(new_database(request.getfixturevalue("cluster")("postgres").postgres))
        return Home(tmp_path / unique("home"), DATABASE_URL=url, **env)

    with ExitStack() as databases:
        yield make
