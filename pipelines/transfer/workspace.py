"""The folders and temporary tables of one Attempt, each recorded before it is made."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import pyarrow as pa

from connections.connectors.errors import Problem
from connections.connectors.hive import probe
from connections.connectors.hive.session import Session
from connections.connectors.partitions import Partition
from connections.connectors.storage.base import Storage, new_folder
from pipelines.transfer.request import Request
from pipelines.transfer.staging import FolderStaging, SessionStaging, Staging, drop_quietly
from pipelines.transfer.supervisor import Supervisor


class Workspace(ExitStack):
    """Leaving it deletes the folders that were not kept."""

    def __init__(self, request: Request, session: Session, supervisor: Supervisor) -> None:
        super().__init__()
        self.request, self.session, self.supervisor = request, session, supervisor
        self.folders: list[str] = []
        self.kept: Collection[str] = ()
        self.callback(self._discard)

    @property
    def storage(self) -> Storage:
        assert self.request.hive.linked_storage
        return self.request.hive.linked_storage

    def new_folders(self, partitions: Sequence[Partition], area: str = "tables") -> list[str]:
        folders = [new_folder(self.request.installation, area) for _ in partitions]
        self.supervisor.will_write(list(zip(partitions, folders, strict=True)))
        self.folders += folders
        for folder in folders:
            self.storage.make(folder)
        return folders

    def files_in(self, folder: str, schema: pa.Schema) -> FolderStaging:
        return FolderStaging(self.request, schema, self.session, folder)

    def new_table(self, schema: pa.Schema) -> Staging:
        """For Hive to read."""
        staging: Staging
        if self.request.hive.linked_storage:
            staging = self.files_in(self.new_folders([{}], "staging")[0], schema)
        else:
            staging = SessionStaging(self.request, schema, self.session, self.supervisor)
        self.callback(drop_quietly, self.session, staging.table)
        return staging

    def declare(self, staging: Staging) -> None:
        for statement in staging.declarations():
            self.session.execute(statement)

    def read_back(self, sample: pa.Table, staging: Staging | None) -> list[tuple[Any, ...]]:
        if isinstance(staging, SessionStaging):
            return staging.read_back(sample)
        request = self.request
        place = (self.storage, request.installation, request.table.database)
        return probe.read_through_hive(self.session, *place, sample, self._recorded)

    @contextmanager
    def _recorded(self, folder: str) -> Iterator[None]:
        self.supervisor.will_write([({}, folder)])
        try:
            yield
        finally:
            self.supervisor.removed([folder])

    def _discard(self) -> None:
        # The sweep deletes what is left, and a fault that led here matters more.
        with suppress(Problem):
            for folder in (unwanted := set(self.folders) - set(self.kept)):
                self.storage.remove(folder)
            self.supervisor.removed(list(unwanted))
