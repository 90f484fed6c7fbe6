"""The Hive Metastore Connector's settings."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from connections.connectors import network
from connections.connectors.base import Browsable, ListsPartitions, Traits, Tunnel
from connections.connectors.hive.endpoints import Endpoint
from connections.connectors.hive.login import USUAL_PRINCIPAL, Auth, HivePrincipal, PlainPassword, User, security_from
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.server import HiveServer2
from connections.connectors.kerberos.connector import KerberosLogin
from connections.connectors.partitions import Partitions
from connections.connectors.stages import Stages
from connections.connectors.tls import Authority, TlsMode
from connections.connectors.uris import Uri, join_hosts

if TYPE_CHECKING:
    from connections.connectors.hive.metastore_catalog import MetastoreCatalog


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
        Field(title="Hosts", description="Separated by commas, and tried in order.", pattern=r"\w", max_length=2000),
        network.host_list(9083),
        Traits(guards_secret=True, placeholder="host1:9083, host2:9083"),
    ]
    auth: Annotated[Auth, Field(description="Kerberos where hive.metastore.sasl.enabled is true.")] = "nosasl"
    user: Annotated[User, Traits(only_with={"auth": ("plain",)})] = "hive"
    password: PlainPassword = ""
    kerberos: KerberosLogin = ""
    principal: HivePrincipal = ""
    tls: TlsMode = "off"
    tunnel: Tunnel = ""
    tls_ca: Authority = ""
    hiveserver2: Annotated[
        str,
        Field(title="Sample rows through", description="The Metastore holds no rows; HiveServer2 reads them."),
        Traits(refers_to=HiveServer2),
    ] = ""

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        settings = security_from(uri)
        return settings | {
            "hosts": join_hosts(uri.hosts),
            "auth": settings["auth"] or (settings["password"] and "plain"),
        }

    @property
    def endpoints(self) -> list[Endpoint]:
        principal = self.principal or USUAL_PRINCIPAL
        return [Endpoint(host, port, self.auth, principal, self.tls) for host, port in network.hosts_in(self.hosts)]

    @property
    def address(self) -> str:
        return self.hosts

    @property
    def linked_server(self) -> HiveServer2 | None:
        return self.linked("hiveserver2", HiveServer2)

    def test(self, stages: Stages) -> None:
        from connections.connectors.hive.metastore_catalog import MetastoreCatalog

        MetastoreCatalog(self, stages, is_test=True).close()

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
