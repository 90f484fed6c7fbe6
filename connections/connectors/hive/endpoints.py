"""Where a HiveServer2 or a Metastore is and how it is spoken to, as a Connection or ZooKeeper says."""

from dataclasses import dataclass

from connections.connectors import network


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int
    auth: str
    principal: str
    tls: str
    transport: str = "binary"
    http_path: str = ""

    @property
    def address(self) -> str:
        return network.address(self.host, self.port)
