"""A Hive of some version with some kind of storage, as the target of transfers."""

from contextlib import closing, contextmanager
from dataclasses import dataclass

from tests.support.clients import HiveClient
from tests.support.hub import connect, unique


@dataclass
class Place:
    profile: str
    hive: HiveClient
    connection: str
    storage: str
    uri: str

    def target(self, table, **options):
        return {"connection": self.connection, "table": table} | options


@contextmanager
def open_place(cluster, storage_of, sandbox, profile, kind):
    uri, storage = cluster(profile).hiveserver2 if profile else sandbox.addresses()["hiveserver2"], storage_of(kind)
    with closing(HiveClient(sandbox, unique("place"), profile)) as hive:
        yield Place(profile, hive, connect(uri, storage=storage), storage, uri)
