import shutil

import pytest

from tests.deployment import installing


@pytest.fixture(scope="package")
def wheel(tmp_path_factory):
    """The programs of an installed wheel."""
    yield installing.from_wheel(folder := tmp_path_factory.mktemp("wheel"))
    shutil.rmtree(folder)


@pytest.fixture
def git_url(tmp_path_factory):
    yield installing.from_git(folder := tmp_path_factory.mktemp("git"))
    shutil.rmtree(folder)
