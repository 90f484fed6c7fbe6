import psycopg
import pytest

from tests.support.hub import unique
from tests.upkeep.homes import Home


@pytest.fixture
def new_home(request, tmp_path):
    databases = []

    def make(kind="sqlite", **env):
        folder = tmp_path / unique("home")
        if kind == "sqlite":
            return Home(folder, DATABASE_URL=f"sqlite:///{folder}/hivehub.sqlite3", **env)
        url = request.getfixturevalue("cluster")("postgres").postgres
        with psycopg.connect(url, autocommit=True) as server:
            server.execute(f"CREATE DATABASE {folder.name}")
        databases.append((url, folder.name))
        return Home(folder, DATABASE_URL=f"{url.rpartition('/')[0]}/{folder.name}", **env)

    yield make
    for url, name in databases:
        with psycopg.connect(url, autocommit=True) as server:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
