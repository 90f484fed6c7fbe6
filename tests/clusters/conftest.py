import pytest

from tests.support.clusters import pinned
from tests.support.hub import connect


@pytest.fixture(scope="module")
def storage_of(cluster, sandbox):
    """A saved Connection to that kind of storage."""

    def saved(kind, **settings):
        if kind == "folder":
            return "storage_default"
        if kind == "sftp":
            return pinned(cluster("ssh").ssh.replace("ssh", "sftp", 1) + str(sandbox.subfolder("sftp")), **settings)
        if kind == "samba":
            return connect(cluster("samba").samba, **settings)
        return connect(getattr(cluster("lake"), kind), **settings)

    return saved
