"""The ways that a transfer can go, which its Connections' kinds decide, and the keys that belong to each."""

from dataclasses import dataclass
from enum import Enum

from connections.connectors.base import Readable, Transferable
from connections.connectors.errors import Problem
from connections.connectors.hive.server import HiveServer2
from connections.connectors.mysql.connector import MySQL
from connections.connectors.storage.base import Storage
from connections.models import Connection


class Route(Enum):
    """Each value is its two ends, in words."""

    TABLES_IN = "a database", "Hive"
    FILES_IN = "files", "Hive"
    MYSQL_OUT = "Hive", "MySQL"
    FILE_OUT = "Hive", "a file"

    @property
    def into(self) -> str:
        return self.value[1]

    @property
    def place(self) -> str:
        """As in "its name in Hive"."""
        return "the file" if self is Route.FILE_OUT else self.into

    @property
    def kinds(self) -> tuple[type[Transferable], type[Transferable]]:
        source, target = map(_KINDS.__getitem__, self.value)
        return source, target


_KINDS: dict[str, type[Transferable]] = {
    "a database": Readable,
    "files": Storage,
    "a file": Storage,
    "Hive": HiveServer2,
    "MySQL": MySQL,
}


def routes_from(source: Connection) -> list[Route]:
    return [route for route in Route if issubclass(source.connector_class, route.kinds[0])]


def route_between(source_name: str, target_name: str) -> Route:
    source, target = (Connection.objects.named(name, Transferable) for name in (source_name, target_name))
    for route in (possible := routes_from(source)):
        if issubclass(target.connector_class, route.kinds[1]):
            return route
    raise Problem(
        f"From {source.connector_class.label} a transfer goes into {' or '.join(route.into for route in possible)}, "
        f"and “{target}” is {target.connector_class.label}. Choose another target."
    )


@dataclass(frozen=True)
class Only:
    """Marks a key that has a meaning on some routes alone."""

    words: str
    routes: tuple[Route, ...]


INTO_HIVE = Only("into Hive", (Route.TABLES_IN, Route.FILES_IN))
FROM_DATABASE = Only("from a database into Hive", (Route.TABLES_IN,))
FROM_TABLE = Only("from a table or a query", (Route.TABLES_IN, Route.MYSQL_OUT, Route.FILE_OUT))
FROM_FILES = Only("from files", (Route.FILES_IN,))
INTO_MYSQL = Only("into MySQL", (Route.MYSQL_OUT,))
INTO_TABLE = Only("into a table", (Route.TABLES_IN, Route.FILES_IN, Route.MYSQL_OUT))
INTO_FILE = Only("into a file", (Route.FILE_OUT,))
INTO_STORAGE = Only("into Hive or a file", (Route.TABLES_IN, Route.FILES_IN, Route.FILE_OUT))
