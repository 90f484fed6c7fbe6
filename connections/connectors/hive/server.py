"""The HiveServer2 Connector."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from connections.connectors import network
from connections.connectors.base import Browsable, ListsPartitions, Traits, Transferable
from connections.connectors.catalog import Catalog, Result
from connections.connectors.errors import Problem
from connections.connectors.hive import hql
from connections.connectors.hive.endpoints import Endpoint
from connections.connectors.hive.login import HiveLogin
from connections.connectors.hive.quoting import TableName
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.partitions import Partitions
from connections.connectors.scripts import Limit, ScriptOptions, run_each
from connections.connectors.stages import Stages
from connections.connectors.storage.base import Storage

if TYPE_CHECKING:
    from connections.connectors.hive.session import Session


class HiveServer2(HiveLogin, Transferable, Browsable, ListsPartitions):
    kind = "hiveserver2"
    label = "HiveServer2"
    summary = "The target of transfers. Runs HQL."
    icon = "hive"
    rank = 2
    schemes = ("hiveserver2", "hive2", "hive", "jdbc:hive2")
    example_uri = "jdbc:hive2://host:10000/default"

    storage: Annotated[
        str,
        Field(
            title="Storage",
            description="HDFS, S3 or a folder that Hive reads. Without one, every row travels "
            "inside HQL statements, which suits small tables only.",
        ),
        Traits(refers_to=Storage),
    ] = ""

    @property
    def linked_storage(self) -> Storage | None:
        return self.linked("storage", Storage)

    def connect(self, stages: Stages | None = None, proxy_user: str = "") -> Session:
        """With `stages` it is a Test, which looks at the port before it sends a password there."""
        from connections.connectors.hive import diagnosis
        from connections.connectors.hive.session import Session

        proxy_user, reported = self.acts_as(proxy_user), stages or Stages()

        def attempt(endpoint: Endpoint) -> Session:
            if stages:
                diagnosis.check(self, endpoint, stages)
            return Session(self, endpoint, reported, proxy_user)

        with self.reaching():
            return network.first_answer(self.endpoints(reported), attempt, reported)

    def borrow(self) -> AbstractContextManager[Session]:
        """A session kept between uses, for HiveHub's own statements only."""
        from connections.connectors.hive.pool import borrow

        return borrow(self)

    def test(self, stages: Stages) -> None:
        from connections.connectors.hive.catalog import HiveCatalog
        from connections.connectors.hive.probe import prove_hive_reads

        with self.connect(stages) as session:
            stage = stages.begin("List databases")
            stage.note = f"{len(databases := HiveCatalog(session).databases())} visible"
            # Hive 2 opens a session in any database.
            if session.version.major < 3 and self.database.lower() not in databases:
                raise Problem(f"{self.described} has no database “{self.database}”. Check its name.")
            if storage := self.linked_storage:
                prove_hive_reads(session, storage.impatient(), stages)

    @contextmanager
    def browse(self) -> Iterator[Catalog]:
        from connections.connectors.hive.catalog import HiveCatalog

        with self.borrow() as session:
            yield HiveCatalog(session)

    @contextmanager
    def query(self, sql: str, monitor: Monitor = SILENT) -> Iterator[Result]:
        statement = self.dialect.one_statement(sql)
        with self.connect() as session, session.run(statement, monitor) as result:
            yield result

    def run_script(self, script: str, options: ScriptOptions, limit: Limit, monitor: Monitor) -> Result:
        statements, preamble = self.dialect.split(script), hql.preamble(options)
        with self.connect(proxy_user=options.proxy_user) as session:
            for statement in preamble:
                session.execute(statement, monitor)
            return run_each(statements, lambda statement, is_last: session.run(statement, monitor), limit)

    @property
    def hive_database(self) -> str:
        return self.database

    def partitions(self, name: TableName, metastore_database: str = "") -> Partitions | None:
        from connections.connectors.hive.catalog import HiveCatalog

        with self.borrow() as session:
            return HiveCatalog(session).list_partitions(name)
