"""Where the partitions of HiveHub's own table are. A Metastore tells or changes many in one call."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from connections.connectors.errors import Problem
from connections.connectors.hive import hql
from connections.connectors.hive.catalog import HiveCatalog
from connections.connectors.hive.session import Session
from connections.connectors.hive.tables import HiveTable, row_estimate
from connections.connectors.monitor import Monitor
from connections.connectors.partitions import Partition
from pipelines.transfer.intent import Place, Statement, Switch
from pipelines.transfer.request import Request

if TYPE_CHECKING:
    from connections.connectors.hive.metastore_catalog import MetastoreCatalog

# Up to this many, HiveServer2 is as quick.
FEW = 4
PER_STATEMENT = 500
Key = frozenset[tuple[str, str]]


def key_of(partition: Partition) -> Key:
    return frozenset(partition.items())


def place_of(request: Request, table: HiveTable) -> Place:
    raw_bytes = table.properties.get("rawDataSize", "")
    rows = row_estimate(table.properties)
    return Place(_folder(request, table.location), rows, int(raw_bytes) if raw_bytes.isdigit() else None)


def _folder(request: Request, location: str) -> str | None:
    assert request.hive.linked_storage
    return request.hive.linked_storage.own_folder(location, request.installation)


def find(request: Request, table: HiveTable, partitions: list[Partition], session: Session) -> dict[Key, Place]:
    """Those of them that exist."""
    if not table.partition_columns:
        return {key_of({}): place_of(request, table)}
    for catalog in _metastores(request, table.location) if len(partitions) > FEW else ():
        known = {
            key_of(p): Place(_folder(request, location), rows) for p, location, rows in catalog.places(request.table)
        }
        return {key: known[key] for key in map(key_of, partitions) if key in known}
    hive = HiveCatalog(session)
    if len(partitions) > FEW:
        present = set(map(key_of, hive.partitions_of(table)))
        partitions = [partition for partition in partitions if key_of(partition) in present]
    found = ((partition, hive.find(request.table, partition)) for partition in partitions)
    return {key_of(partition): place_of(request, described) for partition, described in found if described}


def relocate_at_once(request: Request, switches: list[Switch], session: Session, monitor: Monitor) -> bool:
    storage = request.hive.linked_storage
    moved = [(s.partition, s.new) for s in switches if s.old and s.new and s.new.folder]
    if (
        len(moved) <= FEW
        or not storage
        or not request.metastores
        or not (table := HiveCatalog(session).find(request.table))
    ):
        return False
    places = [
        (partition, storage.uri(new.folder or ""), -1 if new.rows is None else new.rows) for partition, new in moved
    ]
    with suppress(Problem):  # the statements do the same
        for catalog in _metastores(request, table.location):
            catalog.relocate(request.table, places, monitor.check)
            monitor.log(f"The Metastore switched {len(places):,} partitions at once.")
            return True
    return False


def _metastores(request: Request, location: str) -> Iterator[MetastoreCatalog]:
    """The table's folder has a random name, so one that reports it is the right one."""
    for metastore in request.metastores:
        with suppress(Problem), metastore.browse() as catalog:
            if catalog.describe(request.table.database, request.table.table).location == location:
                yield catalog


def statements(request: Request, switches: list[Switch]) -> Iterator[Statement]:
    storage, name = request.hive.linked_storage, request.table
    assert storage
    added = [(s.partition, storage.uri(s.new.folder or "")) for s in switches if s.new and not s.old and s.partition]
    dropped = [switch.partition for switch in switches if not switch.new]
    for start in range(0, len(added), PER_STATEMENT):
        yield Statement(hql.add_partitions(name, added[start : start + PER_STATEMENT]))
    for switch in switches:
        old, new = switch.old, switch.new
        if old and new:
            yield Statement(hql.set_location(name, switch.partition, storage.uri(new.folder or "")), "relocates")
        # Of many partitions, only those whose figures would otherwise be wrong.
        if new and new.rows is not None and (len(switches) == 1 or (old and old.rows is not None)):
            statistics = hql.set_statistics(name, switch.partition, new.rows, new.raw_bytes or 0)
            yield Statement(statistics, "relocates" if old else "changes")
    for start in range(0, len(dropped), PER_STATEMENT):
        yield Statement(hql.drop_partitions(name, dropped[start : start + PER_STATEMENT]))
