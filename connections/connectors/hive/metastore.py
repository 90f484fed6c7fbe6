"""The Hive Metastore Connector's settings."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, field_validator

from connections.connectors import network
from connections.connectors.base import HOST_PATTERN, Browsable, ListsPartitions, Traits
from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.server import HiveServer2
from connections.connectors.partitions import Partitions
from connections.connectors.stages import Stages
from connections.connectors.uris import Uri, split_hosts

if TYPE_CHECKING:
    from connections.connectors.hive.metastore_catalog import MetastoreCatalog

DEFAULT_PORT = 9083


class Metastore(Browsable, ListsPartitions):
    kind = "metastore"
    label = "Hive Metastore"
    summary = "Browses tables and partitions without HiveServer2."
    icon = "layers"
    rank = 4
    schemes = ("hive-metastore", "thrift", "metastore")
    example_uri = "thrift://host1:9083,thrift://host2:9083"

    hosts: Annotated[
        str,
        Field(title="Hosts", description="Separated by commas, and tried in order.", max_length=2000),
        Traits(placeholder="host1:9083, host2:9083"),
    ]
    hiveserver2: Annotated[
        str,
        Field(title="Sample rows through", description="The Metastore holds no rows; HiveServer2 reads them."),
        Traits(refers_to=HiveServer2),
    ] = ""

    @field_validator("hosts")
    @classmethod
    def _are_hosts(cls, text: str) -> str:
        try:
            hosts = split_hosts(re.sub("(?i)thrift://", "", text))
        except Problem:
            hosts = []
        if not hosts or not all(re.fullmatch(HOST_PATTERN, host) and (port or 1) < 65536 for host, port in hosts):
            raise ValueError("Give hosts as host:port, separated by commas.")
        return ", ".join(network.address(host, port or DEFAULT_PORT) for host, port in hosts)

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        if uri.take("auth_mechanism", "auth").lower() in ("gssapi", "kerberos"):
            raise Problem("The URI asks for Kerberos, which HiveHub cannot use. Connect to a NOSASL Metastore.")
        last_port = uri.hosts[-1][1] or DEFAULT_PORT  # Airflow writes one port after all the hosts
        hosts = ", ".join(network.address(host, port or last_port) for host, port in uri.hosts)
        return {"hosts": hosts, "hiveserver2": uri.take("hiveserver2")}

    @property
    def address(self) -> str:
        return self.hosts

    @property
    def linked_server(self) -> HiveServer2 | None:
        server = self._linked.get("hiveserver2")
        return server if isinstance(server, HiveServer2) else None

    def test(self, stages: Stages) -> None:
        from connections.connectors.hive.metastore_catalog import MetastoreCatalog

        MetastoreCatalog(self, stages).close()

    @contextmanager
    def browse(self) -> Iterator[MetastoreCatalog]:
        from connections.connectors.hive.metastore_catalog import MetastoreCatalog

        with self.reaching():
            catalog = MetastoreCatalog(self, Stages())
        with closing(catalog):
            yield catalog

    def partitions(self, name: TableName, metastore_database: str = "") -> Partitions | None:
        with self.browse() as catalog:
            return catalog.list_partitions(name)
