"""What every Connector declares. Forms, menus and storage are built from these declarations."""

import hashlib
import re
import socket
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PrivateAttr
from pydantic.fields import FieldInfo

from connections.connectors.catalog import Catalog, Result
from connections.connectors.dialect import Dialect
from connections.connectors.errors import Problem
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.scripts import Limit, ScriptOptions
from connections.connectors.stages import Stages
from connections.connectors.uris import Uri

if TYPE_CHECKING:
    from connections.connectors.hive.quoting import TableName
    from connections.connectors.partitions import Partitions
    from connections.connectors.source import Selection, Source


@dataclass(frozen=True)
class Traits:
    """How a setting is shown and kept."""

    secret: bool = False
    # Changing it decides who receives the secret, so the secret must be typed again.
    guards_secret: bool = False
    rare: bool = False
    multiline: bool = False
    # It may also be read from a file, which is kept as text or as Base64.
    upload: Literal["", "text", "base64"] = ""
    # It means nothing unless those other settings have one of these values.
    only_with: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # Left empty, it is learned at the first Test.
    is_pinned: bool = False
    placeholder: str = ""
    choices: dict[str, str] = field(default_factory=dict)
    # The value is the name of another Connection, whose Connector is of this class.
    refers_to: type[Connector] | None = None


def traits_of(info: FieldInfo) -> Traits:
    """Those given with a field add to those of its type."""
    usual, given = vars(Traits()), [vars(item) for item in info.metadata if isinstance(item, Traits)]
    return Traits(**{name: value for traits in given for name, value in traits.items() if value != usual[name]})


def matching(pattern: str, remedy: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value := value.strip()):
            raise ValueError(remedy)
        return value

    return AfterValidator(check)


# Allow-lists, because these values end up in JDBC URLs and on Beeline's command line.
HOST_PATTERN = r"[A-Za-z0-9_][A-Za-z0-9._-]{0,252}|[0-9A-Fa-f]{0,4}(:[0-9A-Fa-f.]{0,15}){2,7}"
Host = Annotated[
    str,
    Field(title="Host"),
    matching(HOST_PATTERN, "Give a host name or an IP address alone, with no port or scheme."),
    Traits(guards_secret=True),
]
OptionalHost = Annotated[
    str,
    Field(title="Host"),
    matching(f"|{HOST_PATTERN}", "Give a host name or an IP address alone, with no port or scheme."),
    Traits(guards_secret=True),
]
Port = Annotated[int, Field(title="Port", ge=1, le=65535), Traits(guards_secret=True)]
Password = Annotated[str, Field(title="Password", max_length=1024, repr=False), Traits(secret=True)]


class Connector(BaseModel):
    """One kind of server: the fields are its settings, the methods what can be done with it."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    kind: ClassVar[str]
    label: ClassVar[str]
    summary: ClassVar[str]
    icon: ClassVar[str]
    # Its place in menus.
    rank: ClassVar[int]
    schemes: ClassVar[tuple[str, ...]]
    example_uri: ClassVar[str]
    # Its settings reach the worker's own files or programs, so only admins add or change one.
    is_for_admins: ClassVar[bool] = False
    # Pages read the declarations off the class itself.
    do_not_call_in_templates: ClassVar[bool] = True

    _name: str = PrivateAttr("")
    _linked: dict[str, Connector] = PrivateAttr(default_factory=dict)
    # For whom the work is done, where that is anybody: a Pipeline's owner, or whoever is signed in.
    _person: str | None = PrivateAttr(None)

    @classmethod
    @cache
    def traits(cls, setting: str) -> Traits:
        return traits_of(cls.model_fields[setting])

    @classmethod
    def links(cls) -> dict[str, type[Connector]]:
        """The settings that name another Connection, with what it must be."""
        return {name: other for name in cls.model_fields if (other := cls.traits(name).refers_to)}

    @classmethod
    def secret_settings(cls) -> list[str]:
        return [setting for setting in cls.model_fields if cls.traits(setting).secret]

    @classmethod
    def settings_from(cls, uri: Uri) -> Mapping[str, Any]:
        """The settings that the URI holds. The options that it understands are taken out of the URI."""
        raise NotImplementedError

    @classmethod
    def missing(cls) -> str:
        """What must still be installed to use it, and how."""
        return ""

    @classmethod
    def applies(cls, setting: str, values: Mapping[str, Any]) -> bool:
        conditions = cls.traits(setting).only_with.items()
        return all(values.get(other, cls.model_fields[other].default) in wanted for other, wanted in conditions)

    def bind(self, name: str, linked: dict[str, Connector], person: str | None = None) -> None:
        self._name, self._linked, self._person = name, linked, person

    def linked[C: Connector](self, setting: str, kind: type[C]) -> C | None:
        other = self._linked.get(setting)
        return other if isinstance(other, kind) else None

    @property
    def identity(self) -> str:
        """The same only for Connectors that may share what one of them opened."""
        linked = [other.identity for other in self._linked.values()]
        return hashlib.sha256(repr((self.kind, self._name, self.model_dump(), linked)).encode()).hexdigest()

    @property
    def name(self) -> str:
        return self._name

    @property
    def described(self) -> str:
        return f"{self.label} (Connection “{self._name}”)" if self._name else self.label

    @property
    def address(self) -> str:
        raise NotImplementedError

    @property
    def limits(self) -> tuple[int | None, int | None]:
        """The most connections, and the most rows a second, for all Pipelines together."""
        return None, None

    def secrets(self) -> list[str]:
        own = [getattr(self, setting) for setting in self.secret_settings()]
        return [
            *filter(None, own),
            *(secret for other in self._linked.values() for secret in other.secrets()),
        ]

    @contextmanager
    def reaching(self) -> Iterator[None]:
        """A Problem in here is the Connection's own, whichever Pipeline meets it."""
        try:
            yield
        except Problem as problem:
            problem.dead_connection = self._name
            raise

    def test(self, stages: Stages) -> None:
        raise NotImplementedError


class Gateway(Connector):
    """Reaches servers that the worker cannot."""

    def open_stream(self, host: str, port: int, server: str) -> socket.socket:
        raise NotImplementedError


Tunnel = Annotated[
    str,
    Field(title="SSH tunnel", description="Hosts are then as that machine sees them."),
    Traits(guards_secret=True, refers_to=Gateway),
]


class Browsable(Connector):
    def browse(self) -> AbstractContextManager[Catalog]:
        raise NotImplementedError


class Queryable(Connector):
    dialect: ClassVar[Dialect]

    def query(self, sql: str, monitor: Monitor = SILENT) -> AbstractContextManager[Result]:
        raise NotImplementedError

    def run_script(self, script: str, options: ScriptOptions, limit: Limit, monitor: Monitor) -> Result:
        """In a session of its own. Returns the last query's rows, as many as fit the limit."""
        raise NotImplementedError


class ListsPartitions(Connector):
    @property
    def hive_database(self) -> str:
        """Where a Hive table is if its name does not say."""
        return "default"

    def partitions(self, name: TableName, metastore_database: str = "") -> Partitions | None:
        """None if there is no such table."""
        raise NotImplementedError


class Transferable(Connector):
    """Can be at one end of a transfer."""

    @property
    def default_namespace(self) -> str:
        """The database or schema of a table whose name does not say."""
        return getattr(self, "database", "")


class GivesRows(Transferable):
    """Can be the source of a transfer into Hive."""

    def open_source(self, selection: Selection) -> AbstractContextManager[Source]:
        raise NotImplementedError


class Readable(GivesRows, Browsable):
    """A database whose tables can be copied into Hive."""

    dialect: ClassVar[Dialect]
