"""A transfer's record in the database: its lock on the Target, its folders, and its intent to publish."""

from dataclasses import asdict, replace
from datetime import timedelta
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from pydantic import TypeAdapter

from connections import encryption
from connections.connectors.base import Connector
from connections.connectors.errors import Problem
from connections.connectors.hive.catalog import HiveCatalog
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.session import Session
from connections.connectors.partitions import Partition
from connections.models import Connection
from pipelines.engine import watermarks
from pipelines.engine.context import StepContext
from pipelines.engine.rows import change
from pipelines.engine.sweep import SPARE_TABLE
from pipelines.models import Installation, Leftover, Status, Target
from pipelines.steps.base import NotYet
from pipelines.transfer.intent import Intent, Receipt, Switch
from pipelines.transfer.request import Origin, Request, identity
from pipelines.transfer.supervisor import Counts, Reporter, Supervisor

if TYPE_CHECKING:
    from pipelines.transfer.window import Mark

LOOK_AGAIN = timedelta(seconds=0.5)
# Undo ends this long before the sweep may begin.
LAST_CALL = timedelta(minutes=1)
_INTENT, _RECEIPT, _SWITCHES = TypeAdapter(Intent), TypeAdapter(Receipt), TypeAdapter(list[Switch])


class TransferReport(Reporter):
    def __init__(self, context: StepContext) -> None:
        self._context = context
        # The Step's total is the sum of its items', so the one that publishes chunks shows none.
        self.shows_counts = True

    def log(self, text: str) -> None:
        self._context.log(text)

    def statement(self, text: str) -> None:
        self._context.statement(text)

    def check(self) -> None:
        self._context.check()

    def check_now(self) -> None:
        self._context.check_now()

    def connections(self, connector: Connector, wanted: int) -> int:
        return self._context.connections(connector, wanted)

    def pace(self, connector: Connector, rows: int) -> None:
        self._context.pace(connector, rows)

    def notice(self, text: str) -> None:
        self._context.notice(text)

    def phase(self, name: str) -> None:
        self._context.show(phase=name)

    def count(self, counts: Counts) -> None:
        if self.shows_counts:
            self._context.show(**{f"rows_{name}": value for name, value in asdict(counts).items()})


