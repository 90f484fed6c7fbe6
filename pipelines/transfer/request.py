"""What a transfer into Hive is asked to do."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from connections.connectors.base import GivesRows
from connections.connectors.errors import Problem
from connections.connectors.hive import hql
from connections.connectors.hive.metastore import Metastore
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.server import HiveServer2
from connections.connectors.hive.session import Session
from connections.connectors.hive.versions import LATEST, Version
from connections.connectors.scripts import ScriptOptions
from connections.connectors.source import Selection, Source


@dataclass(frozen=True)
class Origin:
    """A table, a query, some files, or one of several shards."""

    name: str
    connector: GivesRows
    selection: Selection

    def open(self) -> AbstractContextManager[Source]:
        return self.connector.open_source(self.selection)


@dataclass(frozen=True)
class Wishes:
    """How the table is to be stored. An empty one leaves the choice to HiveHub, or to the table as it is."""

    format: str = ""
    delimiter: str = ""
    location: str = ""
    clustered_by: list[str] = field(default_factory=list)
    buckets: int = 0
    transactional: bool = False
    properties: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    origins: list[Origin]
    hive: HiveServer2
    table: TableName
    installation: str
    mode: str
    partition: dict[str, str]
    partition_by: list[str]
    null_partition: str
    # Partitions of earlier days are dropped.
    keep_from: date | None
    wishes: Wishes
    rename: dict[str, str]
    cast: dict[str, str]
    key: list[str]
    deletes: bool
    watermark: str
    start_after: str
    only_new_files: bool
    verifies_fully: bool
    max_rejects: int
    allow_empty: bool
    options: ScriptOptions
    sql_after: str
    # Those that may be this Hive's own.
    metastores: list[Metastore]
    # These two are learned from the server, by `suited_to`.
    version: Version = LATEST
    hive_zone: ZoneInfo | None = None

    def suited_to(self, session: Session) -> Request:
        request = replace(self, version=session.version)
        manager = self.wishes.transactional and session.setting("hive.txn.manager")
        if manager and manager.endswith(".DummyTxnManager"):
            raise Problem(f"{self.hive.described} has transactions turned off. Remove “transactional”.")
        if session.version.major > 2:
            return request
        try:
            return replace(request, hive_zone=ZoneInfo(session.setting("system:user.timezone") or "unknown"))
        except ZoneInfoNotFoundError, ValueError:
            # Only Hive itself can then show whether it moves a time.
            return replace(request, verifies_fully=True)

    @property
    def replaces(self) -> bool:
        return self.mode.startswith("replace")

    def secrets(self) -> list[str]:
        return [secret for end in (self.hive, *(o.connector for o in self.origins)) for secret in end.secrets()]

    @contextmanager
    def session(self) -> Iterator[Session]:
        """Settings and a queue would outlive the transfer in a session that others borrow."""
        preamble = hql.preamble(self.options)
        with self.hive.connect() if preamble else self.hive.borrow() as session:
            if preamble:
                session.tune_reads()
            for statement in preamble:
                session.execute(statement)
            yield session


def identity(database_location: str | None, name: TableName) -> str:
    """The same for every Connection that reaches the table, whatever host name it uses."""
    return f"{database_location} {name}"
