"""A transfer's record in the database: its lock on the Target, its folders, and its intent to publish."""

from dataclasses import asdict, replace
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from connections import encryption
from connections.connectors.errors import Problem
from connections.connectors.hive.catalog import HiveCatalog
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.session import Session
from connections.connectors.partitions import Partition
from connections.models import Connection
from pipelines.engine import states
from pipelines.engine.context import StepContext
from pipelines.engine.rows import change
from pipelines.models import Installation, Leftover, Status, Target
from pipelines.steps.base import NotYet
from pipelines.transfer.request import Counts, Intent, Request, Supervisor, identity

LOOK_AGAIN = timedelta(seconds=0.5)


class TransferRecord(Supervisor):
    def __init__(self, context: StepContext, request: Request) -> None:
        self._context, self._request = context, request

    def log(self, text: str) -> None:
        self._context.log(text)

    def statement(self, text: str) -> None:
        self._context.statement(text)

    def check(self) -> None:
        self._context.check()

    def notice(self, text: str) -> None:
        self._context.notice(text)

    def phase(self, name: str) -> None:
        self._context.show(phase=name)
        if name == "copying":
            self.log(f"Copying {self._request.selection.table or 'the query'} to {self._request.table}.")

    def count(self, counts: Counts) -> None:
        self._context.show(**{f"rows_{name}": value for name, value in asdict(counts).items()})

    @transaction.atomic
    def lock(self, target: str) -> Intent | None:
        states.lock(self._context.run.pipeline_id)
        own = self._context.step_run
        self._target, _ = Target.objects.select_for_update().get_or_create(identity=target)
        holder = self._target.holder
        if holder and holder != own and holder.status == Status.NEEDS_ATTENTION:
            raise Problem(f"{holder.run} left {self._target} in doubt. Retry or resolve that Run first.")
        if holder and holder != own and holder.is_active:
            raise NotYet(f"{holder.run} to finish with {self._target}", LOOK_AGAIN)
        sealed = self._target.sealed_intent
        self._context.must_finish = bool(sealed) and holder == own
        self._context.check_now()
        change(self._target, holder=own)
        if not sealed:
            return None
        intent = Intent(**encryption.unseal_json(sealed))
        # Another's intent was given up by a person: its session is ended, but its rows are not published.
        return intent if holder == own else replace(intent, folder=None, is_atomic=True)

    def will_write(self, folder: str) -> None:
        self._leave(folder, timedelta())

    def _leave(self, folder: str, keep: timedelta) -> None:
        Leftover.objects.create(
            connection=Connection.objects.named(self._request.hive.name),
            target=self._target,
            uri=self._uri(folder),
            partition=self._request.partition,
            attempt=self._context.attempt,
            keep_until=timezone.now() + keep,
        )

    def _uri(self, folder: str) -> str:
        if not (storage := self._request.hive.linked_storage):
            raise Problem(f"{self._request.hive.described} no longer has storage. Give it back, then retry.")
        return storage.uri(folder)

    def will_publish(self, intent: Intent) -> None:
        self._store(encryption.seal_json(asdict(intent)))
        self._context.must_finish = True

    @transaction.atomic
    def published(self, intent: Intent) -> None:
        self._store("")
        if intent.moves and intent.folder:
            Leftover.objects.filter(target=self._target, uri=self._uri(intent.folder)).delete()
        if intent.replaced_folder:
            self._leave(intent.replaced_folder, timedelta(hours=settings.KEEP_REPLACED_HOURS))
        self._context.show(published_table=str(self._request.table))
        self.log(f"Published {intent.rows:,} row(s) to {self._request.table}.")

    def did_not_publish(self) -> None:
        self._store("")
        self._context.must_finish = False

    @transaction.atomic
    def _store(self, sealed_intent: str) -> None:
        states.lock(self._context.run.pipeline_id)
        self._context.check_now()
        change(self._target, sealed_intent=sealed_intent)


def release_partition_folders(session: Session, name: TableName, partitions: list[Partition]) -> None:
    """Before partitions are dropped: HiveHub's own folders under them go later, if they are unused by then."""
    catalog, storage, installation = (
        HiveCatalog(session),
        session.connector.linked_storage,
        Installation.own_name(),
    )
    table = catalog.find(name)
    if not storage or not table or not storage.own_folder(table.location, installation):
        return
    target, _ = Target.objects.get_or_create(identity=identity(catalog.database_location(name.database), name))
    for partition in partitions:
        if (found := catalog.find(name, partition)) and (folder := storage.own_folder(found.location, installation)):
            Leftover.objects.create(
                connection=Connection.objects.named(session.connector.name),
                target=target,
                uri=storage.uri(folder),
                partition=partition,
                # Not at once, which could be before the drop.
                keep_until=timezone.now() + max(timedelta(hours=settings.KEEP_REPLACED_HOURS), timedelta(minutes=10)),
            )
