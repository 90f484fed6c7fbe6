"""Which Connections reach the same Hive."""

from connections.connectors.hive.login import HiveLogin
from connections.connectors.hive.server import HiveServer2
from connections.models import Connection


def _place(connection: Connection) -> tuple[str, ...]:
    settings = connection.settings
    namespace = settings.get("zookeeper_namespace", "") if settings.get("zookeeper") else ""
    return connection.address.lower(), settings.get("tunnel", "").lower(), namespace


def runs_hql(connection: Connection) -> bool:
    return issubclass(connection.connector_class, HiveLogin)


class Hives:
    """The Connections as they are now."""

    def __init__(self) -> None:
        self._all = {connection.name.lower(): connection for connection in Connection.objects.order_by("id")}
        self._servers = [connection for connection in self._all.values() if connection.kind == HiveServer2.kind]

    def connection(self, name: str) -> Connection | None:
        return self._all.get(name.strip().lower())

    def standing_for(self, connection: Connection) -> Connection:
        """The oldest HiveServer2 Connection to the same server. One that names no server means the only one."""
        connection = self.connection(connection.settings.get("hiveserver2", "")) or connection
        if same := next((server for server in self._servers if _place(server) == _place(connection)), None):
            return same
        names_a_server = runs_hql(connection) and connection.settings.get("program") != "hive"
        is_alone = len(set(map(_place, self._servers))) == 1
        return self._servers[0] if is_alone and not names_a_server else connection


def twin_of(connection: Connection) -> Connection | None:
    others = Connection.objects.that_are(HiveServer2).exclude(id=connection.id).order_by("id")
    return next((other for other in others if _place(other) == _place(connection)), None)