class TransferRecord(TransferReport, Supervisor):
    def __init__(self, context: StepContext, request: Request, shard_rule: str = "") -> None:
        """`shard_rule` stands for the patterns that found the shards."""
        super().__init__(context)
        self._request, self._shard_rule = request, shard_rule

    def phase(self, name: str) -> None:
        super().phase(name)
        if name == "copying":
            origins = self._request.origins
            what = origins[0].name if len(origins) == 1 else f"{len(origins)} shards"
            self.log(f"Copying {what} to {self._request.table}.")

    def find_target(self, identity: str) -> None:
        self._target, _ = Target.objects.get_or_create(identity=identity)
        self._keeper = watermarks.Keeper(self._target, self._request, self._context.step_run)

    @transaction.atomic
    def lock(self) -> Intent | None:
        own, target = self._context.step_run, self._target
        target.refresh_from_db()
        holder = target.holder
        if holder and holder != own and holder.status == Status.NEEDS_ATTENTION:
            raise Problem(f"{holder.run} left {target} in doubt. Retry or resolve that Run first.")
        if holder and holder != own and holder.is_active:
            raise NotYet(f"{holder.run} to finish with {target}", LOOK_AGAIN)
        self._context.must_finish = bool(target.sealed_intent) and holder == own
        self._context.check_now()
        change(target, holder=own)
        if not target.sealed_intent:
            self._check_shards()
            return None
        intent = _INTENT.validate_json(encryption.unseal(target.sealed_intent))
        if holder != own:
            # Given up by a person: its session is ended, but its rows are not published.
            watermarks.abandon_pending(target)
            intent = replace(intent, is_abandoned=True)
            change(target, sealed_intent=encryption.seal(_INTENT.dump_json(intent)))
        return intent

    def _check_shards(self) -> None:
        if not self._shard_rule:
            return
        names = [origin.name for origin in self._request.origins]
        if gone := sorted(set(self._target.shards.get(self._shard_rule, [])) - set(names)):
            raise Problem(f"Shard {', '.join(gone[:20])} is missing. Bring it back, or list it under “exclude”.")
        change(self._target, shards=self._target.shards | {self._shard_rule: names})

    def receipt(self) -> Receipt | None:
        handover = self._context.step_run.handover
        return _RECEIPT.validate_json(handover) if handover else None

    def recall(self, origin: Origin) -> Mark | None:
        return self._keeper.recall(origin)

    def doubt(self, origin: Origin, reason: str) -> None:
        self._keeper.doubt(origin, reason)

    @transaction.atomic
    def remember(self, marks: dict[str, Mark]) -> None:
        if marks:
            self._store("")
            self._keeper.store(marks, is_pending=False)

    def will_write(self, folders: list[tuple[Partition, str]]) -> None:
        self._leave([(partition, self._uri(folder)) for partition, folder in folders], timedelta())

    def removed(self, folders: list[str]) -> None:
        for folder in folders:
            Leftover.objects.filter(uri=self._uri(folder), attempt=self._context.attempt).delete()

    def will_create(self, spare: TableName) -> None:
        self._leave([({}, f"{SPARE_TABLE}{spare}")], timedelta())

    def will_drop(self, session: Session, partitions: list[Partition]) -> None:
        release_partition_folders(session, self._request.table, partitions)

    def _leave(self, places: list[tuple[Partition, str]], keep: timedelta) -> None:
        facts = {"target": self._target, "attempt": self._context.attempt, "keep_until": timezone.now() + keep}
        facts["connection"] = Connection.objects.named(self._request.hive.name)
        Leftover.objects.bulk_create(Leftover(uri=uri, partition=partition, **facts) for partition, uri in places)

    def _uri(self, folder: str) -> str:
        if not (storage := self._request.hive.linked_storage):
            raise Problem(f"{self._request.hive.described} no longer has storage. Give it back, then retry.")
        return storage.uri(folder)

    @transaction.atomic
    def will_publish(self, intent: Intent, marks: dict[str, Mark] | None = None) -> None:
        self._store(encryption.seal(_INTENT.dump_json(intent)))
        if marks is not None:
            watermarks.forget_pending(self._target)
            self._keeper.store(marks, is_pending=True)
        self._context.must_finish = True

    @transaction.atomic
    def published(self, intent: Intent, is_marked: bool) -> None:
        request, target, context = self._request, self._target, self._context
        self._store("")
        change(context.step_run, handover=_RECEIPT.dump_json(intent.receipt).decode())
        watermarks.advance(target, is_marked)
        in_use = [folder for switch in intent.switches if switch.new and (folder := switch.new.folder)]
        for uri in map(self._uri, filter(None, [intent.new_root, *in_use])):
            Leftover.objects.filter(uri=uri).delete()
        keep = timedelta(hours=settings.KEEP_REPLACED_HOURS)
        change(
            target,
            undoable=context.step_run if intent.can_be_undone else None,
            undoable_until=timezone.now() + keep - LAST_CALL,
            switches=_SWITCHES.dump_json(intent.switches).decode() if intent.can_be_undone else "",
        )
        if replaced := [(s.partition, self._uri(s.old.folder)) for s in intent.switches if s.old and s.old.folder]:
            self._leave(replaced, keep)
        if request.mode == "replace" and not request.partition:
            change(target, replaced_from=[origin.name for origin in request.origins])
            watermarks.table_was_replaced(target)
        context.show(published_table=str(request.table))
        self.log(
            f"{'Brought back' if intent.is_undo else 'Published'} {intent.receipt.rows:,} row(s) to {request.table}."
        )
        if request.sql_after or request.keep_from:
            context.must_finish = False  # what follows may be stopped

    @transaction.atomic
    def did_not_publish(self) -> None:
        self._store("")
        watermarks.forget_pending(self._target)
        self._context.must_finish = False

    def last_switches(self) -> list[Switch]:
        target = self._target
        if target.undoable != self._context.step_run or timezone.now() > (target.undoable_until or timezone.now()):
            raise Problem(f"{target} has been written since, or its old files are gone, so this cannot be undone.")
        return _SWITCHES.validate_json(target.switches)

    def _store(self, sealed_intent: str) -> None:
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
