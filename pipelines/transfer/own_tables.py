"""Publishing to HiveHub's own tables: by pointing them at fresh folders, or by moving one file in."""

from connections.connectors.errors import Problem
from connections.connectors.hive import hql
from connections.connectors.hive.catalog import HiveCatalog
from connections.connectors.hive.session import Session
from connections.connectors.partitions import Partition, name_of
from pipelines.transfer import places
from pipelines.transfer.batch import Batch, Part
from pipelines.transfer.carrying import Carrier
from pipelines.transfer.intent import Intent, Place, Receipt, Statement, Switch
from pipelines.transfer.keys import KeySet
from pipelines.transfer.plan import Plan
from pipelines.transfer.request import Request
from pipelines.transfer.spool import Spool
from pipelines.transfer.workspace import Workspace


def intend(plan: Plan, batch: Batch, alive: Spool | None, workspace: Workspace) -> Intent:
    request = plan.request
    intent = Intent(workspace.session.ticket, batch.receipt, [])
    if plan.table:
        # Old files read rightly under the wider types, but new files would not under the old.
        intent.statements += [Statement(sql, "prepares") for sql in plan.widenings(request.table)]
        _Changes(plan, batch, alive, workspace, intent).work_out()
        intent.can_be_undone = request.replaces and all(not s.old or s.old.folder for s in intent.switches)
    elif plan.static or plan.dynamic:
        # Each partition has a folder of its own, so the table's stays empty.
        [intent.new_root] = workspace.new_folders([{}])
        intent.statements.append(Statement(plan.creation(workspace.storage.uri(intent.new_root))))
        intent.switches = [Switch(part.partition, None, _place(part)) for part in batch.parts]
    else:
        [part] = batch.parts
        intent.new_root, statistics = part.folder, hql.statistics(part.rows, part.raw_bytes)
        intent.statements.append(Statement(plan.creation(workspace.storage.uri(part.folder), statistics)))
    intent.statements += places.statements(request, intent.switches)
    return intent


def _place(part: Part) -> Place:
    return Place(part.folder, part.rows, part.raw_bytes)


class _Changes:
    def __init__(self, plan: Plan, batch: Batch, alive: Spool | None, workspace: Workspace, intent: Intent) -> None:
        self._plan, self._request, self._workspace, self._intent = plan, plan.request, workspace, intent
        self._parts = {places.key_of(part.partition): part for part in batch.parts}
        self._is_widened = any(mapping.is_widened for mapping in plan.mappings)
        self._carrier, self._alive = Carrier(plan, workspace), alive

    def work_out(self) -> None:
        plan, session = self._plan, self._workspace.session
        assert plan.table
        visited = {key: part.partition for key, part in self._parts.items()}
        if self._is_widened or (plan.dynamic and self._request.mode in ("replace", "upsert")):
            others = HiveCatalog(session).partitions_of(plan.table)
            visited |= {places.key_of(p): p for p in others if self._is_widened or self._is_in_scope(p)}
        found = places.find(self._request, plan.table, list(visited.values()), session)
        if self._request.mode == "upsert":
            self._learn_keys()
        for key, partition in visited.items():
            part, old = self._parts.get(key), found.get(key)
            if part and (not old or self._request.replaces):
                self._intent.switches.append(Switch(partition, old, _place(part)))
            elif old and self._request.mode == "replace" and self._is_in_scope(partition):
                self._intent.switches.append(Switch(partition, old, None))
            elif old:
                self._add_to(partition, old, part)

    def _is_in_scope(self, partition: Partition) -> bool:
        return self._plan.static.items() <= partition.items()

    def _learn_keys(self) -> None:
        key, carrier, storage = self._plan.key, self._carrier, self._workspace.storage
        files = ((path, part.partition) for part in self._parts.values() for path in storage.files(part.folder))
        staged = KeySet((rows for path, partition in files for rows in carrier.read(path, partition, key)), key)
        alive = KeySet(self._alive.batches(), key) if self._alive else staged
        carrier.is_stale = (lambda rows: staged.has(rows) | ~alive.has(rows)) if self._request.deletes else staged.has

    def _add_to(self, partition: Partition, old: Place, part: Part | None) -> None:
        carrier, storage = self._carrier, self._workspace.storage
        is_upsert = self._request.mode == "upsert" and self._is_in_scope(partition)
        paths = carrier.files(old.folder) if old.folder else None
        if paths is None and (is_upsert or (part and not old.folder)):
            raise Problem(
                f"{self._request.table} {name_of(partition)}".strip()
                + " holds files that HiveHub did not write, so it "
                "cannot add to them. Replace its rows once, or copy to a transactional table."
            )
        outdated = carrier.outdated(paths, partition) if paths and (is_upsert or self._is_widened) else []
        new_files = storage.files(part.folder) if part else []
        # Several files could not appear at once.
        if paths and not outdated and carrier.is_cheaper_to_join(new_files, paths):
            new_files = carrier.join(new_files, partition)
        if paths is not None and (outdated or len(new_files) > 1 or (new_files and carrier.is_cluttered(paths))):
            folder = part.folder if part else self._workspace.new_folders([partition])[0]
            rows = carrier.carry(paths, outdated, partition, folder)
            sizes = (old.rows or 0) + (part.rows if part else 0), (old.raw_bytes or 0) + (part.raw_bytes if part else 0)
            self._intent.switches.append(
                Switch(partition, old, Place(folder, rows, sizes[1] * rows // max(sizes[0], 1)))
            )
        elif part and new_files:
            self._intent.file_moves += [(path, f"{old.folder}/{path.rpartition('/')[2]}") for path in new_files]
            if old.rows is not None:
                figures = (old.rows + part.rows, (old.raw_bytes or 0) + part.raw_bytes)
                self._intent.statements.append(Statement(hql.set_statistics(self._request.table, partition, *figures)))


def intend_undo(request: Request, switches: list[Switch], session: Session) -> Intent:
    table = HiveCatalog(session).find(request.table)
    found = places.find(request, table, [switch.partition for switch in switches], session) if table else {}
    for switch in switches:
        now = found.get(places.key_of(switch.partition))
        if not table or (now and now.folder) != (switch.new and switch.new.folder):
            raise Problem(f"{request.table} has been changed since that Run, so it can no longer be undone.")
    back = [Switch(switch.partition, switch.new, switch.old) for switch in switches]
    rows = sum(switch.new.rows or 0 for switch in back if switch.new)
    return Intent(session.ticket, Receipt(rows), list(places.statements(request, back)), switches=back, is_undo=True)
